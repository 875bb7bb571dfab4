//! Between arrays and Rust values, and between dtypes and memory orders.

use std::borrow::Cow;

use polyad_core::layout::resolve_index;
use polyad_core::primitive::Primitive;
use polyad_core::{
    Constant, DType, Dense, Element, Integer, Layout, Order, PerAxis, Result, Scalar, Tuple, bail,
    error, with_number,
};

use crate::apply::{apply, apply_on, check_cast};
use crate::{Array, Index};

pub(crate) fn layout_for(operation: &'static str, count: usize, shape: &[usize]) -> Result<Layout> {
    let layout = Layout::contiguous(shape, Order::C).map_err(|error| error.during(operation))?;
    if layout.size() != count {
        bail!(
            Shape,
            operation,
            "shape {} needs {} values, but there are {count}",
            Tuple(shape),
            layout.size()
        );
    }
    Ok(layout)
}

impl Array {
    /// An array of `shape` that takes over `values`, in C order, without copying them.
    ///
    /// # Errors
    /// If the shape does not have as many elements as there are values.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = Array::from_vec(vec![1_u8, 2, 3, 4, 5, 6], &[2, 3])?;
    /// assert_eq!(x.get::<u8>(&[1, -1])?, 6);
    /// assert_eq!(x.t().to_vec::<u8>()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "create", alias = "createBuffer", alias = "trueVector")]
    pub fn from_vec<T: Element>(values: Vec<T>, shape: &[usize]) -> Result<Array> {
        let layout = layout_for("from_vec", values.len(), shape)?;
        Dense::from_vec(values, layout).map(Array::over)
    }

    /// An array of `shape` with a copy of `values`, in C order.
    pub fn from_slice<T: Element>(values: &[T], shape: &[usize]) -> Result<Array> {
        Self::from_bytes(bytemuck::cast_slice(values), T::DTYPE, shape)
            .map_err(|error| error.during("from_slice"))
    }

    /// An `I64` vector of positions or lengths, which may be `usize`. One that is too large saturates.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let words = ["a", "list"];
    /// assert_eq!(Array::from_integers(words.map(str::len)), array![1, 4]);
    /// ```
    pub fn from_integers(values: impl IntoIterator<Item = impl Integer>) -> Array {
        values.into_iter().map(|value| value.to_isize() as i64).collect()
    }

    /// An array of `shape` with a copy of `bytes`, read as `dtype` in this machine's byte order.
    #[doc(alias = "frombuffer")]
    pub fn from_bytes(bytes: &[u8], dtype: DType, shape: &[usize]) -> Result<Array> {
        if !bytes.len().is_multiple_of(dtype.itemsize()) {
            bail!(
                Value,
                "from_bytes",
                "{} bytes are not a whole number of {dtype} values",
                bytes.len()
            );
        }
        let layout = layout_for("from_bytes", bytes.len() / dtype.itemsize(), shape)?;
        Self::with_bytes("from_bytes", dtype, layout, |memory| {
            memory.copy_from_slice(bytes);
            Ok(())
        })
    }

    /// A new array of a packed `layout`, whose memory `fill` overwrites.
    pub(crate) fn with_bytes(
        operation: &'static str,
        dtype: DType,
        layout: Layout,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        let mut dense =
            Dense::initialised(dtype, layout, false).map_err(|error| error.during(operation))?;
        fill(dense.target().expect("new memory is exclusive").into_bytes().0)?;
        Ok(Array::over(dense))
    }

    /// A 0-d array of the value's own dtype. The memory limit never refuses one.
    #[doc(alias = "trueScalar")]
    #[inline]
    pub fn scalar<T: Element>(value: T) -> Array {
        Array::over(Dense::scalar(&Constant::of::<T::Stored>(bytemuck::cast(value))))
    }

