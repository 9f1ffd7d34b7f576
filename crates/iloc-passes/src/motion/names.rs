//! The name space: which operations compute the same expression, and what each block does to each.
//!
//! An expression is an operator over *variables* (webs, memory, and results that are not expressions) and other
//! expressions. It is killed only where one of the variables at its leaves is written, so a whole tree can move at
//! once. An operand counts as an expression only while it is *fresh*: no leaf has been written since it was computed.
//! Otherwise it is a variable like any other.

use crate::LargeMap;
use iloc::{BlockId, Effect, Flags, Inst, Op, Reg};
use iloc_analysis::{Definitions, Dominators, Holders, Ssa};
use std::ops::Range;

/// The variable that stands for memory. No web has this root.
const MEMORY: Reg = Ssa::UNSET;

/// A tree with more leaves than this is a variable to its users.
const MAX_LEAVES: usize = 6;

const UNNAMED: u32 = u32::MAX;

pub struct Expression {
    /// Computes it into its name, from variables and the names of other expressions.
    pub inst: Inst,
    /// Its stretch of all the leaves.
    leaves: Range<u32>,
    pub can_trap: bool,
    last_seen: Reg,
}

/// A computation that can be seen from outside its block.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub value: Reg,
    pub block: BlockId,
    /// No leaf is written between the start of the block and here.
    pub from_above: bool,
    /// Nor is anything done there that a trap must not precede.
    pub can_rise: bool,
    /// No leaf is written between here and the end of the block.
    pub from_below: bool,
    /// The nearest block that writes a leaf on every path to here, or else the entry.
    pub killed_in: BlockId,
}

pub struct NameSpace {
    /// Each comes after its parts.
    pub expressions: Vec<Expression>,
    leaves: Vec<Reg>,
    /// By value, its web's root, which is its register.
    pub variable: Vec<Reg>,
    expression_of: Vec<u32>,
    /// By node, which of its operands are fresh expressions.
    pub fresh: Vec<[bool; 3]>,
    /// By value, whether something needs it in its own register.
    pub is_variable: Vec<bool>,
    /// With their expressions.
    pub occurrences: Vec<(u32, Occurrence)>,
    /// Computations of what their own block has just computed.
    pub repeats: Vec<Reg>,
    /// Variables, and the blocks that write them.
    pub writes: Vec<(u32, BlockId)>,
    /// Blocks with output, or a call that may make some or not return.
    pub barriers: Vec<BlockId>,
}

fn is_barrier(inst: &Inst) -> bool {
    let is_quiet = inst.op.receives() || matches!(inst.op, Op::Arg | Op::Phi | Op::Store | Op::MemCopy | Op::MemFill);
    matches!(inst.effect(), Effect::Pinned | Effect::Writes) && (!is_quiet || inst.flags.has(Flags::VOLATILE))
}

/// The last node that may have given `leaf` a new value on the way to this point of `block`.
#[inline]
fn overwritten_at(ssa: &Ssa, holders: &mut Holders, leaf: Reg, block: BlockId) -> Reg {
    match leaf {
        MEMORY => holders.memory(ssa, block),
        _ if holders.is_shared(leaf) => holders.current(ssa, ssa[leaf].dst, block),
        _ => leaf,
    }
}

/// The last operation to write `leaf` on every path to this point of `block`.
#[inline]
fn last_write(ssa: &Ssa, holders: &Holders, writes: &mut Definitions, leaf: Reg, block: BlockId) -> Reg {
    if leaf == MEMORY || holders.is_shared(leaf) { writes.current(ssa, leaf, block) } else { leaf }
}

