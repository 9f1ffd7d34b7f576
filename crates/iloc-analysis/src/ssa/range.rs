//! Bounds on a register's value, from the few operations that lead to it.

use crate::{Interval, Operand, Ssa};
use iloc::{Flags, Inst, Op, Reg, SymKind, Ty, eval};

impl Ssa {
    pub fn range(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::point(constant),
            Operand::Value(value) => self.range_within(value, 3),
        }
    }

    /// Whether narrowing `operand` to `ty` leaves it as it is.
    #[inline]
    pub fn fits(&self, operand: Operand, ty: Ty) -> bool {
        ty.bytes() == 8 || ty == self.dialect.word() || self.range(operand).fits(ty)
    }

    fn range_within(&self, value: Reg, depth: u32) -> Interval {
        let value = self.origin(value);
        let any = Interval::of_type(self.dialect.word());
        let of_value = |value: Reg| if depth == 0 { any } else { self.range_within(value, depth - 1) };
        if self[value].op == Op::Phi && self.phi_args(value).len() <= 4 {
            return self.phi_args(value).iter().map(|&arg| of_value(arg)).reduce(Interval::union).unwrap_or(any);
        }
        self.range_of(&self[value], of_value)
    }

    /// The range of what `node` computes, given those of the values that it reads, none of which is empty.
    #[inline]
    pub fn range_of(&self, node: &Inst, of_value: impl Fn(Reg) -> Interval) -> Interval {
        let any = Interval::of_type(self.dialect.word());
        let of = |index: usize| {
            if node.src[index].is_none() { Interval::point(node.imm) } else { of_value(node.src[index]) }
        };
        let by_type = if node.ty.bytes() == 8 { any } else { Interval::of_type(node.ty) };
        let narrowed = |range: Interval| if range.fits(node.ty) { range } else { by_type };
        let count = || of(1).constant().filter(|count| (0..node.ty.bits() as i64).contains(count));
        let arithmetic = |exact: Interval| match exact.intersection(by_type) {
            promised if node.flags.has(Flags::NO_OVERFLOW) && !promised.is_empty() => promised,
            _ => narrowed(exact),
        };
        match node.op {
            Op::Const => Interval::point(node.imm),
            // No address space that ACME runs in is larger, and only a library's symbol can be null.
            Op::Address if self.dialect.word() == Ty::I64 && node.imm.unsigned_abs() < 1 << 56 => {
                let lowest = i64::from(!matches!(node.sym.kind(), SymKind::Extern(_)));
                Interval::new(node.imm + lowest, node.imm + (1 << 57))
            }
            Op::Copy => of(0),
            Op::Extend => narrowed(of(0)),
            Op::Cmp => Interval::point(0).union(Interval::point(eval::truth(node, true))),
            Op::Comp => Interval::new(0, 2),
            Op::LogicalAnd | Op::LogicalOr => Interval::new(0, 1),
            Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => Interval::new(0, node.ty.bits().into()),
            Op::FloatToInt => Interval::of_type(Ty::I32),
            Op::FloatToLong | Op::FloatToULong | Op::Read => any,
            Op::Add | Op::Sub | Op::Mult => arithmetic(of(0).apply(node.op, of(1))),
            Op::LShift => match count().filter(|&count| count < 63) {
                Some(count) => arithmetic(of(0).apply(Op::Mult, Interval::point(1 << count))),
                None => by_type,
            },
            Op::RShift | Op::RShiftU => match (narrowed(of(0)), count()) {
                (a, Some(1..)) if node.op == Op::RShiftU && a.low < 0 => {
                    Interval { low: 0, high: ((1 << node.ty.bits()) - 1) >> count().unwrap_or(0) }
                }
                (a, _) if node.op == Op::RShiftU && a.low < 0 => by_type,
                (a, Some(count)) => Interval { low: a.low >> count, high: a.high >> count },
                (a, None) => a.union(Interval::point(0)),
            },
            Op::Div | Op::Mod | Op::DivU | Op::ModU => {
                let (a, b) = (narrowed(of(0)), narrowed(of(1)));
                match node.op {
                    _ if b.low < 0 || b.high == 0 => by_type,
                    Op::ModU => Interval { low: 0, high: b.high - 1 },
                    Op::Mod => Interval { low: a.low.clamp(1 - b.high, 0), high: a.high.clamp(0, b.high - 1) },
                    Op::DivU if a.low < 0 => by_type,
                    _ => Interval { low: a.low.min(0) / b.low.max(1), high: a.high.max(0) / b.low.max(1) },
                }
            }
            Op::Abs => {
                let a = narrowed(of(0));
                narrowed(Interval { low: 0, high: a.high.max(-a.low) })
            }
            Op::And | Op::Or | Op::Xor => {
                let (a, b) = (of(0), of(1));
                let mask =
                    [a, b].into_iter().filter(|side| node.op == Op::And && side.low >= 0).map(|side| side.high).min();
                let both = a.union(b);
                let ones = ((both.high.max(!both.low) + 1) as u128).next_power_of_two() as i128 - 1;
                Interval { low: if both.low >= 0 || mask.is_some() { 0 } else { !ones }, high: mask.unwrap_or(ones) }
            }
            Op::Min | Op::Max => {
                let (a, b, pick) = (of(0), of(1), if node.op == Op::Min { i128::min } else { i128::max });
                Interval { low: pick(a.low, b.low), high: pick(a.high, b.high) }
            }
            Op::MinU | Op::MaxU => of(0).union(of(1)),
            Op::Select => of(1).union(of(2)),
            _ => by_type,
        }
    }
}
