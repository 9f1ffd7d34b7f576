//! Scores that rest on a user's commands. A command can prove unfit at any time, so they reach the database only when
//! the search has ended.

use crate::objective::Objective;
use crate::own::Standing;
use crate::plan::Plan;
use crate::sequence::PassId;
use acme_search::Score;

#[derive(Default)]
pub struct Trial {
    has_own_pass: bool,
    has_own_objective: bool,
    held: Vec<(Plan, Score)>,
}

impl Trial {
    pub fn new(passes: &[PassId], objective: &Objective) -> Trial {
        let has_own_pass = passes.iter().any(|pass| pass.is_own());
        Trial { has_own_pass, has_own_objective: objective.own.is_some(), held: Vec::new() }
    }

    /// Whether the candidate rests on a user's command, in which case its score is kept here.
    pub fn hold(&mut self, plan: &Plan, score: Option<Score>) -> bool {
        let is_held = self.has_own_objective || self.has_own_pass && plan.uses(|pass| pass.is_own());
        if is_held {
            self.held.extend(score.map(|score| (plan.clone(), score)));
        }
        is_held
    }

    /// The scores whose commands are still in good standing.
    pub fn cleared(mut self, standing: &Standing, objective: &Objective) -> Vec<(Plan, Score)> {
        if !objective.is_repeatable() {
            return Vec::new();
        }
        self.held.retain(|(plan, _)| !plan.uses(|pass| standing.is_barred(pass)));
        self.held
    }
}
