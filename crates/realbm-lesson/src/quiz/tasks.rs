//! "Make the picture do this": a goal, and a judgement of the figure's settings by the library.
//!
//! A task is judged on the figures that its feedback shows, so that rounding never sets the two against each other.

use rand::RngExt;
use realbm::{Context, Kind, Verdict};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::numbers::pick;
use super::question::{Body, Judge, Question, Random, Task, Topic, rounded, shown};
use crate::parts::{cost, covariance, grbm, spike_slab};
use crate::problem::{Problem, Reply};

pub const QUESTIONS: &[Question] = &[
    Question { name: "task-three-peaks", topic: Topic::Grbm, body: Body::Task(three_peaks) },
    Question { name: "task-likely-state", topic: Topic::Grbm, body: Body::Task(likely_state) },
    Question { name: "task-thin-ellipse", topic: Topic::Mcrbm, body: Body::Task(thin_ellipse) },
    Question { name: "task-move-centre", topic: Topic::Mcrbm, body: Body::Task(move_centre) },
    Question { name: "task-small-circle", topic: Topic::Mpot, body: Body::Task(small_circle) },
    Question { name: "task-heavy-tails", topic: Topic::Mpot, body: Body::Task(heavy_tails) },
    Question { name: "task-break", topic: Topic::Ssrbm, body: Body::Task(break_together) },
    Question { name: "task-repair", topic: Topic::Ssrbm, body: Body::Task(repair) },
    Question { name: "task-slow-inverse", topic: Topic::Sampling, body: Body::Task(slow_inverse) },
];

fn judge<Scene: DeserializeOwned>(
    judge: impl Fn(Scene, &Context) -> Reply<(bool, String)> + 'static,
) -> Box<Judge> {
    Box::new(move |settings: &Value, ctx| {
        judge(serde_path_to_error::deserialize(settings).map_err(Problem::bad_value)?, ctx)
    })
}

fn three_peaks(_: &mut Random) -> Task {
    Task {
        prompt: "Give the purple marginal exactly three peaks, each at least a tenth as high as the highest."
            .into(),
        figure: "grbm",
        start: json!({ "w1": 1, "w2": 0.5, "b1": -1, "b2": -1, "precision": 1 }),
        judge: judge(|scene: grbm::Scene, ctx| {
            let density = scene.picture(ctx)?.marginal;
            let least = density.iter().copied().fold(0.0, f64::max) / 10.0;
            let peaks =
                density.windows(3).filter(|at| at[1] >= least && at[0] < at[1] && at[1] >= at[2]).count();
            Ok((peaks == 3, format!("Peaks of that height in your marginal: {peaks}.")))
        }),
        explanation: r"Peaks part when the states’ means are several standard deviations apart, and are level when each bias cancels $\half\beta w^2$. Try $w_1 = 2$, $w_2 = -2$ and $\beta = 2$, with both biases at $-4$.",
    }
}

fn likely_state(random: &mut Random) -> Task {
    let mean = pick(random, 1.0, 4.0, 0.5);
    Task {
        prompt: format!(
            "Make the state with both units on have its mean within $0.1$ of ${mean}$, and a probability between 40% and 60%."
        ),
        figure: "grbm",
        start: json!({ "h1": true, "h2": true }),
        judge: judge(move |scene: grbm::Scene, ctx| {
            let both = &scene.picture(ctx)?.states[3];
            let (found, percent) = (rounded(both.mean), shown(100.0 * both.probability, 0));
            let met = rounded(found - mean).abs() <= 0.1 && (40.0..=60.0).contains(&percent);
            Ok((met, format!("Its mean is ${found}$ and its probability {percent}%.")))
        }),
        explanation: "The mean is $w_1 + w_2$, so set the weights first. The biases then change the probability without moving the mean.",
    }
}

fn thin_ellipse(random: &mut Random) -> Task {
    let angle = pick(random, -75.0, 30.0, 15.0);
    Task {
        prompt: format!(
            "With the mcRBM, make the dashed ellipse at least three times as long as it is wide, with its long axis within 5° of ${angle}$°."
        ),
        figure: "covariance",
        start: json!({ "g1": false, "r1_length": 1 }),
        judge: judge(move |scene: covariance::Scene, _| {
            let ellipse = scene.conditional()?;
            let turn = shown((ellipse.angle - angle + 90.0).rem_euclid(180.0) - 90.0, 1);
            let ratio = shown(ellipse.long / ellipse.short, 2);
            let finding =
                format!("It is ${ratio:.2}$ times as long as wide, at ${}$°.", shown(angle + turn, 1));
            Ok(with_model(Kind::Mcrbm, scene.model, ratio >= 3.0 && turn.abs() <= 5.0, finding))
        }),
        explanation: r"A covariance unit squeezes along its filter, so point the filter at right angles to the long axis that you want. The ratio is $\sqrt{1 + r^2}$, which takes a length of $2.83$ or more.",
    }
}

fn move_centre(random: &mut Random) -> Task {
    let (x, y) = (pick(random, -1.5, 1.5, 0.5), pick(random, -1.5, 1.5, 0.5));
    Task {
        prompt: format!("Move the dashed ellipse’s centre to within $0.2$ of $({x}, {y})$."),
        figure: "covariance",
        start: json!({}),
        judge: judge(move |scene: covariance::Scene, _| {
            let [at_x, at_y] = scene.conditional()?.centre.map(|entry| shown(entry, 2));
            Ok((
                rounded((at_x - x).hypot(at_y - y)) <= 0.2,
                format!("Its centre is at $({at_x:.2}, {at_y:.2})$."),
            ))
        }),
        explanation: r"The centre is $\v{C}\v{W}\v{h}$. With the covariance units off, it is the tip of the active mean unit’s arrow; an active covariance unit holds it back along its filter.",
    }
}

