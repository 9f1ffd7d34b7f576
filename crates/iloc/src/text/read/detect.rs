//! Which dialect a text is in.
//!
//! Its opening tells the family: native, Carr's, or a flat list of operations. The text is then read once, in the
//! widest dialect of that family, while each operation strikes out the dialects that lack it.

use super::Reader;
use super::comments::directive;
use super::cursor::{Cursor, Fault, Parsed, fault};
use crate::eval::evaluate;
use crate::spelling::{Dialects, Spelling};
use crate::{Dialect, Inst, Name, Op, Ty};

pub struct Guess {
    pub dialect: Dialect,
    pub is_settled: bool,
}

pub fn from_opening(text: &[u8], requested: Option<Dialect>) -> Parsed<Guess> {
    let mut cursor = Cursor::new(text, "//");
    let (mut declared, mut hashed) = (None, false);
    loop {
        cursor.skip_blanks();
        let at = cursor.at;
        let is_hashed = cursor.byte() == b'#';
        cursor.comment = if is_hashed { b"#" } else { b"//" };
        let Some(comment) = cursor.take_comment() else { break };
        hashed |= is_hashed;
        if let Some(("iloc", name)) = directive(comment) {
            declared = Some((name.parse::<Dialect>().or_else(|why| fault(at, why))?, at));
        }
    }
    if cursor.at_end() && declared.is_none() {
        return fault(
            0,
            if text.trim_ascii().is_empty() { "the input is empty" } else { "the input holds only comments" },
        );
    }
    match (declared, requested) {
        // The two meanings of `and`, among others, would be exchanged.
        (Some((declared, at)), Some(requested))
            if declared != requested && !extends(declared, requested) && !extends(requested, declared) =>
        {
            return fault(
                at,
                format!("the input says that it is {declared}, not {requested}; delete this line to override it"),
            );
        }
        (Some((declared, _)), Some(requested)) if extends(requested, declared) => {
            return Ok(Guess { dialect: requested, is_settled: true });
        }
        (Some((dialect, _)), _) => return Ok(Guess { dialect, is_settled: true }),
        (None, Some(dialect)) if dialect != Dialect::Carr => return Ok(Guess { dialect, is_settled: true }),
        (None, Some(_)) => return Ok(Guess { dialect: Dialect::CarrFused, is_settled: false }),
        (None, None) => {}
    }
    let first = cursor.take_word();
    let dialect = match first {
        b".data" if matches!(cursor.peek_on_line(), 0 | b'.' | b'#') && !is_native_data(cursor) => Dialect::CarrFused,
        b".text" | b".frame" | b".string" | b".float" | b".global" => Dialect::CarrFused,
        [b'.', ..] if cursor.byte() != b':' => Dialect::Native,
        _ if hashed && text.windows(3).any(|window| window == b"%vr") => Dialect::CarrFused,
        _ => Dialect::Textbook,
    };
    Ok(Guess { dialect, is_settled: dialect == Dialect::Native })
}

/// Whether every program of `narrow` means the same in `wide`.
fn extends(wide: Dialect, narrow: Dialect) -> bool {
    matches!((wide, narrow), (Dialect::CarrFused, Dialect::Carr) | (Dialect::Rice506, Dialect::Rice412))
}

/// Whether a name and a comma follow `.data`.
fn is_native_data(mut cursor: Cursor) -> bool {
    cursor.take_word();
    cursor.eat(",")
}

const RICE506: Dialects = Dialects::only(Dialect::Rice506);
const RUTGERS: Dialects = Dialects::only(Dialect::Rutgers);

