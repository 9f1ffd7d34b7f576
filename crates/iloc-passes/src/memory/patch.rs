//! Changes that are collected while the analyses stand, and then made at once.
//!
//! Values travel in new registers, by copies that are marked for the coalescer, so no pass here places a phi.

use super::Scene;
use crate::coalesce;
use iloc::{BlockId, Flags, Inst, Op, Procedure, Reg, Ty};
use iloc_analysis::{Lists, Pred, Ssa, Webs};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub struct Patch {
    webs: Webs,
    next: u32,
    /// The register that keeps each value whose web's register may move on.
    saved: FxHashMap<Reg, Reg>,
    /// By node.
    removed: Vec<bool>,
    instead: Vec<(u32, Inst)>,
    at_ends: Vec<(u32, Inst)>,
    on_edges: BTreeMap<(BlockId, u32), Vec<Inst>>,
    is_empty: bool,
}

/// A copy that goes if its registers can merge.
pub fn carry(from: Reg, to: Reg) -> Inst {
    Inst::copy(from, to).with(Flags::FREE)
}

/// What a load of `ty` gives, from a register that holds its bytes and, if `fits`, nothing above them.
pub fn narrowed(from: Reg, ty: Ty, fits: bool, to: Reg) -> Inst {
    if fits { carry(from, to) } else { Inst::unary(Op::Extend, ty.as_integer(), from, to) }
}

/// Whether a register that holds `value` is what a load of `ty` would give after it is stored.
pub fn fits(ssa: &Ssa, value: Reg, ty: Ty) -> bool {
    ssa.fits(ssa.resolve(value), ty.as_integer())
}

impl Patch {
    pub fn new(ssa: &Ssa) -> Patch {
        Patch {
            webs: ssa.webs(),
            next: ssa.value_count() as u32,
            saved: FxHashMap::default(),
            removed: vec![false; ssa.value_count()],
            instead: Vec::new(),
            at_ends: Vec::new(),
            on_edges: BTreeMap::new(),
            is_empty: true,
        }
    }

    pub fn new_reg(&mut self) -> Reg {
        self.next += 1;
        Reg(self.next - 1)
    }

    /// The register that `value` is written to, and that its own users read.
    pub fn home(&self, value: Reg) -> Reg {
        self.webs.root[value.index()]
    }

    /// A register that holds `value` wherever its definition dominates.
    pub fn keep(&mut self, value: Reg) -> Reg {
        if !self.webs.shared[value.index()] {
            return value;
        }
        let fresh = self.new_reg();
        *self.saved.entry(value).or_insert(fresh)
    }

    /// A load or store as a move from or to `register`, which holds its bytes as a load of `kept` would give them.
    pub fn in_register(&self, ssa: &Ssa, node: Reg, register: Reg, kept: Option<Ty>) -> Inst {
        let Inst { op, ty, src: [.., stored], .. } = ssa[node];
        match (op, kept) {
            (Op::Load, _) => {
                narrowed(register, ty, kept.is_some_and(|kept| kept.narrow(-1) == ty.narrow(-1)), self.home(node))
            }
            (_, Some(kept)) => narrowed(self.home(stored), kept, fits(ssa, stored, kept), register),
            (_, None) => carry(self.home(stored), register),
        }
    }

    pub fn replace(&mut self, node: Reg, code: impl IntoIterator<Item = Inst>) {
        (self.removed[node.index()], self.is_empty) = (true, false);
        self.instead.extend(code.into_iter().map(|inst| (node.0, inst)));
    }

    pub fn is_replaced(&self, node: Reg) -> bool {
        self.removed[node.index()]
    }

    pub fn at_end(&mut self, block: BlockId, inst: Inst) {
        self.at_ends.push((block.0, inst));
    }

    pub fn on_edge(&mut self, edge: Pred, code: impl IntoIterator<Item = Inst>) {
        self.on_edges.entry((edge.block, edge.slot)).or_default().extend(code);
    }

    /// The procedure with the changes, if there are any.
    pub fn apply(self, scene: &Scene) -> Option<Procedure> {
        let (ssa, mut procedure) = (&scene.ssa, (!self.is_empty).then(|| scene.procedure.clone())?);
        ssa.rename_to_webs(&mut procedure, &self.webs.root);
        procedure.reg_count = self.next;
        let instead = Lists::group(ssa.value_count(), &self.instead);
        let at_ends = Lists::group(procedure.blocks.len(), &self.at_ends);
        for block in procedure.block_ids() {
            let save = |value: Reg| self.saved.get(&value).map(|&to| carry(self.home(value), to));
            let mut saves: Vec<Inst> = ssa.phis_of(block).filter_map(save).collect();
            let mut code = Vec::with_capacity(procedure[block].insts.len() + 4);
            for (&inst, node) in procedure[block].insts.iter().zip(ssa.insts_of(block)) {
                if !inst.op.receives() {
                    code.append(&mut saves);
                }
                code.extend(if self.removed[node.index()] {
                    instead.of(node.index())
                } else {
                    std::slice::from_ref(&inst)
                });
                saves.extend(self.webs.shared[node.index()].then(|| save(node)).flatten());
            }
            procedure[block].insts = code;
            if !at_ends.of(block.index()).is_empty() {
                procedure[block].append(at_ends.of(block.index()).iter().copied());
            }
        }
        for ((from, slot), code) in self.on_edges {
            let to = procedure[from].succs[slot as usize].to;
            if procedure[from].terminator().op == Op::Jump {
                procedure[from].append(code);
            } else if scene.cfg.preds(to).len() == 1 {
                procedure[to].insts.splice(0..0, code);
            } else {
                procedure.split_edge(from, slot as usize, code);
            }
        }
        coalesce::marked_copies(&mut procedure);
        Some(procedure)
    }
}

impl Scene<'_> {
    /// What it costs, for one call, to run `operations` more on an edge. A new block may need a jump.
    pub fn cost_on(&self, edge: Pred, operations: usize) -> f64 {
        let (from, frequency) = (&self.procedure[edge.block], self.frequencies().edge(edge.block, edge.slot as usize));
        let to = from.succs[edge.slot as usize].to;
        let is_critical = from.succs.len() > 1 && self.cfg.preds(to).len() > 1;
        let needs_jump = is_critical && self.procedure.blocks[to.index() - 1].falls();
        frequency * (operations + usize::from(needs_jump)) as f64
    }
}
