//! One instruction.

use crate::{Effect, Op, Reg, Sym};
use bytemuck::NoUninit;

/// How an operation reads and writes its bits. Operations on whole registers have type `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, NoUninit)]
#[repr(u8)]
pub enum Ty {
    I64,
    I32,
    I16,
    I8,
    U32,
    U16,
    U8,
    F32,
    F64,
    /// In calls only: the significand of an x87 `long double`. An `F80High` follows it.
    F80,
    /// In calls only: the sign and exponent of the `F80` before it, zero-extended.
    F80High,
    /// In calls only: `imm` bytes passed by value. The argument is their address; the parameter, that of a copy.
    Block,
}

impl Ty {
    pub const ALL: &[Ty] = {
        use Ty::*;
        &[I64, I32, I16, I8, U32, U16, U8, F32, F64, F80, F80High, Block]
    };

    pub fn name(self) -> &'static str {
        ["i64", "i32", "i16", "i8", "u32", "u16", "u8", "f32", "f64", "f80", "f80hi", "block"][self as usize]
    }

    /// The bytes of a register that it uses.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Ty::I8 | Ty::U8 => 1,
            Ty::I16 | Ty::U16 | Ty::F80High => 2,
            Ty::I32 | Ty::U32 | Ty::F32 => 4,
            Ty::I64 | Ty::F64 | Ty::F80 | Ty::Block => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    /// The integer type that narrows a register as this one does.
    #[inline]
    pub fn as_integer(self) -> Ty {
        match self {
            Ty::F32 => Ty::I32,
            Ty::F80High => Ty::U16,
            Ty::F64 | Ty::F80 | Ty::Block => Ty::I64,
            integer => integer,
        }
    }

    /// The register that holds the low bits of `value` as this type.
    #[inline(always)]
    pub fn narrow(self, value: i64) -> i64 {
        match self {
            Ty::I8 => value as i8 as i64,
            Ty::I16 => value as i16 as i64,
            Ty::I32 | Ty::F32 => value as i32 as i64,
            Ty::U8 => value as u8 as i64,
            Ty::U16 | Ty::F80High => value as u16 as i64,
            Ty::U32 => value as u32 as i64,
            Ty::I64 | Ty::F64 | Ty::F80 | Ty::Block => value,
        }
    }
}

/// A comparison. `U` means unsigned for integers, and "or unordered" for floats, where `Ne` is also true of NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, NoUninit)]
#[repr(u8)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    LtU,
    LeU,
    GtU,
    GeU,
}

impl Cond {
    pub const ALL: &[Cond] = {
        use Cond::*;
        &[Eq, Ne, Lt, Le, Gt, Ge, LtU, LeU, GtU, GeU]
    };

    pub fn name(self) -> &'static str {
        ["EQ", "NE", "LT", "LE", "GT", "GE", "LTU", "LEU", "GTU", "GEU"][self as usize]
    }

    /// Whether it is `Eq` or `Ne`.
    #[inline]
    pub fn is_equality(self) -> bool {
        matches!(self, Cond::Eq | Cond::Ne)
    }

    #[inline]
    pub fn is_unsigned(self) -> bool {
        self >= Cond::LtU
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Gt, Ge, Lt, Le, GtU, GeU, LtU, LeU][self as usize]
    }

    /// The test that holds exactly when this one fails.
    pub fn negated(self, ty: Ty) -> Cond {
        use Cond::*;
        let for_floats = [Ne, Eq, GeU, GtU, LeU, LtU, Ge, Gt, Le, Lt];
        let for_integers = [Ne, Eq, Ge, Gt, Le, Lt, GeU, GtU, LeU, LtU];
        (if ty.is_float() { for_floats } else { for_integers })[self as usize]
    }
}

/// Modifiers of an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[repr(transparent)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// `Add`, `Sub`, `Mult`, `LShift`: the source promises that the result equals the true result of the operation
    /// on the operands' whole, signed registers.
    pub const NO_OVERFLOW: Flags = Flags(1);
    /// `Load`, `Store`: never moved, merged or removed.
    pub const VOLATILE: Flags = Flags(2);
    /// `Cmp`: true is -1.
    pub const ALL_ONES: Flags = Flags(4);
    /// `Jump`, `Copy`: not written in the text, so not counted.
    pub const FREE: Flags = Flags(8);
    /// `Call`: the callee takes unnamed arguments. `Arg`: this is one.
    pub const VARIADIC: Flags = Flags(16);
    /// `Param`: C's `restrict`, or a Fortran dummy argument. `Result`: memory that has just been allocated.
    pub const NO_ALIAS: Flags = Flags(32);
    /// `Arg`: the callee neither keeps nor returns an address made from it.
    pub const BORROWED: Flags = Flags(32);
    /// `Arg`: the callee does not write through it.
    pub const READ_ONLY: Flags = Flags(4);
    /// `Branch`, `Switch`: passes may rely on what taking each edge proves.
    pub const ASSERTS: Flags = Flags(64);
    /// `Const`: the number is a code label's, for `jump -> r`. Only frozen procedures have it.
    pub const LABEL: Flags = Flags(128);

    #[inline]
    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }

    #[inline]
    pub fn set(&mut self, flag: Flags, on: bool) {
        self.0 = if on { self.0 | flag.0 } else { self.0 & !flag.0 };
    }

    #[inline]
    pub fn bits(self) -> u8 {
        self.0
    }

    #[inline]
    pub(crate) fn from_bits(bits: u8) -> Flags {
        Flags(bits)
    }
}

