//! Fitting a table model: one part, or a part for each label.

use rand::RngExt;

use super::FitOptions;
use super::checkpoints::{Checkpoints, Fingerprints};
use super::dense::fit_part;
use super::mixture::{self, Rounds};
use super::weights::Weighted;
use super::wild::tame_rows;
use crate::base::limits::{CATEGORIES, check_names};
use crate::base::{Categories, Context, Error, Event, Message, Result, Settings, message};
use crate::data::{Layout, Rows, Subset};
use crate::fitted::dense::{Model, check_width};
use crate::fitted::table::{TableModel, observed_parts, pick};
use crate::kernels::random::scalar_random;

/// For a part that a fit which is cut short had not reached.
const HURRIED_UPDATES: u64 = 200;

/// The model of a category with fewer rows would give their cells away, so it is that of all the rows.
const FEWEST_OWN_ROWS: usize = 10;

pub type Options<'a, M = TableModel> = FitOptions<'a, dyn Rows + 'a, M>;

/// Fit one model to `rows`. With `valid`, those rows are monitored and none are held out. [`TableModel::fit`] also
/// takes weights, a model to go on from, and rows with a category.
///
/// The context can give the fit a [`CheckpointFile`](crate::CheckpointFile), and can
/// [cut it short](Context::cut_short).
///
/// ```
/// use realbm::{Context, Kind, Settings, data::Dense};
///
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let (rows, context) = (Dense::new(&values, 3)?, Context::new());
/// let mut settings = Settings::new(Kind::Mpot);
/// settings.n_updates = Some(200);
/// let model = realbm::fit(&rows, None, &settings, &context)?;
/// assert_eq!(model.score(&rows, &context)?.len(), 200);
/// # Ok::<(), realbm::Error>(())
/// ```
pub fn fit(
    rows: &dyn Rows,
    valid: Option<&dyn Rows>,
    settings: &Settings,
    context: &Context,
) -> Result<Model> {
    settings.validate_for_one_model()?;
    if rows.layout().part_labels().is_some() {
        return Err(Error::data(format!("{}: rows with a category need a table model", rows.source())));
    }
    let options = Options { valid: valid.map(|valid| valid as _), ..Options::default() };
    Ok(TableModel::fit(rows, options, settings, context)?.parts()[0].clone())
}

impl TableModel {
    /// Fit a model to `rows`, with a part for each label if they have a [`Layout::WithCategory`]. A budget in
    /// seconds is shared between the parts, and one in updates is each part's.
    ///
    /// With [`Settings::mixture`] the parts are learned, and the budgets are shared in the same way.
    ///
    /// Rows with no label are not dropped: a first fit without them infers it, and they join a second.
    pub fn fit(
        rows: &dyn Rows,
        options: Options<'_>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        settings.validate_for_rows()?;
        let Options { valid, weights, warm_start } = options;
        warm_start.map(|start| check_same_columns(rows, start)).transpose()?;
        let is_mixture = Rounds::are_needed(rows, settings, warm_start)?;
        let fingerprints = move || {
            let data = [rows.fingerprint(), valid.map_or(0, Rows::fingerprint)];
            Fingerprints::new(data, weights, warm_start.map(Self::to_bytes))
        };
        let checkpoints = &mut Checkpoints::open(settings, fingerprints, context)?;
        let weighted = Weighted::new(rows, weights)?;
        let counted = weighted.as_ref().map(|weighted| Subset::new(rows, &weighted.rows));
        let rows = counted.as_ref().map_or(rows, |counted| counted);
        let weights = weighted.as_ref().and_then(|weighted| weighted.weights.as_deref());
        let (tame, warning): (Option<Vec<usize>>, _) = tame_rows(rows).unzip();
        warning.iter().for_each(|warning| context.warn(warning.clone()));
        let tamed = tame.as_ref().map(|tame| Subset::new(rows, tame));
        let own = tame
            .as_ref()
            .zip(weights)
            .map(|(tame, weights)| Vec::from_iter(tame.iter().map(|&row| weights[row])));
        let (rows, weights) = (tamed.as_ref().map_or(rows, |tamed| tamed), own.as_deref().or(weights));
        let valid = valid.map(|valid| valid as _);
        let mut model = match rows.layout().part_labels() {
            Some(labels) => by_label(
                rows,
                Options { valid, weights, warm_start },
                labels,
                settings,
                checkpoints,
                context,
            )?,
            _ if is_mixture => {
                mixture::fit(rows, Options { valid, weights, warm_start }, settings, checkpoints, context)?
            }
            _ => {
                let settings = &Settings { mixture: None, ..settings.clone() };
                let options = Options { valid, weights, warm_start: warm_start.and_then(Self::single) };
                fit_part(rows, options, settings, checkpoints, context)?.into()
            }
        };
        model.record_choices(weighted.as_ref().and_then(|weighted| weighted.choice.clone()).as_slice());
        warning.into_iter().for_each(|warning| model.record_warning(warning.to_string()));
        Ok(model)
    }
}

