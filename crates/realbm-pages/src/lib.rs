//! The lesson's pages. They only draw: every number comes from `realbm-lesson`, on a server or in a worker.

mod site;
mod typeset;

pub use site::{Host, find, static_site};
pub use typeset::typeset;
