//! Comparisons, seen through the operations that compute them.

use super::{Operand, Ssa};
use iloc::{Cond, Inst, Op, Reg, Ty, eval};

/// The claim `a cond b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub cond: Cond,
    pub ty: Ty,
    pub a: Operand,
    pub b: Operand,
}

impl Test {
    pub fn negated(self) -> Test {
        Test { cond: self.cond.negated(self.ty), ..self }
    }

    pub fn swapped(self) -> Test {
        Test { cond: self.cond.swapped(), a: self.b, b: self.a, ..self }
    }

    /// The same claim, with a constant on the right if there is one.
    pub fn constant_last(self) -> Test {
        if self.a.constant().is_some() { self.swapped() } else { self }
    }
}

impl Ssa {
    /// What a `Cmp` or `Branch` tests.
    pub fn test(&self, inst: &Inst) -> Test {
        Test { cond: inst.cond, ty: inst.ty, a: self.operand(inst, 0), b: self.operand(inst, 1) }.constant_last()
    }

    /// If `test` only examines the outcome of an earlier comparison: that node, and an equal test of its operands.
    pub fn look_through(&self, test: Test) -> Option<(Reg, Test)> {
        let (value, constant) = (test.a.value()?, test.b.constant()?);
        let inner = &self[value];
        let holds = |outcome: i64| eval::compare(test.cond, test.ty, outcome, constant);
        let cond = match inner.op {
            Op::Cmp => match (holds(eval::truth(inner, true)), holds(0)) {
                (true, false) => inner.cond,
                (false, true) => inner.cond.negated(inner.ty),
                _ => return None,
            },
            Op::Comp => eval::condition_of_order(inner.ty, holds)?,
            _ => return None,
        };
        Some((value, self.test(&Inst { cond, ..*inner })))
    }

    /// What a `Cmp` or `Branch` tests in the end.
    pub fn deepest_test(&self, inst: &Inst) -> Test {
        let steps = std::iter::successors(Some(self.test(inst)), |&test| Some(self.look_through(test)?.1));
        steps.take(8).last().expect("the first step is there")
    }
}
