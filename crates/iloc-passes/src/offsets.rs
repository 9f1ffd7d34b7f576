//! Folding increments into offsets.
//!
//! Source: Mahlke et al., "Compiler Code Transformations for Superscalar-Based High-Performance Systems" (1992),
//! where it is induction variable expansion and operation combining.
//!
//! Put off each `addI r, n => r`, and remember what the register is owed. An address, a sum with a constant or a test
//! for equality takes the debt into its immediate; any other use pays it first. A join takes the debt that most of
//! its traffic has, and the rest pay the difference. A register is treated so only if that makes fewer additions run.

use crate::View;
use crate::flow::{Flow, is_less};
use iloc::{BlockId, Dialect, Flags, Inst, Op, Procedure, Reg, Ty};
use iloc_analysis::{Lists, Pred, live_in};
use smallvec::SmallVec;

/// More registers than this in debt at once pay at once.
const MOST_DEBTS: usize = 48;

type Debts = SmallVec<[(Reg, i64); 4]>;

/// What `inst` adds to its own register, in the arithmetic of the dialect's word.
pub fn increment(inst: &Inst, dialect: Dialect) -> Option<i64> {
    constant_added(inst).filter(|_| inst.src[0] == inst.dst && is_wide(inst, dialect))
}

fn constant_added(inst: &Inst) -> Option<i64> {
    let added = match inst.op {
        Op::Add => inst.imm,
        Op::Sub => inst.imm.wrapping_neg(),
        _ => return None,
    };
    (inst.src[0].is_some() && inst.src[1].is_none()).then_some(added)
}

fn is_wide(inst: &Inst, dialect: Dialect) -> bool {
    inst.ty == dialect.word() || inst.flags.has(Flags::NO_OVERFLOW)
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let mut chosen = vec![false; procedure.reg_count as usize];
    procedure
        .insts()
        .filter(|inst| increment(inst, view.dialect).is_some())
        .for_each(|inst| chosen[inst.dst.index()] = true);
    if !chosen.contains(&true) {
        return false;
    }
    let flow = Flow::new(procedure);
    let live = live_in(procedure, &flow.cfg, |reg| chosen[reg.index()]);
    let walk = |procedure: &mut Procedure, chosen: &[bool]| {
        let costs = vec![(0.0, 0.0); chosen.len()];
        let mut walker = Walker { dialect: view.dialect, flow: &flow, live: &live, chosen, costs };
        walker.rewrite(procedure);
        walker.costs
    };
    let costs = walk(&mut procedure.clone(), &chosen);
    let gainful: Vec<bool> = costs.iter().map(|&(before, after)| is_less(after, before)).collect();
    let gains = gainful.contains(&true);
    if gains {
        walk(procedure, &gainful);
    }
    gains
}

struct Walker<'a> {
    dialect: Dialect,
    flow: &'a Flow,
    live: &'a Lists<Reg>,
    chosen: &'a [bool],
    /// By register, how many additions run before and after.
    costs: Vec<(f64, f64)>,
}

fn owed(debts: &Debts, reg: Reg) -> i64 {
    debts.iter().find(|debt| debt.0 == reg).map_or(0, |debt| debt.1)
}

