//! Native code in a scratch folder, and what its file says of it.

use crate::run::as_argument;
use crate::tools::ToolFailure;
use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};
use std::path::Path;
use tempfile::TempDir;

/// A folder that goes when it is dropped.
pub struct Scratch {
    _folder: TempDir,
    pub path: String,
}

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let folder = crate::run::scratch()?;
        Ok(Scratch { path: as_argument(&std::path::absolute(folder.path())?)?, _folder: folder })
    }

    pub fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.path)
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<String> {
        let path = self.file(name);
        std::fs::write(&path, contents).with_context(|| format!("cannot write {path}"))?;
        Ok(path)
    }
}

/// What a tool should have written.
pub fn read(path: &str) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| ToolFailure(format!("a tool left no {path}: {error}")).into())
}

pub struct Executable {
    _folder: Scratch,
    path: String,
    /// Bytes of code and data, without what starts as zeros: the `text` and `data` of `size`.
    pub size: u64,
}

impl Executable {
    pub fn at(path: String, folder: Scratch) -> Result<Executable> {
        let bytes = read(&path)?;
        let file = parse(&bytes)?;
        let loaded: Vec<_> = file.segments().map(|segment| segment.file_range()).collect();
        let is_loaded =
            |&(offset, _): &(u64, u64)| loaded.iter().any(|&(start, size)| (start..start + size).contains(&offset));
        let size =
            file.sections().filter_map(|section| section.file_range()).filter(is_loaded).map(|(_, size)| size).sum();
        Ok(Executable { _folder: folder, path, size })
    }

    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        read(&self.path)
    }

    /// The linker exports just what shared libraries use, or define too.
    pub fn exported(&self) -> Result<Vec<String>> {
        let bytes = self.bytes()?;
        Ok(names(parse(&bytes)?.dynamic_symbols().filter(|symbol| !symbol.is_undefined())))
    }
}

/// What an object file needs of others.
pub fn imported(path: &str) -> Result<Vec<String>> {
    Ok(names(parse(&read(path)?)?.symbols().filter(ObjectSymbol::is_undefined)))
}

fn names<'a>(symbols: impl Iterator<Item = impl ObjectSymbol<'a>>) -> Vec<String> {
    let mut names: Vec<_> = symbols.filter_map(|symbol| symbol.name().ok().map(String::from)).collect();
    names.retain(|name| !name.is_empty());
    names.sort();
    names
}

fn parse(bytes: &[u8]) -> Result<object::File<'_>> {
    object::File::parse(bytes)
        .map_err(|error| ToolFailure(format!("the build did not give an ELF file: {error}")).into())
}
