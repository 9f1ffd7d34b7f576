//! States, not strings: walks through the forms that passes take each procedure through.
//!
//! A pass is a pure function of a procedure's canonical form. So each form is interned by its hash as a *state*,
//! and each pass is run on a state at most once. Shared prefixes, passes that change nothing and orders that
//! converge then cost a look-up. A state's code is only a cache: without it, a walk starts further back.

use super::states::{DEAD_END, Facts, Foothold, Graph, State, StateId};
use crate::objective::Cost;
use crate::sequence::PassId;
use anyhow::Result;
use iloc::Procedure;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

/// What the memo asks of its user, about one procedure.
pub trait Rules {
    /// Runs the pass, and says what came of it.
    fn apply(&self, pass: PassId, procedure: &mut Procedure, fingerprint: u128) -> Result<Step>;

    /// `None` if its counts are lost.
    fn cost(&self, procedure: &Procedure) -> Option<Cost>;
}

pub enum Step {
    /// The state is the same. So is the procedure, if `intact`.
    Same {
        intact: bool,
    },
    /// `key` names the new state.
    Moved {
        fingerprint: u128,
        key: u128,
        counted: bool,
    },
    Failed,
}

/// What a walk is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Cost,
    /// The same, where nothing is likely to go on from the end, so storing its code would cost more than it saves.
    CostOfLeaf,
    /// Only which state it is.
    Key,
    /// The code, with counts or without, left in the walker's hand.
    Code,
}

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub unit: usize,
    pub passes: &'a [PassId],
    pub want: Want,
    /// Whether counts are renewed as soon as they are lost, and not only at the end.
    pub eager: bool,
}

pub enum Walk {
    Arrived(Facts),
    /// The procedure in hand needs counts before the walk can go on.
    Stalled(Stall),
    DeadEnd,
}

#[derive(Clone, Copy)]
pub struct Stall {
    pub facts: Facts,
    depth: usize,
}

/// What a state may take from the procedure in hand.
struct Keep {
    /// The procedure has its counts, and so a cost.
    counted: bool,
    /// Its code is worth storing.
    store: bool,
}

/// The memory and the clock that all of an engine's memos share.
#[derive(Default)]
pub struct Budget {
    pub limit: u64,
    pub bytes: AtomicU64,
    pub evaluations: AtomicU64,
    /// Of memos that are gone.
    pub passes_run: AtomicU64,
}

impl Budget {
    pub fn is_exceeded(&self) -> bool {
        self.bytes.load(Relaxed) > self.limit
    }

    /// The clock is coarse, so that threads seldom write to states that the others read.
    fn now(&self) -> u64 {
        self.evaluations.load(Relaxed) / 16
    }
}

/// The states of a module's procedures, shared by threads.
pub struct Memo {
    /// Walks share the outer lock, which only eviction takes whole.
    graphs: RwLock<Vec<Mutex<Graph>>>,
    budget: Arc<Budget>,
    bytes: AtomicU64,
}

impl Memo {
    pub fn new(roots: impl Iterator<Item = (Procedure, Facts)>, budget: Arc<Budget>) -> Memo {
        let graph = |(mut root, facts): (Procedure, Facts)| {
            Mutex::new(Graph::new(State { facts, code: Some(Arc::new(root.snapshot())), counted: true, visited: 0 }))
        };
        Memo { graphs: RwLock::new(roots.map(graph).collect()), budget, bytes: AtomicU64::new(0) }
    }

    /// `hand` is scratch space; or, with `resumed`, the procedure that stalled, now with its counts.
    pub fn walk(&self, route: Route, rules: &impl Rules, hand: &mut Procedure, resumed: Option<Stall>) -> Result<Walk> {
        let Route { unit, passes, want, eager } = route;
        let graphs = self.graphs.read().expect("no walk panics");
        let (graph, now) = (&graphs[unit], self.budget.now());
        let resumed = resumed.map(|Stall { facts, depth }| {
            let state =
                self.intern(graph, (facts.key, facts.fingerprint), Keep { counted: true, store: true }, hand, rules);
            Foothold { state, depth, counted: true, code: None }
        });
        let mut locked = lock(graph);
        let mut hold = resumed.unwrap_or_else(|| locked.start());
        loop {
            if hold.state == DEAD_END {
                return Ok(Walk::DeadEnd);
            }
            let (state, depth) = locked.follow(&mut hold, passes, now);
            let Some(&State { facts, .. }) = locked.states.get(state as usize) else { return Ok(Walk::DeadEnd) };
            if depth == passes.len() && want != Want::Code && (want == Want::Key || facts.cost.is_some()) {
                return Ok(Walk::Arrived(facts));
            }
            let held = locked.states[hold.state as usize].facts;
            drop(locked);
            if let Some(snapshot) = hold.code.take() {
                snapshot.restore(hand);
            }
            let next = passes.get(hold.depth);
            if eager && !hold.counted || next.is_none() && want != Want::Code {
                return Ok(Walk::Stalled(Stall { facts: held, depth: hold.depth }));
            }
            let Some(&pass) = next else { return Ok(Walk::Arrived(held)) };
            let (target, counted) = match rules.apply(pass, hand, held.fingerprint)? {
                Step::Same { intact } => (hold.state, (intact || !hold.counted).then_some(hold.counted)),
                Step::Failed => (DEAD_END, None),
                Step::Moved { fingerprint, key, counted } => {
                    let store = (want != Want::CostOfLeaf || hold.depth + 1 < passes.len()) && (counted || !eager);
                    (self.intern(graph, (key, fingerprint), Keep { counted, store }, hand, rules), Some(counted))
                }
            };
            locked = lock(graph);
            locked.passes_run += 1;
            *locked.next(hold.state, pass) = target;
            hold = match counted {
                Some(counted) => Foothold { state: target, depth: hold.depth + 1, counted, code: None },
                None => locked.start(),
            };
        }
    }

