//! Another compiler, described by a file, as the subject of a search.
//!
//! A [`Toolchain`] knows the command lines. The workshop runs them, the states remember what each pass made of each
//! module, the judge scores executables, and the delivery verifies the winner and writes its recipe.

mod baselines;
mod commands;
mod deliver;
mod executable;
mod file;
mod judge;
mod programs;
mod recipe;
mod search;
mod states;
mod template;
mod workshop;

pub use deliver::{NativeResult, Timing};
pub(crate) use search::search;

use crate::project::{Project, parse_toml};
use crate::run::as_argument;
use crate::sequence::{Catalog, Definition, PassId, Sequence};
use crate::units::suggestion;
use anyhow::{Context, Result, anyhow, bail, ensure};
use file::{File, Goal, Language};
use programs::Programs;
use rustc_hash::FxHashMap;
use std::path::Path;
use template::Template;

const LLVM: &str = include_str!("llvm.toml");

/// A toolchain file, fitted to this machine, a project and an objective.
pub struct Toolchain {
    text: Vec<u8>,
    file: File,
    goal: Goal,
    programs: Programs,
    /// Each of the project's sources, and the number of its language.
    sources: Vec<(String, usize)>,
    flags: Vec<String>,
    catalog: Catalog,
    /// Each pass's place in the file.
    rows: FxHashMap<PassId, usize>,
    starts: Vec<Sequence>,
}

/// What a sequence asks of each command. Only the filters have an order.
struct Parts {
    filters: Sequence,
    front: Options,
    middle: Options,
    build: Options,
}

/// The words for a command's `{options}`.
type Options = Vec<String>;

impl Toolchain {
    /// `choice` is `llvm`, `llvm-VERSION`, or the path of a file.
    pub fn open(choice: &str, objective: &str, project: &Project) -> Result<Toolchain> {
        let wanted = version_in(choice);
        let text = match is_shipped(choice) {
            true => LLVM.into(),
            false => std::fs::read(choice).with_context(|| {
                format!("the toolchain `{choice}` is not llvm, llvm-VERSION or a file that can be read")
            })?,
        };
        let file: File = parse_toml(&text).map_err(|error| anyhow!("{choice}:{error}"))?;
        let goal = match objective {
            "size" => Goal::Size,
            "time" | "speed" => Goal::Time,
            _ => bail!(
                "a toolchain's objective is time or size, not `{objective}`{}",
                suggestion(objective, ["time", "size"])
            ),
        };
        ensure!(file.objectives.contains_key(&goal), "{choice} has no objective `{objective}`");
        let sources = project.sources.iter().map(|source| Ok((as_argument(source)?, language_of(&file, source)?)));
        let sources: Vec<_> = sources.collect::<Result<_>>()?;
        let languages = sources.iter().map(|&(_, language)| &file.languages[language]);
        let templates = languages.flat_map(|it| [&it.plain, &it.front, &it.link]);
        let templates: Vec<_> = templates.chain([&file.combine, &file.filter, &file.build]).collect();
        let programs = Programs::find(&file.versions, wanted, |name| templates.iter().any(|it| it.mentions(name)))?;
        let (flags, catalog, rows, starts) =
            (project.flags.clone(), Catalog::default(), FxHashMap::default(), Vec::new());
        let mut toolchain = Toolchain { text, file, goal, programs, sources, flags, catalog, rows, starts };
        toolchain.list_passes().with_context(|| format!("in the toolchain {choice}"))?;
        Ok(toolchain)
    }

