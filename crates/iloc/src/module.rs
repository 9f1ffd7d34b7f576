//! A whole program.

use crate::{Course, Dialect, Op, Procedure, Sym, SymKind, Ty};

/// Procedures, static data, and the library symbols that they use.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub dialect: Dialect,
    /// A course program without procedures is one procedure named `main`.
    pub procedures: Vec<Procedure>,
    pub data: Vec<Data>,
    /// Functions and variables that libraries define.
    pub externs: Vec<String>,
    /// Libraries besides C's and its mathematics, named as for `cc -l`.
    pub libraries: Vec<String>,
    pub course: Course,
}

/// One static object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data {
    pub name: String,
    pub size: u64,
    pub align: u32,
    /// The program never writes it.
    pub constant: bool,
    /// Its address is never stored, passed or returned.
    pub private: bool,
    /// Its first bytes; the rest, and those under a relocation, are zero.
    pub bytes: Vec<u8>,
    /// Sorted by offset.
    pub relocations: Vec<Relocation>,
}

/// Eight bytes of data that hold an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relocation {
    pub offset: u64,
    pub target: Sym,
    pub addend: i64,
}

impl Module {
    /// The index of the procedure called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.procedures.iter().position(|procedure| &*procedure.name == name)
    }

    /// The name of a symbol other than a local.
    pub fn symbol_name(&self, sym: Sym) -> Option<&str> {
        match sym.kind() {
            SymKind::Data(index) => self.data.get(index).map(|data| data.name.as_str()),
            SymKind::Procedure(index) => self.procedures.get(index).map(|procedure| &*procedure.name),
            SymKind::Extern(index) => self.externs.get(index).map(String::as_str),
            SymKind::Local(_) | SymKind::None => None,
        }
    }

    /// By procedure, whether code or data holds its address.
    pub fn address_taken(&self) -> Vec<bool> {
        let mut taken = vec![false; self.procedures.len()];
        let in_code = self.procedures.iter().flat_map(Procedure::insts).filter(|inst| inst.op == Op::Address);
        let in_data = self.data.iter().flat_map(|data| &data.relocations).map(|relocation| relocation.target);
        for sym in in_code.map(|inst| inst.sym).chain(in_data) {
            if let SymKind::Procedure(index) = sym.kind() {
                taken[index] = true;
            }
        }
        taken
    }

    /// The operations written.
    pub fn size(&self) -> u64 {
        self.procedures.iter().map(Procedure::size).sum()
    }

    /// The operations that the profiled run would execute, if every procedure has exact counts.
    pub fn executed_operations(&self) -> Option<u64> {
        self.procedures.iter().map(Procedure::executed_operations).sum()
    }
}

impl Data {
    /// What a load at `offset` always gives, as a symbol (or [`Sym::NONE`]) plus a number.
    pub fn constant_at(&self, offset: i64, ty: Ty) -> Option<(Sym, i64)> {
        let start = u64::try_from(offset).ok()?;
        let end = start + ty.bytes() as u64;
        if !self.constant || end > self.size {
            return None;
        }
        let first_overlap = self.relocations.partition_point(|relocation| relocation.offset + 8 <= start);
        if let Some(relocation) = self.relocations.get(first_overlap).filter(|relocation| relocation.offset < end) {
            return (relocation.offset == start && ty == Ty::I64).then_some((relocation.target, relocation.addend));
        }
        let byte = |at: u64| self.bytes.get(at as usize).copied().unwrap_or(0) as i64;
        Some((Sym::NONE, ty.narrow((start..end).rev().fold(0, |word, at| word << 8 | byte(at)))))
    }
}
