//! Module passes. Each runs at most once on a module of the same content, and what it leaves is a new base.

use super::EngineKind;
use super::base::{Base, bare, content, module_key};
use super::counting::Counting;
use super::evaluation::{Evaluation, Position};
use super::library::Outcome;
use super::memo::Want;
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

/// `None` if there is no score from here on, and `Some(None)` if the pass changed nothing.
type Crossing = Option<Option<Arc<Base>>>;

impl Evaluation<'_> {
    /// What the module pass at `index` of the plan makes of the module at `position`.
    pub fn cross(&self, position: &Position, index: usize) -> Result<Crossing> {
        let (base, library, part) = (&position.base, &self.engine.library, &self.plan.0[index]);
        let own = if let Part::Pass(pass) = part { pass.definition().map(|_| *pass) } else { None };
        if own.is_some_and(|pass| self.engine.standing.is_barred(pass)) {
            return Ok(None);
        }
        let mut transition = None;
        if self.engine.kind == EngineKind::Memo {
            let arrivals = self.walk(base, &position.all_jobs(), Want::Key)?;
            let keys: Option<Vec<_>> = arrivals.into_iter().map(|arrival| Some(arrival?.facts.key)).collect();
            let Some(keys) = keys else { return Ok(None) };
            let pass = xxh3_128(Plan(vec![part.clone()]).to_string().as_bytes());
            transition = Some(content(base.surroundings, keys.into_iter().chain([pass])));
        }
        match transition.and_then(|transition| library.outcome(transition)) {
            Some(Outcome::Same) => return Ok(Some(None)),
            Some(Outcome::DeadEnd) => return Ok(None),
            Some(Outcome::Base(key)) if let Some(base) = library.base(key) => return Ok(Some(Some(base))),
            Some(Outcome::Base(_)) | None => {}
        }
        self.cancel.check()?;
        let Some(module) = self.module(position)? else { return Ok(None) };
        let (outcome, base) = failure_apart(self.transform(module, index))?.unwrap_or_else(|failure| {
            match own {
                Some(pass) => self.engine.standing.note(pass, failure),
                None => self.record_fault(failure, None),
            }
            (Outcome::DeadEnd, None)
        });
        transition.into_iter().for_each(|transition| library.remember(transition, outcome));
        Ok((!matches!(outcome, Outcome::DeadEnd)).then_some(base))
    }

    fn transform(&self, before: Module, index: usize) -> Result<(Outcome, Option<Arc<Base>>)> {
        let (engine, step) = (self.engine, Plan(vec![self.plan.0[index].clone()]).steps().remove(0));
        let is_foreign = step.pass().is_some_and(|pass| pass.built_in().is_none());
        let (counting, library) = (engine.counting, &engine.library);
        let (old_code, old_calls) = (module_key(&before), counting.is_by_tags().then(|| calls(&before)));
        let after = if is_foreign && !counting.is_by_tags() {
            // It may go by names, which states lack, so it gets the very text that it will when the plan is replayed.
            let steps = Plan(self.plan.0[..=index].into()).steps();
            Some(engine.reference.program.through_steps(&steps, self.cancel)?.module)
        } else {
            self.run_pass(before, &step)?
        };
        let Some(mut module) = after else { return Ok((Outcome::Same, None)) };
        let mut key = module_key(&module);
        if key == old_code {
            return Ok((Outcome::Same, None));
        }
        let is_counted = match counting {
            Counting::None | Counting::LoopDepth => true,
            // A foreign filter can change how often a procedure is called without touching it.
            Counting::Exact => !is_foreign && module.procedures.iter().all(|procedure| procedure.profile.is_some()),
            Counting::Tags { .. } => {
                calls(&module)
                    .iter()
                    .all(|(name, calls)| old_calls.as_ref().and_then(|old| old.get(name)) == Some(calls))
                    && module.procedures.iter_mut().all(|procedure| iloc_estimate::eve(procedure).is_ok())
            }
        };
        if !is_counted && counting == (Counting::Tags { discard: true }) {
            return Ok((Outcome::DeadEnd, None));
        } else if is_counted && counting.is_by_tags() {
            key = content(key, module.procedures.iter().map(|procedure| counting.root_key(procedure, 0)));
        }
        if let Some(base) = library.base(key) {
            return Ok((Outcome::Base(key), Some(base)));
        }
        let blamed = |error: anyhow::Error| match error.downcast_ref::<ToolFailure>() {
            Some(how) => ToolFailure(format!("after `{}`, {how}", step.name())).into(),
            None => error,
        };
        if !is_counted {
            self.runs.fetch_add(1, Relaxed);
            module = engine.reference.profile(bare(module), self.cancel).map_err(blamed)?;
        } else if is_foreign && counting == Counting::None && engine.reference.was_run() {
            // Nothing else would stop a filter from winning on size by breaking the program.
            self.runs.fetch_add(1, Relaxed);
            engine
                .reference
                .check(&bare(module.clone()), Scope::Training, Detail::Count, self.cancel)
                .map_err(blamed)?;
        }
        let base = library.add(key, Base::new(module, counting, engine.objective, &library.budget));
        Ok((Outcome::Base(key), Some(base)))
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
