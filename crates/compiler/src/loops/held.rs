//! An array in a kernel, whose lengths and strides may be words that the kernel computes.

use std::rc::Rc;

use polyad_core::primitive::{ArrayType, UNKNOWN};
use polyad_core::{DType, Dense, Layout, PerAxis, Tuple, error};
use polyad_kernel::{Address, Element, Op, Type, Value};

use super::LoopBuilder;
use super::fixed::{Contents, Fixed, is_few};
use super::slots::{Buffer, Home, Slot};
use crate::fused::packed;
use crate::item::{Item, fits_register};

/// No length and no number of elements is greater, so sums of a few cannot overflow.
pub(super) const LONGEST: i128 = 1 << 48;

/// An array in a kernel that is being built.
#[derive(Clone)]
pub struct Held(pub(super) Form);

#[derive(Clone)]
pub(super) enum Form {
    Fixed(Fixed),
    Strided(Strided),
}

/// An array in memory.
///
/// Invariant H2: each length is from zero to [`LONGEST`], and each element is in the buffer.
#[derive(Clone)]
pub(super) struct Strided {
    pub dtype: DType,
    pub lens: PerAxis<Value>,
    /// In elements.
    pub strides: PerAxis<Value>,
    pub first: Address,
    pub buffer: Rc<Buffer>,
    /// Whether it certainly holds no element twice.
    pub is_distinct: bool,
}

impl From<Fixed> for Held {
    fn from(x: Fixed) -> Self {
        Self(Form::Fixed(x))
    }
}

impl From<Strided> for Held {
    fn from(x: Strided) -> Self {
        Self(Form::Strided(x))
    }
}

impl Held {
    pub(super) fn of_item(item: Item) -> Self {
        Fixed::of_items(item.dtype, &[], [item]).into()
    }

    pub(super) fn dtype(&self) -> DType {
        match &self.0 {
            Form::Fixed(x) => x.dtype,
            Form::Strided(x) => x.dtype,
        }
    }

    pub(super) fn buffer(&self) -> Option<&Rc<Buffer>> {
        match &self.0 {
            Form::Fixed(x) => x.buffer(),
            Form::Strided(x) => Some(&x.buffer),
        }
    }

    pub(super) fn shares_memory_with(&self, other: &Self) -> bool {
        self.buffer().zip(other.buffer()).is_some_and(|(a, b)| a.number == b.number)
    }

    /// Whether it is in memory that may be written, and that nothing else can see.
    pub fn is_exclusive(&self) -> bool {
        match &self.0 {
            Form::Fixed(x) => x.is_exclusive(),
            Form::Strided(x) => {
                x.is_distinct && x.buffer.is_writable && Rc::strong_count(&x.buffer) == 1
            }
        }
    }

    /// The same array for a branch or a loop's body. If this one is exclusive so is that, and this one
    /// keeps the memory from being freed. Unless it `may_move`, it stays in its slot.
    pub(super) fn lend(&self, may_move: bool) -> Self {
        let lent =
            self.buffer().filter(|_| self.is_exclusive()).map(|buffer| buffer.lend(may_move));
        lent.map_or_else(|| self.clone(), |buffer| self.with_buffer(buffer))
    }

    /// The same array, with another handle to its memory.
    pub(super) fn with_buffer(&self, buffer: Rc<Buffer>) -> Self {
        match &self.0 {
            Form::Fixed(x @ Fixed { contents: Contents::Memory(base, _), .. }) => Fixed {
                dtype: x.dtype,
                layout: x.layout.clone(),
                contents: Contents::Memory(*base, buffer),
            }
            .into(),
            Form::Fixed(_) => self.clone(),
            Form::Strided(x) => Strided { buffer, ..x.clone() }.into(),
        }
    }
}

impl LoopBuilder {
    /// An array in main memory that does not change.
    pub fn constant(&mut self, x: &Dense) -> Held {
        self.fixed_constant(x).into()
    }

    pub(super) fn words(&mut self, numbers: impl IntoIterator<Item = isize>) -> PerAxis<Value> {
        numbers.into_iter().map(|number| self.unit.builder.word(number as i64)).collect()
    }

