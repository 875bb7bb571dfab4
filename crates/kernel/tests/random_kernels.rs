//! Each emitter against the interpreter, on seeded random kernels.
//!
//! A kernel keeps many more values alive than there are registers, across branches, loops and calls.

use fastrand::Rng;
use polyad_kernel::{Address, Builder, Code, Element, Kernel, Op, Stored, Target, Type, Value};
use polyad_simd::{SimdLevel, available_levels, cap_simd_level};

const ELEMENTS: [Element; 4] = [Element::I32, Element::I64, Element::F32, Element::F64];
/// The frame starts with this many bytes, which are read, and are then written over.
const DATA: usize = 1 << 15;

struct Generator {
    builder: Builder,
    random: Rng,
    target: Target,
    lanes: u8,
    /// What can be used here.
    values: Vec<Value>,
}

impl Generator {
    fn ty(&mut self) -> Type {
        let element = ELEMENTS[self.random.usize(..4)];
        match self.random.u8(..4) {
            0 => Type::WORD,
            _ if element.size() * usize::from(self.lanes) > self.target.vector_size() => self.ty(),
            1 => Type { element, lanes: 1 },
            _ => Type { element, lanes: self.lanes },
        }
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn address(&mut self, ty: Type) -> (Stored, Address) {
        use Stored::*;
        let stored = match ty {
            Type::WORD => self.one_of(&[I8, U8, I16, U16, I32, U32, Whole]),
            Type { element: Element::I32, lanes: 2.. } => self.one_of(&[I8, U8, I16, U16, Whole]),
            _ => Whole,
        };
        let word = self.values.iter().rev().copied().find(|value| value.ty.is_word());
        let index = word
            .filter(|_| self.random.bool())
            .map(|word| self.builder.with_bits(Op::And, word, 63));
        (
            stored,
            Address {
                base: Value::FRAME,
                index,
                offset: self.random.isize(0..DATA as isize - 600),
            },
        )
    }

    /// The bits of a NaN that arithmetic gives differ between CPUs.
    fn without_nan(&mut self, x: Value) -> Value {
        if !x.ty.element.is_float() {
            return x;
        }
        let (is_number, other) =
            (self.builder.binary(Op::Equal, x, x), self.builder.float(x.ty, 0.75));
        self.builder.select(is_number, x, other)
    }

    fn operand(&mut self, ty: Type) -> Value {
        let known = Vec::from_iter(self.values.iter().copied().filter(|value| value.ty == ty));
        match self.random.u8(..8) {
            0 if ty.element.is_float() => {
                let number = self.one_of(&[0.0, -0.0, 1.0, -2.5, 1e-40, 3e9, f64::INFINITY]);
                self.builder.float(ty, number)
            }
            0 => {
                let bits = self.one_of(&[0, 1, 7, 4096, u64::MAX, 1 << 31, 0x1234_5678_9abc]);
                self.builder.constant(ty, bits)
            }
            2.. if !known.is_empty() => self.one_of(&known),
            _ => {
                let (stored, address) = self.address(ty);
                let loaded = self.builder.load(ty, stored, address);
                self.without_nan(loaded)
            }
        }
    }

    fn mask(&mut self, ty: Type) -> Value {
        let last = if ty.is_word() {
            Op::Below
        } else if ty.element.is_float() {
            Op::LessEqual
        } else {
            Op::Less
        };
        let (op, a, b) =
            (self.one_of(&[Op::Equal, Op::Less, last]), self.operand(ty), self.operand(ty));
        let mask = self.builder.binary(op, a, b);
        if self.random.bool() { self.builder.not(mask) } else { mask }
    }

    fn converted(&mut self, ty: Type) -> Option<Value> {
        let from = self.ty();
        let (pair, mut x) = ([from.element, ty.element], self.operand(from));
        let is_long = pair.contains(&Element::I64) && !pair.contains(&Element::I32);
        let converts = match (from.lanes, ty.lanes) {
            (0, 1) => ty.element.is_float(),
            (1, 0) => from.element.is_float(),
            (a, b) => {
                a == b
                    && a > 0
                    && (!is_long
                        || self.target.has_long_integers() && !pair.contains(&Element::F32))
            }
        };
        if converts && from.element.is_float() && !ty.element.is_float() {
            for (op, limit) in [(Op::Lesser, 2e9), (Op::Greater, -2e9)] {
                let limit = self.builder.float(from, limit);
                x = self.builder.binary(op, x, limit);
            }
        }
        let op = match () {
            _ if converts && self.random.bool() => Op::Convert,
            _ if ty.is_word() => Op::ToWord,
            _ => (from.is_word() || from.element == ty.element).then_some(Op::Splat)?,
        };
        Some(self.builder.retype(op, x, ty))
    }

    fn expression(&mut self, ty: Type) -> Value {
        use Op::*;
        let (a, b, is_float) = (self.operand(ty), self.operand(ty), ty.element.is_float());
        let is_long = ty.element == Element::I64 && !ty.is_word();
        let op = match is_float {
            true => self.one_of(&[
                Multiply, Divide, MulAdd, MulAdd, Sqrt, Floor, Ceil, Trunc, Round, Lesser, Greater,
            ]),
            false => self.one_of(&[Multiply, Divide, ShiftLeft, ShiftRight, ShiftRightSigned]),
        };
        let result = match self.one_of(&[
            op,
            op,
            op,
            op,
            Add,
            Subtract,
            And,
            Or,
            Xor,
            Select,
            Equal,
            Convert,
            Convert,
            Swap(0),
        ]) {
            op @ (Sqrt | Floor | Ceil | Trunc | Round) => self.builder.unary(op, a),
            MulAdd => {
                let c = self.operand(ty);
                self.builder.mul_add(a, b, c)
            }
            Select => {
                let mask = self.mask(ty);
                self.builder.select(mask, a, b)
            }
            Equal => self.mask(ty),
            Convert => self.converted(ty).unwrap_or(a),
            Swap(_) if ty.lanes > 1 => {
                self.builder.unary(Swap(1 << self.random.u32(..ty.lanes.ilog2())), a)
            }
            Divide if ty.is_word() => {
                let even = self.builder.with_bits(And, b, !1);
                let divisor = self.builder.with_bits(Or, even, 2);
                self.builder.binary(Divide, a, divisor)
            }
            Swap(_) => a,
            Divide if !is_float => a,
            ShiftRightSigned if is_long => a,
            Multiply if is_long && !self.target.has_long_integers() => a,
            op @ (ShiftLeft | ShiftRight | ShiftRightSigned)
                if ty.is_word() && self.random.bool() =>
            {
                let count = self.builder.with_bits(And, b, 63);
                self.builder.binary(op, a, count)
            }
            op @ (ShiftLeft | ShiftRight | ShiftRightSigned) => {
                self.builder.with_bits(op, a, self.random.u64(..8 * ty.element.size() as u64))
            }
            op => self.builder.binary(op, a, b),
        };
        self.without_nan(result)
    }

    fn store(&mut self, mut value: Value) {
        let (stored, address) = self.address(value.ty);
        if !value.ty.is_word() && stored.size(value.ty) < 4 {
            value = self.builder.with_bits(Op::And, value, (1 << (8 * stored.size(value.ty))) - 1);
        }
        self.builder.store(value, stored, address);
    }

    fn types(&mut self) -> Vec<Type> {
        let count = self.one_of(&[0, 1, 3, 8, 50]);
        (0..count).map(|_| self.ty()).collect()
    }

    fn operands(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.operand(ty)).collect()
    }

