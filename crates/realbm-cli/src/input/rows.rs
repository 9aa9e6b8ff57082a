//! Rows made of other rows: some columns of an array, and several files on end.

use realbm::RowRef;
use realbm::data::{ColumnChoice, Layout, NpyArray, Rows};
use realbm::{Error, Result};

/// The columns of an array that `--columns` and `--ignore` leave.
pub struct Picked {
    pub array: NpyArray,
    /// `None` for all of them.
    columns: Option<Vec<usize>>,
    pub layout: Layout,
}

impl Picked {
    pub fn new(array: NpyArray, choice: &ColumnChoice) -> Result<Self> {
        let (asked, ignored) =
            (positions(&array, "columns", &choice.columns)?, positions(&array, "ignore", &choice.ignore)?);
        let mut columns = if asked.is_empty() { (0..array.width()).collect() } else { asked };
        columns.retain(|column| !ignored.contains(column));
        if columns.is_empty() {
            return Err(Error::setting("ignore", "leaves no column"));
        }
        let is_all = columns.iter().copied().eq(0..array.width());
        Ok(Self { array, columns: (!is_all).then_some(columns), layout: Layout::Unnamed })
    }

    /// As [`new`](Self::new), for a model of this layout and width.
    pub fn matching(array: NpyArray, choice: &ColumnChoice, layout: &Layout, width: usize) -> Result<Self> {
        let picked = Self::new(array, choice)?;
        if let Layout::Mixed { .. } = layout {
            return Err(Error::data(format!(
                "{}: the model has categories or dates, so it needs a table",
                picked.source()
            )));
        }
        if picked.width() != width {
            let (name, count) = (picked.source(), picked.width());
            let plural = if count == 1 { "" } else { "s" };
            return Err(Error::data(format!(
                "{name}: it has {count} column{plural}, but the model has {width}"
            )));
        }
        Ok(Self { layout: layout.clone(), ..picked })
    }

    /// Each column's position in the array.
    pub fn places(&self) -> Vec<usize> {
        self.columns.clone().unwrap_or_else(|| (0..self.array.width()).collect())
    }

    /// Refuse an infinity among these rows.
    pub fn check(&self, rows: std::ops::Range<usize>) -> Result<()> {
        let mut values = vec![0.0; self.width()];
        for row in rows {
            self.read(row, &mut values);
            if let Some(at) = values.iter().position(|value| value.is_infinite()) {
                let (place, column) =
                    (self.locate(row), self.columns.as_ref().map_or(at, |columns| columns[at]));
                return Err(Error::data(realbm::message![
                    place,
                    ", ",
                    realbm::ColumnRef::new(column, None),
                    ": the value is infinite; only finite numbers can be used"
                ]));
            }
        }
        Ok(())
    }
}

/// The columns, from 0, that a flag's entries name by position from 1.
pub fn positions(array: &NpyArray, flag: &str, entries: &[String]) -> Result<Vec<usize>> {
    let width = array.width();
    let position = |word: &str| match word.trim().parse::<usize>() {
        Ok(position) if (1..=width).contains(&position) => Ok(position - 1),
        _ => {
            Err(Error::setting(flag, format!("takes positions from 1 to {width} for an array, not {word:?}")))
        }
    };
    entries.iter().flat_map(|entry| entry.split(',')).map(position).collect()
}

impl Rows for Picked {
    fn len(&self) -> usize {
        self.array.len()
    }

    fn width(&self) -> usize {
        self.columns.as_ref().map_or(self.array.width(), Vec::len)
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        let Some(columns) = &self.columns else { return self.array.read(row, out) };
        let mut whole = vec![0.0; self.array.width()];
        self.array.read(row, &mut whole);
        out.iter_mut().zip(columns).for_each(|(out, &column)| *out = whole[column]);
    }

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn source(&self) -> String {
        self.array.source()
    }
}

/// One or more sources of the same width and layout, on end.
pub struct Stack {
    parts: Vec<Box<dyn Rows>>,
    ends: Vec<usize>,
}

impl Stack {
    pub(super) fn new(first: Box<dyn Rows>) -> Self {
        Self { ends: vec![first.len()], parts: vec![first] }
    }

    pub(super) fn push(&mut self, part: Box<dyn Rows>) {
        self.ends.push(self.len() + part.len());
        self.parts.push(part);
    }

    fn find(&self, row: usize) -> (&dyn Rows, usize) {
        let index = self.ends.partition_point(|&end| end <= row);
        (&*self.parts[index], row - index.checked_sub(1).map_or(0, |before| self.ends[before]))
    }
}

impl Rows for Stack {
    fn len(&self) -> usize {
        self.ends[self.ends.len() - 1]
    }

    fn width(&self) -> usize {
        self.parts[0].width()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        let (part, row) = self.find(row);
        part.read(row, out);
    }

    fn layout(&self) -> Layout {
        self.parts[0].layout()
    }

    fn source(&self) -> String {
        match self.parts.len() {
            1 => self.parts[0].source(),
            count => format!("{} and {} more", self.parts[0].source(), count - 1),
        }
    }

    fn locate(&self, row: usize) -> RowRef {
        let (part, row) = self.find(row);
        part.locate(row)
    }

    fn group(&self, row: usize) -> Option<u64> {
        let (part, row) = self.find(row);
        part.group(row)
    }

    fn fingerprint(&self) -> u64 {
        self.parts
            .iter()
            .fold(0, |hash: u64, part| hash.wrapping_mul(1_000_003).wrapping_add(part.fingerprint()))
    }
}
