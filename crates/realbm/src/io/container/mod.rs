//! The model file: safetensors, with one metadata key that holds a format version, a checksum and a JSON header.

mod joined;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::joined::Joining;
use super::sealed;
use crate::base::limits::{MODEL_HEADER_BYTES, check_memory};
use crate::base::{Array, Error, Params, Result};

/// The newest. Version 2 adds mixtures and codings, and other models are still written as 1, so that older releases read them.
const VERSION: u64 = 2;
/// safetensors writes several keys in a random order, so there is one.
const KEY: &str = "realbm";
/// Loading takes at least this many times the memory of the file.
const COPIES: usize = 4;

#[derive(Serialize, Deserialize)]
struct Envelope {
    format_version: u64,
    checksum: u32,
    model: Value,
}

/// A model file's header and arrays, whatever the kind of model.
#[derive(Debug, Clone)]
pub struct Container {
    header: Value,
    arrays: BTreeMap<String, Array>,
}

/// Read the file at `path`, and name it in any error.
pub fn load<T>(path: &Path, decode: impl FnOnce(Container) -> Result<T>) -> Result<T> {
    Container::from_bytes(&read(path)?).and_then(decode).map_err(|error| match error {
        Error::Memory(cause) => Error::Memory(format!("{}: {cause}", path.display())),
        error => Error::Format(format!("{}: {error}", path.display())),
    })
}

/// The contents of a model file. Of anything else, which may be vast, only enough is read to refuse it.
fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, failed) = (Vec::new(), |cause| Error::io(path, cause));
    let mut file = File::open(path).map_err(failed)?;
    (&file).take(64).read_to_end(&mut bytes).map_err(failed)?;
    if header_length(&bytes).is_some_and(|length| length <= MODEL_HEADER_BYTES) {
        let size = usize::try_from(file.metadata().map_err(failed)?.len()).unwrap_or(usize::MAX);
        check_memory(size.saturating_mul(COPIES), format_args!("{}: the model", path.display()))?;
        file.read_to_end(&mut bytes).map_err(failed)?;
    }
    Ok(bytes)
}

/// What the first bytes of a safetensors file state.
fn header_length(bytes: &[u8]) -> Option<usize> {
    let (length, [b'{', ..]) = bytes.split_first_chunk()? else { return None };
    Some(usize::try_from(u64::from_le_bytes(*length)).unwrap_or(usize::MAX))
}

