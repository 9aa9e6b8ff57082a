//! Threads for the inner loop of training, where an update takes a fraction of a millisecond.
//!
//! A general pool lets its workers sleep between jobs and deals tasks out anew each time, so every update would
//! pay for wake-ups and for moving its matrices between caches. Here the workers stay awake, and task i goes to
//! the same thread every time unless that thread falls behind.
//!
//! An update may have fewer tasks than there are threads, or one long one. So a member can *offer* the pieces of its own
//! task, which idle members take.
//!
//! With the same tasks handed to rayon, an update of the seven dense workloads of `benchmarks/train_step.py` takes 1.07
//! times as long (geometric mean; each is the median of nine alternating pairs, on two shared AMD EPYC cores). It is
//! 1.17 to 1.23 for the patch GRBM, HMC and the patch mPoT, and 1.05 for the table mPoT and the ssRBM. The team loses
//! on the 784-column GRBM and the mcRBM's Gibbs, at 0.9.
#![allow(unsafe_code)] // Lends a borrowed closure to other threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::time::Duration;

use super::Deal;

struct Job<'a> {
    count: usize,
    deal: Deal,
    task: &'a (dyn Fn(usize) + Sync),
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

/// The pieces of one member's task.
#[derive(Default)]
struct Offer {
    job: AtomicPtr<()>,
    unclaimed: Counter,
    unfinished: Counter,
}

#[derive(Default)]
pub struct Team {
    /// One for each thread.
    offers: Vec<Offer>,
    job: AtomicPtr<()>,
    /// For each thread, how many of its tasks nobody has claimed.
    unclaimed: Vec<Counter>,
    unfinished: Counter,
    panicked: AtomicBool,
    dismissed: AtomicBool,
}

/// Spin at first, then give way to other threads, and at last sleep.
fn wait(idle: &mut u32) {
    *idle = idle.saturating_add(1);
    match *idle {
        ..8_000 => std::hint::spin_loop(),
        8_000..12_000 => std::thread::yield_now(),
        _ => std::thread::sleep(Duration::from_micros(100)),
    }
}

impl Team {
    pub fn new(threads: usize) -> Self {
        let each = 0..threads.max(1);
        let (unclaimed, offers) = each.map(|_| (Counter::default(), Offer::default())).unzip();
        Self { unclaimed, offers, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.unclaimed.len()
    }

    /// Members that have no task, and none to come in this job.
    pub fn idle(&self) -> usize {
        self.size().saturating_sub(self.unfinished.0.load(Relaxed).max(1))
    }

    fn attempt(&self, job: &Job<'_>, index: usize) {
        if catch_unwind(AssertUnwindSafe(|| (job.task)(index))).is_err() {
            self.panicked.store(true, Relaxed);
        }
    }

    /// Do the pieces of an offer that nobody has begun. False if there were none.
    fn take(&self, offer: &Offer) -> bool {
        let mut took = false;
        while let Ok(left) = offer.unclaimed.0.fetch_update(AcqRel, Acquire, |left| left.checked_sub(1)) {
            // SAFETY: `offer` publishes the job before any piece can be claimed, and does not return while one is
            // unfinished, as this one is.
            let job = unsafe { &*offer.job.load(Acquire).cast::<Job<'_>>() };
            self.attempt(job, job.count - left);
            offer.unfinished.0.fetch_sub(1, Release);
            took = true;
        }
        took
    }

    /// Take any offer, or else wait.
    fn help(&self, idle: &mut u32) {
        if self.offers.iter().any(|offer| self.take(offer)) { *idle = 0 } else { wait(idle) }
    }

    /// For the member `thread` alone, and never from within a piece.
    pub(super) fn offer(&self, thread: usize, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let (job, offer, mut idle) = (&Job { count, deal: Deal::InTurn, task }, &self.offers[thread], 0);
        offer.job.store(std::ptr::from_ref(job).cast_mut().cast(), Release);
        offer.unfinished.0.store(count, Release);
        offer.unclaimed.0.store(count, Release);
        self.take(offer);
        while offer.unfinished.0.load(Acquire) > 0 {
            wait(&mut idle);
        }
        assert!(!self.panicked.load(Relaxed), "a task panicked");
    }

    pub fn dismiss(&self) {
        self.dismissed.store(true, Relaxed);
    }

    /// How many of a job's tasks are this thread's.
    fn owned(&self, thread: usize, count: usize) -> usize {
        count.saturating_sub(thread).div_ceil(self.unclaimed.len())
    }

    /// Do this thread's tasks, and then any that others have not begun.
    fn work(&self, thread: usize) {
        let threads = self.unclaimed.len();
        for owner in (thread..threads).chain(0..thread) {
            while let Ok(left) =
                self.unclaimed[owner].0.fetch_update(AcqRel, Acquire, |left| left.checked_sub(1))
            {
                // SAFETY: `run` publishes the job before any task can be claimed, and does not return while one
                // is unfinished, as this one is.
                let job = unsafe { &*self.job.load(Acquire).cast::<Job<'_>>() };
                let done = self.owned(owner, job.count) - left;
                let index = match job.deal {
                    Deal::InTurn => owner + threads * done,
                    Deal::InRuns => owner * (job.count / threads) + owner.min(job.count % threads) + done,
                };
                self.attempt(job, index);
                self.unfinished.0.fetch_sub(1, Release);
                // A task that is long enough to be offered is likely the one that the job will wait for.
                self.offers.iter().for_each(|offer| _ = self.take(offer));
            }
        }
    }

    /// For the leader alone.
    pub(super) fn run(&self, count: usize, deal: Deal, task: &(dyn Fn(usize) + Sync)) {
        let job = &Job { count, deal, task };
        self.job.store(std::ptr::from_ref(job).cast_mut().cast(), Release);
        self.unfinished.0.store(job.count, Release);
        for (thread, unclaimed) in self.unclaimed.iter().enumerate() {
            unclaimed.0.store(self.owned(thread, job.count), Release);
        }
        self.work(0);
        let mut idle = 0;
        while self.unfinished.0.load(Acquire) > 0 {
            self.help(&mut idle);
        }
        assert!(!self.panicked.load(Relaxed), "a task panicked");
    }

    pub fn serve(&self, thread: usize) {
        let mut idle = 0;
        while !self.dismissed.load(Relaxed) {
            if self.unclaimed[thread].0.load(Relaxed) > 0 {
                self.work(thread);
                idle = 0;
            }
            self.help(&mut idle);
        }
    }
}
