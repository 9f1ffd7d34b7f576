//! Scalar replacement of aggregates.
//!
//! Source: Muchnick, *Advanced Compiler Design and Implementation*, section 12.2.
//!
//! Take each local that is reached only by loads, stores, copies and fills at constant offsets. First its short copies
//! and fills become loads and stores, cut wherever an access to either end starts or stops. Then each stretch of it
//! that is only ever stored whole becomes a register. A local that nothing mentions any more is deleted.

use super::Scene;
use super::patch::Patch;
use crate::deadproc::sweep;
use crate::{View, unmark_copies};
use iloc::{Inst, Op, Procedure, Reg, Sym, SymKind, Ty};
use iloc_analysis::Operand;
use iloc_analysis::alias::{Access, Aliases, Location, Object, Owner};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The longest copy or fill that is taken apart.
const MOST_BYTES: i64 = 256;
/// How many copies in a row a cut is carried across.
const MOST_STEPS: usize = 4;

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    if procedure.locals.is_empty() {
        return false;
    }
    let mut changed = false;
    for step in [split_blocks, replace_scalars] {
        let scene = Scene::new(procedure, view);
        let (aliases, mut patch) = (scene.aliases(view), Patch::new(&scene.ssa));
        step(&Candidates::new(&aliases), &mut patch);
        if let Some(better) = patch.apply(&scene) {
            (*procedure, changed) = (better, true);
        }
    }
    if changed {
        drop_addresses(procedure, view);
    }
    drop_locals(procedure) | changed
}

/// The objects whose every access is in sight.
struct Candidates<'a> {
    aliases: &'a Aliases<'a>,
    /// By object.
    is_eligible: Vec<bool>,
}

fn locations(access: &Access) -> impl Iterator<Item = Location> {
    access.written.into_iter().chain(access.read)
}

impl<'a> Candidates<'a> {
    fn new(aliases: &'a Aliases<'a>) -> Candidates<'a> {
        let objects = aliases.owners.objects.iter().zip(&aliases.owners.exposed_from);
        let is_hidden = |(object, from): (&Object, &Reg)| matches!(object, Object::Local(_)) && from.is_none();
        let mut is_eligible: Vec<bool> = objects.map(is_hidden).collect();
        for access in &aliases.accesses {
            for location in locations(access) {
                if let Owner::Object(object) = location.owner {
                    is_eligible[object as usize] &= access.is_plain && aliases.within_object(&location).is_some();
                }
            }
        }
        Candidates { aliases, is_eligible }
    }

    /// The object and the offset in it.
    fn find(&self, location: &Location) -> Option<(usize, i64)> {
        let Owner::Object(object) = location.owner else { return None };
        Some((object as usize, self.aliases.within_object(location)?.0)).filter(|_| self.is_eligible[object as usize])
    }
}

fn integer_type(bytes: i64) -> Ty {
    [Ty::I8, Ty::I16, Ty::I32, Ty::I64][bytes.ilog2() as usize]
}

fn split_blocks(candidates: &Candidates, patch: &mut Patch) {
    let (aliases, ssa) = (candidates.aliases, candidates.aliases.ssa);
    let mut cuts: BTreeSet<(usize, i64)> = BTreeSet::new();
    let mut blocks = Vec::new();
    for access in &aliases.accesses {
        let ends: Vec<(usize, i64)> = locations(access).filter_map(|location| candidates.find(&location)).collect();
        let Some(size) = locations(access).next().map(|location| location.size) else { continue };
        cuts.extend(ends.iter().flat_map(|&(object, start)| [(object, start), (object, start + size)]));
        let node = &ssa[access.node];
        let is_known = node.op == Op::MemCopy || node.op == Op::MemFill && ssa.operand(node, 1).constant().is_some();
        if is_known && node.src[2].is_none() && size <= MOST_BYTES && !ends.is_empty() {
            blocks.push((access.node, size, ends));
        }
    }
    let cuts_within = |cuts: &BTreeSet<(usize, i64)>, size: i64, ends: &[(usize, i64)]| -> BTreeSet<i64> {
        let of_end = |&(object, start): &(usize, i64)| {
            cuts.range((object, start)..=(object, start + size)).map(move |cut| cut.1 - start)
        };
        ends.iter().flat_map(of_end).collect()
    };
    for (_, size, ends) in (0..MOST_STEPS).flat_map(|_| &blocks).filter(|(.., ends)| ends.len() == 2) {
        let within = cuts_within(&cuts, *size, ends);
        cuts.extend(ends.iter().flat_map(|&(object, start)| within.iter().map(move |cut| (object, start + cut))));
    }
    for (node, size, ends) in blocks {
        let (block, mut at) = (ssa[node], 0);
        let (to, from) = (patch.home(block.src[0]), patch.home(block.src[1]));
        // The two ends may overlap, so all is read before anything is written.
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for cut in cuts_within(&cuts, size, &ends) {
            while at < cut {
                let (ty, piece) = (integer_type((cut - at).min(8)), patch.new_reg());
                reads.push(match ssa.operand(&block, 1) {
                    Operand::Const(byte) if block.op == Op::MemFill => {
                        Inst::constant(ty.narrow(i64::from_le_bytes([byte as u8; 8])), piece)
                    }
                    _ => Inst::immediate(Op::Load, ty, from, at, piece),
                });
                writes.push(Inst { src: [to, Reg::NONE, piece], imm: at, ..Inst::new(Op::Store, ty) });
                at += i64::from(ty.bytes());
            }
        }
        patch.replace(node, reads.into_iter().chain(writes));
    }
}

