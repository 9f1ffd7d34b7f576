//! A run in progress: it restarts the [`Engine`] after each stop, keeps the count, and reports the outcome.

use crate::console::Console;
use crate::decode::{self, Context, Place};
use crate::engine::{Engine, FRAMES_BYTES, Position, Stop, header};
use crate::layout::{Addresses, STACK_BYTES};
use crate::native::{Host, keeping_errno};
use crate::observe::{Lines, Observer};
use crate::profiler::Recorder;
use crate::{End, Fault, Location, Options, Outcome};
use iloc::machine::MAX_CALL_DEPTH;
use iloc::{Dialect, Inst, Module, Procedure};
use std::ops::Range;

/// The most operations between two stops. It bounds the wait for a signal's handler.
const FUEL: u64 = 4096;
/// How many open calls a fault lists.
const LISTED_CALLS: usize = 8;

/// Why a run is over.
#[derive(Debug)]
pub enum Ending {
    Exit(i32),
    /// Every call is closed, and the program exits with status 0.
    Halt,
    /// Nobody reads the output any more.
    ClosedPipe,
    Fault(String),
    Limit,
}

impl From<String> for Ending {
    fn from(cause: String) -> Ending {
        Ending::Fault(cause)
    }
}

pub struct Machine<'a> {
    pub module: &'a Module,
    pub engine: Engine<'a>,
    pub addresses: Addresses,
    pub console: Console<'a>,
    pub observer: Option<Observer>,
    /// Present if the program has the process and its libraries.
    pub host: Option<Host>,
    /// The latest results, if there were several.
    pub results: Vec<i64>,
    /// The whole of the program's stack, and what is left of Carr's heap.
    pub stack: Range<i64>,
    pub heap: Range<i64>,
    /// If it profiles, by procedure.
    recorders: Option<Vec<Option<Box<Recorder<'a>>>>>,
    /// The count once the engine's fuel is spent.
    granted: u64,
    max_steps: u64,
}

impl<'a> Machine<'a> {
    pub fn new(
        module: &'a Module,
        engine: Engine<'a>,
        addresses: Addresses,
        console: Console<'a>,
        options: &Options,
    ) -> Self {
        Machine {
            module,
            stack: engine.stack.clone(),
            engine,
            addresses,
            console,
            observer: (options.check || options.trace.is_some()).then(|| Observer::new(options)),
            host: None,
            // Growing it after a library's call might disturb `errno`.
            results: Vec::with_capacity(8),
            heap: 0..0,
            recorders: options.profile.then(|| module.procedures.iter().map(|_| None).collect()),
            granted: 0,
            max_steps: options.max_steps,
        }
    }

    pub fn main(&self) -> Result<usize, Ending> {
        Ok(self.module.find("main").ok_or_else(|| "there is no procedure called main".to_string())?)
    }

    /// Runs a program that has no host.
    pub fn run_main(&mut self, frame_pointer: i64) -> Ending {
        let mut attempt = || {
            self.enter_with(self.main()?, [])?;
            self.engine.set(header::EXTRA, frame_pointer);
            self.engine.raise_floor();
            self.drive()?;
            Ok(Ending::Exit(if self.module.dialect == Dialect::Native { self.engine.result as i32 } else { 0 }))
        };
        attempt().unwrap_or_else(|ending| ending)
    }

    /// Runs until the frame at the engine's floor returns.
    pub fn drive(&mut self) -> Result<(), Ending> {
        loop {
            let stop = self.engine.resume();
            let detail = self.engine.detail;
            if self.engine.fuel < 0 {
                self.refuel()?;
            }
            match stop {
                Stop::Rare => self.execute(self.engine.code().rare[detail as usize])?,
                Stop::OutOfFuel => self.deliver_signals()?,
                Stop::Returned => return Ok(()),
                Stop::Undecoded => self.decode(detail as usize),
                Stop::Unfollowed => {
                    let procedure = self.engine.procedure_at(self.engine.position());
                    let recorder = self.recorders.as_mut().and_then(|recorders| recorders[procedure].as_mut());
                    let recorder = recorder.expect("only profiling code takes steps");
                    let node = keeping_errno(|| recorder.follow(detail as usize, &mut self.engine.counters));
                    self.engine.set(header::NODE, node.into());
                }
                Stop::StackOverflow => return Err(self.stack_overflow()),
                Stop::DivisionByZero => return Err(self.trap("division by zero".into())),
                Stop::Refused => {
                    let size = self.inst_at(self.engine.position()).map_or(1, |inst| inst.ty.bytes());
                    return Err(self.trap(self.engine.memory.flat.refusal(detail, size as usize)));
                }
            }
        }
    }

    fn operations(&self) -> u64 {
        self.granted.wrapping_sub(self.engine.fuel as u64)
    }

    #[cold]
    fn refuel(&mut self) -> Result<(), Ending> {
        let operations = self.operations();
        let fuel = self.max_steps.checked_sub(operations).ok_or(Ending::Limit)?.min(FUEL);
        (self.granted, self.engine.fuel) = (operations + fuel, fuel as i64);
        Ok(())
    }

    /// A fault in the middle of straight-line code, which has not been counted yet.
    pub fn trap(&mut self, cause: String) -> Ending {
        let origin = self.engine.positions().next().and_then(|position| self.engine.origin(position));
        self.engine.fuel -= origin.map_or(0, |origin| origin.uncharged.into());
        Ending::Fault(cause)
    }

