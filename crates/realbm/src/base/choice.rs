//! What the library decided for the user.

use serde::{Deserialize, Serialize};

/// One automatic choice of a fit, with its reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// What was decided, such as `sampler`.
    pub topic: String,
    /// The outcome.
    pub chosen: String,
    /// Why, with the figure at which the outcome would change.
    pub reason: String,
}

impl Choice {
    pub(crate) fn new(topic: &str, chosen: impl ToString, reason: impl ToString) -> Self {
        Self { topic: topic.to_owned(), chosen: chosen.to_string(), reason: reason.to_string() }
    }
}
