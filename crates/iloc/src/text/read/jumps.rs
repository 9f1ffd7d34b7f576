//! `jump -> r`, and labels as values.
//!
//! A label's value is the index of its operation in the procedure. A jump becomes a switch over the labels that the
//! procedure loads, and any other value faults. Passes could not tell such a value from a number, so the procedure is
//! frozen.

use super::Reader;
use super::cursor::{Parsed, fault};
use crate::{Block, BlockId, Dialect, Edge, Flags, Inst, Op, Ty};
use std::collections::BTreeMap;

/// The most cases that all the jumps of a procedure may have together.
const MAX_CASES: usize = 1 << 24;

impl Reader<'_> {
    /// `tbl r, L` lists a target of a jump. The labels loaded say as much, but Carr's simulator counts it.
    pub(super) fn jump_table_entry(&mut self, at: usize) -> Parsed {
        self.require_procedure(at)?;
        let line = self.cursor.line;
        self.register()?;
        self.cursor.optional_comma();
        self.target()?;
        if self.module.dialect.is_carr() {
            self.body.push(Inst::new(Op::Nop, Ty::I64), &[], line);
        }
        Ok(())
    }

    pub(super) fn resolve_computed_jumps(&mut self) -> Parsed {
        let is_jump = |block: &Block| block.terminator().op == Op::Switch;
        let jumps = self.body.procedure.blocks.iter().filter(|block| is_jump(block)).count();
        if jumps == 0 {
            return Ok(());
        }
        let targets = self.resolve_loaded_labels();
        let case_count = targets.last_key_value().map_or(0, |(&value, _)| value + 1);
        if case_count == 0 {
            return fault(
                self.find_word("jump"),
                "`jump` goes only to labels that its procedure loads, as by `loadI L1 => r1`",
            );
        }
        if case_count * jumps > MAX_CASES {
            return fault(
                self.find_word("jump"),
                format!("the `jump`s times the operations come to more than {MAX_CASES}"),
            );
        }
        let mut cases = vec![0; case_count];
        (1..).zip(targets.keys()).for_each(|(slot, &value)| cases[value] = slot);
        let procedure = &mut self.body.procedure;
        procedure.attributes.frozen = true;
        procedure.fix_layout();
        for jump in procedure.block_ids() {
            if is_jump(&procedure[jump]) {
                let stray =
                    procedure.insert_block_after(jump, Block::new(vec![Inst::new(Op::Unreachable, Ty::I64)], []));
                procedure[jump].succs = [stray].iter().chain(targets.values()).map(|&to| Edge::to(to)).collect();
                procedure[jump].cases = cases.as_slice().into();
            }
        }
        self.give_lines_to_stray_blocks();
        Ok(())
    }

    /// Turns each `loadI` of a label into a constant, and returns the labels' blocks by value.
    fn resolve_loaded_labels(&mut self) -> BTreeMap<usize, BlockId> {
        let mut blocks = std::mem::take(&mut self.body.procedure.blocks);
        let mut next = 0;
        let first_operation = |block: &Block| {
            let first = next;
            next += block.insts.iter().filter(|inst| inst.is_written()).count();
            first
        };
        let values: Vec<usize> = blocks.iter().map(first_operation).collect();
        let mut targets = BTreeMap::new();
        for inst in blocks.iter_mut().flat_map(|block| &mut block.insts).filter(|inst| inst.op == Op::Address) {
            let Some(symbol) = self.symbols.get_mut(inst.sym) else { continue };
            if let Some(block) = self.body.labelled(symbol.name.as_bytes()) {
                symbol.is_label = true;
                let value = values[block.index()];
                targets.insert(value, block);
                *inst = Inst::constant(value as i64, inst.dst).with(Flags::LABEL);
            }
        }
        self.body.procedure.blocks = blocks;
        targets
    }

    /// The block that a stray jump faults in counts as an operation on the jump's line.
    fn give_lines_to_stray_blocks(&mut self) {
        let procedure = &mut self.body.procedure;
        let lines = std::mem::take(&mut procedure.lines);
        let written = procedure.insts().filter(|inst| inst.is_written());
        let repeated = |(inst, line): (&Inst, u32)| std::iter::repeat_n(line, 1 + (inst.op == Op::Switch) as usize);
        procedure.lines = written.zip(lines).flat_map(repeated).collect();
    }

    /// A name where a number belongs: a label, Carr's data or procedure, or the textbook's `@name`.
    pub(super) fn symbolic_constant(&mut self, inst: &mut Inst) -> Parsed {
        let at = self.cursor.at;
        let is_constant = self.cursor.eat("@");
        let name = self.cursor.word("a name")?;
        inst.sym = self.symbols.mention(name, at);
        if inst.op == Op::Const {
            inst.op = Op::Address;
        }
        if self.module.dialect == Dialect::Textbook {
            let is_address = matches!(inst.op, Op::Address | Op::Add | Op::Load | Op::Store | Op::Output);
            let symbol = self.symbols.get_mut(inst.sym).expect("it was just mentioned");
            if !(is_constant && is_address) {
                symbol.first_use_as_number.get_or_insert(at);
            }
        }
        Ok(())
    }
}
