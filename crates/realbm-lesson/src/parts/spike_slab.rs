//! Part 3: a spike and slab RBM with two visible units and two spikes, valid or not.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::data::Dense;
use realbm::{Context, Error, Kind, Model, Params, Validity, Verdict};
use serde::{Deserialize, Serialize};

use super::{STATES, state_index};
use crate::density::{Grid, Window, gaussian_curve};
use crate::geometry::{Axes, Ellipse, Point, spaced, vector};
use crate::problem::{Problem, Reply, within};

const DRAWS: usize = 40;
/// A slider can land exactly on the edge, where rounding alone would decide an eigenvalue's sign.
const LEAST_POSITIVE: f64 = 1e-9;

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub w1_angle: f64,
    pub w1_length: f64,
    pub w2_angle: f64,
    pub w2_length: f64,
    pub h1: bool,
    pub h2: bool,
    pub slab_mean: f64,
    pub slab_precision: f64,
    pub penalty: f64,
    pub precision: f64,
    pub seed: u32,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            w1_angle: 30.0,
            w1_length: 0.8,
            w2_angle: 120.0,
            w2_length: 0.6,
            h1: true,
            h2: false,
            slab_mean: 0.0,
            slab_precision: 1.0,
            penalty: 0.0,
            precision: 1.0,
            seed: 1,
        }
    }
}

#[derive(Serialize)]
pub struct Picture {
    margin: f64,
    /// Absent unless the model is valid.
    marginal: Option<Grid>,
    /// Absent where the chosen state's precision is not positive definite.
    conditional: Option<Ellipse>,
    resting: Option<Ellipse>,
    states: Vec<State>,
    chosen: usize,
    /// The state with the least eigenvalue of all.
    weakest: usize,
    /// The free energy along that state's weakest direction.
    profile: Vec<Point>,
    slabs: Slabs,
}

#[derive(Serialize)]
pub struct State {
    pub least_eigenvalue: f64,
    pub definite: bool,
    direction: Point,
}

/// Each slab given its spike, at x = 0.
#[derive(Serialize)]
struct Slabs {
    s: Vec<f64>,
    densities: [Vec<f64>; 2],
    draws: Vec<Point>,
    /// Where each draw puts the mean of x.
    centres: Vec<Point>,
}

impl Scene {
    pub fn model(&self) -> Reply<Model> {
        let weights =
            [vector("w1", self.w1_angle, self.w1_length)?, vector("w2", self.w2_angle, self.w2_length)?];
        let params = Params::new()
            .with("weights", &[2, 2], weights.concat())
            .with("hidden_bias", &[2], [-1.0; 2])
            .with("precision", &[2], [within("precision", self.precision, 0.5..=4.0)?; 2])
            .with("slab_mean", &[2], [within("slab_mean", self.slab_mean, -3.0..=3.0)?; 2])
            .with("slab_precision", &[2], [within("slab_precision", self.slab_precision, 0.25..=4.0)?; 2])
            .with("penalty", &[2, 2], [within("penalty", self.penalty, 0.0..=4.0)?; 4]);
        Ok(Model::from_params(Kind::Ssrbm, &params)?)
    }

    pub fn validity(&self) -> Reply<Validity> {
        self.model()?.validity().ok_or_else(|| Problem::bad_value("only an ssRBM has a verdict"))
    }

    /// The visible units given the chosen spikes, if that is a Gaussian.
    pub fn conditional(&self) -> Reply<Option<Ellipse>> {
        ellipse(&self.model()?, &[self.h1, self.h2].map(f64::from))
    }

    pub fn states(&self) -> Reply<Vec<State>> {
        let model = self.model()?;
        let state = |spikes: &[f64; 2]| {
            let axes = Axes::of(&model.visible_precision(spikes, None)?);
            let definite = ellipse(&model, spikes)?.is_some();
            Ok(State { least_eigenvalue: axes.smallest, definite, direction: axes.smallest_direction() })
        };
        STATES.iter().map(state).collect()
    }

    pub fn picture(&self, ctx: &Context) -> Reply<Picture> {
        let (model, validity, states) = (self.model()?, self.validity()?, self.states()?);
        let chosen = state_index(self.h1, self.h2);
        let least = |state: &usize| states[*state].least_eigenvalue;
        let weakest = (0..states.len()).min_by(|a, b| least(a).total_cmp(&least(b))).unwrap_or(chosen);
        let valid = validity.verdict == Verdict::Valid && states[weakest].definite;
        let marginal = valid.then(|| Grid::of(&model, Window::STANDARD, ctx));
        Ok(Picture {
            margin: validity.margin,
            marginal: marginal.map_or(Ok(None), unless_invalid)?,
            conditional: self.conditional()?,
            resting: ellipse(&model, &STATES[0])?,
            profile: profile(&model, states[weakest].direction, ctx)?,
            slabs: self.slabs(&model, &STATES[chosen], ctx)?,
            states,
            chosen,
            weakest,
        })
    }

    fn slabs(&self, model: &Model, spikes: &[f64; 2], ctx: &Context) -> Reply<Slabs> {
        let (means, variances) = model.slabs_given_visible(&[0.0; 2], spikes)?;
        // The same noise at every setting, so that the draws glide as a control moves.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed.into());
        let mut draw =
            |unit: usize| means[unit] + variances[unit].sqrt() * random.sample::<f64, _>(StandardNormal);
        let draws: Vec<Point> = (0..DRAWS).map(|_| [draw(0), draw(1)]).collect();
        let centre = |slabs: &Point| Ok(Ellipse::of(&model.visible_given_slabs(spikes, slabs)?).centre);
        let s = spaced([-6.0, 6.0], 161);
        let density = |unit: usize| gaussian_curve(means[unit], variances[unit], &s, ctx);
        Ok(Slabs {
            densities: [density(0)?, density(1)?],
            centres: draws.iter().map(centre).collect::<Reply<_>>()?,
            draws,
            s,
        })
    }
}

fn ellipse(model: &Model, spikes: &[f64]) -> Reply<Option<Ellipse>> {
    if Axes::of(&model.visible_precision(spikes, None)?).smallest < LEAST_POSITIVE {
        return Ok(None);
    }
    Ok(unless_invalid(model.visible_given_hidden(spikes, None))?.map(|gaussian| Ellipse::of(&gaussian)))
}

/// An invalid model is this part's subject, and no failure.
fn unless_invalid<T>(result: realbm::Result<T>) -> Reply<Option<T>> {
    match result {
        Err(Error::InvalidModel(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// Pairs of a distance along `direction` and the free energy there, less that at the origin.
fn profile(model: &Model, direction: Point, ctx: &Context) -> Reply<Vec<Point>> {
    let distances = spaced([-8.0, 8.0], 161);
    let line: Vec<f64> = distances.iter().flat_map(|t| direction.map(|entry| t * entry)).collect();
    let energies = model.free_energy(&Dense::new(&line, 2)?, ctx)?;
    let at_origin = energies[energies.len() / 2];
    Ok(distances.iter().zip(&energies).map(|(&t, energy)| [t, energy - at_origin]).collect())
}
