//! Text to module, in one pass. A dialect adds its directives to the statements here, and its table of spellings.

mod advice;
mod body;
mod carr;
mod comments;
mod cursor;
mod detect;
mod effects;
mod flat;
mod groups;
mod jumps;
mod native;
mod operations;
mod symbols;
mod unwritten;

pub use unwritten::unwritten_registers;

use super::counts;
use crate::spelling::{Dialects, Table};
use crate::{Dialect, Module, Sym, SymKind};
use body::Body;
use comments::Notes;
use cursor::{Cursor, Fault, Parsed, fault, shown};
use std::fmt;
use symbols::Symbols;

/// The longest text that is read, which keeps every index within 32 bits.
const MAX_TEXT_SIZE: usize = 2 << 30;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What is wrong with a text, and where. Lines and columns count from 1, and a column is a character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// The text of that line.
    pub source_line: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ReadError {}

impl ReadError {
    fn new(text: &[u8], Fault { at, message }: Fault) -> ReadError {
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let start = text[..at].iter().rposition(is_break).map_or(0, |last| last + 1);
        let end = text[at..].iter().position(is_break).map_or(text.len(), |length| at + length);
        let ends_line = |index: &usize| is_break(&text[*index]) && !text[*index..].starts_with(b"\r\n");
        ReadError {
            line: 1 + (0..start).filter(ends_line).count(),
            column: 1 + String::from_utf8_lossy(&text[start..at]).chars().count(),
            message,
            source_line: String::from_utf8_lossy(&text[start..end]).into(),
        }
    }
}

/// Reads a module whose procedures are canonical. The text's own dialect is found unless one is given.
pub fn read(text: &[u8], dialect: Option<Dialect>) -> Result<Module, ReadError> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    read_module(text, dialect).map_err(|fault| ReadError::new(text, *fault))
}