fn check_same_columns(rows: &dyn Rows, start: &TableModel) -> Result<()> {
    check_width(rows, start.width())?;
    match (rows.layout(), start.layout()) {
        (found, kept) if found == *kept => Ok(()),
        (Layout::Unnamed, _) if start.labels().is_none() => Ok(()),
        (Layout::Columns(_), Layout::Unnamed) => Ok(()),
        _ => Err(Error::setting(
            "warm_start",
            "needs the columns and categories of the fitted model, in its order",
        )),
    }
}

/// The settings of each label's part. Parts must agree on which values have a chance and which a density, so none picks
/// categories or piles from its own rows.
fn for_parts(rows: &dyn Rows, settings: &Settings) -> Result<Settings> {
    let is_label = |key: &&String| {
        rows.layout().find(rows.width(), "", key).is_ok_and(|column| column + 1 == rows.width())
    };
    if settings.target.as_ref().filter(is_label).is_some() {
        return Err(Error::setting("target", message!["cannot be the column of ", Message::setting("by")]));
    }
    let categories = match &settings.categories {
        Categories::Auto => Categories::Named(Vec::new()),
        Categories::Named(keys) => {
            Categories::Named(keys.iter().filter(|key| !is_label(key)).cloned().collect())
        }
        Categories::None => Categories::None,
    };
    Ok(Settings { categories, ..settings.clone() })
}

fn members(parts: &[Option<usize>], part: usize) -> Vec<usize> {
    (0..parts.len()).filter(|&row| parts[row] == Some(part)).collect()
}

