//! `--algorithm graph`: a beam search over each procedure's states, which ends in a plan.
//!
//! Source of the idea: Kulkarni et al., "Exhaustive Optimization Phase Order Space Exploration" (2006), which sees
//! that orders of passes form a small graph of states.
//!
//! A *prelude* weighs the program and runs the module passes that pay. From there cost adds up by procedure, so each
//! keeps its own best states ([`subject`]) and tries [`moves`] from them, the costly ones most often ([`beam`]). One
//! evaluation tries a move on many procedures at once, and needs at most one run. The growth that the cap allows goes
//! where it gains most ([`knapsack`]). An *epilogue* gives the module passes a last turn.
//!
//! Every decision rests on scores and sizes alone, so threads, the engine and evictions change nothing.

mod beam;
mod effort;
mod knapsack;
mod ledger;
mod moves;
mod recipes;
mod subject;

pub use effort::{WORTH_MINIMIZING, is_quick_to_minimize};

use super::growth::Cap;
use super::{Event, Tally, until_stopped};
use crate::engine::{Engine, Footing};
use crate::objective::Objective;
use crate::plan::{Part, Plan};
use crate::stop::Cancel;
use crate::workbench::Workbench;
use acme_search::{Algorithm, Ending, Score};
use anyhow::Result;
use beam::Beam;
use effort::Effort;
use ledger::Ledger;
use moves::Moves;
use recipes::Recipes;

/// How often a module pass may be repeated in the prelude.
const MOST_REPEATS: usize = 4;
/// A longer prelude must gain this share, since it uses up growth and time.
const WORTH_A_PRELUDE: f64 = 0.002;
/// Rounds in a row that may find nothing new to score, before the space counts as spent.
const MOST_IDLE_ROUNDS: usize = 40;

/// What all parts of the search look at.
pub struct Setting<'a> {
    engine: &'a Engine<'a>,
    objective: &'a Objective,
    recipes: Recipes,
    effort: Effort,
    cap: Cap,
    execution_percent: f64,
    cancel: &'a Cancel,
}

/// Fills `plans` with each that was the best in its time.
pub(super) fn search(
    bench: &Workbench,
    engine: &Engine,
    cap: Cap,
    tally: &mut Tally,
    plans: &mut Vec<Plan>,
) -> Result<Ending> {
    let (options, stop) = (tally.searcher.options, tally.searcher.stop);
    if options.algorithm == Algorithm::Auto {
        let reason = "auto chose graph: no length is given, so each procedure can have its own sequence";
        tally.searcher.journal.tell(Event::Note(reason));
    } else if options.length.is_some() {
        tally.searcher.journal.tell(Event::Note("graph has no fixed length, and ignores --length"));
    }
    let recipes = Recipes::new(tally.searcher.alphabet.passes(), &bench.objective);
    let (objective, execution_percent) = (&bench.objective, options.execution_percent);
    let effort = Effort::new(&bench.reference, objective, &recipes);
    until_stopped(stop, options.time_limit, |cancel| {
        let setting = Setting { engine, objective, recipes, effort, cap, execution_percent, cancel };
        let mut ledger = Ledger::open(tally, &setting, plans);
        let stored = ledger.recall()?;
        explore(&setting, &mut ledger, stored)
    })
}

fn explore(setting: &Setting, ledger: &mut Ledger, stored: Option<Plan>) -> Result<Ending> {
    let mut moves = Moves::new(&setting.recipes, ledger.seed());
    let Some(mut beam) = prelude(setting, ledger, stored)? else { return Ok(Ending::SpaceSpent) };
    beam.try_everywhere(&setting.recipes.starts[1..], ledger)?;
    ledger.reserve(setting.recipes.epilogues.len() as u64 + 1);
    let ending = rounds(&mut beam, &mut moves, ledger)?;
    ledger.reserve(0);
    epilogue(setting, ledger)?;
    // The epilogue may have had less to try than was set aside.
    if ending == Ending::Budget { rounds(&mut beam, &mut moves, ledger) } else { Ok(ending) }
}

fn rounds(beam: &mut Beam, moves: &mut Moves, ledger: &mut Ledger) -> Result<Ending> {
    let mut idle = 0;
    while idle < MOST_IDLE_ROUNDS {
        if let Some(ending) = ledger.ending() {
            return Ok(ending);
        }
        let before = ledger.evaluations();
        beam.round(moves, ledger)?;
        idle = if ledger.evaluations() == before { idle + 1 } else { 0 };
    }
    Ok(Ending::SpaceSpent)
}

