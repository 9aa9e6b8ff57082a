//! DATA for a fit: the first file, or a warm start, decides what a row is.

use std::path::{Path, PathBuf};

use clap::Args;
use realbm::conv::ConvModel;
use realbm::data::{Image, Layout, Patches, Placement, Rows, Selection, Table};
use realbm::{Categories, Error, Result};

use super::rows::{Picked, Stack, positions};
use super::{Input, Reader, name_of};

const USUAL_SIDE: usize = 8;

#[derive(Args, Default)]
#[command(next_help_heading = "Reading images")]
pub struct PatchFlags {
    /// Pixels along a patch's side [default: 8]. With an array, says that its rows are such patches
    #[arg(long, value_name = "N", conflicts_with = "by", value_parser = clap::value_parser!(u16).range(2..=64))]
    patch: Option<u16>,
    /// Model brightness alone [default: colour, if most images have it]
    #[arg(long, alias = "gray", conflicts_with = "by")]
    grey: bool,
}

/// What a fit asks of its rows.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    /// The column to put last, as a category.
    pub by: Option<&'a str>,
    /// The column of weights.
    pub weights: Option<&'a str>,
    /// `auto`, `none`, or the columns that are categories.
    pub categories: &'a [String],
    /// See [`ColumnChoice::placeholders`](realbm::data::ColumnChoice::placeholders).
    pub placeholders: bool,
    /// The layout and width to match, once those are decided.
    pub like: Option<(&'a Layout, usize)>,
}

pub struct Training<R> {
    pub rows: R,
    /// If they were asked for.
    pub weights: Option<Vec<f64>>,
    /// As the settings of a fit to these rows take them.
    pub categories: Categories,
}

fn not_for(flag: &str, what: &str, path: &Path) -> Error {
    Error::setting(flag, format!("is for {what}, and {} is not one", name_of(path)))
}

/// The only column of those that `--weights` names.
fn only(columns: Vec<usize>) -> Result<usize> {
    let [column] = columns[..] else { return Err(Error::setting("weights", "takes one column")) };
    Ok(column)
}

