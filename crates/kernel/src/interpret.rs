//! Running a kernel without machine code. This also defines what each operation means.

use std::iter::zip;

use smallvec::SmallVec;

use crate::form::{Access, Action, Condition, Test};
use crate::{Element, Host, Kernel, Op, Stored, Value};

fn signed(bits: u64, element: Element) -> i64 {
    if element.size() == 4 { (bits as i32).into() } else { bits as i64 }
}

/// One lane of `op`, whose first operand is of the element `from` and whose result is of `to`. The
/// unused high bits of a lane are zeros in the `operands`, and arbitrary in the result.
#[inline(always)]
pub(crate) fn evaluate(op: Op, from: Element, to: Element, operands: &[u64]) -> u64 {
    let (a, b) = (operands[0], operands[1.min(operands.len() - 1)]);
    let mask = |holds: bool| if holds { u64::MAX } else { 0 };
    macro_rules! of_floats {
        ($F:ident) => {{
            let [x, y, z] =
                [a, b, operands[operands.len() - 1]].map(|bits| $F::from_bits(bits as _));
            let result = match op {
                Op::Add => x + y,
                Op::Subtract => x - y,
                Op::Multiply => x * y,
                Op::Divide => x / y,
                // `mul_add` would call the C library, and MinGW's rounds wrongly.
                Op::MulAdd => libm::Libm::<$F>::fma(x, y, z),
                Op::Sqrt => x.sqrt(),
                Op::Floor => x.floor(),
                Op::Ceil => x.ceil(),
                Op::Trunc => x.trunc(),
                Op::Round => x.round_ties_even(),
                Op::Lesser => {
                    if x < y {
                        x
                    } else {
                        y
                    }
                }
                Op::Greater => {
                    if x > y {
                        x
                    } else {
                        y
                    }
                }
                Op::Equal => return mask(x == y),
                Op::Less => return mask(x < y),
                Op::LessEqual => return mask(x <= y),
                Op::Convert if to == Element::F32 => return (x as f32).to_bits().into(),
                Op::Convert if to == Element::F64 => return f64::from(x).to_bits(),
                Op::Convert => return x as i64 as u64,
                _ => unreachable!("{op:?} is not defined for floats"),
            };
            result.to_bits().into()
        }};
    }
    let (x, y) = (signed(a, from), signed(b, from));
    match (op, from) {
        (Op::And, _) => a & b,
        (Op::Or, _) => a | b,
        (Op::Xor, _) => a ^ b,
        (Op::ShiftLeft, _) => a.wrapping_shl(b as u32),
        (Op::ShiftRight, _) => a.wrapping_shr(b as u32),
        (Op::ShiftRightSigned, _) => x.wrapping_shr(b as u32) as u64,
        (Op::Select, _) => {
            if a != 0 {
                b
            } else {
                operands[2]
            }
        }
        (Op::Splat | Op::Swap(_), _) => a,
        (Op::ToWord, _) => x as u64,
        (_, Element::F32) => of_floats!(f32),
        (_, Element::F64) => of_floats!(f64),
        (Op::Add, _) => a.wrapping_add(b),
        (Op::Subtract, _) => a.wrapping_sub(b),
        (Op::Multiply, _) => a.wrapping_mul(b),
        (Op::Divide, _) => x.checked_div(y).unwrap_or(0) as u64,
        (Op::Equal, _) => mask(a == b),
        (Op::Less, _) => mask(x < y),
        (Op::Below, _) => mask(a < b),
        (Op::Convert, _) if to == Element::F32 => (x as f32).to_bits().into(),
        (Op::Convert, _) if to == Element::F64 => (x as f64).to_bits(),
        (Op::Convert, _) => x as u64,
        _ => unreachable!("{op:?} is not defined for integers"),
    }
}

/// What the interpreter works out once for a kernel.
pub(crate) struct Interpreter {
    /// Where each value's lanes start among all the lanes.
    starts: Vec<usize>,
    /// All the lanes, with the constants in place.
    lanes: Vec<u64>,
    constructs: Vec<[u32; 3]>,
}

struct Lanes<'a> {
    starts: &'a [usize],
    all: Vec<u64>,
}

fn count(value: Value) -> usize {
    value.ty.lanes.max(1).into()
}

impl Interpreter {
    pub(crate) fn new(kernel: &Kernel) -> Self {
        let (mut starts, mut lanes) = (Vec::new(), Vec::new());
        for origin in &kernel.values {
            starts.push(lanes.len());
            lanes.resize(
                lanes.len() + usize::from(origin.ty.lanes.max(1)),
                origin.constant.unwrap_or(0),
            );
        }
        Self { starts, lanes, constructs: kernel.constructs() }
    }

