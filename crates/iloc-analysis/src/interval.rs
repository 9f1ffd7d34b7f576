//! Intervals of integers.

use iloc::{Cond, Op, Ty};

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
