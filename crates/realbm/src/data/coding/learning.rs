//! Which columns have states, and what those are.

use super::rules::Rules;
use super::{Code, Coding, Gaps, Placeholder, forcing, rounded};
use crate::base::limits::{LEVELS, MODEL_LEVELS};
use crate::base::{Categories, Choice, Context, Error, Message, Result, Settings, TakenAs, message};
use crate::data::preprocess::{Tally, read_finite, spread_over};
use crate::data::{Layout, Rows, Subset};

/// Cells that piles and rules are sought in. Rules are then checked on every row.
const MOST_CELLS: usize = 1 << 20;
/// A number with no more values is a category, given rows enough.
const FEW_VALUES: usize = 20;
const MOST_DECIMALS: u8 = 10;
const MOST_PILES: usize = 4;
/// Shares of the rows that make a pile, between other values and at an end.
const PILE_SHARE: f64 = 0.1;
const END_SHARE: f64 = 0.002;
const FEWEST_PILED: usize = 8;

/// What every row showed of a column.
#[derive(Clone, Default)]
struct Seen {
    /// The distinct values, ascending, with their counts, until there are too many.
    runs: Vec<(f64, usize)>,
    gaps: usize,
    decimals: u8,
}

impl Seen {
    fn add(&mut self, x: f64, most: usize) {
        if x.is_nan() {
            self.gaps += 1;
            return;
        }
        self.decimals = decimals_for(x, self.decimals);
        if self.runs.len() <= most {
            match self.runs.binary_search_by(|run| run.0.total_cmp(&(x + 0.0))) {
                Ok(at) => self.runs[at].1 += 1,
                Err(at) => self.runs.insert(at, (x + 0.0, 1)),
            }
        }
    }
}

/// The fewest decimals, from `least` up, that give `x`; one too many if none do.
fn decimals_for(x: f64, least: u8) -> u8 {
    let suffice = |&decimals: &u8| rounded(x, decimals) == x || f64::from(rounded(x, decimals) as f32) == x;
    (least..=MOST_DECIMALS).find(suffice).unwrap_or(MOST_DECIMALS + 1)
}

/// The values that far more rows have than have those near them, with their shares.
fn piles(Tally { runs, count }: &Tally) -> Vec<(f64, f64)> {
    let is_pile = |&at: &usize| {
        let near = (at.saturating_sub(2)..runs.len().min(at + 3)).filter(|&other| other != at);
        let (own, beside) = (runs[at].1, near.map(|other| runs[other].1).max().unwrap_or(usize::MAX));
        let stands_out =
            |share: f64, times: usize| own as f64 >= share * *count as f64 && own / times >= beside;
        own >= FEWEST_PILED
            && (stands_out(PILE_SHARE, 3) || (at == 0 || at + 1 == runs.len()) && stands_out(END_SHARE, 8))
    };
    let mut found = Vec::from_iter((0..runs.len()).filter(is_pile));
    found.sort_by_key(|&at| std::cmp::Reverse(runs[at].1));
    found.truncate(MOST_PILES.min(runs.len().saturating_sub(2)));
    found.sort_unstable();
    found.into_iter().map(|at| (runs[at].0, runs[at].1 as f64 / *count as f64)).collect()
}

impl Code {
    /// `listed` are values with their shares of the known cells.
    fn listing(listed: Vec<(f64, f64)>, is_closed: bool, gap_share: f64) -> Self {
        let (values, mut shares): (Vec<f64>, Vec<f64>) = listed.into_iter().unzip();
        shares.extend((!is_closed).then(|| 1.0 - shares.iter().sum::<f64>()));
        shares.iter_mut().for_each(|share| *share *= 1.0 - gap_share);
        shares.extend((gap_share > 0.0).then_some(gap_share));
        shares.truncate(if shares.len() > 1 { usize::MAX } else { 0 });
        Self { values, shares, is_closed, has_gap: gap_share > 0.0, ..Self::default() }
    }
}