/// An operation and its operands. Fields that the operation does not use keep the values that [`Inst::new`] gives
/// them, so that equal instructions have equal bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, NoUninit)]
#[repr(C)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub cond: Cond,
    pub flags: Flags,
    pub dst: Reg,
    pub src: [Reg; 3],
    /// For a load or store, its [`Inst::class`].
    pub sym: Sym,
    pub imm: i64,
}

// Searches hold millions of instructions, so growth should be a decision.
const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    #[inline]
    pub const fn new(op: Op, ty: Ty) -> Inst {
        let (dst, src) = (Reg::NONE, [Reg::NONE; 3]);
        Inst { op, ty, cond: Cond::Eq, flags: Flags::NONE, dst, src, sym: Sym::NONE, imm: 0 }
    }

    #[inline]
    pub fn constant(value: i64, dst: Reg) -> Inst {
        Inst { dst, imm: value, ..Inst::new(Op::Const, Ty::I64) }
    }

    #[inline]
    pub fn address(sym: Sym, offset: i64, dst: Reg) -> Inst {
        Inst { dst, sym, imm: offset, ..Inst::new(Op::Address, Ty::I64) }
    }

    #[inline]
    pub fn copy(from: Reg, dst: Reg) -> Inst {
        Inst::unary(Op::Copy, Ty::I64, from, dst)
    }

    #[inline]
    pub fn unary(op: Op, ty: Ty, a: Reg, dst: Reg) -> Inst {
        Inst::binary(op, ty, a, Reg::NONE, dst)
    }

    #[inline]
    pub fn binary(op: Op, ty: Ty, a: Reg, b: Reg, dst: Reg) -> Inst {
        Inst { dst, src: [a, b, Reg::NONE], ..Inst::new(op, ty) }
    }

    #[inline]
    pub fn immediate(op: Op, ty: Ty, a: Reg, imm: i64, dst: Reg) -> Inst {
        Inst { imm, ..Inst::unary(op, ty, a, dst) }
    }

    /// A jump that is written only if the layout needs it.
    #[inline]
    pub fn jump() -> Inst {
        Inst::new(Op::Jump, Ty::I64).with(Flags::FREE)
    }

    /// The textbook `cbr`.
    #[inline]
    pub fn branch(test: Reg) -> Inst {
        Inst { cond: Cond::Ne, ..Inst::unary(Op::Branch, Ty::I64, test, Reg::NONE) }
    }

    #[inline]
    pub fn with(mut self, flag: Flags) -> Inst {
        self.flags.set(flag, true);
        self
    }

    /// The registers that it reads.
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Reg> + use<> {
        self.src.into_iter().filter(|reg| reg.is_some())
    }

    #[inline]
    pub fn map_uses(&mut self, mut replace: impl FnMut(Reg) -> Reg) {
        for reg in &mut self.src {
            if reg.is_some() {
                *reg = replace(*reg);
            }
        }
    }

    /// The operation's effect, given these flags and this immediate.
    #[inline]
    pub fn effect(&self) -> Effect {
        match self.op.effect() {
            Effect::Reads if self.flags.has(Flags::VOLATILE) => Effect::Pinned,
            Effect::Traps if self.src[1].is_none() && self.ty.narrow(self.imm) != 0 => Effect::Pure,
            effect => effect,
        }
    }

    /// Whether it only computes its result, so that it may go when that is unused or known.
    #[inline]
    pub fn is_expression(&self) -> bool {
        self.effect() <= Effect::Reads
    }

    /// The operation, type, condition and sense of truth in one word, for the keys of tables.
    #[inline]
    pub fn operator(&self) -> u32 {
        u32::from_le_bytes([self.op as u8, self.ty as u8, self.cond as u8, self.flags.has(Flags::ALL_ONES) as u8])
    }

    /// Whether it is a branch that compares an integer with the immediate 0.
    #[inline]
    pub fn tests_zero(&self) -> bool {
        self.op == Op::Branch && self.ty == Ty::I64 && self.src[1].is_none() && self.imm == 0
    }

    /// The type as which it reads the operand in `slot`.
    pub fn operand_type(&self, slot: usize) -> Ty {
        match self.op {
            Op::Store if slot == 2 => self.ty,
            Op::Load | Op::Store | Op::ReadInto | Op::IntToFloat | Op::UIntToFloat => Ty::I64,
            Op::FloatToFloat if self.ty == Ty::F32 => Ty::F64,
            Op::FloatToFloat => Ty::F32,
            _ => self.ty,
        }
    }

    /// The type of the value that it produces, as [`Inst::constant`] would be written.
    #[inline]
    pub fn result_type(&self) -> Ty {
        let gives_integer = matches!(self.op, Op::Cmp | Op::Comp | Op::FloatToInt | Op::FloatToLong | Op::FloatToULong);
        if self.ty.is_float() && !gives_integer { self.ty } else { Ty::I64 }
    }

    /// Whether it is an operation of the text, rather than part of one or implied by the layout.
    #[inline]
    pub fn is_written(&self) -> bool {
        !(self.op.receives() || matches!(self.op, Op::Arg | Op::End) || self.flags.has(Flags::FREE))
    }

    /// The operations counted each time that it runs. A copy or fill whose length is in a register costs
    /// [`Inst::length_charge`] more.
    #[inline]
    pub fn cost(&self) -> u64 {
        match self.op {
            Op::MemCopy | Op::MemFill if self.src[2].is_none() => 1 + self.length_charge(self.imm as u64),
            _ => self.is_written() as u64,
        }
    }

    /// What a copy or fill pays for `bytes`: a store, and for a copy a load, per eight bytes begun.
    #[inline]
    pub fn length_charge(&self, bytes: u64) -> u64 {
        bytes.div_ceil(8) * if self.op == Op::MemCopy { 2 } else { 1 }
    }
}
