//! Which registers need a place of their own in the frame, and which must start at zero.

use super::operation::Var;
use crate::engine::header;
use iloc::{Op, Procedure, Reg};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Life {
    /// Every block that reads it has written it first.
    Temporary,
    /// The entry block writes it before anything reads it.
    Initialized,
    Cleared,
}

/// The variables of a procedure: its registers, one for the value returned, the header, and then the next frame.
pub struct Variables {
    registers: u32,
    /// By register; temporaries have none.
    slots: Vec<Option<u32>>,
    /// The slots that start at zero. The parameters end where they begin.
    pub cleared: std::ops::Range<u32>,
    pub first_free_slot: u32,
}

pub enum Home {
    Slot(u32),
    Temporary,
    /// A slot of the next frame.
    Outgoing(u32),
}

impl Variables {
    /// With `keep_all`, no register is a temporary.
    pub fn new(procedure: &Procedure, keep_all: bool) -> Variables {
        let registers = procedure.reg_count as usize;
        let mut lives = vec![if keep_all { Life::Cleared } else { Life::Temporary }; registers];
        let mut written_in = vec![usize::MAX; registers];
        let mut written_on_entry = vec![false; registers];
        for (index, block) in procedure.blocks.iter().enumerate() {
            for inst in &block.insts {
                for reg in inst.uses().map(Reg::index).filter(|&reg| written_in[reg] != index) {
                    lives[reg] = lives[reg].max(if written_on_entry[reg] { Life::Initialized } else { Life::Cleared });
                }
                if inst.dst.is_some() {
                    written_in[inst.dst.index()] = index;
                    written_on_entry[inst.dst.index()] |= index == 0;
                }
            }
        }
        let mut slots = vec![None; registers];
        let mut free = header::SIZE;
        for param in procedure.parameters() {
            if param.dst.is_some() {
                slots[param.dst.index()] = Some(free);
            }
            free += 1;
        }
        let first_cleared = free;
        let [cleared_end, first_free_slot] = [Life::Cleared, Life::Initialized].map(|wanted| {
            for (slot, _) in slots.iter_mut().zip(&lives).filter(|(slot, life)| slot.is_none() && **life == wanted) {
                *slot = Some(free);
                free += 1;
            }
            free
        });
        Variables { registers: procedure.reg_count, slots, cleared: first_cleared..cleared_end, first_free_slot }
    }

    pub fn register(&self, reg: Reg) -> Option<Var> {
        assert!(reg.is_none() || reg.0 < self.registers, "a register past the procedure's count");
        reg.is_some().then_some(Var(reg.0))
    }

    pub fn returned(&self) -> Var {
        Var(self.registers)
    }

    pub fn header(&self, slot: u32) -> Var {
        Var(self.registers + 1 + slot)
    }

    pub fn outgoing(&self, slot: u32) -> Var {
        self.header(header::SIZE + slot)
    }

    /// How many there are, short of the next frame.
    pub fn own_count(&self) -> usize {
        self.outgoing(0).index()
    }

    pub fn home(&self, var: Var) -> Home {
        match var.0.checked_sub(self.header(0).0) {
            Some(slot) if slot < header::SIZE => Home::Slot(slot),
            Some(slot) => Home::Outgoing(slot - header::SIZE),
            None => self.slots.get(var.index()).copied().flatten().map_or(Home::Temporary, Home::Slot),
        }
    }

    pub fn is_temporary(&self, var: Var) -> bool {
        matches!(self.home(var), Home::Temporary)
    }

    /// Whether `op` would overwrite a parameter, which the caller has already put in place.
    pub fn is_overridden(&self, op: Op, reg: Reg) -> bool {
        matches!(op, Op::FramePointer | Op::StackPointer)
            && self.slots.get(reg.index()).copied().flatten().is_some_and(|slot| slot < self.cleared.start)
    }

    pub fn into_slots(self) -> Vec<Option<u32>> {
        self.slots
    }
}
