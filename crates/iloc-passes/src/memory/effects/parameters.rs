//! Which pointer parameters a procedure only borrows, and which it only reads through.

use super::library;
use crate::View;
use iloc::{Effect, Flags, Inst, Module, Op, Procedure, Reg, SymKind, Ty, calls};
use iloc_analysis::{Memory, Ssa};

/// Sets of parameters, a bit for each of the first 64.
#[derive(Clone, Copy, Default, PartialEq)]
struct Fate {
    kept: u64,
    written: u64,
}

/// Parameters that go into an argument of a call by name.
struct Handover {
    parameters: u64,
    callee: usize,
    position: usize,
}

/// By value, the parameters that it may be computed from.
fn taints(ssa: &Ssa) -> Vec<u64> {
    let mut taints = vec![0u64; ssa.value_count()];
    let mut pending: Vec<Reg> = ssa.values().take_while(|&value| ssa[value].op == Op::Param).take(64).collect();
    pending.iter().enumerate().for_each(|(position, value)| taints[value.index()] = 1 << position);
    let users = ssa.users();
    while let Some(value) = pending.pop() {
        for &user in users.of(value.index()) {
            let node = &ssa[user];
            let carries =
                node.op == Op::Phi || node.effect() <= Effect::Traps && !matches!(node.op, Op::Cmp | Op::Comp);
            if carries && taints[value.index()] & !taints[user.index()] != 0 {
                taints[user.index()] |= taints[value.index()];
                pending.push(user);
            }
        }
    }
    taints
}

fn examine(procedure: &Procedure, module: &Module, known: &[Option<library::Function>]) -> (Fate, Vec<Handover>) {
    if procedure.attributes.frozen {
        return (Fate { kept: u64::MAX, written: u64::MAX }, Vec::new());
    }
    let (.., ssa) = View::of(module).analyze(procedure, Memory::Ignored);
    let taints = taints(&ssa);
    let named = procedure.parameters().len() as u32;
    let (mut fate, mut handovers) = (Fate { kept: u64::MAX.checked_shl(named).unwrap_or(0), written: 0 }, Vec::new());
    let mut arguments: Vec<u64> = Vec::new();
    for node in ssa.values().map(|value| &ssa[value]) {
        let [a, b, c] = node.src.map(|input| if input.is_some() { taints[input.index()] } else { 0 });
        match node.op {
            Op::Store => (fate.written, fate.kept) = (fate.written | a | b, fate.kept | c),
            Op::MemCopy | Op::MemFill | Op::ReadInto | Op::VaStart => fate.written |= a,
            Op::Arg => arguments.push(if node.ty == Ty::Block { 0 } else { a }),
            Op::Call | Op::Return => {
                for (position, parameters) in arguments.drain(..).enumerate() {
                    match node.sym.kind() {
                        SymKind::Procedure(callee) => handovers.push(Handover { parameters, callee, position }),
                        SymKind::Extern(index) if let Some(function) = &known[index] => {
                            fate.pass(parameters, function.promises(position))
                        }
                        _ => fate.kept |= parameters,
                    }
                }
            }
            _ => {}
        }
    }
    (fate, handovers)
}

impl Fate {
    fn pass(&mut self, parameters: u64, promises: Flags) {
        self.kept |= if promises.has(Flags::BORROWED) { 0 } else { parameters };
        self.written |= if promises.has(Flags::READ_ONLY) { 0 } else { parameters };
    }

    fn promises(self, position: usize) -> Flags {
        let is_clear = |set: u64| position < 64 && set >> position & 1 == 0;
        let mut flags = Flags::NONE;
        flags.set(Flags::BORROWED, is_clear(self.kept));
        flags.set(Flags::READ_ONLY, is_clear(self.kept | self.written));
        flags
    }
}

/// Marks the arguments and results of every call by name. Returns whether any mark changed.
pub fn mark(module: &mut Module, known: &[Option<library::Function>]) -> bool {
    let (mut fates, handovers): (Vec<Fate>, Vec<Vec<Handover>>) =
        module.procedures.iter().map(|procedure| examine(procedure, module, known)).unzip();
    let mut callers = vec![Vec::new(); fates.len()];
    for (caller, handover) in
        handovers.iter().enumerate().flat_map(|(caller, all)| all.iter().map(move |one| (caller, one)))
    {
        callers[handover.callee].push((caller, handover));
    }
    let mut pending: Vec<usize> = (0..fates.len()).collect();
    while let Some(callee) = pending.pop() {
        for &(caller, handover) in &callers[callee] {
            let (before, promises) = (fates[caller], fates[callee].promises(handover.position));
            fates[caller].pass(handover.parameters, promises);
            pending.extend((fates[caller] != before).then_some(caller));
        }
    }
    // A call need not match its callee, and a float takes no place among the integers.
    let shapes: Vec<Vec<Ty>> = module.procedures.iter().map(|procedure| types_of(procedure.parameters())).collect();
    let mut changed = false;
    let open = module.procedures.iter_mut().filter(|procedure| !procedure.attributes.frozen);
    for insts in open.flat_map(|procedure| &mut procedure.blocks).map(|block| &mut block.insts) {
        for at in 0..insts.len() {
            let Some(callee) = (insts[at].op == Op::Call).then_some(insts[at].sym.kind()) else { continue };
            let arguments = calls::arguments(insts, at);
            let function = if let SymKind::Extern(index) = callee { known[index].as_ref() } else { None };
            let shape = types_of(&insts[arguments.clone()]);
            for (position, argument) in
                insts[arguments].iter_mut().enumerate().filter(|(_, argument)| argument.ty == Ty::I64)
            {
                let promises = match callee {
                    SymKind::Procedure(index) if shape.starts_with(&shapes[index]) => fates[index].promises(position),
                    _ => function.map_or(Flags::NONE, |function| function.promises(position)),
                };
                for flag in [Flags::BORROWED, Flags::READ_ONLY] {
                    changed |= argument.flags.has(flag) != promises.has(flag);
                    argument.flags.set(flag, promises.has(flag));
                }
            }
            let result = &mut insts[at + 1];
            if function.is_some_and(|function| function.allocates) && result.op == Op::Result && result.ty == Ty::I64 {
                changed |= !result.flags.has(Flags::NO_ALIAS);
                result.flags.set(Flags::NO_ALIAS, true);
            }
        }
    }
    changed
}

/// The types, with all integers alike.
fn types_of(values: &[Inst]) -> Vec<Ty> {
    values.iter().map(|value| if value.ty < Ty::F32 { Ty::I64 } else { value.ty }).collect()
}
