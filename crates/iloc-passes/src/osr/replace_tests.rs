//! Linear-function test replacement.
//!
//! `i < n` becomes `f(i) < f(n)`, where `f` is the chain of operations that leads from `i` to a reduced variable. That
//! is the same test only if `f` cannot overflow, which ranges must prove. Where they can't, as when `f` adds a
//! pointer, a loop that steps by one can still test `f(i) != f(last)`: `f` need then only be one-to-one.

use super::{Operation, Reducer};
use crate::algebra::is_writable;
use iloc::{Cond, Inst, Op, Reg, RegMap, Ty};
use iloc_analysis::{Counter, Interval, Lists, LoopView, Operand, Ssa};

/// A loop's test, as it was before any reduction.
pub struct LoopTest {
    counter: Counter,
    /// The `Cmp`, `Comp` or `Branch` that reads the counter, and which operand that is.
    comparison: Reg,
    side: usize,
    /// Covers the counter and its bound.
    range: Interval,
    start: Option<Operand>,
}

pub fn find(view: LoopView, ssa: &Ssa) -> Vec<LoopTest> {
    let tests = view.cfg.order().iter().filter_map(|&block| {
        let counter = view.counter(ssa, view.loops.innermost(block)?, block)?;
        let branch = ssa.terminator(block);
        let steps = std::iter::successors(Some((branch, ssa.test(&ssa[branch]))), |&(_, test)| ssa.look_through(test));
        let (comparison, _) = steps.take(8).last()?;
        let side = (0..2).find(|&side| ssa.operand(&ssa[comparison], side) == Operand::Value(counter.tested))?;
        let starts: Vec<Operand> = view.starts(ssa, &counter).map(|start| ssa.resolve(start)).collect();
        let first = starts.iter().map(|&start| ssa.range(start)).reduce(Interval::union)?;
        let step = i128::from(counter.step);
        let reached = counter.continuing(ssa).map(|continuing| match step > 0 {
            true => Interval { low: first.low, high: first.high.max(continuing.high) + step },
            false => Interval { low: first.low.min(continuing.low) + step, high: first.high },
        });
        let unwrapped = reached.filter(|reached| reached.fits(ssa[counter.update].ty));
        let range = unwrapped
            .unwrap_or_else(|| ssa.range(Operand::Value(counter.tested)).union(first))
            .union(ssa.range(counter.bound));
        Some(LoopTest { counter, comparison, side, range, start: (starts.len() == 1).then_some(starts[0]) })
    });
    tests.collect()
}

pub fn replace(reducer: &mut Reducer, tests: &[LoopTest]) {
    let needed = reducer.ssa.needed();
    let reductions = Lists::group(reducer.ssa.value_count(), &reducer.reductions);
    let mut replaced = Vec::new();
    for test in tests {
        let original = reducer.ssa[test.comparison];
        let mut chains = Vec::new();
        collect_chains(test.counter.phi, &reductions, &needed, &mut Vec::new(), &mut chains);
        // An order-preserving chain needs less in front of the loop.
        let ordered = chains.iter().find_map(|chain| ordered_test(reducer, test, chain));
        if let Some(better) = ordered.or_else(|| chains.iter().find_map(|chain| equality_test(reducer, test, chain))) {
            original.uses().for_each(|input| reducer.ssa.release(input));
            reducer.ssa[test.comparison] = better;
            replaced.push((test, original));
        }
    }
    // The new bound is a loss unless the old variable dies.
    let needed = reducer.ssa.needed();
    for (test, original) in replaced.into_iter().filter(|(test, _)| needed[test.counter.phi]) {
        reducer.ssa[test.comparison] = original;
    }
}

/// The chains of reductions from `variable` to one that stays.
fn collect_chains(
    variable: Reg,
    reductions: &Lists<(Operation, Reg)>,
    needed: &RegMap<bool>,
    path: &mut Vec<Operation>,
    chains: &mut Vec<Vec<Operation>>,
) {
    for &(operation, reduced) in reductions.of(variable.index()) {
        if chains.len() < 8
            && path.len() < 8
            && (operation.op != Op::Mult || operation.constant.constant().is_some_and(|factor| factor != 0))
        {
            path.push(operation);
            chains.extend(needed[reduced].then(|| path.clone()));
            collect_chains(reduced, reductions, needed, path, chains);
            path.pop();
        }
    }
}

