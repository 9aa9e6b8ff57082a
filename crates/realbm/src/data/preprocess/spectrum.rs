//! The directions in which the rows vary, and how much: shrunk as far as leave-one-out likelihood asks.

use super::{Standardizer, factors, spread_over};
use crate::base::{Context, Error, Result};
use crate::data::{Layout, Rows};
use crate::kernels::linalg::{Mat64, eigen, gram, mean_and_variance, product};
use crate::kernels::parallel;

/// A direction with less variance, in standardised units, is flat: it is set aside with this variance.
pub(super) const FLAT_VARIANCE: f64 = 1e-6;
const SHRINKAGES: [f64; 10] = [0.0, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 0.7, 1.0];
const ROWS_AT_ONCE: usize = 1024;
/// Multiply-adds for the covariance; rows beyond them add little.
const COVARIANCE_BUDGET: u64 = 1 << 32;
/// Multiply-adds for mapping a sample of the rows, and limits on its size.
const SAMPLE_BUDGET: usize = 1 << 28;
const SAMPLE_ROWS: [usize; 2] = [512, 4096];

/// Whether a row, given by number and standardised, is for training.
pub type Wanted<'a> = dyn Fn(usize, &[f64]) -> bool + Sync + 'a;

/// The training rows as u, with training's noise but for its part along `ties`.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub rows: &'a dyn Rows,
    pub standardizer: &'a Standardizer,
    /// `None` for every row.
    pub wanted: Option<&'a Wanted<'a>>,
    /// Those that are known from the rows without noise; see [`Spectrum::ties`].
    pub ties: &'a Mat64,
}

impl Source<'_> {
    /// A column for each wanted row among `chosen`.
    fn gather(self, chosen: impl Iterator<Item = usize>) -> Result<Mat64> {
        let (width, mut values) = (self.rows.width(), Vec::new());
        let mut row = vec![0.0; width];
        for index in chosen {
            self.standardizer.read(self.rows, index, &mut row)?;
            if self.wanted.is_none_or(|wanted| wanted(index, &row)) {
                self.standardizer.add_noise(&mut row, index as u64);
                values.extend_from_slice(&row);
            }
        }
        let mut block =
            faer::MatRef::from_column_major_slice(&values, width, values.len() / width).to_owned();
        if self.ties.nrows() > 0 {
            block -= product(self.ties.transpose(), product(self.ties.as_ref(), block.as_ref()).as_ref());
        }
        Ok(block)
    }

    /// The second moments of u, and the number of rows behind them.
    pub(super) fn moments(self, context: &Context) -> Result<(Mat64, f64)> {
        const STRIPES: usize = 4;
        let width = self.rows.width();
        let most = ((COVARIANCE_BUDGET / (width * width + 2048) as u64) as usize)
            .clamp(50 * width, (1 << 19).max(50 * width));
        let stripe = |stripe: usize| {
            let (mut sum, mut count) = (Mat64::zeros(width, width), 0);
            let mut chosen = spread_over(self.rows.len(), most).skip(stripe).step_by(STRIPES).peekable();
            while chosen.peek().is_some() {
                context.check()?;
                let block = self.gather(chosen.by_ref().take(ROWS_AT_ONCE))?;
                sum += gram(block.as_ref());
                count += block.ncols();
            }
            Ok((sum, count))
        };
        let stripes = parallel::try_map(0..STRIPES, stripe)?;
        let count = stripes.iter().map(|stripe| stripe.1).sum::<usize>() as f64;
        let entry = |row, col| stripes.iter().map(|stripe| stripe.0[(row, col)]).sum::<f64>() / count;
        Ok((Mat64::from_fn(width, width, entry), count))
    }
}

/// Orthonormal rows: first those that may be modelled, then `aside` that are not. Gives `aside` too.
fn frame(layout: &Layout, width: usize, constant: &[usize]) -> (Mat64, usize) {
    if matches!(layout, Layout::Patches { .. }) && width > 1 {
        // The reflection that takes the last axis to the direction of the patch's mean.
        let normal = |entry: usize| (width as f64).sqrt().recip() - f64::from(entry == width - 1);
        let length: f64 = (0..width).map(|entry| normal(entry).powi(2)).sum();
        return (
            Mat64::from_fn(width, width, |row, col| {
                f64::from(row == col) - 2.0 * normal(row) * normal(col) / length
            }),
            1,
        );
    }
    let order: Vec<usize> =
        (0..width).filter(|column| !constant.contains(column)).chain(constant.iter().copied()).collect();
    (Mat64::from_fn(width, width, |row, col| f64::from(order[row] == col)), constant.len())
}

