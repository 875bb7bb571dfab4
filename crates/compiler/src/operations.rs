//! The element-wise primitives as instructions. Each gives the bits that its eager kernel gives.

use polyad_core::primitive::{BinaryOp, Primitive, ReduceOp, UnaryOp};
use polyad_core::{Constant, DType, Kind};
use polyad_cpu::parts::{Map, has_same_bits};
use polyad_kernel::{Address, Op, Value};
use polyad_math::{self as math, FixedPower, Real};
use smallvec::SmallVec;

use crate::Mode;
use crate::item::{Item, fits_register};
use crate::staged::{Staged, stage};
use crate::unit::Unit;

/// The dtype that an element-wise primitive computes in.
pub(crate) fn compute_dtype(primitive: Primitive) -> DType {
    match primitive {
        Primitive::Unary { dtype, .. }
        | Primitive::Binary { dtype, .. }
        | Primitive::Select { dtype }
        | Primitive::Copy { dtype, .. } => dtype,
        _ => panic!("{primitive:?} is not element-wise"),
    }
}

pub(crate) fn name_of(primitive: Primitive) -> &'static str {
    match primitive {
        Primitive::Unary { op, .. } => op.name(),
        Primitive::Binary { op, .. } => op.name(),
        Primitive::Select { .. } => "where",
        _ => "astype",
    }
}

/// The primitive that joins two partial results of a fold.
pub(crate) fn joining(op: ReduceOp, dtype: DType) -> Primitive<'static> {
    let op = match op {
        ReduceOp::Sum => BinaryOp::Add,
        ReduceOp::Prod => BinaryOp::Multiply,
        ReduceOp::Min => BinaryOp::Minimum,
        _ => BinaryOp::Maximum,
    };
    Primitive::Binary { op, dtype }
}

/// The size of the widest elements that a primitive computes with. The `second` operand is given if it
/// is a constant.
pub(crate) fn working_size(primitive: Primitive, second: Option<&Constant>) -> usize {
    let second = second.map(|second| second.to_scalar().to_f64());
    // These two compute in double precision, unless a constant allows a quicker way.
    match primitive {
        Primitive::Binary { op: BinaryOp::Pow, dtype: DType::F32 }
            if second.and_then(FixedPower::of).is_none() =>
        {
            8
        }
        Primitive::Binary {
            op: BinaryOp::FloorDivide | BinaryOp::Remainder,
            dtype: DType::I32,
        } if second.is_some_and(|divisor| divisor.log2().fract() != 0.0) => 8,
        _ => compute_dtype(primitive).itemsize(),
    }
}

/// As many lanes as a vector holds of the widest of these `sizes`, but no more than a row has.
pub(crate) fn lanes_for(sizes: impl Iterator<Item = usize>, columns: usize, mode: Mode) -> u8 {
    let lanes =
        (mode.target.vector_size() / sizes.fold(4, usize::max).min(8)).min(1 << columns.ilog2());
    if lanes < mode.target.fewest_lanes() { 1 } else { lanes as u8 }
}

/// About how many instructions a primitive takes.
pub(crate) fn instruction_count(
    primitive: Primitive,
    dtypes: &[DType],
    second: Option<&Constant>,
) -> usize {
    match Map::new(primitive, dtypes, second).0.cost() / compute_dtype(primitive).itemsize() {
        _ if matches!(primitive, Primitive::Copy { .. } | Primitive::Select { .. }) => 1,
        effort @ ..4 => effort * effort,
        effort => 8 * effort,
    }
}

/// Whether [`Unit::map`] takes operands of these dtypes.
pub(crate) fn fits_registers(primitive: Primitive, dtypes: &[DType]) -> bool {
    fits_register(compute_dtype(primitive)) && dtypes.iter().all(|&dtype| fits_register(dtype))
}

