//! Functions of each element, generated from the table in `polyad_core`, and those built on them.

use polyad_core::primitive::{BinaryOp, Domain, Primitive, UnaryOp, ViewOp};
use polyad_core::{Constant, DType, Result, Scalar};
use polyad_cpu::alike;

use crate::apply::{
    Driver, Input, Scope, alike_operand, apply, apply_alike, apply_beside, apply_by, apply_into,
    apply_view, check_cast, check_same_kind,
};
use crate::array::Contents;
use crate::array_mut::Destination;
use crate::operand::{Term, common_dtype};
use crate::{Array, ArrayMut, Operand};

#[inline]
fn unary_call(op: UnaryOp, x: Term<'_>) -> Result<(Primitive<'static>, [Input<'_>; 1])> {
    let dtype = op.domain().compute_dtype(op.name(), common_dtype(&[x], DType::promote))?;
    Ok((Primitive::Unary { op, dtype }, [x.input(op.name(), dtype)?]))
}

/// The dtype that the operands of a function of this `domain` promote to.
#[inline(always)]
pub(crate) fn common_operand_dtype(domain: Domain, terms: &[Term]) -> DType {
    common_dtype(terms, |a, b| match domain {
        // NumPy looks for the narrowest float that holds each operand, not their common integer.
        Domain::RealInexact if !a.is_inexact() && !b.is_inexact() => {
            a.to_inexact().promote(b.to_inexact())
        }
        _ => a.promote(b),
    })
}

/// The dtype in which `op` computes.
#[inline(always)]
fn binary_dtype(op: BinaryOp, terms: &[Term; 2]) -> Result<DType> {
    op.domain().compute_dtype(op.name(), common_operand_dtype(op.domain(), terms))
}

#[inline(always)]
fn binary_call<'a>(
    op: BinaryOp,
    terms: [Term<'a>; 2],
) -> Result<(Primitive<'static>, [Input<'a>; 2])> {
    let dtype = binary_dtype(op, &terms)?;
    match (terms[0].input(op.name(), dtype), terms[1].input(op.name(), dtype)) {
        (Ok(a), Ok(b)) => Ok((Primitive::Binary { op, dtype }, [a, b])),
        (a, b) if op.is_comparison() && dtype.is_enabled() && a.is_ok() != b.is_ok() => {
            compare_out_of_range(op, terms, a.is_ok())
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

/// Compares with a weak integer that the other operand's integer dtype cannot hold. Such a number
/// compares with every value as an infinity of its sign does.
#[cold]
fn compare_out_of_range<'a>(
    op: BinaryOp,
    mut terms: [Term<'a>; 2],
    is_second: bool,
) -> Result<(Primitive<'static>, [Input<'a>; 2])> {
    if let Term::Weak(number) = &mut terms[usize::from(is_second)] {
        *number = Scalar::Float(f64::INFINITY.copysign(number.to_f64()));
    }
    binary_call(op, terms)
}

/// Prepares `x`, one of the `terms` of `op`. If it is a weak array, it is converted to the dtype
/// that `op` computes in. A comparison of integers is the exception: it takes the weak array as it
/// is, so the value need not fit the other operand's dtype.
#[cold]
fn fitted<'a>(op: BinaryOp, x: &'a Operand, terms: &[Term; 2]) -> Result<Operand<'a>> {
    let dtype = binary_dtype(op, terms)?;
    match x.array() {
        Some(array) if op.is_comparison() && dtype.is_integer() => Ok(array.into()),
        Some(_) if x.is_weak_array() => x.to_array(op.name(), dtype).map(Operand::from),
        _ => Ok(x.into()),
    }
}

/// The constant in `input`, for an operation none of whose operands is an array.
#[inline(always)]
fn single(input: Input) -> Constant {
    let Input::Constant(constant) = input else { unreachable!("no operand is an array") };
    constant
}

/// `op(x)` for a scalar, or `None` if `x` is an array.
#[inline]
pub fn unary_single(op: UnaryOp, x: &Operand) -> Option<Result<Constant>> {
    x.array().is_none().then(|| match unary_call(op, x.term())? {
        (Primitive::Unary { op, dtype }, [x]) => Ok(polyad_cpu::unary_single(op, dtype, single(x))),
        _ => unreachable!("it is unary"),
    })
}

