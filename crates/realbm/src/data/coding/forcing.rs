//! Rules between states: those that a parent forces, and pairs that never occur.

use super::Code;
use super::rules::Exclusion;
use crate::base::{Context, Result};

/// Counts that comparing all the pairs of columns may take.
const MOST_WORK: usize = 1 << 28;
/// Nats by which a forced state must beat chance, beside the cost of naming the parent's states.
const LEAST_EVIDENCE: f64 = 15.0;
/// A pair is ruled out if independent columns would have shown it so often.
const LEAST_EXPECTED: f64 = 12.0;
const MOST_EXCLUSIONS: usize = 4096;

/// How many rows have each state of one column with each of another's.
struct Pairs {
    counts: Vec<Vec<usize>>,
    by_first: Vec<usize>,
    by_second: Vec<usize>,
    total: f64,
}

impl Pairs {
    fn new(columns: &[Code], states: &[Vec<Option<usize>>], [first, second]: [usize; 2]) -> Self {
        let mut counts = vec![vec![0; columns[second].count()]; columns[first].count()];
        states.iter().filter_map(|row| row[first].zip(row[second])).for_each(|(a, b)| counts[a][b] += 1);
        let by_first: Vec<usize> = counts.iter().map(|own| own.iter().sum()).collect();
        let by_second = (0..counts[0].len()).map(|b| counts.iter().map(|own| own[b]).sum()).collect();
        Self { total: by_first.iter().sum::<usize>() as f64, counts, by_first, by_second }
    }

    /// The second's state that each of the first's forces, and the nats that this explains.
    fn forced(&self) -> (Vec<Option<usize>>, f64) {
        let only = |a: usize| {
            (0..self.by_second.len()).find(|&b| self.by_first[a] > 0 && self.counts[a][b] == self.by_first[a])
        };
        let mut forced = Vec::from_iter((0..self.by_first.len()).map(only));
        let evidence = |b: usize| {
            let term = |count: f64| if count > 0.0 { count * (self.total / count).ln() } else { 0.0 };
            term(self.by_second[b] as f64) + term(self.total - self.by_second[b] as f64)
        };
        let least = LEAST_EVIDENCE + forced.len() as f64 * 2f64.ln();
        let is_forced = |b: usize| {
            let covered: usize =
                forced.iter().zip(&self.by_first).filter(|own| *own.0 == Some(b)).map(|own| own.1).sum();
            covered == self.by_second[b] && evidence(b) >= least
        };
        let mut kept = Vec::from_iter((0..self.by_second.len()).map(is_forced));
        // A state of the parent that forces nothing needs one to leave free.
        if forced.contains(&None) && !kept.contains(&false) {
            kept[0] = false;
        }
        forced.iter_mut().for_each(|own| *own = own.filter(|&b| kept[b]));
        // And a free state needs such a state of the parent.
        if !forced.contains(&None) && kept.contains(&false) {
            return (forced, 0.0);
        }
        (forced, (0..kept.len()).filter(|&b| kept[b]).map(evidence).sum())
    }
}

/// Give the columns their parents, and list the other pairs of states that are ruled out. `states` has some rows'.
pub fn find(
    columns: &mut [Code],
    states: &[Vec<Option<usize>>],
    context: &Context,
) -> Result<Vec<Exclusion>> {
    let stated = Vec::from_iter((0..columns.len()).filter(|&column| columns[column].count() > 1));
    let step = (states.len() * stated.len().pow(2)).div_ceil(MOST_WORK).max(1);
    let states = Vec::from_iter(states.iter().step_by(step).cloned());
    let (mut families, mut exclusions) = (Vec::new(), Vec::new());
    for &first in &stated {
        context.check()?;
        let mut children = Vec::new();
        for &second in stated.iter().filter(|&&second| second != first) {
            let pairs = Pairs::new(columns, &states, [first, second]);
            let (forced, evidence) = pairs.forced();
            children.extend((evidence > 0.0).then_some((second, forced, evidence)));
            for (a, counts) in pairs.counts.iter().enumerate().filter(|_| first < second) {
                let expected = |b: usize| (pairs.by_first[a] * pairs.by_second[b]) as f64 / pairs.total;
                let unseen = (0..counts.len()).filter(|&b| counts[b] == 0 && expected(b) >= LEAST_EXPECTED);
                exclusions.extend(unseen.map(|b| (expected(b), Exclusion([[first, a], [second, b]]))));
            }
        }
        families.push((children.iter().map(|child| child.2).sum::<f64>(), first, children));
    }
    families.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut is_parent = vec![false; columns.len()];
    for (_, parent, children) in families {
        for (child, forced, _) in children {
            if columns[parent].parent.is_none() && columns[child].parent.is_none() && !is_parent[child] {
                (columns[child].parent, is_parent[parent]) = (Some((parent, forced)), true);
            }
        }
    }
    let is_forced = |[parent, a]: [usize; 2], [child, b]: [usize; 2]| {
        columns[child]
            .parent
            .as_ref()
            .is_some_and(|(own, forced)| *own == parent && (forced[a].is_some() || forced.contains(&Some(b))))
    };
    exclusions.retain(|&(_, Exclusion([a, b]))| !is_forced(a, b) && !is_forced(b, a));
    exclusions.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(exclusions.into_iter().take(MOST_EXCLUSIONS).map(|found| found.1).collect())
}
