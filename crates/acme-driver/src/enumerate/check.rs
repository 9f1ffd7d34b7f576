//! Compares entries of a space with what the real executables and a real run give.

use super::space::Space;
use crate::engine::Engine;
use crate::plan::Plan;
use crate::run::{Reference, Scope};
use crate::sequence::Alphabet;
use crate::stop::Cancel;
use anyhow::{Context, Result, ensure};

/// The best entry, the worst, and `count` drawn at random.
pub(super) fn sample(space: &Space, count: u64, seed: u64) -> Vec<Vec<u8>> {
    let scored = space.entries.select(|entry| entry.scored().is_some());
    let draw = |number: u64| super::digest(&(seed, number)).checked_rem(scored.count().into());
    let random = (0..count).filter_map(draw).map(|rank| scored.nth(rank as u64));
    [space.best(), space.worst()].into_iter().flatten().map(|(positions, _)| positions).chain(random).collect()
}

/// An error unless the program still works after the sequence, and has the score that the space gives it.
pub(super) fn check(
    space: &Space,
    (positions, alphabet): (&[u8], &Alphabet),
    (reference, engine): (&Reference, &Engine),
    cancel: &Cancel,
) -> Result<()> {
    let sequence = alphabet.decode(positions);
    let check = || {
        let program = reference.program.through_steps(&Plan::from(&*sequence).steps(), cancel)?;
        let executions = reference.check(&program, Scope::Training, engine.detail_to_measure(), cancel)?;
        let real = engine.measured_score(&program.module, &executions)?;
        let (real, stored) = ((real.cost, real.tie_break), space.entries.get(positions).scored().unwrap_or_default());
        // A program whose count varies can only be checked for what it does.
        ensure!(real == stored || !reference.steady, "its score and tie-break are {real:?}, not {stored:?}");
        Ok(())
    };
    check().with_context(|| format!("the check of `{sequence}` failed"))
}
