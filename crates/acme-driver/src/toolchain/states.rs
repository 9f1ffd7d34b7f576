//! What each pass made of each module. A module is known by its content, so shared prefixes, idle passes and orders
//! that converge start no process.

use super::workshop::Workshop;
use super::{Options, Parts};
use crate::sequence::PassId;
use crate::stop::Cancel;
use crate::tools::{ToolFailure, failure_apart};
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use xxhash_rust::xxh3::xxh3_128;

/// The hash of a module.
pub type State = u128;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does the work for each key once, however many threads ask. A `ToolFailure` is remembered too.
pub struct Once<K, V>(Mutex<FxHashMap<K, Arc<Slot<V>>>>);
type Slot<V> = Mutex<Option<Result<V, String>>>;

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Once(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Once<K, V> {
    pub fn get(&self, key: K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = lock(&self.0).entry(key).or_default().clone();
        let mut slot = lock(&slot);
        let known = match &*slot {
            Some(known) => known,
            None => slot.insert(failure_apart(work())?),
        };
        known.clone().map_err(|failure| ToolFailure(failure).into())
    }

    pub fn known(&self, key: &K) -> Option<V> {
        let slot = lock(&self.0).get(key)?.clone();
        lock(&slot).clone()?.ok()
    }

    pub fn len(&self) -> usize {
        lock(&self.0).len()
    }
}

pub struct States<'a> {
    workshop: &'a Workshop<'a>,
    /// By the front ends' options.
    roots: Once<Options, State>,
    steps: Once<(State, PassId, Options), State>,
    profiles: Once<State, Arc<[u8]>>,
    store: Mutex<Store>,
}

/// The modules that fit in memory, the least lately used first. The others can be made again.
struct Store {
    modules: VecDeque<(State, Arc<[u8]>)>,
    room: i64,
}

/// The way to a state.
pub struct Route {
    pub(super) parts: Parts,
    /// Each pass that changed something, and the state that it was given.
    steps: Vec<(State, PassId)>,
    pub end: State,
}

impl Route {
    /// Those that changed something.
    pub fn filters(&self) -> impl Iterator<Item = PassId> {
        self.steps.iter().map(|&(_, pass)| pass)
    }

    fn state_after(&self, steps: usize) -> State {
        self.steps.get(steps).map_or(self.end, |&(state, _)| state)
    }
}

impl<'a> States<'a> {
    pub fn new(workshop: &'a Workshop, memory_limit: u64) -> States<'a> {
        let store = Mutex::new(Store { modules: VecDeque::new(), room: memory_limit.try_into().unwrap_or(i64::MAX) });
        States { workshop, roots: Once::default(), steps: Once::default(), profiles: Once::default(), store }
    }

    pub fn walk(&self, passes: &[PassId], cancel: &Cancel) -> Result<Route> {
        let toolchain = self.workshop.toolchain;
        let parts = toolchain.split(passes);
        let compile = || Ok(self.keep(self.workshop.module(&parts.front, cancel)?).0);
        let (root, filters) = (self.roots.get(parts.front.clone(), compile)?, parts.filters.clone());
        let mut route = Route { parts, steps: Vec::new(), end: root };
        for &pass in filters.iter() {
            let takes_options = toolchain.pass(pass).filter_mentions("options");
            let options = if takes_options { route.parts.middle.clone() } else { Options::new() };
            let apply = || Ok(self.keep(self.apply(&route, route.steps.len(), pass, cancel)?).0);
            let next = self.steps.get((route.end, pass, options), apply)?;
            if next != route.end {
                route.steps.push((std::mem::replace(&mut route.end, next), pass));
            }
        }
        Ok(route)
    }

    pub fn module(&self, route: &Route, cancel: &Cancel) -> Result<Arc<[u8]>> {
        self.module_after(route, route.steps.len(), cancel)
    }

    /// The profile that one of its passes read.
    pub fn profile(&self, route: &Route, cancel: &Cancel) -> Result<Option<Arc<[u8]>>> {
        let at = route.steps.iter().position(|&(_, pass)| self.workshop.toolchain.needs_profile(pass));
        at.map(|steps| self.profile_after(route, steps, cancel)).transpose()
    }

    fn profile_after(&self, route: &Route, steps: usize, cancel: &Cancel) -> Result<Arc<[u8]>> {
        let profile = || Ok(self.workshop.profile(&self.module_after(route, steps, cancel)?, cancel)?.into());
        self.profiles.get(route.state_after(steps), profile)
    }

    fn module_after(&self, route: &Route, steps: usize, cancel: &Cancel) -> Result<Arc<[u8]>> {
        if let Some(module) = lock(&self.store).recall(route.state_after(steps)) {
            return Ok(module);
        }
        let module = match steps.checked_sub(1) {
            Some(last) => self.apply(route, last, route.steps[last].1, cancel)?,
            None => self.workshop.module(&route.parts.front, cancel)?,
        };
        Ok(self.keep(module).1)
    }

    fn apply(&self, route: &Route, steps: usize, pass: PassId, cancel: &Cancel) -> Result<Vec<u8>> {
        let needs_profile = self.workshop.toolchain.needs_profile(pass);
        let profile = needs_profile.then(|| self.profile_after(route, steps, cancel)).transpose()?;
        let module = self.module_after(route, steps, cancel)?;
        self.workshop.apply(pass, &route.parts.middle, &module, profile.as_deref(), cancel)
    }

    fn keep(&self, module: Vec<u8>) -> (State, Arc<[u8]>) {
        let (state, module) = (xxh3_128(&module), module.into());
        lock(&self.store).keep(state, &module);
        (state, module)
    }
}

impl Store {
    fn recall(&mut self, state: State) -> Option<Arc<[u8]>> {
        let at = self.modules.iter().rposition(|(known, _)| *known == state)?;
        let entry = self.modules.remove(at)?;
        self.modules.push_back(entry.clone());
        Some(entry.1)
    }

    fn keep(&mut self, state: State, module: &Arc<[u8]>) {
        if self.recall(state).is_none() {
            self.modules.push_back((state, module.clone()));
            self.room -= module.len() as i64;
        }
        while self.room < 0 && self.modules.len() > 1 {
            self.room += self.modules.pop_front().map_or(0, |(_, module)| module.len() as i64);
        }
    }
}
