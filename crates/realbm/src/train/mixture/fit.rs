//! A mixture's whole fit on one machine, with its parts spread over the threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::rival::afresh;
use super::{Pile, Rounds, Watched};
use crate::base::state::checkpoint_state;
use crate::base::{Clock, Context, Error, Event, Result, Settings};
use crate::data::Rows;
use crate::fitted::dense::Model;
use crate::fitted::table::TableModel;
use crate::kernels::parallel;
use crate::train::checkpoints::Checkpoints;
use crate::train::dense::{Data, fit_part};
use crate::train::table::Options;

struct Fit {
    rounds: Rounds,
    began: Clock,
}

checkpoint_state!(Fit: rounds, began);

/// `work` on each of the parts, which are taken up in the order given, so that a long one is not left for last. The
/// results are in order of the parts' numbers. `tell` hears what share of them is done.
fn each_part<T: Send>(
    order: &[usize],
    work: impl Fn(usize) -> Result<T> + Sync,
    tell: impl Fn(f64) + Sync,
) -> Result<Vec<T>> {
    let (taken, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    tell(0.0);
    let mut results = parallel::map(order, |_| {
        let part = order[taken.fetch_add(1, Ordering::Relaxed)];
        let result = work(part);
        tell((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / order.len() as f64);
        (part, result)
    });
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

/// The weights are positive.
pub fn fit(
    rows: &dyn Rows,
    options: Options<'_>,
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<TableModel> {
    let began = Clock::start();
    let (rounds, piles, watched) = Rounds::start(rows, options, rows.len(), settings, context)?;
    let fit_rival = |settings: Settings| {
        let (outer, stage) =
            (context.clone(), if piles.is_empty() { "training" } else { "training one model" });
        // Its warnings count only if it is kept.
        let inner = context.clone().with_observer(move |event| {
            if let Event::Progress { stage: "training", fraction } = event {
                outer.progress(stage, fraction);
            }
        });
        checkpoints.remember(|checkpoints| fit_part(rows, afresh(options), &settings, checkpoints, &inner))
    };
    let rival = rounds.rival().map(fit_rival).transpose()?;
    let mut fit = Fit { rounds, began };
    let data = Data { rows, weights: options.weights };
    let whole = context.install(|| {
        checkpoints.restore(&mut fit)?;
        context.check()?;
        fit.train(data, piles, &watched, checkpoints, context)?;
        let tell = |done| context.progress("estimating log Z", done);
        let parts = each_part(&fit.rounds.parts(), |part| fit.rounds.normalise(part, context), tell)?;
        fit.rounds.finish(&parts, rival.clone(), &watched, context)
    });
    let Err(Error::Interrupted) = whole else { return whole };
    checkpoints.suspend();
    context.after_the_cut().map_or(whole, |calm| fit.hurry(rival, &watched, &calm))
}

impl Fit {
    fn train(
        &mut self,
        Data { rows, weights }: Data<'_>,
        mut piles: Vec<Pile>,
        watched: &Watched,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
    ) -> Result<()> {
        loop {
            self.rounds.set_time(self.began.seconds());
            let (rounds, [from, to]) = (&self.rounds, self.rounds.facts.pace.span());
            if rounds.progress() == 1.0 {
                return Ok(());
            }
            if rounds.progress() > 0.0 {
                piles = rounds.deal(rows, weights, 0, 1.0, context)?;
            }
            let train = |part: usize| {
                rounds.with_pile(&piles[part], rows, |own, weights| rounds.train(part, own, weights, context))
            };
            let tell = |done: f64| context.progress("training", from + done * (to - from));
            self.rounds = rounds.gather(each_part(&rounds.parts(), train, tell)?, watched, context)?;
            checkpoints.note(self);
            checkpoints.tick(self);
        }
    }

    /// The model of the last round that was finished, with its rough log Z.
    fn hurry(mut self, mut rival: Option<Model>, watched: &Watched, calm: &Context) -> Result<TableModel> {
        let (parts, percent) = (self.rounds.parts.clone(), (100.0 * self.rounds.progress()).floor());
        if parts.is_empty() && rival.is_none() {
            return Err(Error::Interrupted);
        }
        if self.rounds.facts.pace.rounds > 0 {
            let warning = format!(
                "the fit was interrupted after {percent}% of the mixture's budget, and finished in haste"
            );
            calm.warn(warning.as_str());
            rival.iter_mut().for_each(|rival| rival.conclude_training(None, vec![warning.clone()]));
            self.rounds.facts.record.training.warnings.push(warning);
        }
        calm.install(|| self.rounds.finish(&parts, rival, watched, calm))
    }
}
