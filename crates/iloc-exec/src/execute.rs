//! The operations that threaded code leaves to the machine: they are rare, or slow in any case.

use crate::convention::{Arguments, Assignment, Registers, WORD};
use crate::decode::{Job, Rare};
use crate::engine::{Operand, header};
use crate::machine::{Ending, Machine};
use iloc::runtime::VA_LIST_BYTES;
use iloc::{Inst, Op, Ty};

const STACK_ALIGNMENT: i64 = 16;

impl Machine<'_> {
    /// Does the work of the current cell, and moves to the one that runs next.
    #[inline]
    pub fn execute(&mut self, rare: Rare) -> Result<(), Ending> {
        let values = rare.operands.map(|operand| match operand {
            Operand::Slot(slot) | Operand::Accumulated(slot) => self.engine.get(slot),
            Operand::Number(number) => number,
        });
        match rare.job {
            Job::Call { arguments, results } => return self.call(values[0], arguments, results),
            Job::Execute => {
                let result = self.execute_inst(rare.inst, values)?;
                self.engine.set(rare.dst, result);
            }
            Job::Result(position) => {
                let value = self.results.get(position).filter(|_| position < self.engine.result_count as usize);
                self.engine.set(rare.dst, rare.inst.ty.narrow(value.copied().unwrap_or(0)));
            }
            Job::Results(count) => {
                let first = self.first_outgoing();
                self.results.clear();
                self.results.extend((first..).take(count).map(|slot| self.engine.get(slot)));
            }
            Job::Before => self.observe_before(rare.inst)?,
            Job::After => self.observe_after(rare.inst),
        }
        self.engine.advance();
        Ok(())
    }

    fn execute_inst(&mut self, inst: &Inst, [a, b, c]: [i64; 3]) -> Result<i64, Ending> {
        let memory = &mut self.engine.memory;
        match inst.op {
            Op::MemCopy => {
                memory.copy(a, b, c as usize)?;
                self.charge_length(inst, c as usize);
            }
            Op::MemFill => {
                memory.fill(a, b as u8, c as usize)?;
                self.charge_length(inst, c as usize);
            }
            Op::Alloca => return self.allocate(a as usize),
            Op::StackSave => return Ok(self.engine.stack.end),
            Op::StackRestore if (self.stack.start..=self.stack.end).contains(&a) => self.engine.stack.end = a,
            Op::StackRestore => return Err(format!("{a:#x} is not an address in the stack").into()),
            Op::VaStart => {
                let list = self.engine.get(header::EXTRA);
                self.engine.memory.copy(a, list, VA_LIST_BYTES as usize)?;
            }
            Op::Param => {
                let copy = self.allocate(inst.imm as usize)?;
                self.engine.memory.copy(copy, a, inst.imm as usize)?;
                return Ok(copy);
            }
            Op::Output => {
                let address = if inst.src[0].is_some() { a.wrapping_add(inst.imm) } else { inst.imm };
                self.console.write_line(inst.ty, memory.load(address, inst.ty)?)?;
            }
            Op::Write => self.console.write_line(inst.ty, a)?,
            Op::PutChar => self.console.put(&[a as u8])?,
            Op::WriteString => {
                let bytes = (0..).map(|offset| memory.load(a.wrapping_add(offset), Ty::U8).map(|byte| byte as u8));
                let mut text = bytes.take_while(|byte| *byte != Ok(0)).collect::<Result<Vec<u8>, _>>()?;
                text.push(b'\n');
                self.console.put(&text)?;
            }
            Op::Read => return self.console.read(inst.ty),
            Op::ReadInto => memory.store(a, inst.ty, self.console.read_line(inst.ty)?)?,
            Op::Malloc if (0..=self.heap.end - self.heap.start).contains(&a) => {
                self.heap.start += a;
                return Ok(self.heap.start - a);
            }
            Op::Malloc => return Err(format!("the heap has no room for {a} bytes").into()),
            Op::End if self.module.dialect.is_carr() => return Err("ran past the last operation".to_string().into()),
            Op::Halt | Op::End => {
                self.abandon(1..usize::MAX, 1);
                self.engine.unwind_all();
                return Err(Ending::Halt);
            }
            Op::Unreachable => return Err("reached code that must never run".to_string().into()),
            op => return Err(format!("`{}` cannot be run", op.name()).into()),
        }
        Ok(0)
    }

    /// Takes `bytes` of the program's stack.
    pub fn allocate(&mut self, bytes: usize) -> Result<i64, Ending> {
        let stack = &mut self.engine.stack;
        match stack.end.checked_sub_unsigned(bytes as u64).filter(|&address| address >= stack.start) {
            Some(address) => stack.end = address & -STACK_ALIGNMENT,
            None => return Err(self.stack_overflow()),
        }
        Ok(stack.end)
    }

    /// Puts `words` on the program's stack.
    fn push_words(&mut self, words: &[i64]) -> Result<i64, Ending> {
        let start = self.allocate(size_of_val(words))?;
        for (address, &word) in (start..).step_by(WORD).zip(words) {
            self.engine.memory.store(address, Ty::I64, word)?;
        }
        Ok(start)
    }

    /// The slot of the first argument of a call that the current frame makes.
    fn first_outgoing(&self) -> u32 {
        self.engine.code().frame_size + header::SIZE
    }

    /// Arranges the arguments of the call that the current frame is making.
    #[inline]
    pub fn gather(&self, arguments: &[Inst], into: &mut Arguments) -> Result<(), String> {
        let mut slots = (self.first_outgoing()..).zip(arguments);
        slots.try_for_each(|(slot, argument)| into.push(argument, self.engine.get(slot), &self.engine.memory))
    }

    fn call(&mut self, target: i64, arguments: &[Inst], results: &[Inst]) -> Result<(), Ending> {
        let Some(index) = self.addresses.procedure_at(target) else {
            return self.call_library(target, arguments, results);
        };
        let callee = &self.module.procedures[index];
        let mut gathered = callee.attributes.variadic.then(Arguments::default);
        if let Some(gathered) = &mut gathered {
            self.gather(arguments, gathered)?;
        }
        self.enter(index, self.engine.code().frame_size)?;
        for (position, param) in callee.parameters().iter().enumerate() {
            let slot = header::SIZE + position as u32;
            self.engine.set(slot, if position < arguments.len() { param.ty.narrow(self.engine.get(slot)) } else { 0 });
        }
        if let Some(gathered) = &gathered {
            let stack = self.push_words(&gathered.stack)?;
            self.keep_unnamed_arguments(&gathered.registers, stack)?;
        }
        Ok(())
    }

    /// Prepares the `va_list` of the variadic procedure that has just been entered.
    pub fn keep_unnamed_arguments(&mut self, registers: &Registers, stack: i64) -> Result<(), Ending> {
        let mut named = Assignment::default();
        self.procedure_at(self.engine.position()).parameters().iter().for_each(|param| _ = named.next(param));
        let registers = self.push_words(registers)?;
        let list = self.push_words(&named.va_list(registers, stack))?;
        self.engine.set(header::EXTRA, list);
        Ok(())
    }
}
