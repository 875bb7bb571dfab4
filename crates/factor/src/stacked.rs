//! Each routine over a whole stack: the checks, the empty cases and the choice of a method.

use crate::base::batch::{cycles, each_matrix, parallel_if_large};
use crate::base::stack::{Diagonal, Stack, Triangle, Vectors, assert_holds};
use crate::base::{RowsMut, Scalar, transfer};
use crate::direct::determinant::Determinant;
use crate::direct::lu::Lu;
use crate::direct::solve::Solver;
use crate::direct::{self, triangular};
use crate::error::Result;
use crate::general::{self, Double};
use crate::{orthogonal, small, spectral};

pub fn lu<T: Scalar>(a: Stack<T>, order: &mut [i64], lower: &mut [T], upper: &mut [T]) -> Result {
    let (Stack { count, rows: m, cols: n, .. }, k) = (a, a.rows.min(a.cols));
    assert_holds(order, [count, m, 1]);
    assert_holds(lower, [count, m, k]);
    assert_holds(upper, [count, k, n]);
    if order.is_empty() {
        return Ok(());
    }
    each_matrix(count, cycles::<T>(m, n, 1), (order, (lower, upper)), &|index, outputs| {
        let (lu, (order, (lower, upper))) = (Lu::new(a.matrix(index))?, outputs);
        order.iter_mut().zip(&*lu.row_order()?).for_each(|(to, &row)| *to = row as i64);
        lu.unpack(RowsMut::packed(lower, m, k), RowsMut::packed(upper, k, n));
        Ok(())
    })
}

pub fn solve<T: Scalar>(a: Stack<T>, b: Stack<T>, x: &mut [T]) -> Result {
    let (count, n, cols) = (a.systems(&b, x), b.rows, b.cols);
    if count == 0 || n == 0 {
        return Ok(());
    }
    if small::suits::<T>(count, n, cols) {
        return small::solve(count, a, Some(b), x);
    }
    let shared = (a.count == 1).then(|| Solver::new(a.matrix(0)));
    let shared = shared.transpose().map_err(|fault| fault.at(0))?;
    let factoring = if shared.is_some() { 0 } else { cycles::<T>(n, n, 1) };
    each_matrix(count, factoring + n * n * cols.max(8) / 4, x, &|index, x| {
        let (b, x) = (b.matrix(index), RowsMut::packed(x, n, cols));
        match &shared {
            Some(solver) => solver.solve(b, x),
            None => Solver::new(a.matrix(index))?.solve(b, x),
        }
    })
}

pub fn inv<T: Scalar>(a: Stack<T>, inverse: &mut [T]) -> Result {
    let (count, n) = (a.count, a.side());
    assert_holds(inverse, [count, n, n]);
    if inverse.is_empty() {
        return Ok(());
    }
    if small::suits::<T>(count, n, n) {
        return small::solve(count, a, None, inverse);
    }
    each_matrix(count, cycles::<T>(n, n, 2), inverse, &|index, inverse| {
        Solver::new(a.matrix(index))?.invert(RowsMut::packed(inverse, n, n))
    })
}

pub fn solve_triangular<T: Scalar>(
    t: Stack<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    b: Stack<T>,
    x: &mut [T],
) -> Result {
    let (count, n, cols) = (t.systems(&b, x), b.rows, b.cols);
    if count == 0 || n == 0 {
        return Ok(());
    }
    if small::suits::<T>(count, n, cols) {
        return small::solve_triangular(count, (t, triangle, diagonal), b, x);
    }
    each_matrix(count, n * n * cols.max(8) / 8, x, &|index, x| {
        let (t, mut x) = (t.matrix(index), RowsMut::packed(x, n, cols));
        if diagonal == Diagonal::Stored {
            triangular::check_diagonal(t)?;
        }
        transfer::copy(x.reborrow(), b.matrix(index));
        triangular::solve(t, triangle, diagonal, x)
    })
}

/// Finds the determinants if there are no `logs`, or else their signs and logarithms.
pub fn det<T: Scalar>(a: Stack<T>, values: &mut [T], logs: Option<&mut [T::Real]>) -> Result {
    let (count, n) = (a.count, a.side());
    assert_holds(values, [count, 1, 1]);
    logs.iter().for_each(|logs| assert_holds(logs, [count, 1, 1]));
    if count == 0 {
        return Ok(());
    }
    let outputs = (values, logs.unwrap_or_default());
    let emit =
        |found: Determinant, (values, logs): &mut (&mut [T], &mut [T::Real]), at: usize| match logs
            .get_mut(at)
        {
            Some(log) => (values[at], *log) = found.sign_and_log(),
            None => values[at] = found.value(),
        };
    if small::suits::<T>(count, n, 0) {
        return small::determinants(a, outputs, emit);
    }
    each_matrix(count, cycles::<T>(n, n, 1), outputs, &|index, mut outputs| {
        emit(Determinant::from_lu(&Lu::new(a.matrix(index))?), &mut outputs, 0);
        Ok(())
    })
}

