//! From a table model's features back to rows.

use ndarray::{Array1, Array2, s};

use super::{TableModel, likeliest};
use crate::base::{Context, Error, Kind, Result, message};
use crate::data::{Rows, shaped};
use crate::fitted::dense::partial::read_incomplete;
use crate::fitted::dense::{Model, check_units, check_width};
use crate::fitted::density::Density;

impl TableModel {
    /// As [`Model::inverse_transform`]. Features do not hold the parts' probabilities, so where a row is shared
    /// between parts, each counts by its share of the features' sum. Categories follow the likeliest.
    pub fn inverse_transform(&self, hidden: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        if let Some(only) = self.single() {
            return only.inverse_transform(hidden, context);
        }
        check_units(hidden, self.n_hidden())?;
        let all = shaped([hidden.len(), self.n_hidden()], read_incomplete(hidden)?.0);
        let start = |part: usize| self.parts[..part].iter().map(Model::n_hidden).sum::<usize>();
        let features = |row: usize, part: usize| all.slice(s![row, start(part)..start(part + 1)]);
        let mut shares =
            Array2::from_shape_fn([hidden.len(), self.parts.len()], |(row, part)| features(row, part).sum());
        for (row, mut shares) in shares.outer_iter_mut().enumerate() {
            if !(shares.sum() > 0.0 && all.row(row).iter().all(|&unit| unit >= 0.0)) {
                let problem = ": the features must be numbers, none negative, and not all 0";
                return Err(Error::data(message![hidden.locate(row), problem]));
            }
            shares /= shares.sum();
        }
        let mut values = Array2::zeros([hidden.len(), self.width()]);
        for (index, part) in self.parts.iter().enumerate() {
            let chosen = Vec::from_iter((0..hidden.len()).filter(|&row| shares[[row, index]] > 0.0));
            let binary = if part.kind() == Kind::Mpot { part.n_mean_units() } else { part.n_hidden() };
            let units = Array2::from_shape_fn([chosen.len(), part.n_hidden()], |(at, unit)| {
                let unscaled = features(chosen[at], index)[unit] / shares[[chosen[at], index]];
                if unit < binary { unscaled.min(1.0) } else { unscaled }
            });
            for (&row, means) in chosen.iter().zip(part.inverse_transform(&units, context)?.outer_iter()) {
                let is_likeliest = likeliest(shares.row(row)) == index;
                for (column, mean) in
                    means.iter().copied().chain(self.labels().map(|_| index as f64)).enumerate()
                {
                    if column < part.width() && !part.preprocessor().coding.is_nominal(column) {
                        values[[row, column]] += shares[[row, index]] * mean;
                    } else if is_likeliest {
                        values[[row, column]] = mean;
                    }
                }
            }
        }
        Ok(values)
    }

    /// [`transform`](Self::transform), and then [`inverse_transform`](Self::inverse_transform).
    pub fn reconstruct(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        self.inverse_transform(&self.transform(rows, context)?, context)
    }

    /// Each value moved to the nearest that its column can hold, as a mean may not be.
    #[doc(hidden)]
    pub fn legalise(&self, rows: &dyn Rows) -> Result<Array2<f64>> {
        check_width(rows, self.width())?;
        let (mut values, own) = (read_incomplete(rows)?.0, self.parts[0].preprocessor());
        for row in values.chunks_exact_mut(self.width()) {
            own.settle(&mut row[..own.width()], &|_| true);
        }
        Ok(shaped([rows.len(), self.width()], values))
    }

    /// Every part's [components](Model::components), one under another. A label has 0.
    pub fn components(&self) -> Array2<f64> {
        let (mut values, label) = (Vec::new(), Array1::zeros(self.width() - self.parts[0].width()));
        for part in &self.parts {
            part.components().outer_iter().for_each(|row| values.extend(row.iter().chain(&label)));
        }
        shaped([values.len() / self.width(), self.width()], values)
    }
}
