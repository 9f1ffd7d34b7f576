//! One procedure as a C function: a variable for each register, a statement for each operation.

use crate::classes::{self, Class};
use crate::pointers::Pointers;
use crate::profile::Counters;
use crate::program::Program;
use crate::value::{Value, string_literal, value};
use crate::{Mode, arithmetic};
use iloc::{BlockId, Flags, Inst, Op, Procedure, Reg, SymKind, Ty};
use std::collections::BTreeSet;

/// Adds a line to the function.
macro_rules! emit {
    ($body:expr, $($text:tt)*) => {{
        let line = format!($($text)*);
        $body.text.extend(["  ", &line, "\n"]);
    }};
}
pub(crate) use emit;

pub struct Body<'a> {
    pub program: &'a Program<'a>,
    pub procedure: &'a Procedure,
    pub index: usize,
    pub counters: Option<&'a Counters<'a>>,
    pub text: &'a mut String,
    /// The definitions of the types that calls need.
    pub types: &'a mut BTreeSet<String>,
    pub classes: Vec<Class>,
    pub pointers: &'a Pointers,
    /// By register: the instruction that all of its definitions are copies of.
    pub definitions: Vec<Option<&'a Inst>>,
    pub moves_stack: bool,
    line: Option<u32>,
}

fn sole_definitions(procedure: &Procedure) -> Vec<Option<&Inst>> {
    let mut definitions = vec![None; procedure.reg_count as usize];
    procedure.insts().filter(|inst| inst.dst.is_some()).for_each(|inst| definitions[inst.dst.index()] = Some(inst));
    for inst in procedure.insts().filter(|inst| inst.dst.is_some()) {
        definitions[inst.dst.index()].take_if(|last| *last != inst);
    }
    definitions
}

/// By register: whether some block reads it before writing it. Only these need to start at zero.
fn exposed_registers(procedure: &Procedure) -> Vec<bool> {
    let mut exposed = vec![false; procedure.reg_count as usize];
    let mut written_in = vec![BlockId::NONE; exposed.len()];
    for block in procedure.block_ids() {
        for inst in &procedure[block].insts {
            inst.uses().for_each(|reg| exposed[reg.index()] |= written_in[reg.index()] != block);
            if inst.dst.is_some() {
                written_in[inst.dst.index()] = block;
            }
        }
    }
    exposed
}

impl<'a> Body<'a> {
    /// Appends the definition of procedure `index` to `text`.
    pub fn write(program: &Program, index: usize, text: &mut String, types: &mut BTreeSet<String>) {
        let mut procedure = program.module.procedures[index].clone();
        let pointers = if program.is_flat() {
            Pointers::default()
        } else {
            Pointers::separate(&mut procedure, &program.module.data)
        };
        let procedure = &procedure;
        *text += &format!("\n{} {{\n", program.declare_procedure(index));
        let mut body = Body {
            program,
            procedure,
            index,
            counters: program.counters.get(index),
            text,
            types,
            classes: classes::infer(procedure, program.module.dialect, &pointers),
            pointers: &pointers,
            definitions: sole_definitions(procedure),
            moves_stack: procedure.insts().any(|inst| matches!(inst.op, Op::Alloca | Op::StackRestore)),
            line: None,
        };
        body.declare_variables();
        body.receive_parameters();
        let mut lines = procedure.lines.iter().copied();
        for block in procedure.block_ids() {
            body.block(block, &mut lines);
        }
        *body.text += "}\n";
    }

    fn declare_variables(&mut self) {
        const NAMES_A_LINE: usize = 12;
        // After longjmp, only a volatile variable is sure to have its latest value.
        let qualifier = if self.procedure.insts().any(|inst| self.returns_twice(inst)) { "volatile " } else { "" };
        let exposed = exposed_registers(self.procedure);
        for class in Class::ALL {
            let name = |reg: usize| format!("r{reg}{}", if exposed[reg] { " = 0" } else { "" });
            let names: Vec<String> = (0..exposed.len()).filter(|&reg| self.classes[reg] == class).map(name).collect();
            for names in names.chunks(NAMES_A_LINE) {
                emit!(self, "{qualifier}{} {};", class.c_type(), names.join(", "));
            }
        }
        let has_volatile = self.procedure.insts().any(|inst| inst.flags.has(Flags::VOLATILE));
        for (index, local) in self.procedure.locals.iter().enumerate() {
            emit!(self, "char l{index}[{}] __attribute__((aligned({})));", local.size.max(1), local.align.max(1));
            // gcc keeps an object whose address does not escape in a register, even through volatile accesses.
            if has_volatile {
                emit!(self, "char *volatile escaped{index} __attribute__((unused)) = l{index};");
            }
        }
        if self.procedure.attributes.variadic {
            emit!(self, "va_list unnamed;");
        }
        if self.moves_stack {
            emit!(self, "const {qualifier}i64 entry_stack = iloc_stack;");
        }
        if let Some(counters) = self.counters {
            emit!(self, "{}", counters.enter(qualifier));
        }
    }

