//! Random variates, with a xoshiro128+ stream in each lane.

use std::f32::consts::PI;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use super::linalg::{Mat64, orthonormal_columns};
use super::{Lanes, Matrix, Wide, vectorized};
use crate::base::state::checkpoint_state;

/// The generator of cold paths. Unlike `StdRng`, its stream is the same in every release.
pub type ScalarRandom = Xoshiro256PlusPlus;

/// A well-mixed seed for stream number `stream` of `seed`; also a hash of the pair.
pub fn derive_seed(seed: u64, stream: u64) -> u64 {
    let mix = |value| SplitMix64::seed_from_u64(value).next_u64();
    mix(mix(seed) ^ stream)
}

pub fn scalar_random(seed: u64, stream: u64) -> ScalarRandom {
    ScalarRandom::seed_from_u64(derive_seed(seed, stream))
}

/// Random orthogonal matrices, stacked, so that every direction is covered evenly.
pub fn orthogonal_rows(rows: usize, dim: usize, random: &mut ScalarRandom) -> Matrix {
    let blocks: Vec<_> = (0..rows.div_ceil(dim))
        .map(|block| {
            let count = dim.min(rows - block * dim);
            orthonormal_columns(
                Mat64::from_fn(dim, count, |_, _| random.sample(rand_distr::StandardNormal)).as_ref(),
            )
        })
        .collect();
    Matrix::from_fn(rows, dim, |row, col| blocks[row / dim][(col, row % dim)] as f32)
}

/// 32 independent streams.
#[derive(Debug, Clone)]
#[repr(C, align(64))]
pub struct Random {
    /// By half, word of state, and lane.
    state: [[[u32; 16]; 4]; 2],
}

checkpoint_state!(Random: state);

