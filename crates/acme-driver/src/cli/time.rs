//! `acme-drive time`.

use super::program::ProgramFlags;
use crate::run::versus;
use crate::stop::Cancel;
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Time {
    /// An executable that a search delivered, such as acme-out/NAME/best
    executable: PathBuf,
    /// Its source file, or its project's folder
    path: PathBuf,
    /// About how much CPU time to spend on runs
    #[arg(long, default_value_t = 3.0)]
    seconds: f64,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Time {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let budget =
            Duration::try_from_secs_f64(self.seconds).ok().context("--seconds takes a number that is not negative")?;
        ensure!(self.executable.is_file(), "there is no executable {}", self.executable.display());
        let has_own_input = self.program.has_own_input();
        let mut project = self.program.open(&self.path)?;
        ensure!(versus::has_baseline(&project), "{} has no C or Fortran to compare with", self.path.display());
        project.runs.retain(|run| run.training || !has_own_input);
        project.adopt_input_now(cancel)?;
        let time = versus::measure(&project, &self.executable, budget, cancel)?;
        if self.json { super::write_json(&time) } else { acme_cli::write_stdout(format!("{time}\n")) }
    }
}
