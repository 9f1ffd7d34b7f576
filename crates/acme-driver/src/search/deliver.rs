//! From a search's candidates to files that can be trusted.
//!
//! No score vouches for correctness. The winner is rebuilt by the real executables, run, and compared with the
//! unoptimized program; if it fails, the fault is isolated and the next best is tried.

use super::growth::Cap;
use super::{Event, Journal, Options, RunGain};
use crate::destination::{self, BEST_C, BEST_EXECUTABLE, BEST_ILOC, BEST_PLAN};
use crate::engine::Engine;
use crate::isolate::{Fault, isolate};
use crate::minimize::minimize;
use crate::plan::Plan;
use crate::program::Program;
use crate::run::{Execution, Native, Reference, Scope};
use crate::sequence::Sequence;
use crate::stop::Cancel;
use crate::tools::failure_apart;
use crate::units::ratio;
use acme_search::Score;
use anyhow::{Context, Result};
use iloc_c::Mode;
use std::path::Path;

/// After this many candidates fail, only the standard sequence and the empty one are left to try.
const MOST_FAILURES: usize = 30;

pub struct Delivery<'a, 'j> {
    reference: &'a Reference,
    /// Its scores are true ones, unless the program is never run.
    judge: &'a Engine<'a>,
    folder: &'a Path,
    options: &'a Options,
    journal: &'a mut Journal<'j>,
    cancel: &'a Cancel,
    cap: Cap,
    faults: Vec<Fault>,
    /// Whatever has the steps of one of these, in order, is presumed broken.
    broken: Vec<Plan>,
}

pub struct Delivered {
    pub unoptimized: Score,
    pub standard: Score,
    pub found: Option<Score>,
    pub best: Score,
    pub plan: Plan,
    pub runs: Vec<RunGain>,
    pub files: Vec<&'static str>,
    pub faults: Vec<Fault>,
}

/// What a search has come up with.
pub struct Contenders<'a> {
    /// The best of this search.
    pub found: Option<Plan>,
    /// The best first, those of earlier searches included.
    pub ranking: Box<dyn Iterator<Item = Plan> + 'a>,
    /// Whether the winner is to be minimized.
    pub minimizes: bool,
}

/// A plan that has passed verification.
struct Winner {
    plan: Plan,
    score: Score,
    program: Program,
    executions: Vec<Execution>,
    /// The executable if one is wanted, or why there is none.
    native: Option<Result<Native, String>>,
}

