//! `realbm demo`

use std::path::PathBuf;

use clap::Args;
use realbm::data::{Rows, Subset};
use realbm::{Kind, Settings};
use realbm_lesson::photographs;
use realbm_report::{facts, page};

use super::settings::one_of;
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::output::{Destination, is_same_place};

const PATCHES_SHOWN: usize = 4096;
const PATCH_SIDE: usize = 8;

#[derive(Args)]
pub struct Demo {
    /// The model file to write
    #[arg(long, short, value_name = "MODEL", default_value = "demo.safetensors")]
    output: PathBuf,
    /// The report to write [default: the model's name, ending in .html]
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Which model
    #[arg(long, value_parser = one_of::<Kind>(patch_kinds()), default_value_t)]
    kind: Kind,
    /// Seconds to train for
    #[arg(long, value_name = "SECONDS", default_value_t = 50.0, allow_negative_numbers = true)]
    time: f64,
    /// Train for this many updates instead
    #[arg(long, value_name = "N", conflicts_with = "time")]
    updates: Option<u64>,
}

fn patch_kinds() -> impl Iterator<Item = &'static str> {
    Kind::NAMES.iter().copied().filter(|name| *name != Kind::ConvSsrbm.to_string())
}

impl Demo {
    pub fn run(self, console: &Console) -> Outcome {
        let mut settings = Settings::new(self.kind);
        settings.seed = console.seed;
        settings.n_updates = self.updates;
        settings.max_time = self.updates.is_none().then_some(self.time);
        settings.validate()?;
        let report_path = self.report.unwrap_or_else(|| self.output.with_extension("html"));
        if is_same_place(&report_path, &self.output) {
            return Err(Failure::Usage("--output and --report must be different files".to_owned()));
        }
        let model_file = Destination::new(Some(&self.output), &[], console)?;
        let report_file = Destination::new(Some(&report_path), &[], console)?;

        let patches = photographs::patches(PATCH_SIDE, console.seed)?;
        let (kind, count) = (self.kind, patches.len());
        console.notice(format_args!(
            "fitting the {kind} to {count} grey {PATCH_SIDE}x{PATCH_SIDE} patches of the built-in photographs"
        ));
        let model: realbm::TableModel = realbm::fit(&patches, None, &settings, &console.context())?.into();

        model_file.write_bytes(&model.to_bytes())?;
        let some = Vec::from_iter((0..count).step_by(count.div_ceil(PATCHES_SHOWN)));
        let shown = Subset::new(&patches, &some);
        let subject = page::Subject {
            name: "the built-in photographs",
            model: &model,
            data: Some(&shown),
            credits: photographs::CREDITS,
        };
        let sampling = page::Sampling { seed: console.seed, context: &console.context() };
        report_file.write_bytes(page::of_model(&subject, sampling)?.as_bytes())?;

        let mut lines = Vec::from_iter(facts::held_out(&model).map(|nats| ("held-out log density", nats)));
        lines.push(("model", self.output.display().to_string()));
        lines.push(("report", format!("{} (open it in a browser)", report_path.display())));
        Destination::new(None, &[], console)?.write_facts(&lines)
    }
}
