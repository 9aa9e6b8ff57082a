//! The parts of a mask that are too wide for a patch to span.

use std::ops::Range;

/// A large hole holds a square that reaches this far from its middle.
const DEPTH: usize = 6;
/// Missing pixels this near to such a square belong to the hole.
const RIM: usize = 4;
/// Holes that fit together in a square of this side share their models.
const NEIGHBOURHOOD: usize = 160;
/// A longer hole is drawn in pieces, which bounds the memory and lets its texture change along the way.
const LONGEST: usize = 512;

/// Rows, and columns.
pub type Rectangle = [Range<usize>; 2];

/// Whether `wanted` lies within `reach` of each pixel, down and across. Beyond the edges all is false.
pub fn near(mask: &[bool], width: usize, reach: usize, wanted: bool) -> Vec<bool> {
    let (height, mut found) = (mask.len() / width, Vec::from_iter(mask.iter().map(|&own| own == wanted)));
    for (lines, length, [next_line, step]) in [(height, width, [width, 1]), (width, height, [1, width])] {
        for first in (0..lines).map(|line| line * next_line) {
            let line = Vec::from_iter((0..length).map(|at| found[first + at * step]));
            for is_backward in [false, true] {
                let mut since = if wanted { reach } else { 0 };
                for at in (0..length).map(|at| if is_backward { length - 1 - at } else { at }) {
                    since = if line[at] { 0 } else { since + 1 };
                    found[first + at * step] |= since <= reach;
                }
            }
        }
    }
    found
}

/// Whether each pixel is in a large hole.
pub fn large(missing: &[bool], width: usize) -> Vec<bool> {
    let middles =
        Vec::from_iter(near(missing, width, DEPTH, false).into_iter().map(|is_shallow| !is_shallow));
    near(&middles, width, DEPTH + RIM, true)
        .into_iter()
        .zip(missing)
        .map(|(near, &missing)| near && missing)
        .collect()
}

fn around(a: &Rectangle, b: &Rectangle) -> Rectangle {
    [0, 1].map(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end))
}

/// `area` cut evenly into parts that are short enough, each shrunk to the holes in it.
fn pieces(area: Rectangle, holes: &[bool], width: usize) -> Vec<Rectangle> {
    let [down, across] = area.map(|span| {
        let count = span.len().div_ceil(LONGEST);
        let edge = |index: usize| span.start + index * span.len() / count;
        Vec::from_iter((0..count).map(|index| edge(index)..edge(index + 1)))
    });
    let shrunk = |(rows, columns): (&Range<usize>, &Range<usize>)| {
        let pixels = rows.clone().flat_map(|y| columns.clone().map(move |x| [y, x]));
        let missing = pixels.filter(|[y, x]| holes[y * width + x]);
        missing.map(|pixel| pixel.map(|at| at..at + 1)).reduce(|a, b| around(&a, &b))
    };
    down.iter()
        .flat_map(|rows| across.iter().map(move |columns| (rows, columns)))
        .filter_map(shrunk)
        .collect()
}

/// A rectangle around each hole, around a few that lie close together, or around each piece of a long one.
pub fn rectangles(holes: &[bool], width: usize) -> Vec<Rectangle> {
    let (mut left, mut found) = (holes.to_vec(), Vec::<Rectangle>::new());
    let only = |pixel: usize| [pixel / width, pixel % width].map(|at| at..at + 1);
    for start in 0..left.len() {
        if !std::mem::take(&mut left[start]) {
            continue;
        }
        let (mut own, mut waiting) = (only(start), vec![start]);
        while let Some(pixel) = waiting.pop() {
            own = around(&own, &only(pixel));
            let (x, below) = (pixel % width, Some(pixel + width).filter(|&below| below < holes.len()));
            let beside = [
                (x > 0).then(|| pixel - 1),
                (x + 1 < width).then_some(pixel + 1),
                pixel.checked_sub(width),
                below,
            ];
            waiting.extend(beside.into_iter().flatten().filter(|&next| std::mem::take(&mut left[next])));
        }
        match found
            .iter_mut()
            .find(|other| around(other, &own).iter().all(|side| side.len() <= NEIGHBOURHOOD))
        {
            Some(other) => *other = around(other, &own),
            None => found.push(own),
        }
    }
    found.into_iter().flat_map(|area| pieces(area, holes, width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squares_are_large_and_a_scratch_is_not() {
        let square = |at: usize, left: usize| {
            (10..23).contains(&(at / 400)) && (left..left + 13).contains(&(at % 400))
        };
        let squares =
            Vec::from_iter((0..60 * 400).map(|at| [0, 50, 300].iter().any(|&left| square(at, left))));
        let missing = Vec::from_iter(
            squares.iter().enumerate().map(|(at, &own)| own || (40..52).contains(&(at / 400))),
        );
        assert_eq!(large(&missing, 400), squares);
        assert_eq!(rectangles(&squares, 400), [[10..23, 0..63], [10..23, 300..313]]);
    }

    #[test]
    fn a_missing_border_is_drawn_in_pieces_that_leave_out_the_middle() {
        const SIDE: usize = 1500;
        let is_inside = |at: usize| (20..SIDE - 20).contains(&at);
        let border =
            Vec::from_iter((0..SIDE * SIDE).map(|at| !(is_inside(at / SIDE) && is_inside(at % SIDE))));
        let found = rectangles(&border, SIDE);
        assert_eq!(found.len(), 8);
        assert_eq!(found[..2], [[0..500, 0..500], [0..20, 500..1000]]);
        let is_covered =
            |at: usize| found.iter().any(|[y, x]| y.contains(&(at / SIDE)) && x.contains(&(at % SIDE)));
        assert!((0..SIDE * SIDE).filter(|&at| border[at]).all(is_covered));
    }
}
