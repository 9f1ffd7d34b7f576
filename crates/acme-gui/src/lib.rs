//! `acme-drive gui` and `acme-drive report`.
//!
//! The page's form becomes the arguments of `acme-drive search`, which that command's own parser then reads. All
//! state lives here or in the destination folder, so the page is only a view.

mod api;
mod examples;
mod explorer;
mod form;
mod job;
mod places;
mod report;
mod server;
mod session;
mod stages;

pub use examples::{examples, unpack};

use acme_driver::destination::{self, RECORD};
use acme_driver::stop::Cancel;
use anyhow::Result;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the graphical interface to a browser on this machine
    Gui {
        /// A program to start with, or a folder to choose one from [default: this folder]
        path: Option<PathBuf>,
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// Print the address, and open no browser
        #[arg(long)]
        no_open: bool,
    },
    /// Write DIR/report.html, which explains a search's winner
    Report {
        /// The folder that the search wrote to
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Command {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        match self {
            Command::Gui { path, port, no_open } => {
                server::serve(api::Api::new(path.as_deref())?, port.unwrap_or(0), !no_open, cancel)
            }
            Command::Report { folder } => report::write(&destination::locate(&folder, RECORD)?, cancel),
        }
    }
}

/// One request that panics must not take the page down with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
