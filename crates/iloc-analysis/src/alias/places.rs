//! Addresses as linear forms: a sum of values times constants, plus an offset.
//!
//! Equal computations on equal values are one term, so two spellings of an address get one form. A form means the
//! same between any two points that have no definition of its terms between them.

use crate::Ssa;
use iloc::{BlockId, Data, Dialect, Effect, Op, Reg, SymKind, Ty};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

const MOST_TERMS: usize = 6;

/// Values in order, each with its coefficient.
pub type Terms = SmallVec<[(Reg, i64); 3]>;

/// An address: a numbered sum of terms, plus an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub base: u32,
    pub offset: i64,
}

impl Place {
    /// The base with no terms.
    pub const ABSOLUTE: u32 = 0;

    fn absolute(offset: i64) -> Place {
        Place { base: Place::ABSOLUTE, offset }
    }
}

struct Base {
    terms: Terms,
    /// The last definition that a term depends on.
    birth: Reg,
    /// The values that are this plus a constant.
    holders: SmallVec<[Reg; 2]>,
}

pub struct Places {
    word: Ty,
    /// By value, for those that lead to an address.
    forms: Vec<Option<Place>>,
    /// By value, as a term.
    births: Vec<Reg>,
    bases: Vec<Base>,
    numbers: FxHashMap<Terms, u32>,
    computations: FxHashMap<([u32; 2], [Place; 3]), Place>,
    /// In flat memory, the address of each datum and then of their end.
    pub(super) data_addresses: Vec<i64>,
}

/// By value, whether an address is computed from it.
fn find_addresses(ssa: &Ssa) -> Vec<bool> {
    let mut wanted = vec![false; ssa.value_count()];
    let mut pending: Vec<Reg> = Vec::new();
    for node in ssa.values().map(|value| &ssa[value]) {
        match node.op {
            Op::Load | Op::Store | Op::MemCopy | Op::Output => pending.extend(&node.src[..2]),
            Op::MemFill | Op::ReadInto | Op::VaStart => pending.push(node.src[0]),
            _ => {}
        }
    }
    while let Some(value) = pending.pop() {
        if value.is_some() && !std::mem::replace(&mut wanted[value.index()], true) {
            let follows = ssa[value].op == Op::Phi || ssa[value].effect() <= Effect::Traps;
            pending.extend(if follows { ssa.inputs(value) } else { &[] });
        }
    }
    wanted
}

impl Places {
    pub fn new(ssa: &Ssa, data: &[Data]) -> Places {
        let sizes = data.iter().filter(|_| ssa.dialect != Dialect::Native).map(|data| data.size as i64);
        let ends = sizes.scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        let mut places = Places {
            word: ssa.dialect.word(),
            forms: vec![None; ssa.value_count()],
            births: (0..ssa.value_count()).map(Reg::new).collect(),
            bases: Vec::new(),
            numbers: FxHashMap::default(),
            computations: FxHashMap::default(),
            data_addresses: std::iter::once(0).chain(ends).collect(),
        };
        places.intern(Terms::new());
        places.forms[Ssa::UNSET.index()] = Some(Place::absolute(0));
        let wanted = find_addresses(ssa);
        ssa.values().filter(|value| wanted[value.index()]).for_each(|value| places.describe(ssa, value));
        places
    }

    fn intern(&mut self, terms: Terms) -> u32 {
        *self.numbers.entry(terms).or_insert_with_key(|terms| {
            let birth = terms.iter().map(|(term, _)| self.births[term.index()]).max().unwrap_or(Ssa::UNSET);
            self.bases.push(Base { terms: terms.clone(), birth, holders: SmallVec::new() });
            self.bases.len() as u32 - 1
        })
    }

    fn atom(&mut self, value: Reg) -> Place {
        Place { base: self.intern(smallvec![(value, 1)]), offset: 0 }
    }

    /// The form of a value; one that leads to no address is a term.
    pub fn of(&mut self, value: Reg) -> Place {
        self.forms[value.index()].unwrap_or_else(|| self.atom(value))
    }

    /// Whether an address is computed from `value`.
    #[inline]
    pub fn leads_to_address(&self, value: Reg) -> bool {
        self.forms[value.index()].is_some()
    }

    /// Notes that `value` is always what `leader`, which dominates it, is.
    pub fn equate(&mut self, value: Reg, leader: Reg) {
        self.forms[value.index()] = Some(self.of(leader));
    }

    /// `a + b * scale`.
    fn combine(&mut self, a: Place, b: Place, scale: i64) -> Option<Place> {
        let offset = self.word.narrow(a.offset.wrapping_add(b.offset.wrapping_mul(scale)));
        let base = match (a.base, b.base) {
            (base, Place::ABSOLUTE) => base,
            (Place::ABSOLUTE, base) if scale == 1 => base,
            _ => {
                let terms = Some(self.sum(a, b, scale)).filter(|terms| terms.len() <= MOST_TERMS)?;
                self.intern(terms)
            }
        };
        Some(Place { base, offset })
    }

