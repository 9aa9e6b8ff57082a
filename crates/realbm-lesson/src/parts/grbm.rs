//! Part 1: a Gaussian-Bernoulli RBM with one visible and two hidden units.

use realbm::data::Dense;
use realbm::{Context, Kind, Model, Params};
use serde::{Deserialize, Serialize};

use super::{STATES, state_index};
use crate::density::{curve, gaussian_curve};
use crate::geometry::{Point, points, spaced};
use crate::problem::{Reply, within};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub w1: f64,
    pub w2: f64,
    pub b1: f64,
    pub b2: f64,
    pub precision: f64,
    pub self_term: bool,
    pub h1: bool,
    pub h2: bool,
}

impl Default for Scene {
    fn default() -> Self {
        Self { w1: 2.0, w2: -2.0, b1: -4.0, b2: -4.5, precision: 2.0, self_term: false, h1: true, h2: false }
    }
}

#[derive(Serialize)]
pub struct Picture {
    pub x: Vec<f64>,
    pub marginal: Vec<f64>,
    pub states: Vec<State>,
    pub chosen: usize,
    /// P(h₁ = 1 | x) and P(h₂ = 1 | x).
    activations: Vec<Point>,
}

#[derive(Serialize)]
pub struct State {
    pub probability: f64,
    pub mean: f64,
    pub deviation: f64,
    density: Vec<f64>,
    /// The density times the probability: this state's share of the marginal.
    share: Vec<f64>,
}

impl Scene {
    pub fn model(&self) -> Reply<Model> {
        let weights = [within("w1", self.w1, -3.0..=3.0)?, within("w2", self.w2, -3.0..=3.0)?];
        let biases = [within("b1", self.b1, -12.0..=4.0)?, within("b2", self.b2, -12.0..=4.0)?];
        let mut params = Params::new()
            .with("weights", &[2, 1], weights)
            .with("hidden_bias", &[2], biases)
            .with("precision", &[1], [within("precision", self.precision, 0.25..=4.0)?]);
        params.self_term = self.self_term;
        Ok(Model::from_params(Kind::Grbm, &params)?)
    }

    pub fn picture(&self, ctx: &Context) -> Reply<Picture> {
        let (model, x) = (self.model()?, spaced([-8.0, 8.0], 321));
        let state = |(hidden, probability): (&[f64; 2], f64)| {
            let gaussian = model.visible_given_hidden(hidden, None)?;
            let (mean, variance) = (gaussian.mean[0], gaussian.covariance[0]);
            let density = gaussian_curve(mean, variance, &x, ctx)?;
            let share = density.iter().map(|density| probability * density).collect();
            Ok(State { probability, mean, deviation: variance.sqrt(), density, share })
        };
        let states = STATES.iter().zip(model.state_probabilities()?).map(state).collect::<Reply<_>>()?;
        let activations: Vec<f64> =
            model.transform(&Dense::new(&x, 1)?, ctx)?.into_iter().map(f64::from).collect();
        Ok(Picture {
            marginal: curve(&model, &x, ctx)?,
            states,
            chosen: state_index(self.h1, self.h2),
            activations: points(&activations),
            x,
        })
    }
}
