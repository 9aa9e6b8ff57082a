//! Whether the normaliser is finite at every image size.

use std::f64::consts::{PI, TAU};

use faer::c64;

use super::definition::Definition;
use super::geometry::Geometry;
use crate::energy::{ROUNDING, Validity, Verdict, Witness, uncovered_share};
use crate::kernels::linalg::{Mat64, dot, eigen};

/// Multiply-adds that the grid of frequencies may take, and that the search on one image may.
const BUDGET: usize = 400_000_000;
const SEARCH_ROUNDS: usize = 24;

impl Definition {
    pub fn validity(&self) -> Validity {
        let (bound, peak) = self.spectral_bound();
        let margin = 1.0 - bound;
        let witness = if margin > ROUNDING { None } else { self.search(peak) };
        let verdict = match witness {
            Some(_) => Verdict::Invalid,
            None if margin > ROUNDING => Verdict::Valid,
            None => Verdict::Unknown,
        };
        Validity { verdict, margin, witness }
    }

    /// `ρ/α`: the weight of the part of a unit's `wwᵀ` that its own penalty does not cover.
    fn uncovered(&self, unit: usize) -> f64 {
        let (weights, penalty) = self.kernels(unit);
        uncovered_share(weights.iter().copied().zip(penalty.iter().copied()), self.slab_precision[unit])
    }

    /// A bound over all frequencies on the largest eigenvalue of `β^−½ (Σ ρ ŵŵᴴ/α) β^−½`, and where it peaks.
    /// A stride or a border only removes units, so the bound holds for them too.
    fn spectral_bound(&self) -> (f64, [f64; 2]) {
        let Geometry { kernel, channels, .. } = self.geometry;
        let scaled = |(unit, share): (usize, f64)| {
            let weights = self.kernels(unit).0.iter().zip(self.precision.iter().cycle());
            weights.map(move |(w, beta)| w * (share / beta).sqrt())
        };
        let shares = (0..self.units()).map(|unit| (unit, self.uncovered(unit)));
        let kernels: Vec<f64> = shares.filter(|(_, share)| *share > 0.0).flat_map(scaled).collect();
        if kernels.is_empty() {
            return (0.0, [0.0; 2]);
        }
        let affordable = (BUDGET / (2 * kernels.len() / kernel)).isqrt();
        let points = affordable.clamp(8 * (kernel - 1), 64 * (kernel - 1)).max(1);
        let angle = |step: usize| TAU * (step % points) as f64 / points as f64;
        let turns: Vec<c64> = (0..points).map(|step| c64::cis(angle(step))).collect();
        let (mut highest, mut peak, mut spectra) = (0.0, [0.0; 2], Vec::new());
        // A real kernel's spectrum at −ω mirrors that at ω, so half the grid will do.
        for across in 0..=points / 2 {
            let rows = transform_lines(&kernels, kernel, channels, |x| turns[x * across % points]);
            for down in 0..points {
                spectra.clear();
                spectra.extend(transform_lines(&rows, kernel, channels, |y| turns[y * down % points]));
                // The trace bounds the largest eigenvalue, and is far cheaper.
                if spectra.iter().map(c64::norm_sqr).sum::<f64>() > highest {
                    let value = largest_eigenvalue(&spectra, channels);
                    if value > highest {
                        (highest, peak) = (value, [angle(down), angle(across)]);
                    }
                }
            }
        }
        // A trigonometric polynomial can rise only this far between the points of the grid.
        (highest / (PI * (kernel - 1) as f64 / points as f64).cos().powi(2), peak)
    }

