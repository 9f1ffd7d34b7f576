//! Sparse conditional constant propagation.
//!
//! Source: Wegman and Zadeck, "Constant Propagation with Conditional Branches" (1991).
//!
//! Assume that no block runs and no value is known, then lower each value from unseen to constant to varying,
//! following only the edges that its branches can take. A value falls at most twice, so this ends. Constants include
//! addresses, and what is loaded from constant data. Afterwards constant results become `loadI`, constant operands
//! become immediates, and decided branches become jumps.

use crate::View;
use crate::algebra::{load_constant, simplify, with_immediate};
use iloc::{BlockId, Inst, Op, Procedure, Reg, Sym, SymKind, eval};
use iloc_analysis::{Cfg, Facts, Memory, Operand, Ssa, Test};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lattice {
    Unseen,
    Number(i64),
    Address(Sym, i64),
    Varying,
}

impl Lattice {
    fn meet(self, other: Lattice) -> Lattice {
        match (self, other) {
            (Lattice::Unseen, known) | (known, Lattice::Unseen) => known,
            _ if self == other => self,
            _ => Lattice::Varying,
        }
    }

    fn number(self) -> Option<i64> {
        if let Lattice::Number(number) = self { Some(number) } else { None }
    }
}

struct Solver<'a> {
    view: View<'a>,
    ssa: &'a Ssa,
    facts: Facts,
    equated: Vec<bool>,
    /// For a branch or switch, the slot of the edge that it takes.
    values: Vec<Lattice>,
}

