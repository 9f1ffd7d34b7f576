//! Runs a program in a child process and a scratch folder: interpreted, or as counted native code when that pays.

use super::behavior::{self, Behavior};
use crate::child::{self, Exit, Limits};
use crate::program::Program;
use crate::project::{Project, Run};
use crate::stop::Cancel;
use crate::tools::{self, ToolFailure};
use anyhow::{Context, Result};
use iloc::profile::Recording;
use iloc_c::Mode;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

/// The interpreter executes about this many operations while the C compiler starts...
const COMPILER_START: u64 = 100_000_000;
/// ...and this many while it compiles one.
const COMPILER_PER_OPERATION: u64 = 100_000;

/// The program's file as seen from its working folder. It is also `argv[0]`, which must be the same in every run.
const PROGRAM: &str = "../program.iloc";

/// What the loader says, after the program's name, when it gives up.
const LOADER_ERRORS: [&str; 3] =
    ["error while loading shared libraries", "symbol lookup error", "not found (required by"];

/// How much to learn from a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Count,
    Profile,
    /// The count, and that no operation breaks its promise not to overflow. Only the interpreter can tell.
    Checked,
}

impl Detail {
    /// Only training runs are profiled.
    pub(super) fn on(self, run: &Run) -> Detail {
        if self == Detail::Profile && !run.training { Detail::Count } else { self }
    }
}

/// A run that the program itself ended.
#[derive(Debug)]
pub struct Execution {
    pub behavior: Behavior,
    pub operations: u64,
    /// By procedure; empty unless profiled.
    pub recordings: Vec<Recording>,
    /// Whether it ran as counted native code.
    pub native: bool,
    /// The last lines of standard error.
    pub messages: String,
}

#[derive(Deserialize)]
struct Stats {
    operations: u64,
    end: String,
    fault: Option<String>,
}

/// A program, with the counted executables built of it so far.
pub struct Subject<'a> {
    pub program: &'a Program,
    /// For [`Detail::Count`] and [`Detail::Profile`]; the inner `None` means that it does not build.
    counted: [Mutex<Option<Option<Native>>>; 2],
}

impl Subject<'_> {
    pub fn new(program: &Program) -> Subject<'_> {
        Subject { program, counted: Default::default() }
    }

    fn counted(&self, detail: Detail, run: &Run, cancel: &Cancel) -> Result<Option<PathBuf>> {
        let mut built = self.counted[detail as usize].lock().expect("no builder panics");
        if built.is_none() {
            let mode = if detail == Detail::Profile { Mode::Profile } else { Mode::Count };
            *built = Some(tools::failure_apart(Native::build(self.program, mode, &run.library_folders, cancel))?.ok());
        }
        Ok(built.iter().flatten().next().map(Native::executable))
    }
}

/// A program's C and the executable built of it, in a scratch folder.
pub struct Native(TempDir);

impl Native {
    /// A missing or failing C compiler is a [`ToolFailure`].
    pub fn build(program: &Program, mode: Mode, library_folders: &[PathBuf], cancel: &Cancel) -> Result<Native> {
        let native = Native(scratch()?);
        let source = native.0.path().join("program.c");
        let text = iloc_c::translate(&program.module, mode).map_err(|error| ToolFailure(format!("{error:#}")))?;
        std::fs::write(&source, text).with_context(|| format!("cannot write {}", source.display()))?;
        let mut command = iloc_c::Compiler::default().command(&program.module, &source, &native.executable());
        for folder in library_folders {
            command.arg("-L").arg(folder);
        }
        match tools::pipe(vec![command], &[], Limits::TOOL, cancel) {
            Ok(_) => Ok(native),
            Err(error) if cancel.is_set() => Err(error),
            Err(error) => Err(ToolFailure(format!("{error:#}")).into()),
        }
    }

    pub fn executable(&self) -> PathBuf {
        self.0.path().join("program")
    }
}

pub(crate) fn scratch() -> Result<TempDir> {
    tempfile::Builder::new().prefix("acme-").tempdir().context("cannot make a scratch folder")
}

/// Runs programs, and counts how often.
pub struct Runner {
    limits: Limits,
    executions: AtomicU64,
}

impl Runner {
    pub fn new(project: &Project) -> Runner {
        Runner { limits: project.limits, executions: AtomicU64::new(0) }
    }

    pub fn executions(&self) -> u64 {
        self.executions.load(Ordering::Relaxed)
    }

