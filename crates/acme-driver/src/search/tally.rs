//! The scores of a search under way, as they go to the database and to the observer.

use super::trial::Trial;
use super::{Effort, Event, Searcher, Status, describe, until_stopped};
use crate::database::{Database, Description, Saved, Writer};
use crate::engine::Virtual;
use crate::objective::Objective;
use crate::own::Standing;
use crate::plan::Plan;
use crate::record::Record;
use crate::sequence::{Alphabet, PassId, Sequence};
use crate::stop::Cancel;
use acme_search::{Algorithm, Candidate, Ending, Evaluator, Known, Progress, Score};
use anyhow::{Result, ensure};

/// Says what sequences are worth, on several threads at once.
pub(crate) trait Scorer: Sync {
    /// `None` discards the candidate. `is_longest` is a hint that no candidate has more passes.
    fn evaluate(&self, passes: &[PassId], is_longest: bool, cancel: &Cancel) -> Result<Option<Score>>;

    /// How many of the candidates so far have needed a run.
    fn needed_runs(&self) -> u64;
}

pub(crate) struct Tally<'s, 'a> {
    pub searcher: &'s mut Searcher<'a>,
    description: Description,
    writer: Writer,
    status: Status,
    progress: Progress,
    candidates: Vec<Candidate>,
    setup_seconds: f64,
    trial: Trial,
}

/// A search that has ended, with its scores saved.
pub(crate) struct Explored {
    /// Every sequence with a score, those of earlier searches included.
    pub candidates: Vec<Candidate>,
    /// The best sequence that the algorithm came upon.
    pub found: Option<Sequence>,
    pub effort: Effort,
    pub(super) description: Description,
    pub(super) status: Status,
    pub(super) progress: Progress,
    pub(super) ending: Ending,
    pub(super) saved: Saved,
}

impl<'s, 'a> Tally<'s, 'a> {
    /// Searches with the same `key` share their scores.
    pub fn open(
        searcher: &'s mut Searcher<'a>,
        key: String,
        objective: String,
        standard: Option<Score>,
    ) -> Result<Self> {
        if let Some(earlier) = Record::read(&searcher.folder).ok().filter(|it| it.result.objective != objective) {
            let (folder, earlier) = (searcher.folder.display(), earlier.result.objective);
            let text = format!("this search replaces the winner for `{earlier}` in {folder}");
            searcher.journal.tell(Event::Note(&text));
        }
        let settings = describe(searcher.options, &searcher.alphabet, &searcher.settings);
        let description = Description { key, program: searcher.program.clone(), objective, settings };
        let database = Database::create(&searcher.folder)?;
        searcher.journal.tell(Event::Phase("searching"));
        Ok(Tally {
            writer: Writer::start(database, description.clone(), searcher.stop.searching.clone()),
            description,
            status: Status { standard, max_evals: searcher.settings.max_evals, ..Status::default() },
            progress: Progress::default(),
            candidates: Vec::new(),
            trial: Trial::default(),
            setup_seconds: searcher.started.elapsed().as_secs_f64(),
            searcher,
        })
    }

    /// Calls `visit` with each sequence or plan that the database has a score for.
    pub fn stored(&self, visit: impl FnMut(&str, Option<Score>)) -> Result<()> {
        Database::open(&self.searcher.folder)?.for_each_score(&self.description.key, visit)
    }

    /// Counts a candidate: a sequence or a plan. `needed_runs` is the total so far.
    pub fn add(&mut self, sequence: Plan, score: Option<Score>, needed_runs: u64) {
        let status = &mut self.status;
        status.evaluations += 1;
        self.progress.discarded += u64::from(score.is_none());
        status.needed_runs = needed_runs.min(status.evaluations);
        if let Some(score) = score.filter(|score| status.best.as_ref().is_none_or(|(_, best)| score < best)) {
            status.best = Some((sequence.to_string(), score));
        }
        self.searcher.journal.tell(Event::Evaluated { sequence: &sequence, score, status });
        // In any other mode, no score means that a tool failed, which it may not do next time.
        let is_lasting = score.is_some() || self.searcher.options.scoring.mode == Virtual::Discard;
        if is_lasting && !self.trial.hold(&sequence, score) {
            self.writer.add(sequence, score);
        }
    }

    /// Holds back the scores that rest on a user's commands, until [`Tally::end_trial`].
    pub fn begin_trial(&mut self, objective: &Objective) {
        self.trial = Trial::new(self.searcher.alphabet.passes(), objective);
    }

