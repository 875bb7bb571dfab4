//! The library's routines for each element type, behind one interface on naive matrices.

use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use num_complex::Complex32;
use polyad_factor::{self as factor, Diagonal, Element, Error, Stack, Triangle, Vectors};
use polyad_runtime::set_num_threads;
use polyad_simd::{available_levels, cap_simd_level};

use crate::naive::{C, Mat};

pub type Each<T> = Result<Vec<T>, Error>;

/// Every stack that goes in holds at least one matrix.
pub trait Routines {
    fn round(&self, a: &Mat) -> Mat;
    fn lu(&self, a: &[Mat]) -> Each<(Vec<i64>, Mat, Mat)>;
    fn solve(&self, a: &[Mat], b: &[Mat], shape: Option<(Triangle, Diagonal)>) -> Each<Mat>;
    fn inv(&self, a: &[Mat]) -> Each<Mat>;
    /// The determinant, its sign and its logarithm.
    fn det(&self, a: &[Mat]) -> Each<(C, C, f64)>;
    fn cholesky(&self, a: &[Mat], triangle: Triangle) -> Each<Mat>;
    fn qr(&self, a: &[Mat], vectors: Vectors) -> Each<(Mat, Mat)>;
    fn svd(&self, a: &[Mat], vectors: Vectors) -> Each<(Mat, Vec<f64>, Mat)>;
    fn eigh(&self, a: &[Mat], triangle: Triangle, vectors: bool) -> Each<(Vec<f64>, Mat)>;
    fn eig(&self, a: &[Mat], vectors: bool) -> Each<(Vec<C>, Mat)>;
}

/// One element type, at one vector level and thread count.
pub struct Subject {
    name: String,
    pub run: &'static dyn Routines,
    pub epsilon: f64,
    pub is_complex: bool,
    /// A scale whose square is out of range.
    pub extreme: f64,
    /// Whether this is the widest level with two threads, where the slowest checks run.
    pub is_thorough: bool,
}

impl Subject {
    /// Asserts that `error` is at most a few rounding errors of `size` for each of `√n` terms.
    #[track_caller]
    pub fn assert_small(&self, what: &str, error: f64, size: f64, n: usize) {
        let allowed = 4.0 * (n as f64 + 4.0).sqrt();
        let found = error / self.epsilon / size;
        assert!(
            error == 0.0 || found <= allowed,
            "{self}, {what}: {found:.1} errors > {allowed:.1}"
        );
    }

