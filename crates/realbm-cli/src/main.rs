//! The `realbm` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    realbm_cli::run(std::env::args_os()).into()
}
