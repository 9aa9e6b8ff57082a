//! No input makes a reader or a constructor panic, and what is accepted is sound.
//!
//! The same properties fuzz for ten minutes each: `cargo test --release --test library fuzz -- --ignored`.

mod arrays;
mod model_header;
mod params;
mod text;

use std::collections::HashSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use realbm::data::{Dense, Rows};
use realbm::{Context, Model, Online, Result, Settings};

type Random = rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy)]
enum Effort {
    Cases(usize),
    TenMinutes,
}

fn any<T: Clone>(items: &[T], random: &mut Random) -> T {
    items.choose(random).unwrap().clone()
}

/// Check mutants of `corpus`. One that ends in a new way joins it, which leads the search deeper.
fn explore(
    mut corpus: Vec<Vec<u8>>,
    effort: Effort,
    mutate: impl Fn(&[u8], &mut Random) -> Vec<u8>,
    check: impl Fn(&[u8]) -> Result<String>,
) {
    const MOST_KEPT: usize = 4000;

    let (began, originals) = (Instant::now(), corpus.len());
    let mut random = Random::seed_from_u64(matches!(effort, Effort::TenMinutes).into());
    let goes_on = |case: &usize| match effort {
        Effort::Cases(count) => *case < count,
        Effort::TenMinutes => began.elapsed() < Duration::from_secs(600),
    };
    let (mut endings, mut accepted, mut refused) = (HashSet::new(), 0, 0);
    for case in (0..).take_while(goes_on) {
        let parents = if random.random() { &corpus[..originals] } else { &corpus };
        let input = mutate(parents.choose(&mut random).unwrap(), &mut random);
        let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| check(&input))) else {
            panic!("case {case}: b\"{}\"", input.escape_ascii());
        };
        *if outcome.is_ok() { &mut accepted } else { &mut refused } += 1;
        let ending = outcome.unwrap_or_else(|error| error.to_string());
        assert!(!ending.contains('\n'), "case {case}: {ending:?} is not one line");
        let ending = ending.replace("\\\\", "").replace("\\\"", "");
        let unquoted =
            ending.split(['"', '`']).step_by(2).flat_map(str::chars).filter(char::is_ascii_alphabetic);
        if endings.insert(unquoted.collect::<String>()) && corpus.len() < MOST_KEPT {
            corpus.push(input);
        }
    }
    println!("{accepted} accepted, {refused} refused, {} endings", endings.len());
    // In a long run the corpus fills with inputs that are refused, and so are most of their mutants.
    assert!(50 * accepted.min(refused) > accepted + refused, "the mutants are too wild or too tame");
}

/// A few changes: a byte, one of `words` put in, or a run that is dropped or repeated.
fn mutate_bytes(bytes: &[u8], words: &[&[u8]], random: &mut Random) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..any(&[1, 1, 2, 3, 8], random) {
        let start = random.random_range(0..=bytes.len());
        let run = start..bytes.len().min(start + any(&[0, 1, 1, 2, 5, 30], random));
        let replacement = match random.random_range(0..8) {
            0 => vec![random.random()],
            1 => Vec::new(),
            2 => bytes[run.clone()].repeat(2),
            3 => bytes.iter().skip(random.random_range(0..=bytes.len())).take(20).copied().collect(),
            _ => any(words, random).to_vec(),
        };
        bytes.splice(run, replacement);
    }
    bytes.truncate(if random.random_ratio(1, 20) { random.random_range(0..=bytes.len()) } else { 1 << 12 });
    bytes
}

/// `scratch`, with these contents.
fn holding(mut scratch: &File, bytes: &[u8]) -> File {
    scratch.rewind().and_then(|()| scratch.write_all(bytes)).unwrap();
    scratch.set_len(bytes.len() as u64).unwrap();
    scratch.try_clone().unwrap()
}

fn values_of(rows: &dyn Rows) -> Vec<f64> {
    let mut values = vec![0.0; rows.len() * rows.width()];
    values.chunks_mut(rows.width()).enumerate().for_each(|(row, out)| rows.read(row, out));
    values
}

/// Run `work` with a context that stops it soon: a freak model may spend its whole budget on mixing.
fn briefly(work: impl FnOnce(&Context)) {
    let (context, (done, waiting)) = (&Context::new().with_threads(1), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || waiting.recv_timeout(Duration::from_millis(4)).map_err(|_| context.stop()));
        work(context);
        drop(done);
    });
}

#[track_caller]
fn assert_no_nan(values: Result<impl IntoIterator<Item = f64>>) {
    assert!(!values.into_iter().flatten().any(|value| value.is_nan()));
}

/// Each call on a model gives an error or numbers.
fn exercise(model: &Model) {
    let mut values: Vec<f64> = (0..3 * model.width()).map(|index| (index as f64).sin()).collect();
    let whole = Dense::new(&values, model.width()).unwrap();
    let context = &Context::new().with_threads(1);
    assert_no_nan(model.transform(&whole, context).map(|features| features.mapv(f64::from)));
    assert_no_nan(model.grad_log_density(&whole, context));
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap().params(), model.params());
    model.filters();
    briefly(|context| assert_no_nan(model.score(&whole, context)));
    briefly(|context| assert_no_nan(model.sample(3, 0, context).map(|samples| samples.values)));
    drop(Online::new(&Settings::default(), Some(model)).unwrap().learn(&whole, context));
    values[0] = f64::NAN;
    let gapped = Dense::new(&values, model.width()).unwrap();
    briefly(|context| assert_no_nan(model.impute(&gapped, context).map(|filled| filled.values)));
}
