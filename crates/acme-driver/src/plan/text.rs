//! How plans are written.

use super::{Assignment, Part, Plan};
use crate::sequence::{Catalog, Sequence};
use crate::units::place_after;
use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashSet;
use std::fmt::{self, Write};
use std::sync::Arc;

const WEIGH: &str = "weigh=";
const EXTENSION: &str = ".plan";
const LONGEST_QUOTED: usize = 400;
const LONGEST_LISTED: usize = 80;
/// Aligning takes time and memory by the product of two lengths.
const MOST_PASSES: usize = 2000;

/// The piece of the text that is wrong, and how.
type Mistake<'a> = (&'a str, String);

impl Plan {
    /// Reads what a user gave: a sequence, a plan, or the name of a file that ends in `.plan`.
    pub fn from_argument(argument: &str, catalog: &Catalog) -> Result<Plan> {
        if !Plan::is_file(argument, catalog) {
            return Plan::parse(argument, catalog);
        }
        let bytes = std::fs::read(argument).with_context(|| format!("cannot read {argument}"))?;
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        read(&text, catalog).map_err(|(piece, why)| anyhow!("{argument}:{}: {why}", place(&text, piece)))
    }

    pub fn is_file(argument: &str, catalog: &Catalog) -> bool {
        argument.ends_with(EXTENSION) && catalog.named(argument).is_none()
    }

    /// For a message: the text in backquotes, or if that is long, a description.
    pub fn in_brief(&self) -> String {
        match self.to_string() {
            text if text.len() <= LONGEST_QUOTED => format!("`{text}`"),
            _ => format!("a plan of {} steps", self.steps().len()),
        }
    }

    /// For a summary that has a `--json` form: a plan's text, unless it would fill lines.
    pub fn abbreviate(text: &str) -> &str {
        if Plan::is_plain_sequence(text) || text.len() <= LONGEST_LISTED {
            text
        } else {
            "a plan, which --json gives in full"
        }
    }

    /// Whether a plan's text is only names with commas between.
    pub fn is_plain_sequence(text: &str) -> bool {
        !text.contains('{') && !text.contains(WEIGH)
    }

    pub fn parse(text: &str, catalog: &Catalog) -> Result<Plan> {
        read(text, catalog).map_err(|(piece, why)| match text.contains('{') {
            true => anyhow!("in the plan, at {}: {why}", place(text, piece)),
            false => anyhow!("{why}"),
        })
    }
}

/// The line and column of `piece`, which is a slice of `text`.
fn place(text: &str, piece: &str) -> String {
    place_after(&text[..piece.trim_start().as_ptr().addr() - text.as_ptr().addr()])
}

fn read<'a>(mut text: &'a str, catalog: &Catalog) -> Result<Plan, Mistake<'a>> {
    let mut parts = Vec::new();
    loop {
        let end = [text.find('{'), text.find(WEIGH)].into_iter().flatten().min().unwrap_or(text.len());
        let (passes, rest) = text.split_at(end);
        parts.extend(sequence(passes, catalog)?.iter().copied().map(Part::Pass));
        if let Some(inside) = rest.strip_prefix('{') {
            let (inside, after) = inside.split_once('}').ok_or((rest, "this `{` is never closed".into()))?;
            parts.push(Part::Each(Arc::new(assignment(inside, catalog)?)));
            text = after;
        } else if let Some(weights) = rest.strip_prefix(WEIGH) {
            let is_past = |c: char| !c.is_ascii_alphanumeric() && !":.-_+".contains(c);
            let (weights, after) = weights.split_at(weights.find(is_past).unwrap_or(weights.len()));
            if weights.is_empty() {
                return Err((rest, format!("`{WEIGH}` has no weights after it")));
            }
            parts.push(Part::Weigh(weights.into()));
            text = after;
        } else {
            return Ok(Plan(parts));
        }
    }
}

fn sequence<'a>(text: &'a str, catalog: &Catalog) -> Result<Sequence, Mistake<'a>> {
    catalog.parse(text).map_err(|error| {
        let why = error.to_string();
        let quoted = why.split('`').nth(1);
        (Catalog::words(text).find(|&word| quoted == Some(word)).unwrap_or(text), why)
    })
}

