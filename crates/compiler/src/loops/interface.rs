//! A kernel's arguments and results.

use std::iter::zip;
use std::rc::Rc;

use polyad_core::primitive::{ArrayType, UNKNOWN};
use polyad_core::{DType, Dense, Layout, Operand, Order, PerAxis, Result, Tuple, bail};
use polyad_kernel::{Address, Stored, Type};
use polyad_runtime::Scratch;

use super::fixed::is_small;
use super::held::LONGEST;
use super::host::packed_copy;
use super::slots::{Block, Home, Slot};
use super::{Held, LoopBuilder};
use crate::Mode;
use crate::unit::{Compiled, Unit};

/// What a kernel knows of an argument.
#[derive(Clone)]
pub struct Parameter {
    ty: ArrayType,
    /// Those that the kernel is not made for are `PACKED` or `ANY`.
    strides: PerAxis<isize>,
    is_written: bool,
}

impl Parameter {
    const PACKED: isize = isize::MIN;
    const ANY: isize = isize::MAX;

    /// For arguments of type `ty` whose strides are like those of `layout`. If it `is_written`, they must
    /// be exclusive.
    pub fn new(ty: &ArrayType, layout: &Layout, is_written: bool) -> Self {
        let strides = match ty.is_dynamic() {
            false => layout.strides().into(),
            true if layout.is_contiguous(Order::C) => {
                PerAxis::from_elem(Self::PACKED, layout.ndim())
            }
            true => layout
                .strides()
                .iter()
                .map(|&stride| if stride == 1 { 1 } else { Self::ANY })
                .collect(),
        };
        Self { ty: ty.clone(), strides, is_written }
    }

    /// What tells apart the parameters of one type.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    fn takes(&self, x: &Dense) -> bool {
        let (layout, fits) =
            (x.layout(), |(&own, &len): (&usize, &usize)| own == len || own == UNKNOWN);
        let has_stride =
            |axis: usize| [Self::ANY, layout.strides()[axis]].contains(&self.strides[axis]);
        x.device().is_cpu()
            && (x.dtype(), layout.ndim()) == (self.ty.dtype, self.ty.shape.len())
            && zip(&self.ty.shape, layout.shape()).all(fits)
            && if self.strides.contains(&Self::PACKED) {
                layout.is_contiguous(Order::C)
            } else {
                (0..layout.ndim()).all(has_stride)
            }
            && (!self.is_written || x.is_exclusive())
    }
}

/// Where the kernel leaves a result.
enum Outcome {
    Argument(usize),
    Frame(DType, Layout, Address),
    /// At the start of a slot's block, with its lengths at an address.
    Slot(DType, usize, Slot, Address),
}

/// A kernel that is ready to run.
pub struct LoopKernel {
    compiled: Compiled,
    parameters: Vec<(Parameter, Slot, Address)>,
    constants: Vec<(Dense, Slot)>,
    slots: Vec<Slot>,
    outcomes: Vec<Outcome>,
    pub(super) overwrites_argument: bool,
}

impl LoopBuilder {
    /// The kernel that returns what `body` gives for its arguments, unless that gives `None`.
    pub fn build(
        mode: Mode,
        parameters: &[Parameter],
        body: impl FnOnce(&mut Self, Vec<Held>) -> Option<Vec<Held>>,
    ) -> Option<LoopKernel> {
        let mut unit = Unit::new(mode);
        let (countdown, vacant) = (unit.builder.reserve(8), Rc::default());
        let (slots, constants) = Default::default();
        let mut own = Self {
            unit,
            parameters: Vec::new(),
            constants,
            slots,
            vacant,
            buffers: 0,
            loops: 0,
            countdown,
            overwrites_argument: false,
        };
        own.restart_countdown();
        let arguments = Vec::from_iter(parameters.iter().map(|parameter| own.argument(parameter)));
        let results = body(&mut own, arguments.iter().map(|x| x.lend(false)).collect())?;
        let mut written = Vec::from_iter(
            zip(arguments, parameters).map(|(x, parameter)| parameter.is_written.then_some(x)),
        );
        // The frame's rooms must not be used again by the results that follow.
        let mut kept = Vec::new();
        let outcomes = results
            .into_iter()
            .map(|result| own.outcome(result, &mut written, &mut kept))
            .collect();
        let Self { unit, parameters, constants, slots, overwrites_argument, .. } = own;
        Some(LoopKernel {
            compiled: unit.finish(),
            parameters,
            constants,
            slots,
            outcomes,
            overwrites_argument,
        })
    }

    /// The frame has its first address, and then its lengths and strides.
    fn argument(&mut self, parameter: &Parameter) -> Held {
        let Parameter { ty, strides, is_written } = parameter;
        let (slot, room) = (self.new_slot(), self.unit.builder.reserve(8 + 16 * strides.len()));
        self.parameters.push((parameter.clone(), slot, room));
        let word = |own: &mut Self, at: usize| {
            own.unit.builder.load(Type::WORD, Stored::Whole, room.plus(8 * at as isize))
        };
        let (first, lens) =
            (Address::at(word(self, 0)), self.lens_of(ty, |own, axis| word(own, 1 + axis)));
        let buffer = self.buffer(Home::Pinned(slot), *is_written);
        let mut x = self.packed_in(ty.dtype, &lens, (first, buffer));
        for (axis, &stride) in
            strides.iter().enumerate().filter(|(_, stride)| **stride != Parameter::PACKED)
        {
            x.strides[axis] = if stride == Parameter::ANY {
                word(self, 1 + lens.len() + axis)
            } else {
                self.unit.builder.word(stride as i64)
            };
        }
        x.is_distinct = *is_written;
        self.single(&x.clone().into())
            .filter(|_| lens.is_empty() && !is_written)
            .map_or_else(|| self.narrowed(x), Held::of_item)
    }

