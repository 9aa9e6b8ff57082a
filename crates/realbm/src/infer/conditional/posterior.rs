//! One row with missing cells: the density of its known cells, and the posterior of the others.

use std::f64::consts::TAU;

use super::guess::{Guess, moments, totals};
use super::particles::Particles;
use super::subspace::Subspace;
use super::{Effort, Joint};
use crate::base::{Context, Error, Result};
use crate::data::coding::{Coded, Coding, Gaps};
use crate::data::preprocess::Preprocessor;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix};

/// A row farther out, in standard deviations, is brought in to here so that f32 holds its energy.
const FARTHEST: f64 = 1e8;
/// A point with less weight changes no mean, and may be too far out to map back to the data's units.
const NEGLIGIBLE: f64 = 1e-7;

/// Further tiles of draws that are tried, for those that break a rule.
const MOST_REDRAWS: u64 = 8;

pub struct Posterior<'a> {
    preprocessor: &'a Preprocessor,
    row: Vec<f64>,
    /// The real part, with NaN where it is not known.
    numbers: Vec<f64>,
    subspace: Subspace<'a>,
    particles: Particles,
    /// What the row was divided by to bring it within reach; nearly always 1.
    excess: f64,
    /// Of the known cells, in the data's units, before the network's log Z is taken off.
    pub log_density: f64,
}

/// One of the points in a tile, whose missing entries of u are `cells`.
#[derive(Clone, Copy)]
struct Point<'a> {
    points: &'a Matrix,
    cells: &'a Matrix,
    lane: usize,
}

impl<'a> Joint<'a> {
    /// The posterior of the NaN cells and the fillers of `row`, which is in the data's units and has no infinity.
    pub fn given(self, row: &[f64], effort: Effort, seed: u64, context: &Context) -> Result<Posterior<'a>> {
        let (Self { preprocessor, network }, mut coded) = (self, Coded::default());
        let Preprocessor { standardizer, coding, .. } = preprocessor;
        coding.encode(row, Gaps::AreUnknown, &mut coded);
        let (numbers, log_aside) = (coded.numbers.clone(), coded.log_aside);
        let known = || numbers.iter().copied().enumerate().filter(|(_, value)| !value.is_nan());
        known().for_each(|(entry, x)| {
            coded.numbers[entry] = standardizer.forward(entry, x).clamp(f64::MIN, f64::MAX)
        });
        let excess = coded.numbers.iter().fold(FARTHEST, |most, value| value.abs().max(most)) / FARTHEST;
        coded.numbers.iter_mut().for_each(|value| *value /= excess);

        let subspace = Subspace::new(network, &preprocessor.basis, coding, coded);
        let particles = subspace.explore(effort, seed, context)?;
        let log_density = particles.log_mass + preprocessor.log_determinant()
            - 0.5 * (numbers.len() - preprocessor.dim) as f64 * TAU.ln()
            + known().map(|(entry, x)| standardizer.log_slope(entry, x)).sum::<f64>()
            + log_aside;
        if log_density.is_nan() {
            return Err(Error::data("the model's energy overflows here"));
        }
        let log_density = (log_density * excess * excess).clamp(-1e300, 1e300);
        Ok(Posterior { preprocessor, row: row.to_vec(), numbers, subspace, particles, excess, log_density })
    }
}

