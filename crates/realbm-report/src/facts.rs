//! A model in words, for `info`, `fit` and the report.

use realbm::conv::ConvModel;
use realbm::data::{Field, Layout};
use realbm::{
    AnyModel, Cause, Choice, Comparison, Kind, LogZ, Mixing, Model, Settings, TableModel, Training,
};

use crate::flags::{flag_for, flag_with};
use crate::picture::short;

/// A share of nearer rows that is well past chance.
pub const COPYING: f64 = 0.6;

/// What a row is.
pub fn contents(layout: &Layout, width: usize) -> String {
    let plural = if width == 1 { "" } else { "s" };
    match layout {
        Layout::Columns(names) | Layout::WithCategory { names, .. } | Layout::Mixed { names, .. } => {
            let described = |(name, field): (&String, Field)| match field {
                Field::Category { levels, .. } if levels.is_empty() => format!("{name:?} (its gaps alone)"),
                Field::Category { levels, has_others } => {
                    format!(
                        "{name:?} ({} level{}{})",
                        levels.len(),
                        if levels.len() == 1 { "" } else { "s" },
                        if has_others { ", and rare ones" } else { "" }
                    )
                }
                Field::Moment(_) => format!("{name:?} (dates or times)"),
                _ => format!("{name:?}"),
            };
            let names: Vec<String> = names.iter().zip(layout.fields(width)).map(described).collect();
            format!("{width} column{plural}: {}", names.join(", "))
        }
        Layout::Patches { side, channels } => {
            format!("{} {side}x{side} patches", palette(*channels))
        }
        _ if width == 1 => "1 column without a name".to_owned(),
        _ => format!("{width} columns without names"),
    }
}

/// The header of a table of the model's rows.
pub fn column_names(layout: &Layout, width: usize) -> Vec<String> {
    let name = |column: usize| match *layout {
        Layout::Columns(ref names)
        | Layout::WithCategory { ref names, .. }
        | Layout::Mixed { ref names, .. } => names[column].clone(),
        Layout::Patches { side, channels } => {
            let (pixel, channel) =
                (column / channels, if channels == 3 { ["_red", "_green", "_blue"][column % 3] } else { "" });
            format!("y{}_x{}{channel}", pixel / side, pixel % side)
        }
        _ => format!("column_{}", column + 1),
    };
    (0..width).map(name).collect()
}

/// `stem_1` to `stem_count`.
pub fn numbered(stem: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{stem}_{number}")).collect()
}

pub fn images(count: usize, channels: usize) -> String {
    format!("{count} {} image{}", palette(channels), if count == 1 { "" } else { "s" })
}

fn palette(channels: usize) -> String {
    match channels {
        1 => "grey".to_owned(),
        3 => "colour".to_owned(),
        _ => format!("{channels}-channel"),
    }
}

pub fn title(kind: Kind) -> String {
    match kind {
        Kind::Grbm => "Gaussian-Bernoulli RBM".to_owned(),
        Kind::Mcrbm => "mean and covariance RBM".to_owned(),
        Kind::Mpot => "mean product of Student's t-distributions".to_owned(),
        Kind::Ssrbm => "spike and slab RBM".to_owned(),
        Kind::ConvSsrbm => "convolutional spike and slab RBM".to_owned(),
        other => other.to_string(),
    }
}

/// The held-out log density beside a Gaussian's, if rows were held out.
pub fn held_out(model: &TableModel) -> Option<String> {
    held_out_in(model.training()?, model.layout())
}

