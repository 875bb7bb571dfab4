//! Making a kernel, one instruction at a time.

mod control;
mod memory;
mod words;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::control::Scope;
use self::memory::Cell;
pub use self::memory::{Memory, Region};
use crate::facts::Facts;
use crate::form::{Access, Action, Instruction, Operands, Origin};
use crate::forward::Forwarded;
use crate::interpret::evaluate;
use crate::{Address, Element, Kernel, Op, Stored, Type, Value};

type Expression = (Op, Type, Operands);

/// A kernel that is being built. It folds constants, and computes no expression twice.
///
/// Its methods panic if they are given values of the wrong types.
pub struct Builder {
    kernel: Kernel,
    constants: FxHashMap<(Type, u64), Value>,
    /// For each value that an [`Op`] computes, the position of that instruction.
    definitions: FxHashMap<u32, usize>,
    /// The expressions whose values can be used here.
    available: FxHashMap<Expression, Value>,
    facts: Facts,
    scopes: Vec<Scope>,
    /// For each value, the number of loops that it may change in.
    depths: Vec<usize>,
    memory: Memory,
    /// For each open loop, what an iteration loads before it writes to the same region.
    early_reads: Vec<Vec<Cell>>,
    forwarded: Vec<Forwarded>,
}

impl Default for Builder {
    fn default() -> Self {
        let frame = Origin { ty: Type::WORD, constant: None };
        let kernel = Kernel {
            values: vec![frame],
            instructions: Vec::new(),
            functions: Vec::new(),
            frame_size: 0,
        };
        let (constants, definitions, available, facts, scopes) = Default::default();
        let (memory, early_reads, forwarded) = Default::default();
        Self {
            kernel,
            constants,
            definitions,
            available,
            facts,
            scopes,
            depths: vec![0],
            memory,
            early_reads,
            forwarded,
        }
    }
}

impl Builder {
    /// The kernel, without the instructions that have no effect.
    pub fn finish(mut self) -> Kernel {
        assert!(self.scopes.is_empty(), "a branch or a loop is still open");
        self.forwarded.into_iter().for_each(|forwarded| self.kernel.forward(forwarded));
        self.kernel.prune();
        self.kernel.hoist();
        self.kernel
    }

    /// Sets aside `bytes` of the frame, aligned for any vector that fits in them.
    pub fn reserve(&mut self, bytes: usize) -> Address {
        let offset =
            self.kernel.frame_size.next_multiple_of(bytes.next_power_of_two().clamp(8, 64));
        self.kernel.frame_size = offset + bytes;
        Address::at(Value::FRAME).plus(offset as isize)
    }

    fn value(&mut self, ty: Type, constant: Option<u64>) -> Value {
        self.depths.push(if constant.is_some() { 0 } else { self.early_reads.len() });
        self.kernel.value(ty, constant)
    }

    fn push(&mut self, action: Action, operands: &[Value], results: &[Value]) {
        self.kernel.instructions.push(Instruction {
            action,
            operands: operands.into(),
            results: results.into(),
        });
    }

