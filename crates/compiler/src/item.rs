//! Elements of arrays in a kernel's registers: how they are held, moved and converted.

use polyad_core::{Constant, DType, Kind};
use polyad_cpu::parts::Map;
use polyad_kernel::{Address, Element, Op, Region, Stored, Type, Value};

use crate::unit::Unit;

/// One element of `dtype`, or one in each lane of a vector.
///
/// An integer that is narrower than its lane or word is extended as its sign requires. A boolean is a
/// mask of any width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Item {
    pub dtype: DType,
    pub value: Value,
}

impl Item {
    pub(crate) fn lanes(self) -> u8 {
        self.value.ty.lanes.max(1)
    }
}

/// Whether an [`Item`] can have this dtype. Complex numbers and 16-bit floats stay in memory.
pub(crate) fn fits_register(dtype: DType) -> bool {
    !dtype.is_inexact() || matches!(dtype, DType::F32 | DType::F64)
}

pub(crate) fn register_type(dtype: DType, lanes: u8) -> Type {
    let element = match dtype {
        DType::F32 => Element::F32,
        DType::F64 => Element::F64,
        _ if lanes == 1 => return Type::WORD,
        DType::I64 | DType::U64 => Element::I64,
        _ => Element::I32,
    };
    Type { element, lanes }
}

fn stored(dtype: DType, ty: Type) -> Stored {
    match dtype {
        DType::Bool | DType::U8 => Stored::U8,
        DType::I8 => Stored::I8,
        DType::U16 => Stored::U16,
        DType::I16 => Stored::I16,
        DType::U32 if ty.is_word() => Stored::U32,
        DType::I32 if ty.is_word() => Stored::I32,
        _ => Stored::Whole,
    }
}

/// The bits that an integer of `dtype` has.
fn low_bits(dtype: DType) -> u64 {
    u64::MAX >> (64 - 8 * dtype.itemsize())
}

impl Unit {
    pub(crate) fn constant(&mut self, constant: Constant, lanes: u8) -> Item {
        let (dtype, number) = (constant.dtype(), constant.to_scalar());
        let bits = match (dtype, number) {
            (DType::F32, _) => constant.get::<u32>().into(),
            (DType::F64, _) => constant.get(),
            (_, polyad_core::Scalar::Int(whole)) => whole as u64,
            _ => u64::from(constant.bytes()[0] != 0).wrapping_neg(),
        };
        Item { dtype, value: self.builder.constant(register_type(dtype, lanes), bits) }
    }

    /// The value of an item that is not boolean, if it is a constant.
    pub(crate) fn constant_in(&self, x: Item) -> Option<Constant> {
        let bits = self.builder.bits_of(x.value).filter(|_| x.dtype != DType::Bool)?;
        Some(Constant::from_bytes(x.dtype, &bits.to_le_bytes()[..x.dtype.itemsize()]))
    }

    pub(crate) fn load(&mut self, dtype: DType, lanes: u8, address: Address) -> Item {
        let ty = register_type(dtype, lanes);
        let value = self.builder.load(ty, stored(dtype, ty), address);
        Item { dtype, value: if dtype == DType::Bool { self.is_nonzero(value) } else { value } }
    }

    /// As [`load`](Self::load), for one element whose value may be at hand.
    pub(crate) fn load_from(&mut self, region: Region, dtype: DType, address: Address) -> Item {
        let ty = register_type(dtype, 1);
        let value = self.builder.load_from(region, ty, stored(dtype, ty), address);
        Item { dtype, value: if dtype == DType::Bool { self.is_nonzero(value) } else { value } }
    }

    /// An item in the form that a store takes.
    fn storable(&mut self, x: Item) -> Value {
        let value = self.plain(x).value;
        match x.dtype {
            DType::Bool => self.builder.with_bits(Op::And, value, 1),
            DType::I8 | DType::I16 if !value.ty.is_word() => {
                self.builder.with_bits(Op::And, value, low_bits(x.dtype))
            }
            _ => value,
        }
    }

    pub(crate) fn store(&mut self, x: Item, address: Address) {
        let value = self.storable(x);
        self.builder.store(value, stored(x.dtype, value.ty), address);
    }

    /// The reverse of [`load_from`](Self::load_from).
    pub(crate) fn store_to(&mut self, region: Region, x: Item, address: Address) {
        let value = self.storable(x);
        self.builder.store_to(region, value, stored(x.dtype, value.ty), address);
    }

    fn is_nonzero(&mut self, x: Value) -> Value {
        let is_zero = self.builder.with_bits(Op::Equal, x, 0);
        self.builder.not(is_zero)
    }

    /// The same truths, as a mask of the shape of `ty`.
    pub(crate) fn mask_like(&mut self, mask: Value, ty: Type) -> Value {
        let (own, wanted) = (mask.read_as(mask.ty.element.integer()), ty.of(ty.element.integer()));
        match (mask.ty.is_word(), ty.is_word()) {
            _ if mask.ty.has_shape_of(ty) => mask,
            (true, _) => self.builder.retype(Op::Splat, own, wanted),
            (_, true) => self.builder.retype(Op::ToWord, own, wanted),
            _ => self.builder.retype(Op::Convert, own, wanted),
        }
    }

    /// The same item in exactly its dtype's [`register_type`].
    pub(crate) fn plain(&mut self, x: Item) -> Item {
        let ty = register_type(x.dtype, x.lanes());
        Item { value: self.mask_like(x.value, ty).read_as(ty.element), ..x }
    }

    /// A single item in each of so many `lanes`.
    pub(crate) fn splat(&mut self, x: Item, lanes: u8) -> Item {
        let single = self.plain(x).value;
        Item { value: self.builder.retype(Op::Splat, single, register_type(x.dtype, lanes)), ..x }
    }

