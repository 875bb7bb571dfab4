//! Sequences, which are `TensorArray`s.

use polyad_array::Array;
use polyad_core::{DType, Result, bail};
use polyad_trace::TensorArray;

use super::dtype;
use crate::Value;
use crate::layers::indexing::split;
use crate::nodes::{ANY, Call, MOST_LISTED, Operator, many, one};
use crate::value::elements;

pub(super) const OPERATORS: &[Operator] = &[
    one("ConcatFromSequence", 1, "axis new_axis", joined),
    one("SequenceAt", 2, "", |c| c.list(0)?.read(c.scalar(1)?)),
    many("SequenceConstruct", ANY, "", |c| giving(TensorArray::from_arrays(&c.arrays(0)?)?)),
    many("SequenceEmpty", 0, "dtype", |c| giving(TensorArray::new(dtype(c, "dtype", DType::F32)?))),
    many("SequenceErase", 2, "", |c| match c.optional(1)? {
        Some(_) => giving(resizable(c)?.remove(c.scalar(1)?)?),
        None => giving(resizable(c)?.remove(-1)?),
    }),
    many("SequenceInsert", 3, "", |c| match c.optional(2)? {
        Some(_) => giving(resizable(c)?.insert(c.scalar(2)?, c.array(1)?)?),
        None => giving(resizable(c)?.append(c.array(1)?)?),
    }),
    one("SequenceLength", 1, "", |c| c.list(0)?.size()),
    many("SequenceMap", ANY, "body", mapped),
    many("SplitToSequence", 2, "axis keepdims", pieces),
];

fn giving(list: TensorArray) -> Result<Vec<Value>> {
    Ok(vec![list.into()])
}

/// The input list, made able to change size, since a list that was fed may have a fixed size.
fn resizable(c: &Call) -> Result<TensorArray> {
    Ok(c.list(0)?.clone().dynamic_size(true))
}

fn joined(c: &Call) -> Result<Array> {
    let list = c.list(0)?;
    // Along the first axis, the list's size need not be known until the program runs.
    match (c.int("axis", None)? as isize, c.flag("new_axis", false)?) {
        (0, true) => list.stack(),
        (0, false) => list.concat(),
        (axis, true) => Array::stack(&elements(list)?, axis),
        (axis, false) => Array::concat(&elements(list)?, axis),
    }
}

fn pieces(c: &Call) -> Result<Vec<Value>> {
    let x = c.array(0)?;
    let axis = c.axis(0, x.ndim())?;
    let pieces = match c.optional(1)? {
        Some(lengths) if lengths.ndim() > 0 => split(x, &c.counts(1)?, axis)?,
        Some(_) => {
            let (len, each) = (x.shape()[axis], c.count(1)?);
            if each == 0 || len / each > MOST_LISTED {
                bail!(
                    Value,
                    "run",
                    "cutting a length of {len} into pieces of {each} gives over 2^24"
                );
            }
            split(
                x,
                &Vec::from_iter((0..len).step_by(each).map(|start| each.min(len - start))),
                axis,
            )?
        }
        None if c.flag("keepdims", true)? => x.expand_dims(axis + 1)?.unstack(axis as isize)?,
        None => x.unstack(axis as isize)?,
    };
    giving(pieces.iter().try_fold(TensorArray::new(x.dtype()), |list, piece| list.append(piece))?)
}

fn mapped(c: &Call) -> Result<Vec<Value>> {
    let (body, len) = (c.body("body")?, c.list(0)?.size()?.item::<i64>()?);
    let mut columns = vec![Vec::new(); body.outputs.len()];
    for index in 0..len {
        let argument = |input: &Value| match input {
            Value::Sequence(list) if list.size()?.item::<i64>()? != len => {
                bail!(Shape, "run", "the sequences differ in length")
            }
            Value::Sequence(list) => list.read(index).map(Value::Array),
            whole => Ok(whole.clone()),
        };
        let results = c.scope.enter(body, c.inputs.iter().map(argument).collect::<Result<_>>()?)?;
        for (column, result) in columns.iter_mut().zip(results) {
            column.push(result.into_array()?);
        }
    }
    let list = |(column, port): (&Vec<Array>, &crate::Port)| match port.dtype {
        Some(dtype) if column.is_empty() => Ok(TensorArray::new(dtype).into()),
        _ => TensorArray::from_arrays(column).map(Value::Sequence),
    };
    columns.iter().zip(&body.outputs).map(list).collect()
}
