//! Numbering one node by hashing, given its operands' numbers.

use super::Scopes;
use crate::algebra::{normal_form, simplify};
use iloc::{BlockId, Flags, Inst, Op, Reg, Ty, eval};
use iloc_analysis::{Facts, Operand, Ssa, Test};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// An operation on numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64, [i64; 3]);

impl Key {
    /// `context` tells apart what is otherwise alike: scopes, or the blocks of phis.
    #[inline]
    pub fn new(inst: &Inst, context: BlockId, operands: [Operand; 3]) -> Key {
        let mut head = inst.operator();
        let mut words = [0; 3];
        for (index, operand) in operands.into_iter().enumerate() {
            head |= (operand.constant().is_some() as u32) << (28 + index);
            words[index] = match operand {
                Operand::Const(constant) => constant,
                Operand::Value(value) => value.0.into(),
            };
        }
        if inst.op == Op::Address {
            words[2] = inst.sym.bits().into();
        }
        Key(u64::from(context.0) << 32 | u64::from(head), words)
    }
}

pub enum Finding {
    /// The node has this number.
    Equals(Operand),
    /// It has the number of any other node with this key.
    Computes(Key),
}

/// The number of a value that has not been numbered.
pub const UNSEEN: Operand = Operand::Value(Reg::NONE);

pub struct Numberer<'a> {
    pub ssa: &'a Ssa,
    pub scopes: &'a Scopes,
    facts: Facts,
    equated: Vec<bool>,
    /// For a branch, whether it is taken; for a switch, its selector.
    pub numbers: Vec<Operand>,
}

