//! What each procedure reads and writes, its callees included.

use super::library;
use crate::View;
use crate::memory::Scene;
use iloc::{Class, Data, Effects, Module, Op, Procedure, Reg, Region, Scope, Sym, SymKind};
use iloc_analysis::alias::{Location, Object, Owners};
use std::collections::BTreeSet;

/// Past this many regions, a set gives up detail.
const MOST_REGIONS: usize = 48;
const ALL: Region = (Scope::All, Class::ANY);
const SHARED: Region = (Scope::Shared, Class::ANY);

/// What a procedure does by itself.
#[derive(Default)]
pub struct Own {
    pub effects: Effects,
    /// [`Sym::NONE`] stands for whatever an address or an unknown library may lead to.
    pub callees: BTreeSet<Sym>,
    /// The data that it exposes or that is not private, and the data that it lends.
    pub leaked: Vec<usize>,
    pub lent: Vec<usize>,
    /// The data that it reads other than by way of a leak, and that it writes.
    pub read: Vec<usize>,
    pub written: Vec<usize>,
    /// Its plain stores to data: the block and the index there.
    pub stores: Vec<(usize, iloc::BlockId, usize)>,
}

/// The region of a location that the caller can see.
fn region(owners: &Owners, location: &Location) -> Option<Region> {
    match owners.object(location.owner) {
        Some(Object::Data(index)) => Some((Scope::Data(Sym::data(index)), location.class)),
        Some(Object::Local(_) | Object::Stack(_) | Object::Heap(_)) => None,
        Some(Object::Restricted(_)) | None => Some((Scope::Shared, location.class)),
    }
}

fn data_index(object: Option<Object>) -> Option<usize> {
    if let Some(Object::Data(index)) = object { Some(index) } else { None }
}

pub fn examine(procedure: &Procedure, view: View, known: &[Option<library::Function>]) -> Own {
    let mut own = Own::default();
    let called = procedure.insts().filter(|inst| inst.op == Op::Call).map(|call| call.sym);
    let is_unknown = |callee: Sym| matches!(callee.kind(), SymKind::Extern(index) if known[index].is_none());
    own.callees = called.map(|callee| if is_unknown(callee) { Sym::NONE } else { callee }).collect();
    if procedure.attributes.frozen {
        let mentioned = procedure
            .insts()
            .filter_map(|inst| if let SymKind::Data(index) = inst.sym.kind() { Some(index) } else { None });
        return Own {
            effects: Effects { reads: vec![ALL], writes: vec![SHARED], quiet: false },
            leaked: mentioned.collect(),
            ..own
        };
    }
    let scene = Scene::new(procedure, view);
    let (aliases, ssa) = (scene.aliases(view), &scene.ssa);
    let owners = &aliases.owners;
    let leaked = owners.objects.iter().zip(&owners.exposed_from).filter(|(_, from)| from.is_some());
    own.leaked = leaked.filter_map(|(&object, _)| data_index(Some(object))).collect();
    for access in &aliases.accesses {
        let node = &ssa[access.node];
        own.effects.reads.extend(access.read.and_then(|read| region(owners, &read)));
        own.effects.writes.extend(access.written.and_then(|written| region(owners, &written)));
        let [read, written] = [access.read, access.written].map(|location| data_index(owners.object(location?.owner)));
        own.read.extend(read.or(written.filter(|_| !access.is_plain)));
        own.written.extend(written.or(read.filter(|_| node.op == Op::Load && !access.is_plain)));
        own.lent.extend(read.or(written).filter(|_| node.op == Op::Arg && node.ty != iloc::Ty::Block));
        if let Some(index) = written.filter(|_| access.is_plain && (node.op == Op::Store || node.src[2] == Reg::NONE)) {
            let block = ssa.block_of(access.node);
            own.stores.push((index, block, access.node.index() - ssa.first_inst(block).index()));
        }
    }
    let halts = procedure.insts().any(|inst| matches!(inst.op, Op::Halt | Op::End));
    own.effects.reads.extend(halts.then_some(ALL));
    let can_end = || {
        scene.cfg.exits(procedure).iter().zip(&procedure.blocks).all(|(&exits, block)| !exits || block.succs.is_empty())
    };
    own.effects.quiet = !halts
        && aliases.accesses.iter().all(|access| !access.is_barrier || access.is_call)
        && (!scene.cfg.has_cycle() || procedure.attributes.finite_loops && can_end());
    own
}

