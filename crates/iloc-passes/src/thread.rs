//! Jump threading.
//!
//! Source: Mueller and Whalley, "Avoiding Conditional Branches by Code Replication" (1995), searching backward as in
//! Bodík, Gupta and Soffa, "Interprocedural Conditional Branch Elimination" (1997).
//!
//! From each branch, walk back along the paths that lead to it, replacing phis by what each path gives them, until the
//! path's constants or its earlier branches settle the outcome. That path gets its own copy of the blocks on the way,
//! without the branch. No path crosses a loop's header, so loops keep their shape.

use crate::View;
use crate::clean::in_rounds;
use crate::flow::{Flow, size_of};
use iloc::{BlockId, Op, Procedure, Ty, eval};
use iloc_analysis::{Facts, Memory, Operand, Pred, Ssa, Test, edge_facts};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

const ROUNDS: usize = 4;
const LONGEST_PATH: usize = 5;
const MOST_OPERATIONS: u64 = 48;
/// How many edges the search from one branch looks at, beyond those into its own block.
const FUEL: usize = 24;
/// A branch goes, and often what set its flag, but a jump may come.
const GAIN: f64 = 1.5;

/// Blocks from a branch back, each with the index of the predecessor that the path comes from.
type Path = SmallVec<[(BlockId, usize); LONGEST_PATH]>;

struct Thread {
    path: Path,
    /// The edge that the branch takes.
    slot: usize,
    frequency: f64,
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    in_rounds(procedure, view, ROUNDS, |procedure| {
        let flow = Flow::new(procedure);
        let threads = find(procedure, view, &flow);
        if !threads.is_empty() {
            apply(procedure, &flow, &threads);
        }
        !threads.is_empty()
    })
}

fn entrance(flow: &Flow, path: &Path) -> Pred {
    let (first, index) = path[path.len() - 1];
    flow.cfg.preds(first)[index]
}

fn find(procedure: &Procedure, view: View, flow: &Flow) -> Vec<Thread> {
    let ssa = Ssa::new(procedure, view.dialect, &flow.cfg, &flow.dominators, Memory::Ignored);
    let facts = Facts::of_every_branch(procedure, &flow.cfg, &flow.dominators, &ssa);
    let searcher = Searcher { procedure, flow, ssa: &ssa, facts };
    let (mut threads, mut entrances) = (Vec::new(), FxHashSet::default());
    let is_reentered: Vec<bool> = procedure.block_ids().map(|block| flow.cfg.is_reentered(block)).collect();
    let ways_into = |path: &Path, block: BlockId| {
        let count = if is_reentered[block.index()] { 0 } else { flow.cfg.preds(block).len() };
        let path = path.clone();
        (0..count).map(move |index| path.iter().copied().chain([(block, index)]).collect())
    };
    for &block in flow.cfg.order().iter().filter(|&&block| procedure[block].succs.len() > 1) {
        let mut pending: Vec<Path> = ways_into(&smallvec![], block).collect();
        let mut next = 0;
        let limit = pending.len() + FUEL;
        while let Some(path) = pending.get(next).cloned() {
            next += 1;
            let blocks: SmallVec<[BlockId; LONGEST_PATH]> = path.iter().map(|&(block, _)| block).collect();
            let is_private = blocks.iter().all(|&block| flow.cfg.preds(block).len() == 1);
            let growth = if is_private { 0 } else { size_of(procedure, &blocks) - 1 };
            if growth > MOST_OPERATIONS {
                continue;
            }
            let from = entrance(flow, &path);
            if let Some(slot) = searcher.outcome(&path) {
                let edges = path.iter().map(|&(block, index)| flow.cfg.preds(block)[index]);
                let chance: f64 = edges.map(|edge| flow.frequencies.chance(edge.block, edge.slot as usize)).product();
                let frequency = flow.frequencies.block(from.block) * chance;
                // One operation is often only the comparison, which dies.
                let pays =
                    growth <= 1 || procedure.attributes.calls.is_some() && flow.profit(frequency * GAIN, growth) > 0.0;
                if pays && entrances.insert((from.block, from.slot)) {
                    threads.push(Thread { path, slot, frequency });
                }
            } else if path.len() < LONGEST_PATH {
                pending.extend(ways_into(&path, from.block).take(limit.saturating_sub(pending.len())));
            }
        }
    }
    threads
}

