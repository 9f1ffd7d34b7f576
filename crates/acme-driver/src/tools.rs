//! ACME's other executables, and pipelines of them.

use crate::child::{self, Exit, Limits};
use crate::plan::Step;
use crate::sequence::PassId;
use crate::stop::Cancel;
use anyhow::{Context, Result};
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;

/// Where executables are looked for: beside this one, and then on PATH.
pub(crate) fn folders() -> Vec<PathBuf> {
    let beside = std::env::current_exe().ok().and_then(|path| Some(path.parent()?.to_owned()));
    beside.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())).collect()
}

pub fn find(name: &str) -> Result<PathBuf> {
    let found = folders().into_iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    let found =
        found.with_context(|| format!("`{name}` is neither beside acme-drive nor on PATH; install all of ACME"))?;
    Ok(std::path::absolute(found)?)
}

/// A tool ran, and failed.
#[derive(Debug)]
pub struct ToolFailure(pub String);

impl fmt::Display for ToolFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ToolFailure {}

/// Separates a tool's failure, which is a fact about a candidate, from errors that end the work.
pub(crate) fn failure_apart<T>(result: Result<T>) -> Result<Result<T, String>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(error) => error.downcast().map(|ToolFailure(message)| Err(message)),
    }
}

/// Pipes ILOC through the executables of `steps`.
pub fn apply(steps: &[Step], text: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
    let command = |step: &Step| {
        let mut command = Command::new(find(step.name())?);
        command.args(step.arguments());
        Ok(command)
    };
    let own = |step: &Step| step.pass().and_then(PassId::definition);
    // Long sequences go in parts, to stay within the limits on processes and open files.
    let mut parts = steps.chunk_by(|a, b| own(a).or(own(b)).is_none()).flat_map(|built_in| built_in.chunks(32));
    parts.try_fold(text.to_vec(), |text, part| match own(&part[0]) {
        Some(pass) => crate::own::filter(pass, &text, cancel),
        None => pipe(part.iter().map(command).collect::<Result<_>>()?, &text, Limits::for_passes(text.len()), cancel),
    })
}

/// Feeds `input` through `commands`. An error is a [`ToolFailure`] if one of them fails.
pub(crate) fn pipe(commands: Vec<Command>, input: &[u8], limits: Limits, cancel: &Cancel) -> Result<Vec<u8>> {
    let name =
        |command: &Command| PathBuf::from(command.get_program()).file_name().unwrap_or_default().display().to_string();
    pipe_named(commands.into_iter().map(|command| (name(&command), command)).collect(), input, limits, cancel)
}

/// Like [`pipe`], with what to call each command if it fails.
pub(crate) fn pipe_named(
    commands: Vec<(String, Command)>,
    input: &[u8],
    limits: Limits,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let (output, mut messages) = (stream(&[])?, Vec::new());
    let (names, mut commands): (Vec<_>, Vec<_>) = commands.into_iter().unzip();
    for command in &mut commands {
        let own = stream(&[])?;
        command.stderr(own.try_clone()?);
        messages.push(own);
    }
    commands[0].stdin(stream(input)?);
    commands[names.len() - 1].stdout(output.try_clone()?);
    let exits = child::run(commands, limits, cancel)?;
    // Those after the first to fail only complain of their input.
    let Some(((name, messages), exit)) =
        names.iter().zip(messages).zip(exits).find(|(_, exit)| *exit != Exit::Status(0))
    else {
        return contents(output);
    };
    let how = match exit {
        Exit::Status(status) => format!("failed with status {status}"),
        Exit::Killed(how) => how,
    };
    let messages = contents(messages)?;
    Err(ToolFailure(format!("{name} {how}\n{}", String::from_utf8_lossy(&messages)).trim_end().into()).into())
}

/// A nameless file to serve as a child's stream. Unlike a pipe, it needs no thread to keep it flowing.
pub(crate) fn stream(bytes: &[u8]) -> Result<File> {
    let create = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind().map(|()| file)
    };
    create().with_context(|| format!("cannot write a temporary file in {}", std::env::temp_dir().display()))
}

pub(crate) fn contents(mut stream: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.rewind()?;
    stream.read_to_end(&mut bytes)?;
    Ok(bytes)
}
