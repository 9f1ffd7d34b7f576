//! What the source says of the memory that a load or store touches.

use crate::{Inst, Sym};
use std::fmt;

/// The declared type of what a load or store touches: a scalar type, what it points to if it is a pointer, and which
/// member of a structure it is. Each part is a number of the front end's choosing, and 0 means any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub(crate) u32);

/// Each part's letter, lowest bit and greatest value.
const PARTS: [(char, u32, u32); 3] = [('t', 24, 31), ('p', 14, 1023), ('m', 0, 16383)];

impl Class {
    pub const ANY: Class = Class(0);
    /// C's `int` is type 1, and `errno` counts as its member 1.
    pub const ERRNO: Class = Class(1 << PARTS[0].1 | 1);

    /// A part that is too great to record becomes 0.
    pub fn new(parts: [u32; 3]) -> Class {
        let placed =
            parts.into_iter().zip(PARTS).map(|(part, (_, shift, most))| if part > most { 0 } else { part << shift });
        Class(placed.sum())
    }

    #[inline]
    pub fn parts(self) -> [u32; 3] {
        PARTS.map(|(_, shift, most)| self.0 >> shift & most)
    }

    /// Whether accesses of the two classes never touch the same bytes.
    #[inline]
    pub fn excludes(self, other: Class) -> bool {
        self.parts().into_iter().zip(other.parts()).any(|(a, b)| a != b && a != 0 && b != 0)
    }

    /// The narrowest class that covers both.
    pub fn union(self, other: Class) -> Class {
        let (a, b) = (self.parts(), other.parts());
        Class::new([0, 1, 2].map(|at| if a[at] == b[at] { a[at] } else { 0 }))
    }

    /// With the part that a suffix such as `t3` gives.
    pub(crate) fn with_suffix(self, suffix: &[u8]) -> Option<Class> {
        let (&letter, digits) = suffix.split_first()?;
        let (_, shift, most) = PARTS.into_iter().find(|part| part.0 == letter as char)?;
        let number: u32 = std::str::from_utf8(digits).ok()?.parse().ok()?;
        (number <= most).then_some(Class(self.0 & !(most << shift) | number.min(most) << shift))
    }

    /// What a load or store keeps in its `sym`.
    #[inline]
    pub fn as_sym(self) -> Sym {
        Sym::from_bits(self.0 << 3)
    }
}

/// As suffixes: `.t2.m7`.
impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut given = self.parts().into_iter().zip(PARTS).filter(|&(part, _)| part != 0);
        given.try_for_each(|(part, (letter, ..))| write!(out, ".{letter}{part}"))
    }
}

impl Inst {
    /// Of a load or store.
    #[inline]
    pub fn class(&self) -> Class {
        Class(self.sym.bits() >> 3)
    }
}