struct Searcher<'a> {
    procedure: &'a Procedure,
    flow: &'a Flow,
    ssa: &'a Ssa,
    facts: Facts,
}

impl Searcher<'_> {
    /// What `operand` is to one who came along `path`.
    fn along(&self, path: &Path, operand: Operand, depth: u32) -> Operand {
        let (Operand::Value(value), 1..) = (operand, depth) else { return operand };
        let node = &self.ssa[value];
        match path.iter().find(|(block, _)| *block == self.ssa.block_of(value)) {
            None => operand,
            Some(&(_, index)) if node.op == Op::Phi => {
                self.along(path, self.ssa.resolve(self.ssa.phi_args(value)[index]), depth - 1)
            }
            Some(_) if node.effect() == iloc::Effect::Pure && node.op != Op::Address => {
                let input = |index| self.along(path, self.ssa.operand(node, index), depth - 1).constant();
                let folded = || eval::evaluate(node, [input(0)?, input(1)?, input(2)?]);
                folded().map_or(operand, Operand::Const)
            }
            Some(_) => operand,
        }
    }

    fn test_along(&self, path: &Path, test: Test) -> Test {
        Test { a: self.along(path, test.a, 6), b: self.along(path, test.b, 6), ..test }.constant_last()
    }

    /// The edge that the branch at the end of `path` must take.
    fn outcome(&self, path: &Path) -> Option<usize> {
        let (ssa, block) = (self.ssa, path[0].0);
        let branch = &ssa[ssa.terminator(block)];
        let mut known: SmallVec<[Test; 32]> = SmallVec::new();
        for edge in path.iter().map(|&(block, index)| self.flow.cfg.preds(block)[index]) {
            edge_facts(self.procedure, ssa, edge.block, edge.slot, &mut |fact| known.push(self.test_along(path, fact)));
        }
        known.extend(self.facts.at(entrance(self.flow, path).block).map(|(_, fact)| fact));
        if branch.op == Op::Switch {
            let selector = self.along(path, ssa.operand(branch, 0), 6);
            let equal = known.iter().find(|fact| fact.is_identity() && fact.a == selector).map(|fact| fact.b);
            return equal.unwrap_or(selector).constant().map(|case| self.procedure[block].case(case));
        }
        let inner = |&test: &Test| Some(self.test_along(path, ssa.look_through(test)?.1));
        let holds =
            std::iter::successors(Some(self.test_along(path, ssa.test(branch))), inner).take(4).find_map(|test| {
                if let (Operand::Const(a), Operand::Const(b)) = (test.a, test.b) {
                    return Some(eval::compare(test.cond, test.ty, a, b));
                }
                let by_range = || (test.ty == Ty::I64).then(|| ssa.range(test.a).decide(test.cond, ssa.range(test.b)));
                test.follows_from(known.iter().copied()).or_else(|| by_range().flatten())
            });
        holds.map(|holds| usize::from(!holds))
    }
}

fn apply(procedure: &mut Procedure, flow: &Flow, threads: &[Thread]) {
    let mut folds = Vec::new();
    // A copy that shares an entrance with another thread would have to choose, so all copy the original blocks.
    let copy_path = |thread: &Thread| {
        let from = entrance(flow, &thread.path);
        let (first, _) = thread.path[thread.path.len() - 1];
        let mut previous: Option<BlockId> = None;
        let mut start = first;
        for &(block, index) in thread.path.iter().rev() {
            let copy = procedure.copy_blocks(&[block], first)[0];
            procedure.move_block_after(copy, from.block);
            match previous.replace(copy) {
                Some(previous) => procedure[previous].succs[flow.cfg.preds(block)[index].slot as usize].to = copy,
                None => start = copy,
            }
        }
        folds.extend(previous.map(|last| (last, thread.slot)));
        (from, start)
    };
    for (from, start) in threads.iter().map(copy_path).collect::<Vec<_>>() {
        procedure[from.block].succs[from.slot as usize].to = start;
    }
    procedure.settle_counts();
    for (block, slot) in folds {
        procedure.fold_branch(block, procedure[block].succs[slot].to);
    }
    for thread in threads {
        let block = thread.path[0].0;
        let edge = &mut procedure[block].succs[thread.slot];
        let left = 1.0 - thread.frequency / flow.frequencies.edge(block, thread.slot).max(f64::MIN_POSITIVE);
        edge.weight = (f64::from(edge.weight) * left.clamp(0.1, 1.0)).ceil() as u32;
    }
}