impl Reader<'_> {
    /// The rows to fit.
    pub fn training_rows(
        self,
        paths: &[PathBuf],
        flags: &PatchFlags,
        wanted: Wanted<'_>,
    ) -> Result<Training<Stack>> {
        check_warm_start(flags, wanted)?;
        let input = self.open_for(&paths[0], wanted.like.map(|like| like.0), wanted.by)?;
        let Training { rows: first, mut weights, categories } = match input {
            Input::Pictures(pictures) => {
                if let Some(flag) = wanted
                    .by
                    .map(|_| "by")
                    .or(wanted.weights.map(|_| "weights"))
                    .or(wanted.categories.first().map(|_| "categories"))
                {
                    return Err(not_for(flag, "tables", &paths[0]));
                }
                let mut images = pictures.all()?;
                images.extend(self.images(&paths[1..])?);
                let rows = Stack::new(Box::new(self.training_patches(&paths[0], images, flags, wanted)?));
                return Ok(Training { rows, weights: None, categories: Categories::Auto });
            }
            _ if flags.grey => return Err(not_for("grey", "images", &paths[0])),
            input => self.weighted_rows(&paths[0], input, flags.patch.map(usize::from), wanted)?,
        };
        let (layout, width, mut stack) = (first.layout(), first.width(), Stack::new(first));
        for path in &paths[1..] {
            let wanted = Wanted { by: None, like: Some((&layout, width)), ..wanted };
            let Training { rows, weights: more, .. } =
                self.weighted_rows(path, self.open_for(path, Some(&layout), None)?, None, wanted)?;
            stack.push(rows);
            weights.iter_mut().zip(more).for_each(|(weights, more)| weights.extend(more));
        }
        Ok(Training { rows: stack, weights, categories })
    }

    fn weighted_rows(
        self,
        path: &Path,
        input: Input,
        side: Option<usize>,
        wanted: Wanted<'_>,
    ) -> Result<Training<Box<dyn Rows>>> {
        let (mut choice, named) = (self.flags.choice(), Vec::from_iter(wanted.weights.map(str::to_owned)));
        (choice.categories, choice.placeholders) =
            (Categories::from_words(wanted.categories.to_vec()), wanted.placeholders);
        match input {
            Input::Table(_) if side.is_some() => {
                Err(Error::setting("patch", format!("is for images, and {} is a table", name_of(path))))
            }
            Input::Table(table) => {
                let column = wanted.weights.map(|_| only(table.find("weights", &named)?)).transpose()?;
                choice.ignore.extend(named);
                let selection = match (wanted.like, wanted.by) {
                    (Some((layout, width)), _) => table.choose_for(layout, width, &choice)?,
                    (None, Some(by)) => table.choose_by(&choice, by)?,
                    (None, None) => table.choose(&choice)?,
                };
                self.announce(path, &selection);
                let read = |selection: &Selection| Table::read(&table, selection, &[]);
                let weights =
                    column.map(|column| read(&Selection::new(vec![column], Layout::Unnamed))).transpose()?;
                let (rows, weights) =
                    (Box::new(read(&selection)?), weights.map(|weights| weights.into_values()));
                Ok(Training { rows, weights, categories: selection.categories })
            }
            Input::Array(_) if wanted.by.is_some() => Err(not_for("by", "tables", path)),
            Input::Array(array) => {
                let column =
                    wanted.weights.map(|_| only(positions(&array, "weights", &named)?)).transpose()?;
                let mut values = vec![0.0; array.width()];
                let mut cell = |row: usize, column: usize| {
                    array.read(row, &mut values);
                    values[column]
                };
                let weights = column.map(|column| (0..array.len()).map(|row| cell(row, column)).collect());
                choice.ignore.extend(named);
                let mut picked = match wanted.like {
                    Some((layout, width)) => Picked::matching(array, &choice, layout, width)?,
                    None => Picked::new(array, &choice)?,
                };
                if let Some(side) = side {
                    picked.layout = patch_layout(side, &picked)?;
                }
                picked.check(0..picked.len())?;
                if let Categories::Named(keys) = &mut choice.categories {
                    let (named, places) = (positions(&picked.array, "categories", keys)?, picked.places());
                    *keys = (0..places.len())
                        .filter(|&at| named.contains(&places[at]))
                        .map(|at| at.to_string())
                        .collect();
                }
                Ok(Training { rows: Box::new(picked), weights, categories: choice.categories })
            }
            Input::Pictures(_) if wanted.weights.is_some() => Err(not_for("weights", "tables", path)),
            Input::Pictures(pictures) => {
                let layout = wanted.like.map_or(&Layout::Unnamed, |like| like.0);
                let rows = Box::new(self.grid(path, pictures.all()?, layout)?);
                Ok(Training { rows, weights: None, categories: Categories::Auto })
            }
        }
    }

    /// Every image of `paths`, for a convolutional model to be fitted to, which goes on from `start` if there is one.
    pub fn training_images(
        self,
        paths: &[PathBuf],
        flags: &PatchFlags,
        start: Option<&ConvModel>,
    ) -> Result<Vec<Image>> {
        if flags.patch.is_some() {
            return Err(Error::setting("patch", "does not apply to the conv-ssrbm, which takes --kernel"));
        }
        if let Some(model) = start.filter(|model| !flags.grey || model.channels() == 1) {
            return self.whole_images(paths, model);
        }
        let mut images = self.images(paths)?;
        // Floats keep their own units, unless they must share those of levels.
        if images.iter().any(|image| image.levels().is_some()) {
            images = images.into_iter().map(Image::on_unit_scale).collect();
        }
        let colour = self.in_colour(&images, flags);
        images.into_iter().map(|image| image.into_colour(colour)).collect()
    }

    fn training_patches(
        self,
        path: &Path,
        images: Vec<Image>,
        flags: &PatchFlags,
        wanted: Wanted<'_>,
    ) -> Result<Patches> {
        let (side, colour) = match wanted.like {
            Some((&Layout::Patches { side, channels }, _)) => (side, channels == 3),
            Some((layout, _)) => return self.grid(path, images, layout),
            None => (flags.patch.map_or(USUAL_SIDE, usize::from), self.in_colour(&images, flags)),
        };
        Patches::new(images, side, colour, Placement::Everywhere, self.console.seed)
    }

    fn in_colour(self, images: &[Image], flags: &PatchFlags) -> bool {
        let (count, coloured) = (images.len(), images.iter().filter(|image| image.has_colour()).count());
        let colour = !flags.grey && 2 * coloured > count;
        if !flags.grey && (1..count).contains(&coloured) {
            let choice = if colour { "in colour" } else { "as grey" };
            self.console
                .notice(format_args!("images with colour: {coloured} of {count}, so all are read {choice}"));
        }
        colour
    }
}

fn patch_layout(side: usize, rows: &dyn Rows) -> Result<Layout> {
    let (name, width, pixels) = (rows.source(), rows.width(), side * side);
    let channels = [1, 3].into_iter().find(|channels| channels * pixels == width).ok_or_else(|| {
        Error::setting(
            "patch",
            format!("{side} needs rows of {pixels} or {} entries, but {name} has {width}", 3 * pixels),
        )
    })?;
    Ok(Layout::Patches { side, channels })
}

/// Refuse flags that ask for other rows than a warm start has.
fn check_warm_start(
    flags: &PatchFlags,
    Wanted { by, weights, categories, like, .. }: Wanted<'_>,
) -> Result<()> {
    let Some((layout, width)) = like else { return Ok(()) };
    let (side, channels) =
        if let Layout::Patches { side, channels } = *layout { (side, channels) } else { (0, 0) };
    let category = layout.part_labels().and(layout.names()).map(|names| &names[width - 1]);
    let differences = [
        ("by", by.is_some_and(|by| !category.is_some_and(|own| own.eq_ignore_ascii_case(by.trim())))),
        ("weights", layout.names().into_iter().flatten().any(|name| Some(name.as_str()) == weights)),
        ("categories", !categories.is_empty()),
        ("patch", flags.patch.is_some_and(|asked| usize::from(asked) != side)),
        ("grey", flags.grey && channels != 1),
    ];
    match differences.into_iter().find(|(_, differs)| *differs) {
        Some((flag, _)) => Err(Error::setting(flag, "does not match the warm start, whose columns are kept")),
        None => Ok(()),
    }
}
