//! Inline substitution.
//!
//! Source: Chang, Mahlke, Chen and Hwu, "Profile-guided Automatic Inline Expansion for C Programs" (1992).
//!
//! Replace a call by a copy of the callee, callees first. `inline` takes the calls whose savings best repay their
//! growth, within a budget. A call saves itself and the return, and more for each argument that is a constant or the
//! address of a local. `absorb` takes only the calls that leave the program smaller once `deadproc` has run.

mod expand;

use crate::calls::{CallGraph, callee};
use crate::flow::Flow;
use crate::{View, edit};
use expand::{Callee, Site};
use iloc::{Inst, Module, Op, Procedure, SymKind, calls};

/// The module may grow by this share of its size, and this many operations.
const GROWTH: (f64, f64) = (0.7, 400.0);
/// An operation of growth must save this share of the run, divided by the module's size plus `SLACK`.
const WORTH: f64 = 0.025;
const SLACK: f64 = 500.0;
/// A caller takes nothing that would make it larger than this.
const LARGEST: u64 = 30_000;
/// The bytes of locals that a caller may take on; and the most that one which may recur may come to have.
const STACK: u64 = 32_768;
const RECURRING_STACK: u64 = 64;
/// `absorb` copies code up no more calls than this. Each level keeps its copy until `deadproc` runs, so a long chain
/// would grow with its square.
const MOST_LEVELS: u32 = 16;

pub fn run(module: &mut Module, selected: &[bool]) -> bool {
    let graph = CallGraph::new(module);
    let calls = entries(module, &graph);
    let sizes: Vec<u64> = module.procedures.iter().map(Procedure::size).collect();
    // The constants that a callee opens with can leave the caller's loops, and so can its use of variables.
    let opening = |callee: &Procedure| {
        callee.blocks[0].insts.iter().filter(|inst| matches!(inst.op, Op::Const | Op::Address)).count()
    };
    let bonuses: Vec<f64> = module.procedures.iter().map(|callee| 1.5 * opening(callee).min(4) as f64).collect();
    let (mut time, mut offers) = (0.0, Vec::new());
    for (index, procedure) in module.procedures.iter().enumerate().filter(|(index, _)| calls[*index] > 0.0) {
        let flow = Flow::new(procedure);
        time += calls[index] * flow.time;
        for site in sites(procedure, &flow) {
            let growth = growth(&graph, site.callee, sizes[site.callee]);
            offers.push((
                calls[index] * site.frequency * (gain(procedure, &site) + bonuses[site.callee]) / growth,
                growth,
            ));
        }
    }
    let size = module.size() as f64;
    let mut budget = size * GROWTH.0 + GROWTH.1;
    offers.sort_by(|one, other| other.0.total_cmp(&one.0));
    // Callees grow before they are copied, so the price is set by half of the budget.
    let mut spent = 0.0;
    let marginal = offers.iter().find(|(_, growth)| {
        spent += growth;
        spent > budget / 2.0
    });
    let price = marginal.map_or(0.0, |offer| offer.0).max(time * WORTH / (size + SLACK));
    substitute(module, selected, &graph, |caller, procedure, site, size| {
        let growth = growth(&graph, site.callee, size);
        let pays = calls[caller] * site.frequency * (gain(procedure, site) + bonuses[site.callee]) >= price * growth
            && calls[caller] > 0.0;
        let is_taken = size <= 2 || pays && growth <= budget;
        budget -= if is_taken { growth } else { 0.0 };
        is_taken
    })
}

pub fn absorb(module: &mut Module, selected: &[bool]) -> bool {
    let graph = CallGraph::new(module);
    let mut levels = vec![0; module.procedures.len()];
    substitute(module, selected, &graph, |caller, _, site, size| {
        // Each copy loses the call and a return.
        let sites = u64::from(graph.sites[site.callee]);
        let freed = if graph.is_private[site.callee] { size } else { 0 };
        let level = levels[site.callee] + u32::from(size > 2);
        let is_taken = caller != site.callee && sites * size.saturating_sub(2) <= freed && level <= MOST_LEVELS;
        if is_taken {
            levels[caller] = level.max(levels[caller]);
        }
        is_taken
    })
}

