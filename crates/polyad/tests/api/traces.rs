//! Transforms from Rust, against derivatives worked out by hand. The rules are checked from Python.

use std::cell::Cell;
use std::collections::BTreeMap;

use polyad::prelude::*;
use polyad::{ErrorKind, Result, Span, TensorArray, cond, grad, jit, scan, vmap, while_loop};

#[test]
fn a_gradient_has_its_arguments_structure_and_dtypes() -> Result<()> {
    type Model = (BTreeMap<&'static str, Array>, Option<Array>, Vec<Array>);
    let loss = |(named, _, rest): &Model| (&named["w"] * &rest[0]).sum(..);
    let model = (
        BTreeMap::from([("w", array![1.0_f32, 2.0]), ("unused", array![7.0])]),
        None,
        vec![array![3.0_f32, 4.0]],
    );
    for (named, absent, rest) in [grad(loss)(&model)?, jit(grad(loss))(&model)?] {
        assert_eq!(named["w"].to_vec::<f32>()?, [3.0, 4.0]);
        assert_eq!((&named["unused"], absent), (&array![0.0], None));
        assert_eq!((rest[0].dtype(), &rest[0]), (DType::F32, &array![1.0_f32, 2.0]));
    }
    Ok(())
}

#[test]
fn writes_through_a_mutable_view_are_traced() -> Result<()> {
    // x₀², x₁ + x₀x₂ and 0, added up.
    let function = |x: &Array| {
        let (mut y, first) = (x.clone(), x.slice(s![0])?);
        y.slice_mut(s![0])?.assign(first.square()?)?;
        let mut middle = y.slice_mut(s![1..2])?;
        middle += &first * x.slice(s![2])?;
        y.slice_mut(s![2])?.assign(0)?;
        let mut plain = Array::zeros(&[4], DType::F64)?;
        plain.slice_mut(s![1..])?.assign(y)?;
        plain.sum(..)
    };
    let (x, slope) = (array![2.0, 3.0, 5.0], array![9.0, 1.0, 2.0]);
    assert_eq!(grad(function)(&x)?, slope);
    assert_eq!(jit(grad(function))(&x)?, slope);
    assert_eq!(grad(jit(function))(&x)?, slope);
    assert_eq!(vmap(function)(&Array::stack(&[&x, &slope], 0)?)?, array![17.0, 100.0]);
    assert_eq!(x, array![2.0, 3.0, 5.0]);
    Ok(())
}

#[test]
fn a_function_is_traced_once_for_each_signature_and_runs_on_any_thread() -> Result<()> {
    let traces = Cell::new(0);
    let double = jit(|x: &Array| {
        traces.set(traces.get() + 1);
        x.multiply(2)
    });
    for x in [array![1, 2], array![3, 4], array![1, 2, 3], array![5, 6]] {
        assert_eq!(double(&x)?, &x + &x);
    }
    assert_eq!(traces.get(), 2);

    let slope = &jit(grad(|x: &Array| x.pow(3)));
    std::thread::scope(|scope| {
        for x in [1.0, 2.0, 3.0, 4.0] {
            scope.spawn(move || {
                assert_eq!(slope(&Array::scalar(x)).ok(), Some(Array::scalar(3.0 * x * x)))
            });
        }
    });
    Ok(())
}

#[test]
fn a_traced_value_cannot_be_read_or_outlive_its_trace() -> Result<()> {
    let x = Array::scalar(1.0);
    let read = jit(|x: &Array| x.multiply(x.item::<f64>()?))(&x);
    assert_eq!(read.map_err(|error| error.kind()), Err(ErrorKind::Trace));
    let viewed = grad(|x: &Array| Ok(Array::scalar(x.view::<f64>()?.iter().sum::<f64>())))(&x);
    assert_eq!(viewed.map_err(|error| error.kind()), Err(ErrorKind::Trace));

    let leaked = Cell::new(None);
    grad(|x: &Array| {
        leaked.set(Some(x.clone()));
        x.exp()
    })(&x)?;
    let used = leaked.take().expect("the function was called").sin();
    assert_eq!(used.map_err(|error| error.kind()), Err(ErrorKind::Trace));
    Ok(())
}

#[test]
fn a_panic_in_a_trace_leaves_none_open() -> Result<()> {
    let misfit = jit(|x: &Array| Ok(x + array![1.0, 2.0, 3.0]));
    let attempt = std::panic::AssertUnwindSafe(|| misfit(&array![1.0, 2.0]));
    assert!(std::panic::catch_unwind(attempt).is_err());
    // In an open `jit` the other branch would be called too.
    let chosen = cond(&Array::scalar(true), || Ok(Array::scalar(1)), || unreachable!())?;
    assert_eq!(chosen, Array::scalar(1));
    assert_eq!(grad(Array::square)(&Array::scalar(3.0))?, Array::scalar(6.0));
    Ok(())
}

#[test]
fn long_loops_need_little_stack_even_to_be_dropped() -> Result<()> {
    const ITERATIONS: usize = 100_000;
    let repeated = |x: &Array| {
        let iteration = |(count, sum, seen): (Array, Array, TensorArray)| {
            Ok((count + 1, &sum + x, seen.append(&sum)?))
        };
        let start = (Array::scalar(0), x.zeros_like()?, TensorArray::new(x.dtype()));
        let (_, sum, seen) = while_loop(|(count, ..)| count.less(ITERATIONS), iteration, start)?;
        Ok(sum + seen.read(10)?)
    };
    let work =
        move || [grad(repeated)(&Array::scalar(0.5)), jit(grad(repeated))(&Array::scalar(0.5))];
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(work);
    for slope in thread.expect("it starts").join().expect("it does not panic") {
        assert_eq!(slope?.item::<f64>()?, ITERATIONS as f64 + 10.0);
    }
    Ok(())
}

#[test]
fn a_compiled_scan_swaps_its_state_as_if_all_at_once() -> Result<()> {
    let fibonacci = jit(|(start, steps): &((Array, Array), Array)| {
        scan(|(a, b), _| Ok(((b.clone(), &a + b), a)), start.clone(), steps)
    });
    let start = (Array::scalar(0_i64), Array::scalar(1_i64));
    let (_, terms) = fibonacci(&(start.clone(), Array::zeros(&[12], DType::Bool)?))?;
    assert_eq!(terms.to_vec::<i64>()?, [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]);
    assert_eq!(start, (Array::scalar(0_i64), Array::scalar(1_i64)));
    Ok(())
}

#[test]
fn one_program_serves_slices_and_masks_of_every_length() -> Result<()> {
    let traces = Cell::new(0);
    let loss = |x: &Array, n: &Array| {
        traces.set(traces.get() + 1);
        let head = x.index(s![Span::to(n)])?;
        head.index(s![head.greater(0)?])?.square()?.sum(..)
    };
    let slope = jit(|(x, n): &(Array, Array)| grad(|x: &Array| loss(x, n))(x));
    for (n, wanted) in [(0, [0.0; 3]), (2, [2.0, 0.0, 0.0]), (9, [2.0, 0.0, 6.0])] {
        assert_eq!(slope(&(array![1.0, -2.0, 3.0], Array::scalar(n)))?.to_vec::<f64>()?, wanted);
    }
    assert_eq!(traces.get(), 1);
    Ok(())
}

#[test]
fn a_sequence_grows_inside_a_compiled_loop() -> Result<()> {
    let fibonacci = jit(|limit: &Array| {
        let last = |x: &Array| x.slice(s![-2..])?.sum(keep(0));
        let extend = |x: Array| Array::concat(&[&x, &last(&x)?], 0);
        while_loop(|x| last(x)?.less(limit)?.all(..), extend, array![1_i64, 1])
    });
    assert_eq!(fibonacci(&Array::scalar(10))?, array![1, 1, 2, 3, 5, 8]);
    assert_eq!(fibonacci(&Array::scalar(0))?, array![1, 1]);
    Ok(())
}
