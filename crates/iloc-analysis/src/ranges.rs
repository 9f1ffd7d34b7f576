//! The range of every integer value, narrowed at each use by the branches above it.
//!
//! Source: Cousot and Cousot, "Abstract Interpretation" (1977), sections 9.2 to 9.4, on SSA form.
//!
//! Start with every range empty, and sweep until none grows. A phi that keeps growing is widened to the next of a few
//! limits, so this ends. Two more sweeps then win back the bounds that loop tests give.

use crate::{Cfg, Dominators, Facts, Interval, Lists, Operand, Ssa, Test, edge_facts};
use iloc::{BlockId, Op, Procedure, Reg, Ty};

const NOTHING: Interval = Interval { low: i128::MAX, high: i128::MIN };
/// After this many sweeps, each phi is taken to hold anything.
const MOST_SWEEPS: u32 = 24;
const LOWS: [i64; 5] = [1, 0, -1, i32::MIN as i64, i64::MIN];
const HIGHS: [i64; 4] = [i32::MAX as i64 - 1, i32::MAX as i64, i64::MAX - 1, i64::MAX];

pub struct Ranges<'a> {
    ssa: &'a Ssa,
    cfg: &'a Cfg,
    pub facts: Facts,
    is_tested: Vec<bool>,
    /// By edge into a block with phis.
    edge_facts: Lists<Test>,
    ranges: Vec<Interval>,
}

impl<'a> Ranges<'a> {
    pub fn new(procedure: &Procedure, cfg: &'a Cfg, dominators: &Dominators, ssa: &'a Ssa) -> Ranges<'a> {
        let facts = Facts::of_every_branch(procedure, cfg, dominators, ssa);
        let mut on_edges = Vec::new();
        for &block in cfg.order().iter().filter(|&&block| ssa.phis_of(block).next().is_some()) {
            for (edge, pred) in cfg.edges_into(block).zip(cfg.preds(block)) {
                edge_facts(procedure, ssa, pred.block, pred.slot, &mut |test| on_edges.push((edge as u32, test)));
            }
        }
        let mut ranges = Ranges {
            ssa,
            cfg,
            is_tested: facts.mentioned(ssa, |test| test.ty == Ty::I64),
            facts,
            edge_facts: Lists::group(cfg.edge_count(), &on_edges),
            ranges: vec![NOTHING; ssa.value_count()],
        };
        ranges.ranges[Ssa::UNSET.index()] = Interval::point(0);
        let any = Interval::of_type(ssa.dialect.word());
        let mut sweeps = 0;
        while ranges.sweep(|is_at_cycle, old, new| match old.union(new) {
            _ if sweeps >= MOST_SWEEPS && is_at_cycle => any,
            grown if is_at_cycle && !old.is_empty() => widened(old, grown).intersection(any),
            grown => grown,
        }) {
            sweeps += 1;
        }
        // Two sweeps win back most of what widening gave away.
        let narrowed = |_, old: Interval, new| old.intersection(new);
        if ranges.sweep(narrowed) {
            ranges.sweep(narrowed);
        }
        ranges
    }

    /// Recomputes every range, and lets `merge` choose between old and new. Returns whether another may change any.
    fn sweep(&mut self, merge: impl Fn(bool, Interval, Interval) -> Interval) -> bool {
        let (ssa, cfg) = (self.ssa, self.cfg);
        let (mut changed, mut has_cycles) = (false, false);
        for &block in cfg.order() {
            let is_reentered = cfg.is_reentered(block);
            has_cycles |= is_reentered;
            for value in ssa.nodes_of(block).filter(|&value| ssa[value].dst.is_some()) {
                let (node, old) = (&ssa[value], self.ranges[value.index()]);
                let found = match node.op {
                    Op::Phi => self.merged(value, block),
                    _ if node.uses().any(|input| self.ranges[input.index()].is_empty()) => NOTHING,
                    _ => ssa.range_of(node, |input| self.at(Operand::Value(input), block)),
                };
                let new = merge(is_reentered && node.op == Op::Phi, old, found);
                // Only code that never runs can lose its whole range.
                if new != old && !new.is_empty() {
                    self.ranges[value.index()] = new;
                    changed = true;
                }
            }
        }
        changed && has_cycles
    }

    fn merged(&self, phi: Reg, block: BlockId) -> Interval {
        let edges = self.cfg.edges_into(block).zip(self.cfg.preds(block)).zip(self.ssa.phi_args(phi));
        let arriving = edges.map(|((edge, pred), &arg)| {
            self.narrowed(arg, self.at(Operand::Value(arg), pred.block), self.edge_facts.of(edge).iter().copied())
        });
        arriving.filter(|range| !range.is_empty()).fold(NOTHING, Interval::union)
    }

    fn narrowed(&self, value: Reg, range: Interval, facts: impl Iterator<Item = Test>) -> Interval {
        let subject = Operand::Value(self.ssa.origin(value));
        let about = facts.filter(|fact| fact.ty == Ty::I64 && (fact.a == subject || fact.b == subject));
        about.map(|fact| if fact.a == subject { fact } else { fact.swapped() }).fold(range, |range, fact| {
            let other = self.anywhere(fact.b);
            if range.is_empty() || other.is_empty() { NOTHING } else { range.restricted(fact.cond, other) }
        })
    }

    fn anywhere(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::point(constant),
            Operand::Value(value) => self.ranges[value.index()],
        }
    }

    /// The range of `operand` when it is read in `block`.
    pub fn at(&self, operand: Operand, block: BlockId) -> Interval {
        let range = self.anywhere(operand);
        match operand.value().filter(|&value| self.is_tested.get(self.ssa.origin(value).index()) == Some(&true)) {
            None => range,
            // Where the facts contradict each other nothing runs, so any answer will do.
            Some(value) => Some(self.narrowed(value, range, self.facts.at(block).map(|(_, fact)| fact)))
                .filter(|narrowed| !narrowed.is_empty())
                .unwrap_or(Interval { high: range.low.min(range.high), ..range }),
        }
    }
}

fn widened(old: Interval, grown: Interval) -> Interval {
    let low = LOWS.into_iter().map(i128::from).find(|&limit| limit <= grown.low).filter(|_| grown.low < old.low);
    let high = HIGHS.into_iter().map(i128::from).find(|&limit| limit >= grown.high).filter(|_| grown.high > old.high);
    Interval { low: low.unwrap_or(grown.low), high: high.unwrap_or(grown.high) }
}
