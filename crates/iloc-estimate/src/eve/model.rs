//! The paper's heuristics, as equations and bounds on the counts of the present blocks and edges.

use super::bounds::{Bounds, Interval, Var};
use super::routes::{Routes, tags_of};
use crate::skeleton;
use iloc::{BlockId, CountedBlock, Procedure, TagCounts};
use iloc_analysis::{Cfg, Dominators, Lists, Loops, Pred};

/// Why an assumption is made, from the safest to the boldest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ground {
    /// Heuristic 2: a block that has been neither copied nor moved out of a loop keeps its count.
    Trivial,
    /// For heuristics 4 and 5: the copies of a block share its count.
    Copied,
    /// Heuristics 8 and 9: the copies of a branch share the count of each of its edges, zero or not.
    Edges,
    /// A block that has left a loop may still have kept its count, if that loop never went round.
    Moved,
    /// A copy that dominates or postdominates the others runs, if the block ever did.
    Dominant,
}

/// Bounds that hold after most transformations. They are accepted together, unless they lead to a contradiction.
pub(super) struct Assumption {
    pub ground: Ground,
    pub facts: Vec<(Var, Interval)>,
}

pub(super) struct Model<'a> {
    pub procedure: &'a Procedure,
    old: &'a TagCounts,
    pub cfg: Cfg,
    dominators: Dominators,
    /// Block `b` is variable `b`, and its edges are `first_edge[b]..first_edge[b + 1]`.
    pub bounds: Bounds,
    first_edge: Vec<Var>,
    /// By variable of an edge: how often the edge that it stands for was taken.
    pub precedents: Vec<Option<u64>>,
    /// What holds after any transformation that adds no work.
    pub certain: Vec<(Var, Interval)>,
    /// In order of their grounds, then from the entry on.
    pub assumptions: Vec<Assumption>,
}

/// Where the tags turn up in the present graph.
#[derive(Default)]
struct Sightings {
    /// A tag, the block that holds a copy of it, and that copy's count.
    copies: Vec<(u32, (BlockId, Var))>,
    /// A tag, one of its edges, and the count of something that stands for that edge.
    exits: Vec<(u32, (usize, Var))>,
    /// A tag, and the frames that one of its copies loses or gains.
    leaks: Vec<(u32, Var)>,
}

/// How many more frames entered the block than left by its edges: `exit` and `longjmp` take some, `setjmp` adds some.
fn leak(block: &CountedBlock) -> i128 {
    let left: i128 = block.edges.iter().map(|edge| edge.1 as i128).sum();
    if block.edges.is_empty() { 0 } else { block.count as i128 - left }
}

