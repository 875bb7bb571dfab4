//! NumPy's indexing in full: index arrays and masks among slices, for reading and for writing.

use std::borrow::Cow;

use polyad_core::layout::{broadcast_shapes, checked_size};
use polyad_core::primitive::{BinaryOp, DynamicOp, Indexing, Primitive};
use polyad_core::{
    AxisSet, DType, ErrorKind, Layout, Order, PerAxis, Result, Tuple, bail, error, per_axis,
};

use crate::apply::{Input, apply, apply_beside, apply_into, check_same_kind};
use crate::elementwise::binary;
use crate::raw::stored_size;
use crate::{Array, ArrayMut, Index, Operand, Span, dynamic};

/// One entry of a key for [`Array::index`]: an [`Index`], a [`Span`], an array of positions, or a boolean mask.
/// It is usually written with [`s!`](crate::s).
#[derive(Clone, Debug)]
pub struct Selector<'a>(Entry<'a>);

#[derive(Clone, Debug)]
enum Entry<'a> {
    Basic(Index),
    Span(Box<Span>),
    Array(Cow<'a, Array>),
}

impl<I: Into<Index>> From<I> for Selector<'_> {
    fn from(index: I) -> Self {
        Self(Entry::Basic(index.into()))
    }
}

impl<'a> From<&'a Array> for Selector<'a> {
    fn from(array: &'a Array) -> Self {
        Self(Entry::Array(Cow::Borrowed(array)))
    }
}

impl From<Array> for Selector<'_> {
    fn from(array: Array) -> Self {
        Self(Entry::Array(Cow::Owned(array)))
    }
}

impl From<Span> for Selector<'_> {
    fn from(span: Span) -> Self {
        Self(Entry::Span(Box::new(span)))
    }
}

impl Selector<'_> {
    pub(crate) fn span(&self) -> Option<&Span> {
        if let Entry::Span(span) = &self.0 { Some(span) } else { None }
    }

    pub(crate) fn basic(&self) -> Option<Index> {
        if let Entry::Basic(index) = self.0 { Some(index) } else { None }
    }

    pub(crate) fn array(&self) -> Option<&Array> {
        if let Entry::Array(array) = &self.0 { Some(array) } else { None }
    }

    pub(crate) fn mask(&self) -> Option<&Array> {
        self.array().filter(|array| array.dtype() == DType::Bool)
    }

    /// Whether it counts as an index array in a key that has any.
    fn is_list(&self) -> bool {
        matches!(self.0, Entry::Array(_) | Entry::Basic(Index::At(_)))
    }

    /// How many of the array's axes it uses up.
    fn rank(&self) -> usize {
        match self.0 {
            Entry::Basic(Index::NewAxis | Index::Ellipsis) => 0,
            _ => self.mask().map_or(1, Array::ndim),
        }
    }
}

impl Array {
    /// The elements that `key` picks, as NumPy's square brackets pick them.
    ///
    /// Index arrays broadcast together, and a mask stands for the indices of its true elements. If
    /// the index arrays are next to each other in the key, their common shape replaces the axes
    /// that they index; otherwise it comes first in the result. Without any index arrays or masks,
    /// this is [`slice`](Self::slice).
    ///
    /// # Errors
    /// If an index is out of range, a mask does not match its axes, or the arrays do not broadcast.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut a = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.index(s![.., array![2, 0]])?, array![[3, 1], [6, 4]]);
    /// let is_large = a.greater(4)?;
    /// assert_eq!(a.index(s![&is_large])?, array![5, 6]);
    /// a.assign_at(s![&is_large], 0)?;
    /// assert_eq!(a, array![[1, 2, 3], [4, 0, 0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "getitem")]
    pub fn index(&self, key: &[Selector]) -> Result<Array> {
        if let Some(basic) = key.iter().map(Selector::basic).collect::<Option<PerAxis<_>>>() {
            return self.slice(&basic);
        }
        if dynamic::is_dynamic_key(self, key) {
            dynamic::index(self, key)
        } else {
            self.index_by_arrays(key)
        }
    }

