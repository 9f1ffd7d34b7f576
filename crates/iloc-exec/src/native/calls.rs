//! Calls into libraries, calls back from them, and the long jumps that cross both.

use super::link::Special;
use super::{Host, assembly, signals};
use crate::convention::{Arguments, Assignment, Location, Registers, Results, WORD, result_words};

use crate::engine::{Floor, Position, WAITING, header};
use crate::machine::{Ending, Machine};
use iloc::{Inst, Ty};
use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

/// A call that came from outside the program, and is still open.
pub struct Level {
    landing: *const usize,
    floor_below: Floor,
}

/// What `setjmp` keeps in a `jmp_buf`.
#[derive(Clone, Copy)]
#[repr(C)]
struct JumpBuffer {
    seal: u64,
    position: Position,
    stack_end: i64,
    node: i64,
    has_mask: u64,
    mask: libc::sigset_t,
}

const SEAL: u64 = u64::from_le_bytes(*b"ILOC jmp");
const _: () = assert!(size_of::<JumpBuffer>() <= 200, "the size of glibc's jmp_buf");

impl Machine<'_> {
    pub(super) fn host(&mut self) -> &mut Host {
        self.host.as_mut().expect("the program has the process")
    }

    /// Makes the current cell's call, whose target is no procedure.
    pub fn call_library(&mut self, target: i64, arguments: &[Inst], results: &[Inst]) -> Result<(), Ending> {
        let Some(host) = &self.host else {
            return Err(Ending::Fault(match self.addresses.externs.iter().position(|&address| address == target) {
                Some(index) => format!("`{}` is in a library, which this run cannot call", self.module.externs[index]),
                None => format!("call of {target}, which is not the address of a procedure"),
            }));
        };
        let mut gathered = Arguments::default();
        let special = host.specials.iter().find(|&&(address, _)| address == target).map(|&(_, special)| special);
        self.gather(arguments, &mut gathered)?;
        if let Some(special) = special {
            return self.call_special(special, gathered.registers[0], gathered.registers[1] as i32);
        }
        self.deliver_signals()?;
        let (Arguments { registers, stack, assignment }, mut returned) = (&gathered, Results::default());
        // SAFETY: the program has the process, and a crash is caught.
        self.engine.lend(|| unsafe {
            assembly::call(target, registers, stack.as_ptr(), stack.len(), assignment.floats, &mut returned);
        });
        let words = result_words(results.iter().map(|result| result.ty));
        self.results.clear();
        self.results.extend(words.map(|word| word.map_or(0, |word| returned.words[word])));
        self.return_from_library(self.results.first().copied().unwrap_or(0), results.len());
        Ok(())
    }

    fn return_from_library(&mut self, first_result: i64, results: usize) {
        (self.engine.result, self.engine.result_count) = (first_result, results as u32);
        self.engine.advance();
    }

    fn call_special(&mut self, special: Special, first: i64, second: i32) -> Result<(), Ending> {
        match special {
            Special::SetJump { saves_mask } => {
                self.set_jump(first as *mut JumpBuffer, saves_mask.unwrap_or(second != 0))
            }
            // SAFETY: the program has the process, and a crash is caught. Any bits are a `JumpBuffer`.
            Special::LongJump => self.long_jump(unsafe { (first as *const JumpBuffer).read_unaligned() }, second),
            Special::ExitAtOnce => {
                self.host().flushes = false;
                Err(Ending::Exit(first as i32))
            }
            Special::Refused(what) => Err(format!("{what} are not supported").into()),
        }
    }

    fn set_jump(&mut self, buffer: *mut JumpBuffer, saves_mask: bool) -> Result<(), Ending> {
        let position = self.engine.position();
        if !self.inst_at(position).is_some_and(|call| self.addresses.returns_twice(call.sym)) {
            return Err("`setjmp` cannot be called through a pointer".to_string().into());
        }
        let (stack_end, node) = (self.engine.stack.end, self.engine.get(header::NODE));
        // SAFETY: zeros are an empty set; the program has the process, and a crash is caught.
        unsafe {
            let mut mask = std::mem::zeroed();
            if saves_mask {
                libc::sigprocmask(libc::SIG_BLOCK, std::ptr::null(), &mut mask);
            }
            buffer.write_unaligned(JumpBuffer {
                seal: SEAL,
                position,
                stack_end,
                node,
                has_mask: saves_mask as u64,
                mask,
            });
        }
        self.return_from_library(0, 1);
        Ok(())
    }

    fn long_jump(&mut self, buffer: JumpBuffer, value: i32) -> Result<(), Ending> {
        let above = if buffer.seal == SEAL { self.engine.calls_above(buffer.position) } else { None };
        let above = above.ok_or_else(|| "`longjmp` has no `setjmp` to return to".to_string())?;
        self.abandon(0..above + 1, 1);
        self.engine.unwind_to(buffer.position);
        self.engine.stack.end = buffer.stack_end;
        self.engine.set(header::NODE, buffer.node);
        self.abandon(0..1, -1);
        self.return_from_library(if value == 0 { 1 } else { value.into() }, 1);
        if buffer.has_mask != 0 {
            // SAFETY: the mask is a whole set.
            unsafe { libc::sigprocmask(libc::SIG_SETMASK, &buffer.mask, null_mut()) };
        }
        let mut leaves_library = false;
        while self.engine.is_below_floor()
            && let Some(level) = self.host().levels.pop()
        {
            self.engine.restore_floor(level.floor_below);
            leaves_library = true;
        }
        match self.host().levels.last() {
            // SAFETY: a level is listed only while its `catch` is in progress.
            Some(level) if leaves_library => unsafe { assembly::throw(*level.landing) },
            _ => Ok(()),
        }
    }

    /// Runs the call that has just been entered from outside the program, until it returns.
    pub(super) fn run_level(&mut self) -> Result<(), Ending> {
        let (mut slot, mut result) = (0, None);
        let (landing, floor_below) = (&raw mut slot, self.engine.raise_floor());
        self.host().levels.push(Level { landing, floor_below });
        loop {
            // SAFETY: `slot` outlives the call. A long jump into this level lands here, with no result.
            unsafe { assembly::catch(landing, || result = Some(self.drive())) };
            if let Some(result) = result {
                self.host().levels.pop();
                self.engine.restore_floor(floor_below);
                return result;
            }
        }
    }

    /// Forgets the calls from outside, after a throw past them all.
    pub(super) fn drop_levels(&mut self) {
        WAITING.store(null_mut(), Relaxed);
        self.host().levels.clear();
    }

    fn call_back(&mut self, index: usize, registers: &Registers, stack: i64) -> Result<(), Ending> {
        let (procedure, mut assignment) = (&self.module.procedures[index], Assignment::default());
        let mut values: SmallVec<[i64; 8]> = SmallVec::new();
        for param in procedure.parameters() {
            values.push(match assignment.next(param) {
                Location::Register(index) => registers[index],
                Location::Stack(word) if param.ty == Ty::Block => stack + (word * WORD) as i64,
                Location::Stack(word) => self.engine.memory.load(stack + (word * WORD) as i64, Ty::I64)?,
            });
        }
        self.enter_with(index, values)?;
        if procedure.attributes.variadic {
            self.keep_unnamed_arguments(registers, stack)?;
        }
        self.run_level()
    }
}

