//! Vector exp, log, sigmoid and softplus, good to a few units in the last place.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::{Sums, Wide};

/// Logits beyond this are cut, which keeps products of probabilities clear of slow subnormal numbers.
const LOGIT_LIMIT: f32 = 40.0;

#[inline(always)]
fn power_of_two<S: Simd>(shifted: f32x16<S>) -> f32x16<S> {
    ((shifted.bitcast::<i32x16<S>>() + 127) << 23u32).bitcast()
}

/// `x = 2^exponent * mantissa` with the mantissa between √½ and √2.
#[inline(always)]
fn split<S: Simd>(x: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23u32;
    (exponent.to_float(), (bits - (exponent << 23u32)).bitcast())
}

impl<S: Simd> Wide<S> {
    /// The polynomial with these coefficients, highest power first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut value = Self::splat(self.simd(), coefficients[0]);
        for &coefficient in &coefficients[1..] {
            value = value.mul_add(self, coefficient);
        }
        value
    }

    /// For arguments within ±87.
    #[inline(always)]
    fn exp_in_range(self) -> Self {
        // Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
        const ROUND: f32 = 12_582_912.0;
        const LN_2_HIGH: f32 = 355.0 / 512.0;
        const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
        let shifted = self.mul_add(LOG2_E, ROUND);
        let whole = shifted - ROUND;
        let rest = whole.mul_add(-LN_2_LOW, whole.mul_add(-LN_2_HIGH, self));
        let series = rest.polynomial([1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
        series * Self(power_of_two(shifted.0), power_of_two(shifted.1))
    }

    /// `e^x`, with x cut to ±87.
    #[inline(always)]
    pub fn exp(self) -> Self {
        self.max(-87.0).min(87.0).exp_in_range()
    }

    /// The logarithm of positive, normal numbers.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let (low, high) = (split(self.0), split(self.1));
        let (exponent, mantissa) = (Self(low.0, high.0), Self(low.1, high.1));
        // log m = 2 atanh((m − 1)/(m + 1))
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let series = ratio.square().polynomial([2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
        exponent.mul_add(LN_2, ratio * series)
    }

    /// `1 / sigmoid(x)`.
    #[inline(always)]
    pub fn reciprocal_sigmoid(self) -> Self {
        (-self).max(-LOGIT_LIMIT).min(LOGIT_LIMIT).exp_in_range() + 1.0
    }

    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        self.reciprocal_sigmoid().recip()
    }
}

/// Subtract `Σ softplus(logit(unit))` from `total`.
///
/// `softplus(a) = max(a, 0) + log(1 + e^−|a|)`, and 16 units share one logarithm of a product.
#[inline(always)]
pub fn subtract_softplus<S: Simd>(simd: S, units: usize, total: &mut Sums, logit: impl Fn(usize) -> Wide<S>) {
    const SHARED: usize = 16;
    let mut sums = *total;
    for first in (0..units).step_by(SHARED) {
        let mut product = Wide::splat(simd, 1.0);
        for unit in first..units.min(first + SHARED) {
            let against = -logit(unit);
            sums.add(against.min(0.0));
            product = product.mul_add((-against.abs()).max(-LOGIT_LIMIT).exp_in_range(), product);
        }
        sums.add(-product.ln());
    }
    *total = sums;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::LANES;
    use crate::kernels::Lanes;
    use crate::kernels::lanes::testing::at_every_level;
    use crate::kernels::vectorized;

    fn sweep(low: f32, high: f32) -> impl Iterator<Item = Lanes> {
        let at = move |index: usize| low + (high - low) * index as f32 / (500 * LANES) as f32;
        (0..500).map(move |block| Lanes::from_fn(|lane| at(block * LANES + lane)))
    }

    fn assert_matches(x: Lanes, got: Lanes, exact: impl Fn(f64) -> f64) {
        for (x, got) in x.0.into_iter().zip(got.0) {
            let exact = exact(x.into());
            assert!((f64::from(got) - exact).abs() <= 6e-7 * exact.abs(), "at {x}: {got} against {exact}");
        }
    }

    #[test]
    fn vector_functions_match_scalar_ones() {
        at_every_level(|| {
            for x in sweep(-86.0, 86.0) {
                let powers = vectorized!(s => x.get(s).exp().to_lanes());
                assert_matches(x, powers, f64::exp);
                assert_matches(powers, vectorized!(s => powers.get(s).ln().to_lanes()), f64::ln);
            }
            for x in sweep(-39.0, 100.0) {
                assert_matches(x, vectorized!(s => x.get(s).sigmoid().to_lanes()), |x| {
                    1.0 / (1.0 + (-x).exp())
                });
            }
        });
    }

    #[test]
    fn softplus_sums_match_scalar_ones() {
        at_every_level(|| {
            let logits: Vec<Lanes> = sweep(-60.0, 60.0).step_by(7).collect();
            let mut total = Sums::default();
            vectorized!(s => subtract_softplus(s, logits.len(), &mut total, |unit| logits[unit].get(s)));
            for lane in 0..LANES {
                let exact: f64 = logits.iter().map(|logit| f64::from(logit.0[lane]).exp().ln_1p()).sum();
                assert!((total.0[lane] + exact).abs() < 3e-6, "{} against {exact}", -total.0[lane]);
            }
        });
    }
}
