//! What the user may choose about a fit. Everything left at `None` is picked from the data.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::limits::UNITS;
use super::{Categories, Error, Legal, Parts, Result};

/// An enum that reads and prints as the given words.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident, $setting:literal { $($(#[$meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name { $($(#[$meta])* #[serde(rename = $word)] $variant,)+ }

        impl $name {
            /// Every choice, as `from_str` reads it.
            pub const NAMES: &[&str] = &[$($word),+];
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(match self { $(Self::$variant => $word,)+ })
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(Error::setting($setting, format!("must be one of {}, not {word:?}", Self::NAMES.join(", ")))),
                }
            }
        }
    };
}

choice! {
    /// Which model.
    Kind, "kind" {
        /// The Gaussian-Bernoulli RBM.
        Grbm = "grbm",
        /// The mean and covariance RBM.
        #[default]
        Mcrbm = "mcrbm",
        /// The mean product of Student's t-distributions.
        Mpot = "mpot",
        /// The spike and slab RBM.
        Ssrbm = "ssrbm",
        /// The convolutional spike and slab RBM, of whole images: see [`conv`](crate::conv).
        ConvSsrbm = "conv-ssrbm",
    }
}

choice! {
    /// What a convolutional model's kernels do at an image's edge.
    Border, "border" {
        /// They wrap around to the opposite edge, so samples tile without seams.
        #[default]
        Periodic = "periodic",
        /// They stay wholly inside the image.
        Valid = "valid",
    }
}

pub(crate) fn not_of_rows() -> Error {
    Error::setting("kind", "conv-ssrbm is a model of whole images, and a model of rows is needed here")
}

/// Pixels along a kernel's side, at most.
pub(crate) const LARGEST_KERNEL: usize = 64;

/// A longer stride would leave pixels that no unit sees.
pub(crate) fn check_stride(stride: usize, kernel: usize) -> Result<()> {
    if (1..=kernel).contains(&stride) {
        return Ok(());
    }
    Err(Error::setting("stride", format!("must be from 1 to the kernel's size, {kernel}, not {stride}")))
}

choice! {
    /// Which of a model's parameters are learned.
    Form, "form" {
        /// All of them.
        #[default]
        Full = "full",
        /// Those of the book: no visible bias, offsets or pooling.
        Book = "book",
    }
}

choice! {
    /// The Gaussian-Bernoulli RBM's precision.
    Precision, "precision" {
        /// Learned for each entry.
        #[default]
        Diagonal = "diagonal",
        /// One learned number.
        Shared = "shared",
        /// Held at 1 in the model's space.
        Fixed = "fixed",
    }
}

choice! {
    /// Where training's chains start at each update.
    Method, "method" {
        /// Persistent contrastive divergence: where they last stood.
        #[default]
        Pcd = "pcd",
        /// Contrastive divergence: at the data.
        Cd = "cd",
    }
}

choice! {
    /// How a chain moves.
    Sampler, "sampler" {
        /// Chosen by fixed rules from the model's kind and sizes.
        #[default]
        Auto = "auto",
        /// Block Gibbs; exact, by Cholesky, for the mcRBM and mPoT.
        Gibbs = "gibbs",
        /// Perturb and solve by conjugate gradients, with an accept step.
        Cg = "cg",
        /// Hamiltonian Monte Carlo on the free energy.
        Hmc = "hmc",
        /// Parallel tempering over block Gibbs.
        Tempering = "tempering",
    }
}

choice! {
    /// What rows of numbers are taken for, which decides their preprocessing and defaults.
    TakenAs, "layout" {
        /// Rows with named columns are a table. Others are patches if they differ mostly in scale.
        #[default]
        Auto = "auto",
        /// A table.
        Table = "table",
        /// Patches of images, or other rows that differ mostly in scale.
        Patches = "patches",
    }
}

impl TakenAs {
    fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}

