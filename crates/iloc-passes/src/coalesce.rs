//! Copy coalescing.
//!
//! Source: Chaitin et al., "Register Allocation via Coloring" (1981).
//!
//! Give each web of definitions and uses its own register. Two registers interfere if one is written while the other
//! is live, unless by a copy of it. Merge the ends of each copy that do not interfere, the busiest first, and
//! delete the copy. Merging overstates interference, so build the graph again until nothing more merges.

use crate::{View, unmark_copies};
use iloc::{BlockId, Flags, Inst, Name, Op, Procedure, Reg, RegMap};
use iloc_analysis::{Cfg, Frequencies, Lists, Loops, Memory, UnionFind, live_out};
use std::cmp::Reverse;

/// A round may merge only one of several copies of a value, so there could be as many rounds as copies.
const MOST_ROUNDS: usize = 64;
/// A register that is written while more of its family than this are live is not merged, or the pairs that interfere
/// would grow with the square of the procedure.
const MOST_LIVE_RELATIVES: usize = 256;

pub fn run(procedure: &mut Procedure, view: View) -> bool {
    if !procedure.insts().any(|inst| inst.op == Op::Copy) {
        return false;
    }
    let (cfg, dominators, ssa) = view.analyze(procedure, Memory::Ignored);
    ssa.rename_to_webs(procedure, &ssa.webs().root);
    let loops = Loops::new(&cfg, &dominators);
    let frequencies = procedure.attributes.calls.map(|_| Frequencies::new(procedure, &cfg, &loops));
    // The bits of a positive float rise with it.
    let heat = |block| frequencies.as_ref().map_or(loops.depth(block), |known| (known.block(block) as f32).to_bits());
    coalesce(procedure, &cfg, heat, |_| true);
    true
}

/// Coalesces the copies that a pass has added and marked [`Flags::FREE`], and unmarks those that must stay.
pub fn marked_copies(procedure: &mut Procedure) {
    if procedure.insts().any(|inst| inst.op == Op::Copy && inst.flags.has(Flags::FREE)) {
        coalesce(procedure, &Cfg::new(procedure), |_| 0, |copy| copy.flags.has(Flags::FREE));
        unmark_copies(procedure);
    }
}

fn coalesce(procedure: &mut Procedure, cfg: &Cfg, heat: impl Fn(BlockId) -> u32, chosen: impl Fn(&Inst) -> bool) {
    // Calls read Carr's stack pointer without naming it.
    let pinned = procedure.blocks[0].insts.iter().find(|inst| inst.op == Op::StackPointer).map(|inst| inst.dst);
    for _ in 0..MOST_ROUNDS {
        let mut copies: Vec<(Reverse<u32>, Reg, Reg)> = Vec::with_capacity(64);
        for &block in cfg.order() {
            let found = procedure[block].insts.iter().filter(|inst| inst.op == Op::Copy && chosen(inst));
            let free = found.filter(|copy| pinned != Some(copy.src[0]) && pinned != Some(copy.dst));
            copies.extend(free.map(|copy| (Reverse(heat(block)), copy.src[0], copy.dst)));
        }
        if copies.is_empty() {
            return;
        }
        copies.sort_by_key(|&(heat, ..)| heat);
        let related = Related::new(procedure, copies.iter().map(|&(_, from, to)| (from, to)));
        let Interference { neighbours, at_copies, is_crowded } = related.interference(procedure, cfg);
        let mut classes = Classes::new(neighbours);
        let dense = |reg: Reg| related.dense[reg];
        let ends = copies.iter().map(|&(_, from, to)| (dense(from), dense(to)));
        let known = ends.filter(|(from, to)| !is_crowded[from.index()] && !is_crowded[to.index()]);
        let merged = known.filter(|&(from, to)| classes.merge(from, to)).count();
        if merged == 0 {
            return;
        }
        let roots = classes.sets.into_roots();
        // Only interference that arose at a copy can have gone: the copy has, or it now copies the other register.
        let root = |reg: Reg| roots[reg.index()];
        let may_improve =
            at_copies.iter().any(|&[from, to, other]| root(from) == root(to) || root(from) == root(other));
        let mut renamed = RegMap::from_entries((0..procedure.reg_count).map(Reg), Reg::NONE);
        related.registers.iter().zip(&roots).for_each(|(&reg, root)| renamed[reg] = related.registers[root.index()]);
        let renamed = |reg: Reg| renamed[reg];
        for block in &mut procedure.blocks {
            block.insts.retain_mut(|inst| {
                let ([a, b, c], dst) = (inst.src, inst.dst);
                (inst.src, inst.dst) = ([renamed(a), renamed(b), renamed(c)], renamed(dst));
                inst.op != Op::Copy || inst.src[0] != inst.dst
            });
        }
        if !procedure.reg_names.is_empty() {
            keep_best_names(procedure, related.registers.iter().map(|&reg| (reg, renamed(reg))));
        }
        if !may_improve {
            return;
        }
    }
}