fn assignment<'a>(text: &'a str, catalog: &Catalog) -> Result<Assignment, Mistake<'a>> {
    let (mut named, mut rest, mut seen) = (Vec::new(), Sequence::default(), FxHashSet::default());
    for group in text.split(';').filter(|group| !group.trim().is_empty()) {
        let halves = group.split_once(':').filter(|(words, _)| !words.trim().is_empty());
        let (words, passes) = halves.ok_or((group, "expected procedures or `*`, a colon, and their passes".into()))?;
        let sequence = sequence(passes, catalog)?;
        if let Some(pass) = sequence.iter().find(|pass| pass.is_whole_module()) {
            return Err((
                passes,
                format!("`{}` works on the whole module, so it goes outside the braces", pass.name()),
            ));
        } else if sequence.len() > MOST_PASSES {
            return Err((passes, format!("a procedure may have at most {MOST_PASSES} passes within the braces")));
        }
        let mut names = Vec::new();
        for word in words.split_whitespace() {
            let name = unescape(word).ok_or((word, "`%` must be followed by two hexadecimal digits".into()))?;
            if !seen.insert((word == "*", name.clone())) {
                return Err((word, format!("`{word}` has a sequence already")));
            }
            if word == "*" { rest = sequence.clone() } else { names.push(name) }
        }
        named.push((names, sequence));
    }
    Ok(Assignment::new(named, rest))
}

fn unescape(word: &str) -> Option<Arc<str>> {
    let mut pieces = word.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(String::from_utf8(bytes).ok()?.into())
}

fn write_name(out: &mut fmt::Formatter, name: &str) -> fmt::Result {
    name.bytes().try_for_each(|byte| match byte.is_ascii_alphanumeric() || b"_.$-@".contains(&byte) {
        true => out.write_char(byte as char),
        false => write!(out, "%{byte:02x}"),
    })
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            match (self.0[..index].last(), part) {
                (None, _) => {}
                (Some(Part::Pass(_)), Part::Pass(_)) => out.write_char(',')?,
                _ => out.write_char(if out.alternate() { '\n' } else { ',' })?,
            }
            match part {
                Part::Pass(pass) => out.write_str(pass.name())?,
                Part::Weigh(weights) => write!(out, "{WEIGH}{weights}")?,
                Part::Each(assignment) => assignment.fmt(out)?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [open, between, close] = if out.alternate() { ["{\n  ", ";\n  ", "\n}"] } else { ["{", "; ", "}"] };
        out.write_str(open)?;
        for (names, sequence) in &self.groups {
            for (index, name) in names.iter().enumerate() {
                out.write_str(if index == 0 { "" } else { " " })?;
                write_name(out, name)?;
            }
            write!(out, ": {sequence}{between}")?;
        }
        write!(out, "*: {}{close}", self.rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Plan> {
        Plan::parse(text, &Catalog::iloc())
    }

    #[test]
    fn a_plan_reads_back_on_one_line_or_several() {
        let text = "weigh=0:1a.+2:b,sccp,{main: peel,dce; f a%20b%3a%c3%a9: ; *: clean},deadproc";
        let plan = parse(text).unwrap();
        assert_eq!(plan.to_string(), text);
        assert!(plan.0[2].passes_for("a b:é").is_empty());
        assert_eq!(parse(&format!("{plan:#}\n").replace('\n', "\r\n")).unwrap(), plan);
        assert_eq!(parse("{f: d; g: dce; h: n; *: n}").unwrap().to_string(), "{f g: dce; *: clean}");
    }

    #[test]
    fn a_mistake_has_its_place() {
        for (text, start) in [
            ("dce,{f: dce", "1:5: this `{` is never closed"),
            ("{f: dce;\n  g: sccp,pel}", "2:11: no pass is called `pel`"),
            ("{f: dce; g f: sccp}", "1:12: `f` has a sequence already"),
            ("{f: deadproc}", "1:5: `deadproc` works on the whole module"),
            ("{dce}", "1:2: expected procedures"),
            ("{f%2: dce}", "1:2: `%` must be"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.starts_with(&format!("in the plan, at {start}")), "{message}");
        }
    }
}
