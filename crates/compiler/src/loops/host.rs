//! Checks, and calls that hand arrays to the host.

use std::iter::zip;

use polyad_core::primitive::{ArrayType, Primitive};
use polyad_core::{DType, Dense, Error, Layout, Operand, Order, PerAxis, Result, bail};
use polyad_cpu::parts::launch;
use polyad_kernel::{Address, Stored, Type};
use smallvec::SmallVec;

use super::held::{LONGEST, Strided};
use super::slots::Block;
use super::{Held, LoopBuilder};

/// An array as a call's words describe it.
struct Passed {
    dtype: DType,
    layout: Layout,
    /// The address of offset zero.
    data: *mut u8,
    /// Null if the array is in the frame.
    block: *const Block,
}

impl Passed {
    /// Reads what [`LoopBuilder::pass`] gave for an array of this dtype and rank.
    fn read((dtype, rank): (DType, usize), words: &mut &[*mut u8]) -> Result<Self> {
        let (own, later) = words.split_at(2 + 2 * rank);
        let shape = PerAxis::from_iter(own[2..][..rank].iter().map(|word| word.addr()));
        let strides = PerAxis::from_iter(own[2 + rank..].iter().map(|word| word.addr() as isize));
        let backwards = zip(&shape, &strides)
            .map(|(&len, &stride)| len.saturating_sub(1) * stride.min(0).unsigned_abs());
        let layout = if shape.contains(&0) {
            Layout::contiguous(&shape, Order::C)
        } else {
            Layout::new(&shape, &strides, backwards.sum())
        }?;
        *words = later;
        Ok(Self {
            dtype,
            data: own[1].wrapping_sub(layout.offset() * dtype.itemsize()),
            layout,
            block: own[0].cast(),
        })
    }

    /// # Safety
    /// H2 holds for it; so also below.
    unsafe fn operand(&self) -> Operand<'_> {
        // SAFETY: the caller's promise.
        unsafe { Operand::from_raw_parts(self.data, self.dtype, &self.layout) }
    }

    /// A view of its block, or else a copy.
    unsafe fn to_dense(&self) -> Result<Dense> {
        // SAFETY: the caller's promise, and S1.
        let (x, block) = unsafe { (self.operand(), self.block.as_ref()) };
        let Some(owner) =
            block.and_then(|block| block.owner.as_ref()).filter(|_| self.layout.size() > 0)
        else {
            return packed_copy(x);
        };
        let offset = (x.first().addr() - owner.buffer().data().addr()) / self.dtype.itemsize();
        owner.reinterpret(
            self.dtype,
            Layout::new(self.layout.shape(), self.layout.strides(), offset)?,
        )
    }
}

pub(super) fn packed_copy(x: Operand) -> Result<Dense> {
    let copy = Dense::initialised(x.dtype(), Layout::contiguous(x.shape(), Order::C)?, false)?;
    if x.layout().size() > 0 {
        // SAFETY: the copy is new, and has the shape.
        unsafe {
            launch("copy", &Primitive::Copy { dtype: x.dtype(), order: None }, &[x], copy.operand())
        }?;
    }
    Ok(copy)
}

impl LoopBuilder {
    /// The words that describe `arrays`, and their dtypes and ranks. The third result keeps their memory.
    fn pass(&mut self, arrays: &[&Held]) -> (Vec<Address>, Vec<(DType, usize)>, Vec<Strided>) {
        let (arrays, mut words) =
            (Vec::from_iter(arrays.iter().map(|x| self.strided(x))), Vec::new());
        for x in &arrays {
            words.push(
                x.buffer
                    .slot()
                    .map_or_else(|| Address::at(self.unit.builder.word(0)), |slot| slot.0),
            );
            words.push(self.unit.unindexed(x.first, x.dtype.itemsize()));
            words.extend(x.lens.iter().chain(&x.strides).copied().map(Address::at));
        }
        (words, arrays.iter().map(|x| (x.dtype, x.lens.len())).collect(), arrays)
    }

    /// Calls the eager kernel of a scatter, or of an element-wise primitive, to write to `out`. That may
    /// be written, and is apart from each operand or coincides with it.
    pub(super) fn launch_strided(
        &mut self,
        operation: &'static str,
        primitive: Primitive<'static>,
        operands: &[Held],
        out: &Held,
    ) {
        let (words, types, _kept) = self.pass(&Vec::from_iter([out].into_iter().chain(operands)));
        self.unit.call(operation, &words, move |mut words| {
            let passed: SmallVec<[_; 4]> =
                types.iter().map(|&ty| Passed::read(ty, &mut words)).collect::<Result<_>>()?;
            // SAFETY: H2, and the shapes are checked.
            unsafe {
                let arrays = SmallVec::<[_; 4]>::from_iter(passed.iter().map(|x| x.operand()));
                primitive.check_target(operation, &arrays[1..], &arrays[0])?;
                launch(operation, &primitive, &arrays[1..], arrays[0])
            }
        });
    }