/// A merged register takes the name that a person gave one of its parts, or else the lowest number.
fn keep_best_names(procedure: &mut Procedure, merges: impl Iterator<Item = (Reg, Reg)>) {
    let preference = |name: &Name| match *name {
        Name::Spelled(index) => (0, index),
        Name::Numbered(number) => (1, number),
        Name::Anonymous => (2, 0),
    };
    procedure.reg_names.resize(procedure.reg_count as usize, Name::Anonymous);
    for (part, whole) in merges {
        procedure.reg_names[whole.index()] =
            std::cmp::min_by_key(procedure.reg_name(whole), procedure.reg_name(part), preference);
    }
}

/// Among the dense registers of [`Related`].
struct Interference {
    /// By register, those that it interferes with.
    neighbours: Lists<Reg>,
    /// For each pair found at a copy: the copy's two ends, and the other register.
    at_copies: Vec<[Reg; 3]>,
    /// By register, whether it has too many neighbours to list.
    is_crowded: Vec<bool>,
}

/// The registers that copies mention, numbered densely. Only two that a chain of copies joins could ever merge, so
/// only interference within such a *family* is recorded.
struct Related {
    dense: RegMap<Reg>,
    registers: Vec<Reg>,
    family: Vec<Reg>,
}

impl Related {
    fn new(procedure: &Procedure, copies: impl ExactSizeIterator<Item = (Reg, Reg)>) -> Related {
        let mut dense = RegMap::new(procedure.reg_count as usize, Reg::NONE);
        let mut registers = Vec::with_capacity(copies.len() * 2);
        let mut families = UnionFind::new(copies.len() * 2);
        for (from, to) in copies {
            for reg in [from, to] {
                if dense[reg].is_none() {
                    dense[reg] = Reg::new(registers.len());
                    registers.push(reg);
                }
            }
            families.union(dense[from], dense[to]);
        }
        Related { dense, registers, family: families.into_roots() }
    }

    #[inline]
    fn dense_of(&self, reg: Reg) -> Option<Reg> {
        Some(self.dense[reg]).filter(|dense| dense.is_some())
    }

    fn interference(&self, procedure: &Procedure, cfg: &Cfg) -> Interference {
        let live_out = live_out(procedure, cfg, |reg| self.dense[reg].is_some());
        let mut live = LiveSet::new(&self.family[..self.registers.len()]);
        let (mut at_copies, mut is_crowded) = (Vec::new(), vec![false; self.registers.len()]);
        let mut pairs = Vec::with_capacity(self.registers.len() * 2);
        for &block in cfg.order() {
            // Interference arises only at a write, so nothing above the first one matters.
            let insts = &procedure[block].insts;
            let Some(first) = insts.iter().position(|inst| self.dense[inst.dst].is_some()) else { continue };
            live.clear();
            live_out.of(block.index()).iter().for_each(|&reg| live.insert(self.dense[reg]));
            for inst in insts[first..].iter().rev() {
                if let Some(written) = self.dense_of(inst.dst) {
                    live.remove(written);
                    let source = if inst.op == Op::Copy { self.dense[inst.src[0]] } else { Reg::NONE };
                    let mut relatives = live.relatives(written);
                    if relatives.len() > MOST_LIVE_RELATIVES {
                        (is_crowded[written.index()], relatives) = (true, &[]);
                    }
                    for &other in relatives.iter().filter(|&&other| other != source) {
                        pairs.extend([(written.0, other), (other.0, written)]);
                        at_copies.extend(source.is_some().then_some([source, written, other]));
                    }
                }
                inst.src.into_iter().filter_map(|reg| self.dense_of(reg)).for_each(|read| live.insert(read));
            }
        }
        Interference { neighbours: Lists::group(self.registers.len(), &pairs), at_copies, is_crowded }
    }
}