    pub(crate) fn index_by_arrays(&self, key: &[Selector]) -> Result<Array> {
        match whole_mask(key, self.shape()) {
            Some(mask) => self.compress("index", mask),
            None => {
                let (basic, picks) = AdvancedIndex::from_key("index", self.shape(), key)?;
                match basic.iter().all(|&entry| entry == Index::from(..)) {
                    true => picks.gather("index", self),
                    false => picks.gather("index", &self.slice(&basic)?),
                }
            }
        }
    }

    /// Sets the elements that `key` picks. See [`ArrayMut::assign_at`].
    pub fn assign_at<'a>(&mut self, key: &[Selector], value: impl Into<Operand<'a>>) -> Result<()> {
        self.assign_operand_at(key, value.into())
    }

    fn assign_operand_at(&mut self, key: &[Selector], value: Operand) -> Result<()> {
        if dynamic::is_dynamic_key(self, key) {
            return self.assign_dynamically(key, &value);
        }
        match key.iter().map(Selector::basic).collect::<Option<PerAxis<_>>>() {
            Some(basic) => self.slice_mut(&basic)?.assign(value),
            None => self.as_mut()?.assign_at(key, value),
        }
    }

    #[cold]
    fn assign_dynamically(&mut self, key: &[Selector], value: &Operand) -> Result<()> {
        match dynamic::known_key(key)?.filter(|_| !self.is_dynamic()) {
            Some(key) => self.as_mut()?.assign_at(&key, value),
            None => dynamic::assign_at(self.clone(), key, value).map(|updated| *self = updated),
        }
    }

    /// The indices of the elements that are true or not zero: an `I64` vector for each axis.
    ///
    /// # Errors
    /// If the array has no axes.
    pub fn nonzero(&self) -> Result<Vec<Array>> {
        if self.ndim() == 0 {
            bail!(Value, "nonzero", "a 0-d array has no indices"; "reshape it to a vector first");
        }
        let stacked = self.astype(DType::Bool)?.stacked_nonzero()?;
        (0..self.ndim()).map(|axis| stacked.slice(&[axis.into()])).collect()
    }

    /// The indices of a mask's true elements, as a row for each axis.
    pub(crate) fn stacked_nonzero(&self) -> Result<Array> {
        if self.is_traced() {
            return dynamic::apply("nonzero", DynamicOp::Nonzero, vec![self.clone()]);
        }
        let mask = self.clone().packed_mask()?;
        apply("nonzero", Primitive::Nonzero { len: mask.count_true()? }, &[(&mask).into()])
    }

    /// The elements at which `mask`, which has this array's shape, is true.
    pub(crate) fn compress(&self, operation: &'static str, mask: &Array) -> Result<Array> {
        if mask.is_traced() {
            return dynamic::apply(
                operation,
                DynamicOp::Compress,
                vec![self.clone(), mask.clone()],
            );
        }
        let mask = &mask.clone().packed_mask()?;
        let len = mask.count_true()?;
        apply(operation, Primitive::Compress { len }, &[self.into(), mask.into()])
    }

    /// A mask is read twice, to count and to pick, so it is packed once for both.
    fn packed_mask(self) -> Result<Array> {
        if self.is_contiguous(Order::C) { Ok(self) } else { self.contiguous(Order::C) }
    }

    fn count_true(&self) -> Result<usize> {
        /// So few bytes are counted sooner than a reduction starts.
        const FEW: usize = 256;
        Ok(match self.as_bytes().filter(|bytes| bytes.len() <= FEW) {
            Some(bytes) => bytes.iter().filter(|&&byte| byte != 0).count(),
            None => self.count_nonzero(..)?.item::<i64>()? as usize,
        })
    }

    /// The values as `I64` indices.
    pub(crate) fn to_indices(&self, operation: &'static str) -> Result<Array> {
        match self.dtype() {
            // The cast would turn the largest values into negative indices, which are in range.
            DType::U64 => self.minimum(i64::MAX)?.astype(DType::I64),
            dtype if dtype.is_integer() => self.astype(DType::I64),
            dtype => bail!(Index, operation, "indices cannot be {dtype}"; "use an integer dtype"),
        }
    }
}

