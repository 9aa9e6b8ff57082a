//! What `fit` and the one-step commands share: the flags of a fit, and the fit of a table model.

use std::path::{Path, PathBuf};

use clap::Args;
use realbm::data::{Layout, Rows};
use realbm::{Context, Detector, Error, FitOptions, Kind, Parts, Result, Settings, TableModel};
use realbm_report::facts;

use super::settings::{self, ModelFlags, TrainingFlags};
use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{PatchFlags, Reader, Stack, Training, Wanted};
use crate::interruption::CheckpointFlags;
use crate::output::{Destination, is_same_place};

#[derive(Args)]
pub struct FitFlags {
    /// Monitor training on these data, and hold none of DATA out
    #[arg(long, value_name = "DATA")]
    pub valid: Vec<PathBuf>,
    /// Fit a model for each value of this column, and join them by their shares
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Count each row by its value in this column, which is not modelled
    #[arg(long, value_name = "COLUMN", alias = "sample-weight")]
    weights: Option<String>,
    /// Which columns are categories. With none, numbers alone are modelled [default: auto, which is text, booleans
    /// and numbers with few values]
    #[arg(long, value_name = "auto|none|A,B")]
    categories: Vec<String>,
    /// Favour the prediction of this column from the others
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Learn where cells are missing, so that samples have such gaps too
    #[arg(long)]
    keep_gaps: bool,
    /// Go on from this model for a new budget, keeping its columns, preprocessing and sizes
    #[arg(long, value_name = "MODEL")]
    pub warm_start: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    pub checkpoints: CheckpointFlags,
}

type Options<'a> = FitOptions<'a, dyn Rows + 'a, TableModel>;

/// What a fit makes.
pub trait Fit: Sized {
    /// Whether a one-step command makes it a mixture where held-out rows favour one.
    const MAY_MIX: bool;

    fn fit(rows: &dyn Rows, options: Options<'_>, settings: &Settings, context: &Context) -> Result<Self>;

    fn model(&self) -> &TableModel;
}

impl Fit for TableModel {
    const MAY_MIX: bool = true;

    fn fit(rows: &dyn Rows, options: Options<'_>, settings: &Settings, context: &Context) -> Result<Self> {
        Self::fit(rows, options, settings, context)
    }

    fn model(&self) -> &TableModel {
        self
    }
}

impl Fit for Detector {
    // A part could settle on the outliers.
    const MAY_MIX: bool = false;

    fn fit(rows: &dyn Rows, options: Options<'_>, settings: &Settings, context: &Context) -> Result<Self> {
        Self::fit(rows, options, settings, context)
    }

    fn model(&self) -> &TableModel {
        self.model()
    }
}

/// The column of a model that `entry` names, in any case or by its position from 1.
pub fn find_column(layout: &Layout, width: usize, entry: &str) -> Option<usize> {
    let (names, entry) = (facts::column_names(layout, width), entry.trim());
    let by_position = || entry.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < width);
    let in_any_case = || names.iter().position(|name| name.to_lowercase() == entry.to_lowercase());
    names.iter().position(|name| name == entry).or_else(in_any_case).or_else(by_position)
}

/// The same, for `--target`.
pub fn find_target(layout: &Layout, width: usize, entry: &str) -> Result<usize> {
    find_column(layout, width, entry).ok_or_else(|| {
        Error::setting(
            "target",
            format!("names {entry:?}, but the model has {}", facts::contents(layout, width)),
        )
    })
}

impl FitFlags {
    /// `start` is the kind of the warm start, if there is one.
    pub fn settings(&self, start: Option<Kind>, console: &Console) -> Result<Settings> {
        let mut settings =
            settings::from_flags(&self.model, &self.training, start.unwrap_or_default(), console.seed)?;
        settings.keep_gaps = self.keep_gaps;
        match start.filter(|&kind| kind != settings.kind) {
            Some(kind) => {
                Err(Error::setting("kind", format!("is {}, but the warm start is a {kind}", settings.kind)))
            }
            None => Ok(settings),
        }
    }

    /// The first flag given that only a table can obey.
    pub fn for_tables_only(&self) -> Option<&'static str> {
        let given = [
            ("by", self.by.is_some()),
            ("weights", self.weights.is_some()),
            ("categories", !self.categories.is_empty()),
            ("target", self.target.is_some()),
            ("keep_gaps", self.keep_gaps),
        ];
        given.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    pub fn wanted<'a>(&'a self, warm_start: Option<&'a TableModel>) -> Wanted<'a> {
        Wanted {
            by: self.by.as_deref(),
            weights: self.weights.as_deref(),
            categories: &self.categories,
            placeholders: false,
            like: warm_start.map(|model| (model.layout(), model.width())),
        }
    }

