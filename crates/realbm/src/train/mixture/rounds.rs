//! The state of a mixture's fit, and the steps of one round.

use serde::{Deserialize, Serialize};

use super::pace::Pace;
use super::steadying::steady;
use crate::base::{Choice, Context, Error, Event, Result, Settings};
use crate::data::{Dense, Rows};
use crate::fitted::dense::{Measurement, Model};
use crate::fitted::table::{Record, TableModel};
use crate::infer::normalizer::LogZ;
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::random::derive_seed;
use crate::train::dense::part::{Origin, Stretch, advance};
use crate::train::dense::{Data, Profile};

/// The work of a round's rough log Z, as a share of its training's.
const LOG_Z_SHARE: f64 = 0.04;
/// A part's share of the work goes as this power of its weight, since each gains less from more.
const WORK_POWER: f64 = 0.7;

/// A mixture's fit between two steps. It holds no rows.
#[derive(Clone)]
pub struct Rounds {
    pub(super) facts: Facts,
    /// Until the first round is over, a model that carries the whole data's frame.
    pub(super) whole: Option<Model>,
    pub(super) parts: Vec<Model>,
    /// Those of `facts.best`.
    pub(super) best_parts: Vec<Model>,
}

/// All of the state but its models.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Facts {
    pub record: Record,
    pub pace: Pace,
    pub weights: Vec<f64>,
    /// Each part's share of the rows that are [seen](Watched::seen), if that is known.
    pub shares: Vec<f64>,
    /// What the rows are worth, if their weights differ.
    pub effective_rows: usize,
    /// A part that is dealt fewer, or stands for fewer of the table's, starves.
    pub fewest_rows: usize,
    /// What a row costs to score, in whole rows. Missing cells make it hundreds.
    pub row_cost: f64,
    /// Whether one model is fitted too, and kept unless the mixture does better.
    pub has_rival: bool,
    pub starved: usize,
    /// How far one of two equally good mixtures can lead on the held-out rows.
    pub chance_gain: f64,
    pub best: Option<Best>,
}

/// The round whose held-out likelihood, less its error, is the highest.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Best {
    pub point: Measurement,
    pub weights: Vec<f64>,
}

/// Some rows that a fit measures itself on, one after another.
#[derive(Debug, Clone, Default)]
pub struct Watched {
    /// Rows that no part is dealt.
    pub held_out: Vec<f64>,
    /// Some of the others.
    pub seen: Vec<f64>,
}

/// What a round made of one part.
#[derive(Debug, Clone)]
pub struct Trained {
    /// `None` if it starved.
    pub part: Option<Model>,
    /// The total weight of its rows.
    pub mass: f64,
    /// Multiply-adds.
    pub work: f64,
    /// Those of this round.
    pub updates: u64,
}

/// The settings of a part, or of the one model, that has the share `share` of a mixture's time.
pub(super) fn sharing(settings: &Settings, share: f64) -> Settings {
    Settings { mixture: None, max_time: settings.max_time.map(|seconds| seconds * share), ..settings.clone() }
}

/// The total weight of some rows.
pub(super) fn mass(rows: &dyn Rows, weights: Option<&[f64]>) -> f64 {
    weights.map_or(rows.len() as f64, |weights| weights.iter().sum())
}

pub(super) fn as_shares(masses: &[f64]) -> Vec<f64> {
    masses.iter().map(|mass| mass / masses.iter().sum::<f64>()).collect()
}

impl Rounds {
    pub(super) fn settings(&self) -> &Settings {
        &self.facts.record.training.settings
    }

    /// The parts' numbers, those with the most work first.
    pub fn parts(&self) -> Vec<usize> {
        let weights = &self.facts.weights;
        let mut order = Vec::from_iter(0..weights.len());
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        order
    }

    /// The share of the training that is done. At 1 there are no more rounds.
    pub fn progress(&self) -> f64 {
        let pace = &self.facts.pace;
        if pace.round < pace.rounds { pace.span()[0] } else { 1.0 }
    }

    /// Say how many seconds the fit has taken, before each round and after the last.
    pub fn set_time(&mut self, seconds: f64) {
        self.facts.pace.set_time(seconds);
        if let (1.0, Some(&last)) = (self.progress(), self.facts.record.training.history.last()) {
            self.go_back_if_better(last);
        }
    }

    pub(super) fn share_of_work(&self, part: usize) -> f64 {
        let weights = &self.facts.weights;
        weights[part].powf(WORK_POWER) / weights.iter().map(|weight| weight.powf(WORK_POWER)).sum::<f64>()
    }

    /// For one use of chance in this round.
    pub(super) fn seed(&self, stream: u64) -> u64 {
        derive_seed(derive_seed(self.settings().seed, 1000 + self.facts.pace.round as u64), stream)
    }

    /// The mixture as it stands, with each part's rough log Z.
    pub(super) fn mixture(&self) -> TableModel {
        TableModel::unlabelled(self.facts.weights.clone(), self.parts.clone())
    }

