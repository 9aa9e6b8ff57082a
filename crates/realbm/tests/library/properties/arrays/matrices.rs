//! ndarray's arrays, of any type and strides.

use realbm::conv::Images;
use realbm::ndarray::{Array, array, s};

use crate::properties::values_of;

#[test]
fn a_matrix_reads_the_same_in_any_type_and_order() {
    let expected = [1.0, 2.0, 3.0, 4.0];
    assert_eq!(values_of(&array![[1.0f32, 2.0], [3.0, 4.0]]), expected);
    assert_eq!(values_of(&array![[1u8, 3], [2, 4]].t()), expected);
    assert_eq!(values_of(&array![[3i64, 0, 4], [1, 0, 2]].slice(s![..;-1, ..;2])), expected);
}

#[test]
fn four_axes_are_images() {
    let stack = Array::from_iter(0u16..12).into_shape_with_order((2, 3, 2, 1)).unwrap();
    let turned: &dyn Images = &stack.view().permuted_axes([0, 2, 1, 3]);
    assert_eq!((turned.len(), turned.shape(1)), (2, [2, 3, 1]));
    assert_eq!(turned.values(1), [6.0, 8.0, 10.0, 7.0, 9.0, 11.0]);
}
