//! The command line of `acme-drive analyze`, which decides where the scores come from.

use crate::analysis::{Analysis, Subject};
use crate::study::{Exact, Landscape, Settings, Study, WHOLE_SPACE};
use crate::{Histogram, Shape, Workers, report};
use acme_driver::cli::{ProgramFlags, enumerate_showing_progress, warn};
use acme_driver::destination::{self, ANALYSIS_JSON, ANALYSIS_PAGE, DATABASE, SPACE, SPACE_SO_FAR};
use acme_driver::enumerate::{self, Space, TooLarge};
use acme_driver::search::{self, Scoring};
use acme_driver::sequence::{Alphabet, Catalog};
use acme_driver::shard::Shard;
use acme_driver::stop::Cancel;
use acme_driver::{Project, Workbench};
use anyhow::{Result, bail, ensure};
use clap::value_parser;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const DEFAULT_LENGTH: u8 = 10;

#[derive(clap::Args)]
pub struct Analyze {
    /// The folder that `enumerate` wrote to; or a source file, an ILOC file or a project's folder
    path: PathBuf,
    /// For a program: the passes to choose from, such as plosn [default: those with a letter, and the project's own]
    #[arg(long)]
    passes: Option<String>,
    /// For a program: passes in a sequence [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=63))]
    length: Option<u8>,
    /// For a program: score a random sample, even if the space could be enumerated
    #[arg(long)]
    no_enumerate: bool,
    /// The folder for analysis.html and analysis.json [default: the enumeration's, or acme-out/NAME]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the analysis as one JSON object
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Analyze {
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let workers = Workers { jobs: self.scoring.jobs(), quiet: self.quiet, cancel: cancel.clone() };
        let (analysis, folder) = if holds_results(&self.path) {
            ensure_enumerated(&self.path)?;
            let space = Space::open(&self.path)?;
            self.ensure_describes(&space)?;
            let beside = if self.path.is_dir() { self.path.clone() } else { self.path.with_file_name(".") };
            (self.of_space(&space, &workers)?, self.out.clone().unwrap_or(beside))
        } else {
            let project = self.program.clone().open(&self.path)?;
            let folder = self.out.clone().unwrap_or_else(|| self.scoring.folder_for(&project.name, ""));
            (self.of_program(project, &folder, &workers)?, folder)
        };
        let (json, page) = (serde_json::to_string(&analysis)? + "\n", report::page(&analysis));
        let files = [(ANALYSIS_JSON, Some(json.as_bytes())), (ANALYSIS_PAGE, Some(page.as_bytes()))];
        destination::install(&folder, &files)?;
        match self.json {
            true => acme_cli::write_stdout(json),
            false => acme_cli::write_stdout(format!("{analysis}\nReport: {}\n", folder.join(ANALYSIS_PAGE).display())),
        }
    }

    /// A stored space cannot follow flags that ask for another.
    fn ensure_describes(&self, space: &Space) -> Result<()> {
        let about = &space.about;
        let same_passes = |text: &String| {
            // The catalog of the project, with its own passes, is not at hand.
            let named = Catalog::iloc().parse(text).unwrap_or_default();
            let named: BTreeSet<_> = named.iter().map(|pass| pass.name()).collect();
            *text == about.passes.join(",") || named == about.passes.iter().map(String::as_str).collect()
        };
        ensure!(
            self.scoring.weights.is_none() && self.scoring.mode == Default::default() && !self.program.gives_input(),
            "{} is scored already; to give weights, a mode or input, name the program instead",
            self.path.display()
        );
        ensure!(
            self.passes.as_ref().is_none_or(same_passes)
                && self.length.is_none_or(|length| usize::from(length) == about.length)
                && [&about.objective, &enumerate::Options::default().scoring.objective]
                    .contains(&&self.scoring.objective),
            "{} holds the space of --passes {} --length {} --objective {}; for another, name the program instead",
            self.path.display(),
            about.passes.join(","),
            about.length,
            about.objective
        );
        Ok(())
    }

    fn of_space(&self, space: &Space, workers: &Workers) -> Result<Analysis> {
        let enumerate::About { program, objective, passes, length, unoptimized, standard, .. } = space.about.clone();
        let exact = Some(Exact { histogram: Histogram(space.histogram()), best: space.best() });
        let landscape = Landscape { shape: Shape { passes, length }, scorer: &|it| Ok(space.score(it)), exact };
        let study = Study::new(landscape, &self.settings, workers)?;
        Ok(Analysis { subject: Subject { program, objective, unoptimized, standard }, study })
    }

