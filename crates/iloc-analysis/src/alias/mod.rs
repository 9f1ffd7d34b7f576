//! Alias analysis: whether two accesses to memory can touch the same bytes.
//!
//! Sources: Diwan, McKinley and Moss, "Type-Based Alias Analysis" (1998); Debray, Muth and Weippert, "Alias Analysis of
//! Executable Code" (1998).
//!
//! Two accesses are apart if their addresses differ by enough ([`Places`]), if they lie in different objects or in one
//! that the other cannot reach ([`Owners`]), or if the source gave them different types ([`Class`]). A call touches
//! what [`Procedure::callees`] says, or else whatever has been exposed.

mod accesses;
mod owners;
mod places;

pub use accesses::Access;
pub use owners::{Object, Owner, Owners};
pub use places::{Place, Places};

use crate::{Cfg, Dominators, Interval, Operand, Ssa};
use iloc::{Callees, Class, Data, Dialect, Op, Procedure, Reg, Region, Scope, SymKind, Ty};
use std::ops::Range;

/// The bytes that one access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Where they start, if that is known.
    pub place: Option<Place>,
    /// [`Location::UNBOUNDED`] if it is not known.
    pub size: i64,
    pub owner: Owner,
    pub class: Class,
    /// The node that makes the access.
    pub node: Reg,
}

impl Location {
    pub const UNBOUNDED: i64 = 1 << 48;
}

pub struct Aliases<'a> {
    pub ssa: &'a Ssa,
    pub data: &'a [Data],
    pub owners: Owners,
    pub places: Places,
    /// In the order of their nodes.
    pub accesses: Vec<Access>,
    /// By block, its stretch of the accesses.
    spans: Vec<Range<usize>>,
    callees: Callees,
    local_sizes: Vec<u64>,
    frame_size: i64,
    /// In flat memory: the entry block has touched the byte before this, so all before it exist.
    proven_extent: i64,
}

