//! The commands, one a file. Each is a clap `Args` struct with `run(self, &Console) -> Outcome`.

mod batch;
mod compare;
mod completions;
mod conv;
mod cost;
mod demo;
mod denoise;
mod evaluate;
mod fit;
mod fitting;
mod impute;
mod info;
mod inpaint;
mod outliers;
mod predict;
mod report;
mod restore;
mod row_by_row;
mod sample;
mod score;
mod settings;
mod synthesize;
mod transform;

use clap::Subcommand;

use crate::console::Console;
use crate::failure::Outcome;
use crate::output::Destination;

/// A small made-up table, which `scripts/make-example-table` writes.
pub const EXAMPLE_TABLE: &str = include_str!("customers.csv");

#[derive(Subcommand)]
pub enum Command {
    /// Train on the built-in photographs, and write a model and a report
    Demo(demo::Demo),
    /// Print a small built-in table to try the other commands on
    Example,
    /// Train a model on a table, an array or images
    Fit(Box<fit::Fit>),
    /// Give each row's log density and p-value
    Score(score::Score),
    /// Give the mean log density of some data, beside a Gaussian's
    Evaluate(evaluate::Evaluate),
    /// Draw new rows, patches or images from a model
    Sample(sample::Sample),
    /// Give each row's or image's features: the means of the hidden units
    Transform(transform::Transform),
    /// Fill a table's missing values
    Impute(Box<impute::Impute>),
    /// Find the odd rows of a table, and the cells to blame
    Outliers(Box<outliers::Outliers>),
    /// Predict one column from the others
    Predict(predict::Predict),
    /// Make a synthetic copy of a table
    Synthesize(Box<synthesize::Synthesize>),
    /// Say how well a synthetic table passes for the real one, and whether it copies rows
    Compare(compare::Compare),
    /// Remove the noise from a photograph
    Denoise(denoise::Denoise),
    /// Fill the missing pixels of a photograph
    Inpaint(inpaint::Inpaint),
    /// Describe a model
    Info(info::Info),
    /// Write one self-contained page of pictures of a model
    Report(report::Report),
    /// Measure the cost of covariance on this machine
    Cost(cost::Cost),
    /// Serve the interactive lesson on this machine, and print its address
    Explore(crate::explore::Explore),
    /// Print the script that completes realbm's commands and flags in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Demo(command) => command.run(console),
            Self::Fit(command) => command.run(console),
            Self::Score(command) => command.run(console),
            Self::Evaluate(command) => command.run(console),
            Self::Sample(command) => command.run(console),
            Self::Transform(command) => command.run(console),
            Self::Impute(command) => command.run(console),
            Self::Example => Destination::new(None, &[], console)?.write_bytes(EXAMPLE_TABLE.as_bytes()),
            Self::Outliers(command) => command.run(console),
            Self::Predict(command) => command.run(console),
            Self::Synthesize(command) => command.run(console),
            Self::Compare(command) => command.run(console),
            Self::Denoise(command) => command.run(console),
            Self::Inpaint(command) => command.run(console),
            Self::Info(command) => command.run(console),
            Self::Report(command) => command.run(console),
            Self::Cost(command) => command.run(console),
            Self::Explore(command) => command.run(console),
            Self::Completions(command) => command.run(console),
        }
    }
}
