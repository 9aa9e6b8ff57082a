//! `realbm denoise`

use clap::Args;
use realbm::estimate_noise;

use super::restore::Restore;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Denoise {
    #[command(flatten)]
    restore: Restore,
    /// The noise's standard deviation, in the file's own levels [default: estimated]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    sigma: Option<f64>,
}

impl Denoise {
    pub fn run(self, console: &Console) -> Outcome {
        self.restore.run(console, None, |restorer, image| {
            let sigma = self.sigma.map_or_else(|| estimate_noise(image), Ok)?;
            let restored = restorer.denoise(image, Some(sigma), &console.context())?;
            if self.sigma.is_none() {
                console.notice(format_args!(
                    "estimated the noise as --sigma {sigma:.*}",
                    if sigma < 1.0 { 4 } else { 1 }
                ));
            }
            Ok(restored)
        })
    }
}
