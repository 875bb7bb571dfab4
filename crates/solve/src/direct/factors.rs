//! faer's factorisations, of matrices in compressed columns.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::sparse::linalg::cholesky::{LltRef, SymbolicCholesky, factorize_symbolic_cholesky};
use faer::sparse::linalg::lu::{LuRef, NumericLu, SymbolicLu, factorize_symbolic_lu, simplicial};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::ComplexField;
use faer::{Conj, MatMut, Par, Side};
use polyad_array::Array;
use polyad_core::memory::check_room;
use polyad_core::{DType, Element, Error, Result, bail, error};
use polyad_sparse::SparseArray;

use super::{NAME, SparseLu, singular};

/// faer would use a pool of threads of its own, which neither keeps to the budget nor survives a fork.
const SERIALLY: Par = Par::Seq;

pub(super) trait Value: Element + ComplexField + Send + Sync {}

impl<T: Element + ComplexField + Send + Sync> Value for T {}

/// A square matrix in compressed columns, in memory that nothing else can change.
pub(super) struct Columns<T> {
    pointers: Vec<usize>,
    rows: Vec<usize>,
    values: Vec<T>,
}

fn no_memory<E>(_: E) -> Error {
    error!(Memory, NAME, "the factors do not fit in memory"; "use an iterative solver")
}

fn scratch(size: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(size).map_err(no_memory)
}

impl<T: Value> Columns<T> {
    pub(super) fn of(csc: &SparseArray) -> Result<Self> {
        let positions = |x: Option<&Array>| -> Result<Vec<usize>> {
            Ok(x.expect("it is compressed")
                .to_vec::<i64>()?
                .into_iter()
                .map(|at| at as usize)
                .collect())
        };
        let own = Self {
            pointers: positions(csc.indptr())?,
            rows: positions(csc.indices())?,
            values: csc.data().to_vec()?,
        };
        // The indices may be shared with an array that has been written to since.
        let is_sound = |ends: &[usize]| {
            own.rows.get(ends[0]..ends[1]).is_some_and(|rows| {
                rows.is_sorted_by(|a, b| a < b) && rows.last().is_none_or(|&row| row < own.side())
            })
        };
        if !own.pointers.windows(2).all(is_sound) {
            bail!(Value, NAME, "the matrix's indices are out of order or out of range"; "build it again");
        }
        Ok(own)
    }

    fn side(&self) -> usize {
        self.pointers.len() - 1
    }

