//! A header of several rows, in which names repeat under the names of their groups.

use std::collections::HashSet;

use super::{Head, Record, Top};

fn cell(record: &Record, column: usize) -> &str {
    record.cells.get(column).map_or("", String::as_str)
}

/// The names, each after its group's. A group may be named only above its first column.
fn grouped(groups: &Record, names: &[String]) -> Vec<String> {
    let (mut once, mut latest) = (HashSet::new(), "");
    let repeated: HashSet<&String> = names.iter().filter(|name| !once.insert(*name)).collect();
    let join = |(column, name): (usize, &String)| {
        let own = cell(groups, column);
        latest = if own.is_empty() { latest } else { own };
        let group = if !name.is_empty() && repeated.contains(name) { latest } else { own };
        if group == name { name.clone() } else { format!("{group} {name}").trim().to_owned() }
    };
    names.iter().enumerate().map(join).collect()
}

impl Head<'_> {
    /// The table under a header that ends at record `lowest`, if it takes several rows to tell the columns apart.
    /// Record `data` is the first with numbers.
    pub(super) fn stacked(&self, lowest: usize, data: usize) -> Option<Top> {
        let (bottom, above) = (&self.records[lowest], &self.records[lowest.checked_sub(1)?]);
        let width = bottom.extent().max(above.extent());
        let lacks_names = (0..width).any(|at| cell(bottom, at).is_empty() && !cell(above, at).is_empty());
        let is_enough_above = !above.has_repeats() && (1..width).all(|at| !cell(above, at).is_empty());
        if is_enough_above || !(bottom.has_repeats() || lacks_names && above.has_repeats()) {
            return None;
        }
        let mut joined =
            Record { line: bottom.line, cells: (0..width).map(|at| cell(bottom, at).to_owned()).collect() };
        let mut highest = lowest;
        while highest == lowest || joined.has_repeats() {
            highest = highest.checked_sub(1)?;
            let groups = &self.records[highest];
            let is_title = groups.filled().count() < 2
                || groups.cells.len() < width
                || groups.cells[0].starts_with("# ")
                || groups.cells[0].ends_with(':');
            if is_title || groups.line + 1 != joined.line {
                return None;
            }
            joined = Record { line: groups.line, cells: grouped(groups, &joined.cells) };
        }
        let mut last = lowest;
        if let Some(next) = self.records[..data].get(lowest + 1) {
            // pandas puts the names of its index on a row of their own.
            let names_index = joined.cells.get(..next.extent()).is_some_and(|own| own.concat().is_empty());
            if names_index {
                joined.cells[..next.extent()].clone_from_slice(&next.cells[..next.extent()]);
            }
            last += usize::from(names_index || next.looks_like_units());
        }
        let extents = self.records[last + 1..].iter().map(Record::extent);
        joined.cells.resize(extents.max().unwrap_or(0).min(bottom.cells.len()).max(width), String::new());
        let (first, last) = (joined.line, self.records[last].line);
        let mut notices = Vec::from_iter(self.skipped_above(highest));
        notices.push(format!("the column names are joined from lines {first} to {last}").into());
        Some(Top { width: joined.cells.len(), labels: Some(joined.cells), first_line: last + 1, notices })
    }
}
