//! Phis, which become copies on the edges that enter them.
//!
//! Source: Briggs et al., "Practical Improvements to the Construction and Destruction of Static Single Assignment
//! Form" (1998). Each edge from a branch gets a block of its own, so no copy is lost, and an edge's copies happen as
//! if at once, so swaps work. The source had no such copies, so those that can be coalesced are.

use super::Lowering;
use super::words::Word;
use anyhow::Result;
use iloc::{Block, BlockId, Flags, Inst, Op, Procedure, Reg};
use iloc_analysis::{Cfg, Loops, live_out};
use rustc_hash::FxHashMap;

/// A block that only holds the copies of an edge from a branch.
pub struct EdgeBlock {
    block: BlockId,
    from: BlockId,
    to: BlockId,
}

impl Lowering<'_, '_> {
    pub fn create_phis(&mut self, order: &[u32]) -> Result<()> {
        for &block in order {
            for phi in self.function.blocks[block as usize].phis() {
                let Some(local) = phi.result.filter(|&local| self.uses[local as usize].count > 0) else { continue };
                self.values[local as usize] = Some(self.create_variable(local, phi.ty)?);
                for (&from, &value) in phi.blocks.iter().zip(&phi.operands) {
                    let inputs = self.phi_inputs.entry((from, block)).or_default();
                    // A switch with several cases for one block is listed once for each.
                    if inputs.last().is_none_or(|&(last, _)| last != local) {
                        inputs.push((local, value));
                    }
                }
            }
        }
        Ok(())
    }

    /// Emits the copies for the edge from the current block to `to`.
    pub fn feed_phis(&mut self, to: u32) -> Result<()> {
        let mut moves = Vec::new();
        for (phi, value) in self.phi_inputs.remove(&(self.block, to)).unwrap_or_default() {
            let (homes, held) = (self.variables[&phi].homes.clone(), self.held(value)?);
            moves.extend(self.moves_into(&homes, &held.words));
        }
        let start = self.code.len();
        self.move_in_parallel(moves);
        for copy in self.code[start..].iter_mut().filter(|inst| inst.op == Op::Copy) {
            copy.flags.set(Flags::FREE, copy.src[0].0 >= self.variable_registers && !self.procedure.attributes.frozen);
        }
        Ok(())
    }

    /// Where a branch from the current block goes to reach `to`.
    pub fn edge(&mut self, to: u32) -> Result<BlockId> {
        if self.phi_inputs.contains_key(&(self.block, to)) {
            let suspended = std::mem::take(&mut self.code);
            self.feed_phis(to)?;
            self.code.push(Inst::jump());
            let copies = Block::new(std::mem::replace(&mut self.code, suspended), [BlockId(to)]);
            let block = self.procedure.insert_block_after(BlockId(self.block), copies);
            self.edges.insert(to, block);
            self.edge_blocks.push(EdgeBlock { block, from: BlockId(self.block), to: BlockId(to) });
        }
        Ok(self.edges.get(&to).copied().unwrap_or(BlockId(to)))
    }

    /// Makes assignments as if all at once: each waits until nothing needs its register, and a cycle is broken with
    /// a temporary.
    pub fn move_in_parallel(&mut self, moves: Vec<(Reg, Word)>) {
        if let [(to, word)] = moves[..] {
            return self.assign(word, to);
        }
        let mut sources: FxHashMap<Reg, Reg> = FxHashMap::default();
        let mut readers: FxHashMap<Reg, u32> = FxHashMap::default();
        for &(to, word) in &moves {
            if let Word::Reg(from, _) = word
                && from != to
            {
                sources.insert(to, from);
                *readers.entry(from).or_default() += 1;
            }
        }
        for &(mut to, _) in &moves {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                self.code.push(Inst::copy(from, to));
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        for &(first, _) in &moves {
            if sources.contains_key(&first) {
                let (saved, mut to) = (self.procedure.new_reg(), first);
                self.code.push(Inst::copy(first, saved));
                while let Some(from) = sources.remove(&to) {
                    self.code.push(Inst::copy(if from == first { saved } else { from }, to));
                    to = from;
                }
            }
        }
        for (to, word) in moves.into_iter().filter(|(_, word)| !matches!(word, Word::Reg(..))) {
            self.assign(word, to);
        }
    }
}

/// Coalesces the copies, and then finds the cheapest place for those that are left on a branch's edge.
pub fn place_copies(procedure: &mut Procedure, edges: &[EdgeBlock]) {
    iloc_passes::coalesce::marked_copies(procedure);
    let mut forward: Vec<BlockId> = procedure.block_ids().collect();
    let mut is_fallen_into = vec![false; forward.len() + 1];
    for (index, block) in procedure.blocks.iter().enumerate() {
        is_fallen_into[index + 1] = block.succs.len() == 1 && block.succs[0].to.index() == index + 1;
    }
    // A back edge runs more often than the fall that it displaces.
    let (back, onward): (Vec<&EdgeBlock>, _) = edges.iter().partition(|edge| edge.to <= edge.from);
    let mut has_copies_before = vec![false; forward.len()];
    let mut unplaced = Vec::new();
    for edge in back.into_iter().chain(onward) {
        let to = edge.to.index();
        if procedure[edge.block].insts.len() == 1 {
            forward[edge.block.index()] = edge.to;
        } else if !has_copies_before[to] && (edge.to <= edge.from || !is_fallen_into[to]) {
            has_copies_before[to] = true;
            forward[edge.block.index()] = procedure.insert_block_before(edge.to, procedure[edge.block].clone());
        } else if procedure[edge.block].insts.len() == 2 && procedure[edge.from].targets().any(|to| to == edge.block) {
            unplaced.push(edge);
        }
    }
    for edge in hoist(procedure, unplaced) {
        forward[edge.block.index()] = edge.to;
    }
    procedure.blocks.iter_mut().flat_map(|block| &mut block.succs).for_each(|edge| edge.to = forward[edge.to.index()]);
}

/// Moves an edge's one copy above its two-way branch, where that harms neither the other edge nor a loop. Returns the
/// edges emptied.
fn hoist<'e>(procedure: &mut Procedure, mut edges: Vec<&'e EdgeBlock>) -> Vec<&'e EdgeBlock> {
    if edges.is_empty() {
        return edges;
    }
    edges.sort_by_key(|edge| edge.from);
    edges.dedup_by_key(|edge| edge.from);
    let mut is_written = vec![false; procedure.reg_count as usize];
    edges.iter().for_each(|edge| is_written[procedure[edge.block].insts[0].dst.index()] = true);
    let cfg = Cfg::new(procedure);
    let loops = Loops::of(&cfg);
    let live = live_out(procedure, &cfg, |reg| is_written[reg.index()]);
    edges.retain(|edge| {
        let (copy, branch) = (procedure[edge.block].insts[0], *procedure[edge.from].terminator());
        let is_safe = branch.op == Op::Branch
            && cfg.preds(edge.block).len() == 1
            && !branch.src.contains(&copy.dst)
            && !live.of(edge.from.index()).contains(&copy.dst)
            && loops.depth(edge.from) <= loops.depth(edge.to);
        if is_safe {
            procedure[edge.from].append([copy]);
        }
        is_safe
    });
    edges
}
