//! A patch model as restoration sees it, and the built-in one.

use std::sync::LazyLock;

use super::canvas::{Canvas, Cover, Group};
use crate::base::{Context, Error, Result};
use crate::data::preprocess::Preprocessor;
use crate::energy::{MeanField, Network};
use crate::fitted::dense::Model;
use crate::fitted::table::TableModel;
use crate::infer::conditional::Joint;
use crate::kernels::linalg::{Mat64, eigen, gram, inverse_factor, product};
use crate::kernels::{LANES, Matrix};

/// Made by `scripts/train_prior.py`.
pub static BUILT_IN: LazyLock<TableModel> = LazyLock::new(|| {
    TableModel::from_bytes(include_bytes!("../../../priors/photographs.safetensors"))
        .expect("the tests load it")
});

/// Pixels reach it divided by `scale`. It has no opinion of a patch's mean in any channel.
pub struct Prior<'a> {
    pub parts: Vec<Part<'a>>,
    pub side: usize,
    pub channels: usize,
    /// The standard deviation of the pixels that it was trained on.
    pub scale: f64,
    /// Whitens all of the training patches, without their means.
    to_white: Mat64,
}

/// The only machine, or one of a mixture's.
pub struct Part<'a> {
    pub network: &'a Network,
    /// The model's whole map, from pixels to z and the entries set aside.
    pub basis: Matrix,
    /// From pixels to z, without the means.
    to_z: Matrix,
    exactly_to_z: Mat64,
    /// What a patch's joint log density with this part has beside minus its free energy.
    offset: f64,
}

/// The prior along some axes of a patch.
pub struct Axes {
    /// From pixels to the axes.
    pub analysis: Matrix,
    /// And back.
    pub synthesis: Matrix,
    /// A row for each of [`MeanField`]'s directions, over the axes.
    pub directions: Matrix,
    /// The squares of their entries, which turn gates into precisions, and variances into doubts.
    pub squares: Matrix,
    /// Each axis's precision under the Gaussian of the training patches.
    pub stiffness: Vec<f32>,
}

impl Axes {
    /// The stiffness of an axis that the prior leaves free.
    pub const FREE: f32 = 1e-12;

    /// The pixels themselves, along which a mask is diagonal.
    fn of_pixels(to_z: &Mat64, filters: Option<&Matrix>) -> Self {
        let same = Mat64::identity(to_z.ncols(), to_z.ncols());
        Self::along(&same, &same, to_z, filters)
    }

    /// Axes along which noise of this covariance is white, and the prior is nearly diagonal. The means come first,
    /// and then the others, from the one where the signal stands out most.
    fn principal(to_z: &Mat64, filters: Option<&Matrix>, noise: &Mat64) -> Result<Self> {
        let broken = || Error::Format("the prior's whitening is not finite".into());
        let whiten = inverse_factor(noise.as_ref()).ok_or_else(broken)?;
        let colour = product(noise.as_ref(), whiten.transpose());
        let stiffness = gram(product(to_z.as_ref(), colour.as_ref()).transpose());
        let (_, vectors) = eigen(stiffness.as_ref()).ok_or_else(broken)?;
        let analysis = product(vectors.transpose(), whiten.as_ref());
        Ok(Self::along(&product(colour.as_ref(), vectors.as_ref()), &analysis, to_z, filters))
    }

    fn along(columns: &Mat64, analysis: &Mat64, to_z: &Mat64, filters: Option<&Matrix>) -> Self {
        let (dim, width, to_z) = (to_z.nrows(), to_z.ncols(), product(to_z.as_ref(), columns.as_ref()));
        let filters = filters.map_or(Mat64::zeros(0, dim), Matrix::to_f64);
        let filters = product(filters.as_ref(), to_z.as_ref());
        // Rounding leaves traces of the means, whose squares would be slow subnormal numbers.
        let direction = |row: usize, col: usize| {
            let entry = if row < dim { to_z[(row, col)] } else { filters[(row - dim, col)] };
            if entry.abs() < 1e-9 { 0.0 } else { entry as f32 }
        };
        let rows = dim + filters.nrows();
        Self {
            analysis: Matrix::from_f64(analysis),
            synthesis: Matrix::from_f64(columns),
            directions: Matrix::from_fn(rows, width, direction),
            squares: Matrix::from_fn(rows, width, |row, col| direction(row, col).powi(2)),
            stiffness: to_z
                .col_iter()
                .map(|column| column.squared_norm_l2().max(Self::FREE.into()) as f32)
                .collect(),
        }
    }
}

