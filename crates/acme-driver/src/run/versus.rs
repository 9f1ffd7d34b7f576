//! What was really gained: an executable's run time, against the source built by the system's compiler alone.

use super::timing::{self, FEWEST_PAIRS};
use super::{as_argument, compile_in_some_order, run_executable};
use crate::child::Limits;
use crate::project::{Project, Run, is_source};
use crate::stop::Cancel;
use crate::tools::{self, ToolFailure};
use acme_cli::compiler::{Flag, Language, program};
use anyhow::{Context, Result};
use iloc_c::Compiler;
use serde::Serialize;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Below this, starting the process is too much of the time.
const SHORTEST: Duration = Duration::from_millis(3);
/// If the pairs that an interval needs would take this many times the budget, one pair must do.
const MOST_OVERRUN: u32 = 5;

#[derive(Clone, Debug, Serialize)]
pub struct NativeTime {
    /// The compiler and its flags.
    pub baseline: String,
    pub baseline_seconds: f64,
    /// Whether the runs were the training runs, for want of others.
    pub training: bool,
    /// Our CPU time over the baseline's, unless the runs are too short to tell.
    pub ratio: Option<f64>,
    /// Its 99% interval, unless the runs are too long to repeat.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl fmt::Display for NativeTime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (baseline, runs) = (&self.baseline, if self.training { "training" } else { "test" });
        let time = format!("{:.1} ms on the {runs} input", self.baseline_seconds * 1e3);
        let Some(ratio) = self.ratio else {
            return write!(out, "too short to tell: {baseline} takes {time}; `acme-drive time` tries a longer one");
        };
        write!(out, "{ratio:.3} of {baseline}'s {time} ")?;
        match self.low.zip(self.high) {
            Some((low, high)) if low <= 1.0 && 1.0 <= high => {
                write!(out, "({low:.3} to {high:.3}: no real difference)")
            }
            Some((low, high)) => write!(out, "({low:.3} to {high:.3})"),
            None => write!(out, "(one run of each; `acme-drive time --seconds N` makes more)"),
        }
    }
}

/// Whether the project has sources that the system's compilers take.
pub fn has_baseline(project: &Project) -> bool {
    project.sources.iter().all(|source| is_source(source) && Language::of(source) != Some(Language::Llvm))
}

/// Builds the sources as their author would: C by the compiler that builds our C, and Fortran by flang.
fn build_baseline(project: &Project, executable: &Path, cancel: &Cancel) -> Result<String> {
    let (cc, scratch) = (Compiler::default(), executable.parent().context("the executable has no folder")?);
    let sources = project.sources.iter().map(|source| as_argument(source)).collect::<Result<Vec<_>>>()?;
    let compile = |compiler: &Path, language, add: &dyn Fn(&mut Command) -> &mut Command| {
        let mut command = Command::new(program(compiler));
        let flags = Flag::all(&project.flags).filter(|flag| flag.is_for_linker() || flag.is_for(language, &sources));
        add(command.current_dir(Path::new(".").join(&project.folder)).arg("-w"));
        command.args(flags.flat_map(Flag::words)).args(&cc.flags);
        tools::pipe(vec![command], &[], Limits::TOOL, cancel)
    };
    let is_c = |source: usize| Language::of(&project.sources[source]) == Some(Language::C);
    let mut compiler = PathBuf::from(&cc.program);
    if (0..sources.len()).all(is_c) {
        compile(&compiler, Language::C, &|line| {
            line.args(&sources).args(["-Wl,--no-as-needed", "-lm", "-o"]).arg(executable)
        })?;
    } else {
        compiler = iloc::runtime::flang().map_err(ToolFailure)?;
        let objects: Vec<_> = (0..sources.len()).map(|source| scratch.join(format!("{source}.o"))).collect();
        let translate = |&source: &usize| {
            let files = [OsStr::new("-c"), sources[source].as_ref(), "-o".as_ref(), objects[source].as_ref()];
            let compiled = match is_c(source) {
                true => compile(cc.program.as_ref(), Language::C, &|line| line.args(files)),
                false => {
                    compile(&compiler, Language::Fortran, &|line| line.args(files).arg("-module-dir").arg(scratch))
                }
            };
            tools::failure_apart(compiled).map(Result::err)
        };
        compile_in_some_order(sources.len(), |waiting| waiting.iter().map(translate).collect())?;
        compile(&compiler, Language::Fortran, &|line| line.args(&objects).arg("-o").arg(executable))?;
    }
    Ok(format!("{} {}", compiler.file_name().unwrap_or_default().display(), cc.flags.join(" ")))
}

/// Times `ours` on the test runs, or else the training runs, for about `budget`. It is a [`ToolFailure`] if the
/// sources do not build, or the two executables do different things.
pub fn measure(project: &Project, ours: &Path, budget: Duration, cancel: &Cancel) -> Result<NativeTime> {
    let scratch = super::runner::scratch()?;
    let (theirs, ours) = (scratch.path().join("program"), std::path::absolute(ours)?);
    let baseline = build_baseline(project, &theirs, cancel)?;
    let training = project.runs.iter().all(|run| run.training);
    let runs: Vec<&Run> = project.runs.iter().filter(|run| run.training == training).collect();
    let mut first = [Duration::ZERO; 2];
    for run in &runs {
        let (expected, their_time) = run_executable(&theirs, run, project.limits, cancel)?;
        let (actual, our_time) = run_executable(&ours, run, project.limits, cancel)?;
        if let Some(difference) = expected.behavior.difference(&actual.behavior) {
            return Err(ToolFailure(format!("on the run `{}`, against {baseline}, {difference}", run.name)).into());
        }
        first = [first[0] + their_time, first[1] + our_time];
    }
    let unknown =
        NativeTime { baseline, baseline_seconds: first[0].as_secs_f64(), training, ratio: None, low: None, high: None };
    let shortest = SHORTEST * runs.len() as u32;
    if first[0] < shortest {
        return Ok(unknown);
    } else if (first[0] + first[1]) * FEWEST_PAIRS as u32 > budget.saturating_mul(MOST_OVERRUN) {
        return Ok(NativeTime { ratio: Some(first[1].div_duration_f64(first[0])), ..unknown });
    }
    let timed =
        timing::compare([&theirs, &ours], budget, |path| timing::cpu_time(path, &runs, project.limits, cancel))?;
    let known = |figure| Some(figure).filter(|_| timed.baseline_seconds >= shortest.as_secs_f64());
    let [ratio, low, high] = [timed.ratio, timed.low, timed.high].map(known);
    Ok(NativeTime { baseline_seconds: timed.baseline_seconds, ratio, low, high, ..unknown })
}
