//! The folder that a search writes to.

use anyhow::{Context, Result, ensure};
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub const DEFAULT_PARENT: &str = "acme-out";
pub const DATABASE: &str = "acme.db";
pub const BEST_ILOC: &str = "best.iloc";
pub const BEST_PLAN: &str = "best.plan";
pub const FAILED_PLAN: &str = "failed.plan";
pub const BEST_C: &str = "best.c";
pub const BEST_EXECUTABLE: &str = "best";
pub const BEST_RULE: &str = "best.mk";
pub const BEST_PROFILE: &str = "best.profile";
const WINNER: [&str; 6] = [BEST_ILOC, BEST_PLAN, BEST_C, BEST_EXECUTABLE, BEST_RULE, BEST_PROFILE];
pub const RECORD: &str = "acme-search.json";
pub const KEPT_INPUT: &str = "acme-search.in";
pub const REPORT: &str = "report.html";
pub const SPACE: &str = "space.acme";
pub const SPACE_SO_FAR: &str = "space.acme-unfinished";
/// Where `scripts/shards` has them.
const SHARD_LOGS: &str = "acme-logs";
pub const ANALYSIS_PAGE: &str = "analysis.html";
pub const ANALYSIS_JSON: &str = "analysis.json";
/// How the names of isolated faults start.
pub const FAULT: &str = "fault-";

/// `acme-out/NAME` and a suffix, whatever a project calls itself.
pub fn default_for(name: &str, suffix: &str) -> PathBuf {
    let safe = |c: char| if c.is_alphanumeric() || "-_+".contains(c) { c } else { '_' };
    Path::new(DEFAULT_PARENT).join(name.chars().take(60).chain(suffix.chars().take(60)).map(safe).collect::<String>())
}

/// `path`, unless it lacks `file` and a destination just below it, or in its `acme-out`, has that.
pub fn locate(path: &Path, file: &str) -> Result<PathBuf> {
    let folders = [path.into(), path.join(DEFAULT_PARENT)].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut found = Vec::from_iter(folders.map(|entry| entry.path()).filter(|folder| folder.join(file).exists()));
    found.sort();
    let names = Vec::from_iter(found.iter().map(|folder| folder.display().to_string())).join(", ");
    if found.is_empty() || path.join(file).exists() {
        return Ok(path.into());
    }
    ensure!(found.len() == 1, "{} holds several searches; name one of {names}", path.display());
    acme_cli::report(format_args!("using {names}"));
    Ok(found.remove(0))
}

/// Whether ACME wrote it, so that it is no part of a project that it lies in.
pub fn is_result(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let ours = WINNER.contains(&name)
        || [FAILED_PLAN, RECORD, KEPT_INPUT, REPORT].contains(&name)
        || name.starts_with(FAULT) && name.ends_with(".iloc");
    [DEFAULT_PARENT, SHARD_LOGS, SPACE, SPACE_SO_FAR].contains(&name)
        || (ours || name.starts_with(DATABASE)) && path.with_file_name(DATABASE).exists()
}

/// What a new file gets, before the umask.
pub(crate) fn file_mode() -> Permissions {
    Permissions::from_mode(0o666)
}

/// Installs a winner's files, and removes what an earlier winner of any toolchain had besides.
pub fn deliver(folder: &Path, files: &[(&str, Option<&[u8]>)]) -> Result<()> {
    let contents = |name: &str| files.iter().find(|file| file.0 == name).and_then(|file| file.1);
    install(folder, &WINNER.map(|name| (name, contents(name))))
}

/// Writes the files that have contents and removes the others. None is touched until all are ready, none is ever
/// seen half written, and searches that share the folder take turns.
pub fn install(folder: &Path, files: &[(&str, Option<&[u8]>)]) -> Result<()> {
    let install = || {
        std::fs::create_dir_all(folder)?;
        let mut ready = Vec::new();
        for &(name, contents) in files {
            let mode = if name == BEST_EXECUTABLE { Permissions::from_mode(0o777) } else { file_mode() };
            let write = |contents| {
                let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
                file.write_all(contents).map(|()| file.into_temp_path())
            };
            ready.push((folder.join(name), contents.map(write).transpose()?));
        }
        let turn = File::open(folder)?;
        // Some network file systems cannot lock a folder; each file is still whole there.
        turn.lock().ok();
        ready.into_iter().try_for_each(|(path, file)| match file {
            Some(file) => Ok(file.persist(path)?),
            None if path.exists() => std::fs::remove_file(path),
            None => Ok(()),
        })
    };
    install().with_context(|| format!("cannot write the results to {}", folder.display()))
}