impl Solver<'_> {
    /// What `value` is when read in `block`.
    #[inline]
    fn read(&self, value: Reg, block: BlockId) -> Lattice {
        let known = self.values[value.index()];
        if known != Lattice::Varying || self.equated.is_empty() || !self.equated[self.ssa.origin(value).index()] {
            return known;
        }
        let origin = Operand::Value(self.ssa.origin(value));
        let mut equalities = self.facts.at(block).filter(|(_, fact)| fact.is_identity() && fact.a == origin);
        equalities.find_map(|(_, fact)| fact.b.constant()).map_or(known, Lattice::Number)
    }

    fn evaluate(&self, procedure: &Procedure, value: Reg) -> Lattice {
        let (inst, block) = (&self.ssa[value], self.ssa.block_of(value));
        match inst.op {
            Op::Const => return Lattice::Number(inst.imm),
            Op::Address => return Lattice::Address(inst.sym, inst.imm),
            Op::Copy => return self.read(inst.src[0], block),
            Op::Jump => return Lattice::Number(0),
            Op::Branch | Op::Switch => {}
            _ if !inst.is_expression() => return Lattice::Varying,
            _ => {}
        }
        let inputs =
            inst.src.map(|input| if input.is_some() { self.read(input, block) } else { Lattice::Number(inst.imm) });
        if inputs.contains(&Lattice::Unseen) {
            return Lattice::Unseen;
        }
        let operands =
            [0, 1, 2].map(|at| inputs[at].number().map_or_else(|| self.ssa.resolve(inst.src[at]), Operand::Const));
        let is_wide = self.ssa.widened(inst) == self.view.dialect.word();
        let displaced =
            |sym, offset: i64, by| Lattice::Address(sym, self.view.dialect.word().narrow(offset.wrapping_add(by)));
        let result = match (inst.op, inputs[0], inputs[1]) {
            (Op::Switch, selector, _) => selector.number().map(|case| procedure[block].case(case) as i64),
            (Op::Branch, ..) => self.decide(inst, block, operands).map(|taken| !taken as i64),
            (Op::Cmp, ..) => self.decide(inst, block, operands).map(|holds| eval::truth(inst, holds)),
            (Op::Load, Lattice::Address(sym, a), Lattice::Number(b))
            | (Op::Load, Lattice::Number(a), Lattice::Address(sym, b)) => {
                return self.load(inst, sym, a.wrapping_add(b));
            }
            (Op::Add, Lattice::Address(sym, a), Lattice::Number(b))
            | (Op::Add, Lattice::Number(a), Lattice::Address(sym, b))
                if is_wide =>
            {
                return displaced(sym, a, b);
            }
            (Op::Sub, Lattice::Address(sym, a), Lattice::Number(b)) if is_wide => {
                return displaced(sym, a, b.wrapping_neg());
            }
            (Op::Sub, Lattice::Address(one, a), Lattice::Address(other, b)) if one == other => {
                eval::apply(Op::Sub, inst.ty, a, b)
            }
            (Op::Select, Lattice::Number(test), _) => return inputs[if test != 0 { 1 } else { 2 }],
            _ => simplify(self.ssa, inst, operands).and_then(Operand::constant),
        };
        result.map_or(Lattice::Varying, Lattice::Number)
    }

    fn decide(&self, inst: &Inst, block: BlockId, [a, b, _]: [Operand; 3]) -> Option<bool> {
        let comparison = Inst { op: Op::Cmp, ..*inst };
        let folded = simplify(self.ssa, &comparison, [a, b, Operand::Const(0)]).map(|truth| truth != Operand::Const(0));
        if folded.is_some() || self.facts.is_empty() {
            return folded;
        }
        Test { cond: inst.cond, ty: inst.ty, a, b }.follows_from(self.facts.at(block).map(|(_, fact)| fact))
    }

    fn load(&self, inst: &Inst, sym: Sym, offset: i64) -> Lattice {
        let SymKind::Data(index) = sym.kind() else { return Lattice::Varying };
        match self.view.data[index].constant_at(offset, inst.ty) {
            Some((Sym::NONE, number)) => Lattice::Number(number),
            Some((target, addend)) => Lattice::Address(target, addend),
            None => Lattice::Varying,
        }
    }

    /// Returns, by block, whether it can run.
    fn solve(&mut self, procedure: &Procedure, cfg: &Cfg) -> Vec<bool> {
        let ssa = self.ssa;
        let users = ssa.users();
        let mut runs = vec![false; cfg.block_count()];
        let mut taken = vec![false; cfg.edge_count()];
        // Blocks with the index of a newly taken edge into them, and values to evaluate again.
        let mut edges = vec![(BlockId::ENTRY, 0)];
        let mut stale: Vec<Reg> = Vec::with_capacity(64);
        loop {
            let (batch, arriving) = if let Some(value) = stale.pop() {
                (value.0..value.0 + 1, None)
            } else if let Some((block, index)) = edges.pop() {
                // In a block that has run before, a new edge can change only the phis.
                let is_new = !std::mem::replace(&mut runs[block.index()], true);
                let first = ssa.nodes_of(block).next().map_or(0, |value| value.0);
                let end = if is_new { ssa.terminator(block).0 + 1 } else { ssa.first_inst(block).0 };
                (first..end, Some(index))
            } else {
                return runs;
            };
            for value in batch.map(Reg) {
                let (old, block) = (self.values[value.index()], ssa.block_of(value));
                let found = match (ssa[value].op, arriving) {
                    (Op::Nop, _) => continue,
                    _ if old == Lattice::Varying => continue,
                    (Op::Phi, Some(index)) => self.read(ssa.phi_args(value)[index], cfg.preds(block)[index].block),
                    (Op::Phi, None) => {
                        let edges = ssa.phi_args(value).iter().zip(cfg.preds(block)).zip(&taken[cfg.edges_into(block)]);
                        let args =
                            edges.filter(|(_, taken)| **taken).map(|((&arg, pred), _)| self.read(arg, pred.block));
                        args.fold(Lattice::Unseen, Lattice::meet)
                    }
                    _ => self.evaluate(procedure, value),
                };
                let new = old.meet(found);
                if new == old {
                    continue;
                }
                self.values[value.index()] = new;
                // A user that has not been evaluated will be when its block is reached.
                let evaluated =
                    users.of(value.index()).iter().filter(|user| self.values[user.index()] != Lattice::Unseen);
                stale.extend(evaluated.filter(|user| self.values[user.index()] != Lattice::Varying));
                if ssa[value].op.is_terminator() {
                    for (slot, to) in procedure[block].targets().enumerate().rev() {
                        let index = cfg.pred_index(to, block, slot);
                        let is_taken = new.number().is_none_or(|only| only == slot as i64);
                        if is_taken && !std::mem::replace(&mut taken[cfg.edges_into(to).start + index], true) {
                            edges.push((to, index));
                        }
                    }
                }
            }
        }
    }

    /// What `inst` becomes now that the values are known.
    fn rewritten(&self, inst: &Inst, value: Reg) -> Option<Inst> {
        let (node, block, dialect) = (&self.ssa[value], self.ssa.block_of(value), self.view.dialect);
        let read = |reg: Reg| {
            let at = inst.src.iter().position(|&source| source == reg)?;
            Some(self.read(node.src[at], block))
        };
        match self.values[value.index()] {
            _ if inst.op == Op::Const || inst.op == Op::Address => None,
            Lattice::Number(number) if inst.dst.is_some() => Some(load_constant(inst, number, dialect)),
            Lattice::Address(sym, offset) => {
                Some(Inst::address(sym, offset, inst.dst)).filter(|inst| dialect.allows(inst))
            }
            _ if inst.op == Op::Call && inst.src[0].is_some() => match read(inst.src[0])? {
                Lattice::Address(sym, 0) if matches!(sym.kind(), SymKind::Procedure(_) | SymKind::Extern(_)) => {
                    Some(Inst { sym, src: [Reg::NONE, inst.src[1], Reg::NONE], ..*inst })
                }
                _ => None,
            },
            _ if inst.op == Op::Select => {
                read(inst.src[0])?.number().map(|test| Inst::copy(inst.src[if test != 0 { 1 } else { 2 }], inst.dst))
            }
            _ => with_immediate(dialect, inst, |reg| read(reg)?.number()),
        }
    }
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (cfg, dominators, ssa) = view.analyze(procedure, Memory::Ignored);
    let facts = Facts::new(procedure, &cfg, &dominators, &ssa);
    let mut solver = Solver {
        view,
        ssa: &ssa,
        equated: facts.equated(&ssa),
        facts,
        values: vec![Lattice::Unseen; ssa.value_count()],
    };
    solver.values[Ssa::UNSET.index()] = Lattice::Number(0);
    let runs = solver.solve(procedure, &cfg);

    let mut changed = false;
    for block in procedure.block_ids().filter(|block| runs[block.index()]) {
        for (inst, value) in procedure[block].insts.iter_mut().zip(ssa.insts_of(block)) {
            if let Some(better) = solver.rewritten(inst, value) {
                *inst = better;
                changed = true;
            }
        }
        let decided = solver.values[ssa.terminator(block).index()].number();
        if let Some(slot) = decided.filter(|_| procedure[block].terminator().op != Op::Jump) {
            procedure.fold_branch(block, procedure[block].succs[slot as usize].to);
            changed = true;
        }
    }
    changed
}
