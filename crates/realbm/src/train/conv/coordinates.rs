//! The coordinates that Adam moves in, which keep the model valid at every image size.
//!
//! With α = 1 and one φ across a unit's window, `‖w‖² < φ` makes `φI − wwᵀ` positive definite, so no spike can
//! lower the precision. The pull `U = μw` is learned freely, and μ is raised as far as that bound needs.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::plan::Plan;
use super::statistics::{BIAS, PENALTY, SLAB_MEAN, Statistics};
use crate::base::state::checkpoint_state;
use crate::base::{Error, Form, Result};
use crate::energy::conv::definition::Definition;
use crate::energy::conv::geometry::Geometry;
use crate::kernels::Matrix;
use crate::kernels::adam::Learned;
use crate::kernels::linalg::dot;
use crate::kernels::random::scalar_random;
use crate::train::learner::has_run_away;

/// The most of its φ that a unit's `‖w‖²` may take.
const COVERED: f64 = 0.99;
/// Adam's β₁. The chains answer a step late, so more would overshoot.
const MOMENTUM: f32 = 0.5;
/// No logarithm leaves ± this, whatever the learning rate.
const LOG_LIMIT: f32 = 12.0;

#[derive(Debug, Clone)]
pub struct Coordinates {
    geometry: Geometry,
    /// U, with a row for each unit.
    pulls: Learned,
    /// The logit, less the pull's share, on a window of unit variance: `b − φ · taps / 2`.
    bias: Learned,
    log_slab_mean: Learned,
    log_penalty: Learned,
    log_precision: Learned,
    visible_bias: Learned,
}

checkpoint_state!(Coordinates: pulls, bias, log_slab_mean, log_penalty, log_precision, visible_bias);

fn widen(learned: &Learned) -> Vec<f64> {
    learned.value.entries().map(f64::from).collect()
}

fn powers(learned: &Learned) -> Vec<f64> {
    widen(learned).into_iter().map(f64::exp).collect()
}

impl Coordinates {
    pub fn start(plan: &Plan) -> Self {
        let (&Plan { geometry, kernels, .. }, mut random) = (plan, scalar_random(plan.seed, 1));
        let pulls =
            Matrix::from_fn(kernels, geometry.taps(), |_, _| 0.02 * random.sample::<f32, _>(StandardNormal));
        let penalty = 3.6 / geometry.taps() as f32;
        let mut start = Self {
            geometry,
            pulls: Learned::new(pulls, 1.0),
            bias: Learned::vector(kernels, 10.0, |_| -3.0),
            log_slab_mean: Learned::vector(kernels, 3.0, |_| 5f32.ln()),
            log_penalty: Learned::vector(kernels, 3.0, |_| penalty.ln()),
            log_precision: Learned::vector(geometry.channels, 3.0, |_| 2f32.ln()),
            visible_bias: Learned::vector(
                geometry.channels,
                if plan.form == Form::Book { 0.0 } else { 1.0 },
                |_| 0.0,
            ),
        };
        start.learned().into_iter().for_each(|learned| learned.momentum = MOMENTUM);
        start.constrain();
        start
    }

    /// Those of a model that training made.
    pub fn of(model: &Definition, plan: &Plan) -> Result<Self> {
        let refusal = || {
            Error::InvalidModel("only a conv-ssrbm that was made by training can be trained further".into())
        };
        let reachable = |penalty: &Vec<f64>| {
            penalty.iter().chain(&model.slab_mean).all(|&value| value > 0.0)
                && model.slab_precision.iter().all(|&alpha| alpha == 1.0)
        };
        let (penalty, taps) =
            (model.uniform_penalty().filter(reachable).ok_or_else(refusal)?, model.geometry.taps());
        let mut found = Self::start(plan);
        let set = |learned: &mut Learned, entry: &dyn Fn(usize, usize) -> f64| {
            let (rows, cols) = (learned.value.rows(), learned.value.cols());
            learned.value = Matrix::from_fn(rows, cols, |row, col| entry(row, col) as f32);
        };
        set(&mut found.pulls, &|unit, tap| model.slab_mean[unit] * model.weights[unit * taps + tap]);
        set(&mut found.bias, &|_, unit| model.hidden_bias[unit] - 0.5 * taps as f64 * penalty[unit]);
        set(&mut found.log_slab_mean, &|_, unit| model.slab_mean[unit].ln());
        set(&mut found.log_penalty, &|_, unit| penalty[unit].ln());
        set(&mut found.log_precision, &|_, channel| model.precision[channel].ln());
        set(&mut found.visible_bias, &|_, channel| model.visible_bias[channel]);
        found.constrain();
        Ok(found)
    }

    fn learned(&mut self) -> [&mut Learned; 6] {
        let Self { pulls, bias, log_slab_mean, log_penalty, log_precision, visible_bias, .. } = self;
        [pulls, bias, log_slab_mean, log_penalty, log_precision, visible_bias]
    }

