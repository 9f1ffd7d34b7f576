//! Interprocedural side effects.
//!
//! Source: Cooper and Kennedy, "Interprocedural Side-Effect Analysis in Linear Time" (1988), which also treats
//! parameters first and global data after them.
//!
//! Find which arguments each callee only borrows or only reads through. Data whose address goes nowhere else is
//! constant if nothing writes it, loses its stores if nothing reads it, and is private if it is not even lent. Then
//! propagate what each procedure reads and writes up the call graph, and record that in its callers.

mod library;
mod parameters;
mod summary;

use super::dse;
use crate::{View, edit};
use iloc::{BlockId, Callees, Class, Dialect, Effects, Module, Op, Procedure, Scope, Sym, SymKind};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use summary::Own;

pub fn run(module: &mut Module, selected: &[bool]) -> bool {
    if module.dialect != Dialect::Native {
        return end_course_program(module, selected);
    }
    let has_hooks = module.externs.iter().any(|name| library::installs_hooks(name));
    let known: Vec<_> = module.externs.iter().map(|name| library::find(name).filter(|_| !has_hooks)).collect();
    let before: Vec<Callees> = module.procedures.iter().map(|procedure| procedure.callees.clone()).collect();
    let mut changed = parameters::mark(module, &known);
    let of_library: Vec<_> =
        known.iter().map(|function| function.as_ref().map(|function| Arc::new(function.effects.clone()))).collect();
    record(module, |callee| if let SymKind::Extern(index) = callee.kind() { of_library[index].clone() } else { None });
    let examine = |module: &Module| -> Vec<Own> {
        module.procedures.iter().map(|procedure| summary::examine(procedure, View::of(module), &known)).collect()
    };
    let promises = |module: &Module| Vec::from_iter(module.data.iter().map(|data| (data.constant, data.private)));
    let promised = promises(module);
    // All data is private until some procedure shows otherwise.
    module.data.iter_mut().for_each(|data| data.private = true);
    changed |= classify_data(module, &examine(module), selected) | (promises(module) != promised);
    let mut all: Vec<Arc<Effects>> =
        summary::solve(module, &examine(module), &known).into_iter().map(Arc::new).collect();
    let unknown = all.pop();
    record(module, |callee| match callee.kind() {
        SymKind::Procedure(index) => Some(all[index].clone()),
        SymKind::Extern(index) => of_library[index].clone().or(unknown.clone()),
        _ => None,
    });
    changed || module.procedures.iter().zip(before).any(|(procedure, old)| procedure.callees != old)
}

/// Tells each procedure what its callees do, unless that is anything at all.
fn record(module: &mut Module, effects_of: impl Fn(Sym) -> Option<Arc<Effects>>) {
    let says_something = |effects: &Arc<Effects>| [&effects.reads, &effects.writes] != [&[(Scope::All, Class::ANY)]; 2];
    for procedure in module.procedures.iter_mut().filter(|procedure| !procedure.attributes.frozen) {
        let called = procedure.insts().filter(|inst| inst.op == Op::Call).map(|call| call.sym);
        procedure.callees =
            called.filter_map(|callee| Some((callee, effects_of(callee).filter(says_something)?))).collect();
    }
}

/// Finds the constant and the private data, and deletes the stores to what is never read. Returns whether there were
/// any.
fn classify_data(module: &mut Module, owns: &[Own], selected: &[bool]) -> bool {
    let marks = |of: fn(&Own) -> &Vec<usize>| {
        let mut marks = vec![false; module.data.len()];
        owns.iter().flat_map(of).for_each(|&index| marks[index] = true);
        marks
    };
    let (mut leaked, lent, read, written) =
        (marks(|own| &own.leaked), marks(|own| &own.lent), marks(|own| &own.read), marks(|own| &own.written));
    for relocation in module.data.iter().flat_map(|data| &data.relocations) {
        if let SymKind::Data(index) = relocation.target.kind() {
            leaked[index] = true;
        }
    }
    // A module without `main` is a library, whose users may reach any of its data.
    let is_whole = module.find("main").is_some();
    leaked.iter_mut().for_each(|leaked| *leaked |= !is_whole);
    for (index, data) in module.data.iter_mut().enumerate() {
        data.constant |= !leaked[index] && !written[index];
        data.private = !data.constant && !leaked[index] && !lent[index];
    }
    let mut changed = false;
    let view = View { dialect: module.dialect, data: &module.data };
    for ((procedure, own), _) in module.procedures.iter_mut().zip(owns).zip(selected).filter(|(_, selected)| **selected)
    {
        let mut dead = own.stores.iter().filter(|store| !leaked[store.0] && !read[store.0]).peekable();
        if dead.peek().is_some() {
            let dead: FxHashSet<(BlockId, usize)> = dead.map(|&(_, block, at)| (block, at)).collect();
            for block in procedure.block_ids() {
                let mut places = (0..).map(|at| (block, at));
                procedure[block].insts.retain(|_| places.next().is_some_and(|place| !dead.contains(&place)));
            }
            changed |= edit(procedure, view, |_| true);
        }
    }
    changed
}

/// Flat memory has no objects, and its text no place for effects. What is left to tell is that nothing can show
/// memory once `main` has returned, if nothing calls it.
fn end_course_program(module: &mut Module, selected: &[bool]) -> bool {
    let Some(main) = module.find("main").filter(|&main| selected[main]) else { return false };
    let is_called = module
        .procedures
        .iter()
        .flat_map(Procedure::insts)
        .any(|inst| inst.sym == Sym::procedure(main) || inst.op == Op::Call && inst.sym == Sym::NONE);
    let view = View { dialect: module.dialect, data: &module.data };
    !is_called && edit(&mut module.procedures[main], view, |main| dse::remove_dead_stores(main, view, true))
}