    /// `start` gives the context to fit in, once all is read.
    pub fn fit<'a, F: Fit>(
        &self,
        reader: Reader<'_>,
        Training { rows, weights, categories }: &Training<Stack>,
        warm_start: Option<&TableModel>,
        mut settings: Settings,
        start: impl FnOnce() -> Result<&'a Context>,
    ) -> Result<F> {
        let (layout, width, console) = (rows.layout(), rows.width(), reader.console);
        let key =
            |column: usize| layout.names().map_or_else(|| column.to_string(), |names| names[column].clone());
        settings.target =
            self.target.as_ref().map(|entry| find_target(&layout, width, entry).map(key)).transpose()?;
        settings.categories = categories.clone();
        let valid =
            (!self.valid.is_empty()).then(|| reader.rows_for(&self.valid, &layout, width)).transpose()?;
        let subject = match settings.mixture {
            Some(_) => format!("a mixture of {}s", settings.kind),
            None => format!("the {}", settings.kind),
        };
        console.notice(format_args!(
            "fitting {subject} to {} rows: {}",
            rows.len(),
            facts::contents(&layout, width)
        ));
        let options = FitOptions {
            valid: valid.as_ref().map(|rows| rows as _),
            weights: weights.as_deref(),
            warm_start,
        };
        let fitted = F::fit(rows, options, &settings, start()?)?;
        let model = fitted.model();
        if model.single().is_none() || settings.mixture.is_some() {
            let name = if model.labels().is_some() { "categories" } else { "parts" };
            console.notice(format_args!("{name}: {}", facts::shares(model)));
        }
        facts::held_out(model).inspect(|nats| console.notice(format_args!("held-out log density: {nats}")));
        Ok(fitted)
    }
}

/// The flags of a command that fits a model and uses it.
#[derive(Args)]
pub struct OneStep {
    /// Keep the model that is fitted
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Write a page of pictures too
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    fit: FitFlags,
}

/// What such a command goes on with.
pub struct Fitted<F = TableModel> {
    pub model: F,
    pub training: Training<Stack>,
    pub report: Option<Destination>,
}

impl OneStep {
    /// Whether any of the flags was given.
    pub fn is_asked(&self, console: &Console) -> Result<bool> {
        let mut usual = Settings::default();
        usual.seed = console.seed;
        let has_files = self.save.is_some()
            || self.report.is_some()
            || self.fit.warm_start.is_some()
            || !self.fit.valid.is_empty();
        Ok(has_files || self.fit.for_tables_only().is_some() || self.fit.settings(None, console)? != usual)
    }

    /// Fit `data` for a command whose own result goes to `output`. With `is_copy`, that is a synthetic copy.
    pub fn run<F: Fit>(
        &self,
        reader: Reader<'_>,
        data: &Path,
        output: Option<&Path>,
        is_copy: bool,
    ) -> Outcome<Fitted<F>> {
        let (console, paths) = (reader.console, [data.to_owned()]);
        let outputs =
            Vec::from_iter([output, self.save.as_deref(), self.report.as_deref()].into_iter().flatten());
        if (0..outputs.len()).any(|at| outputs[..at].iter().any(|other| is_same_place(other, outputs[at]))) {
            return Err(Error::setting(
                "output",
                "must be another file than --save and --report, and so must they",
            )
            .into());
        }
        let inputs = [&paths[..], &self.fit.valid].concat();
        let open = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| Destination::new(Some(path), &inputs, console)).transpose()
        };
        let (save, report) = (open(&self.save)?, open(&self.report)?);
        report.as_ref().map(|page| page.format(&[("html", ()), ("htm", ())])).transpose()?;

        let start = self.fit.warm_start.as_ref().map(TableModel::load).transpose()?;
        let mut settings = self.fit.settings(start.as_ref().map(|model| model.parts()[0].kind()), console)?;
        if start.is_none() {
            settings.keep_gaps |= is_copy;
            let may_mix = F::MAY_MIX
                && self.fit.by.is_none()
                && (settings.early_stopping || !self.fit.valid.is_empty());
            settings.mixture = settings.mixture.or(may_mix.then_some(Parts::Auto));
        }
        let wanted = Wanted { placeholders: is_copy, ..self.fit.wanted(start.as_ref()) };
        let training = reader.training_rows(&paths, &PatchFlags::default(), wanted)?;
        if let Layout::Patches { .. } = training.rows.layout() {
            return Err(
                Error::data(format!("{}: it holds images, and a table is needed", data.display())).into()
            );
        }
        let kept = self.save.as_deref().unwrap_or(Path::new("-"));
        let (lifeline, plain) = (self.fit.checkpoints.lifeline(kept, console)?, console.context());
        let context = || if lifeline.has_checkpoint() { lifeline.start() } else { Ok(&plain) };
        let model: F = self.fit.fit(reader, &training, start.as_ref(), settings, context)?;
        let saved = save.map(|file| (file, model.model().to_bytes()));
        lifeline.end(saved.as_ref().map(|(file, bytes)| (kept, file, &bytes[..])))?;
        Ok(Fitted { model, training, report })
    }
}
