//! `acme-drive doctor`: finds each outside program as the command that needs it would, and tries the compilers out.

use acme_driver::stop::{Cancel, Interrupted};
use acme_driver::toolchain::Toolchain;
use acme_driver::{Project, Workbench, tools};
use anyhow::{Context, Result, anyhow, ensure};
use clap::Command;
use serde::Serialize;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    needed_for: &'static str,
    ok: bool,
    /// Where it is, or what is wrong.
    detail: String,
    remedy: Option<String>,
}

/// `remedy` says how to get it.
fn finding(name: &'static str, needed_for: &'static str, remedy: &str, found: Result<impl AsRef<OsStr>>) -> Finding {
    let (ok, remedy) = (found.is_ok(), found.is_err().then(|| remedy.into()));
    let detail = found.map_or_else(|error| format!("{error:#}"), |it| it.as_ref().display().to_string());
    Finding { name, needed_for, ok, detail, remedy }
}

fn apt(packages: &str) -> String {
    format!("on Debian or Ubuntu: apt-get install {packages}")
}

/// Only ACME's own executables are a must, so only their absence is an error.
pub fn run(executables: &[Command], json: bool, cancel: &Cancel) -> Result<()> {
    let names = Vec::from_iter(executables.iter().map(Command::get_name));
    let mut home = std::env::current_exe()?;
    home.pop();
    let on_path_first = format!("export PATH={}:$PATH", home.display());
    let clang = iloc_llvm::Build::default().find_clang();
    let flang = iloc::runtime::flang().map_err(|why| anyhow!(why));
    let c = ("probe.c", "#include <stdio.h>\nint main(void) { return puts(\"\") < 0; }\n");
    let fortran = ("probe.f90", "print *, 1\nend\n");
    let tried = |compiler: Result<PathBuf>, source| compiler.and_then(|path| try_out(source, cancel).map(|()| path));
    let findings = [
        finding("ACME", "everything", "install all of ACME into one folder", siblings(&names, &home)),
        finding("PATH", "pipelines of passes in a shell", &on_path_first, first_on_path(&names, &home)),
        finding("cc", "building a winner's executable", &apt("gcc libc6-dev"), c_compiler()),
        finding("clang", "C programs", &apt("clang-19"), tried(clang, c)),
        finding("flang", "Fortran programs", &apt("flang-22 libflang-22-dev"), tried(flang, fortran)),
        finding("llvm", "`search --toolchain llvm`", &apt("clang-19 llvm-19 libclang-rt-19-dev"), llvm(c)),
        finding("dot", "drawing what `iloc-fmt --dot` prints", &apt("graphviz"), on_path("dot")),
        finding("xdg-open", "opening the browser for `gui`", &apt("xdg-utils"), on_path("xdg-open")),
        finding("sbatch", "shards on a Slurm cluster", &apt("slurm-client"), on_path("sbatch")),
        finding("parallel", "shards under GNU parallel", &apt("parallel"), on_path("parallel")),
    ];
    ensure!(!cancel.is_set(), Interrupted);
    match json {
        true => acme_driver::cli::write_json(&findings)?,
        false => acme_cli::write_stdout(findings.iter().map(lines).collect::<String>())?,
    }
    ensure!(findings[0].ok, "this installation is incomplete");
    Ok(())
}

fn lines(Finding { name, needed_for, detail, remedy, .. }: &Finding) -> String {
    match remedy {
        None => format!("ok       {name:9} {detail}\n"),
        Some(remedy) => {
            let explanation = detail.lines().chain([remedy.as_str()]).map(|line| format!("{:19}{line}\n", ""));
            format!("missing  {name:9} needed for {needed_for}\n{}", explanation.collect::<String>())
        }
    }
}

fn on_path(name: impl AsRef<Path>) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).map(|folder| folder.join(&name)).find(|file| file.is_file());
    found.context("there is none on PATH")
}

fn siblings(names: &[&str], home: &Path) -> Result<PathBuf> {
    let missing = Vec::from_iter(names.iter().copied().filter(|name| tools::find(name).is_err()));
    ensure!(missing.is_empty(), "neither in {} nor on PATH: {}", home.display(), missing.join(", "));
    Ok(home.into())
}

/// Passes have short names, which another program may have too.
fn first_on_path(names: &[&str], home: &Path) -> Result<PathBuf> {
    let mut others = Vec::new();
    for name in names {
        let (Ok(ours), shells) = (tools::find(name), on_path(name)) else { continue };
        let shells = shells.ok().with_context(|| format!("a shell would not find `{name}`"))?;
        if !same_file::is_same_file(ours, &shells)? {
            others.push(shells.display().to_string());
        }
    }
    ensure!(others.is_empty(), "a shell would run others in place of ours: {}", others.join(", "));
    Ok(home.into())
}

fn c_compiler() -> Result<PathBuf> {
    let (compiler, scratch) = (iloc_c::Compiler::default(), tempfile::tempdir()?);
    let path =
        on_path(&compiler.program).or_else(|error| Path::new(&compiler.program).canonicalize().or(Err(error)))?;
    let module = acme_cli::parse_module("probe", b"loadI 1 => r1\n", None)?;
    compiler.build(&module, iloc_c::Mode::Plain, &scratch.path().join("probe"))?;
    Ok(path)
}

/// A project of one file, which lasts as long as its folder.
fn probe((name, source): (&str, &str)) -> Result<(tempfile::TempDir, Project)> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join(name);
    std::fs::write(&path, source)?;
    Ok((scratch, Project::open(&path, Default::default())?))
}

/// Compiles and runs a program, as a search begins by doing.
fn try_out(source: (&str, &str), cancel: &Cancel) -> Result<()> {
    let (_folder, project) = probe(source)?;
    Workbench::new(project, &acme_driver::search::Options::default().scoring, 100.0, cancel).map(drop)
}

fn llvm(source: (&str, &str)) -> Result<String> {
    Ok(Toolchain::open("llvm", "size", &probe(source)?.1)?.name())
}
