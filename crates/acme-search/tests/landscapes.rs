//! Every algorithm on landscapes whose answers are known.

use acme_search::{Algorithm, Ending, Evaluator, Event, Genetic, Known, Outcome, Score, Sequence, Settings, search};
use rustc_hash::FxBuildHasher;
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

type Log = Vec<(Sequence, Option<Score>)>;

struct Landscape<F> {
    cost: F,
    calls: AtomicU64,
}

impl<F: Fn(&[u8]) -> Result<Option<u64>, Vec<u8>> + Sync> Evaluator for Landscape<F> {
    type Error = Vec<u8>;

    fn evaluate(&self, sequence: &[u8], _worker: usize) -> Result<Option<Score>, Vec<u8>> {
        // Lets other workers overtake this one.
        if self.calls.fetch_add(1, Relaxed).is_multiple_of(61) {
            std::thread::yield_now();
        }
        Ok((self.cost)(sequence)?.map(Score::from))
    }
}

fn try_search(
    settings: &Settings,
    known: &Known,
    stop: &AtomicBool,
    cost: impl Fn(&[u8]) -> Result<Option<u64>, Vec<u8>> + Sync,
) -> Result<(Outcome, Log, u64), Vec<u8>> {
    let landscape = Landscape { cost, calls: AtomicU64::new(0) };
    let mut log = Log::new();
    let outcome = search(settings, &landscape, known, stop, |event| {
        if let Event::Evaluated { sequence, score, .. } = event {
            log.push((sequence.into(), score));
        }
    })?;
    Ok((outcome, log, landscape.calls.into_inner()))
}

fn resume(settings: &Settings, earlier: &Log, cost: impl Fn(&[u8]) -> Option<u64> + Sync) -> (Outcome, Log) {
    let known = earlier.iter().cloned().collect();
    let (outcome, log, calls) = try_search(settings, &known, &AtomicBool::new(false), |s| Ok(cost(s))).unwrap();
    assert_eq!(calls, log.len() as u64, "an evaluation was wasted");
    assert_eq!(calls, outcome.progress.evaluations);
    assert_eq!(log.iter().map(|row| &row.0).collect::<HashSet<_>>().len(), log.len(), "an evaluation was repeated");
    (outcome, log)
}

fn run(settings: &Settings, cost: impl Fn(&[u8]) -> Option<u64> + Sync) -> (Outcome, Log) {
    resume(settings, &Log::new(), cost)
}

fn budgeted(algorithm: Algorithm, budget: u64) -> Settings {
    Settings { algorithm, max_evals: Some(budget), ..Settings::new(16) }
}

/// Each algorithm, and the genetic ones with variable lengths too.
fn variants(budget: u64) -> Vec<Settings> {
    let genetic = Genetic { variable_length: true, ..Genetic::default() };
    let variable = [Algorithm::Genetic, Algorithm::Hybrid].map(|it| Settings { genetic, ..budgeted(it, budget) });
    Algorithm::ALL.iter().map(|&algorithm| budgeted(algorithm, budget)).chain(variable).collect()
}

fn noise(passes: &[u8]) -> u64 {
    FxBuildHasher.hash_one(passes).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40
}

/// Each adjacent pair has a cost of its own, and one sequence in thirteen is discarded.
fn rugged(sequence: &[u8]) -> Option<u64> {
    let saved: u64 = sequence.windows(2).map(|pair| noise(pair) % 100).sum();
    (!noise(sequence).is_multiple_of(13)).then(|| 2000 - saved)
}

const TARGET: [u8; 10] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3];

fn bowl(sequence: &[u8]) -> Option<u64> {
    Some(110 - sequence.iter().zip(TARGET).filter(|(pass, wanted)| **pass == *wanted).count() as u64 * 10)
}

fn best(outcome: &Outcome) -> &[u8] {
    &outcome.progress.best.as_ref().unwrap().sequence
}

fn distance(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a != b).count()
}

#[test]
fn the_budget_is_met_exactly_and_jobs_change_nothing() {
    for settings in variants(3001) {
        let (outcome, log) = run(&settings, rugged);
        assert_eq!((log.len(), outcome.ending), (3001, Ending::Budget));
        assert_eq!(outcome.progress.discarded, log.iter().filter(|row| row.1.is_none()).count() as u64);
        assert_eq!(outcome.progress.best.as_ref().map(|best| best.score), log.iter().filter_map(|row| row.1).min());
        for jobs in [2, 7] {
            assert!(
                run(&Settings { jobs, ..settings.clone() }, rugged) == (outcome.clone(), log.clone()),
                "{settings:?}"
            );
        }
        assert!(run(&Settings { seed: 2, ..settings }, rugged).1 != log);
    }
}

#[test]
fn a_resumed_search_is_the_rest_of_a_longer_one() {
    for settings in variants(1500) {
        let (whole, whole_log) = run(&settings, rugged);
        let (_, mut log) = run(&Settings { max_evals: Some(777), ..settings.clone() }, rugged);
        let (rest, rest_log) = resume(&Settings { max_evals: Some(723), jobs: 2, ..settings }, &log, rugged);
        log.extend(rest_log);
        assert!(log == whole_log);
        assert_eq!((rest.progress.reused, rest.progress.best), (777, whole.progress.best));
    }
}

