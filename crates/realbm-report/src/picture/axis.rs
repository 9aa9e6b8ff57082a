//! An axis: its range, its ticks and their labels.

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    /// Linear from zero, without ticks: the height of a histogram.
    Height,
    /// Logarithmic, with ticks at powers of 10.
    Log,
    /// Logarithmic, with ticks at powers of 2.
    Doubling,
}

pub(super) struct Axis {
    scale: Scale,
    /// The ends, after the logarithm if there is one.
    low: f64,
    high: f64,
}

impl Scale {
    /// Where a value lies on this scale; not finite if it has no place there.
    pub(super) fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear | Self::Height => value,
            Self::Log => value.log10(),
            Self::Doubling => value.log2(),
        }
    }
}

impl Axis {
    pub fn around(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let places = values.map(|value| scale.apply(value)).filter(|place| place.is_finite());
        let ends = places
            .map(|place| (place, place))
            .reduce(|(low, high), (place, _)| (low.min(place), high.max(place)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let margin = if high - low > 1e-12 * high.abs() {
            0.04 * (high - low)
        } else {
            0.5_f64.max(1e-3 * high.abs())
        };
        Self { scale, low: if scale == Scale::Height { 0.0 } else { low - margin }, high: high + margin }
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn share(&self, value: f64) -> f64 {
        (self.scale.apply(value) - self.low) / (self.high - self.low)
    }

    /// At most about `most` round values, with their labels.
    pub fn ticks(&self, most: f64) -> Vec<(f64, String)> {
        let least_step = (self.high - self.low) / most;
        let decade = 10_f64.powf(least_step.log10().floor());
        let step = match self.scale {
            Scale::Height => return Vec::new(),
            Scale::Linear => {
                decade * [1.0, 2.0, 5.0].into_iter().find(|size| size * decade >= least_step).unwrap_or(10.0)
            }
            Scale::Log | Scale::Doubling => least_step.ceil(),
        };
        let places = ((self.low / step).ceil() as i64..=(self.high / step).floor() as i64)
            .map(|count| count as f64 * step);
        let tick = |place: f64| match self.scale {
            Scale::Log => (10_f64.powf(place), format!("1e{place}")),
            Scale::Doubling => (place.exp2(), short(place.exp2(), 5)),
            _ => (place, short(place, 12)),
        };
        places.map(tick).collect()
    }
}

/// A number rounded to this many significant digits, without needless zeros.
pub fn short(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.0$e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
