//! Scores that rest on a user's commands. A command can prove unfit at any time, so they reach the database only when
//! the search has ended.

use crate::objective::Objective;
use crate::own::Standing;
use crate::sequence::PassId;
use acme_search::Score;
use std::fmt::Display;

#[derive(Default)]
pub struct Trial {
    own_passes: Vec<PassId>,
    has_own_objective: bool,
    held: Vec<(String, Score)>,
}

impl Trial {
    pub fn new(passes: &[PassId], objective: &Objective) -> Trial {
        let own_passes = passes.iter().copied().filter(|pass| pass.is_own()).collect();
        Trial { own_passes, has_own_objective: objective.own.is_some(), held: Vec::new() }
    }

    /// Whether the candidate rests on a user's command, in which case its score is kept here.
    pub fn hold(&mut self, plan: &impl Display, score: Option<Score>) -> bool {
        let is_held = self.has_own_objective || self.own_passes.iter().any(|&pass| mentions(&plan.to_string(), pass));
        if is_held {
            self.held.extend(score.map(|score| (plan.to_string(), score)));
        }
        is_held
    }

    /// The scores whose commands are still in good standing.
    pub fn cleared(mut self, standing: &Standing, objective: &Objective) -> Vec<(String, Score)> {
        if !objective.is_repeatable() {
            return Vec::new();
        }
        for pass in self.own_passes.into_iter().filter(|&pass| standing.is_barred(pass)) {
            self.held.retain(|(plan, _)| !mentions(plan, pass));
        }
        self.held
    }
}

/// A user's pass is a module pass, so it stands outside any braces.
fn mentions(plan: &str, pass: PassId) -> bool {
    plan.split(',').any(|word| word == pass.name())
}
