//! Fortran's internal procedures, passed as arguments.
//!
//! Native code writes a few instructions on the stack, which add the host's variables to each call. ILOC cannot make
//! code, so each such procedure gets a pool of ready-made ones: the `k`th passes the `k`th word of a static array,
//! and belongs to the host's `k`th nested activation.

use super::Lowering;
use super::words::{Held, Word};
use crate::ir::{Type, Value};
use crate::link::Linker;
use anyhow::{Context, Result, bail};
use iloc::{Block, Data, Dialect, Inst, Op, Procedure, Reg, Relocation, Sym, SymKind, Ty};

/// The most activations of one host whose internal procedures can be called.
const POOL_SIZE: u64 = 32;

/// The host's counter of activations, and its value on entry.
#[derive(Clone, Copy)]
pub struct Activation {
    counter: Word,
    depth: Word,
}

pub struct Pool {
    /// The index of the internal procedure.
    target: usize,
    /// The index of the data that lists the trampolines.
    table: usize,
    chains: Sym,
}

impl Lowering<'_, '_> {
    fn add_words(&mut self, purpose: &str, count: u64) -> Sym {
        let name = format!("{}.{purpose}", self.procedure.name);
        self.linker.add_data(Data { name, size: 8 * count, align: 8, ..Data::default() })
    }

    pub fn claim_trampolines(&mut self) {
        let mut instructions = self.function.blocks.iter().flat_map(|block| &block.instructions);
        if instructions.any(|call| super::intrinsics::called(self.unit, call) == Some("init.trampoline")) {
            let counter = Word::Address(self.add_words("activations", 1), 0);
            let depth = self.op(Op::Load, Ty::I64, &[counter]);
            let deeper = self.tidy(Op::Add, depth, Word::number(1));
            self.store_word(Inst::new(Op::Store, Ty::I64), counter, deeper);
            self.activation = Some(Activation { counter, depth });
        }
    }

    pub fn release_trampolines(&mut self) {
        if let Some(Activation { counter, depth }) = self.activation {
            self.store_word(Inst::new(Op::Store, Ty::I64), counter, depth);
        }
    }

    /// Leaves at `place` the address of a procedure that calls `target` with `chain` as one more argument.
    pub fn fill_trampoline(&mut self, place: &Held, target: Value, chain: &Held) -> Result<()> {
        let last = self.defined_function(target).and_then(|function| function.parameters.last());
        let takes_chain =
            last.is_some_and(|&(_, ty, passing)| ty == Type::POINTER && passing.nest && passing.by_value.is_none());
        let (true, Word::Address(sym, 0)) = (takes_chain, self.word(target, Type::POINTER)?) else {
            bail!("a trampoline must be for a function whose last parameter is `nest`");
        };
        let SymKind::Procedure(target) = sym.kind() else { bail!("a trampoline must be for a function") };
        let depth = self.activation.context("`llvm.init.trampoline` has no type suffixes")?.depth;
        let pool = match self.linker.trampolines.iter().find(|pool| pool.target == target) {
            Some(pool) => (pool.table, pool.chains),
            None => {
                let (table, chains) = (self.linker.module.data.len(), Sym::data(self.linker.module.data.len() + 1));
                self.add_words("trampolines", POOL_SIZE + 1);
                self.add_words("chains", POOL_SIZE + 1);
                self.linker.trampolines.push(Pool { target, table, chains });
                (table, chains)
            }
        };
        let index = self.tidy(Op::MinU, depth, Word::number(POOL_SIZE as i64));
        let offset = self.tidy(Op::Mult, index, Word::number(8));
        let [entry, slot] =
            [Sym::data(pool.0), pool.1].map(|array| self.tidy(Op::Add, Word::Address(array, 0), offset));
        self.store_word(Inst::new(Op::Store, Ty::I64), slot, self.pointer(chain)?);
        let trampoline = self.op(Op::Load, Ty::I64, &[entry]);
        self.store_word(Inst::new(Op::Store, Ty::I64), self.pointer(place)?, trampoline);
        Ok(())
    }
}

/// Fills the pools, once the procedures that they call are lowered. The entry past the last one faults.
pub fn add_procedures(linker: &mut Linker) {
    for pool in std::mem::take(&mut linker.trampolines) {
        for index in 0..=POOL_SIZE {
            let target = &linker.module.procedures[pool.target];
            let mut procedure = Procedure::new(&format!("{}.trampoline", target.name));
            if index < POOL_SIZE {
                forward(&mut procedure, target, Sym::procedure(pool.target), pool.chains, 8 * index as i64);
            } else {
                procedure.name = format!("{}.passed.from.over.{POOL_SIZE}.nested.calls", target.name).into();
                procedure.push_block(super::unreachable_block());
            }
            procedure.canonicalize(Dialect::Native);
            let entry = Relocation { offset: 8 * index, target: linker.add_procedure(procedure), addend: 0 };
            linker.module.data[pool.table].relocations.push(entry);
        }
        linker.module.data[pool.table].constant = true;
    }
}

fn forward(procedure: &mut Procedure, target: &Procedure, sym: Sym, chains: Sym, offset: i64) {
    let parameters: Vec<Inst> =
        target.parameters().iter().map(|&inst| Inst { dst: procedure.new_reg(), ..inst }).collect();
    let Some((chain, visible)) = parameters.split_last() else { return };
    let results: Vec<Inst> =
        target.results.iter().map(|&ty| Inst::unary(Op::Result, ty, Reg::NONE, procedure.new_reg())).collect();
    let pass_on =
        |received: &Inst| Inst { imm: received.imm, ..Inst::unary(Op::Arg, received.ty, received.dst, Reg::NONE) };
    let slot = procedure.new_reg();
    let mut code = visible.to_vec();
    code.extend([Inst::address(chains, offset, slot), Inst::unary(Op::Load, Ty::I64, slot, chain.dst)]);
    code.extend(parameters.iter().map(pass_on));
    code.push(Inst { sym, ..Inst::new(Op::Call, Ty::I64) });
    code.extend(results.iter().copied().chain(results.iter().map(pass_on)));
    code.push(Inst::new(Op::Return, Ty::I64));
    procedure.results.clone_from(&target.results);
    procedure.push_block(Block::new(code, []));
}
