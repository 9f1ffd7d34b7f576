//! The search from one prelude on: rounds of moves, shared out among the procedures by what they cost.

use super::effort::Effort;
use super::ledger::Ledger;
use super::moves::{Move, Moves};
use super::subject::{Node, Role, Subject};
use super::{Setting, knapsack};
use crate::engine::{Appraisal, Footing};
use crate::plan::{Assignment, Part, Plan};
use crate::sequence::Sequence;
use anyhow::Result;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The most evaluations in a round. They are scored side by side.
const ROWS: usize = 8;
/// Doubling the code must gain at least this share of the cost.
const LEAST_GAIN: f64 = 0.002;
/// Within a round, a subject gets no move if it promises this many times less than the first.
const LEAST_PROMISE: f64 = 30.0;
/// A subject's promise halves once this many moves have been in vain.
const STALE: f64 = 40.0;
/// The promise of a subject that gets no further move in a round.
const NO_PROMISE: f64 = -1.0;
/// After drawing this many moves that it cannot make or has made, a subject sits out the round.
const MOST_DRAWS: usize = 50;
/// A move that gains less than this share was in vain.
const LEAST_MOVE_GAIN: f64 = 0.0001;

/// A move for each of some subjects.
type Row = Vec<(usize, Move)>;

pub struct Beam<'a> {
    footing: Footing<'a>,
    setting: &'a Setting<'a>,
    subjects: Vec<Subject>,
    /// The gain for which an operation is worth adding.
    price: f64,
}

impl<'a> Beam<'a> {
    /// `None` if the prelude has no score, or is past the cap.
    pub fn new(footing: Footing<'a>, setting: &'a Setting<'a>, ledger: &mut Ledger) -> Result<Option<Beam<'a>>> {
        let mut beam = Beam { subjects: Subject::all(&footing, setting), footing, setting, price: 0.0 };
        // What never ran can only shrink.
        let first = |subject: &Subject| {
            if subject.role == Role::Cold { setting.recipes.cold.clone() } else { Sequence::default() }
        };
        let row = beam.subjects.iter().map(|subject| whole(first(subject))).enumerate().collect();
        let nodes = beam.appraise(&[row], ledger)?.remove(0);
        for (subject, node) in beam.subjects.iter_mut().zip(nodes) {
            let Some(node) = node else { return Ok(None) };
            subject.add(node);
        }
        Ok(Some(beam))
    }

    pub fn footing(&self) -> &Footing<'a> {
        &self.footing
    }

    /// What the best plan from this prelude costs.
    pub fn worth(&self) -> f64 {
        let chosen = || self.subjects.iter().map(Subject::chosen);
        let size: u64 = chosen().map(|node| node.size).sum();
        if size > self.cap() { f64::INFINITY } else { chosen().map(|node| node.worth(0.0)).sum() }
    }

    fn cap(&self) -> u64 {
        self.setting.cap.0.unwrap_or(u64::MAX)
    }

    /// Tries each sequence on every procedure that has a cost.
    pub fn try_everywhere(&mut self, sequences: &[Sequence], ledger: &mut Ledger) -> Result<()> {
        let warm = || self.subjects.iter().enumerate().filter(|(_, it)| it.role != Role::Cold);
        let row = |sequence: &Sequence| warm().map(|(at, _)| (at, whole(sequence.clone()))).collect();
        let rows: Vec<Row> = sequences.iter().take(ledger.room().min(u32::MAX.into()) as usize).map(row).collect();
        self.evaluate(&rows, ledger).map(drop)
    }

    /// Tries the sequences that an earlier search found.
    pub fn try_assignment(&mut self, assignment: &Part, ledger: &mut Ledger) -> Result<()> {
        let passes =
            |subject: &Subject| Sequence(assignment.passes_for(self.footing.name(subject.procedures[0])).into());
        let row = self.subjects.iter().map(|subject| whole(passes(subject))).enumerate().collect();
        self.evaluate(&[row], ledger).map(drop)
    }

    pub fn round(&mut self, moves: &mut Moves, ledger: &mut Ledger) -> Result<()> {
        // One evaluation is kept for the plan that joins the gains.
        let most_rows = (ledger.room().saturating_sub(1).clamp(1, ROWS as u64)) as usize;
        let rows = self.propose(moves, most_rows)?;
        let gains = self.evaluate(&rows, ledger)?;
        for ((subject, made), is_gain) in rows.iter().flatten().zip(gains) {
            moves.learn(made.added, is_gain);
            let in_vain = &mut self.subjects[*subject].in_vain;
            *in_vain = if is_gain { *in_vain / 4 } else { *in_vain + 1 };
        }
        Ok(())
    }

