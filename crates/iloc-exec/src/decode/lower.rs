//! From instructions to traces of operations.
//!
//! A trace is a block and those that it jumps to, as long as they are small or have no other way in. So a jump
//! usually costs no time, and a loop that tests at its top runs as if it tested at its bottom.

use super::Context;
use super::fuse::Fuser;
use super::operation::{Job, Kind, Linear, Operation, Place, Value, Var, ZERO};
use super::variables::Variables;
use crate::convention;
use crate::engine::header;
use crate::native::Special;
use iloc::{BlockId, Inst, Op, Procedure, Reg, Shape, SymKind, Ty, calls, eval};
use iloc_analysis::Unfolding;
use std::ops::Range;

/// The most instructions that a trace repeats from others.
const REPEAT_BUDGET: usize = 32;

/// The traces that can run, from the entry's on.
pub struct Traces<'a> {
    pub operations: Vec<Operation<'a>>,
    pub spans: Vec<(BlockId, Range<usize>)>,
}

pub struct Lowering<'a, 'c> {
    context: &'c Context<'a, 'c>,
    procedure: &'a Procedure,
    variables: &'c Variables,
    local_offsets: &'c [i64],
    fuser: Fuser<'a, 'c>,
    place: Place,
    spent: u32,
}

impl<'a, 'c> Lowering<'a, 'c> {
    pub fn new(
        context: &'c Context<'a, 'c>,
        procedure: &'a Procedure,
        variables: &'c Variables,
        local_offsets: &'c [i64],
        fuses: bool,
    ) -> Self {
        let fuser = Fuser::new(variables, fuses, context.module.dialect.word());
        let place = Place { block: BlockId::ENTRY, index: 0 };
        Lowering { context, procedure, variables, local_offsets, fuser, place, spent: 0 }
    }