    /// Finds or adds the state of `hand`, and gives it whatever cost and code it lacks.
    fn intern(
        &self,
        graph: &Mutex<Graph>,
        (key, fingerprint): (u128, u128),
        Keep { counted, store }: Keep,
        hand: &mut Procedure,
        rules: &impl Rules,
    ) -> StateId {
        let wants_code = |state: &State| state.code.is_none() || counted && !state.counted;
        let store = store && !self.budget.is_exceeded();
        let locked = lock(graph);
        let known = locked.by_key.get(&key).map(|&id| (id, locked.states.get(id as usize)));
        let facts = match known {
            Some((id, None)) => return id,
            Some((id, Some(state))) if state.facts.cost.is_some() || !counted => match store && wants_code(state) {
                true => Some(state.facts),
                false => return id,
            },
            _ => None,
        };
        drop(locked);
        let cost = |hand: &Procedure| counted.then(|| rules.cost(hand)).flatten();
        let facts = facts.unwrap_or_else(|| Facts { key, fingerprint, size: hand.size(), cost: cost(hand) });
        let counted = counted && facts.cost.is_some();
        let code = store.then(|| Arc::new(hand.snapshot()));
        let mut locked = lock(graph);
        let id = locked.by_key.get(&key).copied().unwrap_or_else(|| {
            self.charge(Graph::bytes_per_state(), 0);
            locked.add(State { facts, code: None, counted: false, visited: self.budget.now() })
        });
        if let Some(state) = locked.states.get_mut(id as usize) {
            state.facts.cost = state.facts.cost.or(facts.cost);
            if let Some(code) = code.filter(|_| wants_code(state)) {
                let added = code.heap_size() as u64;
                self.charge(added, state.code.replace(code).map_or(0, |old| old.heap_size() as u64));
                state.counted = counted;
            }
        }
        id
    }

    /// Remembers that a state which stalled a walk breaks the program.
    pub fn condemn(&self, unit: usize, stall: Stall) {
        lock(&self.graphs.read().expect("no walk panics")[unit]).condemn(stall.facts.key);
    }

    fn charge(&self, added: u64, freed: u64) {
        for bytes in [&self.bytes, &self.budget.bytes] {
            bytes.fetch_add(added.wrapping_sub(freed), Relaxed);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Drops the code least recently used until `target` bytes are left, and the graphs too if they alone take more.
    pub fn shrink_to(&self, target: u64) {
        let mut graphs = self.graphs.write().expect("no walk panics");
        let mut graphs: Vec<_> = graphs.iter_mut().map(|graph| graph.get_mut().expect("no walk panics")).collect();
        let states: usize = graphs.iter().map(|graph| graph.states.len() - 1).sum();
        if states as u64 * Graph::bytes_per_state() > target {
            graphs.into_iter().filter(|graph| graph.states.len() > 1).for_each(|graph| {
                let passes_run = graph.passes_run;
                *graph = Graph::new(graph.states.swap_remove(0));
                graph.passes_run = passes_run;
            });
            return self.charge(0, self.bytes());
        }
        let states = graphs.iter_mut().flat_map(|graph| &mut graph.states[1..]);
        let mut cached: Vec<&mut State> = states.filter(|state| state.code.is_some()).collect();
        cached.sort_unstable_by_key(|state| state.visited);
        for state in cached.into_iter().take_while(|_| self.bytes() > target) {
            self.charge(0, state.code.take().map_or(0, |code| code.heap_size() as u64));
            state.counted = false;
        }
    }

    /// The passes that it has run, and the states that it holds.
    pub fn counts(&self) -> (u64, u64) {
        let graphs = self.graphs.read().expect("no walk panics");
        let add = |(passes, states), graph: MutexGuard<Graph>| {
            (passes + graph.passes_run, states + graph.states.len() as u64)
        };
        graphs.iter().map(lock).fold((0, 0), add)
    }
}

impl Drop for Memo {
    fn drop(&mut self) {
        self.charge(0, self.bytes());
        if !std::thread::panicking() {
            self.budget.passes_run.fetch_add(self.counts().0, Relaxed);
        }
    }
}

fn lock(graph: &Mutex<Graph>) -> MutexGuard<'_, Graph> {
    graph.lock().expect("no walk panics")
}
