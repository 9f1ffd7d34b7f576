//! A value for every sequence of one length, as a reduced decision diagram.
//!
//! Source: Bryant, "Graph-Based Algorithms for Boolean Function Manipulation" (1986), with a branch for each pass.
//!
//! A node of level `d` stands for all the prefixes of `d` passes after which every ending has the same value. Nodes are
//! numbered by their first prefix, so equal functions have equal diagrams, however they were computed.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::hash::Hash;

/// Numbers things in order of first appearance.
type Numbering<T> = IndexSet<T, FxBuildHasher>;

/// What building takes for each branch, the tables that find equal nodes included.
const BYTES_PER_BRANCH: u64 = 12;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Diagram<V> {
    passes: usize,
    /// For each level, for each node, for each pass: a node of the next level, or at last an index into `values`.
    levels: Vec<Vec<u32>>,
    values: Vec<V>,
}

/// A diagram outgrew its memory.
#[derive(Debug)]
pub(super) struct Overflow;

impl<V: Hash + Eq> Diagram<V> {
    /// The function that takes `root` through `child` once for each pass, and then through `value`. `child` is also
    /// told how many passes came before.
    pub fn build<N: Hash + Eq>(
        (passes, length): (usize, usize),
        memory: u64,
        root: N,
        child: impl Fn(usize, &N, usize) -> N,
        value: impl Fn(&N) -> V,
    ) -> Result<Diagram<V>, Overflow> {
        let mut branches_left = (memory / BYTES_PER_BRANCH).min(u32::MAX.into()) as usize;
        let mut nodes = Numbering::from_iter([root]);
        let mut levels = Vec::new();
        for depth in 0..length {
            branches_left = branches_left.checked_sub(nodes.len() * passes).ok_or(Overflow)?;
            let children = nodes.iter().flat_map(|node| (0..passes).map(move |pass| (node, pass)));
            let children = children.map(|(node, pass)| child(depth, node, pass));
            if depth + 1 == length {
                let (level, values) = number(children.map(|node| value(&node)));
                levels.push(level);
                return Ok(Diagram { passes, levels, values: Vec::from_iter(values) }.reduced());
            }
            let (level, next) = number(children);
            levels.push(level);
            nodes = next;
        }
        Ok(Diagram { passes, levels, values: vec![value(&nodes[0])] })
    }

    /// Makes one node of all that have the same branches, from the last level up.
    fn reduced(mut self) -> Diagram<V> {
        for depth in (1..self.levels.len()).rev() {
            let (numbers, distinct) = number(self.levels[depth].chunks(self.passes));
            self.levels[depth] = distinct.into_iter().flatten().copied().collect();
            self.levels[depth - 1].iter_mut().for_each(|node| *node = numbers[*node as usize]);
        }
        self
    }

    /// Combines the two values of each sequence.
    pub fn zip(&self, other: &Self, memory: u64, combine: impl Fn(&V, &V) -> V) -> Result<Diagram<V>, Overflow> {
        let child =
            |depth, &(ours, theirs): &_, pass| (self.child(depth, ours, pass), other.child(depth, theirs, pass));
        let value = |&(ours, theirs): &_| combine(self.value(ours), other.value(theirs));
        Diagram::build(self.shape(), memory, (0, 0), child, value)
    }

    pub fn map<W: Hash + Eq>(mut self, convert: impl Fn(V) -> W) -> Diagram<W> {
        let (numbers, values) = number(self.values.into_iter().map(convert));
        self.levels.last_mut().into_iter().flatten().for_each(|value| *value = numbers[*value as usize]);
        Diagram { passes: self.passes, levels: self.levels, values: Vec::from_iter(values) }.reduced()
    }
}

fn number<T: Hash + Eq>(items: impl Iterator<Item = T>) -> (Vec<u32>, Numbering<T>) {
    let mut distinct = Numbering::default();
    (items.map(|item| distinct.insert_full(item).0 as u32).collect(), distinct)
}

impl<V> Diagram<V> {
    /// The number of passes, and the length.
    pub fn shape(&self) -> (usize, usize) {
        (self.passes, self.levels.len())
    }

    pub fn child(&self, depth: usize, node: u32, pass: usize) -> u32 {
        self.levels[depth][node as usize * self.passes + pass]
    }

