//! Fitting the basis: whitening, shrunk as far as leave-one-out likelihood asks.

use rayon::prelude::*;

use super::{Preprocessor, Standardizer, spread_over};
use crate::data::{Layout, Rows};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, eigen, mean_and_variance, product};
use crate::{Context, Error, Result};

/// A direction with less variance, in standardised units, is flat: it is set aside with this variance.
const FLAT_VARIANCE: f64 = 1e-6;
const SHRINKAGES: [f64; 10] = [0.0, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 0.7, 1.0];
const ROWS_AT_ONCE: usize = 1024;
/// Multiply-adds for the covariance; rows beyond them add little.
const COVARIANCE_BUDGET: usize = 1 << 32;
const SAMPLE_ROWS: usize = 4096;

/// How the whitened axes are turned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axes {
    /// As near the columns as can be (ZCA).
    NearColumns,
    /// Along the directions of most and least kurtosis, so that a diagonal precision can follow clusters.
    Independent,
}

/// The fitted maps, and what was learned about the data on the way.
pub struct Shape {
    pub preprocessor: Preprocessor,
    /// Maps the data to a standard normal as well as a full Gaussian can: the baseline of `evaluate`.
    pub gaussian: Preprocessor,
    /// The standard deviation of `log |z|`: about 1 for image patches, and near 0 for Gaussian data.
    pub contrast_spread: f64,
    /// A row for each direction of u in which an exact linear rule leaves no spread.
    pub ties: Mat64,
    pub warnings: Vec<String>,
}

/// The standardised rows among `chosen` that `wanted` accepts, with training's noise but for its part along `ties`.
fn gather(
    rows: &dyn Rows,
    standardizer: &Standardizer,
    chosen: &[usize],
    wanted: &Wanted<'_>,
    ties: &Mat64,
) -> Result<Mat64> {
    let (mut values, mut row) = (Vec::new(), vec![0.0; rows.width()]);
    for &index in chosen {
        standardizer.read(rows, index, &mut row)?;
        if wanted(index, &row) {
            standardizer.blur(&mut row, index as u64);
            values.extend_from_slice(&row);
        }
    }
    let mut block =
        Mat64::from_fn(row.len(), values.len() / row.len(), |entry, index| values[index * row.len() + entry]);
    if ties.nrows() > 0 {
        block -= product(ties.transpose(), product(ties.as_ref(), block.as_ref()).as_ref());
    }
    Ok(block)
}

/// Whether a row, given by number and standardised, is for training.
pub type Wanted<'a> = dyn Fn(usize, &[f64]) -> bool + Sync + 'a;

