//! `acme-drive enumerate`

use super::program::ProgramFlags;
use super::progress::Display;
use crate::enumerate::{Event, Options, Report, Status, enumerate};
use crate::project::Project;
use crate::search;
use crate::stop::Cancel;
use crate::units::grouped;
use anyhow::Result;
use clap::Args;
use indicatif::HumanDuration;
use std::cell::RefCell;
use std::path::PathBuf;

#[derive(Args)]
pub struct Enumerate {
    /// A source or ILOC file, or a folder with an acme.toml or with sources
    path: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Enumerate {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let report = enumerate_showing_progress(self.program.open(&self.path)?, &self.options, self.quiet, cancel)?;
        super::write_report(&report, self.json)
    }
}

pub fn enumerate_showing_progress(project: Project, options: &Options, quiet: bool, cancel: &Cancel) -> Result<Report> {
    super::warn_of_letters(options.passes.as_deref(), &project.catalog);
    let display = RefCell::new(Display::new(quiet));
    enumerate(project, options, cancel, move |event| {
        let mut display = display.borrow_mut();
        match event {
            Event::Phase(name) => display.show(search::Event::Phase(name)),
            Event::Note(text) => display.show(search::Event::Note(text)),
            Event::Warning(text) => display.show(search::Event::Warning(text)),
            Event::Progress(status) => display.show_status(false, |_| describe(status, options.length)),
        }
    })
}

fn describe(status: &Status, length: u8) -> [String; 2] {
    let Status { unit, units, depth, expanded, expected, left } = *status;
    let expected = expected.map_or(String::new(), |states| format!(" of about {}", grouped(states)));
    let left = left.map_or(String::new(), |left| format!(", {} to go", HumanDuration(left)));
    [
        format!("procedure {} of {units}, pass {} of {length}", unit + 1, depth + 1),
        format!("{}{expected} states{left}", grouped(expanded)),
    ]
}
