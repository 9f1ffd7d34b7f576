//! Combining idioms.
//!
//! Source: Warren, *Hacker's Delight* (2002), chapters 2 and 7, matched as in `peephole`.
//!
//! `peephole` joins a feeder to its user where the two are one operation. These rules look deeper, and at which bits a
//! user reads: an extension or mask that the user cannot see goes, shifts move through masks, and rotations and words
//! put together from bytes become what they are.

mod bytes;

use crate::View;
use crate::algebra::extreme;
use crate::window::{Window, slide};
use iloc::{Cond, Dialect, Flags, Inst, Op, Procedure, Reg, Ty, eval};
use iloc_analysis::{Memory, Operand};

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let combined = slide(procedure, view, Memory::Tracked, |window, inst| window.idiom(inst));
    view.dialect == Dialect::Native && share_addresses(procedure) || combined
}

/// Moves the offset of an address that is only a base into its loads and stores, so that value numbering can give all
/// the fields of an object one register.
fn share_addresses(procedure: &mut Procedure) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Seen {
        Nothing,
        Offset(i64),
        Other,
    }
    let is_based = |inst: &Inst| matches!(inst.op, Op::Load | Op::Store) && inst.src[1].is_none();
    let mut seen = vec![Seen::Nothing; procedure.reg_count as usize];
    for inst in procedure.insts().filter(|inst| inst.dst.is_some()) {
        let is_first = inst.op == Op::Address && inst.imm != 0 && seen[inst.dst.index()] == Seen::Nothing;
        seen[inst.dst.index()] = if is_first { Seen::Offset(inst.imm) } else { Seen::Other };
    }
    for inst in procedure.insts() {
        inst.uses().skip(is_based(inst).into()).for_each(|reg| seen[reg.index()] = Seen::Other);
    }
    let offset = |reg: Reg| if let Some(&Seen::Offset(offset)) = seen.get(reg.index()) { offset } else { 0 };
    for inst in procedure.insts_mut() {
        if inst.op == Op::Address {
            inst.imm -= offset(inst.dst);
        } else if is_based(inst) {
            inst.imm = inst.imm.wrapping_add(offset(inst.src[0]));
        }
    }
    seen.iter().any(|seen| matches!(seen, Seen::Offset(_)))
}

fn immediate(inst: &Inst) -> Option<i64> {
    (inst.src[0].is_some() && inst.src[1].is_none()).then_some(inst.imm)
}

/// The count of a shift by a constant.
fn count(inst: &Inst) -> Option<i64> {
    immediate(inst).filter(|count| (0..inst.ty.bits() as i64).contains(count))
}