    /// A copy of the elements, in C order.
    ///
    /// # Errors
    /// If `T` cannot hold every value of the array's dtype; convert with [`astype`](Self::astype)
    /// first.
    #[doc(alias = "tolist", alias = "toArray", alias = "to_list", alias = "toFloat64Array")]
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if self.dtype() != T::DTYPE {
            return self.widened("to_vec", T::DTYPE)?.to_vec();
        }
        let mut values = Vec::new();
        values
            .try_reserve_exact(self.size())
            .map_err(|_| error!(Memory, "to_vec", "the system refused {} bytes", self.nbytes()))?;
        // A clone would copy a borrowed array.
        let is_packed = self.is_dynamic() || self.is_contiguous(Order::C);
        let packed = if is_packed { self } else { &self.contiguous(Order::C)? };
        let packed = packed.fetched("to_vec")?;
        let elements = &stored::<T::Stored>(&packed)[packed.layout().span()];
        values.extend(elements.iter().copied().map(T::from_stored));
        Ok(values)
    }

    /// The memory, if the elements are contiguous in C order, on the CPU and not traced.
    #[doc(alias = "data", alias = "tobytes")]
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        let (span, itemsize) = (self.layout().span(), self.dtype().itemsize());
        let bytes = self
            .dense()
            .filter(|dense| dense.device().is_cpu() && self.is_contiguous(Order::C))?
            .bytes();
        Some(&bytes[span.start * itemsize..span.end * itemsize])
    }

    /// The element at `index`; negative entries count from the end.
    ///
    /// # Errors
    /// If `T` cannot hold every value of the array's dtype, or `index` does not have one entry in
    /// range for each axis.
    #[doc(alias = "getDouble", alias = "at")]
    pub fn get<T: Element>(&self, index: &[impl Integer]) -> Result<T> {
        if index.len() != self.ndim() {
            bail!(Index, "get", "{} indices given for shape {}", index.len(), Tuple(self.shape()); "give one for each axis");
        }
        let resolve = |axis: usize| {
            resolve_index("get", index[axis].to_isize() as i128, axis, self.shape()[axis])
        };
        let index: PerAxis<_> = (0..self.ndim()).map(resolve).collect::<Result<_>>()?;
        if !self.device().is_cpu() || self.dtype() != T::DTYPE {
            let element = self.slice(&PerAxis::from_iter(index.into_iter().map(Index::from)))?;
            return element.item().map_err(|error| error.during("get"));
        }
        let dense = self.memory("get")?.readable();
        Ok(T::from_stored(stored(dense)[dense.layout().offset_of(&index).expect("checked above")]))
    }

    /// The only element.
    ///
    /// # Errors
    /// If `T` cannot hold every value of the array's dtype, or there is not exactly one element.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mean = array![1.0_f32, 2.0].mean(..)?;
    /// assert_eq!(mean.item::<f32>()?, 1.5);
    /// assert_eq!(mean.item::<f64>()?, 1.5);
    /// assert!(mean.item::<i64>().is_err());
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[inline]
    pub fn item<T: Element>(&self) -> Result<T> {
        let is_at_hand =
            |x: &&Dense| x.dtype() == T::DTYPE && x.layout().size() == 1 && x.device().is_cpu();
        Ok(T::from_stored(match self.dense().filter(is_at_hand) {
            Some(dense) => stored(dense)[dense.layout().offset()],
            None => self.only_as(T::DTYPE)?.get(),
        }))
    }

    fn only_as(&self, dtype: DType) -> Result<Constant> {
        match self.only()? {
            only if only.dtype() == dtype => Ok(only.operand().number().expect("it was fetched")),
            _ => self.widened("item", dtype)?.only_as(dtype),
        }
    }

    /// The only element, whatever its dtype.
    ///
    /// # Errors
    /// If there is not exactly one element.
    #[doc(alias = "toScalar")]
    pub fn to_scalar(&self) -> Result<Scalar> {
        let only = self.only()?;
        Ok(scalar_at(&only, only.layout().offset()))
    }

    /// Every element in C order, whatever the dtype.
    ///
    /// # Errors
    /// If the array is traced.
    pub fn scalars(&self) -> Result<impl ExactSizeIterator<Item = Scalar> + '_> {
        let dense = self.fetched("scalars")?;
        Ok(dense.layout().offsets().map(move |offset| scalar_at(&dense, offset)))
    }

    #[inline]
    fn only(&self) -> Result<Cow<'_, Dense>> {
        self.memory("item")?;
        if self.size() != 1 {
            bail!(
                Value, "item", "an array of shape {} is not one value", Tuple(self.shape());
                "index it, or reduce it with `any`, `all` or the like"
            );
        }
        self.fetched("item")
    }

    /// The values converted to the dtype `to`. Fails if the conversion could change a value.
    fn widened(&self, operation: &'static str, to: DType) -> Result<Array> {
        let from = self.dtype();
        // NumPy calls the cast from a 64-bit integer to a float safe, although it rounds.
        let rounds = from.is_integer() && from.itemsize() == 8 && to.is_inexact();
        if !from.can_cast(to) || rounds {
            check_element(operation, from, to)?;
        }
        self.converted(operation, to, Some(Order::C))
    }

    #[inline]
    pub(crate) fn check_element<T: Element>(&self, operation: &'static str) -> Result<()> {
        check_element(operation, self.dtype(), T::DTYPE)
    }

    /// The values converted to `dtype`, as NumPy converts: fractions are cut off and integers wrap
    /// around. If the dtype is already right, this is a clone.
    ///
    /// # Errors
    /// If the array is complex and `dtype` is real.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![2.9, -2.9].astype(DType::I32)?, array![2, -2]);
    /// assert_eq!(array![257].astype(DType::U8)?, array![1]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "as_type", alias = "asType", alias = "cast", alias = "typeConversion")]
    pub fn astype(&self, dtype: DType) -> Result<Array> {
        if dtype == self.dtype() { Ok(self.clone()) } else { self.converted("astype", dtype, None) }
    }

    /// A copy in new memory, packed in the order that the axes have now.
    #[doc(alias = "dup", alias = "toOffsetZeroCopyAnyOrder", alias = "copyArrayWithWholeBuffer")]
    pub fn copy(&self) -> Result<Array> {
        self.converted("copy", self.dtype(), None)
    }

    /// A copy in new memory, of the dtype, order and device that `spec` gives.
    #[doc(alias = "toOffsetZeroCopy")]
    pub fn copy_as(&self, spec: impl Into<crate::Spec>) -> Result<Array> {
        let spec = spec.into();
        let (dtype, order) = (spec.dtype.unwrap_or(self.dtype()), spec.order);
        match spec.device {
            Some(device) if self.is_traced() => {
                self.to_device(device)?.converted("copy", dtype, order)
            }
            Some(device) => {
                check_cast("copy", self.dtype(), dtype)?;
                apply_on(device, "copy", Primitive::Copy { dtype, order }, &[self.into()])
            }
            None => self.converted("copy", dtype, order),
        }
    }

    /// The array packed in `order`, copied only if it is not so already.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let columns = array![[1_u8, 2], [3, 4]].t();
    /// assert_eq!(columns.as_bytes(), None);
    /// assert_eq!(columns.contiguous(Order::C)?.as_bytes(), Some(&[1, 3, 2, 4][..]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "ascontiguousarray", alias = "asfortranarray", alias = "toOffsetZero")]
    pub fn contiguous(&self, order: Order) -> Result<Array> {
        if self.is_dynamic() || self.is_contiguous(order) {
            Ok(self.clone())
        } else {
            self.converted("contiguous", self.dtype(), Some(order))
        }
    }

    /// `astype`, but broadcast axes stay broadcast, so each value in memory is converted only once.
    pub(crate) fn converted_once(&self, dtype: DType) -> Result<Array> {
        if dtype == self.dtype() || self.is_traced() || !self.strides().contains(&0) {
            return self.astype(dtype);
        }
        self.without_repeats()?.astype(dtype)?.broadcast_to(self.shape())
    }

    /// A view in which each broadcast axis, whose stride is zero, has length one.
    pub(crate) fn without_repeats(&self) -> Result<Array> {
        let distinct = |&stride: &isize| if stride == 0 { (..1).into() } else { Index::from(..) };
        self.slice(&PerAxis::from_iter(self.strides().iter().map(distinct)))
    }

    fn converted(
        &self,
        operation: &'static str,
        dtype: DType,
        order: Option<Order>,
    ) -> Result<Array> {
        check_cast(operation, self.dtype(), dtype)?;
        apply(operation, Primitive::Copy { dtype, order }, &[self.into()])
    }
}

/// The buffer as elements of `T`, without any bytes left over at its end.
#[inline]
fn stored<T: bytemuck::Pod>(dense: &Dense) -> &[T] {
    let bytes = dense.bytes();
    bytemuck::cast_slice(&bytes[..bytes.len() - bytes.len() % size_of::<T>()])
}

fn scalar_at(dense: &Dense, offset: usize) -> Scalar {
    with_number!(dense.dtype(), T => stored::<T>(dense)[offset].into())
}

#[inline]
pub(crate) fn check_element(operation: &'static str, dtype: DType, asked: DType) -> Result<()> {
    if dtype != asked {
        bail!(DType, operation, "the array holds {dtype}, not {asked}"; "convert it with `astype` first");
    }
    Ok(())
}