    pub fn end_trial(&mut self, standing: &Standing, objective: &Objective) {
        for (plan, score) in std::mem::take(&mut self.trial).cleared(standing, objective) {
            self.writer.add(plan, Some(score));
        }
    }

    /// Says that the search goes on from so many stored scores, none of which it will count again.
    pub fn resume(&mut self, scores: u64) {
        self.progress.reused = scores;
        if scores > 0 {
            self.searcher.journal.tell(Event::Note(&format!("resuming: the database has {scores} scores")));
        }
    }

    /// Starts with a stored candidate as the best.
    pub fn adopt(&mut self, sequence: String, score: Score) {
        self.status.best = Some((sequence, score));
    }

    /// Runs the chosen algorithm over sequences, from where the database says that it stopped.
    pub fn try_sequences(&mut self, scorer: &impl Scorer) -> Result<Ending> {
        let Searcher { ref settings, stop, .. } = *self.searcher;
        ensure!(settings.algorithm != Algorithm::Graph, "`graph` searches only ACME's own passes");
        let (time_limit, known) = (settings.time_limit, self.recall()?);
        until_stopped(stop, time_limit, |cancel| self.run_algorithm(scorer, known, cancel))
    }

    fn run_algorithm(&mut self, scorer: &impl Scorer, known: Known, cancel: &Cancel) -> Result<Ending> {
        let (alphabet, settings) = (self.searcher.alphabet.clone(), self.searcher.settings.clone());
        let evaluator = ByPosition { scorer, alphabet: &alphabet, length: settings.length, cancel };
        let outcome = acme_search::search(&settings, &evaluator, &known, cancel.flag(), |event| match event {
            acme_search::Event::Note(text) => self.searcher.journal.tell(Event::Note(text)),
            acme_search::Event::Evaluated { sequence, score, progress } => {
                self.follow(&progress.best);
                self.candidates.extend(score.map(|score| Candidate { sequence: sequence.into(), score }));
                self.add(alphabet.decode(sequence).into(), score, scorer.needed_runs());
            }
        })?;
        self.follow(&outcome.progress.best);
        self.progress = outcome.progress;
        self.status.needed_runs = scorer.needed_runs().min(self.status.evaluations);
        let scored = known.into_iter().filter_map(|(sequence, score)| Some(Candidate { sequence, score: score? }));
        self.candidates.extend(scored);
        Ok(outcome.ending)
    }

    /// The algorithm's best may be a stored one, and among equals is the same in any order.
    fn follow(&mut self, leader: &Option<Candidate>) {
        if self.progress.best != *leader {
            self.progress.best.clone_from(leader);
            let leads = |it: &&Candidate| self.status.best.as_ref().is_none_or(|(_, best)| it.score <= *best);
            if let Some(Candidate { sequence, score }) = leader.as_ref().filter(leads) {
                self.status.best = Some((self.searcher.alphabet.decode(sequence).to_string(), *score));
            }
        }
    }

    /// The stored scores of sequences that this search could try.
    fn recall(&mut self) -> Result<Known> {
        let (mut known, Searcher { alphabet, settings, .. }) = (Known::default(), &*self.searcher);
        self.stored(|text, score| {
            let positions = alphabet.catalog().parse(text).ok().and_then(|sequence| alphabet.encode(&sequence));
            known.extend(positions.filter(|positions| positions.len() <= settings.length).zip(Some(score)));
        })?;
        self.resume(known.len() as u64);
        Ok(known)
    }

    /// Saves the scores, even of a search that failed.
    pub fn close(self, ending: Result<Ending>) -> Result<Explored> {
        let Tally { searcher, description, writer, status, progress, candidates, setup_seconds, .. } = self;
        let saved = writer.finish()?;
        let found = progress.best.as_ref().map(|best| searcher.alphabet.decode(&best.sequence));
        let search_seconds = searcher.started.elapsed().as_secs_f64() - setup_seconds;
        let effort = Effort { setup_seconds, search_seconds, ..Effort::default() };
        Ok(Explored { candidates, found, effort, description, status, progress, ending: ending?, saved })
    }
}

/// A scorer, as the algorithms see it.
pub(crate) struct ByPosition<'a, S> {
    pub scorer: &'a S,
    pub alphabet: &'a Alphabet,
    pub length: usize,
    pub cancel: &'a Cancel,
}

impl<S: Scorer> Evaluator for ByPosition<'_, S> {
    type Error = anyhow::Error;

    fn evaluate(&self, positions: &[u8], _worker: usize) -> Result<Option<Score>> {
        self.scorer.evaluate(&self.alphabet.decode(positions), positions.len() == self.length, self.cancel)
    }
}
