//! Loop peeling.
//!
//! Source: Cooper et al., "ACME: Adaptive Compilation Made Efficient" (2005), figure 4.
//!
//! Each innermost loop gets a copy of its body in front, which runs the first iteration. That gains little by itself.
//! It lets `sccp` specialize the first trip, and makes every invariant of the loop redundant, even one that could
//! not safely be hoisted.

use crate::{View, trips};
use iloc::Procedure;
use iloc_analysis::{Cfg, Loops};

pub fn run(procedure: &mut Procedure, _: View) -> bool {
    let cfg = Cfg::new(procedure);
    let loops = Loops::of(&cfg);
    let bodies = loops.bodies(procedure.block_ids(), 1);
    procedure.blocks.reserve_exact(bodies.items().len());
    // Later loops go first, so that the copy of an earlier one leaves to their copies.
    for (id, found) in loops.all().iter().enumerate().filter(|(_, found)| found.height == 0) {
        let trip = trips::copy(procedure, bodies.of(id), found.header);
        trip.continue_at(procedure, found.header);
        trips::enter_at(procedure, &cfg, &loops, id, trip.header);
    }
    !loops.all().is_empty()
}
