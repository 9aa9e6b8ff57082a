//! Before the first round: what is settled once for the whole data, or taken over from a fitted mixture.

use super::pace::Pace;
use super::rounds::Facts;
use super::space::fewest_points;
use super::{Pile, Rounds, Watched};
use crate::base::{Context, Error, Message, Parts, Result, Settings, message};
use crate::data::preprocess::spread_over;
use crate::data::{Rows, Subset};
use crate::fitted::dense::{Model, Training, check_width};
use crate::fitted::table::{Record, TableModel};
use crate::infer::conditional::rough_cost;
use crate::train::dense::{
    Data, HeldOut, MOST_UNSEEN, Online, Profile, Survey, chance_gain, check_data, hold_out, symmetries,
    turns_choice,
};
use crate::train::options::{check_warm_start, warm_choice};
use crate::train::table::Options;
use crate::train::weights::resample;

/// Patches are not smoothed as a small table is, so a part of them needs this many times the rows.
const FOR_PATCHES: usize = 10;
const ROWS_SEEN: usize = 4096;
/// Rows that are measured on, however dear their missing cells make them.
const LEAST_WATCHED: usize = 1000;

impl Rounds {
    /// Whether a fit learns its parts. A warm start keeps those that it has.
    pub fn are_needed(rows: &dyn Rows, settings: &Settings, warm_start: Option<&TableModel>) -> Result<bool> {
        match (settings.mixture, warm_start) {
            (Some(_), _) if rows.layout().part_labels().is_some() => Err(Error::setting(
                "mixture",
                message![
                    "learns its parts, so it cannot go with ",
                    Message::setting("by"),
                    ", which names them"
                ],
            )),
            // Some of those that it was asked for may have starved.
            (Some(asked @ Parts::Count(count)), Some(start))
                if count != start.parts().len()
                    && start.training().is_none_or(|past| past.settings.mixture != Some(asked)) =>
            {
                Err(Error::setting(
                    "mixture",
                    format!(
                        "is {count}, but a warm start keeps the fitted model's parts, which are {}",
                        start.parts().len()
                    ),
                ))
            }
            (_, Some(start)) => Ok(start.is_mixture()),
            (parts, None) => Ok(parts.is_some_and(|parts| parts != Parts::Count(1))),
        }
    }

    /// Start a fit of `total_rows` rows, of which `rows` are all or an even sample. Gives the first round's piles, of
    /// `rows`, and what to measure on. The weights are positive.
    pub fn start(
        rows: &dyn Rows,
        options: Options<'_>,
        total_rows: usize,
        settings: &Settings,
        context: &Context,
    ) -> Result<(Self, Vec<Pile>, Watched)> {
        settings.validate()?;
        let data = Data { rows, weights: options.weights };
        check_data(data)?;
        context.install(|| {
            let (mut rounds, held, warnings) = match options.warm_start {
                Some(start) => Self::warm(start, rows, options.valid, settings, context)?,
                None => Self::cold(data, options.valid, settings, context)?,
            };
            let facts = &mut rounds.facts;
            facts.effective_rows =
                (data.effective_rows() as f64 / rows.len() as f64 * total_rows as f64) as usize;
            facts.record.training.rows = total_rows;
            facts.record.training.warnings.extend(warnings.iter().map(Message::to_string));
            warnings.into_iter().for_each(|warning| context.warn(warning));

            let watched = rounds.watch(data, options.valid, &held)?;
            let piles = match rounds.whole.clone() {
                Some(whole) => rounds.cluster(&whole, data, &watched, context)?,
                None => {
                    rounds.most_by_rows(data, Some(rounds.parts.len()))?;
                    rounds.steady(&watched, context)?;
                    rounds.deal(rows, data.weights, 0, 1.0, context)?
                }
            };
            Ok((rounds, piles, watched))
        })
    }

    fn new(
        record: Record,
        profile: Profile,
        whole: Option<Model>,
        parts: Vec<Model>,
        weights: Vec<f64>,
    ) -> Self {
        let facts = Facts {
            pace: Pace::new(0, None),
            record,
            weights,
            shares: Vec::new(),
            effective_rows: 0,
            fewest_rows: fewest_points(profile.dim)
                * if profile.is_scale_mixture() { FOR_PATCHES } else { 1 },
            row_cost: 1.0,
            has_rival: false,
            starved: 0,
            chance_gain: 0.0,
            best: None,
        };
        Self { facts, whole, parts, best_parts: Vec::new() }
    }

