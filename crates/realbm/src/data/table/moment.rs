//! Dates and times, to the nanosecond.

use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

const SECOND: i128 = 1_000_000_000;

/// What a [`Moment`] tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MomentKind {
    /// A day.
    Date,
    /// A time of day, or a length of time.
    Time,
    /// A day and a time, in no stated zone.
    Local,
    /// A day and a time in UTC.
    Utc,
}

/// A date, a time or both. It prints in ISO 8601, with every digit that it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    /// Since the start of 1970, or for a time since midnight.
    pub nanoseconds: i128,
    /// What it tells.
    pub kind: MomentKind,
}

impl Moment {
    /// Read ISO 8601, with a `T` or a space before the time.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.replacen(' ', "T", 1);
        let (stamp, kind) = if let Ok(zoned) = DateTime::parse_from_str(&text, "%FT%T%.f %#z") {
            (zoned.naive_utc(), MomentKind::Utc)
        } else if let Ok(local) = text.parse::<NaiveDateTime>() {
            (local, MomentKind::Local)
        } else if let Ok(date) = text.parse::<NaiveDate>() {
            (date.into(), MomentKind::Date)
        } else {
            (DateTime::UNIX_EPOCH.date_naive().and_time(text.parse::<NaiveTime>().ok()?), MomentKind::Time)
        };
        let nanoseconds = i128::from(stamp.and_utc().timestamp()) * SECOND + i128::from(stamp.nanosecond());
        Some(Self { nanoseconds, kind })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut time = self.nanoseconds.unsigned_abs();
        if self.kind == MomentKind::Time {
            out.write_str(if self.nanoseconds < 0 { "-" } else { "" })?;
        } else {
            let seconds = i64::try_from(self.nanoseconds.div_euclid(SECOND)).ok();
            let Some(stamp) = seconds.and_then(|seconds| DateTime::from_timestamp(seconds, 0)) else {
                return write!(out, "{} ns after 1970", self.nanoseconds);
            };
            write!(out, "{}", stamp.date_naive())?;
            if self.kind == MomentKind::Date {
                return Ok(());
            }
            out.write_str(" ")?;
            time = self.nanoseconds.rem_euclid(86_400 * SECOND).unsigned_abs();
        }
        let (seconds, fraction) = (time / SECOND as u128, format!(".{:09}", time % SECOND as u128));
        let fraction = fraction.trim_end_matches("000").trim_end_matches('.');
        let zone = if self.kind == MomentKind::Utc { "+00:00" } else { "" };
        write!(out, "{:02}:{:02}:{:02}{fraction}{zone}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}
