//! The lesson in a browser's worker. The page keeps the scores, so each message brings them and each reply returns them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use realbm::Context;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Lesson, Progress, Store};

/// What the page has in its storage.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    scores: Option<String>,
    /// Scores that could not be read, to be kept under another name.
    set_aside: Option<String>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Stored>>);

impl Shared {
    fn get(&self) -> MutexGuard<'_, Stored> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for Shared {
    fn name(&self) -> String {
        "What this browser has stored".to_owned()
    }

    fn load(&self) -> std::io::Result<Option<String>> {
        Ok(self.get().scores.clone())
    }

    fn save(&self, text: &str) -> realbm::Result<()> {
        self.get().scores = Some(text.to_owned());
        Ok(())
    }

    fn set_aside(&self) -> realbm::Result<()> {
        let mut stored = self.get();
        stored.set_aside = stored.scores.take();
        Ok(())
    }
}

#[derive(Deserialize)]
struct Message<'a> {
    call: &'a str,
    #[serde(borrow)]
    request: &'a RawValue,
    stored: Stored,
}

pub struct Worker {
    lesson: Lesson,
    stored: Shared,
}

impl Worker {
    pub fn new(seed: u64) -> Self {
        let stored = Shared::default();
        Self { lesson: Lesson::new(Progress::new(stored.clone()), seed), stored }
    }

    /// From JSON with `call`, `request` and `stored`, to JSON with `reply` and `stored`, or with `error`.
    pub fn answer(&self, message: &[u8]) -> Vec<u8> {
        let outcome = serde_json::from_slice(message).map_err(|cause| cause.to_string()).and_then(
            |message: Message<'_>| {
                *self.stored.get() = message.stored;
                let reply =
                    self.lesson.answer(message.call, message.request.get().as_bytes(), &Context::new());
                reply.map_err(|problem| problem.message)
            },
        );
        match outcome {
            Ok(reply) => {
                let stored = serde_json::json!(*self.stored.get());
                [format!(r#"{{"stored":{stored},"reply":"#).as_bytes(), &reply, b"}"].concat()
            }
            Err(message) => serde_json::json!({ "error": message }).to_string().into_bytes(),
        }
    }
}

/// `lib/worker.js` writes a message at `room`, calls `answer`, and reads the reply at `room` again.
#[cfg(target_family = "wasm")]
#[allow(unsafe_code)] // Imports and exports are by name.
mod exports {
    use std::cell::{LazyCell, RefCell};

    use super::Worker;

    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        safe fn seconds() -> f64;
        safe fn random() -> f64;
    }

    thread_local! {
        static BYTES: RefCell<Vec<u8>> = RefCell::default();
        static WORKER: LazyCell<Worker> = LazyCell::new(|| {
            realbm::set_clock(|| seconds());
            Worker::new(random().to_bits())
        });
    }

    #[unsafe(no_mangle)]
    extern "C" fn room(length: usize) -> *mut u8 {
        BYTES.with_borrow_mut(|bytes| {
            bytes.resize(length, 0);
            bytes.as_mut_ptr()
        })
    }

    /// Gives the reply's length.
    #[unsafe(no_mangle)]
    extern "C" fn answer() -> usize {
        BYTES.with_borrow_mut(|bytes| {
            *bytes = WORKER.with(|worker| worker.answer(bytes));
            bytes.len()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn send(worker: &Worker, call: &str, request: Value, scores: &Value) -> Value {
        let message = json!({ "call": call, "request": request, "stored": { "scores": scores } });
        serde_json::from_slice(&worker.answer(message.to_string().as_bytes())).unwrap()
    }

    #[test]
    fn scores_go_back_to_the_page_and_an_import_adds_to_them() {
        let answer = json!({ "question": "mpot-units", "seed": 3, "answer": { "choice": 0 } });
        let scores = send(&Worker::new(0), "quiz/answer", answer, &Value::Null)["stored"]["scores"].take();
        let file = r#"{ "version": 1, "questions": { "grbm-mean": { "answers": [true], "seed": 7 } } }"#;
        let worker = Worker::new(1);
        let scores =
            send(&worker, "quiz/import", json!({ "text": file }), &scores)["stored"]["scores"].take();
        let exported = send(&worker, "quiz/export", json!({}), &scores)["reply"].take();
        assert_eq!(exported["questions"]["grbm-mean"], json!({ "answers": [true], "seed": 7 }));
        assert_eq!(
            (&exported["version"], &exported["questions"]["mpot-units"]["seed"]),
            (&json!(1), &json!(3))
        );
        for (text, cause) in [("{", "is damaged"), (r#"{"version": 2}"#, "newer realbm")] {
            let refused = send(&worker, "quiz/import", json!({ "text": text }), &scores);
            assert!(refused["error"].as_str().unwrap().contains(cause), "{refused}");
        }
    }

    #[test]
    fn unreadable_scores_are_left_alone_until_a_reset_sets_them_aside() {
        let (worker, newer) = (Worker::new(0), json!(r#"{"version": 2}"#));
        let answer = json!({ "question": "mpot-units", "seed": 3, "answer": { "choice": 0 } });
        let marked = send(&worker, "quiz/answer", answer, &newer);
        assert_eq!(marked["stored"]["scores"], newer);
        assert!(marked["reply"]["mastery"]["trouble"].as_str().unwrap().contains("newer realbm"));
        assert_eq!(send(&worker, "quiz/reset", json!({}), &newer)["stored"]["set_aside"], newer);
    }
}
