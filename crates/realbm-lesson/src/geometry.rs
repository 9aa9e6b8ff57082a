//! Vectors, ellipses and axes in the plane.

use serde::Serialize;

use super::problem::{Reply, within};

pub type Point = [f64; 2];

/// The vector that the settings `<name>_angle`, in degrees, and `<name>_length` describe.
pub fn vector(name: &str, angle: f64, length: f64) -> Reply<Point> {
    let (sin, cos) = within(&format!("{name}_angle"), angle, -180.0..=180.0)?.to_radians().sin_cos();
    let length = within(&format!("{name}_length"), length, 0.0..=4.0)?;
    Ok([length * cos, length * sin])
}

pub fn points(values: &[f64]) -> Vec<Point> {
    values.as_chunks().0.to_vec()
}

/// `count` evenly spaced numbers, ends included.
pub fn spaced([low, high]: [f64; 2], count: usize) -> Vec<f64> {
    (0..count).map(|index| low + (high - low) * index as f64 / (count - 1) as f64).collect()
}

/// The eigen-decomposition of a symmetric 2×2 matrix.
pub struct Axes {
    pub largest: f64,
    pub smallest: f64,
    /// Of the largest eigenvalue's vector, in radians.
    pub angle: f64,
}

impl Axes {
    pub fn of(matrix: &[f64]) -> Self {
        let (middle, half_gap) = ((matrix[0] + matrix[3]) / 2.0, (matrix[0] - matrix[3]) / 2.0);
        let radius = half_gap.hypot(matrix[1]);
        Self { largest: middle + radius, smallest: middle - radius, angle: matrix[1].atan2(half_gap) / 2.0 }
    }

    pub fn smallest_direction(&self) -> Point {
        [-self.angle.sin(), self.angle.cos()]
    }
}

/// A Gaussian's contour at one standard deviation.
#[derive(Serialize)]
pub struct Ellipse {
    pub centre: Point,
    pub long: f64,
    pub short: f64,
    /// Of the long axis, in degrees from −90 to 90.
    pub angle: f64,
}

impl Ellipse {
    pub fn of(gaussian: &realbm::Gaussian) -> Self {
        let axes = Axes::of(&gaussian.covariance);
        Self {
            centre: [gaussian.mean[0], gaussian.mean[1]],
            long: axes.largest.sqrt(),
            short: axes.smallest.max(0.0).sqrt(),
            angle: axes.angle.to_degrees(),
        }
    }
}
