//! How a user's commands have behaved in one search.

use super::{Mishap, title_of_pass};
use crate::sequence::PassId;
use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Culprit {
    Pass(PassId),
    Objective,
}

/// The first complaint of each kind about each command.
#[derive(Default)]
pub struct Standing(Mutex<BTreeMap<(Culprit, Mishap), String>>);

/// A pass that crashes on one input may do well on others. One that hangs or varies is not tried again.
const GRAVE: [Mishap; 2] = [Mishap::Hung, Mishap::Varied];

impl Standing {
    fn known(&self) -> MutexGuard<'_, BTreeMap<(Culprit, Mishap), String>> {
        self.0.lock().expect("nothing panics with it")
    }

    fn note(&self, culprit: Culprit, complaint: String) {
        self.known().entry((culprit, Mishap::of(&complaint))).or_insert(complaint);
    }

    /// Blames the one of the passes just run that `complaint` names, or else the last.
    pub fn note_passes(&self, passes: &[PassId], complaint: String) {
        let named = passes.iter().find(|pass| complaint.starts_with(&title_of_pass(pass.name())));
        if let Some(&pass) = named.or(passes.last()) {
            self.note(Culprit::Pass(pass), complaint);
        }
    }

    pub fn note_objective(&self, complaint: String) {
        self.note(Culprit::Objective, complaint);
    }

    pub fn is_barred(&self, pass: PassId) -> bool {
        GRAVE.iter().any(|&mishap| self.known().contains_key(&(Culprit::Pass(pass), mishap)))
    }

    pub fn has_varied(&self) -> bool {
        self.known().keys().any(|&(_, mishap)| mishap == Mishap::Varied)
    }

    /// For work that cannot go on without a pass.
    pub fn ensure_none_barred(&self) -> Result<()> {
        for ((culprit, mishap), complaint) in self.known().iter() {
            if *culprit != Culprit::Objective && GRAVE.contains(mishap) {
                bail!("{complaint}\nMend it, or leave it out of --passes.");
            }
        }
        Ok(())
    }

    pub fn complaints(&self) -> Vec<String> {
        self.known().values().cloned().collect()
    }

    /// Each complaint, and what came of it.
    pub fn warnings(&self) -> Vec<String> {
        let consequence = |key: (Culprit, Mishap)| match key {
            (_, Mishap::CutShort) => "If it hangs, a lower `seconds` in its table keeps the search going.".into(),
            (Culprit::Pass(pass), Mishap::Failed) => {
                format!("The candidates on which `{}` fails were passed over.", pass.name())
            }
            (Culprit::Pass(pass), _) => {
                format!("The search went on without `{}`, and stored no score of it.", pass.name())
            }
            (Culprit::Objective, Mishap::Varied) => {
                "Such candidates were passed over, and the database gets no score.".into()
            }
            (Culprit::Objective, _) => "The candidates on which it fails were passed over.".into(),
        };
        self.known().iter().map(|(&key, complaint)| format!("{complaint}\n{}", consequence(key))).collect()
    }
}