    pub(crate) fn first_lane(&mut self, x: Item) -> Item {
        let ty = register_type(x.dtype, 1);
        let value =
            self.builder.retype(if ty.is_word() { Op::ToWord } else { Op::Splat }, x.value, ty);
        Item {
            value: if x.dtype == DType::U32 { self.wrapped(value, x.dtype) } else { value },
            ..x
        }
    }

    /// The low bits of an integer, extended as `dtype` requires.
    pub(crate) fn wrapped(&mut self, x: Value, dtype: DType) -> Value {
        let spare = 8 * x.ty.element.size().saturating_sub(dtype.itemsize()) as u64;
        if dtype.kind() == Kind::Unsigned {
            return self.builder.with_bits(Op::And, x, low_bits(dtype));
        }
        let raised = self.builder.with_bits(Op::ShiftLeft, x, spare);
        self.builder.with_bits(Op::ShiftRightSigned, raised, spare)
    }

    /// `x` converted as `astype` converts, if there are instructions for that.
    pub(crate) fn convert_inline(&mut self, x: Item, dtype: DType) -> Option<Item> {
        let (ty, value) = (register_type(dtype, x.lanes()), x.value);
        let can_be_long = x.lanes() == 1
            || self.mode.target.has_long_integers() && [x.dtype, dtype].contains(&DType::F64);
        let value = match (x.dtype.kind(), dtype.kind()) {
            _ if x.dtype == dtype => value,
            (_, Kind::Bool) => self.is_nonzero(value),
            (Kind::Bool, _) => {
                let one = if dtype.is_inexact() {
                    self.builder.float(ty, 1.0)
                } else {
                    self.builder.constant(ty, 1)
                };
                let mask = self.mask_like(value, ty).read_as(ty.element);
                self.builder.binary(Op::And, mask, one)
            }
            (Kind::Float, Kind::Float) => self.builder.retype(Op::Convert, value, ty),
            _ if [x.dtype, dtype].contains(&DType::U64)
                && (x.dtype.is_inexact() || dtype.is_inexact()) =>
            {
                return None;
            }
            (_, Kind::Float) if matches!(x.dtype, DType::I64 | DType::U32) => {
                let long = self.convert_inline(x, DType::I64).filter(|_| can_be_long)?;
                self.builder.retype(Op::Convert, long.value, ty)
            }
            (_, Kind::Float) => self.builder.retype(Op::Convert, value, ty),
            (Kind::Float, _) => {
                let through = if matches!(dtype, DType::I64 | DType::U32) {
                    can_be_long.then_some(DType::I64)?
                } else {
                    DType::I32
                };
                let whole = self.truncated(value, through);
                return self.convert_inline(whole, dtype);
            }
            _ => {
                let resized = self.builder.retype(Op::Convert, value, ty);
                match x.dtype {
                    DType::U32 if ty.element.size() > value.ty.element.size() => {
                        self.wrapped(resized, x.dtype)
                    }
                    _ if x.dtype.can_cast(dtype) && x.dtype.itemsize() > 2 => resized,
                    _ => self.wrapped_from(resized, self.bounds(value, x.dtype), dtype),
                }
            }
        };
        Some(Item { dtype, value })
    }

    /// Floats as `I32` or `I64`. What does not fit becomes the least integer.
    fn truncated(&mut self, x: Value, dtype: DType) -> Item {
        let (ty, sign) = (register_type(dtype, x.ty.lanes), 8 * dtype.itemsize() as i32 - 1);
        let (size, limit) = (
            self.builder.with_bits(Op::And, x, x.ty.element.ones() >> 1),
            self.builder.float(x.ty, 2_f64.powi(sign)),
        );
        let fits = self.builder.binary(Op::Less, size, limit);
        let (fits, whole, least) = (
            self.mask_like(fits, ty),
            self.builder.retype(Op::Convert, x, ty),
            self.builder.constant(ty, u64::MAX << sign),
        );
        Item { dtype, value: self.builder.select(fits, whole, least) }
    }

    pub(crate) fn convert(&mut self, x: Item, dtype: DType) -> Item {
        self.convert_inline(x, dtype)
            .unwrap_or_else(|| self.call_on_items("astype", Map::cast(x.dtype, dtype), &[x]))
    }

    /// What an eager kernel gives for `inputs` of its own dtypes.
    pub(crate) fn call_on_items(&mut self, name: &'static str, map: Map, inputs: &[Item]) -> Item {
        const ROOM: usize = 128;
        let lanes = inputs[0].lanes();
        let exchange = *self.exchange.get_or_insert_with(|| self.builder.reserve(4 * ROOM));
        let runs = Vec::from_iter((0..=inputs.len()).map(|at| exchange.plus((at * ROOM) as isize)));
        self.without_writing(|unit| {
            inputs.iter().zip(&runs[1..]).for_each(|(&input, &run)| unit.store(input, run));
            // SAFETY: each run has room of its own, and the inputs were just stored there.
            unsafe { unit.call_map(name, map, &runs, lanes.into()) };
        });
        self.load(map.output(), lanes, runs[0])
    }

    /// Calls an eager kernel on `runs` of `len` elements: first the results, and then its inputs.
    ///
    /// # Safety
    /// When the kernel gets here, those suit [`Map::run`].
    pub(crate) unsafe fn call_map(
        &mut self,
        name: &'static str,
        map: Map,
        runs: &[Address],
        len: usize,
    ) {
        self.call(name, runs, move |runs| {
            // SAFETY: the caller's promise.
            unsafe { map.run(runs[0], &runs[1..], len) };
            Ok(())
        });
    }
}
