//! The pass explorer's answers.

use crate::session::Task;
use crate::stages::{Stage, Stages};
use acme_driver::plan::{Plan, Step};
use acme_driver::stop::Cancel;
use anyhow::{Result, anyhow, ensure};
use iloc::text::{Listing, print_procedure};
use serde::Deserialize;
use serde_json::{Value, json};

/// Every stage is kept in memory.
const MOST_PASSES: usize = 1000;

#[derive(Deserialize)]
pub struct Question {
    pub sequence: String,
    /// 0 is the unoptimized program; by default, the last.
    stage: Option<usize>,
    /// By default, the hottest that the stage's pass changed.
    procedure: Option<usize>,
}

#[derive(Default)]
pub struct Explorer {
    /// With all that they depend on, the program aside.
    stages: Option<(String, Stages)>,
}

impl Explorer {
    pub fn answer(&mut self, task: Task, question: &Question, cancel: &Cancel) -> Result<Value> {
        ensure!(task.options.toolchain.is_none(), "the explorer shows only ACME's own passes; clear the toolchain");
        let asked = Plan::parse(&question.sequence, &task.project.catalog)?;
        let sequence = asked.steps();
        ensure!(sequence.len() <= MOST_PASSES, "the explorer takes at most {MOST_PASSES} passes");
        let stages = self.stages_for(task, cancel)?;
        let exact = stages.are_exact();
        let stages = stages.of(&sequence, cancel)?;
        let index = question.stage.unwrap_or(usize::MAX).min(sequence.len());
        let (before, stage) = (&stages[index.saturating_sub(1)], &stages[index]);

        let procedures = &stage.program.module.procedures;
        let (originals, earlier) = (stages[0].indices(), before.indices());
        let earlier = |at: usize| earlier.get(&*procedures[at].name).copied();
        let changed = |at: usize| {
            earlier(at)
                .is_none_or(|old| before.program.module.procedures[old].fingerprint() != procedures[at].fingerprint())
        };
        // A procedure keeps the number that it had at first, and a new one comes after all those.
        let number = |at: usize| originals.get(&*procedures[at].name).copied().unwrap_or(originals.len() + at);
        let mut order: Vec<_> = (0..procedures.len()).collect();
        order
            .sort_by_key(|&at| std::cmp::Reverse(stages[0].measures.get(number(at)).map(|measure| measure.operations)));
        let chosen = order.iter().copied().find(|&at| question.procedure == Some(number(at)));
        let chosen = chosen.or_else(|| order.iter().copied().find(|&at| changed(at))).or(order.first().copied());
        let chosen = chosen.ok_or_else(|| anyhow!("the program has no procedure"))?;
        let describe = |&at: &usize| {
            let operations = stage.measures[at].operations;
            json!({ "index": number(at), "name": &*procedures[at].name, "operations": operations, "changed": changed(at) })
        };
        let summarize = |stage: &Stage| json!({ "pass": stage.step.as_ref().map(Step::label), "total": stage.total });
        let (old, new) =
            (earlier(chosen).map_or(String::new(), |old| bare_text(before, old)), bare_text(stage, chosen));
        Ok(json!({
            "exact": exact,
            "pipeline": asked.pipeline(),
            "stages": stages.iter().map(summarize).collect::<Value>(),
            "stage": index,
            "procedures": order.iter().map(describe).collect::<Value>(),
            "procedure": number(chosen),
            "diff": acme_driver::program::diff(&old, &new, ["before", "after"]),
            "blocks": blocks(stage, chosen),
        }))
    }

    fn stages_for(&mut self, task: Task, cancel: &Cancel) -> Result<&mut Stages> {
        let (project, scoring) = (task.project, task.options.scoring);
        let inputs = project.runs.iter().flat_map(|run| &run.inputs).map(|input| input.from.clone());
        let edited: Vec<_> = inputs.map(|file| file.metadata().and_then(|facts| facts.modified()).ok()).collect();
        let key = format!("{project:?} {scoring:?} {edited:?}");
        // Only the compiler knows which headers a program reads, so it is asked each time.
        let stages = match self.stages.take() {
            Some((known, stages)) if known == key && stages.reference().program.text == project.load(cancel)?.text => {
                stages
            }
            _ => Stages::new(project, &scoring, cancel)?,
        };
        Ok(&mut self.stages.insert((key, stages)).1)
    }
}

fn bare_text(stage: &Stage, index: usize) -> String {
    let mut procedure = stage.program.module.procedures[index].clone();
    acme_driver::explain::drop_counts(&mut procedure);
    print_procedure(&stage.program.module, &procedure)
}

fn blocks(stage: &Stage, index: usize) -> Value {
    let module = &stage.program.module;
    let procedure = &module.procedures[index];
    let blocks = procedure.blocks.iter().zip(Listing::of(module, procedure)).zip(stage.counts[index].blocks());
    blocks
        .map(|((block, listing), count)| {
            let targets: Vec<_> = block.targets().map(|target| target.0).collect();
            json!({ "label": listing.label, "code": listing.operations, "count": count, "targets": targets })
        })
        .collect()
}
