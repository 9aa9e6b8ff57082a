//! The `realbm` command as a library, so that the binary and the Python wheel can both carry it.
//! The command is the interface: this library may change in any release.

mod commands;
mod console;
mod explore;
mod failure;
mod input;
mod interruption;
mod output;

use std::ffi::OsString;

use clap::{Args, Parser};

use commands::Command;
pub use commands::EXAMPLE_TABLE;
use console::Console;

/// Boltzmann machines for real-valued data: densities, samples and features for tables and images.
#[derive(Parser)]
#[command(name = "realbm", bin_name = "realbm", version, after_help = "Start with: realbm demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

/// The flags that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
struct Shared {
    /// The seed of every random choice [default: 0]
    #[arg(long, global = true, value_name = "N", alias = "random-state")]
    seed: Option<u64>,
    /// Threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", alias = "n-jobs")]
    threads: Option<usize>,
    /// Print no progress and no notices; warnings and errors remain
    #[arg(long, short, global = true)]
    quiet: bool,
}

/// Run one command line, whose first item is the program's name, and return its exit status:
/// 0 for success, 2 for wrong usage and 1 for any other failure.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(message) => {
            // Nobody is left to tell if the help itself cannot be printed.
            let _ = message.print();
            return if message.use_stderr() { failure::WRONG_USAGE } else { 0 };
        }
    };
    let console = Console::new(&cli.shared);
    match cli.command.run(&console) {
        Ok(()) => 0,
        Err(failure) if failure.is_closed_pipe() => 0,
        Err(failure) => {
            console.error(&failure);
            failure.status()
        }
    }
}
