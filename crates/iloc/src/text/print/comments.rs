//! The comments on blocks and branches: tags, counts, weights and assertions.

use super::{INDENT, Printer};
use crate::{BlockId, Cond, Dialect, Flags, Inst, Op};

impl<'a> Printer<'a> {
    /// `//@ tag 3 (ran 100)`
    pub(super) fn tags(&mut self, block: BlockId) {
        let Some((counts, fresh)) = &self.counts else { return };
        let tags = if *fresh { &[block.0] } else { &*self.procedure[block].tags };
        self.out.0.extend([INDENT, self.dialect.comment(), "@ tag"]);
        for &tag in tags {
            self.out.text(" ");
            self.out.number(tag);
        }
        if let Some(counted) = tags.first().and_then(|&tag| counts.blocks.get(tag as usize)) {
            self.out.text(if *fresh { " (ran " } else { " (about " });
            self.out.number(counted.count);
            self.out.text(")");
        }
        self.out.text("\n");
    }

    /// Follows the branch or switch that ends `id`.
    pub(super) fn branch_comment(&mut self, id: BlockId, indent: &str) {
        let block = &self.procedure[id];
        let comment = ["  ", self.dialect.comment()];
        if block.terminator().flags.has(Flags::ASSERTS) {
            self.out.0.extend(comment);
            self.out.text(" assert ");
            if block.terminator().op == Op::Branch { self.branch_facts(id) } else { self.switch_facts(id) }
        }
        if let Some((counts, true)) = &self.counts {
            self.out.0.extend(comment);
            for (slot, &(_, count)) in counts.blocks[id.index()].edges.iter().enumerate() {
                self.out.text(if slot == 0 { " taken " } else { ", " });
                self.out.number(count);
            }
        }
        if block.is_weighed() {
            self.out.0.extend(["\n", indent, self.dialect.comment(), "@ weights"]);
            for edge in &block.succs {
                self.out.text(" ");
                self.out.number(edge.weight);
            }
        }
        if block.terminator().op == Op::Switch && self.dialect == Dialect::Textbook {
            for target in block.targets().skip(1) {
                self.out.0.extend(["\n", indent, "tbl "]);
                self.register(block.terminator().src[0]);
                self.comma();
                self.label(target);
            }
        }
    }

    /// The operation in `block` that sets the register which its branch tests, if that one's operands still hold.
    pub(super) fn tested(&self, block: BlockId) -> Option<&'a Inst> {
        let (branch, body) = self.procedure[block].insts.split_last()?;
        let index = body.iter().rposition(|inst| inst.dst == branch.src[0]).filter(|_| branch.src[1].is_none())?;
        Some(&body[index])
            .filter(|test| !body[index..].iter().any(|inst| inst.dst.is_some() && test.src.contains(&inst.dst)))
    }

    fn branch_facts(&mut self, id: BlockId) {
        let block = &self.procedure[id];
        let branch = block.terminator();
        let tests_truth = branch.imm == 0 && branch.cond.is_equality() && !branch.ty.is_float();
        let comparison = self.tested(id).filter(|test| test.op == Op::Cmp && tests_truth);
        for (slot, target) in block.targets().enumerate() {
            self.out.text(if slot == 0 { "" } else { "; " });
            self.label(target);
            self.out.text(": ");
            self.fact(branch, slot == 0);
            if let Some(comparison) = comparison {
                self.out.text(", ");
                self.fact(comparison, (slot == 0) == (branch.cond == Cond::Ne));
            }
        }
    }

    /// Says that `test` holds, or that it fails.
    fn fact(&mut self, test: &Inst, holds: bool) {
        let cond = if holds { test.cond } else { test.cond.negated(test.ty) };
        for side in 0..2 {
            if test.src[side].is_some() {
                self.register(test.src[side])
            } else {
                self.immediate(test)
            }
            if side == 0 {
                let sign = ["==", "!=", "<", "<=", ">", ">=", "<u", "<=u", ">u", ">=u"][cond as usize];
                self.out.0.extend([" ", sign, " "]);
            }
        }
    }

    /// Names the value on each edge that just one value takes.
    fn switch_facts(&mut self, id: BlockId) {
        let block = &self.procedure[id];
        let mut values = vec![(0, 0); block.succs.len()];
        for (value, &slot) in block.cases.iter().enumerate() {
            values[slot as usize] = (value, values[slot as usize].1 + 1);
        }
        for (target, (value, _)) in block.targets().zip(values).skip(1).filter(|(_, (_, count))| *count == 1) {
            self.label(target);
            self.out.text(": ");
            self.register(block.terminator().src[0]);
            self.out.text(" == ");
            self.out.number(value);
            self.out.text("; ");
        }
        self.out.text("else: none of these");
    }
}
