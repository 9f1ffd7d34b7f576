//! A program to optimize, and the runs that exercise it.

mod files;
mod init;
mod manifest;
mod own_input;
mod runs;

pub use acme_cli::compiler::is_source;
pub use files::{Input, is_iloc};
pub use init::init;
pub(crate) use manifest::parse_toml;
pub use manifest::{LimitsEntry, MANIFEST, Manifest, RunEntry};
pub use runs::Run;

use crate::child::Limits;
use crate::destination::{BEST_C, BEST_EXECUTABLE, BEST_ILOC};
use crate::objective::Objective;
use crate::program::Program;
use crate::sequence::{Catalog, Definition};
use crate::stop::Cancel;
use crate::{tools, units};
use acme_cli::compiler::{Flag, operand};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

const DEFAULT_SECONDS: f64 = 30.0;
const DEFAULT_MEMORY: &str = "4GB";

/// A manifest with its defaults filled in.
#[derive(Clone, Debug)]
pub struct Project {
    pub name: String,
    /// What relative paths start from; empty for the current folder.
    pub folder: PathBuf,
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub dialect: Option<String>,
    /// Training runs come first, and there is at least one.
    pub runs: Vec<Run>,
    pub limits: Limits,
    /// The passes that its sequences may name.
    pub catalog: Catalog,
    pub objectives: Vec<Definition>,
    /// What its own passes and objectives are made of.
    pub own_files: Vec<PathBuf>,
    /// Whether a program that reads its standard input is to get this process's.
    pub inherits_input: bool,
}

impl Project {
    /// Opens a source or ILOC file, a manifest, or a folder. `given` adds to the manifest: its paths start from the
    /// current folder, and its one training run, if it has any input, replaces the manifest's.
    pub fn open(path: &Path, given: Manifest) -> Result<Project> {
        let metadata = path.metadata().with_context(|| format!("cannot open {}", path.display()))?;
        let (folder, manifest) = if metadata.is_dir() {
            let file = path.join(MANIFEST);
            (Some(path), if file.exists() { Manifest::read(&file)? } else { Manifest::default() })
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            (path.parent().filter(|parent| *parent != Path::new("")).or(Some(".".as_ref())), Manifest::read(path)?)
        } else {
            (None, Manifest { sources: [&[path.into()], &given.sources[..]].concat(), ..Manifest::default() })
        };
        ensure!(folder.is_none() || given.sources.is_empty(), "name either a project or its source files, not both");
        Project::resolve(folder, manifest, given)
    }

