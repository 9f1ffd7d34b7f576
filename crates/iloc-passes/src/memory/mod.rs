//! The passes that work on memory. All rest on [`iloc_analysis::alias`].

mod address;
pub mod dse;
pub mod effects;
pub mod idiom;
pub mod loads;
mod patch;
pub mod promote;
mod reach;
pub mod sroa;

use crate::View;
use iloc::{Op, Procedure};
use iloc_analysis::alias::Aliases;
use iloc_analysis::{Cfg, Dominators, Frequencies, Loops, Memory, Ssa};
use std::cell::OnceCell;

/// A procedure as it was before a pass, and its analyses.
struct Scene<'a> {
    procedure: &'a Procedure,
    cfg: Cfg,
    dominators: Dominators,
    ssa: Ssa,
    loops: OnceCell<Loops>,
    frequencies: OnceCell<Frequencies>,
}

impl<'a> Scene<'a> {
    fn new(procedure: &'a Procedure, view: View) -> Scene<'a> {
        let (cfg, dominators, ssa) = view.analyze(procedure, Memory::Ignored);
        Scene { procedure, cfg, dominators, ssa, loops: OnceCell::new(), frequencies: OnceCell::new() }
    }

    fn aliases<'s>(&'s self, view: View<'s>) -> Aliases<'s> {
        Aliases::new(self.procedure, view.data, &self.ssa, &self.cfg, &self.dominators)
    }

    fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.cfg, &self.dominators))
    }

    fn frequencies(&self) -> &Frequencies {
        self.frequencies.get_or_init(|| Frequencies::new(self.procedure, &self.cfg, self.loops()))
    }
}

fn has_any(procedure: &Procedure, ops: &[Op]) -> bool {
    procedure.insts().any(|inst| ops.contains(&inst.op))
}

/// How many accesses and blocks one search from an access may look at. The searches of a procedure share about two
/// million steps, so from 512 to 8,192 accesses their time is level; above that the floor keeps it linear.
fn search_limit(aliases: &Aliases) -> usize {
    ((1 << 21) / (aliases.accesses.len() + 1)).clamp(256, 4096)
}
