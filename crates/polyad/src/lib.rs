//! N-dimensional arrays with NumPy's answers, faster.
//!
//! [`Array`] is one type for every dtype and rank. Its methods have the names of the Array API
//! standard, and broadcast and promote as NumPy 2 does. They return a [`Result`] whose error names
//! the operation, the values and the fix; operators panic with the same message.
//!
//! ```
//! use polyad::prelude::*;
//!
//! let x = array![[1.0_f32, 10.0], [3.0, 30.0]];
//! let centred = &x - x.mean(0)?;
//! let covariance = centred.t().matmul(&centred)? / 2;
//! assert_eq!(covariance, array![[1.0, 10.0], [10.0, 100.0]]);
//! assert_eq!(x.slice(s![..;-1, 0])?.to_vec::<f32>()?, [3.0, 1.0]);
//! # Ok::<(), polyad::Error>(())
//! ```

#![forbid(unsafe_code)]

mod config;
#[cfg(doctest)]
mod manual;
#[cfg(feature = "compiler")]
pub mod tree;

#[cfg(feature = "fft")]
pub use polyad_array::fft;
#[cfg(feature = "nn")]
pub use polyad_array::nn;
#[cfg(feature = "polynomial")]
pub use polyad_array::polynomial;
#[cfg(feature = "signal")]
pub use polyad_array::signal;
pub use polyad_array::{
    Accumulation, Array, ArrayMut, Axes, BinRule, Bins, BitOrder, Block, Covariance,
    ElementFormatter, Estimator, Extrapolation, FloatErrors, FloatFormat, FloatMode, GridIndexing,
    Histogram, Index, IndexMode, Iter, IterMut, JointHistogram, Lookup, Nested, Operand, PadMode,
    Padding, PrintOptions, Producer, Profile, QuantileMethod, Reduction, Replacements, Selector,
    Side, Sign, Size, Slice, Sorting, Span, Spec, SubArrays, TextStyle, Timing, Tolerance,
    TrailingZeros, Trim, Ufunc, Unique, Uniqueness, View, ViewMut, Zip, array, devices, keep, over,
    print_options, profile, s, set_print_options,
};
pub use polyad_array::{emath, linalg};
pub use polyad_core::layout::{Indices, LoopPlan, MAX_RANK, Offsets};
pub use polyad_core::{
    Complex, DType, Device, Element, Error, ErrorKind, FloatInfo, Integer, Kind, Layout, Order,
    Result, Scalar, bf16, f16,
};
#[cfg(feature = "graphs")]
pub use polyad_graph::Graph;
#[cfg(feature = "files")]
pub use polyad_io::{
    SaveTextOptions, Table, TextOptions, codecs, load, load_from, load_named, load_sparse, loadtxt,
    loadtxt_from, save, save_to, savetxt, savetxt_to,
};
pub use polyad_runtime::{MAX_THREADS, num_threads, set_num_threads};
pub use polyad_simd::{SimdLevel, cap_simd_level, simd_level};

#[cfg(feature = "compiler")]
pub use polyad_trace::{
    Mapping, Pullback, Scanning, TensorArray, Tree, Visitor, checkpoint, cond, custom_vjp, eagerly,
    explain, explain_kernels, grad, hessian, impl_tree, jacobian, jacobians, jacobians_with_aux,
    jit, jvp, jvp_with_aux, scan, scan_with, set_machine_code, stop_gradient, value_and_grad,
    value_and_grad_with_aux, vjp, vjp_with_aux, vmap, vmap_with, while_loop,
};

pub use config::{Config, config};

/// The file formats, and the options that [`load`] and [`save`] leave at their defaults.
#[cfg(feature = "files")]
pub mod files {
    pub use polyad_io::{
        AnyArray, Contents, Format, LoadOptions, NamedArrays, SaveOptions, load_mapped,
    };
    pub use polyad_io::{Converter, Delimiter, LiteralOptions, LiteralTable, Unreadable};
    pub use polyad_io::{fromstring, genfromtxt, genfromtxt_from};
}

/// What goes into a [`Graph`] and what comes out.
#[cfg(feature = "graphs")]
pub mod graph {
    pub use polyad_graph::{Port, Value, Values, named};
}

/// How much memory arrays hold, and how to bound it.
pub mod memory {
    pub use polyad_core::memory::{Stats, Workspace, limit, set_limit, stats, trim, workspace};
}

/// Optimisers, in optax's convention: each turns gradients into updates, and keeps its state apart.
#[cfg(feature = "compiler")]
pub mod optim {
    pub use polyad_trace::optim::*;
}

/// Random numbers. For the same seed they are those of NumPy 2.4's `default_rng` or
/// `RandomState`, at any thread count. They are not fit for cryptography.
///
/// ```
/// use polyad::prelude::*;
/// use polyad::random::default_rng;
///
/// let mut rng = default_rng(42);
/// assert_eq!(rng.integers(0, 10, &[4], DType::I64)?, array![0, 7, 6, 4]);
///
/// // A parameter is a number, or an array that broadcasts to the shape.
/// let heights = rng.normal(array![165.0, 178.0], 7.0, &[10_000, 2])?;
/// assert_eq!(heights.mean(0)?.round()?, array![165.0, 178.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[cfg(feature = "random")]
pub mod random {
    pub use polyad_array::random::*;
    #[cfg(feature = "compiler")]
    pub use polyad_trace::SharedGenerator;
}

/// Arrays that store only some of their elements.
#[cfg(feature = "sparse")]
pub mod sparse {
    pub use polyad_sparse::{Format, Partner, SparseArray, Triangular};

    /// Solving sparse systems, and finding a few eigenvalues or singular values.
    #[cfg(feature = "solvers")]
    pub mod linalg {
        #[cfg(feature = "direct-solvers")]
        pub use polyad_solve::{Factorization, SparseLu, cholesky, splu, spsolve};
        pub use polyad_solve::{
            Iteration, LeastSquares, LinearOperator, Lsqr, Solution, Spectrum, Stop, Which,
            bicgstab, cg, eigsh, gmres, lsqr, minres, svds,
        };
    }
}

/// The names that nearly every program needs.
pub mod prelude {
    pub use crate::Index::NewAxis;
    pub use crate::{Array, DType, Order, array, keep, over, s};
}