/// `op(a, b)` for two scalars, or `None` if either is an array.
#[inline]
pub fn binary_single(op: BinaryOp, a: &Operand, b: &Operand) -> Option<Result<Constant>> {
    let compute = || match binary_call(op, [a.term(), b.term()])? {
        (Primitive::Binary { op, dtype }, [a, b]) => {
            polyad_cpu::binary_single(op, dtype, [single(a), single(b)])
        }
        _ => unreachable!("it is binary"),
    };
    (a.array().is_none() && b.array().is_none()).then(compute)
}

/// `x` as another dtype, converted as `astype` converts.
#[inline]
pub fn cast_single(operation: &'static str, x: Constant, dtype: DType) -> Result<Constant> {
    check_cast(operation, x.dtype(), dtype)?;
    Ok(polyad_cpu::cast_single(x, dtype))
}

#[inline(always)]
fn result_dtype(primitive: Primitive) -> DType {
    match primitive {
        Primitive::Unary { op, dtype } => op.output().dtype(dtype),
        Primitive::Binary { op, dtype } => op.output().dtype(dtype),
        _ => unreachable!("{primitive:?} is not from the table"),
    }
}

#[inline(always)]
fn store(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
    out: &mut ArrayMut,
) -> Result<()> {
    let dtype = result_dtype(primitive);
    check_same_kind(operation, dtype, out.dtype())?;
    // Kernels compute 16-bit floats in 32 bits. Writing straight to a wider target would skip the
    // rounding to 16 bits.
    if matches!(dtype, DType::F16 | DType::BF16) && dtype != out.dtype() {
        let rounded = apply_beside(operation, primitive, inputs, out)?;
        return out.assign_as(operation, &rounded.into());
    }
    apply_into(operation, primitive, inputs, out)
}

impl Array {
    /// Whether a result that took its memory would keep no more alive than its own elements.
    #[inline]
    fn fills_its_buffer(&self) -> bool {
        self.dense().is_some_and(|dense| dense.buffer().nbytes() == self.nbytes())
    }

    /// A mutable view, if this array's memory can be reused for a result of `dtype` without anyone
    /// else seeing the change.
    fn reusable_for(&mut self, dtype: DType, other: Option<&Array>) -> Option<ArrayMut<'_>> {
        let fits = self.dtype() == dtype
            && self.fills_its_buffer()
            && other.is_none_or(|other| {
                !other.is_traced()
                    && (other.device() == self.device() || other.is_number())
                    && other.layout().broadcasts_to(self.shape())
            });
        fits.then(|| self.exclusive())?
    }
}

/// `op(x)`. It reuses the memory of `x` if that was passed by value and nothing else shares it.
#[inline(always)]
pub fn unary(op: UnaryOp, x: Operand) -> Result<Array> {
    match x.plain_array() {
        Some(x) => of_array(op, x),
        None => of_any_operand(op, x),
    }
}

fn of_array(op: UnaryOp, x: &Array) -> Result<Array> {
    let dtype = op.domain().compute_dtype(op.name(), x.dtype())?;
    apply(op.name(), Primitive::Unary { op, dtype }, &[x.into()])
}

fn of_any_operand(op: UnaryOp, mut x: Operand) -> Result<Array> {
    if let Some(x) = x.donor() {
        let (primitive, _) = unary_call(op, Term::Typed(Input::Array(x)))?;
        if let Some(mut out) = x.reusable_for(result_dtype(primitive), None) {
            apply_into(op.name(), primitive, &[Input::Target(out.dtype())], &mut out)?;
            return Ok(x.clone());
        }
    }
    let (primitive, inputs) = unary_call(op, x.term())?;
    apply_by(Driver::ELEMENTWISE, op.name(), &primitive, &inputs)
}