impl<'a> Prior<'a> {
    /// `given`, or else the built-in prior.
    pub fn new(given: Option<&'a TableModel>, context: &Context) -> Result<Self> {
        let model = given.unwrap_or_else(|| &BUILT_IN);
        let (first, width) = (&model.parts()[0], model.parts()[0].width());
        let (side, channels) = first.require_patches("prior")?;
        let scale = first.joint().preprocessor.standardizer.scale.iter().sum::<f64>() / width as f64;
        let centring = Mat64::from_fn(width, width, |row, col| {
            f64::from(row == col) - f64::from(row % channels == col % channels) / (side * side) as f64
        });
        let from_pixels = |Preprocessor { basis, standardizer, .. }: &Preprocessor| {
            Mat64::from_fn(width, width, |row, col| {
                f64::from(basis[row][col]) * scale / standardizer.scale[col]
            })
        };
        let without_means =
            |own: &Preprocessor| product(from_pixels(own).subrows(0, own.dim), centring.as_ref());
        let part = |(machine, weight): (&'a Model, &f64)| {
            let Joint { preprocessor, network } = machine.joint();
            machine.require_valid()?;
            if preprocessor.standardizer.is_warped() {
                return Err(Error::data(
                    "the prior took its rows for a table, and warped them: fit it to images",
                ));
            }
            let (basis, exactly_to_z) =
                (Matrix::from_f64(&from_pixels(preprocessor)), without_means(preprocessor));
            let log_z = if model.is_mixture() { machine.log_normaliser(context)? } else { 0.0 };
            let offset = weight.ln() + preprocessor.log_jacobian() - log_z;
            Ok(Part { network, basis, to_z: Matrix::from_f64(&exactly_to_z), exactly_to_z, offset })
        };
        let parts = model.parts().iter().zip(model.weights()).map(part).collect::<Result<_>>()?;
        // A fitted mixture's parts each keep the Gaussian of all the patches.
        let whole = first.frame().gaussian.as_ref().filter(|_| model.is_mixture());
        Ok(Self {
            parts,
            side,
            channels,
            scale,
            to_white: without_means(whole.unwrap_or(first.joint().preprocessor)),
        })
    }

    /// Entries in a patch.
    pub fn width(&self) -> usize {
        self.to_white.ncols()
    }

    /// Each part along the pixels.
    pub fn pixel_axes(&self) -> Vec<Axes> {
        self.parts
            .iter()
            .map(|part| Axes::of_pixels(&part.exactly_to_z, MeanField::filters(part.network)))
            .collect()
    }

    /// Each part along its principal axes, under noise of this covariance.
    pub fn principal_axes(&self, noise: &Mat64) -> Result<Vec<Axes>> {
        self.parts
            .iter()
            .map(|part| Axes::principal(&part.exactly_to_z, MeanField::filters(part.network), noise))
            .collect()
    }

    /// The Gaussian of all the training patches, along its principal axes.
    pub fn gaussian_axes(&self, noise: &Mat64) -> Result<Axes> {
        Axes::principal(&self.to_white, None, noise)
    }

    /// Give each patch of `cover` the part that is likeliest for what `canvas` has there.
    pub fn assign(&self, cover: Cover, canvas: &Canvas, context: &Context) -> Result<Cover> {
        if self.parts.len() == 1 {
            return Ok(cover);
        }
        let scratch = || {
            (Matrix::tile(self.width()), Vec::from_iter(self.parts.iter().map(|part| part.network.batch())))
        };
        let choose = |(patches, batches): &mut (Matrix, Vec<_>), group: Group<'_>| {
            group.read(canvas, patches);
            let mut best = [(f64::NEG_INFINITY, 0); LANES];
            for (index, (part, batch)) in self.parts.iter().zip(batches).enumerate() {
                part.network.place_mapped(batch, part.to_z.view(), patches.lanes());
                for (best, energy) in best.iter_mut().zip(part.network.free_energy(batch, 1.0).0) {
                    if part.offset - energy > best.0 {
                        *best = (part.offset - energy, index);
                    }
                }
            }
            best.map(|(_, part)| part)
        };
        cover.sorted(self.parts.len(), scratch, choose, context)
    }

    /// A Gaussian weight for each entry, which is `e^−steepness` at the middle of a patch's side.
    pub fn window(&self, steepness: f32) -> Vec<f32> {
        let squared = |at: usize| ((2 * at + 1) as f32 / self.side as f32 - 1.0).powi(2);
        let weight =
            |pixel: usize| (-steepness * (squared(pixel / self.side) + squared(pixel % self.side))).exp();
        (0..self.width()).map(|entry| weight(entry / self.channels)).collect()
    }
}