impl ArrayMut<'_> {
    /// Assigns `value` to the elements that [`Array::index`] would pick. The value is broadcast to
    /// their shape and converted to this dtype. Where an index repeats, the last value stays.
    ///
    /// # Errors
    /// As for `index` and [`assign`](Self::assign). Then nothing is written.
    #[doc(alias = "setitem")]
    pub fn assign_at<'v>(&mut self, key: &[Selector], value: impl Into<Operand<'v>>) -> Result<()> {
        self.assign_operand_at(key, value.into())
    }

    fn assign_operand_at(&mut self, key: &[Selector], value: Operand) -> Result<()> {
        let Some(key) = &dynamic::known_key(key)?.filter(|_| !self.is_dynamic()) else {
            let updated = dynamic::assign_at(self.to_array()?, key, &value)?;
            return self.assign(updated);
        };
        match key.iter().map(Selector::basic).collect::<Option<PerAxis<_>>>() {
            Some(basic) => self.reborrow().slice_mut(&basic)?.assign(value),
            None => self.assign_by_arrays(key, &value),
        }
    }

    pub(crate) fn assign_by_arrays(&mut self, key: &[Selector], value: &Operand) -> Result<()> {
        if let Some(mask) = whole_mask(key, self.shape())
            && value.array().is_none_or(|value| value.ndim() == 0)
        {
            return self.assign_where(mask, value);
        }
        let (basic, picks) = AdvancedIndex::from_key("assign", self.shape(), key)?;
        picks.scatter("assign", &mut self.reborrow().slice_mut(&basic)?, value, false)
    }
}

/// The key's only entry, if that is a mask over every axis.
fn whole_mask<'a>(key: &'a [Selector], shape: &[usize]) -> Option<&'a Array> {
    let [only] = key else { return None };
    only.mask().filter(|mask| mask.layout().has_shape(shape) && !shape.is_empty())
}

/// Index arrays, and the axes that they point into.
pub struct AdvancedIndex {
    /// The axes that are indexed, and where the index arrays' own axes go in the result.
    pub how: Indexing,
    /// One `I64` array for each indexed axis.
    pub indices: Vec<Array>,
    /// The shape that they broadcast to.
    pub shape: PerAxis<usize>,
}

/// Splits a key for an array of `shape` into a basic key, and the index arrays, if any, that apply
/// to the view which the basic key gives.
pub fn split_key(
    operation: &'static str,
    shape: &[usize],
    key: &[Selector],
) -> Result<(Vec<Index>, Option<AdvancedIndex>)> {
    match key.iter().map(Selector::basic).collect() {
        Some(basic) => Ok((basic, None)),
        None => AdvancedIndex::from_key(operation, shape, key)
            .map(|(basic, picks)| (basic, Some(picks))),
    }
}

/// An upper bound on the elements that indexing `array` with `key` reads or gives.
pub fn most_picked(array: &Array, key: &[Selector]) -> usize {
    let lists = key.iter().filter(|entry| entry.mask().is_none()).filter_map(Selector::array);
    lists
        .fold(stored_size(array).max(1), |size, list| size.saturating_mul(stored_size(list).max(1)))
}

/// Whether `key` gives a position or a list of them for each of `rank` axes, and nothing else.
pub fn picks_elements(key: &[Selector], rank: usize) -> bool {
    key.iter().all(Selector::is_list) && key.iter().map(Selector::rank).sum::<usize>() == rank
}

