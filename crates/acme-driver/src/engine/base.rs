//! A module from which procedures go their own ways: the unoptimized one, or what a module pass has left.

use super::counting::Counting;
use super::memo::{Budget, Memo};
use super::states::Facts;
use crate::objective::Objective;
use crate::program::Program;
use iloc::{Module, Procedure};
use iloc_estimate::Counts;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::Xxh3Default;

pub struct Base {
    /// Its procedures are as [`Counting::adopt`] leaves them.
    pub module: Module,
    /// By procedure.
    pub units: Vec<Unit>,
    /// The procedures whose cost a pass can change, hottest first.
    pub scored: Vec<usize>,
    /// How many of those a search looks at.
    pub hot: usize,
    /// A hash of the module without its procedures' code.
    pub surroundings: u128,
    pub memo: Memo,
    pub last_used: AtomicU64,
    budget: Arc<Budget>,
    own_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Unit {
    /// The static guess at how often it is called, if that is needed.
    pub entries: u64,
    /// It is known never to be called.
    pub is_cold: bool,
    /// Its operations executed, exact or guessed.
    pub heat: u64,
}

impl Base {
    /// `module` has a fresh profile, or the counts that `counting` carries.
    pub fn new(mut module: Module, counting: Counting, objective: &Objective, budget: &Arc<Budget>) -> Base {
        let has_counts = |procedure: &Procedure| procedure.profile.is_some() || procedure.tag_counts.is_some();
        let guesses = counting == Counting::LoopDepth || !module.procedures.iter().all(has_counts);
        let entries = if guesses { iloc_estimate::static_entries(&module) } else { Vec::new() };
        let mut units = Vec::new();
        for (index, procedure) in module.procedures.iter_mut().enumerate() {
            let entries = entries.get(index).copied().unwrap_or(0);
            let known = Counts::exact(procedure).or_else(|| Counts::from_tags(procedure)).filter(|_| !guesses);
            let is_cold = known.as_ref().is_some_and(|counts| counts.blocks()[0] == 0);
            let heat = known.unwrap_or_else(|| Counts::from_loop_depth(procedure, entries)).operations(procedure);
            units.push(Unit { entries, is_cold, heat });
            counting.adopt(procedure);
        }
        let mut scored: Vec<_> = (0..units.len()).filter(|&at| !units[at].is_cold || objective.counts_size()).collect();
        scored.sort_by_key(|&at| std::cmp::Reverse(units[at].heat));
        let root = |(procedure, unit): (&Procedure, &Unit)| {
            let (fingerprint, cost) = (procedure.fingerprint(), counting.cost(objective, procedure, unit.entries));
            let key = counting.root_key(procedure, fingerprint);
            (procedure.clone(), Facts { key, fingerprint, size: procedure.size(), cost: cost.or(Some(<_>::default())) })
        };
        let memo = Memo::new(module.procedures.iter().zip(&units).map(root), budget.clone());
        let (hot, surroundings, budget) = (scored.len(), surroundings(&module), budget.clone());
        Base { module, units, scored, hot, surroundings, memo, last_used: AtomicU64::new(0), budget, own_bytes: 0 }
    }

    /// Narrows a search to the procedures that make up `percent` of the count.
    pub fn with_hottest(mut self, percent: f64) -> Base {
        self.hot = hottest(&Vec::from_iter(self.scored.iter().map(|&at| self.units[at].heat)), percent);
        self
    }

    /// Counts the module itself against the memory limit, for as long as it lives.
    pub fn charged(mut self) -> Base {
        let code = |procedure: &Procedure| {
            let counts = procedure.profile.as_ref().map_or(0, |profile| 4 * profile.heap_size());
            1024 + 48 * procedure.inst_count() + 160 * procedure.blocks.len() + counts
        };
        let data = self.module.data.iter().map(|data| 128 + data.bytes.len() + size_of_val(&*data.relocations));
        self.own_bytes = self.module.procedures.iter().map(code).chain(data).sum::<usize>() as u64;
        self.budget.bytes.fetch_add(self.own_bytes, Relaxed);
        self
    }

    pub fn bytes(&self) -> u64 {
        self.own_bytes + self.memo.bytes()
    }

    /// The module with some procedures replaced.
    pub fn module_with(&self, replacements: impl IntoIterator<Item = (usize, Procedure)>) -> Module {
        let mut module = self.module.clone();
        replacements.into_iter().for_each(|(index, procedure)| module.procedures[index] = procedure);
        module
    }
}

impl Drop for Base {
    fn drop(&mut self) {
        self.budget.bytes.fetch_sub(self.own_bytes, Relaxed);
    }
}

/// A module as it is run: counts would only take time to print and to read.
pub fn bare(mut module: Module) -> Program {
    module.procedures.iter_mut().for_each(|procedure| Counting::None.adopt(procedure));
    Program::print(module)
}

/// A hash of a module, given that of its surroundings and a key for each procedure.
pub fn content(surroundings: u128, keys: impl IntoIterator<Item = u128>) -> u128 {
    let mut hasher = Xxh3Default::new();
    keys.into_iter().chain([surroundings]).for_each(|key| hasher.update(&key.to_le_bytes()));
    hasher.digest128()
}

pub fn module_key(module: &Module) -> u128 {
    content(surroundings(module), module.procedures.iter().map(Procedure::fingerprint))
}

fn surroundings(module: &Module) -> u128 {
    let Module { dialect, procedures, data, externs, libraries, course } = module;
    let mut hasher = Xxh3Default::new();
    (dialect, data, externs, libraries, &course.sim_input, &course.presets, &course.constants).hash(&mut hasher);
    procedures.iter().for_each(|procedure| procedure.name.hash(&mut hasher));
    hasher.digest128()
}

/// How many of `heats`, which descend, make up `percent` of their sum.
pub fn hottest(heats: &[u64], percent: f64) -> usize {
    let mut wanted = heats.iter().map(|&heat| heat as f64).sum::<f64>() * percent / 100.0;
    let still_wanted = |&&heat: &&u64| {
        wanted -= heat as f64;
        wanted > 0.0
    };
    if percent >= 100.0 { heats.len() } else { heats.len().min(heats.iter().take_while(still_wanted).count() + 1) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hot_procedures_are_the_fewest_that_reach_the_percentage() {
        let counts = [1.0, 70.0, 70.1, 90.0, 99.9, 100.0].map(|percent| super::hottest(&[70, 20, 10, 0], percent));
        assert_eq!(counts, [1, 1, 2, 2, 3, 4]);
    }
}