fn factors(chain: &[Operation]) -> impl Iterator<Item = i64> {
    chain.iter().filter(|operation| operation.op == Op::Mult).filter_map(|operation| operation.constant.constant())
}

fn ordered_test(reducer: &mut Reducer, test: &LoopTest, chain: &[Operation]) -> Option<Inst> {
    let mut range = test.range;
    for operation in chain {
        range = Some(range.apply(operation.op, reducer.ssa.range(operation.constant)))
            .filter(|range| range.fits(operation.ty))?;
    }
    let comparison = reducer.ssa[test.comparison];
    let reverses = factors(chain).filter(|&factor| factor < 0).count() % 2 == 1;
    let is_signed = !comparison.cond.is_unsigned();
    (is_signed || test.range.low >= 0 && range.low >= 0).then_some(())?;
    rewrite(reducer, test, chain, test.counter.bound, comparison.cond, (test.side == 1) != reverses)
}

fn equality_test(reducer: &mut Reducer, test: &LoopTest, chain: &[Operation]) -> Option<Inst> {
    let (Counter { cond, step, bound, .. }, comparison) = (test.counter, reducer.ssa[test.comparison]);
    let span = factors(chain)
        .try_fold(test.range.high - test.range.low + 3, |span, factor| span.checked_mul(i128::from(factor).abs()))?;
    let word = reducer.ssa.dialect.word();
    let is_exact = chain.iter().all(|operation| operation.ty == word);
    (is_exact && span < 1 << word.bits() && comparison.op != Op::Comp).then_some(())?;
    let header = reducer.ssa.block_of(test.counter.phi);
    let plus = |reducer: &mut Reducer, value, by| {
        reducer.evaluate(value, Operation { op: Op::Add, ty: word, constant: Operand::Const(by) }, header)
    };
    let (extreme, past) = match (cond, step) {
        (Cond::Ne | Cond::Eq, _) => return rewrite(reducer, test, chain, bound, comparison.cond, false),
        (Cond::Lt, 1) => (Op::Max, 0),
        (Cond::Le, 1) => (Op::Max, 1),
        (Cond::Gt, -1) => (Op::Min, 0),
        (Cond::Ge, -1) => (Op::Min, -1),
        _ => return None,
    };
    // The loop stops at its bound, or at once if it starts beyond it.
    let start = reducer.region_constant(test.start?, header)?;
    let stays_in_word = Interval { low: test.range.low - 1, high: test.range.high + 1 }.fits(word);
    let is_constant = start.constant().is_some() && bound.constant().is_some();
    (stays_in_word && (is_constant || word == Ty::I64)).then_some(())?;
    let first = plus(reducer, start, if test.counter.tested == test.counter.phi { 0 } else { step });
    let bound = plus(reducer, bound, past);
    let last = reducer.evaluate(bound, Operation { op: extreme, ty: Ty::I64, constant: first }, header);
    let means_continue = cond == if test.side == 0 { comparison.cond } else { comparison.cond.swapped() };
    rewrite(reducer, test, chain, last, if means_continue { Cond::Ne } else { Cond::Eq }, false)
}

/// The comparison with both sides put through `chain`: the counter first, unless `exchanged`.
fn rewrite(
    reducer: &mut Reducer,
    test: &LoopTest,
    chain: &[Operation],
    mut bound: Operand,
    cond: Cond,
    exchanged: bool,
) -> Option<Inst> {
    let comparison = reducer.ssa[test.comparison];
    let header = reducer.ssa.block_of(test.counter.phi);
    let mut counter = comparison.src[test.side];
    reducer.induction(counter).filter(|induction| induction.header == header)?;
    for &operation in chain {
        counter = reducer.reduce(counter, operation);
        bound = reducer.evaluate(bound, operation, header);
    }
    let (cond, operands) = match (exchanged, comparison.op) {
        (true, Op::Comp) => (cond, [bound, Operand::Value(counter)]),
        (true, _) => (cond.swapped(), [Operand::Value(counter), bound]),
        (false, _) => (cond, [Operand::Value(counter), bound]),
    };
    let front = reducer.front_of(header);
    let better = reducer.ssa.with_operands(front, Inst { cond, ..comparison }, operands[0], operands[1]);
    is_writable(reducer.ssa.dialect, &better).then_some(better)
}
