//! Dates and times as numbers, and back in the spelling that they came in.

use std::fmt::Write;

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{DateTime, Datelike, NaiveTime, Timelike};
use serde::{Deserialize, Serialize};

use super::{Cell, Moment, MomentKind, Table};
use crate::base::{Message, Result, message};

const SECOND: i128 = 1_000_000_000;
/// A day, an hour, a minute, a second, and its thousandth and millionth.
const UNITS: [i128; 6] = [86_400 * SECOND, 3600 * SECOND, 60 * SECOND, SECOND, 1_000_000, 1000];
const DATES: [&str; 19] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%d-%b-%y",
    "%d-%b-%Y",
];
const TIMES: [&str; 4] = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
/// A spelling is given up once it has failed on so many more cells than the best.
const PATIENCE: usize = 8;

/// Which comes first in a date such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// How a column's numbers stand for dates or times: as so many units since 1970, or since midnight.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calendar {
    kind: MomentKind,
    /// In nanoseconds.
    unit: std::num::NonZeroU64,
    /// As `strftime` takes it; `None` is ISO 8601.
    spelling: Option<String>,
}

fn read(cell: &Cell<'_>, spelling: Option<&str>) -> Option<Moment> {
    let (text, mut parsed) = (cell.level(), Parsed::new());
    let spelling = match (cell, spelling) {
        (&Cell::Moment(moment), _) => return Some(moment),
        (_, None) => return Moment::parse(&text),
        (_, Some(spelling)) => spelling,
    };
    parse(&mut parsed, &text, StrftimeItems::new(spelling)).ok()?;
    let (date, time) = (parsed.to_naive_date().ok(), parsed.to_naive_time().ok());
    let kind = match (date, time) {
        (Some(date), _) if date.year() < 1000 || text.len() < 6 => return None,
        (Some(_), Some(_)) => MomentKind::Local,
        (Some(_), None) if !spelling.contains(':') => MomentKind::Date,
        (None, Some(_)) if !spelling.contains('d') => MomentKind::Time,
        _ => return None,
    };
    let stamp = date.unwrap_or(DateTime::UNIX_EPOCH.date_naive()).and_time(time.unwrap_or(NaiveTime::MIN));
    Some(Moment {
        nanoseconds: i128::from(stamp.and_utc().timestamp()) * SECOND + i128::from(stamp.nanosecond()),
        kind,
    })
}

fn write(moment: Moment, spelling: Option<&str>) -> String {
    let mut text = String::new();
    let seconds = i64::try_from(moment.nanoseconds.div_euclid(SECOND)).ok();
    let stamp = seconds
        .and_then(|seconds| DateTime::from_timestamp(seconds, moment.nanoseconds.rem_euclid(SECOND) as u32));
    let written = stamp
        .zip(spelling)
        .is_some_and(|(stamp, spelling)| write!(text, "{}", stamp.format(spelling)).is_ok());
    if written { text } else { moment.to_string() }
}

impl Calendar {
    /// The date or time that a value stands for.
    pub fn moment(&self, value: f64) -> Moment {
        Moment {
            nanoseconds: (value.round() as i128).saturating_mul(self.unit.get().into()),
            kind: self.kind,
        }
    }

    /// That, as the column spelled its own.
    pub fn spell(&self, value: f64) -> String {
        write(self.moment(value), self.spelling.as_deref())
    }

    /// The value of a cell in the column's spelling, or in ISO 8601.
    pub fn value(&self, cell: &Cell<'_>) -> Option<f64> {
        let moment = read(cell, self.spelling.as_deref()).or_else(|| read(cell, None))?;
        let unit = i128::from(self.unit.get());
        ((moment.kind == MomentKind::Time) == (self.kind == MomentKind::Time)).then(|| {
            moment.nanoseconds.div_euclid(unit) as f64
                + moment.nanoseconds.rem_euclid(unit) as f64 / unit as f64
        })
    }

    /// The same numbers, for a column that is spelled as `other` is.
    pub(super) fn spelled_as(&self, other: Self) -> Self {
        Self { spelling: other.spelling, ..self.clone() }
    }
}

/// A spelling, and how it has fared on a column's cells.
struct Trial {
    spelling: Option<String>,
    failures: usize,
    /// Cells that it would write back otherwise.
    misspelled: usize,
    /// The coarsest of the [`UNITS`] that every cell is a multiple of.
    unit: usize,
    kind: Option<MomentKind>,
    /// A hash of what it has read.
    readings: i128,
}

