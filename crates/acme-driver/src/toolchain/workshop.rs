//! Runs a toolchain's commands. A command that fails is a `ToolFailure`.

use super::Toolchain;
use super::commands::{Facts, Line, Product};
use super::executable::{Executable, Scratch, read};
use crate::child::Limits;
use crate::project::Project;
use crate::run::{compile_in_some_order, run_executable_with};
use crate::sequence::PassId;
use crate::stop::Cancel;
use crate::tools::{self, ToolFailure, failure_apart};
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;

pub struct Workshop<'a> {
    pub toolchain: &'a Toolchain,
    pub project: Project,
    /// The symbols that libraries need of the program.
    pub exported: Vec<String>,
    /// On one command, and on one run of a candidate.
    pub tool_limits: Limits,
    pub run_limits: Limits,
    pub pool: rayon::ThreadPool,
}

/// The project's sources, each compiled.
pub struct Compiled {
    pub folder: Scratch,
    pub files: Vec<String>,
    /// An order in which they compile.
    pub order: Vec<usize>,
}

impl Workshop<'_> {
    fn run(&self, line: &Line, input: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        let mut command = Command::new(line.first().context("a command of the toolchain is empty")?);
        command.args(&line[1..]).current_dir(Path::new(".").join(&self.project.folder));
        tools::pipe(vec![command], input, self.tool_limits, cancel)
    }

    pub fn compile(&self, product: Product, options: &[String], cancel: &Cancel) -> Result<Compiled> {
        let (toolchain, folder, count) = (self.toolchain, Scratch::new()?, self.project.sources.len());
        let lines = (0..count).map(|source| toolchain.compile(source, product, options, &folder.path));
        let (lines, files): (Vec<_>, Vec<_>) = lines.collect::<Result<_>>()?;
        // Those that leave files for each other in the work folder go one by one.
        let is_ordered = (0..count).any(|source| toolchain.language(source).plain.mentions("work"));
        let compile = |&source: &usize| failure_apart(self.run(&lines[source], &[], cancel)).map(Result::err);
        let order = compile_in_some_order(count, |waiting| match is_ordered {
            true => waiting.iter().map(compile).collect(),
            false => self.pool.install(|| waiting.par_iter().map(compile).collect()),
        })?;
        Ok(Compiled { folder, files, order })
    }

    /// The whole program as one module.
    pub fn module(&self, options: &[String], cancel: &Cancel) -> Result<Vec<u8>> {
        let modules = self.compile(Product::Module, options, cancel)?;
        let output = modules.folder.file("whole.bc");
        self.run(&self.toolchain.combine(&modules.files, &output)?, &[], cancel)?;
        read(&output)
    }

    pub fn apply(
        &self,
        pass: PassId,
        options: &[String],
        module: &[u8],
        profile: Option<&[u8]>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>> {
        let folder = Scratch::new()?;
        let profile = profile.map(|counts| folder.write("profile", counts)).transpose()?.unwrap_or_default();
        let facts = Facts { exported: &self.exported, profile: &profile, options };
        self.run(&self.toolchain.filter_of(pass, facts)?, module, cancel)
    }

    /// The object file of a module.
    pub fn build(&self, module: &[u8], options: &[String], cancel: &Cancel) -> Result<Vec<u8>> {
        let folder = Scratch::new()?;
        let (input, output) = (folder.write("best.bc", module)?, folder.file("best.o"));
        self.run(&self.toolchain.build(options, &input, &output)?, &[], cancel)?;
        read(&output)
    }

    pub fn link(&self, objects: &[String], options: &[String], cancel: &Cancel) -> Result<Executable> {
        let folder = Scratch::new()?;
        let output = folder.file("program");
        self.run(&self.toolchain.link(options, objects, &output)?, &[], cancel)?;
        Executable::at(output, folder)
    }

    pub fn link_one(&self, object: &[u8], options: &[String], cancel: &Cancel) -> Result<Executable> {
        let folder = Scratch::new()?;
        self.link(&[folder.write("best.o", object)?], options, cancel)
    }

    /// The counts of a module on the training runs.
    pub fn profile(&self, module: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        let (toolchain, folder) = (self.toolchain, Scratch::new()?);
        let how = toolchain.file.profile.as_ref().context("the toolchain has no [profile] section")?;
        let facts = Facts { exported: &self.exported, profile: "", options: &[] };
        let instrument = toolchain.filter(&how.instrument, facts)?;
        let object = self.build(&self.run(&instrument, module, cancel)?, how.build.words(), cancel)?;
        let executable = self.link_one(&object, how.link.words(), cancel)?;
        let mut counts = Vec::new();
        for run in self.project.training_runs() {
            let file = folder.file(&counts.len().to_string());
            run_executable_with(executable.path(), &[(&how.variable, &file)], run, self.run_limits, cancel)?;
            counts.push(file);
        }
        let output = folder.file("profile");
        let merged = self.run(&toolchain.merge(how, &counts, &output)?, &[], cancel);
        // Only the passes that need a profile are lost with the program that merges it.
        cancel.check()?;
        merged.map_err(|error| ToolFailure(format!("{error:#}")))?;
        read(&output)
    }
}