/// The bytes of an object that an access touches.
#[derive(Clone, Copy)]
struct Touch {
    object: usize,
    start: i64,
    end: i64,
    node: Reg,
}

fn replace_scalars(candidates: &Candidates, patch: &mut Patch) {
    let (aliases, ssa) = (candidates.aliases, candidates.aliases.ssa);
    let touch = |location: Location| {
        let (object, start) = candidates.find(&location)?;
        Some(Touch { object, start, end: start + location.size, node: location.node })
    };
    let mut touches: Vec<Touch> = aliases.accesses.iter().flat_map(locations).filter_map(touch).collect();
    touches.sort_unstable_by_key(|touch| (touch.object, touch.start, Reverse(touch.end), touch.node));
    let mut rest = &touches[..];
    while let Some(&Touch { object, start, mut end, .. }) = rest.first() {
        // The accesses that overlap, of which the first is the longest of the earliest.
        let mut length = 1;
        while let Some(next) = rest.get(length).filter(|next| next.object == object && next.start < end) {
            end = end.max(next.end);
            length += 1;
        }
        let stretch;
        (stretch, rest) = rest.split_at(length);
        let is_whole = |touch: &Touch| (touch.start, touch.end) == (start, end);
        let is_load = |touch: &Touch| ssa[touch.node].op == Op::Load;
        let suits = |touch: &Touch| is_load(touch) || ssa[touch.node].op == Op::Store && is_whole(touch);
        if !stretch.iter().all(suits) || !is_whole(&stretch[0]) {
            continue;
        }
        let register = patch.new_reg();
        let kept = stretch.iter().find(|touch| is_whole(touch) && is_load(touch)).map(|touch| ssa[touch.node].ty);
        for touch @ &Touch { start: at, node, .. } in stretch {
            if is_whole(touch) {
                patch.replace(node, [patch.in_register(ssa, node, register, kept)]);
                continue;
            }
            let shifted =
                (at > start).then(|| Inst::immediate(Op::RShift, Ty::I64, register, (at - start) * 8, patch.new_reg()));
            let part = patch.in_register(ssa, node, shifted.map_or(register, |shift| shift.dst), None);
            patch.replace(node, shifted.into_iter().chain([part]));
        }
    }
}

/// Deletes the computations of addresses in locals that nothing uses.
fn drop_addresses(procedure: &mut Procedure, view: View) {
    let (.., mut ssa) = view.analyze(procedure, iloc_analysis::Memory::Ignored);
    let mut is_address = vec![false; ssa.value_count()];
    for value in ssa.values() {
        let node = &ssa[value];
        let is_derived =
            matches!(node.op, Op::Copy | Op::Add | Op::Sub) && node.uses().any(|input| is_address[input.index()]);
        if is_derived || matches!(node.sym.kind(), SymKind::Local(_)) {
            is_address[value.index()] = true;
            ssa.release(value);
        }
    }
    ssa.write_back(procedure, &[]);
    unmark_copies(procedure);
}

fn drop_locals(procedure: &mut Procedure) -> bool {
    let mut is_used = vec![false; procedure.locals.len()];
    for inst in procedure.insts() {
        if let SymKind::Local(index) = inst.sym.kind() {
            is_used[index] = true;
        }
    }
    let numbers = sweep(&mut procedure.locals, &is_used);
    for inst in procedure.insts_mut() {
        if let SymKind::Local(index) = inst.sym.kind() {
            inst.sym = Sym::local(numbers[index]);
        }
    }
    is_used.contains(&false)
}
