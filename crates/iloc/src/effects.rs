//! What the `effects` pass has found of the memory that calls touch.

use crate::{Class, Sym};
use std::sync::Arc;

/// Some of the memory that a call can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// Anything, private data included. A callee that may leave by `longjmp` or `exit` reads this.
    All,
    /// Whatever a pointer that has been stored, passed or returned may lead to.
    Shared,
    /// What libraries own, such as `errno` and streams.
    Library,
    /// The objects that the call's own arguments point into.
    Arguments,
    Data(Sym),
}

impl Scope {
    pub(crate) const NAMED: [(&str, Scope); 4] =
        [("all", Scope::All), ("shared", Scope::Shared), ("library", Scope::Library), ("arguments", Scope::Arguments)];
}

/// The accesses of one class within a scope.
pub type Region = (Scope, Class);

/// All that calling a procedure may do to memory that its caller can see.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    pub reads: Vec<Region>,
    pub writes: Vec<Region>,
    /// Unless it faults it returns, and it does no input or output.
    pub quiet: bool,
}

/// The effects of the procedures that one procedure calls by name. Of any other, nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Callees(Arc<[(Sym, Arc<Effects>)]>);

impl Callees {
    pub fn get(&self, callee: Sym) -> Option<&Effects> {
        self.0.binary_search_by_key(&callee, |entry| entry.0).ok().map(|index| &*self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Sym, Arc<Effects>)> {
        self.0.iter().cloned()
    }

    /// With each symbol renamed. What concerns one that gets no new name is left out.
    pub fn renamed(&self, rename: impl Fn(Sym) -> Option<Sym>) -> Callees {
        let regions = |regions: &[Region]| {
            let renamed = regions.iter().filter_map(|&(scope, class)| match scope {
                Scope::Data(sym) => Some((Scope::Data(rename(sym)?), class)),
                _ => Some((scope, class)),
            });
            renamed.collect()
        };
        let entries = self.0.iter().filter_map(|(callee, old)| {
            let new = Effects { reads: regions(&old.reads), writes: regions(&old.writes), quiet: old.quiet };
            Some((rename(*callee)?, Arc::new(new)))
        });
        entries.collect()
    }

    /// Appends what a fingerprint must cover.
    pub(crate) fn encode(&self, bytes: &mut Vec<u8>) {
        for (callee, effects) in self.0.iter() {
            let heading =
                [callee.bits(), effects.quiet.into(), effects.reads.len() as u32, effects.writes.len() as u32];
            bytes.extend(heading.into_iter().flat_map(u32::to_le_bytes));
            for &(scope, class) in effects.reads.iter().chain(&effects.writes) {
                let named = || Scope::NAMED.iter().position(|named| named.1 == scope).unwrap_or(0) as u32 * 8;
                let scope = if let Scope::Data(sym) = scope { sym.bits() } else { named() };
                bytes.extend([scope, class.0].into_iter().flat_map(u32::to_le_bytes));
            }
        }
    }
}

/// Of several entries for one callee, the first is kept.
impl FromIterator<(Sym, Arc<Effects>)> for Callees {
    fn from_iter<I: IntoIterator<Item = (Sym, Arc<Effects>)>>(entries: I) -> Callees {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        Callees(entries.into())
    }
}
