//! Which of an image's floats are black and white.

/// Noise takes floats outside the 0 to 1 scale, but few this far.
const NEAR: std::ops::RangeInclusive<f32> = -3.0..=4.0;
/// A few hot pixels do not make another scale.
const MOST_FAR: f64 = 0.01;

/// Told from one image's values alone, so that it reads the same in any company.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// From 0 to 1.
    Unit,
    /// The levels of an 8-bit or 16-bit image, perhaps with fractions and noise.
    Levels(u32),
    /// Their own range.
    Own { black: f64, span: f64 },
}

impl Scale {
    pub fn of(values: &[f32]) -> Self {
        let (low, high) =
            values.iter().fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        let far = || values.iter().filter(|value| !NEAR.contains(value)).count();
        if high > 1.0 && are_levels(values, 1 << 16) {
            Self::Levels(if high < 256.0 { 1 << 8 } else { 1 << 16 })
        } else if far() as f64 <= MOST_FAR * values.len() as f64 {
            Self::Unit
        } else if low > -128.0 && (64.0..384.0).contains(&high) {
            Self::Levels(1 << 8)
        } else {
            Self::Own {
                black: low.into(),
                span: if high > low { f64::from(high) - f64::from(low) } else { 1.0 },
            }
        }
    }

    /// From black to white.
    pub fn span(self) -> f64 {
        match self {
            Self::Unit => 1.0,
            Self::Levels(levels) => levels.into(),
            Self::Own { span, .. } => span,
        }
    }

    /// A value on the 0 to 1 scale.
    pub fn shade(self, value: f32) -> f32 {
        match self {
            Self::Unit => value,
            Self::Levels(levels) => (value + 0.5) / levels as f32,
            Self::Own { black, span } => ((f64::from(value) - black) / span) as f32,
        }
    }
}

/// Whether all are whole numbers from 0 to below `levels`.
pub fn are_levels(values: &[f32], levels: u32) -> bool {
    values.iter().all(|&value| (0.0..levels as f32).contains(&value) && value == value as u32 as f32)
}