    fn view(&self) -> SparseColMatRef<'_, usize, T> {
        let pattern = SymbolicSparseColMatRef::new_checked(
            self.side(),
            self.side(),
            &self.pointers,
            None,
            &self.rows,
        );
        SparseColMatRef::new(pattern, &self.values)
    }

    /// Cholesky's factor after an approximate minimum degree ordering, if the matrix is positive definite.
    pub(super) fn cholesky(&self) -> Result<Option<Factors<T>>> {
        let symbolic = factorize_symbolic_cholesky(
            self.view().symbolic(),
            Side::Upper,
            Default::default(),
            Default::default(),
        )
        .map_err(no_memory)?;
        check_room(NAME, symbolic.len_val(), size_of::<T>())?;
        let mut values = Vec::new();
        values.try_reserve_exact(symbolic.len_val()).map_err(no_memory)?;
        values.resize(symbolic.len_val(), T::zero_impl());
        let mut memory =
            scratch(symbolic.factorize_numeric_llt_scratch::<T>(SERIALLY, Default::default()))?;
        let stack = MemStack::new(&mut memory);
        let outcome = symbolic.factorize_numeric_llt(
            &mut values,
            self.view(),
            Side::Upper,
            Default::default(),
            SERIALLY,
            stack,
            Default::default(),
        );
        Ok(if outcome.is_ok() { Some(Factors::Cholesky(Box::new(symbolic), values)) } else { None })
    }

    /// The LU factors with partial pivoting, after a column ordering (COLAMD).
    pub(super) fn lu(&self) -> Result<Factors<T>> {
        let (symbolic, mut numeric) = (self.ordered()?, NumericLu::new());
        let mut memory =
            scratch(symbolic.factorize_numeric_lu_scratch::<T>(SERIALLY, Default::default()))?;
        symbolic
            .factorize_numeric_lu(
                &mut numeric,
                self.view(),
                SERIALLY,
                MemStack::new(&mut memory),
                Default::default(),
            )
            .map_err(refusal)?;
        Ok(Factors::Lu(Box::new((symbolic, numeric))))
    }

    fn ordered(&self) -> Result<SymbolicLu<usize>> {
        factorize_symbolic_lu(self.view().symbolic(), Default::default()).map_err(no_memory)
    }

    /// As [`lu`](Self::lu), column by column, which is the only way for which faer shows the factors.
    pub(super) fn explicit_lu(&self, dtype: DType) -> Result<SparseLu> {
        let (symbolic, side, mut lu) =
            (self.ordered()?, self.side(), simplicial::SimplicialLu::new());
        let (mut order, mut places) = (vec![0; side], vec![0; side]);
        let mut memory =
            scratch(simplicial::factorize_simplicial_numeric_lu_scratch::<usize, T>(side, side))?;
        let stack = MemStack::new(&mut memory);
        simplicial::factorize_simplicial_numeric_lu(
            &mut order,
            &mut places,
            &mut lu,
            self.view(),
            symbolic.col_perm(),
            stack,
        )
        .map_err(refusal)?;
        let positions =
            |all: &[usize]| Array::from(Vec::from_iter(all.iter().map(|&at| at as i64)));
        let matrix = |factor: SparseColMatRef<'_, usize, T>| {
            let len = factor.col_ptr()[side];
            let values = Array::from_slice(&factor.val()[..len], &[len])?.astype(dtype)?;
            SparseArray::csc(
                &values,
                &positions(&factor.row_idx()[..len]),
                &positions(factor.col_ptr()),
                &[side; 2],
            )
        };
        Ok(SparseLu {
            l: matrix(lu.l_factor_unsorted())?,
            u: matrix(lu.u_factor_unsorted())?,
            row_places: positions(&places),
            column_places: positions(symbolic.col_perm().arrays().1),
        })
    }
}

fn refusal(error: faer::sparse::linalg::LuError) -> Error {
    match error {
        faer::sparse::linalg::LuError::SymbolicSingular { .. } => singular(),
        other => no_memory(other),
    }
}

pub(super) enum Factors<T> {
    Cholesky(Box<SymbolicCholesky<usize>>, Vec<T>),
    Lu(Box<(SymbolicLu<usize>, NumericLu<usize, T>)>),
}

/// Factors of either dtype.
pub(super) trait Solve: Send + Sync {
    /// The solution for each row of `sides`, with the matrix or its conjugate transpose.
    fn solve(&self, sides: &Array, is_adjoint: bool) -> Result<Array>;
}

impl<T: Value> Solve for Factors<T> {
    fn solve(&self, sides: &Array, is_adjoint: bool) -> Result<Array> {
        let (&[count, len], mut values) = (sides.shape(), sides.to_vec::<T>()?) else {
            unreachable!("it is a matrix")
        };
        let columns = MatMut::from_column_major_slice_mut(&mut values, len, count);
        match self {
            Self::Cholesky(symbolic, factor) => {
                let mut memory = scratch(symbolic.solve_in_place_scratch::<T>(count, SERIALLY))?;
                LltRef::new(symbolic, factor).solve_in_place_with_conj(
                    Conj::No,
                    columns,
                    SERIALLY,
                    MemStack::new(&mut memory),
                );
            }
            Self::Lu(both) => {
                let (lu, sizes) = (
                    LuRef::new_unchecked(&both.0, &both.1),
                    [
                        SymbolicLu::solve_in_place_scratch::<T>,
                        SymbolicLu::solve_transpose_in_place_scratch::<T>,
                    ],
                );
                let mut memory = scratch(sizes[usize::from(is_adjoint)](&both.0, count, SERIALLY))?;
                match is_adjoint {
                    false => lu.solve_in_place_with_conj(
                        Conj::No,
                        columns,
                        SERIALLY,
                        MemStack::new(&mut memory),
                    ),
                    true => lu.solve_transpose_in_place_with_conj(
                        Conj::Yes,
                        columns,
                        SERIALLY,
                        MemStack::new(&mut memory),
                    ),
                }
            }
        }
        Array::from(values).reshape(sides.shape())
    }
}
