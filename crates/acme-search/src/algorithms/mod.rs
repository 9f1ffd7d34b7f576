//! The algorithms, each written as one run from one start. The schedule overlaps runs, and restarts them.

mod auto;
mod genetic;
mod greedy;
mod hill;
mod random;
mod refine;
mod shift;
mod steepest;
mod walk;

use crate::space::{Id, Space};
use crate::{Algorithm, Candidate, Sequence, Settings};

pub(crate) trait Explorer: Send {
    /// Takes the scores of its last proposals, in order, and makes more. Making none ends it.
    ///
    /// So that a search always gets on, a run's first turn must take [`Space::start`] or propose something new.
    fn advance(&mut self, scored: &[Candidate], turn: &mut Turn);

    /// About how many evaluations it keeps going.
    fn width(&self) -> usize {
        1
    }
}

/// What an explorer may do in its turn.
pub(crate) struct Turn<'a> {
    pub space: &'a mut Space,
    pub settings: &'a Settings,
    batch: &'a mut Vec<(Id, Sequence)>,
    /// Explorers that carry on this run.
    pub followers: Vec<Box<dyn Explorer>>,
    /// The algorithm of later runs, and why.
    pub choice: Option<(Algorithm, String)>,
}

impl<'a> Turn<'a> {
    pub fn new(space: &'a mut Space, settings: &'a Settings, batch: &'a mut Vec<(Id, Sequence)>) -> Turn<'a> {
        Turn { space, settings, batch, followers: Vec::new(), choice: None }
    }

    /// Asks for a score. One that has been asked for before is free.
    fn propose(&mut self, sequence: Sequence) {
        self.batch.push((self.space.number(&sequence), sequence));
    }

    /// Proposes up to `count` sequences from `source`.
    fn propose_from(&mut self, source: fn(&mut Space) -> Option<Sequence>, count: usize) {
        for _ in 0..count {
            let Some(sequence) = source(self.space) else { return };
            self.propose(sequence);
        }
    }
}

pub(crate) fn new_run(algorithm: Algorithm, settings: &Settings) -> Box<dyn Explorer> {
    match algorithm {
        Algorithm::Hill => Box::new(hill::Climber::new(None, settings)),
        Algorithm::Steepest => Box::new(steepest::Descent::new(settings)),
        Algorithm::Walk => Box::new(walk::Walk::new(settings)),
        Algorithm::Shift => Box::new(shift::Shifts::new(None, settings)),
        Algorithm::Greedy => Box::new(greedy::Construction::new(settings)),
        Algorithm::Genetic => Box::new(genetic::Population::new(settings)),
        Algorithm::Hybrid => Box::new(genetic::Population::hybrid(settings)),
        Algorithm::Random => Box::new(random::Sample),
        Algorithm::Auto if settings.costly => Box::new(refine::Refinement::new(settings)),
        Algorithm::Auto => Box::new(auto::Probe::default()),
        Algorithm::Graph => panic!("graph is no search of sequences"),
    }
}
