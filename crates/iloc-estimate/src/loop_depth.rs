//! The static estimator: every loop runs ten times, and so does every recursion.

use crate::{Counts, skeleton};
use iloc::{BlockId, Module, Procedure, Sym, SymKind};
use iloc_analysis::{Cfg, Loops};

const TRIPS: u64 = 10;
// The caps keep totals within 64 bits, where a gain anywhere still shows.
const MAX_DEPTH: u32 = 6;
const MAX_ENTRIES: u64 = 10_000_000;

impl Counts {
    /// Those of a procedure called `entries` times, judged by loop depth alone.
    pub fn from_loop_depth(procedure: &Procedure, entries: u64) -> Counts {
        let cfg = Cfg::new(procedure);
        let loops = Loops::of(&cfg);
        let count = |block| match cfg.is_reachable(block) {
            true => entries.saturating_mul(TRIPS.pow(loops.depth(block).min(MAX_DEPTH))),
            false => 0,
        };
        let blocks: Vec<u64> = procedure.block_ids().map(count).collect();
        let mut edges = Vec::with_capacity(cfg.edge_count());
        for (block, &count) in procedure.blocks.iter().zip(&blocks) {
            // An exit from a loop is taken as often as its target runs, and the other edges share the rest.
            let exit = |to: BlockId| Some(blocks[to.index()]).filter(|&outside| outside < count);
            let rest = block.targets().filter_map(exit).fold(count, u64::saturating_sub);
            let others = block.targets().filter(|&to| exit(to).is_none()).count() as u64;
            edges.extend(block.targets().map(|to| exit(to).unwrap_or_else(|| rest.div_ceil(others))));
        }
        Counts { blocks, edges, length_charges: 0, skipped: 0, is_exact: false }
    }
}

/// By procedure, how often it is called, judged by the loop depth of each call on the way from `main`. Taking a
/// procedure's address counts as calling it. In a module without `main`, each is also called once from outside.
pub fn static_entries(module: &Module) -> Vec<u64> {
    // In the call graph, node 0 is the outside world.
    let node = |sym: Sym| match sym.kind() {
        SymKind::Procedure(index) => Some(BlockId::new(index + 1)),
        _ => None,
    };
    let roots = module.find("main").map_or(0..module.procedures.len(), |main| main..main + 1);
    let in_data = module.data.iter().flat_map(|data| &data.relocations).map(|relocation| relocation.target);
    let outside = roots.map(Sym::procedure).chain(in_data).filter_map(node).map(|callee| (callee, 1));
    let mut calls: Vec<Vec<(BlockId, u64)>> = vec![outside.collect()];
    for procedure in &module.procedures {
        let mut made = Vec::new();
        Counts::from_loop_depth(procedure, 1).for_each_execution(procedure, |inst, count| {
            made.extend(node(inst.sym).filter(|_| count > 0).map(|callee| (callee, count)));
        });
        calls.push(made);
    }
    let graph = Cfg::new(&skeleton(calls.iter().map(|made| made.iter().map(|&(callee, _)| callee))));
    let mut entries = vec![0u64; calls.len()];
    entries[0] = 1;
    for &caller in graph.order() {
        let recurs = graph.is_reentered(caller);
        let entered = entries[caller.index()].saturating_mul(if recurs { TRIPS } else { 1 }).min(MAX_ENTRIES);
        entries[caller.index()] = entered;
        for &(callee, count) in calls[caller.index()].iter().filter(|(callee, _)| !graph.retreats(caller, *callee)) {
            entries[callee.index()] = entries[callee.index()].saturating_add(entered * count);
        }
    }
    entries.split_off(1)
}
