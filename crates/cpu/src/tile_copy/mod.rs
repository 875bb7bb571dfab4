//! Copying one tile, with a loop for each common pattern of strides.

#[cfg(target_arch = "x86_64")]
mod transpose_x86;

use polyad_core::DType;
use polyad_simd::{vectorized, vectorized_narrow};

use crate::arithmetic::with_type;
use crate::block::{Block, Extent, Grid};

/// So few elements are copied sooner than a better loop is found.
const FEW: usize = 24;

/// # Safety
/// Invariant C1: both blocks are valid over `extent` and have one item size; they are apart, and
/// `to` holds no element twice.
#[inline(always)]
pub(crate) unsafe fn copy_tile(to: Block, from: Block, extent: Extent) {
    if extent.size() > FEW {
        // SAFETY: C1.
        return unsafe { copy_by_pattern(to, from, extent) };
    }
    with_type!(bits to.first.dtype, T => {
        let (to, from) = (Grid::<T>::new(to), Grid::new(from));
        // SAFETY: C1.
        unsafe { Copy2d { to, from, rows: extent.rows, columns: extent.columns }.run_in_order() }
    });
}

/// [`copy_tile`] for one row, with its arguments in registers.
///
/// # Safety
/// C1.
pub(crate) unsafe fn copy_run(
    to: *mut u8,
    to_stride: isize,
    from: *mut u8,
    from_stride: isize,
    len: usize,
    dtype: DType,
) {
    if (to_stride, from_stride) == (1, 1) {
        // SAFETY: C1.
        return unsafe { to.copy_from_nonoverlapping(from, len * dtype.itemsize()) };
    }
    with_type!(bits dtype, T => {
        let grid = |first: *mut u8, column| Grid::<T> { first: first.cast(), row: 0, column };
        let copy = Copy2d { to: grid(to, to_stride), from: grid(from, from_stride), rows: 1, columns: len };
        // SAFETY: C1.
        unsafe { if len > FEW && copy.has_vector_rows() { copy.run_by_rows() } else { copy.run_in_order() } }
    });
}

/// # Safety
/// C1.
unsafe fn copy_by_pattern(to: Block, from: Block, extent: Extent) {
    // Make the columns the direction in which the target is contiguous, if it has one.
    let flip = extent.columns == 1 || to.row == 1 && to.column != 1 && extent.rows > 1;
    let (to, from, extent) = match flip {
        true => (to.transposed(), from.transposed(), extent.transposed()),
        false => (to, from, extent),
    };
    with_type!(bits to.first.dtype, T => {
        let (to, from) = (Grid::<T>::new(to), Grid::new(from));
        // SAFETY: C1.
        unsafe { Copy2d { to, from, rows: extent.rows, columns: extent.columns }.run() }
    });
}

/// A copy for which C1 holds. Its methods are unsafe for that reason alone.
#[derive(Clone, Copy)]
struct Copy2d<T> {
    to: Grid<T>,
    from: Grid<T>,
    rows: usize,
    columns: usize,
}

/// Evaluates `$body` with the constant `$N` equal to `$len`, if that is a common short length.
macro_rules! with_short {
    ($len:expr, $N:ident => $body:expr) => {
        with_short!($len, $N => $body; 2 3 4)
    };
    ($len:expr, $N:ident => $body:expr; $($short:literal)+) => {
        $(if $len == $short {
            const $N: usize = $short;
            return $body;
        })+
    };
}

impl<T: Copy> Copy2d<T> {
    unsafe fn run(self) {
        let Self { to, from, rows, columns } = self;
        let is_packed = |grid: Grid<T>| grid.column == 1 && grid.row == columns as isize;
        // SAFETY: C1. Each arm restates as constants only the strides that it has just compared.
        unsafe {
            if is_packed(to) {
                if is_packed(from) || (from.row, from.column) == (0, 0) {
                    return self.as_one_row().run_by_rows();
                }
                if from.row == 1 {
                    with_short!(columns, N => self.interleave::<N>());
                }
            }
            if to.column == 1 && from.row == 1 && from.column == rows as isize {
                with_short!(rows, N => self.deinterleave::<N>());
            }
            if to.column == 1 && from.column == 1 {
                with_short!(columns, N => self.short_runs::<N>());
            }
            if to.column != 1 || from.row != 1 {
                with_short!(columns, N => Self { columns: N, ..self }.run_in_order());
            }
            #[cfg(target_arch = "x86_64")]
            if to.column == 1 && from.row == 1 && from.column != 0 && rows > 1 {
                let (done_rows, done_columns) =
                    transpose_x86::transpose(to, from, Extent { rows, columns });
                self.part(0, done_columns, done_rows).run_by_elements();
                return self.part(done_rows, 0, rows - done_rows).run_by_elements();
            }
            self.run_by_rows();
        }
    }