    fn outcome(
        &mut self,
        result: Held,
        written: &mut [Option<Held>],
        kept: &mut Vec<Held>,
    ) -> Outcome {
        if let Some(at) =
            written.iter().position(|x| x.as_ref().is_some_and(|x| self.coincide(x, &result)))
        {
            written[at] = None;
            return Outcome::Argument(at);
        }
        let (dtype, lens) = (result.dtype(), self.lens(&result));
        let size = self.size_of(&lens);
        if lens.iter().all(|&len| self.unit.known(len).is_some())
            && self.unit.known(size).is_some_and(|size| is_small(dtype, size as usize))
        {
            let copy = self.packed_copy(&result);
            let copy = self.fixed(copy);
            kept.push(copy.clone().into());
            return Outcome::Frame(dtype, copy.layout.clone(), copy.first());
        }
        let (slot, room) = (self.new_slot(), self.unit.builder.reserve(8 * lens.len()));
        self.move_into(slot, result);
        zip(0.., &lens).for_each(|(axis, &len)| {
            self.unit.builder.store(len, Stored::Whole, room.plus(8 * axis))
        });
        Outcome::Slot(dtype, lens.len(), slot, room)
    }
}

/// A frame whose blocks are freed with it.
struct Frame<'a>(*mut u8, &'a [Slot]);

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // SAFETY: each slot was given a block when the frame was made.
        self.1.iter().for_each(|slot| unsafe { slot.in_frame(self.0).drop_in_place() });
    }
}

impl LoopKernel {
    /// It as text, if it was made [to be shown](Mode::showing).
    pub fn listing(&self) -> &str {
        &self.compiled.text
    }

    /// Its results. It calls `poll` now and then, and stops if that fails.
    ///
    /// # Panics
    /// Unless the arguments are in main memory and suit its parameters.
    pub fn run(
        &self,
        arguments: impl ExactSizeIterator<Item = Dense>,
        poll: impl FnMut() -> Result<()>,
    ) -> Result<Vec<Dense>> {
        assert_eq!(arguments.len(), self.parameters.len());
        let mut memory = Scratch::<u8>::new(self.compiled.frame_size())?;
        let frame = memory.as_mut_ptr();
        // SAFETY: the frame has the slots and the rooms that were reserved. The arguments are checked, so H2
        // holds for them, and so for all that the builder made from them.
        unsafe {
            self.slots.iter().for_each(|slot| slot.in_frame(frame).write(Block::EMPTY));
            let _frame = Frame(frame, &self.slots);
            for (mut x, (parameter, slot, room)) in zip(arguments, &self.parameters) {
                assert!(parameter.takes(&x));
                let first = if parameter.is_written {
                    x.for_writing().expect("it is exclusive")
                } else {
                    x.operand()
                }
                .first();
                let (words, layout) = (frame.offset(room.offset).cast::<usize>(), x.layout());
                words.write(first.expose_provenance());
                if parameter.ty.is_dynamic() {
                    if layout
                        .shape()
                        .iter()
                        .chain([&layout.size()])
                        .any(|&len| len as i128 > LONGEST)
                    {
                        bail!(
                            Memory,
                            "jit",
                            "an array of shape {} is too large",
                            Tuple(layout.shape())
                        );
                    }
                    words.add(1).copy_from_nonoverlapping(layout.shape().as_ptr(), layout.ndim());
                    words
                        .add(1 + layout.ndim())
                        .copy_from_nonoverlapping(layout.strides().as_ptr().cast(), layout.ndim());
                }
                *slot.in_frame(frame) = Block::of(x);
            }
            self.constants
                .iter()
                .for_each(|(x, slot)| *slot.in_frame(frame) = Block::of(x.clone()));
            self.compiled.run(frame, poll)?;
            self.outcomes.iter().map(|outcome| self.result(frame, outcome)).collect()
        }
    }

    /// # Safety
    /// The kernel has run to its end in this frame.
    unsafe fn result(&self, frame: *mut u8, outcome: &Outcome) -> Result<Dense> {
        // SAFETY: the caller's promise.
        unsafe {
            let take = |slot: Slot| (*slot.in_frame(frame)).owner.take();
            match *outcome {
                Outcome::Argument(at) => {
                    Ok(take(self.parameters[at].1).expect("an argument stays in its slot"))
                }
                Outcome::Frame(dtype, ref layout, at) => {
                    packed_copy(Operand::from_raw_parts(frame.offset(at.offset), dtype, layout))
                }
                Outcome::Slot(dtype, rank, slot, lens) => {
                    let layout = Layout::contiguous(
                        std::slice::from_raw_parts(frame.offset(lens.offset).cast(), rank),
                        Order::C,
                    )?;
                    let Some(block) = take(slot).filter(|_| layout.size() > 0) else {
                        return Dense::initialised(dtype, layout, false);
                    };
                    let (bytes, result) =
                        (layout.size() * dtype.itemsize(), block.reinterpret(dtype, layout)?);
                    // The block may have held a far larger array before.
                    if block.buffer().nbytes() > 2 * bytes {
                        packed_copy(result.operand())
                    } else {
                        Ok(result)
                    }
                }
            }
        }
    }
}
