//! A pass: a row of the pass table, or a command that a manifest or a toolchain file names.

use iloc_passes::{PASSES, Pass};
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

/// A pass that is not in the table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Definition {
    pub name: String,
    pub summary: String,
    /// A filter and its arguments; or, for a toolchain's pass, the words that it adds to the toolchain's commands.
    pub command: Vec<String>,
    /// Where the command runs.
    pub folder: PathBuf,
    /// For one run of a filter, if not the usual.
    pub time_limit: Option<Duration>,
}

/// Definitions are interned and never freed, so that an id is a small number that needs no context to be shown.
static DEFINED: RwLock<Vec<&'static Definition>> = RwLock::new(Vec::new());

/// The table's rows, and after them the definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassId(u16);

impl PassId {
    /// The built-in passes.
    pub fn all() -> impl Iterator<Item = PassId> {
        (0..PASSES.len() as u16).map(PassId)
    }

    /// A built-in pass.
    pub fn named(name: &str) -> Option<PassId> {
        PassId::all().find(|id| id.name() == name)
    }

    /// Equal definitions get the same id.
    pub fn define(definition: Definition) -> Result<PassId, String> {
        let mut defined = DEFINED.write().unwrap_or_else(PoisonError::into_inner);
        let position = defined.iter().position(|known| **known == definition).unwrap_or(defined.len());
        let id = u16::try_from(PASSES.len() + position).map_err(|_| "over 65,000 passes have been defined")?;
        if position == defined.len() {
            defined.push(Box::leak(Box::new(definition)));
        }
        Ok(PassId(id))
    }

    /// For a built-in pass, its row.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn built_in(self) -> Option<&'static Pass> {
        PASSES.get(self.index())
    }

    /// Whether a manifest or a toolchain file defines it.
    pub fn is_own(self) -> bool {
        self.built_in().is_none()
    }

    pub fn definition(self) -> Option<&'static Definition> {
        let position = self.index().checked_sub(PASSES.len())?;
        Some(DEFINED.read().unwrap_or_else(PoisonError::into_inner)[position])
    }

    pub fn name(self) -> &'static str {
        self.definition().map_or_else(|| PASSES[self.index()].name, |definition| &definition.name)
    }

    pub fn summary(self) -> &'static str {
        self.definition().map_or_else(|| PASSES[self.index()].summary, |definition| &definition.summary)
    }

    /// Whether it needs the whole module at once, as a user's filter is taken to.
    pub fn is_whole_module(self) -> bool {
        self.built_in().is_none_or(Pass::is_whole_module)
    }

    pub fn letter(self) -> Option<char> {
        self.built_in()?.letter
    }
}
