//! What a user can choose about a search. The comments are the command line's help.

use crate::engine::{EngineKind, Virtual};
use crate::objective::Objective;
use crate::program::Program;
use crate::project::Project;
use crate::sequence::{Alphabet, Catalog, PassId};
use crate::toolchain::Toolchain;
use crate::{destination, units};
use acme_search::{Algorithm, Genetic, Settings};
use anyhow::{Result, anyhow, ensure};
use clap::builder::{ArgPredicate, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_EVALUATIONS: u64 = 5000;
const TOOLCHAIN_EVALUATIONS: u64 = 300;
const TOOLCHAIN_LENGTH: usize = 20;
const TOOLCHAIN_TIME: Duration = Duration::from_secs(300);
const DEFAULT_STOP_CHANCE: f64 = 0.05;

// How a sequence gets its score.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Scoring")]
pub struct Scoring {
    /// operations, cycles, size, transitions or one of your own; a sum such as operations+10*size; or size,operations to break ties
    #[arg(long, default_value = "operations")]
    pub objective: String,
    /// The price of each opcode within `operations`, such as mult=3,div=20 or cycles,load=2
    #[arg(long)]
    pub weights: Option<String>,
    /// Where counts come from
    #[arg(long = "virtual", value_name = "MODE", value_enum, default_value_t)]
    pub mode: Virtual,
    /// How passes are run
    #[arg(long, value_enum, default_value_t)]
    pub engine: EngineKind,
    /// The most memory for the memo; less costs time, and never changes the result
    #[arg(long, value_name = "SIZE", default_value = "2GB", value_parser = units::parse_bytes)]
    pub memory_limit: u64,
    /// Threads; the result is the same for any number [default: all cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

impl Scoring {
    pub fn objective_for(&self, project: &Project, program: &Program) -> Result<Objective> {
        Objective::parse(&self.objective, self.weights.as_deref(), program.module.dialect, &project.objectives)
    }

    /// The default destination. Each objective but speed has its own, so that none replaces another's results.
    pub fn folder_for(&self, name: &str, suffix: &str) -> PathBuf {
        let objective = self.objective.replace(' ', "");
        match ["operations", "speed", "time"].contains(&&*objective) {
            true => destination::default_for(name, suffix),
            false => destination::default_for(name, &format!("{suffix}-{objective}")),
        }
    }

    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

// A search. `Options::default()` has the command line's defaults.
#[derive(Parser, Clone, Debug)]
#[command(mut_arg("objective", |arg| arg.default_value_if("toolchain", ArgPredicate::IsPresent, "time")))]
pub struct Options {
    /// The folder for the results and the database [default: acme-out/NAME, or NAME-size and so on]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Deliver only best.iloc and best.c, and build no executable of them
    #[arg(long)]
    pub no_native: bool,
    /// Tune another compiler for --objective time or size: llvm, llvm-VERSION or a toolchain file
    #[arg(long, conflicts_with_all = ["no_native", "weights", "mode", "engine", "execution_percent", "max_growth"])]
    pub toolchain: Option<String>,

    /// How to search; `auto` is `graph`, or with --length probes the space and chooses
    #[arg(long, help_heading = "Search", default_value_t, value_parser = algorithms())]
    pub algorithm: Algorithm,
    /// The passes to choose from, such as sccp,dce,peel or cdp or @paper [default: all for `graph`; for the others,
    /// those that have a letter, and your own]
    #[arg(long, help_heading = "Search")]
    pub passes: Option<String>,
    /// Passes in a sequence; `graph` has no fixed length [default: 10]
    #[arg(long, help_heading = "Search", value_name = "N")]
    pub length: Option<usize>,
    /// The most that the code may grow, as a multiple of its unoptimized size, or `inf` [default: 2, for speed]
    #[arg(long, help_heading = "Search", value_name = "TIMES")]
    pub max_growth: Option<f64>,
    /// New candidates to score [default, if nothing else ends the search: 5000, or --stop-chance 0.05]
    #[arg(long, help_heading = "Search", value_name = "N")]
    pub max_evals: Option<u64>,
    /// Stop searching after this long
    #[arg(long, help_heading = "Search", value_name = "SECONDS", value_parser = units::parse_seconds)]
    pub time_limit: Option<Duration>,
    /// Stop once the chance that as much search again gains 1% is down to P
    #[arg(long, help_heading = "Search", value_name = "P")]
    pub stop_chance: Option<f64>,
    /// Stop after this many independent climbs, walks or populations
    #[arg(long, help_heading = "Search", value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_runs: Option<u64>,
    /// The same seed gives the same search
    #[arg(long, help_heading = "Search", value_name = "N", default_value_t = Settings::new(1).seed)]
    pub seed: u64,
    /// Score only the hottest procedures that make up this share of the count
    #[arg(long, help_heading = "Search", value_name = "P", default_value_t = 100.0)]
    pub execution_percent: f64,

    /// hill, shift, hybrid: neighbours to try in vain before restarting
    #[arg(long, help_heading = "Algorithms", value_name = "N")]
    pub patience: Option<usize>,
    /// walk, shift: trials in one walk
    #[arg(long, help_heading = "Algorithms", value_name = "N")]
    pub walk_steps: Option<usize>,
    /// genetic, hybrid: sequences in a generation
    #[arg(long, help_heading = "Algorithms", value_name = "N", default_value_t = Genetic::default().population)]
    pub population: usize,
    /// genetic, hybrid: generations in one run [default: 50]
    #[arg(long, help_heading = "Algorithms", value_name = "N")]
    pub generations: Option<usize>,
    /// genetic, hybrid: the best that survive unchanged [default: a fifth of the population]
    #[arg(long, help_heading = "Algorithms", value_name = "N")]
    pub elite: Option<usize>,
    /// genetic, hybrid: the chance that each pass of a child mutates
    #[arg(long, help_heading = "Algorithms", value_name = "P", default_value_t = Genetic::default().mutation)]
    pub mutation: f64,
    /// genetic, hybrid: allow any length up to --length
    #[arg(long, help_heading = "Algorithms")]
    pub variable_length: bool,

    #[command(flatten)]
    pub scoring: Scoring,
}

fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    PossibleValuesParser::new(Algorithm::choices().map(|algorithm| algorithm.name())).try_map(|name| name.parse())
}

impl Default for Options {
    fn default() -> Options {
        Options::parse_from(["search"])
    }
}

impl Options {
    pub fn destination(&self, project: &Project) -> PathBuf {
        let toolchain = self.toolchain.as_ref().and_then(|choice| Path::new(choice).file_stem());
        let suffix = toolchain.map_or(String::new(), |name| format!("-{}", name.display()));
        self.out.clone().unwrap_or_else(|| self.scoring.folder_for(&project.name, &suffix))
    }

    pub fn open_toolchain(&self, project: &Project) -> Result<Option<Toolchain>> {
        ensure!(self.toolchain.is_none() || !self.uses_graph(), "--algorithm graph searches only ACME's own passes");
        self.toolchain.as_ref().map(|choice| Toolchain::open(choice, &self.scoring.objective, project)).transpose()
    }

    pub fn alphabet(&self, catalog: &Catalog) -> Result<Alphabet> {
        // A few passes at random make a poor use of the others, which often need a run of the program too.
        let is_usual = |pass: &&PassId| self.uses_graph() || pass.letter().is_some() || pass.is_own();
        let passes = match &self.passes {
            Some(text) => catalog.parse(text).map_err(|error| anyhow!("--passes: {error}"))?,
            None => catalog.passes().iter().filter(is_usual).copied().collect(),
        };
        Ok(Alphabet::new(catalog, &passes))
    }

    /// Whether the standard sequence may be delivered.
    pub fn allows_standard(&self, catalog: &Catalog) -> Result<bool> {
        Ok(self.passes.is_none() || self.alphabet(catalog)?.encode(catalog.standard()).is_some())
    }

    /// Whether a search of ACME's own passes is by `graph`. For `auto` it is, unless an option is about sequences.
    pub fn uses_graph(&self) -> bool {
        let is_tuned = self.length.or(self.patience).or(self.walk_steps).or(self.generations).is_some()
            || self.stop_chance.is_some()
            || self.max_runs.is_some()
            || self.toolchain.is_some()
            || self.variable_length;
        self.algorithm == Algorithm::Graph || self.algorithm == Algorithm::Auto && !is_tuned
    }

    /// Checks the options, and fills in the defaults that depend on others.
    pub fn settings(&self, alphabet: &Alphabet) -> Result<Settings> {
        let percent = self.execution_percent;
        ensure!(percent > 0.0 && percent <= 100.0, "the execution percentage must be over 0 and at most 100");
        ensure!(self.max_growth.is_none_or(|growth| growth >= 1.0), "--max-growth must be at least 1");
        let unlimited = self.max_evals.is_none() && self.time_limit.is_none() && self.stop_chance.is_none();
        let one_population =
            self.generations.is_some() && matches!(self.algorithm, Algorithm::Genetic | Algorithm::Hybrid);
        let max_runs = self.max_runs.or((unlimited && one_population).then_some(1));
        let unlimited = unlimited && max_runs.is_none();
        let standard = alphabet.encode(alphabet.catalog().standard()).filter(|_| self.algorithm == Algorithm::Auto);
        let costly = self.toolchain.is_some();
        let evaluations = if costly { TOOLCHAIN_EVALUATIONS } else { DEFAULT_EVALUATIONS };
        let length =
            if costly && self.algorithm == Algorithm::Auto { TOOLCHAIN_LENGTH } else { Settings::new(1).length };
        let settings = Settings {
            algorithm: self.algorithm,
            passes: alphabet.passes().len(),
            length: self.length.unwrap_or(length),
            max_evals: if unlimited { Some(evaluations) } else { self.max_evals },
            time_limit: if unlimited && costly { Some(TOOLCHAIN_TIME) } else { self.time_limit },
            max_runs,
            stop_chance: if unlimited { Some(DEFAULT_STOP_CHANCE) } else { self.stop_chance },
            seed: self.seed,
            jobs: self.scoring.jobs(),
            patience: self.patience,
            walk_steps: self.walk_steps,
            starts: standard.into_iter().collect(),
            costly,
            genetic: Genetic {
                population: self.population,
                generations: self.generations.unwrap_or(Genetic::default().generations),
                elite: self.elite.unwrap_or(self.population.div_ceil(5)),
                mutation: self.mutation,
                variable_length: self.variable_length,
            },
        };
        settings.check().map_err(anyhow::Error::msg)?;
        Ok(settings)
    }
}
