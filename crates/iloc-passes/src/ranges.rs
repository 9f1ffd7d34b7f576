//! Range-based removal of tests, extensions and masks.
//!
//! Source: Patterson, "Accurate Static Branch Prediction by Value Range Propagation" (1995); the analysis is
//! [`Ranges`].
//!
//! With the range of each operand where it is read, fold the tests that can go only one way, and the extensions, masks
//! and extremes that change nothing. Arithmetic that cannot overflow gets the flag that says so, which lets `osr` and
//! `peephole` treat an unsigned 32-bit subscript as a 64-bit one.

use crate::View;
use crate::algebra::load_constant;
use iloc::{BlockId, Cond, Dialect, Flags, Inst, Op, Procedure, Reg, Ty, eval};
use iloc_analysis::{Interval, Memory, Operand, Ranges, Ssa};

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (cfg, dominators, ssa) = view.analyze(procedure, Memory::Ignored);
    let ranges = Ranges::new(procedure, &cfg, &dominators, &ssa);
    let mut changed = false;
    for block in procedure.block_ids() {
        let place = Place { ssa: &ssa, ranges: &ranges, block };
        for (inst, value) in procedure[block].insts.iter_mut().zip(ssa.insts_of(block)) {
            if let Some(better) = place.improved(inst, value).filter(|better| view.dialect.allows(better)) {
                *inst = better;
                changed = true;
            }
        }
        let last = &ssa[ssa.terminator(block)];
        let taken = match last.op {
            Op::Branch => place.decide(last).map(|holds| usize::from(!holds)),
            Op::Switch => place.operand(last, 0).constant().map(|case| procedure[block].case(case)),
            _ => None,
        };
        if let Some(slot) = taken {
            procedure.fold_branch(block, procedure[block].succs[slot].to);
            changed = true;
        }
    }
    changed
}

struct Place<'a> {
    ssa: &'a Ssa,
    ranges: &'a Ranges<'a>,
    block: BlockId,
}

impl Place<'_> {
    fn operand(&self, node: &Inst, index: usize) -> Interval {
        self.ranges.at(Operand::of(node, index), self.block)
    }

    fn decide(&self, node: &Inst) -> Option<bool> {
        [self.ssa.test(node), self.ssa.deepest_test(node)].into_iter().find_map(|test| {
            let [a, b] = [test.a, test.b].map(|side| self.ranges.at(side, self.block));
            let is_integer = test.ty == Ty::I64 && !a.is_empty() && !b.is_empty();
            let by_range = is_integer.then(|| a.decide(test.cond, b)).flatten();
            by_range.or_else(|| test.follows_from(self.ranges.facts.at(self.block).map(|(_, fact)| fact)))
        })
    }

    fn improved(&self, inst: &Inst, value: Reg) -> Option<Inst> {
        let (node, dialect) = (&self.ssa[value], self.ssa.dialect);
        if inst.op == Op::Cmp {
            return self.decide(node).map(|holds| load_constant(inst, eval::truth(inst, holds), dialect));
        }
        if !inst.is_expression() || inst.ty.is_float() || inst.uses().next().is_none() || inst.op == Op::Copy {
            return None;
        }
        let (a, b) = (self.operand(node, 0), self.operand(node, 1));
        if a.is_empty() || b.is_empty() {
            return None;
        }
        if let Some(constant) = self.ranges.at(Operand::Value(value), self.block).constant() {
            return Some(load_constant(inst, constant, dialect));
        }
        let side = |index: usize| inst.src[index].is_some().then(|| Inst::copy(inst.src[index], inst.dst));
        let is_natural = a.low >= 0 && a.fits(inst.ty);
        let chooses = |cond| a.decide(cond, b).and_then(|first| side(usize::from(!first)));
        match inst.op {
            Op::Extend if a.fits(inst.ty) => side(0),
            Op::Abs if is_natural => side(0),
            Op::And if a.low >= 0 && b.constant().is_some_and(|mask| a.high < 1 << mask.trailing_ones()) => side(0),
            Op::Mod | Op::ModU if is_natural && b.fits(inst.ty) && a.high < b.low => side(0),
            Op::Min => chooses(Cond::Le),
            Op::Max => chooses(Cond::Ge),
            Op::MinU => chooses(Cond::LeU),
            Op::MaxU => chooses(Cond::GeU),
            Op::Select => a.decide(Cond::Ne, Interval::point(0)).and_then(|holds| side(if holds { 1 } else { 2 })),
            Op::Add | Op::Sub | Op::Mult | Op::LShift if dialect == Dialect::Native && inst.ty == Ty::I32 => {
                let exact = match inst.op {
                    Op::LShift => {
                        a.apply(Op::Mult, Interval::point(1 << b.constant().filter(|n| (0..32).contains(n))?))
                    }
                    op => a.apply(op, b),
                };
                (exact.fits(Ty::I32) && !inst.flags.has(Flags::NO_OVERFLOW)).then(|| inst.with(Flags::NO_OVERFLOW))
            }
            _ => None,
        }
    }
}
