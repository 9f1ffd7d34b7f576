//! A search of ACME's own passes.

use super::deliver::{self, Contenders, Delivery};
use super::graph;
use super::growth::Cap;
use super::{Event, Journal, Report, Scorer, Searcher, Tally, Verdict};
use crate::destination::{self, BEST_EXECUTABLE, FAILED_PLAN};
use crate::engine::Engine;
use crate::plan::Plan;
use crate::project::Project;
use crate::run::Reference;
use crate::run::versus::{self, NativeTime};
use crate::sequence::{PassId, Sequence};
use crate::stop::{Cancel, Interrupted};
use crate::workbench::Workbench;
use acme_search::Score;
use anyhow::{Context, Result};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::time::Duration;

/// The CPU time that goes into comparing the executable with the system compiler's.
const TIMING: Duration = Duration::from_millis(200);

pub(super) fn search(project: Project, mut searcher: Searcher) -> Result<Report> {
    let (options, stop, journal) = (searcher.options, searcher.stop, &mut searcher.journal);
    journal.tell(Event::Phase("compiling and profiling"));
    // A module pass moves work from one procedure to another, so no choice of them would be fair to all sequences.
    let scores_all = options.uses_graph() || searcher.alphabet.passes().iter().any(|pass| pass.is_whole_module());
    let percent = if scores_all { 100.0 } else { options.execution_percent };
    let bench = Workbench::new(project, &options.scoring, percent, &stop.searching)?;
    let reference = &bench.reference;
    reference.warnings.iter().for_each(|warning| journal.tell(Event::Warning(warning)));
    let engine = bench.engine()?;
    if percent < 100.0 {
        let (hot, all) = engine.coverage();
        journal.tell(Event::Note(&format!("the search scores the hottest {hot} of {all} procedures")));
    } else if options.execution_percent < 100.0 && !options.uses_graph() {
        journal
            .tell(Event::Note("the search scores all procedures, since some of its passes work on the whole module"));
    }
    let cap = Cap::new(&bench, &engine, options, &searcher.alphabet, &stop.everything)?;
    let standard = match engine.hot_score(&Sequence::standard(), &stop.searching) {
        Err(error) if error.is::<Interrupted>() => None,
        result => result?,
    };

    let mut tally = Tally::open(&mut searcher, bench.key()?, bench.objective.name.clone(), standard)?;
    tally.begin_trial(&bench.objective);
    let mut plans = Vec::new();
    let ending = match options.uses_graph() {
        true => graph::search(&bench, &engine, cap, &mut tally, &mut plans),
        false => tally.try_sequences(&engine),
    };
    tally.end_trial(&engine.standing, &bench.objective);
    let mut explored = tally.close(ending)?;
    let (folder, journal) = (&searcher.folder, &mut searcher.journal);
    engine.standing.warnings().iter().for_each(|warning| journal.tell(Event::Warning(warning)));
    tell_first_fault(&engine, folder, journal)?;

    journal.tell(Event::Phase("minimizing and verifying"));
    let exact = bench.exact_engine()?;
    let judge = exact.as_ref().unwrap_or(&engine);
    let mut candidates: BinaryHeap<_> = std::mem::take(&mut explored.candidates).into_iter().map(Reverse).collect();
    let sequences = std::iter::from_fn(|| Some(searcher.alphabet.decode(&candidates.pop()?.0.sequence).into()));
    let is_barred = |pass| engine.standing.is_barred(pass);
    let contenders = Contenders {
        found: plans.last().cloned().or(explored.found.take().map(Plan::from)).filter(|plan| !plan.uses(is_barred)),
        ranking: Box::new(plans.into_iter().rev().chain(sequences).filter(|plan| !plan.uses(is_barred))),
        minimizes: !options.uses_graph()
            || graph::is_quick_to_minimize(reference)
                && bench.objective.own.is_none()
                && explored.status.evaluations >= graph::WORTH_MINIMIZING,
    };
    let delivered =
        match Delivery::new(reference, judge, folder, (options, cap), journal, &stop.everything).deliver(contenders) {
            Err(error) if error.is::<Interrupted>() => return Err(error).context(deliver::abandon(reference, folder)?),
            result => result?,
        };
    tell_late_complaints(judge, journal);
    let has_executable = delivered.files.contains(&BEST_EXECUTABLE);
    let native_time = has_executable.then(|| time_executable(reference, folder, journal, &stop.everything));
    let verdict = Verdict {
        unoptimized: delivered.unoptimized.cost,
        standard: delivered.standard.cost,
        found: delivered.found.map(|score| score.cost),
        best: delivered.best.cost,
        tie_break: delivered.best.tie_break,
        sequence: delivered.plan.to_string(),
        pipeline: delivered.plan.pipeline(),
        executions: reference.execution_count(),
        verified: reference.was_run(),
        runs: delivered.runs,
        files: delivered.files,
        faults: delivered.faults,
        input: reference.project.runs[0].stdin.clone(),
        toolchain: None,
        native_time: native_time.flatten(),
    };
    explored.effort.memo = engine.memo_stats();
    searcher.conclude(explored, verdict)
}

/// Those about the user's commands that the search itself did not raise.
fn tell_late_complaints(judge: &Engine, journal: &mut Journal) {
    for complaint in judge.standing.complaints() {
        if !journal.warnings.iter().any(|told| told.starts_with(&complaint)) {
            journal.tell(Event::Warning(&format!("{complaint}\nThis showed only when the winner was chosen.")));
        }
    }
}

/// Saves the plan too, for `isolate`.
fn tell_first_fault(engine: &Engine, folder: &Path, journal: &mut Journal) -> Result<()> {
    let Some((plan, fault)) = engine.first_fault() else { return destination::install(folder, &[(FAILED_PLAN, None)]) };
    let advice = "Such candidates were passed over; `acme-drive isolate` narrows the fault down";
    let path = folder.join(FAILED_PLAN);
    destination::install(folder, &[(FAILED_PLAN, Some(format!("{plan:#}\n").as_bytes()))])?;
    journal.tell(Event::Warning(&format!("{} ({}) failed: {fault}\n{advice}.", plan.in_brief(), path.display())));
    Ok(())
}

/// The results are in place by now, so nothing that goes wrong here may fail the search.
fn time_executable(reference: &Reference, folder: &Path, journal: &mut Journal, cancel: &Cancel) -> Option<NativeTime> {
    if !reference.was_run() || !versus::has_baseline(&reference.project) {
        return None;
    }
    journal.tell(Event::Phase("timing the executable"));
    let timed = versus::measure(&reference.project, &folder.join(BEST_EXECUTABLE), TIMING, cancel);
    timed.map_err(|error| journal.tell(Event::Note(&format!("the executable was not timed: {error:#}")))).ok()
}

impl Scorer for Engine<'_> {
    fn evaluate(&self, passes: &[PassId], is_longest: bool, cancel: &Cancel) -> Result<Option<Score>> {
        Engine::evaluate(self, passes, is_longest, cancel)
    }

    fn needed_runs(&self) -> u64 {
        Engine::needed_runs(self)
    }
}
