//! Operator strength reduction.
//!
//! Source: Cooper, Simpson and Vick, "Operator Strength Reduction" (2001).
//!
//! An induction variable is a cycle of the SSA graph that only adds and subtracts *region constants*: values fixed
//! before its loop. Multiplying one by a region constant, or adding one to it, gives another, so clone the cycle with
//! the operation applied to its start and steps, and read the clone. Cycles are found operands first, so a chain of
//! such operations collapses into one variable. Test replacement then moves the loop's test onto a clone, and the
//! original variable dies.
//!
//! A C subscript is a 32-bit variable used in 64-bit arithmetic. That is the same variable at either width only if
//! its steps carry the no-overflow flag, so only then is it reduced.

mod replace_tests;

use crate::algebra::{normal_form, simplify};
use crate::{View, coalesce};
use iloc::{BlockId, Inst, Op, Procedure, Reg, Ty};
use iloc_analysis::{Cfg, Dominators, LoopView, Loops, Memory, Operand, Ssa};
use rustc_hash::FxHashMap;

/// `op` with a region constant on the right.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Operation {
    op: Op,
    ty: Ty,
    constant: Operand,
}

/// What is known of a value of an induction variable.
#[derive(Clone, Copy)]
struct Induction {
    header: BlockId,
    /// It moves as it would in arithmetic of the full word.
    is_wide: bool,
}

struct Reducer<'a> {
    ssa: Ssa,
    view: LoopView<'a>,
    inductions: Vec<Option<Induction>>,
    clones: FxHashMap<(Reg, Operation), Reg>,
    /// The same, in the order made.
    reductions: Vec<(u32, (Operation, Reg))>,
    /// What has been computed in front of each loop.
    computed: FxHashMap<(BlockId, Inst), Reg>,
    /// No reduction starts once the graph has this size. A clone costs the size of its cycle, which a long cycle with
    /// many uses would make quadratic.
    largest: usize,
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let cfg = Cfg::new(procedure);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    if loops.all().is_empty() {
        return false;
    }
    let ssa = Ssa::new(procedure, view.dialect, &cfg, &dominators, Memory::Ignored);
    let view = LoopView { procedure, cfg: &cfg, dominators: &dominators, loops: &loops };
    let tests = replace_tests::find(view, &ssa);
    let in_loop = |value: Reg| loops.innermost(ssa.block_of(value)).is_some();
    let components = ssa.components(|value| {
        matches!(ssa[value].op, Op::Phi | Op::Copy | Op::Add | Op::Sub | Op::Mult | Op::LShift) && in_loop(value)
    });
    let inductions = vec![None; ssa.value_count()];
    let mut reducer = Reducer {
        largest: ssa.size() * 8 + 1000,
        ssa,
        view,
        inductions,
        clones: Default::default(),
        reductions: Vec::new(),
        computed: Default::default(),
    };
    for component in components.iter() {
        if component.len() == 1 || !reducer.classify(component) {
            component.iter().for_each(|&value| reducer.replace_if_candidate(value));
        }
    }
    if reducer.reductions.is_empty() {
        return false;
    }
    replace_tests::replace(&mut reducer, &tests);
    let ssa = reducer.ssa;
    ssa.write_back(procedure, &ssa.overwritten(&dominators));
    coalesce::marked_copies(procedure);
    true
}