    fn of_program(&self, mut project: Project, folder: &Path, workers: &Workers) -> Result<Analysis> {
        let (length, cancel) = (self.length.unwrap_or(DEFAULT_LENGTH).into(), &workers.cancel);
        let search = search::Options { passes: self.passes.clone(), length: Some(length), ..Default::default() };
        let alphabet = search.alphabet(&project.catalog)?;
        ensure!(!alphabet.passes().is_empty(), "--passes names no pass");
        let passes = alphabet.passes().iter().map(|pass| pass.name().into()).collect();
        let shape = Shape { passes, length };
        if !self.no_enumerate && shape.sequences().is_some_and(|all| all <= WHOLE_SPACE.into()) {
            // The program may be profiled twice.
            project.adopt_input_now(cancel)?;
            match self.enumerate(project.clone(), &shape, folder, cancel) {
                Err(error) if error.is::<TooLarge>() => acme_cli::report(
                    "The space has too many states, so it is sampled; `enumerate` tells what it would take.",
                ),
                space => return self.of_space(&space?, workers),
            }
        }
        self.of_sample(project, &alphabet, shape, workers)
    }

    /// Keeps the space in `folder`, unless that has one, whole or begun, which may have taken hours. Then it works on
    /// a copy, which serves if it is the same space.
    fn enumerate(&self, project: Project, shape: &Shape, folder: &Path, cancel: &Cancel) -> Result<Space> {
        let held = Vec::from_iter([SPACE, SPACE_SO_FAR].into_iter().filter(|name| folder.join(name).exists()));
        let scratch = (!held.is_empty()).then(tempfile::tempdir).transpose()?;
        if let Some(scratch) = &scratch {
            for name in held {
                std::fs::copy(folder.join(name), scratch.path().join(name))?;
            }
        }
        let options = enumerate::Options {
            passes: Some(shape.passes.join(",")),
            length: shape.length as u8,
            out: Some(scratch.as_ref().map_or(folder, |scratch| scratch.path()).into()),
            scoring: self.scoring.clone(),
            ..Default::default()
        };
        Space::open(&enumerate_showing_progress(project, &options, self.quiet, cancel)?.folder)
    }

    fn of_sample(&self, project: Project, alphabet: &Alphabet, shape: Shape, workers: &Workers) -> Result<Analysis> {
        let cancel = &workers.cancel;
        let bench = Workbench::new(project, &self.scoring, 100.0, cancel)?;
        bench.reference.warnings.iter().for_each(|warning| warn(warning));
        let engine = bench.engine()?;
        let (unoptimized, standard) = bench.baselines(&engine, cancel)?;
        let scorer = |sequence: &[u8]| Ok(engine.evaluate(&alphabet.decode(sequence), true, cancel)?.map(|it| it.cost));
        let study = Study::new(Landscape { shape, scorer: &scorer, exact: None }, &self.settings, workers)?;
        engine.warnings().iter().for_each(|warning| warn(warning));
        let (program, objective) = (bench.reference.project.name.clone(), bench.objective.name.clone());
        Ok(Analysis { subject: Subject { program, objective, unoptimized, standard }, study })
    }
}

/// Whether `path` is what a command wrote, and no program. Its best.c would otherwise pass for a source.
fn holds_results(path: &Path) -> bool {
    path.extension() == Path::new(SPACE).extension()
        || path.join(SPACE).exists()
        || !path.join(acme_driver::project::MANIFEST).exists()
            && ([SPACE_SO_FAR, DATABASE].iter().any(|name| path.join(name).exists()) || Shard::all_in(path).is_ok())
}

/// Shards of an enumeration pass, since [`Space::open`] says how to join them.
fn ensure_enumerated(results: &Path) -> Result<()> {
    let shards = Shard::all_in(results).unwrap_or_default().into_iter().map(|shard| shard.folder(results));
    let folders = Vec::from_iter(shards.chain([results.to_owned()]));
    let any_has = |name| folders.iter().any(|folder| folder.join(name).exists());
    if !results.is_dir() || any_has(SPACE) {
        return Ok(());
    }
    let advice = match any_has(DATABASE) && !any_has(SPACE_SO_FAR) {
        true => {
            "a search scores too few sequences to analyze, so name the program itself, or explain the search with `acme-drive report`"
        }
        false => "run `enumerate` again to finish it, or name the program itself",
    };
    bail!("{} holds no finished enumeration; {advice}", results.display())
}
