//! SCC-based value numbering.
//!
//! Source: Simpson, *Value-Driven Redundancy Elimination* (1996), chapter 4.
//!
//! Number the strongly connected components of the SSA graph, operands first. A lone value is hashed once. A cycle
//! is hashed again and again, from the optimistic guess that its values agree with whatever enters it, until nothing
//! changes. That joins `awz`'s reach around loops to `dvnt`'s folding and identities.
//!
//! Guesses stay in the table, which is how two cycles that move in step come to share numbers. The valid table is
//! the part whose entries still describe their nodes, and the last round over a cycle uses only that.

use super::Scopes;
use super::eliminate::eliminate;
use super::numberer::{Finding, Key, Numberer};
use crate::{LargeMap, View};
use iloc::{Op, Procedure, Reg};
use iloc_analysis::{Facts, Memory, Operand};

/// A cycle needs a few rounds more than its loops are deep. Identities can keep one from settling at all.
const MAX_ROUNDS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    Optimistic,
    Valid,
}

struct Solver<'a> {
    numberer: Numberer<'a>,
    /// Each entry has the stamp that its node had on making it.
    table: LargeMap<Key, (Reg, u32)>,
    /// By value, the stamp of its valid entry, or 0.
    stamps: Vec<u32>,
    last_stamp: u32,
    used_a_guess: bool,
}

impl Solver<'_> {
    /// Returns whether anything changed.
    fn number(&mut self, value: Reg, table: Table) -> bool {
        let is_phi = self.numberer.ssa[value].op == Op::Phi;
        let mut stamp = 0;
        let number = match if is_phi { self.numberer.examine_phi(value) } else { self.numberer.examine(value) } {
            Finding::Equals(number) => number,
            Finding::Computes(key) => {
                self.last_stamp += 1;
                let entry = self.table.entry(key).or_insert((value, self.last_stamp));
                let is_valid = self.stamps[entry.0.index()] == entry.1 && self.numberer.confirms(entry.0, value);
                if !is_valid && table == Table::Valid {
                    *entry = (value, self.last_stamp);
                }
                self.used_a_guess |= !is_valid && entry.0 != value;
                stamp = if entry.0 == value { entry.1 } else { 0 };
                Operand::Value(entry.0)
            }
        };
        let old_stamp = std::mem::replace(&mut self.stamps[value.index()], stamp);
        (std::mem::replace(&mut self.numberer.numbers[value.index()], number) != number) | (old_stamp != stamp)
    }

    /// Returns whether the numbers stopped changing.
    fn iterate(&mut self, cycle: &[Reg], table: Table) -> bool {
        (0..MAX_ROUNDS).any(|_| {
            self.used_a_guess = false;
            !cycle.iter().fold(false, |changed, &value| self.number(value, table) | changed)
        })
    }

    fn number_cycle(&mut self, cycle: &[Reg]) {
        if self.iterate(cycle, Table::Optimistic) && !self.used_a_guess || self.iterate(cycle, Table::Valid) {
            return;
        }
        for &value in cycle {
            self.stamps[value.index()] = 0;
            self.numberer.numbers[value.index()] = Operand::Value(value);
        }
        for &value in cycle {
            if self.numberer.ssa[value].op != Op::Phi {
                self.number(value, Table::Valid);
            }
        }
    }
}

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    let (cfg, dominators, mut ssa) = view.analyze(procedure, Memory::Tracked);
    let scopes = Scopes::WHOLE;
    let mut solver = Solver {
        numberer: Numberer::new(&ssa, &scopes, Facts::new(procedure, &cfg, &dominators, &ssa)),
        table: LargeMap::with_capacity_and_hasher(ssa.value_count(), Default::default()),
        stamps: vec![0; ssa.value_count()],
        last_stamp: 0,
        used_a_guess: false,
    };
    for component in ssa.components(|_| true).iter() {
        match *component {
            [value] if !ssa.inputs(value).contains(&value) => _ = solver.number(value, Table::Valid),
            ref cycle => solver.number_cycle(cycle),
        }
    }
    let numbers = solver.numberer.numbers;
    eliminate(procedure, &mut ssa, &dominators, &scopes, &numbers)
}
