//! The unoptimized program and its behavior: the measure of every candidate.

use super::behavior::Behavior;
use super::runner::{Detail, Execution, Native, Runner, Subject};
use crate::program::Program;
use crate::project::{Project, Run};
use crate::stop::Cancel;
use crate::tools::{self, ToolFailure};
use anyhow::{Context, Result, anyhow, bail, ensure};
use iloc::profile::Recording;
use iloc::{Dialect, Module};
use rayon::prelude::*;
use std::hash::Hash;
use std::time::{Duration, SystemTime};

/// Library functions by which a program learns the time.
const CLOCKS: &[&str] = &["time", "gettimeofday", "clock_gettime", "timespec_get", "ftime", "_FortranADateAndTime"];

/// Those by which it learns only how long something took.
const TIMERS: &[&str] = &["clock", "times", "getrusage", "_FortranACpuTime", "_FortranASystemClockCount"];

/// Which of a project's runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Training,
    All,
}

pub struct Reference {
    pub project: Project,
    pub program: Program,
    /// One for each of the project's runs, or none if the program is never run.
    pub executions: Vec<Execution>,
    /// What the user should know about those runs.
    pub warnings: Vec<String>,
    /// Whether a second run executes as many operations as the first.
    pub steady: bool,
    runner: Runner,
    pool: rayon::ThreadPool,
}

impl Reference {
    /// For a program that is not to be run.
    pub fn unrun(project: Project, program: Program, jobs: usize) -> Result<Reference> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(8 << 20).build()?;
        let runner = Runner::new(&project);
        Ok(Reference { project, program, executions: Vec::new(), warnings: Vec::new(), steady: true, runner, pool })
    }

    /// Runs the program, with `detail` on the training runs, and checks that it does the same twice.
    pub fn observe(&mut self, detail: Detail, cancel: &Cancel) -> Result<()> {
        let (runs, module) = (&self.project.runs, &self.program.module);
        let subject = Subject::new(&self.program);
        let execute = |run: &Run, detail: Detail, original: Option<&Execution>| {
            let execution = self.runner.execute(&subject, run, detail.on(run), original, cancel);
            tools::failure_apart(execution)?.map_err(|failure| self.unusable(run, &failure))
        };
        let executions: Vec<_> = self.map(runs, |run| execute(run, detail, None))?;

        // Only through libraries and addresses can a program differ from run to run.
        let reads_clock = self.calls_any(CLOCKS);
        let tells_time = self.may_tell_time();
        let doubtful = |(run, _): &(&Run, _)| !module.externs.is_empty() && (run.training || tells_time);
        let repeated: Vec<_> = runs.iter().zip(&executions).filter(doubtful).collect();
        if reads_clock {
            let into_second = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |now| now.subsec_millis());
            std::thread::sleep(Duration::from_millis(1020 - into_second as u64));
        }
        let drifts = self.map(&repeated, |&(run, first)| {
            // A long run reuses the executable that it has.
            let detail = if first.native { detail } else { Detail::Count };
            let second = execute(run, detail, Some(first))?;
            ensure_repeatable(run, first, &second)?;
            Ok((first.operations != second.operations).then_some((first.operations, second.operations)))
        })?;
        if let Some((first, second)) = drifts.into_iter().flatten().next() {
            self.steady = false;
            self.warnings.push(format!(
                "the program's count differs from run to run ({first}, then {second}), as when it hashes addresses; \
                 scores are exact only for the profiled run"
            ));
        }
        for (run, execution) in runs.iter().zip(&executions) {
            self.warnings.extend(check_ending(run, execution)?);
        }
        self.executions = executions;
        Ok(())
    }

    fn unusable(&self, run: &Run, failure: &str) -> anyhow::Error {
        match self.program.module.dialect {
            Dialect::Native => unusable(run, failure),
            _ => unusable_without("on standard input, or with --stdin or -i", run, failure),
        }
    }

    fn calls_any(&self, functions: &[&str]) -> bool {
        self.program.module.externs.iter().any(|name| functions.contains(&name.as_str()))
    }

    fn may_tell_time(&self) -> bool {
        self.calls_any(CLOCKS) || self.calls_any(TIMERS)
    }

    /// Two runs at the start may have printed the same time by chance.
    fn ensure_same(&self, run: &Run, original: &Execution, behavior: &Behavior) -> Result<()> {
        let Some(mut difference) = original.behavior.difference(behavior) else { return Ok(()) };
        if self.may_tell_time() {
            difference +=
                "\nThe program reads a clock. If these lines show a time, leave them out with --ignore PATTERN.";
        }
        Err(on_run(run, &difference))
    }

    pub fn was_run(&self) -> bool {
        !self.executions.is_empty()
    }

    /// How often any version of the program has been run.
    pub fn execution_count(&self) -> u64 {
        self.runner.executions()
    }

    /// Runs a version of the program, with `detail` on the training runs. It is a [`ToolFailure`] if that behaves
    /// otherwise than the original.
    pub fn check(&self, program: &Program, scope: Scope, detail: Detail, cancel: &Cancel) -> Result<Vec<Execution>> {
        let subject = Subject::new(program);
        let check = |&(run, original): &(&Run, &Execution)| {
            let execution = self.runner.execute(&subject, run, detail.on(run), Some(original), cancel);
            let execution = tools::failure_apart(execution)?.map_err(|failure| on_run(run, &failure))?;
            self.ensure_same(run, original, &execution.behavior).map(|()| execution)
        };
        match scope {
            // The caller is one of a search's threads, which fill the cores already.
            Scope::Training => self.originals().filter(|(run, _)| run.training).map(|pair| check(&pair)).collect(),
            Scope::All => self.map(&self.originals().collect::<Vec<_>>(), check),
        }
    }

    /// Like [`Reference::check`], for a native executable.
    pub fn check_native(&self, native: &Native, cancel: &Cancel) -> Result<()> {
        self.originals().try_for_each(|(run, original)| {
            let behavior = self.runner.execute_native(native, run, cancel);
            let behavior = tools::failure_apart(behavior)?.map_err(|failure| on_run(run, &failure))?;
            self.ensure_same(run, original, &behavior)
        })
    }

    /// Makes sure, before a pass is blamed, that the original still does what it did.
    pub fn confirm(&self, cancel: &Cancel) -> Result<()> {
        let subject = Subject::new(&self.program);
        self.originals().try_for_each(|(run, first)| {
            let second = self.runner.execute(&subject, run, Detail::Count, Some(first), cancel);
            let second = tools::failure_apart(second)?.map_err(|failure| self.unusable(run, &failure))?;
            ensure_repeatable(run, first, &second)
        })
    }

    /// A version of the program with the exact counts of a fresh profile.
    pub fn profile(&self, program: Program, cancel: &Cancel) -> Result<Module> {
        let executions = self.check(&program, Scope::Training, Detail::Profile, cancel)?;
        self.attach(program.module, &executions)
    }

    /// Gives `module` the summed counts of the training runs among `executions`.
    pub fn attach(&self, mut module: Module, executions: &[Execution]) -> Result<Module> {
        for (index, procedure) in module.procedures.iter_mut().enumerate() {
            let mut sum = Recording::default();
            for execution in self.training(executions) {
                sum.add(execution.recordings.get(index).context("a run left no profile")?.clone());
            }
            ensure!(procedure.attach_profile(&sum), "the profile does not fit the procedure {}", procedure.name);
        }
        Ok(module)
    }

    pub fn training<'a>(&self, executions: &'a [Execution]) -> impl Iterator<Item = &'a Execution> {
        executions.iter().take(self.project.training_runs().count())
    }

    /// Feeds `hasher` all that scores depend on: the program, its training input, and what it made of that.
    pub fn identify(&self, hasher: &mut xxhash_rust::xxh3::Xxh3Default) -> Result<()> {
        self.program.text.hash(hasher);
        for (run, execution) in self.originals().filter(|(run, _)| run.training) {
            identify_run(run, execution, hasher)?;
            // The profile stands for files that the run does not list, so that a stray one restarts no search.
            for recording in execution.recordings.iter().filter(|_| self.steady) {
                (recording.entries, recording.length_charges).hash(hasher);
                recording.nodes.iter().flatten().for_each(|step| (step.site, step.next, step.count).hash(hasher));
            }
        }
        Ok(())
    }

    /// Does two things at once, if more than one job is allowed.
    pub fn join<A: Send, B: Send>(&self, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        self.pool.join(a, b)
    }

    /// Works on all items at once. An error is that of the first item to fail, whatever the timing.
    pub(crate) fn map<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
        let results: Vec<_> = self.pool.install(|| items.par_iter().with_max_len(1).map(&work).collect());
        results.into_iter().collect()
    }

    fn originals(&self) -> impl Iterator<Item = (&Run, &Execution)> {
        self.project.runs.iter().zip(&self.executions)
    }
}