/// `op(a, b)`. It reuses the memory of an operand that was passed by value, if nothing else shares
/// it.
#[inline(always)]
pub fn binary(op: BinaryOp, mut a: Operand, b: Operand) -> Result<Array> {
    if a.owned().is_some_and(|a| update_spare(op, a, &b)) {
        return Ok(a.into_owned().expect("it was just updated"));
    }
    let (left, right) = (a.plain_array(), b.plain_array());
    if let (Some(a), Some(b)) = (left, right)
        && a.dtype() == b.dtype()
    {
        of_one_dtype(op, a, b)
    } else if let Some(x) = left
        && let Some(result) = with_element(op, x, &b, false)
    {
        result
    } else if let Some(x) = right
        && let Some(result) = with_element(op, x, &a, true)
    {
        result
    } else {
        of_any_operands(op, a, b)
    }
}

/// Makes `a op= b` if that is small work, and nothing else has any of the memory of `a`.
#[inline]
fn update_spare(op: BinaryOp, a: &mut Array, b: &Operand) -> bool {
    a.fills_its_buffer() && update_alike(op, a, b)
}

/// Makes `a op= b` by the CPU's [shortest path](alike), if that suits. Returns whether it did.
#[inline(always)]
fn update_alike(op: BinaryOp, a: &mut Array, b: &Operand) -> bool {
    if let Some(other) = beside(b, a.dtype())
        && let (Contents::Memory(dense), Some(other)) = (&mut a.0, alike_operand(&other))
    {
        return alike::update_exclusive(op, dense, &other);
    }
    false
}

// The everyday cases have little to promote, and building their terms would take measurable time.

#[inline(always)]
fn of_one_dtype(op: BinaryOp, a: &Array, b: &Array) -> Result<Array> {
    match apply_alike(a, b.into(), |a, b| alike::arithmetic(op, a, b)) {
        Some(result) => Ok(Array::over(result)),
        None => of_any_layouts(op, a, b),
    }
}

fn of_any_layouts(op: BinaryOp, a: &Array, b: &Array) -> Result<Array> {
    let dtype = op.domain().compute_dtype(op.name(), a.dtype())?;
    apply(op.name(), Primitive::Binary { op, dtype }, &[a.into(), b.into()])
}

/// `None` unless `other` is a single value that takes the dtype of `x`, in which `op` computes too.
fn with_element(op: BinaryOp, x: &Array, other: &Operand, is_first: bool) -> Option<Result<Array>> {
    let value = Input::Constant(other.as_element_of(x.dtype())?);
    let commutes = matches!(op, BinaryOp::Add | BinaryOp::Multiply) && !x.dtype().is_complex();
    if (!is_first || commutes)
        && let Some(result) = apply_alike(x, value, |a, b| alike::arithmetic(op, a, b))
    {
        return Some(Ok(Array::over(result)));
    }
    let dtype =
        op.domain().compute_dtype(op.name(), x.dtype()).ok().filter(|&dtype| dtype == x.dtype())?;
    let primitive = Primitive::Binary { op, dtype };
    Some(match is_first {
        true => apply(op.name(), primitive, &[value, x.into()]),
        false => apply(op.name(), primitive, &[x.into(), value]),
    })
}

fn of_any_operands(op: BinaryOp, mut a: Operand, mut b: Operand) -> Result<Array> {
    if a.is_weak_array() || b.is_weak_array() {
        let terms = [a.term(), b.term()];
        return of_any_operands(op, fitted(op, &a, &terms)?, fitted(op, &b, &terms)?);
    }
    if a.is_worth_reusing() || b.is_worth_reusing() {
        let dtype = result_dtype(binary_call(op, [a.term(), b.term()])?.0);
        if let Some(result) = reusing(op, dtype, &mut a, &b, true)? {
            return Ok(result);
        }
        // Kernels work in place more quickly on their first operand.
        let is_commutative = matches!(op, BinaryOp::Add | BinaryOp::Multiply);
        if let Some(result) = reusing(op, dtype, &mut b, &a, is_commutative)? {
            return Ok(result);
        }
    }
    let (primitive, inputs) = binary_call(op, [a.term(), b.term()])?;
    apply_by(Driver::ELEMENTWISE, op.name(), &primitive, &inputs)
}

