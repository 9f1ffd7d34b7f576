//! Which object each address lies in, and from when on other pointers may lead there.
//!
//! Registers have no types, so an address is told from a number by how it was made. An address stays within its
//! object when a number is added. Any use of it that cannot be followed *exposes* the object.

use crate::{Cfg, Dominators, Ssa};
use iloc::{Data, Dialect, Flags, Inst, Op, Reg, Sym, SymKind, Ty};
use rustc_hash::FxHashMap;

/// Memory that is distinct from every other object's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Data(usize),
    Local(usize),
    /// What this node allocates on the stack, or receives by value.
    Stack(Reg),
    /// What this result of a call has just allocated.
    Heap(Reg),
    /// What this `noalias` parameter reaches.
    Restricted(Reg),
}

/// Where an access may fall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// In this one of [`Owners::objects`].
    Object(u32),
    /// Where the caller could point: not in the procedure's own objects.
    Incoming,
    /// Anywhere but in an object that has not been exposed.
    Shared,
    Any,
}

/// What is known of a value. Where it holds, `loaded` says that it may come from memory or a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Unseen,
    Null,
    /// Too narrow to be an address.
    Small,
    /// A multiple of a word.
    Scaled {
        loaded: bool,
    },
    /// A number or an address.
    Word {
        loaded: bool,
    },
    /// Made from a fraction of a word, or a multiple of an address. It may be an address again at any scale.
    Mangled,
    /// `loose` if something wide was added without a promise. That could cancel the address of an exposed object, and
    /// leave a number or an address in another.
    Inside {
        object: u32,
        loose: bool,
    },
}

use Origin::*;

const UNKNOWN: Origin = Word { loaded: true };

impl Origin {
    fn is_loaded(self) -> bool {
        matches!(self, Scaled { loaded: true } | UNKNOWN | Mangled | Inside { .. })
    }

    fn is_small(self) -> bool {
        matches!(self, Unseen | Null | Small)
    }

    fn object(self) -> Option<u32> {
        if let Inside { object, .. } = self { Some(object) } else { None }
    }

    fn join(self, other: Origin) -> Origin {
        let loaded = self.is_loaded() || other.is_loaded();
        match (self, other) {
            (Unseen, only) | (only, Unseen) | (Null, only) | (only, Null) => only,
            (Inside { object, loose }, Inside { object: same, loose: also }) if object == same => {
                Inside { object, loose: loose || also }
            }
            (Mangled, _) | (_, Mangled) => Mangled,
            (Small, Small) => Small,
            (Small | Scaled { .. }, Small | Scaled { .. }) => Scaled { loaded },
            _ => Word { loaded },
        }
    }

    fn plus(self, other: Origin, is_exact: bool) -> Origin {
        match (self, other) {
            (Inside { .. }, Inside { .. }) => UNKNOWN,
            (Inside { object, loose }, number) | (number, Inside { object, loose }) => {
                Inside { object, loose: loose || !number.is_small() && !is_exact }
            }
            _ => self.join(other).join(Small),
        }
    }
}

#[derive(Default)]
pub struct Owners {
    pub objects: Vec<Object>,
    /// By object: the first node that can run after it is exposed, or [`Reg::NONE`].
    pub exposed_from: Vec<Reg>,
    /// Whether it exposes private data, within itself.
    pub(super) leaks_data: bool,
    origins: Vec<Origin>,
}

fn object_made_by(node: &Inst, value: Reg) -> Option<Object> {
    Some(match (node.op, node.sym.kind()) {
        (Op::Address, SymKind::Data(index)) => Object::Data(index),
        (Op::Address, SymKind::Local(index)) => Object::Local(index),
        (Op::Alloca, _) => Object::Stack(value),
        (Op::Param, _) if node.ty == Ty::Block => Object::Stack(value),
        (Op::Param, _) if node.flags.has(Flags::NO_ALIAS) => Object::Restricted(value),
        (Op::Result, _) if node.flags.has(Flags::NO_ALIAS) => Object::Heap(value),
        _ => return None,
    })
}

/// By block, the first node that can run again after it, or else [`Reg::NONE`].
fn first_reachable(ssa: &Ssa, cfg: &Cfg, dominators: &Dominators) -> Vec<Reg> {
    let mut first = vec![Reg::NONE; cfg.block_count()];
    let mut pending = Vec::new();
    for &target in dominators.preorder() {
        pending.push(target);
        let start = ssa.nodes_of(target).next().unwrap_or(Reg::NONE);
        while let Some(block) = pending.pop() {
            for pred in cfg.preds(block) {
                if first[pred.block.index()].is_none() {
                    first[pred.block.index()] = start;
                    pending.push(pred.block);
                }
            }
        }
    }
    first
}

