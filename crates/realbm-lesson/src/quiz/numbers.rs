//! Numerical questions: fresh values each time, and the answer from a model built with them.

use rand::RngExt;
use realbm::data::Dense;
use realbm::{Context, Kind, Model, Params};

use super::question::{Body, Question, Random, Topic, Worked, rounded};
use crate::parts::{cost, grbm, spike_slab};
use crate::problem::Reply;

pub const QUESTIONS: &[Question] = &[
    Question { name: "grbm-mean", topic: Topic::Grbm, body: Body::Number(grbm_mean) },
    Question { name: "grbm-activation", topic: Topic::Grbm, body: Body::Number(grbm_activation) },
    Question { name: "grbm-odds", topic: Topic::Grbm, body: Body::Number(grbm_odds) },
    Question { name: "mcrbm-variance", topic: Topic::Mcrbm, body: Body::Number(mcrbm_variance) },
    Question { name: "mcrbm-mean", topic: Topic::Mcrbm, body: Body::Number(mcrbm_mean) },
    Question { name: "mcrbm-activation", topic: Topic::Mcrbm, body: Body::Number(mcrbm_activation) },
    Question { name: "mpot-expected", topic: Topic::Mpot, body: Body::Number(mpot_expected) },
    Question { name: "mpot-variance", topic: Topic::Mpot, body: Body::Number(mpot_variance) },
    Question { name: "ssrbm-variance", topic: Topic::Ssrbm, body: Body::Number(ssrbm_variance) },
    Question { name: "ssrbm-slab", topic: Topic::Ssrbm, body: Body::Number(ssrbm_slab) },
    Question { name: "ssrbm-eigenvalue", topic: Topic::Ssrbm, body: Body::Number(ssrbm_eigenvalue) },
    Question { name: "cost-ratio", topic: Topic::Sampling, body: Body::Number(cost_ratio) },
    Question { name: "cost-growth", topic: Topic::Sampling, body: Body::Number(cost_growth) },
];

/// One of `low`, `low + step`, … `high`, but never zero, which would make a question trivial.
pub fn pick(random: &mut Random, low: f64, high: f64, step: f64) -> f64 {
    let steps = ((high - low) / step).round() as u32;
    loop {
        let value = rounded(low + step * f64::from(random.random_range(0..=steps)));
        if value != 0.0 {
            return value;
        }
    }
}

fn worked(prompt: String, answer: f64, explanation: String) -> Reply<Worked> {
    Ok(Worked { prompt, answer, explanation })
}

/// E[hidden | x] for a model with one visible unit.
fn expected_hidden(model: &Model, x: f64, unit: usize, ctx: &Context) -> Reply<f64> {
    Ok(model.transform(&Dense::new(&[x], 1)?, ctx)?[[0, unit]].into())
}

fn grbm_mean(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (w1, w2) = (pick(random, -3.0, 3.0, 0.1), pick(random, -3.0, 3.0, 0.1));
    let precision = pick(random, 2.0, 4.0, 0.5);
    let model = grbm::Scene { w1, w2, precision, ..Default::default() }.model()?;
    worked(
        format!(
            r"A Gaussian-Bernoulli RBM has one visible unit, weights $w_1 = {w1}$ and $w_2 = {w2}$, and precision $\beta = {precision}$. What is the mean of $x$ when both hidden units are on?"
        ),
        model.visible_given_hidden(&[1.0, 1.0], None)?.mean[0],
        format!(
            "The mean is $w_1 h_1 + w_2 h_2 = {w1} + ({w2})$. The precision sets only the width (20.38)."
        ),
    )
}

fn grbm_activation(random: &mut Random, ctx: &Context) -> Reply<Worked> {
    let (w1, b1) = (pick(random, 0.5, 1.5, 0.5), pick(random, -2.0, -0.5, 0.5));
    let (precision, x) = (pick(random, 1.5, 2.0, 0.5), pick(random, 0.2, 1.0, 0.2));
    let model = grbm::Scene { w1, b1, precision, ..Default::default() }.model()?;
    worked(
        format!(
            r"A hidden unit of a Gaussian-Bernoulli RBM has weight $w = {w1}$ and bias $b = {b1}$. The precision is $\beta = {precision}$, with no self term. What is $P(h = 1 \mid x = {x})$?"
        ),
        expected_hidden(&model, x, 0, ctx)?,
        format!(
            r"By 20.42 it is $\sigma(b + \beta w x) = \sigma({b1} + {precision} \times {w1} \times {x})$."
        ),
    )
}

