//! Choosing the variables that serve a loop's uses at the least cost.

use super::Analyses;
use super::sum::Sum;
use super::uses::{Form, Need, Survey, Test, Use};
use crate::LargeMap;
use crate::flow::is_less;
use iloc::{Cond, Dialect, Inst, Op, Reg};
use iloc_analysis::Interval;
use rustc_hash::FxHashSet;
use std::cell::LazyCell;

/// How many starts are tried for the variable that a stride's uses share.
const MOST_LEADERS: usize = 8;
/// A loop whose uses might need more variables than this is left alone, since each use is compared with each variable.
const MOST_VARIABLES: usize = 128;
/// A value is small if it leaves this many bits of the word free, so that a sum of a few cannot wrap.
const HEADROOM: u32 = 4;

#[derive(Default)]
pub struct Plan {
    /// The first of each stride serves the uses that no other lies a constant away from.
    pub variables: Vec<Form>,
    /// The test becomes `variable cond limit`.
    pub test: Option<(usize, Cond, Sum)>,
    cost: f64,
}

impl Plan {
    /// The variable that serves `form`, and what must be added to it.
    pub fn serving(&self, form: &Form) -> (usize, Sum) {
        let alike = || (0..self.variables.len()).filter(|&index| self.variables[index].stride == form.stride);
        let near = alike().find(|&index| self.variables[index].start.terms == form.start.terms);
        let index = near.or_else(|| alike().next()).expect("each stride has a variable");
        (index, form.start.plus(-1, &self.variables[index].start))
    }
}

struct Planner<'a> {
    analyses: &'a Analyses<'a>,
    survey: &'a Survey,
    entries: f64,
    trips: f64,
}

/// `None` if the loop is best left as it is.
pub fn choose(analyses: &Analyses, survey: &Survey) -> Option<Plan> {
    let kinds: FxHashSet<_> = survey.uses.iter().map(|used| (&used.form.stride, &used.form.start.terms)).collect();
    if kinds.len() > MOST_VARIABLES {
        return None;
    }
    let flow = analyses.flow;
    let trips = survey.steps.iter().map(|&step| flow.frequencies.block(analyses.ssa.block_of(step))).sum();
    let planner = Planner { analyses, survey, entries: flow.entries(survey.id), trips };
    let mut groups: LargeMap<&Sum, Vec<&Use>> = LargeMap::default();
    survey.uses.iter().for_each(|used| groups.entry(&used.form.stride).or_default().push(used));
    let mut plans = vec![planner.plan(&groups, None)];
    if let Some(test) = &survey.test {
        groups.entry(&test.tested.stride).or_default();
        let start = test.tested.start.plus(-1, &test.tested.stride);
        plans.push(planner.plan(&groups, Some(Form { start, stride: test.tested.stride.clone() })));
    }
    let best = plans.into_iter().flatten().min_by(|one, other| one.cost.total_cmp(&other.cost))?;
    is_less(best.cost, survey.cost).then_some(best)
}

