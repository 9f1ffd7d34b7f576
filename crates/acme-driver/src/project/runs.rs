//! The ways to run a program: a manifest's, as the command line changes them.

use super::{Input, RunEntry};
use anyhow::{Context, Result, anyhow, ensure};
use regex_lite::Regex;
use std::path::{Component, Path, PathBuf};

/// One way to run the program.
#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub training: bool,
    pub args: Vec<String>,
    pub options: Vec<String>,
    pub stdin: Vec<u8>,
    /// The files that the run names.
    pub inputs: Vec<Input>,
    /// The project's folder, if the run lists no inputs.
    pub surroundings: Option<Input>,
    /// `None` stands for every file that the program touches.
    pub outputs: Option<Vec<PathBuf>>,
    pub ignore: Vec<Regex>,
    pub status: Option<i32>,
    /// Those of the project's `-L` flags, as absolute paths.
    pub library_folders: Vec<PathBuf>,
}

/// The training runs, of which there is at least one, and then the test runs. The paths in `given` start from the
/// current folder.
pub fn resolve(
    train: Vec<RunEntry>,
    test: Vec<RunEntry>,
    given: &RunEntry,
    whole_folder: Option<&Path>,
) -> Result<Vec<Run>> {
    let train = training_entries(train, given, whole_folder.unwrap_or("".as_ref()))?;
    let mut runs = Vec::new();
    for (kind, training, entries) in [("train", true, train), ("test", false, test)] {
        for (number, mut entry) in (1..).zip(entries) {
            let numbered = if number == 1 { kind.into() } else { format!("{kind} {number}") };
            let name = entry.name.take().unwrap_or(numbered);
            entry.ignore.extend_from_slice(&given.ignore);
            let context = format!("in the run `{name}`");
            let mut run = Run::resolve(name, training, entry, whole_folder).context(context)?;
            for path in given.inputs.iter().flatten() {
                run.inputs.push(named_input("".as_ref(), path)?);
            }
            runs.push(run);
        }
    }
    Ok(runs)
}

/// The manifest's, unless it has none or `given` has input of its own.
fn training_entries(mut listed: Vec<RunEntry>, given: &RunEntry, folder: &Path) -> Result<Vec<RunEntry>> {
    let has_input = !given.args.is_empty() || given.stdin.is_some() || !given.options.is_empty();
    if !has_input && !listed.is_empty() {
        // Where no outputs are listed, these are compared already.
        for outputs in listed.iter_mut().filter_map(|entry| entry.outputs.as_mut()) {
            outputs.extend(given.outputs.iter().flatten().cloned());
        }
        return Ok(listed);
    }
    let from_here = |arg: String| match Path::new(&arg).exists() && !folder.join(&arg).exists() {
        true => std::path::absolute(&arg).map_or(arg, |path| path.display().to_string()),
        false => arg,
    };
    Ok(vec![RunEntry {
        args: given.args.iter().cloned().map(from_here).collect(),
        options: given.options.clone(),
        stdin: given.stdin.as_ref().map(std::path::absolute).transpose()?,
        outputs: given.outputs.clone(),
        ignore: listed.into_iter().flat_map(|entry| entry.ignore).collect(),
        ..RunEntry::default()
    }])
}

impl Run {
    fn resolve(name: String, training: bool, entry: RunEntry, whole_folder: Option<&Path>) -> Result<Run> {
        let folder = whole_folder.unwrap_or("".as_ref());
        let read = |path: PathBuf| std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
        let stdin = entry.stdin.map(|path| read(folder.join(path))).transpose()?.unwrap_or_default();
        let pattern = |text: &String| Regex::new(text).map_err(|error| anyhow!("the pattern `{text}` is bad: {error}"));
        for output in entry.outputs.iter().flatten() {
            ensure!(is_inside(output), "the output {} lies outside the working folder", output.display());
        }
        let surroundings = whole_folder.filter(|_| entry.inputs.is_none());
        let mut run = Run {
            name,
            training,
            args: entry.args,
            options: entry.options,
            stdin,
            inputs: entry.inputs.iter().flatten().map(|path| named_input(folder, path)).collect::<Result<_>>()?,
            surroundings: surroundings.map(|folder| Input { from: folder.into(), to: PathBuf::new() }),
            outputs: entry.outputs,
            ignore: entry.ignore.iter().map(pattern).collect::<Result<_>>()?,
            status: entry.status,
            library_folders: Vec::new(),
        };
        run.copy_arguments(folder);
        Ok(run)
    }

    /// Makes an input of each file that an argument names, alone or after `=`. An argument that leads outside the
    /// working folder is turned to a place inside, so that the program can alter no original.
    fn copy_arguments(&mut self, folder: &Path) {
        for (index, arg) in self.args.iter_mut().enumerate() {
            let start = arg.find('=').filter(|_| !folder.join(&*arg).exists()).map_or(0, |equals| equals + 1);
            let path = PathBuf::from(&arg[start..]);
            let from = folder.join(&path);
            let in_project = |path: &Path| {
                let (path, root) = (path.canonicalize(), Path::new(".").join(folder).canonicalize());
                matches!((path, root), (Ok(path), Ok(root)) if path.starts_with(&root) && root.parent().is_some())
            };
            let Some(file_name) = path.file_name() else { continue };
            if is_inside(&path) {
                if from.exists() {
                    self.inputs.push(Input { from, to: path });
                }
            } else if from.is_file() || in_project(&from) || !from.exists() && from.parent().is_some_and(in_project) {
                let to = PathBuf::from(format!("{index}-{}", file_name.display()));
                arg.replace_range(start.., &to.to_string_lossy());
                if from.exists() {
                    self.inputs.push(Input { from, to });
                }
            }
        }
    }
}

fn is_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// A file from outside the folder arrives under its last name.
fn named_input(folder: &Path, path: &Path) -> Result<Input> {
    let from = folder.join(path);
    ensure!(from.exists(), "the input {} does not exist", from.display());
    let to = if is_inside(path) { path } else { path.file_name().unwrap_or_default().as_ref() };
    Ok(Input { from, to: to.into() })
}