impl Posterior<'_> {
    fn coding(&self) -> &Coding {
        &self.preprocessor.coding
    }

    /// The columns of the missing cells, ascending.
    fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.row.len()).filter(|&column| self.row[column].is_nan())
    }

    fn standard(&self, Point { cells, lane, .. }: Point<'_>, entry: usize) -> f64 {
        self.subspace
            .missing
            .binary_search(&entry)
            .map_or(f64::NAN, |at| f64::from(cells[at][lane]) * self.excess)
    }

    fn number(&self, point: Point<'_>, entry: usize) -> f64 {
        self.preprocessor.standardizer.backward(entry, self.standard(point, entry)).clamp(f64::MIN, f64::MAX)
    }

    fn cell(&self, point: Point<'_>, column: usize, number: impl FnOnce(usize) -> f64) -> f64 {
        self.coding().cell(column, &|unit| self.subspace.level(point.points, point.lane, unit), number)
    }

    /// `value` at each point that counts, with its weight.
    fn weighted(&self, value: impl Fn(Point<'_>) -> f64) -> Vec<(f64, f64)> {
        let mut found = Vec::with_capacity(self.particles.weights.len());
        for (points, weights) in self.particles.tiles.iter().zip(self.particles.weights.chunks(LANES)) {
            let (cells, counted) =
                (&self.subspace.cells(points), weights.iter().enumerate().filter(|own| *own.1 > NEGLIGIBLE));
            found.extend(counted.map(|(lane, &weight)| (value(Point { points, cells, lane }), weight)));
        }
        found.retain(|own| !own.0.is_nan());
        let total: f64 = found.iter().map(|own| own.1).sum();
        found.iter_mut().for_each(|own| own.1 /= total);
        found
    }

    /// Legal values of a missing cell that share its posterior, with their chances. There are none if it can only be a gap.
    pub fn values(&self, column: usize) -> Vec<(f64, f64)> {
        let legal = |point: Point<'_>, entry| {
            self.preprocessor.standardizer.legalise(entry, self.number(point, entry))
        };
        self.weighted(|point| self.cell(point, column, |entry| legal(point, entry)))
    }

    /// One for each missing cell. A rough effort leaves out the mean and spread.
    pub fn guesses(&self, effort: Effort) -> Vec<Guess> {
        let of =
            |each: Vec<(f64, f64)>| moments(each.into_iter().map(|(value, weight)| ((value, 0.0), weight)));
        let guess = |column: usize| {
            let (mean, spread) =
                if effort == Effort::Fine { of(self.values(column)) } else { (f64::NAN, 0.0) };
            let listed = |point: Point<'_>| self.cell(point, column, |_| f64::INFINITY);
            let standard = |entry| {
                of(self.weighted(|point| {
                    if listed(point).is_infinite() { self.standard(point, entry) } else { f64::NAN }
                }))
            };
            let mut chances = if self.coding().values(column).is_empty() {
                Vec::new()
            } else {
                totals(self.weighted(listed))
            };
            chances.retain(|own| own.0.is_finite());
            Guess {
                column,
                mean,
                spread,
                standard: self.coding().entry(column).map_or((f64::NAN, 0.0), standard),
                chances,
            }
        };
        self.missing().map(guess).collect()
    }

    /// 32 near-independent completions of the row, with values that the columns can hold and that keep the rules.
    pub fn draws(&self, seed: u64) -> Vec<f64> {
        let (mut kept, is_free) = (Vec::new(), &|column: usize| self.row[column].is_nan());
        let (wanted, given) = (LANES * self.row.len(), self.coding().breaches(&self.row, Gaps::AreUnknown));
        for attempt in 0..=MOST_REDRAWS {
            let points = &self
                .subspace
                .draw(&self.particles, if attempt == 0 { seed } else { derive_seed(seed, attempt) });
            let cells = &self.subspace.cells(points);
            for point in (0..LANES).map(|lane| Point { points, cells, lane }) {
                let mut row = self.row.clone();
                self.missing().for_each(|column| {
                    row[column] = self.cell(point, column, |entry| self.number(point, entry))
                });
                if self.preprocessor.settle(&mut row, is_free) > given {
                    if attempt < MOST_REDRAWS {
                        continue;
                    }
                    self.preprocessor.mend(&mut row, is_free);
                }
                kept.extend(row);
            }
            if kept.len() >= wanted {
                break;
            }
        }
        kept.truncate(wanted);
        kept
    }

    /// Completions that share the posterior evenly, to average a function over. Each is a real part and then levels,
    /// as a [direct](Coding::direct) coding takes them.
    pub fn completions(&self) -> Vec<f64> {
        let (tiles, mut out) = (if self.subspace.is_filler { 2 } else { 16 }, Vec::new());
        for tile in 0..tiles {
            let positions =
                std::array::from_fn(|lane| ((tile * LANES + lane) as f64 + 0.5) / (tiles * LANES) as f64);
            let points = &self.particles.points_at(positions);
            let cells = &self.subspace.cells(points);
            for lane in 0..LANES {
                let number = |(entry, &x): (usize, &f64)| {
                    if x.is_nan() { self.number(Point { points, cells, lane }, entry) } else { x }
                };
                out.extend(self.numbers.iter().enumerate().map(number));
                out.extend(
                    (0..self.coding().shares().len())
                        .map(|unit| f64::from(self.subspace.level(points, lane, unit))),
                );
            }
        }
        out
    }
}
