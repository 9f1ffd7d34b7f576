//! From a toolchain's candidates to a verified executable, and the recipe for it.

use super::commands::Facts;
use super::executable::Executable;
use super::file::Goal;
use super::judge::{Judge, STANDARD_TIME};
use super::recipe::Recipe;
use crate::destination::{self, BEST_EXECUTABLE, BEST_PROFILE, BEST_RULE};
use crate::run::timing::Comparison;
use crate::run::{Scope, as_argument};
use crate::search::{Event, Journal, Verdict};
use crate::sequence::{PassId, Sequence};
use crate::stop::Cancel;
use crate::tools::failure_apart;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// For each timing of the winner against the standard build.
const TIMING: Duration = Duration::from_millis(1500);
/// After this many candidates fail verification, the standard build is delivered.
const MOST_FAILURES: usize = 10;
/// Every second chance is also one for noise.
const MOST_TIMINGS: usize = 2;

/// What a toolchain's search adds to a [`Verdict`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NativeResult {
    /// Such as `llvm 19`, and `-O3`.
    pub name: String,
    pub standard: String,
    /// Modules made into native code.
    pub builds: u64,
    /// The winner against the standard build, in runs that played no part in the search.
    pub timings: Vec<Timing>,
    /// For a Makefile.
    pub rule: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub training: bool,
    #[serde(flatten)]
    pub comparison: Comparison,
}

impl fmt::Display for NativeResult {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let NativeResult { name, standard, builds, .. } = self;
        writeln!(out, "  toolchain    {name}, whose standard is {standard}; {builds} distinct modules built")?;
        self.timings.iter().try_for_each(|Timing { training, comparison }| {
            let (runs, milliseconds) = (if *training { "training" } else { "test" }, comparison.baseline_seconds * 1e3);
            writeln!(out, "  {runs:12} {comparison} of {standard}'s {milliseconds:.1} ms")
        })
    }
}

struct Winner {
    sequence: Sequence,
    executable: Arc<Executable>,
    cost: u64,
    timings: Vec<Timing>,
}

pub struct Delivery<'a, 'j> {
    pub judge: &'a Judge<'a>,
    pub folder: &'a Path,
    pub journal: &'a mut Journal<'j>,
    pub cancel: &'a Cancel,
}

impl Delivery<'_, '_> {
    /// `ranking` has the sequences that scored better than the standard build, the best first.
    pub fn deliver(mut self, ranking: Vec<Sequence>) -> Result<Verdict> {
        let winner = self.choose(ranking)?;
        let (baselines, cancel) = (self.judge.baselines, self.cancel);
        let (workshop, standard) = (&baselines.workshop, &baselines.standard);
        let toolchain = workshop.toolchain;
        let (recipe, profile) = match &winner {
            Some(Winner { sequence, .. }) => {
                let route = self.judge.states.walk(sequence, cancel)?;
                let profile = self.judge.states.profile(&route, cancel)?;
                let path = if profile.is_some() { self.profile_path()? } else { String::new() };
                let facts = Facts { exported: &workshop.exported, profile: &path, options: &route.parts.middle };
                (Recipe::tuned(toolchain, &standard.order, &route.parts, facts)?, profile)
            }
            None => (Recipe::plain(toolchain, standard)?, None),
        };
        let unoptimized = self.unoptimized_cost()?;
        let executable = winner.as_ref().map_or(&standard.executable, |winner| &winner.executable).bytes()?;
        let rule = recipe.rule();
        let files = [
            (BEST_EXECUTABLE, Some(&executable[..])),
            (BEST_RULE, Some(rule.as_bytes())),
            (BEST_PROFILE, profile.as_deref()),
        ];
        destination::deliver(self.folder, &files)?;
        Ok(Verdict {
            unoptimized,
            standard: baselines.standard_cost(),
            best: winner.as_ref().map_or(baselines.standard_cost(), |winner| winner.cost),
            sequence: winner.as_ref().map_or("@standard".into(), |winner| winner.sequence.to_string()),
            pipeline: recipe.script(),
            executions: baselines.executions(),
            verified: true,
            files: files.into_iter().filter_map(|(name, contents)| contents.and(Some(name))).collect(),
            input: workshop.project.runs[0].stdin.clone(),
            toolchain: Some(NativeResult {
                name: toolchain.name(),
                standard: baselines.standard_name().into(),
                builds: self.judge.builds(),
                timings: winner.map(|winner| winner.timings).unwrap_or_default(),
                rule,
            }),
            ..Verdict::default()
        })
    }