/// Adds module passes for as long as they pay. Each prelude is judged by what the first recipe then makes of it.
fn prelude<'a>(setting: &'a Setting, ledger: &mut Ledger, stored: Option<Plan>) -> Result<Option<Beam<'a>>> {
    let Setting { engine, recipes, cancel, .. } = setting;
    let start = |footing: Option<Footing<'a>>, ledger: &mut Ledger| -> Result<Option<Beam<'a>>> {
        let Some(mut beam) = footing.map(|it| Beam::new(it, setting, ledger)).transpose()?.flatten() else {
            return Ok(None);
        };
        beam.try_everywhere(&recipes.starts[..1], ledger)?;
        Ok(Some(beam))
    };
    let braces = |plan: &Plan| plan.0.iter().position(|part| matches!(part, Part::Each(_)));
    let (first, assignment) = match stored.as_ref().and_then(|plan| Some((plan, braces(plan)?))) {
        Some((plan, at)) => (Plan(plan.0[..at].into()), Some(&plan.0[at])),
        None => (weighed(setting, Plan::default())?.unwrap_or_default().then(&recipes.opening), None),
    };
    let mut best = start(engine.footing(first, cancel)?, ledger)?;
    if best.is_none() {
        best = start(engine.footing(Plan::default(), cancel)?, ledger)?;
    }
    let Some(mut best) = best else { return Ok(None) };
    // A user's pass may be written for the code as the front end leaves it.
    let mut own = Plan::default();
    for (pass, _) in recipes.preludes.iter().filter(|(pass, _)| pass.is_own() && assignment.is_none()) {
        let plan = own.then(&[*pass]);
        let opened = weighed(setting, plan.clone())?.unwrap_or(plan).then(&recipes.opening);
        if let Some(trial) =
            start(engine.footing(opened, cancel)?, ledger)?.filter(|trial| trial.worth() < best.worth())
        {
            (best, own) = (trial, own.then(&[*pass]));
        }
    }
    let mut open: Vec<_> = recipes.preludes.iter().collect();
    let mut is_as_stored = true;
    for _ in 0..MOST_REPEATS {
        for (pass, follow_up) in std::mem::take(&mut open) {
            if !ledger.has_time_for_prelude() {
                break;
            }
            let after = engine.footing(best.footing().plan.then(&[*pass]), cancel)?;
            let Some(after) = after.filter(|after| !after.is_at(best.footing())) else { continue };
            let trial = start(engine.footing(after.plan.then(follow_up), cancel)?, ledger)?;
            if let Some(trial) = trial.filter(|trial| trial.worth() < best.worth() * (1.0 - WORTH_A_PRELUDE)) {
                (best, is_as_stored) = (trial, false);
                open = recipes.preludes.iter().collect();
            }
        }
    }
    if let Some(assignment) = assignment.filter(|_| is_as_stored) {
        best.try_assignment(assignment, ledger)?;
    }
    Ok(Some(best))
}

/// `plan` and then `weigh`, if any pass would read the weights.
fn weighed(setting: &Setting, plan: Plan) -> Result<Option<Plan>> {
    if !setting.recipes.reads_weights {
        return Ok(None);
    }
    let Some(footing) = setting.engine.footing(plan, setting.cancel)? else { return Ok(None) };
    Ok(footing.weights(setting.cancel)?.map(|weights| footing.plan.then_part(Part::Weigh(weights))))
}

/// Tries each ending on the best plan so far. The last has the weights of the code as it now is.
fn epilogue(setting: &Setting, ledger: &mut Ledger) -> Result<()> {
    let Setting { engine, recipes, cap, cancel, .. } = setting;
    let attempt = |plan: Plan, ledger: &mut Ledger| {
        let score: Option<Score> = engine.score_plan(&plan, cancel)?;
        let needed = |best: Score| best.cost as f64 * (1.0 - setting.effort.least_late_gain);
        if let Some(score) =
            score.filter(|score| ledger.best_score().is_none_or(|best| score.cost as f64 <= needed(best)))
            && cap.admits(engine, &plan, cancel)?
        {
            ledger.record(plan, score);
        }
        anyhow::Ok(())
    };
    for ending in &recipes.epilogues {
        let Some(best) = ledger.best().filter(|_| ledger.room() > 0) else { return Ok(()) };
        attempt(best.then(ending), ledger)?;
    }
    if let Some(best) = ledger.best().filter(|_| ledger.room() > 0 && !recipes.finish.is_empty()).cloned()
        && let Some(plan) = weighed(setting, best)?
    {
        attempt(plan.then(&recipes.finish), ledger)?;
    }
    Ok(())
}
