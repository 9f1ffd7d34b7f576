//! Registers that are read and never written. They hold zero, but are most likely typing errors.

use super::cursor::{Cursor, Fault};
use super::detect::next_word;
use super::{BYTE_ORDER_MARK, ReadError};
use crate::text::{is_word_byte, number_after};
use crate::{Dialect, Module, Name, Procedure, RegMap};

/// The first use of each register that a procedure of a course program reads and never writes. `module` is `text` as
/// read. Each item takes a scan of the text.
pub fn unwritten_registers<'a>(text: &'a [u8], module: &'a Module) -> impl Iterator<Item = ReadError> + 'a {
    let (text, dialect) = (text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text), module.dialect);
    let procedures = module.procedures.iter().filter(move |_| dialect != Dialect::Native);
    procedures.flat_map(move |procedure| {
        first_unwritten_uses(procedure).into_iter().filter_map(move |(name, line)| {
            let (prefix, sigil) = (dialect.register_prefix().trim_start_matches('%'), dialect.is_carr() as usize);
            let name = match name {
                Name::Numbered(number) => format!("{}{number}", dialect.register_prefix()),
                Name::Spelled(index) => procedure.spellings[index as usize].to_string(),
                Name::Anonymous => return None,
            };
            // The textbook takes the activation record's address as given.
            if matches!(&*name, "rarp" | "r_arp") {
                return None;
            }
            let is_it = |at: usize| {
                let word = text[at..].split(|&byte| !is_word_byte(byte) && byte != b'@').next().unwrap_or_default();
                let number = number_after(prefix, word);
                word == name.as_bytes() || number.is_some() && number == number_after(prefix, &name.as_bytes()[sigil..])
            };
            let mut cursor = Cursor::new(text, dialect.comment());
            let mut words = std::iter::from_fn(|| Some((next_word(&mut cursor)?.1, cursor.line)));
            let (at, _) = words.find(|&(at, on)| on >= line && is_it(at))?;
            let message = format!("`{name}` is read but never written, so it is always 0");
            Some(ReadError::new(text, Fault { at: at - sigil, message }))
        })
    })
}

/// Each such register's name, and the line of the operation.
fn first_unwritten_uses(procedure: &Procedure) -> Vec<(Name, u32)> {
    let mut is_settled = RegMap::new(procedure.reg_count as usize, false);
    procedure.insts().filter(|inst| inst.dst.is_some()).for_each(|inst| is_settled[inst.dst] = true);
    let (mut found, mut written) = (Vec::new(), 0);
    for inst in procedure.insts() {
        for reg in inst.uses() {
            if !std::mem::replace(&mut is_settled[reg], true) {
                found.extend(procedure.lines.get(written).map(|&line| (procedure.reg_name(reg), line)));
            }
        }
        written += inst.is_written() as usize;
    }
    found
}