/// Feeds `hasher` a run's input, and what the program made of it.
pub(crate) fn identify_run(
    run: &Run,
    execution: &Execution,
    hasher: &mut xxhash_rust::xxh3::Xxh3Default,
) -> Result<()> {
    (&run.args, &run.options, &run.stdin, &execution.behavior).hash(hasher);
    run.inputs.iter().try_for_each(|input| input.identify(hasher))
}

pub(crate) fn on_run(run: &Run, what: &str) -> anyhow::Error {
    ToolFailure(format!("on the run `{}`, {what}", run.name)).into()
}

pub(crate) fn unusable(run: &Run, failure: &str) -> anyhow::Error {
    unusable_without("with `-- ARGS`, --stdin or --input", run, failure)
}

fn unusable_without(ways_of_input: &str, run: &Run, failure: &str) -> anyhow::Error {
    anyhow!(
        "before any optimization, on the run `{}`, {failure}\n\
         If it lacks input, give that {ways_of_input}. If it hit a limit, raise that with \
         --run-seconds or --run-memory. --virtual static searches ILOC without running it.",
        run.name
    )
}

pub(crate) fn ensure_repeatable(run: &Run, first: &Execution, second: &Execution) -> Result<()> {
    let Some(difference) = first.behavior.difference(&second.behavior) else { return Ok(()) };
    bail!(
        "the unoptimized program does not do the same twice, so no result could be verified.\n\
         On the run `{}`, {difference}\n\
         Leave such lines out of the comparison with --ignore PATTERN, or `ignore = [\"PATTERN\"]` in the run's \
         section of acme.toml; list the files that matter with --compare or `outputs`; \
         or give the program a fixed seed and clock.",
        run.name
    )
}

/// An error if the run did not end as the project says, and a warning if it looks like a failure.
pub(crate) fn check_ending(run: &Run, execution: &Execution) -> Result<Option<String>> {
    let (status, messages) = (execution.behavior.status(), &execution.messages);
    let ending = format!("on the run `{}`, the unoptimized program exits with status {status}", run.name);
    if let Some(expected) = run.status {
        ensure!(status == expected, "{ending}, not {expected}{messages}");
    }
    if let Some(output) = execution.behavior.missing_output(run) {
        bail!("{ending} and does not write {}{messages}", output.display());
    }
    Ok((run.status.is_none() && status != 0)
        .then(|| format!("{ending}; if it lacks its input, give that with `-- ARGS`, --stdin or --input{messages}")))
}
