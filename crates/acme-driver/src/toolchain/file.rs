//! A toolchain file, as it is written.

use super::template::Template;
use acme_cli::compiler::Flag;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: String,
    #[serde(default)]
    pub versions: Versions,
    /// Makes one module of what the front ends wrote.
    pub combine: Template,
    /// Runs one pass, from standard input to standard output.
    pub filter: Template,
    /// Makes an object file of a module.
    pub build: Template,
    pub passes: Vec<Pass>,
    pub objectives: BTreeMap<Goal, Objective>,
    pub profile: Option<Profile>,
    /// The last that a project uses links it.
    pub languages: Vec<Language>,
}

/// Programs that are installed as `NAME-VERSION`, and must all be of one version.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Versions {
    pub oldest: u32,
    pub programs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    Size,
    Time,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Objective {
    /// What to call the baseline.
    pub standard: String,
    /// The sequences to try first.
    #[serde(default)]
    pub starts: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pass {
    pub name: String,
    #[serde(default)]
    pub summary: String,
    /// The filter's `{pass}`.
    pub filter: Option<Template>,
    /// Whether the filter is left out when it comes again.
    #[serde(default)]
    pub once: bool,
    /// Additions to the `{options}` of the front ends, of the filters that have that gap, and of the build.
    pub front: Option<Template>,
    pub middle: Option<Template>,
    pub build: Option<Template>,
    #[serde(rename = "for")]
    pub goal: Option<Goal>,
    /// The first and last versions that have it.
    pub from: Option<u32>,
    pub until: Option<u32>,
}

impl Pass {
    pub fn filter_mentions(&self, gap: &str) -> bool {
        self.filter.as_ref().is_some_and(|words| words.mentions(gap))
    }
}

/// How to get the file that a pass calls `{profile}`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The filter's `{pass}`.
    pub instrument: Template,
    /// The `{options}` of those commands.
    pub build: Template,
    pub link: Template,
    /// The environment variable that tells the program where to write its counts.
    pub variable: String,
    pub merge: Template,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Language {
    pub extensions: Vec<String>,
    /// How the flags start that its compiler refuses, such as a pass's options for another language.
    #[serde(default)]
    pub not_flags: Vec<String>,
    pub levels: Levels,
    /// From a source to an object file, as its users compile it.
    pub plain: Template,
    /// From a source to a module that no pass has seen.
    pub front: Template,
    pub link: Template,
}

impl Language {
    /// The words of the flags that its compiler may be given.
    pub fn admitted(&self, flags: impl IntoIterator<Item = Flag>) -> Vec<String> {
        flags.into_iter().filter(|flag| !flag.starts(&self.not_flags)).flat_map(Flag::words).collect()
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Levels {
    pub unoptimized: Template,
    pub size: Template,
    pub time: Template,
}
