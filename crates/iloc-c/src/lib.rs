//! The C back end: a module becomes one C file that does what the interpreter would, and can count as it does.

mod arithmetic;
mod body;
mod calls;
mod classes;
mod data;
mod hints;
mod library;
mod memory;
mod pointers;
mod profile;
mod program;
mod signature;
mod value;

pub use profile::{Counts, read_counts};

use anyhow::{Context, Result, ensure};
use iloc::Module;
use iloc::runtime::FORTRAN_LIBRARY;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

/// The environment variable that names the file for [`read_counts`]. Without it the count goes to standard error.
pub const COUNTS_VARIABLE: &str = "ILOC_COUNTS";

/// What the compiled program measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    /// The operations that it executes.
    Count,
    /// Those, and each procedure's [`Recording`](iloc::profile::Recording).
    Profile,
}

/// The C text of a verified module.
pub fn translate(module: &Module, mode: Mode) -> Result<String> {
    program::Program::new(module, mode)?.write()
}

/// What must follow the C file on the compiler's command line.
pub fn link_flags(module: &Module) -> Vec<OsString> {
    let folders = iloc::machine::library_folders(module).into_iter();
    let folders = folders.map(|folder| OsString::from_iter(["-L".as_ref(), folder.as_os_str()]));
    let libraries = module.libraries.iter().map(String::as_str).chain(["m"]);
    folders.chain(libraries.map(|library| format!("-l{library}").into())).collect()
}

/// A shell command that builds `executable` from `source`. Unlike [`link_flags`], it holds no path, so it works elsewhere too.
pub fn portable_command(module: &Module, source: &str, executable: &str) -> String {
    let link = |library: &String| match library.as_str() {
        FORTRAN_LIBRARY => {
            let flang = iloc::runtime::flang().unwrap_or("flang".into());
            let flang = flang.file_name().unwrap_or_default().display();
            format!(" \"$(${{ACME_FLANG:-{flang}}} -print-resource-dir)\"/lib/*/lib{library}.a")
        }
        _ => format!(" -l{}", library.escape_debug()),
    };
    format!("cc -O2 {source}{} -lm -o {executable}", module.libraries.iter().map(link).collect::<String>())
}

/// A C compiler and its flags.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: OsString,
    pub flags: Vec<String>,
}

impl Default for Compiler {
    /// `cc -O2`, or the compiler that `ACME_CC` names.
    fn default() -> Compiler {
        Compiler { program: std::env::var_os("ACME_CC").unwrap_or("cc".into()), flags: vec!["-O2".to_owned()] }
    }
}

impl Compiler {
    /// The command that builds `executable` from `source`, a translation of `module`.
    pub fn command(&self, module: &Module, source: &Path, executable: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).args(["-w", "-pipe", "-o"]).arg(executable).arg(source).args(link_flags(module));
        command.stdin(Stdio::null());
        command
    }

    /// Compiles and links `module` as `executable`.
    pub fn build(&self, module: &Module, mode: Mode, executable: &Path) -> Result<()> {
        let source = tempfile::Builder::new().suffix(".c").tempfile().context("cannot create a temporary C file")?;
        std::fs::write(&source, translate(module, mode)?).context("cannot write a temporary C file")?;
        let name = self.program.display();
        let run = self
            .command(module, source.path(), executable)
            .output()
            .with_context(|| format!("cannot run the C compiler {name}"))?;
        ensure!(
            run.status.success(),
            "{name} failed ({}):\n{}",
            run.status,
            String::from_utf8_lossy(&run.stderr).trim_end()
        );
        Ok(())
    }
}

/// Builds `module` with the default [`Compiler`].
pub fn build(module: &Module, mode: Mode, executable: &Path) -> Result<()> {
    Compiler::default().build(module, mode, executable)
}
