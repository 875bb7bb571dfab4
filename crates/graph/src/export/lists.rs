//! Lists as ONNX's sequences. A sequence has no empty slots, so zeros fill the gaps. A slot that
//! was emptied holds an array of the wrong shape, so that reading it fails.

use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Result};
use polyad_trace::raw::{Access, Join, List, ListOp, Value};

use super::builder::{Builder, Name, Tensor, int};
use super::derivatives::stopped_list;
use super::inexpressible;
use crate::Port;
use crate::nodes::Attribute;
use crate::onnx::code_of;

/// The type of a sequence of `element`. It states no shape, since an emptied slot has another one.
pub(super) fn port(element: &ArrayType) -> Port {
    Port { is_sequence: true, dtype: Some(stored(element).dtype), ..Port::default() }
}

/// The type in which an element is kept. No sequence may hold `BF16`.
fn stored(element: &ArrayType) -> ArrayType {
    let dtype = if element.dtype == DType::BF16 { DType::F32 } else { element.dtype };
    ArrayType::new(dtype, &element.shape)
}

/// Casts an element from the dtype of `from` to that of `to`.
fn converted(b: &Builder, value: Name, from: &ArrayType, to: &ArrayType) -> Name {
    b.cast(&Tensor::new(value, from.clone()), to.dtype).name
}

/// The operations on sequences of one type.
struct Sequences<'a> {
    b: &'a Builder,
    element: &'a ArrayType,
}

pub(super) fn apply(b: &Builder, op: &ListOp, inputs: &[Name], given: &ArrayType) -> Result<Name> {
    let element = &stored(given);
    let (on, list) = (Sequences { b, element }, &inputs[0]);
    let at = || inputs[1].clone().typed(DType::I64, &[]);
    match op {
        ListOp::Length => Ok(on.len(list).name),
        ListOp::Locate(access) => Ok(on.locate(list, &at(), *access).name),
        ListOp::Get(_) => Ok(converted(b, on.get(list, &at())?, element, given)),
        ListOp::Set => {
            let value = converted(b, inputs[2].clone(), given, element);
            Ok(on.replace(&on.extend(list, &b.with("Add", &at(), 1.0))?, &at(), &value))
        }
        ListOp::Clear { is_emptied: true } => {
            Ok(b.spelled_out("take", [list, &inputs[1]], Vec::new(), |[list, at]| {
                let nothing = ArrayType::new(element.dtype, &[&element.shape[..], &[0]].concat());
                Ok(on.replace(&list, &at.typed(DType::I64, &[]), &b.zeros(&nothing)?))
            }))
        }
        ListOp::Clear { is_emptied: false } => {
            on.change(list, &at(), &|| Ok(on.replace(list, &at(), &b.zeros(element)?)))
        }
        ListOp::Open => {
            Ok(b.op("SequenceInsert", [&on.extend(list, &at())?, &b.zeros(element)?, &at()], []))
        }
        ListOp::Close => on.change(list, &at(), &|| Ok(b.op("SequenceErase", [list, &at()], []))),
        ListOp::Extend => on.extend(list, &at()),
        ListOp::Add => {
            on.append(&on.empty(), &b.binary("Max", &on.len(list), &on.len(&inputs[1])), |at| {
                Ok(b.op("Add", [&on.get(list, at)?, &on.get(&inputs[1], at)?], []))
            })
        }
        ListOp::StopGradient => Ok(stopped_list(b, list)),
    }
}

pub(super) fn constant(b: &Builder, list: &List, given: &ArrayType) -> Result<Name> {
    let element = &stored(given);
    let on = Sequences { b, element };
    let (mut sequence, mut len) = (on.empty(), 0);
    let reach = |sequence: Name, len: usize, end: usize| match end > len {
        true => on.append(&sequence, &b.integer((end - len) as i64), |_| b.zeros(element)),
        false => Ok(sequence),
    };
    for (at, value) in list.written() {
        let Value::Array(value) = value else { return Err(inexpressible("a list of lists")) };
        let value = converted(b, b.constant(value)?, given, element);
        sequence = b.op("SequenceInsert", [&reach(sequence, len, at)?, &value], []);
        len = at + 1;
    }
    reach(sequence, len, list.len())
}

