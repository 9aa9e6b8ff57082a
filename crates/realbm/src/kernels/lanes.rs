//! 32 floats in memory and in registers, and the choice of instruction set at run time.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, f64x8};

/// Rows or chains worked at once. It is the same on every machine, so that work splits the same way.
pub const LANES: usize = 32;

/// The best instruction set that this processor has.
#[inline]
pub fn level() -> Level {
    static BEST: LazyLock<Level> = LazyLock::new(Level::new);
    #[cfg(test)]
    if let Some(level) = testing::FORCED.get() {
        return level;
    }
    *BEST
}

/// Compile `$body` for AVX-512, AVX2, NEON and the portable baseline, and run the best.
/// Whatever it calls with vectors must be `#[inline(always)]`, closures too.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {{
        let level = $crate::kernels::lanes::level();
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some(token), ..) => $crate::kernels::vectorized!(@with token, $simd => $body),
            (_, Some(token), _) => $crate::kernels::vectorized!(@with token, $simd => $body),
            (.., Some(token)) => $crate::kernels::vectorized!(@with token, $simd => $body),
            _ => unreachable!("SSE2 is part of x86-64"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
    (@with $token:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize($token, #[inline(always)] || {
            let $simd = $token;
            $body
        })
    };
}
pub(crate) use vectorized;

/// One value per lane, in memory.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    pub const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    pub fn from_fn(value: impl FnMut(usize) -> f32) -> Self {
        Self(std::array::from_fn(value))
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> Wide<S> {
        Wide(self.half(simd, 0), self.half(simd, 1))
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, value: Wide<S>) {
        self.set_half(0, value.0);
        self.set_half(1, value.1);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, value: Wide<S>) {
        self.set(self.get(value.simd()) + value);
    }

    #[inline(always)]
    pub fn half<S: Simd>(&self, simd: S, half: usize) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0.as_chunks().0[half])
    }

    #[inline(always)]
    pub fn set_half<S: Simd>(&mut self, half: usize, value: f32x16<S>) {
        value.store_array(&mut self.0.as_chunks_mut().0[half]);
    }
}

/// `bound` where `value` is NaN, as x86 has it. NEON's and WebAssembly's own would give NaN, so a clamp would not hold.
#[inline(always)]
pub fn larger<S: Simd>(value: f32x16<S>, bound: f32x16<S>) -> f32x16<S> {
    if cfg!(target_arch = "x86_64") { value.max(bound) } else { value.simd_gt(bound).select(value, bound) }
}

#[inline(always)]
fn smaller<S: Simd>(value: f32x16<S>, bound: f32x16<S>) -> f32x16<S> {
    if cfg!(target_arch = "x86_64") { value.min(bound) } else { value.simd_lt(bound).select(value, bound) }
}

/// One value per lane, in registers.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(pub f32x16<S>, pub f32x16<S>);

/// Either operand of [`Wide`] arithmetic: a vector, or a number for every lane.
pub trait Operand<S: Simd>: Copy {
    fn widen(self, simd: S) -> Wide<S>;
}

impl<S: Simd> Operand<S> for f32 {
    #[inline(always)]
    fn widen(self, simd: S) -> Wide<S> {
        Wide::splat(simd, self)
    }
}

impl<S: Simd> Operand<S> for Wide<S> {
    #[inline(always)]
    fn widen(self, _: S) -> Wide<S> {
        self
    }
}

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        let half = f32x16::splat(simd, value);
        Self(half, half)
    }

    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.simd
    }

    #[inline(always)]
    pub fn to_lanes(self) -> Lanes {
        let mut lanes = Lanes::ZERO;
        lanes.set(self);
        lanes
    }

    /// `self * factor + term`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S>, term: impl Operand<S>) -> Self {
        let (factor, term) = (factor.widen(self.simd()), term.widen(self.simd()));
        Self(self.0.mul_add(factor.0, term.0), self.1.mul_add(factor.1, term.1))
    }

    #[inline(always)]
    pub fn max(self, other: impl Operand<S>) -> Self {
        let other = other.widen(self.simd());
        Self(larger(self.0, other.0), larger(self.1, other.1))
    }

    #[inline(always)]
    pub fn min(self, other: impl Operand<S>) -> Self {
        let other = other.widen(self.simd());
        Self(smaller(self.0, other.0), smaller(self.1, other.1))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs(), self.1.abs())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt(), self.1.sqrt())
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::splat(self.simd(), 1.0) / self
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        self * self
    }

    /// `yes` in the lanes where `self < limit`, and `no` in the others, NaN among them.
    #[inline(always)]
    pub fn if_below(self, limit: impl Operand<S>, yes: impl Operand<S>, no: impl Operand<S>) -> Self {
        let simd = self.simd();
        let (limit, yes, no) = (limit.widen(simd), yes.widen(simd), no.widen(simd));
        Self(self.0.simd_lt(limit.0).select(yes.0, no.0), self.1.simd_lt(limit.1).select(yes.1, no.1))
    }

    /// Whether any lane is below `limit`.
    #[inline(always)]
    pub fn any_below(self, limit: f32) -> bool {
        self.0.simd_lt(limit).any_true() | self.1.simd_lt(limit).any_true()
    }

    /// The sum over the lanes.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        (self.0 + self.1).reduce_sum()
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),+) => {$(
        impl<S: Simd, T: Operand<S>> $operator<T> for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.widen(self.simd());
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )+};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> AddAssign for Wide<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

/// One running sum per lane, in f64.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Sums(pub [f64; LANES]);

impl Sums {
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, value: Wide<S>) {
        let simd = value.simd();
        let ((a, b), (c, d)) = (simd.widen_f32x16(value.0), simd.widen_f32x16(value.1));
        for (sums, part) in self.0.as_chunks_mut().0.iter_mut().zip([a, b, c, d]) {
            (f64x8::load_array_ref(simd, sums) + part).store_array(sums);
        }
    }
}

#[cfg(test)]
pub mod testing {
    use std::cell::Cell;

    use fearless_simd::Level;
    #[cfg(target_arch = "x86_64")]
    use fearless_simd::Simd;

    thread_local!(pub static FORCED: Cell<Option<Level>> = const { Cell::new(None) });

    /// Run `check` on this thread under each instruction set that the processor has.
    pub fn at_every_level(check: impl Fn()) {
        #[cfg(target_arch = "x86_64")]
        let lower = [Level::new().as_avx2().map(Simd::level), Level::new().as_sse2().map(Simd::level)];
        #[cfg(not(target_arch = "x86_64"))]
        let lower = [Some(Level::baseline())];
        for level in lower.into_iter().flatten().chain([Level::new()]) {
            FORCED.set(Some(level));
            check();
        }
        FORCED.set(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clamp_gives_nan_its_bound_on_every_processor() {
        testing::at_every_level(|| {
            let given = Lanes::from_fn(|lane| [f32::NAN, -3.0, 3.0, f32::INFINITY][lane % 4]);
            let (above, below) =
                vectorized!(s => (given.get(s).max(1.0).to_lanes(), given.get(s).min(1.0).to_lanes()));
            assert_eq!(above, Lanes::from_fn(|lane| [1.0, 1.0, 3.0, f32::INFINITY][lane % 4]));
            assert_eq!(below, Lanes::from_fn(|lane| [1.0, -3.0, 1.0, 1.0][lane % 4]));
        });
    }
}