fn by_label(
    rows: &dyn Rows,
    options: Options<'_>,
    labels: &[String],
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<TableModel> {
    if rows.width() < 2 {
        return Err(Error::data(format!("{}: there is no column beside the category", rows.source())));
    }
    rows.layout().check(rows.width())?;
    options.valid.map(|valid| check_width(valid, rows.width())).transpose()?;
    let column = rows.layout().column(rows.width() - 1);
    if !(1..=CATEGORIES).contains(&labels.len()) {
        let limit = format!("needs from 1 to {CATEGORIES} categories, but ");
        return Err(Error::setting("by", message![limit, column, format!(" has {}", labels.len())]));
    }
    check_names(&rows.source(), &rows.layout(), labels.len())?;
    let settings = &for_parts(rows, settings)?;
    let mut parts = observed_parts(rows, labels.len())?;
    if let Some(lone) = (0..labels.len()).find(|&part| members(&parts, part).len() < 2) {
        let advice = if options.warm_start.is_some() {
            "a warm start needs rows of every category"
        } else {
            "join it to another category"
        };
        let problem = format!(
            ": {:?} has fewer than the 2 rows, of some weight, that a model needs; {advice}",
            labels[lone]
        );
        return Err(Error::data(message![rows.source(), ", ", column, problem]));
    }
    let unknown = Vec::from_iter((0..rows.len()).filter(|&row| parts[row].is_none()));
    if unknown.is_empty() {
        return fit_parts(rows, &parts, options, labels, settings, checkpoints, context);
    }
    let halved = Settings { max_time: settings.max_time.map(|seconds| seconds / 2.0), ..settings.clone() };
    let rough = Settings { estimate_log_z: false, ..halved.clone() };
    let first = fit_parts(rows, &parts, options, labels, &rough, checkpoints, &context.silent())?;
    let chances = first.probabilities(&Subset::new(rows, &unknown), &context.silent());
    if context.check().is_err() {
        checkpoints.suspend();
        return context.after_the_cut().map(|_| first).ok_or(Error::Interrupted);
    }
    let mut random = scalar_random(settings.seed, 7);
    for (&row, chances) in unknown.iter().zip(chances?.outer_iter()) {
        parts[row] = Some(pick(chances, random.random()));
    }
    fit_parts(rows, &parts, options, labels, &halved, checkpoints, context)
}

/// Fit each part to the rows that `assigned` gives it.
fn fit_parts(
    rows: &dyn Rows,
    assigned: &[Option<usize>],
    options: Options<'_>,
    labels: &[String],
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<TableModel> {
    let valid_parts =
        options.valid.map(|valid| observed_parts(valid, labels.len())).transpose()?.unwrap_or_default();
    let (count, width) = (assigned.iter().flatten().count() as f64, rows.width() - 1);
    let (mut done, mut parts, mut pooled) = (0.0, Vec::<Model>::new(), None);
    let mass =
        |part| members(assigned, part).iter().map(|&row| options.weights.map_or(1.0, |all| all[row])).sum();
    let masses: Vec<f64> = (0..labels.len()).map(mass).collect();
    let is_tiny = |part| members(assigned, part).len() < FEWEST_OWN_ROWS;
    let sizes = (0..labels.len()).filter(|&part| !is_tiny(part)).map(|part| members(assigned, part).len());
    let count = sizes.sum::<usize>() as f64 + if (0..labels.len()).any(is_tiny) { count } else { 0.0 };
    for (part, label) in labels.iter().enumerate() {
        let (mut own, mut own_valid) = (members(assigned, part), members(&valid_parts, part));
        if is_tiny(part) {
            context.warn(format!(
                "category {label:?} has under {FEWEST_OWN_ROWS} rows, which a model of their own would give away, so it \
                 gets the model of all the rows"
            ));
            if let Some(earlier) = pooled.replace(part) {
                parts.push(Model::clone(&parts[earlier]));
                continue;
            }
            own = (0..rows.len()).filter(|&row| assigned[row].is_some()).collect();
            own_valid = (0..valid_parts.len()).collect();
        }
        let (share, outer, name) = (own.len() as f64 / count, context.clone(), format!("category {label:?}"));
        let own_rows = Subset { rows, chosen: &own, width, qualifier: format!(", {name}") };
        let inner = context.clone().with_observer(move |event| match event {
            Event::Warning(message) => outer.warn(message![name.as_str(), ": ", message.clone()]),
            Event::Progress { stage: "training", fraction } => {
                outer.progress("training", done + share * fraction)
            }
            _ => {}
        });
        let valid = options.valid.filter(|_| !own_valid.is_empty());
        let valid = valid.map(|valid| Subset { width, ..Subset::new(valid, &own_valid) });
        let weights = options.weights.map(|weights| Vec::from_iter(own.iter().map(|&row| weights[row])));
        let own_options = Options {
            valid: valid.as_ref().map(|valid| valid as _),
            weights: weights.as_deref(),
            warm_start: options.warm_start.map(|start| &start.parts()[part]),
        };
        let settings =
            Settings { max_time: settings.max_time.map(|seconds| seconds * share), ..settings.clone() };
        parts.push(fit_or_hurry(&own_rows, own_options, &settings, checkpoints, &inner)?);
        done += share;
    }
    let total: f64 = masses.iter().sum();
    Ok(TableModel::new(rows.layout(), masses.iter().map(|mass| mass / total).collect(), parts))
}

/// One of several parts. Once the fit is cut short, those that are left get a token training.
fn fit_or_hurry(
    rows: &dyn Rows,
    options: Options<'_, Model>,
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<Model> {
    let model = checkpoints.remember(|checkpoints| fit_part(rows, options, settings, checkpoints, context));
    let Err(Error::Interrupted) = model else { return model };
    checkpoints.suspend();
    let Some(calm) = context.after_the_cut().filter(|_| checkpoints.has_given_a_model()) else {
        return model;
    };
    let updates = settings.n_updates.unwrap_or(u64::MAX).min(HURRIED_UPDATES);
    let brief =
        Settings { n_updates: Some(updates), max_time: None, estimate_log_z: false, ..settings.clone() };
    let mut model = fit_part(rows, options, &brief, checkpoints, &calm)?;
    let warning = format!("the fit was interrupted before this model, which got only {updates} updates");
    context.warn(warning.as_str());
    model.conclude_training(None, vec![warning]);
    Ok(model)
}
