//! Loop unrolling.
//!
//! Source: Dongarra and Hinds, "Unrolling Loops in FORTRAN" (1979); Davidson and Jinturkar, "Aggressive Loop
//! Unrolling in a Retargetable, Optimizing Compiler" (1996).
//!
//! An innermost loop that ends each trip by testing a counter can run several trips for one test. With a known number
//! of trips it is written out whole, or in groups that divide it. Otherwise groups run while the counter is far enough
//! from its bound, and the original loop does the rest. Any other loop is copied with its tests. Either way `strides`
//! or `offsets` can then fold the increments, so the factor is the one whose savings best repay its size.

use crate::View;
use crate::emit::Emitter;
use crate::flow::{Flow, size_of};
use crate::offsets::increment;
use crate::trips::{self, Trip};
use iloc::{BlockId, Cond, Dialect, Op, Procedure, Reg, Shape, Ty};
use iloc_analysis::{Counter, Interval, LoopId, Memory, Operand, Ranges, Ssa, Webs};

const FACTORS: [u64; 5] = [2, 4, 8, 16, 32];
/// The most trips that are written out whole, and the most operations in all the copies of one loop.
const MOST_TRIPS: u64 = 128;
const LARGEST: u64 = 2500;
/// What entering and leaving guarded groups costs.
const SET_UP: f64 = 3.0;

#[derive(Clone, Copy)]
enum Plan {
    Whole,
    /// The factor divides the number of trips.
    Groups,
    Guarded(Guard),
    WithTests,
}

/// A group may start while `counter cond limit`, where the limit is the bound less the steps in a group.
#[derive(Clone, Copy)]
struct Guard {
    counter: Reg,
    step: i64,
    cond: Cond,
    bound: Operand,
    /// How far the first test lies ahead of the counter, less one if it allows the bound itself.
    lead: i64,
    /// The type in which the limit is computed, and the values that the bound can have.
    ty: Ty,
    bounds: Interval,
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let flow = Flow::new(procedure);
    if flow.loops.all().is_empty() || procedure.attributes.calls == Some(0) {
        return false;
    }
    let ssa = Ssa::new(procedure, view.dialect, &flow.cfg, &flow.dominators, Memory::Ignored);
    let (webs, ranges) = (ssa.webs(), Ranges::new(procedure, &flow.cfg, &flow.dominators, &ssa));
    let bodies = flow.loops.bodies(procedure.block_ids(), 1);
    let planner = Planner { procedure, flow: &flow, ssa: &ssa, webs: &webs, ranges: &ranges };
    let innermost = (0..flow.loops.all().len()).filter(|&id| !bodies.of(id).is_empty());
    let plans: Vec<_> = innermost.filter_map(|id| Some((id, planner.plan(id, bodies.of(id))?))).collect();
    if plans.is_empty() {
        return false;
    }
    ssa.rename_to_webs(procedure, &webs.root);
    for (id, (plan, factor)) in plans {
        unroll(procedure, view.dialect, &flow, (id, bodies.of(id)), plan, factor);
    }
    true
}

struct Planner<'a> {
    procedure: &'a Procedure,
    flow: &'a Flow,
    ssa: &'a Ssa,
    webs: &'a Webs,
    ranges: &'a Ranges<'a>,
}

