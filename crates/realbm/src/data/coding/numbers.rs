//! The real part of some rows, which is what gets standardised and whitened.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Coded, Coding, Gaps};
use crate::base::RowRef;
use crate::data::{Layout, Rows, Subset, row_seed};
use crate::kernels::random::scalar_random;

/// A filler reads as missing, but for the spare entry, which is noise.
pub struct Numbers<'a> {
    pub rows: &'a dyn Rows,
    pub coding: &'a Coding,
}

impl Coding {
    /// The layout of the real part of rows that have this one.
    pub fn real_layout(&self, layout: &Layout) -> Layout {
        if self.is_real() && !matches!(layout, Layout::Mixed { .. }) {
            return layout.clone();
        }
        let name = |&column: &usize| {
            layout.names().map_or_else(|| column.to_string(), |names| names[column].clone())
        };
        Layout::Columns(self.entries.iter().map(name).chain(self.has_spare.then(String::new)).collect())
    }
}

impl Rows for Numbers<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.coding.numbers()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        if self.coding.is_real() {
            return self.rows.read(row, out);
        }
        let mut coded = Coded::default();
        self.coding.encode(&Subset::values(self.rows, [row]), Gaps::AreUnknown, &mut coded);
        out.copy_from_slice(&coded.numbers);
        if self.coding.has_spare {
            out[out.len() - 1] = scalar_random(0, row as u64).sample(StandardNormal);
        }
    }

    fn layout(&self) -> Layout {
        self.coding.real_layout(&self.rows.layout())
    }

    fn source(&self) -> String {
        self.rows.source()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(row)
    }

    fn fingerprint(&self) -> u64 {
        self.rows.fingerprint()
    }

    /// Rows that differ only in their levels are no copies.
    fn group(&self, row: usize) -> Option<u64> {
        self.rows
            .group(row)
            .or_else(|| (!self.coding.is_real()).then(|| row_seed(&Subset::values(self.rows, [row]))))
    }
}
