//! The one model that `auto` fits beside the mixture, and the choice between them.

use super::counting::leads;
use super::rounds::sharing;
use super::{Rounds, Watched};
use crate::base::{Choice, Context, Result, Settings};
use crate::data::{Dense, Rows};
use crate::fitted::dense::Model;
use crate::fitted::density::Density;
use crate::fitted::table::TableModel;
use crate::kernels::linalg::{log_sum_exp, mean_and_variance};
use crate::train::checkpoints::Checkpoints;
use crate::train::dense::fit_part;
use crate::train::table::Options;

/// The share of a budget in seconds that is left for one model, once `auto` has found no use for more.
const ALONE: f64 = 0.92;
/// Multiply-adds for comparing a rival that has no log Z.
const ROUGH_WORK: f64 = 2e10;
const DRAWS: usize = 2048;
/// The share of the usual work that those may take, since they need not be independent.
const PATIENCE: f64 = 0.02;

/// A rival's options.
pub(super) fn afresh(options: Options<'_>) -> Options<'_, Model> {
    Options { valid: options.valid, weights: options.weights, warm_start: None }
}

impl Rounds {
    /// The settings of the one model that the mixture has to beat, if it has to. It gets half a part's time.
    pub(super) fn rival(&self) -> Option<Settings> {
        let share = if self.facts.weights.is_empty() { ALONE } else { 0.5 / self.facts.weights.len() as f64 };
        self.facts.has_rival.then(|| sharing(self.settings(), share))
    }

    /// That model, given the rows and options that the fit was started with.
    pub fn fit_rival(
        &self,
        rows: &dyn Rows,
        options: Options<'_>,
        context: &Context,
    ) -> Result<Option<Model>> {
        let fit = |settings| fit_part(rows, afresh(options), &settings, &mut Checkpoints::default(), context);
        self.rival().map(fit).transpose()
    }
}

/// By how many nats the density `one` is shown to be too high, by importance sampling from the mixture. Annealing can miss
/// a cluster that lies far from the others, and with it most of one model's mass.
fn excess(one: &TableModel, mixture: &TableModel, context: &Context) -> Result<f64> {
    let Some(whole) = mixture.whole(context)? else { return Ok(0.0) };
    let draws = whole.draws(DRAWS, PATIENCE, context)?;
    let mut ratios = (one.score(&draws, context)? - mixture.score(&draws, context)?).to_vec();
    // Without its largest terms the estimate errs low.
    ratios.sort_by(f64::total_cmp);
    Ok((log_sum_exp(&ratios[..DRAWS * 99 / 100]) - (DRAWS as f64).ln()).max(0.0))
}

/// The mixture if it leads on the held-out rows by more than chance, or else the one model.
pub(super) fn better(
    mut mixture: TableModel,
    rival: Model,
    watched: &Watched,
    context: &Context,
) -> Result<TableModel> {
    let (normalised, quiet) = (rival.clone(), context.silent());
    if normalised.known_log_z().is_none() {
        normalised.estimate_log_z_roughly(ROUGH_WORK, &quiet)?;
    }
    let (mut one, normalised) = (TableModel::from(rival), TableModel::from(normalised));
    let held_out = Dense::new(&watched.held_out, one.width())?;
    let (own, mut others) =
        (mixture.rough_scores(&held_out, &quiet)?, normalised.rough_scores(&held_out, &quiet)?);
    if !leads(&own, &others) {
        let excess = excess(&normalised, &mixture, &quiet)?;
        others.iter_mut().for_each(|score| *score -= excess);
    }
    let (count, [nats, other_nats]) =
        (mixture.parts().len(), [&own, &others].map(|scores| mean_and_variance(scores).0));
    let figures =
        format!("on the held-out rows {count} parts had {nats:.2} nats and one model {other_nats:.2}");
    if leads(&own, &others) {
        mixture.record_choices(&[Choice::new("model", "the mixture", figures)]);
        return Ok(mixture);
    }
    one.record_choices(&[Choice::new("parts", 1, format!("{figures}, so the mixture had no clear lead"))]);
    Ok(one)
}
