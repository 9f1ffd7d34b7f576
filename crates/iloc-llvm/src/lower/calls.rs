//! Calls, parameters and results, after the System V x86-64 ABI.
//!
//! The compiler has already classified each structure; what is left is to split pairs into their members, and to pack
//! a vector of eight bytes into one float register.

use super::Lowering;
use super::words::{Fits, Held, Word, Words, narrow_type};
use crate::ir::{Body, Call, Function, Instruction, Kind, Opcode, Operand, Passing, Type, Unit, Value};
use anyhow::{Result, ensure};
use iloc::{Flags, Inst, Op, Reg, Sym, SymKind, Ty};
use smallvec::SmallVec;

pub fn calls_setjmp(unit: &Unit, function: &Function) -> bool {
    let calls = function.blocks.iter().flat_map(|block| &block.instructions);
    calls.filter(|instruction| matches!(instruction.opcode, Opcode::Call(_))).any(|call| {
        let Operand::Global(id, _) = call.operands[0].operand else { return call.modifiers.returns_twice };
        let callee = &unit.globals[id as usize];
        // `-fno-builtin` leaves the attribute off.
        let is_known = iloc::runtime::returns_twice(&callee.name);
        call.modifiers.returns_twice || callee.returns_twice || is_known
    })
}

/// The integer registers that these `Arg`s leave free, and the words of stack that they take.
fn room_after(arguments: &[Inst]) -> (u64, u64) {
    let (mut integers, mut floats, mut words) = (6, 8, 0u64);
    for argument in arguments {
        let free = if argument.ty.is_float() { &mut floats } else { &mut integers };
        match argument.ty {
            Ty::Block => words += (argument.imm as u64).div_ceil(8),
            Ty::F80 => words = words.next_multiple_of(2) + 2,
            Ty::F80High => {}
            _ if *free > 0 => *free -= 1,
            _ => words += 1,
        }
    }
    (integers, words)
}

/// A scalar or vector within a value, and the type that it travels as.
struct Piece {
    ty: Type,
    carrier: Type,
}

impl Lowering<'_, '_> {
    fn pieces(&self, ty: Type) -> Result<SmallVec<[Piece; 2]>> {
        let mut pieces = SmallVec::new();
        match self.types.kind(ty) {
            _ if self.types.slots(ty)?.is_empty() => {}
            Kind::Array(..) | Kind::Struct { .. } => {
                for index in 0..self.types.member_count(ty).unwrap_or(0) {
                    pieces.extend(self.pieces(self.types.member(ty, index)?.0)?);
                }
            }
            Kind::Vector(..) if self.types.slots(ty)?.iter().map(|slot| slot.bits).sum::<u32>() == 64 => {
                pieces.push(Piece { ty, carrier: Type::F64 });
            }
            _ => pieces.push(Piece { ty, carrier: ty }),
        }
        Ok(pieces)
    }

    /// The type and width of each register that carries a value.
    fn carriers(&self, ty: Type, passing: Passing) -> Result<SmallVec<[(Ty, u32); 2]>> {
        let mut carriers = SmallVec::new();
        for piece in self.pieces(ty)? {
            carriers.extend(self.types.slots(piece.carrier)?.iter().map(|slot| {
                let whole = slot.bits.next_power_of_two().max(8);
                let integer = narrow_type(whole, passing.sign_extended || whole == 32).unwrap_or(Ty::I64);
                (if slot.class == Ty::I64 { integer } else { slot.class }, slot.bits)
            }));
        }
        Ok(carriers)
    }

    /// Converts words between a value's own form and the one that it travels in.
    fn repack(&mut self, ty: Type, mut words: &[Word], outward: bool) -> Result<Words> {
        let mut repacked = Words::new();
        for piece in self.pieces(ty)? {
            let (from, to) = if outward { (piece.ty, piece.carrier) } else { (piece.carrier, piece.ty) };
            let (these, rest) = words.split_at(self.types.slot_count(from) as usize);
            repacked.extend(if from == to { these.into() } else { self.reinterpret(&Held::new(from, these), to)? });
            words = rest;
        }
        Ok(repacked)
    }

