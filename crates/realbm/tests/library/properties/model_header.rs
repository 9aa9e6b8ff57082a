//! Model files whose checksum is right and whose contents are not.

use std::collections::{BTreeMap, HashMap};

use rand::RngExt;
use realbm::conv::{self, ImageRows};
use realbm::data::{Dense, Layout};
use realbm::{AnyModel, Context, FitOptions, Kind, Parts, Settings, TableModel, fit};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

use super::{Effort, Random, any, assert_no_nan, briefly, exercise, explore, mutate_bytes};
use crate::training::{KINDS, scale_mixture, small};

/// A model file, read and written as docs/file-format.md says and without the library.
struct Contents {
    model: Value,
    arrays: BTreeMap<String, (Vec<usize>, Vec<f64>)>,
}

impl Contents {
    fn read(bytes: &[u8]) -> Option<Self> {
        let metadata = SafeTensors::read_metadata(bytes).ok()?.1;
        let envelope: Value = serde_json::from_str(metadata.metadata().as_ref()?.get("realbm")?).ok()?;
        let values = |tensor: &TensorView<'_>| match tensor.dtype() {
            Dtype::F32 => {
                tensor.data().as_chunks().0.iter().map(|&raw| f32::from_le_bytes(raw).into()).collect()
            }
            _ => tensor.data().as_chunks().0.iter().map(|&raw| f64::from_le_bytes(raw)).collect(),
        };
        let tensors = SafeTensors::deserialize(bytes).ok()?;
        let arrays = tensors
            .iter()
            .map(|(name, tensor)| (name.to_owned(), (tensor.shape().to_vec(), values(&tensor))));
        Some(Self { model: envelope.get("model")?.clone(), arrays: arrays.collect() })
    }

    fn write(mut self) -> Option<Vec<u8>> {
        self.model.sort_all_objects();
        let (mut summed, mut data) = (self.model.to_string().into_bytes(), Vec::new());
        for (name, (shape, values)) in &self.arrays {
            data.push(values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>());
            summed.extend(name.bytes().chain(shape.iter().flat_map(|&length| (length as u64).to_le_bytes())));
            summed.extend(data.last()?);
        }
        let envelope =
            json!({ "format_version": 1, "checksum": crc32fast::hash(&summed), "model": self.model });
        let tensors = self.arrays.iter().zip(&data).map(|((name, (shape, _)), data)| {
            Some((name, TensorView::new(Dtype::F64, shape.clone(), data).ok()?))
        });
        let metadata = HashMap::from([("realbm".to_owned(), envelope.to_string())]);
        safetensors::serialize(tensors.collect::<Option<Vec<_>>>()?, Some(metadata)).ok()
    }
}

const NUMBERS: [f64; 9] = [0.0, -1.0, 0.5, 1e-300, 1e-12, 1e12, -1e12, 1e300, -1e300];

/// Replace or remove something in `value`, mostly a leaf.
fn mutate_json(value: &mut Value, random: &mut Random) {
    let choice = random.random_range(0..40);
    match value {
        Value::Object(fields) if !fields.is_empty() && choice > 0 => {
            let key = any(&Vec::from_iter(fields.keys().cloned()), random);
            if choice == 1 { drop(fields.remove(&key)) } else { mutate_json(&mut fields[&key], random) }
        }
        Value::Array(items) if !items.is_empty() && choice > 0 => match random.random_range(0..items.len()) {
            index if choice < 4 => drop(items.remove(index)),
            index if choice < 7 => items.push(items[index].clone()),
            index => mutate_json(&mut items[index], random),
        },
        Value::Number(number) if number.is_f64() && choice > 3 => *value = any(&NUMBERS, random).into(),
        Value::Number(_) if choice > 3 => *value = any(&[0, 1, 2, 3, 1 << 32, u64::MAX], random).into(),
        Value::Bool(flag) if choice > 3 => *flag = !*flag,
        Value::String(_) if choice > 3 => {
            let words = [
                "",
                "grbm",
                "mcrbm",
                "mpot",
                "ssrbm",
                "by-category",
                "mixture",
                "valid",
                "book",
                "hmc",
                "9..1",
                "..0,whole",
                "\n",
            ];
            *value = any(&words, random).into();
        }
        _ => {
            let others = json!([null, 0, [], {}, [1e300, -1.0], "unnamed", { "patches": { "side": 1, "channels": 3 } }]);
            *value = any(others.as_array().unwrap(), random);
        }
    }
}

fn mutate_array(contents: &mut Contents, random: &mut Random) -> Option<()> {
    let name = contents.arrays.keys().nth(random.random_range(0..contents.arrays.len().max(1)))?.clone();
    let (shape, values) = contents.arrays.get_mut(&name)?;
    match random.random_range(0..6) {
        0 => drop(contents.arrays.remove(&name)),
        1 => {
            let axis = random.random_range(0..shape.len().max(1));
            *shape.get_mut(axis)? = any(&[0, 1, 2, 33], random);
            values.resize(shape.iter().product(), 1.0);
        }
        2 => values.fill(any(&NUMBERS, random)),
        _ => {
            let entry = random.random_range(0..values.len().max(1));
            *values.get_mut(entry)? = any(&NUMBERS, random);
        }
    }
    Some(())
}

