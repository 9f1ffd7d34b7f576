//! Which of the counted edges each present edge stands for.

use iloc::{Block, BlockId, Procedure, TagCounts};

/// How many counted blocks are searched for the way between two tags that have become neighbours.
const DETOUR: usize = 64;

pub(super) struct Routes<'a> {
    procedure: &'a Procedure,
    old: &'a TagCounts,
    /// By tag: control now passes where a copy of it used to be, so the copies that remain may not add up.
    pub is_bypassed: Vec<bool>,
    /// Scratch space: tags found, each with the slot by which its route leaves and the index of the tag before.
    found: Vec<(u32, usize, Option<usize>)>,
}

/// The block's tags in the order in which their code runs. The entry's is implied, wherever the text put it.
pub(super) fn tags_of<'a>(id: BlockId, block: &'a Block, old: &TagCounts) -> impl Iterator<Item = u32> + use<'a> {
    let known = 1..old.blocks.len() as u32;
    (id == BlockId::ENTRY)
        .then_some(0)
        .into_iter()
        .chain(block.tags.iter().copied().filter(move |tag| known.contains(tag)))
}

impl<'a> Routes<'a> {
    pub fn new(procedure: &'a Procedure, old: &'a TagCounts) -> Routes<'a> {
        Routes { procedure, old, is_bypassed: vec![false; old.blocks.len()], found: Vec::new() }
    }

    /// The first tag that control meets from `block` on. New blocks on the way change no count.
    fn next_tag(&self, mut block: BlockId) -> Option<u32> {
        for _ in 0..DETOUR {
            match (tags_of(block, &self.procedure[block], self.old).next(), &self.procedure[block].succs[..]) {
                (None, [only]) => block = only.to,
                (tag, _) => return tag,
            }
        }
        None
    }

    /// The edge of tag `from`, among those not `taken`, that begins the shortest counted route to tag `to`.
    pub fn slot(&mut self, from: u32, to: u32, taken: &[bool]) -> Option<usize> {
        let edges = |tag: u32| self.old.blocks[tag as usize].edges.iter().enumerate();
        let free = edges(from).filter(|&(slot, _)| taken.get(slot) != Some(&true));
        if let Some((slot, _)) = free.clone().find(|(_, edge)| edge.0 == to) {
            return Some(slot);
        }
        self.found.clear();
        self.found.extend(free.map(|(slot, edge)| (edge.0, slot, None)));
        for at in 0..DETOUR {
            let &(tag, slot, _) = self.found.get(at)?;
            if edges(tag).any(|(_, edge)| edge.0 == to) {
                for index in std::iter::successors(Some(at), |&index| self.found[index].2) {
                    self.is_bypassed[self.found[index].0 as usize] = true;
                }
                return Some(slot);
            }
            for (_, &(next, _)) in edges(tag).take(DETOUR) {
                if next != from && self.found.iter().all(|seen| seen.0 != next) {
                    self.found.push((next, slot, Some(at)));
                }
            }
        }
        None
    }

    /// By edge of `block`, whose code ends with that of tag `from`, the counted edge that it stands for.
    pub fn slots(&mut self, from: u32, block: &Block) -> Vec<Option<usize>> {
        let old = &self.old.blocks[from as usize].edges;
        let mut taken = vec![false; old.len()];
        let mut slots = vec![None; block.succs.len()];
        // Edges that are as they were choose first.
        for is_second_round in [false, true] {
            for (index, target) in block.targets().enumerate() {
                let Some(to) = self.next_tag(target).filter(|_| slots[index].is_none()) else { continue };
                if old.get(index).is_some_and(|edge| edge.0 == to) && !taken[index] {
                    slots[index] = Some(index);
                } else if is_second_round {
                    slots[index] = self.slot(from, to, &taken);
                }
                slots[index].into_iter().for_each(|slot| taken[slot] = true);
            }
        }
        // An edge to a block that has lost its tags is the one left over.
        let mut free = (0..old.len()).filter(|&slot| !taken[slot]);
        if let (true, Some(slot), None) = (old.len() == slots.len(), free.next(), free.next()) {
            slots.iter_mut().for_each(|unmatched| *unmatched = unmatched.or(Some(slot)));
        }
        slots
    }
}
