//! What a writer probably meant. None of this runs while a sound text is being read.

use super::Reader;
use super::body::Targets;
use super::cursor::{Cursor, Fault, Parsed, fault, shown};
use super::detect::next_word;
use crate::spelling::Table;
use crate::{Dialect, Sym};

impl<'a> Reader<'a> {
    /// The cursor is just past `word`.
    #[cold]
    pub(super) fn unknown_operation<T>(&mut self, word: &[u8], at: usize) -> Parsed<T> {
        let (name, dialect, operands) = (shown(word), self.module.dialect, self.cursor);
        let label_advice = self.label_advice(word, at);
        let near = self.table.names().filter(|known| is_one_slip(&word.to_ascii_lowercase(), known));
        // `false` sorts first.
        let ranked = near.map(|known| (!known.eq_ignore_ascii_case(&name), !self.fits(known, operands), known));
        let is_elsewhere = Dialect::ALL.iter().any(|&other| !Table::of(other).named(word).is_empty());
        let advice = match ranked.min() {
            None | Some((true, ..)) if is_elsewhere && self.is_settled => {
                return fault(at, format!("the {dialect} dialect has no `{name}`"));
            }
            Some((true, true, _)) if !label_advice.is_empty() => label_advice,
            Some((.., known)) => format!("; did you mean `{known}`?"),
            None => label_advice,
        };
        fault(at, format!("unknown operation `{name}`{advice}"))
    }

    /// Empty unless `word`, which the cursor is just past, opens its line and has an opcode or nothing after it.
    pub(super) fn label_advice(&self, word: &[u8], at: usize) -> String {
        let mut ahead = self.cursor;
        let opens_line = ahead.text[self.line_start(at)..at].trim_ascii().is_empty();
        let is_alone = ahead.peek_on_line() == 0;
        match opens_line && (is_alone || ahead.byte() == b'[' || self.opcode(ahead.take_word()).is_some()) {
            true => format!("; a label needs a colon, as in `{}:`", shown(word)),
            false => String::new(),
        }
    }

    /// Names the form of the opcode before `error` that takes its operands, as `addI` does those of `add r1, 4`.
    pub(super) fn suggest_form(&mut self, mut error: Box<Fault>) -> Box<Fault> {
        let mut cursor = Cursor { at: self.line_start(error.at), ..self.cursor };
        let words = std::iter::from_fn(|| next_word(&mut cursor)).take_while(|&(_, at)| at < error.at);
        let opcodes = words.filter_map(|(word, at)| Some((self.opcode(word)?, at + word.len())));
        let Some((written, at)) = opcodes.last() else { return error };
        let operands = Cursor { at, ..self.cursor };
        let stem = |name: &'static str| name.trim_end_matches(['A', 'I', 'O']);
        let mut forms = self.table.names().filter(|&known| stem(known) == stem(written));
        if !self.fits(written, operands)
            && let Some(form) = forms.find(|form| self.fits(form, operands))
        {
            error.message += &format!("; did you mean `{form}`?");
        }
        error
    }

    fn line_start(&self, at: usize) -> usize {
        self.cursor.text[..at].iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).map_or(0, |last| last + 1)
    }

    /// The opcode that `word` is, suffixes aside.
    fn opcode(&self, word: &[u8]) -> Option<&'static str> {
        Some(self.table.named(word.split(|&byte| byte == b'.').next()?).first()?.name)
    }

    /// Whether `opcode` takes all of `operands`. Trying spoils the reader, which has failed already.
    fn fits(&mut self, opcode: &str, operands: Cursor<'a>) -> bool {
        self.cursor = operands;
        let inst = self.any_operands(self.table.named(opcode.as_bytes()), &[], &mut Targets::new());
        // Any mistyped register would pass for a symbol.
        inst.is_ok_and(|inst| inst.sym == Sym::NONE) && matches!(self.cursor.peek_on_line(), 0 | b';' | b']')
    }
}

/// Whether at most one letter is added, dropped, changed or swapped with the next. `word` is in lower case.
fn is_one_slip(word: &[u8], known: &str) -> bool {
    let known = known.as_bytes().to_ascii_lowercase();
    let same = word.iter().zip(&known).take_while(|(a, b)| a == b).count();
    match (&word[same..], &known[same..]) {
        ([a, b, rest @ ..], [c, d, others @ ..]) if (a, b, rest) == (d, c, others) => true,
        (a, b) => [(0, 1), (1, 0), (1, 1)].iter().any(|&(i, j)| a.get(i..) == b.get(j..)),
    }
}
