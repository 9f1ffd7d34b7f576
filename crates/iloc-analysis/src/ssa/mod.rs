//! Static single assignment form, as a view beside the procedure.
//!
//! Source: Cytron et al., "Efficiently Computing Static Single Assignment Form" (1991), in the semi-pruned variant of
//! Briggs et al. (1998).
//!
//! A value is the index of the node that defines it. Nodes are in dominator-tree preorder, so a definition has a
//! smaller index than every use but a phi's. A node's `src` holds values, and its `dst` is still the register that
//! it wrote: its *home*. Phis never become code: the values that they join, a *web*, go back into one register.
//! A pass that only changes or deletes instructions where they stand edits the procedure. One that gives a value
//! new uses edits the nodes and calls [`Ssa::write_back`], saving any value whose web has moved on by then.

mod build;
mod comparison;
mod components;
mod definitions;
mod holders;
mod range;
mod write_back;

pub use comparison::Test;
pub use definitions::Definitions;
pub use holders::Holders;

use crate::{Lists, Sieve, UnionFind};
use iloc::{BlockId, Dialect, Flags, Inst, Op, Reg, Ty};
use std::ops::{Index, IndexMut, Range};

/// A value or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Value(Reg),
    Const(i64),
}

impl Operand {
    /// An operand of `inst` as it is written.
    #[inline]
    pub fn of(inst: &Inst, index: usize) -> Operand {
        if inst.src[index].is_none() { Operand::Const(inst.imm) } else { Operand::Value(inst.src[index]) }
    }

    #[inline]
    pub fn constant(self) -> Option<i64> {
        if let Operand::Const(constant) = self { Some(constant) } else { None }
    }

    #[inline]
    pub fn value(self) -> Option<Reg> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }
}

/// Whether memory is one more variable, which writes define and loads use as `src[2]`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Ignored,
    Tracked,
}

#[derive(Clone, Copy, Default)]
struct Span {
    phis: u32,
    insts: u32,
    end: u32,
}

/// The values that phis join.
pub struct Webs {
    /// By value, the first value of its web.
    pub root: Vec<Reg>,
    /// By value, whether its web has other values.
    pub shared: Vec<bool>,
}

pub struct Ssa {
    pub dialect: Dialect,
    /// An expression or phi marked [`Flags::FREE`] is dropped by [`Ssa::write_back`] unless something uses it.
    /// A phi that nothing uses is a `FREE` `Nop`, which marks where its home may have been overwritten.
    nodes: Vec<Inst>,
    blocks: Vec<BlockId>,
    spans: Vec<Span>,
    phis: Vec<Reg>,
    phi_args: Vec<Reg>,
    /// The home of memory: one past the registers.
    memory: Reg,
    /// For each added node, the original node that it goes before.
    anchors: Vec<Reg>,
}

