//! Made-up tables, and short ways to fit and use a model of one.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::data::Dense;
use realbm::{Context, Kind, Model, Settings};

pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }
}

/// `count` rows, one after another.
pub fn table<const WIDTH: usize>(
    count: usize,
    seed: u64,
    row: impl Fn(&mut Dice) -> [f64; WIDTH],
) -> Vec<f64> {
    let mut dice = Dice::new(seed);
    (0..count).flat_map(|_| row(&mut dice)).collect()
}

pub fn normals(count: usize, seed: u64) -> Vec<f64> {
    table(count, seed, |dice| [dice.normal()])
}

pub fn defaults(kind: Kind, seed: u64) -> Settings {
    let mut settings = Settings::new(kind);
    settings.seed = seed;
    settings
}

pub fn fit(values: &[f64], width: usize, settings: &Settings) -> Model {
    realbm::fit(&Dense::new(values, width).unwrap(), None, settings, &Context::new()).unwrap()
}

pub fn score(model: &Model, values: &[f64]) -> Vec<f64> {
    model.score(&Dense::new(values, model.width()).unwrap(), &Context::new()).unwrap().to_vec()
}

pub fn sample(model: &Model, count: usize) -> Vec<f64> {
    Vec::from_iter(model.sample(count, 1, &Context::new()).unwrap().values)
}

pub fn column(values: &[f64], width: usize, index: usize) -> Vec<f64> {
    values.iter().copied().skip(index).step_by(width).collect()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

pub fn share(values: &[f64], holds: impl Fn(f64) -> bool) -> f64 {
    values.iter().filter(|&&value| holds(value)).count() as f64 / values.len() as f64
}
