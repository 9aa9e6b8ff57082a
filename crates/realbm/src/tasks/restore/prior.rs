//! A patch model as restoration sees it, and the built-in one.

use std::sync::LazyLock;

use crate::base::{Error, Result};
use crate::energy::{MeanField, Network};
use crate::fitted::dense::Model;
use crate::infer::conditional::Joint;
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, eigen, product};

/// Made by `scripts/train_prior.py`.
static BUILT_IN: LazyLock<Model> = LazyLock::new(|| {
    Model::from_bytes(include_bytes!("../../../priors/photographs.safetensors")).expect("the tests load it")
});

/// Pixels reach it divided by `scale`. It has no opinion of a patch's mean in any channel.
pub struct Prior<'a> {
    pub network: &'a Network,
    pub side: usize,
    pub channels: usize,
    /// The standard deviation of the pixels that it was trained on.
    pub scale: f64,
    /// The model's whole map, from pixels to z and the entries set aside.
    pub basis: Matrix,
    /// From pixels to z, without the means.
    to_z: Mat64,
}

/// The prior along some orthonormal axes of a patch.
pub struct Axes {
    /// A row for each axis, over the pixels.
    pub rotation: Matrix,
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
}

impl<'a> Prior<'a> {
    /// `given`, or else the built-in prior.
    pub fn new(given: Option<&'a Model>) -> Result<Self> {
        let model = given.unwrap_or_else(|| &BUILT_IN);
        let ((side, channels), Joint { preprocessor, network }) =
            (model.require_patches("prior")?, model.joint());
        model.require_valid()?;
        if preprocessor.standardizer.is_warped() {
            return Err(Error::data(
                "the prior took its rows for a table, and warped them: fit it to images",
            ));
        }
        let (scales, width) = (&preprocessor.standardizer.scale, model.width());
        let scale = scales.iter().sum::<f64>() / width as f64;
        let entry = |row: usize, col: usize| f64::from(preprocessor.basis[row][col]) * scale / scales[col];
        let centring = Mat64::from_fn(width, width, |row, col| {
            f64::from(row == col) - f64::from(row % channels == col % channels) / (side * side) as f64
        });
        let to_z = product(Mat64::from_fn(model.dim(), width, entry).as_ref(), centring.as_ref());
        let basis = Matrix::from_fn(width, width, |row, col| entry(row, col) as f32);
        Ok(Self { network, side, channels, scale, basis, to_z })
    }

    /// Entries in a patch.
    pub fn width(&self) -> usize {
        self.to_z.ncols()
    }

    /// The pixels themselves, along which a mask is diagonal.
    pub fn pixel_axes(&self) -> Axes {
        self.along(&Mat64::identity(self.width(), self.width()))
    }

    /// The means, and then the principal axes from coarse to fine, along which the prior is nearly diagonal.
    pub fn principal_axes(&self) -> Result<Axes> {
        let found = eigen(product(self.to_z.transpose(), self.to_z.as_ref()).as_ref());
        let (_, vectors) =
            found.ok_or_else(|| Error::Format("the prior's whitening is not finite".into()))?;
        Ok(self.along(&vectors))
    }

    fn along(&self, columns: &Mat64) -> Axes {
        let (dim, width, to_z) =
            (self.to_z.nrows(), self.width(), product(self.to_z.as_ref(), columns.as_ref()));
        let filters = MeanField::filters(self.network).map_or(Mat64::zeros(0, dim), Matrix::to_f64);
        let filters = product(filters.as_ref(), to_z.as_ref());
        // Rounding leaves traces of the means, whose squares would be slow subnormal numbers.
        let direction = |row: usize, col: usize| {
            let entry = if row < dim { to_z[(row, col)] } else { filters[(row - dim, col)] };
            if entry.abs() < 1e-9 { 0.0 } else { entry as f32 }
        };
        let rows = dim + filters.nrows();
        Axes {
            rotation: Matrix::from_fn(width, width, |axis, pixel| columns[(pixel, axis)] as f32),
            directions: Matrix::from_fn(rows, width, direction),
            squares: Matrix::from_fn(rows, width, |row, col| direction(row, col).powi(2)),
            stiffness: to_z
                .col_iter()
                .map(|column| column.squared_norm_l2().max(Axes::FREE.into()) as f32)
                .collect(),
        }
    }

    /// A Gaussian weight for each entry, which is `e^−steepness` at the middle of a patch's side.
    pub fn window(&self, steepness: f32) -> Vec<f32> {
        let squared = |at: usize| ((2 * at + 1) as f32 / self.side as f32 - 1.0).powi(2);
        let weight =
            |pixel: usize| (-steepness * (squared(pixel / self.side) + squared(pixel % self.side))).exp();
        (0..self.width()).map(|entry| weight(entry / self.channels)).collect()
    }
}