impl<'a> Model<'a> {
    pub fn new(procedure: &'a Procedure, old: &'a TagCounts) -> Model<'a> {
        let mut first_edge = vec![procedure.blocks.len()];
        for block in &procedure.blocks {
            first_edge.push(first_edge[first_edge.len() - 1] + block.succs.len());
        }
        let mut bounds = Bounds::default();
        let precedents = vec![None; first_edge[procedure.blocks.len()]];
        precedents.iter().for_each(|_| _ = bounds.variable(Interval::ANY));
        let certain = vec![(BlockId::ENTRY.index(), Interval::exactly(old.blocks[0].count))];
        let cfg = Cfg::new(procedure);
        let dominators = Dominators::new(&cfg);
        let mut model =
            Model { procedure, old, cfg, dominators, bounds, first_edge, precedents, certain, assumptions: Vec::new() };
        let mut routes = Routes::new(procedure, old);
        let sightings = model.conserve_flow(&mut routes);
        model.share_counts(&sightings, &routes.is_bypassed);
        model.assumptions.sort_by_key(|assumption| assumption.ground);
        model
    }

    pub fn edges(&self, block: BlockId) -> std::ops::Range<Var> {
        self.first_edge[block.index()]..self.first_edge[block.index() + 1]
    }

    /// Heuristics 6 and 7: a block runs as often as its predecessors enter it, and as often as it enters its
    /// successors. With a count for each edge these also cover neighbours that have other neighbours.
    fn conserve_flow(&mut self, routes: &mut Routes) -> Sightings {
        let mut sightings = Sightings::default();
        // By block, the tag whose code it ends with.
        let mut last_tags: Vec<Option<u32>> = vec![None; self.procedure.blocks.len()];
        for id in self.procedure.block_ids().filter(|&id| !self.cfg.is_reachable(id)) {
            self.certain.extend(self.edges(id).chain([id.index()]).map(|var| (var, Interval::exactly(0))));
        }
        for rank in 0..self.cfg.order().len() {
            let id = self.cfg.order()[rank];
            let (block, preds) = (&self.procedure[id], self.cfg.preds(id));
            if id != BlockId::ENTRY {
                let edge = |pred: &Pred| self.first_edge[pred.block.index()] + pred.slot as usize;
                self.bounds.equate(id.index(), preds.iter().map(edge));
                // Flow alone would let a loop go round that nothing ever entered.
                let forward = preds.partition_point(|pred| !self.cfg.retreats(pred.block, id));
                let (entrances, latches) = preds.split_at(forward);
                if !latches.is_empty() && latches.iter().all(|latch| self.dominators.dominates(id, latch.block)) {
                    let entered = self.bounds.sum(&entrances.iter().map(edge).collect::<Vec<_>>());
                    self.bounds.require(id.index(), entered);
                }
            }
            let (mut flow, mut last) = (id.index(), None);
            for tag in tags_of(id, block, self.old) {
                if let Some(before) = last.replace(tag) {
                    sightings.exits.extend(routes.slot(before, tag, &[]).map(|slot| (before, (slot, flow))));
                }
                sightings.copies.push((tag, (id, flow)));
                let leak = leak(&self.old.blocks[tag as usize]);
                if leak != 0 {
                    let [leaked, rest] = [(); 2].map(|()| self.bounds.variable(Interval::ANY));
                    let (whole, part) = if leak > 0 { (flow, rest) } else { (rest, flow) };
                    self.bounds.equate(whole, [part, leaked]);
                    sightings.leaks.push((tag, leaked));
                    flow = rest;
                }
            }
            if !block.succs.is_empty() {
                self.bounds.equate(flow, self.edges(id));
            }
            // The second half of a block that has been cut in two has no tag of its own.
            let inherited = match preds {
                [only] if self.procedure[only.block].succs.len() == 1 => last_tags[only.block.index()],
                _ => None,
            };
            let Some(tag) = last.or(inherited) else { continue };
            last_tags[id.index()] = Some(tag);
            if let [only] = &block.succs[..]
                && self.cfg.preds(only.to).len() == 1
                && self.procedure[only.to].tags.is_empty()
            {
                continue;
            }
            for (edge, slot) in self.edges(id).zip(routes.slots(tag, block)) {
                self.precedents[edge] = slot.map(|slot| self.old.blocks[tag as usize].edges[slot].1);
                sightings.exits.extend(slot.map(|slot| (tag, (slot, edge))));
            }
        }
        sightings
    }

    fn share_counts(&mut self, sightings: &Sightings, is_bypassed: &[bool]) {
        let tags = self.old.blocks.len();
        let copies = Lists::group(tags, &sightings.copies);
        let exits = Lists::group(tags, &sightings.exits);
        let leaks = Lists::group(tags, &sightings.leaks);
        let targets = |block: &'a CountedBlock| block.edges.iter().map(|edge| BlockId(edge.0));
        let old_cfg = Cfg::new(&skeleton(self.old.blocks.iter().map(targets)));
        let old_loops = Loops::of(&old_cfg);
        let loops = Loops::new(&self.cfg, &self.dominators);
        let mut postdominators = None;
        for &old_id in old_cfg.order() {
            let (old, tag) = (&self.old.blocks[old_id.index()], old_id.index());
            let copies = copies.of(tag);
            let (Some(&first), Some(&last)) = (copies.first(), copies.last()) else { continue };
            let total = self.bounds.sum(&copies.iter().map(|copy| copy.1).collect::<Vec<_>>());
            // No block runs more often than any of its tags did. For a count of zero this is heuristic 1.
            self.certain.push((total, Interval::at_most(old.count)));
            let has_moved = copies.iter().all(|copy| loops.depth(copy.0) < old_loops.depth(old_id));
            let share = if is_bypassed[tag] { Interval::at_most } else { Interval::exactly };
            let mut facts = vec![(total, share(old.count))];
            if !leaks.of(tag).is_empty() {
                let (leaked, frames) = (self.bounds.sum(leaks.of(tag)), leak(old).unsigned_abs() as u64);
                self.certain.push((leaked, Interval::at_most(frames)));
                facts.push((leaked, share(frames)));
            }
            let ground = if copies.len() == 1 { Ground::Trivial } else { Ground::Copied };
            self.assumptions.push(Assumption { ground: if has_moved { Ground::Moved } else { ground }, facts });
            if old.edges.len() > 1 && old.count > 0 {
                self.share_edges(old, exits.of(tag), share);
            }
            if copies.len() > 1 && old.count > 0 && !is_bypassed[tag] {
                let postdominators = postdominators.get_or_insert_with(|| {
                    let returns: Vec<bool> = self.procedure.blocks.iter().map(|block| block.succs.is_empty()).collect();
                    Dominators::post(self.procedure, &self.cfg, &returns)
                });
                for (tree, (block, count)) in [(&self.dominators, first), (postdominators, last)] {
                    if copies.iter().all(|copy| tree.dominates(block, copy.0)) {
                        let facts = vec![(count, Interval::at_least(1))];
                        self.assumptions.push(Assumption { ground: Ground::Dominant, facts });
                    }
                }
            }
        }
    }

    fn share_edges(&mut self, old: &CountedBlock, exits: &[(usize, Var)], share: fn(u64) -> Interval) {
        let by_slot: Vec<(u32, Var)> = exits.iter().map(|&(slot, var)| (slot as u32, var)).collect();
        let by_slot = Lists::group(old.edges.len(), &by_slot);
        let edges = old.edges.iter().enumerate().map(|(slot, edge)| (by_slot.of(slot), share(edge.1)));
        // An edge that was taken and is gone shows that the branch was dead, so what is left of it says nothing.
        if edges.clone().all(|(copies, shared)| !copies.is_empty() || shared.low == 0) {
            let facts = edges.map(|(copies, shared)| (self.bounds.sum(copies), shared)).collect();
            self.assumptions.push(Assumption { ground: Ground::Edges, facts });
        }
    }
}