impl Owners {
    pub fn new(ssa: &Ssa, cfg: &Cfg, dominators: &Dominators, data: &[Data]) -> Owners {
        let mut owners = Owners::default();
        // Flat memory has no objects: a program may reach all of it by arithmetic.
        if ssa.dialect == Dialect::Native {
            owners.propagate(ssa);
            owners.find_exposures(ssa, &first_reachable(ssa, cfg, dominators), data);
        }
        owners
    }

    fn propagate(&mut self, ssa: &Ssa) {
        self.origins = vec![Unseen; ssa.value_count()];
        self.origins[Ssa::UNSET.index()] = Null;
        let mut numbers: FxHashMap<Object, u32> = FxHashMap::default();
        let mut pending = Vec::new();
        for value in ssa.values() {
            self.origins[value.index()] = match object_made_by(&ssa[value], value) {
                Some(made) => {
                    let object = *numbers.entry(made).or_insert_with(|| {
                        self.objects.push(made);
                        self.objects.len() as u32 - 1
                    });
                    Inside { object, loose: false }
                }
                None => self.evaluate(ssa, value),
            };
            pending.extend((ssa[value].op == Op::Phi).then_some(value));
        }
        let mut users = None;
        while let Some(value) = pending.pop() {
            let (old, node) = (self.origins[value.index()], &ssa[value]);
            let new = old.join(self.evaluate(ssa, value));
            if new != old && node.op != Op::Alloca {
                self.origins[value.index()] = new;
                pending.extend(users.get_or_insert_with(|| ssa.users()).of(value.index()));
            }
        }
    }

    /// An absent operand is an immediate.
    fn origin(&self, input: Reg) -> Origin {
        if input.is_some() { self.origins[input.index()] } else { Small }
    }

    fn evaluate(&self, ssa: &Ssa, value: Reg) -> Origin {
        let node = &ssa[value];

        let [a, b, c] = node.src.map(|input| self.origin(input));
        let by = || ssa.operand(node, 1).constant();
        match node.op {
            Op::Const if node.imm == 0 => Null,
            Op::Const | Op::Cmp | Op::Comp | Op::LogicalAnd | Op::LogicalOr | Op::FloatToInt => Small,
            Op::Copy => a,
            Op::Phi => ssa.phi_args(value).iter().map(|&arg| self.origin(arg)).fold(Unseen, Origin::join),
            Op::Select => b.join(c),
            Op::Min | Op::Max | Op::MinU | Op::MaxU => a.join(b),
            _ if node.ty.bytes() < 8 || node.dst.is_none() => Small,
            Op::Add => a.plus(b, node.flags.has(Flags::NO_OVERFLOW)),
            Op::Sub if a == b && matches!(a, Inside { loose: false, .. }) => Small,
            Op::Sub if b.object().is_some() || a.object().is_some() && matches!(b, Word { .. }) => UNKNOWN,
            Op::Sub => a.plus(b, false),
            Op::And if by().is_some_and(|mask| (0..1 << 32).contains(&mask)) => Small,
            Op::Mult | Op::Div | Op::DivU if by() == Some(1) => a,
            Op::Mult if ssa.operand(node, 0).constant() == Some(1) => b,
            Op::LShift | Op::RShift | Op::RShiftU if by() == Some(0) => a,
            // The halves of an address may be put together again.
            Op::LShift if by().is_none_or(|count| count >= 16) => Mangled,
            Op::Mult if by().is_some_and(|factor| factor.unsigned_abs() >= 1 << 31) => Mangled,
            Op::Mult | Op::LShift | Op::RShift | Op::RShiftU | Op::Div | Op::DivU if a.is_small() && b.is_small() => {
                Small
            }
            Op::Mult | Op::LShift if [a, b].iter().any(|input| matches!(input, Mangled | Inside { .. })) => Mangled,
            Op::Mult if by() == Some(-1) => UNKNOWN,
            Op::Mult | Op::LShift => Scaled { loaded: a.is_loaded() || b.is_loaded() },
            Op::RShift | Op::RShiftU | Op::Div | Op::DivU => Mangled,
            Op::Param | Op::Address => Word { loaded: false },
            Op::Load | Op::Result => UNKNOWN,
            _ if a.is_small() && b.is_small() && node.is_expression() => Small,
            _ if a == Mangled || b == Mangled => Mangled,
            _ => UNKNOWN,
        }
    }

