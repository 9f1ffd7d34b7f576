//! From a sequence to an executable, and to its score.
//!
//! A candidate takes the lead only after it has run correctly, and under `time` only if it is significantly faster
//! than the leader, timed in turns with it. So neither wrong code nor a lucky run draws the search after it.

use super::Options;
use super::baselines::Baselines;
use super::executable::Executable;
use super::file::Goal;
use super::states::{Once, Route, State, States, lock};
use crate::run::Scope;
use crate::run::timing::{self, Comparison};
use crate::search::Scorer;
use crate::sequence::{PassId, Sequence};
use crate::stop::Cancel;
use crate::tools::failure_apart;
use acme_search::Score;
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_128;

/// The standard build's time. Shares of it, unlike seconds, still compare when a search is resumed under another load.
pub const STANDARD_TIME: u64 = 1_000_000;
/// Most candidates are no faster. To go on, a challenger's best time after each pair of runs must be under this share
/// of the leader's best.
const HEATS: [f64; 3] = [1.05, 1.0, 0.99];
/// For one that gets through them.
const FINAL: Duration = Duration::from_millis(400);

type Build = (State, Options);

#[derive(Clone)]
struct Leader {
    executable: Arc<Executable>,
    cost: u64,
}

pub struct Judge<'a> {
    pub baselines: &'a Baselines<'a>,
    pub states: States<'a>,
    /// By module and options, and by the hash of the object file, which many modules share.
    builds: Once<Build, (u128, u64)>,
    objects: Once<u128, u64>,
    leader: Mutex<Leader>,
    /// The executables that have led, by their object files.
    leaders: Mutex<FxHashMap<u128, Arc<Executable>>>,
    needed_runs: AtomicU64,
    pub first_fault: OnceLock<(Sequence, String)>,
}

impl<'a> Judge<'a> {
    pub fn new(baselines: &'a Baselines<'a>, states: States<'a>) -> Judge<'a> {
        let leader = Leader { executable: baselines.standard.executable.clone(), cost: baselines.standard_cost() };
        Judge {
            baselines,
            states,
            builds: Once::default(),
            objects: Once::default(),
            leader: Mutex::new(leader),
            leaders: Mutex::default(),
            needed_runs: AtomicU64::new(0),
            first_fault: OnceLock::new(),
        }
    }

    /// Puts the best of an earlier search in the lead.
    pub fn reinstate(&self, passes: &[PassId], cost: u64, cancel: &Cancel) -> Result<()> {
        let crown = |hash, executable| {
            self.baselines.check(&executable, Scope::Training, cancel)?;
            self.crown(&mut lock(&self.leader), hash, executable, cost);
            Ok(cost)
        };
        self.cost(passes, crown, cancel).map(drop)
    }

    /// How many modules have been made into native code.
    pub fn builds(&self) -> u64 {
        self.builds.len() as u64
    }

    /// Built again only if it has never led.
    pub fn executable(&self, passes: &[PassId], cancel: &Cancel) -> Result<Arc<Executable>> {
        let route = self.states.walk(passes, cancel)?;
        let hash = self.builds.known(&(route.end, route.parts.build.clone())).map(|(hash, _)| hash);
        if let Some(executable) = hash.and_then(|hash| lock(&self.leaders).get(&hash).cloned()) {
            return Ok(executable);
        }
        Ok(Arc::new(self.baselines.workshop.link_one(&self.object(&route, cancel)?, &[], cancel)?))
    }

    fn object(&self, route: &Route, cancel: &Cancel) -> Result<Vec<u8>> {
        self.baselines.workshop.build(&self.states.module(route, cancel)?, &route.parts.build, cancel)
    }

    /// `measure` is called only for native code that is new.
    fn cost(
        &self,
        passes: &[PassId],
        measure: impl FnOnce(u128, Executable) -> Result<u64>,
        cancel: &Cancel,
    ) -> Result<u64> {
        let route = self.states.walk(passes, cancel)?;
        let built = self.builds.get((route.end, route.parts.build.clone()), || {
            let object = self.object(&route, cancel)?;
            let hash = xxh3_128(&object);
            let measure = || measure(hash, self.baselines.workshop.link_one(&object, &[], cancel)?);
            Ok((hash, self.objects.get(hash, measure)?))
        });
        Ok(built?.1)
    }

    /// One candidate at a time, so that no two are timed at once.
    fn measure(&self, hash: u128, executable: Executable, cancel: &Cancel) -> Result<u64> {
        let mut leader = lock(&self.leader);
        let goal = self.baselines.workshop.toolchain.goal;
        if goal == Goal::Size && executable.size > leader.cost {
            return Ok(executable.size);
        }
        self.needed_runs.fetch_add(1, Relaxed);
        let cost = match goal {
            Goal::Size => self.baselines.check(&executable, Scope::Training, cancel).map(|_| executable.size)?,
            Goal::Time => self.race(&leader, &executable, cancel)?,
        };
        if cost < leader.cost {
            self.crown(&mut leader, hash, executable, cost);
        }
        Ok(cost)
    }

    fn crown(&self, leader: &mut Leader, hash: u128, executable: Executable, cost: u64) {
        *leader = Leader { executable: Arc::new(executable), cost };
        lock(&self.leaders).insert(hash, leader.executable.clone());
    }

    fn race(&self, leader: &Leader, challenger: &Executable, cancel: &Cancel) -> Result<u64> {
        let time = |executable| self.baselines.check(executable, Scope::Training, cancel);
        let (mut theirs, mut ours) = (Duration::MAX, Duration::MAX);
        let cost = |ratio: f64| (leader.cost as f64 * ratio) as u64;
        let losing = |ratio: f64| cost(ratio).max(leader.cost + 1);
        for bar in HEATS {
            (ours, theirs) = (ours.min(time(challenger)?), theirs.min(time(&leader.executable)?));
            let ratio = ours.div_duration_f64(theirs);
            if ratio >= bar {
                return Ok(losing(ratio));
            }
        }
        let comparison = self.compare([&leader.executable, challenger], true, FINAL, cancel)?;
        Ok(if comparison.is_faster() { cost(comparison.ratio) } else { losing(comparison.ratio) })
    }

    /// On the training runs, or else on the test runs.
    pub fn compare(
        &self,
        pair: [&Executable; 2],
        training: bool,
        budget: Duration,
        cancel: &Cancel,
    ) -> Result<Comparison> {
        timing::compare(pair, budget, |executable| {
            self.baselines.time(executable, |run| run.training == training, cancel)
        })
    }
}

impl Baselines<'_> {
    pub fn standard_cost(&self) -> u64 {
        match self.workshop.toolchain.goal {
            Goal::Size => self.standard.executable.size,
            Goal::Time => STANDARD_TIME,
        }
    }
}

impl Scorer for Judge<'_> {
    fn evaluate(&self, passes: &[PassId], _is_longest: bool, cancel: &Cancel) -> Result<Option<Score>> {
        let record = |failure| _ = self.first_fault.set((Sequence(passes.to_vec()), failure));
        let measure = |hash, executable| self.measure(hash, executable, cancel);
        let cost = failure_apart(self.cost(passes, measure, cancel))?.map_err(record).ok();
        Ok(cost.map(|cost| Score { cost, tie_break: passes.len() as u64 }))
    }

    fn needed_runs(&self) -> u64 {
        self.needed_runs.load(Relaxed)
    }
}
