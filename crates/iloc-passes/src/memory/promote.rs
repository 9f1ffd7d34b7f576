//! Register promotion.
//!
//! Source: Lu and Cooper, "Register Promotion in C Programs" (1997).
//!
//! If a loop stores to a fixed address, and nothing else in it may touch those bytes, they live in a register for as
//! long as it runs: loaded on the way in, and stored on each way out. Outer loops come first. The new load and stores
//! must not be able to fault where the old ones would not.

use super::patch::{Patch, carry};
use super::{Scene, address, has_any};
use crate::View;
use iloc::{BlockId, Class, Dialect, Flags, Inst, Op, Procedure, Reg};
use iloc_analysis::alias::{Access, Aliases, Location, Object};
use iloc_analysis::{LoopId, Pred};
use std::collections::BTreeMap;

/// Loops further out than this from their innermost are left alone, and one loop has only so many comparisons for
/// each access. That keeps the work linear.
const MOST_LEVELS: u32 = 8;
const COMPARISONS: usize = 128;

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    if !has_any(procedure, &[Op::Store]) {
        return false;
    }
    let scene = Scene::new(procedure, view);
    let loops = scene.loops();
    if loops.all().is_empty() {
        return false;
    }
    let bodies = loops.bodies(scene.dominators.preorder().iter().copied(), MOST_LEVELS);
    let mut pass =
        Promoter { scene: &scene, aliases: scene.aliases(view), patch: Patch::new(&scene.ssa), entries: Vec::new() };
    for id in (0..loops.all().len()).rev().filter(|&id| loops.all()[id].height < MOST_LEVELS) {
        pass.promote_in(id, bodies.of(id));
    }
    let Promoter { mut patch, entries, .. } = pass;
    // An edge may leave one loop and enter the next.
    entries.into_iter().for_each(|(edge, code)| patch.on_edge(edge, code));
    patch.apply(&scene).map(|better| *procedure = better).is_some()
}

struct Promoter<'a> {
    scene: &'a Scene<'a>,
    aliases: Aliases<'a>,
    patch: Patch,
    entries: Vec<(Pred, Vec<Inst>)>,
}

/// The registers that carry addresses through one loop, by their base and offset on each way in. Cells share them,
/// since coalescing would merge only one copy of a base in each round.
type Pointers = BTreeMap<Vec<(Reg, i64)>, Reg>;

/// What promotion needs to know of one loop.
struct Outline {
    accesses: Vec<Access>,
    entries: Vec<Pred>,
    exits: Vec<Pred>,
    /// The last block on every path out of the loop, and the last on every path out of or around it.
    before_exits: BlockId,
    before_ends: BlockId,
    /// The first node that a trap must not be moved above.
    obstacle: Reg,
}

