//! The flags that say how to build and run a program, in place of a manifest or on top of one.

use crate::project::{LimitsEntry, MANIFEST, Manifest, Project, RunEntry, is_source};
use acme_cli::compiler::Flag;
use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args, Clone)]
#[command(next_help_heading = "Program")]
pub struct ProgramFlags {
    /// The program's other source files
    #[arg(value_name = "SOURCE", value_parser = parse_source)]
    sources: Vec<PathBuf>,
    /// The program's standard input
    #[arg(long, value_name = "FILE")]
    pub stdin: Option<PathBuf>,
    #[command(flatten)]
    presets: Presets,
    /// A file or folder that the program reads, and no argument names
    #[arg(long, value_name = "PATH")]
    input: Vec<PathBuf>,
    /// A file to compare besides the output [default: every file that the program writes]
    #[arg(long, value_name = "FILE")]
    compare: Vec<PathBuf>,
    /// Do not compare output lines that match this regular expression
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// The time limit on one run [default: 30]
    #[arg(long, value_name = "SECONDS")]
    run_seconds: Option<f64>,
    /// The memory limit on one run [default: 4GB]
    #[arg(long, value_name = "SIZE")]
    run_memory: Option<String>,
    /// The dialect of an ambiguous course file
    #[arg(long)]
    dialect: Option<String>,
    /// A folder of headers
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A macro to define
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// A library to link
    #[arg(short = 'l', value_name = "NAME")]
    library: Vec<String>,
    /// Any other flag for the compiler; the usual ones, such as -fwrapv, -std=c11 and -Wall, need no --cflag
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    cflag: Vec<String>,
    /// The program's arguments
    #[arg(last = true)]
    args: Vec<String>,
}

/// Puts `--cflag` before each compiler flag, which clap would take for a run of short options.
pub fn mark_compiler_flags(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
    let (mut arguments, mut marked) = (arguments.into_iter().map(Into::into), Vec::<OsString>::new());
    while let Some(argument) = arguments.next() {
        let word = argument.to_str().unwrap_or_default().to_owned();
        if word == "--" || word == "--cflag" {
            marked.push(argument);
            marked.extend(arguments.by_ref().take(if word == "--" { usize::MAX } else { 1 }));
        } else if let alone = Flag::read(&word, || None)
            && alone.is_usual()
            && !alone.starts(&["-I", "-D", "-l"])
        {
            let flag = Flag::read(&word, || Some(arguments.next()?.display().to_string()));
            marked.extend(flag.words().iter().map(|word| format!("--cflag={word}").into()));
        } else {
            marked.push(argument);
        }
    }
    marked
}

/// The compiler runs in the project's folder, which need not be this one.
fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

fn parse_source(text: &str) -> Result<PathBuf, &'static str> {
    let path = Some(PathBuf::from(text)).filter(|path| is_source(path));
    path.ok_or("it is not C, Fortran or LLVM IR; the program's own arguments go after `--`")
}

impl ProgramFlags {
    pub fn gives_input(&self) -> bool {
        self.has_own_input() || !self.input.is_empty()
    }

    /// Opens `path` with these flags. Where neither they nor a manifest give the program input, it gets ours.
    pub fn open(self, path: &Path) -> Result<Project> {
        if let Some(Flag { name: level, .. }) = Flag::all(&self.cflag).find(Flag::is_level) {
            super::warn(&format!("{level} is ignored, since ACME does the optimizing; --objective says what for"));
        }
        if is_source(path)
            && let Some(folder) = path.ancestors().find(|folder| folder.join(MANIFEST).exists())
        {
            let name = if folder == "" { Path::new(".") } else { folder };
            let (manifest, name) = (folder.join(MANIFEST), name.display());
            super::warn(&format!(
                "{} is not read when files are named; to use it, name its folder, `{name}`",
                manifest.display()
            ));
        }
        let has_manifest =
            path.join(MANIFEST).exists() || path.extension().is_some_and(|extension| extension == "toml");
        let inherits_input = self.stdin.is_none() && !has_manifest;
        Ok(Project { inherits_input, ..Project::open(path, self.manifest())? })
    }

    /// Whether they give the program input in place of its manifest's.
    pub fn has_own_input(&self) -> bool {
        self.stdin.is_some() || !self.args.is_empty() || !self.presets.0.is_empty()
    }

    pub fn manifest(self) -> Manifest {
        let run = RunEntry {
            args: self.args,
            stdin: self.stdin,
            inputs: Some(self.input),
            outputs: Some(self.compare).filter(|files| !files.is_empty()),
            ignore: self.ignore,
            options: self.presets.0,
            ..RunEntry::default()
        };
        let includes = self.include.iter().map(|folder| format!("-I{}", absolute(folder)));
        let defines = self.define.into_iter().map(|definition| format!("-D{definition}"));
        // What is not here may be a header that the compiler searches for.
        let locate = |flag: Flag| flag.located(|path| path.exists().then(|| absolute(path))).words();
        let others = Flag::all(&self.cflag).filter(|flag| !flag.is_level()).flat_map(locate);
        Manifest {
            sources: self.sources,
            flags: includes.chain(defines).chain(others).collect(),
            libraries: self.library,
            dialect: self.dialect,
            train: vec![run],
            limits: Some(LimitsEntry { seconds: self.run_seconds, memory: self.run_memory }),
            ..Manifest::default()
        }
    }
}

/// Each `-i` and `-c` with its values, for `iloc-run`. Deriving this would run the occurrences together.
#[derive(Clone)]
struct Presets(Vec<String>);

const PRESETS: [(char, &str); 2] = [('i', "words"), ('c', "bytes")];

impl Args for Presets {
    fn augment_args(command: Command) -> Command {
        command.args(PRESETS.map(|(letter, what)| {
            let arg = Arg::new(what).short(letter).value_names(["ADDR", "V"]).num_args(2..).action(ArgAction::Append);
            arg.allow_negative_numbers(true).help(format!("Course ILOC: preset {what} of memory from ADDR on"))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Presets::augment_args(command)
    }
}

impl FromArgMatches for Presets {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Presets, clap::Error> {
        let mut words = Vec::new();
        for (letter, what) in PRESETS {
            for values in matches.get_occurrences::<String>(what).into_iter().flatten() {
                words.push(format!("-{letter}"));
                words.extend(values.cloned());
            }
        }
        Ok(Presets(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Presets::from_arg_matches(matches).map(|presets| *self = presets)
    }
}
