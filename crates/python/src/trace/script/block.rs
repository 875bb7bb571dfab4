//! A scripted function, or one of its branches or loop bodies, once it is traced.

use polyad::Array;
use polyad_array::raw::{self, Scope};
use polyad_trace::raw::Block;
use pyo3::prelude::*;

use super::IS_SCRIPTING;
use super::kind::{Form, Kind, arrays_of, objects_of};
use crate::Object;
use crate::callback::call_back;
use crate::class::write;
use crate::error::Result;
use crate::input::unshared;
use crate::trace::in_python;

#[pyclass(name = "Block", module = "polyad._native._script", frozen)]
pub(super) struct PyBlock {
    block: Block,
    inputs: Vec<Kind>,
    outputs: Vec<Kind>,
}

#[pymethods]
impl PyBlock {
    /// Traces `function`, which takes a list of values of these `kinds`, and returns a list of values and
    /// a list of their kinds.
    #[new]
    fn new(function: &Object, kinds: Vec<Kind>, is_whole: bool) -> Result<Self> {
        let (types, mut outputs) = (
            kinds.iter().map(|kind| (kind.ty.clone(), kind.form != Form::Strided)).collect(),
            Vec::new(),
        );
        let was_scripting = IS_SCRIPTING.replace(true);
        let block = Block::trace(types, |inputs| {
            in_python(|| {
                let values: Object;
                (values, outputs) =
                    call_back(function, (objects_of(function.py(), inputs, &kinds)?,), None)?
                        .extract()?;
                arrays_of(&values, &outputs)
            })
        });
        IS_SCRIPTING.set(was_scripting);
        Ok(Self {
            block: if is_whole { block?.into_whole() } else { block }?,
            inputs: kinds,
            outputs,
        })
    }

    /// Whether it uses a value that something else is tracing, and so cannot be used again later.
    #[getter]
    fn has_captures(&self) -> bool {
        self.block.has_captures()
    }

    /// Applies its operations to `values`, one by one.
    fn replay<'py>(&self, values: &Object<'py>) -> Result<Vec<Object<'py>>> {
        objects_of(values.py(), self.block.replay(arrays_of(values, &self.inputs)?)?, &self.outputs)
    }

    /// Its results. Its first outputs are not among those, but are the new contents of the `written` values.
    fn call<'py>(&self, values: &Object<'py>, written: Vec<usize>) -> Result<Vec<Object<'py>>> {
        const NAME: &str = "script";
        let (py, mut inputs) = (values.py(), arrays_of(values, &self.inputs)?);
        let targets = Vec::from_iter(written.iter().map(|&at| inputs[at].clone()));
        if Scope::current() == Scope::Eager {
            for (&at, dense) in
                written.iter().zip(&targets).filter_map(|(at, x)| Some((at, raw::as_dense(x)?)))
            {
                // SAFETY: as for any write from Python. No view of it outlives this call.
                inputs[at] = raw::from_dense(unsafe { dense.lent(NAME) }?);
            }
        }
        let mut contents = py.detach(|| self.block.call(inputs))?;
        // A result may be in an argument's memory, which the writes below must not change.
        let apart = |x: Array| {
            if targets.iter().any(|target| target.may_share_memory(&x)) {
                x.copy()
            } else {
                unshared(x)
            }
        };
        let results = contents
            .split_off(written.len())
            .into_iter()
            .map(apart)
            .collect::<polyad::Result<_>>()?;
        let is_in_place = |x: &Array, target: &Array| {
            raw::as_dense(x)
                .zip(raw::as_dense(target))
                .is_some_and(|(x, target)| x.operand().coincides_with(&target.operand()))
        };
        let moved =
            contents.into_iter().enumerate().filter(|(at, x)| !is_in_place(x, &targets[*at]));
        for (at, x) in
            moved.map(|(at, x)| Ok((at, apart(x)?))).collect::<polyad::Result<Vec<_>>>()?
        {
            write(&values.get_item(written[at])?, NAME, (&targets[at], &[]), |out| out.assign(x))?;
        }
        objects_of(py, results, &self.outputs[written.len()..])
    }

    fn explain(&self, kernels: bool) -> Result<String> {
        Ok(self.block.explain(kernels)?)
    }
}
