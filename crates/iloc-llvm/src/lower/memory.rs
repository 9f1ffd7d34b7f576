//! Addresses, loads, stores and stack allocation.

use super::Lowering;
use super::words::{Fits, Held, Word, Words, narrow_type};
use crate::ir::{Function, Instruction, IntegerOp, Opcode, Operand, Slot, Type, Update, Value};
use anyhow::{Context, Result, ensure};
use iloc::{Cond, Flags, Inst, Local, Op, Sym, Ty};
use rustc_hash::FxHashSet;

/// What [`Op::Alloca`] promises.
const STACK_ALIGN: u32 = 16;

/// How many elements an `alloca` has, if it can be a local of the procedure.
fn fixed_count(alloca: &Instruction, block: u32) -> Option<u64> {
    match alloca.operands[0].operand {
        Operand::Number(count) if block == 0 => u64::try_from(count).ok(),
        _ => None,
    }
}

pub fn grows_stack(function: &Function) -> bool {
    function.blocks.iter().zip(0..).any(|(block, index)| {
        let mut allocas = block.instructions.iter().filter(|inst| matches!(inst.opcode, Opcode::Alloca { .. }));
        allocas.any(|alloca| fixed_count(alloca, index).is_none())
    })
}

/// Whether it makes a pointer of an integer, or an integer of a pointer other than to subtract it from another.
pub fn casts_pointers(function: &Function) -> bool {
    let all = || function.blocks.iter().flat_map(|block| &block.instructions);
    let is_cast = |inst: &&Instruction| matches!(inst.opcode, Opcode::Cast(_));
    let casts = all().filter(is_cast).filter(|cast| cast.operands[0].ty == Type::POINTER);
    let integers: FxHashSet<u32> = casts.filter_map(|cast| cast.result).collect();
    let is_one = |value: &Value| matches!(value.operand, Operand::Local(local) if integers.contains(&local));
    let is_difference =
        |inst: &Instruction| inst.opcode == Opcode::Integer(IntegerOp::Sub) && inst.operands.iter().all(is_one);
    all().any(|inst| {
        is_cast(&inst) && inst.ty == Type::POINTER || inst.operands.iter().any(is_one) && !is_difference(inst)
    })
}

/// The accesses that cover a slot: the first byte and the bits of each.
fn accesses(slot: &Slot) -> impl Iterator<Item = (u32, u32)> {
    let bytes = slot.bits.div_ceil(8);
    [8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0).map(move |size| (bytes & !(2 * size - 1), size * 8))
}

fn access(op: Op, slot: &Slot, bits: u32, signed: bool, volatile: bool) -> Inst {
    let ty = if slot.class.is_float() { slot.class } else { narrow_type(bits, signed).unwrap_or(Ty::I64) };
    Inst::new(op, ty).with(if volatile { Flags::VOLATILE } else { Flags::NONE })
}