fn grbm_odds(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (w1, b1) = (pick(random, 1.0, 2.0, 0.5), pick(random, -2.0, -0.5, 0.5));
    let precision = pick(random, 1.0, 2.0, 0.5);
    let states = grbm::Scene { w1, b1, precision, ..Default::default() }.model()?.state_probabilities()?;
    worked(
        format!(
            r"A Gaussian-Bernoulli RBM with one visible unit has $w_1 = {w1}$, $b_1 = {b1}$, $\beta = {precision}$ and no self term. With $x$ integrated out, how many times as likely is “only $h_1$ on” as “all off”?"
        ),
        states[1] / states[0],
        format!(
            r"Integrating out $x$ leaves $P(\v{{h}}) \propto \exp(\v{{b}}^\top\v{{h}} + \half\beta(\v{{w}}^\top\v{{h}})^2)$, so the ratio is $\exp({b1} + \half \times {precision} \times {w1}^2)$."
        ),
    )
}

/// One visible unit, one mean unit and one covariance unit, whose parameter is its bias or its shape.
fn covariance_model(kind: Kind, weight: f64, filter: f64, parameter: f64) -> Reply<Model> {
    let params = Params::new()
        .with("weights", &[1, 1], [weight])
        .with("hidden_bias", &[1], [0.0])
        .with("filters", &[1, 1], [filter])
        .with(if kind == Kind::Mpot { "shape" } else { "cov_bias" }, &[1], [parameter]);
    Ok(Model::from_params(kind, &params)?)
}

fn mcrbm_variance(random: &mut Random, _: &Context) -> Reply<Worked> {
    let r = pick(random, 0.4, 2.5, 0.1);
    let model = covariance_model(Kind::Mcrbm, 0.0, r, 0.0)?;
    worked(
        format!(
            r"In the book’s mcRBM, one covariance unit is on, and its filter has length ${r}$. What is the variance of $\v{{x}}$ along that filter?"
        ),
        model.visible_given_hidden(&[0.0], Some(&[1.0]))?.covariance[0],
        format!("Along the filter the precision is $1 + {r}^2$ (20.47), and the variance is one over that."),
    )
}

fn mcrbm_mean(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (w, r) = (pick(random, -3.0, 3.0, 1.0), pick(random, 0.5, 2.0, 0.5));
    let model = covariance_model(Kind::Mcrbm, w, r, 0.0)?;
    worked(
        format!(
            "The book’s mcRBM has one visible unit, a mean unit with weight $w = {w}$ and a covariance unit with filter $r = {r}$. Both are on. What is the mean of $x$?"
        ),
        model.visible_given_hidden(&[1.0], Some(&[1.0]))?.mean[0],
        format!(
            "The mean is the covariance times $wh$, here ${w} / (1 + {r}^2)$ (20.47). A covariance unit also pulls the mean in."
        ),
    )
}

fn mcrbm_activation(random: &mut Random, ctx: &Context) -> Reply<Worked> {
    let (d, response) = (pick(random, 1.0, 3.0, 0.5), pick(random, -2.5, 2.5, 0.5));
    worked(
        format!(
            r"An mcRBM’s covariance unit has bias $d = {d}$, and an input gives the response $\v{{r}}^\top\v{{x}} = {response}$. What is the probability that the unit is on?"
        ),
        expected_hidden(&covariance_model(Kind::Mcrbm, 0.0, 1.0, d)?, response, 1, ctx)?,
        format!(
            r"By 20.45 it is $\sigma(d - \half(\v{{r}}^\top\v{{x}})^2) = \sigma({d} - \half({response})^2)$."
        ),
    )
}

fn mpot_expected(random: &mut Random, ctx: &Context) -> Reply<Worked> {
    let (shape, response) = (pick(random, 1.0, 4.0, 0.5), pick(random, -4.0, 4.0, 1.0));
    worked(
        format!(
            r"An mPoT’s covariance unit has shape $\gamma = {shape}$, and an input gives the response $\v{{r}}^\top\v{{x}} = {response}$. What is the unit’s expected value?"
        ),
        expected_hidden(&covariance_model(Kind::Mpot, 0.0, 1.0, shape)?, response, 1, ctx)?,
        format!(
            r"A Gamma’s mean is its shape over its rate, here ${shape} / (1 + \half({response})^2)$ (20.48)."
        ),
    )
}

