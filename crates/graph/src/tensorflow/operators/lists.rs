//! Version 2's tensor lists, which are `TensorArray`s.

use polyad_array::Array;
use polyad_core::{DType, Result, bail};
use polyad_trace::TensorArray;
use polyad_trace::raw::grows;

use super::{dtype, indices};
use crate::Value;
use crate::layers::numeric::{requiring, vector_of};
use crate::nodes::{Call, Operator, many, one, outputs};
use crate::value::elements;

const TYPES: &str = "element_dtype shape_type";

pub(super) const OPERATORS: &[Operator] = &[
    many("EmptyTensorList", 2, TYPES, |c| giving(reserved(c, 0, 0)?)),
    many("TensorListConcat", 1, "element_dtype element_shape", |c| concatenated(c.list(0)?))
        .giving("tensor lengths"),
    many("TensorListConcatLists", 2, TYPES, |c| {
        let first = c.list(0)?.clone().dynamic_size(true);
        giving(elements(c.list(1)?)?.iter().try_fold(first, |list, x| list.append(x))?)
    }),
    many("TensorListConcatV2", 3, TYPES, |c| concatenated(c.list(0)?)).giving("tensor lengths"),
    one("TensorListElementShape", 1, TYPES, |c| {
        let dtype = dtype(c, "shape_type", DType::I32)?;
        c.list(0)?
            .element_shape()
            .map_or(Array::full(&[], -1, dtype), |shape| vector_of(shape, dtype))
    }),
    many("TensorListFromTensor", 2, TYPES, |c| {
        let x = c.array(0)?;
        giving(reserved(c, 1, x.shape().first().copied().unwrap_or(0))?.unstack(x)?)
    }),
    one("TensorListGather", 3, TYPES, |c| hinted(c, 2)?.gather(&indices(c, 1)?)),
    one("TensorListGetItem", 3, TYPES, |c| hinted(c, 2)?.read(indices(c, 1)?)),
    one("TensorListLength", 1, "", |c| c.list(0)?.size()?.astype(DType::I32)),
    many("TensorListPopBack", 2, TYPES, |c| {
        let list = hinted(c, 1)?.dynamic_size(true);
        Ok(vec![list.remove(-1)?.into(), list.read(-1)?.into()])
    })
    .giving("output_handle tensor"),
    many("TensorListPushBack", 2, TYPES, |c| {
        giving(c.list(0)?.clone().dynamic_size(true).append(c.array(1)?)?)
    }),
    many("TensorListReserve", 2, TYPES, |c| giving(reserved(c, 0, c.count(1)?)?)),
    many("TensorListResize", 2, "", resized),
    many("TensorListScatter TensorListScatterV2", 4, TYPES, |c| {
        let list = reserved(c, 2, c.number_or(3, 0)?.max(0) as usize)?;
        giving(list.dynamic_size(true).scatter(&indices(c, 1)?, c.array(0)?)?)
    }),
    many("TensorListScatterIntoExistingList", 3, TYPES, |c| {
        giving(c.list(0)?.clone().dynamic_size(true).scatter(&indices(c, 2)?, c.array(1)?)?)
    }),
    many("TensorListSetItem", 3, "element_dtype resize_if_index_out_of_bounds", set_item),
    many("TensorListSplit", 3, TYPES, |c| {
        giving(reserved(c, 1, 0)?.split(c.array(0)?, &c.counts(2)?)?)
    }),
    one("TensorListStack", 2, "element_dtype num_elements", stacked),
];

fn giving(list: TensorArray) -> Result<Vec<Value>> {
    Ok(vec![list.into()])
}

/// The shape in input `at`, if every length of it is known.
fn full_shape(c: &Call, at: usize) -> Result<Option<Vec<usize>>> {
    let is_ranked = c.array(at)?.ndim() > 0;
    let lengths = c.numbers(at)?.into_iter().map(|len| usize::try_from(len).ok());
    Ok(lengths.collect::<Option<_>>().filter(|_| is_ranked))
}

/// A new list of `size` slots, whose elements have the shape in input `shape_at`.
///
/// In TensorFlow any list may grow, but a fixed size lets a compiled program treat the list as one
/// stacked array. So only an empty list starts out able to grow.
fn reserved(c: &Call, shape_at: usize, size: usize) -> Result<TensorArray> {
    let list = TensorArray::with_size(dtype(c, "element_dtype", None)?, size)?;
    Ok(with_default_shape(list.dynamic_size(size == 0), full_shape(c, shape_at)?))
}

/// The list in the first input. If it has no element shape, it gets the one in input `shape_at`.
fn hinted(c: &Call, shape_at: usize) -> Result<TensorArray> {
    Ok(with_default_shape(c.list(0)?.clone(), full_shape(c, shape_at)?))
}

pub(super) fn with_default_shape(list: TensorArray, shape: Option<Vec<usize>>) -> TensorArray {
    let required = shape.and_then(|shape| list.clone().with_element_shape(&shape).ok());
    required.filter(|_| list.element_shape().is_none()).unwrap_or(list)
}

fn set_item(c: &Call) -> Result<Vec<Value>> {
    let (mut list, mut index) = (c.list(0)?.clone(), indices(c, 1)?);
    if c.flag("resize_if_index_out_of_bounds", false)? {
        list = list.dynamic_size(true);
    } else if grows(&list) {
        index =
            requiring(&index, &index.less(list.size()?)?, "the index is past the end of the list")?;
    }
    giving(list.write(index, c.array(2)?)?)
}

fn resized(c: &Call) -> Result<Vec<Value>> {
    let (list, size) = (c.list(0)?, c.count(1)?);
    let old = list.size()?.item::<i64>()? as usize;
    let mut kept = list.clone().dynamic_size(true);
    for _ in size..old {
        kept = kept.remove(-1)?;
    }
    if size <= old {
        return giving(kept);
    }
    let new = TensorArray::with_size(list.dtype(), size)?;
    let new = with_default_shape(new, list.element_shape().map(Into::into));
    giving(elements(list)?.iter().enumerate().try_fold(new, |new, (at, x)| new.write(at, x))?)
}

fn stacked(c: &Call) -> Result<Array> {
    let (list, stated) = (hinted(c, 1)?, c.int("num_elements", -1)?);
    if stated < 0 {
        return list.stack();
    }
    let all = Array::arange(0, stated, 1, DType::I64)?;
    let fits = list.size()?.equal(stated)?;
    list.gather(&requiring(&all, &fits, "the list's length is not its `num_elements`")?)
}

/// The elements end to end, and the length of each.
pub(super) fn concatenated(list: &TensorArray) -> Result<Vec<Value>> {
    let size = list.size()?.item::<i64>()? as usize;
    let lengths = match list.element_shape() {
        Some([]) => bail!(Shape, "run", "the elements have no axes"),
        Some(&[len, ..]) => Array::scalar(len as i64).broadcast_to(&[size])?,
        None => {
            let len = |x: &Array| x.shape().first().copied().unwrap_or(0);
            vector_of(&Vec::from_iter(elements(list)?.iter().map(len)), DType::I64)?
        }
    };
    outputs([list.concat()?, lengths])
}
