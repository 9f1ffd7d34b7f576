//! A sequence one pass at a time: the counts after each, and what each changed.

use crate::plan::Step;
use crate::program::{self, Program};
use crate::run::Reference;
use crate::sequence::PassId;
use crate::stop::Cancel;
use crate::units::{grouped, ratio};
use anyhow::Result;
use iloc::{Module, Procedure};
use iloc_estimate::Counts;
use std::fmt::Write;

/// The program before the first pass, or after one.
pub struct Stage {
    pub name: String,
    pub size: u64,
    pub operations: u64,
    /// Otherwise `operations` is the static estimate.
    pub exact: bool,
}

/// The program with its counts: those of its runs, or if it has not been run, any that it came with.
pub fn first_stage(reference: &Reference) -> Result<Program> {
    Ok(match reference.was_run() {
        true => Program::print(reference.attach(reference.program.module.clone(), &reference.executions)?),
        false => reference.program.clone(),
    })
}

/// What `step` makes of a stage. The counts are carried along, and renewed by a run where they are lost.
pub fn next_stage(reference: &Reference, stage: &Program, step: &Step, cancel: &Cancel) -> Result<Program> {
    let program = stage.through_steps(std::slice::from_ref(step), cancel)?;
    if reference.was_run()
        && (step.pass().is_some_and(PassId::is_own) || program.module.executed_operations().is_none())
    {
        return Ok(Program::print(reference.profile(program, cancel)?));
    }
    Ok(program)
}

/// Counts each stage of `steps`.
pub fn count_stages(reference: &Reference, steps: &[Step], cancel: &Cancel) -> Result<Vec<Stage>> {
    let mut program = first_stage(reference)?;
    let mut stages = vec![Stage::of("(input)".into(), &program.module)];
    for step in steps {
        program = next_stage(reference, &program, step, cancel)?;
        stages.push(Stage::of(step.label(), &program.module));
    }
    Ok(stages)
}

impl Stage {
    fn of(name: String, module: &Module) -> Stage {
        let exact = module.executed_operations();
        let estimate = || {
            let procedures = module.procedures.iter().zip(iloc_estimate::static_entries(module));
            let counts = procedures.map(|(code, entries)| Counts::from_loop_depth(code, entries).operations(code));
            counts.fold(0, u64::saturating_add)
        };
        Stage { name, size: module.size(), operations: exact.unwrap_or_else(estimate), exact: exact.is_some() }
    }
}

pub fn table(stages: &[Stage]) -> String {
    let width = stages.iter().map(|stage| stage.name.len()).fold(12, usize::max);
    let mut text = format!("{:width$} {:>10} {:>18} {:>9}", "pass", "size", "operations", "change");
    for (index, stage) in stages.iter().enumerate() {
        let comparable = stages[..index].last().filter(|before| before.exact == stage.exact);
        let change =
            comparable.filter(|before| before.operations != stage.operations).map_or(String::new(), |before| {
                format!("{:+.2}%", (ratio(stage.operations, before.operations) - 1.0) * 100.0)
            });
        let source = if stage.exact { "" } else { "static estimate" };
        let [size, operations] = [stage.size, stage.operations].map(grouped);
        let row = format!("{:width$} {size:>10} {operations:>18} {change:>9}  {source}", stage.name);
        write!(text, "\n{}", row.trim_end()).expect("a string takes any text");
    }
    text
}

/// Counts would drown a diff.
pub fn drop_counts(procedure: &mut Procedure) {
    procedure.clear_profile();
    procedure.tag_counts = None;
}

/// What each of `steps` changes, as unified diffs of the code without its counts.
pub fn diffs(program: &Program, steps: &[Step], cancel: &Cancel) -> Result<Vec<String>> {
    let mut module = program.module.clone();
    module.procedures.iter_mut().for_each(drop_counts);
    let mut before = Program::print(module);
    let diff = |(number, step): (u32, &Step)| {
        let after = before.through_steps(std::slice::from_ref(step), cancel)?;
        let [old, new] = [&before, &after].map(|program| String::from_utf8_lossy(&program.text));
        let [old_name, new_name] = ["before", "after"].map(|side| format!("{side} pass {number}, {}", step.label()));
        let text = match old == new {
            true => format!("=== pass {number}, {}, changes nothing\n", step.label()),
            false => program::diff(&old, &new, [&old_name, &new_name]),
        };
        before = after;
        Ok(text)
    };
    (1..).zip(steps).map(diff).collect()
}