    /// The terms of `a + b * scale`.
    pub(super) fn sum(&self, a: Place, b: Place, scale: i64) -> Terms {
        let mut terms = Terms::from_slice(self.terms(a));
        for &(value, coefficient) in self.terms(b) {
            let at = terms.partition_point(|term| term.0 < value);
            if terms.get(at).is_none_or(|term| term.0 != value) {
                terms.insert(at, (value, 0));
            }
            terms[at].1 = self.word.narrow(terms[at].1.wrapping_add(coefficient.wrapping_mul(scale)));
        }
        terms.retain(|term| term.1 != 0);
        terms
    }

    /// Finds the form of `value` from those of its operands.
    pub fn describe(&mut self, ssa: &Ssa, value: Reg) {
        let form = self.linear(ssa, value).unwrap_or_else(|| self.atom(value));
        if self.forms[value.index()].replace(form) != Some(form) {
            self.bases[form.base as usize].holders.push(value);
        }
    }

    fn linear(&mut self, ssa: &Ssa, value: Reg) -> Option<Place> {
        let node = Some(&ssa[value]).filter(|node| node.effect() <= Effect::Traps && node.op != Op::Nop)?;
        let (mut operands, zero) = ([Place::absolute(node.imm); 3], Place::absolute(0));
        for (operand, input) in operands.iter_mut().zip(node.src).filter(|(_, input)| input.is_some()) {
            *operand = self.of(input);
        }
        let [a, b, _] = operands;
        let constant = |place: Place| (place.base == Place::ABSOLUTE).then_some(place.offset);
        let is_whole = ssa.widened(node) == self.word;
        let sum = match (node.op, constant(a), constant(b)) {
            (Op::Const | Op::Copy, ..) => Some(a),
            (Op::Address, ..) => match node.sym.kind() {
                SymKind::Data(index) if self.word != Ty::I64 => {
                    Some(Place::absolute(self.data_addresses[index] + node.imm))
                }
                _ => {
                    self.births[value.index()] = Ssa::UNSET;
                    let start = self.computation([u32::MAX, node.sym.bits()], [zero; 3], value, -node.imm);
                    Some(Place { offset: start.offset.wrapping_add(node.imm), ..start })
                }
            },
            _ if !is_whole => None,
            (Op::Add, ..) => self.combine(a, b, 1),
            (Op::Sub, ..) => self.combine(a, b, -1),
            (Op::Mult, _, Some(scale)) => self.combine(zero, a, scale),
            (Op::Mult, Some(scale), _) => self.combine(zero, b, scale),
            (Op::LShift, _, Some(count @ 0..31)) => self.combine(zero, a, 1 << count),
            _ => None,
        };
        sum.or_else(|| {
            self.births[value.index()] = operands.iter().map(|&operand| self.birth(operand)).max()?;
            Some(self.computation([node.operator(), 0], operands, value, 0))
        })
    }

    /// The form of the first computation with this key, which is `value + offset` if there has been none.
    fn computation(&mut self, head: [u32; 2], operands: [Place; 3], value: Reg, offset: i64) -> Place {
        self.computations.get(&(head, operands)).copied().unwrap_or_else(|| {
            let form = Place { offset, ..self.atom(value) };
            self.computations.insert((head, operands), form);
            form
        })
    }

    /// `a + b`, with `immediate` for one that is absent.
    pub fn address(&mut self, addends: [Reg; 2], immediate: i64) -> Option<Place> {
        let mut present = addends.into_iter().filter(|addend| addend.is_some());
        present.try_fold(Place::absolute(immediate), |sum, addend| {
            let addend = self.of(addend);
            self.combine(sum, addend, 1)
        })
    }

    #[inline]
    pub fn terms(&self, place: Place) -> &[(Reg, i64)] {
        &self.bases[place.base as usize].terms
    }

    /// The node above which the place has no meaning.
    #[inline]
    pub fn birth(&self, place: Place) -> Reg {
        self.bases[place.base as usize].birth
    }

    /// The latest values that are at a known distance from `place`, each with the way from it to there.
    pub fn holders(&self, place: Place, before: Reg) -> impl Iterator<Item = (Reg, i64)> {
        const MOST: usize = 16;
        let holders = &self.bases[place.base as usize].holders;
        let earlier = holders[..holders.partition_point(|&holder| holder < before)].iter().rev().take(MOST);
        earlier.chain(holders.first()).filter_map(move |&holder| {
            let form = self.forms[holder.index()].filter(|form| form.base == place.base)?;
            Some((holder, self.distance(form, place)))
        })
    }

    /// From one offset to another.
    #[inline]
    pub fn distance(&self, from: Place, to: Place) -> i64 {
        self.word.narrow(to.offset.wrapping_sub(from.offset))
    }

    /// What `place` at the top of `block` is at the end of its `pred`th predecessor.
    pub fn translate(&mut self, ssa: &Ssa, place: Place, block: BlockId, pred: usize) -> Option<Place> {
        let is_born_here = |birth: Reg| birth != Ssa::UNSET && ssa.block_of(birth) == block;
        if !is_born_here(self.birth(place)) {
            return Some(place);
        }
        let mut translated = Place::absolute(place.offset);
        for (term, coefficient) in Terms::from_slice(self.terms(place)) {
            let part = match ssa[term].op {
                _ if !is_born_here(self.births[term.index()]) => self.atom(term),
                Op::Phi => self.of(ssa.phi_args(term)[pred]),
                _ => return None,
            };
            translated = self.combine(translated, part, coefficient)?;
        }
        Some(translated)
    }
}
