//! Finding the column names among titles, comments, units and data.

mod numbers;
mod stacked;

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::missing::Missing;
use super::spelling::is_number;
use super::{Cell, Header, Origin, Sheet};
use super::{Decimal, TableOptions};
use crate::base::limits::check_file_columns;
use crate::base::{ColumnRef, Error, Message, Result, RowRef, message};

/// A look at the top of a table: 200 records, or fewer if they are vast.
#[derive(Default)]
pub struct Glance {
    bytes: usize,
}

impl Glance {
    /// Whether to go on after a record of these cells, with `kept` records in hand.
    pub fn after(&mut self, kept: usize, cells: &[Cell<'_>]) -> ControlFlow<()> {
        const RECORDS: usize = 200;
        const BYTES: usize = 32 << 20;

        self.bytes +=
            cells.iter().map(|cell| size_of::<String>() + cell.text().map_or(0, str::len)).sum::<usize>();
        if kept < RECORDS && (self.bytes < BYTES || kept == 0) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}

/// How a table begins.
pub struct Top {
    /// The header's cells, one per column; `None` when there is no header.
    pub labels: Option<Vec<String>>,
    pub width: usize,
    /// Data start on this line, or after it.
    pub first_line: usize,
    pub notices: Vec<Message>,
}

struct Record {
    line: usize,
    cells: Vec<String>,
}

impl Record {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The length without trailing empty cells.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn has_repeats(&self) -> bool {
        self.filled().collect::<HashSet<_>>().len() < self.filled().count()
    }

    fn looks_like_units(&self) -> bool {
        const UNITS: &str = "% - 1 mm cm m km in ft mg g kg lb ml l ms s min h hz khz k °c °f degc pa hpa kpa bar \
                             v mv a ma w kw m/s km/h mph mg/l g/l ppm ppb deg usd eur unit units";
        let is_unit = |cell: &&String| {
            cell.starts_with(['(', '[', '°', 'µ'])
                || cell.len() <= 8 && cell.contains(['/', '^', '²', '³']) && !cell.eq_ignore_ascii_case("n/a")
                || UNITS.split(' ').any(|unit| unit == cell.to_lowercase())
        };
        2 * self.filled().filter(is_unit).count() > self.filled().count()
    }
}

/// The first records, and which columns hold numbers in the later of them.
struct Head<'a> {
    name: &'a str,
    missing: &'a Missing,
    records: Vec<Record>,
    usual_length: usize,
    numeric: Vec<usize>,
    is_cut_at_commas: bool,
    /// The mark, if the user has named it.
    decimal: Option<Decimal>,
}

pub fn find(sheet: &dyn Sheet, name: &str, options: &TableOptions, missing: &Missing) -> Result<Top> {
    let header = options.header;
    let from_line = if let Some(Header::Line(line)) = header { line } else { 0 };
    let head = Head { decimal: options.decimal, ..Head::read(sheet, name, from_line, missing)? };
    let Some(first) = head.records.first().filter(|first| from_line == 0 || first.line == from_line) else {
        let problem = if from_line == 0 { "the file".to_owned() } else { format!("line {from_line}") };
        return Err(Error::data(format!("{name}: {problem} is empty")));
    };
    match header {
        Some(Header::Absent) => Ok(head.without_header(first.line)),
        Some(Header::Line(_)) => Ok(head.with_header(0, 0)),
        None => head.guess(),
    }
}

impl<'a> Head<'a> {
    fn read(sheet: &dyn Sheet, name: &'a str, from_line: usize, missing: &'a Missing) -> Result<Self> {
        let (mut records, mut glance) = (Vec::new(), Glance::default());
        sheet.scan(&mut |line, cells| {
            let record = Record { line, cells: cells.iter().map(Cell::level).collect() };
            if line >= from_line && record.extent() > 0 && !record.cells[0].starts_with("```") {
                records.push(record);
            }
            glance.after(records.len(), cells)
        })?;
        let later = &records[records.len() / 2..];
        let count_of = |length: usize| later.iter().filter(|record| record.cells.len() == length).count();
        let lengths = later.iter().rev().map(|record| record.cells.len());
        let usual_length = lengths.max_by_key(|&length| count_of(length)).unwrap_or(0);
        check_file_columns(name, usual_length)?;
        let holds_numbers = |&column: &usize| {
            let cells = later
                .iter()
                .filter_map(|record| record.cells.get(column))
                .filter(|cell| !missing.contains(cell));
            let (numbers, texts): (Vec<_>, Vec<_>) = cells.partition(|cell| is_number(cell));
            !numbers.is_empty() && numbers.len() >= texts.len()
        };
        let numeric = (0..usual_length).filter(holds_numbers).collect();
        let is_cut_at_commas = sheet.origin() == Origin::Text { delimiter: b',' };
        Ok(Self { name, missing, records, usual_length, numeric, is_cut_at_commas, decimal: None })
    }

