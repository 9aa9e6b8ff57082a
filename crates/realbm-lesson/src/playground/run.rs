//! One model in training, and what the page draws of it.

use realbm::data::{Dense, Patches};
use realbm::{Context, FitOptions, Kind, Model, Settings, Trainer};
use serde::Serialize;

use super::points::{Points, Source};
use crate::density::Grid;
use crate::geometry::{Point, points};
use crate::problem::Reply;

const POINT_UPDATES: u64 = 3000;
const PATCH_UPDATES: u64 = 10_000;
const SAMPLES: usize = 300;
const PATCH_SIDE: usize = 8;
const PATCH_UNITS: usize = 64;

pub struct Run {
    trainer: Trainer,
    budget: u64,
    data: Data,
}

enum Data {
    Points(Points),
    Patches(Patches),
}

#[derive(Serialize)]
pub struct Frame {
    updates: u64,
    budget: u64,
    warnings: Vec<String>,
    #[serde(flatten)]
    view: View,
}

#[derive(Serialize)]
#[serde(untagged)]
enum View {
    Points { density: Grid, samples: Vec<Point>, held_out: f64, standard_error: f64, gaussian: Option<f64> },
    Patches { side: usize, banks: Vec<Bank> },
}

#[derive(Serialize)]
struct Bank {
    name: &'static str,
    values: Vec<f32>,
}

impl Run {
    pub fn on_points(source: &Source, kind: Kind, units: usize, ctx: &Context) -> Reply<Self> {
        let points = source.points()?;
        let mut settings = settings(kind, units, POINT_UPDATES);
        settings.seed = source.seed.into();
        let trainer = Trainer::new(&rows(&points.train)?, FitOptions::default(), &settings, ctx)?;
        Ok(Self { trainer, budget: POINT_UPDATES, data: Data::Points(points) })
    }

    pub fn on_patches(kind: Kind, ctx: &Context) -> Reply<Self> {
        let patches = crate::photographs::patches(PATCH_SIDE, 0)?;
        // Tuned for filters that form while one watches, not for the best likelihood.
        let mut settings = settings(kind, PATCH_UNITS, PATCH_UPDATES);
        (settings.learning_rate, settings.n_chains, settings.batch_size) = (Some(0.015), Some(64), Some(128));
        let trainer = Trainer::new(&patches, FitOptions::default(), &settings, ctx)?;
        Ok(Self { trainer, budget: PATCH_UPDATES, data: Data::Patches(patches) })
    }

    /// Train for `updates` more, but not past the budget.
    pub fn advance(&mut self, updates: u64, ctx: &Context) -> Reply<()> {
        let updates = updates.min(self.budget.saturating_sub(self.trainer.updates()));
        match &self.data {
            Data::Points(points) => self.trainer.step(&rows(&points.train)?, updates, ctx)?,
            Data::Patches(patches) => self.trainer.step(patches, updates, ctx)?,
        }
        Ok(())
    }

    pub fn frame(&self, ctx: &Context) -> Reply<Frame> {
        let model = self.trainer.model()?;
        let view = match &self.data {
            Data::Points(points) => view_of_points(&model, points, ctx)?,
            Data::Patches(_) => view_of_patches(&model),
        };
        let warnings = model.training().map(|training| training.warnings.clone()).unwrap_or_default();
        Ok(Frame { updates: self.trainer.updates(), budget: self.budget, warnings, view })
    }
}

fn settings(kind: Kind, units: usize, budget: u64) -> Settings {
    let mut settings = Settings::new(kind);
    settings.n_components = Some(units);
    if matches!(kind, Kind::Mcrbm | Kind::Mpot) {
        (settings.n_cov, settings.n_factors) = (Some(units), Some(units));
    }
    settings.n_updates = Some(budget);
    settings.early_stopping = false;
    settings
}

fn rows(points: &[Point]) -> realbm::Result<Dense<'_, f64>> {
    Dense::new(points.as_flattened(), 2)
}

fn view_of_points(model: &Model, data: &Points, ctx: &Context) -> Reply<View> {
    let evaluation = model.evaluate(&rows(&data.held_out)?, ctx)?;
    Ok(View::Points {
        density: Grid::of(model, data.window, ctx)?,
        samples: points(&Vec::from_iter(model.sample(SAMPLES, 0, ctx)?.values)),
        held_out: evaluation.log_likelihood,
        standard_error: evaluation.standard_error,
        gaussian: evaluation.gaussian_log_likelihood,
    })
}

fn view_of_patches(model: &Model) -> View {
    let banks = model.unsorted_filters().into_iter().map(|bank| Bank {
        name: bank.name,
        values: bank.values.iter().map(|&value| value as f32).collect(),
    });
    View::Patches { side: PATCH_SIDE, banks: banks.collect() }
}
