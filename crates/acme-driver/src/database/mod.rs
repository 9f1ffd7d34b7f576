//! Every sequence scored and every search made, in an SQLite file. No score is ever changed or removed.

mod history;
mod writer;

pub use history::{Curve, History, improve};
pub use writer::{Saved, Writer};

use crate::destination::DATABASE;
use acme_search::Score;
use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::{Connection, OpenFlags, TransactionBehavior, params};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::Duration;

const VERSION: u32 = 1;
/// "ACME"
const APPLICATION: u32 = 0x4143_4d45;

// Both tables and their indices grow only at the end, so a commit touches few pages however large the file is.
const SCHEMA: &str = "
    CREATE TABLE search (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))),
        started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        key TEXT NOT NULL,
        program TEXT NOT NULL,
        objective TEXT NOT NULL,
        settings TEXT NOT NULL,
        report TEXT
    );
    CREATE TABLE evaluation (
        search INTEGER NOT NULL REFERENCES search,
        sequence TEXT NOT NULL,
        score INTEGER,
        tie_break INTEGER
    );
    CREATE INDEX evaluation_by_search ON evaluation (search);";

const ADD_EVALUATION: &str = "INSERT INTO evaluation VALUES (?, ?, ?, ?)";

/// What a search says of itself at its start. Searches with the same `key` share their scores.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub key: String,
    pub program: String,
    pub objective: String,
    pub settings: String,
}

/// One search, and the best that it scored.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub search: i64,
    pub started: String,
    #[serde(flatten)]
    pub description: Description,
    pub finished: bool,
    pub evaluations: i64,
    pub best: Option<i64>,
    pub sequence: Option<String>,
}

/// One evaluation, as it is exported.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub search: i64,
    pub key: String,
    pub program: String,
    pub objective: String,
    pub sequence: String,
    pub score: Option<i64>,
    pub tie_break: Option<i64>,
}