    /// `original` is the unoptimized program's execution, once there is one. Later versions run the way it did, since
    /// addresses differ between the two ways. A fault or a broken limit is a [`ToolFailure`].
    pub fn execute(
        &self,
        subject: &Subject,
        run: &Run,
        detail: Detail,
        original: Option<&Execution>,
        cancel: &Cancel,
    ) -> Result<Execution> {
        self.executions.fetch_add(1, Ordering::Relaxed);
        // No pass makes a program ten times slower, so a candidate that goes on longer is broken. Nor may a busy
        // machine make a sound one look so.
        let most_steps =
            original.map_or(u64::MAX, |first| first.operations.saturating_mul(10).saturating_add(1_000_000));
        let limits = if original.is_some() { self.lenient() } else { self.limits };
        let interpret = |steps| Stage::new(run)?.interpret(subject.program, detail, steps, limits, cancel);
        // Interpreting until compiling would have paid costs at most twice the better choice.
        let break_even = COMPILER_START + COMPILER_PER_OPERATION * subject.program.module.size();
        if original.is_none()
            && let Ok(execution) = interpret(break_even)?
        {
            return Ok(execution);
        }
        if detail != Detail::Checked
            && original.is_none_or(|first| first.native)
            && let Some(executable) = subject.counted(detail, run, cancel)?
            && let Some(execution) = Stage::new(run)?.count(subject.program, &executable, limits, cancel)?
        {
            return Ok(execution);
        }
        interpret(most_steps)?.map_err(|message| ToolFailure(message).into())
    }

    /// Runs an executable that counts nothing.
    pub fn execute_native(&self, native: &Native, run: &Run, cancel: &Cancel) -> Result<Behavior> {
        self.executions.fetch_add(1, Ordering::Relaxed);
        Ok(run_executable(&native.executable(), run, self.lenient(), cancel)?.0.behavior)
    }

    fn lenient(&self) -> Limits {
        Limits { time: self.limits.time * 3, memory: self.limits.memory.saturating_mul(2) }
    }
}

/// Runs any executable once, and tells its CPU time too. A crash or a broken limit is a [`ToolFailure`].
pub fn run_executable(executable: &Path, run: &Run, limits: Limits, cancel: &Cancel) -> Result<(Execution, Duration)> {
    run_executable_with(executable, &[], run, limits, cancel)
}

pub(crate) fn run_executable_with(
    executable: &Path,
    variables: &[(&str, &str)],
    run: &Run,
    limits: Limits,
    cancel: &Cancel,
) -> Result<(Execution, Duration)> {
    let stage = Stage::new(run)?;
    let mut command = stage.native_command(executable);
    command.envs(variables.iter().copied());
    match stage.launch(command, limits, cancel)? {
        // Every build would fail alike, and so seem to do what the original does.
        (Exit::Status(1 | 127), _) if stage.loader_failed() => {
            Err(stage.failure("the loader could not start the program; -L DIR names a folder of libraries"))
        }
        (Exit::Status(status), time) => Ok((stage.execution(status, 0, Vec::new())?, time)),
        (Exit::Killed(how), _) => Err(stage.failure(&format!("the program {how}"))),
    }
}

/// A scratch folder set for one run. The program works in `work`, where it finds only copies.
struct Stage<'a> {
    run: &'a Run,
    folder: TempDir,
    /// The files in `work` before the run.
    initial: Listing,
}

/// Each file's length and time of change.
type Listing = BTreeMap<PathBuf, (u64, SystemTime)>;