/// Whether [`Unit::map`] has instructions for vectors of these dtypes, and so calls no eager kernel but
/// for rare values. The `second` operand is given if it is a constant.
pub(crate) fn has_instructions(
    mode: Mode,
    lanes: u8,
    primitive: Primitive,
    dtypes: &[DType],
    second: Option<&Constant>,
) -> bool {
    fits_registers(primitive, dtypes) && {
        let mut trial = Unit::new(mode.interpreted());
        let mut operands = SmallVec::<[_; 3]>::from_iter(
            dtypes.iter().map(|&dtype| trial.load(dtype, lanes, Address::at(Value::FRAME))),
        );
        second.into_iter().for_each(|&second| operands[1] = trial.constant(second, lanes));
        trial.map_inline(primitive, &operands).is_some()
    }
}

/// Evaluates `$body` with the named values as [`Staged`] floats.
macro_rules! staged {
    ($unit:expr, $first:ident $($other:ident)* => $body:expr) => {
        stage(&mut $unit.builder, $first.ty.lanes, || match $first.ty.element.size() {
            4 => { let ($first, $($other),*) = (Staged::<false>($first), $(Staged::<false>($other)),*); $body.0 }
            _ => { let ($first, $($other),*) = (Staged::<true>($first), $(Staged::<true>($other)),*); $body.0 }
        })
    };
}

impl Unit {
    /// An element-wise `primitive` that [fits registers](fits_registers), of items with equally many lanes.
    pub(crate) fn map(&mut self, primitive: Primitive, operands: &[Item]) -> Item {
        self.map_inline(primitive, operands)
            .unwrap_or_else(|| self.map_eagerly(primitive, operands))
    }

    /// Takes `term` into the `total` of a fold.
    pub(crate) fn join(&mut self, op: ReduceOp, total: Item, term: Item) -> Item {
        // An extreme tests only its first operand for NaN, and that keeps the test out of the chain.
        self.map(joining(op, total.dtype), &[term, total])
    }

    /// The fold of all the lanes of `x`.
    pub(crate) fn fold_lanes(&mut self, op: ReduceOp, mut x: Item) -> Item {
        for bit in (0..x.lanes().ilog2()).rev() {
            let swapped = Item { value: self.builder.unary(Op::Swap(1 << bit), x.value), ..x };
            x = self.join(op, x, swapped);
        }
        self.first_lane(x)
    }

    fn map_eagerly(&mut self, primitive: Primitive, operands: &[Item]) -> Item {
        let dtypes = SmallVec::<[_; 3]>::from_iter(operands.iter().map(|x| x.dtype));
        let second = operands.get(1).and_then(|&second| self.constant_in(second));
        let (map, order) = Map::new(primitive, &dtypes, second.as_ref());
        let input = |(position, &at): (usize, &usize)| match map.input(position) {
            dtype if has_same_bits(dtypes[at], dtype) => operands[at],
            dtype => self.convert(operands[at], dtype),
        };
        let inputs = SmallVec::<[_; 3]>::from_iter(order.iter().enumerate().map(input));
        let result = self.call_on_items(name_of(primitive), map, &inputs);
        // A kernel may work in a wider dtype than its operation's.
        let wanted = match primitive {
            Primitive::Unary { op, dtype } => op.output().dtype(dtype),
            Primitive::Binary { op, dtype } => op.output().dtype(dtype),
            _ => result.dtype,
        };
        if result.dtype == wanted { result } else { self.convert(result, wanted) }
    }

