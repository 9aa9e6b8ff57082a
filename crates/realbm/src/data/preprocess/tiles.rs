//! Rows on their way into the model's space, 32 at a time.

use super::Preprocessor;
use crate::base::Result;
use crate::data::Rows;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Matrix, Sums};

/// A row farther out, in standard deviations, is brought in to here so that f32 holds its energy.
const FARTHEST: f64 = 1e8;

/// Scratch space for one tile of rows.
#[derive(Debug, Clone)]
pub struct Tiles {
    row: Vec<f64>,
    by_lane: Matrix,
    /// u.
    pub standard: Matrix,
    /// What each row was divided by to bring it within reach; nearly always 1.
    pub excess: [f64; LANES],
    aside: Matrix,
    /// Each row's share of the Jacobian, from the warps.
    log_bends: [f64; LANES],
}

impl Tiles {
    pub fn new(preprocessor: &Preprocessor) -> Self {
        let width = preprocessor.width();
        Self {
            row: vec![0.0; width],
            by_lane: Matrix::zeros(LANES, width),
            standard: Matrix::tile(width),
            excess: [1.0; LANES],
            log_bends: [0.0; LANES],
            aside: Matrix::tile(width - preprocessor.dim),
        }
    }

    /// Read a row as u, ready for [`keep`](Self::keep).
    pub fn read(&mut self, preprocessor: &Preprocessor, rows: &dyn Rows, row: usize) -> Result<&[f64]> {
        preprocessor.standardizer.read(rows, row, &mut self.row)?;
        Ok(&self.row)
    }

    /// Add training's noise to the row last read.
    pub fn add_noise(&mut self, preprocessor: &Preprocessor, seed: u64) {
        preprocessor.standardizer.add_noise(&mut self.row, seed);
    }

    /// Put the row last read in a lane.
    pub fn keep(&mut self, lane: usize) {
        self.excess[lane] = 1.0;
        if self.row.iter().fold(false, |far, value| far | (value.abs() > FARTHEST)) {
            let excess =
                self.row.iter().fold(0.0, |most, value| value.abs().max(most)).min(f64::MAX) / FARTHEST;
            self.row.iter_mut().for_each(|value| *value = (*value / excess).clamp(-FARTHEST, FARTHEST));
            self.excess[lane] = excess;
        }
        self.by_lane[lane].iter_mut().zip(&self.row).for_each(|(narrow, &value)| *narrow = value as f32);
    }

    /// Map the kept rows to `z`.
    pub fn map(&mut self, preprocessor: &Preprocessor, z: &mut Matrix) {
        self.standard.transpose_from(&self.by_lane);
        let (basis, dim) = (preprocessor.basis.view(), preprocessor.dim);
        multiply(z.lanes_mut(), basis.rows(0..dim), self.standard.lanes(), Write::Replace);
        multiply(
            self.aside.lanes_mut(),
            basis.rows(dim..preprocessor.width()),
            self.standard.lanes(),
            Write::Replace,
        );
    }

    /// Read up to 32 rows and map them to `z`. Lanes beyond them hold earlier rows.
    pub fn load(
        &mut self,
        preprocessor: &Preprocessor,
        rows: &dyn Rows,
        chosen: impl Iterator<Item = usize>,
        z: &mut Matrix,
    ) -> Result<()> {
        for (lane, row) in chosen.enumerate() {
            self.log_bends[lane] = preprocessor.standardizer.log_bend(self.read(preprocessor, rows, row)?);
            self.keep(lane);
        }
        self.map(preprocessor, z);
        Ok(())
    }

    /// The entries of y that are set aside.
    pub fn aside(&self) -> &Matrix {
        &self.aside
    }

    /// The log density of the entries set aside, with the Jacobian of the whole map.
    pub fn log_density_aside(&self, preprocessor: &Preprocessor) -> Sums {
        let constant =
            preprocessor.log_jacobian() - 0.5 * self.aside.rows() as f64 * std::f64::consts::TAU.ln();
        Sums(std::array::from_fn(|lane| {
            constant + self.log_bends[lane]
                - 0.5 * self.aside.column(lane).map(|y| f64::from(y).powi(2)).sum::<f64>()
        }))
    }
}
