//! Tasks that each change their own part of some slices, with no allocation.

#![allow(unsafe_code)] // Lends disjoint parts of slices to other threads.

use super::{Deal, run};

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
    run(count, Deal::InRuns, &|index| task(index, unsafe { parts.get(index) }));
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
    run(count, Deal::InTurn, &|index| match index.checked_sub(split) {
        // SAFETY: as in `for_parts`.
        None => first(index, &mut unsafe { a.get(index) }[0][0]),
        Some(index) => second(index, &mut unsafe { b.get(index) }[0][0]),
    });
}
