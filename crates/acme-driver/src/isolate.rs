//! From a sequence that breaks a program to the pass and the procedure at fault.

use crate::destination::{self, FAULT};
use crate::plan::{Plan, Selection, Step};
use crate::program::{self, Program};
use crate::run::{Detail, Reference, Scope};
use crate::stop::Cancel;
use crate::tools::{self, ToolFailure, failure_apart};
use anyhow::Result;
use iloc::text::print_procedure;
use std::fmt;
use std::path::{Path, PathBuf};

/// A miscompilation, narrowed down.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Fault {
    /// Without any one of its passes, it no longer breaks the program.
    pub sequence: Plan,
    /// The first of them after which the program is wrong.
    pub pass: &'static str,
    /// `None` if no one procedure shows the fault.
    pub procedure: Option<String>,
    /// How the program or the pass fails.
    pub symptom: String,
    /// What `iloc-run --check` finds in the unoptimized program, in which case the pass is probably right.
    pub own_fault: Option<String>,
    /// Files with the program as the pass got it, and as it left it.
    pub before: PathBuf,
    pub after: Option<PathBuf>,
    /// What the pass did to the procedure.
    pub diff: String,
}

/// `None` if `plan` breaks nothing. The ILOC before and after goes to `folder`, under names with `number`.
pub fn isolate(
    reference: &Reference,
    plan: &Plan,
    folder: &Path,
    number: usize,
    cancel: &Cancel,
) -> Result<Option<Fault>> {
    let run = |program: &Program, detail| reference.check(program, Scope::All, detail, cancel);
    // The inner error names a step that does not fit, which is no fault of its pass.
    let failure = |steps: &[Step], detail| {
        let mut misfit = None;
        let fitted = reference.program.through_fitted(steps, |step| _ = misfit.get_or_insert(step.label()), cancel);
        match misfit {
            Some(step) => anyhow::Ok(Err(step)),
            None => Ok(Ok(failure_apart(fitted.and_then(|(_, program)| run(&program, detail)))?.err())),
        }
    };
    let symptom = |steps: &[Step], detail| anyhow::Ok(failure(steps, detail)?.unwrap_or(None));
    let steps = plan.steps();
    match failure(&steps, Detail::Count)? {
        Ok(None) => return Ok(None),
        Ok(Some(_)) => reference.confirm(cancel)?,
        Err(step) => {
            let message = format!("the plan does not fit at `{step}`; if the source has changed, search again");
            return Err(ToolFailure(message).into());
        }
    }
    let minimal = acme_search::reduce(&steps, |steps| symptom(steps, Detail::Count).map(|found| found.is_some()))?;

    // A pass that makes a false promise is at fault, rather than the later one that relies on it.
    let own_fault = symptom(&[], Detail::Checked)?;
    let detail = if own_fault.is_some() { Detail::Count } else { Detail::Checked };
    let failing = |end: usize| symptom(&minimal[..=end], detail).transpose().map(|symptom| Ok((end, symptom?)));
    let first: Option<Result<_>> = (0..minimal.len()).find_map(failing);
    let Some((position, symptom)) = first.transpose()? else { return Ok(None) };
    let (earlier, step) = (&minimal[..position], &minimal[position]);
    let before = reference.program.through_steps(earlier, cancel)?;
    let output = failure_apart(tools::apply(&minimal[position..=position], &before.text, cancel))?.ok();
    let after = output.clone().and_then(|text| Program::parse(text).ok());
    let culprit = match &after {
        Some(after) => {
            miscompiled_procedure(&before, after, |program| Ok(failure_apart(run(program, detail))?.is_err()))?
        }
        None => crashing_procedure(&before, step, cancel)?,
    };
    let text = |program: &Program| match culprit {
        Some(index) => print_procedure(&program.module, &program.module.procedures[index]),
        None => String::from_utf8_lossy(&program.text).into(),
    };
    let [before_name, after_name] = ["before", "after"].map(|side| format!("{FAULT}{number}-{side}.iloc"));
    destination::install(folder, &[(&before_name, Some(&before.text)), (&after_name, output.as_deref())])?;
    Ok(Some(Fault {
        pass: step.name(),
        procedure: culprit.map(|index| before.module.procedures[index].name.to_string()),
        symptom,
        // A checked run is slow, and may only have run out of time.
        own_fault: own_fault.filter(|fault| fault.contains("overflows")),
        before: folder.join(before_name),
        after: output.map(|_| folder.join(after_name)),
        diff: after.map_or(String::new(), |after| program::diff(&text(&before), &text(&after), ["before", "after"])),
        sequence: Plan::of_steps(&minimal),
    }))
}

/// Bisects over how many of the changed procedures take their new form.
fn miscompiled_procedure(
    before: &Program,
    after: &Program,
    fails: impl Fn(&Program) -> Result<bool>,
) -> Result<Option<usize>> {
    let (old, new) = (&before.module.procedures, &after.module.procedures);
    // Code names its symbols by number, so old and new procedures mix only if those agree.
    let symbols = |Program { module, .. }: &Program| {
        let procedures = module.procedures.iter().map(|procedure| procedure.name.to_string());
        Vec::from_iter(procedures.chain(module.data.iter().map(|data| data.name.clone())).chain(module.externs.clone()))
    };
    if symbols(before) != symbols(after) {
        return Ok(None);
    }
    let changed: Vec<usize> = (0..old.len()).filter(|&at| old[at].fingerprint() != new[at].fingerprint()).collect();
    let fails_with = |count: usize| {
        let mut module = after.module.clone();
        changed[count..].iter().for_each(|&index| module.procedures[index] = old[index].clone());
        fails(&Program::print(module))
    };
    if changed.is_empty() || fails_with(0)? {
        return Ok(None);
    }
    let (mut sound, mut broken) = (0, changed.len());
    while broken - sound > 1 {
        let middle = sound.midpoint(broken);
        *(if fails_with(middle)? { &mut broken } else { &mut sound }) = middle;
    }
    Ok(Some(changed[sound]))
}

fn crashing_procedure(before: &Program, step: &Step, cancel: &Cancel) -> Result<Option<usize>> {
    let Some(pass) = step.pass().filter(|pass| !pass.is_whole_module()) else { return Ok(None) };
    let procedures = before.module.procedures.iter().enumerate();
    for (index, procedure) in procedures.filter(|(_, procedure)| step.selection().includes(&procedure.name)) {
        let alone = Step::Pass(pass, Selection::Only(vec![procedure.name.clone()]));
        if failure_apart(before.through_steps(&[alone], cancel))?.is_err() {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "minimal sequence  {}", self.sequence)?;
        writeln!(out, "pass at fault     {}", self.pass)?;
        writeln!(out, "procedure         {}", self.procedure.as_deref().unwrap_or("(no one procedure)"))?;
        writeln!(out, "ILOC before       {}", self.before.display())?;
        if let Some(after) = &self.after {
            writeln!(out, "ILOC after        {}", after.display())?;
        }
        write!(out, "symptom           {}", self.symptom)?;
        self.own_fault.iter().try_for_each(|fault| {
            write!(out, "\nThe pass is probably right, for the program itself has undefined behavior: {fault}")?;
            write!(out, "\nMend that, or add -fwrapv to the flags in acme.toml.")
        })
    }
}
