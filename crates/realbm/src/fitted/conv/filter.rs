//! Filters whose log gain is a table over a block's frequencies, applied to an image of any size.
//!
//! The gain is even along each axis. So a filter is diagonal in Hartley's basis for a periodic image, and in the
//! cosine basis for one that is mirrored at its borders, and its determinant is the product of its gains.

use std::f64::consts::PI;
use std::sync::Arc;

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlannerScalar};

use crate::base::Border;
use crate::data::picture::{Picture, Size};
use crate::kernels::linalg::Mat64;

/// The change between a line of pixels and its waves. There and back multiplies by the line's length.
struct Waves {
    fourier: Arc<dyn Fft<f64>>,
    /// For cosines, each wave's turn by half a pixel.
    turns: Option<Vec<Complex64>>,
    buffer: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl Waves {
    fn new(length: usize, border: Border) -> Self {
        let turn = |wave| Complex64::cis(-PI * wave as f64 / (2 * length) as f64);
        let turns: Option<Vec<_>> = (border == Border::Valid).then(|| (0..length).map(turn).collect());
        let fourier =
            FftPlannerScalar::new().plan_fft_forward(if turns.is_some() { 2 * length } else { length });
        let [buffer, scratch] =
            [fourier.len(), fourier.get_inplace_scratch_len()].map(|size| vec![Complex64::ZERO; size]);
        Self { fourier, turns, buffer, scratch }
    }

    /// Change the line that `values` starts with, whose entries are `step` apart.
    fn change(&mut self, values: &mut [f64], step: usize, to_waves: bool) {
        let length = self.turns.as_ref().map_or(self.buffer.len(), Vec::len);
        self.buffer.fill(Complex64::ZERO);
        for (at, (entry, &value)) in
            self.buffer[..length].iter_mut().zip(values.iter().step_by(step)).enumerate()
        {
            *entry = match &self.turns {
                Some(turns) if !to_waves && at > 0 => turns[at] * (2.0 * value),
                _ => value.into(),
            };
        }
        self.fourier.process_with_scratch(&mut self.buffer, &mut self.scratch);
        for (at, (entry, value)) in
            self.buffer[..length].iter().zip(values.iter_mut().step_by(step)).enumerate()
        {
            *value = match &self.turns {
                Some(turns) if to_waves => (entry * turns[at]).re,
                Some(_) => entry.re,
                None => entry.re - entry.im,
            };
        }
    }
}

/// Each wave's frequency, from 0 to 1.
fn frequencies(length: usize, border: Border) -> Vec<f64> {
    let half_cycles =
        |wave: usize| if border == Border::Periodic { 2 * wave.min(length - wave) } else { wave };
    (0..length).map(|wave| half_cycles(wave) as f64 / length as f64).collect()
}

/// A table over a block's frequencies, read between its entries.
fn interpolate(table: &Mat64, down: f64, across: f64) -> f64 {
    let last = table.nrows() - 1;
    let neighbours = |frequency: f64| {
        let place = frequency * table.nrows() as f64;
        [((place as usize).min(last), 1.0 - place.fract()), ((place as usize + 1).min(last), place.fract())]
    };
    let line = |row| neighbours(across).iter().map(|&(col, weight)| weight * table[(row, col)]).sum::<f64>();
    neighbours(down).iter().map(|&(row, weight)| weight * line(row)).sum()
}

/// The log gain of each wave in each channel, in the order of an image's values.
fn log_gains(tables: &[Mat64], size: Size, border: Border) -> impl Iterator<Item = f64> {
    let [down, across] = size.map(|side| frequencies(side, border));
    (0..size[0] * size[1]).flat_map(move |wave| {
        let (down, across) = (down[wave / size[1]], across[wave % size[1]]);
        tables.iter().map(move |table| interpolate(table, down, across))
    })
}

/// Multiply each channel's spectrum by `exp(power · table)`.
pub fn filter(image: &mut Picture<f64>, tables: &[Mat64], power: f64, border: Border) {
    let ([height, width], channels) = (image.size, tables.len());
    let [mut down, mut across] = image.size.map(|side| Waves::new(side, border));
    let mut change = |values: &mut [f64], to_waves: bool| {
        for row in values.chunks_mut(width * channels) {
            (0..channels).for_each(|channel| across.change(&mut row[channel..], channels, to_waves));
        }
        (0..width * channels).for_each(|first| down.change(&mut values[first..], width * channels, to_waves));
    };
    change(&mut image.values, true);
    for (wave, log_gain) in image.values.iter_mut().zip(log_gains(tables, [height, width], border)) {
        *wave *= (power * log_gain).exp() / (height * width) as f64;
    }
    change(&mut image.values, false);
}

pub fn log_determinant(tables: &[Mat64], size: Size, border: Border) -> f64 {
    log_gains(tables, size, border).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_is_multiplied_by_its_own_gain() {
        let tables = [0.1, -0.2].map(|slope| Mat64::from_fn(4, 4, |y, x| slope * (1 + y + 3 * x) as f64));
        // Half a cycle every two pixels down, and every four across: entry (2, 1) of each table.
        let value = |at: usize| {
            let (y, x) = ((at / 2 / 8) as f64 + 0.5, (at / 2 % 8) as f64 + 0.5);
            (PI * y / 2.0).cos() * (PI * x / 4.0).cos()
        };
        for border in [Border::Valid, Border::Periodic] {
            let mut image = Picture { size: [12, 8], values: (0..12 * 8 * 2).map(value).collect() };
            filter(&mut image, &tables, 0.5, border);
            for (at, found) in image.values.into_iter().enumerate() {
                let expected = value(at) * (0.5 * tables[at % 2][(2, 1)]).exp();
                assert!((found - expected).abs() < 1e-12, "{border}: {found} against {expected}");
            }
        }
    }
}
