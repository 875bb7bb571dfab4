//! Turning a function of one example into a function of many.

use polyad_core::{Result, Tuple, bail, error, resolve_axis};

use super::{Batched, over_batch};
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// The options of [`vmap_with`].
///
/// Give an axis for each array, in the order that its tree visits them, or one for all. `None`
/// marks an array that the whole batch shares.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Mapping {
    in_axes: Vec<Option<isize>>,
    out_axes: Vec<Option<isize>>,
    size: Option<usize>,
}

impl Default for Mapping {
    fn default() -> Self {
        Self { in_axes: vec![Some(0)], out_axes: vec![Some(0)], size: None }
    }
}

impl Mapping {
    /// Along the first axis of every array.
    pub fn new() -> Self {
        Self::default()
    }

    /// The batch axes of the argument.
    pub fn in_axes(self, axes: impl IntoIterator<Item = impl Into<Option<isize>>>) -> Self {
        Self { in_axes: axes.into_iter().map(Into::into).collect(), ..self }
    }

    /// The batch axes of the result.
    ///
    /// ```
    /// # use polyad::{Mapping, prelude::*, vmap_with};
    /// let as_columns = Mapping::new().in_axes([None]).axis_size(3).out_axes([1]);
    /// assert_eq!(vmap_with(Array::square, as_columns)(&array![2, 3])?, array![[4, 4, 4], [9, 9, 9]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn out_axes(self, axes: impl IntoIterator<Item = impl Into<Option<isize>>>) -> Self {
        Self { out_axes: axes.into_iter().map(Into::into).collect(), ..self }
    }

    /// The batch size, which is needed if no array is mapped.
    pub fn axis_size(self, size: impl Into<Option<usize>>) -> Self {
        Self { size: size.into(), ..self }
    }
}

/// The function that applies `function` to each sub-array along the first axis, and stacks the
/// results. It calls `function` once, and each operation there works on the whole batch.
///
/// The whole batch shares what `function` captures.
///
/// ```
/// # use polyad::{grad, prelude::*, vmap};
/// let slopes = vmap(grad(|x: &Array| x.pow(3)));
/// assert_eq!(slopes(&array![1.0, 2.0])?, array![3.0, 12.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn vmap<X: Tree, Y: Tree>(function: impl Fn(&X) -> Result<Y>) -> impl Fn(&X) -> Result<Y> {
    vmap_with(function, Mapping::new())
}

/// [`vmap`], with options.
///
/// ```
/// # use polyad::{Mapping, prelude::*, vmap_with};
/// let by_columns = Mapping::new().in_axes([Some(1), None]);
/// let dots = vmap_with(|(a, b): &(Array, Array)| a.matmul(b), by_columns);
/// assert_eq!(dots(&(array![[1, 2], [3, 4]], array![10, 1]))?, array![13, 24]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn vmap_with<X: Tree, Y: Tree>(
    function: impl Fn(&X) -> Result<Y>,
    how: Mapping,
) -> impl Fn(&X) -> Result<Y> {
    move |argument| {
        map_over_axes(&function, argument, &how.in_axes, how.size, |_| Ok(how.out_axes.clone()))
    }
}

/// One call of [`vmap_with`], which chooses the result's axes once it has the result.
pub fn map_over_axes<X: Tree, Y: Tree>(
    function: impl FnOnce(&X) -> Result<Y>,
    argument: &X,
    in_axes: &[Option<isize>],
    mut size: Option<usize>,
    out_axes: impl FnOnce(&Y) -> Result<Vec<Option<isize>>>,
) -> Result<Y> {
    let flat = Flat::of(argument);
    let mut inputs = Vec::new();
    for (item, (leaf, axis)) in
        flat.leaves.iter().zip(per_leaf(&flat, in_axes, "argument")?).enumerate()
    {
        let Some(axis) = axis else {
            inputs.push(Batched::shared(leaf.value.clone()));
            continue;
        };
        let x = leaf.value.array();
        let axis = resolve_axis("vmap", axis, x.ndim())
            .map_err(|error| error.about(format_args!("item {item} of the argument")))?;
        let len = *size.get_or_insert(x.shape()[axis]);
        if x.shape()[axis] != len {
            bail!(
                Shape, "vmap", "item {item} of the argument has shape {}, but the batch size is {len} and its batch axis is {axis}",
                Tuple(x.shape()); "give every mapped axis the same length"
            );
        }
        inputs.push(Batched::each(x.moveaxis(axis, 0)?.into()));
    }
    let len = size.ok_or_else(
        || error!(Value, "vmap", "no array is mapped"; "map one, or give the axis size"),
    )?;
    let mut returned = None;
    let results = over_batch("vmap", len, inputs, |inputs| {
        let result = function(&rebuild(argument, flat.with_values(inputs))?)?;
        let flat = Flat::of(&result);
        Ok(returned.insert((result, flat)).1.values())
    })?;
    let (template, flat) = returned.expect("the function has returned");
    let axes = per_leaf(&flat, &out_axes(&template)?, "result")?;
    let leaf = |(item, ((output, leaf), axis)): (usize, ((Batched, &Leaf), Option<isize>))| {
        match axis {
            Some(axis) => {
                let stack = output.spread(len)?.array().moveaxis(0, axis);
                stack.map(Leaf::array).map_err(|error| error.during("vmap"))
            }
            None if output.is_mapped => {
                bail!(Value, "vmap", "item {item} of the result differs between batch elements"; "give it an axis")
            }
            None => Ok(Leaf { value: output.value, role: leaf.role.clone() }),
        }
    };
    rebuild(
        &template,
        results
            .into_iter()
            .zip(&flat.leaves)
            .zip(axes)
            .enumerate()
            .map(leaf)
            .collect::<Result<_>>()?,
    )
}

fn per_leaf(flat: &Flat, axes: &[Option<isize>], what: &str) -> Result<Vec<Option<isize>>> {
    let count = flat.leaves.len();
    if ![1, count].contains(&axes.len()) {
        bail!(Value, "vmap", "{} axes for the {count} arrays of the {what}", axes.len(); "give one, or one for each");
    }
    let axes = Vec::from_iter(axes.iter().cycle().take(count).copied());
    let is_dense = |leaf: &Leaf| matches!(leaf.role, Role::Array | Role::Weak);
    if let Some(item) =
        (0..count).find(|&item| axes[item].is_some() && !is_dense(&flat.leaves[item]))
    {
        bail!(
            DType, "vmap", "item {item} of the {what} is not a dense array of known shape, so it cannot be mapped";
            "capture it, or give a TensorArray a fixed size and `stack` it"
        );
    }
    Ok(axes)
}
