//! Tail-recursion elimination.
//!
//! Source: Steele, "Debunking the 'Expensive Procedure Call' Myth" (1977), with the accumulators of Burstall and
//! Darlington, "A Transformation System for Developing Recursive Programs" (1977).
//!
//! A procedure that calls itself and then only returns can set its parameters and jump to its start. If it first adds
//! something to the result, or multiplies it, that goes into an accumulator instead, which each return then applies.

use crate::calls::{callee, clearing, narrowed};
use crate::flow::Flow;
use crate::{View, edit};
use iloc::{BlockId, Dialect, Edge, Effect, Flags, Inst, Module, Op, Procedure, Reg, Ty, calls};
use iloc_analysis::Cfg;

/// How many instructions may lie between a call and its return.
const LONGEST_TAIL: usize = 24;

struct Tail {
    block: BlockId,
    call: usize,
    /// What follows the call and does not need its result.
    others: Vec<Inst>,
    /// The place among those of the operation on the result, with the result as its first operand.
    combination: Option<(usize, Inst)>,
}

pub fn run(module: &mut Module, selected: &[bool]) -> bool {
    let view = View { dialect: module.dialect, data: &module.data };
    let mut changed = false;
    for (index, procedure) in module.procedures.iter_mut().enumerate().filter(|(index, _)| selected[*index]) {
        // Each call needs memory of its own if the next can point into it. Carr's pointers must be as they were.
        let pointers =
            || procedure.blocks[0].insts.iter().filter(|inst| matches!(inst.op, Op::FramePointer | Op::StackPointer));
        let moves_pointers =
            pointers().any(|pointer| procedure.insts().filter(|inst| inst.dst == pointer.dst).count() > 1);
        let has_memory = !procedure.locals.is_empty()
            || procedure.attributes.frame_size > 0
            || procedure.attributes.variadic
            || procedure.insts().any(|inst| inst.op == Op::Alloca || inst.ty > Ty::F64);
        if !has_memory && !moves_pointers && procedure.insts().any(|inst| callee(inst) == Some(index)) {
            changed |= edit(procedure, view, |procedure| eliminate(procedure, index, view.dialect));
        }
    }
    changed
}

fn tail_of(procedure: &Procedure, own: usize, block: BlockId) -> Option<Tail> {
    let insts = &procedure[block].insts;
    let call = insts.iter().rposition(|inst| inst.op == Op::Call).filter(|&at| callee(&insts[at]) == Some(own))?;
    let types = |insts: &[Inst]| insts.iter().map(|inst| inst.ty).collect::<Vec<_>>();
    let results = calls::results(insts, call);
    if types(&insts[calls::arguments(insts, call)]) != types(procedure.parameters()) || results.len() > 1 {
        return None;
    }
    let result = insts[results.clone()].first();
    let mut tail = Tail { block, call, others: Vec::new(), combination: None };
    // The register that has the result, and those that it has been in.
    let (mut value, mut spent) = (result.map_or(Reg::NONE, |result| result.dst), Vec::new());
    let (mut at, mut rest, mut returned) = (block, &insts[results.end..], false);
    for _ in 0..LONGEST_TAIL {
        let (&inst, after) = rest.split_first()?;
        rest = after;
        let reads = inst.uses().filter(|&reg| reg == value).count();
        match inst.op {
            _ if inst.uses().any(|reg| spent.contains(&reg)) => return None,
            Op::Jump => {
                at = procedure[at].succs[0].to;
                rest = &procedure[at].insts;
            }
            Op::Arg if reads == 1 && Some(inst.ty) == result.map(|result| result.ty) && !returned => returned = true,
            Op::Return => return (returned == result.is_some()).then_some(tail),
            _ if inst.effect() != Effect::Pure || inst.dst == value && reads == 0 => return None,
            _ if reads == 0 => {
                spent.retain(|&reg| reg != inst.dst);
                tail.others.push(inst);
            }
            Op::Copy | Op::Add | Op::Mult if reads == 1 && inst.ty.bytes() >= result?.ty.bytes() => {
                if inst.op != Op::Copy {
                    let other = if inst.src[0] == value { inst.src[1] } else { inst.src[0] };
                    let combination = Inst { src: [value, other, Reg::NONE], flags: Flags::NONE, ..inst };
                    if tail.combination.replace((tail.others.len(), combination)).is_some() || result?.ty.is_float() {
                        return None;
                    }
                }
                spent.push(value);
                spent.retain(|&reg| reg != inst.dst);
                value = inst.dst;
            }
            _ => return None,
        }
    }
    None
}

fn eliminate(procedure: &mut Procedure, own: usize, dialect: Dialect) -> bool {
    let mut tails: Vec<Tail> =
        procedure.block_ids().skip(1).filter_map(|block| tail_of(procedure, own, block)).collect();
    let kind = |tail: &Tail| tail.combination.map(|(_, inst)| (inst.op, inst.ty));
    let accumulation = tails.iter().find_map(kind);
    tails.retain(|tail| kind(tail).is_none() || kind(tail) == accumulation);
    if tails.is_empty() {
        return false;
    }
    let frequencies = Flow::new(procedure).frequencies;
    let looping: f64 = tails.iter().map(|tail| frequencies.block(tail.block)).sum();
    let calls = &mut procedure.attributes.calls;
    *calls = calls.map(|calls| (f64::from(calls) * (1.0 - looping).max(0.01)).ceil() as u32);
    procedure.clear_profile();

    let cleared = clearing(procedure, &Cfg::new(procedure));
    let entry = &mut procedure.blocks[0].insts;
    let places = calls::parameters(entry);
    // `noalias` speaks of one call.
    entry[places.clone()].iter_mut().for_each(|parameter| parameter.flags = Flags::NONE);
    let parameters = entry[places.clone()].to_vec();
    let top = procedure.split_block(BlockId::ENTRY, places.end);
    let accumulator = procedure.new_reg();
    for tail in tails {
        let insts = &procedure[tail.block].insts;
        let arguments = calls::arguments(insts, tail.call);
        let (mut code, given) = (insts[..arguments.start].to_vec(), insts[arguments].to_vec());
        let saved: Vec<Reg> = given.iter().map(|_| procedure.new_reg()).collect();
        code.extend(given.iter().zip(&saved).map(|(argument, &saved)| Inst::copy(argument.src[0], saved)));
        if let Some((place, inst)) = tail.combination {
            code.extend(&tail.others[..place]);
            code.push(Inst { src: [accumulator, inst.src[1], Reg::NONE], dst: accumulator, ..inst });
        }
        code.extend(saved.iter().zip(&parameters).map(|(&saved, parameter)| narrowed(dialect, saved, parameter)));
        code.extend(cleared.iter().copied().chain([Inst::jump()]));
        procedure[tail.block].insts = code;
        procedure[tail.block].succs = [Edge::to(top)].into_iter().collect();
    }
    if let Some((op, ty)) = accumulation {
        procedure.blocks[0].append([Inst::constant((op == Op::Mult).into(), accumulator)]);
        let total = procedure.new_reg();
        for block in procedure.blocks.iter_mut().filter(|block| block.terminator().op == Op::Return) {
            if let Some(at) = calls::arguments(&block.insts, block.insts.len() - 1).next() {
                let value = std::mem::replace(&mut block.insts[at].src[0], total);
                block.insts.insert(at, Inst::binary(op, ty, accumulator, value, total));
            }
        }
    }
    true
}
