//! If-conversion.
//!
//! Source: Allen, Kennedy, Porterfield and Warren, "Conversion of Control Dependence to Data Dependence" (1983).
//!
//! A branch whose arms only give one register a value is an expression. It is converted where that is no more
//! operations than the shorter arm: a minimum, maximum, absolute value, truth value or selection.

use crate::View;
use crate::algebra::extreme;
use iloc::{BlockId, Cond, Dialect, Flags, Inst, Op, Procedure, Reg, Ty};
use iloc_analysis::{Cfg, Operand};

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (cfg, mut changed) = (Cfg::new(procedure), false);
    for block in procedure.block_ids().filter(|_| view.dialect == Dialect::Native) {
        if procedure[block].terminator().op != Op::Branch {
            continue;
        }
        // Each side's one operation, if it has one, and where it goes on.
        let [(first, join), (second, other_join)] = [0, 1].map(|slot| {
            let to = procedure[block].succs[slot].to;
            match procedure[to].insts[..] {
                [only, Inst { op: Op::Jump, .. }] if cfg.preds(to).len() == 1 => {
                    (Some(only), procedure[to].succs[0].to)
                }
                _ => (None, to),
            }
        });
        if let Some(code) =
            Some([first, second]).filter(|_| join == other_join).and_then(|arms| convert(procedure, block, arms))
        {
            procedure[block].append(code);
            procedure.fold_branch(block, join);
            changed = true;
        }
    }
    changed
}

fn convert(procedure: &mut Procedure, block: BlockId, arms: [Option<Inst>; 2]) -> Option<Vec<Inst>> {
    let dst = arms.iter().flatten().map(|arm| arm.dst).reduce(|one, other| if one == other { one } else { Reg::NONE });
    let dst = dst.filter(|dst| dst.is_some())?;
    let (&branch, before) = procedure[block].insts.split_last()?;
    let plain = |inst: &Inst| match inst.op {
        Op::Copy => Some(Operand::Value(inst.src[0])),
        Op::Const => Some(Operand::Const(inst.imm)),
        _ => None,
    };
    // What a register was set to just before the branch, if that still holds.
    let resolved = |operand: Operand| {
        let at = before.iter().rev().take(4).position(|inst| Operand::Value(inst.dst) == operand);
        let source = at.and_then(|at| {
            let since = &before[before.len() - 1 - at..];
            plain(&since[0]).filter(|&source| since.iter().all(|inst| Operand::Value(inst.dst) != source))
        });
        source.unwrap_or(operand)
    };
    let side = |index: usize| Operand::of(&branch, index);
    let compared = [side(0), side(1)].map(resolved);
    let written = arms.map(|arm| arm.map_or(Some(Operand::Value(dst)), |arm| plain(&arm)));
    let values = written.map(|value| value.map(resolved));
    let is_integer = branch.ty == Ty::I64;
    let like_test = |op: Op, cond: Cond| Inst { op, cond, dst, flags: Flags::NONE, ..branch };

    let [Some(if_true), Some(if_false)] = values else {
        let negated = match branch.cond {
            Cond::Lt | Cond::Le => 0,
            Cond::Gt | Cond::Ge => 1,
            _ => return None,
        };
        let negation = arms[negated].filter(|arm| arm.op == Op::Sub && arm.src[0].is_none() && arm.imm == 0)?;
        let is_of_tested =
            resolved(Operand::Value(negation.src[1])) == compared[0] && values[1 - negated] == Some(compared[0]);
        // A 32-bit `abs` would also narrow the value that the other arm keeps whole.
        let is_wide = negation.ty == Ty::I64 || negation.flags.has(Flags::NO_OVERFLOW);
        let is_abs = is_integer && compared[1] == Operand::Const(0) && is_of_tested && is_wide;
        return is_abs.then(|| vec![Inst::unary(Op::Abs, Ty::I64, branch.src[0], dst)]);
    };
    if let Some(op) = extreme(branch.cond, compared, [if_true, if_false]).filter(|_| is_integer) {
        return Some(vec![like_test(op, Cond::Eq)]);
    }
    let tests_zero = is_integer && side(1) == Operand::Const(0);
    let select =
        |test: Reg, one: Reg, other: Reg| Inst { dst, src: [test, one, other], ..Inst::new(Op::Select, Ty::I64) };
    match ([if_true, if_false].map(Operand::constant), written.map(|arm| arm?.value())) {
        ([Some(1), Some(0)], _) => Some(vec![like_test(Op::Cmp, branch.cond)]),
        ([Some(0), Some(1)], _) => Some(vec![like_test(Op::Cmp, branch.cond.negated(branch.ty))]),
        (_, [Some(one), Some(other)]) if tests_zero && branch.cond == Cond::Ne => {
            Some(vec![select(branch.src[0], one, other)])
        }
        (_, [Some(one), Some(other)]) if arms.iter().all(Option::is_some) => {
            let test = procedure.new_reg();
            Some(vec![Inst { dst: test, ..like_test(Op::Cmp, branch.cond) }, select(test, one, other)])
        }
        _ => None,
    }
}
