//! Fusing the operations of a trace.
//!
//! Going forward, an operation looks through the definitions of its operands: copies, constants, comparisons and
//! address arithmetic. Going backward, the definitions that nothing reads any more are dropped. Counts come from the
//! instructions, so none of this changes them.

use super::operation::{Kind, Linear, Operation, Value, Var, ZERO};
use super::variables::{Home, Variables};
use iloc::{Cond, Op, Ty, eval};

pub struct Fuser<'a, 'v> {
    variables: &'v Variables,
    enabled: bool,
    address_type: Ty,
    operations: Vec<Operation<'a>>,
    /// By variable: one more than the index of its latest definition in this trace, or 0.
    defined_at: Vec<usize>,
    /// By variable, going backward: whether it is read, if the rest of the trace settles that.
    is_read: Vec<Option<bool>>,
}

/// `base + index * scale + offset`, with either variable perhaps absent.
#[derive(Clone, Copy, Default)]
struct Terms {
    base: Option<Var>,
    index: Option<(Var, i32)>,
    offset: i64,
}

impl<'a, 'v> Fuser<'a, 'v> {
    pub fn new(variables: &'v Variables, enabled: bool, address_type: Ty) -> Self {
        let (defined_at, is_read) = (vec![0; variables.own_count()], vec![None; variables.own_count()]);
        Fuser { variables, enabled, address_type, operations: Vec::new(), defined_at, is_read }
    }

    pub fn push(&mut self, mut operation: Operation<'a>) {
        if self.enabled {
            operation.args = operation.args.map(|value| self.original(value));
            self.simplify(&mut operation);
            self.write_directly(&mut operation);
        }
        self.operations.push(operation);
        self.note_definition();
    }

    fn note_definition(&mut self) {
        let dst = self.operations.last().and_then(|operation| operation.dst);
        if let Some(defined_at) = dst.and_then(|dst| self.defined_at.get_mut(dst.index())) {
            *defined_at = self.operations.len();
        }
    }

    /// The operation that last gave `value`.
    fn definition(&self, value: Value) -> Option<(usize, &Operation<'a>)> {
        let index = self.defined_at.get(value.var()?.index())?.checked_sub(1)?;
        Some((index, &self.operations[index]))
    }

