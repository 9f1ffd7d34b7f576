//! Loops that count: a variable moves by a constant on every trip, and a test of it can leave.

use crate::{Cfg, Dominators, Interval, LoopId, Loops, Operand, Ssa};
use iloc::{BlockId, Cond, Flags, Inst, Op, Procedure, Reg, Sym, Ty};

/// A loop goes on past one of its exits only while `tested cond bound`.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Reg,
    /// `phi + step`, which is the phi's next value.
    pub update: Reg,
    pub step: i64,
    /// The phi or the update.
    pub tested: Reg,
    pub cond: Cond,
    /// The same on every trip.
    pub bound: Operand,
}

/// The analyses that finding counters needs.
#[derive(Clone, Copy)]
pub struct LoopView<'a> {
    pub procedure: &'a Procedure,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
}

impl LoopView<'_> {
    /// The counter that the branch ending `block` tests, if it does so on every trip of loop `id`.
    pub fn counter(&self, ssa: &Ssa, id: LoopId, block: BlockId) -> Option<Counter> {
        let branch = &ssa[ssa.terminator(block)];
        let stays = |slot: usize| self.loops.contains(id, self.procedure[block].succs[slot].to);
        if branch.op != Op::Branch || stays(0) == stays(1) {
            return None;
        }
        let header = self.loops.all()[id].header;
        let latches =
            self.cfg.preds(header).iter().enumerate().filter(|(_, pred)| self.dominators.dominates(header, pred.block));
        let test = if stays(0) { ssa.deepest_test(branch) } else { ssa.deepest_test(branch).negated() };
        [test, test.swapped()].into_iter().filter(|test| test.ty == Ty::I64).find_map(|test| {
            let tested = test.a.value()?;
            let phi = if ssa[tested].op == Op::Phi { tested } else { stepped(ssa, tested)?.0 };
            let varies = test.b.value().is_some_and(|bound| self.loops.contains(id, ssa.block_of(bound)));
            if ssa[phi].op != Op::Phi || ssa.block_of(phi) != header || varies {
                return None;
            }
            let next = |index: usize| ssa.origin(ssa.phi_args(phi)[index]);
            let update = next(latches.clone().next()?.0);
            let (from, step) = stepped(ssa, update)?;
            let every_trip = latches
                .clone()
                .all(|(index, latch)| next(index) == update && self.dominators.dominates(block, latch.block));
            let counts = from == phi && step != 0 && every_trip && (tested == phi || tested == update);
            counts.then_some(Counter { phi, update, step, tested, cond: test.cond, bound: test.b })
        })
    }

    /// How often the header runs, if the counter is tested at the end of each trip, and start and bound lie a known
    /// distance apart.
    pub fn trip_count(&self, ssa: &Ssa, counter: &Counter) -> Option<u64> {
        let mut starts = self.starts(ssa, counter).map(|start| ssa.displacement(ssa.resolve(start)));
        let (start, bound) = (starts.next()?, ssa.displacement(counter.bound));
        let (update, step) = (&ssa[counter.update], i128::from(counter.step));
        let first = i128::from(start.1) + if counter.tested == counter.phi { 0 } else { step };
        let (distance, stride) = ((i128::from(bound.1) - first) * step.signum(), step.abs());
        let is_plain = start.0 == Base::Zero;
        let is_natural = is_plain && first >= 0 && i128::from(bound.1) >= stride;
        let passes = match (counter.cond, step > 0) {
            _ if start.0 != bound.0 || starts.any(|other| other != start) => return None,
            (Cond::Ne, _) if distance >= 0 && distance % stride == 0 => distance / stride,
            (cond, _) if cond.is_unsigned() && !is_natural => return None,
            (Cond::Lt | Cond::LtU, true) | (Cond::Gt | Cond::GtU, false) if is_plain => {
                (distance + stride - 1).div_euclid(stride).max(0)
            }
            (Cond::Le | Cond::LeU, true) | (Cond::Ge | Cond::GeU, false) if is_plain => {
                (distance.div_euclid(stride) + 1).max(0)
            }
            _ => return None,
        };
        let last = first + passes * step;
        let reached = Interval::point(start.1).union(Interval { low: last, high: last });
        let is_wide = ssa.widened(update) == ssa.dialect.word();
        (reached.fits(update.ty) && (is_plain || is_wide)).then(|| u64::try_from(passes + 1).ok()).flatten()
    }

    /// The values that the counter's phi has on entering its loop.
    pub fn starts<'s>(&'s self, ssa: &'s Ssa, counter: &Counter) -> impl Iterator<Item = Reg> + use<'s> {
        let header = ssa.block_of(counter.phi);
        let edges = self.cfg.preds(header).iter().zip(ssa.phi_args(counter.phi));
        edges.filter(move |(pred, _)| !self.dominators.dominates(header, pred.block)).map(|(_, &start)| start)
    }
}