    /// What `function` gives for `inputs` when the kernel runs. That must be arrays in main memory, of
    /// the types of the `results`. It must not keep the inputs, because their memory is used again.
    pub fn call(
        &mut self,
        operation: &'static str,
        inputs: &[Held],
        results: &[ArrayType],
        function: impl Fn(Vec<Dense>) -> Result<Vec<Dense>> + Send + Sync + 'static,
    ) -> Vec<Held> {
        let (mut words, types, _kept) = self.pass(&Vec::from_iter(inputs));
        let places = Vec::from_iter(
            results
                .iter()
                .map(|ty| (self.free_slot(), self.unit.builder.reserve(8 * ty.shape.len()))),
        );
        words.extend(places.iter().flat_map(|&(slot, lens)| [slot.0, lens]));
        let expected = results.to_vec();
        self.unit.call(operation, &words, move |mut words| {
            // SAFETY: H2.
            let inputs =
                types.iter().map(|&ty| unsafe { Passed::read(ty, &mut words)?.to_dense() });
            let results = function(inputs.collect::<Result<_>>()?)?;
            assert_eq!(results.len(), expected.len());
            for ((result, ty), &[block, lens]) in zip(zip(results, &expected), words.as_chunks().0)
            {
                let (layout, own) =
                    (result.layout(), ArrayType::new(result.dtype(), result.layout().shape()));
                if !ty.includes(&own)
                    || !result.device().is_cpu()
                    || own.shape.iter().any(|&len| len as i128 > LONGEST)
                {
                    bail!(Trace, operation, "it gave {own}, but {ty} when it was traced");
                }
                let is_whole =
                    result.is_exclusive() && layout.is_contiguous(Order::C) && layout.offset() == 0;
                let result = if is_whole { result } else { packed_copy(result.operand())? };
                // SAFETY: the frame has room for the lengths, and a block that holds no array.
                unsafe {
                    lens.cast::<usize>()
                        .copy_from_nonoverlapping(own.shape.as_ptr(), own.shape.len());
                    *block.cast() = Block::of(result);
                }
            }
            Ok(())
        });
        let held = |(ty, (slot, room)): (&ArrayType, (_, Address))| {
            let lens = self.lens_of(ty, |own, axis| {
                own.unit.builder.load(Type::WORD, Stored::Whole, room.plus(8 * axis as isize))
            });
            let result = self.in_slot(slot, ty.dtype, &lens);
            self.single(&result).filter(|_| ty.shape.is_empty()).map_or(result, Held::of_item)
        };
        zip(results, places).map(held).collect()
    }

    /// Calls `function` with the `inputs`. It may write to those at the `written` positions, which are
    /// exclusive, and must keep none.
    pub(super) fn call_in_place(
        &mut self,
        operation: &'static str,
        inputs: &[Held],
        written: Vec<usize>,
        function: impl Fn(&[Dense]) -> Result<()> + Send + Sync + 'static,
    ) {
        assert!(written.iter().all(|&at| inputs[at].is_exclusive()));
        let (words, types, _kept) = self.pass(&Vec::from_iter(inputs));
        // SAFETY: H2, and a copy has the shape of its source.
        self.unit.call(operation, &words, move |mut words| unsafe {
            let passed: Vec<_> =
                types.iter().map(|&ty| Passed::read(ty, &mut words)).collect::<Result<_>>()?;
            let inputs: Vec<_> = passed.iter().map(|x| x.to_dense()).collect::<Result<_>>()?;
            function(&inputs)?;
            let mut copies = written.iter().map(|&at| (inputs[at].operand(), passed[at].operand()));
            copies.try_for_each(|(copy, own)| {
                match copy.first() == own.first() || own.layout().size() == 0 {
                    true => Ok(()),
                    false => launch(
                        operation,
                        &Primitive::Copy { dtype: own.dtype(), order: None },
                        &[copy],
                        own,
                    ),
                }
            })
        });
    }

    /// Makes the kernel fail unless a 0-d boolean is true. `error` gets the `values`.
    pub fn require(
        &mut self,
        condition: &Held,
        values: &[Held],
        error: impl Fn(Vec<Dense>) -> Error + Send + Sync + 'static,
    ) {
        let holds = self.truth(condition);
        let fails = self.unit.builder.not(holds);
        if self.unit.builder.bits_of(fails) != Some(0) {
            self.unit.builder.begin_unless(fails);
            self.unit.builder.begin_else(&[]);
            let memory = self.unit.builder.memory();
            self.call("refuse", values, &[], move |values| Err(error(values)));
            self.unit.builder.assume_memory(memory);
            self.unit.builder.end_if(&[]);
            self.unit.builder.assume(holds);
        }
    }
}
