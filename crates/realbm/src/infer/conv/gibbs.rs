//! Block Gibbs, equations 20.51 to 20.53. Given the spikes and slabs the pixels are independent.
//!
//! At an inverse temperature λ, W and μ are scaled by √λ, and b, c and Φ by λ, while β moves from the base precision.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::data::picture::{Picture, Size};
use crate::energy::conv::network::{Network, Penalty, Responses, Unwrapped, vectors};
use crate::energy::conv::stamps::{self, PIECE};
use crate::kernels::{LANES, Lanes, Matrix, Random, vectorized};

/// Standard normals, one at a time.
struct Normals {
    random: Random,
    ready: [Lanes; 8],
    used: usize,
}

impl Normals {
    const AT_ONCE: usize = 8 * LANES;

    fn new(seed: u64, stream: u64) -> Self {
        Self { random: Random::new(seed, stream), ready: [Lanes::ZERO; 8], used: Self::AT_ONCE }
    }

    #[inline(always)]
    fn next(&mut self) -> f32 {
        if self.used >= Self::AT_ONCE {
            self.random.fill_normal(&mut self.ready);
            self.used = 0;
        }
        self.used += 1;
        self.ready[(self.used - 1) / LANES].0[(self.used - 1) % LANES]
    }
}

/// The pixels' energy given the units: `½ precision z² − pull z` for each value.
struct Field {
    pull: Vec<f32>,
    precision: Vec<f32>,
}

impl Field {
    fn draw(&self, size: Size, seed: u64) -> Picture {
        let mut z = noise(size, self.pull.len() / (size[0] * size[1]), seed);
        for ((z, pull), precision) in z.values.iter_mut().zip(&self.pull).zip(&self.precision) {
            *z = (pull + *z * precision.sqrt()) / precision;
        }
        z
    }
}

/// How the spikes are set.
#[derive(Clone, Copy)]
enum Spikes<'a> {
    /// With this seed, and the slabs too.
    Drawn(u64),
    Expected,
    /// By position, then unit.
    Given(&'a [f32]),
}

/// What a band of units adds to the field, over the unwrapped rows that it sees.
struct Band {
    top: usize,
    field: Field,
    /// The fall in these units' free energy from an earlier λ.
    gain: f64,
}

/// Independent standard normal pixels.
pub fn noise(size: Size, channels: usize, seed: u64) -> Picture {
    let mut normals = Normals::new(seed, u64::MAX);
    Picture { size, values: (0..size[0] * size[1] * channels).map(|_| normals.next()).collect() }
}

/// Turn logits into drawn spikes, or with no generator into their probabilities.
fn settle_spikes(logits: &mut Matrix, lambda: f32, random: Option<&mut Random>) {
    match random {
        Some(random) => vectorized!(s => for logit in logits.lanes_mut() {
            logit.set(random.bernoulli(logit.get(s) * lambda));
        }),
        None => vectorized!(s => for logit in logits.lanes_mut() {
            logit.set((logit.get(s) * lambda).sigmoid());
        }),
    }
}

/// A bit for each lane that is above zero.
#[inline(always)]
fn positive<S: Simd>(simd: S, lanes: &Lanes) -> u64 {
    let values = lanes.get(simd);
    values.0.simd_gt(0.0).to_bitmask() | values.1.simd_gt(0.0).to_bitmask() << (LANES / 2)
}

impl Network {
    /// Draw the units and then the pixels, once.
    pub fn sweep(&self, z: &mut Picture, seed: u64) {
        self.anneal(z, 1.0, 1.0, seed);
    }

    /// Sweep at `lambda`. Gives the fall in free energy, before the sweep, from the λ `earlier`.
    pub fn anneal(&self, z: &mut Picture, earlier: f32, lambda: f32, seed: u64) -> f64 {
        let (field, mut gain) = self.field(z, earlier, lambda, Spikes::Drawn(seed));
        if earlier != lambda {
            gain += self.visible_energy(z, earlier) - self.visible_energy(z, lambda);
        }
        *z = field.draw(z.size, seed);
        gain
    }

    /// A sweep's new pixels, and the precision that each had given the units.
    pub fn sweep_from(&self, z: &Picture, seed: u64) -> (Picture, Vec<f32>) {
        let field = self.field(z, 1.0, 1.0, Spikes::Drawn(seed)).0;
        (field.draw(z.size, seed), field.precision)
    }

    /// `−∇F`: the force on the pixels, with the units at their means.
    pub fn force(&self, z: &Picture) -> Picture {
        self.force_under(z, Spikes::Expected)
    }

    /// The force given the `spikes`, with the slabs integrated out.
    pub fn force_given(&self, z: &Picture, spikes: &[f32]) -> Picture {
        self.force_under(z, Spikes::Given(spikes))
    }

    fn force_under(&self, z: &Picture, spikes: Spikes<'_>) -> Picture {
        let Field { pull, precision } = self.field(z, 1.0, 1.0, spikes).0;
        let values =
            z.values.iter().zip(pull).zip(precision).map(|((z, pull), precision)| pull - precision * z);
        Picture { size: z.size, values: values.collect() }
    }