/// By procedure, how often it is called: as weighed, or else as the loops around its calls suggest.
fn entries(module: &Module, graph: &CallGraph) -> Vec<f64> {
    let mut entries: Vec<f64> = graph.is_private.iter().map(|&is_private| f64::from(!is_private)).collect();
    for &index in graph.bottom_up.iter().rev() {
        let procedure = &module.procedures[index];
        if let Some(calls) = procedure.attributes.calls {
            entries[index] = calls.into();
            continue;
        }
        let entered = entries[index].min(1e9);
        for site in sites(procedure, &Flow::new(procedure)) {
            let is_weighed = module.procedures[site.callee].attributes.calls.is_some();
            entries[site.callee] += if is_weighed { 0.0 } else { entered * site.frequency };
        }
    }
    entries
}

fn sites(procedure: &Procedure, flow: &Flow) -> Vec<Site> {
    let mut sites = Vec::new();
    for block in procedure.block_ids() {
        let called = procedure[block].insts.iter().enumerate().filter_map(|(index, inst)| Some((index, callee(inst)?)));
        let frequency = flow.frequencies.block(block);
        sites.extend(called.map(|(index, callee)| Site { block, index, callee, frequency }));
    }
    sites
}

/// The only call of a procedure replaces it, but a large body still makes its caller harder to tune.
fn growth(graph: &CallGraph, callee: usize, size: u64) -> f64 {
    let is_sole = graph.is_private[callee] && graph.sites[callee] == 1;
    (size as f64 / if is_sole { 8.0 } else { 1.0 }).max(1.0)
}

/// The operations that one call may be expected to save.
fn gain(caller: &Procedure, site: &Site) -> f64 {
    let insts = &caller[site.block].insts;
    let bonus =
        |argument: &Inst| match insts[..site.index].iter().rev().take(64).find(|inst| inst.dst == argument.src[0]) {
            Some(Inst { op: Op::Address, sym, .. }) if matches!(sym.kind(), SymKind::Local(_)) => 4.0,
            Some(Inst { op: Op::Const | Op::Address, .. }) => 2.0,
            _ => 0.5,
        };
    3.0 + insts[calls::arguments(insts, site.index)].iter().map(bonus).sum::<f64>()
}

/// Expands the calls that can be and for which `wanted(caller's index, caller, site, callee's size)` holds.
fn substitute(
    module: &mut Module,
    selected: &[bool],
    graph: &CallGraph,
    mut wanted: impl FnMut(usize, &Procedure, &Site, u64) -> bool,
) -> bool {
    let mut callees: Vec<Callee> = module.procedures.iter().map(Callee::of).collect();
    let mut changed = false;
    for &caller in graph.bottom_up.iter().filter(|&&caller| selected[caller]) {
        if !module.procedures[caller].insts().any(|inst| callee(inst).is_some()) {
            continue;
        }
        let mut procedure = module.procedures[caller].clone();
        let (mut taken, mut counts) = (Vec::new(), None);
        let is_edited = edit(&mut procedure, View::of(module), |procedure| {
            let mut size = callees[caller].size;
            let mut stack =
                if graph.may_recur[caller] { RECURRING_STACK.saturating_sub(callees[caller].stack) } else { STACK };
            let mut candidates = sites(procedure, &Flow::new(procedure));
            candidates.sort_by(|one, other| other.frequency.total_cmp(&one.frequency));
            for site in candidates {
                let body = &callees[site.callee];
                let has_room = size + body.size <= LARGEST && body.stack <= stack;
                if has_room
                    && body.can_replace(module.dialect, procedure, &site)
                    && wanted(caller, procedure, &site, body.size)
                {
                    (size, stack) = (size + body.size, stack - body.stack);
                    taken.push(site);
                }
            }
            counts = procedure.block_counts();
            taken.sort_by_key(|site| (site.block, site.index));
            expand::all(module, procedure, &taken);
            !taken.is_empty()
        });
        if is_edited {
            let calls = procedure.attributes.calls.unwrap_or(0);
            callees[caller] = Callee::of(&procedure);
            module.procedures[caller] = procedure;
            changed = true;
            for site in taken {
                let left = &mut module.procedures[site.callee].attributes.calls;
                let moved = f64::from(calls) * site.frequency;
                // Weights are rough, so a procedure that ran is never taken to be cold.
                *left = left.map(|left| left.saturating_sub(moved as u32).max(left.div_ceil(8)));
                // A profile does not say which call each decision of the callee belonged to.
                if counts.as_ref().is_none_or(|counts| counts[site.block.index()] > 0) {
                    [caller, site.callee].into_iter().for_each(|index| module.procedures[index].clear_profile());
                }
            }
        }
    }
    changed
}
