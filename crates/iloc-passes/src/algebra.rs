//! Constant folding, algebraic identities and immediate forms, shared by the passes.

use iloc::{Cond, Dialect, Flags, Inst, Op, Reg, Shape, Ty, eval};
use iloc_analysis::Operand::{self, Const};
use iloc_analysis::Ssa;

/// The constant or operand that `inst` equals on these operands. Floats get no identities, since nearly all fail
/// for NaN or -0.0.
#[inline]
pub fn simplify(ssa: &Ssa, inst: &Inst, [a, b, c]: [Operand; 3]) -> Option<Operand> {
    if let (Const(a), Const(b), Const(c)) = (a, b, c) {
        return eval::evaluate(inst, [a, b, c]).map(Const);
    }
    if inst.ty.is_float() {
        return None;
    }
    let (a, b) = if inst.op.is_commutative() && a.constant().is_some() { (b, a) } else { (a, b) };
    // A narrow operation also drops its operand's high bits.
    let narrowed = || (inst.flags.has(Flags::NO_OVERFLOW) || ssa.fits(a, inst.ty)).then_some(a);
    let is_boolean = || ssa.range(a).is_within(0, 1);
    match (inst.op, b.constant()) {
        (Op::Copy, _) => Some(a),
        (Op::Extend, _) => narrowed(),
        (Op::Select, _) => a.constant().map(|test| if test != 0 { b } else { c }).or((b == c).then_some(b)),
        (Op::Add | Op::Sub | Op::LShift | Op::RShift | Op::RShiftU | Op::Rotate, Some(0)) => narrowed(),
        (Op::Mult | Op::Div | Op::DivU, Some(1)) => narrowed(),
        (Op::Or | Op::Xor, Some(0)) | (Op::And, Some(-1)) => Some(a),
        (Op::Mult | Op::MultHigh | Op::And | Op::LogicalAnd, Some(0)) | (Op::Mod | Op::ModU, Some(1)) => Some(Const(0)),
        (Op::Or, Some(-1)) => Some(b),
        (Op::LogicalOr, Some(0)) | (Op::LogicalAnd, Some(_)) => is_boolean().then_some(a),
        (Op::LogicalOr, Some(_)) => Some(Const(1)),
        (Op::And, Some(mask)) if mask > 0 && mask & mask.wrapping_add(1) == 0 => {
            ssa.range(a).is_within(0, mask).then_some(a)
        }
        (Op::LShift | Op::RShift | Op::RShiftU, _) if a == Const(0) => Some(a),
        _ if a != b => None,
        (Op::Sub | Op::Xor | Op::Comp, _) => Some(Const(0)),
        (Op::And | Op::Or | Op::Min | Op::Max | Op::MinU | Op::MaxU, _) => Some(a),
        (Op::Cmp, _) => eval::evaluate(inst, [0; 3]).map(Const),
        _ => None,
    }
}

/// `inst` as an addition or multiplication, where a subtraction, shift or doubling is one.
#[inline]
pub fn normal_form(op: Op, ty: Ty, a: Operand, b: Operand) -> (Op, Operand, Operand) {
    match (op, b) {
        (Op::Sub, Const(b)) if ty.narrow(b.wrapping_neg()) != b => (Op::Add, a, Const(b.wrapping_neg())),
        (Op::LShift, Const(count)) if (0..ty.bits() as i64 - 1).contains(&count) => (Op::Mult, a, Const(1 << count)),
        (Op::Add, _) if a == b => (Op::Mult, a, Const(2)),
        _ if op.is_commutative() => (op, a.min(b), a.max(b)),
        _ => (op, a, b),
    }
}

/// An operation that sets `inst`'s register to `constant`.
pub fn load_constant(inst: &Inst, constant: i64, dialect: Dialect) -> Inst {
    let plain = Inst::constant(constant, inst.dst);
    let typed = Inst { ty: inst.result_type(), ..plain };
    if typed.ty.narrow(constant) == constant && dialect.allows(&typed) { typed } else { plain }
}

/// Whether the dialect can write `inst`, perhaps by inverting it if it is a branch.
pub fn is_writable(dialect: Dialect, inst: &Inst) -> bool {
    inst.tests_zero() && inst.cond == Cond::Eq || dialect.allows(inst)
}

/// `inst` with an operand that `constant` knows as its immediate, if the dialect has that form.
#[inline]
pub fn with_immediate(dialect: Dialect, inst: &Inst, constant: impl Fn(Reg) -> Option<i64>) -> Option<Inst> {
    let is_address = matches!(inst.op.shape(), Shape::Load | Shape::Store);
    let [a, b, c] = inst.src;
    if a.is_none() || b.is_none() || !(is_address || inst.op.shape() == Shape::Binary || inst.op == Op::Branch) {
        return None;
    }
    let usable = |form: &Inst| (is_address || inst.ty.narrow(form.imm) == form.imm) && is_writable(dialect, form);
    constant(b).map(|imm| Inst { src: [a, Reg::NONE, c], imm, ..*inst }).filter(usable).or_else(|| {
        let exchanged = Inst { src: [b, Reg::NONE, c], imm: constant(a)?, ..*inst };
        let form = match inst.op {
            Op::Cmp | Op::Branch => Inst { cond: inst.cond.swapped(), ..exchanged },
            op if is_address || op.is_commutative() => exchanged,
            _ => Inst { src: [Reg::NONE, b, c], ..exchanged },
        };
        Some(form).filter(usable)
    })
}

/// The operation that gives `arms[0]` if `compared[0] cond compared[1]`, and else `arms[1]`.
pub fn extreme(cond: Cond, compared: [Operand; 2], arms: [Operand; 2]) -> Option<Op> {
    let cond = match [arms[1], arms[0]] {
        _ if arms == compared => cond,
        exchanged if exchanged == compared => cond.swapped(),
        _ => return None,
    };
    match cond {
        Cond::Lt | Cond::Le => Some(Op::Min),
        Cond::Gt | Cond::Ge => Some(Op::Max),
        Cond::LtU | Cond::LeU => Some(Op::MinU),
        Cond::GtU | Cond::GeU => Some(Op::MaxU),
        Cond::Eq | Cond::Ne => None,
    }
}