    /// Statements whose values last only until they have given some of these `types`.
    fn scope(&mut self, depth: usize, types: &[Type]) -> Vec<Value> {
        let known = self.values.len();
        self.statements(depth);
        let given = self.operands(types);
        self.values.truncate(known);
        given
    }

    fn branch(&mut self, depth: usize) {
        let (types, ty) = (self.types(), self.ty());
        let mask = self.mask(ty);
        if self.random.bool() {
            self.builder.begin_if(mask)
        } else {
            self.builder.begin_unless(mask)
        }
        let given = self.scope(depth, &types);
        self.builder.begin_else(&given);
        let given = self.scope(depth, &types);
        self.values.extend(self.builder.end_if(&given));
    }

    fn repeat(&mut self, depth: usize) {
        let types = self.types();
        let initial = [self.operands(&types), vec![self.builder.word(0)]].concat();
        let carried = self.builder.begin_loop(&initial);
        self.values.extend(&carried);
        self.statements(depth);
        let early = self.random.bool().then(|| self.operands(&types));
        let count = self.builder.with_bits(Op::Add, carried[types.len()], 1);
        let goes_on = self.builder.with_bits(Op::Less, count, self.random.u64(..4));
        self.builder.continue_if(goes_on);
        let next = early.unwrap_or_else(|| self.scope(depth, &types));
        self.builder.end_loop(&carried, &[next, vec![count]].concat());
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.one_of(&[0, 2, 10, 40, 200][..5 - depth]) {
            let ty = self.ty();
            match self.random.u8(..40) {
                0 if depth < 3 => self.branch(depth + 1),
                1 if depth < 3 => self.repeat(depth + 1),
                2 => self.builder.call("scramble"),
                6 => {
                    let (stored, address) = self.address(ty);
                    self.builder.prefetch(stored.size(ty), address);
                }
                3..6 => {
                    let value = self.operand(ty);
                    self.store(value);
                }
                _ => {
                    let value = self.expression(ty);
                    self.values.push(value);
                }
            }
        }
    }
}

