//! The whole C file: run-time support, declarations, data, procedures and `main`.

use crate::body::Body;
use crate::classes::Class;
use crate::hints::{Heat, Hints};
use crate::profile::Counters;
use crate::signature::{Signature, Slot};
use crate::value::{Value, string_literal, value};
use crate::{COUNTS_VARIABLE, Mode, data};
use anyhow::{Context, Result, bail};
use iloc::runtime::{HELPER_PREFIX, HELPERS_C};
use iloc::{Dialect, Flags, FlatMemory, Module, Op, Preset, SimInput, Sym, SymKind, Ty, machine};
use std::collections::BTreeSet;

/// Begins every name that the C file defines outside a function, `main` aside.
const PREFIX: &str = "iloc_";

/// What the translation of each procedure needs to know about the module.
pub struct Program<'a> {
    pub module: &'a Module,
    pub mode: Mode,
    /// By procedure, as are the next two.
    pub address_taken: Vec<bool>,
    pub signatures: Vec<Signature>,
    pub hints: Vec<Hints>,
    /// Empty unless profiling.
    pub counters: Vec<Counters<'a>>,
    /// A course program's memory, without its input.
    memory: Option<FlatMemory>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, mode: Mode) -> Result<Program<'a>> {
        let sizes = SimInput { presets: Vec::new(), ..module.course.sim_input.clone() };
        let memory = (module.dialect != Dialect::Native).then(|| module.flat_memory(&sizes));
        let mut program = Program {
            module,
            mode,
            address_taken: module.address_taken(),
            signatures: Vec::new(),
            hints: Hints::of(module),
            counters: if mode == Mode::Profile { Counters::of(module) } else { Vec::new() },
            memory: memory.transpose().map_err(anyhow::Error::msg)?,
        };
        program.signatures = (0..module.procedures.len()).map(|index| program.signature(index)).collect();
        Ok(program)
    }

    pub fn is_flat(&self) -> bool {
        self.memory.is_some()
    }

    /// Whether each procedure takes Carr's `%vr0` before its own parameters.
    pub fn has_frames(&self) -> bool {
        self.module.dialect.is_carr()
    }

    fn signature(&self, index: usize) -> Signature {
        let procedure = &self.module.procedures[index];
        let wide = self.address_taken[index] && !self.is_flat();
        let own = procedure.parameters().iter().filter_map(|parameter| {
            let is_restricted = parameter.flags.has(Flags::NO_ALIAS) && parameter.ty == Ty::I64;
            if is_restricted { Some(Slot::Restricted) } else { Slot::of(parameter.ty, parameter.imm, wide) }
        });
        Signature {
            parameters: self.has_frames().then_some(Slot::Scalar(Class::I32)).into_iter().chain(own).collect(),
            variadic: procedure.attributes.variadic,
            results: procedure.results.iter().filter_map(|&ty| Slot::of(ty, 0, wide)).collect(),
        }
    }

    /// The symbol's C name. Its number makes it unique; the letters of its own name are there for debuggers.
    pub fn name(&self, sym: Sym) -> String {
        let own = self.module.symbol_name(sym).unwrap_or_default();
        let (kind, index) = match sym.kind() {
            SymKind::Local(index) => return format!("l{index}"),
            SymKind::Extern(_) if own.starts_with(HELPER_PREFIX) => return own.to_owned(),
            SymKind::Extern(index) => ('x', index),
            SymKind::Procedure(index) => ('p', index),
            SymKind::Data(index) => ('d', index),
            SymKind::None => unreachable!("a verified module names its symbols"),
        };
        format!("{PREFIX}{kind}{index}_{}", own.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
    }

    pub fn address(&self, sym: Sym, offset: i64) -> Value {
        let number = |start: i64| Value::Constant(start.wrapping_add(offset) as i32 as i64);
        let start = match (&self.memory, sym.kind()) {
            (Some(memory), SymKind::Data(index)) => return number(memory.data_addresses[index] as i64),
            (Some(_), SymKind::Procedure(index)) => return number(machine::FIRST_PROCEDURE + index as i64),
            (_, SymKind::Extern(_)) => format!("(iloc_pointer)iloc_opaque((i64)&{})", self.name(sym)),
            _ => format!("(iloc_pointer)&{}", self.name(sym)),
        };
        if offset == 0 {
            Value::Text(Class::Pointer, start)
        } else {
            value!(Class::Pointer, "ILOC_STEP({start}, {})", Value::Constant(offset).to(Class::I64))
        }
    }

    pub fn declare_procedure(&self, index: usize) -> String {
        let heat = match self.hints[index].heat {
            Heat::Cold => "ILOC_COLD ",
            Heat::Hot => "ILOC_HOT ",
            Heat::Plain => "",
        };
        format!("static {heat}{}", self.signatures[index].declare(&self.name(Sym::procedure(index)), true))
    }

    fn uses(&self, ops: &[Op]) -> bool {
        self.module.procedures.iter().flat_map(|procedure| procedure.insts()).any(|inst| ops.contains(&inst.op))
    }

    /// The settings, and the parts of the run-time support that the module needs.
    fn support(&self) -> String {
        let mut text = String::new();
        let mut add = |source: &str, settings: &[(&str, &dyn std::fmt::Display)]| {
            settings.iter().for_each(|(name, setting)| text += &format!("#define ILOC_{name} {setting}\n"));
            text += source;
        };
        add("/* Written by iloc-to-c, for gcc or clang on x86-64. */\n", &[]);
        add(include_str!("../runtime/prelude.c"), &[("FAULT_STATUS", &machine::FAULT_STATUS)]);
        if self.uses(&[Op::Output, Op::Write, Op::Read, Op::ReadInto]) {
            add(include_str!("../runtime/io.c"), &[]);
        }
        match &self.memory {
            None => add(include_str!("../runtime/native.c"), &[]),
            Some(memory) => add(
                include_str!("../runtime/flat.c"),
                &[
                    ("MEMORY_SIZE", &memory.size),
                    ("BIG_ENDIAN", &(self.module.dialect.is_big_endian() as u8)),
                    ("ALIGNED_WORDS", &(self.module.dialect.needs_aligned_words() as u8)),
                    ("HEAP_START", &memory.heap.start),
                    ("HEAP_END", &memory.heap.end),
                    ("MAX_CALL_DEPTH", &machine::MAX_CALL_DEPTH),
                ],
            ),
        }
        if self.mode != Mode::Plain {
            let (variable, count) =
                (string_literal(COUNTS_VARIABLE.as_bytes()), self.counters.last().map_or(1, Counters::end));
            add(include_str!("../runtime/count.c"), &[("COUNTS_VARIABLE", &variable), ("COUNTERS", &count)]);
        }
        if self.module.externs.iter().any(|name| name.starts_with(HELPER_PREFIX)) {
            add(HELPERS_C, &[("HELPER", &"ILOC_SHARED")]);
        }
        text
    }

    /// Gives each library symbol a name of ours, so that it clashes with nothing that a header declares.
    fn declare_externs(&self, text: &mut String) -> Result<()> {
        for (index, name) in self.module.externs.iter().enumerate() {
            // The compiler hands the name to the assembler as it is.
            let is_plain = name.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_')
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter));
            let is_helper = name.starts_with(HELPER_PREFIX);
            if !is_plain || name.starts_with(PREFIX) || is_helper && !HELPERS_C.contains(&format!("{name}(")) {
                bail!("C cannot refer to a library symbol named {name:?}");
            } else if !is_helper {
                // Code reaches a function through the global offset table, which serves for a variable too.
                *text += &format!("extern void {}(void) __asm__(\"{name}\");\n", self.name(Sym::external(index)));
            }
        }
        Ok(())
    }

    fn define_main(&self, text: &mut String) -> Result<()> {
        let index = self.module.find("main").context("the program has no procedure named main")?;
        let mut lines = Vec::new();
        let mut arguments =
            vec![value!(Class::I32, "argc"), value!(Class::I64, "(i64)argv"), value!(Class::I64, "(i64)envp")];
        if let Some(memory) = &self.memory {
            let preset = |preset: &Preset| {
                format!("iloc_preset({}, {}, {});", preset.address, string_literal(&preset.bytes), preset.bytes.len())
            };
            lines.push("int has_input = iloc_make_memory(argc, argv);".to_owned());
            lines.extend(memory.contents.iter().map(preset));
            lines.extend(
                self.module.course.sim_input.presets.iter().map(|input| format!("if (!has_input) {}", preset(input))),
            );
            lines.push("iloc_preset_arguments(argc, argv);".to_owned());
            let stack_top =
                value!(Class::I32, "(i32)(iloc_memory_size - {})", memory.size.wrapping_sub(memory.stack_top));
            arguments = self.has_frames().then_some(stack_top).into_iter().collect();
        } else if self.uses(&[Op::Alloca]) {
            lines.push("iloc_make_stack();".to_owned());
        }
        if self.mode != Mode::Plain {
            lines.push("iloc_start_counting();".to_owned());
        }
        let signature = &self.signatures[index];
        let arguments = signature.pack_arguments(&mut arguments.into_iter()).join(", ");
        let call = format!("{}({arguments})", self.name(Sym::procedure(index)));
        lines.push(match signature.unpack_results().first().filter(|_| !self.is_flat()) {
            Some(status) => {
                format!("{} result = {call};\n  return {};", signature.result_type(), status.to(Class::I32))
            }
            None => format!("{call};\n  return 0;"),
        });
        *text += &format!("\nint main(int argc, char **argv, char **envp) {{\n  {}\n}}\n", lines.join("\n  "));
        Ok(())
    }

    pub fn write(&self) -> Result<String> {
        let (mut bodies, mut types) = (String::new(), BTreeSet::new());
        for (index, signature) in self.signatures.iter().enumerate() {
            signature.define_types(&mut types);
            Body::write(self, index, &mut bodies, &mut types);
        }
        let mut text = self.support() + "\n";
        text.extend(types.iter().flat_map(|line| [line, "\n"]));
        self.declare_externs(&mut text)?;
        text.extend((0..self.signatures.len()).map(|index| self.declare_procedure(index) + ";\n"));
        if !self.is_flat() {
            data::define(self, &mut text);
        }
        text += &bodies;
        self.define_main(&mut text)?;
        Ok(text)
    }
}
