//! A C type for each register, so that the C compiler sees integers and floats instead of punned words.
//!
//! `i64`, `double` and a pointer can hold any register. `i32` and `float` can hold one whose every value is a
//! sign-extended 32-bit word, which is a greatest fixed point over the definitions. Between integer and float, the
//! operations that touch the register vote; a wrong guess costs a move, never a bit.

use crate::pointers::Pointers;
use iloc::{Dialect, Flags, Inst, Op, Procedure, Reg, Ty};
use iloc_analysis::Lists;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    I32,
    I64,
    F32,
    F64,
    Pointer,
}

impl Class {
    pub const ALL: [Class; 5] = [Class::I32, Class::I64, Class::F32, Class::F64, Class::Pointer];

    /// The class in which an operation of this type computes.
    pub fn of(ty: Ty) -> Class {
        match ty {
            Ty::F32 => Class::F32,
            Ty::F64 => Class::F64,
            Ty::I64 | Ty::U32 | Ty::F80 | Ty::Block => Class::I64,
            Ty::I32 | Ty::I16 | Ty::I8 | Ty::U16 | Ty::U8 | Ty::F80High => Class::I32,
        }
    }

    pub fn c_type(self) -> &'static str {
        ["i32", "i64", "float", "double", "iloc_pointer"][self as usize]
    }

    pub fn is_narrow(self) -> bool {
        matches!(self, Class::I32 | Class::F32)
    }
}

pub fn fits_32_bits(value: i64) -> bool {
    i32::try_from(value).is_ok()
}

/// Whether the result of `inst` is narrow, given that the registers of [`passed_through`] are.
fn may_be_narrow(inst: &Inst) -> bool {
    use Op::*;
    match inst.op {
        Const | Select | And | Or | Xor | Min | Max | MinU | MaxU => fits_32_bits(inst.imm),
        Copy | Cmp | Comp | LogicalAnd | LogicalOr | FloatToInt => true,
        FloatToLong | FloatToULong => false,
        _ => Class::of(inst.ty).is_narrow(),
    }
}

/// The operands whose upper halves reach the result.
fn passed_through(inst: &Inst) -> &[Reg] {
    use Op::*;
    match inst.op {
        And if inst.src[..2].contains(&Reg::NONE) && inst.imm >= 0 => &[],
        Copy | And | Or | Xor | Min | Max | MinU | MaxU => &inst.src,
        Select => &inst.src[1..],
        _ => &[],
    }
}

/// Visits each register that `pending` leads to through `edges`, as long as `reach(from, to)` holds.
pub fn spread(count: usize, edges: &[(u32, Reg)], mut pending: Vec<Reg>, mut reach: impl FnMut(Reg, Reg) -> bool) {
    let edges = Lists::group(count, edges);
    while let Some(from) = pending.pop() {
        pending.extend(edges.of(from.index()).iter().filter(|&&to| reach(from, to)));
    }
}

fn narrow_registers(procedure: &Procedure) -> Vec<bool> {
    let mut narrow = vec![true; procedure.reg_count as usize];
    let (mut flows, mut wide) = (Vec::new(), Vec::new());
    for inst in procedure.insts().filter(|inst| inst.dst.is_some()) {
        if may_be_narrow(inst) {
            flows.extend(passed_through(inst).iter().filter(|from| from.is_some()).map(|from| (from.0, inst.dst)));
        } else if std::mem::replace(&mut narrow[inst.dst.index()], false) {
            wide.push(inst.dst);
        }
    }
    spread(narrow.len(), &flows, wide, |_, to| std::mem::replace(&mut narrow[to.index()], false));
    narrow
}

/// Whether `inst` gives its whole register at no more cost than the low half.
fn widens_freely(inst: &Inst) -> bool {
    use Op::*;
    inst.flags.has(Flags::NO_OVERFLOW)
        || matches!(inst.op, Const | Copy | Select | Load | Extend | And | Or | Xor | Param | Result)
}

/// Widens the subscripts that would otherwise be extended at each use.
fn widen_subscripts(procedure: &Procedure, classes: &mut [Class]) {
    let mut is_open: Vec<bool> = classes.iter().map(|&class| class == Class::I32).collect();
    let (mut sources, mut subscripts) = (Vec::new(), Vec::new());
    for inst in procedure.insts() {
        if inst.dst.is_some() {
            is_open[inst.dst.index()] &= widens_freely(inst);
            let inputs = if inst.flags.has(Flags::NO_OVERFLOW) { &inst.src } else { passed_through(inst) };
            sources.extend(inputs.iter().filter(|from| from.is_some()).map(|&from| (inst.dst.0, from)));
        }
        let is_wide = inst.ty == Ty::I64 && matches!(inst.op, Op::Add | Op::Sub | Op::Mult | Op::LShift);
        if is_wide || (inst.op, inst.ty) == (Op::Extend, Ty::U32) || matches!(inst.op, Op::Load | Op::Store) {
            subscripts.extend(inst.src[..2].iter().filter(|reg| reg.is_some()));
        }
    }
    let mut widen = |reg: Reg| {
        let was_open = std::mem::take(&mut is_open[reg.index()]);
        if was_open {
            classes[reg.index()] = Class::I64;
        }
        was_open
    };
    subscripts.retain(|&reg| widen(reg));
    spread(procedure.reg_count as usize, &sources, subscripts, |_, from| widen(from));
}