pub struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    /// Opens the database in `folder`, creating both if need be.
    pub fn create(folder: &Path) -> Result<Database> {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
        Database::connect(folder.join(DATABASE), OpenFlags::SQLITE_OPEN_CREATE)
    }

    /// Opens a database that exists, given its file or its folder.
    pub fn open(path: &Path) -> Result<Database> {
        let path = if path.is_dir() { path.join(DATABASE) } else { path.into() };
        ensure!(path.exists(), "there is no database at {}", path.display());
        Database::connect(path, OpenFlags::empty())
    }

    fn connect(path: PathBuf, flags: OpenFlags) -> Result<Database> {
        let connect = || {
            // Made absolute, a name cannot be taken for a URI.
            let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let mut connection = Connection::open_with_flags(std::path::absolute(&path)?, flags)?;
            connection.busy_timeout(Duration::from_secs(60))?;
            if !has_schema(&connection)? {
                let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if !has_schema(&transaction)? {
                    transaction.execute_batch(SCHEMA)?;
                    transaction.pragma_update(None, "application_id", APPLICATION)?;
                    transaction.pragma_update(None, "user_version", VERSION)?;
                }
                transaction.commit()?;
            }
            anyhow::Ok(connection)
        };
        let connection = connect().map_err(|error| anyhow!("cannot open the database {}: {error}", path.display()))?;
        Ok(Database { connection, path })
    }

    fn write<T>(&mut self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let write = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            anyhow::Ok(result)
        };
        let path = self.path.display();
        write().map_err(|error| anyhow!("cannot write to the database {path}: {error}; what it held is safe"))
    }

    /// Calls `visit` with the sequence, score and tie-break of each evaluation of one search. It reads a page
    /// at a time, so that a slow reader never holds up a search that is saving.
    fn for_each_evaluation(
        &self,
        search: i64,
        mut visit: impl FnMut(String, Option<i64>, Option<i64>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "SELECT rowid, sequence, score, tie_break FROM evaluation WHERE search = ? AND rowid > ?
             ORDER BY rowid LIMIT 10000",
        )?;
        let mut last = 0;
        loop {
            let page: Vec<_> = statement.query_map([search, last], |row| row.try_into())?.collect::<Result<_, _>>()?;
            if page.is_empty() {
                return Ok(());
            }
            for (rowid, sequence, score, tie_break) in page {
                last = rowid;
                visit(sequence, score, tie_break)?;
            }
        }
    }

    /// Calls `visit` with every score stored under `key`.
    pub fn for_each_score(&self, key: &str, mut visit: impl FnMut(&str, Option<Score>)) -> Result<()> {
        let mut statement = self.connection.prepare("SELECT id FROM search WHERE key = ? ORDER BY id")?;
        let searches: Vec<i64> = statement.query_map([key], |row| row.get(0))?.collect::<Result<_, _>>()?;
        searches.into_iter().try_for_each(|search| {
            self.for_each_evaluation(search, |sequence, score, tie_break| {
                let score = score.map(|cost| Score { cost: cost as u64, tie_break: tie_break.unwrap_or(0) as u64 });
                visit(&sequence, score);
                Ok(())
            })
        })
    }

    pub fn searches(&self) -> Result<Vec<Summary>> {
        let mut statement = self.connection.prepare(
            "SELECT id, started, key, program, objective, settings, report IS NOT NULL,
                 (SELECT count(*) FROM evaluation WHERE search = id), best.score, best.sequence
             FROM search LEFT JOIN evaluation AS best ON best.rowid = (
                 SELECT rowid FROM evaluation WHERE search = id AND score IS NOT NULL
                 ORDER BY score, tie_break, rowid LIMIT 1)
             ORDER BY id",
        )?;
        let summaries = statement.query_map([], |row| {
            let (search, started, key, program, objective, settings, finished, evaluations, best, sequence) =
                row.try_into()?;
            let description = Description { key, program, objective, settings };
            Ok(Summary { search, started, description, finished, evaluations, best, sequence })
        })?;
        Ok(summaries.collect::<Result<_, _>>()?)
    }

    /// Calls `visit` with every evaluation, search by search, in the order in which they were made.
    pub fn for_each_row(&self, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        self.searches()?.into_iter().try_for_each(|Summary { search, description, .. }| {
            self.for_each_evaluation(search, |sequence, score, tie_break| {
                let Description { key, program, objective, .. } = description.clone();
                visit(Row { search, key, program, objective, sequence, score, tie_break })
            })
        })
    }

    /// Adds what `other` has and this lacks, and returns how many evaluations that was.
    pub fn merge(&mut self, other: &Database) -> Result<u64> {
        let mut statement = other
            .connection
            .prepare("SELECT id, uid, started, key, program, objective, settings, report FROM search")?;
        type Search = (i64, String, String, String, String, String, String, Option<String>);
        let searches: Vec<Search> = statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        if self.path.canonicalize()? == other.path.canonicalize()? {
            return Ok(0);
        }
        self.write(|connection| {
            let mut added = 0;
            for (theirs, uid, started, key, program, objective, settings, report) in searches {
                let ours: i64 = connection.query_row(
                    "INSERT INTO search (uid, started, key, program, objective, settings, report)
                     VALUES (?, ?, ?, ?, ?, ?, ?)
                     ON CONFLICT (uid) DO UPDATE SET report = coalesce(report, excluded.report) RETURNING id",
                    params![uid, started, key, program, objective, settings, report],
                    |row| row.get(0),
                )?;
                // Two copies of one search differ only in how far they got.
                let count = "SELECT count(*) FROM evaluation WHERE search = ?";
                let mut held: i64 = connection.query_row(count, [ours], |row| row.get(0))?;
                let mut insert = connection.prepare_cached(ADD_EVALUATION)?;
                other.for_each_evaluation(theirs, |sequence, score, tie_break| {
                    held -= 1;
                    if held < 0 {
                        added += insert.execute(params![ours, sequence, score, tie_break])? as u64;
                    }
                    Ok(())
                })?;
            }
            Ok(added)
        })
    }
}

/// False for an empty file, and an error for one that is not ours to write to.
fn has_schema(connection: &Connection) -> Result<bool> {
    let (application, version, tables): (u32, u32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    ensure!(application == APPLICATION || tables == 0, "another program made it");
    ensure!(version <= VERSION, "a newer ACME made it (its format is {version}, and this one reads {VERSION})");
    Ok(tables > 0)
}