impl Reducer<'_> {
    fn induction(&self, value: Reg) -> Option<Induction> {
        self.inductions.get(value.index()).copied().flatten()
    }

    fn set_induction(&mut self, value: Reg, induction: Induction) {
        self.inductions.resize(self.ssa.value_count(), None);
        self.inductions[value.index()] = Some(induction);
    }

    /// `operand` in a form that can be read in front of the loop at `header`, if it is a region constant there.
    fn region_constant(&self, operand: Operand, header: BlockId) -> Option<Operand> {
        let Operand::Value(value) = operand else { return Some(operand) };
        let precedes = |value: Reg| {
            self.ssa.block_of(value) != header && self.view.dominators.dominates(self.ssa.block_of(value), header)
        };
        let resolved = self.ssa.resolve(value);
        if resolved.value().is_none_or(|origin| self.ssa[origin].op == Op::Address) {
            return Some(resolved);
        }
        // Only copies past the header are seen through: an earlier one may have outlived its source.
        let sources =
            std::iter::successors(Some(value), |&copy| (self.ssa[copy].op == Op::Copy).then(|| self.ssa[copy].src[0]));
        sources.take(16).find(|&source| precedes(source)).map(Operand::Value)
    }

    /// Records the cycle as an induction variable, if it is one.
    fn classify(&mut self, cycle: &[Reg]) -> bool {
        let header = self.ssa.block_of(cycle[0]);
        let inside = |operand: Operand| operand.value().is_some_and(|value| cycle.binary_search(&value).is_ok());
        let fixed = |operand: Operand| self.region_constant(operand, header).is_some();
        let is_step = |&value: &Reg| {
            let (node, [a, b]) = (&self.ssa[value], [0, 1].map(|index| Operand::of(&self.ssa[value], index)));
            self.view.dominators.dominates(header, self.ssa.block_of(value))
                && match node.op {
                    Op::Phi => self
                        .ssa
                        .phi_args(value)
                        .iter()
                        .map(|&arg| Operand::Value(arg))
                        .all(|arg| inside(arg) || fixed(arg)),
                    Op::Add => inside(a) && fixed(b) || fixed(a) && inside(b),
                    Op::Sub => inside(a) && fixed(b),
                    op => op == Op::Copy,
                }
        };
        let is_header = self.view.loops.headed_by(header).is_some();
        if !is_header || !cycle.iter().all(is_step) {
            return false;
        }
        let is_wide =
            cycle.iter().all(|&value| self.ssa.widened(&self.ssa[value]).bytes() >= self.ssa.dialect.word().bytes());
        for &value in cycle {
            self.set_induction(value, Induction { header, is_wide });
            self.ssa.release(value);
        }
        true
    }

    /// `variable op other` as a reduction, if the first is an induction variable of a loop around `block` and the
    /// second a region constant of that loop.
    fn candidate(&self, op: Op, ty: Ty, variable: Operand, other: Operand, block: BlockId) -> Option<(Reg, Operation)> {
        let variable = variable.value()?;
        let Induction { header, is_wide } = self.induction(variable)?;
        let in_loop = self.view.loops.contains(self.view.loops.innermost(header)?, block);
        let affordable = self.ssa.size() < self.largest;
        let constant = self.region_constant(other, header)?;
        (in_loop && affordable && (is_wide || ty == Ty::I32)).then_some((variable, Operation { op, ty, constant }))
    }

    fn either_candidate(&self, op: Op, ty: Ty, a: Operand, b: Operand, block: BlockId) -> Option<(Reg, Operation)> {
        self.candidate(op, ty, a, b, block)
            .or_else(|| self.candidate(op, ty, b, a, block).filter(|_| op.is_commutative()))
    }

    fn replace_if_candidate(&mut self, value: Reg) {
        let (node, block) = (self.ssa[value], self.ssa.block_of(value));
        if node.uses().all(|input| self.induction(input).is_none()) {
            return;
        }
        let source = match node.op {
            Op::Copy => node.src[0],
            Op::Add | Op::Sub | Op::Mult | Op::LShift => {
                let operand = |index| self.ssa.operand_in_place(&node, index);
                let (op, a, b) = normal_form(node.op, node.ty, operand(0), operand(1));
                let mut widths = [self.ssa.widened(&node), node.ty].into_iter().filter(|_| op != Op::LShift);
                let Some((variable, operation)) = widths.find_map(|ty| self.either_candidate(op, ty, a, b, block))
                else {
                    return;
                };
                node.uses().for_each(|input| self.ssa.release(input));
                let reduced = self.reduce(variable, operation);
                self.ssa.replace(value, Inst::copy(reduced, Reg::NONE));
                self.ssa.release(value);
                reduced
            }
            _ => return,
        };
        if let Some(induction) = self.induction(source) {
            self.set_induction(value, induction);
        }
    }

    /// The value that is always `variable` under `operation`: a clone of it, and of the cycle that it comes from.
    fn reduce(&mut self, variable: Reg, operation: Operation) -> Reg {
        let header = self.induction(variable).expect("only induction variables are reduced").header;
        let mut pending = Vec::new();
        let result = self.clone_of(variable, operation, header, &mut pending);
        while let Some((original, clone)) = pending.pop() {
            let node = self.ssa[original];
            let mut transform = |reducer: &mut Self, operand: Operand, applies: bool| match operand {
                Operand::Value(value) if reducer.induction(value).is_some_and(|known| known.header == header) => {
                    (Operand::Value(reducer.clone_of(value, operation, header, &mut pending)), true)
                }
                _ => {
                    let fixed = reducer
                        .region_constant(operand, header)
                        .expect("an induction variable reads only itself and constants");
                    (
                        if applies { reducer.apply(fixed, operation, header) } else { reducer.in_front(fixed, header) },
                        false,
                    )
                }
            };
            if node.op == Op::Phi {
                for (index, pred) in self.view.cfg.preds(self.ssa.block_of(original)).iter().enumerate() {
                    let arg = self.ssa.phi_args(original)[index];
                    // What a clone starts from is behind the copy that sets its register.
                    let is_start = arg.index() >= self.ssa.original_count() && self.induction(arg).is_none();
                    let arg = if is_start { Operand::of(&self.ssa[arg], 0) } else { Operand::Value(arg) };
                    let arg = match transform(self, arg, true) {
                        (Operand::Value(inside), true) => inside,
                        (Operand::Value(start), _) => {
                            self.ssa.insert_before(self.ssa.terminator(pred.block), Inst::copy(start, Reg::NONE))
                        }
                        (Operand::Const(start), _) => {
                            self.ssa.insert_before(self.ssa.terminator(pred.block), Inst::constant(start, Reg::NONE))
                        }
                    };
                    self.ssa.set_phi_arg(clone, index, arg);
                }
            } else if node.op == Op::Copy {
                self.ssa[clone].src[0] =
                    transform(self, Operand::of(&node, 0), false).0.value().expect("a copy of a variable");
            } else {
                let [a, b] = [0, 1].map(|index| transform(self, Operand::of(&node, index), operation.op == Op::Mult).0);
                let b = b.constant().map_or(b, |step| Operand::Const(operation.ty.narrow(step)));
                let step = self.ssa.with_operands(self.front_of(header), Inst::new(node.op, operation.ty), a, b);
                self.ssa[clone] = step.with(iloc::Flags::FREE);
            }
        }
        result
    }

    /// A new clone is a placeholder, added to `pending` to have its operands filled in.
    fn clone_of(&mut self, original: Reg, operation: Operation, header: BlockId, pending: &mut Vec<(Reg, Reg)>) -> Reg {
        if let Some(&clone) = self.clones.get(&(original, operation)) {
            return clone;
        }
        let clone = match self.ssa[original].op {
            Op::Phi => self.ssa.insert_phi(original),
            _ => self.ssa.insert_before(original, Inst::copy(original, Reg::NONE)),
        };
        self.set_induction(clone, Induction { header, is_wide: operation.ty == self.ssa.dialect.word() });
        self.clones.insert((original, operation), clone);
        self.reductions.push((original.0, (operation, clone)));
        pending.push((original, clone));
        clone
    }

    /// The node before which a loop's constants are computed.
    fn front_of(&self, header: BlockId) -> Reg {
        self.ssa.terminator(self.view.dominators.parent(header))
    }

    /// A region constant, loaded in front of the loop if it is an address that the loop loads for itself.
    fn in_front(&mut self, fixed: Operand, header: BlockId) -> Operand {
        match fixed.value().map(|value| self.ssa[value]) {
            Some(node) if node.op == Op::Address => self.compute(Inst::address(node.sym, node.imm, Reg::NONE), header),
            _ => fixed,
        }
    }

    fn compute(&mut self, inst: Inst, header: BlockId) -> Operand {
        let front = self.front_of(header);
        Operand::Value(*self.computed.entry((header, inst)).or_insert_with(|| self.ssa.insert_before(front, inst)))
    }

    /// A region constant under `operation`. If either is a variable of an outer loop, that is reduced in turn.
    fn apply(&mut self, fixed: Operand, operation: Operation, header: BlockId) -> Operand {
        let Operation { op, ty, constant } = operation;
        let is_identity = simplify(&self.ssa, &Inst::new(op, ty), [fixed, constant, Operand::Const(0)]).is_some();
        match self
            .either_candidate(op, ty, fixed, constant, self.view.dominators.parent(header))
            .filter(|_| !is_identity)
        {
            Some((outer, operation)) => Operand::Value(self.reduce(outer, operation)),
            None => self.evaluate(fixed, operation, header),
        }
    }

    /// A region constant under `operation`, computed in front of the loop.
    fn evaluate(&mut self, fixed: Operand, Operation { op, ty, constant }: Operation, header: BlockId) -> Operand {
        let (a, b) = (self.in_front(fixed, header), self.in_front(constant, header));
        simplify(&self.ssa, &Inst::new(op, ty), [a, b, Operand::Const(0)]).unwrap_or_else(|| {
            let [a, b] = [a, b]
                .map(|operand| operand.constant().map_or(operand, |constant| Operand::Const(ty.narrow(constant))));
            let inst = self.ssa.with_operands(self.front_of(header), Inst::new(op, ty), a, b);
            self.compute(inst, header)
        })
    }
}
