//! One procedure's best states. In a large program, those that cost little share a sequence, and count as one.

use super::Setting;
use super::knapsack::Point;
use crate::engine::{Appraisal, Footing, hottest};
use crate::objective::{Cost, Objective};
use crate::sequence::Sequence;
use rustc_hash::FxHashSet;
use std::cmp::{Ordering, Reverse};

/// How many states moves start from.
const WIDTH: usize = 8;
/// Each sequence lengthens the plan, and each step of that reads the whole module. This is the product of the
/// module's size and the procedures that get a sequence to themselves.
const OWN_SEQUENCES: u64 = 2_000_000;

pub struct Node {
    pub passes: Sequence,
    pub cost: Cost,
    pub size: u64,
    /// The objective's two sums.
    shares: (f64, f64),
    key: u128,
    /// Whether every one of `passes` changes the code.
    pub is_trimmed: bool,
}

impl Node {
    pub fn new(passes: Sequence, appraisal: Appraisal, objective: &Objective) -> Node {
        let Appraisal { cost, size, key } = appraisal;
        Node { is_trimmed: passes.is_empty(), passes, cost, size, shares: objective.shares(cost), key }
    }

    /// Its cost, with each operation written at `price`.
    pub fn worth(&self, price: f64) -> f64 {
        self.shares.0 + price * self.size as f64
    }

    fn compare(&self, other: &Node, price: f64) -> Ordering {
        let first = self.worth(price).total_cmp(&other.worth(price)).then(self.shares.1.total_cmp(&other.shares.1));
        first.then(self.size.cmp(&other.size))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Searched,
    /// `--execution-percent` leaves it out, so it tries the starts and gets no moves.
    Minor,
    /// No pass can change its cost.
    Cold,
}

pub struct Subject {
    pub procedures: Vec<usize>,
    /// The one in the plan, then the rest of the beam from best to worst, then those that a change of price may favour.
    pub nodes: Vec<Node>,
    /// Hashes of the sequences tried.
    pub tried: FxHashSet<u64>,
    /// The moves made since one was a gain.
    pub in_vain: usize,
    pub role: Role,
}

impl Subject {
    fn new(procedures: Vec<usize>, role: Role) -> Subject {
        Subject { procedures, nodes: Vec::new(), tried: FxHashSet::default(), in_vain: 0, role }
    }

    /// The costliest procedures alone, the others in groups that grow fourfold, and last those that never ran.
    pub fn all(footing: &Footing, setting: &Setting) -> Vec<Subject> {
        let mut scored = footing.scored().to_vec();
        let is_scored = FxHashSet::from_iter(footing.scored());
        let cold = Vec::from_iter((0..footing.procedure_count()).filter(|at| !is_scored.contains(at)));
        if setting.objective.own.is_some() {
            // Its value is no sum over procedures.
            return vec![Subject::new([scored, cold].concat(), Role::Searched)];
        }
        let (heats, sizes): (Vec<_>, Vec<_>) =
            (0..footing.procedure_count()).map(|at| footing.heat_and_size(at)).unzip();
        let alone = (OWN_SEQUENCES / sizes.iter().sum::<u64>().max(1)).clamp(8, 64) as usize;
        let weights = if setting.objective.is_for_speed() { heats } else { sizes };
        scored.sort_by_key(|&at| Reverse(weights[at]));
        let hot = hottest(&Vec::from_iter(scored.iter().map(|&at| weights[at])), setting.execution_percent);
        let (mut subjects, mut start, mut together) = (Vec::new(), 0, 1);
        while start < scored.len() {
            together *= if subjects.len() < alone { 1 } else { 4 };
            let end = scored.len().min(start + together);
            subjects
                .push(Subject::new(scored[start..end].into(), if start < hot { Role::Searched } else { Role::Minor }));
            start = end;
        }
        subjects.extend((!cold.is_empty()).then(|| Subject::new(cold, Role::Cold)));
        subjects
    }

    pub fn chosen(&self) -> &Node {
        &self.nodes[0]
    }

    pub fn beam(&self) -> &[Node] {
        &self.nodes[..self.nodes.len().min(WIDTH)]
    }

    pub fn least_size(&self) -> u64 {
        self.nodes.iter().map(|node| node.size).min().unwrap_or(0)
    }

    /// Adds a state, or a shorter way to one that it has.
    pub fn add(&mut self, node: Node) {
        match self.nodes.iter_mut().find(|known| known.key == node.key) {
            Some(known) if node.passes.len() < known.passes.len() => *known = node,
            Some(_) => {}
            None => self.nodes.push(node),
        }
    }

    /// The indices of the states that no other beats in both cost and size, smallest first.
    pub fn front(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.nodes.len()).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (&self.nodes[a], &self.nodes[b]);
            a.size.cmp(&b.size).then(a.compare(b, 0.0)).then(a.passes.len().cmp(&b.passes.len()))
        });
        let mut least = (f64::INFINITY, f64::INFINITY);
        order.retain(|&at| {
            let is_cheaper = self.nodes[at].shares < least;
            if is_cheaper {
                least = self.nodes[at].shares;
            }
            is_cheaper
        });
        order
    }

    pub fn points(&self, front: &[usize]) -> Vec<Point> {
        front.iter().map(|&at| (self.nodes[at].shares.0, self.nodes[at].size)).collect()
    }

    /// Puts the nodes in their order, and forgets those that are neither in the beam nor on the front.
    pub fn rank(&mut self, chosen: usize, front: &[usize], price: f64) {
        let mut nodes: Vec<_> = std::mem::take(&mut self.nodes).into_iter().enumerate().collect();
        // Among equals the newest goes first, so that the beam drifts across plateaus.
        nodes.sort_by(|(i, a), (j, b)| (*j == chosen).cmp(&(*i == chosen)).then(a.compare(b, price)).then(j.cmp(i)));
        let kept = nodes.into_iter().enumerate().filter(|(rank, (at, _))| *rank < WIDTH || front.contains(at));
        self.nodes = kept.map(|(_, (_, node))| node).collect();
    }
}