/// For each column, whether the layout or the settings call it a category.
fn declared(layout: &Layout, width: usize, settings: &Settings) -> Result<Vec<bool>> {
    let mut declared = Vec::from_iter((0..width).map(|column| layout.labels(column).is_some()));
    if let Categories::Named(keys) = &settings.categories {
        for key in keys {
            declared[layout.find(width, "categories", key)?] = true;
        }
    }
    for key in settings.legal.keys() {
        if declared[layout.find(width, "legal", key)?] {
            return Err(Error::setting("legal", format!("names {key:?}, which is a category")));
        }
    }
    Ok(declared)
}

impl Coding {
    /// Rows without names keep every column a plain number, but for any `placeholders` and what the settings say.
    pub fn learn(
        rows: &dyn Rows,
        placeholders: &[Placeholder],
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        let (layout, width) = (rows.layout(), rows.width());
        let declared = declared(&layout, width, settings)?;
        let may_list = settings.categories != Categories::None && settings.layout != TakenAs::Patches;
        let is_table = layout.names().is_some() && may_list;
        let placeholders = if may_list && settings.categories.is_auto() { placeholders } else { &[] };
        if !(is_table || settings.keep_gaps || declared.contains(&true)) && placeholders.is_empty() {
            return Ok(Self::direct(width, []));
        }
        let sample = Subset::values(rows, spread_over(rows.len(), (MOST_CELLS / width).max(1024)));
        let is_number = Vec::from_iter(declared.iter().map(|declared| !declared));
        let (mut rules, mut seen) = (Rules::among_numbers(&sample, &is_number), vec![Seen::default(); width]);
        let mut row = vec![0.0; width];
        for index in 0..rows.len() {
            context.check()?;
            read_finite(rows, index, &mut row)?;
            rules.keep_those_of(&row);
            for ((seen, &x), &declared) in seen.iter_mut().zip(&row).zip(&declared) {
                seen.add(x, if declared { LEVELS + 1 } else { FEW_VALUES });
            }
        }
        let code = |(column, seen): (usize, &Seen)| {
            let known = rows.len() - seen.gaps;
            let is_nominal = layout.labels(column).is_some();
            let refuse =
                |problem: Message| Error::data(message![rows.source(), ", ", layout.column(column), problem]);
            if known == 0 && !settings.keep_gaps {
                return Err(refuse(": every cell is missing, so it cannot be modelled; leave it out".into()));
            }
            if seen.runs.len() > LEVELS + usize::from(is_nominal) {
                return Err(refuse(
                    format!(": it has over {LEVELS} values, which is the limit for a category").into(),
                ));
            }
            let key = layout.names().map_or_else(|| column.to_string(), |names| names[column].clone());
            let has_rule = settings.legal.contains_key(&key);
            // A sum holds exactly only among plain numbers.
            let is_open = is_table && settings.categories.is_auto() && !has_rule && !rules.is_summed(column);
            let few = 2..=FEW_VALUES.min(known.isqrt() / 2);
            let is_few = is_open && few.contains(&seen.runs.len()) && layout.calendar(column).is_none();
            let gap_share = if settings.keep_gaps { seen.gaps as f64 / rows.len() as f64 } else { 0.0 };
            let mut code = if declared[column] || is_few || known == 0 {
                let listed = seen.runs.iter().map(|&(value, count)| (value, count as f64 / known as f64));
                Code::listing(listed.collect(), true, gap_share)
            } else {
                let values = || Vec::from_iter(sample.iter().skip(column).step_by(width).copied());
                let mut listed = if is_open { piles(&Tally::new(&values())) } else { Vec::new() };
                let own = placeholders
                    .iter()
                    .filter(|own| own.column == column && !has_rule && !rules.is_summed(column));
                listed.extend(own.map(|own| (own.value + 0.0, own.share)));
                listed.sort_by(|a, b| a.0.total_cmp(&b.0));
                listed.dedup_by_key(|own| own.0);
                Code::listing(listed, false, gap_share)
            };
            if code.is_closed || code.count() > 1 {
                // Good and Turing's estimate.
                let singles = seen.runs.iter().filter(|run| code.is_closed && run.1 == 1).count();
                code.novelty = (1 + singles) as f64 / (rows.len() + 2 + singles) as f64;
            }
            let decimals =
                (seen.decimals <= MOST_DECIMALS && !has_rule && !is_nominal).then_some(seen.decimals);
            Ok(Code { is_nominal, decimals, ..code })
        };
        let mut columns = seen.iter().enumerate().map(code).collect::<Result<Vec<_>>>()?;
        let levels: usize = columns.iter().map(Code::count).filter(|&count| count > 1).sum();
        if levels > MODEL_LEVELS {
            let problem = format!(
                "{}: its categories have {levels} levels, over the limit of {MODEL_LEVELS}; see ",
                rows.source()
            );
            return Err(Error::data(message![problem, Message::setting("categories")]));
        }
        let states = |row: &[f64]| {
            Vec::from_iter(columns.iter().zip(row).map(|(code, &x)| code.state(x, Gaps::AreStates)))
        };
        let states = Vec::from_iter(sample.chunks(width).map(states));
        rules.exclusions = forcing::find(&mut columns, &states, context)?;
        let varies = |(code, seen): (&Code, &Seen)| !code.is_closed && seen.runs.len() > 1;
        let has_spare = !columns.iter().zip(&seen).any(varies);
        if has_spare && levels == 0 {
            return Err(Error::data(format!(
                "{}: every column is constant, so there is nothing to model",
                rows.source()
            )));
        }
        Ok(Self::new(columns, rules, has_spare))
    }

