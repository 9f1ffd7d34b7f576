//! A program after each pass of a sequence, with its counts: what the explorer and the report are made of.

use acme_driver::Project;
use acme_driver::engine::Virtual;
use acme_driver::explain;
use acme_driver::objective::Objective;
use acme_driver::plan::Step;
use acme_driver::program::Program;
use acme_driver::run::{Detail, Reference};
use acme_driver::search::Scoring;
use acme_driver::stop::Cancel;
use anyhow::{Context, Result};
use iloc_estimate::Counts;
use serde::Serialize;
use std::collections::HashMap;

/// A program or one procedure.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Measure {
    pub operations: u64,
    pub size: u64,
    /// Under the search's objective.
    pub score: u64,
}

pub struct Stage {
    /// `None` for the unoptimized program.
    pub step: Option<Step>,
    pub program: Program,
    pub total: Measure,
    /// By procedure.
    pub measures: Vec<Measure>,
    pub counts: Vec<Counts>,
}

impl Stage {
    /// A module pass can add, remove and reorder procedures, so they are matched by name.
    pub fn indices(&self) -> HashMap<&str, usize> {
        self.program.module.procedures.iter().map(|procedure| &*procedure.name).zip(0..).collect()
    }
}

/// Remembers the last sequence's stages, so that an edit redoes only those after it.
pub struct Stages {
    reference: Reference,
    objective: Objective,
    known: Vec<Stage>,
}

impl Stages {
    /// Compiles the program and, unless `scoring` is static, runs it.
    pub fn new(mut project: Project, scoring: &Scoring, cancel: &Cancel) -> Result<Stages> {
        project.runs.retain(|run| run.training);
        let program = project.load(cancel)?;
        let objective = scoring.objective_for(&project, &program)?;
        let mut reference = Reference::unrun(project, program, scoring.jobs())?;
        if scoring.mode != Virtual::Static {
            reference.observe(Detail::Profile, cancel)?;
        }
        let mut stages = Stages { reference, objective, known: Vec::new() };
        stages.known.push(stages.measure(None, explain::first_stage(&stages.reference)?, cancel)?);
        Ok(stages)
    }

    /// Otherwise the counts are guesses from loop depth.
    pub fn are_exact(&self) -> bool {
        self.reference.was_run()
    }

    pub fn reference(&self) -> &Reference {
        &self.reference
    }

    /// The unoptimized program, then one stage for each of `steps`.
    pub fn of(&mut self, steps: &[Step], cancel: &Cancel) -> Result<&[Stage]> {
        for (index, step) in steps.iter().enumerate() {
            if self.known.get(index + 1).is_some_and(|stage| stage.step.as_ref() == Some(step)) {
                continue;
            }
            self.known.truncate(index + 1);
            self.known.push(self.after(&self.known[index], index, step, cancel)?);
        }
        Ok(&self.known[..=steps.len()])
    }

    pub fn unoptimized(&self) -> &Stage {
        &self.known[0]
    }

    /// The stage that the step at `index` makes of `before`. It is not remembered.
    pub fn after(&self, before: &Stage, index: usize, step: &Step, cancel: &Cancel) -> Result<Stage> {
        let next = explain::next_stage(&self.reference, &before.program, step, cancel);
        self.measure(
            Some(step.clone()),
            next.with_context(|| format!("at pass {}, {}", index + 1, step.name()))?,
            cancel,
        )
    }

    fn measure(&self, step: Option<Step>, program: Program, cancel: &Cancel) -> Result<Stage> {
        let (mut total, mut total_cost) = (Measure::default(), self.objective.own_cost(&program.module, cancel)?);
        let procedures = program.module.procedures.iter().zip(iloc_estimate::static_entries(&program.module));
        let measure = |(procedure, entries)| {
            let exact = Counts::exact(procedure).filter(|_| self.are_exact());
            let counts = exact.unwrap_or_else(|| Counts::from_loop_depth(procedure, entries));
            let (operations, cost) = (counts.operations(procedure), self.objective.cost(procedure, Some(&counts)));
            total.operations = total.operations.saturating_add(operations);
            total.size += procedure.size();
            total_cost += cost;
            (Measure { operations, size: procedure.size(), score: self.objective.score(cost).cost }, counts)
        };
        let (measures, counts) = procedures.map(measure).unzip();
        total.score = self.objective.score(total_cost).cost;
        Ok(Stage { step, program, total, measures, counts })
    }
}
