//! The scoring of one plan: through its module passes, and then procedure by procedure.

use super::base::{Base, bare};
use super::memo::Want;
use super::walks::Job;
use super::whole::Crossing;
use super::{Engine, EngineKind};
use crate::objective::Cost;
use crate::plan::{Assignment, Part, Plan};
use crate::run::Scope;
use crate::sequence::{PassId, Sequence};
use crate::stop::Cancel;
use crate::{own, tools};
use acme_search::Score;
use anyhow::Result;
use iloc::{Module, Procedure};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Hot,
    All,
}

pub struct Evaluation<'a> {
    pub engine: &'a Engine<'a>,
    pub plan: &'a Plan,
    pub cancel: &'a Cancel,
    /// No candidate goes on from where this one ends.
    pub is_longest: bool,
    /// Whether it may use all threads.
    pub spreads: bool,
    /// If its jobs try what may follow the plan: how many parts led to their base.
    pub extends: Option<usize>,
    pub runs: AtomicU64,
}

/// Where a plan stands after its last module pass that changed anything.
#[derive(Clone)]
pub struct Position {
    pub base: Arc<Base>,
    /// How many parts led to `base`.
    pub done: usize,
    /// What has yet to be run from there: one list for all procedures, or one for each.
    pending: Vec<Vec<PassId>>,
}

impl Position {
    pub fn pending(&self, unit: usize) -> &[PassId] {
        self.pending.get(unit).unwrap_or(&self.pending[0])
    }

    pub fn jobs(&self, units: impl IntoIterator<Item = usize>) -> Vec<Job<'_>> {
        units.into_iter().map(|unit| Job { unit, passes: self.pending(unit) }).collect()
    }

    pub fn all_jobs(&self) -> Vec<Job<'_>> {
        self.jobs(0..self.base.units.len())
    }

    fn push(&mut self, part: &Part) {
        let procedures = &self.base.module.procedures;
        if let Part::Each(_) = part {
            self.pending.resize(procedures.len().max(1), self.pending[0].clone());
        }
        for (passes, procedure) in self.pending.iter_mut().zip(procedures) {
            passes.extend_from_slice(part.passes_for(&procedure.name));
        }
    }
}