    pub fn stack_overflow(&self) -> Ending {
        let [locals, registers] = [STACK_BYTES, FRAMES_BYTES].map(|bytes| bytes >> 20);
        let cause = format!(
            "stack overflow (past {MAX_CALL_DEPTH} calls, {locals} MB of locals or {registers} MB of registers)"
        );
        Ending::Fault(cause)
    }

    #[cold]
    fn decode(&mut self, index: usize) {
        keeping_errno(|| {
            let (module, real_memory) = (self.module, self.engine.memory.is_real());
            let context =
                Context { module, addresses: &self.addresses, real_memory, observes: self.observer.is_some() };
            let procedure = &module.procedures[index];
            let recorder = self.recorders.as_mut().map(|all| all[index].insert(Box::new(Recorder::new(procedure))));
            let code = decode::decode(&context, procedure, recorder.as_ref().map(|recorder| &recorder.unfolding));
            let first_node = recorder.map_or(0, |recorder| recorder.counter_of(0, &mut self.engine.counters));
            self.engine.install(index, code, first_node);
        })
    }

    /// Opens a call, whose frame starts at `slot` of the current one.
    #[inline]
    pub fn enter(&mut self, procedure: usize, slot: u32) -> Result<(), Ending> {
        if !self.engine.is_decoded(procedure) {
            self.decode(procedure);
        }
        if self.engine.enter(procedure, slot) { Ok(()) } else { Err(self.stack_overflow()) }
    }

    /// Opens a call that no instruction makes.
    pub fn enter_with(&mut self, procedure: usize, values: impl IntoIterator<Item = i64>) -> Result<(), Ending> {
        self.enter(procedure, self.engine.first_unused_slot())?;
        let mut values = values.into_iter();
        for (slot, param) in (header::SIZE..).zip(self.module.procedures[procedure].parameters()) {
            self.engine.set(slot, param.ty.narrow(values.next().unwrap_or(0)));
        }
        Ok(())
    }

    pub fn procedure_at(&self, position: Position) -> &'a Procedure {
        &self.module.procedures[self.engine.procedure_at(position)]
    }

    pub fn place_at(&self, position: Position) -> Option<Place> {
        self.engine.origin(position).map(|origin| origin.place)
    }

    pub fn inst_at(&self, position: Position) -> Option<&'a Inst> {
        self.place_at(position).map(|place| &self.procedure_at(position)[place.block].insts[place.index as usize])
    }

    /// Adds what a copy or fill pays for its length. The profile keeps that only if the code does not show it.
    pub fn charge_length(&mut self, inst: &Inst, bytes: usize) {
        let charge = inst.length_charge(bytes as u64);
        self.engine.fuel -= charge as i64;
        if let (Some(recorders), true) = (&mut self.recorders, inst.src[2].is_some())
            && let Some(recorder) = &mut recorders[self.engine.procedure_at(self.engine.position())]
        {
            recorder.length_charges += charge;
        }
    }

    /// Tells the profile that these open calls, numbered from the innermost, return `change` times fewer.
    pub fn abandon(&mut self, calls: Range<usize>, change: i64) {
        let Some(recorders) = &mut self.recorders else { return };
        for position in self.engine.positions().take(calls.end).skip(calls.start) {
            let node = &self.engine.counters[self.engine.get_at(position, header::NODE) as usize];
            if let (Some(recorder), Some(origin)) =
                (&mut recorders[self.engine.procedure_at(position)], self.engine.origin(position))
            {
                recorder.abandon(node, origin.place, change);
            }
        }
    }

    fn fault(&self, cause: String) -> Fault {
        let locate = |position| {
            let procedure = self.procedure_at(position);
            let line = self.place_at(position).and_then(|place| Lines::of(procedure).at(place));
            Location { procedure: procedure.name.to_string(), line }
        };
        let calls = self.engine.positions().take(LISTED_CALLS).map(locate).collect();
        Fault { cause, calls, depth: self.engine.positions().count() }
    }

    pub fn outcome(&mut self, ending: Ending) -> Outcome {
        if let Some(observer) = &mut self.observer {
            observer.finish();
        }
        let operations = self.operations();
        let end = match (self.console.flush(), ending) {
            (_, ending) if operations > self.max_steps || matches!(ending, Ending::Limit) => {
                End::Limit(self.fault(format!("the step limit of {} operations was reached", self.max_steps)))
            }
            (_, Ending::Fault(cause)) | (Err(Ending::Fault(cause)), _) => End::Fault(self.fault(cause)),
            (_, Ending::Exit(status)) => End::Exit(status & 0xff),
            _ => End::Exit(0),
        };
        self.abandon(0..usize::MAX, 1);
        let recordings = self.recorders.as_ref().filter(|_| matches!(end, End::Exit(_))).map(|recorders| {
            let record = |(index, recorder): (usize, &Option<Box<Recorder>>)| {
                recorder.as_ref().map(|recorder| recorder.recording(self.engine.calls(index), &self.engine.counters))
            };
            recorders.iter().enumerate().map(record).map(Option::unwrap_or_default).collect()
        });
        Outcome { end, operations, recordings }
    }
}
