//! The automaton that a profiler follows: a procedure's decisions, unfolded by context.
//!
//! A *node* is the next decision that a frame will make, in a context: the iteration of each enclosing loop, up to a
//! cap, and the outcomes just before. A *step* is one way out of a node. Nodes are named by their first step, so a
//! block that decides for its edge in `slot` does only `count[node + slot] += 1; node = next[node + slot]`.
//!
//! The contexts settle which later copies of a branch can be counted exactly (see [`iloc::profile`]). Merging
//! contexts is always sound, so a procedure that outgrows its budget goes on with coarser ones.

use crate::{Cfg, Loops};
use iloc::profile::{Site, Step};
use iloc::{BlockId, Procedure};
use rustc_hash::FxHashMap;

/// How many levels of a loop nest, from the inside, have their iterations told apart.
const LEVELS: usize = 3;
/// The most outcomes that a context remembers.
const HISTORY: usize = 2;

/// The contexts to use, from the finest. The last must merge them all.
const POLICIES: [Policy; 5] = [
    Policy { caps: [13, 4, 2], history: 2, budget: 20_000 },
    Policy { caps: [13, 2, 1], history: 1, budget: 30_000 },
    Policy { caps: [4, 1, 1], history: 1, budget: 40_000 },
    Policy { caps: [1, 1, 1], history: 1, budget: 50_000 },
    Policy { caps: [1, 1, 1], history: 0, budget: usize::MAX },
];

struct Policy {
    /// By the loop's height: iterations from this one on are alike.
    caps: [u8; LEVELS],
    history: usize,
    /// The next policy takes over once the procedure has this many steps.
    budget: usize,
}

const NOTHING: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context {
    /// The block that decides next, or that ends the procedure.
    block: BlockId,
    /// By the loop's height, from 0.
    iterations: [u8; LEVELS],
    /// The iteration in which the last step left an innermost loop. Each peeled copy has an exit of its own.
    left_in: u8,
    /// The blocks and slots of the last outcomes, latest first.
    history: [(u32, u32); HISTORY],
}

/// The nodes of one procedure that have been reached so far. A frame starts at node 0.
pub struct Unfolding<'a> {
    procedure: &'a Procedure,
    decides: Vec<bool>,
    /// By block and height: the header of the enclosing loop.
    headers: Vec<[BlockId; LEVELS]>,
    policy: usize,
    /// In order of their names.
    nodes: Vec<(u32, Context)>,
    names: FxHashMap<Context, u32>,
    next: Vec<u32>,
}

impl<'a> Unfolding<'a> {
    /// In [`Unfolding::next`], a step that has not been followed.
    pub const UNKNOWN: u32 = u32::MAX;

