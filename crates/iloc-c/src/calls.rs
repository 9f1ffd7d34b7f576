//! Calls, parameters and returns.
//!
//! A call by name to a procedure of the module uses the callee's own C type, and passes values by position. Any
//! other call uses the type that the call itself implies, which the ABI makes right for the true callee.

use crate::Mode;
use crate::body::{Body, emit};
use crate::classes::Class;
use crate::library;
use crate::signature::{Signature, Slot};
use crate::value::{Value, value};
use iloc::runtime::{HELPER_PREFIX, returns_twice};
use iloc::{BlockId, Flags, Inst, Sym, SymKind, calls};

impl Body<'_> {
    fn values(&self, arguments: &[Inst]) -> Vec<Value> {
        arguments.iter().map(|argument| self.operand(argument, 0).narrowed(argument.ty)).collect()
    }

    /// Sets the registers of `receivers`; those left over get zero.
    fn receive(&mut self, receivers: &[Inst], values: Vec<Value>) {
        for (inst, value) in receivers.iter().zip(values.into_iter().chain(std::iter::repeat(Value::Constant(0)))) {
            self.assign(inst.dst, &value.narrowed(inst.ty));
        }
    }

    pub fn receive_parameters(&mut self) {
        let slots = self.program.signatures[self.index].parameters.iter().enumerate();
        let mut values: Vec<Value> = slots.flat_map(|(index, slot)| slot.unpack(&format!("a{index}"))).collect();
        if self.program.has_frames() {
            let (frame, size) = (values.remove(0).to(Class::I32), self.procedure.attributes.frame_size);
            emit!(self, "const i32 frame = {frame}, stack = (i32)((u32)frame - {size}u);");
        }
        self.receive(self.procedure.parameters(), values);
    }

    /// Writes the return at `index` of `insts`.
    pub fn leave(&mut self, insts: &[Inst], index: usize) {
        let mut values = self.values(&insts[calls::arguments(insts, index)]);
        if values.is_empty() && self.program.module.dialect.is_carr() {
            values.push(Value::Constant(-1));
        }
        if self.moves_stack {
            emit!(self, "iloc_stack = entry_stack;");
        }
        emit!(self, "return {};", self.program.signatures[self.index].pack_results(values.into_iter()));
    }

    /// Calls `callee`, a C function of type `signature`.
    fn invoke(&mut self, callee: &str, signature: &Signature, passed: &Passed, results: &[Inst]) {
        let mut values = passed.frame.iter().chain(&passed.values).cloned();
        let mut arguments = signature.pack_arguments(&mut values);
        if signature.variadic {
            let named = passed.arguments.len() - values.clone().count();
            for slot in Slot::all_of(&passed.arguments[named..], true) {
                slot.define_type(self.types);
                // C would widen an unnamed float; its bits must travel as they are.
                let slot = if slot == Slot::Scalar(Class::F32) { Slot::Scalar(Class::F64) } else { slot };
                arguments.push(slot.pack(&mut values));
            }
        }
        let call = format!("{callee}({})", arguments.join(", "));
        if results.is_empty() || signature.results.is_empty() {
            emit!(self, "{call};");
            self.receive(results, Vec::new());
        } else {
            emit!(self, "{{ {} result = {call};", signature.result_type());
            self.receive(results, signature.unpack_results());
            emit!(self, "}}");
        }
    }

    fn invoke_procedure(&mut self, index: usize, passed: &Passed, results: &[Inst]) {
        let program = self.program;
        self.invoke(&program.name(Sym::procedure(index)), &program.signatures[index], passed, results);
    }

    /// Calls a library function or a real address.
    fn invoke_foreign(&mut self, call: &Inst, passed: &Passed, results: &[Inst]) {
        let named = passed.arguments.iter().take_while(|argument| !argument.flags.has(Flags::VARIADIC));
        let signature = Signature {
            parameters: Slot::all_of(named, true),
            variadic: call.flags.has(Flags::VARIADIC),
            results: Slot::all_of(results, true),
        };
        signature.define_types(self.types);
        let callee = match self.library_callee(call) {
            None => format!("(({}){})", signature.declare("(*)", false), self.operand(call, 0).to(Class::I64)),
            Some(name) if name.starts_with(HELPER_PREFIX) => name.to_owned(),
            Some(name) => {
                if let Some(value) = library::builtin_call(name, passed.arguments, &passed.values, results) {
                    return match (results.is_empty(), value) {
                        (true, Value::Text(_, text)) => emit!(self, "{text};"),
                        (_, value) => self.receive(results, vec![value]),
                    };
                }
                // Each type that the function is called with gets a name of its own.
                let alias = format!("{}_{}", self.program.name(call.sym), signature.abbreviation());
                let attribute = if returns_twice(name) { " __attribute__((returns_twice))" } else { "" };
                self.types.insert(format!("{} __asm__(\"{name}\"){attribute};", signature.declare_external(&alias)));
                alias
            }
        };
        self.invoke(&callee, &signature, passed, results);
    }

    /// In a flat memory an address is only a number, so each procedure that it could mean is a case.
    fn dispatch(&mut self, call: &Inst, passed: &Passed, results: &[Inst]) {
        emit!(self, "switch ({}) {{", self.operand(call, 0).to(Class::I64));
        for index in (0..self.program.module.procedures.len()).filter(|&index| self.program.address_taken[index]) {
            emit!(self, "case {}:", self.program.address(Sym::procedure(index), 0).to(Class::I64));
            self.invoke_procedure(index, passed, results);
            emit!(self, "break;");
        }
        emit!(self, "default: iloc_fault({}, \"the address called is not a procedure's\");", self.place());
        emit!(self, "}}");
    }

    pub fn call(&mut self, block: BlockId, index: usize) {
        let insts = &self.procedure[block].insts;
        let call = &insts[index];
        let (arguments, results) = (&insts[calls::arguments(insts, index)], &insts[calls::results(insts, index)]);
        let frame = if call.src[1].is_some() { self.register(call.src[1]) } else { value!(Class::I32, "stack") };

        let passed =
            Passed { frame: self.program.has_frames().then_some(frame), arguments, values: self.values(arguments) };

        let open_calls = self.counters.map(|counters| counters.open_calls(block, index));
        let returns_twice = self.returns_twice(call);
        if let Some(counter) = &open_calls {
            emit!(self, "{counter}++;");
        }
        if self.program.mode != Mode::Plain && self.library_callee(call).is_some_and(library::skips_destructors) {
            emit!(self, "iloc_report();");
        }
        // What a second return must find as the first did. The slots last as long as the frame.
        let saved = format!("saved{}_{index}", block.0);
        if returns_twice {
            emit!(self, "volatile i64 {saved}[2]; {saved}[0] = iloc_stack;");
            if open_calls.is_some() {
                emit!(self, "{saved}[1] = (i64)node;");
            }
        }
        if self.program.is_flat() {
            emit!(self, "iloc_descend({});", self.place());
        }
        match call.sym.kind() {
            SymKind::Procedure(callee) => self.invoke_procedure(callee, &passed, results),
            _ if self.program.is_flat() => self.dispatch(call, &passed, results),
            _ => self.invoke_foreign(call, &passed, results),
        }
        if self.program.is_flat() {
            emit!(self, "iloc_depth--;");
        }
        if returns_twice {
            emit!(self, "iloc_stack = {saved}[0];");
            if open_calls.is_some() {
                emit!(self, "node = (u64){saved}[1];");
            }
        }
        if let Some(counter) = &open_calls {
            emit!(self, "{counter}--;");
        }
    }
}

/// What a call passes.
struct Passed<'a> {
    /// Carr's `%vr0` for the callee.
    frame: Option<Value>,
    arguments: &'a [Inst],
    /// By argument.
    values: Vec<Value>,
}
