//! Cross-jumping.
//!
//! Source: Wulf et al., *The Design of an Optimizing Compiler* (1975), chapter 7.
//!
//! Where blocks that go to the same places end in the same operations, keep one copy of that tail, and lead the others
//! into it. Registers that live only within a tail need not have the same names. A block that is all tail goes, and
//! those before it may then match in turn.

use crate::clean::in_rounds;
use crate::{LargeMap, View};
use iloc::profile::Tag;
use iloc::{Block, BlockId, Edge, Flags, Inst, Op, Procedure, Reg};
use iloc_analysis::{Cfg, Lists, live_out};
use smallvec::SmallVec;

const ROUNDS: usize = 8;
/// A block is compared with this many of the others that end as it does, and this far back.
const MOST_RIVALS: usize = 48;
const LONGEST_TAIL: usize = 64;

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    in_rounds(procedure, view, ROUNDS, merge_tails)
}

fn merge_tails(procedure: &mut Procedure) -> bool {
    let live = live_out(procedure, &Cfg::new(procedure), |_| true);
    let mut groups: LargeMap<_, Vec<BlockId>> = LargeMap::default();
    for (id, block) in procedure.block_ids().zip(&procedure.blocks) {
        let last = block.insts.iter().rev().find(|inst| !matches!(inst.op, Op::Jump | Op::Arg));
        let key = (block.targets().collect::<SmallVec<[_; 2]>>(), &block.cases, last.map(without_registers));
        groups.entry(key).or_default().push(id);
    }
    let groups: Vec<Vec<BlockId>> = groups.into_values().filter(|group| group.len() > 1).collect();
    let mut merged = false;
    for mut group in groups {
        // The block that falls into its successor keeps its tail.
        group.sort_by_key(|&block| procedure[block].falls());
        while let Some(kept) = group.pop() {
            let rivals = group.iter().rev().take(MOST_RIVALS);
            let lengths: Vec<(BlockId, usize)> =
                rivals.map(|&other| (other, common_tail(procedure, &live, kept, other))).collect();
            let saving = |other: BlockId, length: usize| saving(&procedure[other], length);
            let total = |length: usize| -> i64 {
                let sharing = lengths.iter().filter(|&&(_, common)| common == length);
                sharing.map(|&(other, _)| saving(other, length).max(0)).sum()
            };
            let Some(length) = lengths.iter().map(|&(_, length)| length).filter(|&length| total(length) > 0).max()
            else {
                continue;
            };
            let sharing: Vec<BlockId> = lengths
                .iter()
                .filter(|&&(other, common)| common == length && saving(other, length) > 0)
                .map(|pair| pair.0)
                .collect();
            let tail = procedure.split_block(kept, procedure[kept].insts.len() - length);
            for &other in &sharing {
                // The profile cannot follow two decisions that become one.
                let is_counted = |block: &Block| {
                    block.succs.iter().any(|edge| edge.tag != Tag::NONE)
                        || block.insts.iter().any(|inst| inst.op == Op::Call && inst.imm != 0)
                };
                if is_counted(&procedure[other]) || is_counted(&procedure[tail]) {
                    procedure.clear_profile();
                }
                let block = &mut procedure[other];
                block.insts.splice(block.insts.len() - length.., [Inst::jump()]);
                (block.succs, block.cases) = ([Edge::to(tail)].into_iter().collect(), Box::default());
            }
            group.retain(|block| !sharing.contains(block));
            merged = true;
        }
    }
    merged
}

fn without_registers(inst: &Inst) -> Inst {
    let mut bare = Inst { dst: Reg::NONE, imm: if inst.op == Op::Call { 0 } else { inst.imm }, ..*inst };
    bare.flags.set(Flags::FREE, false);
    bare.map_uses(|_| Reg(0));
    bare
}

/// The operations saved if the last `length` instructions of `block` become a jump.
fn saving(block: &Block, length: usize) -> i64 {
    let removed = block.insts[block.insts.len() - length..].iter().filter(|inst| inst.is_written()).count();
    removed as i64 - i64::from(length < block.insts.len())
}

/// How many instructions at the end of `one` do the same as those of `other`.
fn common_tail(procedure: &Procedure, live: &Lists<Reg>, one: BlockId, other: BlockId) -> usize {
    let is_live = |reg: Reg| live.of(one.index()).binary_search(&reg).is_ok();
    let (mine, theirs) = (&procedure[one].insts, &procedure[other].insts);
    // The registers that the tails so far read, in pairs.
    let mut read: SmallVec<[(Reg, Reg); 16]> = SmallVec::new();
    let mut longest = 0;
    for (length, (a, b)) in (1..=LONGEST_TAIL).zip(mine.iter().rev().zip(theirs.iter().rev())) {
        if without_registers(a) != without_registers(b)
            || matches!(a.op, Op::Param | Op::FramePointer | Op::StackPointer)
        {
            break;
        }
        let is_later_written =
            |insts: &[Inst], reg: Reg| insts[insts.len() + 1 - length..].iter().any(|inst| inst.dst == reg);
        let escapes = |insts: &[Inst], reg: Reg| is_live(reg) && !is_later_written(insts, reg);
        let results_agree = (a.dst == b.dst && escapes(mine, a.dst) == escapes(theirs, b.dst))
            || !escapes(mine, a.dst) && !escapes(theirs, b.dst);
        if !results_agree || read.iter().any(|&(x, y)| (x == a.dst) != (y == b.dst)) {
            break;
        }
        read.retain(|pair| pair.0 != a.dst);
        read.extend(a.uses().zip(b.uses()));
        // A call stays whole.
        let is_boundary = |insts: &[Inst]| {
            a.op != Op::Result && insts[..insts.len() - length].last().is_none_or(|inst| inst.op != Op::Arg)
        };
        if read.iter().all(|(x, y)| x == y) && is_boundary(mine) && is_boundary(theirs) {
            longest = length;
        }
    }
    longest
}