    #[track_caller]
    pub fn assert_orthonormal(&self, what: &str, columns: &Mat) {
        let size = (columns.cols as f64).sqrt();
        self.assert_small(&format!("{what}, orthogonality"), columns.skew(), size, columns.rows);
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// Runs `check` for each type at each level, on one thread and on two.
pub fn for_each_subject(check: impl Fn(&Subject) -> Result<(), Error>) {
    /// The level and the thread count belong to the process.
    static SETTINGS: Mutex<()> = Mutex::new(());
    let _guard = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let types: [(_, &'static dyn Routines, _, _); 4] = [
        ("f32", &Typed::<f32>(PhantomData), true, false),
        ("f64", &Typed::<f64>(PhantomData), false, false),
        ("c32", &Typed::<Complex32>(PhantomData), true, true),
        ("c64", &Typed::<C>(PhantomData), false, true),
    ];
    for (level, threads) in available_levels().flat_map(|level| [(level, 1), (level, 2)]) {
        cap_simd_level(level);
        set_num_threads(threads);
        for (name, run, is_single, is_complex) in types {
            let name = format!("{name} at {level} on {threads} threads");
            let (epsilon, extreme) =
                if is_single { (f32::EPSILON.into(), 1e25) } else { (f64::EPSILON, 1e200) };
            let is_thorough = threads == 2 && Some(level) == available_levels().max();
            let subject = Subject { name, run, epsilon, is_complex, extreme, is_thorough };
            check(&subject).unwrap_or_else(|error| panic!("{subject}: {error}"));
        }
    }
}

trait Number: Copy {
    fn narrow(x: C) -> Self;
    fn widen(self) -> C;
}

macro_rules! numbers {
    ($($T:ty: $narrow:expr, $widen:expr;)+) => {$(
        impl Number for $T {
            fn narrow(x: C) -> Self {
                $narrow(x)
            }

            fn widen(self) -> C {
                $widen(self)
            }
        }
    )+};
}

numbers! {
    f32: |x: C| x.re as f32, |x| C::from(f64::from(x));
    f64: |x: C| x.re, C::from;
    Complex32: |x: C| Complex32::new(x.re as f32, x.im as f32),
        |x: Complex32| C::new(x.re.into(), x.im.into());
    C: C::from, C::from;
}

/// A stack in the library's form.
struct Packed<T> {
    data: Vec<T>,
    shape: [usize; 3],
}

impl<T: Number> Packed<T> {
    fn of(matrices: &[Mat]) -> Self {
        let data = matrices.iter().flat_map(|a| &a.data).map(|&x| T::narrow(x)).collect();
        Self { data, shape: [matrices.len(), matrices[0].rows, matrices[0].cols] }
    }

    /// An output, in which any element that is read or left unwritten will show.
    fn poisoned(count: usize, rows: usize, cols: usize) -> Self {
        let poison = T::narrow(C::new(f64::NAN, f64::NAN));
        Self { data: vec![poison; count * rows * cols], shape: [count, rows, cols] }
    }

    fn stack(&self) -> Stack<'_, T> {
        Stack::new(&self.data, self.shape[0], self.shape[1], self.shape[2])
    }

    fn matrix(&self, index: usize) -> Mat {
        let [_, rows, cols] = self.shape;
        Mat::from_fn(rows, cols, |i, j| self.data[(index * rows + i) * cols + j].widen())
    }

    fn reals(&self, index: usize) -> Vec<f64> {
        self.matrix(index).data.iter().map(|x| x.re).collect()
    }
}

fn shape(a: &[Mat]) -> (usize, usize, usize, usize) {
    (a.len(), a[0].rows, a[0].cols, a[0].rows.min(a[0].cols))
}

struct Typed<T>(PhantomData<T>);

impl<T: Number + Element<Real: Number, Complex: Number>> Routines for Typed<T> {
    fn round(&self, a: &Mat) -> Mat {
        a.map(|_, _, x| T::narrow(x).widen())
    }

    fn lu(&self, a: &[Mat]) -> Each<(Vec<i64>, Mat, Mat)> {
        let (count, m, n, k) = shape(a);
        let (mut l, mut u) = (Packed::poisoned(count, m, k), Packed::poisoned(count, k, n));
        let mut order = vec![-1; count * m];
        factor::lu::<T>(Packed::of(a).stack(), &mut order, &mut l.data, &mut u.data)?;
        Ok((0..count).map(|i| (order[i * m..][..m].to_vec(), l.matrix(i), u.matrix(i))).collect())
    }

    fn solve(&self, a: &[Mat], b: &[Mat], shape: Option<(Triangle, Diagonal)>) -> Each<Mat> {
        let count = a.len().max(b.len());
        let mut x = Packed::<T>::poisoned(count, b[0].rows, b[0].cols);
        let (a, b) = (Packed::of(a), Packed::of(b));
        match shape {
            None => factor::solve(a.stack(), b.stack(), &mut x.data)?,
            Some((triangle, diagonal)) => {
                factor::solve_triangular(a.stack(), triangle, diagonal, b.stack(), &mut x.data)?;
            }
        }
        Ok((0..count).map(|i| x.matrix(i)).collect())
    }

    fn inv(&self, a: &[Mat]) -> Each<Mat> {
        let mut x = Packed::<T>::poisoned(a.len(), a[0].rows, a[0].rows);
        factor::inv(Packed::of(a).stack(), &mut x.data)?;
        Ok((0..a.len()).map(|i| x.matrix(i)).collect())
    }

    fn det(&self, a: &[Mat]) -> Each<(C, C, f64)> {
        let [mut det, mut sign] = [(); 2].map(|()| Packed::<T>::poisoned(a.len(), 1, 1));
        let mut log = Packed::poisoned(a.len(), 1, 1);
        factor::det(Packed::of(a).stack(), &mut det.data)?;
        factor::slogdet(Packed::of(a).stack(), &mut sign.data, &mut log.data)?;
        Ok((0..a.len())
            .map(|i| (det.data[i].widen(), sign.data[i].widen(), log.reals(i)[0]))
            .collect())
    }

    fn cholesky(&self, a: &[Mat], triangle: Triangle) -> Each<Mat> {
        let mut x = Packed::<T>::poisoned(a.len(), a[0].rows, a[0].rows);
        factor::cholesky(Packed::of(a).stack(), triangle, &mut x.data)?;
        Ok((0..a.len()).map(|i| x.matrix(i)).collect())
    }

    fn qr(&self, a: &[Mat], vectors: Vectors) -> Each<(Mat, Mat)> {
        let (count, m, n, k) = shape(a);
        let mut q = Packed::poisoned(count, m, vectors.count(k, m));
        let mut r = Packed::poisoned(count, vectors.count(k, m).max(k), n);
        factor::qr::<T>(Packed::of(a).stack(), vectors, &mut q.data, &mut r.data)?;
        Ok((0..count).map(|i| (q.matrix(i), r.matrix(i))).collect())
    }

    fn svd(&self, a: &[Mat], vectors: Vectors) -> Each<(Mat, Vec<f64>, Mat)> {
        let (count, m, n, k) = shape(a);
        let (mut u, mut s) =
            (Packed::poisoned(count, m, vectors.count(k, m)), Packed::poisoned(count, k, 1));
        let mut vh = Packed::poisoned(count, vectors.count(k, n), n);
        factor::svd::<T>(Packed::of(a).stack(), vectors, &mut u.data, &mut s.data, &mut vh.data)?;
        Ok((0..count).map(|i| (u.matrix(i), s.reals(i), vh.matrix(i))).collect())
    }

    fn eigh(&self, a: &[Mat], triangle: Triangle, vectors: bool) -> Each<(Vec<f64>, Mat)> {
        let (count, n, ..) = shape(a);
        let (mut w, mut v) = (Packed::poisoned(count, n, 1), Packed::poisoned(count, n, n));
        let wanted = vectors.then_some(&mut v.data[..]);
        factor::eigh::<T>(Packed::of(a).stack(), triangle, &mut w.data, wanted)?;
        Ok((0..count).map(|i| (w.reals(i), v.matrix(i))).collect())
    }

    fn eig(&self, a: &[Mat], vectors: bool) -> Each<(Vec<C>, Mat)> {
        let (count, n, ..) = shape(a);
        let (mut w, mut v) = (Packed::poisoned(count, n, 1), Packed::poisoned(count, n, n));
        factor::eig::<T>(Packed::of(a).stack(), &mut w.data, vectors.then_some(&mut v.data[..]))?;
        Ok((0..count).map(|i| (w.matrix(i).data, v.matrix(i))).collect())
    }
}
