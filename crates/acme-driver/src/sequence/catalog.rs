//! The passes that a sequence may name, and how users write them.

use super::{Definition, PassId, Sequence};
use crate::units::suggestion;
use anyhow::{Result, anyhow, bail, ensure};
use iloc_passes::PAPER;

/// What books and other compilers call passes, and our letters happen to spell.
const FOREIGN_NAMES: &str = "adce constprop copyprop cse cvp dae dead gcm gvn lsr scev slp sra ssa svn tre vrp";

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    passes: Sequence,
    standard: Sequence,
}

impl Catalog {
    /// The built-in passes.
    pub fn iloc() -> Catalog {
        Catalog { passes: PassId::all().collect(), standard: Sequence::standard() }
    }

    pub fn add(&mut self, definition: Definition) -> Result<PassId> {
        let name = &definition.name;
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        ensure!(is_word, "`{name}` cannot name a pass: start with a letter, and use letters, digits, `-`, `_` and `.`");
        ensure!(name != "weigh" && self.named(name).is_none(), "there is already a pass called `{name}`");
        let pass = PassId::define(definition).map_err(anyhow::Error::msg)?;
        self.passes.0.push(pass);
        Ok(pass)
    }

    pub fn passes(&self) -> &Sequence {
        &self.passes
    }

    /// The baseline.
    pub fn standard(&self) -> &Sequence {
        &self.standard
    }

    pub fn named(&self, name: &str) -> Option<PassId> {
        self.passes.iter().copied().find(|pass| pass.name() == name)
    }

    fn lettered(&self, letter: char) -> Option<PassId> {
        self.passes.iter().copied().find(|pass| pass.letter() == Some(letter))
    }

    pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
        text.split(|c: char| c == ',' || c == '|' || c.is_whitespace()).filter(|word| !word.is_empty())
    }

    pub fn parse(&self, text: &str) -> Result<Sequence> {
        let mut passes = Vec::new();
        let words = Catalog::words(text);
        let is_list = words.clone().count() > 1;
        for word in words {
            if let Some(pass) = self.named(word) {
                passes.push(pass);
                continue;
            }
            // Among names, `pel` is a slip sooner than three letters.
            let slip = |pass: &&PassId| pass.letter().is_some() && strsim::damerau_levenshtein(word, pass.name()) == 1;
            if is_list
                && word.starts_with(char::is_alphabetic)
                && let Some(meant) = self.passes.iter().find(slip)
            {
                bail!("no pass is called `{word}`; did you mean `{}`? For letters, write `:{word}`", meant.name());
            }
            passes.extend(self.expand(word)?.0);
        }
        Ok(Sequence(passes))
    }

    /// A warning for each word of `text` that is read as letters, but looks like a name.
    pub fn doubts(&self, text: &str) -> Vec<String> {
        let doubt = |word: &str| {
            let is_near = |pass: &PassId| word.len() > 2 && strsim::damerau_levenshtein(word, pass.name()) == 1;
            let looks_like_name = FOREIGN_NAMES.split(' ').any(|name| name == word) || self.passes.iter().any(is_near);
            let passes: Sequence = word.chars().map(|letter| self.lettered(letter)).collect::<Option<_>>()?;
            (looks_like_name && self.named(word).is_none()).then(|| {
                format!(
                    "no pass is called `{word}`, so it is read as `:{word}`, the letters of {passes}; \
                     `acme-drive --help` lists the passes"
                )
            })
        };
        Catalog::words(text).filter_map(doubt).collect()
    }

    /// A list's name, or letters.
    fn expand(&self, word: &str) -> Result<Sequence> {
        match word {
            "@paper" => return Ok(PAPER.chars().filter_map(|letter| self.lettered(letter)).collect()),
            "@standard" => return Ok(self.standard.clone()),
            "@all" => return Ok(self.passes.clone()),
            _ => ensure!(!word.starts_with('@'), "`{word}` is not one of @paper, @standard and @all"),
        }
        let pass = |letter: char| {
            self.lettered(letter).ok_or_else(|| {
                let hint = suggestion(word, self.passes.iter().map(|pass| pass.name()));
                let has_letters = self.passes.iter().any(|pass| pass.letter().is_some());
                let as_letters = if has_letters { format!(", and `{letter}` is no pass's letter") } else { "".into() };
                anyhow!("`{word}` is no pass's name{as_letters}{hint}\n{}", self.table())
            })
        };
        word.strip_prefix(':').unwrap_or(word).chars().map(pass).collect()
    }

    /// Each pass's letter, name and summary, a line each.
    pub fn table(&self) -> String {
        let row = |pass: &PassId| format!("\n  {} {:10} {}", pass.letter().unwrap_or(' '), pass.name(), pass.summary());
        format!("Passes:{}", self.passes.iter().map(row).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn definition(name: &str) -> Definition {
        Definition { name: name.into(), command: vec!["cat".into()], ..Definition::default() }
    }

    #[test]
    fn a_defined_pass_is_known_only_to_its_catalog() {
        let mut catalog = Catalog::iloc();
        let own = catalog.add(definition("my-pass")).unwrap();
        assert_eq!(catalog.parse("cd, my-pass").unwrap().to_string(), "sccp,dce,my-pass");
        assert_eq!(catalog.parse("@all").unwrap().last(), Some(&own));
        assert_eq!(own.definition(), Some(&definition("my-pass")));
        assert_eq!(Catalog::default().add(definition("my-pass")).unwrap(), own);
        assert!(Catalog::iloc().parse("my-pass").is_err());
    }

    #[test]
    fn a_name_must_be_new_and_fit_in_a_sequence() {
        for name in ["dce", "", "a,b", "@x", "a b", "-x"] {
            assert!(Catalog::iloc().add(definition(name)).is_err(), "{name}");
        }
    }
}
