//! Compiles C, Fortran and LLVM IR to ILOC.

use acme_cli::options::IlocCc;
use anyhow::Context;
use clap::Parser;
use iloc_llvm::Build;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    acme_cli::main("iloc-cc", || {
        let (flags, others) = iloc_llvm::split_flags(std::env::args_os());
        let IlocCc { files, output, clang, flang } = IlocCc::parse_from(others);
        let output = output.filter(|path| path.as_os_str() != "-");
        output.iter().try_for_each(|path| acme_cli::ensure_takes_iloc(path))?;
        let compiled = Build { sources: files, flags, clang, flang, ..Build::default() }.compile()?;
        if !compiled.warnings.is_empty() {
            acme_cli::report(compiled.warnings.trim_end());
        }
        let Some(path) = output else { return acme_cli::write_module(&compiled.module) };
        std::fs::write(&path, iloc::text::print(&compiled.module))
            .with_context(|| format!("cannot write {}", path.display()))
    })
}
