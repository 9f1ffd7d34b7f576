//! ILOC as text, in every dialect. `docs/iloc.md` and `docs/dialects.md` specify it.

mod counts;
mod dot;
mod print;
mod read;
mod strict;
#[cfg(test)]
mod tests;

pub use dot::dot;
pub use print::{Listing, print, print_procedure};
pub use read::{ReadError, read, unwritten_registers};
pub use strict::check_strictly;

/// The most operations in a bracket group. The course simulators take two.
const MAX_GROUP_SIZE: usize = 64;

/// Whether `byte` can be part of an opcode, a register, a label or an unquoted symbol.
#[inline]
fn is_word_byte(byte: u8) -> bool {
    const WORD_BYTES: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
            byte += 1;
        }
        table
    };
    WORD_BYTES[byte as usize]
}

/// The number in a name such as `r12`.
#[inline]
fn number_after(prefix: &str, name: &[u8]) -> Option<u32> {
    let digits = name.strip_prefix(prefix.as_bytes()).filter(|digits| !digits.is_empty())?;
    digits.iter().try_fold(0u32, |number, digit| {
        number.checked_mul(10)?.checked_add(digit.is_ascii_digit().then(|| (digit - b'0') as u32)?)
    })
}

/// The number in a label such as `L3`. Unlike a register's, it must have no leading zero: `L03` is another label.
fn label_number(prefix: &str, name: &[u8]) -> Option<u32> {
    number_after(prefix, name).filter(|_| name[prefix.len()] != b'0' || name.len() == prefix.len() + 1)
}

/// Whether `word` is a register where registers have names.
#[inline]
fn is_register_name(word: &[u8]) -> bool {
    matches!(word, [b'r', _, ..] | [b'c', b'c', ..])
}

/// Whether the immediate of `inst` is written as a float.
#[inline]
fn has_float_immediate(inst: &crate::Inst) -> bool {
    inst.ty.is_float() && !matches!(inst.op, crate::Op::Load | crate::Op::Store)
}