fn mutate(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let forged = Contents::read(bytes).filter(|_| random.random_ratio(9, 10)).and_then(|mut contents| {
        for _ in 0..any(&[1, 1, 2, 4], random) {
            match random.random_ratio(2, 3) {
                true => mutate_json(&mut contents.model, random),
                false => mutate_array(&mut contents, random)?,
            }
        }
        contents.write()
    });
    forged.unwrap_or_else(|| {
        let (front, back) = bytes.split_at(bytes.len().min(3000));
        [&mutate_bytes(front, &[b"0", b"9", b"\"", b"\\", b"[", b"}", b"F64", b"I8"], random), back].concat()
    })
}

/// A small model of each kind, on a skewed column, a rounded one and a category, a model for each category, and a mixture.
fn corpus() -> Vec<Vec<u8>> {
    let row =
        |(row, pair): (usize, &[f64])| [pair[0].exp(), (2.0 * pair[1]).round().max(0.0), (row % 2) as f64];
    let values: Vec<f64> = scale_mixture(100, 2, 1).chunks(2).enumerate().flat_map(row).collect();
    let (rows, context) = (Dense::new(&values, 3).unwrap(), Context::new());
    let settings = KINDS.map(|kind| {
        let mut settings = small(kind, 20);
        (settings.n_components, settings.n_chains) = (Some(2), Some(32));
        settings
    });
    let file_of = |settings| {
        let model = fit(&rows, None, settings, &context).unwrap();
        model.log_z(&context).map(|_| model.to_bytes()).unwrap()
    };
    let names = ["x", "y", "by"].map(str::to_owned).to_vec();
    let by_category = rows.clone().with_layout(Layout::WithCategory { labels: names[..2].to_vec(), names });
    let joined = TableModel::fit(&by_category, FitOptions::default(), &settings[0], &context).unwrap();
    let mut mixed = settings[0].clone();
    mixed.mixture = Some(Parts::Count(2));
    let mixture = TableModel::fit(&rows, FitOptions::default(), &mixed, &context).unwrap();
    settings
        .iter()
        .map(file_of)
        .chain([joined.to_bytes(), mixture.to_bytes(), coded(), small_conv()])
        .collect()
}

/// A model of a named table with a pile, a few-valued column, another that it forces, an order and a sum.
fn coded() -> Vec<u8> {
    let row = |(row, own): (usize, &[f64])| {
        let (low, high) = (own[1], own[1] + own[2].abs());
        [own[0].max(0.0), (row % 3) as f64, (row % 3 * (1 + row % 2)).min(2) as f64, low, high, low + high]
    };
    let values: Vec<f64> = scale_mixture(200, 3, 1).chunks(3).enumerate().flat_map(row).collect();
    let names = ["pile", "few", "forced", "low", "high", "sum"].map(str::to_owned).to_vec();
    let (rows, context) =
        (Dense::new(&values, 6).unwrap().with_layout(Layout::Columns(names)), Context::new());
    let mut settings = small(Kind::Mcrbm, 20);
    (settings.n_components, settings.n_chains) = (Some(2), Some(32));
    let model = fit(&rows, None, &settings, &context).unwrap();
    assert_eq!(model.level_counts(), [2, 3, 2]);
    model.log_z(&context).map(|_| model.to_bytes()).unwrap()
}

fn check(bytes: &[u8]) -> realbm::Result<String> {
    match AnyModel::from_bytes(bytes)? {
        AnyModel::Table(model) if model.single().is_some() => exercise(&model.parts()[0]),
        AnyModel::Table(models) => {
            let row: Vec<f64> = (1..models.width()).map(|_| 0.5).chain([f64::NAN]).collect();
            let row = Dense::new(&row, row.len())?;
            briefly(|context| assert_no_nan(models.score(&row, context)));
            briefly(|context| assert_no_nan(models.p_values(&row, context)));
        }
        AnyModel::Conv(model) => {
            let values: Vec<f64> = (0..36 * model.channels()).map(|index| (index as f64).sin()).collect();
            let row = Dense::new(&values, values.len())?;
            let image = ImageRows::new(&row, [6, 6, model.channels()])?;
            briefly(|context| assert_no_nan(model.score(&image, context)));
            briefly(|context| assert_no_nan(model.sample(1, [6, 6], 2, 0, context)));
        }
    }
    Ok(String::new())
}

fn small_conv() -> Vec<u8> {
    let (values, mut settings) = (scale_mixture(8, 36, 2), Settings::new(Kind::ConvSsrbm));
    (settings.n_components, settings.kernel_size, settings.n_updates) = (Some(2), Some(3), Some(5));
    settings.estimate_log_z = false;
    let rows = Dense::new(&values, 36).unwrap();
    conv::fit(&ImageRows::new(&rows, [6, 6, 1]).unwrap(), None, &settings, &Context::new())
        .unwrap()
        .to_bytes()
}

#[test]
fn a_forged_file_is_sound_or_refused() {
    let corpus = corpus();
    for bytes in &corpus {
        check(&Contents::read(bytes).and_then(Contents::write).unwrap()).unwrap();
    }
    explore(corpus, Effort::Cases(600), mutate, check);
}

#[test]
#[ignore = "takes ten minutes"]
fn fuzz() {
    explore(corpus(), Effort::TenMinutes, mutate, check);
}