    /// The field of the units, and their share of the gain.
    fn field(&self, z: &Picture, earlier: f32, lambda: f32, how: Spikes<'_>) -> (Field, f64) {
        let image = Unwrapped::new(z, self.geometry);
        let bands = image.map_bands(|rows| self.band(&image, rows, earlier, lambda, how));
        let everywhere = |pixel: Vec<f32>| pixel.repeat(z.size[0] * z.size[1]);
        let blend = |beta: &f32| (1.0 - lambda) * self.base_precision + lambda * beta;
        let mut field = Field {
            pull: everywhere(self.visible_bias.iter().map(|bias| lambda * bias).collect()),
            precision: everywhere(self.precision.iter().map(blend).collect()),
        };
        let line = z.size[1] * self.geometry.channels;
        for band in &bands {
            for (whole, part) in
                [(&mut field.pull, &band.field.pull), (&mut field.precision, &band.field.precision)]
            {
                for (y, unwrapped) in (band.top..).zip(part[..part.len() - PIECE].chunks(image.pitch)) {
                    for lap in unwrapped.chunks(line) {
                        add(&mut whole[y % z.size[0] * line..], lap);
                    }
                }
            }
        }
        (field, bands.iter().map(|band| band.gain).sum())
    }

    fn band(
        &self,
        image: &Unwrapped,
        rows: Range<usize>,
        earlier: f32,
        lambda: f32,
        how: Spikes<'_>,
    ) -> Band {
        let (geometry, first) = (self.geometry, rows.start);
        let blank = vec![0.0; geometry.reach(rows.len()) * image.pitch + PIECE];
        let field = Field { pull: blank.clone(), precision: blank };
        let mut band = Band { top: first * geometry.stride, field, gain: 0.0 };
        let mut normals =
            if let Spikes::Drawn(seed) = how { Some(Normals::new(seed, first as u64)) } else { None };
        let offsets = stamps::offsets(geometry, image.pitch);
        let (mut drives, mut gates, mut boxes) = (Vec::new(), Vec::new(), vec![0.0; image.positions[1]]);
        let (means, spread) = (&self.slab_mean[0], lambda.sqrt());

        self.for_each_row(image, rows, |row, responses| {
            if earlier != lambda {
                band.gain += responses.free_energy(earlier) - responses.free_energy(lambda);
            }
            let Responses { along, logits: spikes, .. } = responses;
            if let Spikes::Given(all) = how {
                let own = all.chunks_exact(self.units()).skip(row * boxes.len()).take(boxes.len());
                own.enumerate().for_each(|(position, own)| spikes[position].copy_from_slice(own));
            } else {
                settle_spikes(spikes, lambda, normals.as_mut().map(|normals| &mut normals.random));
            }
            let top = (row - first) * geometry.stride * image.pitch;
            vectorized!(s => for (position, total) in boxes.iter_mut().enumerate() {
                let (on, along, corner) = (&spikes[position], &along[position], top + position * image.step());
                drives.clear();
                gates.clear();
                for (vector, lanes) in spikes.row_lanes(position)[..vectors(spikes)].iter().enumerate() {
                    let mut bits = positive(s, lanes) & ((1 << LANES.min(on.len() - vector * LANES)) - 1);
                    while bits != 0 {
                        let unit = vector * LANES + bits.trailing_zeros() as usize;
                        let noise = match &mut normals {
                            Some(normals) => spread * normals.next(),
                            None => 0.0,
                        };
                        drives.push((unit, on[unit] * (lambda * (means[unit] + along[unit]) + noise)));
                        gates.push((unit, on[unit] * lambda));
                        bits &= bits - 1;
                    }
                }
                *total = 0.0;
                if drives.is_empty() {
                    continue;
                }
                self.weights.stamps.add(s, &drives, &offsets, &mut band.field.pull[corner..]);
                match &self.penalty {
                    Penalty::Uniform(phi) => *total = gates.iter().map(|&(unit, gate)| gate * phi[0][unit]).sum(),
                    Penalty::Full(bank) => bank.stamps.add(s, &gates, &offsets, &mut band.field.precision[corner..]),
                }
            });
            spread_boxes(image, &boxes, &mut band.field.precision[top..]);
        });
        band
    }
}

/// Add each position's number to every value in its window, for the row of positions that `out` starts with.
fn spread_boxes(image: &Unwrapped, boxes: &[f32], out: &mut [f32]) {
    let (geometry, mut pixels) = (image.geometry, vec![0.0; image.pitch / image.geometry.channels]);
    for shift in 0..geometry.kernel {
        match geometry.stride {
            1 => add(&mut pixels[shift..], boxes),
            stride => {
                pixels[shift..].iter_mut().step_by(stride).zip(boxes).for_each(|(sum, part)| *sum += part)
            }
        }
    }
    let line: Vec<f32> = pixels.iter().flat_map(|&sum| std::iter::repeat_n(sum, geometry.channels)).collect();
    out.chunks_mut(image.pitch).take(geometry.kernel).for_each(|out| add(out, &line));
}

#[inline(always)]
fn add(sums: &mut [f32], parts: &[f32]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}
