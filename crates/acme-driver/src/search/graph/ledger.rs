//! The plans scored so far, and whether the budget allows more.

use super::Setting;
use crate::plan::Plan;
use crate::search::Tally;
use acme_search::{Ending, Score};
use anyhow::Result;
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};
use xxhash_rust::xxh3::xxh3_128;

/// A gain smaller than this share does not keep a search going.
const NOTABLE: f64 = 0.001;
/// With no limit given, a search ends when it has gained nothing notable in this share of its usual effort.
const PATIENCE: f64 = 0.4;
/// The share of any budget that the prelude may take.
const FOR_PRELUDE: f64 = 0.35;
/// The share of a time limit that is left for the epilogue.
const FOR_EPILOGUE: f64 = 0.05;

pub struct Ledger<'a, 's, 't> {
    tally: &'a mut Tally<'s, 't>,
    setting: &'a Setting<'a>,
    /// Each was the best in its time.
    plans: &'a mut Vec<Plan>,
    /// The last one's score and length.
    best: Option<(Score, usize)>,
    /// A hash of the text of each plan that has been counted, here or in the database.
    seen: FxHashSet<u128>,
    stored: u64,
    evaluations: u64,
    needed_runs: u64,
    reserved: u64,
    work: f64,
    /// The work done by the last notable gain, and the score that it reached.
    last_gain: (f64, u64),
    started: Instant,
}

impl<'a, 's, 't> Ledger<'a, 's, 't> {
    pub fn open(tally: &'a mut Tally<'s, 't>, setting: &'a Setting<'a>, plans: &'a mut Vec<Plan>) -> Self {
        Ledger {
            tally,
            setting,
            plans,
            best: None,
            seen: FxHashSet::default(),
            stored: 0,
            evaluations: 0,
            needed_runs: 0,
            reserved: 0,
            work: 0.0,
            last_gain: (0.0, u64::MAX),
            started: Instant::now(),
        }
    }

    /// Takes in the database's scores. Returns its best plan of those that this search could have made.
    pub fn recall(&mut self) -> Result<Option<Plan>> {
        let mut ranked = Vec::new();
        self.tally.stored(|text, score| {
            self.seen.insert(xxh3_128(text.as_bytes()));
            ranked.extend(score.map(|score| (score, text.len(), text.to_owned())));
            // Plans are long, and only the best few can matter.
            if ranked.len() > 4096 {
                ranked.sort();
                ranked.truncate(1024);
            }
        })?;
        self.stored = self.seen.len() as u64;
        self.tally.resume(self.stored);
        ranked.sort();
        let (alphabet, Setting { engine, cap, .. }) = (self.tally.searcher.alphabet.clone(), self.setting);
        for (score, _, text) in ranked {
            let Ok(plan) = Plan::parse(&text, alphabet.catalog()) else { continue };
            // Ctrl-C must not lose what an earlier search found.
            if !plan.uses(|pass| !alphabet.passes().contains(&pass))
                && cap.admits(engine, &plan, &self.tally.searcher.stop.everything)?
            {
                self.tally.adopt(text, score);
                self.record(plan.clone(), score);
                return Ok(Some(plan));
            }
        }
        Ok(None)
    }

    /// A search that resumes another makes other moves.
    pub fn seed(&self) -> (u64, u64) {
        (self.tally.searcher.settings.seed, self.stored)
    }

    /// Counts a plan that is within the cap, unless it has been counted or the budget is spent.
    pub fn record(&mut self, plan: Plan, score: Score) {
        let text = plan.to_string();
        let (hash, rank) = (xxh3_128(text.as_bytes()), (score, text.len()));
        if !self.seen.contains(&hash) {
            if self.room() == 0 {
                return;
            }
            self.seen.insert(hash);
            self.evaluations += 1;
            self.tally.add(plan.clone(), Some(score), self.needed_runs);
        }
        if (score.cost as f64) < self.last_gain.1 as f64 * (1.0 - NOTABLE) {
            self.last_gain = (self.work, score.cost);
        }
        if self.best.is_none_or(|best| rank < best) {
            self.best = Some(rank);
            self.plans.push(plan);
        }
    }

    pub fn charge(&mut self, work: f64, runs: u64) {
        self.work += work;
        self.needed_runs += runs;
    }

    pub fn best(&self) -> Option<&Plan> {
        self.plans.last()
    }

    pub fn best_score(&self) -> Option<Score> {
        self.best.map(|(score, _)| score)
    }

    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// Sets evaluations aside for later, if there are plenty.
    pub fn reserve(&mut self, evaluations: u64) {
        self.reserved = 0;
        self.reserved = if self.room() > 3 * evaluations { evaluations } else { 0 };
    }

    /// How many more plans may be counted.
    pub fn room(&self) -> u64 {
        let most = self.tally.searcher.settings.max_evals;
        most.map_or(u64::MAX, |most| most.saturating_sub(self.evaluations + self.reserved))
    }

    fn time_limit(&self) -> Option<Duration> {
        self.tally.searcher.options.time_limit
    }

    fn is_unlimited(&self) -> bool {
        self.time_limit().is_none() && self.tally.searcher.options.max_evals.is_none()
    }

    pub fn has_time_for_prelude(&self) -> bool {
        self.room() > 0
            && self.time_limit().is_none_or(|limit| self.started.elapsed() < limit.mul_f64(FOR_PRELUDE))
            && !(self.is_unlimited() && self.work > self.setting.effort.usual * FOR_PRELUDE)
    }

    /// Why there should be no further round, if so.
    pub fn ending(&self) -> Option<Ending> {
        let usual = self.setting.effort.usual;
        if self.room() == 0 {
            Some(Ending::Budget)
        } else if self.time_limit().is_some_and(|limit| self.started.elapsed() > limit.mul_f64(1.0 - FOR_EPILOGUE)) {
            Some(Ending::TimeLimit)
        } else if self.is_unlimited() && self.work - self.last_gain.0 > usual * PATIENCE {
            Some(Ending::Unlikely)
        } else {
            (self.is_unlimited() && self.work > usual).then_some(Ending::UsualEffort)
        }
    }
}
