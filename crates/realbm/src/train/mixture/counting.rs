//! How many parts a mixture has, and the rows that they start with.

use super::clusters::Clusters;
use super::pace::most_parts;
use super::rounds::{as_shares, mass, sharing};
use super::space::{Space, clear_rows, clustered_dim, fewest_points};
use super::{Pile, Rounds, Watched};
use crate::base::limits::PARTS;
use crate::base::{Choice, Context, Error, Parts, Result};
use crate::data::{Dense, Rows};
use crate::fitted::dense::{Frame, Model};
use crate::kernels::linalg::{Mat64, mean_and_variance};
use crate::train::dense::part::planned;
use crate::train::dense::{Data, PLANNED_SPEED, Profile};

const POINTS_PER_CLUSTER: usize = 2000;
const MOST_POINTS: usize = 1 << 16;
/// The most of a budget in seconds that clustering is planned to take.
const TIME_SHARE: f64 = 0.08;
/// Its work in all is about that of scoring every point so many times.
const PASSES: usize = 300;
/// The seconds that `auto` counts on where it is given none.
const USUAL_SECONDS: f64 = 60.0;
/// `auto` tries this many larger counts past the last that gained.
const PATIENCE: usize = 2;

/// Whether the first scores beat the second, of the same rows, by more than twice the standard error. The farthest
/// differences are brought in, since one gross row would make that error as large as any lead.
pub(super) fn leads(scores: &[f64], others: &[f64]) -> bool {
    let mut gains = Vec::from_iter(scores.iter().zip(others).map(|(own, other)| own - other));
    gains.sort_by(f64::total_cmp);
    let cut = gains.len().div_ceil(500);
    let Some([low, .., high]) = gains.get(cut..gains.len() - cut) else { return false };
    let (mean, variance) =
        mean_and_variance(&Vec::from_iter(gains.iter().map(|gain| gain.max(*low).min(*high))));
    mean > 2.0 * (variance / gains.len() as f64).sqrt()
}

/// Up to `most` clusters. With `held_out` points, only as many as those favour.
fn grow(
    first: Clusters,
    points: &Mat64,
    held_out: Option<&Mat64>,
    most: usize,
    seed: u64,
    context: &Context,
) -> Result<Clusters> {
    let scores = |clusters: &Clusters| held_out.map(|held_out| clusters.scores(held_out));
    let (mut kept, mut kept_scores, mut latest, mut idle) = (first.clone(), scores(&first), first, 0);
    while idle < PATIENCE {
        context.progress("finding the parts", latest.count() as f64 / most as f64);
        let Some(grown) = latest.grown(points, most, seed, context)? else { break };
        let now = scores(&grown);
        idle += 1;
        if now.as_ref().zip(kept_scores.as_ref()).is_none_or(|(now, kept)| leads(now, kept)) {
            (kept, kept_scores, idle) = (grown.clone(), now, 0);
        }
        latest = grown;
    }
    Ok(kept)
}

impl Rounds {
    /// The multiply-adds of an update, and the planned updates, of a typical one of so many parts.
    fn typical(&self, count: usize, frame: &Frame, profile: Profile, rows: &dyn Rows) -> Result<(f64, u64)> {
        let own = Profile { rows: profile.rows / count, ..profile };
        planned(frame, own, rows, &sharing(self.settings(), 1.0 / count as f64))
    }

    /// The most parts that the rows allow. It is an error if more are `asked` for.
    pub(super) fn most_by_rows(&self, data: Data<'_>, asked: Option<usize>) -> Result<usize> {
        let held = self.facts.record.training.split.map_or(0.0, |split| split.share);
        let (rows, each) =
            (((1.0 - held) * data.effective_rows() as f64).round() as usize, 2 * self.facts.fewest_rows);
        let most = (rows / each).max(1);
        match asked {
            Some(count) if count > most => {
                let is_sample = data.rows.len() < self.facts.record.training.rows;
                let (needed, source) = (
                    count * each,
                    if is_sample { "the first sample of " } else { "" }.to_owned() + &data.rows.source(),
                );
                let cause =
                    format!("{count} need {needed} rows to train on, {each} each, and {source} has {rows}");
                Err(Error::setting("mixture", format!("has too many parts: {cause}, enough for {most}")))
            }
            _ => Ok(most),
        }
    }

    /// The most parts that `auto` tries, and what sets that limit.
    fn limit(&self, frame: &Frame, profile: Profile, data: Data<'_>) -> Result<(usize, &'static str)> {
        let (by_rows, seconds) =
            (self.most_by_rows(data, None)?, self.settings().max_time.unwrap_or(USUAL_SECONDS));
        let mut by_budget = 1;
        // The more parts there are the smaller each is, so a second guess is closer.
        for _ in 0..if by_rows > 1 { 2 } else { 0 } {
            let (cost, _) = self.typical(by_budget, frame, profile, data.rows)?;
            by_budget = most_parts(seconds * PLANNED_SPEED / cost).clamp(1, PARTS);
        }
        Ok(if by_rows <= by_budget {
            (by_rows, "the rows are too few for more")
        } else {
            (by_budget, "the budget is too small for more")
        })
    }

