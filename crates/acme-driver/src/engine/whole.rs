//! Module passes. Each runs at most once on a module of the same content, and what it leaves is a new base.

use super::EngineKind;
use super::base::{Base, bare, content, module_key};
use super::counting::Counting;
use super::evaluation::{Evaluation, Position};
use super::library::Outcome;
use super::memo::Want;
use crate::own;
use crate::plan::{Part, Plan, Step};
use crate::program::Program;
use crate::run::{Detail, Scope};
use crate::tools::{ToolFailure, failure_apart};
use anyhow::Result;
use iloc::{Module, Op, Procedure};
use rustc_hash::FxHashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use xxhash_rust::xxh3::xxh3_128;

/// What a module pass made of a module.
pub enum Crossing {
    Same,
    /// `key` is the library's for `base`.
    To {
        key: u128,
        base: Arc<Base>,
    },
    DeadEnd,
}

impl Crossing {
    fn outcome(&self) -> Outcome {
        match self {
            Crossing::Same => Outcome::Same,
            Crossing::To { key, .. } => Outcome::Base(*key),
            Crossing::DeadEnd => Outcome::DeadEnd,
        }
    }
}

impl Evaluation<'_> {
    /// What the module pass at `index` of the plan makes of the module at `position`.
    pub fn cross(&self, position: &Position, index: usize) -> Result<Crossing> {
        let (base, library, part) = (&position.base, &self.engine.library, &self.plan.0[index]);
        if part.own_pass().is_some_and(|pass| self.engine.standing.is_barred(pass)) {
            return Ok(Crossing::DeadEnd);
        }
        let mut transition = None;
        if self.engine.kind == EngineKind::Memo {
            let arrivals = self.walk(base, &position.all_jobs(), Want::Key)?;
            let keys: Option<Vec<_>> = arrivals.into_iter().map(|arrival| Some(arrival?.facts.key)).collect();
            let Some(keys) = keys else { return Ok(Crossing::DeadEnd) };
            let pass = xxh3_128(Plan(vec![part.clone()]).to_string().as_bytes());
            transition = Some(content(base.surroundings, keys.into_iter().chain([pass])));
        }
        match transition.and_then(|transition| library.outcome(transition)) {
            Some(Outcome::Same) => return Ok(Crossing::Same),
            Some(Outcome::DeadEnd) => return Ok(Crossing::DeadEnd),
            Some(Outcome::Base(key)) if let Some(base) = library.base(key) => return Ok(Crossing::To { key, base }),
            Some(Outcome::Base(_)) | None => {}
        }
        self.cancel.check()?;
        let Some(module) = self.module(position)? else { return Ok(Crossing::DeadEnd) };
        let crossing = self.transform(module, index).inspect_err(|error| self.complain(error, index));
        let crossing = failure_apart(crossing)?.unwrap_or(Crossing::DeadEnd);
        transition.into_iter().for_each(|transition| library.remember(transition, crossing.outcome()));
        Ok(crossing)
    }

    /// Takes note of what went wrong at `index` of the plan.
    fn complain(&self, error: &anyhow::Error, index: usize) {
        let Some(complaint) = own::complaint(error) else { return };
        if self.plan.0[index].own_pass().is_none() {
            return self.record_fault(complaint, None);
        }
        // The user's passes before it may have been replayed.
        let suspects = Vec::from_iter(self.plan.0[..=index].iter().filter_map(Part::own_pass));
        self.engine.standing.note_passes(&suspects, complaint);
    }

    fn transform(&self, before: Module, index: usize) -> Result<Crossing> {
        let (engine, part) = (self.engine, &self.plan.0[index]);
        let (step, is_own) = (part.steps().remove(0), part.own_pass().is_some());
        let (counting, library) = (engine.counting, &engine.library);
        let (old_code, old_calls) = (module_key(&before), counting.is_by_tags().then(|| calls(&before)));
        let after = if is_own && !counting.is_by_tags() {
            // It may go by names, which states lack, so it gets the very text that it will when the plan is replayed.
            let steps = Plan(self.plan.0[..=index].into()).steps();
            Some(engine.reference.program.through_steps(&steps, self.cancel)?.module)
        } else {
            self.run_pass(before, &step)?
        };
        let Some(mut module) = after else { return Ok(Crossing::Same) };
        let mut key = module_key(&module);
        if key == old_code {
            return Ok(Crossing::Same);
        }
        let is_counted = match counting {
            Counting::None | Counting::LoopDepth => true,
            // A user's pass can change how often a procedure is called without touching it.
            Counting::Exact => !is_own && module.procedures.iter().all(|procedure| procedure.profile.is_some()),
            Counting::Tags { .. } => {
                let old_calls = old_calls.unwrap_or_default();
                calls(&module).iter().all(|(caller, callees)| old_calls.get(caller) == Some(callees))
                    && module.procedures.iter_mut().all(|procedure| iloc_estimate::eve(procedure).is_ok())
            }
        };
        if !is_counted && counting == (Counting::Tags { discard: true }) {
            return Ok(Crossing::DeadEnd);
        } else if is_counted && counting.is_by_tags() {
            key = content(key, module.procedures.iter().map(|procedure| counting.root_key(procedure, 0)));
        }
        if let Some(base) = library.base(key) {
            return Ok(Crossing::To { key, base });
        }
        let blamed = |error: anyhow::Error| match error.downcast_ref::<ToolFailure>() {
            Some(how) => ToolFailure(format!("after `{}`, {how}", step.name())).into(),
            None => error,
        };
        if !is_counted {
            self.runs.fetch_add(1, Relaxed);
            module = engine.reference.profile(bare(module), self.cancel).map_err(blamed)?;
        } else if is_own && counting == Counting::None && engine.reference.was_run() {
            // Nothing else would stop a filter from winning on size by breaking the program.
            self.runs.fetch_add(1, Relaxed);
            let program = bare(module.clone());
            engine.reference.check(&program, Scope::Training, Detail::Count, self.cancel).map_err(blamed)?;
        }
        Ok(Crossing::To { key, base: library.add(key, Base::new(module, counting, engine.objective, &library.budget)) })
    }

    /// `None` means that nothing changed.
    fn run_pass(&self, mut module: Module, step: &Step) -> Result<Option<Module>> {
        let in_process = |module: &mut Module| match step {
            _ if self.engine.kind == EngineKind::Pipe => None,
            Step::Weigh(weights) => Some(iloc_passes::weigh::impose(module, weights).map(|()| true)),
            Step::Pass(pass, _) => Some(Ok(pass.built_in()?.apply_to_module(module, |_| true))),
        };
        let changed = catch_unwind(AssertUnwindSafe(|| in_process(&mut module)));
        match changed.unwrap_or_else(|_| Some(Err(format!("{} crashed", step.name())))) {
            Some(changed) => Ok(changed.map_err(ToolFailure)?.then_some(module)),
            None => Ok(Some(Program::print(module).through_steps(std::slice::from_ref(step), self.cancel)?.module)),
        }
    }
}

/// Whom each procedure calls. Block tags say nothing of a change in that.
fn calls(module: &Module) -> FxHashMap<Arc<str>, Vec<Option<String>>> {
    let of = |procedure: &Procedure| {
        let calls = procedure.insts().filter(|inst| inst.op == Op::Call);
        let own = calls.filter(|call| !matches!(call.sym.kind(), iloc::SymKind::Extern(_)));
        let mut callees: Vec<_> = own.map(|call| module.symbol_name(call.sym).map(String::from)).collect();
        callees.sort();
        (procedure.name.clone(), callees)
    };
    module.procedures.iter().map(of).collect()
}
