//! What a search minimizes.

use crate::own::Measure;
use crate::sequence::Definition;
use crate::stop::Cancel;
use crate::units::suggestion;
use acme_search::Score;
use anyhow::{Context, Result, bail, ensure};
use iloc::{Dialect, Module, Procedure};
use iloc_estimate::{Counts, Weights};
use std::sync::Arc;

const TERMS: [&str; 4] = ["operations", "cycles", "transitions", "size"];
const OPERATIONS: usize = 0;
const CYCLES: usize = 1;
const TRANSITIONS: usize = 2;
const SIZE: usize = 3;
/// A user's command, whose value is kept in millionths.
const OWN: usize = TERMS.len();

/// Factors are kept in millionths, so that scores are exact.
const ONE: u64 = 1_000_000;

/// The value of each term. Unlike a score, which is rounded, it adds up over procedures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Cost([u64; OWN + 1]);

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.0 = std::array::from_fn(|term| self.0[term].saturating_add(other.0[term]));
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        let mut total = Cost::default();
        costs.for_each(|cost| total += cost);
        total
    }
}

/// A factor for each term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Sum([u64; OWN + 1]);

impl Sum {
    /// Sets `used` to the one of `own` that it names.
    fn parse<'a>(text: &str, own: &'a [Definition], used: &mut Option<&'a Definition>) -> Result<Sum> {
        let mut sum = Sum::default();
        let names = Vec::from_iter(TERMS.into_iter().chain(own.iter().map(|objective| objective.name.as_str())));
        for part in text.split('+') {
            let (factor, name) = part.split_once('*').unwrap_or(("1", part));
            let (factor, name) = if names.contains(&factor.trim()) { (name, factor) } else { (factor, name) };
            let name = if name.trim() == "speed" { TERMS[OPERATIONS] } else { name.trim() };
            let Some(term) = names.iter().position(|&term| term == name) else {
                ensure!(
                    name != "time",
                    "ACME's own passes are scored by counts; for native time, add --toolchain llvm"
                );
                bail!("`{name}` is not one of {}{}", names.join(", "), suggestion(name, names.iter().copied()));
            };
            if let Some(objective) = term.checked_sub(OWN).map(|at| &own[at]) {
                ensure!(used.replace(objective).is_none_or(|it| it == objective), "only one term may be of your own");
            }
            let term = term.min(OWN);
            let number = factor.trim().parse::<f64>().ok().filter(|number| (1e-6..=1e9).contains(number));
            let number = number.with_context(|| format!("`{factor}` is not a factor from 0.000001 to 1000000000"))?;
            sum.0[term] = sum.0[term].saturating_add((number * ONE as f64).round() as u64);
        }
        Ok(sum)
    }

    fn unrounded(&self, cost: Cost) -> f64 {
        self.millionths(cost) as f64 / ONE as f64
    }

    fn millionths(&self, cost: Cost) -> u128 {
        let product = |term: usize| self.0[term] as u128 * cost.0[term] as u128;
        (0..OWN).map(product).fold(product(OWN) / ONE as u128, u128::saturating_add)
    }

    fn of(&self, cost: Cost) -> u64 {
        (self.millionths(cost).saturating_add(ONE as u128 / 2) / ONE as u128).min(i64::MAX as u128) as u64
    }
}

/// A weighted sum of terms, and another that breaks ties.
#[derive(Clone, Debug)]
pub struct Objective {
    pub name: String,
    primary: Sum,
    tie_break: Sum,
    weights: Option<Weights>,
    cycles: Weights,
    pub own: Option<Arc<Measure>>,
}

impl Objective {
    /// Reads `size`, `operations+10*size` or `size,operations`. `weights` prices the opcodes within `operations`.
    pub fn parse(text: &str, weights: Option<&str>, dialect: Dialect, own: &[Definition]) -> Result<Objective> {
        let (primary, tie_break) = text.split_once(',').map_or((text, None), |(first, second)| (first, Some(second)));
        let mut used = None;
        let mut parse = |sum| Sum::parse(sum, own, &mut used).with_context(|| format!("in the objective `{text}`"));
        let objective = Objective {
            name: weights.map_or(text.into(), |weights| format!("{text} ({weights})")),
            primary: parse(primary)?,
            tie_break: tie_break.map(&mut parse).transpose()?.unwrap_or_default(),
            weights: weights.map(|text| Weights::parse(text, dialect)).transpose().map_err(anyhow::Error::msg)?,
            cycles: Weights::cycles(dialect),
            own: used.map(|definition| Arc::new(Measure::new(definition.clone()))),
        };
        ensure!(weights.is_none() || objective.uses(OPERATIONS), "weights apply to `operations`, which `{text}` lacks");
        Ok(objective)
    }