    /// With the rows to validate on, and what to warn of.
    fn cold(
        data: Data<'_>,
        valid: Option<&dyn Rows>,
        settings: &Settings,
        context: &Context,
    ) -> Result<(Self, Vec<usize>, Vec<Message>)> {
        if settings.mixture == Some(Parts::Auto) && !settings.early_stopping && valid.is_none() {
            let cause = "is auto, which needs held-out rows: give rows to validate on, or leave on ";
            return Err(Error::setting("mixture", message![cause, Message::setting("early_stopping")]));
        }
        let Survey { frame, split, held, profile, warnings, .. } =
            Survey::new(data, valid, settings, context)?;
        context.check()?;
        let mut training = Training::new(settings.clone(), 0, profile.contrast_spread);
        (training.split, training.choices) = (Some(split.stored()), vec![profile.choice()]);
        training.choices.extend(frame.preprocessor.coding.choices(&frame.layout));
        let mut turns = Vec::new();
        if profile.is_scale_mixture() {
            turns.extend(symmetries(&frame.layout, &frame.preprocessor).into_iter().map(|found| found.0));
            training.choices.push(turns_choice(turns.len()));
        }
        let record = Record { training, standardizer: frame.preprocessor.standardizer.clone(), turns };
        Ok((
            Self::new(record, profile, Some(Model::carrying(frame)?), Vec::new(), Vec::new()),
            held,
            warnings,
        ))
    }

    fn warm(
        start: &TableModel,
        rows: &dyn Rows,
        valid: Option<&dyn Rows>,
        settings: &Settings,
        context: &Context,
    ) -> Result<(Self, Vec<usize>, Vec<Message>)> {
        let untrained =
            || Error::setting("warm_start", "must be a mixture that was fitted, not built by hand");
        let (past, mut parts) = (start.record().ok_or_else(untrained)?, start.parts().to_vec());
        check_width(rows, start.width())?;
        Online::check(rows, context)?;
        for part in &mut parts {
            check_warm_start(settings, &part.kept_settings())?;
            part.log_z(&context.silent())?;
            part.admit(rows)?;
        }
        let (split, held) = match past.training.split.filter(|split| split.share > 0.0) {
            _ if valid.is_some() => {
                hold_out(rows, valid, (&past.standardizer, &parts[0].frame().preprocessor.coding), settings)?
            }
            Some(earlier) if settings.early_stopping => HeldOut::inherit(rows, &past.standardizer, earlier)?,
            // The parts may have seen any row.
            _ => Default::default(),
        };
        let kept = Settings { mixture: past.training.settings.mixture, ..settings.clone() };
        let mut training = Training::new(kept, 0, past.training.contrast_spread);
        (training.split, training.choices) =
            (Some(split.stored()), vec![warm_choice(past.training.updates, settings)]);
        let updates = settings.n_updates.unwrap_or(past.training.updates / parts.len() as u64);
        let record = Record { training, ..past.clone() };
        let mut rounds =
            Self::new(record, Profile::recorded(&parts[0], 0), None, parts, start.weights().to_vec());
        rounds.facts.pace = Pace::new(updates.max(1), settings.max_time);
        Ok((rounds, held, Vec::new()))
    }

    /// `held` are rows of `valid`, if it is given.
    fn watch(&mut self, data: Data<'_>, valid: Option<&dyn Rows>, held: &[usize]) -> Result<Watched> {
        let (rows, held) = (data.rows, resample(held, data.weights.filter(|_| valid.is_none())));
        let (turned, most) = (self.turned(rows), MOST_UNSEEN / rows.width());
        let mut seen = Subset::values(&turned, self.sample(data, ROWS_SEEN.min(most))?);
        let framed = self.whole.as_ref().unwrap_or_else(|| &self.parts[0]);
        self.facts.row_cost = rough_cost(&framed.frame().preprocessor.coding, &seen);
        let affordable =
            |count: usize| ((count as f64 / self.facts.row_cost) as usize).max(count.min(LEAST_WATCHED));
        if self.facts.row_cost > 1.0 {
            seen = Subset::values(&turned, self.sample(data, affordable(ROWS_SEEN.min(most)))?);
        }
        let some = Vec::from_iter(spread_over(held.len(), affordable(most)).map(|index| held[index]));
        self.facts.chance_gain = chance_gain(rows.width(), some.len().max(1));
        Ok(Watched { held_out: Subset::values(valid.unwrap_or(rows), some), seen })
    }

    /// Set the pace for parts that are planned to have so many updates each.
    pub(super) fn plan_rounds(&mut self, updates: u64) {
        let dealt = self.least_quota().min(self.facts.record.training.rows) as f64;
        self.facts.pace =
            Pace::new(updates, self.settings().max_time).scoring(dealt * self.facts.row_cost, updates);
    }

    /// Up to `most` turned rows that are not held out, in the proportions of their weights.
    pub(super) fn sample(&self, data: Data<'_>, most: usize) -> Result<Vec<usize>> {
        let Pile { rows, weights } = self.candidates(data, most, 0)?;
        let places = resample(&Vec::from_iter(0..rows.len()), weights.as_deref());
        Ok(places.into_iter().map(|place| rows[place]).collect())
    }
}
