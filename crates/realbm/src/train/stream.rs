//! What training on an endless stream is like for every model: a first fit, then updates that new data earn.

use super::learner::Learner;
use super::run::Run;
use crate::base::{Context, Event, Result, Settings};

pub struct Stream<L: Learner> {
    pub settings: Settings,
    /// The latest model, if it has been asked for. It keeps its log Z.
    pub model: Option<L::Model>,
    /// Made from the model when it is first needed.
    run: Option<Run<L>>,
}

impl<L: Learner> Stream<L> {
    /// log Z is always left until it is needed.
    pub fn new(settings: &Settings, model: Option<L::Model>) -> Self {
        Self { settings: Settings { estimate_log_z: false, ..settings.clone() }, model, run: None }
    }

    pub fn has_model(&self) -> bool {
        self.model.is_some() || self.run.is_some()
    }

    /// The model so far, unless it has yet to be fitted.
    pub fn current(&self) -> Result<Option<L::Model>> {
        match (&self.model, &self.run) {
            (None, Some(run)) => run.model().map(Some),
            (model, _) => Ok(model.clone()),
        }
    }

    /// The model so far, from `fit` if there is none.
    pub fn model_or(&mut self, fit: impl FnOnce(&Settings) -> Result<L::Model>) -> Result<L::Model> {
        let model = self.current()?.map_or_else(|| fit(&self.settings), Ok)?;
        Ok(self.model.insert(model).clone())
    }

    /// The learner, which `resume` makes from the model the first time. There must be a model.
    pub fn learner(&mut self, resume: impl FnOnce(&L::Model, &Settings) -> Result<Run<L>>) -> Result<&mut L> {
        let run = match self.run.take() {
            Some(run) => run,
            None => resume(self.model.as_ref().expect("updates start from a model"), &self.settings)?,
        };
        Ok(&mut self.run.insert(run).learner)
    }

    /// Have the [`learner`](Self::learner) make `count` updates.
    pub fn step(&mut self, data: L::Data<'_>, count: u64, context: &Context) -> Result<()> {
        let Some(run) = self.run.as_mut().filter(|_| count > 0) else { return Ok(()) };
        self.model = None;
        // Only warnings are passed on: the run's own progress is that of a budget long spent.
        let outer = context.clone();
        let warnings_only = context.clone().with_observer(move |event| {
            if let Event::Warning(_) = event {
                outer.tell(event);
            }
        });
        run.step(data, count, &warnings_only)
    }
}