    /// `None` if nothing is both right and better than the standard build.
    fn choose(&mut self, ranking: Vec<Sequence>) -> Result<Option<Winner>> {
        let (mut broken, mut tried, mut no_better) = (Vec::<Sequence>::new(), Vec::new(), 0);
        for sequence in ranking {
            if broken.len() == MOST_FAILURES || no_better == MOST_TIMINGS {
                break;
            }
            if broken.iter().any(|minimal| sequence.includes(minimal)) {
                continue;
            }
            let mut verify = || {
                let executable = self.verified(&sequence)?;
                let bytes = executable.bytes()?;
                if tried.contains(&bytes) {
                    return Ok(None);
                }
                tried.push(bytes);
                self.measure(&sequence, executable).map(Some)
            };
            match failure_apart(verify())? {
                Ok(None) => {}
                Ok(Some(winner)) if self.is_better(&winner) => return Ok(Some(winner)),
                Ok(Some(_)) => no_better += 1,
                Err(failure) => broken.push(self.isolate(&sequence, &failure)?),
            }
        }
        let name = self.judge.baselines.standard_name();
        self.journal.tell(Event::Note(&format!("nothing proved better than {name}, so that is delivered")));
        Ok(None)
    }

    fn verified(&self, passes: &[PassId]) -> Result<Arc<Executable>> {
        let executable = self.judge.executable(passes, self.cancel)?;
        self.judge.baselines.check(&executable, Scope::All, self.cancel).map(|_| executable)
    }

    /// The best of many timings is likely to be a lucky one, so the winner is timed afresh.
    fn measure(&self, passes: &[PassId], executable: Arc<Executable>) -> Result<Winner> {
        let (judge, baselines) = (self.judge, self.judge.baselines);
        let route = judge.states.walk(passes, self.cancel)?;
        let sequence = route.filters().chain(baselines.workshop.toolchain.switches(passes)).collect();
        let (mut cost, mut timings) = (executable.size, Vec::new());
        if baselines.workshop.toolchain.goal == Goal::Time {
            let pair = [&*baselines.standard.executable, &*executable];
            let timing = |training| {
                Ok::<_, anyhow::Error>(Timing {
                    training,
                    comparison: judge.compare(pair, training, TIMING, self.cancel)?,
                })
            };
            timings.push(timing(true)?);
            cost = (STANDARD_TIME as f64 * timings[0].comparison.ratio) as u64;
            if timings[0].comparison.is_faster() && baselines.originals().any(|(run, _)| !run.training) {
                timings.push(timing(false)?);
            }
        }
        Ok(Winner { sequence, executable, cost, timings })
    }

    /// Under `time`, it must be faster on the training runs, and not slower on the test runs.
    fn is_better(&mut self, winner: &Winner) -> bool {
        let falls_short =
            |it: &&Timing| if it.training { !it.comparison.is_faster() } else { it.comparison.is_slower() };
        if let Some(Timing { training, comparison }) = winner.timings.iter().find(falls_short) {
            let runs = if *training { "training" } else { "test" };
            let note = format!(
                "`{}` is passed over: timed afresh on the {runs} runs, its ratio is {comparison}",
                winner.sequence
            );
            self.journal.tell(Event::Note(&note));
            return false;
        }
        winner.cost < self.judge.baselines.standard_cost()
    }

    /// The fewest of its passes that still break the program.
    fn isolate(&mut self, sequence: &Sequence, failure: &str) -> Result<Sequence> {
        self.journal.tell(Event::Phase("isolating a fault"));
        self.judge.baselines.confirm(self.cancel)?;
        let fails = |passes: &[PassId]| failure_apart(self.verified(passes)).map(|result| result.is_err());
        let minimal = Sequence(acme_search::reduce(sequence, fails)?);
        self.journal.tell(Event::Warning(&format!(
            "VERIFICATION FAILED: `{sequence}` breaks this program, through a fault in a pass or undefined behavior \
             of its own; `{minimal}` is enough: {failure}"
        )));
        Ok(minimal)
    }

    /// It is only for scale, so under `time` one pair of runs will do.
    fn unoptimized_cost(&self) -> Result<u64> {
        let baselines = self.judge.baselines;
        if baselines.workshop.toolchain.goal == Goal::Size {
            return Ok(baselines.unoptimized.executable.size);
        }
        let time = |executable| baselines.check(executable, Scope::Training, self.cancel);
        let ratio = time(&baselines.unoptimized.executable)?.div_duration_f64(time(&baselines.standard.executable)?);
        Ok((STANDARD_TIME as f64 * ratio) as u64)
    }

    /// From the project's folder, where the recipe runs.
    fn profile_path(&self) -> Result<String> {
        let project = Path::new(".").join(&self.judge.baselines.workshop.project.folder).canonicalize()?;
        let path = self.folder.canonicalize()?.join(BEST_PROFILE);
        as_argument(path.strip_prefix(project).unwrap_or(&path))
    }
}
