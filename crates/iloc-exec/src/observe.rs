//! `--trace` and `--check`, which stop at every operation.

use crate::Options;
use crate::decode::Place;
use crate::machine::{Ending, Machine};
use iloc::{Flags, Inst, Procedure, Reg, Ty, calls, eval};
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::Arc;

pub struct Observer {
    checks: bool,
    traces: bool,
    source: Arc<[String]>,
    /// The trace of an operation that has yet to give its result.
    pending: String,
    /// By procedure.
    lines: BTreeMap<usize, Lines>,
}

impl Observer {
    pub fn new(options: &Options) -> Observer {
        Observer {
            checks: options.check,
            traces: options.trace.is_some(),
            source: options.trace.clone().unwrap_or_default(),
            pending: String::new(),
            lines: BTreeMap::new(),
        }
    }

    pub fn finish(&mut self) {
        if !self.pending.is_empty() {
            self.pending.truncate(self.pending.trim_end().len());
            self.pending.push('\n');
            self.traces &= std::io::stderr().write_all(self.pending.as_bytes()).is_ok();
            self.pending.clear();
        }
    }
}

/// By block and index: the line of each instruction, or of the last written one before it.
pub struct Lines(Vec<Vec<Option<u32>>>);

impl Lines {
    pub fn of(procedure: &Procedure) -> Lines {
        let mut written = 0usize;
        let mut line = |inst: &Inst| {
            written += inst.is_written() as usize;
            procedure.lines.get(written.saturating_sub(1)).copied()
        };
        Lines(procedure.blocks.iter().map(|block| block.insts.iter().map(&mut line).collect()).collect())
    }

    pub fn at(&self, place: Place) -> Option<u32> {
        self.0[place.block.index()][place.index as usize]
    }
}

fn shown(ty: Ty, value: i64) -> String {
    match ty {
        Ty::F32 => format!("{:?}", eval::to_f32(value)),
        Ty::F64 => format!("{:?}", eval::to_f64(value)),
        _ => value.to_string(),
    }
}

impl Machine<'_> {
    fn register(&self, reg: Reg) -> Option<i64> {
        self.engine.code().slots.get(reg.index()).copied().flatten().map(|slot| self.engine.get(slot))
    }

    pub fn observe_before(&mut self, inst: &Inst) -> Result<(), Ending> {
        let Some(Observer { checks, traces, .. }) = self.observer else { return Ok(()) };
        if traces {
            self.trace(inst);
        }
        if checks && inst.flags.has(Flags::NO_OVERFLOW) {
            let [a, b, _] = inst.src.map(|reg| self.register(reg).unwrap_or(inst.imm));
            if eval::overflows(inst.op, inst.ty, a, b) {
                let (name, bits) = (inst.op.name(), inst.ty.bits());
                return Err(format!("`{name}` of {a} and {b} overflows {bits} bits, but is marked `nsw`").into());
            }
        }
        Ok(())
    }

    fn trace(&mut self, inst: &Inst) {
        let position = self.engine.position();
        let (Some(place), procedure) = (self.place_at(position), self.procedure_at(position)) else { return };
        let insts = &procedure[place.block].insts;
        let arguments = &insts[calls::arguments(insts, place.index as usize)];
        let mut values = Vec::new();
        for (inst, position) in [inst].into_iter().chain(arguments).flat_map(|inst| [0, 1, 2].map(|at| (inst, at))) {
            let ty = inst.operand_type(position);
            values.extend(self.register(inst.src[position]).map(|value| shown(ty, value)));
        }

        let index = self.engine.procedure_at(position);
        let Some(observer) = &mut self.observer else { return };
        observer.finish();
        let line = observer.lines.entry(index).or_insert_with(|| Lines::of(procedure)).at(place).unwrap_or(0);
        let text = observer.source.get((line as usize).wrapping_sub(1)).map_or(inst.op.name(), String::as_str);
        let location = format!("{}:{line}", procedure.name);
        _ = write!(observer.pending, "{location:<12} {text:<36}");
        if !values.is_empty() {
            _ = write!(observer.pending, " {}", values.join(", "));
        }
        if inst.dst.is_none() {
            observer.finish();
        }
    }

    pub fn observe_after(&mut self, inst: &Inst) {
        let result = self.register(inst.dst);
        if let (Some(observer @ Observer { traces: true, .. }), Some(result)) = (&mut self.observer, result) {
            _ = write!(observer.pending, " => {}", shown(inst.result_type(), result));
            observer.finish();
        }
    }
}
