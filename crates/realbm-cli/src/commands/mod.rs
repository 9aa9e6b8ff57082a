//! The commands, one a file. Each is a clap `Args` struct with `run(self, &Console) -> Outcome`.

use clap::Subcommand;

use crate::console::Console;
use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _console: &Console) -> Outcome {
        match self {}
    }
}
