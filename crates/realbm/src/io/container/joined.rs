//! Several models in one file: their headers in a list, and their arrays under `0/`, `1/` and so on.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Container;
use crate::base::Result;

const KIND: &str = "by-category";

impl Container {
    pub fn joined(header: &impl Serialize, parts: impl Iterator<Item = Self>) -> Self {
        let (mut headers, mut arrays) = (Vec::new(), BTreeMap::new());
        for (index, part) in parts.enumerate() {
            headers.push(part.header);
            arrays.extend(part.arrays.into_iter().map(|(name, array)| (format!("{index}/{name}"), array)));
        }
        Self::new(&json!({ "kind": KIND, "categories": header, "models": headers }), arrays)
    }

    pub fn is_joined(&self) -> bool {
        self.header["kind"] == KIND
    }

    pub fn split<T: DeserializeOwned>(self) -> Result<(T, Vec<Self>)> {
        let header = T::deserialize(&self.header["categories"]).map_err(Self::damaged)?;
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