    /// Gives each move to the subject that promises most for the work, until the round is worth its runs.
    fn propose(&mut self, moves: &mut Moves, most_rows: usize) -> Result<Vec<Row>> {
        let promise = |subject: &Subject| {
            let (node, moves) = (subject.chosen(), subject.tried.len() as f64 + STALE);
            node.worth(self.price) / Effort::of_passes(1, node.size) / moves / (1.0 + subject.in_vain as f64 / STALE)
        };
        let mut promises: Vec<f64> =
            self.subjects.iter().map(|it| if it.role == Role::Searched { promise(it) } else { NO_PROMISE }).collect();
        let costliest = self.subjects.iter().map(Subject::chosen).max_by(|a, b| a.worth(0.0).total_cmp(&b.worth(0.0)));
        let one_move = costliest.map_or(0.0, |node| Effort::of_passes(20, node.size));
        let mut work = most_rows as f64 * (one_move + self.setting.effort.run);
        let least = promises.iter().copied().fold(0.0, f64::max) / LEAST_PROMISE;
        let (mut rows, mut given): (Vec<Row>, _) = (Vec::new(), vec![0; promises.len()]);
        while let Some(at) =
            (0..promises.len()).filter(|&at| promises[at] >= least).max_by(|&a, &b| promises[a].total_cmp(&promises[b]))
            && work > 0.0
        {
            let Some((made, size)) = self.move_of(at, moves)? else {
                promises[at] = NO_PROMISE;
                self.subjects[at].in_vain = 2 * self.subjects[at].in_vain.min(1 << 20) + 1;
                continue;
            };
            work -= Effort::of_passes(made.passes.len() - made.shared, size);
            rows.resize_with(rows.len().max(given[at] + 1), Vec::new);
            rows[given[at]].push((at, made));
            given[at] += 1;
            let moves = self.subjects[at].tried.len() as f64 + STALE;
            promises[at] = if given[at] == most_rows { NO_PROMISE } else { promises[at] * (moves - 1.0) / moves };
        }
        Ok(rows)
    }

    /// A move that the subject has not made yet, and the size of the state that it starts from.
    fn move_of(&mut self, at: usize, moves: &mut Moves) -> Result<Option<(Move, u64)>> {
        for _ in 0..MOST_DRAWS {
            let place = moves.place_in_beam(self.subjects[at].beam().len());
            self.trim(at, place)?;
            let others: Vec<_> = self.subjects.iter().map(|subject| &subject.chosen().passes).collect();
            let Node { passes, size, .. } = &self.subjects[at].nodes[place];
            let (made, size) = (moves.from(passes, &others), *size);
            if let Some(made) = made
                && self.subjects[at].tried.insert(rustc_hash::FxBuildHasher.hash_one(&made.passes))
            {
                return Ok(Some((made, size)));
            }
        }
        Ok(None)
    }

    fn trim(&mut self, at: usize, place: usize) -> Result<()> {
        let Subject { procedures, nodes, .. } = &mut self.subjects[at];
        let node = &mut nodes[place];
        if !std::mem::replace(&mut node.is_trimmed, true) {
            node.passes = self.footing.active(procedures, &node.passes, self.setting.cancel)?;
        }
        Ok(())
    }

    /// Scores each row as a plan, and then the best of all. Returns, move by move, whether it was a gain.
    fn evaluate(&mut self, rows: &[Row], ledger: &mut Ledger) -> Result<Vec<bool>> {
        let results = self.appraise(rows, ledger)?;
        for (row, nodes) in rows.iter().zip(&results) {
            let moved = row.iter().zip(nodes).filter_map(|((at, _), node)| Some((*at, node.as_ref()?)));
            self.record(moved.collect(), ledger);
        }
        let smallest: u64 = self.subjects.iter().map(Subject::least_size).sum();
        let (mut gains, room) = (Vec::new(), self.cap().saturating_sub(smallest));
        for ((at, _), node) in rows.iter().flatten().zip(results.into_iter().flatten()) {
            let subject = &mut self.subjects[*at];
            let node = node.filter(|node| node.size <= subject.least_size().saturating_add(room));
            gains.push(
                node.as_ref().is_some_and(|it| {
                    it.worth(self.price) < (1.0 - LEAST_MOVE_GAIN) * subject.chosen().worth(self.price)
                }),
            );
            node.into_iter().for_each(|node| subject.add(node));
        }
        self.choose()?;
        self.record(Vec::new(), ledger);
        Ok(gains)
    }