#[test]
fn known_sequences_count_as_found_only_inside_the_space() {
    let known = vec![(TARGET[..].into(), Some(5.into())), (TARGET[..4].into(), Some(1.into()))];
    assert_eq!(best(&resume(&budgeted(Algorithm::Hill, 10), &known, rugged).0), TARGET);
}

#[test]
fn a_small_space_is_spent() {
    for (passes, length) in [(1, 1), (1, 5), (2, 1), (3, 5), (256, 1)] {
        for settings in variants(10_000) {
            let settings = Settings { passes, length, jobs: 2, ..settings };
            let (outcome, log) = run(&settings, |sequence| Some(noise(sequence)));
            let size: usize = settings.lengths().map(|length| passes.pow(length as u32)).sum();
            assert_eq!((log.len(), outcome.ending), (size, Ending::SpaceSpent), "{settings:?}");
            assert_eq!(outcome.progress.chance_of_gain, Some(0.0));
        }
    }
}

#[test]
fn every_guided_search_finds_the_bottom_of_a_bowl() {
    for &algorithm in Algorithm::ALL {
        let (outcome, _) = run(&budgeted(algorithm, 8000), bowl);
        assert_eq!(best(&outcome) == TARGET, algorithm != Algorithm::Random, "{algorithm}");
    }
}

#[test]
fn a_climber_takes_the_first_gain_and_gives_up_after_its_patience() {
    let settings = Settings { patience: Some(20), max_runs: Some(1), ..budgeted(Algorithm::Hill, 10_000) };
    let (outcome, log) = run(&settings, |sequence| Some(sequence.iter().map(|&pass| pass as u64).sum()));
    let (mut current, mut failures) = (&log[0], 0);
    for trial in &log[1..] {
        assert_eq!(distance(&trial.0, &current.0), 1);
        (current, failures) = if trial.1 < current.1 { (trial, 0) } else { (current, failures + 1) };
        assert!(failures <= 20);
    }
    assert!(current != &log[0]);
    assert_eq!(outcome.ending, Ending::Finished);
    assert_eq!(run(&settings, |_| Some(1)).1.len(), 21);
}

#[test]
fn thorough_descents_end_at_a_local_minimum() {
    for algorithm in [Algorithm::Steepest, Algorithm::Hill, Algorithm::Shift, Algorithm::Hybrid] {
        let settings = Settings { patience: Some(150), max_runs: Some(1), ..budgeted(algorithm, 100_000) };
        let (outcome, log) = run(&settings, |sequence| Some(noise(sequence)));
        assert_eq!(log.iter().filter(|row| distance(&row.0, best(&outcome)) == 1).count(), 150, "{algorithm}");
    }
}

#[test]
fn a_walk_crosses_a_plateau() {
    let settings = Settings { walk_steps: Some(100), max_runs: Some(1), ..budgeted(Algorithm::Walk, 1000) };
    let (_, log) = run(&settings, |_| Some(1));
    assert!((90..=101).contains(&log.len()));
    assert!(distance(&log[0].0, &log[log.len() - 1].0) > 5);
}

#[test]
fn shifts_mend_an_order_that_no_replacement_can() {
    // A pass is missing at the front, and every replacement first loses one that is right.
    let cost = |sequence: &[u8]| match sequence {
        [1, 2, 3, 4, 5] => Some(0),
        [2, 3, 4, 5, 6] => Some(1),
        _ => Some(2),
    };
    let found = [Algorithm::Walk, Algorithm::Shift].map(|algorithm| {
        let (starts, patience) = (vec![[2, 3, 4, 5, 6][..].into()], Some(10_000));
        let settings = Settings { length: 5, starts, patience, max_runs: Some(1), ..budgeted(algorithm, 10_000) };
        best(&run(&Settings { walk_steps: patience, ..settings }, cost).0)[0]
    });
    assert_eq!(found, [2, 1]);
}

#[test]
fn greedy_construction_grows_at_both_ends() {
    // Only growth outward from the 7 pays.
    let word = [2, 4, 7, 9, 11];
    let cost = |s: &[u8]| {
        Some(if s.contains(&7) && word.windows(s.len()).any(|part| part == s) { 9 - s.len() as u64 } else { 9 })
    };
    let (outcome, _) = run(&Settings { length: 5, max_runs: Some(1), ..budgeted(Algorithm::Greedy, 1000) }, cost);
    assert_eq!(best(&outcome), word);
}

#[test]
fn the_papers_genetic_settings_make_2050_evaluations() {
    let (_, log) = run(&Settings { max_runs: Some(1), ..budgeted(Algorithm::Genetic, 10_000) }, bowl);
    assert_eq!(log.len(), 2050);
}