fn read_module(text: &[u8], requested: Option<Dialect>) -> Parsed<Module> {
    if text.len() > MAX_TEXT_SIZE {
        return fault(0, "the input is longer than 2 GiB");
    }
    if matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..128, 0, ..] | [1..128, 0, _, 0, ..]) {
        return fault(0, "the input is in UTF-16; save it as UTF-8");
    }
    let guess = detect::from_opening(text, requested)?;
    let mut reader = Reader::new(text, guess.dialect, guess.is_settled);
    reader.statements().map_err(|fault| reader.explain(fault))?;
    reader.finish()
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    table: &'static Table,
    module: Module,
    /// Whether the dialect is known. If not, `module.dialect` is the widest of its family.
    is_settled: bool,
    /// The dialects that have every operation so far.
    candidates: Dialects,
    body: Body<'a>,
    in_procedure: bool,
    symbols: Symbols,
    notes: Notes<'a>,
    /// The offset in the last `.data` at which its next bytes go.
    data_offset: Option<u64>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a [u8], dialect: Dialect, is_settled: bool) -> Reader<'a> {
        let mut reader = Reader {
            cursor: Cursor::new(text, dialect.comment()),
            table: Table::of(dialect),
            module: Module { dialect, ..Module::default() },
            is_settled,
            candidates: Dialects::ALL,
            body: Body::default(),
            in_procedure: false,
            symbols: Symbols::default(),
            notes: Notes::default(),
            data_offset: None,
        };
        if reader.is_flat() {
            reader.body.start("main");
            reader.in_procedure = true;
        }
        reader
    }

    /// Whether the text is one list of operations, without procedures.
    fn is_flat(&self) -> bool {
        self.module.dialect != Dialect::Native && !self.module.dialect.is_carr()
    }

    fn statements(&mut self) -> Parsed {
        loop {
            self.cursor.skip_blanks();
            let at = self.cursor.at;
            let word = self.cursor.take_word();
            if word.is_empty() {
                match self.cursor.take_comment() {
                    Some(comment) => self.comment(comment, at)?,
                    None if self.cursor.at_end() => return Ok(()),
                    None if self.cursor.byte() == b'[' && self.is_flat() => self.group()?,
                    None => return self.cursor.unexpected("an operation"),
                }
            } else if self.cursor.byte() == b':' {
                self.cursor.at += 1;
                self.label(word, at)?;
            } else if word[0] == b'.' && self.module.dialect == Dialect::Native {
                self.native_directive(word, at)?;
            } else if word[0] == b'.' && self.module.dialect.is_carr() {
                self.carr_directive(word, at)?;
            } else {
                self.operation(word, at)?;
            }
        }
    }

    fn label(&mut self, name: &'a [u8], at: usize) -> Parsed {
        self.require_procedure(at)?;
        self.body.define_label(name, at, self.module.dialect)
    }

    #[inline]
    fn require_procedure(&self, at: usize) -> Parsed {
        if self.in_procedure {
            return Ok(());
        }
        let opener = if self.module.dialect.is_carr() { ".frame" } else { ".proc" };
        fault(at, format!("this must be inside a procedure, which `{opener}` opens"))
    }

    fn start_procedure(&mut self, name: &[u8], at: usize) -> Parsed {
        let name = self.symbols.define(name, at, Sym::procedure(self.module.procedures.len()))?;
        self.body.start(&name);
        self.in_procedure = true;
        Ok(())
    }

    fn end_procedure(&mut self) -> Parsed {
        self.body.resolve_labels()?;
        if self.module.dialect != Dialect::Native {
            self.resolve_computed_jumps()?;
        }
        if self.module.dialect.is_carr() {
            self.track_stack_pointer();
        }
        let mut procedure = self.body.finish();
        procedure.canonicalize(self.module.dialect);
        // A last label may have been given a `nop`.
        procedure.lines.resize(procedure.size() as usize, self.cursor.line);
        self.module.procedures.push(procedure);
        self.in_procedure = false;
        Ok(())
    }

    fn finish(mut self) -> Parsed<Module> {
        let end = self.cursor.text.trim_ascii_end().len();
        self.notes.check_complete(end, self.module.dialect)?;
        if self.module.dialect == Dialect::Native {
            if self.in_procedure {
                return fault(end, format!("the input stops before the `.end` of `{}`", self.body.procedure.name));
            }
        } else if self.is_flat() {
            self.finish_flat(end)?;
        } else {
            self.finish_carr(end)?;
        }
        self.resolve_symbols()?;
        if let Some(seal) = self.notes.seal {
            counts::attach(&mut self.module, &self.notes.counts, seal);
        }
        Ok(self.module)
    }

    fn resolve_symbols(&mut self) -> Parsed {
        let is_native = self.module.dialect == Dialect::Native;
        for symbol in &mut self.symbols.all {
            let name = || shown(symbol.name.as_bytes());
            match (symbol.definition.kind(), symbol.first_call) {
                (SymKind::Data(_), Some(at)) => {
                    return fault(at, format!("`{}` is data, and cannot be called", name()));
                }
                (SymKind::None, Some(_)) if is_native => {
                    symbol.definition = Sym::external(self.module.externs.len());
                    self.module.externs.push(symbol.name.clone());
                }
                (SymKind::None, _) if !symbol.is_label => {
                    let advice = if is_native { "; declare it with `.extern` if a library defines it" } else { "" };
                    return fault(symbol.first_mention, format!("`{}` is not defined{advice}", name()));
                }
                _ => {}
            }
        }
        let code = self.module.procedures.iter_mut().flat_map(|procedure| procedure.insts_mut());
        for inst in code.filter(|inst| inst.sym != Sym::NONE) {
            if let Some(symbol) = self.symbols.get(inst.sym).filter(|symbol| symbol.definition == Sym::NONE) {
                return fault(symbol.first_mention, format!("`{}` is a label of another procedure", symbol.name));
            }
            self.symbols.resolve(&mut inst.sym);
        }
        for procedure in &mut self.module.procedures {
            procedure.callees = procedure.callees.renamed(|sym| Some(self.symbols.get(sym)?.definition));
        }
        let relocations = self.module.data.iter_mut().flat_map(|data| &mut data.relocations);
        relocations.for_each(|relocation| self.symbols.resolve(&mut relocation.target));
        Ok(())
    }
}
