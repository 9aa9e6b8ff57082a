//! `realbm denoise`

use clap::Args;
use realbm::Noise;

use super::restore::Restore;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Denoise {
    #[command(flatten)]
    restore: Restore,
    /// Take the noise to be white, with this standard deviation in the file's own levels [default: find the noise]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    sigma: Option<f64>,
    /// Multiply the noise's standard deviation: more is smoother
    #[arg(long, value_name = "TIMES", default_value_t = 1.0, allow_negative_numbers = true)]
    strength: f64,
    /// First adapt the prior to these images, for subjects unlike photographs
    #[arg(long)]
    learn: bool,
}

impl Denoise {
    pub fn run(self, console: &Console) -> Outcome {
        let mut batch = self.restore.open(None, console)?;
        if self.learn {
            let mut restorer = batch.restorer();
            restorer.strength = self.strength;
            batch.prior =
                Some(batch.with_pages(|pages| restorer.learn(pages, self.sigma, &console.context()))?);
        }
        // The faintest noise and the strongest, with their images' names.
        let mut extremes = Vec::<(String, Noise)>::new();
        let outcome = batch.run("denoising", &mut |mut restorer, image, _, context| {
            restorer.strength = self.strength;
            let mut restored = restorer.denoise(image, self.sigma, context)?;
            extremes.extend(restored.noise.take().map(|noise| (image.name().to_owned(), noise)));
            extremes.sort_by(|a, b| a.1.sigma().total_cmp(&b.1.sigma()));
            if extremes.len() > 2 {
                extremes.remove(1);
            }
            Ok(restored)
        });
        match &extremes[..] {
            _ if self.sigma.is_some() => {}
            [(_, noise)] => console.notice(format_args!("estimated the noise: {noise}")),
            [(faintest, least), (strongest, most)] => console.notice(format_args!(
                "estimated the noise of each image\n  faintest, in {faintest}: {least}\n  strongest, in {strongest}: {most}"
            )),
            _ => {}
        }
        outcome
    }
}
