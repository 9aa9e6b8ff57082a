//! A folder of Parquet files as one table, as Dask, Spark and Hive write it.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::{Parquet, Record};
use crate::base::{Error, Result};
use crate::data::table::list;
use crate::data::{Cell, Moment, Origin, Sheet, Table, TableOptions, Visitor};
use crate::io::formats::Format;

/// There may be more files than a process can have open, so each is opened when its turn comes.
struct Folder {
    names: Vec<String>,
    index: Vec<usize>,
    parts: Vec<Part>,
}

struct Part {
    path: PathBuf,
    /// The columns whose one value is in its path, as in `year=2024/`.
    keys: Vec<(String, Cell<'static>)>,
}

pub fn open_folder(folder: &Path, options: &TableOptions) -> Result<Table> {
    let (name, (paths, others)) = (folder.display().to_string(), files(folder)?);
    if paths.is_empty() {
        return Err(Error::data(format!("{name}: the folder has no Parquet files")));
    }
    if folder.join("_delta_log").exists() {
        let problem = "it is a Delta table, whose files may hold deleted rows: export it as Parquet";
        return Err(Error::data(format!("{name}: {problem}")));
    }
    let mut whole = Folder { names: Vec::new(), index: Vec::new(), parts: Vec::new() };
    for path in paths {
        whole.add(keys(path.strip_prefix(folder).unwrap_or(&path)), path)?;
    }
    let mut table = Table::from_sheet(Box::new(whole), &name, options)?;
    if let Some(first) = others.first() {
        let (count, first) = (others.len(), first.display());
        table.notices.push(format!("skipped files that are not Parquet: {count}, such as {first}").into());
    }
    Ok(table)
}

impl Table {
    /// The Parquet files that [`open`](Self::open) reads in a folder and its subfolders, in order.
    pub fn parts_in(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        files(folder.as_ref()).map(|(parts, _)| parts)
    }
}

/// The parts, and the other files but for hidden ones and a writer's own, such as `_SUCCESS`.
fn files(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut folders, mut parts, mut others) = (vec![folder.to_owned()], Vec::new(), Vec::new());
    while let Some(folder) = folders.pop() {
        let failed = |cause| Error::io(&folder, cause);
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.') || name.starts_with('_') && !name.contains('=') {
                continue;
            }
            // A link to a folder is not followed, since it could lead in a circle.
            if entry.file_type().map_err(failed)?.is_dir() {
                folders.push(path);
            } else if is_part(&path)? {
                parts.push(path);
            } else {
                others.push(path);
            }
        }
    }
    parts.sort_by_cached_key(|path| in_counting_order(path));
    others.sort();
    Ok((parts, others))
}

/// Hive's files have no ending. One with the ending is a part even if it is damaged, so that no rows go unnoticed.
fn is_part(path: &Path) -> Result<bool> {
    let metadata = path.metadata().map_err(|cause| Error::io(path, cause))?;
    if !metadata.is_file() || metadata.len() == 0 {
        return Ok(false);
    }
    let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
    Ok(path.extension().is_some_and(|ending| ending == "parquet")
        || Format::of(&file, &path.display().to_string())? == Format::Parquet)
}

/// A key that puts `part.2` before `part.10`.
fn in_counting_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let runs = path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

fn keys(path: &Path) -> Vec<(String, Cell<'static>)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = path.parent().into_iter().flatten().filter_map(|name| name.to_str()?.split_once('='));
    folders.map(|(key, value)| (decoded(key), typed(decoded(value)))).collect()
}

/// A path has no types, so a value has the one that would have been written this way. `007` stays text.
fn typed(text: String) -> Cell<'static> {
    if text == "__HIVE_DEFAULT_PARTITION__" {
        return Cell::Null;
    }
    let readings = [
        text.parse().ok().map(Cell::Whole),
        text.parse().ok().filter(|value: &f64| value.is_finite()).map(Cell::Double),
    ];
    (readings.into_iter().flatten().find(|cell| cell.to_string() == text))
        .or_else(|| Cell::from(text.as_str()).boolean().map(Cell::Boolean))
        .or_else(|| Moment::parse(&text).map(Cell::Moment))
        .unwrap_or(Cell::Text(text.into()))
}

fn open_part(path: &Path) -> Result<Parquet> {
    Parquet::new(File::open(path).map_err(|cause| Error::io(path, cause))?, &path.display().to_string())
}

impl Folder {
    /// The first part with rows decides the columns. The others may have them in any order.
    fn add(&mut self, mut keys: Vec<(String, Cell<'static>)>, path: PathBuf) -> Result<()> {
        let file = open_part(&path)?;
        if file.rows() == 0 {
            return Ok(());
        }
        let mut names = file.names();
        keys.retain(|(key, _)| !names.contains(key));
        names.extend(keys.iter().map(|(key, _)| key.clone()));
        match self.parts.first() {
            None => (self.names, self.index) = (names, file.index()),
            Some(first) if HashSet::<&String>::from_iter(&names) != HashSet::from_iter(&self.names) => {
                let (path, first, own, usual) =
                    (path.display(), first.path.display(), list(&names), list(&self.names));
                return Err(Error::data(format!(
                    "{path}: it has the columns {own}, but {first} has {usual}"
                )));
            }
            Some(_) => {}
        }
        self.parts.push(Part { path, keys });
        Ok(())
    }
}

impl Sheet for Folder {
    fn origin(&self) -> Origin {
        Origin::Schema { names: self.names.clone(), categories: Vec::new() }
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        self.scan_columns(&Vec::from_iter(0..self.names.len()), visit)
    }

    fn scan_columns(&self, columns: &[usize], visit: &mut Visitor<'_>) -> Result<()> {
        let wanted: HashMap<&String, usize> = columns.iter().map(|&at| (&self.names[at], at)).collect();
        let mut record = Record { line: 0, cells: vec![Cell::Null; self.names.len()] };
        for part in &self.parts {
            for (key, value) in &part.keys {
                if let Some(&place) = wanted.get(key) {
                    record.cells[place] = value.clone();
                }
            }
            let file = open_part(&part.path)?;
            let places = Vec::from_iter(file.names().iter().map(|name| wanted.get(name).copied()));
            if file.scan_into(&places, &mut record, visit)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn index(&self) -> Vec<usize> {
        self.index.clone()
    }
}