    fn map_inline(&mut self, primitive: Primitive, operands: &[Item]) -> Option<Item> {
        let dtype = compute_dtype(primitive);
        let are_integers = operands.iter().all(|x| x.dtype.is_integer());
        let mut converted =
            |at: usize, dtype: DType| self.convert_inline(operands[at], dtype).map(|x| x.value);
        Some(match primitive {
            Primitive::Unary { op, .. } => {
                let x = converted(0, dtype)?;
                let value = if dtype.is_inexact() {
                    self.unary_of_floats(op, dtype, x)?
                } else {
                    self.unary_of_integers(op, dtype, x)?
                };
                Item { dtype: op.output().dtype(dtype), value }
            }
            // `I64` and `U64` promote to `F64`, but compare exactly.
            Primitive::Binary { op, dtype: DType::F64 } if op.is_comparison() && are_integers => {
                return None;
            }
            Primitive::Binary { op, .. } => {
                let (a, b) = (converted(0, dtype)?, converted(1, dtype)?);
                let (own, a, b) = match op {
                    BinaryOp::Greater => (BinaryOp::Less, b, a),
                    BinaryOp::GreaterEqual => (BinaryOp::LessEqual, b, a),
                    _ => (op, a, b),
                };
                let value = match dtype.kind() {
                    Kind::Bool => self.binary_of_truths(own, a, b)?,
                    Kind::Float => self.binary_of_floats(own, dtype, a, b)?,
                    _ => self.binary_of_integers(own, dtype, a, b)?,
                };
                Item { dtype: op.output().dtype(dtype), value }
            }
            Primitive::Select { .. } => {
                let (mask, yes, no) =
                    (converted(0, DType::Bool)?, converted(1, dtype)?, converted(2, dtype)?);
                let (mask, no) = (self.mask_like(mask, yes.ty), self.mask_like(no, yes.ty));
                Item { dtype, value: self.builder.select(mask, yes, no) }
            }
            _ => Item { dtype, value: converted(0, dtype)? },
        })
    }

    /// What `fast` gives, unless that is NaN and it `may_decline`: then the eager kernel, which asks
    /// the system's library. An interpreter, or a CPU without fused multiply-add, always calls that.
    fn approximated(
        &mut self,
        primitive: Primitive,
        operands: &[Value],
        may_decline: bool,
        fast: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let items = SmallVec::<[_; 2]>::from_iter(
            operands.iter().map(|&value| Item { dtype: compute_dtype(primitive), value }),
        );
        if !self.mode.is_machine_code() {
            return self.map_eagerly(primitive, &items).value;
        }
        let value = fast(self);
        if !may_decline {
            return value;
        }
        let is_nan = self.is_nan(value);
        self.builder.begin_unless(is_nan);
        self.builder.begin_else(&[value]);
        let exact = self.map_eagerly(primitive, &items).value;
        self.builder.end_if(&[exact])[0]
    }

    fn is_nan(&mut self, x: Value) -> Value {
        let is_number = self.builder.binary(Op::Equal, x, x);
        self.builder.not(is_number)
    }

    fn unary_of_floats(&mut self, op: UnaryOp, dtype: DType, x: Value) -> Option<Value> {
        use UnaryOp::*;
        macro_rules! function {
            ($name:ident, $may_decline:literal) => {
                self.approximated(Primitive::Unary { op, dtype }, &[x], $may_decline, |unit| staged!(unit, x => math::$name(x)))
            };
        }
        Some(match op {
            Acos => function!(acos, true),
            Acosh => function!(acosh, true),
            Asin => function!(asin, true),
            Asinh => function!(asinh, true),
            Atan => function!(atan, true),
            Atanh => function!(atanh, true),
            Cbrt => function!(cbrt, true),
            Cos => function!(cos, true),
            Cosh => function!(cosh, true),
            Erf => function!(erf, false),
            Erfc => function!(erfc, false),
            Exp => function!(exp, false),
            Exp2 => function!(exp2, false),
            Expm1 => function!(expm1, true),
            Gelu => function!(gelu, false),
            Log => function!(log, true),
            Log10 => function!(log10, true),
            Log1p => function!(log1p, true),
            Log2 => function!(log2, true),
            Sigmoid => function!(sigmoid, false),
            Sin => function!(sin, true),
            Sinh => function!(sinh, true),
            Tan => function!(tan, true),
            Tanh => function!(tanh, false),

            Abs => staged!(self, x => x.abs()),
            Negative => staged!(self, x => -x),
            Conj | Positive => x,
            Square => self.builder.binary(Op::Multiply, x, x),
            Reciprocal => staged!(self, x => FixedPower(-2).apply(x)),
            Sqrt => self.builder.unary(Op::Sqrt, x),
            Ceil => self.builder.unary(Op::Ceil, x),
            Floor => self.builder.unary(Op::Floor, x),
            Round => self.builder.unary(Op::Round, x),
            Trunc => self.builder.unary(Op::Trunc, x),
            Sign => staged!(self, x => sign(x)),

            IsNan => self.is_nan(x),
            IsInf | IsFinite => {
                let (size, infinity) =
                    (staged!(self, x => x.abs()), self.builder.float(x.ty, f64::INFINITY));
                self.builder.binary(if op == IsInf { Op::Equal } else { Op::Less }, size, infinity)
            }
            Signbit => self.builder.with_bits(Op::Less, x.read_as(x.ty.element.integer()), 0),
            Digamma | Erfinv | Gammaln | LogicalNot | BitwiseInvert => return None,
        })
    }

