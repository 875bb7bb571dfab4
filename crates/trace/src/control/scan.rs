//! Loops over the first axis of some arrays.

use polyad_array::raw::Scope;
use polyad_array::{Array, Index};
use polyad_core::memory::try_push;
use polyad_core::{Result, bail};

use super::Sequence;
use super::state::checked;
use super::traced_loop::traced_loop;
use crate::interrupts::Interrupts;
use crate::ir::{Trips, Value};
use crate::snapshot::snapshot;
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// The options of [`scan_with`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Scanning {
    length: Option<usize>,
    reverse: bool,
}

impl Scanning {
    /// From first to last, for as long as the arrays are.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of iterations, which is needed if there are no arrays to run along.
    pub fn length(self, length: impl Into<Option<usize>>) -> Self {
        Self { length: length.into(), ..self }
    }

    /// Whether to run from last to first. Each result is still stored at the position of its input.
    pub fn reverse(self, reverse: bool) -> Self {
        Self { reverse, ..self }
    }
}

/// Runs `step` along the first axis of each array in `inputs`. From the state and their sub-arrays
/// it gives the next state and some results. The last state is returned, and the results stacked.
///
/// Under [`jit`](crate::jit) or [`vmap`](crate::vmap), `step` is called once.
///
/// # Errors
/// If the lengths differ, or `step` changes the state's structure, dtypes or shapes.
///
/// ```
/// # use polyad::{prelude::*, scan};
/// let smooth = |level: Array, x: &Array| {
///     let level = (level + x) / 2;
///     Ok((level.clone(), level))
/// };
/// let (last, levels) = scan(smooth, Array::scalar(0.0), &array![8.0, 0.0, 4.0])?;
/// assert_eq!((last.item::<f64>()?, levels), (3.0, array![4.0, 2.0, 3.0]));
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn scan<S: Tree, X: Tree, Y: Tree>(
    step: impl FnMut(S, &X) -> Result<(S, Y)>,
    initial: S,
    inputs: &X,
) -> Result<(S, Y)> {
    scan_with(step, initial, inputs, Scanning::new())
}

/// [`scan`], with options.
pub fn scan_with<S: Tree, X: Tree, Y: Tree>(
    step: impl FnMut(S, &X) -> Result<(S, Y)>,
    initial: S,
    inputs: &X,
    how: Scanning,
) -> Result<(S, Y)> {
    scan_as(false, step, initial, inputs, how)
}

/// [`scan_with`], as one operation if `is_compiled` even where it could run on the host.
pub(crate) fn scan_as<S: Tree, X: Tree, Y: Tree>(
    is_compiled: bool,
    mut step: impl FnMut(S, &X) -> Result<(S, Y)>,
    initial: S,
    inputs: &X,
    Scanning { length, reverse }: Scanning,
) -> Result<(S, Y)> {
    let arrays = arrays_of(&Flat::of(inputs), "inputs")?;
    let len = common_length(&arrays, length)?;
    let mut first: Option<(Y, Flat)> = None;
    let mut iterate = |state, items: Vec<Value>| {
        let items = items.into_iter().map(|item| Leaf::array(item.into_array())).collect();
        let (state, results) = step(state, &rebuild(inputs, items)?)?;
        let flat = Flat::of(&results);
        arrays_of(&flat, "results")?;
        match &first {
            Some((_, first)) if Scope::current() != Scope::Once => check_results(first, &flat)?,
            _ => first = Some((results, flat.clone())),
        }
        Ok((state, flat.leaves))
    };
    // With no iterations, only tracing can tell the results' types.
    let (state, stacks) = if is_compiled || len == 0 || Scope::current() == Scope::Once {
        let sequences = Vec::from_iter(arrays.into_iter().map(|x| Sequence::of(x.into())));
        traced_loop(
            "scan",
            Trips::Each { len, reverse },
            &initial,
            &sequences,
            &mut |state, items| {
                let (state, results) = iterate(state, items)?;
                Ok((state, results.into_iter().map(|leaf| leaf.value).collect()))
            },
        )?
    } else {
        on_host(len, reverse, initial, &arrays, iterate)?
    };
    let (template, _) = first.expect("`step` has been called");
    let stacks = stacks.into_iter().map(|stack| Leaf::array(stack.into_array()));
    Ok((state, rebuild(&template, stacks.collect())?))
}

