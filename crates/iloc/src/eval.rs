//! The one arithmetic evaluator, shared by the interpreter and every pass that folds constants.
//!
//! Everything is inlined, so a caller that passes a constant operation and type gets just that case.

use crate::{Cond, Flags, Inst, Op, Ty};

#[inline(always)]
pub fn to_f32(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

#[inline(always)]
pub fn to_f64(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

#[inline(always)]
pub fn from_f32(value: f32) -> i64 {
    value.to_bits() as i32 as i64
}

#[inline(always)]
pub fn from_f64(value: f64) -> i64 {
    value.to_bits() as i64
}

#[inline(always)]
fn float(ty: Ty, bits: i64) -> f64 {
    if ty == Ty::F32 { to_f32(bits) as f64 } else { to_f64(bits) }
}

/// Whether `a cond b`.
#[inline(always)]
pub fn compare(cond: Cond, ty: Ty, a: i64, b: i64) -> bool {
    if ty.is_float() {
        let (a, b) = (float(ty, a), float(ty, b));
        let unordered = a.is_nan() || b.is_nan();
        return match cond {
            Cond::Eq => a == b,
            Cond::Ne => a != b,
            Cond::Lt => a < b,
            Cond::Le => a <= b,
            Cond::Gt => a > b,
            Cond::Ge => a >= b,
            Cond::LtU => unordered || a < b,
            Cond::LeU => unordered || a <= b,
            Cond::GtU => unordered || a > b,
            Cond::GeU => unordered || a >= b,
        };
    }
    match cond {
        Cond::Eq => a == b,
        Cond::Ne => a != b,
        Cond::Lt => a < b,
        Cond::Le => a <= b,
        Cond::Gt => a > b,
        Cond::Ge => a >= b,
        Cond::LtU => (a as u64) < b as u64,
        Cond::LeU => a as u64 <= b as u64,
        Cond::GtU => a as u64 > b as u64,
        Cond::GeU => a as u64 >= b as u64,
    }
}

/// The result of a unary or binary operation other than `Cmp`; `None` if it faults or is not arithmetic.
#[inline(always)]
pub fn apply(op: Op, ty: Ty, a: i64, b: i64) -> Option<i64> {
    let wide = ty == Ty::I64;
    let signed = |value: i64| ty.narrow(value);
    let unsigned = |value: i64| if wide { value as u64 } else { value as u32 as u64 };
    let count = b as u32 & (ty.bits() - 1);
    macro_rules! in_floats {
        (|$x:ident, $y:pat_param| $result:expr) => {
            if ty == Ty::F32 {
                let ($x, $y) = (to_f32(a), to_f32(b));
                from_f32($result)
            } else {
                let ($x, $y) = (to_f64(a), to_f64(b));
                from_f64($result)
            }
        };
    }
    Some(match op {
        Op::Copy => a,
        Op::Add => signed(a.wrapping_add(b)),
        Op::Sub => signed(a.wrapping_sub(b)),
        Op::Mult => signed(a.wrapping_mul(b)),
        Op::MultHigh => ((a as u64 as u128 * b as u64 as u128) >> 64) as i64,
        Op::Div | Op::Mod | Op::DivU | Op::ModU if signed(b) == 0 => return None,
        Op::Div if wide => a.wrapping_div(b),
        Op::Div => (a as i32).wrapping_div(b as i32) as i64,
        Op::Mod if wide => a.wrapping_rem(b),
        Op::Mod => (a as i32).wrapping_rem(b as i32) as i64,
        Op::DivU => signed((unsigned(a) / unsigned(b)) as i64),
        Op::ModU => signed((unsigned(a) % unsigned(b)) as i64),
        Op::LShift => signed(a << count),
        Op::RShift => signed(a) >> count,
        Op::RShiftU => signed((unsigned(a) >> count) as i64),
        Op::Rotate if wide => a.rotate_left(count),
        Op::Rotate => (a as i32).rotate_left(count) as i64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::LogicalAnd => (a != 0 && b != 0) as i64,
        Op::LogicalOr => (a != 0 || b != 0) as i64,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::MinU => (a as u64).min(b as u64) as i64,
        Op::MaxU => (a as u64).max(b as u64) as i64,
        Op::Abs => signed(signed(a).wrapping_abs()),
        Op::LeadingZeros => (unsigned(a).leading_zeros() + ty.bits() - 64) as i64,
        Op::TrailingZeros => a.trailing_zeros().min(ty.bits()) as i64,
        Op::PopCount => unsigned(a).count_ones() as i64,
        Op::ByteSwap if wide => a.swap_bytes(),
        Op::ByteSwap => (a as i32).swap_bytes() as i64,
        Op::Extend => ty.narrow(a),
        Op::FAdd => in_floats!(|x, y| x + y),
        Op::FSub => in_floats!(|x, y| x - y),
        Op::FMult => in_floats!(|x, y| x * y),
        Op::FDiv => in_floats!(|x, y| x / y),
        Op::FNeg => in_floats!(|x, _| -x),
        Op::FAbs => in_floats!(|x, _| x.abs()),
        Op::FSqrt => in_floats!(|x, _| x.sqrt()),
        Op::IntToFloat if ty == Ty::F32 => from_f32(a as f32),
        Op::IntToFloat => from_f64(a as f64),
        Op::UIntToFloat if ty == Ty::F32 => from_f32(a as u64 as f32),
        Op::UIntToFloat => from_f64(a as u64 as f64),
        Op::FloatToInt => float(ty, a) as i32 as i64,
        Op::FloatToLong => float(ty, a) as i64,
        Op::FloatToULong => float(ty, a) as u64 as i64,
        Op::FloatToFloat if ty == Ty::F32 => from_f32(to_f64(a) as f32),
        Op::FloatToFloat => from_f64(to_f32(a) as f64),
        Op::Comp if compare(Cond::Eq, ty, a, b) => 0,
        Op::Comp => 2 - compare(Cond::Lt, ty, a, b) as i64,
        _ => return None,
    })
}

/// The result of `inst` given its operands' values; `None` if it faults or needs more than its operands.
#[inline]
pub fn evaluate(inst: &Inst, [a, b, c]: [i64; 3]) -> Option<i64> {
    match inst.op {
        Op::Const => Some(inst.imm),
        Op::Cmp => Some(truth(inst, compare(inst.cond, inst.ty, a, b))),
        Op::Select => Some(if a != 0 { b } else { c }),
        op => apply(op, inst.ty, a, b),
    }
}

/// What the comparison `inst` yields when its condition does or does not hold.
#[inline(always)]
pub fn truth(inst: &Inst, holds: bool) -> i64 {
    if inst.flags.has(Flags::ALL_ONES) { -(holds as i64) } else { holds as i64 }
}

/// The comparison of two operands of type `ty` that holds just when their `Comp` gives a result that `passes`.
#[inline]
pub fn condition_of_order(ty: Ty, passes: impl Fn(i64) -> bool) -> Option<Cond> {
    let when_not_2 = match (passes(0) != passes(2), passes(1) != passes(2)) {
        (true, true) => Cond::Le,
        (true, false) => Cond::Eq,
        (false, true) => Cond::Lt,
        (false, false) => return None,
    };
    Some(if passes(2) { when_not_2.negated(ty) } else { when_not_2 })
}

/// Whether these operands would break [`Flags::NO_OVERFLOW`].
pub fn overflows(op: Op, ty: Ty, a: i64, b: i64) -> bool {
    let (x, y) = (a as i128, b as i128);
    let exact = match op {
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mult => x * y,
        Op::LShift if (0..ty.bits() as i64).contains(&b) => x << b,
        _ => return true,
    };
    apply(op, ty, a, b).map(i128::from) != Some(exact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_results_wrap_and_stay_sign_extended() {
        assert_eq!(apply(Op::Add, Ty::I32, i32::MAX as i64, 1), Some(i32::MIN as i64));
        assert_eq!(apply(Op::Div, Ty::I32, i32::MIN as i64, -1), Some(i32::MIN as i64));
        assert_eq!(apply(Op::RShiftU, Ty::I32, -1, 0), Some(-1));
        assert_eq!(apply(Op::RShiftU, Ty::I32, -1, 33), Some(i32::MAX as i64));
        assert_eq!(apply(Op::LeadingZeros, Ty::I32, 0, 0), Some(32));
        assert_eq!(apply(Op::FNeg, Ty::F32, 0, 0), Some(i32::MIN as i64));
    }

    #[test]
    fn only_the_low_half_of_a_narrow_divisor_counts() {
        assert_eq!(apply(Op::Div, Ty::I32, 7, 1 << 32), None);
        assert_eq!(apply(Op::Div, Ty::I64, 7, 1 << 32), Some(0));
    }

    #[test]
    fn negated_and_swapped_conditions_agree_with_compare() {
        let floats = [f64::NAN, -1.0, -0.0, 0.0, 2.0].map(from_f64);
        for (ty, values) in [(Ty::F64, floats), (Ty::I64, [i64::MIN, -1, 0, 1, i64::MAX])] {
            for (&cond, a, b) in
                Cond::ALL.iter().flat_map(|c| values.iter().flat_map(move |&a| values.map(|b| (c, a, b))))
            {
                assert_eq!(compare(cond, ty, a, b), !compare(cond.negated(ty), ty, a, b));
                assert_eq!(compare(cond, ty, a, b), compare(cond.swapped(), ty, b, a));
            }
        }
    }

    #[test]
    fn overflow_is_judged_on_whole_registers() {
        assert!(!overflows(Op::Add, Ty::I32, 5, -7));
        assert!(overflows(Op::Add, Ty::I32, 1 << 32, 1));
        assert!(overflows(Op::LShift, Ty::I32, 1, 31));
    }
}
