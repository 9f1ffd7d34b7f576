//! The operations of a block, written as their spellings direct.

use super::{Printer, data, is_saved_value};
use crate::eval::{to_f32, to_f64};
use crate::spelling::{FLAG_SUFFIXES, Spelling, value_promises};
use crate::text::has_float_immediate;
use crate::{BlockId, Class, Dialect, Flags, Inst, Op, Reg, SymKind, Ty, calls};
use std::fmt::Write;

impl Printer<'_> {
    pub(super) fn operations(&mut self, block: BlockId, first_indent: &str, indent: &str) {
        let insts = &self.procedure[block].insts;
        let (mut index, mut margin) = (0, first_indent);
        while let Some(inst) = insts.get(index) {
            if inst.is_written() || is_saved_value(inst) {
                self.out.text(margin);
                margin = indent;
                if inst.is_written() {
                    self.operation(block, index, inst);
                } else {
                    index = self.group(block, index);
                }
                if matches!(insts[index].op, Op::Branch | Op::Switch) {
                    self.branch_comment(block, indent);
                }
                self.out.0.push('\n');
            }
            index += 1;
        }
    }

    /// Writes the bracket group that starts with the saved value at `index`, and returns the index of its last member.
    fn group(&mut self, block: BlockId, mut index: usize) -> usize {
        let insts = &self.procedure[block].insts;
        let mut saved: Vec<(Reg, Reg)> = Vec::new();
        let (mut last, mut separator) = (index, "[ ");
        while index <= last {
            let mut inst = insts[index];
            if is_saved_value(&inst) {
                saved.push((inst.dst, inst.src[0]));
                let mut nearby = insts.iter().enumerate().skip(index).take(2 * crate::text::MAX_GROUP_SIZE);
                last = nearby.rfind(|(_, user)| user.src.contains(&inst.dst)).map_or(last, |(user, _)| user.max(last));
            } else {
                inst.map_uses(|reg| saved.iter().find(|(copy, _)| *copy == reg).map_or(reg, |&(_, original)| original));
                self.out.text(std::mem::replace(&mut separator, " ; "));
                self.operation(block, index, &inst);
            }
            index += 1;
        }
        self.out.text(" ]");
        last
    }

    #[inline]
    fn spelling(&self, block: BlockId, inst: &Inst) -> &'static Spelling {
        let mut spellings = self.table.matching(inst);
        let found = match (inst.op, self.dialect) {
            (Op::Branch, Dialect::Carr | Dialect::CarrFused) => {
                spellings.find(|spelling| spelling.falls_through() == self.falls_through(block))
            }
            // Carr's 2017 files have no arrow here.
            (Op::Jump, _) if self.module.course.omits_commas => spellings.last(),
            // The textbook tests a condition code by `cbr_NE`, and a truth value by `cbr`.
            (Op::Branch, Dialect::Textbook) if self.tested(block).is_some_and(|test| test.op == Op::Comp) => {
                spellings.last()
            }
            _ => spellings.next(),
        };
        found.unwrap_or_else(|| {
            panic!("in `{}`, the {} dialect cannot write {inst:?}", self.procedure.name, self.dialect)
        })
    }

    #[inline]
    fn operation(&mut self, block: BlockId, index: usize, inst: &Inst) {
        if matches!(inst.op, Op::Call | Op::Return) {
            return self.call_or_return(&self.procedure[block].insts, index);
        }
        let spelling = self.spelling(block, inst);
        self.out.text(spelling.name);
        if self.dialect == Dialect::Native {
            self.suffixes(inst);
        }
        if !spelling.operands.is_empty() {
            self.out.0.push(' ');
        }
        let mut targets = self.procedure[block].targets();
        for letter in spelling.operands.bytes() {
            match letter {
                b'a'..=b'c' => self.register(inst.src[(letter - b'a') as usize]),
                b'd' => self.register(inst.dst),
                b'i' => self.immediate(inst),
                b'L' => self.label(targets.next().expect("each label has an edge")),
                b'T' => self.table_of_targets(block),
                b',' if self.module.course.omits_commas => {}
                b'-' if self.module.course.omits_commas => self.out.0.push('='),
                _ => self.out.0.push((letter & 0x7f) as char),
            }
        }
    }

    #[inline]
    fn suffixes(&mut self, inst: &Inst) {
        if inst.ty != inst.op.types()[0] {
            self.out.0.push('.');
            self.out.text(inst.ty.name());
        }
        for (name, ..) in FLAG_SUFFIXES.iter().filter(|(_, flag, _)| inst.flags.has(*flag)) {
            self.out.0.push('.');
            self.out.text(name);
        }
        if matches!(inst.op, Op::Load | Op::Store) {
            self.class(inst.class());
        }
    }

    pub(super) fn class(&mut self, class: Class) {
        write!(self.out.0, "{class}").expect("a string takes any text");
    }

    pub(super) fn immediate(&mut self, inst: &Inst) {
        match inst.sym.kind() {
            SymKind::None if has_float_immediate(inst) => self.float(inst.ty, inst.imm),
            SymKind::None if inst.flags.has(Flags::LABEL) => self.loaded_label(inst.imm),
            SymKind::None => self.integer(inst.imm),
            SymKind::Local(index) => {
                self.out.text("$");
                self.out.word("v", &self.locals[index]);
                data::write_offset(&mut self.out, inst.imm);
            }
            _ if self.dialect.is_carr() => self.out.text(self.module.symbol_name(inst.sym).unwrap_or_default()),
            _ => data::write_address(&mut self.out, self.module, inst.sym, inst.imm),
        }
    }

    #[inline]
    fn integer(&mut self, value: i64) {
        // Small values are too likely to be equal by chance.
        let constants = if value >= 1 << 20 { &self.module.course.constants[..] } else { &[] };
        match constants.iter().find(|&&(_, constant)| constant as i64 == value) {
            Some((name, _)) => self.out.0.extend(["@", name]),
            None => self.out.number(value),
        }
    }

    /// The shortest decimal that gives the same bits, or else the bits.
    fn float(&mut self, ty: Ty, bits: i64) {
        let text = match ty {
            Ty::F32 if ty.narrow(bits) != bits => format!("0x{bits:016x}"),
            Ty::F32 if to_f32(bits).is_nan() => format!("0x{:08x}", bits as u32),
            Ty::F32 => format!("{:?}", to_f32(bits)),
            _ if to_f64(bits).is_nan() => format!("0x{bits:016x}"),
            _ => format!("{:?}", to_f64(bits)),
        };
        self.out.text(&text);
    }

    /// Every `jump -> r` of a procedure has the same table.
    fn loaded_label(&mut self, value: i64) {
        let jump = self.jump.expect("labels are loaded only where there is a jump");
        self.label(jump.succs[jump.case(value)].to);
    }

    fn table_of_targets(&mut self, block: BlockId) {
        let block = &self.procedure[block];
        self.out.text("[");
        for (index, &slot) in block.cases.iter().enumerate() {
            self.out.text(if index == 0 { "" } else { ", " });
            self.label(block.succs[slot as usize].to);
        }
        self.out.text("]");
    }

    fn call_or_return(&mut self, insts: &[Inst], index: usize) {
        let inst = &insts[index];
        let (arguments, results) = (&insts[calls::arguments(insts, index)], &insts[calls::results(insts, index)]);
        let is_carr = self.dialect.is_carr();
        if is_carr {
            self.out.text(match if inst.op == Op::Call { results } else { arguments } {
                _ if inst.src[0].is_some() => "ir",
                [] => "",
                [Inst { ty: Ty::F32, .. }, ..] => "f",
                _ => "i",
            });
        }
        self.out.text(inst.op.name());
        if inst.op == Op::Return {
            for (index, value) in arguments.iter().enumerate() {
                self.out.text(if index == 0 { " " } else { ", " });
                self.register(value.src[0]);
            }
            return;
        }
        self.out.text(" ");
        if inst.src[0].is_some() {
            self.register(inst.src[0])
        } else {
            self.immediate(&Inst { imm: 0, ..*inst })
        }
        if is_carr {
            for argument in arguments {
                self.comma();
                self.register(argument.src[0]);
            }
        } else {
            self.parenthesized(arguments, inst.flags.has(Flags::VARIADIC));
        }
        for (index, result) in results.iter().enumerate() {
            self.out.text(if index == 0 { " => " } else { ", " });
            if is_carr { self.register(result.dst) } else { self.value(result) }
        }
    }

    /// A list of parameters or arguments, with `...` before those that are unnamed.
    pub(super) fn parenthesized(&mut self, values: &[Inst], is_variadic: bool) {
        let named = values.iter().take_while(|value| !value.flags.has(Flags::VARIADIC)).count();
        let (named, unnamed) = values.split_at(named);
        self.out.text("(");
        let items = named.iter().map(Some).chain(is_variadic.then_some(None)).chain(unnamed.iter().map(Some));
        for (index, item) in items.enumerate() {
            self.out.text(if index == 0 { "" } else { ", " });
            match item {
                Some(value) => self.value(value),
                None => self.out.text("..."),
            }
        }
        self.out.text(")");
    }

    fn value(&mut self, inst: &Inst) {
        self.register(if inst.op == Op::Arg { inst.src[0] } else { inst.dst });
        if inst.ty != Ty::I64 {
            self.out.text(": ");
            self.out.text(inst.ty.name());
        }
        if inst.ty == Ty::Block {
            self.out.text(" ");
            self.out.number(inst.imm);
        }
        for (word, _) in value_promises(inst.op).iter().filter(|(_, flag)| inst.flags.has(*flag)) {
            self.out.0.extend([" ", word]);
        }
    }
}
