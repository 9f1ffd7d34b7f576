//! Module to text, in the module's dialect.

mod comments;
mod data;
mod names;
mod operations;

use super::counts;
use crate::spelling::Table;
use crate::{Block, BlockId, Class, Dialect, Flags, Inst, Module, Name, Op, Procedure, Reg, Region, Scope, TagCounts};
use names::{Namer, Word};
use std::sync::Arc;

const INDENT: &str = "    ";
/// The characters of an encoded profile on one line.
const COUNTS_PER_LINE: usize = 100;

/// The text of a module whose procedures are canonical. Reading it gives the same fingerprints and profiles.
pub fn print(module: &Module) -> String {
    let comment = module.dialect.comment();
    let mut out =
        Output(String::with_capacity(24 * module.procedures.iter().map(Procedure::inst_count).sum::<usize>()));
    out.line(&[comment, "@ iloc ", module.dialect.name()]);
    data::write_preamble(&mut out, module);
    let mut labels = Namer::for_labels(module);
    for procedure in &module.procedures {
        if !module.dialect.is_carr() {
            labels = Namer::default();
        }
        out = Printer::new(out, module, procedure, &mut labels).procedure();
    }
    if let Some(stream) = counts::encode(module) {
        let seal = counts::checksum(module, stream.as_bytes());
        out.line(&[comment, "@ profile ", &counts::VERSION.to_string(), " ", &seal]);
        for start in (0..stream.len()).step_by(COUNTS_PER_LINE) {
            out.line(&[comment, "@ counts ", &stream[start..stream.len().min(start + COUNTS_PER_LINE)]]);
        }
    }
    out.line(&[comment, "@ end"]);
    out.0
}

/// The text of one canonical procedure, for people to read. It need not be in `module`.
pub fn print_procedure(module: &Module, procedure: &Procedure) -> String {
    Printer::new(Output::default(), module, procedure, &mut Namer::default()).procedure().0
}

/// The text of one block, for drawings.
pub struct Listing {
    pub label: Option<String>,
    /// One to a line.
    pub operations: String,
}

impl Listing {
    /// By block of a canonical procedure.
    pub fn of(module: &Module, procedure: &Procedure) -> Vec<Listing> {
        let mut printer = Printer::new(Output::default(), module, procedure, &mut Namer::default());
        printer.counts = None;
        let listing = |block: BlockId| {
            let label = printer.labels[block.index()].is_some().then(|| {
                printer.label(block);
                std::mem::take(&mut printer.out.0)
            });
            printer.operations(block, "", "");
            Listing { label, operations: std::mem::take(&mut printer.out.0) }
        };
        procedure.block_ids().map(listing).collect()
    }
}

#[derive(Default)]
struct Output(String);

impl Output {
    #[inline]
    fn text(&mut self, text: &str) {
        self.0.push_str(text);
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.0.push_str(itoa::Buffer::new().format(number));
    }

    fn line(&mut self, parts: &[&str]) {
        self.0.extend(parts.iter().copied());
        self.0.push('\n');
    }

    #[inline]
    fn word(&mut self, prefix: &str, word: &Word) {
        match word {
            &Word::Number(number) => {
                self.0.extend(prefix.bytes().map(|byte| (byte & 0x7f) as char));
                self.number(number);
            }
            Word::Text(text) => self.text(text),
        }
    }
}

/// Writes one procedure.
struct Printer<'a> {
    out: Output,
    module: &'a Module,
    procedure: &'a Procedure,
    dialect: Dialect,
    table: &'static Table,
    registers: Vec<Word<'a>>,
    locals: Vec<Word<'a>>,
    /// By block, for those that are written with a label.
    labels: Vec<Option<Word<'a>>>,
    /// The counts of the tags, and whether each block's only tag is its index.
    counts: Option<(Arc<TagCounts>, bool)>,
    /// A block that ends in `jump -> r`.
    jump: Option<&'a Block>,
}

