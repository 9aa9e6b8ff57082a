//! A noise model in a few figures, and in words.

use std::fmt::{self, Display, Formatter};

use super::Noise;

/// Correlations below this, and ratios of deviations below that, go unsaid.
const NOTABLE: (f64, f64) = (0.1, 1.25);

impl Noise {
    /// The covariance of two channels at one pixel, in the image's own levels.
    fn covariance(&self, a: usize, b: usize) -> f64 {
        let shares = self
            .planes
            .iter()
            .map(|own| f64::from(own.plane.to[a] * own.plane.to[b]) * own.spectra.found.variance());
        shares.sum::<f64>() * (self.range * self.levels).powi(2)
    }

    /// The standard deviation in the image's own levels, as a root mean square over pixels and channels.
    pub fn sigma(&self) -> f64 {
        ((0..self.channels.len()).map(|at| self.covariance(at, at)).sum::<f64>() / self.channels.len() as f64)
            .sqrt()
    }

    /// That of each channel. A grey picture has one.
    pub fn channel_sigmas(&self) -> Vec<f64> {
        (0..self.channels.len()).map(|at| self.covariance(at, at).sqrt()).collect()
    }

    /// That of the darkest part of the image, and that of the brightest.
    pub fn dark_and_bright_sigmas(&self) -> [f64; 2] {
        // A curve's last point lies beyond the image.
        let variance = |at: usize, is_bright: bool| {
            let points = &self.channels[at].curve.0;
            self.covariance(at, at)
                * f64::from(points[usize::from(is_bright) * points.len().saturating_sub(2)][1])
        };
        let count = self.channels.len();
        [false, true].map(|end| ((0..count).map(|at| variance(at, end)).sum::<f64>() / count as f64).sqrt())
    }

    /// The correlation between neighbouring pixels.
    pub fn pixel_correlation(&self) -> f64 {
        let (mut shared, mut whole) = (0.0, f64::MIN_POSITIVE);
        for spectrum in self.planes.iter().map(|own| &own.spectra.found) {
            let near = spectrum.correlations(2);
            shared += spectrum.variance() * near[(0, 1)].midpoint(near[(1, 0)]);
            whole += spectrum.variance();
        }
        shared / whole
    }

    /// The mean correlation between two channels of a pixel, or 0 in a grey picture.
    pub fn channel_correlation(&self) -> f64 {
        let [red, green, blue] = self.channel_sigmas()[..] else { return 0.0 };
        let pairs = [(0, 1, red * green), (1, 2, green * blue), (0, 2, red * blue)];
        pairs.iter().map(|&(a, b, both)| self.covariance(a, b) / both.max(f64::MIN_POSITIVE)).sum::<f64>()
            / 3.0
    }

    /// Whether it was cut off at black, and at white.
    pub fn clipped(&self) -> [bool; 2] {
        let clips = || self.channels.iter().flat_map(|channel| &channel.clips);
        [1.0, -1.0].map(|sign| clips().any(|clip| sign * clip.deviation > 0.0))
    }
}

/// To three digits.
fn short(sigma: f64) -> String {
    match sigma.log10().floor() {
        f64::NEG_INFINITY => "0".to_owned(),
        power @ -5.0..9.0 => format!("{sigma:.*}", (2.0 - power).max(0.0) as usize),
        _ => format!("{sigma:.2e}"),
    }
}

impl Display for Noise {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let differ = |sigmas: &[f64]| sigmas.iter().any(|a| sigmas.iter().any(|b| *a > NOTABLE.1 * b));
        let (channels, ends) = (self.channel_sigmas(), self.dark_and_bright_sigmas());
        let (pixels, colours) = (self.pixel_correlation(), self.channel_correlation());
        let mut parts = vec![format!("standard deviation {}", short(self.sigma()))];
        if let [red, green, blue] = channels[..]
            && differ(&channels)
        {
            parts.push(format!(
                "{} in red, {} in green and {} in blue",
                short(red),
                short(green),
                short(blue)
            ));
        }
        if differ(&ends) {
            parts.push(format!("from {} in the dark to {} in the light", short(ends[0]), short(ends[1])));
        }
        parts.push(match pixels.abs() > NOTABLE.0 {
            true => format!("correlation {pixels:.2} between neighbouring pixels"),
            false => "independent between pixels".to_owned(),
        });
        parts.extend(
            (colours.abs() > NOTABLE.0).then(|| format!("correlation {colours:.2} between channels")),
        );
        let ends = Vec::from_iter(
            ["black", "white"].into_iter().zip(self.clipped()).filter(|end| end.1).map(|end| end.0),
        );
        parts.extend((!ends.is_empty()).then(|| format!("clipped at {}", ends.join(" and "))));
        out.write_str(&parts.join("; "))
    }
}