fn on_host<S: Tree>(
    len: usize,
    reverse: bool,
    mut state: S,
    arrays: &[Array],
    mut iterate: impl FnMut(S, Vec<Value>) -> Result<(S, Vec<Leaf>)>,
) -> Result<(S, Vec<Value>)> {
    let items_at = |position: usize| -> Result<Vec<_>> {
        arrays.iter().map(|x| x.slice(&[Index::from(position)]).map(Value::Array)).collect()
    };
    let count_weak = |leaves: &[Leaf]| leaves.iter().filter(|leaf| leaf.role == Role::Weak).count();
    let weak_given = count_weak(&Flat::of(&state).leaves);
    let (mut columns, mut interrupts) = (Vec::<Vec<Leaf>>::new(), Interrupts::default());
    for count in 0..len {
        interrupts.check()?;
        let before = Flat::of(&state).types()?;
        let (next, results) =
            iterate(state, items_at(if reverse { len - 1 - count } else { count })?)?;
        state = checked("scan", before, next)?;
        columns.resize_with(results.len(), Vec::new);
        for (column, Leaf { value, role }) in columns.iter_mut().zip(results) {
            try_push("scan", column, Leaf { value: snapshot(value.into_array())?.into(), role })?;
        }
    }
    // A result that comes from a weak value in the state takes the dtype that the state ends with.
    let mut last = Vec::from_iter(columns.iter().map(|column| column[len - 1].clone()));
    if len == 1 && count_weak(&last) > 0 && count_weak(&Flat::of(&state).leaves) < weak_given {
        last = iterate(state.clone(), items_at(0)?)?.1;
    }
    let stack = |(mut column, last): (Vec<Leaf>, &Leaf)| {
        if reverse {
            column.reverse();
        }
        let adapted = |mut leaf: Leaf| leaf.adapt("scan", last).map(|_| leaf.value.into_array());
        let column: Vec<_> = column.into_iter().map(adapted).collect::<Result<_>>()?;
        Array::stack(&column, 0).map(Value::Array)
    };
    Ok((state, columns.into_iter().zip(&last).map(stack).collect::<Result<_>>()?))
}

fn arrays_of(flat: &Flat, what: &str) -> Result<Vec<Array>> {
    let array = |(item, leaf): (usize, &Leaf)| match leaf.role {
        Role::Array | Role::Weak => Ok(leaf.value.array().clone()),
        Role::Pattern | Role::List(..) => bail!(
            DType, "scan", "item {item} of the {what} is not a dense array of known shape";
            "capture it, or keep it in the state"
        ),
    };
    flat.leaves.iter().enumerate().map(array).collect()
}

fn common_length(arrays: &[Array], mut length: Option<usize>) -> Result<usize> {
    for (item, x) in arrays.iter().enumerate() {
        match (x.shape().first(), length) {
            (None, _) => {
                bail!(Shape, "scan", "input {item} has no axis to run along"; "capture it instead")
            }
            (Some(&len), Some(length)) if len != length => {
                bail!(Shape, "scan", "input {item} has length {len}, not {length}"; "give all the same length")
            }
            (Some(&len), _) => length = Some(len),
        }
    }
    length.ok_or_else(|| polyad_core::error!(Value, "scan", "there is nothing to run along"; "give inputs, or a length"))
}

fn check_results(first: &Flat, later: &Flat) -> Result<()> {
    first.check_like("scan", later, ["the first result", "a later one"])?;
    let mut pairs = first.leaves.iter().zip(&later.leaves).enumerate();
    match pairs.find(|(_, (a, b))| a.role != Role::Weak && !a.agrees_with(b, true)) {
        Some((item, (a, b))) => bail!(
            DType, "scan", "item {item} of the results is {a} at first and then {b}";
            "keep one type, or collect them in a TensorArray"
        ),
        None => Ok(()),
    }
}
