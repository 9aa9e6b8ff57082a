use std::collections::HashSet;

use rand::SeedableRng;
use serde_json::{Value, json};

use super::progress::{Scores, Standing};
use super::question::{Body, Random, read_number};
use super::*;

fn is_right(question: &Question, seed: u32, answer: Answer) -> bool {
    let marking = question.mark(seed, &answer, &Context::new().with_threads(1)).unwrap();
    assert!(!typeset(&marking.explanation).contains("merror"), "{}", marking.explanation);
    marking.correct
}

fn posed(question: &Question, seed: u32) -> Value {
    serde_json::to_value(question.pose(seed, &Context::new().with_threads(1)).unwrap()).unwrap()
}

#[test]
fn every_topic_has_every_sort_of_question_and_all_are_typeset() {
    let names: HashSet<_> = bank().map(|question| question.name).collect();
    assert!(names.len() >= 30 && names.len() == bank().count());
    for topic in Topic::ALL {
        let posed: Vec<Value> =
            bank().filter(|question| question.topic == topic).map(|question| posed(question, 1)).collect();
        assert_eq!(posed.iter().map(|posed| &posed["sort"]).collect::<HashSet<_>>().len(), 3, "{topic:?}");
        assert!(
            posed.iter().map(Value::to_string).all(|text| !text.contains("merror") && !text.contains('$'))
        );
    }
}

#[test]
fn a_choice_has_one_right_option_wherever_it_is_shuffled_to() {
    for question in choices::QUESTIONS {
        let Body::Choice { options, .. } = question.body else { panic!("{}", question.name) };
        let mut places = HashSet::new();
        for seed in 0..12 {
            let right: Vec<_> =
                (0..4).filter(|&place| is_right(question, seed, Answer::Choice(place))).collect();
            assert_eq!(right.len(), 1);
            assert_eq!(posed(question, seed)["options"][right[0]], typeset(options[0]));
            places.insert(right[0]);
        }
        assert!(places.len() > 2);
    }
}

/// The answer by hand, from the numbers in the prompt, in the order in which they stand there.
fn by_hand(name: &str, n: &[f64]) -> f64 {
    let sigmoid = |logit: f64| 1.0 / (1.0 + (-logit).exp());
    match name {
        "grbm-mean" => n[0] + n[1],
        "grbm-activation" => sigmoid(n[1] + n[2] * n[0] * n[4]),
        "grbm-odds" => (n[1] + 0.5 * n[2] * n[0] * n[0]).exp(),
        "mcrbm-variance" => 1.0 / (1.0 + n[0] * n[0]),
        "mcrbm-mean" => n[0] / (1.0 + n[1] * n[1]),
        "mcrbm-activation" => sigmoid(n[0] - 0.5 * n[1] * n[1]),
        "mpot-expected" => n[0] / (1.0 + 0.5 * n[1] * n[1]),
        "mpot-variance" => 1.0 / (1.0 + n[1] * n[0] * n[0]),
        "ssrbm-variance" => 1.0 / (1.0 - n[0] * n[0] / n[1]),
        "ssrbm-slab" => n[0] + n[2] / n[1],
        "ssrbm-eigenvalue" => 1.0 + n[2] - n[0] * n[0] / n[1],
        "cost-ratio" => n[0].powi(4),
        "cost-growth" => (n[2] / n[0]).powi(6),
        _ => panic!("{name} has no answer by hand"),
    }
}

