//! Interprocedural constant propagation, and removal of unused parameters and results.
//!
//! Source: Callahan, Cooper, Kennedy and Torczon, "Interprocedural Constant Propagation" (1986), with their
//! pass-through jump functions.
//!
//! Where every call of a procedure is known, a parameter that all of them give one constant becomes that constant. It
//! then leaves the procedure's heading and its calls, as does one that nothing reads, and so do results that no caller
//! reads. Callers go first, so a constant passes down a chain of calls in one run.

use crate::calls::{CallGraph, callee};
use crate::{View, edit};
use iloc::{Inst, Module, Op, Procedure, Reg, Sym, SymKind, Ty, calls};
use iloc_analysis::{Memory, Ssa};

/// What the calls seen so far give a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Given {
    Nothing,
    Always(Inst),
    Various,
}

#[derive(Clone, Default)]
struct Signature {
    can_change: bool,
    parameters: Vec<Inst>,
    given: Vec<Given>,
    is_read: Vec<bool>,
    results_are_read: bool,
    /// The calls that `given` covers.
    sites: u32,
}

impl Signature {
    fn drops(&self, index: usize) -> bool {
        let is_word = self.parameters[index].ty <= Ty::F64;
        self.can_change && is_word && (!self.is_read[index] || matches!(self.given[index], Given::Always(_)))
    }

    fn binds_address(&self) -> bool {
        self.can_change && self.given.iter().any(|given| matches!(given, Given::Always(Inst { op: Op::Address, .. })))
    }

    fn drops_results(&self) -> bool {
        self.can_change && !self.results_are_read
    }
}

pub fn run(module: &mut Module, selected: &[bool]) -> bool {
    let graph = CallGraph::new(module);
    let signature = |(index, procedure): (usize, &Procedure)| {
        let parameters = procedure.parameters().to_vec();
        let is_plain = !procedure.attributes.frozen && !procedure.attributes.variadic;
        let can_change = selected[index] && graph.is_private[index] && graph.sites[index] > 0 && is_plain;
        Signature { can_change, given: vec![Given::Nothing; parameters.len()], parameters, ..Signature::default() }
    };
    let mut signatures: Vec<Signature> = module.procedures.iter().enumerate().map(signature).collect();
    // A call that does not match, or that cannot be edited, fixes its callee before anything relies on it.
    for procedure in &module.procedures {
        let reached = procedure.reachable_blocks();
        for (block, is_reached) in procedure.blocks.iter().zip(reached) {
            for (index, called) in
                block.insts.iter().enumerate().filter_map(|(index, inst)| Some((index, callee(inst)?)))
            {
                let types = block.insts[calls::arguments(&block.insts, index)].iter().map(|argument| argument.ty);
                let matches = types.eq(signatures[called].parameters.iter().map(|parameter| parameter.ty));
                signatures[called].can_change &= matches && is_reached && !procedure.attributes.frozen;
            }
        }
    }
    for &index in graph.bottom_up.iter().rev() {
        survey(module, index, &graph, &mut signatures);
    }
    let changes = |signature: &Signature, procedure: &Procedure| {
        (0..signature.parameters.len()).any(|index| signature.drops(index))
            || signature.drops_results() && !procedure.results.is_empty()
    };
    let changing: Vec<bool> =
        signatures.iter().zip(&module.procedures).map(|(signature, procedure)| changes(signature, procedure)).collect();
    let view = View { dialect: module.dialect, data: &module.data };
    for (index, procedure) in module.procedures.iter_mut().enumerate() {
        // What a callee did through an argument that is gone, it now does by name.
        let is_stale =
            |sym: Sym| matches!(sym.kind(), SymKind::Procedure(called) if signatures[called].binds_address());
        procedure.callees = procedure.callees.iter().filter(|&(called, _)| !is_stale(called)).collect();
        if changing[index] || procedure.insts().filter_map(callee).any(|called| changing[called]) {
            edit(procedure, view, |procedure| {
                rewrite(procedure, &signatures[index], &signatures);
                true
            });
        }
    }
    changing.contains(&true)
}

