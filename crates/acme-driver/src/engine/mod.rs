//! From a sequence or a plan to its score: through the state memo or the real executables, by counting or by running.

mod base;
mod counting;
mod evaluation;
mod footing;
mod forms;
mod library;
mod memo;
mod pipe;
mod states;
mod walks;
mod whole;

pub(crate) use base::{bare, hottest, module_key};
pub(crate) use footing::{Appraisal, Footing};
pub(crate) use forms::Form;
pub use library::MemoStats;
pub(crate) use memo::Step;

use crate::objective::{Cost, Objective};
use crate::own::Standing;
use crate::plan::Plan;
use crate::run::{Detail, Execution, Reference};
use crate::sequence::PassId;
use crate::stop::Cancel;
use acme_search::Score;
use anyhow::Result;
use base::Base;
use counting::Counting;
use evaluation::{Coverage, Evaluation};
use iloc::Module;
use iloc_estimate::Counts;
use library::Library;
use memo::Budget;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Below this many operations, one sequence takes too little time to share among threads.
const SPREAD_FROM: u64 = 2000;

/// How passes are run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// In process, remembering each procedure's states
    #[default]
    Memo,
    /// As a pipeline of the executables, for every candidate
    Pipe,
}

/// Where a candidate's counts come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Virtual {
    /// Exact counts that the passes keep, and a run where they cannot
    #[default]
    Exact,
    /// EVE's estimate from block tags, and a run where it cannot tell
    Estimate,
    /// EVE's estimate, dropping the candidate where it cannot tell
    Discard,
    /// A guess from loop depth: the program is never run, so the result is unverified
    Static,
    /// A run of every candidate
    Off,
}

/// Scores sequences and plans for one program, from any number of threads.
pub struct Engine<'a> {
    reference: &'a Reference,
    objective: &'a Objective,
    kind: EngineKind,
    counting: Counting,
    runs_everything: bool,
    worth_spreading: bool,
    library: Library,
    needed_runs: AtomicU64,
    first_fault: OnceLock<(Plan, String)>,
    /// Of the user's own passes and objective.
    pub standing: Standing,
}