    fn list_passes(&mut self) -> Result<()> {
        for (row, pass) in self.file.passes.iter().enumerate() {
            let name = &pass.name;
            let options = [&pass.front, &pass.middle, &pass.build];
            ensure!(
                pass.filter.is_some() != options.iter().any(|words| words.is_some()),
                "the pass `{name}` needs either a `filter`, or some of `front`, `middle` and `build`"
            );
            let has_profile = self.file.profile.is_some();
            ensure!(has_profile || !pass.filter_mentions("profile"), "`{name}` needs a [profile] section");
            let versions = pass.from.unwrap_or(0)..=pass.until.unwrap_or(u32::MAX);
            if pass.goal.is_none_or(|goal| goal == self.goal)
                && self.programs.version.is_none_or(|it| versions.contains(&it))
            {
                let templates = options.into_iter().chain([&pass.filter]).flatten();
                let command: Vec<_> = templates.flat_map(Template::words).cloned().collect();
                let summary = if pass.summary.is_empty() { command.join(" ") } else { pass.summary.clone() };
                let definition =
                    Definition { name: name.clone(), summary, command, folder: ".".into(), time_limit: None };
                self.rows.insert(self.catalog.add(definition)?, row);
            }
        }
        for start in &self.file.objectives[&self.goal].starts {
            // A start does without the passes that this version lacks.
            let is_lacking =
                |name: &&str| self.catalog.named(name).is_none() && self.file.passes.iter().any(|it| it.name == *name);
            let names: Vec<_> = start.split(',').map(str::trim).filter(|name| !is_lacking(name)).collect();
            self.starts.push(self.catalog.parse(&names.join(","))?);
        }
        Ok(())
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// With its version, such as `llvm 19`.
    pub fn name(&self) -> String {
        self.programs.version.map_or(self.file.name.clone(), |version| format!("{} {version}", self.file.name))
    }

    fn standard_name(&self) -> &str {
        &self.file.objectives[&self.goal].standard
    }

    fn pass(&self, pass: PassId) -> &file::Pass {
        &self.file.passes[self.rows[&pass]]
    }

    fn needs_profile(&self, pass: PassId) -> bool {
        self.pass(pass).filter_mentions("profile")
    }

    /// Those of `passes` that are no filters, in the file's order.
    fn switches(&self, passes: &[PassId]) -> impl Iterator<Item = PassId> {
        self.catalog.passes().iter().copied().filter(|pass| passes.contains(pass) && self.pass(*pass).filter.is_none())
    }

    fn split(&self, passes: &[PassId]) -> Parts {
        let mut filters = Vec::new();
        for &pass in passes.iter().filter(|&&pass| self.pass(pass).filter.is_some()) {
            let is_repeat = self.pass(pass).once && filters.contains(&pass);
            // A recipe has one profile.
            let is_second_profile = self.needs_profile(pass) && filters.iter().any(|&it| self.needs_profile(it));
            if !is_repeat && !is_second_profile {
                filters.push(pass);
            }
        }
        let options = |of: fn(&file::Pass) -> &Option<Template>| {
            self.switches(passes).flat_map(|pass| of(self.pass(pass))).flat_map(Template::words).cloned().collect()
        };
        Parts {
            filters: Sequence(filters),
            front: options(|pass| &pass.front),
            middle: options(|pass| &pass.middle),
            build: options(|pass| &pass.build),
        }
    }

    fn language(&self, source: usize) -> &Language {
        &self.file.languages[self.sources[source].1]
    }
}

/// Whether `--toolchain` names no file.
pub fn is_shipped(choice: &str) -> bool {
    choice == "llvm" || version_in(choice).is_some()
}

fn version_in(choice: &str) -> Option<u32> {
    choice.strip_prefix("llvm-")?.parse().ok()
}

fn language_of(file: &File, source: &Path) -> Result<usize> {
    let extension = source.extension().unwrap_or_default();
    let is_its = |language: &Language| language.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known));
    file.languages.iter().position(is_its).with_context(|| {
        let known: Vec<_> = file.languages.iter().flat_map(|it| it.extensions.iter().map(String::as_str)).collect();
        format!("the toolchain {} cannot compile {}; it takes .{}", file.name, source.display(), known.join(", ."))
    })
}