    /// Whether `user` does nothing with its `index`th input, an address in `object`, that goes unseen.
    fn follows(&self, ssa: &Ssa, user: Reg, index: usize, object: u32) -> bool {
        let node = &ssa[user];
        let other = || self.origin(node.src[index ^ 1]);
        match node.op {
            Op::Load | Op::Store | Op::Output if index < 2 => other().object().is_none(),
            Op::MemCopy => index < 2,
            Op::MemFill | Op::WriteString | Op::ReadInto | Op::VaStart => index == 0,
            Op::Arg => node.flags.has(Flags::BORROWED) || node.ty == Ty::Block,
            Op::Select if index == 0 => true,
            Op::Cmp | Op::Comp | Op::Branch | Op::LogicalAnd | Op::LogicalOr => true,
            Op::Sub if other().object() == Some(object) => true,
            _ => self.origins[user.index()].object() == Some(object),
        }
    }

    fn find_exposures(&mut self, ssa: &Ssa, first_reachable: &[Reg], data: &[Data]) {
        let is_public = |object: &Object| matches!(*object, Object::Data(index) if !data[index].private);
        self.exposed_from =
            self.objects.iter().map(|object| if is_public(object) { Ssa::UNSET } else { Reg::NONE }).collect();
        let mut equated = vec![false; self.objects.len()];
        for user in ssa.values() {
            for (index, &input) in ssa.inputs(user).iter().enumerate().filter(|(_, input)| input.is_some()) {
                let Some(object) = self.origins[input.index()].object() else { continue };
                if !self.follows(ssa, user, index, object) {
                    let again = first_reachable[ssa.block_of(user).index()];
                    let from = &mut self.exposed_from[object as usize];
                    // Data outlasts the call that exposes it, and a recursive call may use it too.
                    let is_data = matches!(self.objects[object as usize], Object::Data(_));
                    *from = if is_data { Ssa::UNSET } else { user.min(again).min(*from) };
                }
                // Once two pointers are known to be equal, a pass may use either for the other.
                if matches!(ssa[user].op, Op::Cmp | Op::Branch) && ssa[user].cond.is_equality() {
                    let other = self.origin(ssa[user].src[index ^ 1]);
                    equated[object as usize] |= !matches!(other, Null | Small) && other.object() != Some(object);
                }
            }
        }
        for origin in &mut self.origins {
            if let Some(object) = origin.object().map(|object| object as usize).filter(|&object| equated[object]) {
                self.exposed_from[object] = Ssa::UNSET;
                if matches!(self.objects[object], Object::Restricted(_) | Object::Heap(_)) {
                    *origin = UNKNOWN;
                }
            }
        }
        let mut exposed = self.objects.iter().zip(&self.exposed_from).filter(|(_, from)| from.is_some());
        self.leaks_data = exposed.any(|(object, _)| matches!(*object, Object::Data(index) if data[index].private));
    }

    /// For the address `a + b` at `node`. Either may be absent.
    pub fn of(&self, addends: [Reg; 2], node: Reg) -> Owner {
        if self.origins.is_empty() {
            return Owner::Any;
        }
        let [a, b] = addends.map(|addend| self.origin(addend));
        match a.plus(b, false) {
            Inside { object, loose } if !loose || node < self.exposed_from[object as usize] => Owner::Object(object),
            Word { loaded: false } => Owner::Incoming,
            _ => Owner::Shared,
        }
    }

    /// Whether, if an address is `value` plus another, it is the other that gives the object.
    pub fn is_number(&self, value: Reg) -> bool {
        matches!(self.origins.get(value.index()), Some(Null | Small | Scaled { .. }))
    }

    /// The object that an owner is, if it is one.
    #[inline]
    pub fn object(&self, owner: Owner) -> Option<Object> {
        if let Owner::Object(index) = owner { Some(self.objects[index as usize]) } else { None }
    }
}

impl Object {
    /// The symbol whose address it has.
    pub fn symbol(self) -> Option<Sym> {
        match self {
            Object::Data(index) => Some(Sym::data(index)),
            Object::Local(index) => Some(Sym::local(index)),
            _ => None,
        }
    }
}
