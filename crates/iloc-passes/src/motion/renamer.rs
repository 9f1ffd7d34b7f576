//! The name space that code motion needs.
//!
//! Source: Briggs and Cooper, "Effective Partial Redundancy Elimination" (1994), section 3.2.
//!
//! Every computation of one expression writes one register, which nothing else writes, and variables are set only by
//! copies and constants. Then equal names mean equal expressions. `gcse`, `pre` and `lcm` derive this name space for
//! themselves; this pass writes it out, at the price of copies that `coalesce` removes.

use super::batches::Plan;
use super::names::NameSpace;
use super::rewrite;
use crate::{View, unmark_copies};
use iloc::Procedure;
use iloc_analysis::Memory;

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (cfg, dominators, ssa) = view.analyze(procedure, Memory::Tracked);
    let names = NameSpace::new(&ssa, &dominators);
    rewrite::apply(procedure, &cfg, &ssa, &names, &vec![true; names.expressions.len()], Plan::default());
    unmark_copies(procedure);
    true
}
