//! What every executable shares: input, output and errors.

pub mod compiler;
pub mod options;

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use iloc::text::ReadError;
use iloc::{Dialect, Module};
use same_file::Handle;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Termination};

/// The most characters shown on either side of an error.
const EXCERPT_RADIUS: usize = 100;

const MOST_WARNINGS: usize = 5;

/// Where a filter's ILOC comes from.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Input {
    /// The ILOC to read; standard input if absent or `-`
    pub file: Option<PathBuf>,
    /// The dialect of a file that does not show its own
    #[arg(long, value_name = "NAME", value_parser = dialect_parser())]
    pub dialect: Option<Dialect>,
}

/// Parses the value of a `--dialect` option.
pub fn dialect_parser() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.map(Dialect::name)).try_map(|name| name.parse::<Dialect>())
}

impl Input {
    /// The file, unless the input is standard input.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|&path| path != Path::new("-"))
    }

    /// What messages call the input.
    pub fn name(&self) -> String {
        self.path().map_or("<stdin>".to_string(), |path| path.display().to_string())
    }

    /// Refuses a file for results that is the input, by any name.
    pub fn keep_from(&self, output: Option<&Path>) -> Result<()> {
        let input = || self.path().map_or_else(Handle::stdin, Handle::from_path).ok();
        // Opening a named pipe would wait, and only a plain file has contents to lose.
        let is_plain = |path: &Path| path.is_file();
        let is_input = |output: &Path| self.path().is_none_or(is_plain) && Handle::from_path(output).ok() == input();
        match output.filter(|output| is_plain(output) && is_input(output)) {
            Some(output) => bail!("will not write over {}, which is the input", output.display()),
            None => Ok(()),
        }
    }

    pub fn read(&self) -> Result<Module> {
        parse_module(&self.name(), &self.bytes()?, self.dialect)
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        if let Some(path) = self.path() {
            return std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        }
        if self.file.is_none() && io::stdin().is_terminal() {
            report("reading ILOC from the terminal; end it with Ctrl-D, or see --help");
        }
        let mut text = Vec::new();
        io::stdin().read_to_end(&mut text).context("cannot read standard input")?;
        Ok(text)
    }
}

pub fn read_file(path: &Path, dialect: Option<Dialect>) -> Result<Module> {
    Input { file: Some(path.into()), dialect }.read()
}

/// Refuses a place for ILOC that is named as a source is, or that holds anything else.
pub fn ensure_takes_iloc(path: &Path) -> Result<()> {
    if compiler::Language::of(path).is_some() && path.extension() != Some("i".as_ref()) {
        bail!("will not write ILOC to {}, a source file's name", path.display());
    }
    let is_plain = path.is_file() && !path.starts_with("/dev/stdout");
    let text = if is_plain { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    // Any file of comments reads as ILOC without operations.
    let has_code = || iloc::text::read(&text, None).is_ok_and(|module| module.size() > 0);
    if !(text.is_empty() || text.starts_with(b"//@ iloc") || has_code()) {
        bail!("{} is not ILOC, and would be overwritten; remove it or name another", path.display());
    }
    Ok(())
}

/// Reads `text`. An error starts `name:line:column:` and shows the line.
pub fn parse_module(name: &str, text: &[u8], dialect: Option<Dialect>) -> Result<Module> {
    iloc::text::read(text, dialect).map_err(|error| {
        let is_source = compiler::is_source(name.as_ref());
        let advice =
            if is_source { format!("\nThis takes ILOC, which `iloc-cc {name}` writes.") } else { String::new() };
        anyhow!("{name}:{error}{}{advice}", excerpt(&error))
    })
}

/// Warnings about `module`, which is `text` as read. Each starts `name:line:column:` and shows the line.
pub fn warnings(name: &str, text: &[u8], module: &Module) -> Vec<String> {
    let mut found = iloc::text::unwritten_registers(text, module);
    let shown = found.by_ref().take(MOST_WARNINGS).map(|warning| format!("{name}:{warning}{}", excerpt(&warning)));
    let mut warnings: Vec<_> = shown.collect();
    warnings.extend(found.next().map(|_| format!("{name} reads more registers that it never writes")));
    warnings
}

/// The offending line with a caret under it, safe to show on a terminal.
fn excerpt(error: &ReadError) -> String {
    if error.source_line.trim().is_empty() {
        return String::new();
    }
    let column = (error.column - 1).min(EXCERPT_RADIUS);
    let characters = error.source_line.chars().skip(error.column - 1 - column).take(column + EXCERPT_RADIUS);
    let line: String = characters.map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c }).collect();
    let margin: String = line.chars().take(column).map(|c| if c == '\t' { c } else { ' ' }).collect();
    format!("\n  | {line}\n  | {margin}^")
}

/// Writes to standard output. A reader that has gone away is no error.
pub fn write_stdout(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn write_module(module: &Module) -> Result<()> {
    write_stdout(iloc::text::print(module))
}

/// Writes a line to standard error, if that is open.
pub fn report(message: impl Display) {
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Writes the file of a `--stats` option.
pub fn write_stats(path: &Path, stats: &serde_json::Value) -> Result<()> {
    std::fs::write(path, format!("{stats}\n")).with_context(|| format!("cannot write {}", path.display()))
}

/// Runs the body of the executable `name`, which returns `()` or an [`ExitCode`], and reports its error.
pub fn main<T: Termination>(name: &str, body: impl FnOnce() -> Result<T>) -> ExitCode {
    body().map(T::report).unwrap_or_else(|error| {
        report(format_args!("{name}: error: {error:#}"));
        ExitCode::FAILURE
    })
}
