//! Arrays whose layouts are known, and moving them between registers and memory.

use std::rc::Rc;

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{BinaryOp, Primitive};
use polyad_core::{Constant, DType, Dense, Layout, Order, Result};
use polyad_kernel::{Address, Element, Stored, Type, Value};

use super::held::Form;
use super::slots::{Buffer, Home};
use super::{Held, LoopBuilder};
use crate::fused::packed;
use crate::item::{Item, fits_register};

/// The most elements of an array that is held in registers.
pub(super) const FEW: usize = 32;

/// The largest array that lies in the frame.
const LARGEST_BYTES: usize = 8 << 10;

/// An array whose layout is known.
///
/// Invariant H1: each offset of its layout is that of an item, or of an element in its buffer.
#[derive(Clone)]
pub(super) struct Fixed {
    pub(super) dtype: DType,
    pub(super) layout: Layout,
    pub(super) contents: Contents,
}

#[derive(Clone)]
pub(super) enum Contents {
    Registers(Rc<[Item]>),
    /// The address of offset zero.
    Memory(Address, Rc<Buffer>),
}

pub(super) fn is_few(dtype: DType, size: usize) -> bool {
    fits_register(dtype) && size <= FEW
}

pub(super) fn is_small(dtype: DType, size: usize) -> bool {
    size <= LARGEST_BYTES / dtype.itemsize()
}

pub(super) fn dense_of(dtype: DType, shape: &[usize], elements: &[Constant]) -> Result<Dense> {
    let mut x = Dense::initialised(dtype, packed(shape), false)?;
    let bytes = x.target().expect("it is new").into_bytes().0;
    bytes
        .chunks_mut(dtype.itemsize())
        .zip(elements)
        .for_each(|(room, element)| room.copy_from_slice(element.bytes()));
    Ok(x)
}

impl Fixed {
    pub(super) fn of_items(
        dtype: DType,
        shape: &[usize],
        items: impl IntoIterator<Item = Item>,
    ) -> Self {
        let (layout, items) = (packed(shape), Rc::<[_]>::from_iter(items));
        assert!(items.len() == layout.size() && items.iter().all(|item| item.dtype == dtype));
        Self { dtype, layout, contents: Contents::Registers(items) }
    }

    pub(super) fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    pub(super) fn is_few(&self) -> bool {
        is_few(self.dtype, self.layout.size())
    }

    /// The same elements through a layout that is derived from its own.
    pub(super) fn through(&self, layout: Layout) -> Self {
        Self { layout, ..self.clone() }
    }

    /// The view that `map` describes.
    #[must_use]
    pub(super) fn view(&self, map: &IndexMap) -> Self {
        self.through(map.layout(&self.layout))
    }

    pub(super) fn buffer(&self) -> Option<&Rc<Buffer>> {
        if let Contents::Memory(_, buffer) = &self.contents { Some(buffer) } else { None }
    }

    /// The address of its first element.
    ///
    /// # Panics
    /// If it is in registers.
    pub(super) fn first(&self) -> Address {
        let Contents::Memory(base, _) = self.contents else { panic!("it is not in memory") };
        base.plus((self.layout.offset() * self.dtype.itemsize()) as isize)
    }

    /// Whether it is in memory that may be written, and that nothing else can see.
    pub(super) fn is_exclusive(&self) -> bool {
        self.buffer().is_some_and(|buffer| buffer.is_writable && Rc::strong_count(buffer) == 1)
            && !self.layout.may_overlap_itself()
    }
}

impl LoopBuilder {
    /// Memory for `size` elements: in the frame if they are known to be few enough, and else in a slot.
    pub(super) fn memory_for(&mut self, size: Value, dtype: DType) -> (Address, Rc<Buffer>) {
        if let Some(size) = self.unit.known(size).filter(|&size| is_small(dtype, size as usize)) {
            return self.frame_room(size as usize * dtype.itemsize());
        }
        let (slot, zero) = (self.free_slot(), self.unit.builder.word(0));
        let bytes = self.unit.scaled(size, dtype.itemsize() as isize);
        self.make_room(slot, bytes, zero);
        self.occupy(slot)
    }

    /// An array of arbitrary values, with a packed `layout`.
    pub(super) fn allocate(&mut self, dtype: DType, layout: Layout) -> Fixed {
        let size = self.unit.builder.word(layout.size() as i64);
        self.check_lens("allocate", &[size]);
        let (base, buffer) = self.memory_for(size, dtype);
        Fixed { dtype, layout, contents: Contents::Memory(base, buffer) }
    }

    pub(super) fn fixed_constant(&mut self, x: &Dense) -> Fixed {
        let (operand, dtype) = (x.operand(), x.dtype());
        assert!(operand.device().is_cpu());
        if let Some(number) = operand.number().filter(|_| fits_register(dtype)) {
            let single = Fixed::of_items(dtype, &[], [self.unit.constant(number, 1)]);
            return single.view(&IndexMap::broadcast(&[], operand.shape()));
        }
        if is_few(dtype, x.layout().size()) {
            let element = |offset: usize| {
                Constant::from_bytes(
                    dtype,
                    &x.bytes()[offset * dtype.itemsize()..][..dtype.itemsize()],
                )
            };
            return Fixed::of_items(
                dtype,
                operand.shape(),
                x.layout().offsets().map(|offset| self.unit.constant(element(offset), 1)),
            );
        }
        self.constant_in_memory(x)
    }

