//! A plan as processes: each step is one filter, run on some of the procedures.
//!
//! The sequences of an assignment are aligned, so that procedures share a process wherever they can. The shortest
//! common supersequence of many strings is NP-hard; this adds one string at a time, each optimally, longest first.

use super::{Assignment, Part, Plan};
use crate::sequence::{PassId, Sequence};
use crate::units::shell_line;
use iloc::Module;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Pass(PassId, Selection),
    /// `weigh --weights`
    Weigh(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    All,
    Only(Vec<Arc<str>>),
    Except(Vec<Arc<str>>),
}

impl Selection {
    pub fn includes(&self, procedure: &str) -> bool {
        self.takes(self.names().iter().any(|name| &**name == procedure))
    }

    /// Whether it includes a procedure that it names, or one that it does not.
    fn takes(&self, is_named: bool) -> bool {
        is_named == matches!(self, Selection::Only(_))
    }

    fn names(&self) -> &[Arc<str>] {
        match self {
            Selection::All => &[],
            Selection::Only(names) | Selection::Except(names) => names,
        }
    }
}

impl From<PassId> for Step {
    fn from(pass: PassId) -> Step {
        Step::Pass(pass, Selection::All)
    }
}

impl Step {
    pub fn pass(&self) -> Option<PassId> {
        if let Step::Pass(pass, _) = self { Some(*pass) } else { None }
    }

    pub fn name(&self) -> &'static str {
        self.pass().map_or("weigh", PassId::name)
    }

    pub fn summary(&self) -> &'static str {
        self.pass().map_or("Bake the profile into the code, to guide later passes", PassId::summary)
    }

    pub fn selection(&self) -> &Selection {
        if let Step::Pass(_, selection) = self { selection } else { &Selection::All }
    }

    pub fn is_whole_module(&self) -> bool {
        self.pass().is_none_or(PassId::is_whole_module)
    }

    /// What is left of it for code that it may not have been made for.
    pub fn fitted_to(mut self, module: &Module) -> Option<Step> {
        if let Step::Pass(_, Selection::Only(names) | Selection::Except(names)) = &mut self {
            let present: FxHashSet<_> = module.procedures.iter().map(|procedure| &procedure.name).collect();
            names.retain(|name| present.contains(name));
        }
        match self {
            Step::Weigh(weights) if iloc_passes::weigh::impose(&mut module.clone(), &weights).is_err() => None,
            Step::Pass(_, Selection::Only(names)) if names.is_empty() => None,
            Step::Pass(pass, Selection::Except(names)) if names.is_empty() => Some(pass.into()),
            step => Some(step),
        }
    }

    /// For its executable.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Step::Pass(_, Selection::All) => Vec::new(),
            Step::Pass(_, Selection::Only(names)) => names.iter().map(|name| format!("--function={name}")).collect(),
            Step::Pass(_, Selection::Except(names)) => names.iter().map(|name| format!("--except={name}")).collect(),
            Step::Weigh(weights) => vec![format!("--weights={weights}")],
        }
    }

    pub(super) fn shell_command(&self) -> String {
        shell_line(&match self.pass().and_then(PassId::definition) {
            Some(own) => [&["env".into(), "-C".into(), own.folder.display().to_string()], &own.command[..]].concat(),
            None => [vec![self.name().into()], self.arguments()].concat(),
        })
    }

    /// The pass's name, and in a few words where it runs.
    pub fn label(&self) -> String {
        let pass = self.name();
        let count = |names: &[Arc<str>]| match names {
            [name] => name.to_string(),
            _ => format!("{} procedures", names.len()),
        };
        match self.selection() {
            Selection::All => pass.into(),
            Selection::Only(names) => format!("{pass} on {}", count(names)),
            Selection::Except(names) => format!("{pass} on all but {}", count(names)),
        }
    }
}

impl Part {
    pub fn steps(&self) -> Vec<Step> {
        match self {
            Part::Pass(pass) => vec![Step::from(*pass)],
            Part::Weigh(weights) => vec![Step::Weigh(weights.clone())],
            Part::Each(assignment) => assignment.steps(),
        }
    }
}

impl Plan {
    pub fn steps(&self) -> Vec<Step> {
        self.0.iter().flat_map(Part::steps).collect()
    }

    /// A plan that does the same as `steps`.
    pub fn of_steps(steps: &[Step]) -> Plan {
        let whole = |step: &Step| match step {
            Step::Pass(pass, _) => Part::Pass(*pass),
            Step::Weigh(weights) => Part::Weigh(weights.clone()),
        };
        let is_selective = |step: &Step| *step.selection() != Selection::All;
        let mut parts = Vec::new();
        for run in steps.chunk_by(|a, b| !a.is_whole_module() && !b.is_whole_module()) {
            let start = run.iter().position(is_selective).unwrap_or(run.len());
            let end = run.iter().rposition(is_selective).map_or(start, |last| last + 1);
            parts.extend(run[..start].iter().map(whole));
            parts.extend((start < end).then(|| Part::Each(Arc::new(Assignment::of_steps(&run[start..end])))));
            parts.extend(run[end..].iter().map(whole));
        }
        Plan(parts)
    }
}

