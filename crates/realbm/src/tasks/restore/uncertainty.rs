//! How far the truth may lie from a restored image: exact Gibbs draws from the posterior of each patch.

use super::canvas::{Canvas, Cover, Group, Lattice, Votes};
use super::passes::Noisy;
use super::prior::{Axes, Prior};
use crate::base::{Context, Result};
use crate::infer::conditional::{Evidence, ObservedGibbs};
use crate::infer::samplers::ChainState;
use crate::kernels::product::{Write, multiply, multiply_matrices};
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Lanes, Matrix, Random};

const BURN_IN: usize = 4;
const DRAWS: usize = 12;
/// The share of the noise that chains start with. From the smooth estimate, they would be slow to find texture.
const ROUGHNESS: f32 = 0.25;

/// What was seen of a canvas.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    /// These values, through noise that is white along these axes.
    Noisy(&'a Noisy, &'a Axes),
    /// Exactly the values at which these marks are 0.
    Unmarked(&'a Canvas),
}

/// Subtract from both tiles the first's mean in each channel, of which the prior has no opinion.
fn centre(estimate: &mut Matrix, other: &mut Matrix, channels: usize) {
    let pixels = (estimate.rows() / channels) as f32;
    for (channel, lane) in (0..channels).flat_map(|channel| (0..LANES).map(move |lane| (channel, lane))) {
        let mean = estimate.column(lane).skip(channel).step_by(channels).sum::<f32>() / pixels;
        for entry in (channel..estimate.rows()).step_by(channels) {
            estimate[entry][lane] -= mean;
            other[entry][lane] -= mean;
        }
    }
}

fn turn(tile: &mut Matrix, by: Option<&Matrix>) {
    if let Some(matrix) = by {
        let before = tile.clone();
        multiply(tile.lanes_mut(), matrix.view(), before.lanes(), Write::Replace);
    }
}

/// The mean squared distance of the draws from `estimate`, for each value.
pub fn variances(
    prior: &Prior<'_>,
    estimate: &Canvas,
    seen: Seen<'_>,
    seed: u64,
    context: &Context,
) -> Result<Canvas> {
    let [top, left] = estimate.origin;
    let axes = if let Seen::Noisy(_, axes) = seen { Some(axes) } else { None };
    let (window, tile) = (prior.window(2.0), || Matrix::tile(prior.width()));
    let seed = derive_seed(derive_seed(seed, top as u64), left as u64);
    let mut cover = Cover::new(estimate, prior.side, Lattice { stride: prior.side / 2, shift: 0 });
    if let Seen::Unmarked(marks) = seen {
        cover = cover.touching(marks);
    }
    let vote = |gibbs: &mut ObservedGibbs, group: Group<'_>, votes: &mut Votes| {
        let network = prior.parts[group.part].network;
        let (mut start, mut evidence) = (tile(), Evidence { values: tile(), precision: tile() });
        group.read(estimate, &mut start);
        match seen {
            Seen::Noisy(noisy, _) => {
                group.read(&noisy.canvas, &mut evidence.values);
                evidence.precision.lanes_mut().fill(group.at_corners(&noisy.precisions));
            }
            Seen::Unmarked(marks) => {
                evidence.values.copy_from(&start);
                group.read_precisions(marks, &mut evidence.precision);
            }
        }
        centre(&mut start, &mut evidence.values, prior.channels);
        let mut state = ChainState::new(network, Random::new(seed, group.corners[0] as u64));
        gibbs.rows.copy_from(&start);
        gibbs.rows.scale_lanes(&Lanes([1.0 - ROUGHNESS; LANES]));
        gibbs.rows.add_scaled_lanes(&evidence.values, &Lanes([ROUGHNESS; LANES]));
        [&mut gibbs.rows, &mut evidence.values]
            .into_iter()
            .for_each(|tile| turn(tile, axes.map(|axes| &axes.analysis)));
        gibbs.place(network, &mut state);
        (0..BURN_IN).for_each(|_| gibbs.apply(network, 1.0, &evidence, &mut state));
        votes.values.lanes_mut().fill(Lanes::ZERO);
        for _ in 0..DRAWS {
            gibbs.apply(network, 1.0, &evidence, &mut state);
            let mut drawn = gibbs.rows.clone();
            turn(&mut drawn, axes.map(|axes| &axes.synthesis));
            for ((sum, drawn), start) in
                votes.values.lanes_mut().iter_mut().zip(drawn.lanes()).zip(start.lanes())
            {
                *sum = Lanes::from_fn(|lane| {
                    sum.0[lane] + (drawn.0[lane] - start.0[lane]).powi(2) / DRAWS as f32
                });
            }
        }
        votes
            .weights
            .lanes_mut()
            .iter_mut()
            .zip(&window)
            .for_each(|(weights, &weight)| weights.0.fill(weight));
    };
    let rough = if let Seen::Noisy(noisy, _) = seen {
        estimate.toward(&noisy.canvas, ROUGHNESS)
    } else {
        estimate.clone()
    };
    let gibbs = |part: usize| {
        let (part, mut basis) = (&prior.parts[part], prior.parts[part].basis.clone());
        if let Some(axes) = axes {
            multiply_matrices(&mut basis, part.basis.view(), &axes.synthesis, Write::Replace);
        }
        ObservedGibbs::new(part.network, &basis)
    };
    let values = prior.assign(cover, &rough, context)?.average(gibbs, vote, context)?;
    Ok(Canvas { values, ..*estimate })
}
