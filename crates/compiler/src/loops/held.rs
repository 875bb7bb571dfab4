//! Where a kernel holds an array, and moving it between registers and memory.

use std::cell::RefCell;
use std::rc::Rc;

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{BinaryOp, Primitive};
use polyad_core::{Constant, DType, Dense, Layout, Order};
use polyad_kernel::{Address, Element, Stored, Type};

use super::LoopBuilder;
use crate::fused::packed;
use crate::item::{Item, fits_register};

/// The most elements of an array that is held in registers.
pub(super) const FEW: usize = 32;

/// The largest array that a kernel makes. Beyond it the work hides the cost of dispatch, and copying
/// the state of a loop would cost more than it saves.
const LARGEST_BYTES: usize = 8 << 10;

/// An array in a kernel that is being built.
///
/// Invariant H1: each offset of its layout is that of an item, or of an element in its buffer.
#[derive(Clone)]
pub struct Held {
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

/// Some memory. Its references are counted while the kernel is built, as those of an array are while a
/// program runs: a write goes in place if there is only one, and the last frees it.
pub(super) struct Buffer {
    pub number: usize,
    pub is_writable: bool,
    /// The part of the frame that it frees, and the list to put that on.
    room: Option<((Address, usize), Vacancies)>,
}

/// The parts of the frame that held arrays and are free again, with their sizes.
pub(super) type Vacancies = Rc<RefCell<Vec<(Address, usize)>>>;

impl Drop for Buffer {
    fn drop(&mut self) {
        self.room.take().into_iter().for_each(|(room, vacant)| vacant.borrow_mut().push(room));
    }
}

pub(super) fn is_few(dtype: DType, size: usize) -> bool {
    fits_register(dtype) && size <= FEW
}

pub(super) fn is_small(dtype: DType, size: usize) -> bool {
    size <= LARGEST_BYTES / dtype.itemsize()
}

impl Held {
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
    pub fn view(&self, map: &IndexMap) -> Self {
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

    /// Whether it is in C order in memory that may be written, and that nothing else can see.
    pub(super) fn is_exclusive(&self) -> bool {
        self.buffer().is_some_and(|buffer| buffer.is_writable && Rc::strong_count(buffer) == 1)
            && self.layout.is_contiguous(Order::C)
    }

    /// Whether both are the same elements of the same memory.
    pub(super) fn is(&self, other: &Self) -> bool {
        let number = |x: &Self| x.buffer().map(|buffer| buffer.number);
        let has_same_strides = || {
            self.layout
                .non_unit_axes()
                .all(|axis| self.layout.strides()[axis] == other.layout.strides()[axis])
        };
        number(self).is_some()
            && number(self) == number(other)
            && self.first() == other.first()
            && self.shape() == other.shape()
            && has_same_strides()
    }

    /// The same array for a branch or a loop's body. If this one is exclusive so is that, and this one
    /// keeps the memory from being freed.
    #[must_use]
    pub fn lend(&self) -> Self {
        match &self.contents {
            Contents::Memory(base, buffer) if self.is_exclusive() => {
                let lent = Buffer { number: buffer.number, is_writable: true, room: None };
                Self {
                    dtype: self.dtype,
                    layout: self.layout.clone(),
                    contents: Contents::Memory(*base, Rc::new(lent)),
                }
            }
            _ => self.clone(),
        }
    }
}

impl LoopBuilder {
    pub(super) fn over(
        &mut self,
        dtype: DType,
        layout: Layout,
        base: Address,
        is_writable: bool,
    ) -> Held {
        self.buffers += 1;
        Held {
            dtype,
            layout,
            contents: Contents::Memory(
                base,
                Rc::new(Buffer { number: self.buffers, is_writable, room: None }),
            ),
        }
    }

    /// Room in the frame for a packed `layout`.
    pub(super) fn allocate(&mut self, dtype: DType, layout: Layout) -> Option<Held> {
        is_small(dtype, layout.size()).then_some(())?;
        let size = (layout.size() * dtype.itemsize()).next_multiple_of(64);
        let found = self.vacant.borrow().iter().rposition(|&(_, own)| own == size);
        let base = found.map_or_else(
            || self.unit.builder.reserve(size),
            |at| self.vacant.borrow_mut().swap_remove(at).0,
        );
        self.buffers += 1;
        let buffer = Buffer {
            number: self.buffers,
            is_writable: true,
            room: Some(((base, size), self.vacant.clone())),
        };
        Some(Held { dtype, layout, contents: Contents::Memory(base, Rc::new(buffer)) })
    }

    /// An array of arbitrary values.
    pub fn blank(&mut self, dtype: DType, shape: &[usize]) -> Option<Held> {
        self.allocate(dtype, packed(shape))
    }