fn held_out_in(training: &Training, layout: &Layout) -> Option<String> {
    let nats = training.held_out_log_likelihood?;
    let row = if matches!(layout, Layout::Patches { .. }) { "patch" } else { "row" };
    let gaussian =
        training.held_out_gaussian_log_likelihood.map(|nats| format!(" (a full Gaussian: {nats:.2})"));
    Some(format!("{nats:.2} nats per {row}{}", gaussian.unwrap_or_default()))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Each category with its share of the training rows, or how many parts there are and their weights.
pub fn shares(model: &TableModel) -> String {
    let shares = model.weights().iter().map(|&share| percent(share));
    match model.labels() {
        Some(labels) => {
            Vec::from_iter(labels.iter().zip(shares).map(|(label, share)| format!("{label:?} {share}")))
                .join(", ")
        }
        None if model.parts().len() == 1 => "1".to_owned(),
        None => format!("{}, with weights {}", model.parts().len(), Vec::from_iter(shares).join(", ")),
    }
}

/// What makes a row unlikely.
pub fn causes(causes: &[Cause], model: &TableModel) -> String {
    let layout = model.layout();
    let names = if causes.is_empty() { Vec::new() } else { column_names(layout, model.width()) };
    let one = |cause @ &Cause { column, value, expected, .. }: &Cause| {
        let digits = telling_digits(layout, cause);
        let (value, expected) =
            (brief(layout, column, value, digits.max(6)), brief(layout, column, expected, digits));
        format!("{} is {value} (expected {expected})", names[column])
    };
    causes.iter().map(one).collect::<Vec<_>>().join("; ")
}

/// Enough digits to tell a cell's value from the one expected.
pub fn telling_digits(layout: &Layout, &Cause { column, value, expected, .. }: &Cause) -> usize {
    let differ =
        |&digits: &usize| brief(layout, column, value, digits) != brief(layout, column, expected, digits);
    (4..17).find(differ).unwrap_or(17)
}

pub fn mixing(mixing: &Mixing) -> String {
    format!(
        "R-hat {:.3}, effective sample size {:.0}, burn-in {}, thinning {}",
        mixing.r_hat, mixing.effective_sample_size, mixing.burn_in, mixing.thinning
    )
}

/// Whether a column's values are themselves, and no levels or dates.
pub fn is_number(layout: &Layout, column: usize) -> bool {
    layout.labels(column).is_none() && layout.calendar(column).is_none()
}

/// A value of a column as text, with so many `digits` if it is a number.
pub fn brief(layout: &Layout, column: usize, value: f64, digits: usize) -> String {
    if is_number(layout, column) && !value.is_nan() {
        short(value, digits)
    } else {
        layout.spell(column, value)
    }
}

/// What each figure of a comparison is, and what it says.
pub fn of_comparison(found: &Comparison) -> Vec<(&'static str, String)> {
    let ease = match found.detection {
        ..0.6 => "hard",
        0.6..0.75 => "possible",
        _ => "easy",
    };
    let nearer = match found.nearer {
        Some(nearer) => {
            let verdict =
                if nearer > COPYING { "the copy leans on the real rows" } else { "no sign of copying" };
            format!("{nearer:.3}: {verdict} (0.5 is none, and 1 is every row)")
        }
        None => "not measured: it needs a holdout, of real rows that the copy was not made from".to_owned(),
    };
    vec![
        (
            "detection",
            format!(
                "{:.3}: it is {ease} to tell the tables apart (0.5 is guessing, and 1 is certainty)",
                found.detection
            ),
        ),
        ("shape", format!("{:.2}: a column's values differ in so many rows of 100, on average", found.shape)),
        ("nearer", nearer),
        (
            "copies",
            format!(
                "{} of the synthetic rows equal a real one, where chance gives {}",
                percent(found.copies),
                percent(found.chance_copies)
            ),
        ),
        ("privacy", "these figures are no formal privacy guarantee".to_owned()),
    ]
}

/// What `info` lists.
pub fn of_any(model: &AnyModel) -> Vec<(&'static str, String)> {
    match model {
        AnyModel::Table(model) => of_table(model),
        AnyModel::Conv(model) => of_conv(model),
    }
}

pub fn of_table(model: &TableModel) -> Vec<(&'static str, String)> {
    if model.is_mixture() {
        return of_mixture(model);
    }
    let Some(labels) = model.labels() else { return model.parts().iter().flat_map(of_model).collect() };
    let by = &column_names(model.layout(), model.width())[model.width() - 1];
    let mut facts = vec![("by", format!("{by:?}: {}", shares(model)))];
    for (label, part) in labels.iter().zip(model.parts()) {
        facts.push(("category", format!("{label:?}")));
        facts.extend(of_model(part));
    }
    facts
}

fn choice(Choice { topic, chosen, reason, .. }: &Choice) -> (&'static str, String) {
    ("chosen", format!("{topic}: {chosen} ({reason})"))
}

/// The settings, the choices and the held-out figure.
fn of_training(training: &Training, layout: &Layout) -> Vec<(&'static str, String)> {
    let mut facts = vec![
        ("training", format!("{} updates on {} rows", training.updates, training.rows)),
        ("settings", as_flags(&training.settings, layout.names().is_some())),
    ];
    facts.extend(training.choices.iter().map(choice));
    facts.extend(held_out_in(training, layout).map(|nats| ("held out", nats)));
    facts
}

fn calibration(rows: usize) -> (&'static str, String) {
    match rows {
        0 => ("p-values", "from the model's own draws alone".to_owned()),
        rows => ("p-values", format!("calibrated on {rows} rows that training did not fit")),
    }
}

fn warnings(training: Option<&Training>) -> impl Iterator<Item = (&'static str, String)> {
    training.into_iter().flat_map(|training| &training.warnings).map(|warning| ("warning", warning.clone()))
}

fn of_mixture(model: &TableModel) -> Vec<(&'static str, String)> {
    let (kind, count) = (model.parts()[0].kind(), model.parts().len());
    let mut facts = vec![
        (
            "model",
            format!(
                "a mixture with {count} part{} of kind {kind} ({})",
                if count == 1 { "" } else { "s" },
                title(kind)
            ),
        ),
        ("data", contents(model.layout(), model.width())),
    ];
    facts.extend(model.training().into_iter().flat_map(|training| of_training(training, model.layout())));
    facts.push(calibration(model.calibration_rows()));
    let error = |log_z: LogZ| match log_z.exact {
        true => "summed exactly in every part".to_owned(),
        false => format!("± {:.3}, the mean of the parts' errors by their weights", log_z.error),
    };
    facts.extend(model.known_log_z().map(|log_z| ("log Z", error(log_z))));
    for ((number, part), &weight) in (1..).zip(model.parts()).zip(model.weights()) {
        let updates = part.training().map(|own| format!(", {} updates", own.updates)).unwrap_or_default();
        let error = part.known_log_z().map(|own| format!(", log Z ± {:.3}", own.error)).unwrap_or_default();
        let units = part.n_hidden();
        facts.push((
            "part",
            format!("{number}: weight {}, {units} hidden units{updates}{error}", percent(weight)),
        ));
    }
    facts.extend(warnings(model.training()));
    facts
}

pub fn of_model(model: &Model) -> Vec<(&'static str, String)> {
    let softmax = match model.level_counts() {
        [] => String::new(),
        counts => format!(", {} softmax with {} levels", counts.len(), counts.iter().sum::<usize>()),
    };
    let mut facts = vec![
        ("model", format!("{} ({})", model.kind(), title(model.kind()))),
        ("data", contents(model.layout(), model.width())),
        ("units", format!("{} visible{softmax}, {} hidden", model.dim(), model.n_hidden())),
    ];
    facts.extend(model.training().into_iter().flat_map(|training| of_training(training, model.layout())));
    facts.push(calibration(model.calibration_rows()));
    let log_z = model.known_log_z().map(log_z);
    facts.push(("log Z", log_z.unwrap_or_else(|| "not estimated yet".to_owned())));
    if let Some(validity) = model.validity() {
        let witness = validity.witness.as_ref().map(|witness| {
            let spikes: Vec<usize> =
                (1..).zip(&witness.spikes).filter_map(|(spike, &on)| on.then_some(spike)).collect();
            format!(
                "; with spikes {spikes:?} on, the precision has the eigenvalue {:.3e}",
                witness.eigenvalue
            )
        });
        facts.push((
            "verdict",
            format!("{}, margin {:.3e}{}", validity.verdict, validity.margin, witness.unwrap_or_default()),
        ));
    }
    facts.extend(warnings(model.training()));
    facts
}

pub fn of_conv(model: &ConvModel) -> Vec<(&'static str, String)> {
    let (kernels, side, validity) = (model.n_kernels(), model.kernel_size(), model.validity());
    let mut facts = vec![
        ("model", format!("{} ({})", Kind::ConvSsrbm, title(Kind::ConvSsrbm))),
        ("data", format!("{} images of any size", palette(model.channels()))),
        (
            "units",
            format!(
                "{kernels} kernels of {side}x{side}, stride {}, {} border",
                model.stride(),
                model.border()
            ),
        ),
    ];
    if let Some(training) = model.training() {
        facts.push((
            "training",
            format!("{} updates on {}", training.updates, images(training.images, model.channels())),
        ));
        facts.push(("settings", as_flags(&training.settings, false)));
        facts.extend(training.choices.iter().map(choice));
    }
    let known = model
        .known_log_z()
        .into_iter()
        .map(|([height, width], found)| format!("at {width}x{height}, {}", log_z(found)));
    let known = known.reduce(|before, next| format!("{before}; {next}"));
    facts.push(("log Z", known.unwrap_or_else(|| "estimated for each size, when it is needed".to_owned())));
    facts.push(("verdict", format!("{}, margin {:.3e}", validity.verdict, validity.margin)));
    facts.push(("samples", format!("{} Gibbs sweeps from noise", model.sweeps())));
    facts.extend(
        model.training().iter().flat_map(|training| &training.warnings).map(|text| ("warning", text.clone())),
    );
    facts
}

fn log_z(log_z: LogZ) -> String {
    match log_z.exact {
        true => format!("{:.3}, summed exactly", log_z.value),
        false => format!(
            "{:.3} ± {:.3} by AIS ({:.3} forward, {:.3} in reverse)",
            log_z.value, log_z.error, log_z.forward, log_z.reverse
        ),
    }
}

/// The settings as `fit`'s flags, for pasting into a shell.
fn as_flags(settings: &Settings, has_names: bool) -> String {
    // Settings count columns from 0, and these flags from 1.
    let column = |key: &str| match key.parse::<usize>() {
        Ok(index) if !has_names => index.saturating_add(1).to_string(),
        _ => key.to_owned(),
    };
    let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(settings) else { return String::new() };
    let flag = |(name, value): (String, serde_json::Value)| {
        let (flag, with) = (flag_for(&name), |value: &str| flag_with(&name, value));
        match (name.as_str(), value) {
            (_, serde_json::Value::Null) => None,
            ("precision", _) if settings.kind != Kind::Grbm => None,
            ("n_leapfrog" | "early_stopping" | "validation_fraction", _)
                if settings.kind == Kind::ConvSsrbm =>
            {
                None
            }
            ("legal", _) => {
                let rules = settings.legal.iter().map(|(column, rule)| with(&format!("{column}={rule}")));
                rules.reduce(|before, rule| format!("{before} {rule}"))
            }
            ("keep_gaps", _) => Some(flag),
            ("categories", serde_json::Value::Array(names)) => names
                .iter()
                .filter_map(|name| name.as_str().map(|key| with(&column(key))))
                .reduce(|before, next| format!("{before} {next}")),
            ("self_term", _) => settings.self_term.then_some(flag),
            ("target", serde_json::Value::String(key)) => Some(with(&column(&key))),
            (_, serde_json::Value::String(text)) => Some(with(&text)),
            (_, value) => Some(with(&value.to_string())),
        }
    };
    fields.into_iter().filter_map(flag).collect::<Vec<_>>().join(" ")
}
