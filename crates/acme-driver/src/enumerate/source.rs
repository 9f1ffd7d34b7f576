//! What is enumerated: units whose costs add up, and the forms that passes take each through.

use super::space::Rank;
use crate::engine::{Engine, Form, Step};
use crate::objective::{Cost, Objective};
use crate::sequence::PassId;
use crate::stop::Cancel;
use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::Hash;

/// `path` is always the passes that lead from the unit's root.
pub(super) trait Source: Sync {
    type Form: Clone + Send + Sync;
    type Cost: Copy + Default + Eq + Hash + Send + Sync + Serialize + DeserializeOwned;

    fn units(&self) -> usize;

    /// With the key of its state.
    fn root(&self, unit: usize) -> (Self::Form, u128);

    /// Applies the last pass of `path`.
    fn advance(&self, form: &mut Self::Form, path: &[PassId]) -> Result<Step>;

    /// `None` if it has no cost. This completes a form that was not counted.
    fn appraise(&self, form: &mut Self::Form, path: &[PassId]) -> Result<Option<Self::Cost>>;

    fn bytes(form: &Self::Form) -> u64;

    fn add(sum: Self::Cost, cost: Self::Cost) -> Self::Cost;

    fn rank(&self, sum: Self::Cost) -> Rank;
}

/// Each procedure is a unit, and equal code is one state.
pub(super) struct Procedures<'a> {
    pub engine: &'a Engine<'a>,
    pub objective: &'a Objective,
    pub cancel: &'a Cancel,
}

impl Source for Procedures<'_> {
    type Form = Form;
    type Cost = Cost;

    fn units(&self) -> usize {
        self.engine.unit_count()
    }

    fn root(&self, unit: usize) -> (Form, u128) {
        self.engine.root_form(unit)
    }

    fn advance(&self, form: &mut Form, path: &[PassId]) -> Result<Step> {
        self.engine.advance(form, path, self.cancel)
    }

    fn appraise(&self, form: &mut Form, path: &[PassId]) -> Result<Option<Cost>> {
        self.engine.appraise(form, path, self.cancel)
    }

    fn bytes(form: &Form) -> u64 {
        form.bytes()
    }

    fn add(mut sum: Cost, cost: Cost) -> Cost {
        sum += cost;
        sum
    }

    fn rank(&self, sum: Cost) -> Rank {
        let score = self.objective.score(sum);
        (score.cost, score.tie_break)
    }
}

/// The program is one unit, and each prefix a state of its own. The engine scores every sequence in its usual way.
pub(super) struct Sequences<'a> {
    pub engine: &'a Engine<'a>,
    pub length: usize,
    pub cancel: &'a Cancel,
}

impl Source for Sequences<'_> {
    type Form = ();
    type Cost = Rank;

    fn units(&self) -> usize {
        1
    }

    fn root(&self, _: usize) -> ((), u128) {
        ((), 0)
    }

    fn advance(&self, _: &mut (), path: &[PassId]) -> Result<Step> {
        self.cancel.check()?;
        let key = super::digest(path);
        Ok(Step::Moved { fingerprint: key, key, counted: true })
    }

    fn appraise(&self, _: &mut (), path: &[PassId]) -> Result<Option<Rank>> {
        if path.len() < self.length {
            return Ok(Some(Rank::default()));
        }
        let score = self.engine.evaluate(path, true, self.cancel)?;
        // Which sequences a barred pass leaves without a score would be a matter of chance.
        self.engine.standing.ensure_none_barred()?;
        Ok(score.map(|score| (score.cost, score.tie_break)))
    }

    fn bytes(_: &()) -> u64 {
        0
    }

    fn add(sum: Rank, cost: Rank) -> Rank {
        (sum.0 + cost.0, sum.1 + cost.1)
    }

    fn rank(&self, sum: Rank) -> Rank {
        sum
    }
}
