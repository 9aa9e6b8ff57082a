//! What every other folder speaks in: errors, limits, settings, and the context of a long call.

mod categories;
mod cgroup;
mod checkpoint_file;
mod choice;
mod clock;
mod context;
mod error;
mod legal;
pub mod limits;
mod message;
mod params;
mod parts;
pub mod settings;
pub mod state;

pub use categories::Categories;
pub use checkpoint_file::CheckpointFile;
pub use choice::Choice;
pub use clock::{Clock, set_clock};
pub use context::{Context, Event};
pub use error::{Error, Result};
pub use legal::Legal;
pub use message::{ColumnRef, Message, RowRef, Vocabulary};
pub use params::{Array, Params};
pub use parts::Parts;
pub use settings::{Border, Form, Kind, Method, Precision, Sampler, Settings, TakenAs};

pub(crate) use crate::message;
