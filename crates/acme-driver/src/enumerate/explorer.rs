//! Finds one unit's states level by level, on all threads. The order of the states does not depend on the threads.

use super::Status;
use super::graph::{Expander, Graph, Kept, ROOT, StateId};
use super::growth::{TooLarge, projected_states};
use super::source::Source;
use super::sweep::Sweep;
use anyhow::Result;
use std::time::{Duration, Instant};

/// About how long the threads work between two looks at the clock.
const BATCH_TIME: Duration = Duration::from_millis(400);
const TASKS_PER_JOB: usize = 8;

/// A breadth-first walk of one unit's graph.
pub(super) struct Explorer<'a, S: Source> {
    source: &'a S,
    pub graph: Graph<S::Cost>,
    frontier: Vec<StateId>,
    seen: Vec<bool>,
    /// The size of each frontier so far.
    levels: Vec<usize>,
    expanded: usize,
    /// Those that have yet to part.
    shards: u32,
    kept: Kept<S>,
    kept_bytes: u64,
    /// The states that a thread takes at once.
    task_size: usize,
    /// The time that a state has lately taken.
    each: Duration,
}

impl<'a, S: Source> Explorer<'a, S> {
    pub fn new(source: &'a S, graph: Graph<S::Cost>, shards: u32) -> Self {
        let (levels, expanded, kept, kept_bytes, each) = Default::default();
        let (frontier, seen) = (vec![ROOT], vec![true]);
        Explorer { source, graph, frontier, seen, levels, expanded, shards, kept, kept_bytes, task_size: 1, each }
    }

    /// Goes on from `starts` alone, which are this shard's.
    pub fn restart(&mut self, starts: impl Iterator<Item = StateId>) {
        (self.frontier, self.seen, self.levels, self.expanded) = Default::default();
        self.shards = 1;
        starts.for_each(|state| self.reach(state));
    }

    /// Whether another level, which every shard would repeat, is as much as one shard's part of the whole.
    pub fn is_time_to_part(&self, length: usize) -> bool {
        let levels = [&self.levels[..], &[self.frontier.len()]].concat();
        let repeated = (self.expanded + self.frontier.len()) as f64 * f64::from(self.shards);
        self.frontier.is_empty() || projected_states(&levels, length).is_some_and(|states| repeated >= states)
    }

    /// Frees all else.
    pub fn into_graph(self) -> Graph<S::Cost> {
        self.graph
    }

    fn reach(&mut self, state: StateId) {
        self.seen.resize(self.graph.len(), false);
        if self.graph.is_state(state) && !std::mem::replace(&mut self.seen[state as usize], true) {
            self.frontier.push(state);
        }
    }

    /// Expands the frontier, and moves it on a level. `pause` is called between batches.
    pub fn advance(&mut self, sweep: &Sweep, is_last: bool, mut pause: impl FnMut(&Self) -> Result<()>) -> Result<()> {
        let waiting = Vec::from_iter(self.frontier.iter().copied().filter(|&it| !self.graph.is_expanded(it)));
        self.levels.push(self.frontier.len());
        self.expanded += self.frontier.len() - waiting.len();
        let mut rest = &waiting[..];
        while !rest.is_empty() {
            let (started, tasks) = (Instant::now(), sweep.jobs * TASKS_PER_JOB);
            let batch;
            (batch, rest) = rest.split_at(rest.len().min(tasks * self.task_size));
            let Explorer { source, graph, kept, .. } = &*self;
            let expander = Expander { source: *source, graph, alphabet: sweep.alphabet, kept, is_last };
            let parts = Vec::from_iter(batch.chunks(batch.len().div_ceil(tasks)));
            let arrivals = sweep.reference.map(&parts, |states| expander.expand(states))?;
            let slots = batch.iter().flat_map(|&state| (0..sweep.alphabet.len()).map(move |pass| (state, pass)));
            for (slot, arrival) in slots.zip(arrivals.into_iter().flatten()) {
                if let Some((state, form)) = self.graph.record(slot, arrival)
                    && self.kept_bytes < sweep.memory / 2
                {
                    self.kept_bytes += S::bytes(&form);
                    self.kept.insert(state, form);
                }
            }
            self.expanded += batch.len();
            let each = started.elapsed() / batch.len() as u32;
            self.each = (self.each * 7 + each) / 8;
            let affordable = BATCH_TIME.div_duration_f64(each) as usize / tasks;
            self.task_size = affordable.clamp(1, 2 * parts[0].len());
            pause(self)?;
        }
        let frontier = std::mem::take(&mut self.frontier);
        for state in frontier {
            (0..sweep.alphabet.len()).for_each(|pass| self.reach(self.graph.follow(state, pass)));
        }
        Ok(())
    }

    /// How far it has come, in the level at `depth`. It is an error if the end will not fit.
    pub fn status(&self, depth: usize, sweep: &Sweep) -> Result<Status, TooLarge> {
        let expected = |length: usize| {
            let levels = (length + self.levels.len()).saturating_sub(depth + 1);
            let all = projected_states(&self.levels[..levels.min(self.levels.len())], levels)?;
            // Every shard repeats the first levels, and about as much again of the others.
            Some(all.min(all * 2.0 / f64::from(self.shards)))
        };
        let (length, bytes) = (sweep.about.length, self.graph.bytes_per_state());
        let room = (sweep.memory / bytes).min(sweep.max_states) as f64;
        let states = expected(length).unwrap_or(0.0).max(self.expanded as f64);
        if states > room || self.graph.len() as u64 * bytes > sweep.memory {
            let fits = (1..length).rfind(|&length| expected(length).is_some_and(|states| states <= room / 2.0));
            return Err(TooLarge::states(states.max(self.graph.len() as f64), (bytes, self.each), sweep, fits));
        }
        let left = expected(length).map(|_| self.each.mul_f64(states - self.expanded as f64));
        let expected = expected(length).map(|_| states as u64);
        Ok(Status { depth, expanded: self.expanded as u64, expected, left, ..Status::default() })
    }
}
