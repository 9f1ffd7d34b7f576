//! Canonical form: the one procedure that reading a given text yields.
//!
//! Blocks are in the order of the text and as long as the text allows, registers are numbered by first appearance,
//! and a jump is unwritten only where it falls into the next block.

use crate::edit::SPACING;
use crate::{Block, BlockId, Cond, Dialect, Edge, Flags, Inst, Op, Procedure, Reg, RegMap, Ty};
use rustc_hash::FxHashMap;

impl Procedure {
    /// Brings the procedure to canonical form. Blocks added straight to `blocks` keep their order.
    pub fn canonicalize(&mut self, dialect: Dialect) {
        self.settle_counts();
        self.sort_blocks();
        self.remove_unwritten_blocks();
        if self.orient_branches(dialect) {
            self.sort_blocks();
            self.remove_unwritten_blocks();
        }
        for block in self.block_ids() {
            if self[block].terminator().op == Op::Switch {
                self.number_cases(block);
            }
        }
        if dialect.labels_need_operations()
            && let [_, .., last] = &mut self.blocks[..]
            && last.insts[0].op == Op::End
        {
            last.insts.insert(0, Inst::new(Op::Nop, Ty::I64));
        }
        if dialect != Dialect::Native {
            self.insts_mut().filter(|inst| inst.op == Op::Const).for_each(|constant| constant.ty = Ty::I64);
        }
        self.number_registers();
    }

    fn sort_blocks(&mut self) {
        let key = |block: &Block| if block.terminator().op == Op::End { u32::MAX } else { block.position };
        if !self.blocks[1..].is_sorted_by_key(key) {
            let mut order: Vec<BlockId> = self.block_ids().collect();
            order[1..].sort_by_key(|&block| key(&self[block]));
            self.keep_blocks(&order);
        }
        // An entry that runs off the end leaves the rest unreachable, and the text no way to show it.
        if self.blocks[0].terminator().op == Op::End {
            self.blocks.truncate(1);
        }
    }

    /// Joins what the text does not separate: an empty block and the one that it falls into, and a block and the
    /// next when only that fall enters it.
    fn remove_unwritten_blocks(&mut self) {
        let count = self.blocks.len();
        let mut forward: Vec<BlockId> = self.block_ids().collect();
        for index in (0..count).rev() {
            let block = &mut self.blocks[index];
            if block.falls() && block.succs[0].to.index() != index + 1 {
                block.terminator_mut().flags.set(Flags::FREE, false);
            }
            if index > 0 && block.falls() && block.insts.len() == 1 {
                forward[index] = forward[index + 1];
            }
        }
        let mut entrances = vec![0u32; count];
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if forward[index].index() == index {
                for edge in &mut block.succs {
                    edge.to = forward[edge.to.index()];
                    entrances[edge.to.index()] += 1;
                }
            }
        }
        let mut kept: Vec<BlockId> = Vec::with_capacity(count);
        for block in self.block_ids().filter(|&block| forward[block.index()] == block) {
            match kept.last() {
                Some(&previous) if entrances[block.index()] == 1 && self[previous].falls() => {
                    let tail = std::mem::take(&mut self[block]);
                    self[previous].extend(tail);
                }
                _ => kept.push(block),
            }
        }
        if kept.len() < count {
            self.keep_blocks(&kept);
        }
        self.fix_layout();
    }

    /// Makes the present order of the blocks their layout.
    pub(crate) fn fix_layout(&mut self) {
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.position = (index as u32 + 1) * SPACING;
        }
    }

    /// Turns each branch the way that the dialect writes it. Returns whether that took a new block.
    fn orient_branches(&mut self, dialect: Dialect) -> bool {
        let count = self.blocks.len();
        for id in self.block_ids() {
            let block = &mut self[id];
            let branch = *block.terminator();
            if branch.op != Op::Branch {
                continue;
            }
            let next = BlockId(id.0 + 1);
            let tests_zero = branch.tests_zero();
            let falls_through = match dialect.is_carr() {
                // A test of zero has a form with two targets too, so it needs no jump.
                true if tests_zero => block.targets().any(|to| to == next),
                true => branch.src[1].is_some(),
                false => false,
            };
            if !falls_through {
                if tests_zero && branch.cond == Cond::Eq {
                    block.invert_branch();
                }
            } else if block.targets().all(|to| to != next) {
                let jump = Block::new(vec![Inst::jump()], [block.succs[1].to]);
                self[id].succs[1].to = self.insert_block_after(id, jump);
            } else if block.succs[1].to != next {
                block.invert_branch();
            }
        }
        self.blocks.len() > count
    }

    /// Gives a switch one edge for each target, in order of first mention.
    fn number_cases(&mut self, id: BlockId) {
        let old = std::mem::take(&mut self[id].succs);
        let mut cases = std::mem::take(&mut self[id].cases);
        let mut slots: FxHashMap<BlockId, u32> = FxHashMap::default();
        let mut merged = vec![false; old.len()];
        for case in std::iter::once(&mut 0).chain(&mut cases) {
            let edge = old[*case as usize];
            let slot = *slots.entry(edge.to).or_insert_with(|| {
                self[id].succs.push(Edge::to(edge.to));
                self[id].succs.len() as u32 - 1
            });
            if !std::mem::replace(&mut merged[*case as usize], true) {
                let kept = self[id].succs[slot as usize];
                let (tag, weight) = (self.merge_tags(kept.tag, edge.tag), kept.weight.saturating_add(edge.weight));
                self[id].succs[slot as usize] = Edge { tag, weight, ..kept };
            }
            *case = slot;
        }
        self[id].cases = cases;
    }

    fn number_registers(&mut self) {
        const UNSEEN: Reg = Reg(u32::MAX - 1);
        let mut renumbered = RegMap::new(self.reg_count as usize, UNSEEN);
        renumbered[Reg::NONE] = Reg::NONE;
        let mut count = 0;
        for block in &mut self.blocks {
            for inst in &mut block.insts {
                let ([a, b, c], dst) = (inst.src, inst.dst);
                let mut read = |reg: Reg| {
                    // Rare: a register is nearly always written before it is read.
                    if renumbered[reg] == UNSEEN {
                        (renumbered[reg], count) = (Reg(count), count + 1);
                    }
                    renumbered[reg]
                };
                let src = [read(a), read(b), read(c)];
                let is_first = renumbered[dst] == UNSEEN;
                let new = std::hint::select_unpredictable(is_first, Reg(count), renumbered[dst]);
                (renumbered[dst], inst.src, inst.dst) = (new, src, new);
                count += u32::from(is_first);
            }
        }
        if !self.reg_names.is_empty() {
            let mut names = vec![Default::default(); count as usize];
            for (new, &name) in renumbered.entries().iter().zip(&self.reg_names).filter(|(new, _)| **new != UNSEEN) {
                names[new.index()] = name;
            }
            self.reg_names = names;
        }
        self.reg_count = count;
    }
}