impl Planner<'_> {
    /// The most profitable plan, and its factor.
    fn plan(&self, id: LoopId, body: &[BlockId]) -> Option<(Plan, u64)> {
        let (flow, view) = (self.flow, self.flow.view(self.procedure));
        // Output costs more than any test, and constants could turn the copies into a mere list of it.
        if self.prints(body) {
            return None;
        }
        let mut latches = flow.latches(id);
        let sole_latch = latches.next().filter(|_| latches.next().is_none());
        let counter = sole_latch.and_then(|latch| view.counter(self.ssa, id, latch));
        let known = counter.and_then(|counter| view.trip_count(self.ssa, &counter));
        let has_other_exits = body.iter().any(|&block| {
            Some(block) != sole_latch && self.procedure[block].targets().any(|to| !flow.loops.contains(id, to))
        });
        let trips = known.filter(|_| !has_other_exits).map_or(flow.frequencies.trips(id), |trips| trips as f64);
        let test = if self.ssa.dialect == Dialect::Native { 1.0 } else { 2.0 };
        let (size, folded) = (size_of(self.procedure, body), self.foldable(id, body, counter.as_ref()));
        let overhead = test + folded;

        let mut choices: Vec<(Plan, u64, f64)> = Vec::new();
        if let Some(known) = known {
            // Constant subscripts save a little more.
            choices.extend((known <= MOST_TRIPS).then_some((Plan::Whole, known, trips * (overhead + 1.0))));
            let divisors = (2..=FACTORS[FACTORS.len() - 1].min(known / 2)).filter(|factor| known % factor == 0);
            choices
                .extend(divisors.map(|factor| (Plan::Groups, factor, trips * overhead * (1.0 - 1.0 / factor as f64))));
        }
        let guard = counter.zip(sole_latch).and_then(|(counter, latch)| self.guard(&counter, latch));
        for factor in FACTORS {
            let skipped = (factor - 1) as f64;
            let groups = (trips - skipped / 2.0) / factor as f64;
            choices.extend(guard.map(|guard| (Plan::Guarded(guard), factor, groups * skipped * overhead - SET_UP)));
            // Each way out of a copy may need the increments after all, and a jump.
            choices.push((Plan::WithTests, factor, groups * skipped * folded - folded - 1.0));
        }
        let profit = |&(plan, factor, gain): &(Plan, u64, f64)| {
            let copies = if matches!(plan, Plan::Guarded(_)) { factor } else { factor - 1 };
            let saved = if matches!(plan, Plan::WithTests) { 0 } else { overhead as u64 };
            flow.profit(gain * flow.entries(id), copies * size.saturating_sub(saved).max(1))
        };
        let allowed = choices.into_iter().filter(|choice| choice.1 * size <= LARGEST.max(size) && profit(choice) > 0.0);
        allowed.max_by(|one, other| profit(one).total_cmp(&profit(other))).map(|(plan, factor, _)| (plan, factor))
    }

    fn prints(&self, body: &[BlockId]) -> bool {
        let mut insts = body.iter().flat_map(|&block| &self.procedure[block].insts);
        insts.any(|inst| {
            matches!(inst.op, Op::Write | Op::WriteString | Op::PutChar | Op::Output)
                || inst.op == Op::Call && !self.procedure.callees.get(inst.sym).is_some_and(|effects| effects.quiet)
        })
    }

    /// The operations of a trip that copying lets other passes remove: copies, and increments of registers that are
    /// read only as addresses or by the counter's test.
    fn foldable(&self, id: LoopId, body: &[BlockId], counter: Option<&Counter>) -> f64 {
        let insts = || body.iter().flat_map(|&block| self.procedure[block].insts.iter().map(move |inst| (block, inst)));
        let tested = counter.map(|counter| self.ssa[counter.phi].dst);
        let mut needed_whole: Vec<Reg> = Vec::new();
        for (_, inst) in insts().filter(|(_, inst)| increment(inst, self.ssa.dialect).is_none()) {
            let addressing = if matches!(inst.op.shape(), Shape::Load | Shape::Store) { 2 } else { 0 };
            let is_test = |reg: &Reg| matches!(inst.op, Op::Branch | Op::Cmp | Op::Comp) && Some(*reg) == tested;
            needed_whole.extend(inst.src[addressing..].iter().filter(|reg| !is_test(reg)));
        }
        needed_whole.sort_unstable();
        let share = |block| self.flow.frequencies.block(block) / self.flow.frequencies.block(self.flow.header(id));
        let savings = insts().map(|(block, inst)| match increment(inst, self.ssa.dialect) {
            Some(_) if needed_whole.binary_search(&inst.dst).is_err() => share(block),
            _ if inst.op == Op::Copy && body.len() == 1 => 1.0,
            _ => 0.0,
        });
        savings.sum()
    }

    fn guard(&self, counter: &Counter, latch: BlockId) -> Option<Guard> {
        let (ssa, step, header) = (self.ssa, counter.step, self.ssa.block_of(counter.phi));
        let (update, word) = (&ssa[counter.update], ssa.dialect.word());
        let (cond, allows_bound) = match (counter.cond, step > 0) {
            (Cond::Lt | Cond::Ne, true) => (Cond::Lt, false),
            (Cond::Gt | Cond::Ne, false) => (Cond::Gt, false),
            (Cond::Le, true) => (Cond::Lt, true),
            (Cond::Ge, false) => (Cond::Gt, true),
            (Cond::LtU, true) | (Cond::GtU, false) => (counter.cond, false),
            (Cond::LeU, true) => (Cond::LtU, true),
            (Cond::GeU, false) => (Cond::GtU, true),
            _ => return None,
        };
        let bounds = self.ranges.at(counter.bound, header);
        let is_narrow = ssa.widened(update) != word;
        let fits = bounds.fits(update.ty) && self.ranges.at(Operand::Value(counter.phi), header).fits(update.ty);
        // The bound's register must still hold it in the loop.
        let is_read = |bound| ssa.insts_of(latch).any(|user| ssa[user].src.contains(&bound));
        let is_held = counter.bound.value().is_none_or(|bound| !self.webs.shared[bound.index()] || is_read(bound));
        let lead = if counter.tested == counter.phi { 0 } else { step.abs() } - i64::from(allows_bound);
        (is_held && step.unsigned_abs() < 1 << 20 && lead >= 0 && !bounds.is_empty() && (fits || !is_narrow)).then(
            || Guard {
                counter: self.webs.root[counter.phi.index()],
                step,
                cond,
                bound: counter
                    .bound
                    .value()
                    .map_or(counter.bound, |bound| Operand::Value(self.webs.root[bound.index()])),
                lead,
                ty: if is_narrow && matches!(cond, Cond::LtU | Cond::GtU) { update.ty } else { word },
                bounds,
            },
        )
    }
}

