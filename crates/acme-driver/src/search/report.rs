//! What a search found, as JSON and in words.

use crate::destination::BEST_PLAN;
use crate::engine::{EngineKind, MemoStats, Virtual};
use crate::isolate::Fault;
use crate::plan::Plan;
use crate::run::versus::NativeTime;
use crate::toolchain::NativeResult;
use crate::units::{grouped, ratio};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};

/// A plan that is longer than this is left to its file.
const LONGEST_PIPELINE: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub program: String,
    pub objective: String,
    pub algorithm: &'static str,
    pub engine: EngineKind,
    #[serde(rename = "virtual")]
    pub mode: Virtual,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The best inside the space searched, if anything was scored.
    pub found_sequence: Option<String>,
    /// Distinct candidates scored by this search.
    pub evaluations: u64,
    /// Those that needed no run.
    pub settled_without_running: u64,
    /// Those that got no score.
    pub discarded: u64,
    /// Candidates whose score came from the database.
    pub reused: u64,
    pub ending: String,
    pub chance_of_gain: Option<f64>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// What its scores are stored under.
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub effort: Effort,
}

/// What was delivered. Scores are of the whole program on the training runs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdict {
    pub unoptimized: u64,
    pub standard: u64,
    /// The score of [`Report::found_sequence`].
    pub found: Option<u64>,
    pub best: u64,
    pub tie_break: u64,
    /// A sequence or a plan.
    pub sequence: String,
    /// The same, for a shell.
    pub pipeline: String,
    /// Runs of the program, set-up and verification included.
    pub executions: u64,
    pub verified: bool,
    pub runs: Vec<RunGain>,
    /// Within [`Report::folder`].
    pub files: Vec<&'static str>,
    /// Why better candidates were passed over.
    pub faults: Vec<Fault>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolchain: Option<NativeResult>,
    /// Of the delivered executable, if it has sources to be compared with.
    pub native_time: Option<NativeTime>,
    /// The first training run's standard input.
    #[serde(skip)]
    pub input: Vec<u8>,
}

/// Operations executed on one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunGain {
    pub name: String,
    pub training: bool,
    pub unoptimized: u64,
    pub best: u64,
    /// The share of the operations that is gone.
    pub gain: f64,
}

/// What the search took, which varies with the machine.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Effort {
    pub setup_seconds: f64,
    pub search_seconds: f64,
    pub delivery_seconds: f64,
    pub memo: Option<MemoStats>,
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verdict = &self.verdict;
        let estimated = if self.mode == Virtual::Static { ", estimated statically" } else { "" };
        writeln!(out, "{}: {}{estimated}", self.program, self.objective)?;
        let width = grouped(verdict.unoptimized.max(verdict.standard).max(verdict.best)).len();
        for (name, score) in [("unoptimized", verdict.unoptimized), ("standard", verdict.standard)] {
            writeln!(out, "  {name:12} {:>width$}", grouped(score))?;
        }
        let [standard, unoptimized] = [verdict.standard, verdict.unoptimized].map(|base| ratio(verdict.best, base));
        let best = grouped(verdict.best);
        writeln!(out, "  best         {best:>width$}   {standard:.3} of standard, {unoptimized:.3} of unoptimized")?;
        if let Some(toolchain) = &verdict.toolchain {
            write!(out, "  sequence     {}\n{toolchain}", verdict.sequence)?;
        } else {
            write_steps(out, verdict, &self.folder)?;
        }

        let evaluations = grouped(self.evaluations);
        let settled = ratio(self.settled_without_running, self.evaluations) * 100.0;
        write!(out, "  search       {evaluations} evaluations by {}, {settled:.1}% without running", self.algorithm)?;
        for (count, what) in [(self.discarded, "discarded"), (self.reused, "more from the database")] {
            if count > 0 {
                write!(out, ", {} {what}", grouped(count))?;
            }
        }
        writeln!(out, "\n  ended        because {}", self.ending)?;
        if let Some(chance) = self.chance_of_gain {
            writeln!(
                out,
                "  outlook      as much search again gains 1% with a chance of about {:.0}%",
                chance * 100.0
            )?;
        }
        for run in &verdict.runs {
            let [before, after] = [run.unoptimized, run.best].map(grouped);
            let change = if run.gain < 0.0 { "more" } else { "fewer" };
            writeln!(out, "  {:12} {before} -> {after} operations, {:.1}% {change}", run.name, run.gain.abs() * 100.0)?;
        }
        verdict.native_time.iter().try_for_each(|time| writeln!(out, "  native time  {time}"))?;
        let files: Vec<_> = verdict.files.iter().map(|name| self.folder.join(name).display().to_string()).collect();
        writeln!(out, "  wrote        {}", files.join(", "))?;
        if let Some(fault) = verdict.faults.first() {
            writeln!(
                out,
                "A better candidate FAILED VERIFICATION: {} breaks this program.",
                fault.sequence.in_brief()
            )?;
        }
        if let Some(toolchain) = &verdict.toolchain {
            writeln!(out, "\nFor a Makefile in the project's folder:\n\n{}", toolchain.rule)?;
        }
        match verdict.verified {
            true => writeln!(out, "The winner was run and verified: it does what the unoptimized program does."),
            false => writeln!(out, "UNVERIFIED: the program was never run."),
        }?;
        // They have scrolled away by now, and may put all of the above in doubt.
        let mut gists = self.warnings.iter().filter_map(|warning| warning.lines().next());
        gists.try_for_each(|gist| writeln!(out, "Warning: {gist}"))
    }
}

/// The pipeline if it is readable, and how to replay the plan unless the pipeline can be copied as shown.
fn write_steps(out: &mut impl fmt::Write, verdict: &Verdict, folder: &Path) -> fmt::Result {
    let steps = verdict.pipeline.split(" | ");
    let steps: Vec<_> =
        steps.map(|step| if step.starts_with("weigh ") { "weigh --weights=..." } else { step }).collect();
    let pipeline = steps.join(" | ");
    let is_readable = Plan::is_plain_sequence(&verdict.sequence) || pipeline.len() <= LONGEST_PIPELINE;
    if is_readable {
        writeln!(out, "  pipeline     {}", if verdict.sequence.is_empty() { "(no pass)" } else { &pipeline })?;
    }
    if !is_readable || pipeline != verdict.pipeline {
        let (steps, file) = (steps.len(), folder.join(BEST_PLAN));
        writeln!(out, "  plan         {steps} steps, which `acme-drive apply {} PATH` replays", file.display())?;
        writeln!(out, "               (PATH is what was searched: the file, or the project's folder)")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_left_to_the_plan_file() {
        let shown = |sequence: &str, pipeline: &str| {
            let verdict = Verdict { sequence: sequence.into(), pipeline: pipeline.into(), ..Verdict::default() };
            let mut text = String::new();
            write_steps(&mut text, &verdict, "out".as_ref()).map(|()| text).unwrap()
        };
        assert_eq!(shown("sccp,dce", "sccp | dce"), "  pipeline     sccp | dce\n");
        let weighed = shown("weigh=0:110..1000,dce", "weigh --weights=0:110..1000 | dce");
        assert!(weighed.starts_with("  pipeline     weigh --weights=... | dce\n  plan         2 steps"), "{weighed}");
    }
}