    /// The library function that `inst` calls by name.
    pub fn library_callee(&self, inst: &Inst) -> Option<&'a str> {
        match (inst.op, inst.sym.kind()) {
            (Op::Call, SymKind::Extern(index)) => Some(&self.program.module.externs[index]),
            _ => None,
        }
    }

    pub fn returns_twice(&self, inst: &Inst) -> bool {
        self.library_callee(inst).is_some_and(iloc::runtime::returns_twice)
    }

    fn block(&mut self, id: BlockId, lines: &mut impl Iterator<Item = u32>) {
        let insts = &self.procedure[id].insts;
        if id != BlockId::ENTRY {
            *self.text += &format!("L{}:;\n", id.0);
        }
        let mut index = 0;
        // A call may never return, or return twice, so what follows it is counted afterwards.
        for stretch in insts.split_inclusive(|inst| inst.op == Op::Call) {
            let cost: u64 = stretch.iter().map(Inst::cost).fold(0, u64::wrapping_add);
            if self.program.mode != Mode::Plain && cost > 0 {
                emit!(self, "iloc_operations += {cost}u;");
            }
            for inst in stretch {
                if inst.is_written() {
                    self.line = lines.next();
                }
                match inst.op {
                    Op::Call => self.call(id, index),
                    Op::Return => self.leave(insts, index),
                    op if op.is_terminator() => self.terminator(id),
                    _ => self.statement(inst),
                }
                index += 1;
            }
        }
    }

    /// A C string that says where a fault happened.
    pub fn place(&self) -> String {
        let line = self.line.map_or(String::new(), |line| format!(", line {line}"));
        string_literal(format!("{}{line}", self.procedure.name).as_bytes())
    }

    pub fn register(&self, reg: Reg) -> Value {
        value!(self.classes[reg.index()], "r{}", reg.0)
    }

    pub fn operand(&self, inst: &Inst, slot: usize) -> Value {
        match inst.src[slot] {
            Reg::NONE => Value::Constant(inst.imm),
            reg if self.pointers.hides(inst, slot) => {
                value!(Class::I64, "iloc_opaque({})", self.register(reg).to(Class::I64))
            }
            reg => self.register(reg),
        }
    }

    pub fn assign(&mut self, dst: Reg, value: &Value) {
        emit!(self, "r{} = {};", dst.0, value.to(self.classes[dst.index()]));
    }

    fn statement(&mut self, inst: &Inst) {
        let (ty, class) = (inst.ty, Class::of(inst.ty));
        let a = self.operand(inst, 0);
        match inst.op {
            // These belong to a call, a return or the entry.
            Op::Nop | Op::Arg | Op::Result | Op::Param => {}
            Op::FramePointer => self.assign(inst.dst, &value!(Class::I32, "frame")),
            Op::StackPointer => self.assign(inst.dst, &value!(Class::I32, "stack")),
            Op::Address => self.assign(inst.dst, &self.program.address(inst.sym, inst.imm)),
            Op::Load => self.assign(inst.dst, &self.load(ty, &self.address(inst), inst.flags)),
            Op::Store => self.store(ty, &self.address(inst), &self.operand(inst, 2), inst.flags),
            Op::Add | Op::Sub
                if self.classes[inst.dst.index()] == Class::Pointer
                    && let Some(pointer) = self.displaced(inst) =>
            {
                self.assign(inst.dst, &pointer)
            }
            Op::MemCopy | Op::MemFill => self.bulk(inst),
            Op::Alloca => {
                self.assign(inst.dst, &value!(Class::I64, "iloc_alloca((u64){}, {})", a.to(Class::I64), self.place()))
            }
            Op::StackSave => self.assign(inst.dst, &value!(Class::I64, "iloc_stack")),
            Op::StackRestore => emit!(self, "iloc_stack = {};", a.to(Class::I64)),
            Op::VaStart => {
                let last = self.program.signatures[self.index].parameters.len().saturating_sub(1);
                emit!(
                    self,
                    "va_start(unnamed, a{last}); memcpy((void *){}, unnamed, sizeof unnamed);",
                    a.to(Class::I64)
                );
            }
            Op::Output => emit!(self, "iloc_write_i32({});", self.load(ty, &self.address(inst), inst.flags).to(class)),
            Op::Write => emit!(self, "iloc_write_{}({});", ty.name(), a.to(class)),
            Op::WriteString => {
                let byte = self.load(Ty::U8, "at", Flags::NONE).to(Class::I32);
                emit!(self, "for (i64 at = {}, byte; (byte = {byte}); at++) putchar((int)byte);", a.to(Class::I64));
                emit!(self, "putchar('\\n');");
            }
            Op::PutChar => emit!(self, "putchar((u8){});", a.to(Class::I32)),
            Op::Read => self.assign(inst.dst, &value!(class, "iloc_read_{}({})", ty.name(), self.place())),
            Op::ReadInto => {
                let read = value!(class, "iloc_read_line_{}({})", ty.name(), self.place());
                self.store(ty, &a.to(Class::I64), &read, inst.flags);
            }
            Op::Malloc => {
                self.assign(inst.dst, &value!(Class::I32, "iloc_malloc({}, {})", a.to(Class::I32), self.place()))
            }
            _ => {
                let operands = [a, self.operand(inst, 1), self.operand(inst, 2)];
                // An exact result is the same at any width.
                let is_widened = inst.flags.has(Flags::NO_OVERFLOW) && self.classes[inst.dst.index()] == Class::I64;
                let is_small_shift = inst.op != Op::LShift || inst.src[1].is_none() && (0..31).contains(&inst.imm);
                let inst = &Inst { ty: if is_widened && is_small_shift { Ty::I64 } else { ty }, ..*inst };
                self.assign(inst.dst, &arithmetic::result(inst, &operands, || self.place()));
            }
        }
    }

    /// The statement that takes an edge.
    fn go(&self, block: BlockId, slot: usize) -> String {
        let jump = format!("goto L{};", self.procedure[block].succs[slot].to.0);
        match self.counters.and_then(|counters| counters.step(block, slot)) {
            Some(step) => format!("{{ {step} {jump} }}"),
            None => jump,
        }
    }

    fn terminator(&mut self, id: BlockId) {
        let block = &self.procedure[id];
        let inst = block.terminator();
        match inst.op {
            Op::Jump => emit!(self, "{}", self.go(id, 0)),
            Op::Branch => {
                let test = arithmetic::condition(inst.cond, inst.ty, &self.operand(inst, 0), &self.operand(inst, 1));
                let test = match self.program.hints[self.index].chance(self.procedure, id) {
                    Some(chance) => format!("(ILOC_CHANCE({test}, {chance:.3}))"),
                    None => test,
                };
                emit!(self, "if {test} {} else {}", self.go(id, 0), self.go(id, 1));
            }
            Op::Switch => {
                let mut labels = vec![String::new(); block.succs.len()];
                labels[0] = "default: ".to_owned();
                for (case, &slot) in block.cases.iter().enumerate().filter(|(_, slot)| **slot != 0) {
                    labels[slot as usize] += &format!("case {case}: ");
                }
                emit!(self, "switch ({}) {{", self.operand(inst, 0).to(Class::I64));
                for (slot, labels) in labels.iter().enumerate() {
                    emit!(self, "{labels}{}", self.go(id, slot));
                }
                emit!(self, "}}");
            }
            Op::End if self.program.module.dialect.is_carr() => {
                emit!(self, "iloc_fault({}, \"control ran past the end of the procedure\");", self.place())
            }
            Op::Halt | Op::End => emit!(self, "exit(0);"),
            _ => emit!(self, "iloc_fault({}, \"control reached an unreachable operation\");", self.place()),
        }
    }
}
