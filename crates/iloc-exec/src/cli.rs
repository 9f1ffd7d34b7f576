//! The `iloc-run` command.

use crate::{DEFAULT_MAX_STEPS, End, Fault, Options, Outcome, native};
use acme_cli::{Input, report};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use iloc::machine::{FAULT_STATUS, LIMIT_STATUS};
use iloc::{Dialect, Module, SimInput};
use serde_json::json;
use std::ffi::{CString, OsString};
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, LineWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::ExitCode;

const NAME: &str = "iloc-run";

const EXAMPLES: &str = "\
The exit status is the program's own, or 125 after a fault and 124 at the step limit.

Examples:
  iloc-cc fmin.c | iloc-run
  iloc-run sort.iloc --stdin numbers.txt --stats counts.json -- --reverse
  iloc-run block.i -i 1024 7 -3
  iloc-run --profile fmin.iloc | sccp | dce | peel | eve";

/// Runs an ILOC program, and counts the operations that it executes
#[derive(Parser)]
#[command(name = NAME, version, after_help = EXAMPLES)]
pub struct Command {
    #[command(flatten)]
    input: Input,
    /// Write the count, and how the run ended, as JSON
    #[arg(long, value_name = "OUT.json")]
    stats: Option<PathBuf>,
    /// Print the program with its exact counts, in place of its output
    #[arg(long, conflicts_with = "profile_to")]
    profile: bool,
    /// Write the program with its exact counts to a file, and leave its output and status alone
    #[arg(long, value_name = "OUT.iloc")]
    profile_to: Option<PathBuf>,
    /// The program's standard input
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// Show each operation on standard error, with its operands and result
    #[arg(long)]
    trace: bool,
    /// Fault when an operation marked `nsw` overflows
    #[arg(long)]
    check: bool,
    /// Stop after this many operations; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_STEPS)]
    max_steps: u64,
    /// Leave out the count on standard error
    #[arg(long, short)]
    quiet: bool,
    /// Course programs: put these words in memory from ADDRESS on, in place of the `//SIM INPUT:` line
    #[arg(short = 'i', value_name = "ADDRESS WORD...", allow_hyphen_values = true)]
    words: Vec<String>,
    /// Course programs: likewise for bytes, each a number or a character
    #[arg(short = 'c', value_name = "ADDRESS BYTE...", allow_hyphen_values = true)]
    bytes: Vec<String>,
    /// Course programs: the size of memory
    #[arg(short = 'm', value_name = "BYTES")]
    memory_size: Option<u32>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// Makes one argument of the values after each `-i` and `-c`, so that the file may follow them, as it does for the
/// course simulators.
fn join_presets(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut arguments, mut joined) = (arguments.peekable(), Vec::new());
    while let Some(flag) = arguments.next_if(|argument| argument != "--") {
        let is_value = |value: &OsString| {
            value.to_str().is_some_and(|value| value.parse::<i64>().is_ok() || flag == "-c" && value.len() == 1)
        };
        let values = (flag == "-i" || flag == "-c").then(|| std::iter::from_fn(|| arguments.next_if(is_value)));
        let values = values.map(|values| values.collect::<Vec<_>>().join(" ".as_ref()));
        joined.extend([flag].into_iter().chain(values));
    }
    joined.into_iter().chain(arguments).collect()
}

pub fn main() -> ExitCode {
    acme_cli::main(NAME, || Command::parse_from(join_presets(std::env::args_os())).run().map(ExitCode::from))
}

/// Where the results go. It is settled first, because the program may change its folder and its descriptors.
struct Reporter {
    stats: Option<PathBuf>,
    profile: Option<Destination>,
    quiet: bool,
}

enum Destination {
    Stdout(File),
    File(PathBuf),
}

impl Command {
    fn run(self) -> Result<u8> {
        let program_input = acme_cli::Input { file: self.stdin.clone(), dialect: None };
        for output in [&self.stats, &self.profile_to] {
            self.input.keep_from(output.as_deref())?;
            program_input.keep_from(output.as_deref())?;
        }
        let text = self.input.bytes()?;
        let module = acme_cli::parse_module(&self.input.name(), &text, self.input.dialect)?;
        let lines = || String::from_utf8_lossy(&text).lines().map(|line| line.trim().replace('\t', " ")).collect();
        let options = Options {
            max_steps: if self.max_steps == 0 { u64::MAX } else { self.max_steps },
            check: self.check,
            trace: self.trace.then(lines),
            profile: self.profile || self.profile_to.is_some(),
            presets: self.presets(&module)?,
        };
        drop(text);
        let reporter = self.redirect()?;
        if module.dialect == Dialect::Native {
            let name = self.input.path().map_or("a.out".into(), OsString::from);
            let arguments = [name].into_iter().chain(self.arguments).map(|argument| CString::new(argument.into_vec()));
            crate::run_as_process(&module, arguments.collect::<Result<_, _>>()?, &options, |outcome| {
                reporter.finish(&module, &outcome)
            });
        }
        let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let mut output: Box<dyn Write> = match self.trace || stdout.is_terminal() {
            true => Box::new(LineWriter::new(stdout)),
            false => Box::new(BufWriter::new(stdout)),
        };
        Ok(reporter.finish(&module, &crate::run_with_streams(&module, &mut io::stdin().lock(), &mut output, &options)))
    }

