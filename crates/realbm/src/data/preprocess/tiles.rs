//! Rows on their way into the model's space, 32 at a time.

use super::{Preprocessor, read_finite};
use crate::base::Result;
use crate::data::Rows;
use crate::data::coding::{Coded, Gaps};
use crate::kernels::product::{Write, multiply};
use crate::kernels::random::scalar_random;
use crate::kernels::{LANES, Lanes, Matrix, Sums};

/// A row farther out, in standard deviations, is brought in to here so that f32 holds its energy.
const FARTHEST: f64 = 1e8;

/// Scratch space for one tile of rows.
#[derive(Debug, Clone)]
pub struct Tiles {
    /// The row last read, if it is not its own real part, and its visible units.
    cells: Vec<f64>,
    coded: Coded,
    /// 1 for each level that a row agrees with, and otherwise 0.
    pub allowed: Matrix,
    /// Each softmax unit's level, or NaN if it is not known.
    codes: Matrix,
    /// 1 for each entry of u that is a filler.
    pub fillers: Matrix,
    /// Whether more than fillers is uncertain in each row.
    pub has_unknown: [bool; LANES],
    row: Vec<f64>,
    by_lane: Matrix,
    /// u.
    pub standard: Matrix,
    /// What each row was divided by to bring it within reach; nearly always 1.
    pub excess: [f64; LANES],
    aside: Matrix,
    /// Each row's share of the Jacobian, from the warps, and the log chance that its coding adds.
    log_bends: [f64; LANES],
}

impl Tiles {
    pub fn new(preprocessor: &Preprocessor) -> Self {
        let (width, coding) = (preprocessor.numbers(), &preprocessor.coding);
        let mut allowed = Matrix::tile(coding.counts().sum());
        allowed.lanes_mut().fill(Lanes::ONE);
        Self {
            cells: vec![0.0; if coding.is_real() { 0 } else { coding.width() }],
            coded: Coded::default(),
            allowed,
            codes: Matrix::tile(coding.shares().len()),
            fillers: Matrix::tile(width),
            has_unknown: [coding.is_real(); LANES],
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
        if self.cells.is_empty() {
            preprocessor.standardizer.read(rows, row, &mut self.row)?;
        } else {
            read_finite(rows, row, &mut self.cells)?;
            self.encode(preprocessor, Gaps::AreUnknown);
        }
        Ok(&self.row)
    }

    fn encode(&mut self, preprocessor: &Preprocessor, gaps: Gaps) {
        preprocessor.coding.encode(&self.cells, gaps, &mut self.coded);
        self.row.copy_from_slice(&self.coded.numbers);
        preprocessor.standardizer.standardise(&mut self.row);
    }

    /// See the row last read as training does: with noise, and with levels for the units that are fillers.
    pub fn add_noise(&mut self, preprocessor: &Preprocessor, seed: u64) {
        if !self.cells.is_empty() {
            if preprocessor.coding.has_gaps() {
                self.encode(preprocessor, Gaps::AreStates);
            }
            preprocessor.coding.draw_fillers(&mut self.coded, &mut scalar_random(seed, 1));
        }
        preprocessor.standardizer.add_noise(&mut self.row, seed);
    }

    fn keep_levels(&mut self, Preprocessor { coding, .. }: &Preprocessor, lane: usize) {
        for (level, &allowed) in self.allowed.lanes_mut().iter_mut().zip(&self.coded.allowed) {
            level.0[lane] = f32::from(allowed);
        }
        for (code, allowed) in self.codes.lanes_mut().iter_mut().zip(coding.by_unit(&self.coded.allowed)) {
            let (first, last) =
                (allowed.iter().position(|&level| level), allowed.iter().rposition(|&level| level));
            code.0[lane] = first.filter(|_| first == last).map_or(f32::NAN, |level| level as f32);
        }
        for (entry, is_filler) in self.fillers.lanes_mut().iter_mut().zip(coding.fillers(&self.coded)) {
            entry.0[lane] = f32::from(is_filler);
        }
        self.has_unknown[lane] = self.coded.has_unknown;
    }

    /// Put the row last read in a lane.
    pub fn keep(&mut self, preprocessor: &Preprocessor, lane: usize) {
        if !self.cells.is_empty() {
            self.keep_levels(preprocessor, lane);
        }
        self.excess[lane] = 1.0;
        if self.row.iter().fold(false, |far, value| far | (value.abs() > FARTHEST)) {
            let excess =
                self.row.iter().fold(0.0, |most, value| value.abs().max(most)).min(f64::MAX) / FARTHEST;
            self.row.iter_mut().for_each(|value| *value = (*value / excess).clamp(-FARTHEST, FARTHEST));
            self.excess[lane] = excess;
        }
        self.by_lane[lane].iter_mut().zip(&self.row).for_each(|(narrow, &value)| *narrow = value as f32);
    }

    /// Map the kept rows to a `sample`: z, and then the levels. A row that leaves any of them open has NaN for its first.
    pub fn map(&mut self, preprocessor: &Preprocessor, sample: &mut Matrix) {
        self.standard.transpose_from(&self.by_lane);
        let (basis, dim) = (preprocessor.basis.view(), preprocessor.dim);
        let (z, codes) = sample.lanes_mut().split_at_mut(dim);
        multiply(z, basis.rows(0..dim), self.standard.lanes(), Write::Replace);
        codes.copy_from_slice(self.codes.lanes());
        for (lane, _) in
            self.codes.lanes().iter().flat_map(|code| (0..LANES).zip(code.0)).filter(|own| own.1.is_nan())
        {
            z[0].0[lane] = f32::NAN;
        }
        multiply(
            self.aside.lanes_mut(),
            basis.rows(dim..preprocessor.numbers()),
            self.standard.lanes(),
            Write::Replace,
        );
    }

    /// Read up to 32 rows and map them to a `sample`. Lanes beyond them hold earlier rows.
    pub fn load(
        &mut self,
        preprocessor: &Preprocessor,
        rows: &dyn Rows,
        chosen: impl Iterator<Item = usize>,
        sample: &mut Matrix,
    ) -> Result<()> {
        for (lane, row) in chosen.enumerate() {
            self.log_bends[lane] = preprocessor.standardizer.log_bend(self.read(preprocessor, rows, row)?)
                + self.coded.log_aside;
            self.keep(preprocessor, lane);
        }
        self.map(preprocessor, sample);
        Ok(())
    }

    /// u, and under it the levels.
    pub fn visible(&self) -> Matrix {
        self.standard.stacked_on(&self.codes)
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
