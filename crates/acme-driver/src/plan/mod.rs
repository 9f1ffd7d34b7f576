//! Plans: sequences in which procedures may go their own ways.
//!
//! `weigh=0:1a,inline,{main: peel,dce; f g: sccp; *: clean},deadproc` runs `weigh` with those weights, then `inline`, then
//! a sequence for each procedure, then `deadproc`. A plain sequence is a plan too.

mod steps;
mod text;

pub use steps::{Selection, Step};

use crate::sequence::{PassId, Sequence};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// It displays as text that [`Plan::parse`] reads back; `{:#}` spreads that over lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Pass(PassId),
    /// `weigh --weights`
    Weigh(Arc<str>),
    Each(Arc<Assignment>),
}

/// A sequence for each procedure. None of its passes is a module pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment {
    /// No two have the same sequence, and none has that of `rest`.
    groups: Vec<(Vec<Arc<str>>, Sequence)>,
    group_of: FxHashMap<Arc<str>, usize>,
    rest: Sequence,
}

impl Assignment {
    /// No procedure may be named twice. Those not named get `rest`.
    pub fn new(named: impl IntoIterator<Item = (Vec<Arc<str>>, Sequence)>, rest: Sequence) -> Assignment {
        let mut assignment = Assignment { rest, ..Assignment::default() };
        let Assignment { groups, group_of, rest } = &mut assignment;
        for (names, sequence) in named.into_iter().filter(|(names, sequence)| sequence != rest && !names.is_empty()) {
            let group = groups.iter().position(|(_, known)| *known == sequence).unwrap_or(groups.len());
            if group == groups.len() {
                groups.push((Vec::new(), sequence));
            }
            group_of.extend(names.iter().map(|name| (name.clone(), group)));
            groups[group].0.extend(names);
        }
        assignment
    }

    pub fn passes_for(&self, procedure: &str) -> &Sequence {
        self.group_of.get(procedure).map_or(&self.rest, |&group| &self.groups[group].1)
    }

    /// Those of the groups, and then that of the rest.
    fn sequences(&self) -> impl Iterator<Item = &Sequence> {
        self.groups.iter().map(|(_, sequence)| sequence).chain([&self.rest])
    }
}

impl Part {
    pub fn is_whole_module(&self) -> bool {
        match self {
            Part::Pass(pass) => pass.is_whole_module(),
            Part::Weigh(_) => true,
            Part::Each(_) => false,
        }
    }

    /// Its pass, if that is a user's.
    pub fn own_pass(&self) -> Option<PassId> {
        match *self {
            Part::Pass(pass) if pass.is_own() => Some(pass),
            _ => None,
        }
    }

    /// What it runs on one procedure, if it is not for the whole module.
    pub fn passes_for(&self, procedure: &str) -> &[PassId] {
        match self {
            Part::Pass(pass) => std::slice::from_ref(pass),
            Part::Weigh(_) => &[],
            Part::Each(assignment) => assignment.passes_for(procedure),
        }
    }
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it runs the filters of `part` in their order, on whichever procedures.
    pub fn includes(&self, part: &Plan) -> bool {
        let mut rest = self.steps().into_iter();
        part.steps().iter().all(|wanted| rest.any(|step| step.name() == wanted.name()))
    }

    /// Whether any procedure gets a pass of which `holds` is true. This needs no alignment.
    pub fn uses(&self, holds: impl Fn(PassId) -> bool) -> bool {
        self.0.iter().any(|part| match part {
            Part::Pass(pass) => holds(*pass),
            Part::Weigh(_) => false,
            Part::Each(assignment) => assignment.sequences().any(|passes| passes.iter().any(|&pass| holds(pass))),
        })
    }

    pub fn then(&self, passes: &[PassId]) -> Plan {
        Plan(self.0.iter().cloned().chain(passes.iter().copied().map(Part::Pass)).collect())
    }

    pub fn then_part(&self, part: Part) -> Plan {
        Plan(self.0.iter().cloned().chain([part]).collect())
    }

    /// Without braces where all procedures get the same.
    pub fn flattened(&self) -> Plan {
        let parts = |part: &Part| match part {
            Part::Each(assignment) if assignment.groups.is_empty() => Plan::from(&*assignment.rest).0,
            _ => vec![part.clone()],
        };
        Plan(self.0.iter().flat_map(parts).collect())
    }

    pub fn without(&self, filter: &str) -> Plan {
        Plan::of_steps(&Vec::from_iter(self.steps().into_iter().filter(|step| step.name() != filter)))
    }

    /// The shell pipeline that applies it.
    pub fn pipeline(&self) -> String {
        self.steps().iter().map(Step::shell_command).collect::<Vec<_>>().join(" | ")
    }
}

impl From<&[PassId]> for Plan {
    fn from(passes: &[PassId]) -> Plan {
        Plan::default().then(passes)
    }
}

impl From<Sequence> for Plan {
    fn from(sequence: Sequence) -> Plan {
        Plan::from(&*sequence)
    }
}

impl serde::Serialize for Plan {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
