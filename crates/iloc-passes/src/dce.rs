//! Dead-code elimination.
//!
//! Source: Cytron et al., "Efficiently Computing Static Single Assignment Form" (1991), section 7.1, with the
//! rewriting of branches from *Engineering a Compiler*, section 10.2.
//!
//! Mark every operation with an effect, then what a marked operation reads, and the branches that decide whether it
//! runs. Sweep the rest; an unmarked branch becomes a jump to its nearest marked postdominator. Running forever is
//! an effect, so a loop goes only if it is proved to end or its source language says that it does.

use crate::View;
use iloc::{BlockId, Op, Procedure, Reg};
use iloc_analysis::{Dominators, Lists, LoopView, Loops, Memory, Ssa};

struct Marker<'a> {
    ssa: &'a Ssa,
    controllers: Lists<BlockId>,
    live: Vec<bool>,
    useful_blocks: Vec<bool>,
    pending: Vec<Reg>,
}

impl Marker<'_> {
    fn mark(&mut self, root: Reg) {
        if std::mem::replace(&mut self.live[root.index()], true) {
            return;
        }
        self.pending.push(root);
        while let Some(value) = self.pending.pop() {
            let block = self.ssa.block_of(value).index();
            // A phi is not code: its register gets the right value if the marked definitions run as they did.
            let is_new = self.ssa[value].op != Op::Phi && !std::mem::replace(&mut self.useful_blocks[block], true);
            let controllers = if is_new { self.controllers.of(block) } else { &[] };
            let branches = controllers.iter().map(|&controller| self.ssa.terminator(controller));
            for needed in self.ssa.inputs(value).iter().copied().filter(|input| input.is_some()).chain(branches) {
                if !std::mem::replace(&mut self.live[needed.index()], true) {
                    self.pending.push(needed);
                }
            }
        }
    }
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (cfg, dominators, ssa) = view.analyze(procedure, Memory::Ignored);
    let exits = cfg.exits(procedure);
    let postdominators = Dominators::post(procedure, &cfg, &exits);
    let mut marker = Marker {
        ssa: &ssa,
        controllers: postdominators.control_dependences(procedure, &cfg),
        live: vec![false; ssa.value_count()],
        useful_blocks: vec![false; cfg.block_count()],
        pending: Vec::with_capacity(64),
    };
    for value in ssa.values() {
        let node = &ssa[value];
        let has_effect = match node.op.is_terminator() {
            true => exits[ssa.block_of(value).index()],
            false => !node.is_expression() && node.op != Op::Phi,
        };
        if has_effect {
            marker.mark(value);
        }
    }
    let mut loops = None;
    for &block in cfg.order() {
        // A counter is tested on every trip, so the answer is the same from each latch.
        let mut is_counted = None;
        for pred in cfg.preds(block).iter().filter(|pred| cfg.retreats(pred.block, block)) {
            let latch = ssa.terminator(pred.block);
            if marker.live[latch.index()] || marker.useful_blocks[pred.block.index()] && ssa[latch].op == Op::Jump {
                continue;
            }
            let has_counter = || {
                let loops = loops.get_or_insert_with(|| Loops::new(&cfg, &dominators));
                let view = LoopView { procedure, cfg: &cfg, dominators: &dominators, loops };
                counts_to_an_end(view, &ssa, block, pred.block)
            };
            let must_end = dominators.dominates(block, pred.block)
                && (procedure.attributes.finite_loops || *is_counted.get_or_insert_with(has_counter));
            if !must_end {
                marker.mark(latch);
            }
        }
    }

    // The root, one past the blocks, has no entry; a branch just below it always decides between exits, and is live.
    let mut next_useful = vec![BlockId::NONE; cfg.block_count() + 1];
    let mut changed = false;
    for &block in &postdominators.preorder()[1..] {
        let onward = next_useful[postdominators.parent(block).index()];
        next_useful[block.index()] = if marker.useful_blocks[block.index()] { block } else { onward };
        let (mut values, count) = (ssa.insts_of(block), procedure[block].insts.len());
        procedure[block]
            .insts
            .retain(|inst| values.next().is_some_and(|value| marker.live[value.index()]) || inst.op.is_terminator());
        changed |= procedure[block].insts.len() < count;
        if !marker.live[ssa.terminator(block).index()] && procedure[block].terminator().op != Op::Jump {
            procedure.fold_branch(block, onward);
            changed = true;
        }
    }
    changed
}

/// Whether one of the tests between `header` and `latch` must leave their loop in the end.
fn counts_to_an_end(view: LoopView, ssa: &Ssa, header: BlockId, latch: BlockId) -> bool {
    let Some(id) = view.loops.innermost(header) else { return false };
    let above = std::iter::successors(Some(latch), |&block| (block != header).then(|| view.dominators.parent(block)));
    above.filter_map(|block| view.counter(ssa, id, block)).any(|counter| counter.is_finite(ssa))
}