impl<'a> Engine<'a> {
    /// `reference` must have been observed with [`Engine::detail_needed`]. The hot procedures are those that make up
    /// `execution_percent` of the count.
    pub fn new(
        reference: &'a Reference,
        objective: &'a Objective,
        (kind, mode): (EngineKind, Virtual),
        execution_percent: f64,
        memory_limit: u64,
    ) -> Result<Engine<'a>> {
        let counting = Counting::new(mode, objective);
        let mut module = reference.program.module.clone();
        module.procedures.iter_mut().for_each(|procedure| Counting::None.adopt(procedure));
        if reference.executions.first().is_some_and(|execution| !execution.recordings.is_empty()) {
            module = reference.attach(module, &reference.executions)?;
        }
        let budget = Arc::new(Budget { limit: memory_limit, ..Budget::default() });
        let root = Base::new(module, counting, objective, &budget).with_hottest(execution_percent);
        Ok(Engine {
            reference,
            objective,
            kind,
            counting,
            runs_everything: mode == Virtual::Off && objective.needs_counts(),
            worth_spreading: root.module.size() >= SPREAD_FROM,
            library: Library::new(root, budget),
            needed_runs: AtomicU64::new(0),
            first_fault: OnceLock::new(),
            standing: Standing::default(),
        })
    }

    /// What an engine must learn from the first runs.
    pub fn detail_needed(objective: &Objective, execution_percent: f64) -> Detail {
        if objective.needs_counts() || execution_percent < 100.0 { Detail::Profile } else { Detail::Count }
    }

    /// The score of the hot procedures, or `None` if the candidate is discarded or breaks the program. After a module
    /// pass that changes anything, all are hot. `is_longest` is a hint that no candidate has more passes.
    pub fn evaluate(&self, passes: &[PassId], is_longest: bool, cancel: &Cancel) -> Result<Option<Score>> {
        let plan = Plan::from(passes);
        let evaluation = Evaluation { is_longest, ..Evaluation::new(self, &plan, cancel) };
        let score = evaluation.score(Coverage::Hot)?;
        if evaluation.runs.into_inner() > 0 {
            self.needed_runs.fetch_add(1, Relaxed);
        }
        Ok(score)
    }

    /// Like [`Engine::evaluate`], for a sequence that is no candidate.
    pub fn hot_score(&self, passes: &[PassId], cancel: &Cancel) -> Result<Option<Score>> {
        Evaluation::new(self, &passes.into(), cancel).score(Coverage::Hot)
    }

    /// Like [`Engine::hot_score`], for the whole program. It is for one caller at a time, and uses all threads.
    pub fn score(&self, passes: &[PassId], cancel: &Cancel) -> Result<Option<Score>> {
        self.score_plan(&passes.into(), cancel)
    }

    /// Like [`Engine::score`].
    pub fn score_plan(&self, plan: &Plan, cancel: &Cancel) -> Result<Option<Score>> {
        Evaluation::spread(self, plan, cancel).score(Coverage::All)
    }

    /// The operations written in the program that `plan` makes.
    pub fn size(&self, plan: &Plan, cancel: &Cancel) -> Result<Option<u64>> {
        Evaluation::spread(self, plan, cancel).size()
    }

    /// The score that `executions` of `module` really had, given [`Engine::detail_to_measure`].
    pub fn measured_score(&self, module: &Module, executions: &[Execution]) -> Result<Score> {
        let own = self.objective.own_cost(module, &Cancel::default())?;
        Ok(self.objective.score([self.measured_cost(module, executions, None)?, own].into_iter().sum()))
    }

    pub fn detail_to_measure(&self) -> Detail {
        self.detail_for(None)
    }

    /// How many of the candidates evaluated have needed a run.
    pub fn needed_runs(&self) -> u64 {
        self.needed_runs.load(Relaxed)
    }

    /// The procedures that a search looks at, and all of the program's.
    pub fn coverage(&self) -> (usize, usize) {
        (self.library.root.hot, self.library.root.units.len())
    }

    /// The first candidate seen to crash a pass or break the program, and how.
    pub fn first_fault(&self) -> Option<&(Plan, String)> {
        self.first_fault.get()
    }

    /// Why some sequences got no score.
    pub fn warnings(&self) -> Vec<String> {
        let warning =
            |(plan, fault): &(Plan, String)| format!("`{plan}` failed: {fault}\nSuch sequences have no score.");
        self.first_fault().map(warning).into_iter().chain(self.standing.warnings()).collect()
    }

    pub fn memo_stats(&self) -> Option<MemoStats> {
        (self.kind == EngineKind::Memo).then(|| self.library.stats())
    }

    /// For a measure of some procedures, or else of all.
    fn detail_for(&self, some: Option<&[usize]>) -> Detail {
        if self.objective.needs_profile() || some.is_some() { Detail::Profile } else { Detail::Count }
    }

    fn measured_cost(&self, module: &Module, executions: &[Execution], some: Option<&[usize]>) -> Result<Cost> {
        let (mut total, profiled) = match self.detail_for(some) {
            Detail::Profile => (Cost::default(), Some(self.reference.attach(module.clone(), executions)?)),
            Detail::Count | Detail::Checked => {
                let operations = self.reference.training(executions).map(|execution| execution.operations).sum();
                (Objective::cost_of_operations(operations), None)
            }
        };
        for index in some.map_or_else(|| (0..module.procedures.len()).collect(), Vec::from) {
            let counts = profiled.as_ref().and_then(|module| Counts::exact(&module.procedures[index]));
            total += self.objective.cost(&module.procedures[index], counts.as_ref());
        }
        Ok(total)
    }
}
