//! `realbm inpaint`

use std::path::PathBuf;

use clap::Args;

use super::restore::Restore;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Inpaint {
    #[command(flatten)]
    restore: Restore,
    /// An image of the same size, which is white, or 1, where pixels are missing. For a stack, one or one a page
    #[arg(long, value_name = "MASK")]
    mask: PathBuf,
}

impl Inpaint {
    pub fn run(self, console: &Console) -> Outcome {
        let mut has_filled = false;
        self.restore.run(console, Some(&self.mask), |restorer, image, missing| {
            has_filled |= missing.contains(&true);
            restorer.inpaint(image, missing, &console.context())
        })?;
        if !has_filled {
            console.warn(&format!(
                "{}: it is black or transparent all over, so nothing is filled",
                self.mask.display()
            ));
        }
        Ok(())
    }
}