impl Assignment {
    fn steps(&self) -> Vec<Step> {
        let sequences: Vec<&[PassId]> = self.sequences().map(|sequence| &sequence[..]).collect();
        let mut remaining = sequences.clone();
        let step = |pass: PassId| {
            let mut take = |rest: &mut &[PassId]| rest.first() == Some(&pass) && rest.split_off_first().is_some();
            let takes: Vec<bool> = remaining.iter_mut().map(&mut take).collect();
            let rest_takes = takes[self.groups.len()];
            let others = self.groups.iter().zip(&takes).filter(|(_, takes)| **takes != rest_takes);
            let names: Vec<_> = others.flat_map(|((names, _), _)| names.iter().cloned()).collect();
            let selection = match (rest_takes, names.is_empty()) {
                (false, true) => return None,
                (false, false) => Selection::Only(names),
                (true, true) => Selection::All,
                (true, false) => Selection::Except(names),
            };
            Some(Step::Pass(pass, selection))
        };
        supersequence(sequences).into_iter().filter_map(step).collect()
    }

    fn of_steps(steps: &[Step]) -> Assignment {
        let mut steps_naming = IndexMap::<&Arc<str>, Vec<usize>, FxBuildHasher>::default();
        for (at, step) in steps.iter().enumerate() {
            step.selection().names().iter().for_each(|name| steps_naming.entry(name).or_default().push(at));
        }
        let passes = |naming: &[usize]| -> Sequence {
            let runs = |(at, step): &(usize, &Step)| step.selection().takes(naming.binary_search(at).is_ok());
            steps.iter().enumerate().filter(runs).filter_map(|(_, step)| step.pass()).collect()
        };
        Assignment::new(steps_naming.iter().map(|(&name, naming)| (vec![name.clone()], passes(naming))), passes(&[]))
    }
}

fn supersequence(mut sequences: Vec<&[PassId]>) -> Vec<PassId> {
    sequences.sort_by_key(|sequence| std::cmp::Reverse(sequence.len()));
    let mut common = sequences.iter().fold(Vec::new(), |common, sequence| merge(&common, sequence));
    // What an early sequence needed, the steps of later ones may provide too.
    for at in (0..common.len()).rev() {
        let pass = common.remove(at);
        let rest = Sequence(common);
        let is_needed = !sequences.iter().all(|sequence| rest.includes(sequence));
        common = rest.0;
        if is_needed {
            common.insert(at, pass);
        }
    }
    common
}

/// The shortest sequence that includes both.
fn merge(a: &[PassId], b: &[PassId]) -> Vec<PassId> {
    // The longest common subsequence of each pair of suffixes.
    let mut shared = vec![vec![0u32; b.len() + 1]; a.len() + 1];
    for (i, j) in (0..a.len()).rev().flat_map(|i| (0..b.len()).rev().map(move |j| (i, j))) {
        shared[i][j] = if a[i] == b[j] { shared[i + 1][j + 1] + 1 } else { shared[i + 1][j].max(shared[i][j + 1]) };
    }
    let (mut merged, mut i, mut j) = (Vec::new(), 0, 0);
    while i < a.len() && j < b.len() {
        let from_a = a[i] == b[j] || shared[i + 1][j] >= shared[i][j + 1];
        let from_b = a[i] == b[j] || !from_a;
        merged.push(if from_a { a[i] } else { b[j] });
        (i, j) = (i + usize::from(from_a), j + usize::from(from_b));
    }
    [&merged, &a[i..], &b[j..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sequence::Catalog;

    fn plan(text: &str) -> Plan {
        Plan::parse(text, &Catalog::iloc()).unwrap()
    }

    #[test]
    fn procedures_share_a_process_where_they_can() {
        assert_eq!(
            plan("weigh=0:1,{f: cdpn; g h: dn; *: cn},deadproc").pipeline(),
            "weigh --weights=0:1 | sccp --except=g --except=h | dce --function=f --function=g --function=h \
             | peel --function=f | clean | deadproc"
        );
    }

    #[test]
    fn each_procedure_gets_its_own_passes_from_the_steps() {
        let original = plan("o,{a: pcdpc; b: ccp; c: dnpd; d:; *: npc},s");
        let (steps, again) = (original.steps(), Plan::of_steps(&original.steps()));
        for name in ["a", "b", "c", "d", "other"] {
            let of = |plan: &Plan| Vec::from_iter(plan.0.iter().flat_map(|part| part.passes_for(name)).copied());
            let run = steps.iter().filter(|step| step.selection().includes(name)).filter_map(Step::pass);
            assert_eq!((run.collect(), of(&again)), (of(&original), of(&original)), "{name}");
        }
    }

    #[test]
    fn the_steps_of_many_procedures_become_a_plan_in_linear_time() {
        let names = Vec::from_iter((0..100_000).map(|number| format!("f{number}")));
        let original = plan(&format!("{{{}: cdpcdp; *: n}}", names.join(" ")));
        let (steps, started) = (original.steps(), std::time::Instant::now());
        assert!(Plan::of_steps(&steps) == original && started.elapsed().as_secs() < 20);
    }

    #[test]
    fn a_name_stays_one_word_in_the_shell() {
        let pipeline = plan("{a%27%20$b: dce}").pipeline();
        assert_eq!(shlex::split(&pipeline).unwrap(), ["dce", "--function=a' $b"]);
        assert!(pipeline.ends_with("'$b'"), "{pipeline}");
    }
}
