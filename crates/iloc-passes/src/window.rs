//! A walk over SSA form in which a rule sees each operation together with those that feed it.

use crate::algebra::{is_writable, normal_form};
use crate::{View, unmark_copies};
use iloc::{BlockId, Inst, Op, Procedure, Reg, Ty};
use iloc_analysis::{Holders, Memory, Operand, Ssa};

/// Replaces each operation by what `rule` makes of it, for as long as that is something. Returns whether it ever was.
#[inline]
pub fn slide(
    procedure: &mut Procedure,
    view: View,
    memory: Memory,
    rule: impl Fn(&mut Window, &Inst) -> Option<Inst>,
) -> bool {
    let (_, dominators, mut ssa) = view.analyze(procedure, memory);
    let holders = Holders::new(&ssa, &dominators, ssa.webs());
    let mut uses = vec![0u32; ssa.value_count()];
    let mut becomes_variable = vec![false; ssa.value_count()];
    for value in ssa.values() {
        ssa.inputs(value).iter().filter(|input| input.is_some()).for_each(|input| uses[input.index()] += 1);
        becomes_variable[ssa.origin(value).index()] |= holders.is_shared(value);
    }
    let mut window =
        Window { ssa: &mut ssa, holders, uses, becomes_variable, value: Ssa::UNSET, block: BlockId::ENTRY };
    let mut combined = false;
    for value in window.ssa.values() {
        (window.value, window.block) = (value, window.ssa.block_of(value));
        loop {
            let inst = window.ssa[value];
            let Some(better) = rule(&mut window, &inst).filter(|better| is_writable(view.dialect, better)) else {
                break;
            };
            window.replace(value, better);
            combined = true;
        }
        window.holders.pass(window.ssa, value);
    }
    if combined {
        ssa.write_back(procedure, &[]);
        unmark_copies(procedure);
    }
    combined
}

pub struct Window<'a> {
    pub ssa: &'a mut Ssa,
    pub holders: Holders<'a>,
    uses: Vec<u32>,
    /// By value, whether it or a copy of it is in a web.
    becomes_variable: Vec<bool>,
    /// The operation in view, and its block.
    pub value: Reg,
    pub block: BlockId,
}

impl Window<'_> {
    fn replace(&mut self, value: Reg, better: Inst) {
        self.uses.resize(self.ssa.value_count(), 1);
        self.becomes_variable.resize(self.ssa.value_count(), false);
        better.uses().for_each(|input| self.uses[input.index()] += 1);
        for mut feeder in self.ssa[value].uses() {
            self.uses[feeder.index()] -= 1;
            let origin = self.ssa.origin(feeder);
            while feeder != origin {
                self.ssa.release(feeder);
                feeder = self.ssa[feeder].src[0];
            }
            self.ssa.release(origin);
        }
        self.ssa.replace(value, better);
    }

    /// Whether `value` has just one use.
    pub fn is_private(&self, value: Reg) -> bool {
        self.uses.get(value.index()) == Some(&1)
    }

    /// The operation that computes `value`, if its operands can be read here at no cost.
    pub fn feeder(&mut self, value: Reg) -> Option<Inst> {
        let origin = Some(value).filter(|value| value.is_some()).map(|value| self.ssa.origin(value))?;
        let feeder = Some(self.ssa[origin]).filter(Inst::is_expression)?;
        // Reading a variable after its next value is computed would keep the two from sharing a register.
        let would_overlap = self.becomes_variable.get(origin.index()) == Some(&true)
            && feeder.uses().any(|input| self.holders.is_shared(input));
        (!would_overlap && feeder.uses().all(|input| self.holders.holds(self.ssa, input, self.block))).then_some(feeder)
    }

    /// If `value` is another under `op` with a constant, computed at least as wide as `ty`: its feeder and the two.
    pub fn with_constant(&mut self, value: Reg, op: Op, ty: Ty) -> Option<(Inst, Reg, i64)> {
        let feeder = self.feeder(value).filter(|feeder| self.ssa.widened(feeder).bytes() >= ty.bytes())?;
        match self.normal_form(&feeder) {
            (found, Operand::Value(base), Operand::Const(constant)) if found == op => Some((feeder, base, constant)),
            _ => None,
        }
    }

    pub fn normal_form(&self, inst: &Inst) -> (Op, Operand, Operand) {
        normal_form(inst.op, inst.ty, self.ssa.operand_in_place(inst, 0), self.ssa.operand_in_place(inst, 1))
    }
}
