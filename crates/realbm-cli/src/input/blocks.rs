//! DATA a batch of rows at a time, so that memory does not grow with the rows.

use std::path::{Path, PathBuf};

use realbm::data::{Column, Image, Layout, Rows, Span, Table};
use realbm::{Error, Result};

use super::rows::{Picked, positions};
use super::{Input, Reader, name_of};

/// Small enough to be no part of the memory that matters, and large enough to keep every core busy.
const BATCH_ROWS: usize = 8192;
/// Wide rows come in smaller batches.
const BATCH_CELLS: usize = 1 << 20;

/// Some consecutive rows, with the cells that go to the output beside each row's result.
pub struct Batch<'a> {
    pub rows: &'a dyn Rows,
    pub label_names: &'a [String],
    pub labels: &'a dyn Fn(usize) -> Vec<String>,
    /// For each of the rows' columns, its position in the file.
    pub places: &'a [usize],
    /// The type of every column in the file, if it is a table.
    pub columns: &'a [Column],
}

/// A part of DATA.
pub enum Piece<'a> {
    Rows(Batch<'a>),
    Images(Vec<Image>),
}

/// What a model wants of its rows.
struct Wanted<'a> {
    layout: &'a Layout,
    width: usize,
    /// `None` for every column.
    keep: Option<&'a [String]>,
}

/// Takes a batch, and the share of its file that is then done.
type Take<'a> = dyn FnMut(Batch<'_>, f64) -> Result<()> + 'a;

impl Reader<'_> {
    /// Hand `take` the rows of `paths` in order, for a model of this layout and width. The labels are
    /// the `keep` columns of a table or an array, and a patch's image and position. With `whole_images`,
    /// images are not cut into patches.
    pub fn each_batch(
        self,
        paths: &[PathBuf],
        (layout, width): (&Layout, usize),
        keep: &[String],
        whole_images: bool,
        take: &mut dyn FnMut(Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        let wanted = Wanted { layout, width, keep: Some(keep) };
        let mut first_names: Option<Option<usize>> = None;
        for (index, path) in paths.iter().enumerate() {
            let mut take_piece = |piece: Piece<'_>, done: f64| {
                let names =
                    if let Piece::Rows(batch) = &piece { Some(batch.label_names.len()) } else { None };
                if *first_names.get_or_insert(names) != names {
                    return Err(Error::data(format!(
                        "{}: images and tables cannot share one output",
                        name_of(path)
                    )));
                }
                take(piece)?;
                self.console.progress("working", (index as f64 + done) / paths.len() as f64);
                Ok(())
            };
            let take: &mut Take<'_> = &mut |batch, done| take_piece(Piece::Rows(batch), done);
            match self.open_for(path, Some(layout), None)? {
                Input::Table(table) => self.table_batches(path, &table, &wanted, take)?,
                Input::Array(array) => array_batches(
                    &Picked::matching(array, &self.flags.choice(), layout, width)?,
                    Some(keep),
                    take,
                )?,
                Input::Pictures(_) if !keep.is_empty() => {
                    return Err(Error::setting(
                        "keep",
                        format!("is for tables, and {} is not one", name_of(path)),
                    ));
                }
                Input::Pictures(pictures) if whole_images => pictures.in_batches(&mut |images, done| {
                    images.iter().for_each(|image| self.warn_if_grey(path, image, layout));
                    take_piece(Piece::Images(images), done)
                })?,
                Input::Pictures(pictures) => {
                    let label_names = &["image", "x", "y"].map(str::to_owned);
                    pictures.each(&mut |image, place| {
                        let patches = self.grid(path, vec![image], layout)?;
                        for start in (0..patches.len()).step_by(BATCH_ROWS) {
                            let rows = &Span::new(&patches, start..start + BATCH_ROWS);
                            let labels = &|row| {
                                let (image, x, y) = patches.position(start + row);
                                vec![image.name().to_owned(), x.to_string(), y.to_string()]
                            };
                            let done = (start + rows.len()) as f64 / patches.len() as f64;
                            take(
                                Batch { rows, label_names, labels, places: &[], columns: &[] },
                                place.start + done * (place.end - place.start),
                            )?;
                        }
                        Ok(())
                    })?;
                }
            }
        }
        Ok(())
    }

    /// As [`each_batch`](Self::each_batch) for one table or array, with all of its columns as the labels.
    pub fn each_whole_batch(
        self,
        path: &Path,
        (layout, width): (&Layout, usize),
        take: &mut dyn FnMut(Batch<'_>) -> Result<()>,
    ) -> Result<()> {
        let take: &mut Take<'_> =
            &mut |batch, done| take(batch).map(|()| self.console.progress("working", done));
        match self.open_for(path, Some(layout), None)? {
            Input::Table(table) => {
                self.table_batches(path, &table, &Wanted { layout, width, keep: None }, take)
            }
            Input::Array(array) => {
                array_batches(&Picked::matching(array, &self.flags.choice(), layout, width)?, None, take)
            }
            Input::Pictures(_) => Err(Error::data(format!(
                "{}: it holds images, which have no missing values to fill",
                name_of(path)
            ))),
        }
    }

    fn table_batches(
        self,
        path: &Path,
        table: &Table,
        wanted: &Wanted<'_>,
        take: &mut Take<'_>,
    ) -> Result<()> {
        let kept =
            wanted.keep.map_or(Ok((0..table.names().len()).collect()), |keep| table.find("keep", keep))?;
        let selection = table.choose_for(wanted.layout, wanted.width, &self.flags.choice())?;
        self.announce(path, &selection);
        let label_names: &Vec<String> = &kept.iter().map(|&column| table.names()[column].clone()).collect();
        let mut done = 0;
        table.read_in_blocks(&selection, &kept, batch_rows(wanted.width + kept.len()), &mut |block| {
            done += block.len();
            let labels = &|row| block.texts(row);
            take(
                Batch {
                    rows: &block,
                    label_names,
                    labels,
                    places: &selection.columns,
                    columns: table.columns(),
                },
                done as f64 / table.rows() as f64,
            )
        })
    }
}

fn batch_rows(width: usize) -> usize {
    (BATCH_CELLS / width.max(1)).clamp(1, BATCH_ROWS)
}

fn array_batches(picked: &Picked, keep: Option<&[String]>, take: &mut Take<'_>) -> Result<()> {
    let kept =
        keep.map_or(Ok((0..picked.array.width()).collect()), |keep| positions(&picked.array, "keep", keep))?;
    let label_names: &Vec<String> = &kept.iter().map(|column| format!("column_{}", column + 1)).collect();
    let count = batch_rows(picked.width());
    for start in (0..picked.len()).step_by(count) {
        let end = picked.len().min(start + count);
        picked.check(start..end)?;
        let labels = &|row| {
            let mut whole = vec![0.0; picked.array.width()];
            picked.array.read(start + row, &mut whole);
            kept.iter().map(|&column| whole[column].to_string()).collect()
        };
        take(
            Batch {
                rows: &Span::new(picked, start..end),
                label_names,
                labels,
                places: &picked.places(),
                columns: &[],
            },
            end as f64 / picked.len() as f64,
        )?;
        picked.array.release();
    }
    Ok(())
}