fn small_circle(random: &mut Random) -> Task {
    let radius = pick(random, 0.3, 0.6, 0.1);
    Task {
        prompt: format!(
            "With the mPoT, make the dashed ellipse nearly a circle: both standard deviations within $0.05$ of ${radius}$."
        ),
        figure: "covariance",
        start: json!({ "model": "mpot" }),
        judge: judge(move |scene: covariance::Scene, _| {
            let ellipse = scene.conditional()?;
            let [long, short] = [ellipse.long, ellipse.short].map(|axis| shown(axis, 2));
            let near = [long, short].iter().all(|axis| rounded(axis - radius).abs() <= 0.05);
            Ok(with_model(Kind::Mpot, scene.model, near, format!("They are ${long:.2}$ and ${short:.2}$.")))
        }),
        explanation: r"Set the filters at right angles. Along each, the standard deviation is then $1 / \sqrt{1 + g r^2}$, and a Gamma unit $g$ can tune it freely.",
    }
}

fn heavy_tails(random: &mut Random) -> Task {
    let goal = pick(random, 4.5, 6.0, 0.5);
    Task {
        prompt: format!("Raise the mPoT’s kurtosis above ${goal}$. A Gaussian’s is $3$."),
        figure: "tails",
        start: json!({ "model": "mpot", "r1_length": 1, "shape": 0.5 }),
        judge: judge(move |scene: covariance::Scene, ctx| {
            let kurtosis = shown(scene.tail(Kind::Mpot, &[0.0], ctx)?.kurtosis, 2);
            Ok((kurtosis > goal, format!("It is ${kurtosis:.2}$.")))
        }),
        explanation: r"A long filter makes a narrow core, and leaves the tails far from the base Gaussian that cuts them off. The shape has a best value near $1.8$: a small one leaves the base Gaussian, and a large one holds the unit nearly constant.",
    }
}

fn break_together(_: &mut Random) -> Task {
    Task {
        prompt:
            "Break the model so that each spike is safe alone, and the precision fails only when both are on."
                .into(),
        figure: "spike-slab",
        start: json!({ "h2": true }),
        judge: judge(|scene: spike_slab::Scene, _| {
            let states = scene.states()?;
            let [first, second, both] = [1, 2, 3].map(|state| rounded(states[state].least_eigenvalue));
            let finding =
                format!("The least eigenvalues are ${first}$ and ${second}$ alone, and ${both}$ together.");
            Ok((states[1].definite && states[2].definite && !states[3].definite, finding))
        }),
        explanation: r"Columns that point the same way take precision from the same direction. Two of length $0.8$ leave $0.36$ each alone, and $-0.28$ together. This is why validity cannot be checked a unit at a time.",
    }
}

fn repair(random: &mut Random) -> Task {
    let length = pick(random, 1.2, 1.8, 0.1);
    Task {
        prompt: "This model has no density. Repair it with the penalty alone, to a margin between $0.1$ and $0.5$.".into(),
        figure: "spike-slab",
        start: json!({ "w1_length": length }),
        judge: judge(move |scene: spike_slab::Scene, _| {
            let start = spike_slab::Scene { w1_length: length, penalty: scene.penalty, ..Default::default() };
            if start.model()?.params() != scene.model()?.params() {
                return Ok((false, "You changed more than the penalty.".into()));
            }
            let validity = scene.validity()?;
            let margin = rounded(validity.margin);
            Ok((validity.verdict == Verdict::Valid && (0.1..=0.5).contains(&margin), format!("The margin is ${margin}$.")))
        }),
        explanation: r"An active spike takes $w^2 / \alpha$ of precision along its column, and its penalty gives $\phi$ back, so the margin here is $1 + \phi - w^2 / \alpha$.",
    }
}

fn slow_inverse(random: &mut Random) -> Task {
    let (span, seconds) = [("second", 1.0), ("hour", 3600.0), ("year", 3.15e7)][random.random_range(0..3)];
    Task {
        prompt: format!("Find a dimension at which one dense inverse takes between one {span} and ten."),
        figure: "cost",
        start: json!({}),
        judge: judge(move |scene: cost::Scene, _| {
            let spans = rounded(cost::Count::at(scene.dim).dense_seconds / seconds);
            let finding = format!("At $D = {}$ it takes ${spans}$ {span}s.", scene.dim);
            Ok(((1.0..=10.0).contains(&spans), finding))
        }),
        explanation: "Ten times the dimension is a thousand times the work, and training needs an inverse for every chain at every step.",
    }
}

/// A judgement that holds only for the model that the task names.
fn with_model(wanted: Kind, chosen: Kind, met: bool, finding: String) -> (bool, String) {
    let [wanted, chosen] = [wanted, chosen].map(|kind| if kind == Kind::Mpot { "mPoT" } else { "mcRBM" });
    match wanted == chosen {
        true => (met, finding),
        false => (false, format!("The task asks for the {wanted}, and you chose the {chosen}.")),
    }
}