    fn constant_in_memory(&mut self, x: &Dense) -> Fixed {
        let (slot, dtype) = (self.new_slot(), x.dtype());
        self.constants.push((x.clone(), slot));
        let contents = Contents::Memory(
            self.unit.address_of(x.bytes().as_ptr()),
            self.buffer(Home::Pinned(slot), false),
        );
        Fixed { dtype, layout: x.layout().clone(), contents }
    }

    /// Its elements in C order.
    pub(super) fn items(&mut self, x: &Fixed) -> Vec<Item> {
        let (base, offsets) = match &x.contents {
            Contents::Registers(items) => {
                return x.layout.offsets().map(|offset| items[offset]).collect();
            }
            Contents::Memory(base, _) => (*base, x.layout.offsets()),
        };
        let mut loaded = rustc_hash::FxHashMap::default();
        let mut load = |offset: usize| {
            self.unit.load(x.dtype, 1, base.plus((offset * x.dtype.itemsize()) as isize))
        };
        offsets.map(|offset| *loaded.entry(offset).or_insert_with(|| load(offset))).collect()
    }

    pub(super) fn in_memory(&mut self, x: &Fixed) -> Fixed {
        let Contents::Registers(items) = &x.contents else { return x.clone() };
        let constants: Option<Vec<_>> =
            items.iter().map(|&item| self.unit.constant_in(item)).collect();
        if let Some(table) = constants
            .filter(|all| all.len() > 1)
            .and_then(|all| dense_of(x.dtype, &[all.len()], &all).ok())
        {
            return self.constant_in_memory(&table).through(x.layout.clone());
        }
        let room = self.allocate(x.dtype, packed(&[items.len()]));
        self.store_items(&room, items);
        room.through(x.layout.clone())
    }

    /// The same array in memory, for a loop that would otherwise store it each time that it indexes it.
    pub fn stored(&mut self, x: Held) -> Held {
        if let Form::Fixed(x) = &x.0 { self.in_memory(x).into() } else { x }
    }

    fn store_items(&mut self, target: &Fixed, items: &[Item]) {
        let Contents::Memory(base, _) = target.contents else { panic!("it is not in memory") };
        for (offset, &item) in target.layout.offsets().zip(items) {
            self.unit.store(item, base.plus((offset * target.dtype.itemsize()) as isize));
        }
    }

    /// A copy in C order, in new memory.
    pub(super) fn copy_to_memory(&mut self, x: &Fixed) -> Fixed {
        let copy = self.allocate(x.dtype, packed(x.shape()));
        self.write(&copy, x, false);
        copy
    }

    pub(super) fn fixed_copy(&mut self, x: &Fixed) -> Fixed {
        if x.is_few() {
            Fixed::of_items(x.dtype, x.shape(), self.items(x))
        } else {
            self.copy_to_memory(x)
        }
    }

    /// The elements of `x`, read in C order, in another shape.
    pub(super) fn fixed_reshape(&mut self, x: &Fixed, shape: &[usize]) -> Fixed {
        match x.layout.reshape(shape, Order::C).expect("the sizes are equal") {
            Some(layout) => x.through(layout),
            None => {
                let copy = self.fixed_copy(x);
                self.fixed_reshape(&copy, shape)
            }
        }
    }

    /// Sets `target` to `values` of its type, or with `add` increases it by those. It is in memory that
    /// may be written, holds no element twice, and is apart from the values.
    pub(super) fn write(&mut self, target: &Fixed, values: &Fixed, add: bool) {
        let dtype = target.dtype;
        assert!(
            dtype == values.dtype
                && target.shape() == values.shape()
                && target.buffer().is_some_and(|buffer| buffer.is_writable)
        );
        let sum = Primitive::Binary { op: BinaryOp::Add, dtype };
        let is_run = |x: &Fixed| x.buffer().is_some() && x.layout.is_contiguous(Order::C);
        let bytes = target.layout.size() * dtype.itemsize();
        // A wide load would stall after the narrow stores that made one complex number.
        if !add
            && target.layout.size() > FEW
            && is_run(target)
            && is_run(values)
            && self.copy_bytes(target.first(), values.first(), bytes)
        {
            return;
        }
        if target.is_few() {
            let mut items = self.items(values);
            for (item, old) in
                items.iter_mut().zip(if add { self.items(target) } else { Vec::new() })
            {
                *item = self.unit.map(sum, &[old, *item]);
            }
            return self.store_items(target, &items);
        }
        let target = self.strided(&target.clone().into());
        self.write_strided(if add { "add" } else { "copy" }, &target, &values.clone().into(), add);
    }

    /// Copies between two runs that are apart, if they are short enough to write out. Returns whether it did.
    fn copy_bytes(&mut self, to: Address, from: Address, len: usize) -> bool {
        const MOST: usize = 16;
        let size = self.unit.mode.target.vector_size().min(1 << len.max(1).ilog2());
        if size < 16 || len > MOST * size {
            return false;
        }
        for at in (0..len).step_by(size).map(|at| at.min(len - size) as isize) {
            let vector = self.unit.builder.load(
                Type { element: Element::I32, lanes: size as u8 / 4 },
                Stored::Whole,
                from.plus(at),
            );
            self.unit.builder.store(vector, Stored::Whole, to.plus(at));
        }
        true
    }
}