/// The live members of each family.
struct LiveSet<'a> {
    family: &'a [Reg],
    /// By family, its stretch of `members`.
    start: Vec<u32>,
    end: Vec<u32>,
    members: Vec<Reg>,
    place: Vec<u32>,
    touched: Vec<Reg>,
}

impl<'a> LiveSet<'a> {
    fn new(family: &'a [Reg]) -> LiveSet<'a> {
        let mut start = vec![0; family.len()];
        family.iter().for_each(|root| start[root.index()] += 1);
        let mut total = 0;
        start.iter_mut().for_each(|size| (*size, total) = (total, total + *size));
        let (members, place) = (vec![Reg::NONE; family.len()], vec![0; family.len()]);
        LiveSet { family, end: start.clone(), start, members, place, touched: Vec::with_capacity(64) }
    }

    fn clear(&mut self) {
        self.touched.drain(..).for_each(|family| self.end[family.index()] = self.start[family.index()]);
    }

    fn relatives(&self, reg: Reg) -> &[Reg] {
        let family = self.family[reg.index()].index();
        &self.members[self.start[family] as usize..self.end[family] as usize]
    }

    fn contains(&self, reg: Reg) -> bool {
        let place = self.place[reg.index()];
        place < self.end[self.family[reg.index()].index()] && self.members[place as usize] == reg
    }

    fn insert(&mut self, reg: Reg) {
        if !self.contains(reg) {
            let family = self.family[reg.index()];
            let end = &mut self.end[family.index()];
            (self.members[*end as usize], self.place[reg.index()]) = (reg, *end);
            *end += 1;
            self.touched.push(family);
        }
    }

    fn remove(&mut self, reg: Reg) {
        if self.contains(reg) {
            let end = &mut self.end[self.family[reg.index()].index()];
            *end -= 1;
            let (last, place) = (self.members[*end as usize], self.place[reg.index()]);
            (self.members[place as usize], self.place[last.index()]) = (last, place);
        }
    }
}

/// The registers merged so far.
struct Classes {
    interference: Lists<Reg>,
    sets: UnionFind,
    /// Links each class's members in a ring.
    next: Vec<Reg>,
    /// By root, what it costs to look through the class's interferences.
    weight: Vec<usize>,
}

impl Classes {
    fn new(interference: Lists<Reg>) -> Classes {
        let count = interference.key_count();
        let weight = (0..count).map(|reg| 1 + interference.of(reg).len()).collect();
        Classes { interference, sets: UnionFind::new(count), next: (0..count).map(Reg::new).collect(), weight }
    }

    /// Merges two classes unless they interfere. Returns whether they are now one.
    fn merge(&mut self, a: Reg, b: Reg) -> bool {
        let (a, b) = (self.sets.find(a), self.sets.find(b));
        if a == b {
            return true;
        }
        let (light, heavy) = if self.weight[a.index()] < self.weight[b.index()] { (a, b) } else { (b, a) };
        let members =
            std::iter::successors(Some(light), |member| Some(self.next[member.index()]).filter(|&next| next != light));
        if members.flat_map(|member| self.interference.of(member.index())).any(|&other| self.sets.find(other) == heavy)
        {
            return false;
        }
        self.next.swap(a.index(), b.index());
        self.weight[self.sets.union(a, b).index()] = self.weight[a.index()] + self.weight[b.index()];
        true
    }
}
