//! Fitting a mixture by stochastic EM, in [`Rounds`]: deal each row to a part that is drawn from its posterior, then
//! train each part further on its own rows.
//!
//! Every step is a pure function of the state and some rows, and the state holds no rows. [`fit`] runs the steps on
//! this machine's threads, and the Python package runs the same ones as Dask tasks.

mod clusters;
mod counting;
mod dealing;
mod ending;
mod fit;
mod pace;
mod rival;
mod rounds;
mod space;
mod start;
mod state;
mod steadying;

pub use dealing::Pile;
pub use fit::fit;
pub use rounds::{Rounds, Trained, Watched};
