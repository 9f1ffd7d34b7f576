//! The exact score of every sequence in a subspace: computing it, storing it, and reading it back.

mod check;
mod choose;
mod diagram;
mod explorer;
mod file;
mod graph;
mod growth;
mod report;
mod source;
mod space;
mod sweep;

pub use growth::TooLarge;
pub use report::Report;
pub use space::{About, Space};

use crate::engine::Virtual;
use crate::project::Project;
use crate::search::{ByPosition, Scoring};
use crate::sequence::Alphabet;
use crate::shard::Shard;
use crate::stop::Cancel;
use crate::workbench::Workbench;
use anyhow::{Context, Result, ensure};
use clap::{Parser, value_parser};
use source::{Procedures, Sequences};
use std::hash::Hash;
use std::path::PathBuf;
use std::time::Duration;
use sweep::Sweep;
use xxhash_rust::xxh3::Xxh3Default;

// The comments are the command line's help.
#[derive(Parser, Clone, Debug)]
pub struct Options {
    /// The passes, such as plosn; with --choose, those to choose from [default with --choose: @paper]
    #[arg(long, required_unless_present = "choose")]
    pub passes: Option<String>,
    /// Passes in a sequence
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u8).range(1..=63))]
    pub length: u8,
    /// The folder for the space [default: acme-out/NAME, or NAME-size and so on]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Take the N passes that occur most often in hill climbers' winners
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    pub choose: Option<u8>,
    /// The climbs that --choose makes
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u64).range(1..=100_000))]
    pub climbs: u64,
    /// Random entries to compare with the real executables and a real run, besides the best and the worst
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u64).range(..=1_000_000))]
    pub check: u64,
    /// Refuse a space in which one procedure would have more states; 1,000,000 take ten minutes or more
    #[arg(long, value_name = "N", default_value_t = 2_000_000, value_parser = value_parser!(u64).range(1..=1 << 31))]
    pub max_states: u64,
    /// Decides the climbs, and the entries to check
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Do only part I of N, in DIR/shard-I-of-N; `merge DIR` joins the parts
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub scoring: Scoring,
}

impl Default for Options {
    fn default() -> Options {
        Options::parse_from(["enumerate", "--passes", "@paper"])
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// What it is about to do, in a few words.
    Phase(&'a str),
    Progress(&'a Status),
    Note(&'a str),
    Warning(&'a str),
}

/// How far the procedure in hand has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// From 0.
    pub unit: usize,
    pub units: usize,
    /// The passes that lead to the states being expanded.
    pub depth: usize,
    pub expanded: u64,
    pub expected: Option<u64>,
    pub left: Option<Duration>,
}

/// Scores every sequence of a subspace, and stores them in the destination folder. A space that will not fit is a
/// [`TooLarge`].
pub fn enumerate(project: Project, options: &Options, cancel: &Cancel, observer: impl Fn(Event)) -> Result<Report> {
    let (length, mode) = (usize::from(options.length), options.scoring.mode);
    let named = project.catalog.parse(options.passes.as_deref().unwrap_or("@paper")).context("--passes")?;
    let mut alphabet = Alphabet::new(&project.catalog, &named);
    let passes = options.choose.map_or(alphabet.passes().len(), usize::from);
    ensure!(passes > 0, "--passes names no pass");
    ensure!(passes <= alphabet.passes().len(), "cannot choose {passes} of {} passes", alphabet.passes().len());
    if (passes as u64).checked_pow(length as u32).is_none() {
        let sequences = (passes as f64).powi(length as i32);
        return Err(TooLarge(format!("it has about {sequences:.1e} sequences, and the most is 1.8e19")).into());
    }
    let folder = options.out.clone().unwrap_or_else(|| options.scoring.folder_for(&project.name, ""));
    let folder = options.shard.map_or(folder.clone(), |shard| shard.folder(&folder));
    let stored = Space::held_in(&folder)?;

    observer(Event::Phase("compiling and profiling"));
    let bench = Workbench::new(project, &options.scoring, 100.0, cancel)?;
    let reference = &bench.reference;
    let mut warnings = reference.warnings.clone();
    warnings.iter().for_each(|warning| observer(Event::Warning(warning)));
    let mut votes = Vec::new();
    if options.choose.is_some() {
        observer(Event::Phase("climbing, to choose the passes"));
        let space = ByPosition { scorer: &bench.engine()?, alphabet: &alphabet, length, cancel };
        votes = choose::votes(&space, reference, options.climbs, options.seed)?;
        alphabet = Alphabet::new(alphabet.catalog(), &Vec::from_iter(votes[..passes].iter().map(|&(pass, _)| pass)));
        let tally = Vec::from_iter(votes.iter().map(|(pass, count)| format!("{} {count}", pass.name())));
        observer(Event::Note(&format!("the winners of {} climbs have {}", options.climbs, tally.join(", "))));
    }

    let engine = &bench.engine()?;
    let (unoptimized, standard) = bench.baselines(engine, cancel)?;
    let about = About {
        program: reference.project.name.clone(),
        objective: bench.objective.name.clone(),
        passes: alphabet.passes().iter().map(|pass| pass.name().into()).collect(),
        length,
        unoptimized,
        standard,
        key: bench.key()?,
        shard: options.shard,
    };
    // No score may mean that a tool failed, which it may not do next time.
    let uses_own = bench.objective.own.is_some() || alphabet.passes().iter().any(|pass| pass.is_own());
    let only_discards = mode == Virtual::Discard && !uses_own;
    let is_final =
        |space: &Space| bench.objective.is_repeatable() && (only_discards || Report::of(space, &folder).unscored == 0);
    let (space, states) = match stored.filter(|space| space.about == about && is_final(space)) {
        Some(space) => {
            observer(Event::Note("the folder holds this space already"));
            (space, 0)
        }
        None => {
            observer(Event::Phase("enumerating"));
            let (memory, jobs, alphabet) = (options.scoring.memory_limit, options.scoring.jobs(), alphabet.passes());
            let sweep = Sweep {
                about: &about,
                alphabet,
                reference,
                folder: &folder,
                memory,
                max_states: options.max_states,
                jobs,
                observer: &observer,
            };
            let swept = match engine.steps_by_procedure(alphabet) {
                true => sweep.run(&Procedures { engine, objective: &bench.objective, cancel }),
                false => sweep.run(&Sequences { engine, length, cancel }),
            };
            if engine.standing.has_varied() {
                sweep::discard_checkpoint(&folder)?;
            }
            let (entries, states) = swept?;
            (Space { about, entries }, states)
        }
    };

    let mut warn = |text: String| {
        observer(Event::Warning(&text));
        warnings.push(text);
    };
    engine.warnings().into_iter().for_each(&mut warn);
    let mut sample = Vec::new();
    if matches!(mode, Virtual::Exact | Virtual::Off) {
        observer(Event::Phase("checking entries against the real executables and a run"));
        sample = check::sample(&space, options.check, options.seed);
        reference
            .map(&sample, |positions| check::check(&space, (positions, &alphabet), (reference, engine), cancel))?;
    } else {
        warn("the scores are estimates, so none was checked against a run".into());
    }
    space.save(&folder)?;
    sweep::discard_checkpoint(&folder)?;
    let votes = votes.into_iter().map(|(pass, count)| (pass.name().into(), count)).collect();
    Ok(Report { states, checked: sample.len(), votes, warnings, ..Report::of(&space, &folder) })
}

fn digest(value: &(impl Hash + ?Sized)) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}
