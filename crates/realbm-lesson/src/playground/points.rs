//! The playground's two columns of data: made or read, then split and framed.

use std::collections::HashSet;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::pasted;
use super::shapes::Shape;
use crate::density::Window;
use crate::geometry::Point;
use crate::problem::{Problem, Reply};

const MADE_POINTS: usize = 1500;
const FEWEST_POINTS: usize = 20;
const MOST_POINTS: usize = 5000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    data: Data,
    pub seed: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Data {
    Shape(Shape),
    /// Drawn with the pointer, inside the standard window.
    Drawn(Vec<Point>),
    /// Two columns, as pasted.
    Text(String),
}

#[derive(Serialize)]
pub struct Points {
    pub train: Vec<Point>,
    pub held_out: Vec<Point>,
    pub window: Window,
    /// What was passed over in pasted text.
    notices: Vec<String>,
}

impl Source {
    pub fn points(&self) -> Reply<Points> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed.into());
        let mut notices = Vec::new();
        let mut train = match &self.data {
            Data::Shape(shape) => (0..MADE_POINTS).map(|_| shape.draw(&mut random)).collect(),
            Data::Drawn(points) => points.clone(),
            Data::Text(text) => pasted::read(text, &mut notices)?,
        };
        if !(FEWEST_POINTS..=MOST_POINTS).contains(&train.len()) {
            let count = train.len();
            return Err(Problem::bad_value(format!(
                "the playground needs from {FEWEST_POINTS} to {MOST_POINTS} points, and has {count}"
            )));
        }
        let window = match self.data {
            Data::Text(_) => Window { x: span(&train, 0)?, y: span(&train, 1)? },
            _ => Window::STANDARD,
        };
        train.shuffle(&mut random);
        let held_out = hold_out(&mut train);
        Ok(Points { train, held_out, window, notices })
    }
}

/// Take away a fifth of the distinct points. Copies go together, or held-out nats would reward learning by heart.
fn hold_out(points: &mut Vec<Point>) -> Vec<Point> {
    let mut seen = HashSet::new();
    let distinct: Vec<Point> =
        points.iter().copied().filter(|point| seen.insert(point.map(f64::to_bits))).collect();
    let taken = &distinct[..distinct.len().div_ceil(5)];
    points.extract_if(.., |point| taken.contains(point)).collect()
}

/// A column's range, with a margin.
fn span(points: &[Point], column: usize) -> Reply<[f64; 2]> {
    let values = || points.iter().map(|point| point[column]);
    let (low, high) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
    let margin = 0.15 * (high - low);
    if !margin.is_normal() {
        let problem = if margin.is_finite() { "has one value only" } else { "spans too wide a range" };
        return Err(Problem::bad_value(format!(
            "column {} {problem}, so it has no density to draw",
            column + 1
        )));
    }
    Ok([low - margin, high + margin])
}
