//! What compiled C and Fortran need from the system, and where to find it.

use std::path::PathBuf;
use std::process::Command;

/// C definitions of the externs whose names start with [`HELPER_PREFIX`], each marked `ILOC_HELPER`.
pub const HELPERS_C: &str = include_str!("../runtime/helpers.c");
pub const HELPER_PREFIX: &str = "__iloc_";

/// The entry of [`Module::libraries`](crate::Module::libraries) that stands for [`fortran_archive`].
pub const FORTRAN_LIBRARY: &str = "flang_rt.runtime";

/// The bytes of a System V `va_list`.
pub const VA_LIST_BYTES: i64 = 24;

/// Whether the C library's function of this name may return more than once.
pub fn returns_twice(name: &str) -> bool {
    matches!(name.trim_start_matches('_'), "setjmp" | "sigsetjmp" | "vfork" | "getcontext")
}

/// The programs on `PATH` called `name-VERSION`, newest first, then those called just `name`.
pub fn find_programs(name: &str) -> Vec<(PathBuf, Option<u32>)> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut found = Vec::new();
    for entry in std::env::split_paths(&path).flat_map(std::fs::read_dir).flatten().flatten() {
        let file = entry.file_name();
        let Some(suffix) = file.to_str().and_then(|file| file.strip_prefix(name)) else { continue };
        let version = suffix.strip_prefix('-').and_then(|number| number.parse().ok());
        if (suffix.is_empty() || version.is_some()) && entry.path().is_file() {
            found.push((entry.path(), version));
        }
    }
    found.sort_by_key(|&(_, version)| std::cmp::Reverse(version));
    found
}

/// The flang that `ACME_FLANG` names, or else the newest on `PATH`.
pub fn flang() -> Result<PathBuf, String> {
    std::env::var_os("ACME_FLANG")
        .filter(|name| !name.is_empty())
        .map(PathBuf::from)
        .or_else(|| ["flang", "flang-new"].into_iter().flat_map(find_programs).next().map(|(path, _)| path))
        .ok_or("Fortran needs flang, and there is none on PATH: install it, or name it in ACME_FLANG".into())
}

/// flang's run-time library, which comes only as a static archive.
pub fn fortran_archive() -> Result<PathBuf, String> {
    let flang = flang()?;
    let output = Command::new(&flang).arg("-print-resource-dir").output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", flang.display()))?;
    let folder = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()).join("lib");
    let file = format!("lib{FORTRAN_LIBRARY}.a");
    let targets = std::fs::read_dir(&folder).into_iter().flatten().flatten();
    targets.map(|target| target.path().join(&file)).find(|archive| archive.is_file()).ok_or_else(|| {
        format!("{file} is not under {}: install the run-time library of flang 21 or later", folder.display())
    })
}
