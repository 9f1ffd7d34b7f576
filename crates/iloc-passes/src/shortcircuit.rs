//! Short-circuit evaluation of tests.
//!
//! Source: Cooper and Torczon, *Engineering a Compiler*, section 7.4.
//!
//! Fortran, Pascal and LLVM compute both sides of `a and b`, and branch on the result. Branch on one side instead, and
//! on the other only if it still matters. `peephole` can then fuse each comparison with its branch, or `sink` can move
//! the second out of the way.

use crate::View;
use iloc::{Block, BlockId, Cond, Inst, Op, Procedure, Reg};
use iloc_analysis::{Memory, Operand, Ssa};

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (_, _, ssa) = view.analyze(procedure, Memory::Ignored);
    let (users, mut changed) = (ssa.users(), false);
    for block in procedure.block_ids() {
        let branch = ssa[ssa.terminator(block)];
        if !branch.tests_zero() || !branch.cond.is_equality() {
            continue;
        }
        let insts = procedure[block].insts.clone();
        let place =
            |value: Reg| value.index().checked_sub(ssa.first_inst(block).index()).filter(|&at| at < insts.len());
        let mut pending = vec![(block, branch.src[0])];
        while let Some((tester, value)) = pending.pop() {
            let Some(at) = place(value).filter(|_| users.of(value.index()).len() == 1) else { continue };
            let Some((is_and, sides)) = connective(&ssa, &ssa[value]) else { continue };
            let registers = sides.map(|side| insts[at].src[side]);
            let is_overwritten = insts[at..].iter().any(|inst| registers.contains(&inst.dst));
            if !is_overwritten {
                let second = split(procedure, tester, is_and, registers);
                pending.extend([tester, second].into_iter().zip(sides.map(|side| ssa[value].src[side])));
                changed = true;
            }
        }
    }
    if changed {
        // The profile knows only what both sides came to.
        procedure.clear_profile();
    }
    changed
}

/// If `node` is zero just when either or both of two operands are: whether it is "either", and the two.
fn connective(ssa: &Ssa, node: &Inst) -> Option<(bool, [usize; 2])> {
    let within = |low, high| (0..2).all(|side| ssa.range(ssa.operand(node, side)).is_within(low, high));
    let (is_and, sides) = match (node.op, ssa.operand(node, 1), ssa.operand(node, 2)) {
        _ if node.uses().count() < 2 => return None,
        (Op::LogicalAnd, ..) | (Op::Select, _, Operand::Const(0)) => (true, [0, 1]),
        (Op::And, ..) if within(0, 1) || within(-1, 0) => (true, [0, 1]),
        (Op::Or | Op::LogicalOr, ..) => (false, [0, 1]),
        (Op::Select, Operand::Const(truth), _) if truth != 0 => (false, [0, 2]),
        _ => return None,
    };
    let is_test = |&side: &usize| {
        matches!(ssa[node.src[side]].op, Op::Cmp | Op::And | Op::Or | Op::LogicalAnd | Op::LogicalOr | Op::Select)
    };
    sides.iter().any(is_test).then_some((is_and, sides))
}

/// Makes `block` test the first register, and returns a new block that tests the second.
fn split(procedure: &mut Procedure, block: BlockId, is_and: bool, [first, second]: [Reg; 2]) -> BlockId {
    let branch = *procedure[block].terminator();
    // The edge that the first side can decide by itself gets half of its weight from each.
    let decided = usize::from(is_and == (branch.cond == Cond::Ne));
    let half = procedure[block].succs[decided].weight.div_ceil(2);
    procedure[block].succs[decided].weight = half;
    let test = |reg: Reg| Inst { src: [reg, Reg::NONE, Reg::NONE], ..branch };
    let mut rest = Block::new(vec![test(second)], []);
    rest.succs = procedure[block].succs.clone();
    let rest = procedure.insert_block_after(block, rest);
    *procedure[block].terminator_mut() = test(first);
    let onward = &mut procedure[block].succs[1 - decided];
    (onward.to, onward.weight) = (rest, onward.weight.saturating_add(half));
    rest
}