impl Planner<'_> {
    /// `counter`, if given, leads its stride.
    fn plan(&self, groups: &LargeMap<&Sum, Vec<&Use>>, counter: Option<Form>) -> Option<Plan> {
        let mut plan = Plan::default();
        for (&stride, uses) in groups {
            let mut leaders: Vec<Sum> = Vec::new();
            for start in uses.iter().map(|used| &used.form.start).chain([&Sum::default()]) {
                leaders.extend((leaders.len() < MOST_LEADERS && !leaders.contains(start)).then(|| start.clone()));
            }
            if let Some(counter) = counter.as_ref().filter(|counter| counter.stride == *stride) {
                leaders = vec![counter.start.clone()];
            }
            let choices = leaders.into_iter().map(|leader| self.with_leader(leader, uses));
            let (cost, starts) = choices.min_by(|one, other| one.0.total_cmp(&other.0))?;
            plan.cost += cost + self.set_up(stride, false);
            plan.variables.extend(starts.into_iter().map(|start| Form { start, stride: stride.clone() }));
        }
        if let Some(test) = &self.survey.test {
            let addresses = LazyCell::new(|| self.used_as_addresses(&plan));
            let variables = plan.variables.iter().enumerate();
            let tests = variables.filter_map(|(index, variable)| {
                self.retested(test, variable, || addresses[index]).map(|(cond, limit)| (index, cond, limit))
            });
            let best =
                tests.min_by(|one, other| self.set_up(&one.2, false).total_cmp(&self.set_up(&other.2, false)))?;
            plan.cost += self.set_up(&best.2, false);
            plan.test = Some(best);
        }
        Some(plan)
    }

    /// The cost of having `sum` on entry, in a register or else as an immediate.
    fn set_up(&self, sum: &Sum, in_register: bool) -> f64 {
        let is_known = |sum: &Sum| self.survey.known.iter().any(|(known, _)| known == sum);
        let operations = match sum.terms.is_empty() {
            true => usize::from(in_register),
            false if is_known(sum) => 0,
            false => usize::from(sum.constant != 0) + if is_known(&sum.variable_part()) { 0 } else { sum.cost() },
        };
        // Code motion often takes some of it out of an outer loop.
        self.entries * operations as f64 * 0.7
    }

    /// The cost of one stride's uses, and the starts of their variables.
    fn with_leader(&self, leader: Sum, uses: &[&Use]) -> (f64, Vec<Sum>) {
        let mut bases: LargeMap<Sum, Vec<&Use>> = LargeMap::default();
        uses.iter().for_each(|&used| bases.entry(used.form.start.variable_part()).or_default().push(used));
        let mut cost = self.trips + self.set_up(&leader, true);
        let mut starts = vec![leader.clone()];
        for (base, uses) in bases {
            let computed = |from: &Sum| -> f64 {
                let values =
                    uses.iter().filter(|used| !matches!(used.need, Need::Address(_)) && used.form.start != *from);
                values.map(|used| used.frequency).sum()
            };
            if base.terms == leader.terms {
                cost += computed(&leader);
                continue;
            }
            let own = &uses[0].form.start;
            let mut offsets: Vec<i64> = uses.iter().map(|used| used.form.start.constant).collect();
            offsets.sort_unstable();
            offsets.dedup();
            let more = self.entries * (offsets.len() - 1) as f64;
            let shared = computed(&leader) + self.set_up(&own.plus(-1, &leader), true) + more;
            let separate = computed(own) + self.set_up(own, true) + self.trips;
            let can_index = uses.iter().all(|used| match used.need {
                Need::Address(access) => {
                    let inst = self.analyses.ssa[access];
                    self.analyses.ssa.dialect.allows(&Inst { src: [Reg(0), Reg(0), inst.src[2]], imm: 0, ..inst })
                }
                _ => true,
            });
            // Reaching one array from another would hide both from alias analysis, ours and the C compiler's.
            let is_shared = can_index && shared <= separate && !own.plus(-1, &leader).may_subtract_address();
            cost += if is_shared { shared } else { separate };
            starts.extend((!is_shared).then(|| own.clone()));
        }
        (cost, starts)
    }

    /// The condition and limit of the test, made on `variable` after its step.
    fn retested(&self, test: &Test, variable: &Form, is_address: impl FnOnce() -> bool) -> Option<(Cond, Sum)> {
        let Form { start, stride } = variable;
        let room = 1i128 << (self.analyses.ssa.dialect.word().bits() - HEADROOM);
        // An exact end keeps the number of trips plain to `unroll`.
        if let Some(((trips, goes_on), step)) = test.trips.zip(stride.as_constant())
            && i128::from(trips) * i128::from(step).abs() < room
        {
            return Some((if goes_on { Cond::Ne } else { Cond::Eq }, start.plus(trips as i64, stride)));
        }
        let ratio = stride.ratio(&test.tested.stride).filter(|&ratio| ratio != 0)?;
        // The variable is this plus `ratio` times the tested value.
        let origin = start.plus(1, stride).plus(ratio.wrapping_neg(), &test.tested.start);
        let limit = origin.plus(ratio, &test.bound);
        let is_equality = test.cond.is_equality();
        if ratio == 1 && (is_equality || origin == Sum::default()) {
            return Some((test.cond, limit));
        }
        let is_small = |range: Interval| -room < range.low && range.high < room;
        let [tested, bound] = test.ranges.map(|range| range.apply(Op::Mult, Interval::point(ratio)));
        let stays_small = match origin.as_constant() {
            Some(origin) => is_small(Interval::point(origin)),
            // Flat memory may be large enough to fill its word.
            None => is_equality || self.analyses.ssa.dialect == Dialect::Native && is_address(),
        };
        let signed = match test.cond {
            cond if cond.is_unsigned() && test.ranges.iter().any(|range| range.low < 0) => {
                return None;
            }
            Cond::LtU => Cond::Lt,
            Cond::LeU => Cond::Le,
            Cond::GtU => Cond::Gt,
            Cond::GeU => Cond::Ge,
            cond => cond,
        };
        // The variable was an address before its step, so the step must be small too.
        let steps_little = origin.terms.is_empty()
            || is_equality
            || stride.as_constant().is_some_and(|step| is_small(Interval::point(step)))
            || test.earlier.is_some_and(|earlier| is_small(earlier.apply(Op::Mult, Interval::point(ratio))));
        let is_safe = is_small(tested) && is_small(bound) && stays_small && steps_little;
        is_safe.then(|| (if ratio < 0 { signed.swapped() } else { signed }, limit))
    }

    /// By variable, whether every trip that reaches the test has loaded or stored at it, or very near it.
    fn used_as_addresses(&self, plan: &Plan) -> Vec<bool> {
        let Analyses { flow, ssa, .. } = *self.analyses;
        let latch = ssa.block_of(self.survey.steps[0]);
        let mut is_address = vec![false; plan.variables.len()];
        for used in &self.survey.uses {
            if matches!(used.need, Need::Address(access) if flow.dominators.dominates(ssa.block_of(access), latch)) {
                let (serving, offset) = plan.serving(&used.form);
                is_address[serving] |= offset.as_constant().is_some_and(|offset| offset.unsigned_abs() < 1 << 24);
            }
        }
        is_address
    }
}