impl<'a, 'j> Delivery<'a, 'j> {
    pub fn new(
        reference: &'a Reference,
        judge: &'a Engine<'a>,
        folder: &'a Path,
        (options, cap): (&'a Options, Cap),
        journal: &'a mut Journal<'j>,
        cancel: &'a Cancel,
    ) -> Self {
        Delivery { reference, judge, folder, options, journal, cancel, cap, faults: Vec::new(), broken: Vec::new() }
    }

    pub fn deliver(mut self, contenders: Contenders) -> Result<Delivered> {
        let unoptimized = self.score(&Plan::default())?.context("the unoptimized program has no score")?;
        let standard_plan = Plan::from(Sequence::standard());
        let mut standard = self.score(&standard_plan)?.unwrap_or_else(|| {
            self.warn("the standard sequence FAILS to get a score, so the unoptimized one stands in for it");
            unoptimized
        });
        let found_score = contenders.found.as_ref().map(|found| self.score(found)).transpose()?.flatten();
        if let Some(found) = contenders.found.as_ref().filter(|_| found_score.is_some())
            && !self.fits(found)?
        {
            self.journal
                .tell(Event::Note("the best sequence found grows the code past --max-growth, and is passed over"));
        }
        let standard_allowed =
            self.options.allows_standard(&self.reference.project.catalog)? && self.fits(&standard_plan)?;
        let mut reserves = vec![Plan::default()];
        reserves.extend(standard_allowed.then(|| standard_plan.clone()));

        let mut winner = self.choose(contenders, reserves)?;
        // Only a run can settle it, if the executables have not done what the scores foretold.
        if standard_allowed
            && winner.score > standard
            && let Some(rival) = self.verify(standard_plan)?
        {
            standard = rival.score;
            winner = if rival.score < winner.score { rival } else { winner };
        }
        let files = self.install(&mut winner)?;
        let runs = self.reference.project.runs.iter().zip(&self.reference.executions).zip(&winner.executions);
        let runs = runs.map(|((run, before), after)| RunGain {
            name: run.name.clone(),
            training: run.training,
            unoptimized: before.operations,
            best: after.operations,
            gain: 1.0 - ratio(after.operations, before.operations),
        });
        let (runs, best, plan) = (runs.collect(), winner.score, winner.plan);
        Ok(Delivered { unoptimized, standard, found: found_score, best, plan, runs, files, faults: self.faults })
    }

    /// The best that verifies, minimized.
    fn choose(&mut self, mut contenders: Contenders, mut reserves: Vec<Plan>) -> Result<Winner> {
        loop {
            while self.broken.len() < MOST_FAILURES
                && let Some(plan) = contenders.ranking.next()
            {
                if !self.is_suspect(&plan) && self.fits(&plan)? && self.score(&plan)?.is_some() {
                    reserves.push(plan);
                    break;
                }
            }
            let mut scored = Vec::new();
            for plan in reserves.iter().filter(|plan| !self.is_suspect(plan)) {
                scored.extend(self.score(plan)?.map(|score| (score, plan)));
            }
            let best = scored.into_iter().min_by_key(|(score, plan)| (*score, plan.steps().len()));
            let contender = best.context("not even the unoptimized program passes verification")?.1.clone();
            let minimal = if contenders.minimizes { self.minimal(&contender)? } else { contender.flattened() };
            if let Some(winner) = self.verify(minimal)? {
                return Ok(winner);
            }
            // Most of what made it good is likely to remain without the culprit.
            let rest = self.broken.last().and_then(|minimal| Some(contender.without(minimal.steps().last()?.name())));
            if let Some(rest) = rest
                && self.fits(&rest)?
            {
                reserves.push(rest);
            }
        }
    }

    fn minimal(&self, plan: &Plan) -> Result<Plan> {
        let minimal = minimize(plan, |trial| self.score(trial))?;
        if !self.is_suspect(&minimal) && self.fits(&minimal)? {
            return Ok(minimal);
        }
        // Sizes take longer than scores, which leave out cold code.
        minimize(plan, |trial| if self.fits(trial)? { self.score(trial) } else { Ok(None) })
    }

    fn is_suspect(&self, plan: &Plan) -> bool {
        self.broken.iter().any(|minimal| plan.includes(minimal))
    }

    fn fits(&self, plan: &Plan) -> Result<bool> {
        self.cap.admits(self.judge, plan, self.cancel)
    }

    fn score(&self, plan: &Plan) -> Result<Option<Score>> {
        self.judge.score_plan(plan, self.cancel)
    }

    fn warn(&mut self, text: &str) {
        self.journal.tell(Event::Warning(text));
    }

    /// `None` if it breaks the program, which has then been isolated and told.
    fn verify(&mut self, plan: Plan) -> Result<Option<Winner>> {
        if self.is_suspect(&plan) {
            return Ok(None);
        }
        let failure = match failure_apart(self.build_and_run(&plan))? {
            Ok(winner) => {
                let foretold = self.score(&plan)?.filter(|score| *score != winner.score && self.reference.steady);
                if let Some(Score { cost, .. }) = foretold {
                    let real = winner.score.cost;
                    self.warn(&format!("{} was scored {cost}, but rebuilt and run it scores {real}", plan.in_brief()));
                }
                return Ok(Some(winner));
            }
            Err(failure) => failure,
        };
        let alarm = format!("VERIFICATION FAILED: {} breaks this program", plan.in_brief());
        self.journal.tell(Event::Phase("isolating a fault"));
        match isolate(self.reference, &plan, self.folder, self.faults.len() + 1, self.cancel)? {
            Some(fault) => {
                self.warn(&format!("{alarm}, through a fault in a pass or undefined behavior of its own.\n{fault}"));
                self.broken.push(fault.sequence.clone());
                self.faults.push(fault);
            }
            None => {
                self.reference.confirm(self.cancel)?;
                self.warn(&format!("{alarm}, though not every time: {failure}"));
                self.broken.push(plan);
            }
        }
        Ok(None)
    }

    fn build_and_run(&self, plan: &Plan) -> Result<Winner> {
        let (reference, judge, cancel) = (self.reference, self.judge, self.cancel);
        let program = reference.program.through_steps(&plan.steps(), cancel)?;
        let build = || {
            let native = Native::build(&program, Mode::Plain, &reference.project.runs[0].library_folders, cancel)?;
            reference.check_native(&native, cancel).map(|()| native)
        };
        let wanted = !self.options.no_native;
        let (native, executions) = reference.join(
            || wanted.then(|| failure_apart(build())).transpose(),
            || reference.check(&program, Scope::All, judge.detail_to_measure(), cancel),
        );
        let executions = executions?;
        let score = match reference.was_run() {
            true => judge.measured_score(&program.module, &executions)?,
            false => self.score(plan)?.context("the winner has no score")?,
        };
        Ok(Winner { plan: plan.clone(), score, program, executions, native: native? })
    }

    fn install(&mut self, winner: &mut Winner) -> Result<Vec<&'static str>> {
        let module = &winner.program.module;
        let command = iloc_c::portable_command(module, BEST_C, BEST_EXECUTABLE);
        let c = iloc_c::translate(module, Mode::Plain).map(|c| format!("// Build with: {command}\n{c}"));
        let c = c.map_err(|error| self.warn(&format!("there is no {BEST_C}: {error:#}"))).ok();
        let native = winner.native.take().and_then(|native| {
            native.map_err(|failure| self.warn(&format!("there is no native executable: {failure}"))).ok()
        });
        let executable = native.map(|native| std::fs::read(native.executable())).transpose()?;
        let plan = format!("{:#}\n", winner.plan);
        let files = [
            (BEST_ILOC, Some(&winner.program.text[..])),
            (BEST_PLAN, Some(plan.as_bytes())),
            (BEST_C, c.as_ref().map(String::as_bytes)),
            (BEST_EXECUTABLE, executable.as_deref()),
        ];
        destination::deliver(self.folder, &files)?;
        Ok(files.into_iter().filter_map(|(name, contents)| contents.and(Some(name))).collect())
    }
}

/// Sees to it that a search abandoned before its winner was verified leaves a sound program, and says which.
pub fn abandon(reference: &Reference, folder: &Path) -> Result<String> {
    let path = folder.join(BEST_ILOC);
    let kept = if path.exists() {
        "is still the last search's result"
    } else {
        destination::install(folder, &[(BEST_ILOC, Some(&reference.program.text)), (BEST_PLAN, None)])?;
        "is the unoptimized program, since no winner has been verified yet"
    };
    Ok(format!("the scores are saved, and {} {kept}", path.display()))
}