    pub(crate) fn check_name(name: &str) -> Result<()> {
        let is_word =
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        ensure!(is_word, "a name starts with a letter, and has only letters, digits, `-` and `_`");
        ensure!(name != "speed" && !TERMS.contains(&name), "there is already an objective called `{name}`");
        Ok(())
    }

    /// Equal for objectives that give the same scores, however they are spelled.
    pub(crate) fn identity(&self) -> String {
        let own = self.own.as_ref().map(|own| &own.definition.command);
        format!("{:?} {:?} {:?} {own:?}", self.primary, self.tie_break, self.weights)
    }

    fn uses(&self, term: usize) -> bool {
        self.primary.0[term] != 0 || self.tie_break.0[term] != 0
    }

    /// Whether it has always given one program the same score.
    pub(crate) fn is_repeatable(&self) -> bool {
        !self.own.as_ref().is_some_and(|own| own.has_varied())
    }

    /// Whether code that never runs matters.
    pub(crate) fn counts_size(&self) -> bool {
        self.uses(SIZE)
    }

    /// Whether nothing in it holds the code's growth in check.
    pub(crate) fn is_for_speed(&self) -> bool {
        self.primary.0[SIZE] == 0
    }

    pub(crate) fn needs_counts(&self) -> bool {
        self.uses(OPERATIONS) || self.needs_profile()
    }

    /// Whether a run's total is not enough.
    pub(crate) fn needs_profile(&self) -> bool {
        self.uses(CYCLES) || self.uses(TRANSITIONS) || self.weights.is_some()
    }

    /// Without `counts`, only size is measured.
    pub fn cost(&self, procedure: &Procedure, counts: Option<&Counts>) -> Cost {
        Cost(std::array::from_fn(|term| match (term, counts, &self.weights) {
            _ if term == OWN || !self.uses(term) => 0,
            (SIZE, _, _) => procedure.size(),
            (_, None, _) => 0,
            (OPERATIONS, Some(counts), None) => counts.operations(procedure),
            (OPERATIONS, Some(counts), Some(weights)) => counts.weighted(procedure, weights),
            (CYCLES, Some(counts), _) => counts.weighted(procedure, &self.cycles),
            (_, Some(counts), _) => counts.transitions(procedure),
        }))
    }

    /// What a user's command adds, which is no sum over procedures.
    pub fn own_cost(&self, module: &Module, cancel: &Cancel) -> Result<Cost> {
        let mut cost = Cost::default();
        cost.0[OWN] = self.own.as_ref().map_or(Ok(0), |own| own.of(module, cancel))?;
        Ok(cost)
    }

    /// The cost of a run's total, where [`Objective::needs_profile`] is false.
    pub(crate) fn cost_of_operations(operations: u64) -> Cost {
        let mut cost = Cost::default();
        cost.0[OPERATIONS] = operations;
        cost
    }

    /// The two sums for a part of the program. Unlike scores, they add up.
    pub(crate) fn shares(&self, cost: Cost) -> (f64, f64) {
        (self.primary.unrounded(cost), self.tie_break.unrounded(cost))
    }

    pub fn score(&self, cost: Cost) -> Score {
        // A command's fraction must not be lost to rounding.
        let fraction = |_| (self.primary.millionths(cost).saturating_add(ONE as u128 / 2) % ONE as u128) as u64;
        let tie_break = self.own.as_ref().filter(|_| self.tie_break == Sum::default()).map(fraction);
        Score { cost: self.primary.of(cost), tie_break: tie_break.unwrap_or_else(|| self.tie_break.of(cost)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(text: &str) -> Result<(u64, u64)> {
        let score = Objective::parse(text, None, Dialect::Native, &[])?.score(Cost([1000, 3000, 7000, 15, 0]));
        Ok((score.cost, score.tie_break))
    }

    #[test]
    fn terms_combine_and_break_ties() {
        assert_eq!(score("operations").unwrap(), (1000, 0));
        assert_eq!(score("size, speed").unwrap(), (15, 1000));
        assert_eq!(score("0.5*cycles + size*10,transitions").unwrap(), (1650, 7000));
    }

    #[test]
    fn mistakes_are_named() {
        assert!(format!("{:#}", score("operation").unwrap_err()).ends_with("did you mean `operations`?"));
        for text in ["", "size,", "-1*size", "size,size,size", "NaN*size"] {
            assert!(score(text).is_err(), "{text}");
        }
        assert!(Objective::parse("size", Some("mult=3"), Dialect::Native, &[]).is_err());
    }
}