fn kernel(seed: u64, target: Target) -> Kernel {
    let mut random = Rng::with_seed(seed);
    let lanes = 1 << random.u32(target.fewest_lanes().ilog2()..=(target.vector_size() / 4).ilog2());
    let mut own =
        Generator { builder: Builder::default(), random, target, lanes, values: Vec::new() };
    own.builder.reserve(DATA);
    (0..3).for_each(|_| own.statements(0));
    let kept = own.one_of(&[1, 3, 20]);
    own.values.clone().into_iter().rev().step_by(kept).for_each(|value| own.store(value));
    own.builder.finish()
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

/// The data after a run, the calls that it made, and whether it finished.
fn run(code: &Code, seed: u64) -> (Vec<u8>, Vec<usize>, bool) {
    let (mut random, mut calls) = (Rng::with_seed(seed), Vec::new());
    let mut frame = vec![Line([0; 64]); code.frame_size().div_ceil(64)];
    // Most bytes are those of moderate floats.
    let bytes = frame[..DATA / 64].iter_mut().flat_map(|line| &mut line.0);
    bytes.for_each(|byte| *byte = [0x3f, 0x40, 0xc0, random.u8(..)][random.usize(..4)]);
    let last_call = if seed.is_multiple_of(10) { 3 } else { usize::MAX };
    let mut host = |function: usize| {
        calls.push(function);
        // Work that uses the registers which a call need not keep.
        std::hint::black_box(format!("{:?}", [(function as f64).exp(); 9].repeat(9)));
        calls.len() < last_call
    };
    // SAFETY: the frame is large enough, and the kernel uses only its data.
    let has_finished = unsafe { code.run(frame.as_mut_ptr().cast(), &mut host) };
    (frame[..DATA / 64].iter().flat_map(|line| line.0).collect(), calls, has_finished)
}

#[test]
fn machine_code_does_what_the_interpreter_does() {
    for level in available_levels().filter(|&level| level != SimdLevel::Scalar) {
        cap_simd_level(level);
        polyad_kernel::set_machine_code(true);
        let target = Target::current();
        for seed in 0..600 {
            let kernel = kernel(seed, target);
            let [emitted, interpreted] =
                [target, target.interpreted()].map(|way| Code::new(kernel.clone(), way));
            assert!(emitted.is_emitted() && !interpreted.is_emitted());
            assert!(run(&emitted, seed) == run(&interpreted, seed), "seed {seed} on {level}");
        }
    }
}

#[test]
#[should_panic(expected = "in the host")]
fn a_panic_in_the_host_reaches_the_caller() {
    let mut builder = Builder::default();
    builder.call("panic");
    let code = Code::new(builder.finish(), Target::current());
    let mut frame = vec![Line([0; 64]); code.frame_size().div_ceil(64)];
    // SAFETY: the frame is large enough.
    unsafe { code.run(frame.as_mut_ptr().cast(), &mut |_| panic!("in the host")) };
}