    /// Look for a witness on ever larger square images, from a wave at `peak` and from the strongest kernel.
    fn search(&self, peak: [f64; 2]) -> Option<Witness> {
        let Geometry { kernel, channels, stride, .. } = self.geometry;
        let strength = |unit| self.uncovered(unit) * dot(self.kernels(unit).0, self.kernels(unit).0);
        let strongest = (0..self.units()).max_by(|&a, &b| strength(a).total_cmp(&strength(b)))?;
        let sides = (0..8).map(|doubling| (kernel << doubling).next_multiple_of(stride));
        let cost = |side: usize| (side / stride).pow(2) * self.weights.len() * SEARCH_ROUNDS;
        let affordable =
            sides.enumerate().take_while(|&(index, side)| index == 0 || cost(side) <= 4 * BUDGET);
        affordable.into_iter().find_map(|(_, side)| {
            let places = || {
                (0..side * side * channels)
                    .map(|at| (at / channels / side, at / channels % side, at % channels))
            };
            let wave = places().map(|(y, x, channel)| {
                (peak[0] * y as f64 + peak[1] * x as f64 + channel as f64 + 0.5).cos()
            });
            let stamp = places().map(|(y, x, channel)| match y.max(x) < kernel {
                true => self.kernels(strongest).0[(y * kernel + x) * channels + channel],
                false => 0.0,
            });
            self.descend(side, wave.collect()).or_else(|| self.descend(side, stamp.collect()))
        })
    }

    /// Alternate between the spikes that weaken a direction, and a power step toward their weakest direction.
    fn descend(&self, side: usize, mut direction: Vec<f64>) -> Option<Witness> {
        for _ in 0..SEARCH_ROUNDS {
            let length = Some(dot(&direction, &direction).sqrt()).filter(|length| length.is_normal())?;
            direction.iter_mut().for_each(|entry| *entry /= length);
            let mut diagonal: Vec<f64> =
                self.precision.iter().copied().cycle().take(direction.len()).collect();
            let (mut pull, mut spikes) = (vec![0.0; direction.len()], Vec::new());
            self.geometry.for_each_window([side; 2], |_, places| {
                for (unit, alpha) in self.slab_precision.iter().enumerate() {
                    let ((along, added), (weights, penalty)) =
                        (self.respond(unit, &direction, places), self.kernels(unit));
                    spikes.push(along * along / alpha > added);
                    if spikes[spikes.len() - 1] {
                        for ((&at, w), phi) in places.iter().zip(weights).zip(penalty) {
                            pull[at] += w * along / alpha;
                            diagonal[at] += phi;
                        }
                    }
                }
            });
            let kept: f64 =
                direction.iter().zip(&diagonal).map(|(entry, precision)| entry * entry * precision).sum();
            let eigenvalue = kept - dot(&pull, &direction);
            if eigenvalue <= ROUNDING * kept {
                return Some(Witness { spikes, direction, eigenvalue });
            }
            direction = pull.iter().zip(&diagonal).map(|(pull, precision)| pull / precision).collect();
        }
        None
    }
}

/// One Fourier coefficient for each channel of each line of `length` pixels.
fn transform_lines<T: Copy>(
    lines: &[T],
    length: usize,
    channels: usize,
    turn: impl Fn(usize) -> c64,
) -> Vec<c64>
where
    c64: std::ops::Mul<T, Output = c64>,
{
    let turns: Vec<c64> = (0..length).map(turn).collect();
    let coefficient = |line: &[T], channel| {
        turns
            .iter()
            .zip(line.chunks(channels))
            .map(|(&turn, pixel): (_, &[T])| -> c64 {
                let value: T = pixel[channel];
                turn * value
            })
            .sum::<c64>()
    };
    let coefficient = &coefficient;
    lines
        .chunks(length * channels)
        .flat_map(|line| (0..channels).map(move |channel: usize| coefficient(line, channel)))
        .collect()
}

/// Of `Σ vvᴴ` over the vectors v in `spectra`, by way of the real matrix of twice its size.
fn largest_eigenvalue(spectra: &[c64], channels: usize) -> f64 {
    let matrix = Mat64::from_fn(2 * channels, 2 * channels, |row, col| {
        let sum: c64 = spectra.chunks(channels).map(|v| v[row % channels] * v[col % channels].conj()).sum();
        [[sum.re, -sum.im], [sum.im, sum.re]][row / channels][col / channels]
    });
    eigen(matrix.as_ref()).map_or(f64::MAX, |(values, _)| values[values.len() - 1])
}
