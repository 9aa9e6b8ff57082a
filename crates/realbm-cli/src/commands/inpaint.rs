//! `realbm inpaint`

use std::path::PathBuf;

use clap::Args;

use super::restore::{Restore, read_image};
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Inpaint {
    #[command(flatten)]
    restore: Restore,
    /// An image of the same size, which is white where pixels are missing
    #[arg(long, value_name = "MASK")]
    mask: PathBuf,
}

impl Inpaint {
    pub fn run(self, console: &Console) -> Outcome {
        self.restore.run(console, Some(&self.mask), |restorer, image| {
            let missing = read_image(&self.mask)?.marks_on(image)?;
            if !missing.contains(&true) {
                console.warn(&format!("{}: no pixel is white, so nothing is filled", self.mask.display()));
            }
            restorer.inpaint(image, &missing, &console.context())
        })
    }
}
