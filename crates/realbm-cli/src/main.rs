//! The `realbm` command.

mod allocator;

use std::process::ExitCode;
#[cfg(unix)]
use std::sync::{Arc, atomic::AtomicBool};

#[global_allocator]
static ALLOCATOR: allocator::Explaining = allocator::Explaining;

fn main() -> ExitCode {
    allocator::spare_address_space();
    // A write past `ulimit -f` then fails with an error, where the signal would end the process without a word.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default());
    realbm_cli::run(std::env::args_os()).into()
}
