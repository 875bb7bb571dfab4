//! A whole loop over small arrays as one kernel, whose iterations neither dispatch nor allocate.
//!
//! An array of a few elements is held as so many values in registers. Any other is in memory: that of
//! an argument, or a part of the frame. Where the work on one is too much to write out, the kernel calls
//! the code that eager operations or fused regions use.

mod control;
mod formulas;
mod held;
mod indexing;
mod primitives;
mod products;

use std::rc::Rc;

use polyad_core::{DType, Dense, Layout, Result};
use polyad_kernel::{Address, Stored, Type};
use polyad_runtime::Scratch;

pub use self::held::Held;
use self::held::Vacancies;
use crate::Mode;
use crate::unit::{Compiled, Unit, set_word};

/// A kernel that is being built from operations on arrays.
///
/// A method gives `None` if the work does not suit one kernel, mostly because it would make a large
/// array. It panics if its operands do not fit the operation.
pub struct LoopBuilder {
    unit: Unit,
    parameters: Vec<Parameter>,
    /// The constants that the kernel reads from memory.
    constants: Vec<Dense>,
    vacant: Vacancies,
    /// The number of buffers so far.
    buffers: usize,
    /// The iterations that are left until the host is next polled.
    countdown: Address,
}

struct Parameter {
    dtype: DType,
    layout: Layout,
    is_written: bool,
}

/// A kernel that is ready to run.
pub struct LoopKernel {
    compiled: Compiled,
    parameters: Vec<Parameter>,
    _constants: Vec<Dense>,
}

impl LoopBuilder {
    /// Starts a kernel whose arguments have these dtypes and layouts, and returns those too. It may
    /// write to the ones that are marked, which must be in C order.
    pub fn new(
        mode: Mode,
        arguments: impl IntoIterator<Item = (DType, Layout, bool)>,
    ) -> (Self, Vec<Held>) {
        let parameters =
            Vec::from_iter(arguments.into_iter().map(|(dtype, layout, is_written)| Parameter {
                dtype,
                layout,
                is_written,
            }));
        let mut unit = Unit::new(mode);
        let (words, countdown) =
            (unit.builder.reserve(8 * parameters.len()), unit.builder.reserve(8));
        let mut own = Self {
            unit,
            parameters: Vec::new(),
            constants: Vec::new(),
            vacant: Rc::default(),
            buffers: 0,
            countdown,
        };
        own.restart_countdown();
        let argument = |(at, Parameter { dtype, layout, is_written }): (isize, &Parameter)| {
            let base = own.unit.builder.load(Type::WORD, Stored::Whole, words.plus(8 * at));
            own.over(*dtype, layout.clone(), Address::at(base), *is_written)
        };
        let held = (0..).zip(&parameters).map(argument).collect();
        (Self { parameters, ..own }, held)
    }

    /// The kernel.
    pub fn finish(self) -> LoopKernel {
        LoopKernel {
            compiled: self.unit.finish(),
            parameters: self.parameters,
            _constants: self.constants,
        }
    }
}

impl LoopKernel {
    /// It as text, if it was made [to be shown](Mode::showing).
    pub fn listing(&self) -> &str {
        &self.compiled.text
    }

    /// Runs it. It calls `poll` now and then, and stops if that fails.
    ///
    /// # Panics
    /// Unless the arguments are in main memory and have its parameters' dtypes, shapes and strides, and
    /// nothing shares those that it writes.
    pub fn run(&self, arguments: &mut [Dense], poll: impl FnMut() -> Result<()>) -> Result<()> {
        assert_eq!(arguments.len(), self.parameters.len());
        let mut memory = Scratch::<u8>::new(self.compiled.frame_size())?;
        let frame = memory.as_mut_ptr();
        for (at, (argument, Parameter { dtype, layout, is_written })) in
            arguments.iter_mut().zip(&self.parameters).enumerate()
        {
            let x = if *is_written {
                argument.for_writing().expect("nothing shares it")
            } else {
                argument.operand()
            };
            let has_strides = layout.size() == 0
                || layout
                    .non_unit_axes()
                    .all(|axis| x.layout().strides()[axis] == layout.strides()[axis]);
            assert!(
                x.device().is_cpu()
                    && x.dtype() == *dtype
                    && layout.has_shape(x.shape())
                    && has_strides
            );
            // SAFETY: the frame starts with a word for each parameter.
            unsafe {
                set_word(frame, at, x.first().wrapping_sub(layout.offset() * dtype.itemsize()))
            };
        }
        // SAFETY: H1 holds for the arguments, and so for all that the builder made from them.
        unsafe { self.compiled.run(frame, poll) }
    }
}
