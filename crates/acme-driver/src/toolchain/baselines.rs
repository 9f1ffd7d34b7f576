//! The program as its compiler alone builds it: what every candidate must do, and what it must beat.

use super::Toolchain;
use super::commands::Product;
use super::executable::{Executable, imported};
use super::workshop::Workshop;
use crate::child::Limits;
use crate::project::{Project, Run};
use crate::run::{Execution, Scope, check_ending, ensure_repeatable, on_run, run_executable, unusable};
use crate::search::{Event, Journal};
use crate::stop::Cancel;
use crate::tools::failure_apart;
use anyhow::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A command or a run that takes this many times as long as the baselines', and this much more, is abandoned.
const PATIENCE: (u32, Duration) = (20, Duration::from_secs(20));

/// An executable of the sources compiled one by one.
#[derive(Clone)]
pub struct Plain {
    pub executable: Arc<Executable>,
    pub product: Product,
    /// Of the sources.
    pub order: Vec<usize>,
}

pub struct Baselines<'a> {
    pub workshop: Workshop<'a>,
    pub unoptimized: Plain,
    pub standard: Plain,
    /// What the unoptimized program does on each run.
    expected: Vec<Execution>,
    executions: AtomicU64,
}

impl<'a> Baselines<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        project: Project,
        jobs: usize,
        journal: &mut Journal,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (tool_limits, run_limits) = (Limits::TOOL, project.limits);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?;
        let mut workshop = Workshop { toolchain, project, exported: Vec::new(), tool_limits, run_limits, pool };
        let started = Instant::now();
        let (standard, imports) = plain(&workshop, Product::Standard, cancel)?;
        let build_time = started.elapsed() * jobs as u32;
        // C99's inline functions need not link unless they are inlined.
        let unoptimized = failure_apart(plain(&workshop, Product::Unoptimized, cancel))?.map(|(plain, _)| plain);
        let unoptimized = unoptimized.unwrap_or_else(|failure| {
            journal.tell(Event::Warning(&format!("the standard build stands in for the unoptimized one: {failure}")));
            standard.clone()
        });
        workshop.exported = standard.executable.exported()?;
        workshop.project.adopt_input_for(&imports)?;

        let (mut expected, started) = (Vec::new(), Instant::now());
        for run in &workshop.project.runs {
            let execution = observe(&unoptimized.executable, run, run_limits, cancel)?;
            check_ending(run, &execution)?.iter().for_each(|warning| journal.tell(Event::Warning(warning)));
            expected.push(execution);
        }
        workshop.tool_limits.time = build_time * PATIENCE.0 + PATIENCE.1;
        workshop.run_limits =
            Limits { time: started.elapsed() * PATIENCE.0 + PATIENCE.1, memory: run_limits.memory.saturating_mul(2) };
        let executions = AtomicU64::new(expected.len() as u64);
        let mut baselines = Baselines { workshop, unoptimized, standard, expected, executions };
        if let Err(failure) = failure_apart(baselines.check(&baselines.standard.executable, Scope::All, cancel))? {
            baselines.confirm(cancel)?;
            let name = toolchain.standard_name();
            journal.tell(Event::Warning(&format!(
                "{name} itself CHANGES what this program does, most likely through undefined behavior of its own, so \
                 the unoptimized build stands in for it: {failure}"
            )));
            baselines.standard = baselines.unoptimized.clone();
        }
        Ok(baselines)
    }

    pub fn standard_name(&self) -> &str {
        match self.standard.product {
            Product::Standard => self.workshop.toolchain.standard_name(),
            _ => "the unoptimized build",
        }
    }

    pub fn originals(&self) -> impl Iterator<Item = (&Run, &Execution)> {
        self.workshop.project.runs.iter().zip(&self.expected)
    }

    /// The CPU time of some runs. It is a `ToolFailure` if `executable` behaves otherwise than the original.
    pub fn time(&self, executable: &Executable, wanted: impl Fn(&Run) -> bool, cancel: &Cancel) -> Result<Duration> {
        let time = |(run, original): (&Run, &Execution)| {
            self.executions.fetch_add(1, Relaxed);
            let result = run_executable(executable.path(), run, self.workshop.run_limits, cancel);
            let (execution, time) = failure_apart(result)?.map_err(|failure| on_run(run, &failure))?;
            original.behavior.difference(&execution.behavior).map_or(Ok(time), |it| Err(on_run(run, &it)))
        };
        self.originals().filter(|(run, _)| wanted(run)).map(time).sum()
    }

    pub fn check(&self, executable: &Executable, scope: Scope, cancel: &Cancel) -> Result<Duration> {
        self.time(executable, |run| run.training || scope == Scope::All, cancel)
    }

    /// Makes sure, before a pass is blamed, that the original still does what it did.
    pub fn confirm(&self, cancel: &Cancel) -> Result<()> {
        self.originals().try_for_each(|(run, first)| {
            self.executions.fetch_add(1, Relaxed);
            ensure_repeatable(
                run,
                first,
                &observe(&self.unoptimized.executable, run, self.workshop.run_limits, cancel)?,
            )
        })
    }

    pub fn executions(&self) -> u64 {
        self.executions.load(Relaxed)
    }
}

/// With the symbols that the sources import.
fn plain(workshop: &Workshop, product: Product, cancel: &Cancel) -> Result<(Plain, Vec<String>)> {
    let objects = workshop.compile(product, &[], cancel)?;
    let executable = Arc::new(workshop.link(&objects.files, &[], cancel)?);
    let imports = objects.files.iter().map(|file| imported(file)).collect::<Result<Vec<_>>>()?.concat();
    Ok((Plain { executable, product, order: objects.order }, imports))
}

fn observe(executable: &Executable, run: &Run, limits: Limits, cancel: &Cancel) -> Result<Execution> {
    let result = failure_apart(run_executable(executable.path(), run, limits, cancel))?;
    Ok(result.map_err(|failure| unusable(run, &failure))?.0)
}
