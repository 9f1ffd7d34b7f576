//! Compiling a project's sources one by one, as its author would.

use crate::tools::ToolFailure;
use acme_cli::compiler::operand;
use anyhow::{Context, Result, bail};
use std::path::Path;

/// A Fortran file fails until the modules that it uses are compiled, so failed sources are tried again while others
/// succeed. `compile` gets the sources that wait, and says of each why it failed. Returns an order that works.
pub(crate) fn compile_in_some_order(
    count: usize,
    compile: impl Fn(&[usize]) -> Result<Vec<Option<String>>>,
) -> Result<Vec<usize>> {
    let (mut waiting, mut order) = (Vec::from_iter(0..count), Vec::new());
    while !waiting.is_empty() {
        let failures = compile(&waiting)?;
        if failures.iter().all(Option::is_some) {
            bail!(ToolFailure(failures.into_iter().flatten().collect::<Vec<_>>().join("\n")));
        }
        for (source, failure) in std::mem::take(&mut waiting).into_iter().zip(failures) {
            if failure.is_some() { &mut waiting } else { &mut order }.push(source);
        }
    }
    Ok(order)
}

/// [`operand`], as a word of a command line.
pub(crate) fn as_argument(path: &Path) -> Result<String> {
    let word = operand(path).to_str().map(String::from);
    word.with_context(|| format!("the compiler needs paths in UTF-8, unlike {}", path.display()))
}
