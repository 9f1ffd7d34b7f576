//! The ILOC intermediate representation, its text and its profiles.
//!
//! A [`Module`] holds [`Procedure`]s, which hold [`Block`]s of fixed-size [`Inst`]s. Registers are untyped 64-bit
//! words that start at zero. A 32-bit result, integer or float, is kept sign-extended, so comparisons and bitwise
//! operations need no width and widening an `int` is a copy.

pub mod calls;
mod canonical;
mod class;
mod course;
mod dialect;
mod edit;
mod effects;
pub mod eval;
mod hash;
mod index;
mod inst;
pub mod machine;
mod module;
mod op;
mod procedure;
pub mod profile;
pub mod runtime;
mod snapshot;
mod spelling;
mod tags;
pub mod text;
mod verify;

pub use class::Class;
pub use course::{Course, FlatMemory, Preset, SimInput};
pub use dialect::Dialect;
pub use effects::{Callees, Effects, Region, Scope};
pub use index::{BlockId, Name, Reg, RegMap, Sym, SymKind};
pub use inst::{Cond, Flags, Inst, Ty};
pub use module::{Data, Module, Relocation};
pub use op::{Effect, Op, Shape};
pub use procedure::{Attributes, Block, Edge, Local, Procedure};
pub use snapshot::Snapshot;
pub use tags::{CountedBlock, TagCounts};
pub use verify::{VerifyError, verify, verify_procedure};
