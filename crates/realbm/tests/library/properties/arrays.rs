//! `.npy` files.

mod matrices;

use rand::{RngExt, SeedableRng};
use realbm::data::NpyArray;

use super::{Effort, Random, any, explore, holding, mutate_bytes, values_of};

fn file_of(header: &[u8], values: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header, values].concat()
}

/// An array of a random shape, type and order that counts up from 0, and its count.
fn counting(random: &mut Random) -> (Vec<u8>, usize) {
    let shape: Vec<usize> = (0..random.random_range(1..5)).map(|_| random.random_range(1..4)).collect();
    let (dtype, big_endian, fortran) =
        (any(&["u1", "i2", "f4", "f8"], random), random.random(), random.random());
    let count = shape.iter().product();
    let bytes_at = |mut place: usize| {
        let mut value = place;
        if fortran {
            value = 0;
            for length in &shape {
                (value, place) = (value * length + place % length, place / length);
            }
        }
        let mut bytes = match dtype {
            "u1" => vec![value as u8],
            "i2" => (value as i16).to_le_bytes().to_vec(),
            "f4" => (value as f32).to_le_bytes().to_vec(),
            _ => (value as f64).to_le_bytes().to_vec(),
        };
        if big_endian {
            bytes.reverse();
        }
        bytes
    };
    let (mark, order) = (if big_endian { '>' } else { '<' }, if fortran { "True" } else { "False" });
    let sizes: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let header = format!("{{'descr': '{mark}{dtype}', 'fortran_order': {order}, 'shape': ({sizes}), }}\n");
    (file_of(header.as_bytes(), &(0..count).flat_map(bytes_at).collect::<Vec<_>>()), count)
}

#[test]
fn an_array_reads_the_same_in_any_type_and_order() {
    let (scratch, mut random) = (tempfile::tempfile().unwrap(), Random::seed_from_u64(0));
    for _ in 0..500 {
        let (bytes, count) = counting(&mut random);
        let values = values_of(&NpyArray::from_file(&holding(&scratch, &bytes), "x").unwrap());
        assert!(values.into_iter().eq((0..count).map(|value| value as f64)), "{}", bytes.escape_ascii());
    }
}

fn check_mutants(effort: Effort) {
    const WORDS: &str = "'~\"~(~)~,~:~[~ ~0~1~1,~3,~-1~L~4294967296~18446744073709551615~True~False~<~>~|~f2~f16~b1~u2~\
                         u8~c8~O~'shape': (2, 3)~'descr': '<u1'~é";

    let (scratch, mut random) = (tempfile::tempfile().unwrap(), Random::seed_from_u64(1));
    let words: Vec<&[u8]> = WORDS.split('~').map(str::as_bytes).collect();
    let mutate = |bytes: &[u8], random: &mut Random| match bytes.iter().position(|&byte| byte == b'}') {
        // Few damaged headers are read, so some mutants keep theirs and reach the values.
        Some(end) if end + 2 < bytes.len() && random.random_ratio(1, 8) => {
            let (mut changed, at) = (bytes.to_vec(), random.random_range(end + 2..bytes.len()));
            changed[at] = random.random();
            changed
        }
        // Mostly the header's stated length is kept true, so that its text is reached.
        Some(end @ 10..) if random.random_ratio(4, 5) && end + 2 <= bytes.len() => {
            file_of(&mutate_bytes(&bytes[10..end + 2], &words, random), &bytes[end + 2..])
        }
        _ => mutate_bytes(bytes, &words, random),
    };
    let check = |bytes: &[u8]| {
        let array = NpyArray::from_file(&holding(&scratch, bytes), "x")?;
        assert_eq!(values_of(&array).len(), array.shape().iter().product::<usize>());
        let images = array.images().and_then(Iterator::collect::<realbm::Result<Vec<_>>>);
        Ok(images.map_or_else(|error| error.to_string(), |_| "images".to_owned()))
    };
    explore((0..24).map(|_| counting(&mut random).0).collect(), effort, mutate, check);
}

#[test]
fn a_damaged_array_is_read_or_refused() {
    check_mutants(Effort::Cases(20_000));
}

#[test]
#[ignore = "takes ten minutes"]
fn fuzz() {
    check_mutants(Effort::TenMinutes);
}