impl<'a> Aliases<'a> {
    /// `ssa` must not track memory.
    pub fn new(
        procedure: &Procedure,
        data: &'a [Data],
        ssa: &'a Ssa,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Aliases<'a> {
        let mut aliases = Aliases {
            ssa,
            data,
            owners: Owners::new(ssa, cfg, dominators, data),
            places: Places::new(ssa, data),
            accesses: Vec::new(),
            spans: vec![0..0; cfg.block_count()],
            callees: procedure.callees.clone(),
            local_sizes: procedure.locals.iter().map(|local| local.size).collect(),
            frame_size: procedure.attributes.frame_size.into(),
            proven_extent: 0,
        };
        aliases.find_accesses(dominators);
        aliases
    }

    /// How far `inner` starts into `outer`, if that is a constant.
    #[inline]
    pub fn distance(&self, outer: &Location, inner: &Location) -> Option<i64> {
        let (outer, inner) = (outer.place?, inner.place?);
        (outer.base == inner.base).then(|| self.places.distance(outer, inner))
    }

    /// Whether the two may share a byte. No definition of a term of theirs may run between them.
    #[inline]
    pub fn overlap(&self, a: &Location, b: &Location) -> bool {
        match self.distance(a, b) {
            Some(distance) => -b.size < distance && distance < a.size,
            None => !a.class.excludes(b.class) && self.owners_meet(a, b) && !self.are_spaced_apart(a, b),
        }
    }

    fn owners_meet(&self, a: &Location, b: &Location) -> bool {
        match (a.owner, b.owner) {
            (Owner::Object(one), Owner::Object(other)) => one == other,
            (Owner::Object(object), _) => self.reaches(b.owner, b.node, object),
            (_, Owner::Object(object)) => self.reaches(a.owner, a.node, object),
            _ => true,
        }
    }

    /// Whether an access at `node` that lies in no known object may lie in this one.
    fn reaches(&self, owner: Owner, node: Reg, object: u32) -> bool {
        let is_exposed = self.owners.exposed_from[object as usize] <= node;
        match (owner, self.owners.objects[object as usize]) {
            (Owner::Any, _) => true,
            (Owner::Shared, _) | (Owner::Incoming, Object::Data(_)) => is_exposed,
            _ => false,
        }
    }

    /// Whether the strides or the ranges of their terms keep them apart.
    fn are_spaced_apart(&self, a: &Location, b: &Location) -> bool {
        let (Some(from), Some(to)) = (a.place, b.place) else { return false };
        let (terms, distance) = (self.places.sum(to, from, -1), self.places.distance(from, to));
        let stride = terms.iter().map(|term| term.1.trailing_zeros()).min().map_or(1, |zeros| 1i64 << zeros.min(30));
        let residue = distance & (stride - 1);
        if a.size <= residue && residue + b.size <= stride {
            return true;
        }
        // Carr's stack is taken not to run into the data.
        if self.is_in_frame(a) && self.is_in_flat_data(b) || self.is_in_frame(b) && self.is_in_flat_data(a) {
            return true;
        }
        let mut range = Interval::point(distance);
        for (value, coefficient) in terms {
            let part = self.ssa.range(Operand::Value(value)).apply(Op::Mult, Interval::point(coefficient));
            range = range.apply(Op::Add, part);
            if !range.fits(self.ssa.dialect.word()) {
                return false;
            }
        }
        range.high <= (-b.size).into() || range.low >= a.size.into()
    }

    fn is_in_frame(&self, location: &Location) -> bool {
        location.place.is_some_and(|place| {
            matches!(self.places.terms(place), &[(term, 1)] if self.ssa[term].op == Op::FramePointer)
                && (-self.frame_size..=-location.size).contains(&place.offset)
        })
    }

    fn lies_below(location: &Location, end: i64) -> bool {
        location
            .place
            .is_some_and(|place| place.base == Place::ABSOLUTE && (0..=end - location.size).contains(&place.offset))
    }

    fn is_in_flat_data(&self, location: &Location) -> bool {
        Self::lies_below(location, self.places.data_addresses.last().copied().unwrap_or(0))
    }

    /// If it lies wholly inside a datum or local at a known offset: that offset, and the object's size.
    pub fn within_object(&self, location: &Location) -> Option<(i64, i64)> {
        let place = location.place?;
        let &[(term, 1)] = self.places.terms(place) else { return None };
        let size = match (self.ssa[term].op, self.ssa[term].sym.kind()) {
            (Op::Address, SymKind::Data(index)) => self.data[index].size as i64,
            (Op::Address, SymKind::Local(index)) => self.local_sizes[index] as i64,
            (Op::Param, _) if self.ssa[term].ty == Ty::Block => {
                return (0..=self.ssa[term].imm - location.size)
                    .contains(&place.offset)
                    .then_some((place.offset, self.ssa[term].imm));
            }
            _ => return None,
        };
        let offset = place.offset.wrapping_add(self.ssa[term].imm);
        (0..=size - location.size).contains(&offset).then_some((offset, size))
    }

    /// Whether it can be read anywhere past the entry block without a fault.
    pub fn is_safe(&self, location: &Location) -> bool {
        if self.ssa.dialect == Dialect::Native {
            return self.within_object(location).is_some();
        }
        let is_aligned = !self.ssa.dialect.needs_aligned_words()
            || location.place.is_some_and(|place| place.offset % location.size == 0);
        is_aligned && (self.is_in_flat_data(location) || Self::lies_below(location, self.proven_extent))
    }

    /// The class that holds for the location on paths where the source makes no access to it.
    pub fn speculative_class(&self, location: &Location) -> Class {
        if self.within_object(location) == Some((0, location.size)) { location.class } else { Class::ANY }
    }

    /// Whether `access` may change a byte of `location`.
    #[inline]
    pub fn writes(&self, access: &Access, location: &Location) -> bool {
        let may = match &access.written {
            Some(written) => self.overlap(written, location),
            None => access.is_call && self.call_touches(access.node, location, true),
        };
        may && !matches!(self.owners.object(location.owner), Some(Object::Data(index)) if self.data[index].constant)
    }

    /// Whether `access`, or what runs instead if it does not return, may read a byte of `location`.
    #[inline]
    pub fn reads(&self, access: &Access, location: &Location) -> bool {
        match &access.read {
            Some(read) => self.overlap(read, location),
            None => access.is_call && self.call_touches(access.node, location, false),
        }
    }

    /// What a call does through its arguments is an access of each argument's own.
    fn call_touches(&self, call: Reg, location: &Location, writing: bool) -> bool {
        let effects = self.callees.get(self.ssa[call].sym);
        let regions = effects
            .map_or(&[(Scope::All, Class::ANY)][..], |effects| if writing { &effects.writes } else { &effects.reads });
        let object = self.owners.object(location.owner);
        let is_shared = match location.owner {
            Owner::Object(object) => self.reaches(Owner::Shared, call, object),
            _ => true,
        };
        let touches = |&(scope, class): &Region| match (scope, object) {
            _ if class.excludes(location.class) => false,
            (Scope::All, Some(Object::Data(_))) => true,
            (Scope::All, Some(Object::Restricted(_))) if !writing => true,
            (Scope::All | Scope::Shared, _) => is_shared,
            (Scope::Library, object) => object.is_none(),
            (Scope::Data(sym), Some(object)) => object.symbol() == Some(sym),
            (Scope::Data(sym), None) => {
                matches!(sym.kind(), SymKind::Data(index) if !self.data[index].private || self.owners.leaks_data)
            }
            (Scope::Arguments, _) => false,
        };
        regions.iter().any(touches)
    }
}