    fn resolve(whole_folder: Option<&Path>, manifest: Manifest, given: Manifest) -> Result<Project> {
        let folder = whole_folder.unwrap_or("".as_ref());
        let (sources, header_flags) =
            if manifest.sources.is_empty() { files::find_program(folder)? } else { (manifest.sources, Vec::new()) };
        for source in &sources {
            let path = folder.join(source);
            ensure!(path.exists(), "the source {} does not exist", path.display());
            ensure!(sources.len() == 1 || is_source(source), "{} is not C, Fortran or LLVM IR", path.display());
        }
        let name = match (manifest.name, whole_folder) {
            (Some(name), _) => name,
            (None, Some(folder)) => folder.canonicalize()?.file_name().unwrap_or_default().display().to_string(),
            (None, None) => sources[0].file_stem().unwrap_or_default().display().to_string(),
        };

        let given_run = given.train.into_iter().next().unwrap_or_default();
        let mut runs = runs::resolve(manifest.train, manifest.test, &given_run, whole_folder)?;

        let (mut catalog, mut objectives, mut own_files) = (Catalog::iloc(), Vec::new(), Vec::new());
        for (name, entry) in manifest.passes {
            let pass = entry.define(&name, folder, &mut own_files).and_then(|pass| catalog.add(pass));
            pass.with_context(|| format!("in [passes.{name}]"))?;
        }
        for (name, entry) in manifest.objectives {
            let objective = Objective::check_name(&name).and_then(|()| entry.define(&name, folder, &mut own_files));
            objectives.push(objective.with_context(|| format!("in [objectives.{name}]"))?);
        }

        let (limits, fallback) = (given.limits.unwrap_or_default(), manifest.limits.unwrap_or_default());
        let time = units::duration(limits.seconds.or(fallback.seconds).unwrap_or(DEFAULT_SECONDS));
        let memory = units::parse_bytes(limits.memory.or(fallback.memory).as_deref().unwrap_or(DEFAULT_MEMORY));
        let as_flag = |name: &String| if name.starts_with('-') { name.clone() } else { format!("-l{name}") };
        let libraries = manifest.libraries.iter().chain(&given.libraries).map(as_flag);
        let flags = Vec::from_iter(manifest.flags.into_iter().chain(given.flags).chain(header_flags).chain(libraries));
        for path in Flag::values(&flags, "-L") {
            let path = std::path::absolute(Path::new(".").join(folder).join(path))?;
            runs.iter_mut().for_each(|run| run.library_folders.push(path.clone()));
        }
        Ok(Project {
            name,
            folder: folder.into(),
            sources,
            flags,
            dialect: given.dialect.or(manifest.dialect),
            runs,
            catalog,
            objectives,
            own_files,
            inherits_input: false,
            limits: Limits { time: time.map_err(anyhow::Error::msg)?, memory: memory.map_err(anyhow::Error::msg)? },
        })
    }

    /// Compiles or reads the unoptimized program.
    pub fn load(&self, cancel: &Cancel) -> Result<Program> {
        if !is_source(&self.sources[0]) {
            return Program::read(Some(&self.folder.join(&self.sources[0])), self.dialect.as_deref());
        }
        let mut command = Command::new(tools::find("iloc-cc")?);
        let sources = self.sources.iter().map(|source| operand(source));
        command.current_dir(Path::new(".").join(&self.folder)).args(&self.flags).args(sources);
        let advise = |error: anyhow::Error| match error.to_string().contains("' file not found") {
            true => anyhow!("{error}\nName the header's folder with -I DIR, or in `flags` in {MANIFEST}."),
            false => error,
        };
        Program::parse(tools::pipe(vec![command], &[], Limits::TOOL, cancel).map_err(advise)?)
    }

    /// Gives the training run our own standard input, if [`Project::inherits_input`] and the program has a use for it.
    pub fn adopt_input(&mut self, program: &Program) -> Result<()> {
        self.adopt_input_if(own_input::is_read_by(&program.module))
    }

    /// Likewise, compiling the program to find out. Input can be read only once, so later calls take none.
    pub fn adopt_input_now(&mut self, cancel: &Cancel) -> Result<()> {
        if self.inherits_input {
            self.adopt_input(&self.load(cancel)?)?;
            self.inherits_input = false;
        }
        Ok(())
    }

    /// Likewise, for native code with these imports.
    pub fn adopt_input_for(&mut self, imports: &[String]) -> Result<()> {
        self.adopt_input_if(own_input::is_read_through(imports))
    }

    fn adopt_input_if(&mut self, is_read: bool) -> Result<()> {
        if self.inherits_input && is_read {
            self.runs[0].stdin = own_input::read().context("cannot read standard input")?;
        }
        Ok(())
    }

    /// Refuses a destination in which a result would take the place of a source.
    pub fn ensure_not_overwritten(&self, destination: &Path) -> Result<()> {
        for name in [BEST_ILOC, BEST_C, BEST_EXECUTABLE] {
            let Ok(result) = destination.join(name).canonicalize() else { continue };
            let is_result = |source: &PathBuf| self.folder.join(source).canonicalize().is_ok_and(|path| path == result);
            let clash = self.sources.iter().any(is_result);
            ensure!(!clash, "the results would replace the source {}; choose another --out", result.display());
        }
        Ok(())
    }

    pub fn training_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.training)
    }
}