    /// How many of a record's cells in the number columns are numbers, and how many are text.
    fn tally(&self, record: &Record) -> (usize, usize) {
        let cells = self.numeric.iter().filter_map(|&column| record.cells.get(column));
        cells.filter(|cell| !self.missing.contains(cell)).fold((0, 0), |(numbers, texts), cell| {
            if is_number(cell) { (numbers + 1, texts) } else { (numbers, texts + 1) }
        })
    }

    fn is_data(&self, record: &Record) -> bool {
        let (numbers, texts) = self.tally(record);
        // A line such as "Rows exported,30" is not data, even where its number falls in a number column.
        let is_detail = record.extent() == 2
            && self.usual_length > 2
            && !is_number(&record.cells[0])
            && (record.cells.len() == 2 || record.cells[0].ends_with(':'));
        numbers > texts && !is_detail && !record.cells[0].starts_with("# ")
    }

    fn could_be_header(&self, record: &Record) -> bool {
        let (numbers, texts) = self.tally(record);
        // R's header is one cell short.
        let is_full = record.cells.len() >= (self.usual_length - 1).max(2)
            && 2 * record.filled().count() >= self.usual_length;
        texts > numbers && (2 * texts > self.numeric.len() || is_full)
    }

    fn guess(&self) -> Result<Top> {
        let Some(data) = self.records.iter().position(|record| self.is_data(record)) else {
            return Ok(self.guess_above_words());
        };
        let last = self.records[..data].iter().rposition(|record| self.could_be_header(record));
        let years = self.has_years(data).then_some(data);
        let above_units =
            last.filter(|&last| self.records[last].looks_like_units()).and_then(|last| last.checked_sub(1));
        if let Some(top) =
            [years, above_units, last].into_iter().flatten().find_map(|lowest| self.stacked(lowest, data))
        {
            return Ok(top);
        }
        // Above years, text that does not name every column is only their heading.
        let names_all = |record: &Record| {
            !record.has_repeats()
                && self
                    .numeric
                    .iter()
                    .all(|&at| at == 0 || record.cells.get(at).is_some_and(|name| !name.is_empty()))
        };
        let Some(last) = last else { return self.guess_above_numbers(data) };
        if years.is_some()
            && !names_all(&self.records[last])
            && let Some(top) = self.numbers_as_names(data)?
        {
            return Ok(top);
        }
        // Group names may stand right above the names, and units right below.
        let is_joined = |&index: &usize| {
            self.could_be_header(&self.records[index])
                && self.records[index].line + 1 == self.records[index + 1].line
        };
        let first = (0..last).rev().take_while(is_joined).last().unwrap_or(last);
        let merit = |index: usize| {
            let record = &self.records[index];
            let is_comment = record.cells[0].starts_with("# ");
            (!is_comment, !record.looks_like_units(), record.filled().collect::<HashSet<_>>().len())
        };
        let best = (first..=last).max_by_key(|&index| merit(index)).unwrap_or(last);
        if let Some(rival) = (first..best).find(|&index| merit(index) == merit(best) && merit(best).0) {
            let (upper, lower) = (self.records[rival].line, self.records[best].line);
            let (name, [first, second]) =
                (self.name, [upper, lower].map(|line| Message::setting_to("skip", line)));
            let problem =
                format!("{name}: line {upper} and line {lower} both hold text where numbers follow");
            return Err(Error::data(message![
                problem,
                format!(": correct line {lower}, or pass "),
                first,
                " or ",
                second
            ]));
        }
        // Only a row of units is skipped. Anything else below the header is data, and its text an error.
        let has_units = best + 1 < data && self.records[best + 1].looks_like_units();
        Ok(self.with_header(best, best + usize::from(has_units)))
    }

    /// No line has numbers. The first that is no title has the names, unless its cells come again in their columns.
    fn guess_above_words(&self) -> Top {
        let is_full = |record: &Record| {
            record.filled().count() > usize::from(self.usual_length > 1).max(self.usual_length / 2)
        };
        let first = self.records.iter().position(is_full).unwrap_or(0);
        let (record, below) = (&self.records[first], &self.records[first + 1..]);
        let comes_again = |&(column, cell): &(usize, &String)| {
            below.iter().any(|row| {
                row.cells.get(column) == Some(cell) && (row.cells != record.cells || self.usual_length == 1)
            })
        };
        if 2 * record.cells.iter().enumerate().filter(comes_again).count() <= record.cells.len() {
            return self.with_header(first, first);
        }
        let mut top = self.without_header(record.line);
        let taken = format!("took line {} for data, since its cells come again; pass ", record.line);
        top.notices.push(message![
            taken,
            Message::setting_to("header", record.line),
            " if it has the column names"
        ]);
        top
    }