    /// Train one part on the rows that it was dealt in this round.
    pub fn train(
        &self,
        part: usize,
        rows: &dyn Rows,
        weights: Option<&[f64]>,
        context: &Context,
    ) -> Result<Trained> {
        let Facts { record, pace, effective_rows, fewest_rows, .. } = &self.facts;
        let mass = mass(rows, weights);
        if rows.len() < *fewest_rows {
            return Ok(Trained { part: None, mass, work: 0.0, updates: 0 });
        }
        let (own_rows, share) =
            ((self.facts.weights[part] * *effective_rows as f64).ceil() as usize, self.share_of_work(part));
        let origin = match &self.whole {
            Some(whole) => Origin::Whole(whole.frame(), Profile::of_part(whole, &record.training, own_rows)),
            None if pace.round == 0 => Origin::Fitted(&self.parts[part], own_rows),
            None => Origin::Underway(&self.parts[part]),
        };
        let most_work = pace.most_work().map(|work| work * share);
        let stretch = Stretch { span: pace.span(), most_work, seed: self.seed(2 * part as u64) };
        context.install(|| {
            let settings = sharing(self.settings(), share);
            let (mut trained, updates, work) =
                advance(origin, Data { rows, weights }, stretch, &settings, context)?;
            trained.estimate_log_z_roughly(LOG_Z_SHARE * work, &context.silent())?;
            let is_of_patches = Profile::recorded(&trained, own_rows).is_scale_mixture();
            if let Some(mended) = is_of_patches.then(|| trained.without_far_modes()).flatten() {
                mended.estimate_log_z_roughly(LOG_Z_SHARE * work, &context.silent())?;
                trained = mended;
            }
            Ok(Trained { part: Some(trained), mass, work, updates })
        })
    }

    /// End a round with what it made of each part, in order of their numbers.
    pub fn gather(&self, mut trained: Vec<Trained>, watched: &Watched, context: &Context) -> Result<Self> {
        let mut facts = self.facts.clone();
        facts.pace.end_round(trained.iter().map(|each| each.work).sum());
        let made: u64 = trained.iter().map(|each| each.updates).sum();
        // Turned rows fill a pile without being new.
        let rows_per_mass = facts.effective_rows as f64 / trained.iter().map(|each| each.mass).sum::<f64>();
        let is_starved = |each: &&mut Trained| each.mass * rows_per_mass < facts.fewest_rows as f64;
        trained.iter_mut().filter(is_starved).for_each(|each| each.part = None);
        let mut lives = trained.iter().map(|each| each.part.is_some());
        facts.shares.retain(|_| lives.next() == Some(true));
        let (masses, parts): (Vec<f64>, Vec<Model>) =
            trained.into_iter().filter_map(|each| Some((each.mass, each.part?))).unzip();
        if parts.is_empty() {
            return Err(Error::setting("mixture", "has too many parts for these rows: every one starved"));
        }
        facts.starved += facts.weights.len() - parts.len();
        facts.weights = as_shares(&masses);
        let updates = facts.record.training.updates + made;
        (facts.record.training.updates, facts.record.training.kept_update) = (updates, updates);
        let mut next = Self { facts, whole: None, parts, best_parts: self.best_parts.clone() };
        next.steady(watched, context)?;
        if let Some(point) = measure(&next.mixture(), updates, watched, &context.silent())? {
            context.tell(Event::HeldOut { update: updates, log_likelihood: point.held_out_log_likelihood });
            next.note(point);
        }
        Ok(next)
    }

    pub(super) fn steady(&mut self, watched: &Watched, context: &Context) -> Result<()> {
        let mixture = self.mixture();
        let joint = mixture.rough_joint(&Dense::new(&watched.seen, mixture.width())?, &context.silent())?;
        let found =
            self.parts.iter().map(|part| part.log_z(&context.silent())).collect::<Result<Vec<_>>>()?;
        let (shifts, shares) =
            steady(&joint, &self.facts.shares, &Vec::from_iter(found.iter().map(|own| own.error)));
        for ((part, found), shift) in self.parts.iter_mut().zip(found).zip(shifts) {
            part.set_log_z(Some(LogZ {
                value: found.value - shift,
                error: found.error.max(shift.abs()),
                ..found
            }));
        }
        self.facts.shares = shares;
        Ok(())
    }

    fn note(&mut self, point: Measurement) {
        self.facts.record.training.history.push(point);
        let is_best = self.facts.best.as_ref().is_none_or(|best| point.assured() > best.point.assured());
        if is_best && self.settings().early_stopping {
            self.facts.best = Some(Best { point, weights: self.facts.weights.clone() });
            self.best_parts.clone_from(&self.parts);
        }
    }

    /// Keep an earlier round's mixture if it was clearly better on the held-out rows than the `last`.
    fn go_back_if_better(&mut self, last: Measurement) {
        let (Some(Best { point, weights }), parts) =
            (self.facts.best.take(), std::mem::take(&mut self.best_parts))
        else {
            return;
        };
        let margin = last.error + self.facts.chance_gain;
        if point.assured() > last.held_out_log_likelihood + margin {
            let reason =
                format!("on the held-out rows it led the last by over {margin:.2} nats, beyond chance");
            let training = &mut self.facts.record.training;
            training.choices.push(Choice::new(
                "model kept",
                format!("that of update {}", point.update),
                reason,
            ));
            (training.kept_update, self.facts.weights, self.parts) = (point.update, weights, parts);
        }
    }
}

/// `None` if no rows are held out, or their energies overflow.
pub(super) fn measure(
    mixture: &TableModel,
    update: u64,
    Watched { held_out, seen }: &Watched,
    context: &Context,
) -> Result<Option<Measurement>> {
    if held_out.is_empty() {
        return Ok(None);
    }
    let mean = |values: &[f64]| {
        let scores = mixture.rough_scores(&Dense::new(values, mixture.width())?, &context.silent())?;
        Ok::<_, Error>(mean_and_variance(&scores).0)
    };
    let (held_out_log_likelihood, train_log_likelihood) = (mean(held_out)?, mean(seen)?);
    let point = Measurement {
        update,
        train_log_likelihood,
        held_out_log_likelihood,
        error: mixture.log_z(context)?.error,
    };
    Ok(Some(point).filter(|_| (held_out_log_likelihood + train_log_likelihood).is_finite()))
}