/// `target[indices] = op(target[indices], values)`. The index arrays point into the leading axes,
/// and must not name any element twice.
pub fn update_at(
    op: BinaryOp,
    target: &mut ArrayMut,
    indices: &[Array],
    values: &Array,
) -> Result<()> {
    let lists = indices.iter().map(|list| list.to_indices(op.name()));
    let picks = AdvancedIndex::new(op.name(), 0, lists.collect::<Result<_>>()?)?;
    let present = picks.gather_from_target(op.name(), target)?;
    let updated = binary(op, present.into(), values.into())?;
    check_same_kind(op.name(), updated.dtype(), target.dtype())?;
    picks.scatter(op.name(), target, &updated.into(), false)
}

impl AdvancedIndex {
    /// `indices` for the axes from `first` on.
    pub(crate) fn new(operation: &'static str, first: usize, indices: Vec<Array>) -> Result<Self> {
        let axes = (first..first + indices.len()).collect();
        Self::checked(operation, Indexing { axes, list_axis: first }, indices)
    }

    fn checked(operation: &'static str, how: Indexing, indices: Vec<Array>) -> Result<Self> {
        let shape = broadcast_shapes(operation, indices.iter().map(Array::shape)).map_err(|_| {
            let shapes: Vec<_> = indices.iter().map(|i| Tuple(i.shape()).to_string()).collect();
            error!(
                Index, operation, "cannot broadcast index arrays of shapes {}", shapes.join(", ");
                "lengths must be equal or 1, counting from the last axis"
            )
        })?;
        Ok(Self { how, indices, shape })
    }

    /// Splits a key into a basic key, and the index arrays that apply to the view which it gives.
    fn from_key(
        operation: &'static str,
        shape: &[usize],
        key: &[Selector],
    ) -> Result<(Vec<Index>, Self)> {
        let Some(key) = dynamic::known_spans(key)? else {
            bail!(Trace, operation, "the ends of a slice are traced"; "index with it first, in a step of its own");
        };
        let (basic, how, indices) = separated(operation, shape, &key, |mask, axis| {
            mask_indices(operation, mask, shape, axis)
        })?;
        let basic = basic.iter().filter_map(Selector::basic).collect();
        Ok((basic, Self::checked(operation, how, indices)?))
    }

    /// The shape of what is picked from `x`, with `middle` in the index arrays' place.
    pub(crate) fn picked_shape(&self, x: &Layout, middle: &[usize]) -> PerAxis<usize> {
        let mut shape: PerAxis<_> =
            self.how.other_axes(x).map(|(axis, _)| x.shape()[axis]).collect();
        shape.insert_from_slice(self.how.list_axis, middle);
        shape
    }

    fn inputs<'a>(&'a self, first: &'a Array) -> PerAxis<Input<'a>> {
        [first].into_iter().chain(&self.indices).map(Input::Array).collect()
    }

    pub(crate) fn gather(&self, operation: &'static str, x: &Array) -> Result<Array> {
        let gather = || apply(operation, Primitive::Gather(self.how), &self.inputs(x));
        if self.shape.len() == 1 {
            return gather();
        }
        let shape = self.picked_shape(x.layout(), &self.shape);
        checked_size(operation, &shape)?;
        gather()?.reshape(&shape)
    }

    /// What is picked from `target`, with one axis for the list of picks.
    pub(crate) fn gather_from_target(
        &self,
        operation: &'static str,
        target: &ArrayMut,
    ) -> Result<Array> {
        let indices = self.indices.iter().map(Input::Array);
        let inputs: PerAxis<_> =
            [Input::Target(target.dtype())].into_iter().chain(indices).collect();
        apply_beside(operation, Primitive::Gather(self.how), &inputs, target)
    }

