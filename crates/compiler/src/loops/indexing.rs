//! Reading and writing at indices that are known only when the kernel runs.

use std::iter::zip;

use polyad_core::layout::{Index, IndexMap};
use polyad_core::primitive::{BinaryOp, Indexing, Path, Primitive, Step};
use polyad_core::{Layout, PerAxis};
use polyad_kernel::{Op, Value};

use super::fixed::Fixed;
use super::fixed::{Contents, FEW, is_few};
use super::held::Form;
use super::primitives::with_stand_ins;
use super::{Held, LoopBuilder};
use crate::fused::packed;

impl LoopBuilder {
    /// The memory of `x` through `layout`, moved along each of some axes by a position inside it.
    pub(super) fn shifted(
        &mut self,
        x: &Fixed,
        layout: Layout,
        positions: impl IntoIterator<Item = (usize, Value)>,
    ) -> Fixed {
        let Contents::Memory(mut base, buffer) = x.contents.clone() else {
            panic!("it is not in memory")
        };
        for (axis, position) in positions {
            let bytes = self.unit.scaled(
                position,
                x.layout.strides()[axis].wrapping_mul(x.dtype.itemsize() as isize),
            );
            base.base = self.unit.builder.binary(Op::Add, base.base, bytes);
        }
        Fixed { dtype: x.dtype, layout, contents: Contents::Memory(base, buffer) }
    }

    /// How many positions the `indices` list, if there are a few, and the shape that they pick from `x`.
    fn listed(
        operation: &'static str,
        indexing: Indexing,
        x: &Fixed,
        indices: &[Fixed],
    ) -> Option<(usize, PerAxis<usize>)> {
        let picked =
            with_stand_ins(indices, |indices| indexing.picked(operation, &x.layout, indices))
                .ok()?;
        let len = picked.shape()[indexing.list_axis];
        ((1..=FEW).contains(&len) && x.layout.size() > 0).then(|| (len, picked.shape().into()))
    }

    /// For each of the few positions that the `indices` list, the view of what is there in `x`.
    fn views(
        &mut self,
        operation: &'static str,
        indexing: Indexing,
        x: &Fixed,
        indices: &[Fixed],
    ) -> Vec<Fixed> {
        let list_shape =
            with_stand_ins(indices, |indices| Indexing::list_shape(operation, indices))
                .expect("they broadcast");
        let mut axes = Vec::from_iter(
            indexing
                .other_axes(&x.layout)
                .map(|(axis, _)| (x.shape()[axis], x.layout.strides()[axis])),
        );
        axes.insert(indexing.list_axis, (1, 0));
        let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        let layout =
            Layout::new(&shape, &strides, x.layout.offset()).expect("it is a part of the array");
        let mut lists = Vec::new();
        for (axis, list) in zip(indexing.axes.iter(), indices) {
            let items = self.items(&list.broadcast_to(&list_shape));
            let len = self.unit.builder.word(x.shape()[axis] as i64);
            lists.push(Vec::from_iter(
                items
                    .iter()
                    .map(|index| (axis, self.unit.position(operation, index.value, axis, len))),
            ));
        }
        (0..list_shape.iter().product())
            .map(|at: usize| self.shifted(x, layout.clone(), lists.iter().map(|list| list[at])))
            .collect()
    }

    /// A gather, if it picks one position or a few elements.
    pub(super) fn gather(
        &mut self,
        operation: &'static str,
        indexing: Indexing,
        operands: &[Fixed],
    ) -> Option<Fixed> {
        let (x, indices) = operands.split_first()?;
        let (len, shape) = Self::listed(operation, indexing, x, indices)?;
        let is_few = is_few(x.dtype, shape.iter().product());
        (is_few || len == 1).then_some(())?;
        let x = self.in_memory(x);
        let mut views = self.views(operation, indexing, &x, indices);
        // A view would keep a later write from going in place.
        match views.len() {
            _ if is_few => Some(self.concat(x.dtype, &shape, indexing.list_axis, &views)),
            _ if x.buffer().is_some_and(|buffer| buffer.is_writable) => {
                Some(self.fixed_copy(&views[0]))
            }
            _ => views.pop(),
        }
    }

    /// `target` after a scatter of the first of the `operands`, at the indices in the rest.
    pub fn scatter(
        &mut self,
        operation: &'static str,
        indexing: Indexing,
        add: bool,
        target: Held,
        operands: &[Held],
    ) -> Held {
        let (target, scatter) = (self.exclusive(target), Primitive::Scatter { indexing, add });
        let fixed = |x: &Held| if let Form::Fixed(x) = &x.0 { Some(x.clone()) } else { None };
        let fits = |arrays: &Vec<Fixed>| {
            with_stand_ins(arrays, |x| scatter.check_target(operation, &x[1..], &x[0])).is_ok()
        };
        let Some(arrays) =
            [&target].into_iter().chain(operands).map(fixed).collect::<Option<_>>().filter(fits)
        else {
            self.launch_strided(operation, scatter, operands, &target);
            return target;
        };
        let (result, [target, values, indices @ ..]) = (target, &arrays[..]) else {
            panic!("there are values")
        };
        if Self::listed(operation, indexing, target, indices)
            .is_some_and(|(len, _)| len == 1 || values.is_few())
        {
            for (at, view) in self.views(operation, indexing, target, indices).iter().enumerate() {
                let key =
                    [vec![Index::from(..); indexing.list_axis], vec![Index::from(at..at + 1)]]
                        .concat();
                self.write(
                    view,
                    &values.through(values.layout.slice(&key).expect("the list has it")),
                    add,
                );
            }
        } else {
            let operands = Vec::from_iter(arrays[1..].iter().map(|x| self.in_memory(x)));
            // SAFETY: the operands fit the target, which nothing else can see.
            unsafe { self.launch(operation, scatter, &operands, target) };
        }
        result
    }

    /// `target` with a `view` of it set to `values`, or with `add` increased by those.
    pub fn update(&mut self, target: Held, view: &IndexMap, values: Held, add: bool) -> Held {
        let (target, values) = match &target.0 {
            Form::Fixed(few) if few.is_few() && !few.is_exclusive() => (few, &self.fixed(values)),
            _ => {
                return self.assign(
                    "assign",
                    &Path(vec![Step::Map(view.clone())]),
                    add,
                    target,
                    &[values],
                );
            }
        };
        let (mut items, sum) =
            (self.items(target), Primitive::Binary { op: BinaryOp::Add, dtype: target.dtype });
        for (offset, item) in view.layout(&packed(target.shape())).offsets().zip(self.items(values))
        {
            items[offset] = if add { self.unit.map(sum, &[items[offset], item]) } else { item };
        }
        Fixed::of_items(target.dtype, target.shape(), items).into()
    }
}
