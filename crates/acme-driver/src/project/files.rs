//! Which files belong to a project.

use crate::destination;
use acme_cli::compiler::is_source;
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A file or folder to copy to where a program runs.
#[derive(Clone, Debug)]
pub struct Input {
    pub from: PathBuf,
    /// Relative to the program's working folder.
    pub to: PathBuf,
}

impl Input {
    /// Itself and all that is under it, parents first. Links are followed, so that a copy shares nothing with the
    /// project; those that lead nowhere or back up the tree are left out, as are Git's files and ACME's results.
    pub fn entries(&self) -> impl Iterator<Item = Result<(DirEntry, PathBuf)>> {
        let wanted = |entry: &DirEntry| {
            entry.depth() == 0 || !(entry.file_name() == ".git" || destination::is_result(entry.path()))
        };
        let walk = WalkDir::new(&self.from).follow_links(true).sort_by_file_name().into_iter().filter_entry(wanted);
        walk.filter_map(|entry| match entry {
            Ok(entry) => {
                let below = entry.path().strip_prefix(&self.from).expect("a walk stays under its root");
                let to = self.to.iter().chain(below).collect();
                Some(Ok((entry, to)))
            }
            Err(error) if error.depth() > 0 && error.path().is_some_and(Path::is_symlink) => None,
            Err(error) => Some(Err(error.into())),
        })
    }

    /// Feeds `hasher` the name and contents of each file.
    pub fn identify(&self, hasher: &mut impl Hasher) -> Result<()> {
        for entry in self.entries() {
            let (entry, name) = entry?;
            if entry.file_type().is_file() {
                let bytes = std::fs::read(entry.path());
                (name, bytes.with_context(|| format!("cannot read {}", entry.path().display()))?).hash(hasher);
            }
        }
        Ok(())
    }

    pub fn copy_into(&self, folder: &Path) -> Result<()> {
        for entry in self.entries() {
            let (entry, to) = entry?;
            let to = folder.join(to);
            if entry.file_type().is_dir() {
                std::fs::create_dir_all(to)?;
            } else if entry.file_type().is_file() && !to.exists() {
                std::fs::create_dir_all(to.parent().unwrap_or(folder))?;
                // With its old time, a copy is the same in every run, and any write to it shows.
                let modified = entry.metadata()?.modified()?;
                std::fs::copy(entry.path(), &to)
                    .and_then(|_| std::fs::File::open(&to)?.set_modified(modified))
                    .with_context(|| format!("cannot copy {} to a scratch folder", entry.path().display()))?;
            }
        }
        Ok(())
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// Whether it is named as ILOC files are.
pub fn is_iloc(path: &Path) -> bool {
    has_extension(path, &["iloc", "i", "il"])
}

/// The sources under `folder`, relative to it, with the flags that find its headers; failing those, its one ILOC file.
pub fn find_program(folder: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let generated =
        |path: &Path| path.iter().any(|part| part.as_encoded_bytes().starts_with(b".") || part == "CMakeFiles");
    let mut files = Vec::new();
    for entry in (Input { from: folder.into(), to: PathBuf::new() }).entries() {
        let (entry, path) = entry?;
        if entry.file_type().is_file() && !generated(&path) {
            files.push(path);
        }
    }
    let (sources, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_source(path));
    let flags = header_flags(&sources, &others);
    others.retain(|path| is_iloc(path));
    match (sources.len(), others.len()) {
        (0, 0) => bail!("{} holds no C, Fortran or ILOC file", folder.display()),
        (0, 1) => Ok((others, flags)),
        (0, count) => bail!("{} holds {count} ILOC files; name the one to use", folder.display()),
        _ => Ok((sources, flags)),
    }
}

/// Each folder that has a header under it, the outermost first. They are searched last, so that none hides a header
/// of the system's, or one that `-I` leads to.
fn header_flags(sources: &[PathBuf], others: &[PathBuf]) -> Vec<String> {
    let c_folders: Vec<_> =
        sources.iter().filter(|path| has_extension(path, &["c"])).map(|path| path.parent()).collect();
    let is_apart = |header: &&PathBuf| c_folders.iter().any(|&folder| folder != header.parent());
    let headers = others.iter().filter(|path| has_extension(path, &["h"])).filter(is_apart);
    let folders: BTreeSet<_> =
        headers.flat_map(|path| path.ancestors().skip(1)).map(|it| (it.iter().count(), it)).collect();
    folders.into_iter().map(|(_, folder)| format!("-idirafter./{}", folder.display())).collect()
}
