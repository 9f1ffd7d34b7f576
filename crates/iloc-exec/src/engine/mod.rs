//! The engine: threaded code over a stack of register frames.
//!
//! A [`Cell`] holds a function, specialized for one operation and the forms of its operands, that ends by calling the
//! next cell's. The compiler turns those calls into jumps. The count is a *fuel* that falls wherever straight-line
//! code ends; when it runs out, and for anything rare, the chain returns with a [`Stop`].
//!
//! Only this module follows cells and reads frames unchecked. It relies on the decoder for three things: slots lie
//! below the code's `extent`, a cell's targets and successor are cells of the same code, and only the engine writes
//! the header's links.

#![allow(unsafe_code)]

mod cell;
mod handlers;

pub use cell::{Address, Cell, Operand, reads_double, writes_double};

use crate::decode::Code;
use crate::memory::Memory;
use crate::profiler::Counter;
use crate::region::Region;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// The slots that open every frame. The parameters follow.
pub mod header {
    /// The cell that made the call.
    pub(super) const CALL: u32 = 0;
    pub(super) const CALLER: u32 = 1;
    pub(super) const PROCEDURE: u32 = 2;
    pub(super) const CALLERS_STACK: u32 = 3;
    /// The profiler's node.
    pub const NODE: u32 = 4;
    /// The address of the locals.
    pub const LOCALS: u32 = 5;
    /// The address of a `va_list` for the unnamed arguments, or Carr's frame pointer.
    pub const EXTRA: u32 = 6;
    pub const ZERO: u32 = 7;
    pub const SIZE: u32 = 8;
}

/// How many slots after the parameters every call clears.
pub const QUICKLY_CLEARED: u32 = 8;
/// What each call takes of the program's stack besides its locals, so that the stack's size limits the depth.
pub const CALL_BYTES: i64 = 32;
/// Address space for frames; only what is used becomes memory.
pub const FRAMES_BYTES: usize = 512 << 20;

/// The engine, for as long as it waits for a library.
pub static WAITING: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());
/// A bit for each signal whose handler must run before the next call of a library.
pub static POSTPONED: AtomicU64 = AtomicU64::new(0);

/// Why threaded code returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Stop {
    /// The fuel has run out, or a signal waits. The current cell has not run.
    OutOfFuel,
    /// The current cell, which has not run, calls procedure [`Engine::detail`], which has no code yet.
    Undecoded,
    /// The profiler must find where step [`Engine::detail`] leads. The current cell has not run.
    Unfollowed,
    /// The current cell is rare operation [`Engine::detail`] of its code.
    Rare,
    /// The frame at the floor has returned.
    Returned,
    DivisionByZero,
    StackOverflow,
    /// Flat memory refused address [`Engine::detail`].
    Refused,
}

/// What a call needs to know of its callee.
#[derive(Clone, Copy)]
struct Entry {
    /// Null until it is decoded.
    first: *const Cell,
    calls: u64,
    stack_bytes: i64,
    stack_mask: i64,
    extent: u32,
    first_cleared: u32,
    first_node: u32,
}

/// A frame, and the cell that it is at.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    frame: *mut i64,
    cell: *const Cell,
}

pub struct Engine<'a> {
    at: Position,
    /// The frame whose return ends [`Engine::resume`].
    floor: *mut i64,
    pub fuel: i64,
    /// The first result of the latest return, and how many there were.
    pub result: i64,
    pub result_count: u32,
    pub detail: i64,
    /// The part of the program's stack that is free.
    pub stack: Range<i64>,
    pub memory: Memory,
    pub counters: Vec<Counter>,
    entries: Vec<Entry>,
    codes: Vec<Option<Box<Code<'a>>>>,
    frames: Region,
    /// The bounds of `frames`. The first frame is a root that belongs to no procedure.
    root: *mut i64,
    frames_end: *mut i64,
}

/// What [`Engine::restore_floor`] takes.
#[derive(Clone, Copy)]
pub struct Floor(*mut i64);

impl<'a> Engine<'a> {
    pub fn new(procedures: usize, frames: Region, memory: Memory, stack: Range<i64>) -> Self {
        let (root, cell) = (frames.start().cast::<i64>(), std::ptr::null());
        let undecoded =
            Entry { first: cell, calls: 0, stack_bytes: 0, stack_mask: 0, extent: 0, first_cleared: 0, first_node: 0 };
        Engine {
            at: Position { frame: root, cell },
            floor: root,
            fuel: 0,
            result: 0,
            result_count: 0,
            detail: 0,
            stack,
            memory,
            counters: Vec::new(),
            entries: vec![undecoded; procedures],
            codes: std::iter::repeat_with(|| None).take(procedures).collect(),
            root,
            frames_end: root.wrapping_byte_add(frames.size()),
            frames,
        }
    }

    /// Gives back what can serve another run.
    pub fn dismantle(self) -> (Region, Memory) {
        (self.frames, self.memory)
    }

    pub fn is_decoded(&self, procedure: usize) -> bool {
        self.codes[procedure].is_some()
    }

    pub fn install(&mut self, procedure: usize, code: Code<'a>, first_node: u32) {
        assert!(!self.is_decoded(procedure), "frames may point into the old code");
        let code = self.codes[procedure].insert(Box::new(code));
        self.entries[procedure] = Entry {
            first: code.cells.as_ptr(),
            calls: 0,
            stack_bytes: code.locals_size + CALL_BYTES,
            stack_mask: -code.locals_align,
            extent: code.extent,
            first_cleared: code.first_cleared,
            first_node,
        };
    }

    /// How often the procedure has been entered.
    pub fn calls(&self, procedure: usize) -> u64 {
        self.entries[procedure].calls
    }