impl<'a> Printer<'a> {
    fn new(out: Output, module: &'a Module, procedure: &'a Procedure, namer: &mut Namer<'a>) -> Printer<'a> {
        let dialect = module.dialect;
        let mut printer = Printer {
            out,
            module,
            procedure,
            dialect,
            table: Table::of(dialect),
            registers: names::registers(procedure, dialect),
            locals: Namer::default().words(procedure, "v", procedure.locals.iter().map(|local| local.name)),
            labels: Vec::new(),
            counts: procedure.printed_tags(),
            jump: procedure.blocks.iter().find(|block| block.terminator().op == Op::Switch),
        };
        let needed = printer.blocks_that_need_labels();
        let names = procedure.blocks.iter().zip(&needed).filter(|(_, needed)| **needed).map(|(block, _)| block.label);
        let mut words = namer.words(procedure, dialect.label_prefix(), names).into_iter();
        printer.labels = needed.iter().map(|&needed| needed.then(|| words.next()).flatten()).collect();
        printer
    }

    fn blocks_that_need_labels(&self) -> Vec<bool> {
        let blocks = &self.procedure.blocks;
        let mut needed: Vec<bool> =
            blocks.iter().map(|block| block.label != Name::Anonymous || block.insts[0].op == Op::End).collect();
        for (id, block) in self.procedure.block_ids().zip(blocks).filter(|(_, block)| !block.falls()) {
            let named = match block.terminator().op {
                Op::Branch if self.falls_through(id) => &block.succs[..1],
                Op::Switch if self.dialect != Dialect::Native => &block.succs[1..],
                _ => &block.succs[..],
            };
            named.iter().for_each(|edge| needed[edge.to.index()] = true);
        }
        needed[0] = false;
        needed
    }

    /// Whether the branch that ends `block` is written with its first target alone.
    fn falls_through(&self, block: BlockId) -> bool {
        self.dialect.is_carr()
            && self.procedure[block].succs[1].to.0 == block.0 + 1
            && self.table.matching(self.procedure[block].terminator()).any(|spelling| spelling.falls_through())
    }

    fn procedure(mut self) -> Output {
        match self.dialect {
            Dialect::Native => self.native_heading(),
            Dialect::Carr | Dialect::CarrFused => self.carr_heading(),
            _ => {}
        }
        if let Some(calls) = self.procedure.attributes.calls {
            self.out.line(&[INDENT, self.dialect.comment(), "@ calls ", &calls.to_string()]);
        }
        if let Some((counts, _)) = &self.counts {
            self.out.line(&[INDENT, self.dialect.comment(), "@ flow ", &counts.to_string()]);
        }
        self.procedure.block_ids().for_each(|block| self.block(block));
        if self.dialect == Dialect::Native {
            self.out.text(".end\n");
        }
        self.out
    }

    fn block(&mut self, block: BlockId) {
        if self.dialect != Dialect::Native && self.procedure[block].insts[0].op == Op::Unreachable {
            return;
        }
        let mut first_indent = INDENT;
        let has_tags = self.counts.as_ref().is_some_and(|(_, fresh)| *fresh || !self.procedure[block].tags.is_empty());
        if self.labels[block.index()].is_some() {
            let start = self.out.0.len();
            self.label(block);
            self.out.text(":");
            if has_tags || !self.procedure[block].insts.iter().any(|inst| inst.is_written()) {
                self.out.text("\n");
            } else {
                first_indent = &INDENT[(self.out.0.len() - start).min(INDENT.len() - 1)..];
            }
        }
        if has_tags {
            self.tags(block);
        }
        self.operations(block, first_indent, INDENT);
    }

    fn native_heading(&mut self) {
        let procedure = self.procedure;
        self.out.text("\n.proc ");
        data::write_name(&mut self.out, &procedure.name);
        self.parenthesized(self.procedure.parameters(), procedure.attributes.variadic);
        for (index, ty) in procedure.results.iter().enumerate() {
            self.out.text(if index == 0 { " -> " } else { ", " });
            self.out.text(ty.name());
        }
        let attributes = &procedure.attributes;
        self.out.line(&[
            if attributes.finite_loops { " finite" } else { "" },
            if attributes.frozen { " frozen" } else { "" },
        ]);
        for (local, word) in procedure.locals.iter().zip(&self.locals) {
            self.out.text("    .local ");
            self.out.word("v", word);
            data::write_size_and_alignment(&mut self.out, local.size, local.align);
            self.out.text("\n");
        }
        for (callee, effects) in procedure.callees.iter() {
            self.out.text("    .callee ");
            data::write_address(&mut self.out, self.module, callee, 0);
            self.regions(" reads(", &effects.reads);
            self.regions(" writes(", &effects.writes);
            self.out.text(if effects.quiet { " quiet\n" } else { "\n" });
        }
    }

    fn regions(&mut self, opening: &str, regions: &[Region]) {
        self.out.text(opening);
        for (index, &(scope, class)) in regions.iter().enumerate() {
            self.out.text(if index == 0 { "" } else { ", " });
            if let Scope::Data(sym) = scope {
                data::write_address(&mut self.out, self.module, sym, 0);
                self.out.text(if class == Class::ANY { "" } else { " " });
            }
            self.out.0.extend(Scope::NAMED.iter().filter(|named| named.1 == scope).map(|named| named.0));
            self.class(class);
        }
        self.out.text(")");
    }

    fn carr_heading(&mut self) {
        self.out.text("    .frame ");
        self.out.text(&self.procedure.name);
        self.comma();
        self.out.number(self.procedure.attributes.frame_size);
        for parameter in self.procedure.parameters() {
            self.comma();
            self.register(parameter.dst);
        }
        self.out.text("\n");
    }

    #[inline]
    fn comma(&mut self) {
        self.out.text(if self.module.course.omits_commas { " " } else { ", " });
    }

    #[inline]
    fn register(&mut self, reg: Reg) {
        self.out.word(self.dialect.register_prefix(), &self.registers[reg.index()]);
    }

    fn label(&mut self, block: BlockId) {
        match &self.labels[block.index()] {
            Some(word) => self.out.word(self.dialect.label_prefix(), word),
            None => self.out.text("next"),
        }
    }
}

/// Whether `inst` keeps a register's old value for the rest of a bracket group.
fn is_saved_value(inst: &Inst) -> bool {
    inst.op == Op::Copy && inst.flags.has(Flags::FREE)
}
