//! A user's objective: a command that prints a number for a program.

use super::{Mishap, UNSTEADY, run};
use crate::engine::{bare, module_key};
use crate::sequence::Definition;
use crate::stop::Cancel;
use crate::tools::{ToolFailure, failure_apart};
use anyhow::{Result, anyhow, ensure};
use iloc::Module;
use rustc_hash::FxHashMap;
use std::sync::{Mutex, MutexGuard};

/// Values are kept in millionths, in 64 bits.
const LARGEST: f64 = 1e13;
/// Each takes the whole time limit, so more would take for ever.
const MOST_HANGS: usize = 3;

#[derive(Debug)]
pub struct Measure {
    pub definition: Definition,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    /// By the module's content.
    values: FxHashMap<u128, Result<u64, String>>,
    hangs: usize,
    /// It gave one value twice for the unoptimized program, so it is held to that on the others.
    seems_steady: bool,
    has_varied: bool,
}

impl Measure {
    pub fn new(definition: Definition) -> Measure {
        Measure { definition, known: Mutex::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().expect("nothing panics with it")
    }

    fn title(&self) -> String {
        format!("the objective `{}`", self.definition.name)
    }

    /// Whether it has given two values for one program.
    pub fn has_varied(&self) -> bool {
        self.known().has_varied
    }

    /// In millionths. Modules of the same content are measured once.
    pub fn of(&self, module: &Module, cancel: &Cancel) -> Result<u64> {
        let key = module_key(module);
        let remembered = self.known().values.get(&key).cloned();
        let value = remembered.map_or_else(|| failure_apart(self.confirmed(module, cancel)), Ok)?;
        let mut known = self.known();
        if known.values.insert(key, value.clone()).is_none()
            && let Err(failure) = &value
            && Mishap::of(failure) == Mishap::Hung
        {
            known.hangs += 1;
            ensure!(
                known.hangs < MOST_HANGS,
                "{failure}, on {MOST_HANGS} programs; `seconds` in its table allows more"
            );
        }
        Ok(value.map_err(ToolFailure)?)
    }

    /// An error if it can't measure `module`, and a warning if it says something else the second time.
    pub fn check(&self, module: &Module, cancel: &Cancel) -> Result<Option<String>> {
        let both = self.of(module, cancel).and_then(|first| Ok([first, self.ask(module, cancel)?]));
        let both = failure_apart(both)?.map_err(|failure| anyhow!("on the unoptimized program, {failure}"))?;
        let [first, second] = both.map(|value| value as f64 / 1e6);
        let mut known = self.known();
        (known.seems_steady, known.has_varied) = (first == second, first != second);
        Ok(known.has_varied.then(|| {
            format!(
                "{} gave {first} and then {second} for the same program, \
                 so the winner may owe its place to chance, and the database gets no score",
                self.title()
            )
        }))
    }

    fn confirmed(&self, module: &Module, cancel: &Cancel) -> Result<u64> {
        let value = self.ask(module, cancel)?;
        let seems_steady = self.known().seems_steady;
        if seems_steady && self.ask(module, cancel)? != value {
            self.known().has_varied = true;
            return Err(ToolFailure(format!("{} {UNSTEADY}", self.title())).into());
        }
        Ok(value)
    }

    fn ask(&self, module: &Module, cancel: &Cancel) -> Result<u64> {
        let what = self.title();
        let output = run(&self.definition, &what, &bare(module.clone()).text, cancel)?;
        let output = String::from_utf8_lossy(&output);
        let number = output.trim().parse::<f64>().ok().filter(|number| (0.0..=LARGEST).contains(number));
        let shown: String = output.trim().chars().take(60).collect();
        let number = number
            .ok_or_else(|| ToolFailure(format!("{what} printed {shown:?}, not a number from 0 to {LARGEST:e}")))?;
        // Whole numbers stay exact, however large.
        Ok(number.trunc() as u64 * 1_000_000 + (number.fract() * 1e6).round() as u64)
    }
}
