//! Global code motion, upward.
//!
//! Source: Click, "Global Code Motion, Global Value Numbering" (1995).
//!
//! A pure operation can run anywhere between its operands and its uses, even on paths that do not need it. Gather the
//! operations that compute one value, operands first, and choose the blocks of the dominator tree that cover them all
//! at the least cost. For `speculate` a block costs as often as it runs, which takes invariants out of loops though
//! they lie under a condition. For `hoist` every block costs the same, so one operation is left of each group.

use crate::flow::{Flow, is_less};
use crate::{LargeMap, View, arms, unmark_copies};
use iloc::{BlockId, Effect, Flags, Inst, Procedure, Reg};
use iloc_analysis::{Ancestry, Memory, Ssa};
use smallvec::SmallVec;

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let flow = Flow::new(procedure);
    let costs = procedure.block_ids().map(|block| flow.frequencies.block(block)).collect();
    place(procedure, view, &flow, costs, flow.colder_dominators())
}

pub fn hoist(procedure: &mut Procedure, view: View) -> bool {
    let count = procedure.blocks.len();
    place(procedure, view, &Flow::new(procedure), vec![1.0; count], vec![BlockId::NONE; count])
        | arms::share_openings(procedure)
        | arms::lift_short_arms(procedure)
}

struct Placer<'a> {
    flow: &'a Flow,
    ancestry: Ancestry<'a>,
    /// By block: its cost, and the nearest dominator that costs less.
    costs: Vec<f64>,
    cheaper: Vec<BlockId>,
}

/// A subtree of the dominator tree, and the cheapest cover so far of the operations in it.
struct Cover {
    root: BlockId,
    cost: f64,
    /// Where its blocks start, among those chosen.
    start: usize,
}

fn place(procedure: &mut Procedure, view: View, flow: &Flow, costs: Vec<f64>, cheaper: Vec<BlockId>) -> bool {
    let dominators = &flow.dominators;
    let placer = Placer { flow, ancestry: Ancestry::new(dominators, costs.len()), costs, cheaper };
    let mut ssa = Ssa::new(procedure, view.dialect, &flow.cfg, dominators, Memory::Ignored);
    let shared = ssa.webs().shared;
    // A value that shares its register would leave a copy behind, which costs as much.
    let is_movable = |ssa: &Ssa, value: Reg| {
        ssa[value].effect() == Effect::Pure && ssa[value].dst.is_some() && !shared[value.index()]
    };
    let mut heights = vec![0u32; ssa.value_count()];
    let mut movable: Vec<Reg> = ssa.values().filter(|&value| is_movable(&ssa, value)).collect();
    for &value in &movable {
        heights[value.index()] = 1 + ssa[value].uses().map(|input| heights[input.index()]).max().unwrap_or(0);
    }
    movable.sort_by_key(|value| heights[value.index()]);

    let mut leaders: Vec<Reg> = (0..ssa.value_count()).map(Reg::new).collect();
    let mut changed = false;
    for level in movable.chunk_by(|one, other| heights[one.index()] == heights[other.index()]) {
        let mut groups: LargeMap<Inst, SmallVec<[Reg; 2]>> = LargeMap::default();
        for &value in level {
            let mut key = Inst { dst: Reg::NONE, ..ssa[value] };
            key.flags.set(Flags::NO_OVERFLOW, false);
            key.map_uses(|input| leaders[input.index()]);
            groups.entry(key).or_default().push(value);
        }
        for (inst, group) in groups {
            let depth = |&block: &BlockId| dominators.subtree(block).start;
            let earliest = inst.uses().map(|input| ssa.block_of(input)).max_by_key(depth).unwrap_or(BlockId::ENTRY);
            let mut rest = &group[..];
            for block in placer.cover(group.iter().map(|&value| ssa.block_of(value)), earliest) {
                let covered =
                    rest.iter().take_while(|&&value| dominators.dominates(block, ssa.block_of(value))).count();
                let leader = match ssa.block_of(rest[0]) == block {
                    true => rest[0],
                    false => ssa.insert_before(ssa.terminator(block), inst),
                };
                for &value in rest[..covered].iter().filter(|&&value| value != leader) {
                    leaders[value.index()] = leader;
                    ssa.release(value);
                    changed = true;
                }
                rest = &rest[covered..];
            }
        }
    }
    if changed {
        for value in (1..ssa.original_count()).map(Reg::new) {
            ssa[value].map_uses(|input| leaders[input.index()]);
        }
        ssa.write_back(procedure, &[]);
        unmark_copies(procedure);
    }
    changed
}

impl Placer<'_> {
    /// The cheapest blocks that dominate `needing` and that `earliest` dominates. Both lists are in preorder.
    fn cover(&self, needing: impl Iterator<Item = BlockId>, earliest: BlockId) -> SmallVec<[BlockId; 2]> {
        let dominators = &self.flow.dominators;
        let mut chosen = SmallVec::new();
        let mut open: SmallVec<[Cover; 4]> = SmallVec::new();
        open.push(Cover { root: earliest, cost: 0.0, start: 0 });
        // The last block that needs the value itself, and so covers all below it.
        let mut above = BlockId::NONE;
        for block in needing.map(Some).chain([None]) {
            if block.is_some_and(|block| above != BlockId::NONE && dominators.dominates(above, block)) {
                continue;
            }
            let top = open[open.len() - 1].root;
            let fork = block.map_or(earliest, |block| self.ancestry.common(top, block));
            while let Some(mut done) = open.pop() {
                if done.root == fork {
                    open.push(done);
                    break;
                }
                if !dominators.dominates(fork, open[open.len() - 1].root) {
                    open.push(Cover { root: fork, cost: 0.0, start: done.start });
                }
                let parent = open.len() - 1;
                self.improve(&mut done, open[parent].root, &mut chosen);
                open[parent].cost += done.cost;
            }
            if let Some(block) = block {
                if block == earliest {
                    return [earliest].into_iter().collect();
                }
                open.push(Cover { root: block, cost: self.costs[block.index()], start: chosen.len() });
                chosen.push(block);
                above = block;
            }
        }
        if is_less(self.costs[earliest.index()], open[0].cost) { [earliest].into_iter().collect() } else { chosen }
    }

    /// Covers the subtree by one block from its root up to just below `ceiling`, if that is cheaper.
    fn improve(&self, cover: &mut Cover, ceiling: BlockId, chosen: &mut SmallVec<[BlockId; 2]>) {
        let is_below = |&block: &BlockId| block != BlockId::NONE && !self.flow.dominators.dominates(block, ceiling);
        let cheaper =
            std::iter::successors(Some(cover.root), |block| Some(self.cheaper[block.index()]).filter(is_below));
        let best = cheaper.take(32).last().unwrap_or(cover.root);
        // Where it costs no more, one operation is better than several.
        if !is_less(cover.cost, self.costs[best.index()]) {
            chosen.truncate(cover.start);
            chosen.push(best);
            cover.cost = self.costs[best.index()];
        }
    }
}
