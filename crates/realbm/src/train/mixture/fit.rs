//! A mixture's whole fit on one machine, with its parts spread over the threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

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
/// results are in order of the parts' numbers. Their progress reaches the context as the `span` of one `stage`.
fn each_part<T: Send>(
    order: &[usize],
    (stage, [from, to]): (&'static str, [f64; 2]),
    context: &Context,
    work: impl Fn(usize, &Context) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (taken, shares) = (AtomicUsize::new(0), Arc::new(Mutex::new(vec![0.0; order.len()])));
    context.progress(stage, from);
    let mut results = parallel::map(order, |_| {
        let part = order[taken.fetch_add(1, Ordering::Relaxed)];
        let (outer, shares) = (context.clone(), Arc::clone(&shares));
        let own = context.silent().with_observer(move |event| {
            let (Event::Progress { fraction, .. }, Ok(mut shares)) = (event, shares.lock()) else { return };
            shares[part] = fraction;
            outer.progress(stage, from + (to - from) * shares.iter().sum::<f64>() / shares.len() as f64);
        });
        let result = work(part, &own);
        own.progress(stage, 1.0);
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
        let normalise = |part, context: &Context| fit.rounds.normalise(part, context);
        let parts = each_part(&fit.rounds.parts(), ("estimating log Z", [0.0, 1.0]), context, normalise)?;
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
            let rounds = &self.rounds;
            if rounds.progress() == 1.0 {
                return Ok(());
            }
            if rounds.progress() > 0.0 {
                piles = rounds.deal(rows, weights, 0, 1.0, context)?;
            }
            let train = |part: usize, context: &Context| {
                rounds.with_pile(&piles[part], rows, |own, weights| rounds.train(part, own, weights, context))
            };
            let trained = each_part(&rounds.parts(), ("training", rounds.facts.pace.span()), context, train)?;
            self.rounds = rounds.gather(trained, watched, context)?;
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