/// The variances, moved toward their mean by the share with the best leave-one-out likelihood.
/// `projected` has a column for each of some of the `count` rows.
pub(super) fn shrink(variances: &[f64], projected: &Mat64, count: f64) -> Vec<f64> {
    let mean = variances.iter().sum::<f64>() / variances.len() as f64;
    let shrunk = |share: f64| {
        variances
            .iter()
            .map(|own| ((1.0 - share) * own + share * mean).max(FLAT_VARIANCE))
            .collect::<Vec<_>>()
    };
    let loss = |share: f64| {
        let shrunk = shrunk(share);
        let one = |row: usize| {
            let distance: f64 = projected
                .col_as_slice(row)
                .iter()
                .zip(&shrunk)
                .map(|(value, variance)| value * value / variance)
                .sum();
            let rest = (1.0 - (1.0 - share) * distance / (count - 1.0).max(1.0)).max(1e-12);
            rest.ln() + distance / rest
        };
        shrunk.iter().map(|variance| variance.ln()).sum::<f64>()
            + (0..projected.ncols()).map(one).sum::<f64>() / projected.ncols() as f64
    };
    let losses = SHRINKAGES.map(|share| (loss(share), share));
    shrunk(losses.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |best| best.1))
}

pub struct Spectrum {
    /// The second moments of u.
    pub(super) moments: Mat64,
    /// The principal directions, as the columns of a rotation. The flat ones come first.
    pub(super) rotation: Mat64,
    /// A row for each direction of u in which an exact linear rule leaves no spread.
    pub ties: Mat64,
    /// A row for each other principal direction, over its standard deviation.
    pub white: Mat64,
    /// The same for each direction that is modelled apart: a patch's mean, or a constant column.
    pub(super) aside: Mat64,
    /// A column for each of some rows, mapped by `white`.
    pub sample: Mat64,
}

impl Spectrum {
    pub fn new(source: Source<'_>, constant: &[usize], context: &Context) -> Result<Self> {
        let (rows, width) = (source.rows, source.rows.width());
        let nothing = || {
            Error::data(format!("{}: every column is constant, so there is nothing to model", rows.source()))
        };
        let (frame, aside) = frame(&rows.layout(), width, constant);
        let (moments, count) = source.moments(context)?;
        // With nothing to set aside, the frame is the identity.
        let framed = if aside == 0 {
            moments.clone()
        } else {
            product(product(frame.as_ref(), moments.as_ref()).as_ref(), frame.transpose())
        };
        let modelled = width - aside;
        let (variances, rotation) =
            eigen(framed.submatrix(0, 0, modelled, modelled)).filter(|_| modelled > 0).ok_or_else(nothing)?;
        context.check()?;
        let block = framed.submatrix(0, 0, modelled, modelled).to_owned();
        let is_table = !matches!(rows.layout(), Layout::Patches { .. }) && variances[0] > FLAT_VARIANCE;
        let steadied =
            is_table.then(|| eigen(factors::steadied(&block, &variances, count)?.as_ref())).flatten();
        let (is_steady, (variances, rotation)) =
            (steadied.is_some(), steadied.unwrap_or((variances, rotation)));
        let principal = if aside == 0 {
            rotation.transpose().to_owned()
        } else {
            product(rotation.transpose(), frame.subrows(0, modelled))
        };
        let sampled = (SAMPLE_BUDGET / (width * width)).clamp(SAMPLE_ROWS[0], SAMPLE_ROWS[1]);
        let projected =
            product(principal.as_ref(), source.gather(spread_over(rows.len(), sampled))?.as_ref());
        let variances = if is_steady { variances } else { shrink(&variances, &projected, count) };

        // Eigenvalues ascend, so the flat directions come first.
        let tied = variances.partition_point(|&variance| variance <= FLAT_VARIANCE);
        let dim = Some(modelled - tied).filter(|&dim| dim > 0).ok_or_else(nothing)?;
        let deviations: Vec<f64> = variances[tied..].iter().map(|variance| variance.sqrt()).collect();
        let whitened = |matrix: &Mat64| {
            Mat64::from_fn(dim, matrix.ncols(), |row, col| matrix[(tied + row, col)] / deviations[row])
        };
        Ok(Self {
            ties: principal.subrows(0, tied).to_owned(),
            white: whitened(&principal),
            sample: whitened(&projected),
            aside: Mat64::from_fn(aside, width, |row, col| {
                frame[(modelled + row, col)]
                    / framed[(modelled + row, modelled + row)].max(FLAT_VARIANCE).sqrt()
            }),
            moments,
            rotation,
        })
    }

    /// Entries of z.
    pub fn dim(&self) -> usize {
        self.white.nrows()
    }

    /// The standard deviation of `log |z|`: about 1 for image patches, and near 0 for Gaussian data.
    pub fn contrast_spread(&self) -> f64 {
        let log_lengths: Vec<f64> = self.sample.col_iter().map(|z| z.norm_l2().max(1e-3).ln()).collect();
        mean_and_variance(&log_lengths).1.sqrt()
    }

    /// Whether each column has a part larger than `least` in the ties.
    pub fn tied_columns(&self, least: f64) -> Vec<bool> {
        self.ties.col_iter().map(|column| column.norm_l2() > least).collect()
    }
}
