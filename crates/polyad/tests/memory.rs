//! What operations allocate, seen by the global allocator.
//!
//! The counts are the whole process's, so these tests have a binary to themselves and take turns.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad::nn::{self, Convolution, Pooling};
use polyad::prelude::*;
use polyad::{ErrorKind, Result, Ufunc, View, ViewMut, Zip, linalg, memory};

const MIB: usize = 1 << 20;
/// Even as bytes, a copy of an operand would take more than the allowance.
const SIDE: usize = 1600;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(size: usize) {
    PEAK.fetch_max(LIVE.fetch_add(size, Relaxed) + size, Relaxed);
}

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, data: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(data, layout) }
    }
}

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What `work` gives, and the most that it held beyond what was held before. The pool starts empty,
/// so nothing can hide in a recycled block.
fn peak_of<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, usize)> {
    memory::trim();
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let result = work()?;
    Ok((result, PEAK.load(Relaxed) - before))
}

/// What the allocator sees of an array: the pool pads a block, with pages that are never touched.
fn footprint(array: &Array) -> Result<usize> {
    Ok(peak_of(|| Array::empty(array.shape(), array.dtype()))?.1)
}

fn layouts(dtype: DType) -> Result<[(&'static str, Array); 6]> {
    let wide = Array::ones(&[SIDE, 2 * SIDE], dtype)?;
    let square = Array::ones(&[SIDE, SIDE], dtype)?;
    let blocks = square.reshape(&[SIDE / 2, 2, SIDE])?.permute_dims(&[1, 2, 0])?;
    Ok([
        ("F", square.t()),
        ("stepped", wide.slice(s![.., ..;2])?),
        ("reversed", square.flip(..)?),
        ("broadcast", square.slice(s![0])?.broadcast_to(&[SIDE, SIDE])?),
        ("permuted", blocks),
        ("C", square),
    ])
}

/// Takes an array, and one in C order of the same shape and another dtype.
type Operation = (&'static str, fn(&Array, &Array) -> Result<Array>);

fn assert_frugal(operations: &[Operation]) -> Result<()> {
    let _turn = take_turn();
    for (dtype, threads) in [(DType::U8, 1), (DType::F16, 2), (DType::F32, 1), (DType::I64, 2)] {
        polyad::set_num_threads(threads);
        for (layout, array) in layouts(dtype)? {
            let other = Array::ones(array.shape(), DType::I16)?;
            for (name, operation) in operations {
                let (result, peak) = peak_of(|| operation(&array, &other))?;
                let extra = peak.saturating_sub(footprint(&result)?);
                assert!(extra <= threads * MIB, "{name} of {layout} {dtype} takes {extra} more");
            }
        }
    }
    Ok(())
}

#[test]
fn an_elementwise_operation_takes_its_result_and_1_mib_a_thread() -> Result<()> {
    assert_frugal(&[
        ("add", |a, b| a.add(b)),
        ("scale", |a, _| a.multiply(0.5)),
        ("less", |a, b| b.less(a)),
        ("exp", |a, _| a.exp()),
        ("pow", |a, b| a.pow(b)),
        ("clip", |a, b| a.clip(0, b)),
        ("select", |a, b| a.select(b, a)),
        ("astype", |a, _| a.astype(DType::Complex64)),
    ])
}

#[test]
fn a_reduction_takes_its_result_and_1_mib_a_thread() -> Result<()> {
    assert_frugal(&[
        ("sum", |a, _| a.sum(..)),
        ("sum in f64", |a, _| a.sum(over(0).dtype(DType::F64))),
        ("mean", |a, _| a.mean(-1)),
        ("var", |a, _| a.var(0)),
        ("nanstd", |a, _| a.nanstd(..)),
        ("argmax", |a, _| a.argmax(..)),
        ("nanargmin", |a, _| a.nanargmin(0)),
        ("any", |a, _| a.any(1)),
        ("cumulative_sum", |a, _| a.cumulative_sum(0)),
    ])
}

#[test]
fn a_convolution_or_pooling_takes_its_result_and_2_mib_a_thread() -> Result<()> {
    let _turn = take_turn();
    // Unfolded, one image would take 56 MiB for the smallest of these windows.
    let x = Array::ones(&[2, 16, 320, 320], DType::F32)?.flip(2)?;
    let layers = [
        ([32, 16, 3, 3], Convolution::new().padding(1)),
        ([12, 16, 40, 40], Convolution::new().stride(9)),
        ([128, 1, 3, 3], Convolution::new().groups(16).padding(1)),
        ([2, 16, 3, 3], Convolution::new().dilation(150)),
    ];
    for threads in [1, 2] {
        polyad::set_num_threads(threads);
        let mut peaks = vec![peak_of(|| nn::max_pool(&x, Pooling::new(3).stride(2).padding(1)))?];
        for (shape, how) in layers.clone() {
            let weights = Array::ones(&shape, DType::F32)?;
            peaks.push(peak_of(|| nn::conv(&x, &weights, how))?);
        }
        for (result, peak) in peaks {
            let extra = peak.saturating_sub(footprint(&result)?);
            assert!(extra <= threads * 2 * MIB, "{:?} takes {extra} more", result.shape());
        }
    }
    Ok(())
}

#[test]
fn a_write_in_place_takes_only_1_mib_a_thread() -> Result<()> {
    let _turn = take_turn();
    let mut target = Array::zeros(&[SIDE, SIDE], DType::F64)?;
    for (layout, source) in layouts(DType::I16)?.iter().filter(|(_, a)| a.ndim() == 2) {
        let ((), peak) = peak_of(|| target.as_mut()?.try_add_assign(source))?;
        assert!(peak <= polyad::num_threads() * MIB, "adding {layout} takes {peak}");
    }
    Ok(())
}

#[test]
fn a_file_is_never_in_memory_twice() -> Result<()> {
    let _turn = take_turn();
    let (folder, array) = (tempfile::tempdir()?, Array::ones(&[SIDE, SIDE], DType::F64)?);
    let path = folder.path().join("a.npy");
    let ((), peak) = peak_of(|| polyad::save(&path, &array.flip(1)?))?;
    assert!(peak < array.nbytes() * 2 / 3, "saving takes {peak}");
    let (loaded, peak) = peak_of(|| polyad::load(&path))?;
    assert!(peak <= footprint(&loaded)? + MIB, "loading takes {peak}");
    Ok(())
}

#[test]
fn the_limit_refuses_and_then_recovers() -> Result<()> {
    let _turn = take_turn();
    let array = Array::ones(&[MIB], DType::U8)?;
    memory::set_limit(Some(memory::stats().live_bytes + MIB));
    let (too_large, fitting) = (array.astype(DType::U16), array.copy());
    memory::set_limit(None);
    assert_eq!(too_large.map(drop).map_err(|error| error.kind()), Err(ErrorKind::Memory));
    assert!(fitting? == array);
    Ok(())
}

#[test]
fn a_scalar_is_counted_but_never_refused() {
    let _turn = take_turn();
    let before = polyad::memory::stats().live_bytes;
    polyad::memory::set_limit(Some(before));
    let (scalar, vector) = (Array::scalar(1.5), Array::from_slice(&[1.5], &[1]));
    polyad::memory::set_limit(None);
    assert!(vector.is_err());
    assert_eq!(polyad::memory::stats().live_bytes, before + scalar.nbytes());
}

/// The bytes copied when each row of a square becomes its sum with the row `lag` above, which a
/// slice reads. Each slice is kept for `lifetime` steps more, and must not see later writes.
fn copied_by_row_updates(
    side: usize,
    lag: usize,
    lifetime: usize,
    by_columns: bool,
) -> Result<usize> {
    let mut expected = vec![vec![1_i64; side]; side];
    let mut square = Array::ones(&[side, side], DType::I64)?;
    let key = |i: usize| if by_columns { s![.., i].to_vec() } else { s![i].to_vec() };
    let mut readers = VecDeque::new();
    let before = memory::stats().copied_bytes;
    for i in lag..side {
        let (reader, seen) = (square.slice(&key(i - lag))?, expected[i - lag].clone());
        square.slice_mut(&key(i))?.try_add_assign(&reader)?;
        expected[i].iter_mut().zip(&seen).for_each(|(own, other)| *own += other);
        readers.push_back((reader, seen));
        for (reader, seen) in readers.drain(..readers.len().saturating_sub(lifetime)) {
            assert_eq!(reader.to_vec::<i64>()?, seen, "the slice of step {i}");
        }
    }
    let copied = memory::stats().copied_bytes - before;
    let square = if by_columns { square.t() } else { square };
    assert_eq!(square.to_vec::<i64>()?, expected.concat());
    Ok(copied as usize)
}

#[test]
fn updating_a_row_from_another_copies_only_that_row() -> Result<()> {
    let _turn = take_turn();
    for (lag, lifetime, by_columns) in [(1, 0, false), (0, 0, false), (1, 0, true), (2, 3, false)] {
        for side in [200, 800] {
            let whole = side * side * size_of::<i64>();
            let copied = copied_by_row_updates(side, lag, lifetime, by_columns)?;
            // Each block that takes turns is copied once, and then gets each row once.
            let most = 2 * (lifetime + 2) * whole;
            assert!((whole..=most).contains(&copied), "{copied} bytes for an array of {whole}");
        }
    }
    Ok(())
}

#[test]
fn a_borrowed_slice_is_not_copied() -> Result<()> {
    let _turn = take_turn();
    let (values, mut out) = (vec![1.0_f32; SIDE * SIDE], vec![0.0_f32; SIDE * SIDE]);
    type Read = (&'static str, fn(&View<f32>) -> Result<Array>);
    let reads: [Read; 10] = [
        ("sum", |x| x.sum(..)),
        ("std", |x| x.t().std(0)),
        ("add", |x| Ok(x + &x.t())),
        ("exp", |x| x.slice(s![.., ..;2])?.exp()),
        ("product", |x| x.matmul(&*x.slice(s![0])?)),
        ("norm", |x| linalg::norm(x)),
        ("trace", |x| x.trace(0)),
        ("diff", |x| x.diff(1, 0)),
        ("einsum", |x| Array::einsum("ij->j", &[&**x])),
        ("zip", |x| Zip::from(x).and(&x.t()).par_map_collect(|a, b| a < b)),
    ];
    for (name, read) in reads {
        let (result, peak) = peak_of(|| read(&View::from_slice(&values, &[SIDE, SIDE])?))?;
        let extra = peak.saturating_sub(footprint(&result)?);
        assert!(extra <= 2 * MIB, "{name} takes {extra} more than its result");
    }
    let ((), peak) = peak_of(|| {
        let x = View::from_slice(&values, &[SIDE, SIDE])?;
        let mut y = ViewMut::from_slice(&mut out, &[SIDE, SIDE])?;
        linalg::gemm(1, &*x.slice(s![.., ..4])?, &*x.slice(s![..4])?, 0, y.as_mut())?;
        y += &x;
        Ufunc::Sqrt.call_into(&[(&x.slice(s![0])?).into()], &mut y.slice_mut(s![0])?.into())
    })?;
    assert!(peak <= 2 * MIB, "writing takes {peak}");
    assert_eq!((out[0], out[SIDE]), (1.0, 5.0));
    Ok(())
}

#[test]
fn a_view_that_must_be_copied_is_copied_once() -> Result<()> {
    let _turn = take_turn();
    let values = vec![1_u8; SIDE * SIDE];
    let (view, before) = (View::from_slice(&values, &[SIDE, SIDE])?, memory::stats().copied_bytes);
    (0..10).try_for_each(|_| view.flip(0).map(drop))?;
    assert_eq!(memory::stats().copied_bytes - before, values.len() as u64);
    Ok(())
}

#[test]
fn the_copy_of_a_column_is_as_large_as_the_column() -> Result<()> {
    let _turn = take_turn();
    let values = Vec::from_iter((0..SIDE * SIDE).map(|at| at as i64));
    let matrix = View::from_slice(&values, &[SIDE, SIDE])?;
    let (flipped, peak) = peak_of(|| matrix.slice(s![.., 3])?.broadcast_to(&[9, SIDE])?.flip(1))?;
    assert!(peak < MIB, "it takes {peak}");
    assert_eq!(flipped.get::<i64>(&[8, -2])?, SIDE as i64 + 3);
    Ok(())
}

#[test]
fn what_takes_views_on_its_way_does_not_copy_a_borrowed_slice() -> Result<()> {
    let _turn = take_turn();
    let values = Vec::from_iter((0..64).map(|at| if at % 9 == 0 { 9.0 } else { 1.0 }));
    type Read = (&'static str, fn(&View<f64>) -> Result<Array>);
    let reads: [Read; 11] = [
        ("sort", |x| x.sort(0)),
        ("solve", |x| linalg::solve(x, x)),
        ("inv", |x| linalg::inv(x)),
        ("lu", |x| Ok(linalg::lu(x)?.u)),
        ("qr", |x| linalg::qr_r(x)),
        ("svd", |x| linalg::svdvals(x)),
        ("eigvals", |x| linalg::eigvals(x)),
        ("cholesky", |x| linalg::cholesky(&**x)),
        ("eigvalsh", |x| linalg::eigvalsh(&**x)),
        ("fft", |x| polyad::fft::rfft(x, -1)),
        ("conv", |x| {
            let x = x.reshape(&[1, 1, 8, 8])?;
            nn::conv(&x, &x, Convolution::new())
        }),
    ];
    let mut copying = Vec::new();
    for (name, read) in reads {
        let before = memory::stats().copied_bytes;
        read(&View::from_slice(&values, &[8, 8])?)?;
        copying.extend((memory::stats().copied_bytes != before).then_some(name));
    }
    assert_eq!(copying, [""; 0]);
    Ok(())
}
