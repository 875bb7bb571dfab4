//! Matrix products by cuBLAS.

use std::ffi::{c_int, c_longlong, c_void};
use std::ptr;
use std::sync::PoisonError;

use cudarc::cublas::sys::{
    self, cublasComputeType_t::*, cublasOperation_t::*, cublasStatus_t, cudaDataType::*,
};
use polyad_core::{Constant, DType, Result, bail};

use super::Gpu;
use super::driver::Shared;
use super::libraries::library;

library! {
    Cublas, "cuBLAS", |major| unix: "libcublas.so.{}", windows: "cublas64_{}.dll";
    fn cublasCreate_v2(*mut sys::cublasHandle_t) -> cublasStatus_t;
    fn cublasSetMathMode(sys::cublasHandle_t, sys::cublasMath_t) -> cublasStatus_t;
    fn cublasGemmStridedBatchedEx(
        sys::cublasHandle_t, sys::cublasOperation_t, sys::cublasOperation_t, c_int, c_int, c_int,
        *const c_void,
        *const c_void, sys::cudaDataType, c_int, c_longlong,
        *const c_void, sys::cudaDataType, c_int, c_longlong,
        *const c_void,
        *mut c_void, sys::cudaDataType, c_int, c_longlong,
        c_int, sys::cublasComputeType_t, sys::cublasGemmAlgo_t,
    ) -> cublasStatus_t;
}

/// A stack of matrices whose rows are contiguous, or else whose columns are.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub first: *const u8,
    pub is_by_columns: bool,
    /// From one row to the next, or one column: no less than their length.
    pub leading: i32,
    /// From one matrix to the next.
    pub step: i64,
}

/// `c = a b`, `count` times. The result is by rows.
pub(crate) struct Gemm {
    pub dtype: DType,
    pub rows: i32,
    pub inner: i32,
    pub columns: i32,
    pub count: i32,
    pub matrices: [Matrix; 3],
}

fn check(name: &str, status: cublasStatus_t) -> Result<()> {
    match status {
        cublasStatus_t::CUBLAS_STATUS_SUCCESS => Ok(()),
        cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED => {
            bail!(Memory, "cuda", "the GPU has no memory left for cuBLAS"; "drop some arrays")
        }
        _ => bail!(Device, "cuda", "{name} failed with {status:?}"),
    }
}

/// For the current context and its default stream.
fn new_handle(cublas: &Cublas) -> Result<Shared<sys::cublasContext>> {
    let mut handle = ptr::null_mut();
    // SAFETY: the calls set up `handle`.
    unsafe {
        check("cublasCreate", (cublas.cublasCreate_v2)(&mut handle))?;
        // Otherwise partial sums of halves may be rounded to halves. TF32 is off by default.
        let mode = sys::cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
        check("cublasSetMathMode", (cublas.cublasSetMathMode)(handle, mode))?;
    }
    Ok(Shared(handle))
}

impl Gpu {
    /// Whether cuBLAS multiplies `dtype` on this GPU.
    pub(crate) fn has_gemm(&self, dtype: DType) -> bool {
        dtype.is_inexact() && (dtype != DType::BF16 || self.architecture >= 80)
    }

    /// # Safety
    /// The matrices are on this GPU and aligned to their item size, and the caller may write `c`.
    pub(crate) unsafe fn gemm(&self, gemm: &Gemm) -> Result<()> {
        let &Gemm { dtype, rows, inner, columns, count, matrices: [a, b, c] } = gemm;
        let (stored, computed, scale) = match dtype {
            DType::F16 => (CUDA_R_16F, CUBLAS_COMPUTE_32F, DType::F32),
            DType::BF16 => (CUDA_R_16BF, CUBLAS_COMPUTE_32F, DType::F32),
            DType::F32 => (CUDA_R_32F, CUBLAS_COMPUTE_32F, dtype),
            DType::F64 => (CUDA_R_64F, CUBLAS_COMPUTE_64F, dtype),
            DType::Complex64 => (CUDA_C_32F, CUBLAS_COMPUTE_32F, dtype),
            DType::Complex128 => (CUDA_C_64F, CUBLAS_COMPUTE_64F, dtype),
            _ => unreachable!("cuBLAS does not multiply {dtype}"),
        };
        // As wide integers, for the alignment of cuBLAS's complex types.
        let (mut one, zero) = (0_u128, 0_u128);
        let bytes = Constant::new("matmul", 1.into(), scale)?;
        bytemuck::bytes_of_mut(&mut one)[..scale.itemsize()].copy_from_slice(bytes.bytes());
        let form = |matrix: Matrix| if matrix.is_by_columns { CUBLAS_OP_T } else { CUBLAS_OP_N };

        let cublas = Cublas::get()?;
        let mut handle = self.blas.lock().unwrap_or_else(PoisonError::into_inner);
        if handle.is_none() {
            // cuBLAS allocates outside the pool.
            self.trim_pool()?;
        }
        self.context.with(|| {
            let handle = match &*handle {
                Some(handle) => handle.0,
                None => handle.insert(new_handle(cublas)?).0,
            };
            // cuBLAS reads by columns, so it sees each matrix transposed, and is asked for `b' a'`.
            // SAFETY: the caller's promise.
            #[rustfmt::skip]
            let status = unsafe {
                (cublas.cublasGemmStridedBatchedEx)(
                    handle, form(b), form(a), columns, rows, inner,
                    (&raw const one).cast(),
                    b.first.cast(), stored, b.leading, b.step,
                    a.first.cast(), stored, a.leading, a.step,
                    (&raw const zero).cast(),
                    c.first.cast_mut().cast(), stored, c.leading, c.step,
                    count, computed, sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
                )
            };
            check("cublasGemmStridedBatchedEx", status)
        })
    }
}