fn unroll(
    procedure: &mut Procedure,
    dialect: Dialect,
    flow: &Flow,
    (id, body): (LoopId, &[BlockId]),
    plan: Plan,
    factor: u64,
) {
    let (header, latch) = (flow.header(id), flow.latches(id).next().expect("a loop has a latch"));
    let stays = usize::from(procedure[latch].succs[0].to != header);
    let trips: Vec<Trip> = (0..factor).map(|_| trips::copy(procedure, body, header)).collect();
    let (first, last) = (trips[0].header, trips[trips.len() - 1].copy_of(latch));
    for (trip, next) in trips.iter().zip(trips[1..].iter().map(|next| next.header).chain([first])) {
        trip.continue_at(procedure, next);
        if !matches!(plan, Plan::WithTests) && trip.copy_of(latch) != last {
            procedure.fold_branch(trip.copy_of(latch), next);
        }
    }
    let groups = flow.frequencies.trips(id) / factor as f64;
    let mut entrance = first;
    match plan {
        Plan::Whole => procedure.fold_branch(last, procedure[last].succs[1 - stays].to),
        Plan::Groups => weigh_latch(procedure, last, stays, groups),
        Plan::WithTests => {}
        Plan::Guarded(guard) => {
            weigh_latch(procedure, latch, stays, factor as f64 / 2.0);
            // When no more groups fit, the loop's own test says whether any trips are left.
            let rest = procedure.split_block(last, procedure[last].insts.len() - 1);
            procedure[rest].retarget(first, header);
            weigh_latch(procedure, rest, stays, factor as f64 / 2.0 + 1.0);
            procedure.move_block_after(rest, last);
            let (limit, front) = guard.enter(procedure, dialect, factor, [first, header]);
            let again = [(first, weight(groups - 1.0)), (rest, weight(1.0))];
            let again = Emitter::new(procedure, dialect).branch(guard.counter, guard.cond, limit, again);
            procedure[last].insts.pop();
            procedure[last].insts.extend(again.insts);
            procedure[last].succs = again.succs;
            entrance = front;
        }
    }
    trips::enter_at(procedure, &flow.cfg, &flow.loops, id, entrance);
    // Where the test remains in some copies only, the profile would have to know the trips modulo the factor.
    if matches!(plan, Plan::Groups | Plan::Guarded(_)) {
        procedure.clear_profile();
    }
}

fn weight(times: f64) -> u32 {
    (times.max(0.25) * 8.0) as u32
}

fn weigh_latch(procedure: &mut Procedure, latch: BlockId, stays: usize, trips: f64) {
    procedure[latch].succs[stays].weight = weight(trips - 1.0);
    procedure[latch].succs[1 - stays].weight = weight(1.0);
}

impl Guard {
    /// Adds the code that computes the limit and chooses between the groups and the original loop. Returns the limit,
    /// and where that code starts.
    fn enter(
        &self,
        procedure: &mut Procedure,
        dialect: Dialect,
        factor: u64,
        targets: [BlockId; 2],
    ) -> (Operand, BlockId) {
        let [groups, original] = targets;
        let back = -self.step.signum() * (self.lead + (factor as i64 - 2) * self.step.abs());
        // Past this the limit would wrap, and no group fits anyway.
        let (clamp, extreme) = match self.cond {
            Cond::Lt => (Op::Max, Interval::of_type(self.ty).low as i64),
            Cond::Gt => (Op::Min, Interval::of_type(self.ty).high as i64),
            Cond::LtU => (Op::MaxU, 0),
            _ => (Op::MinU, -1),
        };
        let edge = extreme - back;
        let is_safe = self.bounds.decide(self.cond, Interval::point(edge)) == Some(false);
        let mut code = Emitter::new(procedure, dialect);
        let limit = match self.bound {
            Operand::Const(bound) => {
                let clamped = iloc::eval::apply(clamp, Ty::I64, bound, edge).expect("a maximum cannot fault");
                Operand::Const(self.ty.narrow(clamped.wrapping_add(back)))
            }
            Operand::Value(mut bound) => {
                if !is_safe && dialect == Dialect::Native {
                    bound = code.binary(clamp, Ty::I64, bound, Operand::Const(edge));
                }
                Operand::Value(code.binary(Op::Add, self.ty, bound, Operand::Const(back)))
            }
        };
        let choice = [(groups, weight(8.0)), (original, weight(1.0))];
        if let (Operand::Value(limit), false) = (limit, is_safe || dialect == Dialect::Native) {
            let computed = code.finish();
            let inner = Emitter::new(procedure, dialect).branch(self.counter, self.cond, Operand::Value(limit), choice);
            let inner = procedure.insert_block_before(groups, inner);
            let unwrapped = [(inner, weight(100.0)), (original, 0)];
            let mut outer = Emitter::new(procedure, dialect).branch(limit, self.cond, self.bound, unwrapped);
            outer.insts.splice(0..0, computed);
            return (Operand::Value(limit), procedure.insert_block_before(inner, outer));
        }
        let block = code.branch(self.counter, self.cond, limit, choice);
        (limit, procedure.insert_block_before(groups, block))
    }
}