impl<'a> Lowering<'_, 'a> {
    pub fn pointer(&self, held: &Held) -> Result<Word> {
        ensure!(held.ty == Type::POINTER, "an address must be one pointer");
        Ok(held.words[0])
    }

    /// An address within the same object.
    fn displace(&mut self, address: Word, offset: u64) -> Word {
        self.tidy_with(Op::Add, Flags::NO_OVERFLOW, address, Word::number(offset as i64))
    }

    pub fn address(
        &mut self,
        base: &Held,
        offset: i64,
        indices: &[Held],
        scales: &[i64],
        in_bounds: bool,
    ) -> Result<Words> {
        let flags = if in_bounds { Flags::NO_OVERFLOW } else { Flags::NONE };
        let (mut address, mut offset) = (self.pointer(base)?, Word::number(offset));
        if !matches!(address, Word::Reg(..)) {
            address = self.tidy(Op::Add, address, std::mem::replace(&mut offset, Word::ZERO));
        }
        for (index, &scale) in indices.iter().zip(scales) {
            let index = self.index(index, true)?;
            let distance = self.tidy_with(Op::Mult, flags, index, Word::number(scale));
            address = self.tidy_with(Op::Add, flags, address, distance);
        }
        Ok(self.tidy_with(Op::Add, flags, address, offset).into())
    }

    pub fn new_local(&mut self, size: u64, align: u32, name: &str) -> Word {
        let name = self.spell(name);
        self.procedure.locals.push(Local { size, align, name });
        Word::Address(Sym::local(self.procedure.locals.len() - 1), 0)
    }

    pub fn alloca(&mut self, alloca: &Instruction, element: Type, align: u32) -> Result<Words> {
        let size = self.types.size(element);
        if let Some(count) = fixed_count(alloca, self.block) {
            let size =
                size.checked_mul(count).filter(|&size| size < 1 << 40).context("a local is larger than a TiB")?;
            let name = alloca.result.map_or("", |local| self.function.local_names[local as usize]);
            return Ok(self.new_local(size, align, name).into());
        }
        let slack = if align > STACK_ALIGN { align as i64 - 1 } else { 0 };
        let count = self.held(alloca.operands[0])?;
        let count = self.index(&count, false)?;
        let bytes = self.tidy(Op::Mult, count, Word::number(size as i64));
        let bytes = self.tidy(Op::Add, bytes, Word::number(slack));
        let start = self.op(Op::Alloca, Ty::I64, &[bytes]);
        let end_of_slack = self.tidy(Op::Add, start, Word::number(slack));
        Ok(self.tidy(Op::And, end_of_slack, Word::number(!slack)).into())
    }

    fn slots_in_memory(&self, ty: Type) -> Result<&'a [Slot]> {
        let (count, element) = self.types.lanes(ty);
        let is_packed = self.types.bits(element).is_some_and(|bits| bits as u64 != self.types.size(element) * 8);
        ensure!(count == 1 || !is_packed, "a vector in memory whose elements are not whole bytes is not supported");
        self.types.slots(ty)
    }

    /// Gives the class of `instruction` to the loads and stores that it became, from `start` on.
    pub fn classify(&mut self, instruction: &Instruction, start: usize) {
        let Some(tag) = instruction.modifiers.tag else { return };
        let class = self.linker.classes[self.place.0][tag as usize];
        let accesses = self.code.iter_mut().skip(start).filter(|inst| matches!(inst.op, Op::Load | Op::Store));
        accesses.for_each(|access| access.sym = class.as_sym());
    }

    pub fn load_instruction(&mut self, load: &Instruction) -> Result<Words> {
        let mut words = match self.variable_at(load.operands[0]) {
            Some(variable) => self.read_variable(variable),
            None => {
                let address = self.word(load.operands[0], Type::POINTER)?;
                let uses = load.result.map(|local| self.uses[local as usize]).unwrap_or_default();
                self.load(address, load.ty, load.modifiers.volatile, |bits| uses.prefers_signed(bits))?
            }
        };
        if load.modifiers.boolean && load.ty == Type::I8 {
            words[0] = words[0].fitting(Fits::BOOLEAN);
        }
        Ok(words)
    }

    pub fn load(&mut self, address: Word, ty: Type, volatile: bool, signed: impl Fn(u32) -> bool) -> Result<Words> {
        let mut words = Words::new();
        for slot in self.slots_in_memory(ty)? {
            let mut word = Word::ZERO;
            for (start, bits) in accesses(slot) {
                let signed = bits == slot.bits && slot.class == Ty::I64 && signed(bits);
                let at = self.displace(address, slot.offset + start as u64);
                let piece = self.emit(access(Op::Load, slot, bits, signed, volatile), &[at]);
                let piece = self.tidy(Op::LShift, piece, Word::number(start as i64 * 8));
                word = self.tidy(Op::Or, word, piece);
            }
            let is_unsigned = narrow_type(slot.bits, false).is_none() && slot.bits % 8 == 0;
            words.push(if is_unsigned { word.fitting(Fits::extended(slot.bits, false)) } else { word });
        }
        Ok(words)
    }

    pub fn store_instruction(&mut self, store: &Instruction) -> Result<()> {
        let (value, address) = (store.operands[0], store.operands[1]);
        if let Some(variable) = self.variable_at(address) {
            let held = self.held(value)?;
            self.write_variable(variable, &held.words);
            return Ok(());
        }
        let address = self.word(address, Type::POINTER)?;
        if value.operand == Operand::Zero && self.types.slot_count(value.ty) > 2 && !store.modifiers.volatile {
            self.bulk(Op::MemFill, address, Word::ZERO, Word::number(self.types.size(value.ty) as i64));
            return Ok(());
        }
        let held = self.held(value)?;
        self.store(address, &held, store.modifiers.volatile)
    }

    pub fn store(&mut self, address: Word, held: &Held, volatile: bool) -> Result<()> {
        for (slot, &word) in self.slots_in_memory(held.ty)?.iter().zip(&held.words) {
            if word == Word::Undefined && !volatile {
                continue;
            }
            let word = if slot.bits % 8 == 0 { word } else { self.extend(word, slot.bits, false) };
            for (start, bits) in accesses(slot) {
                let piece = self.tidy(Op::RShiftU, word, Word::number(start as i64 * 8));
                let at = self.displace(address, slot.offset + start as u64);
                self.store_word(access(Op::Store, slot, bits, true, volatile), at, piece);
            }
        }
        Ok(())
    }

    pub fn store_word(&mut self, mut store: Inst, address: Word, word: Word) {
        store.src[2] = self.reg(word);
        self.perform(store, &[address]);
    }

    /// `MemCopy` or `MemFill`.
    pub fn bulk(&mut self, op: Op, to: Word, source: Word, length: Word) {
        match length.as_number() {
            Some(0) => {}
            Some(imm @ 1..0x1_0000_0000) => self.perform(Inst { imm, ..Inst::new(op, Ty::I64) }, &[to, source]),
            _ => self.perform(Inst::new(op, Ty::I64), &[to, source, length]),
        }
    }

    /// Lowers the load of a large aggregate, and the store that is its one use, to a copy. Returns whether they were.
    pub fn copy_aggregate(&mut self, load: &Instruction, store: &Instruction) -> Result<bool> {
        let (Opcode::Load, Opcode::Store, Some(local)) = (&load.opcode, &store.opcode, load.result) else {
            return Ok(false);
        };
        let is_copy = self.types.slot_count(load.ty) > 2
            && !self.types.is_scalar(self.types.lanes(load.ty).1)
            && store.operands[0].operand == Operand::Local(local)
            && self.uses[local as usize].count == 1
            && !(load.modifiers.volatile || store.modifiers.volatile)
            && self.variable_at(load.operands[0]).or(self.variable_at(store.operands[1])).is_none();
        if is_copy {
            let (from, to) =
                (self.word(load.operands[0], Type::POINTER)?, self.word(store.operands[1], Type::POINTER)?);
            self.bulk(Op::MemCopy, to, from, Word::number(self.types.size(load.ty) as i64));
        }
        Ok(is_copy)
    }

    /// An atomic read-modify-write, for a program with one thread.
    pub fn modify(&mut self, update: Option<Update>, address: &Held, operand: &Held) -> Result<Words> {
        let (address, ty) = (self.pointer(address)?, operand.ty);
        let old = Held::new(ty, self.load(address, ty, true, |_| true)?);
        let new = match update {
            None => operand.words.clone(),
            Some(Update::Float(op)) => self.float(op, &old, operand)?,
            Some(Update::Integer(op)) => self.integer(op, self.bits(ty)?, &old.words, &operand.words, false)?,
            Some(Update::Nand) => {
                let both = self.integer(IntegerOp::And, self.bits(ty)?, &old.words, &operand.words, false)?;
                both.into_iter().map(|word| self.tidy(Op::Xor, word, Word::number(-1))).collect()
            }
            Some(Update::Keep(cond)) => self.extreme(cond, self.bits(ty)?, &old.words, &operand.words),
        };
        self.store(address, &Held::new(ty, new), true)?;
        Ok(old.words)
    }

    pub fn compare_exchange(&mut self, address: &Held, expected: &Held, new: &Held) -> Result<Words> {
        let (address, bits) = (self.pointer(address)?, self.bits(new.ty)?);
        let mut old = self.load(address, new.ty, true, |_| true)?;
        let matched = self.compare(Cond::Eq, bits, &old, &expected.words);
        let stored = Held::new(new.ty, self.select(matched, &new.words, &old));
        self.store(address, &stored, true)?;
        old.push(matched);
        Ok(old)
    }
}
