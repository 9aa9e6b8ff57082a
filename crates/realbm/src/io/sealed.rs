//! The state of unfinished training: a line with its name and version, some parts, each after its length, and
//! a CRC-32 of all that. A checkpoint is read only by the release that wrote it, and a stream by every later one.

use crate::base::{Error, Result};

/// One kind of state.
pub struct Seal {
    pub name: &'static str,
    pub version: u32,
}

pub const CHECKPOINT: Seal = Seal { name: "checkpoint", version: 2 };
pub const STREAM: Seal = Seal { name: "stream state", version: 1 };

impl Seal {
    fn title(&self) -> String {
        format!("realbm {} ", self.name)
    }

    pub fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(self.title().as_bytes())
    }

    pub fn damaged(&self) -> Error {
        Error::Format(format!("the {} is cut off or damaged", self.name))
    }

    pub fn close<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        let mut bytes = format!("{}{}\n", self.title(), self.version).into_bytes();
        for part in parts {
            bytes.extend((part.len() as u64).to_le_bytes());
            bytes.extend_from_slice(part);
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>> {
        let Self { name, version } = *self;
        let sealed = bytes.split_last_chunk().filter(|(content, _)| self.recognises(content));
        let (content, checksum) = sealed.ok_or_else(|| self.damaged())?;
        let end = content.iter().position(|&byte| byte == b'\n').ok_or_else(|| self.damaged())?;
        match String::from_utf8_lossy(&content[self.title().len()..end]).parse::<u32>() {
            Ok(found) if found != version => {
                return Err(Error::Format(format!(
                    "the {name} has format version {found}, and this realbm reads {version}: use the realbm that wrote it"
                )));
            }
            Ok(_) if crc32fast::hash(content) == u32::from_le_bytes(*checksum) => {}
            _ => return Err(self.damaged()),
        }
        let (mut parts, mut left) = (Vec::new(), &content[end + 1..]);
        while !left.is_empty() {
            let (length, rest) = left.split_first_chunk().ok_or_else(|| self.damaged())?;
            let length = usize::try_from(u64::from_le_bytes(*length)).unwrap_or(usize::MAX);
            let (part, rest) = rest.split_at_checked(length).ok_or_else(|| self.damaged())?;
            parts.push(part);
            left = rest;
        }
        Ok(parts)
    }
}
