//! Natural loops and their nesting. A cycle with several entries is not a loop.

use crate::{Cfg, Dominators, Lists};
use iloc::BlockId;

/// An index into [`Loops::all`].
pub type LoopId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// 0 for an innermost loop.
    pub height: u32,
}

pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<u32>,
}

const OUTSIDE: u32 = u32::MAX;

impl Loops {
    /// For a caller that has no other use for dominators.
    pub fn of(cfg: &Cfg) -> Loops {
        Loops::new(cfg, &Dominators::new(cfg))
    }

    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops: Vec<Loop> = Vec::new();
        let mut innermost = vec![OUTSIDE; cfg.block_count()];
        // By loop: an enclosing loop found so far, or itself.
        let mut outer: Vec<usize> = Vec::new();
        let mut pending: Vec<BlockId> = Vec::new();
        for &header in cfg.order().iter().rev() {
            let preds = |block| cfg.preds(block).iter().map(|pred| pred.block);
            pending.extend(preds(header).filter(|&latch| dominators.dominates(header, latch)));
            if pending.is_empty() {
                continue;
            }
            let id = loops.len();
            loops.push(Loop { header, parent: None, depth: 1, height: 0 });
            outer.push(id);
            innermost[header.index()] = id as u32;
            while let Some(block) = pending.pop() {
                if innermost[block.index()] == OUTSIDE {
                    innermost[block.index()] = id as u32;
                    pending.extend(preds(block));
                    continue;
                }
                let mut inner = innermost[block.index()] as usize;
                while outer[inner] != inner {
                    outer[inner] = outer[outer[inner]];
                    inner = outer[inner];
                }
                if inner != id {
                    outer[inner] = id;
                    loops[inner].parent = Some(id);
                    loops[id].height = loops[id].height.max(loops[inner].height + 1);
                    pending.extend(preds(loops[inner].header));
                }
            }
        }
        for id in (0..loops.len()).rev() {
            loops[id].depth += loops[id].parent.map_or(0, |parent| loops[parent].depth);
        }
        Loops { loops, innermost }
    }

    /// Each loop comes before those that enclose it.
    #[inline]
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    #[inline]
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        Some(self.innermost[block.index()]).filter(|&id| id != OUTSIDE).map(|id| id as usize)
    }

    /// The loops around `block`, from the inside out.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self.loops[id].parent)
    }

    /// By loop, its blocks in the order given, for the loops with fewer than `levels` others nested inside.
    pub fn bodies(&self, blocks: impl Iterator<Item = BlockId>, levels: u32) -> Lists<BlockId> {
        let around = |block: BlockId| {
            self.enclosing(block)
                .take_while(move |&id| self.loops[id].height < levels)
                .map(move |id| (id as u32, block))
        };
        Lists::group(self.loops.len(), &blocks.flat_map(around).collect::<Vec<_>>())
    }

    /// The loop whose header is `block`.
    #[inline]
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self.loops[id].header == block)
    }

    #[inline]
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    #[inline]
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.enclosing(block).find(|&around| around >= id) == Some(id)
    }
}