impl Walker<'_> {
    fn is_live(&self, reg: Reg, block: BlockId) -> bool {
        self.live.of(block.index()).binary_search(&reg).is_ok()
    }

    fn payment(&mut self, reg: Reg, amount: i64, frequency: f64) -> Option<Inst> {
        let word = self.dialect.word();
        let amount = Some(word.narrow(amount)).filter(|&amount| amount != 0)?;
        self.costs[reg.index()].1 += frequency;
        Some(Inst::immediate(Op::Add, word, reg, amount, reg))
    }

    fn rewrite(&mut self, procedure: &mut Procedure) {
        let (cfg, frequencies) = (&self.flow.cfg, &self.flow.frequencies);
        let mut at_end: Vec<Debts> = vec![Debts::new(); cfg.block_count()];
        let jumps: Vec<f64> = procedure.blocks.iter().map(|block| block.succs.len().min(2) as f64).collect();
        for &block in cfg.order() {
            let preds = cfg.preds(block);
            // Code on a branch's edge needs a jump too.
            let cost = |pred: &Pred| frequencies.edge(pred.block, pred.slot as usize) * jumps[pred.block.index()];
            let mut debts = Debts::new();
            if !cfg.is_reentered(block) {
                let support = |reg: Reg, amount: i64| -> f64 {
                    preds.iter().filter(|pred| owed(&at_end[pred.block.index()], reg) == amount).map(cost).sum()
                };
                for &(reg, amount) in preds.iter().take(8).flat_map(|pred| &at_end[pred.block.index()]) {
                    if self.is_live(reg, block) && is_less(support(reg, owed(&debts, reg)), support(reg, amount)) {
                        debts.retain(|debt| debt.0 != reg);
                        debts.push((reg, amount));
                    }
                }
            }
            for pred in preds.iter().filter(|pred| !cfg.retreats(pred.block, block)) {
                let theirs = &at_end[pred.block.index()];
                let others = debts.iter().filter(|debt| !theirs.iter().any(|their| their.0 == debt.0));
                let registers: Vec<Reg> =
                    theirs.iter().chain(others).map(|debt| debt.0).filter(|&reg| self.is_live(reg, block)).collect();
                let pay = |reg| self.payment(reg, owed(theirs, reg).wrapping_sub(owed(&debts, reg)), cost(pred));
                let payments: Vec<Inst> = registers.into_iter().filter_map(pay).collect();
                if procedure[pred.block].terminator().op == Op::Jump {
                    procedure[pred.block].append(payments);
                } else if !payments.is_empty() {
                    procedure.split_edge(pred.block, pred.slot as usize, payments);
                }
            }
            self.rewrite_block(procedure, block, &mut debts);
            at_end[block.index()] = debts;
        }
    }

    fn rewrite_block(&mut self, procedure: &mut Procedure, block: BlockId, debts: &mut Debts) {
        let frequency = self.flow.frequencies.block(block);
        let old = std::mem::take(&mut procedure[block].insts);
        let mut code = Vec::with_capacity(old.len());
        // Nothing may come between the arguments of a call or return.
        let mut before_arguments = 0;
        for mut inst in old {
            if let Some(step) = increment(&inst, self.dialect).filter(|_| self.chosen[inst.dst.index()]) {
                self.costs[inst.dst.index()].0 += frequency;
                match debts.iter().position(|debt| debt.0 == inst.dst) {
                    Some(at) => debts[at].1 = debts[at].1.wrapping_add(step),
                    None if debts.len() < MOST_DEBTS => debts.push((inst.dst, step)),
                    None => code.extend(self.payment(inst.dst, step, frequency)),
                }
                before_arguments = code.len();
                continue;
            }
            let repeats = |reg: Reg| {
                procedure[block].targets().any(|to| self.flow.cfg.retreats(block, to) && self.is_live(reg, to))
            };
            let due = |reg: Reg| {
                inst.src.contains(&reg) && self.absorbing(&inst, reg, owed(debts, reg)).is_none()
                    || inst.op.is_terminator() && repeats(reg)
            };
            for reg in debts.iter().map(|debt| debt.0).filter(|&reg| due(reg)).collect::<SmallVec<[Reg; 4]>>() {
                let payment = self.payment(reg, owed(debts, reg), frequency);
                code.splice(before_arguments..before_arguments, payment);
                debts.retain(|debt| debt.0 != reg);
            }
            if let Some(&(reg, debt)) = debts.iter().find(|debt| debt.0 == inst.src[0]) {
                inst = self.absorbing(&inst, reg, debt).expect("other debts have been paid");
            }
            debts.retain(|debt| debt.0 != inst.dst);
            code.push(inst);
            if inst.op != Op::Arg {
                before_arguments = code.len();
            }
        }
        procedure[block].insts = code;
    }

    /// `inst` as it must be if `reg`, which it reads, is short by `debt`.
    fn absorbing(&self, inst: &Inst, reg: Reg, debt: i64) -> Option<Inst> {
        let word = self.dialect.word();
        if inst.src[0] != reg || inst.src[1].is_some() || inst.src[2] == reg {
            return None;
        }
        let shifted = |by: i64| Inst { imm: word.narrow(inst.imm.wrapping_add(by)), ..*inst };
        let absorbed = match inst.op {
            Op::Load | Op::Store | Op::Output => shifted(debt),
            Op::Branch | Op::Cmp if inst.ty == Ty::I64 && inst.cond.is_equality() => shifted(debt.wrapping_neg()),
            Op::Copy => Inst::immediate(Op::Add, word, reg, word.narrow(debt), inst.dst),
            _ => {
                let ty = if is_wide(inst, self.dialect) { word } else { inst.ty };
                Inst::immediate(Op::Add, ty, reg, ty.narrow(constant_added(inst)?.wrapping_add(debt)), inst.dst)
            }
        };
        Some(absorbed).filter(|absorbed| self.dialect.allows(absorbed))
    }
}
