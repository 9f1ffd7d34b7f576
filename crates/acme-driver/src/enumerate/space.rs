//! The score of every sequence of one length over some passes, as it is stored.

use super::diagram::Diagram;
use super::file::Format;
use crate::destination::SPACE;
use crate::shard::Shard;
use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const FORMAT: Format = Format { name: SPACE, first_line: "ACME space 1\n", compression: 6 };

/// What is known of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Entry<T> {
    /// It belongs to another shard.
    Absent,
    /// A pass failed, or the candidate was discarded.
    Unscored,
    Scored(T),
}

impl<T> Entry<T> {
    pub fn and_then<U>(self, next: impl FnOnce(T) -> Entry<U>) -> Entry<U> {
        match self {
            Entry::Absent => Entry::Absent,
            Entry::Unscored => Entry::Unscored,
            Entry::Scored(value) => next(value),
        }
    }

    pub fn scored(self) -> Option<T> {
        if let Entry::Scored(value) = self { Some(value) } else { None }
    }
}

/// A score and its tie-break.
pub(super) type Rank = (u64, u64);

/// Which space it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    pub program: String,
    pub objective: String,
    /// Names. A sequence is a list of positions in this.
    pub passes: Vec<String>,
    pub length: usize,
    pub unoptimized: u64,
    pub standard: u64,
    /// A hash of all else that the scores depend on.
    pub key: String,
    pub shard: Option<Shard>,
}

#[derive(Serialize, Deserialize)]
pub struct Space {
    pub about: About,
    pub(super) entries: Diagram<Entry<Rank>>,
}

impl Space {
    /// Opens a whole space, given its file or its folder.
    pub fn open(path: &Path) -> Result<Space> {
        let advice = "`acme-drive merge` on the shards' --out folder makes the whole space";
        let only_shards = !path.join(SPACE).exists() && Shard::all_in(path).is_ok();
        ensure!(!only_shards, "{} holds only shards; {advice}", path.display());
        let space = Space::read(path)?;
        ensure!(space.about.shard.is_none(), "{} is one shard; {advice}", path.display());
        Ok(space)
    }

    /// Like [`Space::open`], for a shard too.
    pub(super) fn read(path: &Path) -> Result<Space> {
        FORMAT.read(&if path.is_dir() { path.join(SPACE) } else { path.into() })
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        FORMAT.write(folder, self)
    }

    /// Joins the finished `shards` in `folder`, and stores the whole there.
    pub(crate) fn merge(folder: &Path, shards: &[Shard]) -> Result<Space> {
        let mut whole = Space::read(&shards[0].folder(folder))?;
        for &shard in shards {
            let part = Space::read(&shard.folder(folder))?;
            ensure!(
                part.about == About { shard: Some(shard), ..whole.about.clone() },
                "shards {} and {shard} are of different spaces: their program, input, options or build of ACME differ",
                shards[0]
            );
            let joined = whole.entries.zip(&part.entries, u64::MAX, |ours, theirs| *ours.max(theirs));
            whole.entries = joined.map_err(|_| anyhow!("the whole space is too large for one file"))?;
        }
        ensure!(!whole.entries.values().contains(&Entry::Absent), "the shards do not cover the space");
        whole.about.shard = None;
        Space::held_in(folder)?;
        whole.save(folder)?;
        Ok(whole)
    }

    /// The space that `folder` holds, if any. A file of that name which is something else is an error.
    pub fn held_in(folder: &Path) -> Result<Option<Space>> {
        folder.join(SPACE).exists().then(|| Space::read(folder)).transpose()
    }

    /// How many it holds.
    pub fn sequences(&self) -> u64 {
        self.entries.select(|entry| *entry != Entry::Absent).count()
    }

    /// `None` if the sequence has no score.
    pub fn score(&self, positions: &[u8]) -> Option<u64> {
        cost(self.entries.get(positions))
    }

    /// As `apply` takes it.
    pub fn name(&self, positions: &[u8]) -> String {
        Vec::from_iter(positions.iter().map(|&position| self.about.passes[position as usize].as_str())).join(",")
    }

    /// Each score and how many sequences have it, ascending.
    pub fn histogram(&self) -> Vec<(u64, u64)> {
        let mut counts = BTreeMap::new();
        for (entry, count) in self.entries.values().iter().zip(self.entries.tally()) {
            if let Some(score) = cost(entry) {
                *counts.entry(score).or_default() += count;
            }
        }
        counts.into_iter().collect()
    }

    /// The first of the best sequences, and its score.
    pub fn best(&self) -> Option<(Vec<u8>, u64)> {
        self.ranks().min().map(|rank| self.first_with(rank))
    }

    pub fn worst(&self) -> Option<(Vec<u8>, u64)> {
        self.ranks().max().map(|rank| self.first_with(rank))
    }

    fn ranks(&self) -> impl Iterator<Item = Rank> {
        self.entries.values().iter().filter_map(|entry| entry.scored())
    }

    fn first_with(&self, rank: Rank) -> (Vec<u8>, u64) {
        (self.entries.select(|entry| *entry == Entry::Scored(rank)).nth(0), rank.0)
    }
}

fn cost(entry: &Entry<Rank>) -> Option<u64> {
    entry.scored().map(|(cost, _)| cost)
}