    /// Only the start; [`Unfolding::follow`] adds the nodes that a run reaches.
    pub fn new(procedure: &'a Procedure) -> Unfolding<'a> {
        let cfg = Cfg::new(procedure);
        let loops = Loops::of(&cfg);
        let headers_around = |block| {
            let mut headers = [BlockId::NONE; LEVELS];
            let around = loops.enclosing(block).map(|id| loops.all()[id]);
            for found in around.take_while(|found| (found.height as usize) < LEVELS) {
                headers[found.height as usize] = found.header;
            }
            headers
        };
        let mut unfolding = Unfolding {
            procedure,
            decides: deciding_blocks(procedure),
            headers: procedure.block_ids().map(headers_around).collect(),
            policy: 0,
            nodes: Vec::new(),
            names: FxHashMap::default(),
            next: Vec::new(),
        };
        unfolding.restart();
        unfolding
    }

    /// Every node that any run could reach, under the finest policy whose budget they fit.
    pub fn complete(procedure: &'a Procedure) -> Unfolding<'a> {
        let mut unfolding = Unfolding::new(procedure);
        let (mut policy, mut step) = (0, 0);
        while step < unfolding.next.len() {
            unfolding.follow(step as u32);
            step += 1;
            if unfolding.policy != policy {
                (policy, step) = (unfolding.policy, 0);
                unfolding.restart();
            }
        }
        unfolding
    }

    fn restart(&mut self) {
        self.nodes.clear();
        self.names.clear();
        self.next.clear();
        let history = [(NOTHING, 0); HISTORY];
        self.arrive(Context { block: BlockId::ENTRY, iterations: [0; LEVELS], left_in: 0, history });
    }

    /// Whether `block` takes a step as it ends.
    #[inline]
    pub fn decides(&self, block: BlockId) -> bool {
        self.decides[block.index()]
    }

    /// By step: the node that it leads to.
    #[inline]
    pub fn next(&self) -> &[u32] {
        &self.next
    }

    /// Each node, with the block that decides next in it or that ends the procedure.
    pub fn nodes(&self) -> impl Iterator<Item = (u32, BlockId)> {
        self.nodes.iter().map(|&(node, context)| (node, context.block))
    }

    /// The node that `step` leads to, which may be new.
    pub fn follow(&mut self, step: u32) -> u32 {
        let (node, mut context) = self.nodes[self.index_of(step)];
        let slot = step - node;
        // A node that ends the procedure has one step, which only serves to name it.
        let Some(edge) = self.procedure[context.block].succs.get(slot as usize) else { return node };
        context.history.rotate_right(1);
        context.history[0] = (context.block.0, slot);
        context.history[POLICIES[self.policy].history..].fill((NOTHING, 0));
        context.left_in = 0;
        self.cross(&mut context, edge.to);
        let next = self.arrive(context);
        self.next[step as usize] = next;
        next
    }

    fn index_of(&self, step: u32) -> usize {
        self.nodes.partition_point(|&(node, _)| node <= step) - 1
    }

    fn cross(&self, context: &mut Context, to: BlockId) {
        let (before, after) = (self.headers[context.block.index()], self.headers[to.index()]);
        let caps = POLICIES[self.policy].caps;
        if before[0] != after[0] && before[0] != BlockId::NONE {
            context.left_in = context.iterations[0].min(caps[0] - 1);
        }
        for (height, iteration) in context.iterations.iter_mut().enumerate() {
            *iteration = match before[height] == after[height] {
                true => (*iteration + (after[height] == to) as u8).min(caps[height] - 1),
                false => 0,
            };
        }
        context.block = to;
    }

    /// The node of the first decision from `context` on.
    fn arrive(&mut self, mut context: Context) -> u32 {
        while let (false, Some(edge)) = (self.decides(context.block), self.procedure[context.block].succs.first()) {
            self.cross(&mut context, edge.to);
        }
        let fresh = self.next.len() as u32;
        let node = *self.names.entry(context).or_insert(fresh);
        if node == fresh {
            self.nodes.push((node, context));
            self.next.resize(self.next.len() + self.procedure[context.block].succs.len().max(1), Self::UNKNOWN);
            if self.next.len() > POLICIES[self.policy].budget {
                self.policy += 1;
            }
        }
        node
    }

    /// The nodes of a [`Recording`](iloc::profile::Recording), given the count of each step, and how many frames
    /// were abandoned in each node at each call.
    pub fn recording(&self, counts: &[u64], abandoned: impl IntoIterator<Item = (u32, Site, u64)>) -> Vec<Vec<Step>> {
        let steps_of = |&(node, context): &(u32, Context)| -> Vec<Step> {
            let taken = (0..self.procedure[context.block].succs.len()).filter_map(|slot| {
                let (site, step) = (Site::Edge(context.block, slot as u32), node as usize + slot);
                let count = counts[step];
                (count != 0).then(|| Step { site, next: Some(self.index_of(self.next[step]) as u32), count })
            });
            taken.collect()
        };
        let mut nodes: Vec<Vec<Step>> = self.nodes.iter().map(steps_of).collect();
        for (node, site, count) in abandoned {
            let steps = &mut nodes[self.index_of(node)];
            match steps.iter_mut().find(|step| step.site == site) {
                Some(step) => step.count = step.count.wrapping_add(count),
                None => steps.push(Step { site, next: None, count }),
            }
        }
        let mut kept = 0..;
        let places: Vec<Option<u32>> =
            nodes.iter().map(|steps| if steps.is_empty() { None } else { kept.next() }).collect();
        nodes.retain(|steps| !steps.is_empty());
        nodes.iter_mut().flatten().for_each(|step| step.next = step.next.and_then(|next| places[next as usize]));
        nodes
    }
}

/// By block: whether it has several edges, or was picked to count a cycle that has no such block.
fn deciding_blocks(procedure: &Procedure) -> Vec<bool> {
    let mut decides: Vec<bool> = procedure.blocks.iter().map(|block| block.succs.len() > 1).collect();
    let mut reached_from = vec![BlockId::NONE; procedure.blocks.len()];
    for start in procedure.block_ids() {
        let mut block = start;
        while let (BlockId::NONE, [only]) = (reached_from[block.index()], &procedure[block].succs[..]) {
            reached_from[block.index()] = start;
            if reached_from[only.to.index()] == start {
                decides[block.index()] = true;
            }
            block = only.to;
        }
    }
    decides
}

#[cfg(test)]
mod tests {
    use super::*;
    use iloc::{Block, Inst, Op, Reg, Ty};

    fn graph(targets: &[&[u32]]) -> Procedure {
        let block = |targets: &&[u32]| {
            let last = [Inst::new(Op::Return, Ty::I64), Inst::jump(), Inst::branch(Reg(0))][targets.len()];
            Block::new(vec![last], targets.iter().map(|&to| BlockId(to)))
        };
        Procedure { blocks: targets.iter().map(block).collect(), ..Procedure::new("main") }
    }

    #[test]
    fn iterations_are_apart_up_to_the_cap() {
        let procedure = graph(&[&[1], &[2, 3], &[1], &[]]);
        let mut unfolding = Unfolding::new(&procedure);
        let mut nodes: Vec<u32> =
            std::iter::successors(Some(0), |&node| Some(unfolding.follow(node))).take(50).collect();
        nodes.dedup();
        assert_eq!(nodes.len(), POLICIES[0].caps[0] as usize);
    }

    #[test]
    fn a_cycle_without_a_branch_has_one_deciding_block() {
        assert_eq!(deciding_blocks(&graph(&[&[1], &[2], &[1]])), [false, false, true]);
    }

    #[test]
    fn a_large_procedure_gets_coarser_contexts() {
        let diamonds = 3000;
        let mut targets: Vec<Vec<u32>> = vec![vec![1]];
        targets.extend((1..=diamonds).map(|block| vec![block + 1, block + 1]));
        targets.extend([vec![1, diamonds + 2], vec![]]);
        let procedure = graph(&targets.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let unfolding = Unfolding::complete(&procedure);
        assert!(unfolding.policy > 0 && unfolding.next().len() <= POLICIES[unfolding.policy].budget);
    }
}
