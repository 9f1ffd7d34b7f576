//! The file `acme.toml`.

use crate::own;
use crate::units::{place_after, suggestion};
use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const MANIFEST: &str = "acme.toml";

/// What to compile and how to run it. Paths are relative to the project's folder.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    pub name: Option<String>,
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub libraries: Vec<String>,
    pub dialect: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub train: Vec<RunEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test: Vec<RunEntry>,
    pub limits: Option<LimitsEntry>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub passes: BTreeMap<String, own::Entry>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub objectives: BTreeMap<String, own::Entry>,
}

/// One way to run the program.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunEntry {
    pub name: Option<String>,
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    /// `None` stands for the whole folder.
    pub inputs: Option<Vec<PathBuf>>,
    /// `None` stands for every file that the program makes, changes or removes.
    pub outputs: Option<Vec<PathBuf>>,
    pub ignore: Vec<String>,
    /// For `iloc-run`: a course program's memory presets.
    pub options: Vec<String>,
    pub status: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitsEntry {
    pub seconds: Option<f64>,
    pub memory: Option<String>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Manifest> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Manifest::parse(&bytes).map_err(|error| anyhow!("{}:{error}", path.display()))
    }

    /// An error starts with the line and column.
    pub fn parse(bytes: &[u8]) -> Result<Manifest, String> {
        parse_toml(bytes)
    }
}

/// Reads a file however an editor saved it. An error starts with the line and column.
pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    toml::from_str(&text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        format!("{}: {}", place_after(before), with_suggestion(error.message()))
    })
}

/// Adds to serde's "unknown field `a`, expected one of `b`, `c`" the closest of those expected.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.strip_prefix("unknown field"), quoted.next()) {
        (Some(rest), Some(key)) => format!("unknown key{rest}{}", suggestion(key, quoted)),
        _ => message.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_has_a_place_and_a_suggestion() {
        let error = Manifest::parse(b"name = 'x'\n[[train]]\n  arg = ['1']\n").unwrap_err();
        assert!(error.starts_with("3:3: unknown key `arg`") && error.ends_with("did you mean `args`?"), "{error}");
    }

    #[test]
    fn a_file_reads_the_same_however_an_editor_saved_it() {
        let text = "sources = ['a.c']\n[[test]]\nargs = ['1']";
        let clean = Manifest::parse(text.as_bytes()).unwrap();
        assert_eq!(clean.test[0].args, ["1"]);
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n\t")).into_bytes();
        let latin1 = [b"# caf\xe9\n", text.as_bytes()].concat();
        for saved in [utf16, windows, latin1, text.replace('\n', "\r").into_bytes()] {
            assert_eq!(Manifest::parse(&saved).unwrap(), clean);
        }
    }
}
