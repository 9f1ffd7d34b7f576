//! What a destination remembers of the search that wrote its files, so that they can be explained later.

use crate::cli::{Search, mark_compiler_flags};
use crate::destination::{self, KEPT_INPUT, RECORD, REPORT};
use crate::search::{Report, RunGain};
use crate::toolchain::NativeResult;
use crate::units::{grouped, shell_line};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The folder that the search was started in.
    pub directory: PathBuf,
    /// What followed `acme-drive search`.
    pub arguments: Vec<String>,
    /// What its scores are stored under.
    pub key: String,
    pub result: Outcome,
}

/// The lasting part of a [`Report`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub program: String,
    pub objective: String,
    pub algorithm: String,
    pub unoptimized: u64,
    pub standard: u64,
    pub best: u64,
    pub tie_break: u64,
    pub sequence: String,
    pipeline: String,
    pub evaluations: u64,
    pub settled_without_running: u64,
    pub reused: u64,
    pub ending: String,
    pub verified: bool,
    pub runs: Vec<RunGain>,
    pub files: Vec<String>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub toolchain: Option<NativeResult>,
}

impl Outcome {
    /// The shell commands that make the winner, unless it has no pass.
    pub fn pipeline(&self) -> Option<&str> {
        Some(&*self.pipeline).filter(|text| !text.is_empty())
    }
}

impl Record {
    /// Writes the record of a search that has just delivered. Input that came from a stream can't be read again, so
    /// `keep_input` saves that too. A report of an earlier search goes.
    pub fn save(arguments: Vec<String>, report: &Report, keep_input: bool) -> Result<()> {
        let directory = std::env::current_dir().unwrap_or_default().display().to_string().into();
        let result = serde_json::from_value(serde_json::to_value(report)?)?;
        let record = Record { directory, arguments, key: report.key.clone(), result };
        // This is no part of the report, which depends only on the search's own options.
        if let Some(loss) = Record::read(&report.folder).ok().and_then(|earlier| earlier.loss_to(&record)) {
            crate::cli::warn(&format!("in {}, {loss}", report.folder.display()));
        }
        let (text, input) = (serde_json::to_vec_pretty(&record)?, keep_input.then_some(&report.verdict.input[..]));
        destination::install(&report.folder, &[(RECORD, Some(&text)), (KEPT_INPUT, input), (REPORT, None)])
    }

    /// What the user may miss now that `later` has taken its place.
    fn loss_to(&self, later: &Record) -> Option<String> {
        let (best, later_best) = (self.result.best, later.result.best);
        let what = if self.key == later.key && best < later_best {
            format!("a better winner ({} against {})", grouped(best), grouped(later_best))
        } else if self.key != later.key && self.program() != later.program() {
            "another program's winner".into()
        } else {
            return None;
        };
        Some(format!(
            "this search has replaced {what}. The database still has its scores, so this brings it back, or a better \
             one:\n  cd {} && acme-drive search {}",
            shell_line(&[self.directory.display().to_string()]),
            shell_line(&self.arguments)
        ))
    }

    pub fn read(folder: &Path) -> Result<Record> {
        let path = folder.join(RECORD);
        ensure!(path.exists(), "{} holds no finished search; give the folder that `search` wrote to", folder.display());
        let text = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_slice(&text).with_context(|| format!("{} is damaged; search again", path.display()))
    }

    pub fn search(&self) -> Result<Search> {
        Ok(Search::from_arguments(&self.arguments)?)
    }

    /// Where the path that was searched really leads, if it is still there.
    pub fn program(&self) -> Option<PathBuf> {
        self.directory.join(self.search().ok()?.path).canonicalize().ok()
    }

    /// The standard sequence's score, if the search's own scores cover the whole program as that does.
    pub fn base(&self) -> Option<u64> {
        self.search().is_ok_and(|search| search.options.execution_percent == 100.0).then_some(self.result.standard)
    }
}

impl Search {
    /// Parses what follows `acme-drive search`.
    pub fn from_arguments(arguments: &[String]) -> Result<Search, clap::Error> {
        let words = std::iter::once("acme-drive search").chain(arguments.iter().map(String::as_str));
        Search::try_parse_from(mark_compiler_flags(words))
    }
}