impl Reader<'_> {
    #[inline]
    pub(super) fn narrow_candidates(&mut self, spelling: &Spelling) {
        // These dialects have the same words in rows of their own, with another meaning or arrow.
        let also = match spelling.inst.op {
            Op::And | Op::Or => RICE506,
            Op::Branch | Op::Jump if matches!(spelling.name, "cbr" | "br") => RUTGERS,
            _ => Dialects::NONE,
        };
        self.candidates = self.candidates & (spelling.dialects | also);
    }

    fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.body.procedure.insts().chain(&self.body.open)
    }

    pub(super) fn choose_flat_dialect(&self) -> Parsed<Dialect> {
        self.refuse_ufrgs()?;
        if self.body.has_named_registers() || !self.symbols.all.is_empty() || !self.module.course.constants.is_empty() {
            return Ok(Dialect::Textbook);
        }
        let has = |wanted: fn(&Inst) -> bool| self.insts().any(wanted);
        let has_presets = !self.module.course.presets.is_empty();
        let could_be_rice = self.candidates.has(Dialect::Rice506);
        let could_be_rutgers = self.candidates.has(Dialect::Rutgers) && !self.cursor.saw_thin_arrow && !has_presets;
        let branches = has(|inst| matches!(inst.op, Op::Branch | Op::Jump) && inst.is_written());
        let has_rice_signs = has_presets
            || self.has_sim_input()
            || has(|inst| matches!(inst.op, Op::Read | Op::Write | Op::Halt))
            || self.cursor.saw_thin_arrow
                && has(|inst| inst.op == Op::Output || inst.op == Op::Jump && inst.is_written());
        // Rutgers' programs keep their variables at `r0`, which they first set to 1024.
        let sets_base = self.insts().next().is_some_and(|first| {
            *first == Inst::constant(1024, first.dst) && self.body.procedure.reg_name(first.dst) == Name::Numbered(0)
        });
        if could_be_rutgers && (branches || !has_rice_signs && self.has_unaligned_word()) {
            Ok(Dialect::Rutgers)
        } else if self.candidates & Dialects::TEN_OPCODES != Dialects::NONE {
            Ok(Dialect::Rice412)
        } else if could_be_rice && has_rice_signs {
            Ok(Dialect::Rice506)
        } else if could_be_rutgers && !could_be_rice {
            Ok(Dialect::Rutgers)
        } else if !could_be_rice {
            Ok(Dialect::Textbook)
        } else if self.combines_more_than_truth_values() {
            let bitwise = if could_be_rutgers { Dialect::Rutgers } else { Dialect::Textbook };
            let at = ["and", "or", "andI", "orI"].map(|word| self.find_word(word)).into_iter().min().unwrap_or(0);
            let advice = format!("choose with `--dialect rice506` or `--dialect {bitwise}`");
            fault(
                at,
                format!(
                    "the dialect is ambiguous: `and` and `or` are logical in rice506 but bitwise in {bitwise}; {advice}"
                ),
            )
        } else if could_be_rutgers && sets_base {
            Ok(Dialect::Rutgers)
        } else {
            Ok(if has(|inst| inst.op == Op::Output) { Dialect::Rice506 } else { Dialect::Textbook })
        }
    }

    /// Whether straight-line code is sure to use a word at an address that Rice's simulators refuse.
    fn has_unaligned_word(&self) -> bool {
        let mut known = vec![Some(0); self.body.procedure.reg_count as usize];
        self.insts().any(|inst| {
            let [a, b, _] = inst.src.map(|reg| known.get(reg.index()).copied().unwrap_or(Some(inst.imm)));
            if let Some(value) = known.get_mut(inst.dst.index()) {
                *value = a.zip(b).and_then(|(a, b)| evaluate(inst, [a, b, 0]));
            }
            let address = match inst.op {
                Op::Load | Op::Store => a.zip(b).map(|(a, b)| a + b),
                Op::Output => a.filter(|_| inst.src[0].is_none()),
                _ => None,
            };
            inst.ty == Ty::I32 && address.is_some_and(|address| address % 4 != 0)
        })
    }

    /// Whether some `and` or `or` might see a value other than 0 and 1, on which its two meanings differ.
    fn combines_more_than_truth_values(&self) -> bool {
        let is_logic = |inst: &Inst| matches!(inst.op, Op::And | Op::Or);
        let mut is_wide = vec![false; self.body.procedure.reg_count as usize];
        let mut copies = vec![Vec::new(); is_wide.len()];
        let mut pending = Vec::new();
        for inst in self.insts().filter(|inst| inst.dst.is_some()) {
            match inst.op {
                Op::Copy => copies[inst.src[0].index()].push(inst.dst),
                Op::Cmp | Op::And | Op::Or => {}
                Op::Const if matches!(inst.imm, 0 | 1) => {}
                _ => pending.push(inst.dst),
            }
        }
        while let Some(reg) = pending.pop() {
            is_wide[reg.index()] = true;
            pending.append(&mut copies[reg.index()]);
        }
        let sees_more = |inst: &Inst| !matches!(inst.imm, 0 | 1) || inst.uses().any(|reg| is_wide[reg.index()]);
        self.insts().any(|inst| is_logic(inst) && sees_more(inst))
    }

    fn refuse_ufrgs(&self) -> Parsed {
        let uses = |name: &&str| self.body.has_named_register(name);
        // That dialect has no input or output, and a textbook program may well call a register `rsp`.
        let looks_textbook =
            uses(&"rarp") || self.insts().any(|inst| matches!(inst.op, Op::Read | Op::Write | Op::Output));
        let signs: &[&str] = if looks_textbook { &["rbss", "rpc"] } else { &["rbss", "rpc", "rfp", "rsp"] };
        match signs.iter().copied().filter(uses).map(|name| (self.find_word(name), name)).min() {
            Some((at, name)) => fault(at, refusal("ufrgs", name)),
            None => Ok(()),
        }
    }

    /// Puts the likely cause in place of a syntax error.
    pub(super) fn explain(&mut self, error: Box<Fault>) -> Box<Fault> {
        let text = self.cursor.text;
        let last_line = text.trim_ascii_end().rsplit(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or_default();
        let is_on_last_line = error.at + last_line.len() >= text.trim_ascii_end().len();
        let cause = if is_on_last_line && self.notes.awaits_end {
            self.notes.check_complete(error.at, self.module.dialect)
        } else if !self.is_settled && self.is_flat() {
            self.refuse_ufrgs().and_then(|()| self.refuse_twente())
        } else {
            Ok(())
        };
        cause.err().unwrap_or_else(|| self.suggest_form(error))
    }

    fn refuse_twente(&self) -> Parsed {
        let mut cursor = Cursor::new(self.cursor.text, "//");
        while let Some((word, at)) = next_word(&mut cursor) {
            let next = cursor.peek_on_line();
            let sign = match word {
                b"push" | b"pop" | b"cpush" | b"cpop" if next != b':' && next != 0 => String::from_utf8_lossy(word),
                b"in" | b"out" | b"cin" | b"cout" if next == b'"' => String::from_utf8_lossy(word),
                b"loadI" if next == b'#' => "loadI #label".into(),
                _ if cursor.rest().starts_with(b"<-") => "<-".into(),
                _ => continue,
            };
            return fault(at, refusal("twente", &sign));
        }
        Ok(())
    }

    /// Where `wanted` first stands outside comments, or the end of the text.
    pub(super) fn find_word(&self, wanted: &str) -> usize {
        let mut cursor = Cursor { at: 0, ..self.cursor };
        let found = std::iter::from_fn(|| next_word(&mut cursor)).find(|&(word, _)| word == wanted.as_bytes());
        found.map_or(self.cursor.text.len(), |(_, at)| at)
    }
}

pub(super) fn next_word<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a [u8], usize)> {
    loop {
        cursor.peek();
        match (cursor.at, cursor.take_word()) {
            (_, []) if cursor.at_end() => return None,
            (_, []) => cursor.at += 1,
            (at, word) => return Some((word, at)),
        }
    }
}

fn refusal(dialect: &str, sign: &str) -> String {
    format!("`{sign}` marks the {dialect} dialect, which is not supported: its programs use code addresses as data")
}
