//! Commands that a user adds in `acme.toml`, as passes or as objectives. Each reads ILOC on its standard input.

mod measure;
mod standing;

pub use measure::Measure;
pub use standing::Standing;

use crate::child::Limits;
use crate::program::Program;
use crate::project::Input;
use crate::sequence::Definition;
use crate::stop::{Cancel, Interrupted};
use crate::tools::{self, ToolFailure};
use crate::units;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// How complaints say what kind they are.
const UNSTEADY: &str = "gave different output for the same input";
const HUNG: &str = "did not end within its time limit";
const CUT_SHORT: &str = "was cut short";

/// A command that is cancelled after this long may have been hanging, so it is named.
const SUSPICIOUSLY_LONG: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mishap {
    /// It crashed, printed nonsense or broke the program.
    Failed,
    Hung,
    Varied,
    /// It was cancelled, which says nothing of the candidate.
    CutShort,
}

impl Mishap {
    /// By the words that follow the command's title. The rest may be the command's own, or about the program.
    fn of(complaint: &str) -> Mishap {
        let how = complaint.strip_prefix("the ").and_then(|rest| rest.split_once("` ")).map_or("", |(_, how)| how);
        let kinds = [(HUNG, Mishap::Hung), (UNSTEADY, Mishap::Varied), (CUT_SHORT, Mishap::CutShort)];
        kinds.into_iter().find(|(words, _)| how.starts_with(words)).map_or(Mishap::Failed, |(_, mishap)| mishap)
    }
}

fn title_of_pass(name: &str) -> String {
    format!("the pass `{name}`")
}

/// What a [`Standing`] should hear of an error, if it may be a command's doing.
pub(crate) fn complaint(error: &anyhow::Error) -> Option<String> {
    Some(error.to_string()).filter(|text| error.is::<ToolFailure>() || Mishap::of(text) == Mishap::CutShort)
}

/// A `[passes.NAME]` or `[objectives.NAME]` table.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub command: Line,
    pub summary: Option<String>,
    pub seconds: Option<f64>,
    /// Files and folders that its result depends on, besides those that the command names.
    #[serde(default)]
    pub depends: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "a command is a string for the shell, or a list of words")]
pub enum Line {
    Shell(String),
    Words(Vec<String>),
}

impl Entry {
    /// Also adds to `files` what it depends on.
    pub fn define(self, name: &str, folder: &Path, files: &mut Vec<PathBuf>) -> Result<Definition> {
        let folder = Path::new(".").join(folder).canonicalize()?;
        let (shown, words, command) = match self.command {
            Line::Shell(line) => {
                // A file's name may touch an operator, as in `sh a.sh|clean` or `--rules=b`.
                let spaced = line.replace(['|', '&', ';', '(', ')', '<', '='], " ").replace('>', " > ");
                let words = [&spaced, &line].into_iter().filter_map(|text| shlex::split(text)).collect::<Vec<_>>();
                let words = if words.is_empty() { vec![line.clone()] } else { words.concat() };
                (line.clone(), words, vec!["sh".into(), "-c".into(), line])
            }
            Line::Words(words) => (words.join(" "), words.clone(), words),
        };
        ensure!(!words.is_empty(), "its command is empty");
        let is_written = |at: usize| at > 0 && words[at - 1].ends_with('>');
        let named = (0..words.len()).filter(|&at| !is_written(at)).map(|at| folder.join(&words[at]));
        files.extend(named.chain(tools::find(&words[0])).filter(|path| path.is_file()));
        for path in self.depends {
            ensure!(folder.join(&path).exists(), "it depends on {}, which does not exist", path.display());
            files.push(folder.join(path));
        }
        let time_limit = self.seconds.map(units::duration).transpose().map_err(anyhow::Error::msg)?;
        let summary = self.summary.unwrap_or(shown);
        Ok(Definition { name: name.into(), summary, command, folder, time_limit })
    }
}

/// Feeds `hasher` the contents of the files and folders that commands depend on.
pub fn identify(files: &[PathBuf], hasher: &mut impl Hasher) -> Result<()> {
    files.iter().try_for_each(|from| Input { from: from.clone(), to: PathBuf::new() }.identify(hasher))
}

/// What a user's pass makes of `text`. It runs twice, since a result that can't be repeated is worth nothing.
pub fn filter(pass: &Definition, text: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
    let (what, failure) = (title_of_pass(&pass.name), |how: String| Err(ToolFailure(how).into()));
    let output = run(pass, &what, text, cancel)?;
    if run(pass, &what, text, cancel)? != output {
        return failure(format!("{what} {UNSTEADY}"));
    }
    match tools::failure_apart(Program::parse(output))? {
        Ok(program) => Ok(program.text),
        Err(error) => failure(format!("{what} failed: {error}")),
    }
}

/// Runs in the project's folder, with ACME's executables on its PATH. Any failure is a [`ToolFailure`] about `what`.
fn run(definition: &Definition, what: &str, input: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
    let Definition { command: words, folder, time_limit, .. } = definition;
    let mut command =
        Command::new(if words[0].contains('/') { folder.join(&words[0]) } else { words[0].clone().into() });
    command.args(&words[1..]).current_dir(folder).env("PATH", std::env::join_paths(tools::folders())?);
    let usual = Limits::for_passes(input.len());
    let limits = Limits { time: time_limit.unwrap_or(usual.time), ..usual };
    let started = Instant::now();
    tools::pipe_named(vec![(what.into(), command)], input, limits, cancel).map_err(|error| {
        if error.is::<Interrupted>() && started.elapsed() >= SUSPICIOUSLY_LONG {
            error.context(format!("{what} {CUT_SHORT} after {} s", started.elapsed().as_secs()))
        } else if error.is::<Interrupted>() || error.is::<ToolFailure>() {
            error
        } else {
            ToolFailure(format!("{what} failed: {error:#}")).into()
        }
    })
}