    /// # Safety
    /// As for [`Code::run`](crate::Code::run), and it was made for this kernel.
    pub(crate) unsafe fn run(&self, kernel: &Kernel, frame: *mut u8, host: Host) -> bool {
        let mut lanes = Lanes { starts: &self.starts, all: self.lanes.clone() };
        lanes.all[0] = frame.expose_provenance() as u64;
        let mut at = 0;
        while let Some(instruction) = kernel.instructions.get(at) {
            let (operands, results) = (&instruction.operands[..], &instruction.results[..]);
            let [first, middle, last] = self.constructs[at].map(|part| part as usize);
            match instruction.action {
                Action::Compute(op) => lanes.compute(op, operands, results[0]),
                Action::Choose(condition) => {
                    let chosen = if lanes.holds(condition, &operands[..2]) { 2 } else { 3 };
                    lanes.assign(results, &operands[chosen..=chosen]);
                }
                // SAFETY: the caller's promise.
                Action::Load(access) => unsafe { lanes.load(access, operands, results[0]) },
                // SAFETY: as above.
                Action::Store(access) => unsafe {
                    lanes.store(access, &operands[1..], operands[0])
                },
                Action::Call(function) if !host(function) => return false,
                Action::If(condition) if !lanes.holds(condition, operands) => at = middle,
                Action::While(condition) if !lanes.holds(condition, operands) => at = last,
                Action::Prefetch(_) | Action::Call(_) | Action::If(_) | Action::While(_) => {}
                Action::End | Action::Loop => lanes.assign(results, operands),
                Action::Else { .. } | Action::Repeat => {
                    at = if at == middle { last } else { first };
                    lanes.assign(&kernel.instructions[at].results, operands);
                }
            }
            at += 1;
        }
        true
    }
}

impl Lanes<'_> {
    fn of(&self, value: Value) -> &[u64] {
        &self.all[self.starts[value.index()]..][..count(value)]
    }

    fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.all[self.starts[value.index()] + lane] = bits & value.ty.element.ones();
    }

    fn compute(&mut self, op: Op, operands: &[Value], result: Value) {
        for lane in 0..count(result) {
            let source = match op {
                Op::Splat => 0,
                Op::Swap(bit) => lane ^ usize::from(bit),
                _ => lane,
            };
            let mut bits = [0; 3];
            zip(&mut bits, operands)
                .for_each(|(bits, &x)| *bits = self.of(x)[source.min(count(x) - 1)]);
            self.set(
                result,
                lane,
                evaluate(op, operands[0].ty.element, result.ty.element, &bits[..operands.len()]),
            );
        }
    }

    /// Sets all the `results` at once.
    fn assign(&mut self, results: &[Value], sources: &[Value]) {
        let bits: SmallVec<[u64; 32]> =
            sources.iter().flat_map(|&source| self.of(source)).copied().collect();
        let lanes =
            results.iter().flat_map(|&result| (0..count(result)).map(move |lane| (result, lane)));
        zip(lanes, bits).for_each(|((result, lane), bits)| self.set(result, lane, bits));
    }

    fn holds(&self, Condition { test, is_negated }: Condition, operands: &[Value]) -> bool {
        let holds = match test {
            Test::Any => self.of(operands[0]).iter().any(|&bits| bits != 0),
            Test::Compare(op) => {
                evaluate(op, Element::I64, Element::I64, &[0, 1].map(|at| self.of(operands[at])[0]))
                    != 0
            }
        };
        holds != is_negated
    }

    fn address(&self, access: Access, operands: &[Value], value: Value, lane: usize) -> *mut u8 {
        let index =
            operands.get(1).map_or(0, |&index| self.of(index)[0] as usize).wrapping_add(lane);
        let base = std::ptr::with_exposed_provenance_mut::<u8>(self.of(operands[0])[0] as usize);
        base.wrapping_offset(access.offset as isize)
            .wrapping_add(index.wrapping_mul(access.stored.size(value.ty)))
    }

    /// # Safety
    /// The memory can be read.
    unsafe fn load(&mut self, access: Access, operands: &[Value], value: Value) {
        for lane in 0..count(value) {
            let from = self.address(access, operands, value, lane);
            // SAFETY: the caller's promise.
            let bits = unsafe {
                match (access.stored, access.stored.size(value.ty)) {
                    (Stored::I8, _) => from.cast::<i8>().read() as u64,
                    (Stored::I16, _) => from.cast::<i16>().read_unaligned() as u64,
                    (Stored::I32, _) => from.cast::<i32>().read_unaligned() as u64,
                    (_, 1) => from.read().into(),
                    (_, 2) => from.cast::<u16>().read_unaligned().into(),
                    (_, 4) => from.cast::<u32>().read_unaligned().into(),
                    _ => from.cast::<u64>().read_unaligned(),
                }
            };
            self.set(value, lane, bits);
        }
    }

    /// # Safety
    /// The memory can be written.
    unsafe fn store(&self, access: Access, operands: &[Value], value: Value) {
        for (lane, &bits) in self.of(value).iter().enumerate() {
            let to = self.address(access, operands, value, lane);
            // SAFETY: the caller's promise.
            unsafe {
                match access.stored.size(value.ty) {
                    1 => to.write(bits as u8),
                    2 => to.cast::<u16>().write_unaligned(bits as u16),
                    4 => to.cast::<u32>().write_unaligned(bits as u32),
                    _ => to.cast::<u64>().write_unaligned(bits),
                }
            }
        }
    }
}
