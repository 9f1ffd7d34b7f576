//! LLVM's intrinsic functions.

mod floats;
mod integers;

use super::Lowering;
use super::floats::float_type;
use super::words::{Held, Word, Words};
use crate::ir::{Instruction, Opcode, Operand, Type, Unit};
use anyhow::{Context, Result, ensure};
use iloc::runtime::VA_LIST_BYTES;
use iloc::{Inst, Op, Ty};

/// Hints, which change nothing that a program can see.
const IGNORED: [&str; 11] = [
    "lifetime.",
    "dbg.",
    "assume",
    "experimental.noalias.",
    "prefetch",
    "donothing",
    "sideeffect",
    "var.annotation",
    "invariant.end",
    "fake.use",
    "va_end",
];

/// The intrinsic that an instruction calls, without `llvm.`.
pub fn called<'a>(unit: &'a Unit, instruction: &Instruction) -> Option<&'a str> {
    match (&instruction.opcode, instruction.operands.first()?.operand) {
        (Opcode::Call(_), Operand::Global(id, _)) => unit.globals[id as usize].name.strip_prefix("llvm."),
        _ => None,
    }
}

pub fn is_ignored(unit: &Unit, instruction: &Instruction) -> bool {
    called(unit, instruction).is_some_and(|name| IGNORED.iter().any(|prefix| name.starts_with(prefix)))
}

/// The name without the suffixes that give its types, such as `.i32`, `.p0` and `.v2f32`.
fn stem(mut name: &str) -> &str {
    while let Some((rest, suffix)) = name.rsplit_once('.')
        && suffix.as_bytes().get(1).is_some_and(u8::is_ascii_digit)
    {
        name = rest;
    }
    name
}

impl Lowering<'_, '_> {
    pub fn intrinsic(&mut self, name: &str, call: &Instruction) -> Result<Words> {
        if is_ignored(self.unit, call) {
            return Ok(Words::new());
        }
        let (name, ty) = (stem(name), call.ty);
        let arguments = self.all_held(&call.operands[1..])?;
        match (name, &arguments[..]) {
            ("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline", [to, source, length, _]) => {
                let fills = name.starts_with("memset");
                let source = if fills && source.ty == Type::I8 { source.words[0] } else { self.pointer(source)? };
                let (to, length) = (self.pointer(to)?, self.index(length, false)?);
                self.bulk(if fills { Op::MemFill } else { Op::MemCopy }, to, source, length);
            }
            ("va_start", [list]) if self.function.variadic => {
                self.perform(Inst::new(Op::VaStart, Ty::I64), &[self.pointer(list)?]);
            }
            ("va_copy", [to, from]) => {
                self.bulk(Op::MemCopy, self.pointer(to)?, self.pointer(from)?, Word::number(VA_LIST_BYTES));
            }
            ("stacksave", []) if self.grows_stack => return Ok(self.op(Op::StackSave, Ty::I64, &[]).into()),
            ("stackrestore", [top]) if self.grows_stack => {
                self.perform(Inst::new(Op::StackRestore, Ty::I64), &[self.pointer(top)?]);
            }
            ("stacksave" | "invariant.start", _) => return Ok(Word::Undefined.into()),
            ("stackrestore", _) => {}
            ("trap" | "debugtrap" | "ubsantrap", _) => _ = self.call_library("abort", &[], Type::VOID)?,
            ("load.relative", [table, offset]) => {
                let offset = self.index(offset, true)?;
                let doubled = self.tidy(Op::Mult, offset, Word::number(2));
                let entry = self.tidy(Op::Add, self.pointer(table)?, doubled);
                return self.load(entry, Type::POINTER, false, |_| true);
            }
            ("init.trampoline", [place, _, chain]) => self.fill_trampoline(place, call.operands[2], chain)?,
            ("adjust.trampoline", [place]) => return self.load(self.pointer(place)?, Type::POINTER, false, |_| true),
            // Programs use it to measure their stack.
            ("frameaddress", [level]) if level.words[..] == [Word::ZERO] => {
                return Ok(self.new_local(8, 16, "").into());
            }
            ("get.rounding" | "flt.rounds", []) => {
                // The C library's modes are 1,024 apart; each two bits of the table are `FLT_ROUNDS` for one.
                let mode = self.call_library("fegetround", &[], Type::I32)?;
                let place = self.tidy(Op::RShiftU, mode[0], Word::number(9));
                let entry = self.tidy(Op::RShiftU, Word::number(0b00_10_11_01), place);
                return Ok(self.tidy(Op::And, entry, Word::number(3)).into());
            }
            ("is.constant", _) => return Ok(Word::ZERO.into()),
            ("objectsize", [_, least, ..]) => {
                return Ok(Word::number(-((least.words[..] == [Word::ZERO]) as i64)).into());
            }
            (_, [.., vector]) if name.starts_with("vector.reduce.") => return self.reduce(name, &arguments, vector),
            _ => return self.lanewise(&arguments, ty, |lowering, lanes, ty| lowering.pure_intrinsic(name, lanes, ty)),
        }
        Ok(Words::new())
    }

    fn pure_intrinsic(&mut self, name: &str, arguments: &[Held], ty: Type) -> Result<Words> {
        let lowered = match (name, arguments) {
            ("expect" | "expect.with.probability" | "threadlocal.address" | "ssa.copy" | "annotation", [a, ..])
            | ("launder.invariant.group" | "strip.invariant.group" | "ptr.annotation" | "arithmetic.fence", [a, ..]) => {
                Some(a.words.clone())
            }
            (_, [a, ..]) if float_type(a.ty).is_ok() => self.float_intrinsic(name, arguments, ty)?,
            (_, [a, rest @ ..]) if self.types.bits(a.ty).is_some() => self.integer_intrinsic(name, a, rest, ty)?,
            _ => None,
        };
        lowered.with_context(|| format!("the intrinsic `llvm.{name}` is not supported"))
    }

    fn reduce(&mut self, name: &str, arguments: &[Held], vector: &Held) -> Result<Words> {
        let (count, ty) = self.types.lanes(vector.ty);
        let lanes: Vec<Held> = (0..count).map(|index| self.lane(vector, index)).collect();
        let mut terms = arguments[..arguments.len() - 1].iter().cloned().chain(lanes);
        let first = terms.next().filter(|first| first.ty == ty).context("a reduction does not suit its types")?;
        let total = terms.try_fold(first, |total, term| {
            let operation = name.trim_start_matches("vector.reduce.");
            ensure!(term.ty == ty, "a reduction does not suit its types");
            let words = match (crate::parse::integer_op(operation), crate::parse::float_op(operation)) {
                (Some(op), _) => self.integer(op, self.bits(ty)?, &total.words, &term.words, false)?,
                (_, Some(op)) => self.float(op, &total, &term)?,
                _ => self.pure_intrinsic(operation, &[total, term], ty)?,
            };
            ensure!(words.len() as u64 == self.types.slot_count(ty), "a reduction does not suit its types");
            Ok(Held { ty, words })
        })?;
        Ok(total.words)
    }
}
