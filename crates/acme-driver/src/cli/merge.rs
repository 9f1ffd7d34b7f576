//! `acme-drive merge`

use crate::database::Database;
use crate::destination::{self, DATABASE, KEPT_INPUT, RECORD, REPORT, SPACE};
use crate::enumerate::{Report, Space};
use crate::plan::Plan;
use crate::record::Record;
use crate::shard::Shard;
use crate::units::{grouped, ratio};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Merge {
    /// The folder that the shards had as --out; the whole goes there too
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let shards = Shard::all_in(&self.folder)?;
        let any_has = |name| shards.iter().any(|shard| shard.folder(&self.folder).join(name).exists());
        match (any_has(DATABASE), any_has(SPACE)) {
            (true, true) => bail!(
                "{} holds shards of both a search and an enumeration; give each job its own --out",
                self.folder.display()
            ),
            (true, false) => self.merge_searches(&shards),
            (false, _) => {
                self.ensure_finished(&shards, SPACE)?;
                let report = Report::of(&Space::merge(&self.folder, &shards)?, &self.folder);
                super::write_report(&report, self.json)
            }
        }
    }

    /// `last_file` is what a shard writes at its end.
    fn ensure_finished(&self, shards: &[Shard], last_file: &str) -> Result<()> {
        let unfinished = shards.iter().filter(|shard| !shard.folder(&self.folder).join(last_file).exists());
        let names = Vec::from_iter(unfinished.map(|shard| format!("--shard {shard}")));
        ensure!(names.is_empty(), "not every shard has finished; run the command again with {}", names.join(", with "));
        Ok(())
    }

    /// Joins the databases, and delivers what the best shard delivered.
    fn merge_searches(&self, shards: &[Shard]) -> Result<()> {
        self.ensure_finished(shards, RECORD)?;
        let mut parts = Vec::new();
        for &shard in shards {
            let folder = shard.folder(&self.folder);
            parts.push((shard, Record::read(&folder)?, Database::open(&folder)?));
            ensure!(
                parts[0].1.key == parts[parts.len() - 1].1.key,
                "shards {} and {shard} are of different searches: their program, input, objective or build of ACME differ",
                shards[0]
            );
        }
        let mut database = Database::create(&self.folder)?;
        let added = parts.iter().map(|(_, _, part)| database.merge(part)).sum::<Result<u64>>()?;
        let evaluations: u64 = database.searches()?.iter().map(|search| search.evaluations as u64).sum();
        let rank = |record: &Record| (record.result.best, record.result.tie_break);
        let winner = parts.iter().min_by_key(|(_, record, _)| rank(record));
        let (shard, best, _) = winner.expect("there is a shard");
        let winner_folder = shard.folder(&self.folder);
        // A search may have gone on from an earlier merge.
        let own = Record::read(&self.folder).ok().filter(|own| own.key == best.key && rank(own) < rank(best));
        let (shard, result) = (own.is_none().then(|| shard.to_string()), &own.as_ref().unwrap_or(best).result);
        if own.is_none() {
            copy_results(&winner_folder, &self.folder, &result.files)?;
        }
        if added > 0 {
            destination::install(&self.folder, &[(REPORT, None)])?;
        }

        if self.json {
            let mut json = serde_json::to_value(result)?;
            json["shard"] = shard.into();
            json["evaluations"] = evaluations.into();
            json["added"] = added.into();
            return super::write_json(&json);
        }
        let source = shard.map_or("a search since the last merge".into(), |shard| format!("shard {shard}"));
        acme_cli::write_stdout(format!(
            "{}: {}\n  best         {}   {:.3} of standard, from {source}\n  sequence     {}\n  \
             database     {} evaluations, {} of them new\n  wrote        {} in {}\n",
            result.program,
            result.objective,
            grouped(result.best),
            ratio(result.best, result.standard),
            Plan::abbreviate(&result.sequence),
            grouped(evaluations),
            grouped(added),
            result.files.join(", "),
            self.folder.display(),
        ))
    }
}

/// What an earlier winner delivered, and this one did not, goes.
fn copy_results(from: &Path, to: &Path, delivered: &[String]) -> Result<()> {
    let earlier = Record::read(to).map_or(Vec::new(), |record| record.result.files);
    let names = delivered.iter().chain(&earlier).map(String::as_str).chain([KEPT_INPUT, RECORD]);
    let mut files = Vec::new();
    for name in std::collections::BTreeSet::from_iter(names) {
        let path = from.join(name);
        ensure!(path.file_name().is_some_and(|last| last == name), "a record in {} is damaged", to.display());
        let is_wanted = path.exists() || delivered.iter().any(|file| file == name);
        let contents =
            is_wanted.then(|| std::fs::read(&path).with_context(|| format!("cannot read {}", path.display())));
        files.push((name, contents.transpose()?));
    }
    destination::install(to, &Vec::from_iter(files.iter().map(|(name, contents)| (*name, contents.as_deref()))))
}