fn numbers_in(prompt: &str) -> Vec<f64> {
    prompt.split(['$', ' ', '(', ')', ',', '\\']).filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn numbers_are_fresh_and_agree_with_the_book() {
    for question in numbers::QUESTIONS {
        let Body::Number(work) = question.body else { panic!("{}", question.name) };
        let mut prompts = HashSet::new();
        for seed in 0..40 {
            let prompt = work(&mut Random::seed_from_u64(seed.into()), &Context::new()).unwrap().prompt;
            let answer = by_hand(question.name, &numbers_in(&prompt));
            assert!(is_right(question, seed, Answer::Number(format!("{answer:.2}"))), "{prompt}");
            let wrong = answer + (0.03 * answer.abs()).max(0.01);
            assert!(!is_right(question, seed, Answer::Number(wrong.to_string())), "{prompt}");
            prompts.insert(prompt);
        }
        assert!(prompts.len() >= 10, "{}", question.name);
    }
}

/// Settings that meet a task, by the advice in its explanation.
fn solution(name: &str, prompt: &str, start: &Value) -> Value {
    let n = numbers_in(prompt);
    match name {
        "task-three-peaks" => json!({ "w1": 2, "w2": -2, "precision": 2, "b1": -4, "b2": -4 }),
        "task-likely-state" => {
            let bias = -n[1] * n[1] / 8.0 + 1.0 - n[1] / 7.0;
            json!({ "w1": n[1] / 2.0, "w2": n[1] / 2.0, "precision": 0.5, "b1": bias, "b2": bias })
        }
        "task-thin-ellipse" => json!({ "g1": true, "r1_angle": n[0] + 90.0, "r1_length": 2.9 }),
        "task-move-centre" => {
            json!({ "g1": false, "h1": true, "w1_angle": n[2].atan2(n[1]).to_degrees(), "w1_length": n[1].hypot(n[2]) })
        }
        "task-small-circle" => {
            let g = (n[1].powi(-2) - 1.0) / 9.0;
            json!({ "model": "mpot", "r2_angle": 45, "r2_length": 3, "g1_value": g, "g2_value": g })
        }
        "task-heavy-tails" => json!({ "r1_length": 4, "shape": 1.8 }),
        "task-break" => json!({ "w2_angle": 30, "w2_length": 0.8 }),
        "task-repair" => {
            let length = start["w1_length"].as_f64().unwrap();
            json!({ "w1_length": length, "penalty": length * length - 0.7 })
        }
        "task-slow-inverse" => {
            let dims = [("second", 3072), ("hour", 65536), ("year", 1_000_000)];
            json!({ "dim": dims.iter().find(|(span, _)| prompt.contains(span)).unwrap().1 })
        }
        _ => panic!("{name} has no solution"),
    }
}

#[test]
fn every_task_starts_unmet_and_can_be_met() {
    for question in tasks::QUESTIONS {
        let Body::Task(set) = question.body else { panic!("{}", question.name) };
        for seed in 0..20 {
            let task = set(&mut Random::seed_from_u64(seed.into()));
            let solution = solution(question.name, &task.prompt, &task.start);
            assert!(!is_right(question, seed, Answer::Task(task.start)), "{}", task.prompt);
            assert!(is_right(question, seed, Answer::Task(solution)), "{}", task.prompt);
        }
    }
}

#[test]
fn typed_numbers_are_read_or_refused_but_never_guessed() {
    for (typed, value) in [
        (" 0.25 ", 0.25),
        ("−3", -3.0),
        ("1 / 8", 0.125),
        ("4e6", 4e6),
        ("+.5", 0.5),
        ("0,5", 0.5),
        ("50%", 0.5),
        ("12,5 %", 0.125),
        ("-0,125", -0.125),
        ("1,25", 1.25),
        ("1,000,000", 1e6),
        ("1 024", 1024.0),
        ("1,024.5", 1024.5),
    ] {
        assert_eq!(read_number(typed).unwrap(), value);
    }
    for typed in ["", "1,000", "1 1/2", "1/0", "NaN", "inf", "two", "1,2,3", "%", "1 2"] {
        assert!(read_number(typed).is_err(), "{typed}");
    }
}

#[test]
fn credit_rests_on_the_last_two_answers_and_a_repeat_does_not_count() {
    let mut scores = Scores::default();
    let steps = [(1, false, 0.0), (1, true, 0.0), (2, true, 0.5), (3, true, 1.0), (4, false, 0.5)];
    for (seed, right, credit) in steps {
        scores.record("grbm-mean", seed, right);
        assert_eq!(scores.credit("grbm-mean"), Some(credit));
    }
}

#[test]
fn a_weak_topic_comes_back() {
    let mut scores = Scores::default();
    for question in bank() {
        scores.record(question.name, 0, question.topic != Topic::Mpot);
    }
    let mut random = Random::seed_from_u64(0);
    let recent = ["mpot-units".to_owned()];
    let chosen: Vec<_> = (0..1000).map(|_| mastery::choose(&scores, None, &recent, &mut random)).collect();
    assert!(chosen.iter().filter(|question| question.topic == Topic::Mpot).count() > 900);
    assert!(chosen.iter().all(|question| question.name != "mpot-units"));

    let mastery = Mastery::of(&Standing { scores, trouble: None });
    assert_eq!(mastery.module, 0.8);
    assert_eq!(
        mastery.topics.iter().map(|topic| topic.weak).collect::<Vec<_>>(),
        [false, false, true, false, false]
    );
}

#[test]
fn a_thin_ellipse_is_marked_by_the_figures_in_its_feedback() {
    let question = find("task-thin-ellipse").unwrap();
    let Body::Task(set) = question.body else { panic!() };
    let task = set(&mut Random::seed_from_u64(0));
    let goal = numbers_in(&task.prompt)[0];
    for (length, turn) in (275..290).flat_map(|length| (-7..8).map(move |turn| (length, turn))) {
        let settings = json!({ "g1": true, "r1_angle": goal + 90.0 + 0.9 * f64::from(turn), "r1_length": f64::from(length) / 100.0 });
        let (met, finding) = (task.judge)(&settings, &Context::new()).unwrap();
        let shown = numbers_in(&finding);
        assert_eq!(met, shown[0] >= 3.0 && (shown[1] - goal).abs() <= 5.0, "{finding}");
    }
    let mpot = json!({ "model": "mpot", "r1_angle": goal + 90.0, "r1_length": 4, "r2_length": 0 });
    let (met, finding) = (task.judge)(&mpot, &Context::new()).unwrap();
    assert!(!met && finding.contains("asks for the mcRBM"), "{finding}");
}
