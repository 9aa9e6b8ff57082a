//! `.npy` files of every real type.

use realbm::Result;
use realbm::data::{NpyArray, Rows};

use crate::support::{Folder, assert_has, npy, values_of};

fn open(bytes: Vec<u8>) -> Result<NpyArray> {
    let folder = Folder::new();
    NpyArray::open(folder.write("x.npy", bytes))
}

#[test]
fn every_real_type_reads_in_both_byte_orders() {
    let cases: [(&str, &[u8], f64); 14] = [
        ("b1", &[1], 1.0),
        ("i1", &(-3i8).to_le_bytes(), -3.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("i4", &(-70_000i32).to_le_bytes(), -70_000.0),
        ("i8", &(-5_000_000_000i64).to_le_bytes(), -5e9),
        ("u1", &[200], 200.0),
        ("u2", &60_000u16.to_le_bytes(), 60_000.0),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("u8", &10_000_000_000_000_000_000u64.to_le_bytes(), 1e19),
        ("f2", &0xc280u16.to_le_bytes(), -3.25),
        ("f2", &1u16.to_le_bytes(), 2f64.powi(-24)),
        ("f2", &0x7c00u16.to_le_bytes(), f64::INFINITY),
        ("f4", &(-3.25f32).to_le_bytes(), -3.25),
        ("f8", &0.1f64.to_le_bytes(), 0.1),
    ];
    for (dtype, little, value) in cases {
        let big: Vec<u8> = little.iter().rev().copied().collect();
        for (order, bytes) in [('<', little), ('>', &big)] {
            let array = open(npy(&format!("{order}{dtype}"), false, "2,", &bytes.repeat(2))).unwrap();
            assert_eq!((array.width(), values_of(&array)), (1, vec![value; 2]), "{order}{dtype}");
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_long_double_is_the_machines_own() {
    let bits: u128 = 0xc000_d000_0000_0000_0000;
    assert_eq!(values_of(&open(npy("<f16", false, "1,", &bits.to_le_bytes())).unwrap()), [-3.25]);
}

#[test]
fn fortran_order_gives_the_same_rows() {
    let counting = |count: u8| (0..count).map(f64::from).collect::<Vec<_>>();
    assert_eq!(values_of(&open(npy("|u1", true, "2, 3", &[0, 3, 1, 4, 2, 5])).unwrap()), counting(6));
    let cube = [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11];
    assert_eq!(values_of(&open(npy("|u1", true, "2, 2, 3", &cube)).unwrap()), counting(12));
}

#[test]
fn a_stack_of_images_keeps_its_levels() {
    let array = open(npy("|u1", false, "2, 1, 2, 1", &[0, 255, 7, 8])).unwrap();
    let images: Vec<_> = array.images().unwrap().map(Result::unwrap).collect();
    assert_eq!((images.len(), images[1].shape(), images[1].levels()), (2, [1, 2, 1], Some(256)));
    assert_eq!(images[0].values(), [0.5 / 256.0, 255.5 / 256.0]);
}

#[test]
fn what_is_no_array_of_numbers_is_refused_with_the_cause() {
    let cases = [
        (npy("<c8", false, "1,", &[0; 8]), "complex"),
        (npy("|O", false, "1,", &[0; 8]), "Python objects"),
        (npy("<U2", false, "1,", &[0; 8]), "text"),
        (npy("<f8", false, "", &[0; 8]), "single number"),
        (npy("<f8", false, "0, 3", &[]), "empty"),
        (npy("<f8", false, "1,", &[0; 9]), "follow"),
        (npy("<f8", false, "9999999999999, 9999999999999", &[0; 8]), "cut off"),
        (npy("<f8", false, "-1,", &[0; 8]), "damaged"),
        (npy("<f8", false, &"(".repeat(9000), &[0; 8]), "damaged"),
    ];
    for (bytes, cause) in cases {
        assert_has(&open(bytes).unwrap_err().to_string(), &["x.npy", cause]);
    }
    let whole = npy("<f4", false, "2, 2", &[0; 16]);
    for length in 6..whole.len() {
        assert_has(&open(whole[..length].to_vec()).unwrap_err().to_string(), &["cut off"]);
    }
}
