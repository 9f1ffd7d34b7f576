//! [`iloc::eval`] in C. What C leaves undefined is done on unsigned numbers, or by a function in `prelude.c`.

use crate::classes::Class;
use crate::value::{Value, value};
use iloc::{Cond, Flags, Inst, Op, Ty};

/// The narrowest integer class that loses nothing of either value. Sign extension keeps both orders.
fn common_class(a: &Value, b: &Value) -> Class {
    if a.is_narrow() && b.is_narrow() { Class::I32 } else { Class::I64 }
}

fn unsigned(value: &Value, class: Class) -> String {
    format!("({}){}", if class == Class::I32 { "u32" } else { "u64" }, value.to(class))
}

/// A parenthesized C condition for `a cond b`.
pub fn condition(cond: Cond, ty: Ty, a: &Value, b: &Value) -> String {
    let operator = |cond: Cond| ["==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="][cond as usize];
    let class = if ty.is_float() { Class::of(ty) } else { common_class(a, b) };
    if !cond.is_unsigned() {
        format!("({} {} {})", a.to(class), operator(cond), b.to(class))
    } else if ty.is_float() {
        format!("(!({} {} {}))", a.to(class), operator(cond.negated(ty)), b.to(class))
    } else {
        format!("({} {} {})", unsigned(a, class), operator(cond), unsigned(b, class))
    }
}

/// The result of an operation that needs only its operands. `place` gives the arguments that locate a fault.
pub fn result(inst: &Inst, [a, b, c]: &[Value; 3], place: impl Fn() -> String) -> Value {
    let class = Class::of(inst.ty);
    let (c_type, bits) = (class.c_type(), inst.ty.bits());
    let is_true = |value| condition(Cond::Ne, Ty::I64, value, &Value::Constant(0));
    let infix = |class, operator| value!(class, "({} {operator} {})", a.to(class), b.to(class));
    let wrapping = |operator| value!(class, "({c_type})({} {operator} {})", unsigned(a, class), unsigned(b, class));
    let count = || match b {
        Value::Constant(count) => (*count as u32 % bits).to_string(),
        _ => format!("({} & {})", b.to(Class::I32), bits - 1),
    };
    let helper = |result, name, operands: String| value!(result, "iloc_{name}_{}({operands})", inst.ty.name());
    let choice =
        |class, test: String, a: &Value, b: &Value| value!(class, "({test} ? {} : {})", a.to(class), b.to(class));
    let extreme = |cond| choice(common_class(a, b), condition(cond, Ty::I64, a, b), a, b);
    // Signed arithmetic tells the compiler what the flag does.
    let is_exact = inst.flags.has(Flags::NO_OVERFLOW) && (class == Class::I64 || common_class(a, b) == class);
    match inst.op {
        Op::Const => Value::Constant(inst.imm),
        Op::Copy => a.clone(),
        Op::Add if is_exact => infix(class, "+"),
        Op::Sub if is_exact => infix(class, "-"),
        Op::Mult if is_exact => infix(class, "*"),
        Op::LShift if is_exact && let Value::Constant(count @ 0..31) = b => {
            value!(class, "({} * {})", a.to(class), 1 << count)
        }
        Op::Add => wrapping("+"),
        Op::Sub => wrapping("-"),
        Op::Mult => wrapping("*"),
        Op::Div | Op::Mod | Op::DivU | Op::ModU => {
            helper(class, inst.op.name(), format!("{}, {}, {}", a.to(class), b.to(class), place()))
        }
        Op::LShift => value!(class, "({c_type})({} << {})", unsigned(a, class), count()),
        Op::RShift => value!(class, "({} >> {})", a.to(class), count()),
        Op::RShiftU => value!(class, "({c_type})({} >> {})", unsigned(a, class), count()),
        Op::MultHigh | Op::Rotate => helper(class, inst.op.name(), format!("{}, {}", a.to(class), b.to(class))),
        Op::And => infix(common_class(a, b), "&"),
        Op::Or => infix(common_class(a, b), "|"),
        Op::Xor => infix(common_class(a, b), "^"),
        Op::LogicalAnd => value!(Class::I32, "({} & {})", is_true(a), is_true(b)),
        Op::LogicalOr => value!(Class::I32, "({} | {})", is_true(a), is_true(b)),
        Op::Min => extreme(Cond::Lt),
        Op::Max => extreme(Cond::Gt),
        Op::MinU => extreme(Cond::LtU),
        Op::MaxU => extreme(Cond::GtU),
        Op::Abs | Op::LeadingZeros | Op::TrailingZeros | Op::PopCount | Op::ByteSwap | Op::FAbs | Op::FSqrt => {
            helper(class, inst.op.name(), a.to(class))
        }
        Op::Extend => a.narrowed(inst.ty),
        Op::FAdd => infix(class, "+"),
        Op::FSub => infix(class, "-"),
        Op::FMult => infix(class, "*"),
        Op::FDiv => infix(class, "/"),
        Op::FNeg => value!(class, "(-{})", a.to(class)),
        Op::IntToFloat => value!(class, "({c_type}){}", a.to(common_class(a, a))),
        Op::UIntToFloat => value!(class, "({c_type}){}", unsigned(a, Class::I64)),
        Op::FloatToInt => helper(Class::I32, inst.op.name(), a.to(class)),
        Op::FloatToLong | Op::FloatToULong => helper(Class::I64, inst.op.name(), a.to(class)),
        Op::FloatToFloat => {
            value!(class, "({c_type}){}", a.to(if class == Class::F32 { Class::F64 } else { Class::F32 }))
        }
        Op::Cmp => {
            let sign = if inst.flags.has(Flags::ALL_ONES) { "-" } else { "" };
            value!(Class::I32, "{sign}{}", condition(inst.cond, inst.ty, a, b))
        }
        Op::Comp => {
            let [equal, less] = [Cond::Eq, Cond::Lt].map(|cond| condition(cond, inst.ty, a, b));
            value!(Class::I32, "({equal} ? 0 : 2 - {less})")
        }
        Op::Select => match (b, c) {
            (Value::Text(class, _), Value::Text(other, _)) if class == other => choice(*class, is_true(a), b, c),
            _ => choice(common_class(b, c), is_true(a), b, c),
        },
        op => unreachable!("{op:?} is not arithmetic"),
    }
}
