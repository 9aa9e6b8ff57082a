//! A chart of lines and dots, with its axes and legend.

use super::axis::{Axis, Scale};
use super::drawing::{Colour, Drawing, LETTER_WIDTH, Point, Shape};

const GRID: Colour = Colour([229, 229, 229]);
const LINE_HEIGHT: f64 = 17.0;
/// The length of a series' sample in the legend.
const KEY: f64 = 18.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    /// A line with a dot at each point.
    Marked,
    Dashed,
    /// A cloud of faint dots.
    Cloud,
}

pub struct Series<'a> {
    /// Empty to stay out of the legend.
    pub name: &'a str,
    pub colour: Colour,
    pub style: Style,
    pub points: Vec<Point>,
}

pub struct Chart<'a> {
    /// What the vertical axis shows; it stands above the chart.
    pub title: &'a str,
    pub x_label: &'a str,
    pub x_scale: Scale,
    pub y_scale: Scale,
    pub series: Vec<Series<'a>>,
}

impl<'a> Chart<'a> {
    pub fn new(title: &'a str, x_label: &'a str) -> Self {
        Self { title, x_label, x_scale: Scale::Linear, y_scale: Scale::Linear, series: Vec::new() }
    }

    pub fn to_svg(&self, size: Point) -> String {
        let mut drawing = Drawing::new(size);
        self.draw(&mut drawing, [0.0, 0.0], size);
        drawing.to_svg(&if self.title.is_empty() {
            self.x_label.to_owned()
        } else {
            format!("{} against {}", self.title, self.x_label)
        })
    }

    /// Draw the chart in the box with this top left corner and size.
    pub fn draw(&self, drawing: &mut Drawing, [x, y]: Point, [width, height]: Point) {
        let values = |axis: usize| {
            self.series.iter().flat_map(move |series| series.points.iter().map(move |point| point[axis]))
        };
        let (across, up) = (Axis::around(self.x_scale, values(0)), Axis::around(self.y_scale, values(1)));
        let mut top = y + LINE_HEIGHT / 2.0;
        if !self.title.is_empty() {
            drawing.text([x + 6.0, top + 2.0], 0.0, &shorten(self.title, width));
            top += LINE_HEIGHT;
        }
        top = self.draw_legend(drawing, [x + 10.0, top + 2.0], width - 16.0);
        let bottom = y + height - 2.4 * LINE_HEIGHT;
        let y_ticks = up.ticks((bottom - top) / 28.0);
        let widest = |ticks: &[(f64, String)]| {
            LETTER_WIDTH * ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0) as f64
        };
        let (left, right) = (x + 16.0 + widest(&y_ticks), x + width - 16.0);
        let (to_x, to_y) = (
            |value| left + (right - left) * across.share(value),
            |value| bottom - (bottom - top) * up.share(value),
        );
        let rule =
            |ends: [Point; 2]| Shape::Line { points: ends.to_vec(), colour: GRID, width: 1.0, dashed: false };
        for (value, label) in y_ticks {
            drawing.shapes.push(rule([[left, to_y(value)], [right, to_y(value)]]));
            drawing.text([left - 5.0, to_y(value)], 1.0, &label);
        }
        for (value, label) in across.ticks((right - left) / (widest(&across.ticks(5.0)) + 18.0).max(36.0)) {
            drawing.shapes.push(rule([[to_x(value), top], [to_x(value), bottom]]));
            drawing.text([to_x(value), bottom + 0.6 * LINE_HEIGHT], 0.5, &label);
        }
        drawing.text(
            [(left + right) / 2.0, bottom + 1.6 * LINE_HEIGHT],
            0.5,
            &shorten(self.x_label, right - left),
        );
        for series in &self.series {
            let placed = series.points.iter().map(|&[x, y]| [to_x(x), to_y(y)]);
            series.trace(drawing, placed.filter(|[x, y]| x.is_finite() && y.is_finite()).collect());
        }
    }

    /// Returns the height below the legend.
    fn draw_legend(&self, drawing: &mut Drawing, [left, mut y]: Point, width: f64) -> f64 {
        let mut x = left;
        for series in self.series.iter().filter(|series| !series.name.is_empty()) {
            let room = KEY + 16.0 + LETTER_WIDTH * series.name.chars().count() as f64;
            if x + room > left + width {
                (x, y) = (left, y + LINE_HEIGHT);
            }
            series.trace(drawing, vec![[x, y], [x + KEY, y]]);
            drawing.text([x + KEY + 6.0, y], 0.0, series.name);
            x += room;
        }
        if x > left { y + LINE_HEIGHT } else { y }
    }
}

impl Series<'_> {
    fn trace(&self, drawing: &mut Drawing, points: Vec<Point>) {
        let Self { colour, style, .. } = *self;
        if style != Style::Cloud {
            drawing.shapes.push(Shape::Line {
                points: points.clone(),
                colour,
                width: 1.6,
                dashed: style == Style::Dashed,
            });
        }
        match style {
            Style::Marked => drawing.shapes.push(Shape::Dots { points, colour, radius: 2.6, opacity: 1.0 }),
            Style::Cloud => drawing.shapes.push(Shape::Dots { points, colour, radius: 1.7, opacity: 0.4 }),
            Style::Line | Style::Dashed => {}
        }
    }
}

fn shorten(text: &str, width: f64) -> String {
    let room = (width / LETTER_WIDTH) as usize;
    if text.chars().count() <= room {
        text.to_owned()
    } else {
        text.chars().take(room.saturating_sub(1)).chain(['…']).collect()
    }
}
