//! Checks, prints and draws ILOC.

use acme_cli::options::IlocFmt;
use anyhow::{Context, anyhow};
use clap::Parser;
use iloc::text;
use std::mem::ManuallyDrop;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    acme_cli::main("iloc-fmt", || {
        let IlocFmt { input, check, strict, dot, function } = IlocFmt::parse();
        let (name, bytes) = (input.name(), input.bytes()?);
        // Freeing a large module just before the exit would only take time.
        let module = ManuallyDrop::new(acme_cli::parse_module(&name, &bytes, input.dialect)?);
        iloc::verify(&module)?;
        if check || strict {
            for warning in acme_cli::warnings(&name, &bytes, &module) {
                acme_cli::report(format_args!("iloc-fmt: warning: {warning}"));
            }
        }
        if strict {
            let checked = text::check_strictly(&String::from_utf8_lossy(&bytes), module.dialect);
            checked.map_err(|(line, why)| anyhow!("{name}:{line}: {why}"))
        } else if let Some(function) = function {
            let index = module.find(&function).with_context(|| format!("{name} has no procedure `{function}`"))?;
            acme_cli::write_stdout(text::dot(&module, [&module.procedures[index]]))
        } else if dot {
            acme_cli::write_stdout(text::dot(&module, &module.procedures))
        } else if check {
            Ok(())
        } else {
            acme_cli::write_module(&module)
        }
    })
}
