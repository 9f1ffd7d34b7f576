//! Peephole optimization of logically adjacent operations.
//!
//! Source: Davidson and Fraser, "The Design and Application of a Retargetable Peephole Optimizer" (1980), with the
//! logical window of their "Automatic Generation of Peephole Optimizations" (1984).
//!
//! Two operations are adjacent if one feeds the other, however far apart they stand. Substitute the feeder into its
//! user, and keep the result if it is one operation of the dialect: an immediate form, an address mode, a compare
//! and branch. A feeder that loses its last use goes.

use crate::View;
use crate::algebra::{is_writable, load_constant, simplify, with_immediate};
use crate::clean::remove_idle_operations;
use crate::window::{Window, slide};
use iloc::{Cond, Flags, Inst, Op, Procedure, Reg, Ty, eval};
use iloc_analysis::{Memory, Operand, Test};

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    slide(procedure, view, Memory::Ignored, |window, inst| window.combine(inst)) | remove_idle_operations(procedure)
}

impl Window<'_> {
    fn combine(&mut self, inst: &Inst) -> Option<Inst> {
        if inst.src[0].is_none() && inst.src[1].is_none() || inst.op == Op::Phi {
            return None;
        }
        let dialect = self.ssa.dialect;
        if inst.is_expression() {
            match simplify(self.ssa, inst, [0, 1, 2].map(|index| self.ssa.operand_in_place(inst, index))) {
                Some(Operand::Const(constant)) => {
                    let model = if inst.op == Op::Copy { &self.ssa[self.ssa.origin(inst.src[0])] } else { inst };
                    return Some(load_constant(model, constant, dialect));
                }
                Some(Operand::Value(value)) if inst.op != Op::Copy => return Some(Inst::copy(value, inst.dst)),
                _ => {}
            }
        }
        let combined = match inst.op {
            Op::Load | Op::Store => self.address_mode(inst).or_else(|| self.store_without_extension(inst)),
            Op::Output => self.address_mode(inst),
            Op::Cmp | Op::Branch => self.comparison(inst),
            Op::Extend => self.extension(inst),
            Op::Add | Op::Sub | Op::Mult | Op::LShift | Op::And | Op::Or | Op::Xor => self.constant_chain(inst),
            _ => None,
        };
        let writable = |inst: &Inst| is_writable(dialect, inst);
        combined
            .filter(writable)
            .or_else(|| with_immediate(dialect, inst, |value| self.ssa.resolve(value).constant()))
            .or_else(|| shift_form(inst))
    }

    fn address_mode(&mut self, inst: &Inst) -> Option<Inst> {
        let (word, [base, index, stored]) = (self.ssa.dialect.word(), inst.src);
        if index.is_some() || base.is_none() {
            return None;
        }
        let displaced = |base: Reg, by: i64| Inst {
            src: [base, Reg::NONE, stored],
            imm: word.narrow(inst.imm.wrapping_add(by)),
            ..*inst
        };
        if let (Op::Output, Operand::Const(address)) = (inst.op, self.ssa.resolve(base)) {
            return Some(displaced(Reg::NONE, address));
        }
        if let Some((_, base, offset)) = self.with_constant(base, Op::Add, word) {
            return Some(displaced(base, offset));
        }
        let sum = self.feeder(base).filter(|sum| sum.op == Op::Add && self.ssa.widened(sum) == word)?;
        (inst.imm == 0 && inst.op != Op::Output && sum.uses().count() == 2)
            .then_some(Inst { src: [sum.src[0], sum.src[1], stored], ..*inst })
    }

    fn store_without_extension(&mut self, inst: &Inst) -> Option<Inst> {
        let extension = self
            .feeder(inst.src[2])
            .filter(|feeder| feeder.op == Op::Extend && feeder.ty.bytes() >= inst.ty.bytes())?;
        Some(Inst { src: [inst.src[0], inst.src[1], extension.src[0]], ..*inst })
    }

    fn extension(&mut self, inst: &Inst) -> Option<Inst> {
        let value = inst.src[0];
        let load = self.ssa[value];
        let is_private = self.is_private(value) && load.op == Op::Load && !load.ty.is_float();
        let extending = Inst { ty: inst.ty, ..load };
        if is_private
            && load.ty.bytes() == inst.ty.bytes()
            && self.ssa.dialect.allows(&extending)
            && self.ssa.dialect.allows(&Inst::copy(value, inst.dst))
        {
            self.ssa[value] = extending;
            return Some(Inst::copy(value, inst.dst));
        }
        let inner = self.feeder(value).filter(|inner| inner.op == Op::Extend && inner.ty.bytes() >= inst.ty.bytes())?;
        Some(Inst { src: inner.src, ..*inst })
    }

    /// `(x op c) op d` is `x op (c op d)`, and an address plus a constant is an address.
    fn constant_chain(&mut self, inst: &Inst) -> Option<Inst> {
        let (op, Operand::Value(value), Operand::Const(outer)) = self.normal_form(inst) else { return None };
        let feeder = self.ssa[self.ssa.origin(value)];
        if op == Op::Add && feeder.op == Op::Address && self.ssa.widened(inst) == self.ssa.dialect.word() {
            return Some(Inst { imm: feeder.imm.wrapping_add(outer), flags: Flags::NONE, ..feeder });
        }
        if op == Op::Xor && feeder.op == Op::Cmp && outer == eval::truth(&feeder, true) {
            return self.feeder(value).map(|mut negated| {
                negated.cond = negated.cond.negated(negated.ty);
                negated.flags.set(Flags::FREE, false);
                negated
            });
        }
        let (feeder, base, inner) =
            self.with_constant(value, op, inst.ty).filter(|_| op != Op::Sub && op != Op::LShift)?;
        let mut chained = Inst::immediate(op, inst.ty, base, eval::apply(op, inst.ty, inner, outer)?, inst.dst);
        let both_exact = inst.flags.has(Flags::NO_OVERFLOW) && feeder.flags.has(Flags::NO_OVERFLOW);
        chained.flags.set(Flags::NO_OVERFLOW, both_exact && !eval::overflows(op, inst.ty, inner, outer));
        Some(chained)
    }

    /// A test of a comparison's outcome is that comparison. The dialect may have the form only further in.
    fn comparison(&mut self, inst: &Inst) -> Option<Inst> {
        let steps =
            std::iter::successors(self.ssa.look_through(self.ssa.test(inst)), |&(_, test)| self.ssa.look_through(test));
        let steps: smallvec::SmallVec<[(Reg, Test); 4]> = steps.take(4).collect();
        steps.into_iter().find_map(|(value, test)| {
            let feeder = self.feeder(value)?;
            // `test` has any constant last, but the feeder's operands are taken as they stand.
            let cond: Cond =
                if self.ssa.operand(&feeder, 0).constant().is_some() { test.cond.swapped() } else { test.cond };
            let mut fused = Inst { cond, ty: feeder.ty, src: feeder.src, imm: feeder.imm, ..*inst };
            // A branch has its immediate last.
            if fused.src[0].is_none() {
                fused.src.swap(0, 1);
                fused.cond = cond.swapped();
            }
            is_writable(self.ssa.dialect, &fused).then_some(fused)
        })
    }
}

/// Multiplication and unsigned division by a power of two, as the quicker shift or mask.
fn shift_form(inst: &Inst) -> Option<Inst> {
    if inst.src[0].is_none()
        || inst.src[1].is_some()
        || inst.imm <= 1
        || inst.imm.count_ones() != 1
        || inst.ty.narrow(inst.imm) != inst.imm
    {
        return None;
    }
    let count = inst.imm.trailing_zeros() as i64;
    match inst.op {
        Op::Mult => Some(Inst { op: Op::LShift, imm: count, ..*inst }),
        Op::DivU => Some(Inst { op: Op::RShiftU, imm: count, ..*inst }),
        Op::ModU => Some(Inst { op: Op::And, ty: Ty::I64, imm: inst.imm - 1, ..*inst }),
        _ => None,
    }
}