    /// The `Arg`s that send a value. They must come together, so they are returned and not emitted.
    fn send(&mut self, held: &Held, passing: Passing) -> Result<SmallVec<[Inst; 2]>> {
        if let Some(size) = passing.by_value {
            let address = self.pointer(held)?;
            let argument = Inst::unary(Op::Arg, Ty::Block, self.reg(address), Reg::NONE);
            return Ok([Inst { imm: size as i64, ..argument }].into_iter().filter(|_| size > 0).collect());
        }
        let words = self.repack(held.ty, &held.words, true)?;
        let arguments = self.carriers(held.ty, passing)?.into_iter().zip(words).map(|((ty, bits), word)| {
            let word = self.extend(word, bits, Fits::of(ty).unsigned == 64 && (bits > 1 || passing.sign_extended));
            Inst::unary(Op::Arg, ty, self.reg(word), Reg::NONE)
        });
        Ok(arguments.collect())
    }

    /// Like [`Lowering::send`], but so that `va_arg` finds the value after the `earlier` arguments. ILOC aligns a block
    /// to 8 bytes only, and would split a 128-bit integer between the last register and the stack.
    fn send_unnamed(&mut self, held: &Held, passing: Passing, earlier: &[Inst]) -> Result<SmallVec<[Inst; 2]>> {
        let block = |size, align| Passing { by_value: Some(size), align, ..Passing::default() };
        let (free_integers, stack_words) = room_after(earlier);
        if *self.types.kind(held.ty) == Kind::Integer(128) && free_integers < 2 {
            let copy = self.new_local(16, 16, "");
            self.store(copy, held, false)?;
            return self.send_unnamed(&Held::new(Type::POINTER, copy), block(16, 16), earlier);
        }
        let mut arguments = SmallVec::new();
        if passing.by_value.is_some() && passing.align > 8 {
            ensure!(passing.align == 16, "an unnamed argument aligned to over 16 bytes is not supported");
            if stack_words % 2 == 1 {
                let padding = self.new_local(8, 8, "");
                arguments = self.send(&Held::new(Type::POINTER, padding), block(8, 8))?;
            }
        }
        arguments.extend(self.send(held, passing)?);
        Ok(arguments)
    }

    /// Emits the `Param`s or `Result`s that receive a value, and returns it as it travelled.
    fn receive(&mut self, op: Op, ty: Type, passing: Passing, home: Option<Reg>) -> Result<Words> {
        if let Some(size) = passing.by_value {
            ensure!(ty == Type::POINTER && op == Op::Param, "only a pointer parameter can be `byval`");
            let inst = Inst { imm: size as i64, ..Inst::new(op, Ty::Block) };
            return Ok(if size == 0 { self.new_local(0, 1, "") } else { self.emit(inst, &[]) }.into());
        }
        let flags = if passing.no_alias && op == Op::Param { Flags::NO_ALIAS } else { Flags::NONE };
        let carriers = self.carriers(ty, passing)?;
        let home = home.filter(|_| carriers.len() == 1 && self.types.is_scalar(ty));
        let words = carriers.into_iter().map(|(ty, bits)| {
            let dst = home.unwrap_or_else(|| self.procedure.new_reg());
            self.code.push(Inst { dst, ..Inst::new(op, ty).with(flags) });
            let word = Word::Reg(dst, Fits::of(ty));
            if bits == 1 && passing.zero_extended { word.fitting(Fits::BOOLEAN) } else { word }
        });
        Ok(words.collect())
    }

    pub fn receive_parameters(&mut self) -> Result<()> {
        let function = self.function;
        let results = self.carriers(function.result, function.result_passing)?;
        self.procedure.results = results.into_iter().map(|(ty, _)| ty).collect();
        let mut received = Vec::new();
        for &(local, ty, passing) in &function.parameters {
            let variable = self.variable_for_parameter(local);
            let home = variable.and_then(|variable| Some(self.variables[&variable].homes.first()?.reg));
            let home = home.unwrap_or_else(|| self.named_reg(local));
            received.push(self.receive(Op::Param, ty, passing, Some(home))?);
        }
        for (&(local, ty, _), words) in function.parameters.iter().zip(received) {
            let words = self.repack(ty, &words, false)?;
            self.define(local, ty, words)?;
        }
        Ok(())
    }

