//! All parallel work is numbered tasks, handed to [`run`]. They stay on the threads of the [`Context`] that is
//! installed; with none installed, or without the `threads` feature, they run in order on the calling thread.

mod parts;
#[cfg(feature = "threads")]
mod pool;
#[cfg(feature = "threads")]
mod team;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

pub use parts::{for_both, for_parts};
#[cfg(feature = "threads")]
pub use pool::{idle_members, is_in_a_team, with_team};
#[cfg(feature = "threads")]
use pool::{install, run};
#[cfg(not(feature = "threads"))]
pub use serial::{idle_members, is_in_a_team, with_team};
#[cfg(not(feature = "threads"))]
use serial::{install, run};

use crate::base::{Context, Result};

/// How a team's threads share out a job's tasks, until one falls behind.
#[derive(Clone, Copy)]
enum Deal {
    /// One each, round and round, which evens out tasks of different lengths.
    InTurn,
    /// Neighbours stay together, so that a core does not fetch ahead into memory that another is writing.
    InRuns,
}

#[cfg(not(feature = "threads"))]
mod serial {
    pub fn install<T>(_threads: usize, work: impl FnOnce() -> T) -> crate::base::Result<T> {
        Ok(work())
    }

    pub fn with_team<T>(_threads: usize, work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn is_in_a_team() -> bool {
        false
    }

    pub fn idle_members() -> usize {
        0
    }

    pub(super) fn run(count: usize, _: super::Deal, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }
}

impl Context {
    /// Run `work` with this context's threads for its tasks. Inside another call it keeps that call's threads.
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        install(self.threads(), work)?
    }
}

/// `work` on each item, as a task of its own. The results keep the items' order.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut slots: Vec<_> = items.into_iter().map(|item| (Some(item), None)).collect();
    for_both(&mut slots, |_, slot| slot.1 = slot.0.take().map(&work), &mut [], |_, ()| ());
    slots.into_iter().filter_map(|slot| slot.1).collect()
}

/// [`map`], or the error of the first item that has one, whichever thread comes to it first.
pub fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let attempt = |(index, item)| {
        (index < first_failure.load(Ordering::Relaxed))
            .then(|| work(item).inspect_err(|_| _ = first_failure.fetch_min(index, Ordering::Relaxed)))
    };
    map(items.into_iter().enumerate(), attempt).into_iter().flatten().collect()
}

/// Do both, side by side if a thread is free.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    let (mut a, mut b) = ([(Some(first), None)], [(Some(second), None)]);
    for_both(
        &mut a,
        |_, (work, result)| *result = work.take().map(|work| work()),
        &mut b,
        |_, (work, result)| *result = work.take().map(|work| work()),
    );
    a[0].1.take().zip(b[0].1.take()).expect("every task runs once")
}

/// Working memory that tasks borrow in turn, so that there is no more of it than there are threads.
pub struct Scratch<S, F> {
    idle: Mutex<Vec<S>>,
    make: F,
}

impl<S, F: Fn() -> S> Scratch<S, F> {
    pub fn new(make: F) -> Self {
        Self { idle: Mutex::default(), make }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut S) -> R) -> R {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle().pop();
        let mut scratch = kept.unwrap_or_else(&self.make);
        let result = work(&mut scratch);
        idle().push(scratch);
        result
    }
}
