//! Control-flow and data-flow analyses of ILOC procedures.
//!
//! Each is a snapshot: it describes the procedure as it was when the analysis was made.

pub mod alias;
mod ancestry;
mod cfg;
mod counter;
mod dominators;
mod facts;
mod frequency;
mod interval;
mod lists;
mod liveness;
mod loops;
mod ranges;
mod sieve;
mod ssa;
mod unfold;
mod union_find;

pub use ancestry::Ancestry;
pub use cfg::{Cfg, Pred};
pub use counter::{Base, Counter, LoopView};
pub use dominators::Dominators;
pub use facts::{Facts, edge_facts};
pub use frequency::Frequencies;
pub use interval::Interval;
pub use lists::Lists;
pub use liveness::{live_in, live_out};
pub use loops::{Loop, LoopId, Loops};
pub use ranges::Ranges;
pub use sieve::Sieve;
pub use ssa::{Definitions, Holders, Memory, Operand, Ssa, Test, Webs};
pub use unfold::Unfolding;
pub use union_find::UnionFind;
