//! Predecessors and reverse postorder.

use crate::Lists;
use iloc::{BlockId, Procedure};

/// An edge seen from its target: `block` takes its `slot`th successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pred {
    pub block: BlockId,
    pub slot: u32,
}

/// The reachable part of a procedure's graph.
pub struct Cfg {
    preds: Lists<Pred>,
    order: Vec<BlockId>,
    pub(crate) rank: Vec<u32>,
}

pub(crate) const UNREACHED: u32 = u32::MAX;

/// The nodes reachable from `root` in reverse postorder, and each node's place there. Of two successors the first
/// comes first, so that structured code keeps the order of its text.
pub(crate) fn reverse_postorder<I: DoubleEndedIterator<Item = BlockId>>(
    count: usize,
    root: BlockId,
    successors: impl Fn(BlockId) -> I,
) -> (Vec<BlockId>, Vec<u32>) {
    let mut rank = vec![UNREACHED; count];
    let mut order = Vec::with_capacity(count);
    let mut stack = Vec::with_capacity(count.min(256));
    stack.push((root, successors(root)));
    rank[root.index()] = 0;
    while let Some((node, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(next) if rank[next.index()] == UNREACHED => {
                rank[next.index()] = 0;
                stack.push((next, successors(next)));
            }
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    for (place, node) in order.iter().enumerate() {
        rank[node.index()] = place as u32;
    }
    (order, rank)
}

impl Cfg {
    pub fn new(procedure: &Procedure) -> Cfg {
        let count = procedure.blocks.len();
        let (order, rank) = reverse_postorder(count, BlockId::ENTRY, |block| procedure[block].targets());
        let mut edges = Vec::with_capacity(count * 2);
        for &block in &order {
            for (slot, to) in procedure[block].targets().enumerate() {
                edges.push((to.0, Pred { block, slot: slot as u32 }));
            }
        }
        Cfg { preds: Lists::group(count, &edges), order, rank }
    }

    /// One for each edge from a reachable block, in reverse postorder.
    #[inline]
    pub fn preds(&self, block: BlockId) -> &[Pred] {
        self.preds.of(block.index())
    }

    /// Dense numbers for the edges that [`Cfg::preds`] lists.
    #[inline]
    pub fn edges_into(&self, block: BlockId) -> std::ops::Range<usize> {
        self.preds.range(block.index())
    }

    #[inline]
    pub fn edge_count(&self) -> usize {
        self.preds.items().len()
    }

    /// Which of the predecessors of `to` the edge is.
    #[inline]
    pub fn pred_index(&self, to: BlockId, from: BlockId, slot: usize) -> usize {
        let key = (self.rank(from), slot as u32);
        self.preds(to).partition_point(|pred| (self.rank(pred.block), pred.slot) < key)
    }

    /// Reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.rank.len()
    }

    /// The reachable blocks in reverse postorder.
    #[inline]
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The block's place in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHED
    }

    /// Whether the edge goes back in reverse postorder. Every cycle has one that does.
    #[inline]
    pub fn retreats(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// Whether an edge retreats to `block`, as one does to a loop's header.
    pub fn is_reentered(&self, block: BlockId) -> bool {
        self.preds(block).iter().any(|pred| self.retreats(pred.block, block))
    }

    pub fn has_cycle(&self) -> bool {
        self.order.iter().any(|&block| self.is_reentered(block))
    }

    /// By block, whether the procedure can end there. A cycle that cannot be left counts as ending at its latch.
    pub fn exits(&self, procedure: &Procedure) -> Vec<bool> {
        let mut exits: Vec<bool> = procedure.blocks.iter().map(|block| block.succs.is_empty()).collect();
        let mut can_end = exits.clone();
        let mut pending: Vec<BlockId> = procedure.block_ids().filter(|block| exits[block.index()]).collect();
        while let Some(block) = pending.pop() {
            let preds = self.preds(block).iter().map(|pred| pred.block);
            pending.extend(preds.filter(|pred| !std::mem::replace(&mut can_end[pred.index()], true)));
        }
        for block in procedure.block_ids().filter(|block| !can_end[block.index()]) {
            exits[block.index()] = procedure[block].targets().any(|to| self.retreats(block, to));
        }
        exits
    }
}
