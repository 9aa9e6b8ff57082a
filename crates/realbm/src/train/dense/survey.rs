//! What a fit from scratch learns from its rows: the preprocessing, and which of them to hold out.

use std::sync::Arc;

use super::batches::map_rows;
use super::filled::Filled;
use super::groups::Grouping;
use super::held_out::{HeldOut, MOST_ROWS, unheld};
use super::learner::Data;
use super::plan::Profile;
use super::plan::profile::NARROWEST;
use crate::base::Message;
use crate::base::limits::{MODEL_COLUMNS, check_memory, check_names};
use crate::base::message;
use crate::base::{Context, Error, Kind, Result, Settings};
use crate::data::Subset;
use crate::data::coding::{Coding, Numbers, Placeholder};
use crate::data::preprocess::Preprocessor;
use crate::data::preprocess::{Axes, Shape, Source, Spectrum, Standardizer, Tally, columns, spread_over};
use crate::data::{Layout, Rows};
use crate::fitted::dense::{Frame, check_width};
use crate::kernels::Matrix;
use crate::kernels::linalg::Mat64;
use crate::train::weights::resample;

/// Memory that whitening takes for each pair of columns.
const BYTES_PER_PAIR: usize = 64;
/// Patches overlap, so a few stand for all.
const PATCHES_SURVEYED: usize = 1 << 17;

pub struct Survey {
    pub frame: Frame,
    pub split: HeldOut,
    pub profile: Profile,
    /// Some of the rows to validate on.
    pub held: Vec<usize>,
    /// Some training rows in the model's space, with a row for each.
    pub sample: Matrix,
    /// Whether the last entries of z are those that tell the rows' groups apart.
    pub has_discriminants: bool,
    pub warnings: Vec<Message>,
}

pub fn check_data(data @ Data { rows, .. }: Data<'_>) -> Result<()> {
    check_size(rows)?;
    if data.effective_rows() < 2 {
        let source = rows.source();
        return Err(Error::data(format!(
            "{source}: nearly all of the weight is on one row, and training needs 2"
        )));
    }
    Ok(())
}

/// How a model of this kind wants its whitened axes turned.
pub fn axes(kind: Kind, rows: &dyn Rows) -> Axes {
    let few_columns = !matches!(rows.layout(), Layout::Patches { .. }) && rows.width() < NARROWEST;
    if few_columns || matches!(kind, Kind::Grbm | Kind::Ssrbm) {
        Axes::Independent
    } else {
        Axes::NearColumns
    }
}

pub fn check_size(rows: &dyn Rows) -> Result<()> {
    let problem = match (rows.len(), rows.width()) {
        (0, _) => "there are no rows".to_owned(),
        (_, 0) => "there are no columns".to_owned(),
        (1, _) => "training needs at least 2 rows, and there is 1 sample".to_owned(),
        (_, width) if width > MODEL_COLUMNS => {
            format!("{width} columns are more than the {MODEL_COLUMNS} that a model can take")
        }
        (_, width) => {
            check_memory(
                BYTES_PER_PAIR * width * width,
                format_args!("{}: a model of {width} columns", rows.source()),
            )?;
            check_names(&rows.source(), &rows.layout(), 1)?;
            return rows.layout().check(width);
        }
    };
    Err(Error::data(format!("{}: {problem}", rows.source())))
}

/// Refuse a column that varies, but by less than its numbers can show.
fn check_scales(rows: &dyn Rows, standardizer: &Standardizer, constant: &[usize]) -> Result<()> {
    const SMALLEST: f64 = 1e-150;
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    for column in 0..rows.width() {
        let size = standardizer.mean[column].abs();
        let cause = match constant.contains(&column) {
            is_constant if size < SMALLEST && (is_constant || standardizer.scale[column] < SMALLEST) => {
                "its values are under 1e-150, too small to train on; rescale it"
            }
            true if size > LARGEST_EXACT => {
                "its values differ only past their 14th digit; subtract a common part, or leave it out"
            }
            _ => continue,
        };
        let cells = spread_over(rows.len(), MOST_ROWS).map(|row| Subset::values(rows, [row])[column]);
        if Tally::new(&Vec::from_iter(cells)).runs.len() > 1 {
            return Err(Error::data(message![
                rows.source(),
                ", ",
                rows.layout().column(column),
                ": ",
                cause
            ]));
        }
    }
    Ok(())
}

/// The split, and some of the rows to validate on: rows of `valid`, if it is given.
pub fn hold_out(
    rows: &dyn Rows,
    valid: Option<&dyn Rows>,
    (standardizer, coding): (&Standardizer, &Coding),
    settings: &Settings,
) -> Result<(HeldOut, Vec<usize>)> {
    Ok(match valid {
        Some(valid) if valid.is_empty() => {
            return Err(Error::data(format!("{}: there are no rows to validate on", valid.source())));
        }
        Some(valid) => check_width(valid, coding.width())
            .map(|()| (HeldOut::default(), spread_over(valid.len(), MOST_ROWS).collect()))?,
        None if settings.early_stopping => HeldOut::choose(
            rows,
            (standardizer, !coding.is_real()),
            settings.validation_fraction,
            settings.seed,
        )?,
        None => (HeldOut::default(), Vec::new()),
    })
}

