//! How each run's best score fell, for progress graphs. Only improvements are kept, so a run of a million
//! evaluations is a few dozen points.

use super::{Database, Description};
use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// A search and those that resumed it.
#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    #[serde(flatten)]
    pub description: Description,
    pub evaluations: u64,
    /// The number of each evaluation that beat all before it, and its score.
    pub improvements: Vec<(u64, u64)>,
}

/// Adds a point to `improvements` if it beats them all.
pub fn improve(improvements: &mut Vec<(u64, u64)>, evaluation: u64, score: u64) {
    if improvements.last().is_none_or(|&(_, best)| score < best) {
        improvements.push((evaluation, score));
    }
}

/// The curves of one database, which can follow it as it grows.
#[derive(Default)]
pub struct History {
    curves: Vec<Curve>,
    curve_of_search: FxHashMap<i64, usize>,
    last_search: i64,
    /// How many rows that search has.
    last_search_rows: u64,
    last_row: i64,
}

impl History {
    /// Reads the rows that were added since the last call.
    pub fn update(&mut self, database: &Database) -> Result<()> {
        let mut statement = database
            .connection
            .prepare("SELECT rowid, search, score FROM evaluation WHERE rowid > ? ORDER BY rowid LIMIT 10000")?;
        loop {
            let page: Vec<(i64, i64, Option<i64>)> =
                statement.query_map([self.last_row], |row| row.try_into())?.collect::<Result<_, _>>()?;
            // Read second, the searches include that of every row in the page.
            self.add_searches(database)?;
            if page.is_empty() {
                return Ok(());
            }
            for (row, search, score) in page {
                self.last_row = row;
                let Some(&index) = self.curve_of_search.get(&search) else { continue };
                self.last_search_rows += u64::from(search == self.last_search);
                let curve = &mut self.curves[index];
                curve.evaluations += 1;
                score.into_iter().for_each(|score| improve(&mut curve.improvements, curve.evaluations, score as u64));
            }
        }
    }

    fn add_searches(&mut self, database: &Database) -> Result<()> {
        let query = "SELECT id, key, program, objective, settings FROM search WHERE id > ? ORDER BY id";
        let mut statement = database.connection.prepare_cached(query)?;
        for row in statement.query_map([self.last_search], |row| row.try_into())? {
            let (search, key, program, objective, settings): (i64, String, String, String, String) = row?;
            let resumes = |curve: &Curve| curve.description.key == key && curve.description.settings == settings;
            let index = self.curves.iter().position(resumes).unwrap_or(self.curves.len());
            if index == self.curves.len() {
                let description = Description { key, program, objective, settings };
                self.curves.push(Curve { description, evaluations: 0, improvements: Vec::new() });
            }
            self.curve_of_search.insert(search, index);
            (self.last_search, self.last_search_rows) = (search, 0);
        }
        Ok(())
    }

    pub fn curves(&self) -> &[Curve] {
        &self.curves
    }

    /// The curve of the search that started last.
    pub fn latest(&self) -> Option<&Curve> {
        self.curve_of_search.get(&self.last_search).map(|&index| &self.curves[index])
    }

    /// [`History::latest`], as the search under way knows its own part of it. Scores that rest on a user's commands
    /// are not in the database until it ends.
    pub fn latest_with(&self, evaluations: u64, improvements: &[(u64, u64)]) -> Option<Curve> {
        let mut curve = self.latest()?.clone();
        let start = curve.evaluations - self.last_search_rows;
        curve.evaluations = start + evaluations;
        curve.improvements.retain(|&(at, _)| at <= start);
        improvements.iter().for_each(|&(at, score)| improve(&mut curve.improvements, start + at, score));
        Some(curve)
    }

    /// The curves whose scores are stored under `key`, and so can be compared.
    pub fn under(&self, key: &str) -> Vec<&Curve> {
        self.curves.iter().filter(|curve| curve.description.key == key).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::Writer;
    use acme_search::Score;

    #[test]
    fn a_search_under_way_continues_its_curve_ahead_of_the_database() {
        let folder = tempfile::tempdir().unwrap();
        let [key, program, objective, settings] = Default::default();
        let description = Description { key, program, objective, settings };
        for costs in [&[9, 7][..], &[6]] {
            let writer =
                Writer::start(Database::create(folder.path()).unwrap(), description.clone(), Default::default());
            costs.iter().for_each(|&cost| writer.add("dce", Some(Score { cost, tie_break: 0 })));
            writer.finish().unwrap();
        }
        let mut history = History::default();
        history.update(&Database::open(folder.path()).unwrap()).unwrap();
        let curve = history.latest_with(5, &[(1, 8), (2, 6), (4, 3)]).unwrap();
        assert_eq!((curve.evaluations, curve.improvements), (7, vec![(1, 9), (2, 7), (4, 6), (6, 3)]));
    }
}
