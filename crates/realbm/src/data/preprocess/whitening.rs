//! From the rows' spectrum to the basis of the model's space.

use super::Preprocessor;
use super::spectrum::{FLAT_VARIANCE, Source, Spectrum};
use crate::base::message;
use crate::base::{Context, Error, Message, Result};
use crate::data::Layout;
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, eigen, gram, inverse_factor, product};
use crate::kernels::parallel;

/// In more dimensions, a sample's directions of most kurtosis are only noise.
pub(super) const MOST_INDEPENDENT: usize = 256;

/// How the whitened axes are turned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axes {
    /// As near the columns as can be (ZCA).
    NearColumns,
    /// Along the directions of most and least kurtosis, so that a diagonal precision can follow clusters.
    Independent,
}

/// The fitted maps, and what the user should hear about the data.
pub struct Shape {
    pub preprocessor: Preprocessor,
    /// Maps the data to a standard normal as well as a full Gaussian can: the baseline of `evaluate`.
    pub gaussian: Preprocessor,
    pub warnings: Vec<Message>,
}

/// The eigenvectors, as rows, of `E[|z|² z zᵀ]` for the columns z of `white` (Cardoso's FOBI).
pub fn kurtosis_axes(white: &Mat64) -> Option<Mat64> {
    let lengths: Vec<f64> = white.col_iter().map(|z| z.norm_l2()).collect();
    let weighted =
        Mat64::from_fn(white.nrows(), white.ncols(), |entry, row| white[(entry, row)] * lengths[row]);
    let mut axes = eigen(gram(weighted.as_ref()).as_ref())?.1.transpose().to_owned();
    // An eigenvector's sign is arbitrary, and would follow rounding.
    for mut axis in axes.row_iter_mut() {
        let leaning: f64 =
            axis.as_ref().iter().enumerate().map(|(entry, value)| value * (entry as f64 + 2.0).sqrt()).sum();
        axis *= faer::Scale(leaning.signum());
    }
    Some(axes)
}

fn names(layout: &Layout, columns: &[usize]) -> Message {
    const SHOWN: usize = 8;
    let shown = Message::join(columns.iter().take(SHOWN).map(|&column| layout.column(column)), ", ");
    if columns.len() > SHOWN { shown.then(format!(" and {} more", columns.len() - SHOWN)) } else { shown }
}

fn warnings(layout: &Layout, spectrum: &Spectrum, constant: &[usize]) -> Vec<Message> {
    let tied = spectrum.tied_columns(0.02);
    let tied: Vec<usize> = (0..tied.len()).filter(|&column| tied[column]).collect();
    let cases = [
        (constant, "constant, so a row with another value there"),
        (&tied, "tied by an exact linear rule, so a row that breaks it"),
    ];
    let found = cases.into_iter().filter(|(columns, _)| !columns.is_empty());
    found.map(|(columns, what)| message![what, " will score very low: ", names(layout, columns)]).collect()
}

/// The full Gaussian of the rows without their warps.
fn full_gaussian(source: Source<'_>, spectrum: &Spectrum, context: &Context) -> Result<Preprocessor> {
    let (linear, width) = (source.standardizer.linear_part(), source.rows.width());
    let wanted = |row: usize, _: &[f64]| {
        let mut values = vec![0.0; width];
        source.wanted.is_none_or(|wanted| {
            source.standardizer.read(source.rows, row, &mut values).is_ok() && wanted(row, &values)
        })
    };
    let mut moments = if source.standardizer.is_plain() {
        spectrum.moments.clone()
    } else {
        Source { standardizer: &linear, wanted: Some(&wanted), ..source }.moments(context)?.0
    };
    (0..width).for_each(|entry| moments[(entry, entry)] += FLAT_VARIANCE);
    let factor = inverse_factor(moments.as_ref()).ok_or_else(|| {
        Error::data(format!("{}: the columns' covariance cannot be computed", source.rows.source()))
    })?;
    Preprocessor::new(linear, Matrix::from_fn(width, width, |row, col| factor[(row, col)] as f32), width, 0)
}

impl Shape {
    /// `spectrum` is that of `source`. A given `turn` overrules `axes`.
    pub fn new(
        source: Source<'_>,
        spectrum: &Spectrum,
        constant: &[usize],
        (axes, turn): (Axes, Option<Mat64>),
        context: &Context,
    ) -> Result<Self> {
        let Spectrum { rotation, ties, white, aside, sample, .. } = spectrum;
        let (layout, width, dim) = (source.rows.layout(), source.rows.width(), spectrum.dim());
        let turn = turn.or_else(|| match axes {
            Axes::Independent if dim <= MOST_INDEPENDENT => kurtosis_axes(sample),
            _ => (ties.nrows() == 0).then(|| rotation.clone()),
        });
        let white = turn.map_or_else(|| white.clone(), |turn| product(turn.as_ref(), white.as_ref()));
        let entry = |row: usize, col: usize| match row.checked_sub(dim) {
            None => white[(row, col)],
            Some(row) if row < aside.nrows() => aside[(row, col)],
            Some(row) => ties[(row - aside.nrows(), col)] / FLAT_VARIANCE.sqrt(),
        };
        let basis = Matrix::from_fn(width, width, |row, col| entry(row, col) as f32);
        let patches = matches!(layout, Layout::Patches { .. });
        let flat = ties.nrows() + if patches { 0 } else { aside.nrows() };
        let (preprocessor, gaussian) = parallel::join(
            || Preprocessor::new(source.standardizer.clone(), basis, dim, flat),
            || full_gaussian(source, spectrum, context),
        );
        Ok(Self {
            preprocessor: preprocessor?,
            gaussian: gaussian?,
            warnings: if patches { Vec::new() } else { warnings(&layout, spectrum, constant) },
        })
    }
}
