//! Which values of a loop move by a fixed stride, and what they are needed for.

use super::Analyses;
use super::sum::{Leaf, Sum};
use crate::algebra::normal_form;
use iloc::{BlockId, Cond, Inst, Op, Reg, Ty};
use iloc_analysis::{Base, Counter, Interval, LoopId, Operand};
use rustc_hash::{FxHashMap, FxHashSet};

/// A loop with more ways out is left alone.
const MOST_EXITS: usize = 64;

/// On trip `n`, counted from 0, it is `start + n * stride`.
#[derive(Clone)]
pub struct Form {
    pub start: Sum,
    pub stride: Sum,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// As the address of this load or store.
    Address(Reg),
    /// In the register of this value.
    Value(Reg),
    /// In the register of this value, on an edge that leaves.
    Exit(Reg, BlockId, usize),
}

pub struct Use {
    pub need: Need,
    /// At an exit after the step, it is that of the trip before.
    pub form: Form,
    pub frequency: f64,
}

/// The comparison at the bottom of the loop: `tested cond bound`.
pub struct Test {
    pub node: Reg,
    pub tested: Form,
    pub cond: Cond,
    pub bound: Sum,
    pub ranges: [Interval; 2],
    /// The range of the tested value before its step, if that is a variable.
    pub earlier: Option<Interval>,
    /// How many trips it allows, if that is known, and whether the loop goes on while it holds.
    pub trips: Option<(u64, bool)>,
}

pub struct Survey {
    pub id: LoopId,
    /// In each latch, the node before which variables take their step.
    pub steps: Vec<Reg>,
    pub uses: Vec<Use>,
    pub test: Option<Test>,
    /// What computing the values costs now.
    pub cost: f64,
    /// The sums that have a register on entry, with a value whose register that is.
    pub known: Vec<(Sum, Reg)>,
}

struct Surveyor<'a> {
    analyses: &'a Analyses<'a>,
    id: LoopId,
    /// Here a header's phi stands for its value on this trip.
    sums: FxHashMap<Reg, Sum>,
    known: FxHashMap<Sum, Reg>,
}

pub fn survey(analyses: &Analyses, id: LoopId, body: &[BlockId]) -> Option<Survey> {
    let Analyses { procedure, flow, ssa, .. } = *analyses;
    let is_outside = |to: BlockId| !flow.loops.contains(id, to);
    let mut latches: Vec<BlockId> = flow.latches(id).collect();
    latches.dedup();
    let only_repeats = |&latch: &BlockId| procedure[latch].targets().all(|to| to == flow.header(id) || is_outside(to));
    let edges =
        body.iter().flat_map(|&block| procedure[block].targets().enumerate().map(move |(slot, to)| (block, slot, to)));
    let exits: Vec<_> = edges.filter(|&(_, _, to)| is_outside(to)).collect();
    if !latches.iter().all(only_repeats) || exits.len() > MOST_EXITS {
        return None;
    }
    let mut surveyor = Surveyor { analyses, id, sums: FxHashMap::default(), known: FxHashMap::default() };
    let nodes = || body.iter().flat_map(|&block| ssa.nodes_of(block));
    for value in nodes() {
        let sum = surveyor.sum_of(value).filter(Sum::is_small);
        surveyor.sums.extend(sum.map(|sum| (value, sum)));
    }
    let variables: FxHashMap<Reg, Form> =
        ssa.phis_of(flow.header(id)).filter_map(|phi| Some((phi, surveyor.variable(phi)?))).collect();
    let forms: FxHashMap<Reg, Form> =
        nodes().filter_map(|value| Some((value, surveyor.form(surveyor.sums.get(&value)?, &variables)?))).collect();
    let moving = |value: Reg| forms.get(&value).filter(|form| form.stride != Sum::default());
    let frequency = |value: Reg| flow.frequencies.block(ssa.block_of(value));

    // A comparison just before the branch belongs to it.
    let step_before = |&latch: &BlockId| {
        let (last, previous) = (ssa.terminator(latch), Reg(ssa.terminator(latch).0 - 1));
        let feeds = previous >= ssa.first_inst(latch) && ssa[previous].op == Op::Cmp && ssa[last].src[0] == previous;
        if feeds { previous } else { last }
    };
    let steps: Vec<Reg> = latches.iter().map(step_before).collect();
    let test = steps.first().filter(|_| steps.len() == 1).and_then(|&node| surveyor.test(node, &variables));
    let (mut uses, mut needed) = (Vec::new(), FxHashSet::default());
    for user in nodes().filter(|user| !forms.contains_key(user) && test.as_ref().is_none_or(|test| test.node != *user))
    {
        let mut inputs = ssa.inputs(user);
        if matches!(ssa[user].op, Op::Load | Op::Store)
            && let Some(form) = surveyor.address(user, &variables).filter(|form| form.stride != Sum::default())
        {
            uses.push(Use { need: Need::Address(user), form, frequency: frequency(user) });
            inputs = &inputs[2..];
        }
        for (&input, form) in inputs.iter().filter_map(|input| Some((input, moving(*input)?))) {
            if needed.insert(input) {
                uses.push(Use { need: Need::Value(input), form: form.clone(), frequency: frequency(input) });
            }
        }
    }
    for (block, slot, to) in exits {
        for value in analyses.live.of(to.index()).iter().filter_map(|&root| analyses.reaching(root, block)) {
            if let Some(Form { start, stride }) = moving(value).cloned() {
                let start = start.plus(-i64::from(latches.contains(&block)), &stride);
                let (need, frequency) = (Need::Exit(value, block, slot), flow.frequencies.edge(block, slot));
                uses.push(Use { need, form: Form { start, stride }, frequency });
            }
        }
    }
    let cost = nodes().filter(|&value| moving(value).is_some() && ssa[value].op != Op::Phi).map(frequency).sum();
    let mut known: Vec<(Sum, Reg)> = surveyor.known.into_iter().collect();
    known.sort_by_key(|&(ref sum, value)| (value, sum.terms.clone(), sum.constant));
    Some(Survey { id, steps, uses, test, cost, known })
}

