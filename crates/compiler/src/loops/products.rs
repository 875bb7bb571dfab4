//! Matrix products that are small enough to write out.

use polyad_core::DType;
use polyad_core::primitive::{BinaryOp, Primitive, ReduceOp};
use polyad_cpu::parts::Fold;
use polyad_kernel::Address;

use super::LoopBuilder;
use super::fixed::Fixed;
use super::fixed::is_few;
use crate::fused::packed;
use crate::item::Item;

/// The address of an element of a matrix in memory.
fn element(x: &Fixed, row: usize, column: usize) -> Address {
    let &[.., row_stride, column_stride] = x.layout.strides() else { panic!("it is a matrix") };
    x.first().plus(
        (row as isize * row_stride + column as isize * column_stride) * x.dtype.itemsize() as isize,
    )
}

impl LoopBuilder {
    /// The products of two stacks of matrices, which have this `shape`, unless they are better called for.
    pub(super) fn product(&mut self, shape: &[usize], a: &Fixed, b: &Fixed) -> Option<Fixed> {
        /// So few terms take less time than passing the operands to vectors through memory.
        const FEW_TERMS: usize = 64;
        let (&[ref stack @ .., rows, columns], &[.., inner]) = (shape, a.shape()) else {
            return None;
        };
        let size = shape.iter().product::<usize>();
        let terms = size.checked_mul(inner).filter(|&terms| terms > 0)?;
        let has_vectors = terms > FEW_TERMS
            && stack.iter().all(|&len| len == 1)
            && matches!(a.dtype, DType::F32 | DType::F64)
            && self.unit.mode.is_machine_code();
        let has_run = |x: &Fixed, axis: usize, len: usize| {
            x.layout.strides().iter().nth_back(1 - axis) == Some(&1) && len >= 4
        };
        let lanes = |len: usize| {
            (self.unit.mode.target.vector_size() / a.dtype.itemsize()).min(1 << len.ilog2())
        };
        let (across, along, budget) = (lanes(columns), lanes(inner), self.budget());
        if has_vectors
            && has_run(b, 1, columns)
            && rows * inner * (columns.div_ceil(across) + 2) <= budget
        {
            self.product_by_rows([rows, inner, columns], across, shape, a, b)
        } else if has_vectors
            && has_run(a, 1, inner)
            && has_run(b, 0, inner)
            && size * (inner / along + inner % along + 8) <= budget
        {
            self.product_by_dots([rows, inner, columns], along, shape, a, b)
        } else {
            (is_few(a.dtype, size) && terms <= budget / 4)
                .then(|| self.product_by_items(shape, a, b))
        }
    }

    fn zero(&mut self, dtype: DType, lanes: usize) -> Item {
        self.unit.constant(Fold::identity(ReduceOp::Sum, dtype), lanes as u8)
    }

    fn add_product(&mut self, total: Item, x: Item, y: Item) -> Item {
        if total.dtype.is_inexact() && self.unit.mode.target.has_mul_add() {
            return Item {
                value: self.unit.builder.mul_add(x.value, y.value, total.value),
                ..total
            };
        }
        let term = self
            .unit
            .map(Primitive::Binary { op: BinaryOp::Multiply, dtype: total.dtype }, &[x, y]);
        self.unit.join(ReduceOp::Sum, total, term)
    }

    fn product_by_items(&mut self, shape: &[usize], a: &Fixed, b: &Fixed) -> Fixed {
        let (&[ref stack @ .., rows, columns], &[.., inner], dtype) = (shape, a.shape(), a.dtype)
        else {
            panic!("these are not matrices")
        };
        let [a, b] = [(a, [rows, inner]), (b, [inner, columns])]
            .map(|(x, own)| self.items(&x.broadcast_to(&[stack, &own].concat())));
        let zero = self.zero(dtype, 1);
        let one = |at: usize| {
            let (row, matrix) = (at / columns, at / columns / rows);
            (0..inner).fold(zero, |total, k| {
                self.add_product(
                    total,
                    a[row * inner + k],
                    b[(matrix * inner + k) * columns + at % columns],
                )
            })
        };
        Fixed::of_items(dtype, shape, (0..shape.iter().product()).map(one))
    }

    /// Each row of the result is a sum of the rows of `b`, which are contiguous.
    fn product_by_rows(
        &mut self,
        [rows, inner, columns]: [usize; 3],
        lanes: usize,
        shape: &[usize],
        a: &Fixed,
        b: &Fixed,
    ) -> Option<Fixed> {
        let (dtype, result, factors, b) =
            (a.dtype, self.allocate(a.dtype, packed(shape)), self.items(a), self.in_memory(b));
        let starts =
            Vec::from_iter((0..columns).step_by(lanes).map(|column| column.min(columns - lanes)));
        // With few vectors in the result, each is summed in parts, so as not to wait for every addition.
        let parts = (4 / (rows * starts.len())).clamp(1, inner);
        for row in 0..rows {
            for &column in &starts {
                let mut totals = vec![self.zero(dtype, lanes); parts];
                for k in 0..inner {
                    let (x, y) = (
                        self.unit.splat(factors[row * inner + k], lanes as u8),
                        self.unit.load(dtype, lanes as u8, element(&b, k, column)),
                    );
                    totals[k % parts] = self.add_product(totals[k % parts], x, y);
                }
                let total = totals
                    .into_iter()
                    .reduce(|total, part| self.unit.join(ReduceOp::Sum, total, part))?;
                self.unit.store(total, element(&result, row, column));
            }
        }
        Some(result)
    }

    /// Each element is the dot product of a row of `a` and a column of `b`, which are both contiguous.
    fn product_by_dots(
        &mut self,
        [rows, inner, columns]: [usize; 3],
        lanes: usize,
        shape: &[usize],
        a: &Fixed,
        b: &Fixed,
    ) -> Option<Fixed> {
        let (dtype, result, a, b) =
            (a.dtype, self.allocate(a.dtype, packed(shape)), self.in_memory(a), self.in_memory(b));
        let whole = inner / lanes * lanes;
        for (row, column) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
            let add = |own: &mut Self, total: Item, k: usize| {
                let [x, y] = [element(&a, row, k), element(&b, k, column)]
                    .map(|address| own.unit.load(dtype, total.lanes(), address));
                own.add_product(total, x, y)
            };
            let zero = self.zero(dtype, lanes);
            let totals = (0..whole).step_by(lanes).fold(zero, |total, k| add(self, total, k));
            let total = self.unit.fold_lanes(ReduceOp::Sum, totals);
            let total = (whole..inner).fold(total, |total, k| add(self, total, k));
            self.unit.store(total, element(&result, row, column));
        }
        Some(result)
    }
}