impl<'a> Evaluation<'a> {
    pub fn new(engine: &'a Engine<'a>, plan: &'a Plan, cancel: &'a Cancel) -> Evaluation<'a> {
        engine.library.budget.evaluations.fetch_add(1, Relaxed);
        Evaluation { engine, plan, cancel, is_longest: false, spreads: false, extends: None, runs: 0.into() }
    }

    pub fn spread(engine: &'a Engine<'a>, plan: &'a Plan, cancel: &'a Cancel) -> Evaluation<'a> {
        Evaluation { spreads: engine.worth_spreading, ..Evaluation::new(engine, plan, cancel) }
    }

    pub fn score(&self, coverage: Coverage) -> Result<Option<Score>> {
        let Some(position) = self.position()? else { return Ok(None) };
        let Some(mut cost) = self.cost(&position, coverage)? else { return Ok(None) };
        if self.engine.objective.own.is_some() {
            let Some(own) = self.own_cost(&position.base, &position.all_jobs())? else { return Ok(None) };
            cost += own;
        }
        Ok(Some(self.engine.objective.score(cost)))
    }

    /// What a user's objective says of the module that the jobs make.
    pub fn own_cost(&self, base: &Base, jobs: &[Job]) -> Result<Option<Cost>> {
        let Some(procedures) = self.forms(base, jobs)? else { return Ok(None) };
        let module = base.module_with(jobs.iter().map(|job| job.unit).zip(procedures));
        let cost = self.engine.objective.own_cost(&module, self.cancel);
        if let Some(complaint) = cost.as_ref().err().and_then(own::complaint) {
            self.engine.standing.note_objective(complaint);
        }
        Ok(tools::failure_apart(cost)?.ok())
    }

    pub fn size(&self) -> Result<Option<u64>> {
        let Some(position) = self.position()? else { return Ok(None) };
        if self.engine.kind == EngineKind::Pipe {
            return Ok(self.module(&position)?.as_ref().map(Module::size));
        }
        let arrivals = self.walk(&position.base, &position.all_jobs(), Want::Key)?;
        Ok(arrivals.into_iter().map(|arrival| Some(arrival?.facts.size)).sum())
    }

    /// `None` if a module pass fails.
    pub fn position(&self) -> Result<Option<Position>> {
        let at = |base, done| Position { base, done, pending: vec![Vec::with_capacity(self.plan.0.len())] };
        let mut position = at(self.engine.library.root.clone(), 0);
        for (index, part) in self.plan.0.iter().enumerate() {
            if !part.is_whole_module() {
                position.push(part);
                continue;
            }
            match self.unless_broken(self.cross(&position, index), None)? {
                None | Some(Crossing::DeadEnd) => return Ok(None),
                Some(Crossing::Same) => {}
                Some(Crossing::To { base, .. }) => position = at(base, index + 1),
            }
        }
        Ok(Some(position))
    }

    fn cost(&self, position: &Position, coverage: Coverage) -> Result<Option<Cost>> {
        let (engine, base) = (self.engine, &*position.base);
        let units = &base.scored[..if coverage == Coverage::Hot { base.hot } else { base.scored.len() }];
        let jobs = position.jobs(units.iter().copied());
        if !engine.runs_everything {
            let appraisals = self.appraise(base, &[jobs])?.into_iter().flatten();
            return Ok(appraisals.map(|appraisal| Some(appraisal?.cost)).sum());
        }
        let Some(procedures) = self.forms(base, &jobs)? else { return Ok(None) };
        let program = bare(base.module_with(units.iter().copied().zip(procedures)));
        let some = (units.len() < base.scored.len()).then_some(units);
        self.runs.fetch_add(1, Relaxed);
        let executions = engine.reference.check(&program, Scope::Training, engine.detail_for(some), self.cancel);
        let executions = self.unless_broken(executions, None)?;
        executions.map(|executions| engine.measured_cost(&program.module, &executions, some)).transpose()
    }

    /// The whole module, with whatever counts have survived.
    pub fn module(&self, position: &Position) -> Result<Option<Module>> {
        let procedures = self.forms(&position.base, &position.all_jobs())?;
        let Module { dialect, data, externs, libraries, course, procedures: _ } = &position.base.module;
        let (data, externs, libraries, course) = (data.clone(), externs.clone(), libraries.clone(), course.clone());
        Ok(procedures.map(|procedures| Module { dialect: *dialect, procedures, data, externs, libraries, course }))
    }

    /// The code that each job ends with, or `None` if any fails. No two jobs are for one procedure.
    pub fn forms(&self, base: &Base, jobs: &[Job]) -> Result<Option<Vec<Procedure>>> {
        Ok(match self.engine.kind {
            EngineKind::Memo => self.walk(base, jobs, Want::Code)?.into_iter().map(|it| Some(*it?.code?)).collect(),
            EngineKind::Pipe => self.unless_broken(self.through_pipe(base, jobs), None)?.flatten(),
        })
    }

    /// Works on the items with all threads, if it may.
    pub fn map<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
        if self.spreads && items.len() > 1 {
            self.engine.reference.map(items, work)
        } else {
            items.iter().map(work).collect()
        }
    }

    /// Takes note of a tool's failure, and goes on.
    pub fn unless_broken<T>(&self, result: Result<T>, culprit: Option<(&Base, Job)>) -> Result<Option<T>> {
        Ok(tools::failure_apart(result)?.map_err(|failure| self.record_fault(failure, culprit)).ok())
    }

    pub fn record_fault(&self, failure: String, culprit: Option<(&Base, Job)>) {
        let plan = || match self.extends.zip(culprit) {
            Some((done, (base, job))) => {
                let own = (vec![base.module.procedures[job.unit].name.clone()], Sequence(job.passes.into()));
                let assignment = Arc::new(Assignment::new([own], Sequence::default()));
                Plan(self.plan.0[..done].into()).then_part(Part::Each(assignment))
            }
            None => self.plan.clone(),
        };
        self.engine.first_fault.get_or_init(|| (plan(), failure));
    }
}