fn reusing(
    op: BinaryOp,
    dtype: DType,
    donor: &mut Operand,
    other: &Operand,
    is_first: bool,
) -> Result<Option<Array>> {
    let Some(donor) = donor.donor() else { return Ok(None) };
    let Some(mut out) = donor.reusable_for(dtype, other.array()) else { return Ok(None) };
    let own = Term::Typed(Input::Target(dtype));
    let (primitive, inputs) =
        binary_call(op, if is_first { [own, other.term()] } else { [other.term(), own] })?;
    apply_into(op.name(), primitive, &inputs, &mut out)?;
    Ok(Some(donor.clone()))
}

/// `out[...] = op(x)`, with no temporary array.
pub fn unary_into(op: UnaryOp, x: Operand, out: &mut ArrayMut) -> Result<()> {
    let (primitive, inputs) = unary_call(op, x.term())?;
    store(op.name(), primitive, &inputs, out)
}

/// `out[...] = op(a, b)`, with no temporary array. If `a` is `None`, the first operand is `out`
/// itself.
#[inline(always)]
pub fn binary_into(op: BinaryOp, a: Option<Operand>, b: Operand, out: &mut ArrayMut) -> Result<()> {
    match (&a, beside(&b, out.dtype())) {
        (None, Some(b)) => update_in_one_dtype(op, b, out),
        _ => None,
    }
    .unwrap_or_else(|| any_operands_into(op, a, b, out))
}

/// `x` as an input, if it is an array of `dtype` or a single value that takes that dtype.
#[inline(always)]
fn beside<'a>(x: &'a Operand, dtype: DType) -> Option<Input<'a>> {
    match x.typed() {
        Some(array) => (array.dtype() == dtype).then_some(array.into()),
        None => x.as_element_of(dtype).map(Input::Constant),
    }
}

/// `None` unless `op` computes in the dtype of its operands.
fn update_in_one_dtype(op: BinaryOp, other: Input, out: &mut ArrayMut) -> Option<Result<()>> {
    if let Destination::Memory(target) = &out.0
        && alike_operand(&other).is_some_and(|other| alike::update(op, target, &other))
    {
        return Some(Ok(()));
    }
    let dtype = op
        .domain()
        .compute_dtype(op.name(), other.dtype())
        .ok()
        .filter(|&dtype| dtype == other.dtype())?;
    Some(store(op.name(), Primitive::Binary { op, dtype }, &[Input::Target(dtype), other], out))
}

/// `a op= b`.
#[inline(always)]
pub(crate) fn update(op: BinaryOp, a: &mut Array, b: Operand) -> Result<()> {
    if Scope::current() == Scope::Eager && update_alike(op, a, &b) {
        return Ok(());
    }
    update_any(op, a, b)
}

fn update_any(op: BinaryOp, a: &mut Array, b: Operand) -> Result<()> {
    binary_into(op, None, b, &mut a.as_mut()?)
}

fn any_operands_into(
    op: BinaryOp,
    a: Option<Operand>,
    b: Operand,
    out: &mut ArrayMut,
) -> Result<()> {
    let first = a.as_ref().map_or(Term::Typed(Input::Target(out.dtype())), Operand::term);
    let terms = [first, b.term()];
    if a.iter().any(Operand::is_weak_array) || b.is_weak_array() {
        let a = a.as_ref().map(|a| fitted(op, a, &terms)).transpose()?;
        return any_operands_into(op, a, fitted(op, &b, &terms)?, out);
    }
    let (primitive, inputs) = binary_call(op, terms)?;
    store(op.name(), primitive, &inputs, out)
}

