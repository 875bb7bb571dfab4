//! Writing polyad's [`own`] functions, and the nodes that call them.

use std::sync::Arc;

use polyad_core::{DType, Result};

use super::{Builder, Name, Tensor, common_shape};
use crate::Port;
use crate::export::OPSET;
use crate::nodes::{Action, Attribute, Function, Meaning, ModelNode};
use crate::onnx::own;

impl Builder {
    pub(in crate::export) fn function_name(&self, operation: &str) -> String {
        own::numbered(operation, self.next_number())
    }

    /// A function with `counts` inputs and outputs. `write` adds its nodes, and may use no names
    /// other than its arguments.
    pub(in crate::export) fn function(
        &self,
        name: String,
        counts: [usize; 2],
        write: impl FnOnce(&[Name]) -> Result<Vec<Name>>,
    ) -> Result<Function> {
        let [inputs, outputs] = counts.map(|count| vec![Port::default(); count]);
        Ok(Function {
            domain: own::DOMAIN.into(),
            name,
            overload: String::new(),
            opsets: vec![(String::new(), OPSET), (own::DOMAIN.into(), own::VERSION)],
            parameters: Vec::new(),
            body: self.body(inputs, outputs, write)?,
            meaning: Meaning::Plain,
        })
    }

    pub(in crate::export) fn call(
        &self,
        function: Arc<Function>,
        inputs: &[&Name],
        attributes: Vec<(&str, Attribute)>,
    ) -> Vec<Name> {
        let outputs = Vec::from_iter(function.body.outputs.iter().map(|_| self.fresh()));
        let node = ModelNode { action: Action::Function(function), ..ModelNode::default() };
        self.push(node, inputs, attributes, &outputs);
        outputs
    }

    /// As [`op`](Self::op), but saved as a call of one of polyad's own functions. polyad runs
    /// `operation` itself, and other runtimes run the nodes that `write` adds.
    pub(in crate::export) fn spelled_out<const INPUTS: usize>(
        &self,
        operation: &str,
        inputs: [&Name; INPUTS],
        attributes: Vec<(&str, Attribute)>,
        write: impl FnOnce([Name; INPUTS]) -> Result<Name>,
    ) -> Name {
        let write = |names: &[Name]| Ok(vec![write(std::array::from_fn(|at| names[at].clone()))?]);
        let function = self.function(self.function_name(operation), [INPUTS, 1], write);
        let Some(function) = self.attempt(function) else { return self.fresh() };
        let parameters = attributes.iter().map(|&(name, _)| (name.into(), None)).collect();
        self.call(Function { parameters, ..function }.into(), &inputs, attributes).remove(0)
    }

    /// An element-wise `operation` that other runtimes compute by the formula that `write` adds.
    /// Its result has the dtype `result`. The formula is written once for each dtype, for scalars,
    /// and broadcasts to any shape.
    pub(in crate::export) fn formula<const INPUTS: usize>(
        &self,
        operation: &'static str,
        inputs: [&Tensor; INPUTS],
        result: DType,
        write: impl FnOnce(&[Tensor; INPUTS]) -> Tensor,
    ) -> Tensor {
        let dtype = inputs[0].dtype;
        let known = self.formulas.borrow().get(&(operation, dtype)).cloned();
        let function = known.or_else(|| {
            let write = |names: &[Name]| {
                Ok(vec![write(&std::array::from_fn(|at| names[at].clone().typed(dtype, &[]))).name])
            };
            let function = self.function(self.function_name(operation), [INPUTS, 1], write);
            let function = Arc::new(self.attempt(function)?);
            self.formulas.borrow_mut().insert((operation, dtype), function.clone());
            Some(function)
        });
        let call = |function| self.call(function, &inputs.map(|x| &x.name), Vec::new()).remove(0);
        function.map_or_else(|| self.fresh(), call).typed(result, &common_shape(&inputs))
    }
}
