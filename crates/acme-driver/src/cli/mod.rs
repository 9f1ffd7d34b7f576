//! The command line of `acme-drive`.

mod apply;
mod db;
mod enumerate;
mod merge;
mod program;
mod progress;
mod search;
mod shrink;
mod time;

pub use enumerate::enumerate_showing_progress;
pub use program::ProgramFlags;
pub(crate) use program::mark_compiler_flags;
pub use search::Search;

use crate::plan::Plan;
use crate::sequence::Catalog;
use crate::stop::{Cancel, Interrupted, Stop};
use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;
use std::time::Duration;

/// What a shell reports of a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Finds, applies and explains orders of ACME's passes
#[derive(Parser)]
#[command(name = "acme-drive", version, after_long_help = sequence_help())]
pub struct Cli<Extra: Subcommand> {
    #[command(subcommand)]
    command: Command<Extra>,
}

#[derive(Subcommand)]
enum Command<Extra: Subcommand> {
    /// Search for the best order of passes, and deliver a verified program
    #[command(after_long_help = sequence_help())]
    Search(Box<Search>),
    /// Pipe a program through a sequence of passes
    #[command(after_help = sequence_help())]
    Apply(apply::Apply),
    /// Drop the passes that a sequence does as well without
    Minimize(shrink::Minimize),
    /// Find the pass and the procedure by which a sequence breaks a program
    Isolate(shrink::Isolate),
    /// Time a delivered executable against its source built by `cc -O2`
    Time(time::Time),
    /// Score every sequence of one length over a few passes, and store the scores
    #[command(after_long_help = sequence_help())]
    Enumerate(Box<enumerate::Enumerate>),
    /// Join the shards of an enumeration or a search; doing so twice changes nothing
    Merge(merge::Merge),
    /// Write an acme.toml, from compile_commands.json if there is one
    Init {
        /// The project's folder
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// List, export or merge the databases that searches keep
    Db(db::Db),
    #[command(flatten)]
    Extra(Extra),
}

fn sequence_help() -> String {
    let syntax = "A sequence is names (sccp,dce,peel) or letters (cdp); :dce forces letters. \
                  @standard, @paper and @all are lists.";
    format!("{syntax}\n\n{}", Catalog::iloc().table())
}

impl<Extra: Subcommand> Cli<Extra> {
    /// Parses this process's arguments, with compiler flags if its command takes them.
    pub fn from_arguments() -> Self {
        let (arguments, all) = (Vec::from_iter(std::env::args_os()), Self::command());
        let command = arguments.get(1).and_then(|name| all.find_subcommand(name));
        let compiles = command.is_some_and(|command| command.get_arguments().any(|flag| flag.get_id() == "cflag"));
        if !compiles {
            return Self::parse_from(arguments);
        }
        Self::try_parse_from(mark_compiler_flags(arguments)).unwrap_or_else(|mut error| {
            // clap's own tip knows only of `--`.
            if error.kind() == ErrorKind::UnknownArgument && error.get(ContextKind::SuggestedArg).is_none() {
                let tip = "a flag for the compiler goes after --cflag, and the program's own arguments after `--`";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }

    /// `run_extra` carries out the commands of crates that build on this one.
    pub fn run(self, run_extra: impl FnOnce(Extra, &Cancel) -> Result<()>) -> Result<ExitCode> {
        report_only_the_first_panic();
        let stop = Stop::default();
        stop_on_signals(stop.clone(), matches!(self.command, Command::Search(_)))?;
        let result = match self.command {
            Command::Search(command) => command.run(&stop),
            Command::Apply(command) => command.run(&stop.searching),
            Command::Minimize(command) => command.run(&stop.searching),
            Command::Isolate(command) => command.run(&stop.searching),
            Command::Time(command) => command.run(&stop.searching),
            Command::Enumerate(command) => command.run(&stop.searching),
            Command::Merge(command) => command.run(),
            Command::Init { folder } => crate::project::init(&folder).map(|notes| acme_cli::report(notes.join("\n"))),
            Command::Db(command) => command.run(),
            Command::Extra(command) => run_extra(command, &stop.searching),
        };
        match result {
            Err(error) if error.is::<Interrupted>() => {
                acme_cli::report(format_args!("acme-drive: {error}"));
                Ok(INTERRUPTED.into())
            }
            result => result.map(|()| ExitCode::SUCCESS),
        }
    }
}

/// With `graceful`, the first signal lets the command finish in its own time.
fn stop_on_signals(stop: Stop, graceful: bool) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if graceful {
            signals.forever().next();
            stop.request();
            acme_cli::report("\nStopping. The best so far will be verified and delivered; Ctrl-C again skips that.");
            // `timeout` signals both its child and their group, which is one request.
            std::thread::sleep(Duration::from_millis(20));
            signals.pending().for_each(drop);
        }
        signals.forever().next();
        stop.request();
        // Children die and scratch folders go within this time; a blocked read or a long pass is not waited for.
        std::thread::sleep(Duration::from_millis(700));
        std::process::exit(INTERRUPTED.into());
    });
    Ok(())
}

/// A pass that panics on one state is likely to on thousands, and the search goes on each time.
fn report_only_the_first_panic() {
    let (report, once) = (std::panic::take_hook(), Once::new());
    std::panic::set_hook(Box::new(move |panic| once.call_once(|| report(panic))));
}

pub fn write_json(value: &impl serde::Serialize) -> Result<()> {
    acme_cli::write_stdout(serde_json::to_string_pretty(value)? + "\n")
}

fn write_report(report: &(impl serde::Serialize + ToString), as_json: bool) -> Result<()> {
    if as_json { write_json(report) } else { acme_cli::write_stdout(report.to_string()) }
}

/// [`Plan::from_argument`], with a warning of letters that may have been meant as a name.
fn read_plan(argument: &str, catalog: &Catalog) -> Result<Plan> {
    let plan = Plan::from_argument(argument, catalog)?;
    warn_of_letters(Some(argument), catalog);
    Ok(plan)
}

fn warn_of_letters(passes: Option<&str>, catalog: &Catalog) {
    catalog.doubts(passes.unwrap_or_default()).iter().for_each(|doubt| warn(doubt));
}

pub fn warn(text: &str) {
    acme_cli::report(format_args!("warning: {text}"));
}
