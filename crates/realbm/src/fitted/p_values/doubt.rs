//! Where too few unseen rows stand behind a p-value, it errs high.

use crate::fitted::dense::Training;

/// With fewer unseen rows, their tail says nothing. With more than the second, it is trusted in full.
const UNSEEN: [usize; 2] = [8, 100];
/// A model that held nothing out is trusted if it had so many rows, and so many for each column.
const AMPLE_ROWS: usize = 50;
const AMPLE_ROWS_PER_COLUMN: usize = 20;
/// Under so many rows, a fresh one is the oddest of all over 5% of the time.
const FEW_ROWS: usize = 20;

#[derive(Debug, Clone, Copy)]
pub enum Doubt {
    None,
    /// Beyond the first level, a level rises by only the second's share.
    Thin(f64, f64),
    /// No level reaches this.
    Ceiling(f64),
}

impl Doubt {
    pub fn new(training: Option<&Training>, unseen: usize, width: usize) -> Self {
        let (Some(training), [fewest, ample]) = (training, UNSEEN) else { return Self::None };
        let rank = |count: usize| (count as f64 + 1.0).ln();
        let meant_to_calibrate = training.split.is_some_and(|split| split.share > 0.0) || unseen > 0;
        let had_ample_rows = training.rows >= AMPLE_ROWS.max(AMPLE_ROWS_PER_COLUMN * width);
        match unseen {
            _ if unseen >= ample || (had_ample_rows && !meant_to_calibrate) => Self::None,
            _ if unseen >= fewest => Self::Thin(rank(unseen), unseen as f64 / ample as f64),
            _ => Self::Ceiling(rank((training.rows / width).clamp(2, FEW_ROWS - 1))),
        }
    }

    /// It keeps the levels' order.
    pub fn lower(self, level: f64) -> f64 {
        match self {
            Self::None => level,
            Self::Thin(known, share) => level.min(known + share * (level - known)),
            Self::Ceiling(most) => level * most / (level + most),
        }
    }

    pub fn warning(self) -> Option<String> {
        let Self::Ceiling(most) = self else { return None };
        Some(format!(
            "the fit had too few rows or too little time to calibrate its p-values, so they err high: they put rows in \
             order, and none is below {:.2}",
            (-most).exp()
        ))
    }
}
