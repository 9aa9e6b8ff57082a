//! Part 2: the book's mcRBM and mPoT with two visible, two mean and two covariance units.

use realbm::{Context, Kind, Model, Params, Sampler};
use serde::{Deserialize, Serialize};

use crate::density::{Grid, Window, curve};
use crate::geometry::{Ellipse, Point, points, spaced, vector};
use crate::problem::{Problem, Reply, within};

const CHAIN_START: Point = [-2.5, 2.5];
const CHAIN_STEPS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub model: Kind,
    pub r1_angle: f64,
    pub r1_length: f64,
    pub r2_angle: f64,
    pub r2_length: f64,
    pub w1_angle: f64,
    pub w1_length: f64,
    pub w2_angle: f64,
    pub w2_length: f64,
    /// The mcRBM's covariance units.
    pub g1: bool,
    pub g2: bool,
    /// The mPoT's covariance units.
    pub g1_value: f64,
    pub g2_value: f64,
    pub h1: bool,
    pub h2: bool,
    pub cov_bias: f64,
    pub shape: f64,
    pub seed: u32,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            model: Kind::Mcrbm,
            r1_angle: 135.0,
            r1_length: 3.0,
            r2_angle: 20.0,
            r2_length: 2.5,
            w1_angle: 60.0,
            w1_length: 2.0,
            w2_angle: -60.0,
            w2_length: 2.0,
            g1: true,
            g2: false,
            g1_value: 1.0,
            g2_value: 0.1,
            h1: false,
            h2: false,
            cov_bias: 0.5,
            shape: 1.5,
            seed: 1,
        }
    }
}

#[derive(Serialize)]
pub struct Picture {
    marginal: Grid,
    conditional: Ellipse,
    /// The conditional with every unit off.
    resting: Ellipse,
}

/// The density along one filter, with `x` in its standard deviations, beside a Gaussian's.
#[derive(Serialize)]
pub struct Tails {
    x: Vec<f64>,
    gaussian: Tail,
    mcrbm: Tail,
    mpot: Tail,
}

#[derive(Serialize)]
pub struct Tail {
    density: Vec<f64>,
    pub kurtosis: f64,
    /// The probability of lying more than three standard deviations out.
    beyond_three: f64,
}

#[derive(Serialize)]
pub struct Chains {
    start: Point,
    hmc: Vec<Move>,
    gibbs: Vec<Move>,
}

#[derive(Serialize)]
struct Move {
    proposal: Point,
    accepted: bool,
    path: Vec<Point>,
}

impl Scene {
    pub fn model(&self) -> Reply<Model> {
        let weights =
            [vector("w1", self.w1_angle, self.w1_length)?, vector("w2", self.w2_angle, self.w2_length)?];
        let filters =
            [vector("r1", self.r1_angle, self.r1_length)?, vector("r2", self.r2_angle, self.r2_length)?];
        self.build(self.model, 2, weights.as_flattened(), filters.as_flattened())
    }

    /// A model with as many units of each sort as visible units.
    fn build(&self, kind: Kind, units: usize, weights: &[f64], filters: &[f64]) -> Reply<Model> {
        const MEAN_BIAS: f64 = -2.0;
        let (name, value) = match kind {
            Kind::Mcrbm => ("cov_bias", within("cov_bias", self.cov_bias, -4.0..=4.0)?),
            Kind::Mpot => ("shape", within("shape", self.shape, 0.5..=4.0)?),
            _ => return Err(Problem::bad_value(format!("model must be mcrbm or mpot, not {kind}"))),
        };
        let params = Params::new()
            .with("weights", &[units, units], weights.iter().copied())
            .with("hidden_bias", &[units], vec![MEAN_BIAS; units])
            .with("filters", &[units, units], filters.iter().copied())
            .with(name, &[units], vec![value; units]);
        Ok(Model::from_params(kind, &params)?)
    }

    /// The visible units given the chosen hidden state.
    pub fn conditional(&self) -> Reply<Ellipse> {
        let cov_units = match self.model {
            Kind::Mpot => [
                within("g1_value", self.g1_value, 0.01..=4.0)?,
                within("g2_value", self.g2_value, 0.01..=4.0)?,
            ],
            _ => [self.g1, self.g2].map(f64::from),
        };
        let hidden = [self.h1, self.h2].map(f64::from);
        Ok(Ellipse::of(&self.model()?.visible_given_hidden(&hidden, Some(&cov_units))?))
    }

    pub fn picture(&self, ctx: &Context) -> Reply<Picture> {
        let resting = Self { model: Kind::Mcrbm, g1: false, g2: false, h1: false, h2: false, ..self.clone() };
        Ok(Picture {
            marginal: Grid::of(&self.model()?, Window::STANDARD, ctx)?,
            conditional: self.conditional()?,
            resting: resting.conditional()?,
        })
    }

    pub fn tails(&self, ctx: &Context) -> Reply<Tails> {
        let x = spaced([-6.0, 6.0], 241);
        Ok(Tails {
            // A filter of no length leaves the unit Gaussian as it is.
            gaussian: Self { r1_length: 0.0, ..self.clone() }.tail(Kind::Mcrbm, &x, ctx)?,
            mcrbm: self.tail(Kind::Mcrbm, &x, ctx)?,
            mpot: self.tail(Kind::Mpot, &x, ctx)?,
            x,
        })
    }

    /// The first covariance unit alone, along its own filter.
    pub fn tail(&self, kind: Kind, deviations: &[f64], ctx: &Context) -> Reply<Tail> {
        let model = self.build(kind, 1, &[0.0], &[within("r1_length", self.r1_length, 0.0..=4.0)?])?;
        let nodes = spaced([-8.0, 8.0], 3201);
        let (step, density) = (nodes[1] - nodes[0], curve(&model, &nodes, ctx)?);
        let expect = |f: &dyn Fn(f64) -> f64| {
            nodes.iter().zip(&density).map(|(&x, density)| f(x) * density).sum::<f64>() * step
        };
        let deviation = expect(&|x| x * x).sqrt();
        let x: Vec<f64> = deviations.iter().map(|x| x * deviation).collect();
        Ok(Tail {
            density: curve(&model, &x, ctx)?.iter().map(|density| density * deviation).collect(),
            kurtosis: expect(&|x| (x / deviation).powi(4)),
            beyond_three: expect(&|x| ((x.abs() - 3.0 * deviation) / step + 0.5).clamp(0.0, 1.0)),
        })
    }

    /// Both chains to their end; the page reveals them a step at a time.
    pub fn chains(&self) -> Reply<Chains> {
        let model = self.model()?;
        let chain = |sampler| -> Reply<Vec<Move>> {
            let steps = model.trace(&CHAIN_START, sampler, CHAIN_STEPS, self.seed.into())?;
            let shown = steps.iter().map(|step| Move {
                proposal: [step.proposal[0], step.proposal[1]],
                accepted: step.accepted,
                path: points(&step.path),
            });
            Ok(shown.collect())
        };
        Ok(Chains { start: CHAIN_START, hmc: chain(Sampler::Hmc)?, gibbs: chain(Sampler::Gibbs)? })
    }
}