    pub fn definition(&self) -> Definition {
        let (taps, slab_mean, penalty) =
            (self.geometry.taps(), powers(&self.log_slab_mean), powers(&self.log_penalty));
        let mut weights = widen(&self.pulls);
        weights
            .chunks_mut(taps)
            .zip(&slab_mean)
            .for_each(|(kernel, mu)| kernel.iter_mut().for_each(|w| *w /= mu));
        Definition {
            geometry: self.geometry,
            weights,
            hidden_bias: widen(&self.bias)
                .iter()
                .zip(&penalty)
                .map(|(bias, phi)| bias + 0.5 * taps as f64 * phi)
                .collect(),
            penalty: penalty.iter().flat_map(|&phi| std::iter::repeat_n(phi, taps)).collect(),
            slab_precision: vec![1.0; slab_mean.len()],
            slab_mean,
            precision: powers(&self.log_precision),
            visible_bias: widen(&self.visible_bias),
        }
    }

    /// Set each gradient from one in the natural parameters.
    pub fn pull_back(&mut self, natural: &Statistics) {
        let half_taps = 0.5 * self.geometry.taps() as f32;
        for unit in 0..self.pulls.value.rows() {
            let (mu, phi) = (self.log_slab_mean.value[0][unit].exp(), self.log_penalty.value[0][unit].exp());
            let mut along = 0.0;
            for (tap, gradient) in natural.weights.column(unit).enumerate() {
                self.pulls.gradient[unit][tap] = gradient / mu;
                along += gradient / mu * self.pulls.value[unit][tap];
            }
            let of = |row: usize| natural.units[row][unit];
            self.bias.gradient[0][unit] = of(BIAS);
            self.log_slab_mean.gradient[0][unit] = mu * of(SLAB_MEAN) - along;
            self.log_penalty.gradient[0][unit] = phi * (of(PENALTY) + half_taps * of(BIAS));
        }
        for channel in 0..self.geometry.channels {
            self.visible_bias.gradient[0][channel] = natural.visible[0][channel];
            self.log_precision.gradient[0][channel] =
                self.log_precision.value[0][channel].exp() * natural.visible[1][channel];
        }
    }

    /// Take Adam's step number `step`, and give whether every value is still finite, and no pull has run away.
    pub fn climb(&mut self, rate: f32, step: u64) -> bool {
        self.learned().into_iter().for_each(|learned| learned.climb(rate, step));
        self.constrain();
        self.learned().iter().all(|learned| learned.gradient.is_finite() && learned.value.is_finite())
            && !self.pulls.value.entries().any(has_run_away)
    }

    fn constrain(&mut self) {
        for logs in [&mut self.log_slab_mean, &mut self.log_penalty, &mut self.log_precision] {
            logs.value[0].iter_mut().for_each(|log| *log = log.clamp(-LOG_LIMIT, LOG_LIMIT));
        }
        let (pulls, penalty) = (widen(&self.pulls), powers(&self.log_penalty));
        let each = pulls.chunks(self.geometry.taps()).zip(penalty).zip(&mut self.log_slab_mean.value[0]);
        for ((pull, phi), log_mean) in each {
            *log_mean = log_mean.max(0.5 * (dot(pull, pull) / (COVERED * phi)).ln() as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Border;
    use crate::base::Kind;
    use crate::base::Settings;
    use crate::energy::conv::network::Network;
    use crate::fitted::conv::Texture;
    use crate::infer::conv::gibbs::noise;

    #[test]
    fn gradients_match_finite_differences() {
        for (border, stride) in [(Border::Valid, 2), (Border::Periodic, 1)] {
            let geometry = Geometry { kernel: 3, channels: 2, stride, border };
            let settings = Settings { n_components: Some(3), ..Settings::new(Kind::ConvSsrbm) };
            let mut here = Coordinates::start(
                &Plan::for_geometry(&settings, geometry, Texture::Rough, &[[35, 7]]).unwrap(),
            );
            here.pulls.value.scale_lanes(&crate::kernels::Lanes::from_fn(|_| 15.0));
            here.bias.value[0].fill(0.5);
            let z = noise([35, 7], 2, 1);
            here.pull_back(&Statistics::of(&Network::new(&here.definition()), &z, border));
            let [rows, cols] = geometry.positions(z.size);
            for which in 0..6 {
                let last = here.learned()[which].value.cols() - 1;
                let at = |shift: f32| {
                    let mut moved = here.clone();
                    moved.learned()[which].value[0][last] += shift;
                    -Network::new(&moved.definition()).free_energy(&z)
                };
                let expected =
                    (at(0.01) - at(-0.01)) / 0.02 / if which < 4 { rows * cols } else { 35 * 7 } as f64;
                let found = f64::from(here.learned()[which].gradient[0][last]);
                assert!(expected.abs() > 1e-4, "coordinate {which} has no say");
                assert!(
                    (found - expected).abs() < 2e-5 + 2e-3 * expected.abs(),
                    "{which}: {found} against {expected}"
                );
            }
        }
    }
}