impl NameSpace {
    pub fn new(ssa: &Ssa, dominators: &Dominators) -> NameSpace {
        let count = ssa.value_count();
        let mut holders = Holders::new(ssa, dominators, ssa.webs());
        let mut names = NameSpace {
            expressions: Vec::with_capacity(count / 2),
            leaves: Vec::with_capacity(count),
            variable: holders.webs.root.clone(),
            expression_of: vec![UNNAMED; count],
            fresh: vec![[false; 3]; count],
            is_variable: holders.webs.shared.clone(),
            occurrences: Vec::with_capacity(count / 2),
            repeats: Vec::new(),
            writes: Vec::with_capacity(count / 2),
            barriers: Vec::new(),
        };
        let mut table = LargeMap::with_capacity_and_hasher(count / 2, Default::default());
        // By variable, its last write on every path to here; those of earlier blocks are smaller than any of this one.
        let mut writes = Definitions::new(dominators, count, count);
        // The last node that may have overwritten a leaf, on any path.
        let mut last_overwrite = Ssa::UNSET;
        for &block in dominators.preorder() {
            let (first, first_occurrence) = (ssa.first_inst(block), names.occurrences.len());
            let mut is_past_barrier = false;
            for phi in ssa.phis_of(block) {
                holders.pass(ssa, phi);
                last_overwrite = phi;
            }
            for value in ssa.insts_of(block) {
                let node = &ssa[value];
                let mut operands = node.src;
                for index in (0..3).filter(|&index| node.src[index].is_some()) {
                    let (input, part) = (node.src[index], names.expression_of(node.src[index]));
                    let is_fresh = part < names.expressions.len()
                        && !holders.is_shared(input)
                        && names.leaves(part).len() <= MAX_LEAVES
                        && (last_overwrite < input
                            || names
                                .leaves(part)
                                .iter()
                                .all(|&leaf| overwritten_at(ssa, &mut holders, leaf, block) < input));
                    names.fresh[value.index()][index] = is_fresh;
                    names.is_variable[input.index()] |= !is_fresh;
                    operands[index] = if is_fresh { names.name(part) } else { names.variable[input.index()] };
                }
                // Copying a constant into a variable costs as much as loading it there.
                let sets_variable = matches!(node.op, Op::Const | Op::Address) && holders.is_shared(value);
                if node.is_expression() && !matches!(node.op, Op::Copy | Op::Nop) && !sets_variable {
                    let id = names.intern(node, operands, &mut table);
                    names.expression_of[value.index()] = id;
                    let killed = names
                        .leaves(id as usize)
                        .iter()
                        .fold(Ssa::UNSET, |last, &leaf| last.max(last_write(ssa, &holders, &mut writes, leaf, block)));
                    let expression = &mut names.expressions[id as usize];
                    if expression.last_seen >= first && expression.last_seen > killed {
                        names.repeats.push(value);
                    } else {
                        let (from_above, killed_in) = (killed < first, ssa.block_of(killed));
                        let can_rise = from_above && !(is_past_barrier && expression.can_trap);
                        names
                            .occurrences
                            .push((id, Occurrence { value, block, from_above, can_rise, from_below: true, killed_in }));
                    }
                    expression.last_seen = value;
                } else if !is_past_barrier && is_barrier(node) {
                    is_past_barrier = true;
                    names.barriers.push(block);
                }
                if ssa.is_memory(value) | holders.is_shared(value) {
                    let variable = if ssa.is_memory(value) { MEMORY } else { names.variable[value.index()] };
                    if writes.define(ssa, variable, value) < first {
                        names.writes.push((variable.0, block));
                    }
                    holders.pass(ssa, value);
                    last_overwrite = value;
                }
            }
            for index in first_occurrence..names.occurrences.len() {
                let (id, Occurrence { value, .. }) = names.occurrences[index];
                if value <= last_overwrite {
                    names.occurrences[index].1.from_below = names
                        .leaves(id as usize)
                        .iter()
                        .all(|&leaf| last_write(ssa, &holders, &mut writes, leaf, block) < value);
                }
            }
        }
        let written_once = ssa.values().filter(|&value| names.is_variable[value.index()] && !holders.is_shared(value));
        names
            .writes
            .extend(written_once.filter(|&value| !ssa.is_memory(value)).map(|value| (value.0, ssa.block_of(value))));
        names
    }

    /// The expression that is `node` on these variables and names.
    #[inline]
    fn intern(&mut self, node: &Inst, [a, b, c]: [Reg; 3], table: &mut LargeMap<[u64; 3], u32>) -> u32 {
        let (a, b) = if node.op.is_commutative() { (a.min(b), a.max(b)) } else { (a, b) };
        let c = if node.op == Op::Load { Reg::NONE } else { c };

        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let key = [pair(node.operator(), c.0 ^ node.sym.bits()), pair(a.0, b.0), node.imm as u64];
        let id = *table.entry(key).or_insert(self.expressions.len() as u32);
        if let Some(known) = self.expressions.get_mut(id as usize) {
            known
                .inst
                .flags
                .set(Flags::NO_OVERFLOW, known.inst.flags.has(Flags::NO_OVERFLOW) & node.flags.has(Flags::NO_OVERFLOW));
            return id;
        }
        let start = self.leaves.len();
        let mut can_trap = node.effect() != Effect::Pure;
        let add = |leaves: &mut Vec<Reg>, leaf: Reg| {
            if leaves[start..].iter().all(|&known| known != leaf) {
                leaves.push(leaf);
            }
        };
        self.leaves.extend((node.op == Op::Load).then_some(MEMORY));
        for input in [a, b, c].into_iter().filter(|&input| input.is_some() && input != Ssa::UNSET) {
            let Some(part) = input.index().checked_sub(self.variable.len()).map(|part| &self.expressions[part]) else {
                add(&mut self.leaves, input);
                continue;
            };
            can_trap |= part.can_trap;
            for at in part.leaves.clone() {
                let leaf = self.leaves[at as usize];
                add(&mut self.leaves, leaf);
            }
        }
        let inst = Inst { src: [a, b, c], dst: self.name(id as usize), ..*node };
        self.expressions.push(Expression {
            inst,
            leaves: start as u32..self.leaves.len() as u32,
            can_trap,
            last_seen: Ssa::UNSET,
        });
        id
    }

    /// The variables whose writes kill an expression.
    #[inline]
    pub fn leaves(&self, expression: usize) -> &[Reg] {
        let Range { start, end } = self.expressions[expression].leaves;
        &self.leaves[start as usize..end as usize]
    }

    /// The register that holds an expression.
    #[inline]
    pub fn name(&self, expression: usize) -> Reg {
        Reg::new(self.variable.len() + expression)
    }

    /// An index past the expressions, for a value that is not one.
    #[inline]
    pub fn expression_of(&self, value: Reg) -> usize {
        self.expression_of[value.index()] as usize
    }

    /// The expressions that are operands of this one.
    pub fn parts(&self, expression: usize) -> impl Iterator<Item = usize> {
        self.expressions[expression].inst.uses().filter_map(|input| input.index().checked_sub(self.variable.len()))
    }
}
