//! After the last round: each part's log Z, the warnings and the p-values.

use super::rival::better;
use super::rounds::{as_shares, measure};
use super::{Rounds, Watched};
use crate::base::{Choice, Context, Result};
use crate::data::Dense;
use crate::fitted::dense::Model;
use crate::fitted::table::TableModel;
use crate::infer::normalizer::Budget;
use crate::kernels::linalg::mean_and_variance;

/// Multiply-adds that the parts' log Z may always take where there is no budget in seconds: about two seconds.
const LEAST_WORK: f64 = 2e11;

/// With fewer updates for each part, a budget in seconds was too short.
const FEW_UPDATES: u64 = 200;

/// Annealing errs low on the way up. So a part whose log Z is this much higher that way has nearly all its mass where
/// its rows are not.
const ASTRAY: f64 = 20.0;

impl Rounds {
    /// One part, with its log Z found in earnest.
    pub fn normalise(&self, part: usize, context: &Context) -> Result<Model> {
        let settings = self.settings();
        if !settings.estimate_log_z {
            return Ok(self.parts[part].clone());
        }
        let work =
            self.facts.pace.log_z_work().max(if settings.max_time.is_none() { LEAST_WORK } else { 0.0 });
        let mut fresh = self.parts[part].clone();
        fresh.set_log_z(None);
        context.install(|| {
            fresh.estimate_log_z(Budget::Scant(work * self.share_of_work(part)), &context.silent())
        })?;
        Ok(fresh)
    }

    fn warnings(&self, mixture: &TableModel, context: &Context) -> Result<Vec<String>> {
        let (mut warnings, starved) = (Vec::new(), self.facts.starved);
        let (settings, count) = (self.settings(), mixture.parts().len());
        let (asked, updates) = (count + starved, self.facts.record.training.updates / count as u64);
        if settings.max_time.is_some() && updates < FEW_UPDATES.min(settings.n_updates.unwrap_or(u64::MAX)) {
            warnings.push(format!(
                "the time paid for only {updates} updates of each part: allow more, or ask for fewer parts"
            ));
        }
        if starved > 0 && !self.facts.has_rival {
            warnings.push(format!(
                "{starved} of the {asked} parts starved, with under {} rows each, and their rows went to the others",
                self.facts.fewest_rows
            ));
        }
        for (number, part) in (1..).zip(mixture.parts()) {
            let own = part.training().into_iter().flat_map(|training| &training.warnings);
            warnings.extend(own.map(|warning| format!("part {number}: {warning}")));
        }
        warnings.extend(mixture.log_z_warning(context)?);
        Ok(warnings)
    }

    /// The finished model, given every part in order of their numbers, and the [rival](Self::fit_rival). The context is
    /// warned of whatever it has not been by [`start`](Self::start).
    pub fn finish(
        &self,
        parts: &[Model],
        rival: Option<Model>,
        watched: &Watched,
        context: &Context,
    ) -> Result<TableModel> {
        let chosen = || self.facts.record.training.choices.iter().filter(|choice| choice.topic == "parts");
        let model = match rival {
            Some(mut rival) if parts.is_empty() => {
                rival.record_choices(chosen().cloned());
                rival.into()
            }
            Some(rival) => better(self.conclude(parts, watched, context)?, rival, watched, context)?,
            None => self.conclude(parts, watched, context)?,
        };
        let warnings = model.training().into_iter().flat_map(|training| &training.warnings);
        warnings
            .filter(|warning| !self.facts.record.training.warnings.contains(warning))
            .for_each(|warning| context.warn(warning.as_str()));
        Ok(model)
    }

    fn conclude(&self, parts: &[Model], watched: &Watched, context: &Context) -> Result<TableModel> {
        let (mut record, quiet) = (self.facts.record.clone(), context.silent());
        let is_astray =
            |part: &usize| parts[*part].known_log_z().is_some_and(|own| own.forward > own.reverse + ASTRAY);
        let (astray, mut kept): (Vec<_>, Vec<_>) = self.parts().into_iter().partition(is_astray);
        if kept.is_empty() {
            kept = astray;
        } else if !astray.is_empty() {
            let share: f64 = astray.iter().map(|&part| self.facts.weights[part]).sum();
            record.training.warnings.push(format!(
                "{} of the parts put their mass far from their rows and were dropped, so {:.1}% of the rows may score too low",
                astray.len(),
                100.0 * share
            ));
        }
        let weights = as_shares(&Vec::from_iter(kept.iter().map(|&part| self.facts.weights[part])));
        let parts = kept.iter().map(|&part| parts[part].clone()).collect();
        let mixture = TableModel::unlabelled(weights, parts);
        record.training.warnings.extend(self.warnings(&mixture, &quiet)?);
        if self.facts.starved > 0 {
            let reason = format!("each had under {} rows", self.facts.fewest_rows);
            record.training.choices.push(Choice::new("parts dropped", self.facts.starved, reason));
        }
        let held_out = Dense::new(&watched.held_out, mixture.width())?;
        if let Some(point) = measure(&mixture, record.training.kept_update, watched, &quiet)? {
            let gaussian = mean_and_variance(&mixture.parts()[0].gaussian_scores(&held_out, &quiet)?).0;
            record.training.conclude(point, gaussian);
        }
        mixture.concluded(record, &held_out, &quiet)
    }
}