/// The second moments of u, and the number of rows behind them.
fn covariance(
    rows: &dyn Rows,
    standardizer: &Standardizer,
    wanted: &Wanted<'_>,
    ties: &Mat64,
    context: &Context,
) -> Result<(Mat64, f64)> {
    const STRIPES: usize = 4;
    let width = rows.width();
    let most = (COVARIANCE_BUDGET / (width * width + 2048)).clamp(50 * width, (1 << 19).max(50 * width));
    let stripe = |stripe: usize| {
        let (mut sum, mut count) = (Mat64::zeros(width, width), 0);
        let mut chosen = spread_over(rows.len(), most).skip(stripe).step_by(STRIPES).peekable();
        while chosen.peek().is_some() {
            context.check()?;
            let block = gather(
                rows,
                standardizer,
                &chosen.by_ref().take(ROWS_AT_ONCE).collect::<Vec<_>>(),
                wanted,
                ties,
            )?;
            sum += product(block.as_ref(), block.transpose());
            count += block.ncols();
        }
        Ok((sum, count))
    };
    let stripes = (0..STRIPES).into_par_iter().map(stripe).collect::<Result<Vec<_>>>()?;
    let count = stripes.iter().map(|stripe| stripe.1).sum::<usize>() as f64;
    Ok((
        Mat64::from_fn(width, width, |row, col| {
            stripes.iter().map(|stripe| stripe.0[(row, col)]).sum::<f64>() / count
        }),
        count,
    ))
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
fn shrink(variances: &[f64], projected: &Mat64, count: f64) -> Vec<f64> {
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

/// The eigenvectors, as rows, of `E[|z|² z zᵀ]` for the columns z of `white` (Cardoso's FOBI).
fn kurtosis_axes(white: &Mat64) -> Option<Mat64> {
    let lengths: Vec<f64> = white.col_iter().map(|z| z.norm_l2()).collect();
    let weighted =
        Mat64::from_fn(white.nrows(), white.ncols(), |entry, row| white[(entry, row)] * lengths[row]);
    let mut axes = eigen(product(weighted.as_ref(), weighted.transpose()).as_ref())?.1.transpose().to_owned();
    // An eigenvector's sign is arbitrary, and would follow rounding.
    for mut axis in axes.row_iter_mut() {
        let leaning: f64 =
            axis.as_ref().iter().enumerate().map(|(entry, value)| value * (entry as f64 + 2.0).sqrt()).sum();
        axis *= faer::Scale(leaning.signum());
    }
    Some(axes)
}

fn names(layout: &Layout, columns: &[usize]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<String> =
        columns.iter().take(SHOWN).map(|&column| layout.describe_column(column)).collect();
    shown.join(", ")
        + &if columns.len() > SHOWN { format!(" and {} more", columns.len() - SHOWN) } else { String::new() }
}

/// Whether each column has a part in the directions that are the rows of `ties`.
pub fn tied_columns(ties: &Mat64) -> Vec<bool> {
    ties.col_iter().map(|column| column.norm_l2() > 1e-3).collect()
}

impl Shape {
    /// `ties` are those that are known from the rows without noise.
    pub fn fit(
        rows: &dyn Rows,
        standardizer: Standardizer,
        constant: &[usize],
        wanted: &Wanted<'_>,
        ties: &Mat64,
        axes: Axes,
        context: &Context,
    ) -> Result<Self> {
        let (layout, width) = (rows.layout(), rows.width());
        let nothing = || {
            Error::Data(format!("{}: every column is constant, so there is nothing to model", rows.source()))
        };
        let (frame, aside) = frame(&layout, width, constant);
        let (moments, count) = covariance(rows, &standardizer, wanted, ties, context)?;
        let framed = product(product(frame.as_ref(), moments.as_ref()).as_ref(), frame.transpose());
        let modelled = width - aside;
        let (variances, vectors) =
            eigen(framed.submatrix(0, 0, modelled, modelled)).filter(|_| modelled > 0).ok_or_else(nothing)?;
        context.check()?;
        let principal = product(vectors.transpose(), frame.subrows(0, modelled));
        let sample = gather(
            rows,
            &standardizer,
            &spread_over(rows.len(), SAMPLE_ROWS).collect::<Vec<_>>(),
            wanted,
            ties,
        )?;
        let variances = shrink(&variances, &product(principal.as_ref(), sample.as_ref()), count);

        // Eigenvalues ascend, so the flat directions come first.
        let tied = variances.partition_point(|&variance| variance <= FLAT_VARIANCE);
        let dim = Some(modelled - tied).filter(|&dim| dim > 0).ok_or_else(nothing)?;
        let mut white = Mat64::from_fn(dim, width, |row, col| {
            principal[(tied + row, col)] / variances[tied + row].sqrt()
        });
        let z = product(white.as_ref(), sample.as_ref());
        let turn = match axes {
            Axes::Independent => kurtosis_axes(&z),
            Axes::NearColumns => (tied == 0).then_some(vectors),
        };
        if let Some(turn) = turn {
            white = product(turn.as_ref(), white.as_ref());
        }
        let entry = |row: usize, col: usize| match row.checked_sub(dim) {
            None => white[(row, col)],
            Some(row) if row < aside => {
                frame[(modelled + row, col)]
                    / framed[(modelled + row, modelled + row)].max(FLAT_VARIANCE).sqrt()
            }
            Some(row) => principal[(row - aside, col)] / FLAT_VARIANCE.sqrt(),
        };
        let basis = Matrix::from_fn(width, width, |row, col| entry(row, col) as f32);

        let (patches, mut warnings) = (matches!(layout, Layout::Patches { .. }), Vec::new());
        if !patches && !constant.is_empty() {
            warnings.push(format!(
                "constant, so a row with another value there will score very low: {}",
                names(&layout, constant)
            ));
        }
        if !patches && tied > 0 {
            let involved: Vec<usize> =
                (0..width).filter(|&col| principal.col(col).subrows(0, tied).norm_l2() > 0.02).collect();
            warnings.push(format!(
                "tied by an exact linear rule, so a row that breaks it will score very low: {}",
                names(&layout, &involved)
            ));
        }
        let log_lengths: Vec<f64> = z.col_iter().map(|z| z.norm_l2().max(1e-3).ln()).collect();
        let linear = standardizer.linear_part();
        let mut moments = moments;
        if !standardizer.is_plain() {
            let wanted = |row: usize, _: &[f64]| {
                let mut values = vec![0.0; width];
                standardizer.read(rows, row, &mut values).is_ok() && wanted(row, &values)
            };
            moments = covariance(rows, &linear, &wanted, ties, context)?.0;
        }
        Ok(Self {
            gaussian: full_gaussian(linear, &moments).ok_or_else(nothing)??,
            ties: principal.subrows(0, tied).to_owned(),
            preprocessor: Preprocessor::new(
                standardizer,
                basis,
                dim,
                tied + if patches { 0 } else { aside },
            )?,
            contrast_spread: mean_and_variance(&log_lengths).1.sqrt(),
            warnings,
        })
    }
}

fn full_gaussian(standardizer: Standardizer, moments: &Mat64) -> Option<Result<Preprocessor>> {
    let ((variances, vectors), width) = (eigen(moments.as_ref())?, moments.nrows());
    let basis = Matrix::from_fn(width, width, |row, col| {
        (vectors[(col, row)] / variances[row].max(FLAT_VARIANCE).sqrt()) as f32
    });
    Some(Preprocessor::new(standardizer, basis, width, 0))
}
