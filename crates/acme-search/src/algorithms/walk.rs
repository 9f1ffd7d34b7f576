//! The randomized climber.
//!
//! Source: Cooper, Subramanian and Torczon (2001), section 3.1.
//!
//! Replace a random pass by another, and keep the change unless it is worse, for a set number of trials. Keeping
//! equal scores carries the walk across the plateaus that section 4.2 found around most minima.

use super::{Explorer, Turn};
use crate::space::Space;
use crate::{Candidate, Settings};

pub(super) struct Walk {
    current: Option<Candidate>,
    steps_left: usize,
}

impl Walk {
    pub fn new(settings: &Settings) -> Walk {
        Walk { current: None, steps_left: settings.walk_steps.unwrap_or(2 * settings.neighbours()) }
    }
}

impl Explorer for Walk {
    fn advance(&mut self, scored: &[Candidate], turn: &mut Turn) {
        if let [trial] = scored
            && self.current.as_ref().is_none_or(|current| trial.score <= current.score)
        {
            self.current = Some(trial.clone());
        }
        let Some(current) = &self.current else { return turn.propose_from(Space::start, 1) };
        if self.steps_left > 0
            && let Some(trial) = turn.space.random_neighbour(&current.sequence)
        {
            self.steps_left -= 1;
            turn.propose(trial);
        }
    }
}