pub(super) fn joined(b: &Builder, list: &Name, given: &ArrayType, join: Join) -> Result<Name> {
    let element = &stored(given);
    let rest = element.shape.get(usize::from(join == Join::Concat)..).unwrap_or_default();
    let shape = Some([None].into_iter().chain(rest.iter().copied().map(Some)).collect());
    let result = Port { dtype: Some(element.dtype), shape, ..Port::default() };
    let how = || [("axis", int(0)), ("new_axis", int(usize::from(join == Join::Stack)))];
    let whole = || Ok(vec![b.op("ConcatFromSequence", [list], how())]);
    // ONNX does not join an empty sequence.
    let nothing = || Ok(vec![b.zeros(&ArrayType::new(element.dtype, &[&[0], rest].concat()))?]);
    let has_any = b.with("Greater", &Sequences { b, element }.len(list), 0.0);
    let all = b.choose(&has_any, vec![result], [&whole, &nothing])?.remove(0);
    Ok(converted(b, all, element, given))
}

impl Sequences<'_> {
    fn empty(&self) -> Name {
        self.b.op("SequenceEmpty", [], [("dtype", Attribute::Int(code_of(self.element.dtype)))])
    }

    fn len(&self, list: &Name) -> Tensor {
        self.b.op("SequenceLength", [list], []).typed(DType::I64, &[])
    }

    fn locate(&self, list: &Name, index: &Tensor, access: Access) -> Tensor {
        let (b, len) = (self.b, self.len(list));
        let at = b.select(&b.with("Less", index, 0.0), &b.binary("Add", index, &len), index);
        let is_below_end = match access {
            Access::Existing => b.binary("Less", &at, &len),
            Access::Between => b.binary("LessOrEqual", &at, &len),
            Access::Growing => b.with("Less", &at, Access::MOST_SLOTS as f64),
        };
        b.require(&at, &b.binary("And", &is_below_end, &b.with("GreaterOrEqual", &at, 0.0)))
    }

    /// The element at `at`. Past the end it is zeros, since a list of cotangents may be shorter
    /// than its primal.
    fn get(&self, list: &Name, at: &Tensor) -> Result<Name> {
        let (b, element) = (self.b, Port::typed("", self.element.dtype, &self.element.shape));
        let read = || {
            // This fails for a slot that was emptied.
            let (found, shape) = (b.op("SequenceAt", [list, at], []), self.element.shape.clone());
            Ok(vec![b.op("Reshape", [&found, &b.lengths(shape)], [("allowzero", int(1))])])
        };
        let zeros = || Ok(vec![b.zeros(self.element)?]);
        Ok(b.choose(&b.binary("Less", at, &self.len(list)), vec![element], [&read, &zeros])?
            .remove(0))
    }

    /// The list that `changed` gives, or `list` itself if `at` is past the end.
    fn change(&self, list: &Name, at: &Tensor, changed: &dyn Fn() -> Result<Name>) -> Result<Name> {
        let (is_within, ports) =
            (self.b.binary("Less", at, &self.len(list)), vec![port(self.element)]);
        Ok(self
            .b
            .choose(&is_within, ports, [&|| Ok(vec![changed()?]), &|| Ok(vec![list.clone()])])?
            .remove(0))
    }

    fn replace(&self, list: &Name, at: &Tensor, value: &Name) -> Name {
        let longer = self.b.op("SequenceInsert", [list, value, at], []);
        self.b.op("SequenceErase", [&longer, &self.b.with("Add", at, 1.0)], [])
    }

    /// The list, padded with zeros to at least `len` slots.
    fn extend(&self, list: &Name, len: &Tensor) -> Result<Name> {
        let missing = self.b.with("Max", &self.b.binary("Sub", len, &self.len(list)), 0.0);
        self.append(list, &missing, |_| self.b.zeros(self.element))
    }

    /// The list, with `item(i)` appended for each `i` below `count`.
    fn append(
        &self,
        list: &Name,
        count: &Tensor,
        item: impl FnOnce(&Tensor) -> Result<Name>,
    ) -> Result<Name> {
        let step = |number: &Tensor, state: &[Name]| {
            Ok(vec![self.b.op("SequenceInsert", [&state[0], &item(number)?], [])])
        };
        let (state, ports) = (std::slice::from_ref(list), vec![port(self.element)]);
        Ok(self.b.repeat([Some(count), None], state, ports, step)?.remove(0))
    }
}