impl Random {
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut source = scalar_random(seed, stream);
        let mut state = [[[0; 16]; 4]; 2];
        state.as_flattened_mut().as_flattened_mut().fill_with(|| source.next_u32());
        Self { state }
    }

    #[inline(always)]
    fn uniform_half<S: Simd>(&mut self, simd: S, half: usize) -> f32x16<S> {
        let state = &mut self.state[half];
        let (a, b) = (u32x16::load_array_ref(simd, &state[0]), u32x16::load_array_ref(simd, &state[1]));
        let (c, d) = (u32x16::load_array_ref(simd, &state[2]), u32x16::load_array_ref(simd, &state[3]));
        let (third, fourth) = (c ^ a, d ^ b);
        (a ^ fourth).store_array(&mut state[0]);
        (b ^ third).store_array(&mut state[1]);
        (third ^ (b << 9u32)).store_array(&mut state[2]);
        ((fourth << 11u32) | (fourth >> 21u32)).store_array(&mut state[3]);
        // The top bits are the good ones. An odd numerator keeps clear of 0 and 1.
        let odd: i32x16<S> = (((a + d) >> 8u32) | 1).bitcast();
        odd.to_float::<f32x16<S>>() * (1.0 / (1 << 24) as f32)
    }

    /// Uniform strictly between 0 and 1.
    #[inline(always)]
    pub fn uniform<S: Simd>(&mut self, simd: S) -> Wide<S> {
        Wide(self.uniform_half(simd, 0), self.uniform_half(simd, 1))
    }

    /// 1 with probability `sigmoid(logit)`, else 0.
    #[inline(always)]
    pub fn bernoulli<S: Simd>(&mut self, logit: Wide<S>) -> Wide<S> {
        (self.uniform(logit.simd()) * logit.reciprocal_sigmoid()).if_below(1.0, 1.0, 0.0)
    }

    /// Two independent standard normals, by Box and Muller's method.
    #[inline(always)]
    pub fn normal_pair<S: Simd>(&mut self, simd: S) -> (Wide<S>, Wide<S>) {
        let radius = (self.uniform(simd).ln() * -2.0).sqrt();
        // The series are short over half the angle; the double-angle rules do the rest.
        let half_angle = self.uniform(simd).mul_add(PI, -PI / 2.0);
        let square = half_angle.square();
        let sine = half_angle
            * square.polynomial([
                -1.0 / 39_916_800.0,
                1.0 / 362_880.0,
                -1.0 / 5040.0,
                1.0 / 120.0,
                -1.0 / 6.0,
                1.0,
            ]);
        let cosine =
            square.polynomial([-1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);
        (radius * sine * (cosine + cosine), radius * sine.square().mul_add(-2.0, 1.0))
    }

    /// Gamma with rate 1, by Marsaglia and Tsang's method. Never below about 1e-18.
    #[inline(always)]
    pub fn gamma<S: Simd>(&mut self, simd: S, shape: f32) -> Wide<S> {
        let offset = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
        let spread = (9.0 * offset).sqrt().recip();
        let mut draw = Wide::splat(simd, -1.0);
        // Each round fails a lane less than once in 400, so the bound only matters for a NaN shape.
        for _ in 0..16 {
            let (first, second) = self.normal_pair(simd);
            for normal in [first, second] {
                let root = normal.mul_add(spread, 1.0).max(1e-9);
                let cube = root.square() * root;
                let log_ratio = (cube.ln() - cube + 1.0).mul_add(offset, normal.square() * 0.5);
                let candidate = self.uniform(simd).if_below(log_ratio.exp(), cube * offset, -1.0);
                draw = draw.if_below(0.0, candidate, draw);
            }
            if !draw.any_below(0.0) {
                break;
            }
        }
        if shape < 1.0 {
            draw = draw * (self.uniform(simd).ln() * shape.max(1e-30).recip()).max(-41.0).exp();
        }
        draw.max(1e-18)
    }

    pub fn fill_normal(&mut self, out: &mut [Lanes]) {
        vectorized!(s => for pair in out.chunks_mut(2) {
            let (first, second) = self.normal_pair(s);
            pair[0].set(first);
            if let Some(last) = pair.get_mut(1) {
                last.set(second);
            }
        });
    }

    pub fn uniform_lanes(&mut self) -> Lanes {
        vectorized!(s => self.uniform(s).to_lanes())
    }

    /// The Metropolis decision in each lane, as 1 or 0. A NaN ratio is a rejection.
    pub fn accept(&mut self, log_ratio: &Lanes) -> Lanes {
        vectorized!(s => self.uniform(s).ln().if_below(log_ratio.get(s), 1.0, 0.0).to_lanes())
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::Xoshiro128Plus;

    use super::*;
    use crate::kernels::LANES;
    use crate::kernels::lanes::testing::at_every_level;

    fn draws(mut next: impl FnMut() -> Lanes) -> Vec<f64> {
        (0..4000).flat_map(|_| next().0).map(f64::from).collect()
    }

    /// Kolmogorov's test; a correct generator fails it less than once in a million seeds.
    fn assert_follows(mut draws: Vec<f64>, cdf: impl Fn(f64) -> f64) {
        draws.sort_by(f64::total_cmp);
        let count = draws.len() as f64;
        let errors = draws.iter().enumerate().map(|(rank, &x)| (cdf(x) - rank as f64 / count).abs());
        let distance = errors.fold(0.0, f64::max) * count.sqrt();
        assert!(distance < 2.7, "Kolmogorov distance {distance}");
    }

    #[test]
    fn each_lane_is_the_scalar_generator() {
        at_every_level(|| {
            let mut random = Random::new(1, 2);
            let words = random.state[1].map(|word| word[3]);
            let mut scalar = Xoshiro128Plus::from_seed(bytemuck::cast(words.map(u32::to_le_bytes)));
            for _ in 0..100 {
                let expected = ((scalar.next_u32() >> 8) | 1) as f32 / (1 << 24) as f32;
                assert_eq!(random.uniform_lanes().0[LANES / 2 + 3], expected);
            }
        });
    }

    #[test]
    fn normals_are_normal_and_independent() {
        at_every_level(|| {
            let mut random = Random::new(3, 0);
            for (a, b) in [(1.0, 0.0), (0.0, 1.0), (0.6, 0.8)] {
                let mixed = draws(|| {
                    let mut pair = [Lanes::ZERO; 2];
                    random.fill_normal(&mut pair);
                    Lanes::from_fn(|lane| a * pair[0].0[lane] + b * pair[1].0[lane])
                });
                assert_follows(mixed, |x| 0.5 * libm::erfc(-x / 2f64.sqrt()));
            }
        });
    }

    #[test]
    fn gammas_follow_their_distributions() {
        at_every_level(|| {
            let mut random = Random::new(4, 0);
            let mut gammas = |shape: f32| draws(|| vectorized!(s => random.gamma(s, shape).to_lanes()));
            assert_follows(gammas(0.5), |x| libm::erf(x.sqrt()));
            assert_follows(gammas(1.0), |x| 1.0 - (-x).exp());
            assert_follows(gammas(3.0), |x| 1.0 - (-x).exp() * (1.0 + x + x * x / 2.0));
            assert!(gammas(1e-6).iter().all(|&x| x > 0.0 && x.is_finite()));
        });
    }
}