/// Runs procedure `index` for a library or the kernel. Returns how many of its results go on the x87 stack.
pub extern "C" fn called_back(
    index: u32,
    registers: &Registers,
    stack: i64,
    results: &mut MaybeUninit<Results>,
) -> u32 {
    let results = results.write(Results::default());
    let waiting = WAITING.load(Relaxed);
    if waiting.is_null() {
        signals::postpone(registers[0] as i32, index);
        return 0;
    }
    // SAFETY: the engine that `lend` names is a field of a machine, which has no other user until the library returns.
    let machine = unsafe { &mut *waiting.byte_sub(std::mem::offset_of!(Machine, engine)).cast::<Machine>() };
    WAITING.store(null_mut(), Relaxed);
    if let Err(ending) = machine.call_back(index as usize, registers, stack) {
        super::end_run(ending);
    }
    let types = machine.module.procedures[index as usize].results.iter().copied();
    for (position, word) in result_words(types.clone()).enumerate().take(machine.engine.result_count as usize) {
        if let Some(word) = word {
            results.words[word] = if position == 0 { machine.engine.result } else { machine.results[position] };
        }
    }
    let long_doubles = types.filter(|&ty| ty == Ty::F80).count() as u32;
    WAITING.store(waiting, Relaxed);
    long_doubles
}
