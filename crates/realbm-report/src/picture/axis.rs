//! An axis: its range, and the labels of its ticks.

use std::ops::Range;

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

impl Scale {
    /// Where a value lies on this scale, if it has a place there.
    pub(super) fn place(self, value: f64) -> Option<f64> {
        let place = match self {
            Self::Linear | Self::Height => value,
            Self::Log => value.log10(),
            Self::Doubling => value.log2(),
        };
        // Two that are farther out may have no finite distance.
        (place.abs() < 1e300).then_some(place)
    }

    pub(super) fn range_around(self, places: impl Iterator<Item = f64>) -> Range<f64> {
        let ends = places
            .map(|place| (place, place))
            .reduce(|(low, high), (place, _)| (low.min(place), high.max(place)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let margin = if high - low > 1e-12 * high.abs() + 1e-290 {
            0.04 * (high - low)
        } else {
            0.5_f64.max(1e-3 * high.abs())
        };
        (if self == Self::Height { 0.0 } else { low - margin })..high + margin
    }

    /// The most ticks in a `range` that has `room` for so many.
    pub(super) fn ticks(self, range: &Range<f64>, room: f64) -> usize {
        match self {
            Self::Height => 0,
            Self::Linear => room.max(3.0) as usize,
            Self::Log | Self::Doubling => room.min((range.end - range.start).ceil()).max(1.0) as usize,
        }
    }

    pub(super) fn label(self, place: f64) -> String {
        match self {
            Self::Linear | Self::Height => short(place, 12),
            Self::Log if (place - place.round()).abs() < 1e-9 => format!("1e{}", place.round() + 0.0),
            Self::Log => short(10_f64.powf(place), 2),
            Self::Doubling => short(place.exp2(), 5),
        }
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
