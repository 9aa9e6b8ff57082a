use std::collections::HashSet;

use super::*;
use crate::base::Error;

fn in_a_team<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    install(threads, || with_team(threads, work)).unwrap()
}

#[test]
fn every_item_is_visited_once_a_job() {
    for threads in [1, 2, 5] {
        let (mut a, mut b) = (vec![0; 103], vec![0; 11]);
        in_a_team(threads, || {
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
fn idle_members_take_pieces_of_a_long_task() {
    // Neither piece can end until both have begun.
    let begun = AtomicUsize::new(0);
    let meet = |_| {
        begun.fetch_add(1, Ordering::SeqCst);
        let has_met = |_| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            begun.load(Ordering::SeqCst) == 2
        };
        (0..60_000).any(has_met)
    };
    assert_eq!(in_a_team(7, || map([2, 0], |pieces| map(0..pieces, meet))).concat(), [true; 2]);
}

#[test]
#[should_panic(expected = "a task panicked")]
fn a_panic_reaches_the_leader() {
    in_a_team(3, || for_parts([(&mut [0; 9][..], 1)], |index, _| assert_ne!(index, 4)));
}

#[test]
fn nested_work_stays_on_the_threads_of_the_outer_call() {
    let thread = |_| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        std::thread::current().id()
    };
    let inner = |_| install(16, || with_team(16, || map(0..8, |_| map(0..2, thread)).concat())).unwrap();
    let seen: HashSet<_> = install(2, || map(0..4, inner)).unwrap().concat().into_iter().collect();
    assert!(seen.len() <= 2, "{} threads", seen.len());
    assert_eq!(map(0..8, thread), [std::thread::current().id(); 8]);
}

#[test]
fn the_first_failure_is_reported() {
    let work = |index: usize| if index % 40 == 39 { Err(Error::data(index.to_string())) } else { Ok(index) };
    assert_eq!(install(4, || try_map(0..400, work)).unwrap().unwrap_err().to_string(), "39");
}
