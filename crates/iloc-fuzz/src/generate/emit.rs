//! Adding operations and blocks, in the forms that the dialect has.

use super::Builder;
use iloc::{Block, BlockId, Cond, Edge, Flags, Inst, Op, Procedure, Reg, Shape, Ty};

/// A block that may not have been placed yet.
#[derive(Clone, Copy)]
pub struct Label(u32);

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Reg),
    Immediate(i64),
}

/// `a op b`, with no destination yet.
pub fn operation(op: Op, ty: Ty, a: Reg, b: Operand) -> Inst {
    match b {
        Operand::Register(b) => Inst::binary(op, ty, a, b, Reg::NONE),
        Operand::Immediate(b) => Inst::immediate(op, ty, a, b, Reg::NONE),
    }
}

/// The test `a cond b`, for [`Builder::branch`].
pub fn test(a: Reg, cond: Cond, b: Operand) -> Inst {
    Inst { cond, ..operation(Op::Cmp, Ty::I64, a, b) }
}

impl Builder<'_> {
    pub fn fresh(&mut self) -> Reg {
        self.procedure.new_reg()
    }

    pub fn word(&self) -> Ty {
        self.dialect.word()
    }

    pub fn has(&self, op: Op, ty: Ty) -> bool {
        let second = if op.shape() == Shape::Binary { Reg(1) } else { Reg::NONE };
        self.dialect.allows(&Inst::binary(op, ty, Reg(0), second, Reg(2)))
    }

    pub fn constant(&mut self, value: i64) -> Reg {
        let reg = self.fresh();
        self.insts.push(Inst::constant(self.word().narrow(value), reg));
        reg
    }

    /// Adds `inst`, or a few operations that do the same. False if the dialect has neither.
    pub fn emit(&mut self, mut inst: Inst) -> bool {
        if !self.dialect.allows(&inst) {
            inst.flags = Flags::NONE;
            inst.flags.set(Flags::ALL_ONES, inst.op == Op::Cmp && self.dialect.is_carr());
        }
        let is_access = matches!(inst.op.shape(), Shape::Load | Shape::Store);
        let open_slot = inst.src[..2].iter().position(|reg| reg.is_none());
        // Unoptimized code keeps its constants in registers even where it need not.
        if let Some(slot) = open_slot.filter(|_| inst.op.shape() == Shape::Binary)
            && (!self.dialect.allows(&inst) || self.dice.percent(30))
        {
            inst.src[slot] = self.constant(std::mem::take(&mut inst.imm));
        } else if is_access
            && (inst.src[1].is_some() || inst.imm != 0)
            && (!self.dialect.allows(&inst) || self.dialect == iloc::Dialect::Rice412 || self.dice.percent(30))
        {
            let sum = Inst { imm: inst.imm, ..Inst::binary(Op::Add, self.word(), inst.src[0], inst.src[1], Reg::NONE) };
            (inst.src[0], inst.src[1], inst.imm) = (self.compute(sum), Reg::NONE, 0);
        }
        let allowed = self.dialect.allows(&inst);
        if allowed {
            self.insts.push(inst);
        }
        allowed
    }

    /// Puts the result of `inst`, which every dialect can express, in `dst`.
    pub fn set(&mut self, dst: Reg, inst: Inst) {
        assert!(self.emit(Inst { dst, ..inst }), "{:?} cannot express {inst:?}", self.dialect);
    }

    pub fn compute(&mut self, inst: Inst) -> Reg {
        let dst = self.fresh();
        self.set(dst, inst);
        dst
    }

    pub fn copy(&mut self, from: Reg, dst: Reg) {
        if self.dialect == iloc::Dialect::Rice412 || !self.emit(Inst::copy(from, dst)) {
            self.set(dst, operation(Op::Add, self.word(), from, Operand::Immediate(0)));
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX);
        Label(self.labels.len() as u32 - 1)
    }

    /// Ends the current block. Until a label is placed, what follows is unreachable.
    pub fn end_block(&mut self, terminator: Inst, targets: &[Label]) -> &mut Block {
        self.insts.push(terminator);
        let ended = self.procedure.blocks.len() - 1;
        self.procedure.blocks.push(Block::default());
        let block = &mut self.procedure.blocks[ended];
        block.insts = std::mem::take(&mut self.insts);
        block.succs = targets.iter().map(|label| Edge::to(BlockId(label.0))).collect();
        block
    }

    pub fn jump(&mut self, to: Label) {
        let written = self.dice.percent(30);
        self.end_block(if written { Inst::new(Op::Jump, Ty::I64) } else { Inst::jump() }, &[to]);
    }

    pub fn place(&mut self, label: Label) {
        self.end_block(Inst::jump(), &[label]);
        self.labels[label.0 as usize] = self.procedure.blocks.len() - 1;
    }

    /// Branches on the comparison `test`, in one of the ways that the dialect can.
    pub fn branch(&mut self, test: Inst, taken: Label, otherwise: Label) {
        let fused = Inst { op: Op::Branch, ..test };
        if self.dialect.allows(&fused) && self.dice.percent(40) {
            self.end_block(fused, &[taken, otherwise]);
            return;
        }
        let flag = self.fresh();
        let by_comp = Inst { op: Op::Comp, cond: Cond::Eq, ..test };
        if self.dialect.is_carr() && !test.cond.is_unsigned() && self.dice.percent(50) {
            let outcomes = [(Cond::Eq, 0), (Cond::Ne, 0), (Cond::Eq, 1), (Cond::Ne, 2), (Cond::Eq, 2), (Cond::Ne, 1)];
            let ((cond, outcome), order) = (outcomes[test.cond as usize], self.compute(by_comp));
            self.set(flag, self::test(order, cond, Operand::Immediate(outcome)));
        } else {
            self.set(flag, test);
        }
        self.end_block(Inst::branch(flag), &[taken, otherwise]);
    }

    /// Goes to `to` if `test` holds, and on to what follows if not.
    pub fn branch_away(&mut self, test: Inst, to: Label) {
        let next = self.label();
        self.branch(test, to, next);
        self.place(next);
    }

    pub fn finish(mut self) -> Procedure {
        self.procedure.blocks.pop();
        for edge in self.procedure.blocks.iter_mut().flat_map(|block| &mut block.succs) {
            edge.to = BlockId::new(self.labels[edge.to.index()]);
        }
        self.procedure.canonicalize(self.dialect);
        self.procedure
    }
}
