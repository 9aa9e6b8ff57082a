//! What a fit may be given beside its data and settings.

use crate::base::{Choice, Error, Form, Result, Settings};

/// The optional inputs of a fit to data of type `D`, which gives a model of type `M`.
pub struct FitOptions<'a, D: ?Sized, M> {
    /// Data to monitor. None of the training data are then held out.
    pub valid: Option<&'a D>,
    /// How much each row or image counts. Only their ratios matter, and 0 leaves one out.
    pub weights: Option<&'a [f64]>,
    /// A model to go on from, for a whole new budget. Its preprocessing and sizes are kept.
    pub warm_start: Option<&'a M>,
}

impl<D: ?Sized, M> Default for FitOptions<'_, D, M> {
    fn default() -> Self {
        Self { valid: None, weights: None, warm_start: None }
    }
}

impl<D: ?Sized, M> Clone for FitOptions<'_, D, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: ?Sized, M> Copy for FitOptions<'_, D, M> {}

/// The default rate of a warm start, as a share of a cold one's, which would undo what was learned.
pub const WARM_RATE: f64 = 0.3;

/// For the record of a warm start from a model that had so many updates.
pub fn warm_choice(updates: u64, settings: &Settings) -> Choice {
    let rate = settings
        .learning_rate
        .map_or(format!(", and takes {WARM_RATE} of the usual rate"), |_| String::new());
    let reason = format!("a warm start keeps its preprocessing and sizes{rate}");
    Choice::new("start", format!("a model that had {updates} updates"), reason)
}

/// Refuse `asked` where it names another kind, form or size than `kept`, those of the model to go on from.
pub fn check_warm_start(asked: &Settings, kept: &Settings) -> Result<()> {
    fn same<T: PartialEq + ToString>(name: &str, asked: Option<T>, kept: Option<T>) -> Result<()> {
        let Some((asked, kept)) = asked.zip(kept).filter(|(asked, kept)| asked != kept) else {
            return Ok(());
        };
        let (asked, kept) = (asked.to_string(), kept.to_string());
        Err(Error::setting(
            name,
            format!("is {asked}, but a warm start keeps the fitted model's, which is {kept}"),
        ))
    }
    same("kind", Some(asked.kind), Some(kept.kind))?;
    same("form", Some(asked.form).filter(|&form| form != Form::default()), Some(kept.form))?;
    same("precision", Some(asked.precision).filter(|&own| own != Default::default()), Some(kept.precision))?;
    same("self_term", asked.self_term.then_some(true), Some(kept.self_term))?;
    same("n_components", asked.n_components, kept.n_components)?;
    same("n_cov", asked.n_cov, kept.n_cov)?;
    same("n_factors", asked.n_factors, kept.n_factors)?;
    same("kernel_size", asked.kernel_size, kept.kernel_size)?;
    same("stride", asked.stride, kept.stride)?;
    same("border", asked.border, kept.border)?;
    same("keep_gaps", asked.keep_gaps.then_some(true), Some(kept.keep_gaps))?;
    if asked.legal.is_empty() || asked.legal == kept.legal {
        return Ok(());
    }
    Err(Error::setting("legal", "cannot change in a warm start, which keeps the fitted model's rules"))
}