#[test]
fn variable_lengths_shed_passes_that_do_nothing() {
    let genetic = Genetic { variable_length: true, ..Genetic::default() };
    let cost = |sequence: &[u8]| {
        let wanted = [8, 2, 5];
        Some(10 - sequence.iter().fold(0, |done, pass| done + (wanted.get(done) == Some(pass)) as usize) as u64)
    };
    assert_eq!(best(&run(&Settings { genetic, ..budgeted(Algorithm::Genetic, 2050) }, cost).0), [8, 2, 5]);
}

#[test]
fn auto_says_what_it_chose() {
    let choice = |cost: fn(&[u8]) -> Option<u64>| run(&budgeted(Algorithm::Auto, 300), cost).0.notes.join("\n");
    assert!(choice(|_| Some(7)).starts_with("auto chose shift: 32 of 32 "));
    assert!(choice(|sequence| Some(noise(sequence))).starts_with("auto chose hybrid: 0 of 32 "));
}

#[test]
fn starts_are_tried_first() {
    let starts = vec![[&TARGET[..], &[0, 0]].concat().into(), TARGET[..3].into()];
    let (_, log) = run(&Settings { starts, ..budgeted(Algorithm::Auto, 2) }, bowl);
    assert_eq!((&log[0].0[..], &log[1].0[..3], log[1].0.len()), (&TARGET[..], &TARGET[..3], 10));
}

#[test]
fn the_stopping_rule_waits_for_runs_to_agree() {
    let settings = Settings { stop_chance: Some(0.1), patience: Some(150), ..budgeted(Algorithm::Hill, 20_000) };
    let (outcome, log) = run(&settings, bowl);
    assert_eq!((outcome.ending, best(&outcome), outcome.progress.runs), (Ending::Unlikely, &TARGET[..], 3));
    assert!(run(&Settings { jobs: 3, ..settings.clone() }, bowl).1 == log);
    let (outcome, _) = run(&settings, |sequence| Some(noise(sequence)));
    assert_eq!((outcome.ending, outcome.progress.chance_of_gain), (Ending::Budget, Some(1.0 / 3.0)));
}

#[test]
fn nothing_is_found_when_everything_is_discarded() {
    for settings in variants(500) {
        let progress = run(&settings, |_| None).0.progress;
        assert_eq!((progress.best, progress.discarded), (None, 500));
    }
}

#[test]
fn a_time_limit_ends_an_endless_search() {
    let settings = Settings { time_limit: Some(Duration::from_millis(20)), jobs: 2, ..Settings::new(16) };
    assert_eq!(run(&settings, rugged).0.ending, Ending::TimeLimit);
}

#[test]
fn a_stop_keeps_every_finished_score_and_can_be_resumed() {
    let settings = Settings { jobs: 3, ..budgeted(Algorithm::Hill, 600) };
    let (_, whole) = run(&settings, rugged);
    let stop = AtomicBool::new(false);
    let interrupted = |sequence: &[u8]| match *sequence == *whole[300].0 {
        true => {
            stop.store(true, Relaxed);
            Err(Vec::new())
        }
        false => Ok(rugged(sequence)),
    };
    let (outcome, mut log, calls) = try_search(&settings, &Known::default(), &stop, interrupted).unwrap();
    assert_eq!((outcome.ending, log.len() as u64), (Ending::Stopped, calls - 1));
    log.extend(resume(&Settings { max_evals: Some(600 - log.len() as u64), ..settings }, &log, rugged).1);
    assert!(log.into_iter().collect::<HashSet<_>>() == whole.into_iter().collect());
}

#[test]
fn the_earliest_error_is_the_one_reported() {
    let failure = |jobs| {
        let cost = |sequence: &[u8]| if sequence[0] == 5 { Err(sequence.to_vec()) } else { Ok(Some(1)) };
        let settings = Settings { jobs, ..budgeted(Algorithm::Random, 1000) };
        try_search(&settings, &Known::default(), &AtomicBool::new(false), cost).unwrap_err()
    };
    assert_eq!(failure(8), failure(1));
}

#[test]
fn settings_out_of_range_are_named() {
    let genetic = Genetic { population: 10, ..Genetic::default() };
    let message = Settings { genetic, ..Settings::new(16) }.check().unwrap_err();
    assert_eq!(message, "the elite of this population must be from 0 to 9, not 10");
    assert!(Settings { length: 0, ..Settings::new(16) }.check().is_err());
    assert!(Settings { stop_chance: Some(f64::NAN), ..Settings::new(16) }.check().is_err());
}

#[test]
fn a_costly_search_switches_every_pass_once_and_keeps_the_gains_together() {
    let wanted = [1, 2, 3, 9, 15];
    let misfits = |sequence: &[u8]| (0..16).filter(|pass| sequence.contains(pass) != wanted.contains(pass)).count();
    let starts = vec![Sequence::from_slice(&[0, 9, 12])];
    let settings = Settings { costly: true, starts, ..budgeted(Algorithm::Auto, 24) };
    let (outcome, _) = run(&settings, |sequence| Some(misfits(sequence) as u64));
    assert_eq!(outcome.progress.best.unwrap().sequence[..], wanted);
}
