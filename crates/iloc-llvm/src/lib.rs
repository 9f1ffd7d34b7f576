//! The front end: C and Fortran to ILOC, by way of the textual LLVM IR that clang and flang write.
//!
//! [`Build`] runs the compilers, `parse` reads their output into `ir`, and `link` makes one module of it, calling
//! `lower` for each function and `data` for each variable.

mod classes;
mod data;
mod interpose;
mod ir;
mod link;
mod lower;
mod parse;
mod short_circuit;
mod startup;
mod toolchain;

pub use toolchain::{Build, Compiled, split_flags};

use anyhow::Result;
use iloc::Module;

/// Lowers one file of LLVM IR. Messages call it `name`.
pub fn import(name: &str, text: &str) -> Result<Module> {
    finish(&mut [parse::parse(name, text, true)?])
}

fn finish(units: &mut [ir::Unit]) -> Result<Module> {
    units.iter_mut().for_each(short_circuit::restore);
    let mut module = link::link(units)?;
    if module.externs.iter().any(|name| name.starts_with("_Fortran") || name.starts_with("CFI_")) {
        module.libraries.push(iloc::runtime::FORTRAN_LIBRARY.into());
    }
    iloc::verify(&module)?;
    Ok(module)
}

/// Lowering writes out each constant and each subscript's scaling at every use, and a logical `select` as a value.
/// LLVM's own back end would share the first two and branch on the third, so optimized code is not charged for them.
fn share_lowering(module: &mut Module, is_for_size: bool) {
    let motion = if is_for_size { "hoist" } else { "lcm" };
    for name in ["shortcircuit", "peephole", "dvnt", "dce", motion] {
        iloc_passes::find(name).expect("it is in the table").apply_to_module(module, |_| true);
    }
}