    fn binary_of_truths(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;
        let b = self.mask_like(b, a.ty);
        let (op, a) = match op {
            Add | Maximum | Fmax | LogicalOr | BitwiseOr => (Op::Or, a),
            Multiply | Minimum | Fmin | LogicalAnd | BitwiseAnd => (Op::And, a),
            NotEqual | LogicalXor | BitwiseXor => (Op::Xor, a),
            Equal => (Op::Xor, self.builder.not(a)),
            Less => (Op::And, self.builder.not(a)),
            LessEqual => (Op::Or, self.builder.not(a)),
            _ => return None,
        };
        Some(self.builder.binary(op, a, b))
    }

    fn binary_of_floats(
        &mut self,
        op: BinaryOp,
        dtype: DType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        use BinaryOp::*;
        let primitive = Primitive::Binary { op, dtype };
        macro_rules! function {
            ($name:ident) => {
                self.approximated(primitive, &[a, b], true, |unit| staged!(unit, a b => math::$name(a, b)))
            };
        }
        let exponent = || {
            self.constant_in(Item { dtype, value: b })
                .and_then(|b| FixedPower::of(b.to_scalar().to_f64()))
        };
        Some(match op {
            Add => self.builder.binary(Op::Add, a, b),
            Subtract => self.builder.binary(Op::Subtract, a, b),
            Multiply => self.builder.binary(Op::Multiply, a, b),
            Divide => self.builder.binary(Op::Divide, a, b),
            Copysign => staged!(self, a b => a.copysign(b)),
            Equal => self.builder.binary(Op::Equal, a, b),
            Less => self.builder.binary(Op::Less, a, b),
            LessEqual => self.builder.binary(Op::LessEqual, a, b),
            NotEqual => {
                let are_equal = self.builder.binary(Op::Equal, a, b);
                self.builder.not(are_equal)
            }
            Maximum | Minimum | Fmax | Fmin => {
                let extreme = self.builder.binary(
                    if matches!(op, Maximum | Fmax) { Op::Greater } else { Op::Lesser },
                    a,
                    b,
                );
                let keeps_first = self.is_nan(if matches!(op, Fmax | Fmin) { b } else { a });
                self.builder.select(keeps_first, a, extreme)
            }
            Pow => match exponent() {
                Some(power) if power.is_total() => staged!(self, a => power.apply(a)),
                Some(power) => self.approximated(
                    primitive,
                    &[a, b],
                    true,
                    |unit| staged!(unit, a => power.apply(a)),
                ),
                None => function!(pow),
            },
            Atan2 => function!(atan2),
            FloorDivide => function!(floor_divide),
            Hypot => function!(hypot),
            LogAddExp => function!(logaddexp),
            Remainder => function!(remainder),
            _ => return None,
        })
    }
}

fn sign<F: Real>(x: F) -> F {
    let zero = F::of(0.0);
    F::pick(
        zero.less(x),
        F::of(1.0),
        F::pick(x.less(zero), F::of(-1.0), F::pick(x.equal(zero), zero, x)),
    )
}
