//! Part 4: the book's count of operations, and the times that `realbm cost` measures.

use std::sync::{Mutex, PoisonError};

use realbm::{Context, cost};
use serde::{Deserialize, Serialize};

use crate::problem::{Problem, Reply, within};

const MOST_DIM: usize = 3_000_000;
/// The round figure that turns operations into seconds, and lets both share a chart.
const OPERATIONS_A_SECOND: f64 = 1e10;
const SECONDS_EACH: f64 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub dim: usize,
}

impl Default for Scene {
    fn default() -> Self {
        Self { dim: 64 }
    }
}

#[derive(Serialize)]
pub struct Estimate {
    chosen: Count,
    /// The counts at the least and the greatest dimension; on logarithmic axes a straight line joins them.
    ends: [Count; 2],
    operations_a_second: f64,
    measurable_dims: Vec<usize>,
}

#[derive(Serialize)]
pub struct Count {
    dim: usize,
    pub dense: f64,
    diagonal: f64,
    pub ratio: f64,
    pub dense_seconds: f64,
    diagonal_seconds: f64,
}

impl Count {
    pub fn at(dim: usize) -> Self {
        let (dense, diagonal) = ((dim as f64).powi(3), dim as f64);
        Self {
            dim,
            dense,
            diagonal,
            ratio: dense / diagonal,
            dense_seconds: dense / OPERATIONS_A_SECOND,
            diagonal_seconds: diagonal / OPERATIONS_A_SECOND,
        }
    }
}

impl Scene {
    pub fn estimate(&self) -> Reply<Estimate> {
        Ok(Estimate {
            chosen: Count::at(within("dim", self.dim, 1..=MOST_DIM)?),
            ends: [1, MOST_DIM].map(Count::at),
            operations_a_second: OPERATIONS_A_SECOND,
            measurable_dims: cost::DIMS.to_vec(),
        })
    }
}

/// Lets one measurement run at a time: two would slow each other.
#[derive(Default)]
pub struct Bench(Mutex<()>);

impl Bench {
    pub fn measure(&self, scene: &Scene, ctx: &Context) -> Reply<Vec<cost::Row>> {
        if !cost::DIMS.contains(&scene.dim) {
            return Err(Problem::bad_value(format!(
                "dim must be one of {:?}, not {}",
                cost::DIMS,
                scene.dim
            )));
        }
        let _alone = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        ctx.check()?;
        Ok(cost::measure(&[scene.dim], SECONDS_EACH, ctx)?)
    }
}