impl Promoter<'_> {
    fn outline(&self, id: LoopId, body: &[BlockId]) -> Option<Outline> {
        let (Scene { procedure, cfg, dominators, ssa, .. }, loops) = (self.scene, self.scene.loops());
        let accesses = body.iter().flat_map(|&block| &self.aliases.accesses[self.aliases.span(block)]);
        let accesses: Vec<Access> = accesses.filter(|access| !self.patch.is_replaced(access.node)).copied().collect();
        let (latches, entries): (Vec<Pred>, Vec<Pred>) =
            cfg.preds(body[0]).iter().partition(|pred| loops.contains(id, pred.block));
        let edges = body
            .iter()
            .flat_map(|&block| (0..).zip(procedure[block].targets()).map(move |(slot, to)| (Pred { block, slot }, to)));
        let exits: Vec<Pred> = edges.filter(|&(_, to)| !loops.contains(id, to)).map(|(edge, _)| edge).collect();
        let above_both = |mut above: BlockId, edge: &Pred| {
            while !dominators.dominates(above, edge.block) {
                above = dominators.parent(above);
            }
            above
        };
        let before_exits = exits.iter().fold(exits.first()?.block, above_both);
        let barrier = accesses.iter().find(|access| access.is_barrier).map(|access| access.node);
        let cycle = body[1..]
            .iter()
            .find(|&&block| cfg.is_reentered(block))
            .filter(|_| barrier.is_some() || !procedure.attributes.finite_loops);
        let obstacle = barrier.into_iter().chain(cycle.map(|&block| ssa.first_inst(block))).min().unwrap_or(Reg::NONE);
        Some(Outline {
            accesses,
            entries,
            exits,
            before_exits,
            before_ends: latches.iter().fold(before_exits, above_both),
            obstacle,
        })
    }

    fn promote_in(&mut self, id: LoopId, body: &[BlockId]) {
        let Some(outline) = self.outline(id, body) else { return };
        let (ssa, mut groups) = (&self.scene.ssa, BTreeMap::<_, Vec<Location>>::new());
        for access in outline
            .accesses
            .iter()
            .filter(|access| access.is_plain && matches!(ssa[access.node].op, Op::Load | Op::Store))
        {
            if let Some(location @ Location { place: Some(place), size, .. }) = access.read.or(access.written)
                && !self.scene.loops().contains(id, ssa.block_of(self.aliases.places.birth(place)))
            {
                groups.entry((place.base, place.offset, size)).or_default().push(location);
            }
        }
        let stored = groups.values().filter(|group| group.iter().any(|member| ssa[member.node].op == Op::Store));
        let mut candidates: Vec<(f64, &Vec<Location>)> =
            stored.map(|group| (self.frequency_of(group), group)).collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut pointers = Pointers::new();
        for (gain, group) in candidates.into_iter().take(COMPARISONS.max((1 << 18) / (outline.accesses.len() + 1))) {
            self.promote(&outline, group, gain, &mut pointers);
        }
    }

    fn frequency_of(&self, group: &[Location]) -> f64 {
        group.iter().map(|member| self.scene.frequencies().block(self.scene.ssa.block_of(member.node))).sum()
    }

    /// Whether storing to a location what it already holds can do no harm. Its class, and whatever `noalias` says of
    /// it, count only where the source touches it, so no pointer of the caller's may lead there.
    fn may_rewrite(&self, location: &Location) -> bool {
        let is_ours = match self.aliases.owners.object(location.owner) {
            Some(Object::Data(index)) => self.aliases.data[index].private && !self.aliases.data[index].constant,
            Some(object) => matches!(object, Object::Local(_) | Object::Stack(_)),
            None => self.scene.ssa.dialect != Dialect::Native,
        };
        is_ours && self.aliases.is_safe(location)
    }

    fn promote(&mut self, outline: &Outline, group: &[Location], gain: f64, pointers: &mut Pointers) -> Option<()> {
        let Scene { ssa, dominators, .. } = self.scene;
        let precedes = |member: &Location, block| dominators.dominates(ssa.block_of(member.node), block);
        let (stores, loads): (Vec<Location>, Vec<Location>) =
            group.iter().partition(|member| ssa[member.node].op == Op::Store);
        let always_stores = stores.iter().any(|store| precedes(store, outline.before_exits));
        let is_certain =
            group.iter().any(|member| member.node < outline.obstacle && precedes(member, outline.before_ends));
        let needs_load = !always_stores || !loads.is_empty();
        let mut whole = Location { class: group.iter().map(|member| member.class).reduce(Class::union)?, ..group[0] };
        // All that is certain in flat memory is that the address exists.
        let can_store = always_stores || self.may_rewrite(&whole) || is_certain && ssa.dialect != Dialect::Native;
        if !can_store || needs_load && !is_certain && !self.aliases.is_safe(&whole) {
            return None;
        }
        if !always_stores || needs_load && !is_certain {
            whole.class = self.aliases.speculative_class(&whole);
        }
        let mut others = outline
            .accesses
            .iter()
            .filter(|access| group.binary_search_by_key(&access.node, |member| member.node).is_err());
        let is_uniform = group.iter().all(|member| member.owner == whole.owner);
        whole.node = group.last()?.node;
        if !is_uniform || others.any(|access| self.aliases.reads(access, &whole) || self.aliases.writes(access, &whole))
        {
            return None;
        }

        let (register, pointer) = (self.patch.new_reg(), self.patch.new_reg());
        let ty = ssa[loads.first().unwrap_or(&stores[0]).node].ty;
        let load = Inst { dst: register, sym: whole.class.as_sym(), ..Inst::new(Op::Load, ty) };
        let store = Inst {
            src: [Reg::NONE, Reg::NONE, register],
            sym: load.sym,
            ..Inst::new(Op::Store, ssa[stores[0].node].ty)
        };
        let mut cost: f64 = outline.exits.iter().map(|&exit| self.scene.cost_on(exit, 1)).sum();
        let (mut entries, mut origins, mut offset) = (Vec::new(), Vec::new(), None);
        for &edge in &outline.entries {
            let address = address::at_end(
                self.scene,
                &self.aliases.places,
                &mut self.patch,
                edge.block,
                whole.place?,
                &[load, store],
            )?;
            let Inst { src: [base, ..], imm, .. } = address.access(load);
            let mut code = address.code.clone();
            code.extend(needs_load.then(|| address.access(load)));
            let shift = ssa.dialect.word().narrow(imm.wrapping_sub(*offset.get_or_insert(imm)));
            code.push(if shift == 0 {
                carry(base, pointer)
            } else {
                Inst::immediate(Op::Add, ssa.dialect.word(), base, shift, pointer)
            });
            cost += self.scene.cost_on(edge, code.iter().filter(|inst| inst.is_written()).count());
            entries.push((edge, code));
            origins.push((base, shift));
        }
        let replacements: Vec<Inst> = group
            .iter()
            .map(|member| self.patch.in_register(ssa, member.node, register, loads.first().map(|_| ty)))
            .collect();
        let is_writable = |inst: &Inst| ssa.dialect.allows(&Inst { flags: Flags::NONE, ..*inst });
        cost += group
            .iter()
            .zip(&replacements)
            .filter(|(_, inst)| inst.is_written())
            .map(|(member, _)| self.frequency_of(&[*member]))
            .sum::<f64>();
        if cost >= gain || !replacements.iter().all(is_writable) {
            return None;
        }
        let (offset, shared) = (offset?, *pointers.entry(origins).or_insert(pointer));
        if shared != pointer {
            entries.iter_mut().for_each(|(_, code)| code.retain(|inst| inst.dst != pointer));
        }
        let last = Inst { src: [shared, Reg::NONE, register], imm: offset, ..store };
        outline.exits.iter().for_each(|&exit| self.patch.on_edge(exit, [last]));
        group.iter().zip(replacements).for_each(|(member, inst)| self.patch.replace(member.node, [inst]));
        self.entries.append(&mut entries);
        Some(())
    }
}