/// The settings of a fit. Start from [`Settings::new`] and change what you need.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// Which model.
    pub kind: Kind,
    /// The full form or the book's.
    pub form: Form,
    /// Mean units, spikes or kernels.
    pub n_components: Option<usize>,
    /// Covariance units, K (mcRBM and mPoT).
    pub n_cov: Option<usize>,
    /// Filters, F (mcRBM and mPoT). The book's form has F = K.
    pub n_factors: Option<usize>,
    /// The GRBM's precision.
    pub precision: Precision,
    /// Whether the GRBM's energy has equation 20.41.
    pub self_term: bool,
    /// Pixels along a kernel's side (conv ssRBM).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_size: Option<usize>,
    /// Pixels from one position to the next (conv ssRBM).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stride: Option<usize>,
    /// What the kernels do at an edge (conv ssRBM).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub border: Option<Border>,
    /// Fit a mixture of such models, with [`TableModel::fit`](crate::TableModel::fit). Sizes, and a budget in
    /// updates, are then each part's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mixture: Option<Parts>,
    /// The budget in updates. With it, a seed gives the same bytes at any thread count.
    pub n_updates: Option<u64>,
    /// The budget in seconds, for the whole fit. With both budgets, the first to run out ends it.
    pub max_time: Option<f64>,
    /// Data rows, or crops of images, per update.
    pub batch_size: Option<usize>,
    /// Chains. For a model of rows they are rounded up to a multiple of 32.
    pub n_chains: Option<usize>,
    /// Transitions per update: the k of CD-k.
    pub n_steps: Option<usize>,
    /// Adam's peak rate.
    pub learning_rate: Option<f64>,
    /// Persistent or plain contrastive divergence.
    pub method: Method,
    /// How chains move.
    pub sampler: Sampler,
    /// Leapfrog steps per HMC transition.
    pub n_leapfrog: usize,
    /// Hold rows out, monitor them, and keep the best model. Without it exactly the budget is run.
    pub early_stopping: bool,
    /// The share of rows to hold out, when no validation rows are given.
    pub validation_fraction: f64,
    /// End the fit by estimating log Z. Without it, log Z is estimated on first need.
    pub estimate_log_z: bool,
    /// The values that sampled and imputed cells may take, in place of what is learned from the data. A column
    /// goes by its name, or by its position from 0 where there are no names.
    pub legal: BTreeMap<String, Legal>,
    /// Which columns are categories. Those that the rows' [`Layout`](crate::data::Layout) says are, always are.
    #[serde(skip_serializing_if = "Categories::is_auto")]
    pub categories: Categories,
    /// Overrules the guess of whether the rows are a table or patches.
    #[serde(skip_serializing_if = "TakenAs::is_auto")]
    pub layout: TakenAs,
    /// A column whose prediction from the others training favours. It goes by its name, as in `legal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Learn where cells are missing, as if that were one more value, so that samples have such gaps too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_gaps: bool,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Kind::default())
    }
}

