//! A monotone map that draws in a column's long tails: `asinh((t − centre)/width)`, Johnson's S_U family.
//!
//! It is straight near its centre and logarithmic far from it, and is defined for every number.

use serde::{Deserialize, Serialize};

use crate::kernels::linalg::{Mat64, dot, invert_definite, mean_and_variance, product};
use crate::kernels::parallel;

/// Columns beyond which, and rows per column below which, each warp is fitted by itself.
const MOST_JOINT_COLUMNS: usize = 48;
const FEWEST_JOINT_ROWS: usize = 8;
/// Nats a row that a warp must gain.
const LEAST_GAIN: f64 = 0.01;
/// The weight of each column's own likelihood, beside the joint one.
const OWN_SHARE: f64 = 0.3;
/// With less skew and excess kurtosis a column has no long tail, and a warp would only bend its rows' shape.
const LEAST_SKEW: f64 = 0.3;
const LEAST_KURTOSIS: f64 = 1.5;
const RIDGE: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Warp {
    pub centre: f64,
    pub width: f64,
}

impl Warp {
    pub fn forward(self, t: f64) -> f64 {
        let ratio = ((t - self.centre) / self.width).clamp(-1e300, 1e300);
        // `asinh` is four times as slow, for digits near 0 that no sum keeps.
        let root = if ratio.abs() < 1e150 { (1.0 + ratio * ratio).sqrt() } else { ratio.abs() };
        (ratio.abs() + root).ln().copysign(ratio)
    }

    pub fn backward(self, v: f64) -> f64 {
        self.centre + self.width * v.sinh()
    }

    pub fn log_slope(self, t: f64) -> f64 {
        -(t - self.centre).clamp(-1e300, 1e300).hypot(self.width).ln()
    }

    /// The derivative of [`log_slope`](Self::log_slope).
    pub fn curvature(self, t: f64) -> f64 {
        let offset = (t - self.centre).clamp(-1e150, 1e150);
        -offset / (offset * offset + self.width * self.width)
    }
}

/// Some standardised values of one column, which may be NaN.
pub struct Candidate {
    pub values: Vec<f64>,
    /// The least width of its warp; `None` if it must stay straight.
    pub least_width: Option<f64>,
}

/// The warped values less their mean, and the mean log slope.
fn centred(warp: Option<Warp>, values: &[f64]) -> (Vec<f64>, f64) {
    let (mut out, mut log_slope) = (values.to_vec(), 0.0);
    if let Some(Warp { centre, width }) = warp {
        // This is the fit's inner loop, so the map and its slope share a root, and 8 slopes a logarithm.
        for chunk in out.chunks_mut(8) {
            let mut roots = 1.0;
            for value in chunk {
                let offset = *value - centre;
                let root = (offset * offset + width * width).sqrt();
                *value = ((offset.abs() + root) / width).ln().copysign(offset);
                roots *= root;
            }
            log_slope -= roots.ln();
        }
    }
    let mean = out.iter().sum::<f64>() / out.len() as f64;
    out.iter_mut().for_each(|value| *value -= mean);
    (out, log_slope / values.len() as f64)
}

/// The warp with the least `loss`, by compass search from `start` or from a few typical shapes.
/// `None` unless it beats a straight line by more than chance would.
fn search(
    values: &[f64],
    least_width: f64,
    start: Option<Warp>,
    loss: impl Fn(Option<Warp>) -> f64,
) -> Option<Warp> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64) as usize];
    let spread = (quantile(0.75) - quantile(0.25)).max(least_width);
    // A narrow warp on a few values would be a spike on them.
    let shorter_tail = (quantile(0.25) - quantile(0.02)).min(quantile(0.98) - quantile(0.75));
    let least_width =
        least_width.max(spread.min(2.0 * shorter_tail) * (4.0 / (values.len() as f64).sqrt()).max(0.15));
    // Rounded, so that the data's units leave no trace in the last digits.
    let tried = |centre: f64, width: f64| {
        let warp = Warp { centre: (centre as f32).into(), width: (width.max(least_width) as f32).into() };
        (loss(Some(warp)), warp)
    };
    let better = |a: (f64, Warp), b: (f64, Warp)| if b.0 < a.0 - 1e-4 { b } else { a };
    let mut best = match start {
        Some(warp) => tried(warp.centre, warp.width),
        None => [(0.02, 0.5), (0.02, 3.0), (0.5, 1.0), (0.98, 0.5), (0.98, 3.0)]
            .map(|(share, width)| tried(quantile(share), width * spread))
            .into_iter()
            .reduce(better)?,
    };
    let mut stride = if start.is_some() { 0.25 } else { 1.0 };
    for _ in 0..24 {
        let Warp { centre, width } = best.1;
        let reach = stride * width.hypot(0.5 * (centre - quantile(0.5)));
        let moved = [(reach, 0.0), (-reach, 0.0), (0.0, stride), (0.0, -stride)]
            .map(|(shift, growth)| tried(centre + shift, width * f64::exp(growth)))
            .into_iter()
            .fold(best, better);
        if moved.1 == best.1 {
            stride /= 2.0;
        }
        best = moved;
        if stride < 0.1 {
            break;
        }
    }
    let count = values.len() as f64;
    (loss(None) - best.0 > LEAST_GAIN.max((count.ln() + 1.0) / count)).then_some(best.1)
}

