//! The call graph, and what stands for a call once it is gone.

use iloc::{Dialect, Inst, Module, Op, Procedure, Reg, SymKind};
use iloc_analysis::{Cfg, live_in};

/// The procedure of the module that `inst` calls by name.
pub fn callee(inst: &Inst) -> Option<usize> {
    if let (Op::Call, SymKind::Procedure(index)) = (inst.op, inst.sym.kind()) { Some(index) } else { None }
}

/// Gives `receiver`, a parameter or result, the value in `from`.
pub fn narrowed(dialect: Dialect, from: Reg, receiver: &Inst) -> Inst {
    if dialect != Dialect::Native || receiver.ty.bytes() == 8 {
        Inst::copy(from, receiver.dst)
    } else {
        Inst::unary(Op::Extend, receiver.ty.as_integer(), from, receiver.dst)
    }
}

/// Clears the registers that the procedure may read before it writes them, as a call does.
pub fn clearing(procedure: &Procedure, cfg: &Cfg) -> Vec<Inst> {
    live_in(procedure, cfg, |_| true).of(0).iter().map(|&reg| Inst::constant(0, reg)).collect()
}

pub struct CallGraph {
    /// By procedure: how many calls name it.
    pub sites: Vec<u32>,
    /// By procedure: whether those are all the ways in which it can be called.
    pub is_private: Vec<bool>,
    /// By procedure: whether it can be on the stack more than once.
    pub may_recur: Vec<bool>,
    /// Callees before their callers, but for recursion.
    pub bottom_up: Vec<usize>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let (count, main) = (module.procedures.len(), module.find("main"));
        let address_taken = module.address_taken();
        let mut graph = CallGraph {
            sites: vec![0; count],
            is_private: (0..count)
                .map(|index| main.is_some_and(|main| main != index) && !address_taken[index])
                .collect(),
            may_recur: vec![true; count],
            bottom_up: Vec::with_capacity(count),
        };
        let insts = module.procedures.iter().flat_map(Procedure::insts);
        insts.filter_map(callee).for_each(|called| graph.sites[called] += 1);
        let mut seen = vec![false; count];
        let callees = |index: usize| module.procedures[index].insts().filter_map(callee);
        for root in 0..count {
            let mut path = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then(|| (root, callees(root))));
            while let Some((index, rest)) = path.last_mut() {
                if let Some(next) = rest.find(|&next| !std::mem::replace(&mut seen[next], true)) {
                    path.push((next, callees(next)));
                    continue;
                }
                let is_direct =
                    module.procedures[*index].insts().all(|inst| inst.op != Op::Call || inst.src[0].is_none());
                graph.may_recur[*index] = !is_direct || callees(*index).any(|next| graph.may_recur[next]);
                graph.bottom_up.push(*index);
                path.pop();
            }
        }
        // Nor can one that is reached only from `main`, by calls that do not recur.
        let mut unseen = graph.sites.clone();
        for &index in graph.bottom_up.iter().rev() {
            if unseen[index] == 0 && (graph.is_private[index] || Some(index) == main) {
                graph.may_recur[index] = false;
                callees(index).for_each(|next| unseen[next] -= 1);
            }
        }
        graph
    }
}
