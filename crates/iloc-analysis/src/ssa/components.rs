//! The strongly connected components of the SSA graph.
//!
//! Source: Tarjan, "Depth-First Search and Linear Graph Algorithms" (1972), without recursion.

use super::Ssa;
use crate::Lists;
use iloc::Reg;

impl Ssa {
    /// Every value, grouped by component. A component comes after those that it
    /// reads, and its values are in order. Only the inputs of nodes for which `follows` holds count.
    pub fn components(&self, follows: impl Fn(Reg) -> bool) -> Lists<Reg> {
        const FINISHED: u32 = u32::MAX;
        // By value: 0 if unvisited, else the lowest place on `open`, from 1, that it is known to reach.
        let mut low = vec![0u32; self.value_count()];
        low[Ssa::UNSET.index()] = FINISHED;
        let (mut order, mut starts) = (Vec::with_capacity(low.len()), Vec::with_capacity(low.len() + 1));
        starts.push(0);
        let mut open: Vec<Reg> = Vec::new();
        let mut path: Vec<(Reg, u32, &[Reg])> = Vec::new();
        for root in self.values() {
            let mut entering = (low[root.index()] == 0).then_some(root);
            loop {
                if let Some(value) = entering.take() {
                    open.push(value);
                    low[value.index()] = open.len() as u32;
                    path.push((value, open.len() as u32, if follows(value) { self.inputs(value) } else { &[] }));
                }
                let Some((value, place, inputs)) = path.last_mut() else { break };
                while let (None, [input, rest @ ..]) = (entering, *inputs) {
                    match low.get(input.index()) {
                        Some(0) => entering = Some(*input),
                        reached => {
                            low[value.index()] = low[value.index()].min(reached.copied().unwrap_or(FINISHED));
                            *inputs = rest;
                        }
                    }
                }
                if entering.is_none() {
                    if low[value.index()] == *place {
                        let start = order.len();
                        order.extend(open.drain(*place as usize - 1..));
                        order[start..].sort_unstable();
                        order[start..].iter().for_each(|member| low[member.index()] = FINISHED);
                        starts.push(order.len() as u32);
                    }
                    path.pop();
                }
            }
        }
        Lists::from_starts(starts, order)
    }
}