    /// The operation that gave `value`, if it would give the same now. The next frame does not outlast a call.
    fn still_valid(&self, value: Value) -> Option<&Operation<'a>> {
        let (index, operation) = self.definition(value)?;
        let unchanged = |var: Var| self.defined_at.get(var.index()).is_some_and(|&defined_at| defined_at <= index);
        operation.reads().all(unchanged).then_some(operation)
    }

    fn original(&self, value: Value) -> Value {
        match self.still_valid(value) {
            Some(Operation { kind: Kind::Compute(Op::Copy), args, .. }) => args[0],
            _ => value,
        }
    }

    fn simplify(&self, operation: &mut Operation) {
        let mut become_copy = None;
        match (operation.kind, operation.args) {
            (Kind::Compute(op), [Value::Number(a), Value::Number(b), _]) => {
                become_copy = eval::apply(op, operation.ty, a, b).map(Value::Number);
            }
            (Kind::Compute(Op::Extend), [value, ..]) if operation.ty == Ty::I32 && self.fits_32_bits(value) => {
                become_copy = Some(value);
            }
            (Kind::Compute(Op::Add), _) => {
                let linear = self.linearize(operation, operation.ty);
                match operation.args[1] {
                    ZERO => operation.args[1] = Value::Number(linear.offset),
                    _ if linear == Linear::SUM => {}
                    _ => operation.kind = Kind::Sum(linear),
                }
            }
            (Kind::Load(_), _) => operation.kind = Kind::Load(self.linearize(operation, self.address_type)),
            (Kind::Store(_), _) => operation.kind = Kind::Store(self.linearize(operation, self.address_type)),
            (Kind::Branch(cond), _) => operation.kind = Kind::Branch(self.test_directly(cond, operation)),
            (Kind::Compare { cond, truth }, _) => {
                operation.kind = Kind::Compare { cond: self.test_directly(cond, operation), truth };
            }
            _ => {}
        }
        if let Some(value) = become_copy {
            (operation.kind, operation.ty, operation.args) = (Kind::Compute(Op::Copy), Ty::I64, [value, ZERO, ZERO]);
        }
    }

    fn fits_32_bits(&self, value: Value) -> bool {
        self.definition(value).is_some_and(|(_, operation)| match operation.kind {
            Kind::Compare { .. } => true,
            Kind::Compute(Op::Add | Op::Sub | Op::Mult | Op::Div | Op::Mod | Op::Extend)
            | Kind::Compute(Op::LShift | Op::RShift | Op::RShiftU)
            | Kind::Sum(_)
            | Kind::Load(_)
            | Kind::FirstResult => operation.ty.bytes() <= 4 && operation.ty != Ty::U32,
            _ => false,
        })
    }

    /// Turns a test of a comparison's result into a test of what was compared.
    fn test_directly(&self, cond: Cond, test: &mut Operation) -> Cond {
        let (Some(inner), Value::Number(number), Ty::I64) = (self.still_valid(test.args[0]), test.args[1], test.ty)
        else {
            return cond;
        };
        let passes = |result| eval::compare(cond, Ty::I64, result, number);
        let direct = match inner.kind {
            Kind::Compare { cond, truth } if passes(truth) && !passes(0) => cond,
            Kind::Compare { cond, truth } if passes(0) && !passes(truth) => cond.negated(inner.ty),
            Kind::Compute(Op::Comp) if let Some(direct) = eval::condition_of_order(inner.ty, passes) => direct,
            _ => return cond,
        };
        (test.args, test.ty) = (inner.args, inner.ty);
        direct
    }

    /// Rewrites the sum of the first two operands, which matters only in the bits of `ty`.
    fn linearize(&self, operation: &mut Operation, ty: Ty) -> Linear {
        let [a, b, _] = operation.args;
        let attempt =
            |(first, second)| self.add_term(self.add_term(Terms::default(), a, 1, ty, first)?, b, 1, ty, second);
        let terms = [(2, 2), (0, 2), (2, 0), (0, 0)].into_iter().find_map(attempt).expect("two terms always fit");
        let value = |var: Option<Var>| var.map_or(ZERO, Value::Var);
        (operation.args[0], operation.args[1]) = (value(terms.base), value(terms.index.map(|(var, _)| var)));
        Linear { scale: terms.index.map_or(1, |(_, scale)| scale), offset: terms.offset }
    }

    /// Adds `value * scale`, looking through up to `depth` definitions of temporaries.
    fn add_term(&self, mut terms: Terms, value: Value, scale: i32, ty: Ty, depth: u32) -> Option<Terms> {
        let var = match value {
            Value::Number(number) => {
                return Some(Terms { offset: terms.offset.wrapping_add(number.wrapping_mul(scale as i64)), ..terms });
            }
            Value::Var(var) => var,
        };
        let inner = self.still_valid(value).filter(|inner| inner.ty == ty || inner.ty == Ty::I64);
        if let Some(inner) = inner.filter(|_| depth > 0 && self.variables.is_temporary(var))
            && let Some(expanded) = self.add_definition(terms, inner, scale, ty, depth - 1)
        {
            return Some(expanded);
        }
        match (terms.base, terms.index) {
            (None, _) if scale == 1 => terms.base = Some(var),
            (_, None) => terms.index = Some((var, scale)),
            _ => return None,
        }
        Some(terms)
    }

    fn add_definition(&self, terms: Terms, inner: &Operation, scale: i32, ty: Ty, depth: u32) -> Option<Terms> {
        let scaled = |factor: i64| scale.checked_mul(factor.try_into().ok()?);
        let [a, b, _] = inner.args;
        let (a, b, factor, offset) = match (inner.kind, a, b) {
            (Kind::Compute(Op::Add), ..) => (a, b, 1, 0),
            (Kind::Compute(Op::Sub), ..) => (a, b, -1, 0),
            (Kind::Sum(linear), ..) => (a, b, linear.scale as i64, linear.offset),
            (Kind::Compute(Op::Mult), value, Value::Number(factor))
            | (Kind::Compute(Op::Mult), Value::Number(factor), value) => (ZERO, value, factor, 0),
            (Kind::Compute(Op::LShift), _, Value::Number(count @ 0..31)) => (ZERO, a, 1 << count, 0),
            _ => return None,
        };
        let terms = self.add_term(terms, Value::Number(offset), scale, ty, 0)?;
        self.add_term(self.add_term(terms, a, scale, ty, depth)?, b, scaled(factor)?, ty, depth)
    }

    /// Turns `t = ...; x = t` into `x = ...; t = x`, after which the copy is rarely needed.
    fn write_directly(&mut self, copy: &mut Operation) {
        let (Kind::Compute(Op::Copy), Value::Var(from), Some(to)) = (copy.kind, copy.args[0], copy.dst) else { return };
        if let Some(last) = self.operations.last_mut().filter(|last| last.dst == Some(from))
            && self.variables.is_temporary(from)
            && !self.variables.is_temporary(to)
        {
            last.dst = Some(to);
            self.note_definition();
            (copy.args[0], copy.dst) = (Value::Var(to), Some(from));
        }
    }

    /// Ends the trace, and appends the operations that it needs.
    pub fn finish(&mut self, kept: &mut Vec<Operation<'a>>) {
        let first = kept.len();
        for operation in self.operations.iter().rev() {
            if let Some(dst) = operation.dst.filter(|dst| self.enabled && dst.index() < self.is_read.len()) {
                if matches!(operation.kind, Kind::Compute(Op::Copy)) && operation.args[0] == Value::Var(dst) {
                    continue;
                }
                let outlives_trace = matches!(self.variables.home(dst), Home::Slot(_));
                if !self.is_read[dst.index()].replace(false).unwrap_or(outlives_trace) && operation.is_pure() {
                    continue;
                }
            }
            for var in operation.reads() {
                if let Some(is_read) = self.is_read.get_mut(var.index()) {
                    *is_read = Some(true);
                }
            }
            kept.push(*operation);
        }
        kept[first..].reverse();
        let own_count = self.variables.own_count();
        for operation in self.operations.drain(..) {
            for var in operation.reads().chain(operation.dst).filter(|var| var.index() < own_count) {
                (self.defined_at[var.index()], self.is_read[var.index()]) = (0, None);
            }
        }
    }
}