/// Some of the rows that are not held out, in the proportions of their weights.
pub fn seen_rows(
    preprocessor: &Preprocessor,
    Data { rows, weights }: Data<'_>,
    split: HeldOut,
) -> Result<Vec<usize>> {
    unheld(&preprocessor.standardizer, rows, split, spread_over(rows.len(), MOST_ROWS), |row| row)
        .map(|seen| resample(&seen, weights))
}

impl Survey {
    pub fn new(
        data @ Data { rows, .. }: Data<'_>,
        valid: Option<&dyn Rows>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        let placeholders = Placeholder::find(rows);
        let coding = Arc::new(Coding::learn(rows, &placeholders, settings, context)?);
        let rows: &dyn Rows = &Numbers { rows, coding: &coding };
        let layout = rows.layout();
        let patches = matches!(layout, Layout::Patches { .. });
        let surveyed = spread_over(rows.len(), if patches { PATCHES_SURVEYED } else { usize::MAX });
        let (mut standardizer, constant) =
            Standardizer::fit(rows, surveyed.take_while(|_| context.check().is_ok()))?;
        context.check()?;
        if let Some(column) = standardizer.scale.iter().position(|scale| scale.is_nan()) {
            let (source, column) = (rows.source(), layout.column(column));
            return Err(Error::data(message![
                source,
                ", ",
                column,
                ": every cell is missing, so it cannot be modelled; leave it out"
            ]));
        }
        check_scales(rows, &standardizer, &constant)?;
        if patches {
            standardizer = standardizer.pooled(&constant);
        }
        let survey = |standardizer: &mut Standardizer, ties: &Mat64| {
            if let Some(centre) =
                Filled::new(rows, standardizer, &constant, HeldOut::default(), context).centre()
            {
                standardizer.recentre(&centre);
            }
            let (split, held) = hold_out(rows, valid, (standardizer, &coding), settings)?;
            let filled = Filled::new(rows, standardizer, &constant, split, context).prepared();
            let wanted = |row: usize, values: &[f64]| !filled.is_held_out(row, values);
            let source =
                Source { rows: &filled, standardizer, wanted: (!split.is_empty()).then_some(&wanted), ties };
            Spectrum::new(source, &constant, context).map(|spectrum| (split, held, spectrum, filled))
        };

        // The linear map shows whether the rows are a table, and which of its columns are tied.
        let (mut split, mut held, mut spectrum, mut filled) =
            survey(&mut standardizer, &Mat64::zeros(0, rows.width()))?;
        let mut profile = Profile::new(rows, &spectrum, &coding, settings.layout)?;
        let (ties, plain) = (spectrum.ties.clone(), patches || profile.is_scale_mixture());
        let mut grouping = if plain { None } else { Grouping::new(&spectrum) };
        let mut straight = spectrum.tied_columns(1e-3);
        let false_tails = grouping.iter().flat_map(|own| &own.false_tails);
        straight.iter_mut().zip(false_tails).for_each(|(straight, is_false)| *straight |= is_false);
        standardizer.columns =
            columns::learn([rows, &filled], &standardizer, &straight, plain, &settings.legal, context)?;
        if !standardizer.is_plain() {
            (split, held, spectrum, filled) = survey(&mut standardizer, &ties)?;
            profile.dim = spectrum.dim();
            grouping = grouping.and_then(|_| Grouping::new(&spectrum));
        }
        // Where there are levels, they carry the groups.
        let turn = grouping.and_then(|own| own.axes).filter(|_| coding.is_real());
        let has_discriminants = turn.is_some();
        let wanted = |row: usize, values: &[f64]| !filled.is_held_out(row, values);
        let source = Source {
            rows: &filled,
            standardizer: &standardizer,
            wanted: (!split.is_empty()).then_some(&wanted),
            ties: &ties,
        };
        let Shape { preprocessor, gaussian, mut warnings } =
            Shape::new(source, &spectrum, &constant, (axes(settings.kind, rows), turn), context)?;
        warnings.extend(placeholders.iter().map(|own| own.warning(&data.rows.layout())));

        let [preprocessor, gaussian] = [preprocessor, gaussian].map(|map| map.with_coding(coding.clone()));
        let seen = seen_rows(&preprocessor, data, split)?;
        let some = |most| spread_over(seen.len(), most).map(|index| seen[index]).collect::<Vec<_>>();

        Ok(Self {
            profile: Profile { rows: data.effective_rows(), ..profile },
            sample: map_rows(
                &preprocessor,
                if coding.is_real() { &filled } else { data.rows },
                &some(2048),
                settings.seed,
            )?,
            frame: Frame { layout: data.rows.layout(), preprocessor, gaussian: Some(gaussian) },
            split,
            held,
            has_discriminants,
            warnings,
        })
    }
}
