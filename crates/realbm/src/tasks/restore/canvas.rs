//! A rectangle of an image, cut into overlapping patches and averaged back together.

use crate::base::{Context, Result};
use crate::kernels::parallel;
use crate::kernels::{LANES, Lanes, Matrix, vectorized};

/// Patches whose results are summed together. It is fixed, so that threads never change a sum's order.
const PATCHES_PER_TASK: usize = 16 * LANES;

/// Values by row, then column, then channel.
#[derive(Debug, Clone)]
pub struct Canvas {
    /// The y and x of its top left pixel in the image.
    pub origin: [usize; 2],
    pub shape: [usize; 3],
    pub values: Vec<f32>,
    /// Pixels to add to each stride, where there is little detail.
    pub slack: usize,
}

/// Patch positions `stride` apart, with each row staggered. Each `shift` gives other positions.
#[derive(Debug, Clone, Copy)]
pub struct Lattice {
    pub stride: usize,
    pub shift: usize,
}

/// Some patches of any canvas of one shape.
pub struct Cover {
    len: usize,
    /// For each part of the prior, the place of the first entry of each of its patches, ascending.
    corners: Vec<Vec<usize>>,
    /// From there to each entry.
    offsets: Vec<usize>,
}

/// Up to 32 patches of a [`Cover`].
#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// Their part of the prior.
    pub part: usize,
    pub corners: &'a [usize],
    offsets: &'a [usize],
}

/// For each entry of a group's patches, a value and its weight in the average.
pub struct Votes {
    pub values: Matrix,
    pub weights: Matrix,
}

impl Canvas {
    pub fn scaled(&self, factor: f32) -> Self {
        Self { values: self.values.iter().map(|value| value * factor).collect(), ..*self }
    }

    /// The share `share` of the way to `other`.
    pub fn toward(&self, other: &Self, share: f32) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(own, other)| own + share * (other - own));
        Self { values: values.collect(), ..*self }
    }
}

impl Group<'_> {
    /// Fill a tile with the patches. Spare lanes repeat the last.
    pub fn read(self, canvas: &Canvas, tile: &mut Matrix) {
        let corners: [usize; LANES] =
            std::array::from_fn(|lane| self.corners[lane.min(self.corners.len() - 1)]);
        for (entry, offset) in tile.lanes_mut().iter_mut().zip(self.offsets) {
            *entry = Lanes::from_fn(|lane| canvas.values[corners[lane] + offset]);
        }
    }

    /// What `values` has at each patch's first entry.
    pub fn at_corners(self, values: &[f32]) -> Lanes {
        Lanes::from_fn(|lane| values[self.corners[lane.min(self.corners.len() - 1)]])
    }

    /// Fill a tile with 0 at each marked entry, which is missing, and infinity at the others.
    pub fn read_precisions(self, marks: &Canvas, tile: &mut Matrix) {
        self.read(marks, tile);
        vectorized!(s => for entry in tile.lanes_mut() {
            entry.set(entry.get(s).if_below(0.5, f32::INFINITY, 0.0));
        });
    }
}

impl Cover {
    /// The lattice is the whole image's, so that neighbouring tiles agree. Patches along the edges are added.
    pub fn new(canvas: &Canvas, side: usize, Lattice { stride, shift }: Lattice) -> Self {
        let ([top, left], [height, width, channels], stride) =
            (canvas.origin, canvas.shape, stride.min(side));
        let positions = |origin: usize, length: usize, phase: usize| {
            let last = length - side;
            (0..=last).filter(move |&at| at == 0 || at == last || (origin + at) % stride == phase % stride)
        };
        let row = |y: usize| {
            let phase = shift / stride + 2 * shift + (top + y) / stride * (stride / 2);
            positions(left, width, phase).map(move |x| (y * width + x) * channels)
        };
        let line = side * channels;
        Self {
            len: canvas.values.len(),
            corners: vec![positions(top, height, shift).flat_map(row).collect()],
            offsets: (0..side * line).map(|entry| entry / line * width * channels + entry % line).collect(),
        }
    }

    /// Only the patches in which `marks` is not all zero.
    pub fn touching(mut self, marks: &Canvas) -> Self {
        let touches = |corner: &usize| self.offsets.iter().any(|offset| marks.values[corner + offset] != 0.0);
        self.corners.iter_mut().for_each(|corners| corners.retain(touches));
        self
    }

    /// The same patches, each with the one of so many `parts` that `choose` gives its lane.
    pub fn sorted<S: Send>(
        self,
        parts: usize,
        scratch: impl Fn() -> S + Sync,
        choose: impl Fn(&mut S, Group<'_>) -> [usize; LANES] + Sync,
        context: &Context,
    ) -> Result<Self> {
        let (all, offsets, scratch) =
            (self.corners.concat(), &self.offsets[..], parallel::Scratch::new(scratch));
        let chosen = parallel::try_map(all.chunks(LANES), |corners| {
            context.check().map(|()| scratch.with(|state| choose(state, Group { part: 0, corners, offsets })))
        })?;
        let mut corners = vec![Vec::new(); parts];
        all.iter().zip(chosen.as_flattened()).for_each(|(&corner, &part)| corners[part].push(corner));
        Ok(Self { corners, ..self })
    }

    /// The weighted mean of the votes for each value of the canvas, or 0 where there are none. `scratch` is
    /// given a part's number.
    pub fn average<S: Send>(
        &self,
        scratch: impl Fn(usize) -> S + Sync,
        vote: impl Fn(&mut S, Group<'_>, &mut Votes) + Sync,
        context: &Context,
    ) -> Result<Vec<f32>> {
        let (offsets, tile) = (&self.offsets[..], || Matrix::tile(self.offsets.len()));
        let task = |(scratch, votes): &mut (S, Votes), part: usize, corners: &[usize]| {
            let first = corners[0];
            let mut sums =
                vec![[0f32; 2]; corners[corners.len() - 1] - first + offsets[offsets.len() - 1] + 1];
            for corners in corners.chunks(LANES) {
                context.check()?;
                vote(scratch, Group { part, corners, offsets }, votes);
                for ((offset, values), weights) in
                    offsets.iter().zip(votes.values.lanes()).zip(votes.weights.lanes())
                {
                    for ((corner, value), weight) in corners.iter().zip(values.0).zip(weights.0) {
                        let sum = &mut sums[corner - first + offset];
                        *sum = [sum[0] + weight * value, sum[1] + weight];
                    }
                }
            }
            Ok((first, sums))
        };
        let mut totals = vec![[0f32; 2]; self.len];
        for (part, corners) in self.corners.iter().enumerate() {
            let scratch =
                parallel::Scratch::new(|| (scratch(part), Votes { values: tile(), weights: tile() }));
            let pieces = parallel::try_map(corners.chunks(PATCHES_PER_TASK), |corners| {
                scratch.with(|state| task(state, part, corners))
            })?;
            for (first, sums) in pieces {
                for (total, sum) in totals[first..].iter_mut().zip(sums) {
                    *total = [total[0] + sum[0], total[1] + sum[1]];
                }
            }
        }
        Ok(totals.into_iter().map(|[sum, weight]| if weight == 0.0 { 0.0 } else { sum / weight }).collect())
    }
}