    /// Runs from the current cell.
    #[inline]
    pub fn resume(&mut self) -> Stop {
        assert!(self.at.frame != self.root, "no procedure is running");
        handlers::run(self)
    }

    /// Runs library code, which may call back.
    #[inline(always)]
    pub fn lend<T>(&mut self, library: impl FnOnce() -> T) -> T {
        WAITING.store(std::ptr::from_mut(self).cast(), Relaxed);
        let result = library();
        WAITING.store(std::ptr::null_mut(), Relaxed);
        result
    }

    /// Moves past the rare cell at which the engine stopped.
    #[inline]
    pub fn advance(&mut self) {
        self.at.cell = self.at.cell.wrapping_add(1);
    }

    #[inline]
    pub fn position(&self) -> Position {
        self.at
    }

    #[inline]
    fn word(&self, frame: *mut i64, slot: u32) -> *mut i64 {
        let word = frame.wrapping_add(slot as usize);
        assert!((self.root..self.frames_end).contains(&word));
        word
    }

    #[inline]
    pub fn get_at(&self, position: Position, slot: u32) -> i64 {
        // SAFETY: `word` checks that it lies in the mapping.
        unsafe { *self.word(position.frame, slot) }
    }

    #[inline]
    pub fn get(&self, slot: u32) -> i64 {
        self.get_at(self.at, slot)
    }

    #[inline]
    pub fn set(&mut self, slot: u32, value: i64) {
        assert!(slot >= header::NODE);
        // SAFETY: `word` checks that it lies in the mapping.
        unsafe { *self.word(self.at.frame, slot) = value }
    }

    #[inline]
    pub fn procedure_at(&self, position: Position) -> usize {
        self.get_at(position, header::PROCEDURE) as usize
    }

    #[inline]
    fn code_at(&self, position: Position) -> &Code<'a> {
        self.codes[self.procedure_at(position)].as_deref().expect("a running procedure has code")
    }

    /// The code of the running procedure.
    #[inline]
    pub fn code(&self) -> &Code<'a> {
        self.code_at(self.at)
    }

    /// Where the cell at `position` came from; `None` if it is not in its frame's code.
    pub fn origin(&self, position: Position) -> Option<crate::decode::Origin> {
        let code = self.code_at(position);
        code.origins.get(position.cell.addr().wrapping_sub(code.cells.as_ptr().addr()) / size_of::<Cell>()).copied()
    }

    /// The open calls, from the innermost.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        let is_open = |position: &Position| position.frame != self.root;
        std::iter::successors(Some(self.at).filter(is_open), move |&callee| {
            let [frame, cell] = [header::CALLER, header::CALL].map(|slot| self.get_at(callee, slot));
            Some(Position { frame: frame as *mut i64, cell: cell as *const Cell }).filter(is_open)
        })
    }

    /// How many open calls lie above the frame of `position`, if that is still open.
    pub fn calls_above(&self, position: Position) -> Option<usize> {
        let above = self.positions().position(|open| open.frame == position.frame)?;
        self.origin(position).map(|_| above)
    }

    /// Drops the calls above `position`, and goes on from there.
    pub fn unwind_to(&mut self, position: Position) {
        assert!(self.calls_above(position).is_some());
        self.at = position;
    }

    /// Drops every call.
    pub fn unwind_all(&mut self) {
        (self.at.frame, self.floor) = (self.root, self.root);
    }

    /// Enters a decoded procedure from the current cell, with the frame that starts at `slot` of the current one.
    #[inline]
    #[must_use = "false means that the stack is full"]
    pub fn enter(&mut self, procedure: usize, slot: u32) -> bool {
        assert!(self.is_decoded(procedure) && slot >= header::SIZE);
        self.push_frame(self.at, procedure, slot).map(|entered| self.at = entered).is_some()
    }

    /// The first slot that the running procedure has no use for.
    pub fn first_unused_slot(&self) -> u32 {
        if self.at.frame == self.root { header::SIZE } else { self.code().extent }
    }

    /// Makes the current frame's return stop the engine. Returns the floor until now.
    pub fn raise_floor(&mut self) -> Floor {
        Floor(std::mem::replace(&mut self.floor, self.at.frame))
    }

    pub fn restore_floor(&mut self, floor: Floor) {
        self.floor = floor.0;
    }

    /// Whether the current frame lies below the floor.
    pub fn is_below_floor(&self) -> bool {
        self.at.frame < self.floor
    }

    #[inline(always)]
    fn push_frame(&mut self, from: Position, procedure: usize, slot: u32) -> Option<Position> {
        let entry = &mut self.entries[procedure];
        let frame = from.frame.wrapping_add(slot as usize);
        let locals = (self.stack.end - entry.stack_bytes) & entry.stack_mask;
        if locals < self.stack.start || frame.wrapping_add(entry.extent as usize) > self.frames_end {
            return None;
        }
        entry.calls += 1;
        // SAFETY: the header and the cleared slots lie below `extent`, which has just been found to fit.
        unsafe {
            let set = |slot: u32, value: i64| *frame.add(slot as usize) = value;
            set(header::CALL, from.cell as i64);
            set(header::CALLER, from.frame as i64);
            set(header::PROCEDURE, procedure as i64);
            set(header::CALLERS_STACK, self.stack.end);
            set(header::NODE, entry.first_node as i64);
            set(header::LOCALS, locals);
            set(header::ZERO, 0);
            frame.add(entry.first_cleared as usize).write_bytes(0, QUICKLY_CLEARED as usize);
        }
        self.stack.end = locals;
        Some(Position { frame, cell: entry.first })
    }
}
