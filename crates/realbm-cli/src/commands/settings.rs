//! A flag for each of the library's settings, named as the Python estimators' arguments are.

use std::str::FromStr;

use clap::Args;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use realbm::{Border, Error, Form, Kind, Legal, Method, Precision, Result, Sampler, Settings, TakenAs};

#[derive(Args)]
#[command(next_help_heading = "The model (sizes left out are picked from the data)")]
pub struct ModelFlags {
    /// Which model [default: mcrbm, or that of --warm-start]
    #[arg(long, value_parser = one_of::<Kind>(Kind::NAMES))]
    kind: Option<Kind>,
    /// Fit a mixture of this many such models; auto picks the number from held-out rows and the budget. Sizes and
    /// --updates are then each part's
    #[arg(long, value_name = "N|auto", allow_negative_numbers = true)]
    mixture: Option<String>,
    /// Every parameter, or only the book's
    #[arg(long, value_parser = one_of::<Form>(Form::NAMES), default_value_t)]
    form: Form,
    /// Take rows of numbers for a table or for patches, whatever they look like
    #[arg(long = "as", alias = "layout", value_name = "WHAT", value_parser = one_of::<TakenAs>(TakenAs::NAMES), default_value_t)]
    layout: TakenAs,
    /// Mean units, spikes or kernels
    #[arg(long, value_name = "N")]
    n_components: Option<usize>,
    /// Covariance units (mcrbm, mpot)
    #[arg(long, value_name = "K")]
    n_cov: Option<usize>,
    /// Filters (mcrbm, mpot)
    #[arg(long, value_name = "F")]
    n_factors: Option<usize>,
    /// The visible precision (grbm)
    #[arg(long, value_parser = one_of::<Precision>(Precision::NAMES), default_value_t)]
    precision: Precision,
    /// Add the book's equation 20.41 to the energy (grbm)
    #[arg(long)]
    self_term: bool,
    /// Pixels along a kernel's side (conv-ssrbm)
    #[arg(long, value_name = "N", visible_alias = "kernel-size")]
    kernel: Option<usize>,
    /// Pixels from one position to the next (conv-ssrbm)
    #[arg(long, value_name = "N")]
    stride: Option<usize>,
    /// Whether kernels wrap around an image's edges, or stay inside them (conv-ssrbm) [default: periodic]
    #[arg(long, value_parser = one_of::<Border>(Border::NAMES))]
    border: Option<Border>,
    /// A column's legal values, for samples and imputed cells, in place of what is learned: any of LOW..HIGH,
    /// whole and zeros, or any. For example age=0..120,whole. May be repeated
    #[arg(long, value_name = "COLUMN=RULE", value_parser = column_rule)]
    legal: Vec<(String, Legal)>,
}

#[derive(Args)]
#[command(next_help_heading = "Training (numbers left out are picked from the data)")]
pub struct TrainingFlags {
    /// The budget in updates; a seed then gives the same model at any thread count
    #[arg(long, value_name = "N", visible_alias = "n-updates")]
    updates: Option<u64>,
    /// The budget in seconds
    #[arg(long, value_name = "SECONDS", visible_alias = "max-time", allow_negative_numbers = true)]
    time: Option<f64>,
    /// Data rows, or crops of images, per update
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Chains; for a model of rows, rounded up to a multiple of 32
    #[arg(long, value_name = "N")]
    n_chains: Option<usize>,
    /// Transitions per update: the k of CD-k
    #[arg(long, value_name = "K")]
    n_steps: Option<usize>,
    /// Adam's peak rate
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// Persistent or plain contrastive divergence
    #[arg(long, value_parser = one_of::<Method>(Method::NAMES), default_value_t)]
    method: Method,
    /// How chains move
    #[arg(long, value_parser = one_of::<Sampler>(Sampler::NAMES), default_value_t)]
    sampler: Sampler,
    /// Leapfrog steps per HMC transition
    #[arg(long, value_name = "N", default_value_t = Settings::default().n_leapfrog)]
    n_leapfrog: usize,
    /// The share of rows to hold out, without --valid
    #[arg(long, value_name = "SHARE", default_value_t = Settings::default().validation_fraction, allow_negative_numbers = true)]
    validation_fraction: f64,
    /// Hold rows out and keep the best model [default: true]
    #[arg(long, value_name = "true|false", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    early_stopping: Option<bool>,
    /// The same as --early-stopping false: run exactly the budget, on every row
    #[arg(long, conflicts_with = "early_stopping")]
    no_early_stopping: bool,
    /// End by estimating log Z [default: true]
    #[arg(long, value_name = "true|false", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    estimate_log_z: Option<bool>,
    /// The same as --estimate-log-z false: each command that needs log Z then estimates it
    #[arg(long, conflicts_with = "estimate_log_z")]
    no_estimate_log_z: bool,
}

/// The settings that the flags ask for, checked. `usual` is the kind if they name none.
pub fn from_flags(model: &ModelFlags, training: &TrainingFlags, usual: Kind, seed: u64) -> Result<Settings> {
    let mut settings = Settings::new(model.kind.unwrap_or(usual));
    settings.mixture = model.mixture.as_deref().map(str::parse).transpose()?;
    settings.form = model.form;
    settings.layout = model.layout;
    settings.n_components = model.n_components;
    settings.n_cov = model.n_cov;
    settings.n_factors = model.n_factors;
    settings.precision = model.precision;
    settings.self_term = model.self_term;
    settings.kernel_size = model.kernel;
    settings.stride = model.stride;
    settings.border = model.border;
    settings.n_updates = training.updates;
    settings.max_time = training.time;
    settings.batch_size = training.batch_size;
    settings.n_chains = training.n_chains;
    settings.n_steps = training.n_steps;
    settings.learning_rate = training.learning_rate;
    settings.method = training.method;
    settings.sampler = training.sampler;
    settings.n_leapfrog = training.n_leapfrog;
    settings.validation_fraction = training.validation_fraction;
    settings.early_stopping = training.early_stopping.unwrap_or(!training.no_early_stopping);
    settings.estimate_log_z = training.estimate_log_z.unwrap_or(!training.no_estimate_log_z);
    settings.legal = model.legal.iter().cloned().collect();
    settings.seed = seed;
    settings.validate().map(|()| settings)
}

fn column_rule(text: &str) -> std::result::Result<(String, Legal), String> {
    let (column, rule) = text.rsplit_once('=').ok_or("write it as COLUMN=RULE, such as age=0..120,whole")?;
    Ok((column.to_owned(), rule.parse().map_err(|cause: Error| cause.to_string())?))
}

/// A parser whose help lists the library's own words for a choice.
pub fn one_of<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|word| word.parse())
}