impl Ssa {
    /// The zero in a register that has not been written, and memory as it was on entry.
    pub const UNSET: Reg = Reg(0);

    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes, and the arguments of phis.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.phi_args.len()
    }

    /// Every value but [`Ssa::UNSET`].
    #[inline]
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Reg> + use<> {
        (1..self.nodes.len() as u32).map(Reg)
    }

    #[inline]
    pub fn block_of(&self, value: Reg) -> BlockId {
        self.blocks[value.index()]
    }

    /// The phis of `block`, then its instructions.
    #[inline]
    pub fn nodes_of(&self, block: BlockId) -> impl Iterator<Item = Reg> + use<> {
        let span = self.spans[block.index()];
        (span.phis..span.end).map(Reg)
    }

    #[inline]
    pub fn phis_of(&self, block: BlockId) -> impl Iterator<Item = Reg> + use<> {
        let span = self.spans[block.index()];
        (span.phis..span.insts).map(Reg)
    }

    /// One for each instruction of `block`.
    #[inline]
    pub fn insts_of(&self, block: BlockId) -> impl Iterator<Item = Reg> + use<> {
        let span = self.spans[block.index()];
        (span.insts..span.end).map(Reg)
    }

    #[inline]
    pub fn first_inst(&self, block: BlockId) -> Reg {
        Reg(self.spans[block.index()].insts)
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> Reg {
        Reg(self.spans[block.index()].end - 1)
    }

    #[inline]
    fn arg_range(&self, phi: Reg) -> Range<usize> {
        let packed = self[phi].imm as u64;
        (packed >> 32) as usize..packed as u32 as usize
    }

    /// A phi's arguments, in the order of [`Cfg::preds`](crate::Cfg::preds).
    #[inline]
    pub fn phi_args(&self, phi: Reg) -> &[Reg] {
        &self.phi_args[self.arg_range(phi)]
    }

    pub fn set_phi_arg(&mut self, phi: Reg, index: usize, value: Reg) {
        let range = self.arg_range(phi);
        self.phi_args[range][index] = value;
    }

    /// The values that a node reads, and for one that is not a phi some [`Reg::NONE`]s.
    #[inline]
    pub fn inputs(&self, value: Reg) -> &[Reg] {
        if self[value].op == Op::Phi { self.phi_args(value) } else { &self[value].src }
    }

    /// By value, the nodes that read it, once for each time.
    pub fn users(&self) -> Lists<Reg> {
        let mut pairs = Sieve::new(self.nodes.len() * 3 + self.phi_args.len(), (0, Reg::NONE));
        for user in self.values() {
            self.inputs(user).iter().for_each(|input| pairs.push_if(input.is_some(), (input.0, user)));
        }
        Lists::group(self.nodes.len(), &pairs.finish())
    }

    /// Whether the node is a state of memory rather than a register's value.
    #[inline]
    pub fn is_memory(&self, value: Reg) -> bool {
        self[value].dst == self.memory
    }

    /// The value that `value` is a copy of, or itself.
    #[inline]
    pub fn origin(&self, mut value: Reg) -> Reg {
        // The bound keeps a long chain of copies from costing its length at every link.
        for _ in 0..16 {
            if self[value].op != Op::Copy {
                break;
            }
            value = self[value].src[0];
        }
        value
    }

    /// The constant that `value` is, or else its [`Ssa::origin`].
    #[inline]
    pub fn resolve(&self, value: Reg) -> Operand {
        let origin = self.origin(value);
        if self[origin].op == Op::Const { Operand::Const(self[origin].imm) } else { Operand::Value(origin) }
    }

    /// An operand of `inst`, resolved.
    #[inline]
    pub fn operand(&self, inst: &Inst, index: usize) -> Operand {
        if inst.src[index].is_none() { Operand::Const(inst.imm) } else { self.resolve(inst.src[index]) }
    }

    /// An operand of `inst` as it is written, or the constant that it is. Unlike its origin, it can be read there.
    #[inline]
    pub fn operand_in_place(&self, inst: &Inst, index: usize) -> Operand {
        self.operand(inst, index).constant().map_or(Operand::Value(inst.src[index]), Operand::Const)
    }

    /// The widest type in which `inst` may be taken to compute.
    #[inline]
    pub fn widened(&self, inst: &Inst) -> Ty {
        if inst.flags.has(Flags::NO_OVERFLOW) { self.dialect.word() } else { inst.ty }
    }

    pub fn webs(&self) -> Webs {
        self.webs_of(|_| true)
    }

    fn webs_of(&self, counts: impl Fn(Reg) -> bool) -> Webs {
        let mut sets = UnionFind::new(self.nodes.len());
        let mut shared = vec![false; self.nodes.len()];
        for phi in self.phis.iter().copied().filter(|&phi| counts(phi)) {
            shared[phi.index()] = true;
            for &arg in self.phi_args(phi).iter().filter(|&&arg| arg != Ssa::UNSET) {
                shared[arg.index()] = true;
                sets.union(phi, arg);
            }
        }
        Webs { root: sets.into_roots(), shared }
    }

    /// Adds an expression just before `anchor`, after those put there earlier. It is kept only if used.
    pub fn insert_before(&mut self, anchor: Reg, inst: Inst) -> Reg {
        let anchor = self.position(anchor);
        self.anchors.push(anchor);
        self.blocks.push(self.block_of(anchor));
        self.nodes.push(Inst { dst: Reg::NONE, ..inst.with(Flags::FREE) });
        Reg::new(self.nodes.len() - 1)
    }

    /// Adds a phi beside `model`, with the same arguments for now. Nothing checks the uses of the new web, so it
    /// must be written and read only where the model's is.
    pub fn insert_phi(&mut self, model: Reg) -> Reg {
        let start = self.phi_args.len();
        self.phi_args.extend_from_within(self.arg_range(model));
        let imm = (start << 32 | self.phi_args.len()) as i64;
        self.phis.push(Reg::new(self.nodes.len()));
        self.insert_before(model, Inst { imm, ..Inst::new(Op::Phi, Ty::I64) })
    }

    /// Adds `a op b` before `anchor`, with an immediate if the dialect has that form.
    pub fn insert_binary(&mut self, anchor: Reg, op: Op, ty: Ty, a: Operand, b: Operand) -> Reg {
        let inst = self.with_operands(anchor, Inst::new(op, ty), a, b);
        self.insert_before(anchor, inst)
    }

    /// `inst` on these two operands. Constants that cannot be immediates are loaded before `anchor`.
    pub fn with_operands(&mut self, anchor: Reg, inst: Inst, a: Operand, b: Operand) -> Inst {
        let (a, b) = if inst.op.is_commutative() && a.constant().is_some() { (b, a) } else { (a, b) };
        let a = self.materialize(anchor, a);
        let immediate = b.constant().map(|imm| Inst { src: [a, Reg::NONE, Reg::NONE], imm, ..inst });
        match immediate.filter(|inst| self.dialect.allows(inst)) {
            Some(inst) => inst,
            None => Inst { src: [a, self.materialize(anchor, b), Reg::NONE], imm: 0, ..inst },
        }
    }

    /// A value that holds `operand` at `anchor`.
    fn materialize(&mut self, anchor: Reg, operand: Operand) -> Reg {
        match operand {
            Operand::Value(value) => value,
            Operand::Const(constant) => self.insert_before(anchor, Inst::constant(constant, Reg::NONE)),
        }
    }

    /// The node itself if it is original, or else the original that it goes before.
    #[inline]
    pub fn position(&self, value: Reg) -> Reg {
        value.index().checked_sub(self.original_count()).map_or(value, |added| self.anchors[added])
    }

    /// Values from this index on were added.
    #[inline]
    pub fn original_count(&self) -> usize {
        self.nodes.len() - self.anchors.len()
    }

    /// Makes an original node compute `inst` instead, into the same home.
    #[inline]
    pub fn replace(&mut self, value: Reg, inst: Inst) {
        self[value] = Inst { dst: self[value].dst, ..inst };
    }

    /// Lets [`Ssa::write_back`] drop an expression if nothing uses it.
    #[inline]
    pub fn release(&mut self, value: Reg) {
        if self[value].is_expression() {
            self[value].flags.set(Flags::FREE, true);
        }
    }
}

impl Index<Reg> for Ssa {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Reg) -> &Inst {
        &self.nodes[value.index()]
    }
}

impl IndexMut<Reg> for Ssa {
    #[inline]
    fn index_mut(&mut self, value: Reg) -> &mut Inst {
        &mut self.nodes[value.index()]
    }
}
