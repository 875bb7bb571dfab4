//! The singular value decomposition.

use polyad_linalg::Number;

use super::{divide, embed, sorted};
use crate::base::{Matrix, Real, Rows, RowsMut, Scalar, transfer};
use crate::error::Outcome;
use crate::orthogonal::bidiagonal::Bidiagonal;
use crate::orthogonal::qr::lq;

/// Writes the singular values in descending order, and as much of `U` and `Vᴴ` as there is room
/// for.
pub fn svd<T: Scalar>(
    a: Rows<T>,
    values: &mut [T::Real],
    vectors: Option<(RowsMut<T>, RowsMut<T>)>,
) -> Outcome {
    let is_wide = a.height() < a.width();
    let (short, long) = (values.len(), a.height().max(a.width()));
    let mut scale = T::Real::ONE;
    let mut fill = |mut x: RowsMut<T>| {
        if is_wide {
            transfer::copy(x.reborrow(), a)
        } else {
            transfer::adjoint(x.reborrow(), a)
        }
        transfer::normalise(x).map(|factor| scale = factor)
    };
    // Well away from square, it is quicker to reduce to a triangle first (Chan, 1982).
    let mut outer = None;
    let Bidiagonal { mut diagonal, mut off_diagonal, mut left, mut right } = if 3 * long > 5 * short
    {
        Bidiagonal::new(short, short, &mut |triangle| {
            let mut x = Matrix::new(short, long)?;
            fill(x.view_mut())?;
            lq(x, triangle).map(|reflectors| outer = Some(reflectors))
        })?
    } else {
        Bidiagonal::new(short, long, &mut fill)?
    };

    // The band is lower bidiagonal, so it is solved as its transpose, with the two sides exchanged.
    let bases = match vectors {
        Some(_) => Some(divide::singular_vectors(&mut diagonal, &mut off_diagonal)?),
        None => divide::singular_values(&mut diagonal, &mut off_diagonal).map(|()| None)?,
    };
    let order = sorted(&diagonal, |value| -value.abs())?;
    for (value, &index) in values.iter_mut().zip(order.iter()) {
        // A zero may have kept its sign.
        *value = Real::narrow(diagonal[index].abs() / scale.widen());
    }
    let (Some((u, vh)), Some([long_basis, short_basis])) = (vectors, bases) else { return Ok(()) };

    let mut u_adjoint = Matrix::new(u.width(), u.height())?;
    let (mut short_rows, mut long_rows) =
        if is_wide { (u_adjoint.view_mut(), vh) } else { (vh, u_adjoint.view_mut()) };
    embed(short_rows.reborrow(), short_basis.view(), &order);
    left.restore(short_rows)?;
    embed(long_rows.reborrow(), long_basis.view(), &order);
    right.restore(long_rows.block(..right.len().min(long_rows.height()), ..right.len()))?;
    if let Some(mut outer) = outer {
        outer.restore(long_rows)?;
    }
    transfer::adjoint(u, u_adjoint.view());
    Ok(())
}