/// Notes what one procedure reads, and what it gives to its callees.
fn survey(module: &Module, index: usize, graph: &CallGraph, signatures: &mut [Signature]) {
    let mut procedure = module.procedures[index].clone();
    procedure.remove_unreachable_blocks();
    let (_, _, ssa) = View::of(module).analyze(&procedure, Memory::Ignored);
    let users = ssa.users();
    let is_read = |value: Reg| !users.of(value.index()).is_empty();
    let first = ssa.first_inst(iloc::BlockId::ENTRY).index() + calls::parameters(&procedure.blocks[0].insts).start;
    let own = &mut signatures[index];
    own.is_read = (0..own.parameters.len()).map(|at| is_read(Reg::new(first + at))).collect();
    // Only if all its callers have been seen.
    let known = if own.can_change && own.sites == graph.sites[index] { own.given.clone() } else { Vec::new() };
    // Carr's calls and returns must agree on having a value.
    own.results_are_read |= module.dialect.is_carr();
    for block in procedure.block_ids() {
        let (insts, value) = (&procedure[block].insts, |at: usize| Reg::new(ssa.first_inst(block).index() + at));
        for (at, called) in insts.iter().enumerate().filter_map(|(at, inst)| Some((at, callee(inst)?))) {
            let signature = &mut signatures[called];
            signature.sites += 1;
            signature.results_are_read |= calls::results(insts, at).any(|result| is_read(value(result)));
            for (position, argument) in calls::arguments(insts, at).enumerate().take(signature.given.len()) {
                let origin = ssa.origin(ssa[value(argument)].src[0]);
                let passed_on = origin.index().checked_sub(first).filter(|_| ssa[origin].op == Op::Param);
                let given = match passed_on {
                    Some(parameter) if called == index && parameter == position => continue,
                    Some(parameter) => known.get(parameter).copied().unwrap_or(Given::Various),
                    None => constant(&ssa, origin),
                };
                let given = as_parameter(given, &signature.parameters[position]);
                let so_far = &mut signature.given[position];
                *so_far = if *so_far == Given::Nothing || *so_far == given { given } else { Given::Various };
            }
        }
    }
}

fn constant(ssa: &Ssa, value: Reg) -> Given {
    let node = ssa[value];
    let is_global = node.op == Op::Address && !matches!(node.sym.kind(), SymKind::Local(_));
    if node.op == Op::Const || is_global {
        Given::Always(Inst { dst: Reg::NONE, flags: iloc::Flags::NONE, ..node })
    } else {
        Given::Various
    }
}

fn as_parameter(given: Given, parameter: &Inst) -> Given {
    match given {
        Given::Always(inst) if inst.op == Op::Const && parameter.ty <= Ty::F64 => {
            Given::Always(Inst { imm: parameter.ty.narrow(inst.imm), ty: parameter.result_type(), ..inst })
        }
        Given::Always(_) if parameter.ty == Ty::I64 => given,
        _ => Given::Various,
    }
}

fn rewrite(procedure: &mut Procedure, own: &Signature, signatures: &[Signature]) {
    let entry = &mut procedure.blocks[0].insts;
    let places = calls::parameters(entry);
    let (mut kept, mut constants) = (Vec::new(), Vec::<Inst>::new());
    for (index, &parameter) in entry[places.clone()].iter().enumerate() {
        match own.given[index] {
            _ if !own.drops(index) => kept.push(parameter),
            Given::Always(constant) if own.is_read[index] => constants.push(Inst { dst: parameter.dst, ..constant }),
            _ => {}
        }
    }
    entry.splice(places, kept.into_iter().chain(constants));
    if own.drops_results() {
        procedure.results.clear();
    }
    for block in &mut procedure.blocks {
        let mut is_dropped = vec![false; block.insts.len()];
        for (index, inst) in block.insts.iter().enumerate() {
            if inst.op == Op::Return && own.drops_results() {
                is_dropped[calls::arguments(&block.insts, index)].fill(true);
            }
            if let Some(called) = callee(inst).map(|called| &signatures[called]).filter(|called| called.can_change) {
                calls::arguments(&block.insts, index)
                    .enumerate()
                    .for_each(|(position, at)| is_dropped[at] = called.drops(position));
                is_dropped[calls::results(&block.insts, index)].fill(called.drops_results());
            }
        }
        let mut is_dropped = is_dropped.into_iter();
        block.insts.retain(|_| is_dropped.next() == Some(false));
    }
}
