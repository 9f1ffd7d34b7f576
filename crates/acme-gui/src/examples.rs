//! The benchmarks, carried in the executable as examples.

use acme_driver::destination::{self, DEFAULT_PARENT};
use acme_driver::project::{MANIFEST, is_iloc};
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use std::path::{Path, PathBuf};

static BENCHMARKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../benchmarks");

/// Each example's path among the benchmarks, and its language. Those that need no compiler come first.
pub fn examples() -> Vec<(&'static Path, &'static str)> {
    let ready = BENCHMARKS.dirs().flat_map(Dir::files).map(|file| file.path()).filter(|path| is_iloc(path));
    let language = |folder: &Dir| match folder.files().any(|file| file.path().extension() == Some("c".as_ref())) {
        true => "C",
        false => "Fortran",
    };
    let folders = BENCHMARKS.dirs().filter(|folder| folder.contains(folder.path().join(MANIFEST)));
    ready.map(|path| (path, "ILOC")).chain(folders.map(|folder| (folder.path(), language(folder)))).collect()
}

/// Makes real files of an example, so that the equivalent command works, and returns its path. Edits to an earlier
/// copy stay.
pub fn unpack(example: &Path) -> Result<PathBuf> {
    let known = examples().iter().any(|&(path, _)| path == example);
    let folder = example.iter().next().and_then(|name| BENCHMARKS.get_dir(name)).filter(|_| known);
    let folder = folder.with_context(|| format!("there is no example {}", example.display()))?;
    let home = Path::new(DEFAULT_PARENT).join("examples");
    let missing = folder.files().filter(|file| !home.join(file.path()).exists());
    let files: Vec<_> =
        missing.filter_map(|file| Some((file.path().file_name()?.to_str()?, Some(file.contents())))).collect();
    destination::install(&home.join(folder.path()), &files)
        .context("run `acme-drive` in a folder that you can write to")?;
    Ok(home.join(example))
}