impl Surveyor<'_> {
    fn header(&self) -> BlockId {
        self.analyses.flow.header(self.id)
    }

    fn is_inside(&self, value: Reg) -> bool {
        self.analyses.flow.loops.contains(self.id, self.analyses.ssa.block_of(value))
    }

    /// A value from before the loop, which the register of `holder` has on entry.
    fn entering(&mut self, value: Reg, holder: Reg) -> Sum {
        let ssa = self.analyses.ssa;
        let (base, offset) = ssa.displacement(ssa.resolve(value));
        let sum = match base {
            Base::Zero => return Sum::constant(offset),
            Base::Symbol(sym) => Sum { constant: offset, ..Sum::leaf(Leaf::Symbol(sym)) },
            Base::Value(base) if self.analyses.holds_on_entry(base, self.header()) => {
                self.known.entry(Sum::leaf(Leaf::Value(base))).or_insert(base);
                Sum { constant: offset, ..Sum::leaf(Leaf::Value(base)) }
            }
            Base::Value(_) => Sum::leaf(Leaf::Value(holder)),
        };
        self.known.entry(sum.clone()).or_insert(holder);
        sum
    }

    fn operand(&mut self, operand: Operand) -> Option<Sum> {
        match operand {
            Operand::Const(constant) => Some(Sum::constant(constant)),
            Operand::Value(value) if self.is_inside(value) => self.sums.get(&value).cloned(),
            Operand::Value(value) => Some(self.entering(value, value)),
        }
    }

    fn written(&self, value: Reg, index: usize) -> Operand {
        self.analyses.ssa.operand_in_place(&self.analyses.ssa[value], index)
    }

    fn sum_of(&mut self, value: Reg) -> Option<Sum> {
        let (ssa, node) = (self.analyses.ssa, &self.analyses.ssa[value]);
        match node.op {
            Op::Const => Some(Sum::constant(node.imm)),
            Op::Address => Some(Sum { constant: node.imm, ..Sum::leaf(Leaf::Symbol(node.sym)) }),
            Op::Copy => self.operand(self.written(value, 0)),
            Op::Phi if ssa.block_of(value) == self.header() => Some(Sum::leaf(Leaf::Value(value))),
            Op::Phi => {
                let mut args = ssa.phi_args(value).iter().map(|arg| self.sums.get(arg));
                let first = args.next()??;
                args.all(|arg| arg == Some(first)).then(|| first.clone())
            }
            Op::Add | Op::Sub | Op::Mult | Op::LShift if ssa.widened(node) == ssa.dialect.word() => {
                let (op, a, b) = normal_form(node.op, node.ty, self.written(value, 0), self.written(value, 1));
                let (a, b) = (self.operand(a)?, self.operand(b)?);
                match op {
                    Op::Add => Some(a.plus(1, &b)),
                    Op::Sub => Some(a.plus(-1, &b)),
                    Op::Mult => Some(a.times(&b)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn is_phi(&self, leaf: &Leaf) -> bool {
        matches!(*leaf, Leaf::Value(value) if self.is_inside(value))
    }

    /// The form of a header's phi, if every trip adds the same to it.
    fn variable(&mut self, phi: Reg) -> Option<Form> {
        let Analyses { flow, ssa, .. } = *self.analyses;
        let own = self.sums.get(&phi)?.clone();
        let edges = flow.cfg.preds(self.header()).iter().zip(ssa.phi_args(phi));
        let (back, entering): (Vec<_>, Vec<_>) = edges.partition(|(pred, _)| flow.loops.contains(self.id, pred.block));
        let next = self.sums.get(back[0].1)?;
        let stride = next.plus(-1, &own);
        let is_fixed = !stride.terms.iter().flat_map(|term| &term.0).any(|leaf| self.is_phi(leaf));
        if !is_fixed || back.iter().any(|(_, arg)| self.sums.get(arg) != Some(next)) {
            return None;
        }
        self.known.insert(own.clone(), phi);
        let start = if let [(_, &only)] = entering[..] { self.entering(only, phi) } else { own };
        Some(Form { start, stride })
    }

    fn form(&self, sum: &Sum, variables: &FxHashMap<Reg, Form>) -> Option<Form> {
        let mut form = Form { start: Sum::constant(sum.constant), stride: Sum::default() };
        for (factors, coefficient) in &sum.terms {
            let (phis, fixed): (Vec<Leaf>, Vec<Leaf>) = factors.iter().partition(|leaf| self.is_phi(leaf));
            let scale = Sum::product(fixed, *coefficient);
            match phis[..] {
                [] => form.start = form.start.plus(1, &scale),
                [Leaf::Value(phi)] => {
                    let Form { start, stride } = variables.get(&phi)?;
                    form.start = form.start.plus(1, &scale.times(start));
                    form.stride = form.stride.plus(1, &scale.times(stride));
                }
                _ => return None,
            }
        }
        Some(form)
    }

    fn input(&mut self, value: Reg, index: usize, variables: &FxHashMap<Reg, Form>) -> Option<Form> {
        let sum = self.operand(self.written(value, index))?;
        self.form(&sum, variables)
    }

    fn address(&mut self, access: Reg, variables: &FxHashMap<Reg, Form>) -> Option<Form> {
        let (a, b) = (self.input(access, 0, variables)?, self.input(access, 1, variables)?);
        Some(Form { start: a.start.plus(1, &b.start), stride: a.stride.plus(1, &b.stride) })
    }

    fn test(&mut self, node: Reg, variables: &FxHashMap<Reg, Form>) -> Option<Test> {
        let (ssa, inst) = (self.analyses.ssa, self.analyses.ssa[node]);
        let is_general = ssa.dialect.allows(&Inst { src: [Reg(0), Reg(0), Reg::NONE], imm: 0, ..inst });
        if !matches!(inst.op, Op::Branch | Op::Cmp) || inst.ty != Ty::I64 || !is_general {
            return None;
        }
        let range = |index| self.analyses.ranges.at(self.written(node, index), ssa.block_of(node));
        let (mut ranges, mut cond) = ([range(0), range(1)], inst.cond);
        let mut sides = [self.input(node, 0, variables)?, self.input(node, 1, variables)?];
        if sides[0].stride == Sum::default() {
            sides.swap(0, 1);
            ranges.swap(0, 1);
            cond = cond.swapped();
        }
        let [tested, bound] = sides;
        let is_counted = tested.stride != Sum::default() && bound.stride == Sum::default();
        let before = tested.start.plus(-1, &tested.stride);
        let phis = ssa.phis_of(self.header());
        let mut phis = phis
            .filter(|phi| variables.get(phi).is_some_and(|form| form.start == before && form.stride == tested.stride));
        let earlier = phis.next().map(|phi| self.analyses.ranges.at(Operand::Value(phi), self.header()));
        let view = self.analyses.flow.view(self.analyses.procedure);
        let counter = view.counter(ssa, self.id, ssa.block_of(node));
        let is_this = |counter: &Counter| (0..2).any(|side| ssa.operand(&inst, side) == Operand::Value(counter.tested));
        let trips =
            counter.filter(is_this).and_then(|counter| Some((view.trip_count(ssa, &counter)?, counter.cond == cond)));
        let is_reached = !ranges.iter().chain(&earlier).any(|range| range.is_empty());
        (is_counted && is_reached).then_some(Test { node, tested, cond, bound: bound.start, ranges, earlier, trips })
    }
}
