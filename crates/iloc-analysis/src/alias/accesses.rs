//! The operations that touch memory, or that a trap must not be moved above.

use super::{Aliases, Location, Owner, Place};
use crate::Dominators;
use iloc::runtime::VA_LIST_BYTES;
use iloc::{BlockId, Class, Effect, Effects, Flags, Op, Reg, Scope, Ty};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub node: Reg,
    pub read: Option<Location>,
    pub written: Option<Location>,
    /// A load, store, copy or fill that is not volatile, and so does no more than its locations say.
    pub is_plain: bool,
    pub is_call: bool,
    /// It may do input or output, or not return.
    pub is_barrier: bool,
}

impl Aliases<'_> {
    /// Where the accesses of `block` are in [`Aliases::accesses`].
    #[inline]
    pub fn span(&self, block: BlockId) -> Range<usize> {
        self.spans[block.index()].clone()
    }

    pub(super) fn find_accesses(&mut self, dominators: &Dominators) {
        for &block in dominators.preorder() {
            let start = self.accesses.len();
            for node in self.ssa.insts_of(block) {
                let access = self.examine(node);
                self.accesses.extend(access);
            }
            self.spans[block.index()] = start..self.accesses.len();
        }
        let opening = self.accesses[self.span(BlockId::ENTRY)].iter().filter(|access| access.is_plain);
        let ends = opening.filter_map(|access| {
            let location = access.read.or(access.written)?;
            location
                .place
                .filter(|place| place.base == Place::ABSOLUTE)
                .map(|place| place.offset.saturating_add(location.size))
        });
        self.proven_extent = ends.max().unwrap_or(0);
    }

    /// Looks at an access again, after [`Places::equate`](super::Places::equate).
    pub fn refresh(&mut self, index: usize) {
        if let Some(access) = self.examine(self.accesses[index].node) {
            self.accesses[index] = access;
        }
    }

    fn locate(&mut self, node: Reg, addends: [Reg; 2], immediate: i64, size: i64) -> Location {
        let place = self.places.address(addends, immediate);
        Location { place, size, owner: self.owners.of(addends, node), class: Class::ANY, node }
    }

    fn somewhere(node: Reg, owner: Owner) -> Location {
        Location { place: None, size: Location::UNBOUNDED, owner, class: Class::ANY, node }
    }

    fn examine(&mut self, node: Reg) -> Option<Access> {
        let inst = Some(self.ssa[node]).filter(|inst| inst.effect() >= Effect::Reads && !inst.op.is_terminator())?;
        let ([a, b, _], size) = (inst.src, inst.ty.bytes().into());
        let mut access = Access { node, read: None, written: None, is_plain: false, is_call: false, is_barrier: true };
        match inst.op {
            Op::Load | Op::Store => {
                let location = Some(Location { class: inst.class(), ..self.locate(node, [a, b], inst.imm, size) });
                *(if inst.op == Op::Load { &mut access.read } else { &mut access.written }) = location;
                access.is_plain = !inst.flags.has(Flags::VOLATILE);
            }
            Op::MemCopy | Op::MemFill => {
                let length =
                    self.ssa.operand(&inst, 2).constant().filter(|length| (0..Location::UNBOUNDED).contains(length));
                let mut at =
                    |address| self.locate(node, [address, Reg::NONE], 0, length.unwrap_or(Location::UNBOUNDED));
                (access.written, access.read) = (Some(at(a)), (inst.op == Op::MemCopy).then(|| at(b)));
                access.is_plain = true;
            }
            Op::Output => access.read = Some(self.locate(node, [a, Reg::NONE], inst.imm, size)),
            Op::WriteString => access.read = Some(Self::somewhere(node, self.owners.of([a, Reg::NONE], node))),
            Op::ReadInto => access.written = Some(self.locate(node, [a, Reg::NONE], 0, Ty::I32.bytes().into())),
            Op::VaStart => access.written = Some(self.locate(node, [a, Reg::NONE], 0, VA_LIST_BYTES)),
            Op::StackRestore => access.written = Some(Self::somewhere(node, Owner::Any)),
            Op::Arg => return self.argument(node),
            Op::Call => {
                access.is_call = true;
                access.is_barrier = !self.callees.get(inst.sym).is_some_and(|effects| effects.quiet);
            }
            Op::Phi | Op::Alloca | Op::StackSave => return None,
            op if op.receives() => return None,
            _ => {}
        }
        access.is_barrier &= !access.is_plain;
        Some(access)
    }

    /// What the callee does through an argument, where its other effects do not cover that.
    fn argument(&self, node: Reg) -> Option<Access> {
        let argument = &self.ssa[node];
        let is_number = [Ty::I32, Ty::U32].into_iter().any(|ty| self.ssa.fits(self.ssa.resolve(argument.src[0]), ty));
        if argument.ty.bytes() < 8 || argument.ty.is_float() || is_number {
            return None;
        }
        let call = (node.0..).map(|next| &self.ssa[Reg(next)]).find(|next| next.op != Op::Arg)?;
        let owner = self.owners.of([argument.src[0], Reg::NONE], node);
        let is_lent = argument.flags.has(Flags::BORROWED) && matches!(owner, Owner::Object(_));
        let effects = self.callees.get(call.sym);
        let goes_through = |regions: fn(&Effects) -> &[_]| {
            is_lent
                || effects.is_some_and(|effects| regions(effects).iter().any(|&(scope, _)| scope == Scope::Arguments))
        };
        let is_copied = argument.ty == Ty::Block;
        let is_read = is_copied || goes_through(|effects| &effects.reads);
        let is_written = !is_copied && !argument.flags.has(Flags::READ_ONLY) && goes_through(|effects| &effects.writes);
        let [read, written] = [is_read, is_written].map(|is| is.then_some(Self::somewhere(node, owner)));
        (is_read || is_written).then_some(Access {
            node,
            read,
            written,
            is_plain: false,
            is_call: false,
            is_barrier: false,
        })
    }
}