pub fn cholesky<T: Scalar>(a: Stack<T>, triangle: Triangle, factor: &mut [T]) -> Result {
    let (count, n) = (a.count, a.side());
    assert_holds(factor, [count, n, n]);
    if factor.is_empty() {
        return Ok(());
    }
    if small::suits::<T>(count, n, 0) {
        return small::cholesky(a, triangle, factor);
    }
    each_matrix(count, cycles::<T>(n, n, 1) / 2, factor, &|index, factor| {
        let (a, factor) = (a.matrix(index), RowsMut::packed(factor, n, n));
        parallel_if_large::<T, _>((n, n), 1, || direct::cholesky::cholesky(a, triangle, factor))
    })
}

pub fn qr<T: Scalar>(a: Stack<T>, vectors: Vectors, q: &mut [T], r: &mut [T]) -> Result {
    let (Stack { count, rows: m, cols: n, .. }, k) = (a, a.rows.min(a.cols));
    let q_cols = vectors.count(k, m);
    assert_holds(q, [count, m, q_cols]);
    assert_holds(r, [count, q_cols.max(k), n]);
    if a.data.is_empty() {
        fill_identities(q, m);
        return Ok(());
    }
    each_matrix(count, cycles::<T>(m, n.max(q_cols), 3), (q, r), &|index, (q, r)| {
        let (q, r) = (RowsMut::packed(q, m, q_cols), RowsMut::packed(r, q_cols.max(k), n));
        parallel_if_large::<T, _>((m, n.max(q_cols)), 3, || {
            orthogonal::qr::qr(a.matrix(index), q, r)
        })
    })
}

pub fn svd<T: Scalar>(
    a: Stack<T>,
    vectors: Vectors,
    u: &mut [T],
    values: &mut [T::Real],
    vh: &mut [T],
) -> Result {
    let (Stack { count, rows: m, cols: n, .. }, k) = (a, a.rows.min(a.cols));
    let (u_cols, vh_rows) = (vectors.count(k, m), vectors.count(k, n));
    assert_holds(u, [count, m, u_cols]);
    assert_holds(values, [count, k, 1]);
    assert_holds(vh, [count, vh_rows, n]);
    if a.data.is_empty() {
        fill_identities(u, m);
        fill_identities(vh, n);
        return Ok(());
    }
    each_matrix(count, cycles::<T>(m, n, 12), (values, (u, vh)), &|index, (values, (u, vh))| {
        let sides = (RowsMut::packed(u, m, u_cols), RowsMut::packed(vh, vh_rows, n));
        spectral::svd::svd(a.matrix(index), values, (vectors != Vectors::None).then_some(sides))
    })
}

pub fn eigh<T: Scalar>(
    a: Stack<T>,
    triangle: Triangle,
    values: &mut [T::Real],
    vectors: Option<&mut [T]>,
) -> Result {
    let (n, vectors) = (a.side(), checked_eigenvectors(a, values, vectors));
    if values.is_empty() {
        return Ok(());
    }
    each_matrix(a.count, cycles::<T>(n, n, 6), (values, vectors), &|index, (values, vectors)| {
        spectral::eigh::eigh(a.matrix(index), triangle, values, square_if_wanted(vectors, n))
    })
}

/// `D` is `T` in double precision, and `C` is `T` made complex.
pub fn eig<T: Scalar, D: Double, C: Scalar>(
    a: Stack<T>,
    values: &mut [C],
    vectors: Option<&mut [C]>,
) -> Result {
    let (n, vectors) = (a.side(), checked_eigenvectors(a, values, vectors));
    if values.is_empty() {
        return Ok(());
    }
    each_matrix(a.count, cycles::<D>(n, n, 30), (values, vectors), &|index, (values, vectors)| {
        general::eig::<T, D, C>(a.matrix(index), values, square_if_wanted(vectors, n))
    })
}

/// Checks the outputs of an eigenproblem, and returns the vectors' output, empty if unwanted.
fn checked_eigenvectors<'a, T, V, C>(
    a: Stack<T>,
    values: &[V],
    vectors: Option<&'a mut [C]>,
) -> &'a mut [C] {
    assert_holds(values, [a.count, a.rows, 1]);
    vectors.inspect(|vectors| assert_holds(vectors, [a.count, a.rows, a.rows])).unwrap_or_default()
}

fn square_if_wanted<T>(room: &mut [T], n: usize) -> Option<RowsMut<'_, T>> {
    (!room.is_empty()).then(|| RowsMut::packed(room, n, n))
}

/// Writes identity matrices, which are the full bases for an input with no elements.
fn fill_identities<T: Scalar>(matrices: &mut [T], n: usize) {
    if !matrices.is_empty() {
        matrices
            .chunks_exact_mut(n * n)
            .for_each(|room| RowsMut::packed(room, n, n).fill_identity());
    }
}