    /// The value of a node below the last level.
    pub fn value(&self, node: u32) -> &V {
        &self.values[node as usize]
    }

    /// Each is the value of some sequence.
    pub fn values(&self) -> &[V] {
        &self.values
    }

    pub fn get(&self, sequence: &[u8]) -> &V {
        assert!(sequence.len() == self.levels.len() && sequence.iter().all(|&pass| (pass as usize) < self.passes));
        self.value(sequence.iter().enumerate().fold(0, |node, (depth, &pass)| self.child(depth, node, pass.into())))
    }

    fn width(&self, depth: usize) -> usize {
        self.levels.get(depth).map_or(self.values.len(), |level| level.len() / self.passes)
    }

    /// How many sequences have each of [`Diagram::values`].
    pub fn tally(&self) -> Vec<u64> {
        self.levels.iter().enumerate().fold(vec![1], |prefixes, (depth, level)| {
            let mut below = vec![0; self.width(depth + 1)];
            for (children, count) in level.chunks(self.passes).zip(prefixes) {
                children.iter().for_each(|&child| below[child as usize] += count);
            }
            below
        })
    }

    /// The sequences whose value is `wanted`.
    pub fn select(&self, wanted: impl Fn(&V) -> bool) -> Selection<'_, V> {
        let mut endings = vec![Vec::from_iter(self.values.iter().map(|value| u64::from(wanted(value))))];
        for level in self.levels.iter().rev() {
            let below = &endings[endings.len() - 1];
            let sum = |children: &[u32]| children.iter().map(|&child| below[child as usize]).sum();
            endings.push(level.chunks(self.passes).map(sum).collect());
        }
        endings.reverse();
        Selection { diagram: self, endings }
    }
}

pub(super) struct Selection<'a, V> {
    diagram: &'a Diagram<V>,
    /// For each level and node, how many of its endings are selected.
    endings: Vec<Vec<u64>>,
}

impl<V> Selection<'_, V> {
    pub fn count(&self) -> u64 {
        self.endings[0][0]
    }

    /// `rank` is below the count.
    pub fn nth(&self, mut rank: u64) -> Vec<u8> {
        let (mut sequence, mut node) = (Vec::new(), 0);
        for (depth, endings) in self.endings[1..].iter().enumerate() {
            let mut pass = 0;
            while let Some(rest) = rank.checked_sub(endings[self.diagram.child(depth, node, pass) as usize]) {
                (rank, pass) = (rest, pass + 1);
            }
            node = self.diagram.child(depth, node, pass);
            sequence.push(pass as u8);
        }
        sequence
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digit_sums(modulus: usize) -> Diagram<usize> {
        Diagram::build((3, 4), u64::MAX, 0, |_, sum, pass| sum + pass, |sum| sum % modulus).unwrap()
    }

    #[test]
    fn equal_functions_have_equal_diagrams() {
        let by_index = |index: &usize| (0..4).map(|digit| index / 3usize.pow(digit) % 3).sum::<usize>() % 2;
        let tree = Diagram::build((3, 4), u64::MAX, 0, |_, index, pass| index * 3 + pass, by_index).unwrap();
        assert_eq!(tree, digit_sums(2));
        assert_eq!(digit_sums(9).map(|sum| sum % 2), tree);
        assert_eq!(digit_sums(9).zip(&digit_sums(4), u64::MAX, |a, b| (2 * a + b) % 2).unwrap(), tree);
        assert_eq!([0, 1, 2, 3, 4].map(|depth| tree.width(depth)), [1, 2, 2, 2, 2]);
    }

    #[test]
    fn sequences_are_counted_and_ranked() {
        let diagram = digit_sums(9);
        assert_eq!(diagram.tally(), [1, 4, 10, 16, 19, 16, 10, 4, 1]);
        let sevens = diagram.select(|&sum| sum == 7);
        let listed = Vec::from_iter((0..sevens.count()).map(|rank| sevens.nth(rank)));
        assert_eq!(listed, [[1, 2, 2, 2], [2, 1, 2, 2], [2, 2, 1, 2], [2, 2, 2, 1]]);
    }

    #[test]
    fn building_stops_at_the_memory_given() {
        assert!(Diagram::build((3, 30), 1 << 16, 0, |_, index, pass| index * 3 + pass, |&index| index).is_err());
    }
}