impl Settings {
    /// The defaults for a kind of model.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            form: Form::default(),
            n_components: None,
            n_cov: None,
            n_factors: None,
            precision: Precision::default(),
            self_term: false,
            kernel_size: None,
            stride: None,
            border: None,
            mixture: None,
            n_updates: None,
            max_time: None,
            batch_size: None,
            n_chains: None,
            n_steps: None,
            learning_rate: None,
            method: Method::default(),
            sampler: Sampler::default(),
            n_leapfrog: 20,
            early_stopping: true,
            validation_fraction: 0.1,
            estimate_log_z: true,
            legal: BTreeMap::new(),
            categories: Categories::Auto,
            layout: TakenAs::Auto,
            target: None,
            keep_gaps: false,
            seed: 0,
        }
    }

    /// Check each setting's range, and that they fit together. A fit does this first.
    pub fn validate(&self) -> Result<()> {
        let counts = [
            ("n_components", self.n_components),
            ("n_cov", self.n_cov),
            ("n_factors", self.n_factors),
            ("batch_size", self.batch_size),
            ("n_chains", self.n_chains),
            ("n_steps", self.n_steps),
            ("n_leapfrog", Some(self.n_leapfrog)),
        ];
        for (name, count) in counts {
            if let Some(count) = count.filter(|count| !(1..=UNITS).contains(count)) {
                return Err(Error::setting(name, format!("must be from 1 to {UNITS}, not {count}")));
            }
        }
        for (name, value) in [("max_time", self.max_time), ("learning_rate", self.learning_rate)] {
            if let Some(value) = value.filter(|value| !(value.is_finite() && *value > 0.0)) {
                return Err(Error::setting(name, format!("must be a positive number, not {value}")));
            }
        }
        if self.max_time.is_some() && !cfg!(feature = "clock") {
            return Err(Error::setting("max_time", "needs a clock, and this build of realbm has none"));
        }
        if self.n_updates == Some(0) {
            return Err(Error::setting("n_updates", "must be at least 1"));
        }
        let fraction = self.validation_fraction;
        if !(fraction > 0.0 && fraction < 1.0) {
            return Err(Error::setting(
                "validation_fraction",
                format!("must be between 0 and 1, not {fraction}"),
            ));
        }
        self.legal.values().try_for_each(Legal::check)?;
        self.mixture.map(Parts::check).transpose()?;
        self.validate_for_kind()
    }

    /// As [`validate`](Self::validate), for a model of rows.
    pub(crate) fn validate_for_rows(&self) -> Result<()> {
        self.validate()?;
        if self.kind == Kind::ConvSsrbm { Err(not_of_rows()) } else { Ok(()) }
    }

    /// As [`validate`](Self::validate), for one model of rows.
    pub(crate) fn validate_for_one_model(&self) -> Result<()> {
        self.validate_for_rows()?;
        match self.mixture {
            Some(_) => {
                Err(Error::setting("mixture", "needs the fit of a table model, and this gives one model"))
            }
            None => Ok(()),
        }
    }

    fn validate_convolution(&self) -> Result<()> {
        if !matches!(self.sampler, Sampler::Auto | Sampler::Gibbs) {
            let problem = format!("must be auto or gibbs for the {}, not {}", self.kind, self.sampler);
            return Err(Error::setting("sampler", problem));
        }
        match self.kernel_size.unwrap_or(LARGEST_KERNEL) {
            kernel @ 1..=LARGEST_KERNEL => check_stride(self.stride.unwrap_or(1), kernel),
            kernel => Err(Error::setting(
                "kernel_size",
                format!("must be from 1 to {LARGEST_KERNEL}, not {kernel}"),
            )),
        }
    }

    fn validate_for_kind(&self) -> Result<()> {
        let (grbm, covariance) = (self.kind == Kind::Grbm, matches!(self.kind, Kind::Mcrbm | Kind::Mpot));
        let conv = self.kind == Kind::ConvSsrbm;
        let strays = [
            ("n_cov", self.n_cov.is_some() && !covariance),
            ("n_factors", self.n_factors.is_some() && !covariance),
            ("precision", self.precision != Precision::default() && !grbm),
            ("self_term", self.self_term && !grbm),
            ("kernel_size", self.kernel_size.is_some() && !conv),
            ("stride", self.stride.is_some() && !conv),
            ("border", self.border.is_some() && !conv),
            ("mixture", self.mixture.is_some() && conv),
            ("legal", !self.legal.is_empty() && conv),
            ("categories", !self.categories.is_auto() && conv),
            ("layout", !self.layout.is_auto() && conv),
            ("target", self.target.is_some() && conv),
            ("keep_gaps", self.keep_gaps && conv),
        ];
        if let Some((name, _)) = strays.iter().find(|(_, stray)| *stray) {
            return Err(Error::setting(*name, format!("does not apply to the {}", self.kind)));
        }
        if conv {
            return self.validate_convolution();
        }
        match (self.form, self.n_cov, self.n_factors) {
            (Form::Book, Some(units), Some(filters)) if units != filters => Err(Error::setting(
                "n_factors",
                format!("must equal the {units} covariance units in the book's form, not {filters}"),
            )),
            _ => Ok(()),
        }
    }
}
