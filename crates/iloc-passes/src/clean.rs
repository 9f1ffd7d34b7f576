//! Elimination of useless control flow.
//!
//! Source: Cooper and Torczon, *Engineering a Compiler*, section 10.2 (Shillner and Lu's Clean).
//!
//! Four rules, until none applies: fold a branch whose targets agree; bypass an empty block; merge a block with
//! a successor that has no other predecessor; and replace a jump to a lone branch or return by a copy of it.

use crate::View;
use iloc::{Block, Flags, Op, Procedure};

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let mut changed = remove_idle_operations(procedure);
    loop {
        while bypass_and_fold(procedure) | merge(procedure) {
            changed = true;
        }
        // Which jumps are written depends on the layout as it is now.
        if changed {
            remove_idle_operations(procedure);
            procedure.canonicalize(view.dialect);
        }
        if !hoist_branches(procedure) {
            return changed;
        }
        procedure.settle_counts();
        changed = true;
    }
}

/// Deletes `nop`s, and jumps to the next block.
pub fn remove_idle_operations(procedure: &mut Procedure) -> bool {
    let mut changed = false;
    for (index, block) in procedure.blocks.iter_mut().enumerate() {
        if block.insts.iter().any(|inst| inst.op == Op::Nop) {
            block.insts.retain(|inst| inst.op != Op::Nop);
            changed = true;
        }
        if block.terminator().op == Op::Jump && block.succs[0].to.index() == index + 1 && !block.falls() {
            block.terminator_mut().flags.set(Flags::FREE, true);
            changed = true;
        }
    }
    changed
}

fn is_empty(block: &Block) -> bool {
    block.insts[0].op == Op::Jump
}

/// Repeats `round` while it changes the graph, at most `most` times, and tidies up after each. Returns whether any did.
pub fn in_rounds(
    procedure: &mut Procedure,
    view: View,
    most: usize,
    mut round: impl FnMut(&mut Procedure) -> bool,
) -> bool {
    let mut rounds = 0;
    while rounds < most && round(procedure) {
        bypass_and_fold(procedure);
        procedure.remove_unreachable_blocks();
        procedure.canonicalize(view.dialect);
        rounds += 1;
    }
    rounds > 0
}

/// Leads edges past empty blocks, and folds the branches whose targets agree.
pub fn bypass_and_fold(procedure: &mut Procedure) -> bool {
    let mut changed = false;
    // Backward, a chain of forward jumps and nested empty diamonds collapse in one sweep.
    for block in procedure.block_ids().rev() {
        for slot in 0..procedure[block].succs.len() {
            let target = procedure[block].succs[slot].to;
            if target != block && is_empty(&procedure[target]) && procedure[target].succs[0].to != target {
                procedure[block].succs[slot].to = procedure[target].succs[0].to;
                changed = true;
            }
        }
        if let [first, rest @ ..] = &procedure[block].succs[..]
            && procedure[block].terminator().op != Op::Jump
            && rest.iter().all(|edge| edge.to == first.to)
        {
            procedure.fold_branch(block, first.to);
            changed = true;
        }
    }
    changed
}

fn merge(procedure: &mut Procedure) -> bool {
    let mut changed = procedure.remove_unreachable_blocks();
    let mut entrances = vec![0u32; procedure.blocks.len()];
    procedure.blocks.iter().flat_map(Block::targets).for_each(|target| entrances[target.index()] += 1);
    let last = procedure.blocks.len() - 1;
    for block in procedure.block_ids() {
        while procedure[block].terminator().op == Op::Jump {
            let target = procedure[block].succs[0].to;
            // The block that runs off the end has to stay last.
            let is_anchored = procedure[target].terminator().op == Op::End && block.index() + 1 != last;
            if entrances[target.index()] != 1 || target == block || is_anchored {
                break;
            }
            procedure.merge_successor_into(block);
            changed = true;
        }
    }
    changed
}

fn hoist_branches(procedure: &mut Procedure) -> bool {
    let mut changed = false;
    for block in procedure.block_ids() {
        // An empty block that survives to here is there because its dialect's branch has to fall into something.
        if procedure[block].terminator().op == Op::Jump && !procedure[block].falls() && !is_empty(&procedure[block]) {
            let target = &procedure[procedure[block].succs[0].to];
            let first = target.insts.iter().find(|inst| inst.op != Op::Arg).map(|inst| inst.op);
            if matches!(first, Some(Op::Branch | Op::Return | Op::Halt)) {
                procedure.copy_successor_into(block);
                changed = true;
            }
        }
    }
    changed
}