    fn as_one_row(self) -> Self {
        Self { rows: 1, columns: self.rows * self.columns, ..self }
    }

    /// `rows` rows from `row`, and all the columns from `column`.
    #[cfg(target_arch = "x86_64")]
    fn part(self, row: usize, column: usize, rows: usize) -> Self {
        let moved = |grid: Grid<T>| Grid { first: grid.at(row, column), ..grid };
        Self { to: moved(self.to), from: moved(self.from), rows, columns: self.columns - column }
    }

    #[inline(always)]
    unsafe fn copy_element(to: Grid<T>, from: Grid<T>, row: usize, column: usize) {
        // SAFETY: C1; callers stay within the rows and columns.
        unsafe {
            to.element(row, column).write_unaligned(from.element(row, column).read_unaligned())
        }
    }

    /// Merges `N` channels, or `N` repeats of one, into packed rows. With the strides known, the
    /// compiler turns this loop and the next into vector shuffles.
    unsafe fn interleave<const N: usize>(self) {
        vectorized!(move || {
            let (to, from) = (self.to.first.cast::<[T; N]>(), Grid { row: 1, ..self.from });
            // SAFETY: C1.
            unsafe {
                if from.column == 0 {
                    for row in 0..self.rows {
                        to.add(row).write_unaligned([from.at(row, 0).read_unaligned(); N]);
                    }
                } else {
                    for row in 0..self.rows {
                        let items =
                            std::array::from_fn(|column| from.at(row, column).read_unaligned());
                        to.add(row).write_unaligned(items);
                    }
                }
            }
        });
    }

    /// Splits `N` interleaved channels into a row each.
    unsafe fn deinterleave<const N: usize>(self) {
        vectorized!(move || {
            let to = Grid { column: 1, ..self.to };
            let from = Grid { row: 1, column: N as isize, ..self.from };
            for column in 0..self.columns {
                // SAFETY: C1.
                let items = unsafe { from.at(0, column).cast::<[T; N]>().read_unaligned() };
                for (row, item) in items.into_iter().enumerate() {
                    // SAFETY: C1.
                    unsafe { to.at(row, column).write_unaligned(item) };
                }
            }
        });
    }

    /// Copies contiguous rows of `N`, each as one item.
    unsafe fn short_runs<const N: usize>(self) {
        for row in 0..self.rows {
            let (to, from) =
                (self.to.at(row, 0).cast::<[T; N]>(), self.from.at(row, 0).cast::<[T; N]>());
            // SAFETY: C1.
            unsafe { to.write_unaligned(from.read_unaligned()) };
        }
    }

    /// Whether there is a vectorised loop for the strides along a row.
    #[inline(always)]
    fn has_vector_rows(&self) -> bool {
        self.to.column == 1 && (-1..=4).contains(&self.from.column)
    }

    unsafe fn run_by_rows(self) {
        let Self { to, from, rows, columns } = self;
        if !self.has_vector_rows() || columns < 8 {
            // SAFETY: C1.
            return unsafe { self.run_by_elements() };
        }
        vectorized_narrow!(move || {
            let to = Grid { column: 1, ..to };
            for row in 0..rows {
                // SAFETY: C1.
                unsafe {
                    macro_rules! copy {
                        ($column:literal) => {
                            for at in 0..columns {
                                Self::copy_element(to, Grid { column: $column, ..from }, row, at);
                            }
                        };
                    }
                    match from.column {
                        0 => {
                            let item = from.at(row, 0).read_unaligned();
                            (0..columns)
                                .for_each(|column| to.at(row, column).write_unaligned(item));
                        }
                        1 => to.at(row, 0).cast::<u8>().copy_from_nonoverlapping(
                            from.at(row, 0).cast(),
                            columns * size_of::<T>(),
                        ),
                        2 => copy!(2),
                        3 => copy!(3),
                        4 => copy!(4),
                        _ => copy!(-1),
                    }
                }
            }
        });
    }

    #[inline(always)]
    unsafe fn run_in_order(self) {
        for row in 0..self.rows {
            for column in 0..self.columns {
                // SAFETY: C1. The wrapping arithmetic of `at` keeps the loop scalar, and so short.
                unsafe {
                    self.to
                        .at(row, column)
                        .write_unaligned(self.from.at(row, column).read_unaligned())
                };
            }
        }
    }

    /// Any strides. A short inner loop costs more than it moves, so then the rows go innermost.
    unsafe fn run_by_elements(self) {
        let Self { to, from, rows, columns } = self;
        let turned = |grid: Grid<T>| Grid { row: grid.column, column: grid.row, ..grid };
        let copy = match columns < 8 && rows > columns {
            true => Self { to: turned(to), from: turned(from), rows: columns, columns: rows },
            false => self,
        };
        // SAFETY: C1.
        unsafe { copy.run_in_order() }
    }
}
