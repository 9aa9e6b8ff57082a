//! Several models in one file: their headers in a list, and their arrays under `0/`, `1/` and so on.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Container;
use crate::base::{Array, Result};

/// What the models of a file are to one another.
#[derive(Clone, Copy)]
pub enum Joining {
    ByCategory,
    Mixture,
}

impl Joining {
    /// The file's kind, and the key of the header that is the whole's.
    fn words(self) -> [&'static str; 2] {
        match self {
            Self::ByCategory => ["by-category", "categories"],
            Self::Mixture => ["mixture", "mixture"],
        }
    }
}

impl Container {
    /// `header` and `arrays` are the whole's.
    pub fn joined(
        joining: Joining,
        header: &impl Serialize,
        arrays: impl IntoIterator<Item = (&'static str, Array)>,
        parts: impl Iterator<Item = Self>,
    ) -> Self {
        let (mut headers, [kind, key]) = (Vec::new(), joining.words());
        let mut arrays =
            BTreeMap::from_iter(arrays.into_iter().map(|(name, array)| (name.to_owned(), array)));
        for (index, part) in parts.enumerate() {
            headers.push(part.header);
            arrays.extend(part.arrays.into_iter().map(|(name, array)| (format!("{index}/{name}"), array)));
        }
        Self::new(&json!({ "kind": kind, key: header, "models": headers }), arrays)
    }

    pub fn is_mixture(&self) -> bool {
        self.header["kind"] == Joining::Mixture.words()[0]
    }

    pub fn is_joined(&self) -> bool {
        self.is_mixture() || self.header["kind"] == Joining::ByCategory.words()[0]
    }

    /// The whole's header, and the parts. The whole's arrays have been taken.
    pub fn split<T: DeserializeOwned>(self) -> Result<(T, Vec<Self>)> {
        let [_, key] = if self.is_mixture() { Joining::Mixture } else { Joining::ByCategory }.words();
        let header = T::deserialize(&self.header[key]).map_err(Self::damaged)?;
        let headers: Vec<Value> =
            serde_json::from_value(self.header["models"].clone()).map_err(Self::damaged)?;
        let mut parts: Vec<Self> =
            headers.into_iter().map(|header| Self { header, arrays: BTreeMap::new() }).collect();
        for (name, array) in self.arrays {
            let place = name
                .split_once('/')
                .and_then(|(index, own)| Some((parts.get_mut(index.parse::<usize>().ok()?)?, own)));
            let (part, own) = place.ok_or_else(|| Self::damaged(format!("{name} belongs to no model")))?;
            part.arrays.insert(own.to_owned(), array);
        }
        Ok((header, parts))
    }
}
