//! The directives, calls and returns of Carr's dialect.

use super::Reader;
use super::cursor::{Parsed, fault, shown};
use crate::spelling::Spelling;
use crate::{Data, Dialect, Inst, Op, Reg, Sym, Ty};

impl<'a> Reader<'a> {
    pub(super) fn carr_directive(&mut self, word: &'a [u8], at: usize) -> Parsed {
        match word {
            b".data" | b".text" => Ok(()),
            b".frame" => self.frame(),
            b".string" | b".float" | b".global" => self.carr_data(word),
            _ if self.cursor.eat(":") => self.label(word, at),
            _ => fault(at, format!("unknown directive `{}`{}", shown(word), self.label_advice(word, at))),
        }
    }

    /// A name, and where it starts.
    fn carr_name(&mut self) -> Parsed<(&'a [u8], usize)> {
        let name = self.cursor.word("a name")?;
        Ok((name, self.cursor.at - name.len()))
    }

    fn carr_size(&mut self) -> Parsed<u64> {
        self.cursor.optional_comma();
        self.cursor.size(i32::MAX as u64)
    }

    fn carr_data(&mut self, kind: &[u8]) -> Parsed {
        let (name, at) = self.carr_name()?;
        let name = self.symbols.define(name, at, Sym::data(self.module.data.len()))?;
        let mut data = Data { name, align: 1, ..Data::default() };
        self.cursor.optional_comma();
        match kind {
            b".global" => (data.size, data.align) = (self.carr_size()?, self.carr_size()? as u32),
            b".float" => (data.bytes, data.align) = (self.cursor.float::<f32>()?.to_le_bytes().into(), 4),
            _ => {
                self.cursor.string(&mut data.bytes, false)?;
                if str::from_utf8(&data.bytes).is_err() {
                    return fault(at, "this string is not in UTF-8; save the file as UTF-8");
                }
                data.bytes.push(0);
            }
        }
        data.size = data.size.max(data.bytes.len() as u64);
        self.module.data.push(data);
        Ok(())
    }

    fn frame(&mut self) -> Parsed {
        if self.in_procedure {
            self.end_procedure()?;
        }
        let (name, at) = self.carr_name()?;
        self.start_procedure(name, at)?;
        self.body.procedure.results.push(Ty::I32);
        self.body.procedure.attributes.frame_size = self.carr_size()? as u32;
        for (number, op) in [(0, Op::FramePointer), (1, Op::StackPointer)] {
            let dst = self.body.numbered_register(number);
            self.body.open.push(Inst { dst, ..Inst::new(op, Ty::I64) });
        }
        while let Some(dst) = self.another_register()? {
            self.body.open.push(Inst { dst, ..Inst::new(Op::Param, Ty::I32) });
        }
        Ok(())
    }

    /// The next register of a list, which may have no commas.
    fn another_register(&mut self) -> Parsed<Option<Reg>> {
        let mut ahead = self.cursor;
        if !matches!(ahead.peek(), b',' | b'%') {
            return Ok(None);
        }
        self.cursor = ahead;
        self.cursor.optional_comma();
        self.register().map(Some)
    }

    pub(super) fn carr_call_or_return(&mut self, spelling: &Spelling, line: u32) -> Parsed {
        let (mut inst, value) =
            (Inst::new(spelling.inst.op, Ty::I64), Some(spelling.inst.ty).filter(|&ty| ty != Ty::I64));
        if inst.op == Op::Return {
            if let Some(ty) = value {
                let returned = self.register()?;
                self.body.open.push(Inst::unary(Op::Arg, ty, returned, Reg::NONE));
            }
            self.body.push(inst, &[], line);
            return Ok(());
        }
        if spelling.operands.starts_with('a') {
            inst.src[0] = self.register()?;
        } else {
            let (name, at) = self.carr_name()?;
            inst.sym = self.symbols.call(name, at);
        }
        while let Some(argument) = self.another_register()? {
            self.body.open.push(Inst::unary(Op::Arg, Ty::I32, argument, Reg::NONE));
        }
        self.body.push(inst, &[], line);
        if let Some(ty) = value {
            self.cursor.arrow("`=>`")?;
            let dst = self.register()?;
            self.body.open.push(Inst { dst, ..Inst::new(Op::Result, ty) });
        }
        Ok(())
    }

    /// A callee's frame starts at the caller's `%vr1`, so where that is written, calls must read it.
    pub(super) fn track_stack_pointer(&mut self) {
        let stack_pointer = self.body.numbered_register(1);
        let procedure = &mut self.body.procedure;
        if procedure.insts().any(|inst| inst.dst == stack_pointer && inst.op != Op::StackPointer) {
            let calls = procedure.insts_mut().filter(|inst| inst.op == Op::Call);
            let has_calls = calls.map(|call| call.src[1] = stack_pointer).count() > 0;
            procedure.attributes.frozen |= has_calls;
        }
    }

    pub(super) fn finish_carr(&mut self, end: usize) -> Parsed {
        if !self.in_procedure {
            return fault(end, "the input has no `.frame`");
        }
        self.end_procedure()?;
        self.module.course.omits_commas = !self.cursor.saw_comma;
        if !self.is_settled && self.candidates.has(Dialect::Carr) {
            self.module.dialect = Dialect::Carr;
        }
        Ok(())
    }
}
