//! `acme-drive minimize` and `acme-drive isolate`, which both cut a sequence down.

use super::apply::replay_saved;
use super::program::ProgramFlags;
use crate::destination;
use crate::isolate::isolate;
use crate::minimize::minimize;
use crate::plan::Plan;
use crate::run::{Detail, Reference, Scope};
use crate::search::Scoring;
use crate::stop::Cancel;
use crate::tools::failure_apart;
use crate::units::grouped;
use crate::workbench::Workbench;
use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
struct Subject {
    /// The passes, such as sccp,dce,peel or cdp; or a plan, or a file of one, such as best.plan
    sequence: String,
    /// A source or ILOC file, or a project's folder
    path: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Minimize {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Minimize {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let Subject { sequence: argument, path, json } = self.subject;
        let project = self.program.open(&path)?;
        let mut original = super::read_plan(&argument, &project.catalog)?;
        let bench = Workbench::new(project, &self.scoring, 100.0, cancel)?;
        let reference = &bench.reference;
        reference.warnings.iter().for_each(|warning| super::warn(warning));
        // Any other failure is told below, with what the engine knows of it.
        if Plan::is_file(&argument, &reference.project.catalog)
            && let Ok((steps, _)) =
                failure_apart(replay_saved(&original.steps(), &argument, &reference.program, cancel))?
            && steps != original.steps()
        {
            original = Plan::of_steps(&steps);
        }
        let engine = bench.exact_engine()?.map_or_else(|| bench.engine(), Ok)?;
        let broken = |plan: &Plan| {
            let known =
                engine.standing.complaints().into_iter().chain(engine.first_fault().map(|fault| fault.1.clone()));
            let how: String = known.filter_map(|text| Some(format!("\n{}", text.lines().next()?))).collect();
            format!("{} breaks the program; `acme-drive isolate` finds out how{how}", plan.in_brief())
        };
        let score = |sequence: &Plan| engine.score_plan(sequence, cancel)?.with_context(|| broken(sequence));
        let before = score(&original)?.cost;
        let sequence = minimize(&original, |plan| engine.score_plan(plan, cancel))?;
        let after = score(&sequence)?.cost;
        let rebuilt = reference.program.through_steps(&sequence.steps(), cancel);
        if let Err(failure) =
            failure_apart(rebuilt.and_then(|it| reference.check(&it, Scope::All, Detail::Count, cancel)))?
        {
            bail!("{}\n{failure}", broken(&sequence));
        }
        let verified = reference.was_run();
        if json {
            return super::write_json(&json!({
                "sequence": sequence, "score": after, "original": original, "original_score": before, "verified": verified
            }));
        }
        acme_cli::report(format_args!(
            "{} of {} passes remain; {} {} -> {}; {}",
            sequence.steps().len(),
            original.steps().len(),
            bench.objective.name,
            grouped(before),
            grouped(after),
            if verified { "run and verified" } else { "UNVERIFIED" }
        ));
        acme_cli::write_stdout(format!("{sequence}\n"))
    }
}

#[derive(Args)]
pub struct Isolate {
    #[command(flatten)]
    subject: Subject,
    /// The folder for the ILOC before and after the fault [default: acme-out/NAME]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Isolate {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let Subject { sequence, path, json } = self.subject;
        let mut project = self.program.open(&path)?;
        let sequence = super::read_plan(&sequence, &project.catalog)?;
        let folder = self.out.unwrap_or_else(|| destination::default_for(&project.name, ""));
        let program = project.load(cancel)?;
        project.adopt_input(&program)?;
        let mut reference = Reference::unrun(project, program, 1)?;
        reference.observe(Detail::Count, cancel)?;
        let fault = isolate(&reference, &sequence, &folder, 1, cancel)?;
        let fault = fault.with_context(|| {
            format!("there is nothing to isolate: {} does not break the program", sequence.in_brief())
        })?;
        if json { super::write_json(&fault) } else { acme_cli::write_stdout(format!("{fault}\n\n{}", fault.diff)) }
    }
}