    pub(super) fn lens(&mut self, x: &Held) -> PerAxis<Value> {
        match &x.0 {
            Form::Fixed(x) => self.words(x.shape().iter().map(|&len| len as isize)),
            Form::Strided(x) => x.lens.clone(),
        }
    }

    fn known_shape(&self, lens: &[Value]) -> Option<PerAxis<usize>> {
        lens.iter().map(|&len| self.unit.known(len).map(|len| len as usize)).collect()
    }

    /// The lengths of an array of type `ty`. `unknown` gives a word for each that the type lacks.
    pub(super) fn lens_of(
        &mut self,
        ty: &ArrayType,
        mut unknown: impl FnMut(&mut Self, usize) -> Value,
    ) -> PerAxis<Value> {
        let len = |(axis, &len): (usize, &usize)| {
            if len != UNKNOWN {
                return self.unit.builder.word(len as i64);
            }
            let len = unknown(self, axis);
            self.unit.builder.assume_range(len, [0, LONGEST]);
            len
        };
        ty.shape.iter().enumerate().map(len).collect()
    }

    /// The strides of C order.
    pub(super) fn packed_strides(&mut self, lens: &[Value]) -> PerAxis<Value> {
        let mut strides = PerAxis::from_elem(self.unit.builder.word(1), lens.len());
        for axis in (1..lens.len()).rev() {
            strides[axis - 1] = self.unit.times(lens[axis], strides[axis]);
        }
        strides
    }

    pub(super) fn is_packed(&mut self, x: &Strided) -> bool {
        let packed = self.packed_strides(&x.lens);
        (0..packed.len())
            .all(|axis| x.strides[axis] == packed[axis] || self.unit.known(x.lens[axis]) == Some(1))
    }

    /// The number of elements of an array that exists.
    pub(super) fn size_of(&mut self, lens: &[Value]) -> Value {
        let one = self.unit.builder.word(1);
        lens.iter().rfold(one, |size, &len| self.unit.times(len, size))
    }

    /// Makes the kernel fail unless an array can have these lengths.
    pub(super) fn check_lens(&mut self, operation: &'static str, lens: &[Value]) {
        let builder = &mut self.unit.builder;
        let mut fits = builder.word(-1);
        for &len in lens {
            let is_possible = builder.with_bits(Op::Below, len, LONGEST as u64 + 1);
            fits = builder.binary(Op::And, fits, is_possible);
        }
        if lens.len() > 1
            && lens.iter().fold(1_i128, |size, &len| size.saturating_mul(builder.range(len)[1]))
                > LONGEST
        {
            let float = Type { element: Element::F64, lanes: 1 };
            let size = lens.iter().fold(builder.float(float, 1.0), |size, &len| {
                let len = builder.retype(Op::Convert, len, float);
                builder.binary(Op::Multiply, size, len)
            });
            let most = builder.float(float, LONGEST as f64);
            let is_possible = builder.binary(Op::LessEqual, size, most);
            let is_possible = self.unit.mask_like(is_possible, Type::WORD);
            fits = self.unit.builder.binary(Op::And, fits, is_possible);
        }
        self.unit.check(fits, lens, move |lens| match lens.iter().any(|&len| len < 0) {
            true => error!(Value, operation, "the shape {} has a negative length", Tuple(lens)),
            false => error!(Memory, operation, "an array of shape {} is too large", Tuple(lens)),
        });
    }

    /// An array in C order at the start of some memory.
    pub(super) fn packed_in(
        &mut self,
        dtype: DType,
        lens: &[Value],
        (first, buffer): (Address, Rc<Buffer>),
    ) -> Strided {
        Strided {
            dtype,
            lens: lens.into(),
            strides: self.packed_strides(lens),
            first,
            buffer,
            is_distinct: true,
        }
    }

    /// An array of arbitrary values, in C order.
    pub(super) fn allocate_strided(
        &mut self,
        operation: &'static str,
        dtype: DType,
        lens: &[Value],
    ) -> Strided {
        self.check_lens(operation, lens);
        let size = self.size_of(lens);
        let memory = self.memory_for(size, dtype);
        self.packed_in(dtype, lens, memory)
    }

