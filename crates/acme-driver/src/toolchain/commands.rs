//! A toolchain's command lines. A search runs the very lines that its recipe shows.

use super::Toolchain;
use super::file::{Goal, Language, Profile};
use super::template::{Template, Values};
use crate::sequence::PassId;
use acme_cli::compiler::{self, Flag};
use anyhow::{Context, Result};

/// A program and its arguments.
pub type Line = Vec<String>;

/// What to make of a source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Unoptimized,
    Standard,
    Module,
}

/// What a pass may mention.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub exported: &'a [String],
    pub profile: &'a str,
    pub options: &'a [String],
}

impl Toolchain {
    fn fill(&self, template: &Template, values: &Values) -> Result<Line> {
        let programs = self.programs.names.iter().map(|(program, name)| (program.as_str(), &name[..]));
        template.fill(&values.iter().copied().chain(programs).collect::<Vec<_>>())
    }

    /// The project's flags for a compiler, and those for the linker. The toolchain chooses the level.
    fn flags_for(&self, language: &Language) -> (Vec<String>, Vec<String>) {
        let known = language.extensions.iter().find_map(|extension| compiler::Language::with_extension(extension));
        let sources = Vec::from_iter(self.sources.iter().map(|(path, _)| path));
        let (libraries, mut flags): (Vec<_>, Vec<_>) = Flag::all(&self.flags).partition(Flag::is_for_linker);
        flags.retain(|flag| !flag.starts(&["-O", "-flto"]) && known.is_none_or(|known| flag.is_for(known, &sources)));
        (language.admitted(flags), libraries.into_iter().flat_map(Flag::words).collect())
    }

    /// The line that compiles a source into the folder `work`, and the file that it writes.
    pub(super) fn compile(
        &self,
        source: usize,
        product: Product,
        options: &[String],
        work: &str,
    ) -> Result<(Line, String)> {
        let language = self.language(source);
        let level = match (product, self.goal) {
            (Product::Unoptimized, _) => &language.levels.unoptimized,
            (_, Goal::Size) => &language.levels.size,
            (_, Goal::Time) => &language.levels.time,
        };
        let (template, extension) =
            if product == Product::Module { (&language.front, "bc") } else { (&language.plain, "o") };
        let output = format!("{work}/{source}.{extension}");
        let values: &Values = &[
            ("level", level.words()),
            ("flags", &self.flags_for(language).0),
            ("options", &language.admitted(Flag::all(options))),
            ("work", &[work.into()]),
            ("input", &[self.sources[source].0.clone()]),
            ("output", std::slice::from_ref(&output)),
        ];
        Ok((self.fill(template, values)?, output))
    }

    pub(super) fn combine(&self, inputs: &[String], output: &str) -> Result<Line> {
        self.fill(&self.file.combine, &[("inputs", inputs), ("output", &[output.into()])])
    }

    pub(super) fn filter(&self, pass: &Template, facts: Facts) -> Result<Line> {
        let Facts { exported, profile, options } = facts;
        let pass = pass.fill(&[("exported", exported), ("profile", &[profile.into()]), ("options", options)])?;
        self.fill(&self.file.filter, &[("pass", &pass)])
    }

    pub(super) fn filter_of(&self, pass: PassId, facts: Facts) -> Result<Line> {
        self.filter(self.pass(pass).filter.as_ref().context("an option of the build is no filter")?, facts)
    }

    /// It gets the flags of the file's first language.
    pub(super) fn build(&self, options: &[String], input: &str, output: &str) -> Result<Line> {
        let flags = self.flags_for(&self.file.languages[0]).0;
        let values: &Values =
            &[("flags", &flags), ("options", options), ("input", &[input.into()]), ("output", &[output.into()])];
        self.fill(&self.file.build, values)
    }

    pub(super) fn link(&self, options: &[String], inputs: &[String], output: &str) -> Result<Line> {
        let language = &self.file.languages[self.sources.iter().map(|&(_, language)| language).max().unwrap_or(0)];
        let (flags, libraries) = self.flags_for(language);
        let values: &Values = &[
            ("flags", &flags),
            ("options", options),
            ("inputs", inputs),
            ("output", &[output.into()]),
            ("libraries", &libraries),
        ];
        self.fill(&language.link, values)
    }

    pub(super) fn merge(&self, profile: &Profile, inputs: &[String], output: &str) -> Result<Line> {
        self.fill(&profile.merge, &[("inputs", inputs), ("output", &[output.into()])])
    }
}
