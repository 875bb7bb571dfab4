//! The primitives with several results.

use smallvec::SmallVec;

use crate::layout::broadcast_shapes;
use crate::{DType, Layout, Operand, Order, PerAxis, Result, Tuple, bail};

/// A factorisation of each matrix in the last two axes, or a solution through one.
///
/// The operands share one dtype: `F32`, `F64` or a complex one. Shapes below are those for one
/// `(m, n)` matrix, with `k = min(m, n)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Factor {
    /// `order (m)`, `l (m, k)` and `u (k, n)`, where row `i` of `l u` is row `order[i]` of `a`.
    Lu,
    /// `x` with `a x = b`. Each operand has the whole stack's matrices, or else just one.
    Solve,
    /// As `Solve`, for the triangular matrix in one half of `a`.
    SolveTriangular { upper: bool, unit_diagonal: bool },
    /// The inverse.
    Inverse,
    /// The determinant.
    Determinant,
    /// The determinant's sign, and the logarithm of its magnitude.
    LogDeterminant,
    /// The Cholesky factor that lies in the half that was read.
    Cholesky { upper: bool },
    /// `q` if a basis is asked for, and `r`.
    Qr(Option<Basis>),
    /// The singular values, and also `u` and `vh` if a basis is asked for.
    Svd(Option<Basis>),
    /// The eigenvalues of the Hermitian matrix that one half of `a` gives, and perhaps its vectors.
    Eigh { upper: bool, vectors: bool },
    /// The eigenvalues of a general matrix, and perhaps its vectors.
    Eig { vectors: bool },
}

/// How many orthonormal vectors to find for an `(m, n)` matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// `min(m, n)`, which are enough to rebuild the matrix.
    #[doc(alias = "reduced", alias = "economic")]
    Thin,
    /// Enough to span the whole space, so that they form a square matrix.
    #[doc(alias = "complete", alias = "full_matrices")]
    Full,
}

impl Factor {
    /// Each result's dtype and layout, in C order. Fails if `operands` do not fit.
    ///
    /// # Panics
    /// If the primitive does not take such operands at all.
    pub fn results(
        self,
        operation: &'static str,
        operands: &[Operand],
    ) -> Result<SmallVec<[(DType, Layout); 3]>> {
        let (stack, [m, n]) = matrices(operation, &operands[0])?;
        if m != n && !matches!(self, Self::Lu | Self::Qr(_) | Self::Svd(_)) {
            bail!(
                LinAlg, operation, "shape {} holds no square matrix", Tuple(operands[0].shape());
                "make the last two axes equal, or use `lstsq`, `pinv` or `svd`"
            );
        }
        let (dtype, k) = (operands[0].dtype(), m.min(n));
        let (real, complex) = (dtype.to_real(), dtype.promote(DType::Complex64));
        let count = |basis, len| if basis == Basis::Full { len } else { k };
        let stacked = |stack: &[usize], results: &[(DType, &[usize])]| {
            let result = |&(dtype, each): &(DType, &[usize])| {
                let shape: PerAxis<_> = stack.iter().chain(each).copied().collect();
                let layout = Layout::contiguous(&shape, Order::C);
                Ok((dtype, layout.map_err(|error| error.during(operation))?))
            };
            results.iter().map(result).collect()
        };
        let each = |results: &[(DType, &[usize])]| stacked(stack, results);
        match (self, operands) {
            (Self::Lu, [_]) => each(&[(DType::I64, &[m]), (dtype, &[m, k]), (dtype, &[k, n])]),
            (Self::Solve | Self::SolveTriangular { .. }, [_, b]) if b.dtype() == dtype => {
                let (b_stack, [rows, columns]) = matrices(operation, b)?;
                let whole = broadcast_shapes(operation, [stack, b_stack].into_iter())?;
                let size = |stack: &[usize]| stack.iter().product::<usize>();
                let fits = |stack| [1, size(&whole)].contains(&size(stack));
                assert!(rows == n && fits(stack) && fits(b_stack), "systems are checked first");
                stacked(&whole, &[(dtype, &[n, columns])])
            }
            (Self::Inverse | Self::Cholesky { .. }, [_]) => each(&[(dtype, &[n, n])]),
            (Self::Determinant, [_]) => each(&[(dtype, &[])]),
            (Self::LogDeterminant, [_]) => each(&[(dtype, &[]), (real, &[])]),
            (Self::Qr(None), [_]) => each(&[(dtype, &[k, n])]),
            (Self::Qr(Some(basis)), [_]) => {
                each(&[(dtype, &[m, count(basis, m)]), (dtype, &[count(basis, m), n])])
            }
            (Self::Svd(None) | Self::Eigh { vectors: false, .. }, [_]) => each(&[(real, &[k])]),
            (Self::Svd(Some(basis)), [_]) => each(&[
                (real, &[k]),
                (dtype, &[m, count(basis, m)]),
                (dtype, &[count(basis, n), n]),
            ]),
            (Self::Eigh { vectors: true, .. }, [_]) => each(&[(real, &[n]), (dtype, &[n, n])]),
            (Self::Eig { vectors: false }, [_]) => each(&[(complex, &[n])]),
            (Self::Eig { vectors: true }, [_]) => each(&[(complex, &[n]), (complex, &[n, n])]),
            _ => panic!("{self:?} gives no results from {operands:?}"),
        }
    }
}

/// The shape of a stack, and that of each matrix in it.
fn matrices<'a>(operation: &'static str, x: &Operand<'a>) -> Result<(&'a [usize], [usize; 2])> {
    let Some((stack, &matrix)) = x.shape().split_last_chunk() else {
        bail!(
            LinAlg, operation, "shape {} holds no matrix", Tuple(x.shape());
            "give it at least two axes"
        );
    };
    Ok((stack, matrix))
}