/// As f32 where that loses nothing.
fn encode(array: &Array) -> (Dtype, Vec<u8>) {
    if array.values.iter().all(|&value| f64::from(value as f32) == value) {
        (Dtype::F32, array.values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect())
    } else {
        (Dtype::F64, array.values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }
}

fn decode(name: &str, tensor: &TensorView<'_>) -> Result<Array> {
    let values: Vec<f64> = match tensor.dtype() {
        Dtype::F32 => {
            tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
        }
        Dtype::F64 => tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
        other => return Err(Container::damaged(format!("{name} holds {other:?}"))),
    };
    if values.iter().any(|value| !value.is_finite()) {
        return Err(Container::damaged(format!("{name} is not finite")));
    }
    Ok(Array { shape: tensor.shape().to_vec(), values })
}

fn unreadable(bytes: &[u8], cause: SafeTensorError) -> Error {
    use SafeTensorError::{InvalidHeaderLength, MetadataIncompleteBuffer};
    match (cause, bytes.get(8)) {
        _ if bytes.is_empty() => Error::Format("the model file is empty".into()),
        _ if sealed::CHECKPOINT.recognises(bytes) => {
            Error::Format("this is the checkpoint of an unfinished fit, not a model: resume the fit".into())
        }
        (InvalidHeaderLength | MetadataIncompleteBuffer, Some(b'{')) => Error::Format(format!(
            "the model file is cut off or damaged: its {} bytes are not the length that it states",
            bytes.len()
        )),
        (cause, Some(b'{')) => Container::damaged(cause),
        _ => Error::Format("this is not a realbm model file, or is cut off within its first bytes".into()),
    }
}

impl Container {
    pub fn new(header: &impl Serialize, arrays: BTreeMap<String, Array>) -> Self {
        Self {
            header: serde_json::to_value(header).expect("headers are plain data with string keys"),
            arrays,
        }
    }

    pub fn damaged(cause: impl Display) -> Error {
        // The cause may quote the file.
        let cause: String = cause.to_string().replace(char::is_control, " ").chars().take(300).collect();
        Error::Format(format!("the model file is damaged: {cause}"))
    }

    pub fn header<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.header).map_err(Self::damaged)
    }

    pub fn is_convolutional(&self) -> bool {
        self.header["kind"] == crate::base::Kind::ConvSsrbm.to_string()
    }

    /// Take out an array, which must have the lengths that `shape` gives.
    pub fn take(&mut self, name: &str, shape: &[Option<usize>]) -> Result<Array> {
        let array = self.arrays.remove(name).ok_or_else(|| Self::damaged(format!("{name} is missing")))?;
        let fits = array.shape.len() == shape.len()
            && array
                .shape
                .iter()
                .zip(shape)
                .all(|(&found, wanted)| wanted.is_none_or(|wanted| wanted == found));
        if fits { Ok(array) } else { Err(Self::damaged(format!("{name} has shape {:?}", array.shape))) }
    }

    /// The arrays that have not been taken.
    pub fn into_params(self) -> Params {
        Params { arrays: self.arrays, self_term: false }
    }

    /// CRC-32 of the header as compact JSON with sorted keys, then each array's name, shape and f64 values.
    fn checksum(&self) -> u32 {
        let (mut hasher, mut header) = (crc32fast::Hasher::new(), self.header.clone());
        header.sort_all_objects();
        hasher.update(header.to_string().as_bytes());
        for (name, array) in &self.arrays {
            hasher.update(name.as_bytes());
            let lengths = array.shape.iter().map(|&length| (length as u64).to_le_bytes());
            hasher.update(
                &lengths
                    .chain(array.values.iter().map(|value| value.to_le_bytes()))
                    .flatten()
                    .collect::<Vec<u8>>(),
            );
        }
        hasher.finalize()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let envelope =
            Envelope { format_version: VERSION, checksum: self.checksum(), model: self.header.clone() };
        let mut envelope = serde_json::to_value(envelope).expect("the envelope is plain data");
        envelope.sort_all_objects();
        let encoded: Vec<_> = self.arrays.values().map(encode).collect();
        let tensors = self.arrays.iter().zip(&encoded).map(|((name, array), (dtype, bytes))| {
            (
                name,
                TensorView::new(*dtype, array.shape.clone(), bytes)
                    .expect("an array's values fill its shape"),
            )
        });
        safetensors::serialize(tensors, Some(HashMap::from([(KEY.to_owned(), envelope.to_string())])))
            .expect("the header is small")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if let Some(length) = header_length(bytes).filter(|&length| length > MODEL_HEADER_BYTES) {
            return Err(Self::damaged(format!(
                "its header of {length} bytes is over the limit of {MODEL_HEADER_BYTES}"
            )));
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|cause| unreadable(bytes, cause))?;
        let text = metadata.metadata().as_ref().and_then(|keys| keys.get(KEY));
        let text =
            text.ok_or_else(|| Error::Format("this is a safetensors file, but not a realbm model".into()))?;
        let envelope: Value = serde_json::from_str(text).map_err(Self::damaged)?;
        match envelope.get("format_version").and_then(Value::as_u64) {
            Some(1..=VERSION) => {}
            Some(version) if version > VERSION => {
                return Err(Error::Format(format!(
                    "the model file has format version {version}, and this realbm reads up to {VERSION}: upgrade realbm"
                )));
            }
            _ => return Err(Self::damaged("it has no format version")),
        }
        let Envelope { checksum, model, .. } = serde_json::from_value(envelope).map_err(Self::damaged)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(Self::damaged)?;
        let arrays = tensors
            .iter()
            .map(|(name, tensor)| Ok((name.to_owned(), decode(name, &tensor)?)))
            .collect::<Result<_>>()?;
        let container = Self { header: model, arrays };
        if container.checksum() == checksum {
            Ok(container)
        } else {
            Err(Self::damaged("its checksum does not match"))
        }
    }
}