    pub(crate) fn scatter(
        &self,
        operation: &'static str,
        target: &mut ArrayMut,
        value: &Operand,
        add: bool,
    ) -> Result<()> {
        let shape = self.picked_shape(target.layout(), &self.shape);
        let value = value.to_array(operation, target.dtype())?.without_spare_axes(shape.len())?;
        let values = if self.shape.len() == 1 && value.layout().has_shape(&shape) {
            value
        } else {
            let listed = self.picked_shape(target.layout(), &[self.shape.iter().product()]);
            let values = value.broadcast_to(&shape).and_then(|values| values.reshape(&listed));
            values.map_err(|error| error.during(operation))?
        };
        let scatter = Primitive::Scatter { indexing: self.how, add };
        apply_into(operation, scatter, &self.inputs(&values), target)
    }
}

/// Splits a key into one without index arrays, and those that apply to the view which it gives.
/// `mask_indices` turns a mask that starts at an axis into such arrays.
pub(crate) fn separated<'a>(
    operation: &'static str,
    shape: &[usize],
    key: &[Selector<'a>],
    mask_indices: impl Fn(&Array, usize) -> Result<Vec<Array>>,
) -> Result<(Vec<Selector<'a>>, Indexing, Vec<Array>)> {
    let used: usize = key.iter().map(Selector::rank).sum();
    let Some(spare) = shape.len().checked_sub(used) else {
        bail!(Index, operation, "{used} indices are too many for shape {}", Tuple(shape));
    };
    let (mut basic, mut indices, mut indexed) = (Vec::new(), Vec::new(), PerAxis::new());
    // The next axis of the array, and of the view.
    let (mut axis, mut view_axis) = (0, 0);
    for entry in key {
        let before = indices.len();
        match (&entry.0, entry.mask()) {
            (_, Some(mask)) => indices.extend(mask_indices(mask, axis)?),
            (Entry::Array(array), _) => indices.push(array.to_indices(operation)?),
            (&Entry::Basic(Index::At(at)), _) => indices.push(Array::scalar(at as i64)),
            (Entry::Basic(_) | Entry::Span(_), _) => {
                let is_ellipsis = entry.basic() == Some(Index::Ellipsis);
                basic.push(entry.clone());
                view_axis += if is_ellipsis { spare } else { 1 };
                axis += if is_ellipsis { spare } else { entry.rank() };
                continue;
            }
        }
        let lists = indices.len() - before;
        // A 0-d mask has no axis to point into, so it gets a new one.
        let whole = if entry.rank() == 0 { Index::NewAxis } else { Index::from(..) };
        basic.extend(std::iter::repeat_n(whole.into(), lists));
        indexed.extend(view_axis..view_axis + lists);
        (axis, view_axis) = (axis + entry.rank(), view_axis + lists);
    }
    let rank = view_axis + shape.len().saturating_sub(axis);
    checked_size(operation, &per_axis(rank, |_| 1)).map_err(|e| e.of_kind(ErrorKind::Index))?;
    let groups = key.chunk_by(|a, b| a.is_list() == b.is_list()).filter(|run| run[0].is_list());
    let place = if groups.count() == 1 { indexed[0] } else { 0 };
    let how = Indexing { axes: AxisSet::from_iter(indexed), list_axis: place };
    Ok((basic, how, indices))
}

/// The index arrays that `mask` stands for, on the axes of `shape` from `first` on.
fn mask_indices(
    operation: &'static str,
    mask: &Array,
    shape: &[usize],
    first: usize,
) -> Result<Vec<Array>> {
    if mask.ndim() == 0 {
        return mask.reshape(&[1])?.nonzero();
    }
    let covered = shape.get(first..first + mask.ndim()).unwrap_or_default();
    // As in NumPy, a mask's axis of length zero fits an axis of any length.
    let fits = |(own, len): (&usize, &usize)| own == len || *own == 0;
    if covered.is_empty() || !mask.shape().iter().zip(covered).all(fits) {
        bail!(
            Index, operation, "a mask of shape {} does not match shape {} from axis {first}",
            Tuple(mask.shape()), Tuple(shape); "give it the lengths of the axes that it covers"
        );
    }
    mask.nonzero()
}