macro_rules! unary_methods {
    ($($(#[$doc:meta])* $op:ident $name:ident $domain:ident $output:ident [$($alias:literal)*];)*) => {
        /// Functions of each element. They fail for a dtype that they are not defined for, and
        /// where memory runs out.
        ///
        /// ```
        /// # use polyad::prelude::*;
        /// assert_eq!(array![-4, 9].abs()?.sqrt()?, array![2.0, 3.0]);
        /// # Ok::<(), polyad::Error>(())
        /// ```
        impl Array {$(
            $(#[$doc])*
            $(#[doc(alias = $alias)])*
            pub fn $name(&self) -> Result<Array> {
                of_array(UnaryOp::$op, self)
            }
        )*}
    };
}
polyad_core::unary_table!(unary_methods);

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $op:ident $name:ident $domain:ident $output:ident [$($alias:literal)*];)*) => {
        /// Functions of each pair of elements, with NumPy's broadcasting and promotion. They fail
        /// for shapes that do not broadcast, for a dtype that they are not defined for, for a number
        /// that an integer dtype cannot hold, and where memory runs out.
        ///
        /// ```
        /// # use polyad::prelude::*;
        /// let (column, row) = (array![[1], [2]], array![10, 20]);
        /// assert_eq!(column.multiply(&row)?.minimum(30)?, array![[10, 20], [20, 30]]);
        /// # Ok::<(), polyad::Error>(())
        /// ```
        impl Array {$(
            $(#[$doc])*
            $(#[doc(alias = $alias)])*
            #[inline]
            pub fn $name<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Array> {
                self.combined(BinaryOp::$op, other.into())
            }
        )*}
    };
}
polyad_core::binary_table!(binary_methods);

impl Array {
    /// [`binary`], compiled once for all the methods.
    #[inline(never)]
    pub(crate) fn combined(&self, op: BinaryOp, other: Operand) -> Result<Array> {
        binary(op, self.into(), other)
    }

    /// `yes` where this array is true or not zero, and `no` elsewhere, broadcasting all three.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![-1.5, 2.0];
    /// assert_eq!(x.greater(0)?.select(&x, 0)?, array![0.0, 2.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "where")]
    pub fn select<'a, 'b>(
        &self,
        yes: impl Into<Operand<'a>>,
        no: impl Into<Operand<'b>>,
    ) -> Result<Array> {
        self.choose_between(yes.into(), no.into())
    }

    fn choose_between(&self, yes: Operand, no: Operand) -> Result<Array> {
        let dtype = common_dtype(&[yes.term(), no.term()], DType::promote);
        let (yes, no) = (yes.fitted("where", dtype)?, no.fitted("where", dtype)?);
        // A trace must see that the condition has no derivative.
        let truths = (self.dtype().is_inexact() && Scope::current() != Scope::Eager)
            .then(|| self.astype(DType::Bool))
            .transpose()?;
        let inputs = [
            truths.as_ref().unwrap_or(self).into(),
            yes.term().input("where", dtype)?,
            no.term().input("where", dtype)?,
        ];
        apply("where", Primitive::Select { dtype }, &inputs)
    }

    /// Rounds to `decimals` digits after the point. A negative `decimals` rounds to tens, hundreds
    /// and so on. Halves round to even. As in NumPy, the scaling may make the last digit inexact.
    #[doc(alias = "around")]
    pub fn round_to(&self, decimals: i32) -> Result<Array> {
        if self.dtype().is_complex() {
            return self.by_parts(|part| part.round_to(decimals));
        }
        let scale = 10_f64.powi(decimals.saturating_abs());
        match (decimals >= 0, self.dtype().is_inexact()) {
            (true, true) => self.multiply(scale)?.round()?.divide(scale),
            (true, false) => Ok(self.clone()),
            (false, _) => self.divide(scale)?.round()?.multiply(scale)?.astype(self.dtype()),
        }
    }

    /// Applies `f` to the real parts and to the imaginary parts, and joins the results as a complex
    /// array.
    pub(crate) fn by_parts(&self, f: impl Fn(Array) -> Result<Array>) -> Result<Array> {
        let mut result = f(self.real()?)?.astype(self.dtype())?;
        result.as_mut()?.imag_mut()?.assign(f(self.imag()?)?)?;
        Ok(result)
    }

    /// A view of the real parts; of a real array, the array itself.
    pub fn real(&self) -> Result<Array> {
        if self.dtype().is_complex() { apply_view(ViewOp::Part(0), self) } else { Ok(self.clone()) }
    }

    /// A view of the imaginary parts; of a real array, zeros.
    pub fn imag(&self) -> Result<Array> {
        if self.dtype().is_complex() {
            apply_view(ViewOp::Part(1), self)
        } else {
            self.zeros_like()
        }
    }

    /// Whether the shapes and all the values are equal, as `==` also tells.
    pub fn array_equal(&self, other: &Array) -> Result<bool> {
        Ok(self.shape() == other.shape() && self.equal(other)?.all(..)?.item()?)
    }
}
