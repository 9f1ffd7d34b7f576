//! `acme-drive search`

use super::program::ProgramFlags;
use super::progress::Display;
use crate::destination::BEST_ILOC;
use crate::project::{Project, is_source};
use crate::record::Record;
use crate::search::{Event, Options, Report, search};
use crate::shard::Shard;
use crate::stop::Stop;
use anyhow::{Context, Result, ensure};
use clap::Parser;
use iloc::Dialect;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How far the log may lag, for those who follow it.
const LOG_INTERVAL: Duration = Duration::from_millis(250);

/// These mostly delete, and seldom add an operation that the Rice 412 simulator lacks.
const RICE412_PASSES: &str = "lvn,dse,dce";

#[derive(Parser)]
pub struct Search {
    /// A source or ILOC file, or a folder with an acme.toml or with sources
    pub path: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Write a JSON line {"sequence", "score"} for each evaluation
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Write the time of each phase and the memo's figures as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    /// Be search I of N: seeded apart from the others, and in DIR/shard-I-of-N; `merge DIR` joins them
    #[arg(long, value_name = "I/N", conflicts_with = "toolchain")]
    shard: Option<Shard>,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    program: ProgramFlags,
}

impl Search {
    /// The project that the arguments describe, without this process's standard input. `input` replaces `--stdin`.
    pub fn project(&self, input: Option<PathBuf>) -> Result<Project> {
        let mut flags = self.program.clone();
        flags.stdin = input.or(flags.stdin);
        Project::open(&self.path, flags.manifest())
    }

    pub(super) fn run(mut self, stop: &Stop) -> Result<()> {
        let names_stream = self.program.stdin.as_ref().is_some_and(|path| path.starts_with("/dev") || !path.is_file());
        let project = self.program.open(&self.path)?;
        if self.options.toolchain.is_none() {
            super::warn_of_letters(self.options.passes.as_deref(), &project.catalog);
        }
        warn_of_source(&project);
        if let Some(shard) = self.shard {
            let parent = self.options.destination(&project);
            project.ensure_not_overwritten(&parent)?;
            (self.options.out, self.options.seed) = (Some(shard.folder(&parent)), shard.seed(self.options.seed));
        }
        let inherits_input = project.inherits_input;
        self.log.iter().try_for_each(|path| ensure_replaceable(path, "{\"sequence\""))?;
        self.stats.iter().try_for_each(|path| ensure_replaceable(path, "_seconds\""))?;
        let mut log = self.log.map(Log::create).transpose()?;
        let mut display = Display::new(self.quiet);
        let report = search(project, &self.options, stop, |event| {
            if let (Event::Evaluated { sequence, score, .. }, Some(log)) = (event, &mut log) {
                log.add(sequence, score.map(|score| score.cost));
            }
            display.show(event);
        });
        drop(display);
        let logged = log.map(Log::finish).transpose();
        let report = report?;
        let arguments = std::env::args_os().skip(2).map(|argument| argument.display().to_string());
        Record::save(arguments.collect(), &report, names_stream || inherits_input && !report.verdict.input.is_empty())?;
        super::write_report(&report, self.json)?;
        warn_of_simulator(&report);
        if let Some(path) = &self.stats {
            acme_cli::write_stats(path, &serde_json::to_value(report.effort)?)?;
        }
        logged.map(drop)
    }
}

/// Comes before the first run, which a mistyped register may break. Errors are left for the search to report.
fn warn_of_source(project: &Project) {
    let path = project.folder.join(&project.sources[0]);
    let dialect = project.dialect.as_deref().and_then(|name| name.parse().ok());
    // A pipe can be read only once.
    if !is_source(&path)
        && path.is_file()
        && let Ok(text) = std::fs::read(&path)
        && let Ok(module) = iloc::text::read(&text, dialect)
    {
        acme_cli::warnings(&path.display().to_string(), &text, &module).iter().for_each(|text| super::warn(text));
    }
}

/// Passes may give a Rice 412 block operations that its own simulator lacks.
fn warn_of_simulator(report: &Report) {
    let (path, dialect) = (report.folder.join(BEST_ILOC), Dialect::Rice412);
    if report.verdict.files.contains(&BEST_ILOC)
        && let Ok(text) = std::fs::read_to_string(&path)
        && text.starts_with(&format!("//@ iloc {dialect}"))
        && iloc::text::check_strictly(&text, dialect).is_err()
    {
        super::warn(&format!(
            "{} needs the Rice 506 simulator; for 412's, try `--passes {RICE412_PASSES}`",
            path.display()
        ));
    }
}

/// Refuses a file that holds anything but what an earlier search wrote, which has `mark` near its start.
fn ensure_replaceable(path: &Path, mark: &str) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() && !path.starts_with("/dev") {
        File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).ok();
    }
    let is_ours = start.is_empty() || String::from_utf8_lossy(&start).contains(mark);
    ensure!(is_ours, "{} holds something else, and would be overwritten; remove it or name another", path.display());
    Ok(())
}

struct Log {
    path: PathBuf,
    /// The first error ends the log, and is reported once the search has delivered.
    file: io::Result<BufWriter<File>>,
    flushed: Instant,
}

impl Log {
    fn create(path: PathBuf) -> Result<Log> {
        // The log often goes in the destination folder, which may not exist yet.
        let file = std::fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create(&path));
        let file = file.with_context(|| format!("cannot create the log {}", path.display()))?;
        Ok(Log { path, file: Ok(BufWriter::with_capacity(1 << 16, file)), flushed: Instant::now() })
    }

    fn add(&mut self, sequence: &dyn std::fmt::Display, score: Option<u64>) {
        let Ok(file) = &mut self.file else { return };
        // One write for the line, so that the buffer never splits it.
        let (sequence, score) = (serde_json::Value::from(sequence.to_string()), serde_json::Value::from(score));
        let line = format!("{{\"sequence\":{sequence},\"score\":{score}}}\n");
        let mut written = file.write_all(line.as_bytes());
        if self.flushed.elapsed() > LOG_INTERVAL {
            self.flushed = Instant::now();
            written = written.and_then(|()| file.flush());
        }
        if let Err(error) = written {
            self.file = Err(error);
        }
    }

    fn finish(self) -> Result<()> {
        match self.file.and_then(|mut file| file.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.with_context(|| format!("cannot write the log {}", self.path.display())),
        }
    }
}
