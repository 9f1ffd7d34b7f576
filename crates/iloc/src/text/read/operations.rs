//! One operation, read as its spelling directs.

use super::Reader;
use super::body::{Target, Targets};
use super::cursor::{Parsed, fault, shown};
use crate::eval::{from_f32, from_f64};
use crate::spelling::{FLAG_SUFFIXES, Spelling};
use crate::text::{has_float_immediate, is_register_name, is_word_byte, number_after};
use crate::{Dialect, Inst, Op, Reg, Ty};

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn operation(&mut self, word: &'a [u8], at: usize) -> Parsed {
        let suffixes_start =
            word.iter().position(|&byte| byte == b'.').filter(|_| self.module.dialect == Dialect::Native);
        let (name, suffixes) = word.split_at(suffixes_start.unwrap_or(word.len()));
        let spellings = self.table.named(name);
        let Some(first) = spellings.first() else { return self.other_statement(word, at) };
        self.require_procedure(at)?;
        let line = self.cursor.line;
        if first.operands.ends_with('*') && suffixes.is_empty() {
            return match self.module.dialect {
                Dialect::Native => self.native_call_or_return(first.inst, at, line),
                _ => self.carr_call_or_return(first, line),
            };
        }
        let mut targets = Targets::new();
        let inst = self.any_operands(spellings, suffixes, &mut targets)?;
        self.body.push(inst, &targets, line);
        Ok(())
    }

    /// What starts with a word that is no opcode.
    #[cold]
    fn other_statement(&mut self, word: &'a [u8], at: usize) -> Parsed {
        let dialect = self.module.dialect;
        match word {
            _ if self.cursor.eat(":") => self.label(word, at),
            b"tbl" if dialect == Dialect::Textbook || dialect.is_carr() => self.jump_table_entry(at),
            b"dis" | b"dcs" if self.is_flat() && dialect != Dialect::Rutgers => self.preset(word, at),
            _ => self.unknown_operation(word, at),
        }
    }

    /// Reads the operands of the first of `spellings` that fits, or reports the one that got furthest.
    #[inline]
    pub(super) fn any_operands(
        &mut self,
        spellings: &[Spelling],
        suffixes: &[u8],
        targets: &mut Targets,
    ) -> Parsed<Inst> {
        let start = self.cursor;
        let mut result = self.operands(&spellings[0], suffixes, targets);
        for spelling in &spellings[1..] {
            let Err(furthest) = &result else { break };
            self.cursor = start;
            targets.clear();
            match self.operands(spelling, suffixes, targets) {
                Err(fault) if fault.at <= furthest.at => {}
                better => result = better,
            }
        }
        result
    }

    fn operands(&mut self, spelling: &Spelling, suffixes: &[u8], targets: &mut Targets) -> Parsed<Inst> {
        let mut inst = spelling.inst;
        if !suffixes.is_empty() {
            apply_suffixes(&mut inst, &suffixes[1..], self.cursor.at - suffixes.len())?;
        }
        for letter in spelling.operands.bytes() {
            match letter {
                b'a'..=b'c' => inst.src[(letter - b'a') as usize] = self.register()?,
                b'd' => inst.dst = self.register()?,
                b'i' => self.immediate(&mut inst)?,
                b',' if self.module.dialect.is_carr() => self.cursor.optional_comma(),
                b',' => self.cursor.comma()?,
                b'=' => self.cursor.arrow("`=>`")?,
                b'-' => self.cursor.arrow("`->`")?,
                b'L' => targets.push(self.target()?),
                b'T' => self.table_of_targets(targets)?,
                _ => {}
            }
        }
        if spelling.falls_through() {
            targets.push(Target::NEXT);
        }
        if !self.is_settled {
            self.narrow_candidates(spelling);
        }
        Ok(inst)
    }

    #[inline]
    pub(super) fn register(&mut self) -> Parsed<Reg> {
        let (dialect, body) = (self.module.dialect, &mut self.body);
        if dialect.is_carr() {
            return self.cursor.token("a register such as `%vr4`", |cursor| {
                (cursor.byte() == b'%').then(|| cursor.at += 1)?;
                Some(body.numbered_register(number_after("vr", cursor.take_word())?))
            });
        }
        self.cursor.token("a register such as `r1`", |cursor| {
            // The textbook keeps the address of `a` in `r_@a`.
            let word = cursor.take_while(|byte| is_word_byte(byte) || byte == b'@');
            match number_after("r", word) {
                Some(number) => Some(body.numbered_register(number)),
                None => (dialect.has_register_names() && is_register_name(word)).then(|| body.named_register(word)),
            }
        })
    }

    pub(super) fn target(&mut self) -> Parsed<Target> {
        let name = self.cursor.word("a label")?;
        Ok(self.body.target(name, self.cursor.at - name.len()))
    }

    fn table_of_targets(&mut self, targets: &mut Targets) -> Parsed {
        self.cursor.punctuation(b'[', "`[`")?;
        while self.cursor.peek() != b']' {
            if targets.len() > 1 {
                self.cursor.punctuation(b',', "`,` or `]`")?;
            }
            targets.push(self.target()?);
        }
        self.cursor.at += 1;
        Ok(())
    }

    #[inline]
    fn immediate(&mut self, inst: &mut Inst) -> Parsed {
        let (dialect, first) = (self.module.dialect, self.cursor.peek_on_line());
        if dialect != Dialect::Native {
            let is_name = is_word_byte(first) && !first.is_ascii_digit();
            let takes_names = dialect == Dialect::Textbook || dialect.is_carr();
            if takes_names && (is_name && inst.op == Op::Const || first == b'@' && !dialect.is_carr()) {
                return self.symbolic_constant(inst);
            }
            inst.imm = Ty::I32.narrow(self.cursor.integer()?);
        } else if matches!(first, b'@' | b'$') && inst.op == Op::Const && inst.ty == Ty::I64 {
            inst.op = Op::Address;
            (inst.sym, inst.imm) = self.address()?;
        } else if !has_float_immediate(inst) {
            inst.imm = self.cursor.integer()?;
        } else if self.cursor.rest().starts_with(b"0x") {
            let start = self.cursor.at;
            let bits = self.cursor.integer()?;
            inst.imm = if self.cursor.at - start <= "0x12345678".len() { inst.ty.narrow(bits) } else { bits };
        } else {
            inst.imm = if inst.ty == Ty::F32 { from_f32(self.cursor.float()?) } else { from_f64(self.cursor.float()?) };
        }
        Ok(())
    }
}

fn apply_suffixes(inst: &mut Inst, suffixes: &[u8], at: usize) -> Parsed {
    let op = inst.op;
    let flags = || FLAG_SUFFIXES.iter().filter(|(_, _, ops)| ops.contains(&op));
    for suffix in suffixes.split(|&byte| byte == b'.') {
        if let Some(&ty) = op.types().iter().find(|ty| ty.name().as_bytes() == suffix && op.types().len() > 1) {
            inst.ty = ty;
        } else if let Some(&(_, flag, _)) = flags().find(|(name, ..)| name.as_bytes() == suffix) {
            inst.flags.set(flag, true);
        } else if let (Op::Load | Op::Store, Some(class)) = (op, inst.class().with_suffix(suffix)) {
            inst.sym = class.as_sym();
        } else {
            let types = op.types().iter().map(|ty| ty.name()).filter(|_| op.types().len() > 1);
            let known: Vec<&str> = types.chain(flags().map(|&(name, ..)| name)).collect();
            let known = if known.is_empty() { "none".to_string() } else { known.join(", ") };
            return fault(at, format!("`{}` has no suffix `.{}`; it takes {known}", op.name(), shown(suffix)));
        }
    }
    Ok(())
}
