//! What is known of the passes before any search: good first orders, and what tidies up after what.
//!
//! A pass that is not allowed is left out of each. One that is named nowhere here is still tried, as a move.

use crate::objective::Objective;
use crate::sequence::{PassId, Sequence};

/// Lists of passes that recipes, and other phrases, name in capitals.
const PHRASES: &[(&str, &str)] = &[
    // What most passes leave work for.
    ("TIDY", "sccp dvnt peephole dce coalesce clean"),
    // The same, and what exposes more.
    ("POLISH", "sccp loads sccvn peephole speculate lcm dvnt dse dce coalesce clean"),
    // For code that never ran, and for any code if the objective is size.
    ("SHRINK", "shortcircuit TIDY loads sccvn dse ranges combine ifconvert TIDY"),
    // Module passes that cost no growth, and let the others see more.
    ("SETTLE", "deadproc ipcp effects"),
    // Before any procedure goes its own way.
    ("OPENING", "deadproc effects sroa sccp dvnt loads dce coalesce clean SETTLE"),
    // It goes last, since other passes spoil its work.
    ("FINISH", "layout"),
    // Address arithmetic stays whole here, so that `reassoc` can sort it.
    ("PLAIN", "sccp dvnt dce coalesce clean"),
    (
        "SCALAR",
        "sroa sccp loads sccvn shortcircuit thread PLAIN speculate rotate sccvn speculate loads promote lcm ranges PLAIN",
    ),
    ("LOOPS", "reassoc speculate lcm TIDY combine ifconvert dvnt idiom strides TIDY"),
    ("UNROLLED", "unroll sccp sroa loads PLAIN strides TIDY offsets"),
    ("LAST", "loads dse combine sccvn speculate lcm thread sink taildup TIDY schedule"),
    ("SQUEEZE", "hoist SHRINK hoist layout crossjump clean hoist"),
];

/// The first judges preludes.
const FOR_SPEED: &[&str] = &[
    "SCALAR LOOPS LAST",
    "SCALAR unswitch PLAIN LOOPS UNROLLED LAST",
    "SCALAR TIDY ifconvert LAST",
    "SCALAR TIDY UNROLLED rotate speculate promote LOOPS UNROLLED LAST",
    "SCALAR peel PLAIN reassoc lcm osr TIDY UNROLLED LAST",
];
const FOR_SIZE: &[&str] = &[
    "sroa SHRINK thread SQUEEZE",
    "sroa PLAIN loads reassoc hoist SHRINK thread sink awz SHRINK strides schedule SQUEEZE",
    "sroa SHRINK thread rotate sccp ranges SHRINK schedule SQUEEZE",
    "SCALAR SHRINK SQUEEZE",
];

pub struct Recipes {
    /// The passes that work on one procedure.
    pub local: Vec<PassId>,
    pub tidy: Sequence,
    pub polish: Sequence,
    pub finish: Sequence,
    pub cold: Sequence,
    pub opening: Sequence,
    /// Whole sequences for a procedure. There is at least one.
    pub starts: Vec<Sequence>,
    /// Each module pass that may or may not pay, and what should follow it.
    pub preludes: Vec<(PassId, Sequence)>,
    pub epilogues: Vec<Sequence>,
    /// The papers' passes, which have letters, neither read weights nor lose counts.
    pub reads_weights: bool,
}

impl Recipes {
    pub fn new(allowed: &[PassId], objective: &Objective) -> Recipes {
        let is_for_speed = objective.is_for_speed();
        let of = |text: &str| expand(text, allowed);
        let (mut whole, local): (Vec<PassId>, Vec<PassId>) = allowed.iter().partition(|pass| pass.is_whole_module());
        // A user's pass may look for what the others would hide.
        whole.sort_by_key(|pass| !pass.is_own());
        let mut starts: Vec<Sequence> = Vec::new();
        let standard = Sequence::standard().iter().copied().filter(|pass| local.contains(pass)).collect();
        // A user's objective may be of either kind.
        let other = if objective.own.is_some() { FOR_SIZE } else { &[] };
        let listed = [if is_for_speed { FOR_SPEED } else { FOR_SIZE }, other].concat();
        for start in listed.iter().map(|text| of(&format!("{text} FINISH"))).chain([standard]) {
            if !starts.contains(&start) {
                starts.push(start);
            }
        }
        let settle = of("SETTLE");
        let optional = || whole.iter().copied().filter(|pass| !settle.contains(pass));
        let late =
            optional().map(|pass| [pass].iter().chain(of("deadproc sroa POLISH FINISH").iter()).copied().collect());
        let settled = (!settle.is_empty()).then(|| of("SETTLE TIDY FINISH deadproc"));
        Recipes {
            tidy: of("TIDY"),
            polish: of(if is_for_speed { "POLISH" } else { "SHRINK" }),
            finish: of("FINISH"),
            cold: of("sroa SHRINK FINISH"),
            // With no module pass to prepare for, each procedure may as well choose its own first passes.
            opening: if whole.is_empty() { Sequence::default() } else { of("OPENING") },
            starts,
            preludes: optional().map(|pass| (pass, of("OPENING"))).collect(),
            epilogues: late.chain(settled).collect(),
            reads_weights: allowed.iter().any(|pass| !pass.is_own() && pass.letter().is_none()),
            local,
        }
    }
}

fn expand(text: &str, allowed: &[PassId]) -> Sequence {
    let word = |word: &str| match PHRASES.iter().find(|(name, _)| *name == word) {
        Some((_, phrase)) => expand(phrase, allowed).0,
        None => PassId::named(word).filter(|pass| allowed.contains(pass)).into_iter().collect(),
    };
    text.split(' ').flat_map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A misspelt word would be left out in silence, like a pass that is not allowed.
    #[test]
    fn every_word_is_a_pass_or_a_phrase() {
        let all = Vec::from_iter(PassId::all());
        let texts = PHRASES.iter().map(|(_, phrase)| phrase).chain(FOR_SPEED).chain(FOR_SIZE);
        for word in texts.flat_map(|text| text.split(' ')) {
            assert!(!expand(word, &all).is_empty(), "{word}");
        }
    }
}