impl Window<'_> {
    fn idiom(&mut self, inst: &Inst) -> Option<Inst> {
        if inst.op == Op::Phi || inst.uses().next().is_none() {
            return None;
        }
        let particular = match inst.op {
            Op::Branch | Op::Cmp => self.test_of_difference(inst),
            Op::Extend => self.narrower_feeder(inst, inst.ty),
            Op::And => self.mask(inst),
            Op::LShift | Op::RShift | Op::RShiftU => self.shift(inst),
            Op::Or | Op::Xor => self.rotation(inst).or_else(|| self.word_from_bytes(inst)),
            Op::Add => self.negated_term(inst).or_else(|| self.rotation(inst)).or_else(|| self.word_from_bytes(inst)),
            Op::Sub | Op::FAdd | Op::FSub => self.negated_term(inst),
            Op::FMult | Op::FDiv | Op::FNeg | Op::FAbs => self.float_sign(inst),
            Op::Select => self.selection(inst),
            _ => None,
        };
        particular.or_else(|| self.unseen_bits(inst))
    }

    /// The feeder of a value that nothing else reads, if it is one of these.
    fn private(&mut self, value: Reg, ops: &[Op]) -> Option<Inst> {
        let is_private = self.is_private(value) && ops.contains(&self.ssa[value].op);
        self.feeder(if is_private { value } else { Reg::NONE })
    }

    /// Reads past an extension or mask that leaves alone the bits that `inst` looks at.
    fn unseen_bits(&mut self, inst: &Inst) -> Option<Inst> {
        use Op::*;
        (0..3).find_map(|index| {
            let bits = match (inst.op, index) {
                (LShift | RShift | RShiftU | Rotate, 1) => inst.ty.bits().ilog2(),
                (Add | Sub | Mult | Div | Mod | DivU | ModU | LShift | RShift | RShiftU | Rotate | ByteSwap, _)
                | (Extend, 0)
                | (Store, 2) => inst.ty.bits(),
                (And, 0) => 64 - immediate(inst)?.leading_zeros(),
                _ => return None,
            };
            let feeder = self.private(inst.src[index], &[Extend, And])?;
            let kept = if feeder.op == Extend { feeder.ty.bits() } else { immediate(&feeder)?.trailing_ones() };
            let mut shorter = *inst;
            shorter.src[index] = feeder.src[0];
            shorter.flags.set(Flags::NO_OVERFLOW, false);
            (kept >= bits).then_some(shorter)
        })
    }

    /// Lets the feeder itself produce a value of type `ty`.
    fn narrower_feeder(&mut self, inst: &Inst, ty: Ty) -> Option<Inst> {
        let (value, feeder) = (inst.src[0], self.ssa[inst.src[0]]);
        if self.ssa.dialect != Dialect::Native || !self.is_private(value) {
            return None;
        }
        match feeder.op {
            Op::Load if feeder.is_expression() && !feeder.ty.is_float() && feeder.ty.bytes() >= ty.bytes() => {
                self.ssa[value].ty = ty;
            }
            Op::Add | Op::Sub | Op::Mult if ty == Ty::I32 => {
                self.ssa[value] = Inst { ty, imm: ty.narrow(feeder.imm), ..feeder };
                self.ssa[value].flags.set(Flags::NO_OVERFLOW, false);
            }
            Op::And if ty.narrow(-1) > 0 && immediate(&feeder).is_some() => self.ssa[value].imm = ty.narrow(feeder.imm),
            _ => return None,
        }
        Some(Inst::copy(value, inst.dst))
    }

    fn mask(&mut self, inst: &Inst) -> Option<Inst> {
        let mask = immediate(inst)?;
        let ty = [Ty::U8, Ty::U16, Ty::U32].into_iter().find(|ty| ty.narrow(-1) == mask)?;
        self.narrower_feeder(inst, ty)
    }

    /// If `value` is `(x >> count) & mask`, and both are private: the shift's value, the shift, and the mask.
    fn field(&mut self, value: Reg) -> Option<(Reg, Inst, i64)> {
        let and = self.private(value, &[Op::And])?;
        let shift = self.private(and.src[0], &[Op::RShift, Op::RShiftU])?;
        count(&shift).and(immediate(&and)).filter(|&mask| mask >= 0).map(|mask| (and.src[0], shift, mask))
    }

    fn shift(&mut self, inst: &Inst) -> Option<Inst> {
        let by = count(inst)?;
        if let Some(inner) = self.private(inst.src[0], &[inst.op]).filter(|inner| inner.ty == inst.ty) {
            let total = count(&inner).map(|first| first + by).filter(|&total| total < inst.ty.bits().into())?;
            return Some(Inst::immediate(inst.op, inst.ty, inner.src[0], total, inst.dst));
        }
        let (shifted, shift, mask) = self.field(inst.src[0]).filter(|_| inst.op == Op::LShift)?;
        let moved = Inst::immediate(Op::And, Ty::I64, shifted, mask << by, inst.dst);
        (shift.imm >= by && i128::from(mask) << by < 1 << 31 && self.ssa.dialect.allows(&moved)).then(|| {
            self.ssa[shifted].imm -= by;
            moved
        })
    }

    fn test_of_difference(&mut self, inst: &Inst) -> Option<Inst> {
        let against = immediate(inst).filter(|_| inst.ty == Ty::I64 && inst.cond.is_equality())?;
        if let Some((_, shift, mask)) = self.field(inst.src[0]).filter(|_| against == 0)
            && i128::from(mask) << shift.imm < 1 << 31
        {
            let masked = Inst::immediate(Op::And, Ty::I64, shift.src[0], mask << shift.imm, Reg::NONE);
            return Some(Inst { src: [self.ssa.insert_before(self.value, masked), Reg::NONE, Reg::NONE], ..*inst });
        }
        let feeder = self.private(inst.src[0], &[Op::Add, Op::Sub, Op::Xor])?;
        let word = self.ssa.dialect.word();
        let is_exact = self.ssa.widened(&feeder).bytes() >= word.bytes()
            || against == 0
                && feeder.op == Op::Sub
                && (0..2).all(|side| self.ssa.fits(self.ssa.operand_in_place(&feeder, side), feeder.ty));
        let imm = match (feeder.op, immediate(&feeder)) {
            _ if !is_exact || feeder.src[0].is_none() => return None,
            (Op::Add, Some(added)) => against.wrapping_sub(added),
            (Op::Sub, Some(taken)) => against.wrapping_add(taken),
            (Op::Xor, Some(flipped)) => against ^ flipped,
            (Op::Sub | Op::Xor, None) if against == 0 => 0,
            _ => return None,
        };
        Some(Inst { src: feeder.src, imm: word.narrow(imm), ..*inst })
    }

    fn rotation(&mut self, inst: &Inst) -> Option<Inst> {
        let halves = [self.feeder(inst.src[0])?, self.feeder(inst.src[1])?];
        let [left, right] = if halves[0].op == Op::LShift { halves } else { [halves[1], halves[0]] };
        let is_pair = (left.op, right.op, left.ty) == (Op::LShift, Op::RShiftU, right.ty)
            && count(&left)? + count(&right)? == left.ty.bits().into()
            && self.ssa.origin(left.src[0]) == self.ssa.origin(right.src[0]);
        (is_pair && inst.ty.bytes() >= left.ty.bytes())
            .then(|| Inst::immediate(Op::Rotate, left.ty, left.src[0], left.imm, inst.dst))
    }

    /// `a + -b` is `a - b`, and `a - -b` is `a + b`.
    fn negated_term(&mut self, inst: &Inst) -> Option<Inst> {
        let op = match inst.op {
            Op::Add => Op::Sub,
            Op::Sub => Op::Add,
            Op::FAdd => Op::FSub,
            _ => Op::FAdd,
        };
        [1, 0].into_iter().take(1 + usize::from(inst.op.is_commutative())).find_map(|side| {
            let negation = self.private(inst.src[side], &[if inst.ty.is_float() { Op::FNeg } else { Op::Sub }])?;
            let negated = match negation.op {
                Op::FNeg if negation.ty == inst.ty => negation.src[0],
                Op::Sub
                    if negation.src[0].is_none()
                        && negation.imm == 0
                        && self.ssa.widened(&negation).bytes() >= inst.ty.bytes() =>
                {
                    negation.src[1]
                }
                _ => return None,
            };
            Some(Inst { op, flags: Flags::NONE, src: [inst.src[1 - side], negated, Reg::NONE], ..*inst })
        })
    }

    /// A negation goes into the constant of a product or quotient, or vanishes under `fabs`.
    fn float_sign(&mut self, inst: &Inst) -> Option<Inst> {
        let flipped = |product: &Inst| eval::apply(Op::FNeg, product.ty, immediate(product)?, 0);
        let feeder =
            self.private(inst.src[0], &[Op::FNeg, Op::FMult, Op::FDiv]).filter(|feeder| feeder.ty == inst.ty)?;
        match (inst.op, feeder.op) {
            (Op::FAbs, Op::FNeg) => Some(Inst { src: feeder.src, ..*inst }),
            (Op::FMult | Op::FDiv, Op::FNeg) => Some(Inst { src: feeder.src, imm: flipped(inst)?, ..*inst }),
            (Op::FNeg, Op::FMult | Op::FDiv) => Some(Inst { imm: flipped(&feeder)?, flags: Flags::NONE, ..feeder }),
            _ => None,
        }
    }

    fn selection(&mut self, inst: &Inst) -> Option<Inst> {
        let arms = [1, 2].map(|index| self.ssa.operand(inst, index));
        let is_boolean = |operand| self.ssa.range(operand).is_within(0, 1);
        let [test, first, second] = inst.src;
        match arms {
            _ if !is_boolean(Operand::Value(test)) => {}
            [arm, Operand::Const(0)] if is_boolean(arm) => {
                return Some(Inst::binary(Op::And, Ty::I64, test, first, inst.dst));
            }
            [Operand::Const(1), arm] if is_boolean(arm) => {
                return Some(Inst::binary(Op::Or, Ty::I64, test, second, inst.dst));
            }
            _ => {}
        }
        let comparison = self.feeder(test).filter(|feeder| feeder.op == Op::Cmp && feeder.ty == Ty::I64)?;
        let compared = self.ssa.test(&comparison);
        if let Some(op) = extreme(compared.cond, [compared.a, compared.b], arms) {
            return Some(Inst::binary(op, Ty::I64, first, second, inst.dst));
        }
        match (compared.cond, immediate(&comparison)) {
            (Cond::Ne, Some(0)) => Some(Inst { src: [comparison.src[0], first, second], ..*inst }),
            (Cond::Eq, Some(0)) => Some(Inst { src: [comparison.src[0], second, first], ..*inst }),
            _ => None,
        }
    }
}
