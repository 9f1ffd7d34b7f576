//! `acme-drive apply`

use super::program::ProgramFlags;
use crate::explain;
use crate::plan::{Plan, Step};
use crate::program::Program;
use crate::project::Project;
use crate::run::{Detail, Reference};
use crate::stop::Cancel;
use anyhow::{Context, Result};
use clap::Args;
use std::io::IsTerminal;
use std::path::PathBuf;

#[derive(Args)]
pub struct Apply {
    /// The passes, such as sccp,dce,peel or cdp; or a plan, or a file of one, such as best.plan
    sequence: String,
    /// An ILOC or source file, or a project's folder [default: ILOC on standard input]
    file: Option<PathBuf>,
    /// Write the ILOC here, not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Show the counts after each pass, on standard error; a program without counts is run once to get them
    #[arg(long)]
    explain: bool,
    /// Show what each pass changed, on standard error
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Apply {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let out = self.out.filter(|path| path.as_os_str() != "-");
        out.iter().try_for_each(|path| acme_cli::ensure_takes_iloc(path))?;
        let (project, program) = match self.file.filter(|file| file.as_os_str() != "-") {
            Some(path) => {
                let project = self.program.open(&path)?;
                let program = project.load(cancel)?;
                (project, program)
            }
            None => {
                let project = Project::open("/dev/stdin".as_ref(), self.program.manifest())?;
                // A mistake in the sequence is told before any wait for input.
                Plan::from_argument(&self.sequence, &project.catalog)?;
                let program = Program::read(None, project.dialect.as_deref())?;
                (project, program)
            }
        };
        let plan = super::read_plan(&self.sequence, &project.catalog)?;
        let steps = plan.steps();
        let (steps, result) = match Plan::is_file(&self.sequence, &project.catalog) {
            true => replay_saved(&steps, &self.sequence, &program, cancel)?,
            false => program.through_steps(&steps, cancel).map(|result| (steps, result))?,
        };
        if self.diff {
            acme_cli::report(explain::diffs(&program, &steps, cancel)?.concat().trim_end());
        }
        if self.explain {
            let stages = explain::count_stages(&observe(project, program, cancel)?, &steps, cancel)?;
            acme_cli::report(explain::table(&stages));
        }
        if let Some(path) = out {
            return std::fs::write(&path, result.text).with_context(|| format!("cannot write {}", path.display()));
        }
        // On a terminal, the code would scroll what was asked for out of sight.
        if (self.diff || self.explain) && std::io::stdout().is_terminal() {
            return Ok(());
        }
        acme_cli::write_stdout(result.text)
    }
}

/// The steps taken, and their result. A saved plan outlives edits to the source: its weights and its names only steer
/// the passes, so those that no longer fit can go. In a plan that was typed, they are mistakes.
pub(super) fn replay_saved(
    steps: &[Step],
    file: &str,
    program: &Program,
    cancel: &Cancel,
) -> Result<(Vec<Step>, Program)> {
    let mut fits = true;
    let result = program.through_fitted(steps, |_| fits = false, cancel);
    if !fits {
        super::warn(&format!(
            "the program has changed since {file} was made, so the weights and names that no longer fit are \
             skipped; search again for the full gain"
        ));
    }
    result
}

/// Runs a program that has no counts, if it can be run.
fn observe(mut project: Project, program: Program, cancel: &Cancel) -> Result<Reference> {
    project.runs.retain(|run| run.training);
    let needs_run = program.module.executed_operations().is_none();
    if needs_run {
        project.adopt_input(&program)?;
    }
    let mut reference = Reference::unrun(project, program, 1)?;
    if needs_run && let Err(error) = reference.observe(Detail::Profile, cancel) {
        cancel.check()?;
        super::warn(&format!("the counts are only estimates: {error:#}"));
    }
    reference.warnings.iter().for_each(|warning| super::warn(warning));
    Ok(reference)
}
