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
    /// An image of the same size, which is white, or 1, where pixels are missing. For a stack, one or one a page;
    /// for a folder, one or a folder with the same names
    #[arg(long, value_name = "MASK")]
    mask: PathBuf,
    /// Fill large holes smoothly, with no texture
    #[arg(long)]
    no_texture: bool,
}

impl Inpaint {
    pub fn run(self, console: &Console) -> Outcome {
        let mut has_filled = false;
        self.restore.open(Some(&self.mask), console)?.run(
            "inpainting",
            &mut |mut restorer, image, missing, context| {
                restorer.texture = !self.no_texture;
                has_filled |= missing.contains(&true);
                restorer.inpaint(image, missing, context)
            },
        )?;
        if !has_filled {
            console.warn(&format!(
                "{}: it is black or transparent all over, so nothing is filled",
                self.mask.display()
            ));
        }
        Ok(())
    }
}
