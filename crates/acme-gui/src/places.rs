//! The folders that the page may take programs from.

use acme_driver::project::{MANIFEST, is_iloc, is_source};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// The most entries of a folder that the picker shows.
const MOST_ENTRIES: usize = 5000;

/// The current folder, and that of the path on the command line. The page sees nothing above them.
pub struct Places {
    current: PathBuf,
    given: PathBuf,
}

impl Places {
    pub fn new(path: Option<&Path>) -> Result<Places> {
        let current = real(".".as_ref())?;
        let mut given = path.map_or(Ok(current.clone()), real)?;
        if !given.is_dir() {
            given.pop();
        }
        Ok(Places { current, given })
    }

    /// Where `path` really leads, if that is within bounds.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        let found = real(path)?;
        ensure!(
            self.contains(&found),
            "{} lies outside the folder that this page was opened on; run `acme-drive gui` on its folder",
            path.display()
        );
        Ok(found)
    }

    fn contains(&self, real_path: &Path) -> bool {
        real_path.starts_with(&self.current) || real_path.starts_with(&self.given)
    }

    /// As a user would type it.
    fn spell(&self, real_path: &Path) -> String {
        let short = real_path.strip_prefix(&self.current).unwrap_or(real_path).display().to_string();
        if short.is_empty() { ".".into() } else { short }
    }

    /// The folders and programs in `near`, or beside it if it is a file.
    pub fn list(&self, near: &str) -> Result<Value> {
        let mut folder = if near.is_empty() { self.given.clone() } else { self.admit(near.as_ref())? };
        if !folder.is_dir() {
            folder.pop();
        }
        let entries = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
        let mut found: Vec<(bool, String)> = entries
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let (name, target) = (entry.file_name().into_string().ok()?, self.admit(&entry.path()).ok()?);
                let wanted = !name.starts_with('.') && (target.is_dir() || is_program(name.as_ref()));
                wanted.then(|| (!target.is_dir(), name))
            })
            .collect();
        found.sort();
        let entry = |(is_file, name): &(bool, String)| {
            let path = self.spell(&folder.join(name));
            json!({ "name": name, "path": path, "folder": !is_file })
        };
        Ok(json!({
            "path": self.spell(&folder),
            "parent": folder.parent().filter(|parent| self.contains(parent)).map(|parent| self.spell(parent)),
            "entries": found.iter().take(MOST_ENTRIES).map(entry).collect::<Value>(),
            "omitted": found.len().saturating_sub(MOST_ENTRIES),
        }))
    }
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
}

fn is_program(name: &Path) -> bool {
    is_source(name) || is_iloc(name) || name == Path::new(MANIFEST)
}