/// By register: `F32`, `F64`, or `I64` for any integer.
fn preferred_types(procedure: &Procedure) -> Vec<Option<Ty>> {
    const CANDIDATES: [Ty; 3] = [Ty::I64, Ty::F32, Ty::F64];
    let mut votes = vec![[0u32; 3]; procedure.reg_count as usize];
    let mut vote = |reg: Reg, ty: Ty| {
        if reg.is_some() {
            votes[reg.index()][CANDIDATES.iter().position(|&candidate| candidate == ty).unwrap_or(0)] += 1;
        }
    };
    let mut moves = Vec::new();
    for inst in procedure.insts() {
        match inst.op {
            Op::Const => {}
            Op::Copy | Op::Select => {
                for from in passed_through(inst).iter().filter(|from| from.is_some()) {
                    moves.extend([(from.0, inst.dst), (inst.dst.0, *from)]);
                }
            }
            _ => {
                inst.src.iter().enumerate().for_each(|(slot, &reg)| vote(reg, inst.operand_type(slot)));
                vote(inst.dst, inst.result_type());
            }
        }
    }
    let winner = |votes: &[u32; 3]| (0..3).filter(|&at| votes[at] > 0).max_by_key(|&at| votes[at]);
    let mut types: Vec<Option<Ty>> = votes.iter().map(|votes| winner(votes).map(|at| CANDIDATES[at])).collect();
    let decided = (0..types.len()).filter(|&reg| types[reg].is_some()).map(Reg::new).collect();
    spread(types.len(), &moves, decided, |from, to| {
        let is_open = types[to.index()].is_none();
        types[to.index()] = types[to.index()].or(types[from.index()]);
        is_open
    });
    types
}

/// By register.
pub fn infer(procedure: &Procedure, dialect: Dialect, pointers: &Pointers) -> Vec<Class> {
    let class = |(narrow, preferred)| match (narrow || dialect.word() == Ty::I32, preferred) {
        (_, Some(Ty::F64)) => Class::F64,
        (true, Some(Ty::F32)) => Class::F32,
        (true, _) => Class::I32,
        (false, _) => Class::I64,
    };
    let mut classes: Vec<Class> =
        narrow_registers(procedure).into_iter().zip(preferred_types(procedure)).map(class).collect();
    if dialect == Dialect::Native {
        widen_subscripts(procedure, &mut classes);
    }
    let mut becomes_pointer = |reg: Reg| {
        let is_integer = classes[reg.index()] == Class::I64;
        if is_integer {
            classes[reg.index()] = Class::Pointer;
        }
        is_integer
    };
    let accessed = pointers.accessed(procedure).into_iter().filter(|&reg| becomes_pointer(reg)).collect();
    let sources: Vec<(u32, Reg)> =
        procedure.insts().flat_map(|inst| pointers.sources(inst).map(|from| (inst.dst.0, from))).collect();
    spread(procedure.reg_count as usize, &sources, accessed, |_, from| becomes_pointer(from));
    classes
}

#[cfg(test)]
mod tests {
    use super::*;
    use iloc::Block;

    #[test]
    fn width_and_floatness_follow_copies() {
        let insts = vec![
            Inst::immediate(Op::Add, Ty::I32, Reg(0), 1, Reg(0)),
            Inst::copy(Reg(2), Reg(1)),
            Inst::immediate(Op::Add, Ty::I64, Reg(0), 1, Reg(2)),
            Inst::immediate(Op::And, Ty::I64, Reg(1), 255, Reg(3)),
            Inst::constant(0, Reg(4)),
            Inst::copy(Reg(4), Reg(5)),
            Inst::unary(Op::FloatToFloat, Ty::F32, Reg(5), Reg(6)),
            Inst::new(Op::Halt, Ty::I64),
        ];
        let procedure = Procedure { blocks: vec![Block::new(insts, [])], reg_count: 7, ..Procedure::new("main") };
        use Class::*;
        assert_eq!(infer(&procedure, Dialect::Native, &Pointers::default()), [I32, I64, I64, I32, F64, F64, F32]);
    }
}
