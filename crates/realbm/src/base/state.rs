//! What changes during training, as bytes. One method both saves and restores a type, so the two cannot drift
//! apart. Restoring fills in a value that was built as the saved one was, so sizes never come from the bytes.

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait CheckpointState {
    /// Save or restore every part that an update changes and a later one reads.
    fn transfer(&mut self, codec: &mut Codec<'_>);
}

/// `checkpoint_state!(Type: field, field)` implements [`CheckpointState`] by those fields.
macro_rules! checkpoint_state {
    ($name:ty: $($field:ident),+) => {
        impl $crate::base::state::CheckpointState for $name {
            fn transfer(&mut self, codec: &mut $crate::base::state::Codec<'_>) {
                $($crate::base::state::CheckpointState::transfer(&mut self.$field, codec);)+
            }
        }
    };
}
pub(crate) use checkpoint_state;

pub enum Codec<'a> {
    Saving(Vec<u8>),
    /// The bytes that are left.
    Restoring(&'a [u8]),
    /// The bytes did not fit what they were restored into.
    Torn,
}

pub fn save(state: &mut impl CheckpointState) -> Vec<u8> {
    let mut codec = Codec::Saving(Vec::new());
    state.transfer(&mut codec);
    if let Codec::Saving(bytes) = codec { bytes } else { Vec::new() }
}

/// Whether the bytes fit. If they do not, `state` is of no further use.
#[must_use]
pub fn restore(state: &mut impl CheckpointState, bytes: &[u8]) -> bool {
    let mut codec = Codec::Restoring(bytes);
    state.transfer(&mut codec);
    matches!(codec, Codec::Restoring([]))
}

impl Codec<'_> {
    pub fn is_restoring(&self) -> bool {
        matches!(self, Self::Restoring(_))
    }

    /// Refuse the bytes unless what they gave is `sound`.
    pub fn require(&mut self, sound: bool) {
        if self.is_restoring() && !sound {
            *self = Self::Torn;
        }
    }

    fn bytes(&mut self, bytes: &mut [u8]) {
        match self {
            Self::Saving(saved) => saved.extend_from_slice(bytes),
            Self::Restoring(left) => match left.split_off(..bytes.len()) {
                Some(saved) => bytes.copy_from_slice(saved),
                None => *self = Self::Torn,
            },
            Self::Torn => {}
        }
    }

    /// A size that must be the same on both sides.
    fn size(&mut self, size: usize) {
        let mut saved = size;
        saved.transfer(self);
        self.require(saved == size);
    }

    /// Many plain values, whose count is fixed.
    pub fn values<T: Pod>(&mut self, values: &mut [T]) {
        self.size(values.len());
        self.bytes(bytemuck::cast_slice_mut(values));
    }

    /// Plain values whose count changes.
    pub fn list<T: Pod>(&mut self, values: &mut Vec<T>) {
        let mut count = values.len();
        count.transfer(self);
        if let Self::Restoring(left) = self {
            if count > left.len() / size_of::<T>() {
                return self.require(false);
            }
            values.resize(count, T::zeroed());
        }
        self.bytes(bytemuck::cast_slice_mut(values));
    }

    pub fn json<T: Serialize + DeserializeOwned>(&mut self, value: &mut T) {
        let mut text = serde_json::to_vec(value).unwrap_or_default();
        self.list(&mut text);
        if self.is_restoring() {
            match serde_json::from_slice(&text) {
                Ok(saved) => *value = saved,
                Err(_) => self.require(false),
            }
        }
    }

    /// A value that comes or goes. `blank` makes one of the right sizes.
    pub fn optional<T: CheckpointState>(&mut self, value: &mut Option<T>, blank: impl FnOnce() -> T) {
        let mut present = value.is_some();
        present.transfer(self);
        if present {
            value.get_or_insert_with(blank).transfer(self);
        } else {
            *value = None;
        }
    }
}

macro_rules! numbers {
    ($($number:ty),+) => {
        $(impl CheckpointState for $number {
            fn transfer(&mut self, codec: &mut Codec<'_>) {
                codec.bytes(bytemuck::bytes_of_mut(self));
            }
        })+
    };
}

numbers!(u8, u32, u64, usize, f32, f64);

impl CheckpointState for bool {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        let mut byte = u8::from(*self);
        byte.transfer(codec);
        *self = byte != 0;
    }
}

impl<T: CheckpointState> CheckpointState for [T] {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        codec.size(self.len());
        self.iter_mut().for_each(|item| item.transfer(codec));
    }
}

impl<T: CheckpointState, const N: usize> CheckpointState for [T; N] {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.as_mut_slice().transfer(codec);
    }
}

/// Its length is fixed; see [`Codec::list`].
impl<T: CheckpointState> CheckpointState for Vec<T> {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.as_mut_slice().transfer(codec);
    }
}

/// It is always there or never; see [`Codec::optional`].
impl<T: CheckpointState> CheckpointState for Option<T> {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.as_mut_slice().transfer(codec);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq)]
    struct State {
        fixed: Vec<f32>,
        growing: Vec<u64>,
        late: Option<f64>,
    }

    impl CheckpointState for State {
        fn transfer(&mut self, codec: &mut Codec<'_>) {
            self.fixed.transfer(codec);
            codec.list(&mut self.growing);
            codec.optional(&mut self.late, f64::default);
        }
    }

    #[test]
    fn a_state_comes_back_only_into_its_own_sizes() {
        let blank = |size| State { fixed: vec![0.0; size], ..State::default() };
        let mut state = State { fixed: vec![1.0, 2.0], growing: vec![3, 4, 5], late: Some(6.0) };
        let (bytes, mut twin) = (save(&mut state), blank(2));
        assert!(restore(&mut twin, &bytes));
        assert_eq!(twin, state);
        assert!(!restore(&mut blank(3), &bytes));
        assert!(!restore(&mut blank(2), &[&bytes[..], &[0]].concat()));
        assert!((0..bytes.len()).all(|cut| !restore(&mut blank(2), &bytes[..cut])));
    }
}