    /// An array in main memory that does not change.
    pub fn constant(&mut self, x: &Dense) -> Held {
        let (operand, dtype) = (x.operand(), x.dtype());
        assert!(operand.device().is_cpu());
        if let Some(number) = operand.number().filter(|_| fits_register(dtype)) {
            let single = Held::of_items(dtype, &[], [self.unit.constant(number, 1)]);
            return single.view(&IndexMap::broadcast(&[], operand.shape()));
        }
        if is_few(dtype, x.layout().size()) {
            let element = |offset: usize| {
                Constant::from_bytes(
                    dtype,
                    &x.bytes()[offset * dtype.itemsize()..][..dtype.itemsize()],
                )
            };
            return Held::of_items(
                dtype,
                operand.shape(),
                x.layout().offsets().map(|offset| self.unit.constant(element(offset), 1)),
            );
        }
        self.constants.push(x.clone());
        let base = self.unit.address_of(x.bytes().as_ptr());
        self.over(dtype, x.layout().clone(), base, false)
    }

    /// Its elements in C order.
    pub(super) fn items(&mut self, x: &Held) -> Vec<Item> {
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

    pub(super) fn in_memory(&mut self, x: &Held) -> Held {
        let Contents::Registers(items) = &x.contents else { return x.clone() };
        let room = self.blank(x.dtype, &[items.len()]).expect("what registers hold is small");
        self.store_items(&room, items);
        room.through(x.layout.clone())
    }

    fn store_items(&mut self, target: &Held, items: &[Item]) {
        let Contents::Memory(base, _) = target.contents else { panic!("it is not in memory") };
        for (offset, &item) in target.layout.offsets().zip(items) {
            self.unit.store(item, base.plus((offset * target.dtype.itemsize()) as isize));
        }
    }

    /// A copy in C order, in new memory.
    pub(super) fn copy_to_memory(&mut self, x: &Held) -> Option<Held> {
        let copy = self.blank(x.dtype, x.shape())?;
        self.write(&copy, x, false);
        Some(copy)
    }

    /// The same values, which no later write to the memory of `x` changes.
    pub fn copy(&mut self, x: &Held) -> Option<Held> {
        if x.is_few() {
            Some(Held::of_items(x.dtype, x.shape(), self.items(x)))
        } else {
            self.copy_to_memory(x)
        }
    }

    /// `x` itself if it [is exclusive](Held::is_exclusive), and else a copy that is.
    pub(super) fn exclusive(&mut self, x: Held) -> Option<Held> {
        if x.is_exclusive() { Some(x) } else { self.copy_to_memory(&x) }
    }

    /// The elements of `x`, read in C order, in another shape.
    pub fn reshape(&mut self, x: &Held, shape: &[usize]) -> Option<Held> {
        match x.layout.reshape(shape, Order::C).expect("the sizes are equal") {
            Some(layout) => Some(x.through(layout)),
            None => self.copy(x).and_then(|copy| self.reshape(&copy, shape)),
        }
    }

    /// Sets `target` to `values` of its type, or with `add` increases it by those. It is in memory that
    /// may be written, holds no element twice, and is apart from the values.
    pub(super) fn write(&mut self, target: &Held, values: &Held, add: bool) {
        let dtype = target.dtype;
        assert!(
            dtype == values.dtype
                && target.shape() == values.shape()
                && target.buffer().is_some_and(|buffer| buffer.is_writable)
        );
        let sum = Primitive::Binary { op: BinaryOp::Add, dtype };
        let is_run = |x: &Held| x.buffer().is_some() && x.layout.is_contiguous(Order::C);
        if !add && !target.is_few() && is_run(target) && is_run(values) {
            return self.copy_bytes(
                target.first(),
                values.first(),
                target.layout.size() * dtype.itemsize(),
            );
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
        let values = self.in_memory(values);
        // SAFETY: the operands fit the target, and are apart from it or are it.
        unsafe {
            match add {
                true => self.launch("add", sum, &[target.clone(), values], target),
                false => {
                    self.launch("copy", Primitive::Copy { dtype, order: None }, &[values], target)
                }
            }
        }
    }

    /// Copies between two runs that are apart.
    fn copy_bytes(&mut self, to: Address, from: Address, len: usize) {
        /// Any more vectors are not worth writing out.
        const MOST: usize = 16;
        let size = self.unit.mode.target.vector_size().min(1 << len.max(1).ilog2());
        if size < 16 || len > MOST * size || !self.unit.mode.is_machine_code() {
            return self.unit.call("copy", &[to, from], move |runs| {
                // SAFETY: H1.
                unsafe { runs[0].copy_from_nonoverlapping(runs[1], len) };
                Ok(())
            });
        }
        for at in (0..len).step_by(size).map(|at| at.min(len - size) as isize) {
            let vector = self.unit.builder.load(
                Type { element: Element::I32, lanes: size as u8 / 4 },
                Stored::Whole,
                from.plus(at),
            );
            self.unit.builder.store(vector, Stored::Whole, to.plus(at));
        }
    }

    /// Writes `values` to an argument that may be written. They may be that very argument.
    pub fn set_argument(&mut self, argument: &Held, values: &Held) {
        let number = |x: &Held| x.buffer().map(|buffer| buffer.number);
        if !values.is(argument) {
            assert!(number(values) != number(argument));
            self.write(argument, values, false);
        }
    }
}
