//! What `auto` does where an evaluation takes seconds, and there will be only hundreds.
//!
//! Random sequences are then too poor to be worth probing. Score the given starts, keep the best, and try small edits
//! of it in batches. First each pass is switched, in the alphabet's order: taken out if it is there, and otherwise put
//! in its place in that order. Then passes are dealt like cards, so each is tried once before any is tried twice. Most
//! go at the end, where all before them is already computed. Edits that gain in the same batch are tried together.

use super::{Explorer, Turn};
use crate::space::Space;
use crate::{Candidate, Sequence, Settings};
use rand::Rng;
use rand::seq::SliceRandom;
use std::ops::Range;

/// Takes out the pass at `position`, or puts one in there, or both.
#[derive(Clone, Copy)]
struct Splice {
    position: usize,
    removes: bool,
    adds: Option<u8>,
}

#[derive(Clone, Copy)]
enum Edit {
    Switch(u8),
    Splice(Splice),
}

impl Edit {
    fn applied_to(self, sequence: &[u8]) -> Sequence {
        let Splice { position, removes, adds } = match self {
            Edit::Splice(splice) => splice,
            Edit::Switch(pass) => match sequence.iter().position(|&it| it == pass) {
                Some(position) => Splice { position, removes: true, adds: None },
                None => {
                    let position = sequence.iter().position(|&it| it > pass).unwrap_or(usize::MAX);
                    Splice { position, removes: false, adds: Some(pass) }
                }
            },
        };
        let (before, after) = sequence.split_at(position.min(sequence.len()));
        before.iter().chain(&adds).chain(after.iter().skip(removes.into())).copied().collect()
    }
}

pub(super) struct Refinement {
    best: Option<Candidate>,
    /// Those of the batch under way.
    edits: Vec<Edit>,
    unswitched: Range<usize>,
    deck: Vec<u8>,
    tried: usize,
    last_gain: usize,
    patience: usize,
}

impl Refinement {
    pub fn new(settings: &Settings) -> Refinement {
        let patience = settings.patience.unwrap_or(2 * settings.neighbours());
        let unswitched = 0..settings.passes;
        Refinement { best: None, edits: Vec::new(), unswitched, deck: Vec::new(), tried: 0, last_gain: 0, patience }
    }

    fn draw(&mut self, length: usize, space: &mut Space) -> Edit {
        if let Some(pass) = self.unswitched.next() {
            return Edit::Switch(pass as u8);
        }
        let (anywhere, roll) = (space.rng.random_range(0..length), space.rng.random_range(0..10));
        if roll == 0 {
            return Edit::Splice(Splice { position: anywhere, removes: true, adds: None });
        }
        if self.deck.is_empty() {
            self.deck.extend((0..space.passes).map(|pass| pass as u8));
            self.deck.shuffle(&mut space.rng);
        }
        let removes = roll == 1 || length == *space.lengths.end();
        let position = if removes || roll < 5 { anywhere } else { usize::MAX };
        Edit::Splice(Splice { position, removes, adds: self.deck.pop() })
    }
}

impl Explorer for Refinement {
    fn advance(&mut self, scored: &[Candidate], turn: &mut Turn) {
        let Some(leader) = scored.iter().chain(&self.best).min().cloned() else {
            return turn.propose_from(Space::start, turn.settings.starts.len().max(1));
        };
        let before = self.best.replace(leader.clone()).map_or(u64::MAX, |best| best.score.cost);
        if leader.score.cost < before {
            self.last_gain = self.tried;
        }
        let also_gained = |(_, trial): &(Edit, &Candidate)| trial.score.cost < before && **trial != leader;
        let mut retries: Vec<Edit> =
            self.edits.drain(..).zip(scored).filter(also_gained).map(|(edit, _)| edit).collect();
        // Batches grow as gains get rare, to occupy more cores.
        let batch = (4 + self.tried / 32).min(32);
        while self.edits.len() < batch && self.tried - self.last_gain < self.patience {
            self.tried += 1;
            let edit = retries.pop().unwrap_or_else(|| self.draw(leader.sequence.len(), turn.space));
            let trial = edit.applied_to(&leader.sequence);
            if turn.space.contains(&trial) && turn.space.is_new(&trial) {
                self.edits.push(edit);
                turn.propose(trial);
            }
        }
    }

    fn width(&self) -> usize {
        usize::MAX
    }
}
