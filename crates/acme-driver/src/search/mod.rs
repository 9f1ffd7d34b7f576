//! A whole search: set-up, the search itself, and the delivery of a verified winner.

mod deliver;
mod graph;
mod growth;
mod iloc;
mod options;
mod report;
mod tally;
mod trial;

pub use options::{Options, Scoring};
pub use report::{Effort, Report, RunGain, Verdict};
pub(crate) use tally::{ByPosition, Explored, Scorer, Tally};

use crate::project::Project;
use crate::sequence::{Alphabet, Catalog};
use crate::stop::{Cancel, Interrupted, Stop};
use crate::toolchain::{self, Toolchain};
use acme_search::{Ending, Score, Settings};
use anyhow::Result;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What a search tells its observer. Evaluation waits meanwhile, so the observer should be quick.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// What it is about to do, in a few words.
    Phase(&'a str),
    /// In the same order for any number of jobs. A candidate without a score was discarded.
    Evaluated {
        /// A sequence or a plan.
        sequence: &'a dyn Display,
        score: Option<Score>,
        status: &'a Status,
    },
    Note(&'a str),
    Warning(&'a str),
}

/// How far a search has come. Its scores cover the procedures that `--execution-percent` leaves in.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub standard: Option<Score>,
    pub best: Option<(String, Score)>,
    pub evaluations: u64,
    pub max_evals: Option<u64>,
    /// The evaluations that ran the program.
    pub needed_runs: u64,
}

/// Passes events on, and keeps the notes and warnings for the report.
pub(crate) struct Journal<'a> {
    observer: &'a mut (dyn FnMut(Event) + Send),
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl Journal<'_> {
    pub fn tell(&mut self, event: Event) {
        match event {
            Event::Note(text) => self.notes.push(text.into()),
            Event::Warning(text) => self.warnings.push(text.into()),
            Event::Phase(_) | Event::Evaluated { .. } => {}
        }
        (self.observer)(event);
    }
}

/// Searches for `project`'s best sequence, and writes the results to the destination folder.
pub fn search(
    project: Project,
    options: &Options,
    stop: &Stop,
    mut observer: impl FnMut(Event) + Send,
) -> Result<Report> {
    let toolchain = options.open_toolchain(&project)?;
    let catalog = toolchain.as_ref().map_or(&project.catalog, Toolchain::catalog);
    let searcher = Searcher::new(&project, catalog, options, stop, &mut observer)?;
    match &toolchain {
        Some(toolchain) => toolchain::search(toolchain, project, searcher),
        None => iloc::search(project, searcher),
    }
}

/// Calls `explore` with a flag that a request to stop sets, or the end of `limit`. So either also cuts short the
/// evaluations under way, which leave no score.
fn until_stopped(
    stop: &Stop,
    limit: Option<Duration>,
    explore: impl FnOnce(&Cancel) -> Result<Ending>,
) -> Result<Ending> {
    match stop.searching.or_after(limit, explore) {
        Err(error) if !error.is::<Interrupted>() => Err(error),
        Err(_) | Ok(Ending::Stopped) => Ok(if stop.is_requested() { Ending::Stopped } else { Ending::TimeLimit }),
        ending => ending,
    }
}

/// What every search has, whichever compiler it tunes. That compiler's part gets the program ready, fills a [`Tally`]
/// with scores, and ends with a [`Verdict`].
pub(crate) struct Searcher<'a> {
    pub options: &'a Options,
    pub stop: &'a Stop,
    pub folder: PathBuf,
    pub alphabet: Alphabet,
    pub settings: Settings,
    pub journal: Journal<'a>,
    program: String,
    started: Instant,
}

impl<'a> Searcher<'a> {
    fn new(
        project: &Project,
        catalog: &Catalog,
        options: &'a Options,
        stop: &'a Stop,
        observer: &'a mut (dyn FnMut(Event) + Send),
    ) -> Result<Searcher<'a>> {
        let alphabet = options.alphabet(catalog)?;
        let settings = options.settings(&alphabet)?;
        let folder = options.destination(project);
        project.ensure_not_overwritten(&folder)?;
        let journal = Journal { observer, notes: Vec::new(), warnings: Vec::new() };
        let (program, started) = (project.name.clone(), Instant::now());
        Ok(Searcher { options, stop, folder, alphabet, settings, journal, program, started })
    }

    /// Stores the report in the database too.
    pub fn conclude(self, explored: Explored, verdict: Verdict) -> Result<Report> {
        let Explored { description, status, progress, ending, saved, mut effort, .. } = explored;
        effort.delivery_seconds = self.started.elapsed().as_secs_f64() - effort.setup_seconds - effort.search_seconds;
        let report = Report {
            program: description.program,
            objective: description.objective,
            algorithm: self.settings.algorithm.name(),
            engine: self.options.scoring.engine,
            mode: self.options.scoring.mode,
            verdict,
            found_sequence: status.best.map(|(sequence, _)| sequence),
            evaluations: status.evaluations,
            settled_without_running: status.evaluations - status.needed_runs,
            discarded: progress.discarded,
            reused: progress.reused,
            ending: ending.to_string(),
            chance_of_gain: progress.chance_of_gain,
            notes: self.journal.notes,
            warnings: self.journal.warnings,
            key: description.key,
            folder: self.folder,
            effort,
        };
        saved.conclude(&serde_json::to_string(&report)?)?;
        Ok(report)
    }
}

/// What the database says of how a search explores. One that resumes another has the same.
pub fn describe(options: &Options, alphabet: &Alphabet, settings: &Settings) -> String {
    let Settings { algorithm, length, seed, .. } = settings;
    let passes = options.passes.as_ref().and_then(|text| alphabet.catalog().parse(text).ok());
    let passes = passes.map_or(String::new(), |passes| format!(" --passes {passes}"));
    let length = if options.uses_graph() { String::new() } else { format!(" --length {length}") };
    let mode = format!("{:?}", options.scoring.mode).to_lowercase();
    let usual = Options::default();
    let tuning = [
        options.toolchain.as_ref().map(|toolchain| format!(" --toolchain {toolchain}")),
        options.patience.map(|patience| format!(" --patience {patience}")),
        options.walk_steps.map(|steps| format!(" --walk-steps {steps}")),
        (options.population != usual.population).then(|| format!(" --population {}", options.population)),
        options.generations.map(|generations| format!(" --generations {generations}")),
        options.elite.map(|elite| format!(" --elite {elite}")),
        (options.mutation != usual.mutation).then(|| format!(" --mutation {}", options.mutation)),
        options.max_growth.map(|growth| format!(" --max-growth {growth}")),
        options.variable_length.then(|| " --variable-length".into()),
    ];
    let tuning: String = tuning.into_iter().flatten().collect();
    format!("--algorithm {algorithm}{passes}{length} --seed {seed} --virtual {mode}{tuning}")
}
