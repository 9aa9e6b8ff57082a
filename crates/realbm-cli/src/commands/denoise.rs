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
        let mut estimates = Vec::new();
        self.restore.run(console, None, |restorer, image, _| {
            let sigma = self.sigma.map_or_else(|| estimate_noise(image), Ok)?;
            estimates.push(sigma);
            restorer.denoise(image, Some(sigma), &console.context())
        })?;
        estimates.sort_by(f64::total_cmp);
        let short = |sigma: f64| format!("{sigma:.*}", if sigma < 1.0 { 4 } else { 1 });
        match estimates[..] {
            [sigma] if self.sigma.is_none() => {
                console.notice(format_args!("estimated the noise as --sigma {}", short(sigma)));
            }
            [least, .., most] if self.sigma.is_none() => {
                console.notice(format_args!(
                    "estimated each page's noise, from {} to {}",
                    short(least),
                    short(most)
                ));
            }
            _ => {}
        }
        Ok(())
    }
}