    fn appraise(&self, rows: &[Row], ledger: &mut Ledger) -> Result<Vec<Vec<Option<Node>>>> {
        let procedures = |at: usize| self.subjects[at].procedures.iter().copied();
        let jobs: Vec<Vec<_>> =
            Vec::from_iter(rows.iter().map(|row| {
                row.iter().flat_map(|(at, made)| procedures(*at).map(|it| (it, &made.passes[..]))).collect()
            }));
        let (appraisals, runs) = self.footing.appraise(&jobs, self.setting.cancel)?;
        let (mut appraisals, mut work) =
            (appraisals.into_iter().flatten(), rows.len() as f64 * self.setting.effort.run);
        let mut node = |(at, made): &(usize, Move)| {
            let parts: Vec<_> = appraisals.by_ref().take(procedures(*at).len()).collect();
            let whole: Appraisal = parts.into_iter().sum::<Option<_>>()?;
            work += Effort::of_passes(made.passes.len() - made.shared, whole.size);
            Some(Node::new(made.passes.clone(), whole, self.setting.objective))
        };
        let nodes = rows.iter().map(|row| row.iter().map(&mut node).collect()).collect();
        ledger.charge(work, runs.min(rows.len() as u64));
        Ok(nodes)
    }

    /// Chooses each subject's state anew.
    fn choose(&mut self) -> Result<()> {
        let fronts: Vec<_> = self.subjects.iter().map(Subject::front).collect();
        let points: Vec<_> = self.subjects.iter().zip(&fronts).map(|(subject, front)| subject.points(front)).collect();
        let least_cost: f64 = points.iter().map(|front| front[front.len() - 1].0).sum();
        let least_size: u64 = points.iter().map(|front| front[0].1).sum();
        let is_priced = self.setting.objective.is_for_speed() && self.setting.objective.needs_counts();
        let least_price = if is_priced { LEAST_GAIN * least_cost / (least_size + 1) as f64 } else { 0.0 };
        let choice = knapsack::choose(&points, self.cap(), least_price);
        self.price = choice.price;
        for (at, (front, option)) in fronts.iter().zip(choice.options).enumerate() {
            self.subjects[at].rank(front[option], front, self.price);
            self.trim(at, 0)?;
        }
        Ok(())
    }

    /// Records the plan in which some subjects have moved, leaving out any move that takes it past the cap.
    fn record(&self, mut moved: Vec<(usize, &Node)>, ledger: &mut Ledger) {
        let mut nodes: Vec<&Node> = self.subjects.iter().map(Subject::chosen).collect();
        let mut size: u64 = nodes.iter().map(|node| node.size).sum();
        moved.sort_by_key(|(at, node)| node.size as i64 - nodes[*at].size as i64);
        for (at, node) in moved {
            let new_size = size - nodes[at].size + node.size;
            if new_size <= self.cap().max(size) {
                (nodes[at], size) = (node, new_size);
            }
        }
        if size <= self.cap() {
            ledger.record(self.plan(&nodes), self.setting.objective.score(nodes.iter().map(|node| node.cost).sum()));
        }
    }

    fn plan(&self, nodes: &[&Node]) -> Plan {
        let rest = (0..nodes.len()).max_by_key(|&at| self.subjects[at].procedures.len());
        let group = |at: usize| {
            let names = self.subjects[at].procedures.iter().map(|&procedure| self.footing.name(procedure).clone());
            (names.collect(), nodes[at].passes.clone())
        };
        let named = (0..nodes.len()).filter(|&at| Some(at) != rest).map(group);
        let assignment = Assignment::new(named, rest.map(|at| nodes[at].passes.clone()).unwrap_or_default());
        self.footing.plan.then_part(Part::Each(Arc::new(assignment)))
    }
}

fn whole(passes: Sequence) -> Move {
    Move { passes, shared: 0, added: None }
}
