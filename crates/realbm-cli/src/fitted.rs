//! A model file: of rows, with one model or one for each category, or of whole images.

use std::path::Path;

use realbm::conv::ConvModel;
use realbm::data::{Layout, Rows};
use realbm::{AnyModel, ByCategory, Cause, Context, Error, Evaluation, Imputed, Model, Result};

pub enum Loaded {
    Rows(Fitted),
    Conv(Box<ConvModel>),
}

impl Loaded {
    pub fn load(path: &Path) -> Result<Self> {
        Self::new(AnyModel::load(path)?)
    }

    pub fn new(model: AnyModel) -> Result<Self> {
        match model {
            AnyModel::Rows(model) => Ok(Self::Rows(Fitted::One(model))),
            AnyModel::ByCategory(models) => Ok(Self::Rows(Fitted::ByCategory(models))),
            AnyModel::Conv(model) => Ok(Self::Conv(model)),
            _ => Err(Error::Format("the command does not know this kind of model".into())),
        }
    }
}

pub enum Fitted {
    One(Box<Model>),
    ByCategory(ByCategory),
}

/// Methods that both kinds have.
macro_rules! either {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)+) => {
        $(pub fn $name(&self, $($argument: $kind),*) -> $result {
            match self {
                Self::One(model) => model.$name($($argument),*),
                Self::ByCategory(models) => models.$name($($argument),*),
            }
        })+
    };
}

impl Fitted {
    pub fn load(path: &Path) -> Result<Self> {
        match Loaded::load(path)? {
            Loaded::Rows(fitted) => Ok(fitted),
            Loaded::Conv(_) => Err(Error::Format(format!(
                "{}: it is a conv-ssrbm, and this needs a model of rows",
                path.display()
            ))),
        }
    }

    pub fn models(&self) -> &[Model] {
        match self {
            Self::One(model) => std::slice::from_ref(model),
            Self::ByCategory(models) => models.models(),
        }
    }

    either! {
        fn layout() -> &Layout;
        fn width() -> usize;
        fn n_hidden() -> usize;
        fn score(rows: &dyn Rows, context: &Context) -> Result<Vec<f64>>;
        fn p_values(rows: &dyn Rows, context: &Context) -> Result<Vec<f64>>;
        fn explain(rows: &dyn Rows, context: &Context) -> Result<Vec<Vec<Cause>>>;
        fn evaluate(rows: &dyn Rows, context: &Context) -> Result<Evaluation>;
        fn transform(rows: &dyn Rows, context: &Context) -> Result<Vec<f32>>;
        fn impute(rows: &dyn Rows, context: &Context) -> Result<Imputed>;
        fn impute_draws(rows: &dyn Rows, count: usize, seed: u64, context: &Context) -> Result<Vec<f64>>;
        fn sample_given(given: &[f64], count: usize, seed: u64, context: &Context) -> Result<Vec<f64>>;
    }

    /// A value of a column as text: a category's label, or the shortest digits that read back the same.
    pub fn cell(&self, column: usize, value: f64) -> String {
        match self.layout().labels(column) {
            Some(labels) => labels[value as usize].clone(),
            None => format!("{value:?}").trim_end_matches(".0").to_owned(),
        }
    }
}
