//! ndarray's arrays as rows and as images, read in place whatever their type and strides.

use ndarray::{Array, ArrayBase, Axis, Data, Dimension, IntoDimension, Ix2, Ix4};

use super::Rows;
use super::images::Images;
use crate::base::{Message, RowRef};

/// A float or an integer.
pub trait Real: Copy + Sync {
    /// The nearest `f64`.
    fn widen(self) -> f64;
}

macro_rules! reals {
    ($($real:ty),+) => {
        $(impl Real for $real {
            fn widen(self) -> f64 {
                self as f64
            }
        })+
    };
}

reals!(f64, f32, i64, i32, i16, i8, isize, u64, u32, u16, u8, usize);

/// Of shape (rows, columns).
///
/// ```
/// use realbm::ndarray::Array2;
/// use realbm::{Context, Kind, Settings};
///
/// let array = Array2::from_shape_fn((50, 2), |(row, column)| (row as f32 * (1.0 + column as f32)).sin());
/// let model = realbm::fit(&array, None, &Settings::new(Kind::Grbm), &Context::new())?;
/// assert_eq!(model.width(), 2);
/// # Ok::<(), realbm::Error>(())
/// ```
impl<T: Real, S: Data<Elem = T> + Sync> Rows for ArrayBase<S, Ix2> {
    fn len(&self) -> usize {
        self.nrows()
    }

    fn width(&self) -> usize {
        self.ncols()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        let row = self.row(row);
        match row.as_slice() {
            // A slice lets the copy be vectorised.
            Some(row) => out.iter_mut().zip(row).for_each(|(out, value)| *out = value.widen()),
            None => out.iter_mut().zip(row).for_each(|(out, value)| *out = value.widen()),
        }
    }
}

/// Of shape (images, height, width, channels), in the array's own units.
impl<T: Real, S: Data<Elem = T> + Sync> Images for ArrayBase<S, Ix4> {
    fn len(&self) -> usize {
        self.dim().0
    }

    fn shape(&self, _: usize) -> [usize; 3] {
        let (_, height, width, channels) = self.dim();
        [height, width, channels]
    }

    fn values(&self, index: usize) -> Vec<f64> {
        self.index_axis(Axis(0), index).iter().map(|value| value.widen()).collect()
    }

    fn describe(&self, index: usize) -> Message {
        RowRef::new("the images", index).into()
    }
}

/// Results, which are laid out with the last index running fastest, as an array.
pub(crate) fn shaped<T, D: Dimension>(shape: impl IntoDimension<Dim = D>, values: Vec<T>) -> Array<T, D> {
    Array::from_shape_vec(shape.into_dimension(), values).expect("the values fill the shape")
}
