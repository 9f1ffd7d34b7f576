//! Writing a first `acme.toml`, from a JSON compilation database if there is one.

use super::files::find_program;
use super::{MANIFEST, Manifest};
use acme_cli::compiler::{Flag, is_source};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::io::Write;
use std::path::{Path, PathBuf};

const RUNS: &str = r#"
# The search tunes the program for these runs, whose counts add up.
[[train]]
args = []
# stdin = "train.txt"
# inputs = ["data/"]            # copied to where the program runs; without this, the whole folder is
# outputs = ["result.bin"]      # files to compare; without this, all that the program writes
# ignore = ["^Elapsed time"]    # output lines that change from run to run

# The winner is also checked, and its gain measured, on these. They take the same keys, and inherit none.
# [[test]]
# args = []
# ignore = ["^Elapsed time"]    # each run needs its own
"#;

const BUILD_FILES: [&str; 5] = ["GNUmakefile", "Makefile", "makefile", "CMakeLists.txt", "meson.build"];

#[derive(Deserialize)]
struct Compilation {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    command: String,
}

/// Writes the manifest of `folder`, never over another, and returns what the user should know.
pub fn init(folder: &Path) -> Result<Vec<String>> {
    let root = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    ensure!(root.is_dir(), "{} is not a folder", folder.display());
    let mut manifest =
        Manifest { name: root.file_name().map(|name| name.display().to_string()), ..Manifest::default() };
    let mut notes = Vec::new();
    let databases = ["compile_commands.json", "build/compile_commands.json"].map(|name| folder.join(name));
    match databases.iter().find(|path| path.exists()) {
        Some(path) => {
            import(path, &root, &mut manifest, &mut notes).with_context(|| path.display().to_string())?;
            notes.push(format!("Took the sources and flags from {}.", path.display()));
        }
        None => {
            (manifest.sources, manifest.flags) = find_program(folder)?;
            notes.extend(BUILD_FILES.iter().find(|name| folder.join(name).exists()).map(|name| {
                format!("Did not read {name}: copy its -D and -I flags to `flags`, and its -l flags to `libraries`.")
            }));
        }
    }
    let main = regex_lite::Regex::new(r"(?m)^(\w+\s+)?main\s*\(")?;
    let defines_main = |source: &&PathBuf| {
        std::fs::read(root.join(source)).is_ok_and(|text| main.is_match(&String::from_utf8_lossy(&text)))
    };
    let mains: Vec<_> = manifest.sources.iter().filter(defines_main).map(|path| path.display().to_string()).collect();
    if mains.len() > 1 {
        notes.push(format!("Several sources define main ({}): keep one in `sources`.", mains.join(", ")));
    }
    let path = folder.join(MANIFEST);
    ensure!(!path.exists(), "{} exists already", path.display());
    let mut file = tempfile::Builder::new().permissions(crate::destination::file_mode()).tempfile_in(folder)?;
    file.write_all((toml::to_string_pretty(&manifest)? + RUNS).as_bytes())?;
    file.persist_noclobber(&path)?;
    notes.push(format!("Wrote {}. Give its training run the program's arguments and input.", path.display()));
    Ok(notes)
}

/// All sources share one list of flags, so this takes the union.
fn import(database: &Path, root: &Path, manifest: &mut Manifest, notes: &mut Vec<String>) -> Result<()> {
    let bytes = std::fs::read(database)?;
    let compilations: Vec<Compilation> = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
    let mut groups: Vec<Vec<String>> = Vec::new();
    for compilation in compilations {
        let directory = database.with_file_name("").join(&compilation.directory);
        let locate = |path: &Path| {
            let path = directory.join(path).canonicalize().ok()?;
            Some(Path::new(".").join(path.strip_prefix(root).unwrap_or(&path)).components().collect::<PathBuf>())
        };
        let source = locate(&compilation.file).filter(|source| is_source(source));
        let Some(source) = source.map(|source| source.strip_prefix(".").unwrap_or(&source).to_owned()) else {
            notes.push(format!("Left out {}: it is missing, or not C or Fortran.", compilation.file.display()));
            continue;
        };
        if manifest.sources.contains(&source) {
            continue;
        }
        let words = compilation.arguments.or_else(|| shlex::split(&compilation.command));
        let words = words.with_context(|| format!("the command for {} has an open quote", source.display()))?;
        for flag in Flag::all(&words).filter(Flag::is_meaningful) {
            let group = flag.located(|path| Some(locate(path)?.display().to_string())).words();
            let setting = |group: &[String]| group[0].split('=').next().map(str::to_owned);
            let same_setting = |other: &&Vec<String>| group.len() == 1 && setting(other) == setting(&group);
            match groups.iter().find(|other| **other == group || same_setting(other)) {
                None => groups.push(group),
                Some(other) if *other == group => {}
                Some(other) => notes.push(format!(
                    "{} was compiled with {}, but all sources share their flags, and another has {}.",
                    source.display(),
                    group[0],
                    other[0]
                )),
            }
        }
        manifest.sources.push(source);
    }
    ensure!(!manifest.sources.is_empty(), "it names no C or Fortran file that exists");
    manifest.flags = groups.concat();
    Ok(())
}
