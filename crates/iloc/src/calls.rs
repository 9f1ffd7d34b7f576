//! The parts of a call, a return and a procedure's heading, which are instructions of their own.

use crate::{Inst, Op, Procedure};
use std::ops::Range;

/// Where the arguments of the call or return at `index` are.
#[inline]
pub fn arguments(insts: &[Inst], index: usize) -> Range<usize> {
    index - insts[..index].iter().rev().take_while(|inst| inst.op == Op::Arg).count()..index
}

/// Where the results of the call at `index` are.
#[inline]
pub fn results(insts: &[Inst], index: usize) -> Range<usize> {
    index + 1..index + 1 + insts[index + 1..].iter().take_while(|inst| inst.op == Op::Result).count()
}

/// Where the parameters of an entry block are.
#[inline]
pub fn parameters(insts: &[Inst]) -> Range<usize> {
    let received = insts.iter().take_while(|inst| inst.op.receives()).count();
    insts[..received].iter().take_while(|inst| inst.op != Op::Param).count()..received
}

impl Procedure {
    #[inline]
    pub fn parameters(&self) -> &[Inst] {
        let entry = &self.blocks[0].insts;
        &entry[parameters(entry)]
    }
}