    /// An array of arbitrary values.
    pub fn blank(&mut self, ty: &ArrayType) -> Held {
        self.allocate(ty.dtype, packed(&ty.shape)).into()
    }

    pub(super) fn strided(&mut self, x: &Held) -> Strided {
        let x = match &x.0 {
            Form::Fixed(x) => self.in_memory(x),
            Form::Strided(x) => return x.clone(),
        };
        let (lens, strides) = (
            self.words(x.shape().iter().map(|&len| len as isize)),
            self.words(x.layout.strides().iter().copied()),
        );
        let buffer = x.buffer().expect("it is in memory").clone();
        Strided {
            dtype: x.dtype,
            lens,
            strides,
            first: x.first(),
            buffer,
            is_distinct: !x.layout.may_overlap_itself(),
        }
    }

    /// `x` in the form that knows the most of it.
    pub(super) fn narrowed(&mut self, x: Strided) -> Held {
        let strides: Option<PerAxis<_>> =
            x.strides.iter().map(|&stride| self.unit.known(stride)).collect();
        let Some((shape, strides)) = self.known_shape(&x.lens).zip(strides) else {
            return x.into();
        };
        let backwards = shape.iter().zip(&strides).map(|(&len, &stride)| {
            len.saturating_sub(1).wrapping_mul(stride.min(0).unsigned_abs())
        });
        let offset = backwards.fold(0, usize::wrapping_add);
        // Only code that never runs can have a layout that is refused.
        let Ok(layout) = Layout::new(&shape, &strides, offset) else { return x.into() };
        let base = self
            .unit
            .unindexed(x.first, x.dtype.itemsize())
            .plus(-((layout.offset() * x.dtype.itemsize()) as isize));
        Fixed { dtype: x.dtype, layout, contents: Contents::Memory(base, x.buffer) }.into()
    }

    /// An array whose shape is known, in the form for that.
    pub(super) fn fixed(&mut self, x: Held) -> Fixed {
        let x = match x.0 {
            Form::Fixed(x) => return x,
            Form::Strided(x) => x,
        };
        let shape = self.known_shape(&x.lens).expect("its type has the shape");
        let x = match self.narrowed(x).0 {
            Form::Fixed(x) => return x,
            Form::Strided(x) => x,
        };
        if !is_few(x.dtype, shape.iter().product()) {
            let copy = self.allocate(x.dtype, packed(&shape));
            let target = self.strided(&copy.clone().into());
            self.write_strided("copy", &target, &x.into(), false);
            return copy;
        }
        let load = |index: Vec<usize>| {
            let index = self.words(index.into_iter().map(|at| at as isize));
            let moved =
                |address, (&at, &stride)| self.unit.moved(address, at, stride, x.dtype.itemsize());
            let address = index.iter().zip(&x.strides).fold(x.first, moved);
            self.unit.load(x.dtype, 1, address)
        };
        Fixed::of_items(x.dtype, &shape, packed(&shape).indices().map(load))
    }

    /// `x`, with the lengths that its type `ty` has. Where they differ, a check has failed already.
    pub fn conformed(&mut self, x: Held, ty: &ArrayType) -> Held {
        let own = self.lens(&x);
        let len = |(&own, &len): (&Value, &usize)| {
            if len == UNKNOWN { own } else { self.unit.builder.word(len as i64) }
        };
        let lens = PerAxis::from_iter(own.iter().zip(&ty.shape).map(len));
        if lens == own {
            return x;
        }
        for (&own, &len) in own.iter().zip(&lens) {
            let are_equal = self.unit.builder.binary(Op::Equal, own, len);
            self.unit.check(are_equal, &[own, len], |lens| {
                error!(Shape, "jit", "a length is {}, not {}", lens[0], lens[1])
            });
        }
        let x = self.strided(&x);
        self.narrowed(Strided { lens, ..x })
    }