/// The datum that a scope is, if it is one.
fn datum(scope: Scope, view: View<'_>) -> Option<&Data> {
    let Scope::Data(sym) = scope else { return None };
    if let SymKind::Data(index) = sym.kind() { Some(&view.data[index]) } else { None }
}

fn covers((scope, class): Region, (other, narrower): Region, view: View) -> bool {
    let is_private = datum(other, view).is_some_and(|data| data.private);
    let is_within =
        scope == other || scope == Scope::All || scope == Scope::Shared && other != Scope::All && !is_private;
    is_within && class.union(narrower) == class
}

/// Adds `more` to `regions`, and returns whether that told anything new.
fn absorb(regions: &mut Vec<Region>, more: &[Region], view: View) -> bool {
    let mut grew = false;
    for &region in more.iter().filter(|region| region.0 != Scope::Arguments) {
        let is_constant = datum(region.0, view).is_some_and(|data| data.constant);
        if !is_constant && !regions.iter().any(|&known| covers(known, region, view)) {
            regions.retain(|&known| !covers(region, known, view));
            regions.push(region);
            grew = true;
            if regions.len() > MOST_REGIONS {
                widen(regions, view);
            }
        }
    }
    grew
}

/// Forgets members, then types, then which data it was, until the set has room again.
fn widen(regions: &mut Vec<Region>, view: View) {
    let steps: [&dyn Fn(Region) -> Region; 4] = [
        &|(scope, class)| (scope, Class::new([class.parts()[0], class.parts()[1], 0])),
        &|(scope, class)| {
            (scope, if scope == Scope::Shared { Class::new([class.parts()[0], 0, 0]) } else { Class::ANY })
        },
        &|region| if covers(SHARED, region, view) { SHARED } else { region },
        &|_| ALL,
    ];
    for step in steps {
        let mut wider: Vec<Region> = regions.iter().map(|&region| step(region)).collect();
        wider.sort_unstable();
        wider.dedup();
        *regions = wider;
        if regions.len() <= MOST_REGIONS * 3 / 4 {
            return;
        }
    }
}

/// By procedure, and then for a call through an address or into an unknown library. That may do anything to what is
/// shared, leave by `longjmp`, and call any procedure whose address is taken.
pub fn solve(module: &Module, owns: &[Own], known: &[Option<library::Function>]) -> Vec<Effects> {
    let (view, unknown) = (View::of(module), owns.len());
    let mut all = vec![Effects::default(); unknown + 1];
    all[unknown] = Effects { reads: vec![ALL], writes: vec![SHARED], quiet: false };
    let mut callers: Vec<Vec<usize>> = module
        .address_taken()
        .into_iter()
        .chain([false])
        .map(|taken| Vec::from_iter(taken.then_some(unknown)))
        .collect();
    let merge = |into: &mut Effects, from: &Effects| {
        absorb(&mut into.reads, &from.reads, view) | absorb(&mut into.writes, &from.writes, view)
    };
    // By procedure, how many of its callees are not yet known to be quiet. A recursive one never gets to 0.
    let mut waiting = vec![1; unknown + 1];
    for (index, own) in owns.iter().enumerate() {
        merge(&mut all[index], &own.effects);
        waiting[index] = usize::from(!own.effects.quiet);
        for callee in &own.callees {
            match callee.kind() {
                SymKind::Extern(number) if let Some(function) = &known[number] => {
                    merge(&mut all[index], &function.effects);
                    waiting[index] += usize::from(!function.effects.quiet);
                }
                kind => {
                    callers[if let SymKind::Procedure(callee) = kind { callee } else { unknown }].push(index);
                    waiting[index] += 1;
                }
            }
        }
    }
    let mut pending: BTreeSet<usize> = (0..=unknown).collect();
    while let Some(callee) = pending.pop_first() {
        let effects = all[callee].clone();
        pending.extend(callers[callee].iter().filter(|&&caller| merge(&mut all[caller], &effects)));
    }
    let mut quiet: Vec<usize> = (0..unknown).filter(|&index| waiting[index] == 0).collect();
    while let Some(callee) = quiet.pop() {
        all[callee].quiet = true;
        for &caller in callers[callee].iter().filter(|&&caller| caller != unknown) {
            waiting[caller] -= 1;
            quiet.extend((waiting[caller] == 0).then_some(caller));
        }
    }
    all.iter_mut()
        .flat_map(|effects| [&mut effects.reads, &mut effects.writes])
        .for_each(|regions| regions.sort_unstable());
    all
}