    fn presets(&self, module: &Module) -> Result<Option<SimInput>> {
        let mut flags: Vec<String> = self.words.iter().map(|words| format!("-i {words}")).collect();
        flags.extend(self.bytes.iter().map(|bytes| format!("-c {bytes}")));
        flags.extend(self.memory_size.map(|size| format!("-m {size}")));
        if module.dialect == Dialect::Native {
            ensure!(flags.is_empty(), "-i, -c and -m are for course programs; give this one its arguments after `--`");
            return Ok(None);
        }
        flags.extend(self.arguments.iter().map(|argument| argument.to_string_lossy().into_owned()));
        let given = SimInput::parse(&flags.join(" ")).map_err(|error| match self.arguments.first() {
            Some(first) if !matches!(first.as_encoded_bytes(), [b'-', b'a'..=b'z']) => anyhow!(
                "a course program takes no argument `{}`; give it input on standard input, or with --stdin or -i",
                first.display()
            ),
            _ => anyhow!(error),
        })?;
        let header = &module.course.sim_input;
        let presets = if given.presets.is_empty() { header.presets.clone() } else { given.presets };
        Ok(Some(SimInput { presets, memory_size: given.memory_size.or(header.memory_size) }))
    }

    fn redirect(&self) -> Result<Reporter> {
        if let Some(path) = &self.stdin {
            let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(!file.metadata()?.is_dir(), "cannot read {}: it is a folder", path.display());
            native::redirect(&file, libc::STDIN_FILENO)?;
        }
        let mut profile = self.profile_to.as_ref().map(std::path::absolute).transpose()?.map(Destination::File);
        if self.profile {
            profile = Some(Destination::Stdout(native::hidden_stdout()?));
            native::redirect(&File::options().write(true).open("/dev/null")?, libc::STDOUT_FILENO)?;
        }
        Ok(Reporter { stats: self.stats.as_ref().map(std::path::absolute).transpose()?, profile, quiet: self.quiet })
    }
}

impl Reporter {
    /// Returns the exit status.
    fn finish(self, module: &Module, outcome: &Outcome) -> u8 {
        self.try_to_finish(module, outcome).unwrap_or_else(|error| {
            report(format_args!("{NAME}: error: {error:#}"));
            FAULT_STATUS
        })
    }

    fn try_to_finish(self, module: &Module, outcome: &Outcome) -> Result<u8> {
        let operations = outcome.operations;
        let (mut status, stats) = match &outcome.end {
            End::Exit(status) => (*status as u8, json!({ "operations": operations, "end": "exit", "status": status })),
            End::Fault(fault) => {
                report(format_args!("{NAME}: fault{}", describe(fault)));
                (FAULT_STATUS, json!({ "operations": operations, "end": "fault", "fault": fault.to_string() }))
            }
            End::Limit(fault) => {
                let advice =
                    "The program may never end. If it only needs longer, raise --max-steps, or lift it with 0.";
                report(format_args!("{NAME}: stopped{}\n{advice}", describe(fault)));
                (LIMIT_STATUS, json!({ "operations": operations, "end": "limit", "fault": fault.to_string() }))
            }
        };
        if let (Some(destination), End::Exit(_)) = (self.profile, &outcome.end) {
            let mut module = module.clone();
            if !outcome.attach_to(&mut module) {
                bail!("the run has no exact profile: a signal or a closed pipe cut it off in the middle of a block");
            }
            let text = iloc::text::print(&module);
            match destination {
                Destination::File(path) => {
                    std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
                }
                Destination::Stdout(mut stdout) => {
                    match stdout.write_all(text.as_bytes()) {
                        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
                        result => result.context("cannot write to standard output")?,
                    }
                    if std::mem::take(&mut status) != 0 {
                        report(format_args!("{NAME}: note: the profiled run exited with status {}", stats["status"]));
                    }
                }
            }
        }
        if let Some(path) = &self.stats {
            acme_cli::write_stats(path, &stats)?;
        }
        if !self.quiet {
            report(format_args!("Executed {operations} operations."));
        }
        Ok(status)
    }
}

/// The fault, and a line for each call around it.
fn describe(fault: &Fault) -> String {
    let mut lines = vec![format!("{} {fault}", if fault.calls.is_empty() { ":" } else { "" })];
    lines.extend(fault.calls.iter().skip(1).map(|caller| format!("  called from {caller}")));
    if fault.depth > fault.calls.len() {
        lines.push(format!("  and from {} more", fault.depth - fault.calls.len()));
    }
    lines.join("\n")
}
