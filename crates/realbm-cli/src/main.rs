//! The `realbm` command.

mod allocator;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Explaining = allocator::Explaining;

fn main() -> ExitCode {
    allocator::spare_address_space();
    realbm_cli::run(std::env::args_os()).into()
}
