//! `realbm explore`: section 20.5 of the book as a lesson in the browser.

mod progress_file;
mod server;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use clap::Args;
use realbm::Error;
use realbm_lesson::{Lesson, Progress};

use self::progress_file::ProgressFile;
use crate::console::Console;
use crate::failure::Outcome;

/// A port that stays the same from run to run, so that a shared address opens on another machine.
const USUAL_PORT: u16 = 2050;

#[derive(Args)]
pub struct Explore {
    /// The port on 127.0.0.1; 0 takes any free one [default: 2050, or any if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Where scores are kept [default: realbm/progress.json in your data directory]
    #[arg(long, value_name = "FILE")]
    progress: Option<PathBuf>,
}

impl Explore {
    pub fn run(self, console: &Console) -> Outcome {
        let listener = listen(self.port)?;
        let progress = Progress::new(self.progress.map(ProgressFile).map_or_else(ProgressFile::usual, Ok)?);
        if let Some(trouble) = progress.read().trouble {
            console.warn(&trouble);
        }
        writeln!(io::stdout(), "http://{}", listener.local_addr()?)?;
        console.notice("Open that address in a browser. Ctrl-C ends the lesson.");
        server::serve(listener, Lesson::new(progress, RandomState::new().hash_one(())), console.clone())
            .map_err(|cause| Error::System(format!("cannot serve the lesson: {cause}")).into())
    }
}

fn listen(port: Option<u16>) -> realbm::Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
    listener.map_err(|cause| {
        let advice = match cause.kind() {
            ErrorKind::AddrInUse | ErrorKind::PermissionDenied => "; --port 0 takes any free port",
            _ => "",
        };
        Error::System(format!("cannot listen on 127.0.0.1:{}: {cause}{advice}", port.unwrap_or(0)))
    })
}
