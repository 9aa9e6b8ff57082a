//! The only threads that the library starts: a rayon pool for each thread count. rayon's global pool is never
//! reached, since it has no bound and hangs after a `fork`.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Deal;
use super::team::Team;
use crate::base::{Error, Result};

const MOST_THREADS: usize = 256;

/// Where a thread's tasks go.
#[derive(Clone)]
enum Role {
    /// It is none of ours, so it does them itself.
    Caller,
    /// To its pool.
    Worker,
    Leader(Arc<Team>),
    /// To the members of its team that fall idle. It has its own number there.
    Member(Arc<Team>, usize),
    /// It is doing part of a member's task, so it does them itself.
    Helper,
}

thread_local!(static ROLE: RefCell<Role> = const { RefCell::new(Role::Caller) });

/// Puts a thread's earlier role back, after a panic too.
struct Earlier(Role);

impl Drop for Earlier {
    fn drop(&mut self) {
        if let Role::Leader(team) = ROLE.replace(self.0.clone()) {
            team.dismiss();
        }
    }
}

fn acting_as<T>(role: Role, work: impl FnOnce() -> T) -> T {
    let _earlier = Earlier(ROLE.replace(role));
    work()
}

/// Pools are kept by process id: after a `fork` the parent's workers do not exist.
fn pool(threads: usize) -> Result<&'static ThreadPool> {
    static POOLS: Mutex<Vec<(u32, usize, &'static ThreadPool)>> = Mutex::new(Vec::new());
    let (process, threads) = (std::process::id(), threads.min(MOST_THREADS));
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(.., pool)) = pools.iter().find(|entry| (entry.0, entry.1) == (process, threads)) {
        return Ok(pool);
    }
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let count = if threads == 0 { cores() } else { threads };
    let pool = ThreadPoolBuilder::new()
        .num_threads(count)
        .thread_name(|index| format!("realbm-{index}"))
        .start_handler(|_| ROLE.set(Role::Worker))
        .build()
        .map_err(|cause| Error::System(format!("cannot start {count} threads: {cause}")))?;
    let pool = Box::leak(Box::new(pool));
    pools.push((process, threads, pool));
    Ok(pool)
}

/// Run `work` in the pool of so many threads, unless this thread is in a pool of ours already.
pub fn install<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    let (mut work, mut result) = (Some(work), None);
    enter(threads, &mut || result = work.take().map(|work| work()))?;
    Ok(result.expect("the work runs once"))
}

/// Not generic, so that rayon's machinery is compiled once.
fn enter(threads: usize, work: &mut (dyn FnMut() + Send)) -> Result<()> {
    match ROLE.with_borrow(Role::clone) {
        Role::Caller => pool(threads)?.install(work),
        _ => work(),
    }
    Ok(())
}

/// Run `work`, with this thread and up to `threads − 1` more of its pool as a [`Team`] for its tasks.
pub fn with_team<T>(threads: usize, work: impl FnOnce() -> T) -> T {
    let Role::Worker = ROLE.with_borrow(Role::clone) else { return work() };
    let threads = threads.min(rayon::current_num_threads());
    let team = Arc::new(Team::new(threads));
    for member in 1..threads {
        // While a worker is busy elsewhere, the others take its tasks.
        let team = team.clone();
        rayon::spawn(move || acting_as(Role::Member(team.clone(), member), || team.serve(member)));
    }
    acting_as(Role::Leader(team), work)
}

/// Whether other threads may take up this thread's tasks at a moment's notice.
pub fn is_in_a_team() -> bool {
    ROLE.with_borrow(|role| matches!(role, Role::Leader(team) | Role::Member(team, _) if team.size() > 1))
}

/// How many would do so now.
pub fn idle_members() -> usize {
    ROLE.with_borrow(
        |role| if let Role::Leader(team) | Role::Member(team, _) = role { team.idle() } else { 0 },
    )
}

/// Call `task` once with each index below `count`.
pub(super) fn run(count: usize, deal: Deal, task: &(dyn Fn(usize) + Sync)) {
    match ROLE.with_borrow(Role::clone) {
        Role::Worker if count > 1 => (0..count).into_par_iter().with_max_len(1).for_each(task),
        Role::Leader(team) if count > 1 => {
            acting_as(Role::Member(team.clone(), 0), || team.run(count, deal, task))
        }
        Role::Member(team, own) if count > 1 && team.size() > 1 => {
            team.offer(own, count, &|index| acting_as(Role::Helper, || task(index)));
        }
        _ => (0..count).for_each(task),
    }
}