pub fn has_long_tail(values: &[f64]) -> bool {
    let ((mean, variance), count) = (mean_and_variance(values), values.len() as f64);
    let moment = |power| {
        values.iter().map(|value| ((value - mean) / variance.sqrt()).powi(power)).sum::<f64>() / count
    };
    let (skew, kurtosis) = (moment(3).abs(), (moment(4) - 3.0).max(0.0));
    let surprise = skew.powi(2) * count / 6.0 + kurtosis.powi(2) * count / 24.0;
    surprise > 8.0 && (skew > LEAST_SKEW || kurtosis > LEAST_KURTOSIS)
}

/// The warp that makes one column likeliest under a Gaussian.
fn fit_alone(column: &Candidate) -> Option<Warp> {
    let values: Vec<f64> = column.values.iter().copied().filter(|value| !value.is_nan()).collect();
    search(&values, column.least_width.filter(|_| has_long_tail(&values))?, None, |warp| {
        let (warped, log_slope) = centred(warp, &values);
        0.5 * dot(&warped, &warped).ln() - log_slope
    })
}

/// Improve the warps one at a time, for a Gaussian over all the columns. Gives them with their loss.
fn refine(columns: &[Candidate], mut warps: Vec<Option<Warp>>) -> Option<(f64, Vec<Option<Warp>>)> {
    let (width, count) = (columns.len(), columns[0].values.len());
    let mut warped: Vec<_> =
        columns.iter().zip(&warps).map(|(column, &warp)| centred(warp, &column.values)).collect();
    let gram = |warped: &[(Vec<f64>, f64)], without: Option<usize>| {
        let table = Mat64::from_fn(
            count,
            width,
            |row, col| if without == Some(col) { 0.0 } else { warped[col].0[row] },
        );
        let mut gram = product(table.transpose(), table.as_ref());
        (0..width).for_each(|col| gram[(col, col)] += RIDGE * (gram[(col, col)] + 1.0));
        invert_definite(gram.as_ref())
    };
    for (index, column) in columns.iter().enumerate().cycle().take(2 * width) {
        let Some(least_width) = column.least_width else { continue };
        let inverse = gram(&warped, Some(index))?.0;
        warps[index] = search(&column.values, least_width, warps[index], |warp| {
            let (own, log_slope) = centred(warp, &column.values);
            let shared: Vec<f64> = (0..width)
                .map(|other| if other == index { 0.0 } else { dot(&warped[other].0, &own) })
                .collect();
            let explained: f64 =
                (0..width).map(|col| shared[col] * dot(inverse.col_as_slice(col), &shared)).sum();
            let total = dot(&own, &own);
            0.5 * (total.ln() + (1.0 - OWN_SHARE) * (1.0 - explained / total).max(RIDGE).ln()) - log_slope
        });
        warped[index] = centred(warps[index], &column.values);
    }
    let own: f64 =
        warped.iter().map(|(own, log_slope)| 0.5 * OWN_SHARE * dot(own, own).ln() - log_slope).sum();
    Some((own + 0.5 * (1.0 - OWN_SHARE) * gram(&warped, None)?.1, warps))
}

/// A warp for each column that gains by one.
///
/// Warps that suit each column alone can bend a close linear relation between columns. So where there are
/// whole rows enough, they are refined together, from those warps and from none.
pub fn fit(columns: &[Candidate]) -> Vec<Option<Warp>> {
    let alone: Vec<Option<Warp>> = parallel::map(columns, fit_alone);
    let width = columns.len();
    if !(2..=MOST_JOINT_COLUMNS).contains(&width) || alone.iter().all(Option::is_none) {
        return alone;
    }
    let whole: Vec<usize> = (0..columns[0].values.len())
        .filter(|&row| columns.iter().all(|column| !column.values[row].is_nan()))
        .collect();
    if whole.len() < (FEWEST_JOINT_ROWS * width).max(columns[0].values.len() / 4) {
        return alone;
    }
    let columns: Vec<Candidate> = columns
        .iter()
        .map(|column| Candidate { values: whole.iter().map(|&row| column.values[row]).collect(), ..*column })
        .collect();
    match parallel::join(|| refine(&columns, alone.clone()), || refine(&columns, vec![None; width])) {
        (Some(bent), Some(straight)) => {
            if straight.0 < bent.0 - LEAST_GAIN {
                straight.1
            } else {
                bent.1
            }
        }
        _ => alone,
    }
}
