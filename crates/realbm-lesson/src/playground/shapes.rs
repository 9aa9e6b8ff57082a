//! The playground's ready-made clouds of points.

use std::f64::consts::TAU;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::Deserialize;

use crate::geometry::Point;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Clusters,
    Ring,
    Cross,
    Funnel,
    Banana,
}

impl Shape {
    pub fn draw(self, random: &mut impl Rng) -> Point {
        let (u, v): (f64, f64) = (random.sample(StandardNormal), random.sample(StandardNormal));
        match self {
            Self::Clusters => {
                let [x, y] = [[-1.8, -1.2], [1.9, -0.8], [-0.1, 1.9]][random.random_range(0..3)];
                [x + 0.45 * u, y + 0.45 * v]
            }
            Self::Ring => {
                let (radius, (sin, cos)) = (2.2 + 0.25 * u, random.random_range(0.0..TAU).sin_cos());
                [radius * cos, radius * sin]
            }
            Self::Cross => {
                let (along, across) = (u, 0.15 * v);
                [along + across, if random.random() { along - across } else { across - along }]
            }
            Self::Funnel => [0.55 * (0.65 * v).exp() * u, 1.2 * v],
            Self::Banana => [1.3 * u, 0.65 * u * u - 1.5 + 0.3 * v],
        }
    }
}