    pub fn return_instruction(&mut self, value: Option<Value>) -> Result<()> {
        let value = value.unwrap_or(Value { ty: Type::VOID, operand: Operand::Undefined });
        ensure!(value.ty == self.function.result, "the value returned does not have the function's type");
        self.release_trampolines();
        let held = self.held(value)?;
        let arguments = self.send(&held, Passing { by_value: None, ..self.function.result_passing })?;
        self.code.extend(arguments);
        self.finish(Inst::new(Op::Return, Ty::I64), []);
        Ok(())
    }

    pub fn call_instruction(&mut self, instruction: &Instruction, call: &Call) -> Result<Words> {
        if let Some(name) = super::intrinsics::called(self.unit, instruction) {
            return self.intrinsic(name, instruction);
        }
        // A call without a prototype looks variadic.
        let is_fixed = || self.defined_function(instruction.operands[0]).is_some_and(|callee| !callee.variadic);
        let named = call.named.filter(|_| !is_fixed());
        let operands = self.all_held(&instruction.operands)?;
        let callee = self.pointer(&operands[0])?;
        self.call(callee, &operands[1..], &Call { named, ..call.clone() }, instruction.ty)
    }

    /// The program's own function that an operand names.
    pub fn defined_function(&self, value: Value) -> Option<&Function<'_>> {
        let Operand::Global(id, 0) = value.operand else { return None };
        match &self.linker.global(self.linker.definition((self.place.0, id))?).body {
            Body::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn call_library(&mut self, name: &str, arguments: &[Held], result: Type) -> Result<Words> {
        let callee = Word::at(self.linker.library_function(name)?);
        let call =
            Call { arguments: vec![Passing::default(); arguments.len()], result: Passing::default(), named: None };
        self.call(callee, arguments, &call, result)
    }

    fn call(&mut self, callee: Word, arguments: &[Held], call: &Call, result: Type) -> Result<Words> {
        let mut inst =
            Inst::new(Op::Call, Ty::I64).with(if call.named.is_some() { Flags::VARIADIC } else { Flags::NONE });
        match callee {
            Word::Address(sym, 0) if matches!(sym.kind(), SymKind::Procedure(_) | SymKind::Extern(_)) => inst.sym = sym,
            _ => inst.src[0] = self.reg(callee),
        }
        let mut sent = Vec::with_capacity(arguments.len());
        for (index, (argument, &passing)) in arguments.iter().zip(&call.arguments).enumerate() {
            let is_unnamed = call.named.is_some_and(|named| index >= named);
            self.check_vectors(argument.ty, inst.sym, is_unnamed)?;
            let flags = if is_unnamed { Flags::VARIADIC } else { Flags::NONE };
            let arguments =
                if is_unnamed { self.send_unnamed(argument, passing, &sent)? } else { self.send(argument, passing)? };
            sent.extend(arguments.into_iter().map(|argument| argument.with(flags)));
        }
        self.check_vectors(result, inst.sym, false)?;
        self.code.extend(sent);
        self.code.push(inst);
        let words = self.receive(Op::Result, result, call.result, None)?;
        self.repack(result, &words, false)
    }

    /// A longer vector travels lane by lane, which only our own procedures expect.
    fn check_vectors(&self, ty: Type, callee: Sym, is_unnamed: bool) -> Result<()> {
        if is_unnamed || matches!(callee.kind(), SymKind::Extern(_)) {
            let is_split = self.pieces(ty)?.iter().any(|piece| self.types.lanes(piece.carrier).0 > 1);
            ensure!(!is_split, "a vector of over eight bytes in a library or variadic call is not supported");
        }
        Ok(())
    }
}