    /// Drop the rules and decimals that any of these rows break.
    pub fn admit(&mut self, rows: &dyn Rows) {
        let mut row = vec![0.0; rows.width()];
        for index in 0..if self.is_plain() { 0 } else { rows.len() } {
            rows.read(index, &mut row);
            self.rules.keep_those_of(&row);
            self.rules.exclusions.retain(|pair| !pair.is_in(&self.columns, &row, Gaps::AreStates));
            for (code, &x) in self.columns.iter_mut().zip(&row).filter(|(_, x)| !x.is_nan()) {
                code.decimals =
                    code.decimals.map(|least| decimals_for(x, least)).filter(|&own| own <= MOST_DECIMALS);
            }
        }
    }

    /// What was made of the columns, which have this layout.
    pub fn choices(&self, layout: &Layout) -> Vec<Choice> {
        let name =
            |column: usize| Message::from(layout.column(column)).to_string().replacen("column ", "", 1);
        let list = |topic: &str, reason: &str, each: &dyn Fn(usize, &Code) -> Option<String>| {
            let found = Vec::from_iter(
                self.columns.iter().enumerate().filter_map(|(column, code)| each(column, code)),
            );
            (!found.is_empty()).then(|| Choice::new(topic, found.join(", "), reason))
        };
        let spelled = |column: usize| {
            Vec::from_iter(self.values(column).iter().map(|&value| layout.spell(column, value)))
        };
        let of_columns = [
            list("numbers as categories", "they have few values, or were named", &|column, code| {
                (code.is_closed && !code.is_nominal && !code.values.is_empty()).then(|| name(column))
            }),
            list(
                "piles",
                "many rows share these values, which get a chance and no density",
                &|column, code| {
                    (!code.is_closed && !code.values.is_empty())
                        .then(|| format!("{} at {}", name(column), spelled(column).join(" and ")))
                },
            ),
            list(
                "forced levels",
                "some of a column's levels occur exactly with some of another's",
                &|column, code| {
                    code.parent.as_ref().map(|(parent, _)| format!("{} by {}", name(column), name(*parent)))
                },
            ),
        ];
        of_columns.into_iter().flatten().chain(self.rules.choice(&name)).collect()
    }
}