    /// No line of text heads the numbers.
    fn guess_above_numbers(&self, data: usize) -> Result<Top> {
        if let Some(top) = self.numbers_as_names(data)? {
            return Ok(top);
        }
        let is_mixed = |record: &&Record| {
            let (numbers, texts) = self.tally(record);
            record.extent() == self.usual_length
                && numbers > 0
                && texts > 0
                && !record.cells[0].starts_with('#')
        };
        if let Some(Record { line, cells }) = self.records[..=data].iter().find(is_mixed) {
            let is_text =
                |&column: &usize| !is_number(&cells[column]) && !self.missing.contains(&cells[column]);
            let column = self.numeric.iter().copied().find(is_text).unwrap_or(0);
            return Err(Error::data(message![
                RowRef::new(self.name, 0).at(format!("line {line}")),
                ", ",
                ColumnRef::new(column, None),
                format!(": {:?} is not a number: correct it, or pass ", cells[column]),
                Message::setting_to("header", line),
                " if the line has the column names",
            ]));
        }
        // Rows of missing values above the first numbers are data too.
        let is_sparse_data = |&index: &usize| {
            let record = &self.records[index];
            record.cells.len() == self.usual_length
                && self.tally(record).1 == 0
                && 2 * record.filled().count() > self.usual_length
        };
        let start = (0..data).rev().take_while(is_sparse_data).last().unwrap_or(data);
        // numpy writes the names of space-separated columns in a comment.
        let comment = start.checked_sub(1).and_then(|above| self.records[above].cells[0].strip_prefix("# "));
        let labels: Vec<String> = comment.unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        let mut top = self.without_header(self.records[start].line);
        if labels.len() == top.width {
            top.labels = Some(labels);
        } else {
            top.notices.extend(self.skipped_above(start));
        }
        Ok(top)
    }

    fn without_header(&self, first_line: usize) -> Top {
        // Bare delimiters above the first record are rows of missing values.
        let first_line = if first_line == self.records[0].line { 0 } else { first_line };
        Top { labels: None, width: self.usual_length, first_line, notices: Vec::new() }
    }

    /// The header is record `header`, and the data follow record `last_skipped`.
    fn with_header(&self, header: usize, last_skipped: usize) -> Top {
        let (record, below) = (&self.records[header], &self.records[last_skipped + 1..]);
        let mut labels = record.cells.clone();
        labels[0] = labels[0].strip_prefix("# ").unwrap_or(&labels[0]).to_owned();
        let mut notices = Vec::from_iter(self.skipped_above(header));
        if self.has_row_names(labels.len(), below) {
            notices.push("the header is one cell short, so the first column is taken for row names".into());
            labels.insert(0, String::new());
        } else {
            let filled = below.iter().map(Record::extent).max().unwrap_or(0);
            labels.truncate(record.extent().max(filled));
        }
        let units = &self.records[header + 1..=last_skipped];
        notices
            .extend(units.iter().map(|row| format!("skipped line {}, which holds units", row.line).into()));
        Top {
            width: labels.len(),
            labels: Some(labels),
            first_line: self.records[last_skipped].line + 1,
            notices,
        }
    }

    /// Whether these rows start with names that a header of this `length` leaves out, as R writes them.
    fn has_row_names(&self, length: usize, rows: &[Record]) -> bool {
        let firsts: HashSet<&String> = rows.iter().map(|row| &row.cells[0]).collect();
        let counts = Vec::from_iter(rows.iter().filter_map(|row| row.cells[0].parse::<u64>().ok()));
        let are_words_or_counts = counts.len() == firsts.iter().filter(|first| is_number(first)).count();
        // Otherwise the extra cell may be the fraction of a number with a decimal comma.
        let is_uncut = !self.is_cut_at_commas
            || counts.is_sorted()
            || rows.iter().flat_map(Record::filled).any(|cell| cell.contains('.'));
        rows.len() > 1
            && firsts.len() == rows.len()
            && rows.iter().all(|row| row.cells.len() == length + 1)
            && rows.iter().any(|row| row.extent() > length)
            && are_words_or_counts
            && is_uncut
    }

    fn skipped_above(&self, start: usize) -> Option<Message> {
        (start > 0).then(|| format!("skipped the text above line {}", self.records[start].line).into())
    }
}
