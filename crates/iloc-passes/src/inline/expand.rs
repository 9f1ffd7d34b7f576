//! Replacing calls by their callees' code.

use crate::calls::{clearing, narrowed};
use crate::emit::Emitter;
use iloc::{BlockId, Dialect, Edge, Flags, Inst, Local, Module, Name, Op, Procedure, Reg, Sym, SymKind, Ty, calls};
use iloc_analysis::{Cfg, Operand};

/// A callee that takes a larger parameter by value, in bytes, stays.
const LARGEST_BY_VALUE: u64 = 256;

pub struct Site {
    pub block: BlockId,
    pub index: usize,
    pub callee: usize,
    /// For each call of the caller.
    pub frequency: f64,
}

/// Whether a value passed as `given` arrives whole as `taken`.
fn agree(given: &Inst, taken: &Inst) -> bool {
    let is_plain = |ty: Ty| ty <= Ty::U8;
    (given.ty, given.imm) == (taken.ty, taken.imm)
        || is_plain(given.ty) && is_plain(taken.ty) && given.ty.bytes() >= taken.ty.bytes()
}

/// What the calls of a procedure need to know of it, found once for them all.
pub struct Callee {
    pub size: u64,
    /// The bytes of its locals, and of the parameters that it gets by value.
    pub stack: u64,
    parameters: Vec<Inst>,
    /// The `Arg`s of the return that has fewest, unless it never returns.
    returned: Option<Vec<Inst>>,
    can_move: bool,
}

impl Callee {
    pub fn of(procedure: &Procedure) -> Callee {
        let (parameters, attributes) = (procedure.parameters().to_vec(), procedure.attributes);
        let reached = procedure.reachable_blocks();
        let blocks = || procedure.blocks.iter().zip(&reached).filter(|(_, reached)| **reached).map(|(block, _)| block);
        let returns = blocks().filter(|block| block.terminator().op == Op::Return);
        let returned = returns.map(|block| &block.insts[calls::arguments(&block.insts, block.insts.len() - 1)]);
        let is_movable = |inst: &Inst| match inst.op {
            Op::Alloca | Op::StackSave | Op::StackRestore | Op::VaStart | Op::End => false,
            // In Carr's machine, the next frame would start at another address.
            Op::Call => attributes.frame_size == 0,
            _ => true,
        };
        let copied = parameters.iter().map(|parameter| parameter.imm as u64);
        Callee {
            size: procedure.size(),
            stack: procedure.locals.iter().map(|local| local.size).chain(copied.clone()).fold(0, u64::saturating_add),
            returned: returned.min_by_key(|values| values.len()).map(<[Inst]>::to_vec),
            can_move: !attributes.frozen
                && !attributes.variadic
                && copied.max() <= Some(LARGEST_BY_VALUE)
                && blocks().flat_map(|block| &block.insts).all(is_movable),
            parameters,
        }
    }

    pub fn can_replace(&self, dialect: Dialect, caller: &Procedure, site: &Site) -> bool {
        let insts = &caller[site.block].insts;
        let arguments = &insts[calls::arguments(insts, site.index)];
        let results = &insts[calls::results(insts, site.index)];
        let passes = |given: &[Inst], taken: &[Inst]| {
            given.len() >= taken.len()
                && given.iter().zip(taken).all(|(given, taken)| dialect.is_carr() || agree(given, taken))
        };
        self.can_move
            && arguments.len() == self.parameters.len()
            && passes(arguments, &self.parameters)
            && self.returned.as_ref().is_none_or(|returned| passes(returned, results))
    }
}

/// `sites` are in the order of the text.
pub fn all(module: &Module, caller: &mut Procedure, sites: &[Site]) {
    let inherited = sites.iter().flat_map(|site| module.procedures[site.callee].callees.iter());
    let mut order = Vec::new();
    let mut by_block = sites.chunk_by(|one, other| one.block == other.block).peekable();
    for block in caller.block_ids() {
        let sites = by_block.next_if(|sites| sites[0].block == block).unwrap_or_default();
        // Cut from the end, so that no instruction moves twice.
        let cut = |site: &Site| caller.split_block(block, calls::results(&caller[block].insts, site.index).end);
        let rests: Vec<BlockId> = sites.iter().rev().map(cut).collect();
        order.push(block);
        let mut head = block;
        for (site, &rest) in sites.iter().zip(rests.iter().rev()) {
            let first_new = caller.blocks.len();
            expand(module.dialect, caller, head, &module.procedures[site.callee]);
            order.extend((first_new..caller.blocks.len()).map(BlockId::new).chain([rest]));
            head = rest;
        }
    }
    caller.lay_out(&order);
    caller.callees = caller.callees.iter().chain(inherited).collect();
}

