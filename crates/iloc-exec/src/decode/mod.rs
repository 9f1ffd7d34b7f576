//! Turning a procedure into threaded code, the first time that it is called.

mod emit;
mod fuse;
mod lower;
mod operation;
mod variables;

pub use operation::{Job, Place};

use crate::engine::{Cell, Operand};
use crate::layout::Addresses;
use iloc::{Inst, Module, Op, Procedure};
use iloc_analysis::Unfolding;
use variables::Variables;

/// What the code of every procedure depends on.
pub struct Context<'a, 'c> {
    pub module: &'a Module,
    pub addresses: &'c Addresses,
    pub real_memory: bool,
    /// Every instruction stops for tracing and checking.
    pub observes: bool,
}

/// A procedure, ready to run.
#[derive(Default)]
pub struct Code<'a> {
    pub cells: Vec<Cell>,
    /// By cell.
    pub origins: Vec<Origin>,
    pub rare: Vec<Rare<'a>>,
    /// By register. All have one if the code is observed.
    pub slots: Vec<Option<u32>>,
    /// The slots of its frame, and those together with what it writes of the next.
    pub frame_size: u32,
    pub extent: u32,
    /// The first slot after the parameters.
    pub first_cleared: u32,
    pub locals_size: i64,
    pub locals_align: i64,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub place: Place,
    /// The operations begun but not yet counted, should the cell fault.
    pub uncharged: u32,
}

/// Work for the machine, outside threaded code.
#[derive(Clone, Copy)]
pub struct Rare<'a> {
    pub job: Job<'a>,
    pub inst: &'a Inst,
    pub operands: [Operand; 3],
    pub dst: u32,
}

/// Too large for any stack, and small enough to add up.
const OVERSIZED: u64 = 1 << 40;

/// Decodes `procedure`; with an `unfolding`, into code that profiles.
pub fn decode<'a>(context: &Context<'a, '_>, procedure: &'a Procedure, unfolding: Option<&Unfolding>) -> Code<'a> {
    // A second return from `setjmp` enters a trace in the middle, with whatever the registers hold by then.
    let returns_twice = |inst: &Inst| inst.op == Op::Call && context.addresses.returns_twice(inst.sym);
    let literal = context.observes || procedure.insts().any(returns_twice);
    let variables = Variables::new(procedure, literal);

    let (mut size, mut align) = (0u64, 16);
    let place_local = |local: &iloc::Local| {
        let offset = size.next_multiple_of(local.align.max(1) as u64);
        (size, align) = (offset.saturating_add(local.size).min(OVERSIZED), align.max(local.align));
        offset as i64
    };
    let local_offsets: Vec<i64> = procedure.locals.iter().map(place_local).collect();

    let traces = lower::Lowering::new(context, procedure, &variables, &local_offsets, !literal).traces(unfolding);
    let code = emit::Emitter::new(procedure, &variables, context.real_memory, unfolding.is_some()).emit(&traces);
    Code {
        first_cleared: variables.cleared.start,
        slots: variables.into_slots(),
        locals_size: size as i64,
        locals_align: align as i64,
        ..code
    }
}
