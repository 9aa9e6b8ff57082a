//! Threads for the inner loop of training, where an update takes a fraction of a millisecond.
//!
//! A general pool lets its workers sleep between jobs and deals tasks out anew each time, so every update would
//! pay for wake-ups and for moving its matrices between caches. Here the workers stay awake, and task i goes to
//! the same thread every time unless that thread falls behind. Outside [`with_team`], tasks go to rayon.
#![allow(unsafe_code)] // Lends a borrowed closure, and disjoint parts of slices, to other threads.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::time::Duration;

use rayon::prelude::*;

struct Job<'a> {
    count: usize,
    task: &'a (dyn Fn(usize) + Sync),
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

#[derive(Default)]
struct Team {
    job: AtomicPtr<()>,
    /// For each thread, how many of its tasks nobody has claimed.
    unclaimed: Vec<Counter>,
    unfinished: Counter,
    panicked: AtomicBool,
    dismissed: AtomicBool,
}

thread_local!(static LED: RefCell<Option<Arc<Team>>> = const { RefCell::new(None) });

/// Spin at first, then give way to other threads, and at last sleep.
fn wait(idle: &mut u32) {
    *idle = idle.saturating_add(1);
    match *idle {
        ..2_000 => std::hint::spin_loop(),
        2_000..6_000 => std::thread::yield_now(),
        _ => std::thread::sleep(Duration::from_micros(100)),
    }
}

impl Team {
    /// Thread t owns tasks t, t + threads, and so on.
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
                let index = owner + threads * (self.owned(owner, job.count) - left);
                if catch_unwind(AssertUnwindSafe(|| (job.task)(index))).is_err() {
                    self.panicked.store(true, Relaxed);
                }
                self.unfinished.0.fetch_sub(1, Release);
            }
        }
    }

    fn run(&self, job: &Job<'_>) {
        self.job.store(std::ptr::from_ref(job).cast_mut().cast(), Release);
        self.unfinished.0.store(job.count, Release);
        for (thread, unclaimed) in self.unclaimed.iter().enumerate() {
            unclaimed.0.store(self.owned(thread, job.count), Release);
        }
        self.work(0);
        let mut idle = 0;
        while self.unfinished.0.load(Acquire) > 0 {
            wait(&mut idle);
        }
        assert!(!self.panicked.load(Relaxed), "a task panicked");
    }

    fn serve(&self, thread: usize) {
        let mut idle = 0;
        while !self.dismissed.load(Relaxed) {
            if self.unclaimed[thread].0.load(Relaxed) > 0 {
                self.work(thread);
                idle = 0;
            }
            wait(&mut idle);
        }
    }
}

/// Ends a team, also when its leader panics.
struct Dismissal(Arc<Team>, Option<Arc<Team>>);

impl Drop for Dismissal {
    fn drop(&mut self) {
        self.0.dismissed.store(true, Relaxed);
        LED.set(self.1.take());
    }
}

/// Run `work`, with this thread and `threads − 1` others sharing the tasks that it hands out.
pub fn with_team<T>(threads: usize, work: impl FnOnce() -> T) -> T {
    let team = Arc::new(Team {
        unclaimed: (0..threads.max(1)).map(|_| Counter::default()).collect(),
        ..Team::default()
    });
    std::thread::scope(|scope| {
        let _dismissal = Dismissal(team.clone(), LED.replace(Some(team.clone())));
        for thread in 1..threads {
            let team = &team;
            // If a thread cannot be had, the others take its tasks.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || team.serve(thread));
        }
        work()
    })
}

/// Call `task` once with each index below `count`.
fn run(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count <= 1 {
        return (0..count).for_each(task);
    }
    // The team is taken for the while, so that a task which hands out tasks of its own cannot re-enter it.
    match LED.take() {
        Some(team) => {
            team.run(&Job { count, task });
            LED.set(Some(team));
        }
        None => (0..count).into_par_iter().for_each(task),
    }
}

struct Parts<T, const N: usize>([(*mut [T], usize); N]);

// SAFETY: each part is reached by one task only, so sharing these is sending the items.
unsafe impl<T: Send, const N: usize> Sync for Parts<T, N> {}

impl<T, const N: usize> Parts<T, N> {
    /// # Safety
    /// No two live results may be for the same index, and the slices must still be borrowed.
    unsafe fn get<'a>(&self, index: usize) -> [&'a mut [T]; N] {
        self.0.map(|(slice, size)| {
            let start = (index * size).min(slice.len());
            // SAFETY: the range lies within the slice, and overlaps that of no other index.
            unsafe {
                std::slice::from_raw_parts_mut(slice.cast::<T>().add(start), size.min(slice.len() - start))
            }
        })
    }
}

/// Cut each slice into parts of its given size, and call `task` with each index and the parts that have it.
/// The first slice decides how many there are.
pub fn for_parts<T: Send, const N: usize>(
    slices: [(&mut [T], usize); N],
    task: impl Fn(usize, [&mut [T]; N]) + Sync,
) {
    let count = slices[0].0.len().div_ceil(slices[0].1.max(1));
    let parts = Parts(slices.map(|(slice, size)| (std::ptr::from_mut(slice), size)));
    // SAFETY: `run` gives each index once, and returns only when every task has.
    run(count, &|index| task(index, unsafe { parts.get(index) }));
}

/// Call `first` on each item of `a` and `second` on each of `b`, as one job. The longer tasks should be in `a`.
pub fn for_both<A: Send, B: Send>(
    a: &mut [A],
    first: impl Fn(usize, &mut A) + Sync,
    b: &mut [B],
    second: impl Fn(usize, &mut B) + Sync,
) {
    let (split, count) = (a.len(), a.len() + b.len());
    let (a, b) = (Parts([(std::ptr::from_mut(a), 1)]), Parts([(std::ptr::from_mut(b), 1)]));
    run(count, &|index| match index.checked_sub(split) {
        // SAFETY: as in `for_parts`.
        None => first(index, &mut unsafe { a.get(index) }[0][0]),
        Some(index) => second(index, &mut unsafe { b.get(index) }[0][0]),
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_visited_once_a_job() {
        for threads in [1, 2, 5] {
            let (mut a, mut b) = (vec![0; 103], vec![0; 11]);
            with_team(threads, || {
                for _ in 0..300 {
                    for_parts([(&mut a[..], 10), (&mut b[..], 1)], |index, [a, b]| {
                        a.iter_mut().chain(b).for_each(|item| *item += index)
                    });
                    for_both(&mut a, |index, item| *item += index, &mut b, |_, item| *item += 1);
                }
            });
            assert!(a.iter().enumerate().all(|(index, &item)| item == 300 * (index / 10 + index)));
            assert!(b.iter().enumerate().all(|(index, &item)| item == 300 * (index + 1)));
        }
    }

    #[test]
    #[should_panic(expected = "a task panicked")]
    fn a_panic_reaches_the_leader() {
        with_team(3, || for_parts([(&mut [0; 9][..], 1)], |index, _| assert_ne!(index, 4)));
    }
}