/// What a value lies at a constant distance from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Zero,
    Symbol(Sym),
    Value(Reg),
}

impl Ssa {
    /// `operand` as a base plus a constant, in the arithmetic of the dialect's word.
    pub fn displacement(&self, operand: Operand) -> (Base, i64) {
        let (mut value, word) = match operand {
            Operand::Const(constant) => return (Base::Zero, constant),
            Operand::Value(value) => (value, self.dialect.word()),
        };
        let mut offset = 0i64;
        for _ in 0..8 {
            let Some((from, step)) = stepped(self, value).filter(|_| self.widened(&self[value]) == word) else { break };
            (value, offset) = (from, word.narrow(offset.wrapping_add(step)));
        }
        match self[value] {
            Inst { op: Op::Address, sym, imm, .. } => (Base::Symbol(sym), word.narrow(offset.wrapping_add(imm))),
            _ => (Base::Value(value), offset),
        }
    }
}

/// If `value` is another plus a constant: the two.
fn stepped(ssa: &Ssa, value: Reg) -> Option<(Reg, i64)> {
    let node = &ssa[value];
    if !matches!(node.op, Op::Add | Op::Sub) {
        return None;
    }
    let (from, step) = match (node.op, ssa.operand(node, 0), ssa.operand(node, 1)) {
        (Op::Add, Operand::Value(from), Operand::Const(step))
        | (Op::Add, Operand::Const(step), Operand::Value(from)) => (from, step),
        (Op::Sub, Operand::Value(from), Operand::Const(step)) => (from, step.checked_neg()?),
        _ => return None,
    };
    (node.ty.narrow(step) == step).then_some((from, step))
}

impl Counter {
    /// The values for which the loop goes on, as far as the side that the counter moves toward; `None` if the test
    /// does not limit that side.
    pub fn continuing(&self, ssa: &Ssa) -> Option<Interval> {
        let bound = ssa.range(self.bound);
        let all = Interval::of_type(Ty::I64);
        Some(match (self.cond, self.step > 0) {
            (Cond::Lt, true) => Interval { high: bound.high - 1, ..all },
            (Cond::Le, true) => Interval { high: bound.high, ..all },
            (Cond::Gt, false) => Interval { low: bound.low + 1, ..all },
            (Cond::Ge, false) => Interval { low: bound.low, ..all },
            _ => return None,
        })
    }

    /// Whether the test must fail in the end.
    pub fn is_finite(&self, ssa: &Ssa) -> bool {
        let update = &ssa[self.update];
        let (limits, step) = (Interval::of_type(update.ty), i128::from(self.step));
        match self.continuing(ssa) {
            Some(_) if update.flags.has(Flags::NO_OVERFLOW) => true,
            Some(range) if step > 0 => range.high + step <= limits.high,
            Some(range) => range.low + step >= limits.low,
            // An odd step visits every value of the type.
            None => {
                let stops_at_bound = matches!(self.cond, Cond::Ne | Cond::Lt | Cond::Gt | Cond::LtU | Cond::GtU);
                stops_at_bound && step % 2 != 0 && ssa.fits(self.bound, update.ty)
            }
        }
    }
}