    /// How many points to grow `most` clusters on, in `dim` dimensions.
    fn points_to_cluster(&self, most: usize, dim: usize) -> usize {
        let work = self.settings().max_time.map_or(f64::MAX, |seconds| TIME_SHARE * seconds * PLANNED_SPEED);
        let affordable = (work / (PASSES * most * dim * (dim + 32)) as f64) as usize;
        affordable.min(most.max(4) * POINTS_PER_CLUSTER).min(MOST_POINTS).max(4 * most * fewest_points(dim))
    }

    /// Up to `most` clusters, in the space that suits them best. With `held_out` rows, only as many as those favour.
    fn find(
        &self,
        frame: &Frame,
        profile: Profile,
        data: Data<'_>,
        held_out: Option<&dyn Rows>,
        most: usize,
        context: &Context,
    ) -> Result<(Space, Clusters)> {
        let (turned, seed) = (self.turned(data.rows), self.settings().seed);
        let sample = self.sample(data, self.points_to_cluster(most, clustered_dim(profile.dim)))?;
        let sample = Vec::from_iter(clear_rows(&turned, &sample).into_iter().map(|place| sample[place]));
        // A smaller cluster would make a part that starves.
        let fewest =
            fewest_points(profile.dim).max(self.facts.fewest_rows * sample.len() / profile.rows.max(1));
        let mut best: Option<(Vec<f64>, Space, Clusters)> = None;
        for space in Space::candidates(&frame.preprocessor, data.rows)? {
            let points = space.points(&turned, &sample, seed)?;
            let of = |rows: &dyn Rows| {
                space.points(rows, &clear_rows(rows, &Vec::from_iter(0..rows.len())), !seed)
            };
            let unseen = held_out.map(of).transpose()?;
            let first = Clusters::new(&points, profile.is_scale_mixture(), fewest);
            let clusters = grow(first, &points, unseen.as_ref(), most, seed, context)?;
            let judged = unseen.as_ref().unwrap_or(&points);
            let bends = space.log_bends(judged);
            let scores =
                Vec::from_iter(clusters.scores(judged).iter().zip(bends).map(|(score, bend)| score + bend));
            if best.as_ref().is_none_or(|best| leads(&scores, &best.0)) {
                best = Some((scores, space, clusters));
            }
        }
        Ok(best
            .map(|(_, space, clusters)| (space, clusters))
            .expect("there is always the whole data's space"))
    }

    /// Settle the parts and the rounds, and deal by a mixture of Gaussians. If `auto` finds one part, there are no rounds.
    pub(super) fn cluster(
        &mut self,
        whole: &Model,
        data: Data<'_>,
        watched: &Watched,
        context: &Context,
    ) -> Result<Vec<Pile>> {
        let (settings, frame, turned) = (self.settings().clone(), whole.frame(), self.turned(data.rows));
        let profile = Profile::of_part(whole, &self.facts.record.training, self.facts.effective_rows);
        let is_auto = settings.mixture == Some(Parts::Auto);
        self.facts.has_rival = is_auto;
        let (most, limit) = match settings.mixture {
            Some(Parts::Count(count)) => self.most_by_rows(data, Some(count)).map(|_| (count, ""))?,
            _ if watched.held_out.is_empty() => (1, "no rows could be held out to compare on"),
            _ => self.limit(frame, profile, data)?,
        };
        if is_auto && most == 1 {
            self.facts.record.training.choices.push(Choice::new("parts", 1, limit));
            return Ok(Vec::new());
        }
        let held_out = Dense::new(&watched.held_out, whole.width())?;
        let (space, clusters) =
            self.find(frame, profile, data, is_auto.then_some(&held_out), most, context)?;
        let count = clusters.count();
        if is_auto {
            let limit = if count < most { "more did no better" } else { limit };
            let reason = format!("as many as suit a mixture of Gaussians on the held-out rows; {limit}");
            self.facts.record.training.choices.push(Choice::new("parts", count, reason));
            if count == 1 {
                return Ok(Vec::new());
            }
        } else {
            self.facts.starved = most - count;
        }

        (self.facts.weights, self.facts.shares) = (vec![1.0; count], vec![0.0; count]);
        self.plan_rounds(self.typical(count, frame, profile, data.rows)?.1);
        let seen = Dense::new(&watched.seen, whole.width())?;
        let draw = |rows: &dyn Rows, chosen: &[usize], seed| {
            Ok(clusters.draw(&space.points(rows, chosen, seed)?, seed))
        };
        for part in draw(&seen, &Vec::from_iter(0..seen.len()), self.seed(5))? {
            self.facts.shares[part] += 1.0;
        }
        let chosen = self.candidates(data, 4 * self.least_quota(), self.seed(1))?;
        let chosen = chosen.at(&clear_rows(&turned, &chosen.rows));
        let piles = self.pile_up(&chosen, |chosen, seed| draw(&turned, chosen, seed), self.seed(3))?;
        let masses = Vec::from_iter(piles.iter().map(|pile| self.with_pile(pile, data.rows, mass)));
        self.facts.weights = as_shares(&masses);
        Ok(piles)
    }
}
