//! Lists of passes, and how users write them.

mod catalog;
mod pass;

pub use catalog::Catalog;
pub use pass::{Definition, PassId};

use iloc_passes::STANDARD;
use std::fmt;
use std::str::FromStr;

/// Passes in the order in which they run. It displays as names with commas between, and parses back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sequence(pub Vec<PassId>);

impl Sequence {
    /// The baseline of every search of ILOC.
    pub fn standard() -> Sequence {
        STANDARD.iter().copied().filter_map(PassId::named).collect()
    }

    /// Whether `part` is what remains when some of the passes are left out.
    pub fn includes(&self, part: &[PassId]) -> bool {
        let mut rest = self.iter();
        part.iter().all(|wanted| rest.any(|pass| pass == wanted))
    }
}

/// Knows only the built-in passes; [`Catalog::parse`] knows a project's too.
impl FromStr for Sequence {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Sequence> {
        Catalog::iloc().parse(text)
    }
}

impl fmt::Display for Sequence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (index, pass) in self.iter().enumerate() {
            formatter.write_str(if index == 0 { "" } else { "," })?;
            formatter.write_str(pass.name())?;
        }
        Ok(())
    }
}

impl serde::Serialize for Sequence {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl std::ops::Deref for Sequence {
    type Target = [PassId];

    fn deref(&self) -> &[PassId] {
        &self.0
    }
}

impl FromIterator<PassId> for Sequence {
    fn from_iter<I: IntoIterator<Item = PassId>>(passes: I) -> Sequence {
        Sequence(passes.into_iter().collect())
    }
}

/// The passes that a search may use. The algorithms know them by position.
#[derive(Clone, Debug)]
pub struct Alphabet {
    chosen: Sequence,
    catalog: Catalog,
}

impl Alphabet {
    /// In the catalog's order, so that the order and repetition of `passes` make no difference.
    pub fn new(catalog: &Catalog, passes: &[PassId]) -> Alphabet {
        let chosen = catalog.passes().iter().copied().filter(|pass| passes.contains(pass)).collect();
        Alphabet { chosen, catalog: catalog.clone() }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn passes(&self) -> &Sequence {
        &self.chosen
    }

    pub fn decode(&self, positions: &[u8]) -> Sequence {
        positions.iter().map(|&position| self.chosen[position as usize]).collect()
    }

    /// `None` if `sequence` uses another pass.
    pub fn encode(&self, sequence: &[PassId]) -> Option<acme_search::Sequence> {
        sequence
            .iter()
            .map(|pass| self.chosen.iter().position(|chosen| chosen == pass).map(|position| position as u8))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> String {
        text.parse::<Sequence>().unwrap().to_string()
    }

    #[test]
    fn names_letters_and_pipelines_agree() {
        for text in ["sccp,dce,peel", "cdp", "c, d, peel", "sccp | dce | peel", ":cd,p"] {
            assert_eq!(names(text), "sccp,dce,peel");
        }
        assert_eq!(names(""), "");
    }

    #[test]
    fn a_name_wins_over_its_letters_unless_a_colon_says_otherwise() {
        assert_eq!(names("sccp"), "sccp");
        assert_eq!(names(":sccp"), "coalesce,sccp,sccp,peel");
    }

    #[test]
    fn a_misspelt_name_gets_a_suggestion() {
        assert!("peephol".parse::<Sequence>().unwrap_err().to_string().contains("did you mean `peephole`?"));
        assert!("dce,pel".parse::<Sequence>().unwrap_err().to_string().contains("did you mean `peel`?"));
        assert_eq!(names("lvn,:pel"), "lvn,peel,gcse,pre");
        assert!("@papers".parse::<Sequence>().is_err());
    }

    #[test]
    fn a_subsequence_keeps_order_and_repetition() {
        let includes = |part: &str| "cdpd".parse::<Sequence>().unwrap().includes(&part.parse::<Sequence>().unwrap());
        assert_eq!(["cp", "dd", "", "pc", "cc"].map(includes), [true, true, true, false, false]);
    }
}