    /// The only element of `x`, if it certainly has just one and that fits a register.
    pub(super) fn single(&mut self, x: &Held) -> Option<Item> {
        let is_single = self.lens(x).iter().all(|&len| self.unit.known(len) == Some(1))
            && fits_register(x.dtype());
        is_single.then(|| match &x.0 {
            Form::Fixed(x) => self.items(x)[0],
            Form::Strided(x) => self.unit.load(x.dtype, 1, x.first),
        })
    }

    /// The values of 0-d `I64` arrays.
    pub(super) fn integers(&mut self, operands: &[Held]) -> PerAxis<Value> {
        let value = |x: &Held| {
            self.single(x).filter(|item| item.dtype == DType::I64).expect("it is an integer").value
        };
        operands.iter().map(value).collect()
    }

    /// The same values, which no later write to the memory of `x` changes.
    pub fn copy(&mut self, x: &Held) -> Held {
        match &x.0 {
            Form::Fixed(x) => self.fixed_copy(x).into(),
            Form::Strided(_) => self.packed_copy(x),
        }
    }

    /// A copy in C order, in new memory.
    pub(super) fn packed_copy(&mut self, x: &Held) -> Held {
        let lens = self.lens(x);
        let copy = self.allocate_strided("copy", x.dtype(), &lens);
        let copy = self.narrowed(copy);
        self.write_all(&copy, x);
        copy
    }

    /// Sets `target`, which is in memory that may be written, to `values` of its shape.
    pub(super) fn write_all(&mut self, target: &Held, values: &Held) {
        match (&target.0, &values.0) {
            (Form::Fixed(target), Form::Fixed(values)) => self.write(target, values, false),
            _ => {
                let target = self.strided(target);
                self.write_strided("copy", &target, values, false);
            }
        }
    }

    /// `x` itself if it [is exclusive](Held::is_exclusive), and else a copy that is.
    pub(super) fn exclusive(&mut self, x: Held) -> Held {
        if x.is_exclusive() { x } else { self.packed_copy(&x) }
    }

    /// Whether both are the same elements of the same memory.
    pub(super) fn coincide(&mut self, a: &Held, b: &Held) -> bool {
        a.shares_memory_with(b) && {
            let [a, b] = [a, b].map(|x| self.strided(x));
            let has_stride = |axis: usize| {
                a.strides[axis] == b.strides[axis] || self.unit.known(a.lens[axis]) == Some(1)
            };
            (a.first, &a.lens) == (b.first, &b.lens) && (0..a.lens.len()).all(has_stride)
        }
    }

    /// The slot whose block `x` starts, if `x` is exclusive and in C order, and may leave it.
    pub(super) fn slot_of(&mut self, x: &Held) -> Option<Slot> {
        let Home::Slot(slot, data) = x.buffer().filter(|_| x.is_exclusive())?.home else {
            return None;
        };
        let x = self.strided(x);
        (x.first == Address::at(data) && self.is_packed(&x)).then_some(slot)
    }

    /// Puts `x` at the start of the block of a `slot` that holds no array, in C order.
    pub(super) fn move_into(&mut self, slot: Slot, x: Held) {
        if let Some(own) = self.slot_of(&x) {
            return self.swap_blocks(slot, own);
        }
        let (lens, dtype, zero) = (self.lens(&x), x.dtype(), self.unit.builder.word(0));
        self.check_lens("copy", &lens);
        let size = self.size_of(&lens);
        let bytes = self.unit.scaled(size, dtype.itemsize() as isize);
        self.make_room(slot, bytes, zero);
        let memory = (Address::at(self.data_of(slot)), self.buffer(Home::Pinned(slot), true));
        let copy = self.packed_in(dtype, &lens, memory);
        let copy = self.narrowed(copy);
        self.write_all(&copy, &x);
    }

    /// The array that starts the block of a `slot`, in C order. It frees the slot.
    pub(super) fn in_slot(&mut self, slot: Slot, dtype: DType, lens: &[Value]) -> Held {
        let memory = self.occupy(slot);
        let x = self.packed_in(dtype, lens, memory);
        self.narrowed(x)
    }
}