impl Trial {
    fn all() -> Vec<Self> {
        let with_times = |date: &str| Vec::from_iter(TIMES.iter().map(|time| format!("{date} {time}")));
        let iso = TIMES[..2]
            .iter()
            .map(|time| format!("{}T{time}", DATES[0]))
            .chain([format!("{}T{}Z", DATES[0], TIMES[1])]);
        let padded = DATES
            .iter()
            .chain(&TIMES)
            .map(|&own| own.to_owned())
            .chain(DATES.into_iter().flat_map(with_times))
            .chain(iso);
        let bare = |own: &String| {
            ["d", "m", "H", "I"]
                .iter()
                .fold(own.clone(), |own, field| own.replace(&format!("%{field}"), &format!("%-{field}")))
        };
        let spellings = padded.flat_map(|own| [Some(own.clone()), Some(bare(&own))]);
        let trial =
            |spelling| Self { spelling, failures: 0, misspelled: 0, unit: 0, kind: None, readings: 0 };
        [None].into_iter().chain(spellings).map(trial).collect()
    }

    fn add(&mut self, cell: &Cell<'_>, is_early: bool) {
        let Some(moment) = read(cell, self.spelling.as_deref()) else {
            self.failures += 1;
            return;
        };
        self.misspelled += usize::from(is_early && write(moment, self.spelling.as_deref()) != cell.level());
        self.unit = (self.unit..UNITS.len())
            .find(|&unit| moment.nanoseconds % UNITS[unit] == 0)
            .unwrap_or(UNITS.len() - 1);
        // pandas has no type for days, and stores them as midnights.
        let is_day = moment.kind == MomentKind::Local && self.unit == 0 && cell.text().is_none();
        let kind = if is_day { MomentKind::Date } else { moment.kind };
        self.kind = self.kind.filter(|&kind| kind != MomentKind::Date).or(Some(kind));
        self.readings = self.readings.wrapping_mul(31).wrapping_add(moment.nanoseconds);
    }

    fn order(&self) -> Option<DateOrder> {
        match self.spelling.as_ref()?.trim_start_matches(['%', '-']).chars().next()? {
            'd' => Some(DateOrder::DayFirst),
            'm' => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

impl Table {
    /// How a column spells its dates or times, if most of its cells are such. `like` settles whether days or months come
    /// first, where neither the cells nor the options do.
    pub(super) fn calendar(&self, column: usize, like: Option<&Calendar>) -> Result<Option<Calendar>> {
        const EARLY: usize = 200;
        let (mut trials, mut count, mut first) = (Trial::all(), 0, None);
        self.each_row(&[column], &mut |place, cells| {
            let cell = &cells[column];
            if self.missing.is_null(cell) || cell.text().is_some_and(|text| self.missing.is_marker(text)) {
                return Ok(());
            }
            first.get_or_insert_with(|| (place, cell.clone().into_owned()));
            count += 1;
            trials.iter_mut().for_each(|trial| trial.add(cell, count <= EARLY));
            let fewest = trials.iter().map(|trial| trial.failures).min().unwrap_or(0);
            trials.retain(|trial| {
                trial.failures <= fewest + PATIENCE && trial.failures <= PATIENCE + count / 2
            });
            if count == EARLY {
                trials.sort_by_key(|trial| (trial.failures, trial.misspelled));
                let mut seen = std::collections::HashSet::new();
                trials.retain(|trial| {
                    seen.insert((
                        trial.readings,
                        trial.order().filter(|_| cell.text().is_some()).map(|order| order as u8),
                    ))
                });
            }
            Ok(())
        })?;
        let is_like = |trial: &Trial| like.is_some_and(|like| like.spelling == trial.spelling);
        let is_asked = |trial: &Trial| self.dates.is_some() && trial.order() == self.dates;
        trials.retain(|trial| 2 * trial.failures < count);
        trials.sort_by_key(|trial| (trial.failures, !is_asked(trial), !is_like(trial), trial.misspelled));
        let Some(best) = trials.first() else { return Ok(None) };
        let rivals = |other: &Trial| {
            other.failures == best.failures
                && other.readings != best.readings
                && other.order() != best.order()
        };
        if let (true, false, Some((place, cell))) =
            (trials.iter().any(rivals), is_asked(best) || is_like(best), first)
        {
            let [day, month] = ["day-first", "month-first"].map(|order| Message::setting_to("dates", order));
            return Err(self.bad_cell(
                place,
                column,
                &cell,
                message!["may have its day or its month first: pass ", day, " or ", month],
            ));
        }
        let calendar = |kind| {
            Some(Calendar {
                kind,
                unit: (UNITS[best.unit] as u64).try_into().ok()?,
                spelling: best.spelling.clone(),
            })
        };
        Ok(best.kind.and_then(calendar))
    }
}
