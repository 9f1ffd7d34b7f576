//! A search of a toolchain's passes.

use super::Toolchain;
use super::baselines::Baselines;
use super::deliver::Delivery;
use super::file::Goal;
use super::judge::Judge;
use super::states::States;
use crate::project::Project;
use crate::run::{Scope, identify_run};
use crate::search::{Event, Report, Searcher, Tally};
use crate::sequence::Sequence;
use crate::stop::Interrupted;
use crate::tools::failure_apart;
use acme_search::Score;
use anyhow::{Context, Result};
use std::hash::Hash;
use std::time::Duration;
use xxhash_rust::xxh3::Xxh3Default;

/// Starting a process takes a good part of a shorter run.
const SHORTEST_RUN: Duration = Duration::from_millis(5);

pub(crate) fn search(toolchain: &Toolchain, project: Project, mut searcher: Searcher) -> Result<Report> {
    let (scoring, stop, journal) = (&searcher.options.scoring, searcher.stop, &mut searcher.journal);
    let cancel = &stop.searching;
    journal.tell(Event::Phase(&format!("building with {}", toolchain.name())));
    let baselines = Baselines::new(toolchain, project, scoring.jobs(), journal, cancel)?;
    let judge = Judge::new(&baselines, States::new(&baselines.workshop, scoring.memory_limit));
    let objective = match toolchain.goal {
        Goal::Size => "bytes of code and data".into(),
        Goal::Time => format!("run time, in millionths of {}'s", baselines.standard_name()),
    };
    if toolchain.goal == Goal::Time
        && baselines.check(&baselines.standard.executable, Scope::Training, cancel)? < SHORTEST_RUN
    {
        let warning =
            format!("the training runs take under {SHORTEST_RUN:?}, too short to time well; give longer input");
        journal.tell(Event::Warning(&warning));
    }

    let starts = toolchain
        .starts
        .iter()
        .map(|start| start.iter().filter_map(|&pass| searcher.alphabet.encode(&[pass])).flatten().collect());
    searcher.settings.starts = starts.filter(|start: &acme_search::Sequence| !start.is_empty()).collect();
    let standard_cost = baselines.standard_cost();
    let mut tally = Tally::open(&mut searcher, key(&baselines)?, objective, Some(standard_cost.into()))?;
    let ending = resume(&tally, &judge).and_then(|()| tally.try_sequences(&judge));
    let mut explored = tally.close(ending)?;
    let journal = &mut searcher.journal;
    if let Some((sequence, fault)) = judge.first_fault.get() {
        let gist: Vec<_> = fault.lines().take(8).collect();
        journal.tell(Event::Warning(&format!(
            "`{sequence}` failed: {}\nSuch candidates were passed over.",
            gist.join("\n")
        )));
    }

    journal.tell(Event::Phase("verifying"));
    let mut candidates = std::mem::take(&mut explored.candidates);
    candidates.sort();
    let found = candidates.first().map(|best| best.score.cost);
    let better = candidates.iter().take_while(|candidate| candidate.score.cost < standard_cost);
    let ranking = better.map(|candidate| searcher.alphabet.decode(&candidate.sequence)).collect();
    let delivery = Delivery { judge: &judge, folder: &searcher.folder, journal, cancel: &stop.everything };
    let verify = || {
        // A program that reads the clock makes sound candidates look broken.
        judge.first_fault.get().map_or(Ok(()), |_| baselines.confirm(&stop.everything))?;
        delivery.deliver(ranking)
    };
    let mut verdict = match verify() {
        Err(error) if error.is::<Interrupted>() => {
            return Err(error).context("the scores are saved, but nothing new is delivered");
        }
        result => result?,
    };
    verdict.found = found;
    searcher.conclude(explored, verdict)
}

/// New candidates are measured against the best that the database has.
fn resume(tally: &Tally, judge: &Judge) -> Result<()> {
    let (alphabet, mut best) = (&tally.searcher.alphabet, None::<(Score, Sequence)>);
    tally.stored(|text, score| {
        let to_beat = best.as_ref().map_or(judge.baselines.standard_cost().into(), |(score, _)| *score);
        if let Some(score) = score.filter(|score| *score < to_beat)
            && let Ok(sequence) = alphabet.catalog().parse(text)
            && alphabet.encode(&sequence).is_some()
            && sequence.len() <= tally.searcher.settings.length
        {
            best = Some((score, sequence));
        }
    })?;
    let Some((score, sequence)) = best else { return Ok(()) };
    // If it no longer builds or runs, delivery says so.
    match failure_apart(judge.reinstate(&sequence, score.cost, &tally.searcher.stop.searching)) {
        Err(error) if !error.is::<Interrupted>() => Err(error),
        _ => Ok(()),
    }
}

/// A hash of all that a score depends on besides its sequence. The two builds stand for the sources and headers.
fn key(baselines: &Baselines) -> Result<String> {
    let (toolchain, mut hasher) = (baselines.workshop.toolchain, Xxh3Default::new());
    (
        &toolchain.text,
        toolchain.name(),
        toolchain.goal,
        &toolchain.flags,
        baselines.unoptimized.executable.bytes()?,
        baselines.standard.executable.bytes()?,
    )
        .hash(&mut hasher);
    for (run, execution) in baselines.originals().filter(|(run, _)| run.training) {
        identify_run(run, execution, &mut hasher)?;
    }
    Ok(format!("{:032x}", hasher.digest128()))
}