/// Replaces the call just before the jump that ends `block` by new blocks, which return to where that jump goes.
fn expand(dialect: Dialect, caller: &mut Procedure, block: BlockId, callee: &Procedure) {
    let (insts, rest) = (&caller[block].insts, caller[block].succs[0].to);
    let index = insts.iter().rposition(|inst| inst.op == Op::Call).expect("the block was cut after a call");
    let (arguments, results) = (calls::arguments(insts, index), calls::results(insts, index));
    let (start, end) = (arguments.start, results.end);
    let (arguments, results) = (insts[arguments].to_vec(), insts[results].to_vec());

    caller[block].insts.drain(start..end);

    let mut body = callee.clone();
    body.clear_profile();
    body.remove_unreachable_blocks();
    let cfg = Cfg::new(&body);
    if cfg.has_cycle() {
        caller.attributes.finite_loops &= callee.attributes.finite_loops;
    }
    let (first_reg, first_local, first_block) = (caller.reg_count, caller.locals.len(), caller.blocks.len() as u32);
    let moved = |reg: Reg| if reg.is_some() { Reg(reg.0 + first_reg) } else { reg };
    let cleared = clearing(&body, &cfg).into_iter().map(|inst| Inst { dst: moved(inst.dst), ..inst });
    caller.reg_count += body.reg_count;
    caller.locals.extend(body.locals.iter().map(|local| Local { name: Name::Anonymous, ..*local }));
    for inst in body.insts_mut() {
        (inst.src, inst.dst) = (inst.src.map(moved), moved(inst.dst));
        if let SymKind::Local(local) = inst.sym.kind() {
            inst.sym = Sym::local(first_local + local);
        }
    }
    let entry = &mut body.blocks[0].insts;
    let received: Vec<Inst> = entry.drain(..calls::parameters(entry).end).collect();
    let prologue = receive(dialect, caller, callee, &received, &arguments);
    caller[block].append(cleared.chain(prologue));
    caller[block].succs[0].to = BlockId(first_block);
    for mut copy in body.blocks {
        (copy.label, copy.tags) = Default::default();
        copy.succs.iter_mut().for_each(|edge| edge.to.0 += first_block);
        if copy.terminator().op == Op::Return {
            let values = copy.insts.split_off(calls::arguments(&copy.insts, copy.insts.len() - 1).start);
            copy.insts
                .extend(values.iter().zip(&results).map(|(value, result)| narrowed(dialect, value.src[0], result)));
            copy.insts.push(Inst::jump());
            copy.succs.push(Edge::to(rest));
        } else if copy.terminator().op == Op::Jump {
            copy.terminator_mut().flags.set(Flags::FREE, true);
        }
        caller.push_block(copy);
    }
}

/// What stands for the instructions that open the callee.
fn receive(
    dialect: Dialect,
    caller: &mut Procedure,
    callee: &Procedure,
    received: &[Inst],
    arguments: &[Inst],
) -> Vec<Inst> {
    let (pointers, parameters) = received.split_at(received.len() - arguments.len());
    let mut code = Vec::new();
    if let [frame, stack] = pointers {
        let own = caller.blocks[0].insts[1].dst;
        let mut emitter = Emitter::new(caller, dialect);
        let lowered = emitter.binary(Op::Sub, Ty::I32, own, Operand::Const(callee.attributes.frame_size.into()));
        code = emitter.finish();
        code.extend([Inst::copy(own, frame.dst), Inst::copy(lowered, stack.dst)]);
    }
    for (argument, parameter) in arguments.iter().zip(parameters) {
        if parameter.ty == Ty::Block {
            code.push(Inst::address(Sym::local(caller.locals.len()), 0, parameter.dst));
            caller.locals.push(Local {
                size: parameter.imm as u64,
                align: if parameter.imm % 16 == 0 { 1 << parameter.imm.trailing_zeros().min(8) } else { 8 },
                name: Name::Anonymous,
            });
            let copy = Inst::binary(Op::MemCopy, Ty::I64, parameter.dst, argument.src[0], Reg::NONE);
            code.push(Inst { imm: parameter.imm, ..copy });
        } else {
            code.push(narrowed(dialect, argument.src[0], parameter));
        }
    }
    code
}