    pub fn traces(mut self, unfolding: Option<&Unfolding>) -> Traces<'a> {
        let procedure = self.procedure;
        let mut entrances = vec![0u32; procedure.blocks.len()];
        entrances[0] = 1;
        procedure.blocks.iter().flat_map(|block| block.targets()).for_each(|to| entrances[to.index()] += 1);
        let mut traces = Traces { operations: Vec::with_capacity(procedure.inst_count()), spans: Vec::new() };
        let mut started = vec![false; procedure.blocks.len()];
        let mut pending = vec![BlockId::ENTRY];
        while let Some(start) = pending.pop() {
            if std::mem::replace(&mut started[start.index()], true) {
                continue;
            }
            let (mut block, mut repeated) = (start, 0);
            self.spent = 0;
            while let Some(to) = self.block(block) {
                if repeated > 0 || entrances[to.index()] > 1 {
                    repeated += procedure[to].insts.len();
                }
                let decides = unfolding.is_some_and(|unfolding| unfolding.decides(block));
                if decides || repeated > REPEAT_BUDGET {
                    self.push(Kind::Jump { to, decides }, Ty::I64, [ZERO; 3], None);
                    break;
                }
                block = to;
            }
            pending.extend(procedure[block].targets());
            let first = traces.operations.len();
            self.fuser.finish(&mut traces.operations);
            traces.spans.push((start, first..traces.operations.len()));
        }
        traces
    }

    /// Lowers a block. If it has one successor, returns that and leaves the jump to the caller.
    fn block(&mut self, id: BlockId) -> Option<BlockId> {
        let block = &self.procedure[id];
        for (index, inst) in block.insts.iter().enumerate() {
            self.place = Place { block: id, index: index as u32 };
            // A copy or fill pays for its length as it runs.
            self.spent += if inst.op.shape() == Shape::Bulk { 1 } else { inst.cost() as u32 };
            let observed = self.context.observes && inst.is_written();
            if observed {
                self.push(Kind::Rare(Job::Before), Ty::I64, [ZERO; 3], None);
            }
            if let (true, [only]) = (inst.op.is_terminator(), &block.succs[..]) {
                return Some(only.to);
            }
            self.inst(&block.insts, index);
            if observed && inst.dst.is_some() {
                self.push(Kind::Rare(Job::After), Ty::I64, [ZERO; 3], None);
            }
        }
        assert!(block.terminator().op.is_terminator(), "a block without a terminator");
        None
    }

    fn push(&mut self, kind: Kind<'a>, ty: Ty, args: [Value; 3], dst: Option<Var>) {
        self.fuser.push(Operation { kind, ty, args, dst, place: self.place, spent: self.spent });
    }

    fn compute(&mut self, op: Op, ty: Ty, a: Value, b: Value, dst: Option<Var>) {
        self.push(Kind::Compute(op), ty, [a, b, ZERO], dst);
    }

    fn narrow(&mut self, ty: Ty, value: Value, dst: Var) {
        let (op, ty) = if ty.bytes() == 8 { (Op::Copy, Ty::I64) } else { (Op::Extend, ty.as_integer()) };
        self.compute(op, ty, value, ZERO, Some(dst));
    }

    fn value(&self, reg: Reg, absent: i64) -> Value {
        self.variables.register(reg).map_or(Value::Number(absent), Value::Var)
    }

    fn header(&self, slot: u32) -> Value {
        Value::Var(self.variables.header(slot))
    }

    fn inst(&mut self, insts: &'a [Inst], index: usize) {
        let inst = &insts[index];
        let [a, b, c] = inst.src.map(|reg| self.value(reg, inst.imm));
        let (ty, dst) = (inst.ty, self.variables.register(inst.dst));
        let arguments = || &insts[calls::arguments(insts, index)];
        match inst.op {
            Op::Nop | Op::Arg => {}
            Op::Param if ty != Ty::Block || dst.is_none() => {}
            Op::Param => self.push(Kind::Rare(Job::Execute), ty, [self.value(inst.dst, 0), b, c], dst),
            op if self.variables.is_overridden(op, inst.dst) => {}
            Op::FramePointer => self.compute(Op::Copy, Ty::I64, self.header(header::EXTRA), ZERO, dst),
            Op::StackPointer => self.stack_pointer(dst),
            Op::Const => self.compute(Op::Copy, Ty::I64, a, ZERO, dst),
            Op::Address => {
                let (base, offset) = match inst.sym.kind() {
                    SymKind::Local(index) => (self.header(header::LOCALS), self.local_offsets[index]),
                    _ => (ZERO, self.context.addresses.of(inst.sym)),
                };
                let offset = Value::Number(offset.wrapping_add(inst.imm));
                self.compute(Op::Add, self.context.module.dialect.word(), base, offset, dst);
            }
            Op::Cmp => {
                self.push(Kind::Compare { cond: inst.cond, truth: eval::truth(inst, true) }, ty, [a, b, ZERO], dst)
            }
            Op::Select => self.push(Kind::Select, ty, [a, b, c], dst),
            Op::Load => self.push(Kind::Load(Linear::SUM), ty, [a, b, ZERO], dst),
            Op::Store => self.push(Kind::Store(Linear::SUM), ty, [a, b, c], None),
            Op::Call => self.call(inst, arguments(), &insts[calls::results(insts, index)]),
            Op::Result => match insts[..index].iter().rev().take_while(|earlier| earlier.op == Op::Result).count() {
                0 => self.push(Kind::FirstResult, ty, [ZERO; 3], dst),
                position => self.push(Kind::Rare(Job::Result(position)), ty, [ZERO; 3], dst),
            },
            Op::Return => self.leave(arguments()),
            Op::Branch => self.push(Kind::Branch(inst.cond), ty, [a, b, ZERO], None),
            Op::Switch => self.push(Kind::Switch, ty, [a, ZERO, ZERO], None),
            op if op.effect() <= iloc::Effect::Traps => {
                self.compute(op, ty, a, if op.shape() == Shape::Binary { b } else { ZERO }, dst);
            }
            _ => self.push(Kind::Rare(Job::Execute), ty, [a, b, c], dst),
        }
    }

    /// Carr's `%vr1` on entry.
    fn stack_pointer(&mut self, dst: Option<Var>) {
        let frame_size = Value::Number(self.procedure.attributes.frame_size as i64);
        self.compute(Op::Sub, Ty::I32, self.header(header::EXTRA), frame_size, dst);
    }

    /// The last goes first, because the operation just before is likely to have computed it.
    fn pass(&mut self, arguments: &[Inst]) {
        for (position, argument) in arguments.iter().enumerate().rev() {
            self.narrow(argument.ty, self.value(argument.src[0], argument.imm), self.outgoing(position));
        }
    }

    fn outgoing(&self, position: usize) -> Var {
        self.variables.outgoing(header::SIZE + position as u32)
    }

    fn call(&mut self, call: &Inst, arguments: &'a [Inst], results: &'a [Inst]) {
        let module = self.context.module;
        if self.call_quickly(call, arguments, results).is_some() {
            return;
        }
        self.pass(arguments);
        if module.dialect.is_carr() {
            let frame_pointer = Some(self.variables.outgoing(header::EXTRA));
            match call.src[1] {
                Reg::NONE => self.stack_pointer(frame_pointer),
                reg => self.compute(Op::Copy, Ty::I64, self.value(reg, 0), ZERO, frame_pointer),
            }
        }
        match call.sym.kind() {
            SymKind::Procedure(callee) if !module.procedures[callee].attributes.variadic => {
                for (position, param) in module.procedures[callee].parameters().iter().enumerate() {
                    let slot = self.outgoing(position);
                    match arguments.get(position) {
                        Some(argument) if argument.ty == param.ty || param.ty.bytes() == 8 => {}
                        Some(_) => self.narrow(param.ty, Value::Var(slot), slot),
                        None => self.narrow(Ty::I64, ZERO, slot),
                    }
                }
                self.push(Kind::Call(callee), Ty::I64, [ZERO; 3], None);
            }
            _ => {
                let target = self.value(call.src[0], self.context.addresses.of(call.sym));
                self.push(Kind::Rare(Job::Call { arguments, results }), Ty::I64, [target, ZERO, ZERO], None);
            }
        }
    }

    /// Lowers a plain call of a library, if registers hold all that goes in and out.
    fn call_quickly(&mut self, call: &Inst, arguments: &[Inst], results: &[Inst]) -> Option<()> {
        let SymKind::Extern(index) = call.sym.kind() else { return None };
        let ty = match results {
            [result] if result.ty != Ty::F80 => result.ty,
            _ => return None,
        };
        if !self.context.real_memory || Special::called(&self.context.module.externs[index]).is_some() {
            return None;
        }
        for (argument, register) in arguments.iter().zip(convention::registers_of(arguments)?).rev() {
            self.narrow(argument.ty, self.value(argument.src[0], argument.imm), self.outgoing(register));
        }
        self.push(Kind::QuickCall(self.context.addresses.of(call.sym)), ty, [ZERO; 3], None);
        Some(())
    }

    fn leave(&mut self, results: &[Inst]) {
        let mut value = Value::Number(if self.context.module.dialect.is_carr() { -1 } else { 0 });
        if results.len() > 1 {
            self.pass(results);
            self.push(Kind::Rare(Job::Results(results.len())), Ty::I64, [ZERO; 3], None);
        }
        if let Some(first) = results.first() {
            value = Value::Var(self.variables.returned());
            self.narrow(first.ty, self.value(first.src[0], first.imm), self.variables.returned());
        }
        self.push(Kind::Return { results: results.len() as u32 }, Ty::I64, [value, ZERO, ZERO], None);
    }
}