impl<'a> Numberer<'a> {
    pub fn new(ssa: &'a Ssa, scopes: &'a Scopes, facts: Facts) -> Numberer<'a> {
        let mut numbers = vec![UNSEEN; ssa.value_count()];
        numbers[Ssa::UNSET.index()] = Operand::Const(0);
        Numberer { ssa, scopes, equated: facts.equated(ssa), facts, numbers }
    }

    /// The number of `value` as `block` sees it, before any assertion.
    #[inline]
    fn visible(&self, value: Reg, block: BlockId) -> Operand {
        let number = self.numbers[value.index()];
        if number != UNSEEN && self.scopes.of(self.ssa.block_of(value)) == self.scopes.of(block) {
            number
        } else {
            Operand::Value(value)
        }
    }

    /// The assertions in force in `block`, on numbers.
    fn facts_at(&self, block: BlockId) -> impl Iterator<Item = Test> {
        let number = move |operand: Operand| operand.value().map_or(operand, |value| self.visible(value, block));
        let in_scope = self.facts.at(block).take_while(move |&(from, _)| self.scopes.of(from) == self.scopes.of(block));
        in_scope.map(move |(_, fact)| Test { a: number(fact.a), b: number(fact.b), ..fact })
    }

    #[inline(always)]
    fn read(&self, value: Reg, block: BlockId) -> Operand {
        let number = self.visible(value, block);
        if self.equated.is_empty() || !self.equated[self.ssa.origin(value).index()] || number.constant().is_some() {
            return number;
        }
        self.least_equal(value, block).unwrap_or(number)
    }

    fn least_equal(&self, value: Reg, block: BlockId) -> Option<Operand> {
        let origin = self.visible(self.ssa.origin(value), block);
        let equalities =
            self.facts_at(block).filter(|fact| fact.is_identity() && (fact.a == origin || fact.b == origin));
        // Equal addresses may belong to different objects, such as the two sides of a `realloc`.
        let is_number = |side: Operand| side.constant().is_some() || self.ssa.fits(side, Ty::I32);
        let equalities = equalities.filter(|fact| is_number(fact.a) || is_number(fact.b));
        // A constant, or else the earliest value, stands for all that are equal.
        equalities.flat_map(|fact| [fact.a, fact.b]).min_by_key(|equal| equal.value())
    }

    /// Whether the assertions settle a comparison.
    pub fn decide(&self, inst: &Inst, block: BlockId) -> Option<bool> {
        if self.facts.is_empty() {
            return None;
        }
        let number = |index| match self.ssa.operand(inst, index) {
            Operand::Value(origin) => self.visible(origin, block),
            constant => constant,
        };
        Test { cond: inst.cond, ty: inst.ty, a: number(0), b: number(1) }.follows_from(self.facts_at(block))
    }

    #[inline]
    fn operands(&self, inst: &Inst, block: BlockId) -> [Operand; 3] {
        let read = |input: Reg| if input.is_some() { self.read(input, block) } else { Operand::Const(inst.imm) };
        [read(inst.src[0]), read(inst.src[1]), read(inst.src[2])]
    }

    /// Any node but a phi.
    #[inline]
    pub fn examine(&self, value: Reg) -> Finding {
        let (mut inst, block) = (self.ssa[value], self.ssa.block_of(value));
        match inst.op {
            Op::Const => return Finding::Equals(Operand::Const(inst.imm)),
            Op::Copy | Op::Switch => return Finding::Equals(self.read(inst.src[0], block)),
            Op::Branch => inst.op = Op::Cmp,
            _ if !inst.is_expression() || inst.op == Op::Nop => return Finding::Equals(Operand::Value(value)),
            _ => {}
        }
        let [mut a, mut b, mut c] = self.operands(&inst, block);
        let known = match inst.op {
            Op::Load => self.stored(&inst, block, [a, b, c]),
            Op::Address => None,
            Op::Cmp => simplify(self.ssa, &inst, [a, b, c])
                .or_else(|| Some(Operand::Const(eval::truth(&inst, self.decide(&inst, block)?)))),
            _ => simplify(self.ssa, &inst, [a, b, c]),
        };
        if known.is_some() || self.ssa[value].op == Op::Branch {
            return Finding::Equals(known.unwrap_or(Operand::Value(value)));
        }
        if inst.src[2].is_none() {
            c = Operand::Const(0);
        }
        match inst.op {
            Op::Cmp if a > b => (inst.cond, a, b) = (inst.cond.swapped(), b, a),
            Op::Load => (a, b) = (a.min(b), a.max(b)),
            op => (inst.op, a, b) = normal_form(op, inst.ty, a, b),
        }
        Finding::Computes(Key::new(&inst, self.scopes.of(block), [a, b, c]))
    }

    /// What a load gives if the last write to memory was a store to its address.
    fn stored(&self, load: &Inst, block: BlockId, [base, offset, memory]: [Operand; 3]) -> Option<Operand> {
        let (store, stored_in) = memory.value().map(|store| (&self.ssa[store], self.ssa.block_of(store)))?;
        let is_alike =
            store.op == Op::Store && !store.flags.has(Flags::VOLATILE) && store.ty.bytes() == load.ty.bytes();
        if !is_alike || self.scopes.of(stored_in) != self.scopes.of(block) {
            return None;
        }
        match self.operands(store, stored_in) {
            [a, b, _] if (a, b) != (base, offset) && (b, a) != (base, offset) => None,
            [.., Operand::Const(constant)] => Some(Operand::Const(load.ty.narrow(constant))),
            [.., value] => self.ssa.fits(value, load.ty).then_some(value),
        }
    }

    /// Arguments not yet numbered are assumed to agree with the rest.
    pub fn examine_phi(&self, phi: Reg) -> Finding {
        let mut args = self.arguments(phi).filter(|&number| number != UNSEEN);
        let first = args.next().unwrap_or(Operand::Value(phi));
        if args.all(|number| number == first) {
            return Finding::Equals(first);
        }
        let mut hasher = FxHasher::default();
        self.arguments(phi).for_each(|number| number.hash(&mut hasher));
        let digest = Operand::Const(hasher.finish() as i64);
        Finding::Computes(Key::new(&self.ssa[phi], self.ssa.block_of(phi), [digest; 3]))
    }

    pub fn arguments(&self, phi: Reg) -> impl Iterator<Item = Operand> {
        self.ssa.phi_args(phi).iter().map(|arg| self.numbers[arg.index()])
    }

    /// Whether two nodes with one key are alike: a phi's key holds only a digest of its arguments.
    pub fn confirms(&self, one: Reg, other: Reg) -> bool {
        self.ssa[one].op != Op::Phi
            || self.ssa.is_memory(one) == self.ssa.is_memory(other) && self.arguments(one).eq(self.arguments(other))
    }
}