    /// The value with the low part of these `bits` in each lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let key = (ty.of(ty.element.integer()), bits & ty.element.ones());
        let constant = self.constants.get(&key).copied().unwrap_or_else(|| {
            let constant = self.value(ty, Some(key.1));
            self.constants.insert(key, constant);
            constant
        });
        constant.read_as(ty.element)
    }

    /// A constant word.
    pub fn word(&mut self, number: i64) -> Value {
        self.constant(Type::WORD, number as u64)
    }

    /// The constant of a floating-point type that is nearest to `number`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        match ty.element {
            Element::F32 => self.constant(ty, (number as f32).to_bits().into()),
            _ => self.constant(ty, number.to_bits()),
        }
    }

    /// The bits in each lane of `value`, if it is a constant.
    pub fn bits_of(&self, value: Value) -> Option<u64> {
        self.kernel.values[value.index()].constant
    }

    fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        let Instruction { action, operands, .. } =
            &self.kernel.instructions[*self.definitions.get(&value.number)?];
        if let Action::Compute(op) = *action { Some((op, operands)) } else { None }
    }

    /// `op` of one operand, where the result has the operand's type.
    pub fn unary(&mut self, op: Op, x: Value) -> Value {
        self.compute(op, x.ty, smallvec![x])
    }

    /// `op` of two operands of one shape, which are both read as the type of the first.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned);
        assert!(
            if is_shift { b.ty.is_word() } else { a.ty.has_shape_of(b.ty) },
            "{op:?} of {a:?} and {b:?}"
        );
        let (ty, b) = (a.ty, if is_shift { b } else { b.read_as(a.ty.element) });
        let commutes =
            matches!(op, Op::Add | Op::Multiply | Op::And | Op::Or | Op::Xor | Op::Equal);
        // Instructions take a constant, or memory, as their last operand.
        let (a, b) = if commutes && self.bits_of(a).is_some() { (b, a) } else { (a, b) };
        let (is_integer, ones) = (!ty.element.is_float(), ty.element.ones());
        if op == Op::Xor
            && self.bits_of(b) == Some(ones)
            && let Some(plain) = self.negation_of(a)
        {
            return plain.read_as(ty.element);
        }
        match (op, self.bits_of(b)) {
            (Op::Add | Op::Subtract, Some(0)) | (Op::Multiply, Some(1)) if is_integer => a,
            (Op::Or | Op::Xor, Some(0)) => a,
            (_, Some(0)) if is_shift => a,
            (Op::And, Some(bits)) if bits == ones => a,
            _ if ty.is_word() => self.of_words(op, a, b),
            _ => self.compute(op, ty, smallvec![a, b]),
        }
    }

    /// [`binary`](Self::binary) with a constant that has these `bits`, or that is this count.
    pub fn with_bits(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned);
        let b = self.constant(if is_shift { Type::WORD } else { a.ty }, bits);
        self.binary(op, a, b)
    }

    /// `x` with every bit flipped.
    pub fn not(&mut self, x: Value) -> Value {
        self.with_bits(Op::Xor, x, u64::MAX)
    }

    /// The value that `x` is the [`not`](Self::not) of.
    fn negation_of(&self, x: Value) -> Option<Value> {
        let (Op::Xor, &[plain, flipped]) = self.definition(x)? else { return None };
        (self.bits_of(flipped)? == x.ty.element.ones()).then_some(plain)
    }

    /// See [`Op::MulAdd`].
    pub fn mul_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        assert!(a.ty == b.ty && a.ty == c.ty && a.ty.element.is_float());
        self.compute(Op::MulAdd, a.ty, smallvec![a, b, c])
    }

    /// See [`Op::Select`].
    pub fn select(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        assert!(mask.ty.has_shape_of(yes.ty) && yes.ty.has_shape_of(no.ty));
        if let Some(plain) = self.negation_of(mask) {
            return self.select(plain, no.read_as(yes.ty.element), yes);
        }
        let is_float = yes.ty.element.is_float();
        match (self.bits_of(mask), self.definition(mask)) {
            (Some(0), _) => no.read_as(yes.ty.element),
            (Some(_), _) => yes,
            _ if yes == no => yes,
            _ if yes.ty.is_word() => self.select_words(mask, yes, no),
            (_, Some((Op::Less, operands))) if is_float && operands == [yes, no] => {
                self.binary(Op::Lesser, yes, no)
            }
            (_, Some((Op::Less, operands))) if is_float && operands == [no, yes] => {
                self.binary(Op::Greater, yes, no)
            }
            _ => self.compute(Op::Select, yes.ty, smallvec![mask, yes, no]),
        }
    }

    /// `Convert`, `Splat` or `ToWord`, which give another type.
    pub fn retype(&mut self, op: Op, x: Value, ty: Type) -> Value {
        if x.ty == ty { x } else { self.compute(op, ty, smallvec![x]) }
    }

    fn compute(&mut self, op: Op, ty: Type, operands: Operands) -> Value {
        let constants: Option<SmallVec<[u64; 3]>> =
            operands.iter().map(|&x| self.bits_of(x)).collect();
        if let Some(bits) = constants {
            return self.constant(ty, evaluate(op, operands[0].ty.element, ty.element, &bits));
        }
        let expression = (op, ty, operands);
        if let Some(&value) = self.available.get(&expression) {
            return value;
        }
        let value = self.value(ty, None);
        self.depths[value.index()] =
            expression.2.iter().map(|x| self.depths[x.index()]).max().unwrap_or(0);
        if op == Op::Select && ty.is_word() {
            let (condition, mut operands) = self.condition(expression.2[0]);
            operands.extend_from_slice(&expression.2[1..]);
            self.push(Action::Choose(condition), &operands, &[value]);
        } else {
            self.definitions.insert(value.number, self.kernel.instructions.len());
            self.push(Action::Compute(op), &expression.2, &[value]);
        }
        self.make_available(expression, value);
        value
    }

    fn make_available(&mut self, expression: Expression, value: Value) {
        self.scopes
            .last_mut()
            .into_iter()
            .for_each(|scope| scope.expressions.push(expression.clone()));
        self.available.insert(expression, value);
    }

    /// The word that was [kept](Self::keep) for a pair of others, if it can be used here.
    pub fn kept(&self, pair: [Value; 2]) -> Option<Value> {
        self.available.get(&(Op::Select, Type::WORD, pair[..].into())).copied()
    }

    /// Remembers a word that took a branch to compute from a pair of others. No true `Select` has such a key.
    pub fn keep(&mut self, pair: [Value; 2], word: Value) {
        self.make_available((Op::Select, Type::WORD, pair[..].into()), word);
    }

    /// The word that holds an `address` which has no index.
    pub fn pointer(&mut self, address: Address) -> Value {
        assert!(address.index.is_none());
        self.with_bits(Op::Add, address.base, address.offset as u64)
    }

    fn access(
        &mut self,
        stored: Stored,
        Address { base, index, offset }: Address,
    ) -> (Access, Operands) {
        let (base, offset) = match i32::try_from(offset) {
            Ok(offset) => (base, offset),
            Err(_) => (self.with_bits(Op::Add, base, offset as u64), 0),
        };
        (Access { stored, offset }, [base].into_iter().chain(index).collect())
    }

    /// Reads neighbouring elements, one for each lane. They need not be aligned.
    pub fn load(&mut self, ty: Type, stored: Stored, address: Address) -> Value {
        let ((access, operands), value) = (self.access(stored, address), self.value(ty, None));
        self.push(Action::Load(access), &operands, &[value]);
        if ty.is_word() && stored != Stored::Whole {
            let count = 1_i128 << (8 * stored.size(ty));
            let least = if matches!(stored, Stored::I8 | Stored::I16 | Stored::I32) {
                -count / 2
            } else {
                0
            };
            self.facts.set_range(value, [least, least + count - 1]);
        }
        value
    }

    /// The reverse of [`load`](Self::load).
    pub fn store(&mut self, value: Value, stored: Stored, address: Address) {
        let (access, mut operands) = self.access(stored, address);
        operands.insert(0, value);
        self.push(Action::Store(access), &operands, &[]);
        self.memory.forget();
    }

    /// Asks for the cache line at an `address`, whose index counts elements of so many bytes.
    pub fn prefetch(&mut self, itemsize: usize, address: Address) {
        let stored =
            [Stored::U8, Stored::U16, Stored::U32, Stored::Whole][itemsize.ilog2() as usize];
        let (access, operands) = self.access(stored, address);
        self.push(Action::Prefetch(access), &operands, &[]);
    }

    /// Calls a new function of the host, whose number counts the calls that were added before it.
    pub fn call(&mut self, name: &'static str) {
        self.push(Action::Call(self.kernel.functions.len()), &[], &[]);
        self.kernel.functions.push(name);
        self.memory.forget();
    }
}
