//! Bounds on a register's value, from the few operations that lead to it.

use crate::{Operand, Ssa};
use iloc::{Cond, Flags, Inst, Op, Reg, SymKind, Ty, eval};

/// An inclusive range of signed values, wide enough that arithmetic on it shows overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i64, high: i64) -> Interval {
        Interval { low: low.into(), high: high.into() }
    }

    pub fn point(value: i64) -> Interval {
        Interval::new(value, value)
    }

    /// The registers that a value of this type can be.
    pub fn of_type(ty: Ty) -> Interval {
        let all_ones = ty.narrow(-1);
        let sign = -1 << (ty.bits() - 1);
        if all_ones < 0 { Interval::new(sign, !sign) } else { Interval::new(0, all_ones) }
    }

    pub fn fits(self, ty: Ty) -> bool {
        self.union(Interval::of_type(ty)) == Interval::of_type(ty)
    }

    pub fn is_within(self, low: i64, high: i64) -> bool {
        self.low >= low.into() && self.high <= high.into()
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low as i64)
    }

    /// The true results of `Add`, `Sub` or `Mult`, for operands that fit in 64 bits.
    pub fn apply(self, op: Op, other: Interval) -> Interval {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let results = corners.map(|(a, b)| match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            _ => a * b,
        });
        Interval {
            low: results.into_iter().fold(i128::MAX, i128::min),
            high: results.into_iter().fold(i128::MIN, i128::max),
        }
    }

    /// The part for which `x cond y` can hold, with `y` somewhere in `other`.
    pub fn restricted(self, cond: Cond, other: Interval) -> Interval {
        let (low, high) = match cond {
            Cond::Eq => (other.low, other.high),
            Cond::Ne if other.low == other.high => {
                (self.low + i128::from(self.low == other.low), self.high - i128::from(self.high == other.low))
            }
            Cond::Lt => (self.low, other.high - 1),
            Cond::Le => (self.low, other.high),
            Cond::Gt => (other.low + 1, self.high),
            Cond::Ge => (other.low, self.high),
            Cond::LtU if other.low >= 0 => (0, other.high - 1),
            Cond::LeU if other.low >= 0 => (0, other.high),
            Cond::GtU if other.low >= 0 && self.low >= 0 => (other.low + 1, self.high),
            Cond::GeU if other.low >= 0 && self.low >= 0 => (other.low, self.high),
            _ => return self,
        };
        self.intersection(Interval { low, high })
    }

    /// Whether `x cond y` holds, if that is the same throughout.
    pub fn decide(self, cond: Cond, other: Interval) -> Option<bool> {
        let impossible = |cond| self.restricted(cond, other).is_empty();
        if impossible(cond) { Some(false) } else { impossible(cond.negated(Ty::I64)).then_some(true) }
    }
}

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