impl<'a> Stage<'a> {
    fn new(run: &'a Run) -> Result<Stage<'a>> {
        let mut stage = Stage { run, folder: scratch()?, initial: Listing::new() };
        let work = stage.path("work");
        std::fs::create_dir(&work)?;
        run.inputs.iter().chain(&run.surroundings).try_for_each(|input| input.copy_into(&work))?;
        for output in run.outputs.iter().flatten() {
            std::fs::create_dir_all(work.join(output).with_file_name(""))?;
        }
        stage.initial = stage.listing();
        Ok(stage)
    }

    fn listing(&self) -> Listing {
        let work = self.path("work");
        let describe = |entry: walkdir::DirEntry| {
            let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((entry.path().strip_prefix(&work).ok()?.into(), (metadata.len(), metadata.modified().ok()?)))
        };
        walkdir::WalkDir::new(&work).into_iter().flatten().filter_map(describe).collect()
    }

    /// The files that the program has made, changed or removed.
    fn touched(&self) -> Vec<PathBuf> {
        let now = self.listing();
        now.keys()
            .chain(self.initial.keys())
            .filter(|path| now.get(*path) != self.initial.get(*path))
            .cloned()
            .collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn launch(&self, mut command: Command, limits: Limits, cancel: &Cancel) -> Result<(Exit, Duration)> {
        command.current_dir(self.path("work")).env("PWD", self.path("work")).stdin(tools::stream(&self.run.stdin)?);
        // `iloc-run` finds static libraries by the first.
        for name in ["LIBRARY_PATH", "LD_LIBRARY_PATH"].into_iter().filter(|_| !self.run.library_folders.is_empty()) {
            let inherited = std::env::var_os(name).filter(|value| !value.is_empty());
            let folders =
                self.run.library_folders.iter().cloned().chain(inherited.iter().flat_map(std::env::split_paths));
            command.env(
                name,
                std::env::join_paths(folders).with_context(|| format!("{name} cannot hold a folder of -L"))?,
            );
        }
        command.stdout(std::fs::File::create(self.path("stdout"))?);
        command.stderr(std::fs::File::create(self.path("stderr"))?);
        Ok(child::run_timed(vec![command], limits, cancel)?.remove(0))
    }

    /// The inner error says that the program took more than `steps` operations.
    fn interpret(
        &self,
        program: &Program,
        detail: Detail,
        steps: u64,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Result<Execution, String>> {
        let file = self.path("work").join(PROGRAM);
        std::fs::write(&file, &program.text).with_context(|| format!("cannot write {}", file.display()))?;
        let mut command = Command::new(tools::find("iloc-run")?);
        command.args([PROGRAM, "--quiet", "--max-steps", &steps.to_string(), "--stats"]).arg(self.path("stats"));
        match detail {
            Detail::Count => &mut command,
            Detail::Profile => command.arg("--profile-to").arg(self.path("profile")),
            Detail::Checked => command.arg("--check"),
        };
        command.args(&self.run.options).arg("--").args(&self.run.args);
        let status = match self.launch(command, limits, cancel)?.0 {
            Exit::Status(status) => status,
            Exit::Killed(how) => return Err(self.failure(&format!("the program {how}"))),
        };
        let stats = std::fs::read(self.path("stats")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let operations = match stats {
            Some(Stats { operations, fault: None, .. }) => operations,
            Some(Stats { end, fault: Some(fault), .. }) if end == "limit" => return Ok(Err(fault)),
            Some(_) => return Err(self.failure("the program faulted")),
            None => return Err(self.failure(&format!("iloc-run ended with status {status} and left no count"))),
        };
        let mut recordings = Vec::new();
        if detail == Detail::Profile {
            let profiled = Program::read(Some(&self.path("profile")), None)?.module;
            let recorded = profiled.procedures.iter().map(|procedure| procedure.recording()).collect::<Option<_>>();
            recordings = recorded.ok_or_else(|| self.failure("the run left no exact profile"))?;
        }
        Ok(Ok(self.execution(status, operations, recordings)?))
    }

    fn native_command(&self, executable: &Path) -> Command {
        let mut command = Command::new(executable);
        command.arg0(PROGRAM).args(&self.run.options).args(&self.run.args);
        command
    }

    /// `None` if the program faulted, which the interpreter explains better.
    fn count(
        &self,
        program: &Program,
        executable: &Path,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Option<Execution>> {
        let mut command = self.native_command(executable);
        command.env(iloc_c::COUNTS_VARIABLE, self.path("counts"));
        match (self.launch(command, limits, cancel)?.0, iloc_c::read_counts(&program.module, &self.path("counts"))) {
            (Exit::Killed(how), _) => Err(self.failure(&format!("the program {how}"))),
            (Exit::Status(status), _) if status == i32::from(iloc::machine::FAULT_STATUS) => Ok(None),
            (_, Err(_)) => Ok(None),
            (Exit::Status(status), Ok(counts)) => {
                let execution = self.execution(status, counts.operations, counts.recordings.unwrap_or_default())?;
                Ok(Some(Execution { native: true, ..execution }))
            }
        }
    }

    fn execution(&self, status: i32, operations: u64, recordings: Vec<Recording>) -> Result<Execution> {
        Ok(Execution {
            behavior: self.behavior(status)?,
            operations,
            recordings,
            native: false,
            messages: self.messages(),
        })
    }

    fn behavior(&self, status: i32) -> Result<Behavior> {
        let paths = self.run.outputs.clone().unwrap_or_else(|| self.touched());
        let files = paths.into_iter().map(|path| (path.clone(), std::fs::read(self.path("work").join(path)).ok()));
        Ok(Behavior::new(self.run, status, std::fs::read(self.path("stdout"))?, files.collect()))
    }

    fn loader_failed(&self) -> bool {
        let is_loaders = |line: &str| line.starts_with(PROGRAM) && LOADER_ERRORS.iter().any(|it| line.contains(it));
        String::from_utf8_lossy(&std::fs::read(self.path("stderr")).unwrap_or_default()).lines().any(is_loaders)
    }

    fn messages(&self) -> String {
        let bytes = std::fs::read(self.path("stderr")).unwrap_or_default();
        let lines = bytes.rsplit(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        let last: Vec<_> = lines.take(8).map(|line| format!("\n  {}", behavior::shown(Some(line)))).collect();
        last.into_iter().rev().collect()
    }

    fn failure(&self, what: &str) -> anyhow::Error {
        ToolFailure(format!("{what}{}", self.messages())).into()
    }
}
