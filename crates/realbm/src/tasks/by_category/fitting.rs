//! Fitting a model to each category.

use rand::RngExt;

use super::{ByCategory, categories, numbers, pick};
use crate::base::limits::{CATEGORIES, check_names};
use crate::base::message;
use crate::base::{Context, Error, Event, Result, Settings};
use crate::data::{Layout, Rows, Subset};
use crate::fitted::dense::{Model, check_width};
use crate::kernels::random::scalar_random;
use crate::train::checkpoints::Checkpoints;
use crate::train::dense::{fit, fit_recorded};

/// For a category that a fit which is cut short had not reached.
const HURRIED_UPDATES: u64 = 200;

fn members(known: &[Option<usize>], category: usize) -> Vec<usize> {
    (0..known.len()).filter(|&row| known[row] == Some(category)).collect()
}

/// One category's model. Once the fit is cut short, the categories that are left get a token one.
fn fit_one(
    rows: &dyn Rows,
    valid: Option<&dyn Rows>,
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<Model> {
    let model = checkpoints.remember(|checkpoints| fit_recorded(rows, valid, settings, checkpoints, context));
    let Err(Error::Interrupted) = model else { return model };
    checkpoints.suspend();
    let Some(calm) = context.after_the_cut().filter(|_| checkpoints.has_given_a_model()) else {
        return model;
    };
    let updates = settings.n_updates.unwrap_or(u64::MAX).min(HURRIED_UPDATES);
    let brief =
        Settings { n_updates: Some(updates), max_time: None, estimate_log_z: false, ..settings.clone() };
    let mut model = fit(rows, valid, &brief, &calm)?;
    let warning = format!("the fit was interrupted before this model, which got only {updates} updates");
    context.warn(warning.as_str());
    model.conclude_training(None, vec![warning]);
    Ok(model)
}

impl ByCategory {
    /// Fit a model to the rows of each category of their [`Layout::WithCategory`].
    /// A budget in seconds is shared; one in updates is each model's.
    ///
    /// Rows with no category are not dropped: a first fit without them infers it, and they join a second.
    pub fn fit(
        rows: &dyn Rows,
        valid: Option<&dyn Rows>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        settings.validate_for_rows()?;
        if rows.width() < 2 {
            return Err(Error::data(format!("{}: there is no column beside the category", rows.source())));
        }
        let Layout::WithCategory { labels, .. } = &rows.layout() else {
            return Err(Error::setting("by", "needs rows whose layout has a category"));
        };
        rows.layout().check(rows.width())?;
        valid.map(|valid| check_width(valid, rows.width())).transpose()?;
        let column = rows.layout().column(rows.width() - 1);
        if !(1..=CATEGORIES).contains(&labels.len()) {
            let count = labels.len();
            return Err(Error::setting(
                "by",
                message![
                    format!("needs from 1 to {CATEGORIES} categories, but "),
                    column,
                    format!(" has {count}")
                ],
            ));
        }
        check_names(&rows.source(), &rows.layout(), labels.len())?;
        let mut known = categories(rows, labels.len())?;
        if let Some(lone) = (0..labels.len()).find(|&category| members(&known, category).len() < 2) {
            return Err(Error::data(message![
                rows.source(),
                ", ",
                column,
                format!(
                    ": {:?} has fewer than the 2 rows that a model needs; join it to another category",
                    labels[lone]
                )
            ]));
        }
        let unknown: Vec<usize> = (0..rows.len()).filter(|&row| known[row].is_none()).collect();
        let checkpoints = &mut Checkpoints::of_rows(rows, valid, settings, context)?;
        if unknown.is_empty() {
            return Self::fit_known(rows, &known, valid, labels, settings, checkpoints, context);
        }
        let halved =
            Settings { max_time: settings.max_time.map(|seconds| seconds / 2.0), ..settings.clone() };
        let rough = Settings { estimate_log_z: false, ..halved.clone() };
        let first = Self::fit_known(rows, &known, valid, labels, &rough, checkpoints, &context.silent())?;
        let weights = first.probabilities(&Subset::new(rows, &unknown), &context.silent());
        if context.check().is_err() {
            checkpoints.suspend();
            return context.after_the_cut().map(|_| first).ok_or(Error::Interrupted);
        }
        let weights = weights?;
        let mut random = scalar_random(settings.seed, 7);
        for (&row, weights) in unknown.iter().zip(weights.chunks_exact(labels.len())) {
            known[row] = Some(pick(weights, random.random()));
        }
        Self::fit_known(rows, &known, valid, labels, &halved, checkpoints, context)
    }

    fn fit_known(
        rows: &dyn Rows,
        known: &[Option<usize>],
        valid: Option<&dyn Rows>,
        labels: &[String],
        settings: &Settings,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
    ) -> Result<Self> {
        let valid_known = valid.map(|valid| categories(valid, labels.len())).transpose()?.unwrap_or_default();
        let (total, mut shares, mut models) = (known.iter().flatten().count() as f64, Vec::new(), Vec::new());
        for (category, label) in labels.iter().enumerate() {
            let (own, own_valid) = (members(known, category), members(&valid_known, category));
            let (share, done) = (own.len() as f64 / total, shares.iter().sum::<f64>());
            let (outer, name) = (context.clone(), format!("category {label:?}"));
            let own_rows = Subset { qualifier: format!(", {name}"), ..numbers(rows, &own) };
            let inner = context.clone().with_observer(move |event| match event {
                Event::Warning(message) => outer.warn(message![name.as_str(), ": ", message.clone()]),
                Event::Progress { stage: "training", fraction } => {
                    outer.progress("training", done + share * fraction)
                }
                _ => {}
            });
            let valid = valid.filter(|_| !own_valid.is_empty()).map(|valid| numbers(valid, &own_valid));
            let settings =
                Settings { max_time: settings.max_time.map(|seconds| seconds * share), ..settings.clone() };
            let valid = valid.as_ref().map(|valid| valid as &dyn Rows);
            models.push(fit_one(&own_rows, valid, &settings, checkpoints, &inner)?);
            shares.push(share);
        }
        Ok(Self { layout: rows.layout(), shares, models })
    }
}