fn mpot_variance(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (g, r) = (pick(random, 0.2, 0.8, 0.1), pick(random, 1.5, 3.0, 0.5));
    let model = covariance_model(Kind::Mpot, 0.0, r, 2.0)?;
    worked(
        format!(
            "The book’s mPoT has one visible unit and one covariance unit, with filter $r = {r}$. What is the variance of $x$ when that unit has the value $g = {g}$?"
        ),
        model.visible_given_hidden(&[0.0], Some(&[g]))?.covariance[0],
        format!(r"The precision is $1 + g r^2 = 1 + {g} \times {r}^2$, and the variance is one over that."),
    )
}

/// The first spike's column lies along the first axis.
fn one_spike(w1_length: f64, slab_precision: f64) -> spike_slab::Scene {
    spike_slab::Scene { w1_angle: 0.0, w1_length, slab_precision, ..Default::default() }
}

fn ssrbm_variance(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (w, alpha) = (pick(random, 0.5, 1.2, 0.1), pick(random, 2.0, 4.0, 1.0));
    worked(
        format!(
            r"A spike and slab RBM has $\v{{\Lambda}} = \v{{I}}$ and no penalty. One spike is on, with a column of length ${w}$ and slab precision $\alpha = {alpha}$. With the slab integrated out, what is the variance of $\v{{x}}$ along that column?"
        ),
        one_spike(w, alpha).model()?.visible_given_hidden(&[1.0, 0.0], None)?.covariance[0],
        format!(
            "Along the column the precision is $1 - {w}^2 / {alpha}$ (20.53), and the variance is one over that."
        ),
    )
}

fn ssrbm_slab(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (slab_mean, alpha) = (pick(random, -2.0, 2.0, 0.5), pick(random, 2.0, 4.0, 1.0));
    let response = pick(random, -3.0, 3.0, 1.0);
    let model = spike_slab::Scene { slab_mean, ..one_spike(1.0, alpha) }.model()?;
    worked(
        format!(
            r"A spike is on. Its slab has $μ = {slab_mean}$ and $\alpha = {alpha}$, and the input gives $\v{{w}}^\top\v{{x}} = {response}$. What is the slab’s conditional mean?"
        ),
        model.slabs_given_visible(&[response, 0.0], &[1.0, 0.0])?.0[0],
        format!(
            r"Completing the square in 20.50 gives $μ + \v{{w}}^\top\v{{x}} / \alpha = {slab_mean} + ({response}) / {alpha}$."
        ),
    )
}

fn ssrbm_eigenvalue(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (w, alpha, penalty) =
        (pick(random, 1.0, 2.0, 0.5), pick(random, 0.5, 2.0, 1.5), pick(random, 0.2, 1.4, 0.2));
    worked(
        format!(
            r"A spike and slab RBM has $\v{{\Lambda}} = \v{{I}}$. One spike is on, with a column of length ${w}$, slab precision $\alpha = {alpha}$ and penalty $\v{{\Phi}} = {penalty}\,\v{{I}}$. What is the least eigenvalue of the precision of $\v{{x}}$?"
        ),
        spike_slab::Scene { penalty, ..one_spike(w, alpha) }.states()?[1].least_eigenvalue,
        format!(
            "It lies along the column, and is $1 + {penalty} - {w}^2 / {alpha}$ (20.53). Unless it is positive, the model has no density."
        ),
    )
}

fn cost_ratio(random: &mut Random, _: &Context) -> Reply<Worked> {
    let side = random.random_range(4..=20);
    let dim = side * side;
    worked(
        format!(
            r"For a grey patch of ${side} \times {side}$ pixels, how many times as costly is a dense inverse as a diagonal one, by the count of $D^3$ against $D$?"
        ),
        cost::Count::at(dim).ratio,
        format!("The dimension is $D = {side}^2 = {dim}$, and the ratio is $D^2$."),
    )
}

fn cost_growth(random: &mut Random, _: &Context) -> Reply<Worked> {
    let (side, factor) = (random.random_range(4..=12), random.random_range(2..=5));
    let larger = side * factor;
    worked(
        format!(
            r"You move from patches of ${side} \times {side}$ pixels to ${larger} \times {larger}$. By what factor does the count of operations for a dense inverse grow?"
        ),
        cost::Count::at(larger * larger).dense / cost::Count::at(side * side).dense,
        format!("The dimension grows by ${factor}^2$, and the count by the cube of that, ${factor}^6$."),
    )
}
