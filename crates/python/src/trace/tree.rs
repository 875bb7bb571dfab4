//! Nested tuples, lists, dicts and dataclasses as trees.

use std::sync::Arc;

use polyad::sparse::SparseArray;
use polyad::{Array, TensorArray, Tree, Visitor};
use polyad_array::raw;
use polyad_core::bail;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString, PyTuple};

use super::tensor_array::PyTensorArray;
use crate::arguments::is_list_or_tuple;
use crate::class::PyArray;
use crate::error::{Result, type_name};
use crate::exchange::import;
use crate::input::{number, unshared};
use crate::scalar::{Single, from_array};
use crate::{Object, sparse};

/// Deeper nesting is taken for a container that holds itself.
const DEEPEST: usize = 100;

#[derive(Clone)]
pub(super) struct PyTree {
    root: Arc<TreeNode>,
    items: Vec<Item>,
    opaque_keys: Option<Arc<[Py<PyAny>]>>,
}

#[derive(Clone)]
enum Item {
    Array { array: Array, is_weak: bool, was_0d_array: bool },
    List(TensorArray),
    Sparse(Box<SparseArray>),
}

enum TreeNode {
    /// An array or the like, by its index among the items.
    Item(usize),
    /// `None`, a string, a generator or a static field, with a text that tells it from others.
    Fixed(Py<PyAny>, String),
    Tuple(Vec<TreeNode>),
    List(Vec<TreeNode>),
    /// Holds the class, a name that is unique to that class, and the fields.
    NamedTuple(Py<PyAny>, String, Vec<TreeNode>),
    /// Holds an empty dict of the same class, and each key with its `repr` and value.
    Dict(Py<PyAny>, Vec<(Py<PyAny>, String, TreeNode)>),
    /// Holds the class, and each attribute with its name.
    Dataclass(Py<PyAny>, Vec<(Py<PyAny>, String, TreeNode)>),
}

/// What the objects of a tree are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// They share the memory, and may not be written to.
    Argument,
    /// They have memory of their own.
    Result,
    /// As `Result`, but a 0-d array is always a scalar, so that every iteration sees the same type.
    State,
}

struct Reader<'a> {
    operation: &'static str,
    items: Vec<Item>,
    opaque_keys: Vec<Py<PyAny>>,
    /// The guide tree's items, if `None` is to be read as zeros like them.
    zeros_like: Option<&'a [Item]>,
}

impl PyTree {
    pub(super) fn of(operation: &'static str, object: &Object) -> Result<Self> {
        Reader::new(operation, None).tree(object, None)
    }

    /// As `of`, with the keys of each dict in this tree's order if they are the same keys.
    pub(super) fn read_alike(&self, operation: &'static str, object: &Object) -> Result<Self> {
        Reader::new(operation, None).tree(object, Some(&self.root))
    }

    /// As `read_alike`, with `None` standing for zeros.
    pub(super) fn read_cotangent(&self, operation: &'static str, object: &Object) -> Result<Self> {
        Reader::new(operation, Some(&self.items)).tree(object, Some(&self.root))
    }

    /// What the text of its structure cannot tell apart: keys other than strings and integers,
    /// whose `repr` need not be unique, subclasses of `dict`, dataclasses and their static fields.
    pub(super) fn opaque_keys(&self) -> &[Py<PyAny>] {
        self.opaque_keys.as_deref().unwrap_or_default()
    }

    /// The tree without its items, as a guide for `read_alike`.
    pub(super) fn nesting(&self) -> Self {
        Self { root: self.root.clone(), items: Vec::new(), opaque_keys: None }
    }

    pub(super) fn into_object(self, py: Python<'_>, purpose: Use) -> Result<Object<'_>> {
        let mut objects = self.items.into_iter().map(|item| item.into_object(py, purpose));
        self.root.build(py, &mut objects)
    }

    /// Its nesting, with `objects` in place of its items.
    pub(super) fn filled_with<'py>(
        &self,
        py: Python<'py>,
        mut objects: impl Iterator<Item = Result<Object<'py>>>,
    ) -> Result<Object<'py>> {
        self.root.build(py, &mut objects)
    }

    /// An axis for each array, from `axes` that are nested like the tree or like a top part of it.
    pub(super) fn axes(&self, name: &str, axes: &Object) -> Result<Vec<Option<isize>>> {
        let mut all = Vec::new();
        self.spread_axes(&self.root, name, axes, &mut all)?;
        Ok(all)
    }

    fn spread_axes(
        &self,
        node: &TreeNode,
        name: &str,
        axes: &Object,
        all: &mut Vec<Option<isize>>,
    ) -> Result<()> {
        let fits = |len: usize| Ok::<_, PyErr>(axes.len()? == len);
        match (node, axes.extract::<Option<isize>>()) {
            (TreeNode::Item(at), Ok(axis)) => all.extend(vec![axis; self.items[*at].array_count()]),
            (_, Ok(_)) => {
                node.children().try_for_each(|child| self.spread_axes(child, name, axes, all))?
            }
            (
                TreeNode::Tuple(nodes) | TreeNode::List(nodes) | TreeNode::NamedTuple(.., nodes),
                _,
            ) if is_list_or_tuple(axes) && fits(nodes.len())? => {
                for (child, axes) in nodes.iter().zip(axes.try_iter()?) {
                    self.spread_axes(child, name, &axes?, all)?;
                }
            }
            (TreeNode::Dict(_, entries), _)
                if axes.is_instance_of::<PyDict>() && fits(entries.len())? =>
            {
                for (key, _, child) in entries {
                    self.spread_axes(child, name, &axes.get_item(key)?, all)?;
                }
            }
            (TreeNode::Dataclass(class, fields), _) if axes.get_type().is(class) => {
                for (_, field, child) in
                    fields.iter().filter(|(.., child)| !matches!(child, TreeNode::Fixed(..)))
                {
                    self.spread_axes(child, name, &axes.getattr(field)?, all)?;
                }
            }
            _ => bail!(
                Value, "vmap", "{} in `{name}` does not match how the values are nested", axes.repr()?;
                "give an integer or `None`, or a container with one for each entry"
            ),
        }
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn new(operation: &'static str, zeros_like: Option<&'a [Item]>) -> Self {
        Self { operation, items: Vec::new(), opaque_keys: Vec::new(), zeros_like }
    }

    fn tree(mut self, object: &Object, guide: Option<&TreeNode>) -> Result<PyTree> {
        let root = Arc::new(self.node(object, guide, 0)?);
        let opaque_keys = (!self.opaque_keys.is_empty()).then(|| self.opaque_keys.into());
        Ok(PyTree { root, items: self.items, opaque_keys })
    }

    fn push(&mut self, item: Item) -> TreeNode {
        self.items.push(item);
        TreeNode::Item(self.items.len() - 1)
    }

    fn node(
        &mut self,
        object: &Object,
        guide: Option<&TreeNode>,
        depth: usize,
    ) -> Result<TreeNode> {
        let py = object.py();
        if let Some(ours) = PyArray::from_object(object.as_borrowed()) {
            let array = ours.array()?.clone();
            let was_0d_array = array.ndim() == 0;
            return Ok(self.push(Item::Array { array, is_weak: false, was_0d_array }));
        }
        if let Some(scalar) = Single::of(object.as_borrowed()) {
            let (array, is_weak) = (scalar.to_array()?, scalar.is_weak);
            return Ok(self.push(Item::Array { array, is_weak, was_0d_array: false }));
        }
        if depth > DEEPEST {
            bail!(Value, self.operation, "the values are nested more than {DEEPEST} deep"; "check that no container holds itself");
        }
        if let (true, Some(items), Some(guide)) = (object.is_none(), self.zeros_like, guide) {
            let zeros = guide
                .item_numbers()
                .into_iter()
                .map(|at| items[at].zeros()?.into_object(py, Use::Argument));
            let (zeros, like) = (guide.build(py, &mut { zeros })?, self.zeros_like.take());
            let node = self.node(&zeros, Some(guide), depth);
            self.zeros_like = like;
            return node;
        }
        if object.is_none() || object.is_exact_instance_of::<PyString>() {
            return Ok(TreeNode::Fixed(object.clone().unbind(), object.repr()?.to_string()));
        }
        if is_list_or_tuple(object) {
            let mut guides = guide.into_iter().flat_map(TreeNode::children);
            let child =
                |child: PyResult<Bound<PyAny>>| self.node(&child?, guides.next(), depth + 1);
            let nodes = object.try_iter()?.map(child).collect::<Result<_>>()?;
            return Ok(match object.get_type() {
                _ if object.is_instance_of::<PyList>() => TreeNode::List(nodes),
                class
                    if object.is_exact_instance_of::<PyTuple>()
                        || !class.hasattr(intern!(py, "_make"))? =>
                {
                    TreeNode::Tuple(nodes)
                }
                class => {
                    let name = format!("{}@{:p}", class.name()?, class.as_ptr());
                    TreeNode::NamedTuple(class.into_any().unbind(), name, nodes)
                }
            });
        }
        if object.is_instance_of::<PyDict>() {
            return self.dict(object, guide, depth);
        }
        if crate::random::stream_of(object).is_some() {
            return Ok(self.opaque(object, format!("generator@{:p}", object.as_ptr())));
        }
        let class = object.get_type();
        if class.hasattr(intern!(py, "__dataclass_fields__"))?
            && !class.hasattr(intern!(py, "__array__"))?
        {
            return self.dataclass(object, guide, depth);
        }
        let item = Item::of(object).map_err(|cause| {
            let unknown = polyad_core::error!(
                DType, self.operation, "a {} is not an array, a number, or a tuple, list, dict or dataclass of them", type_name(object);
                "capture it in the function, name it in `static_argnums`, or give its field the metadata \
                `{{\"static\": True}}`"
            );
            let (unknown, cause) = (PyErr::from(crate::error::Raised::from(unknown)), PyErr::from(cause));
            if cause.is_instance_of::<pyo3::exceptions::PyTypeError>(py) { unknown } else { cause }
        })?;
        Ok(self.push(item))
    }

    /// A value that is passed as it is, and gets programs of its own.
    fn opaque(&mut self, object: &Object, text: String) -> TreeNode {
        self.opaque_keys.push(object.clone().unbind());
        TreeNode::Fixed(object.clone().unbind(), text)
    }

    fn dataclass(
        &mut self,
        object: &Object,
        guide: Option<&TreeNode>,
        depth: usize,
    ) -> Result<TreeNode> {
        let class = object.get_type().into_any().unbind();
        self.opaque_keys.push(class.clone_ref(object.py()));
        let mut guides = guide.into_iter().flat_map(TreeNode::children);
        let attributes = python!(object.py(), "_dataclasses", "attributes").call1((object,))?;
        let field = |attribute: PyResult<Object>| {
            let ((name, value, is_static), guide): ((Object, Object, bool), _) =
                (attribute?.extract()?, guides.next());
            let node = match is_static {
                true => self.opaque(&value, value.repr()?.to_string()),
                false => self.node(&value, guide, depth + 1)?,
            };
            Ok((name.clone().unbind(), name.to_string(), node))
        };
        Ok(TreeNode::Dataclass(class, attributes.try_iter()?.map(field).collect::<Result<_>>()?))
    }

    fn dict(
        &mut self,
        object: &Object,
        guide: Option<&TreeNode>,
        depth: usize,
    ) -> Result<TreeNode> {
        let py = object.py();
        let mut keys: Vec<_> =
            object.try_iter()?.map(|key| Ok((key?, None))).collect::<PyResult<_>>()?;
        if let Some(TreeNode::Dict(_, entries)) = guide
            && entries.len() == keys.len()
            && entries.iter().all(|(key, ..)| object.contains(key).unwrap_or(false))
        {
            keys =
                entries.iter().map(|(key, _, child)| (key.bind(py).clone(), Some(child))).collect();
        }
        let empty = if object.is_exact_instance_of::<PyDict>() {
            PyDict::new(py).into_any()
        } else {
            self.opaque_keys.push(object.get_type().into_any().unbind());
            object.call_method0("copy")?
        };
        empty.call_method0(intern!(py, "clear"))?;
        let entry = |(key, guide): (Bound<PyAny>, _)| {
            if !key.is_exact_instance_of::<PyString>() && !key.is_exact_instance_of::<PyInt>() {
                self.opaque_keys.push(key.clone().unbind());
            }
            let node = self.node(&object.get_item(&key)?, guide, depth + 1)?;
            Ok((key.clone().unbind(), key.repr()?.to_string(), node))
        };
        Ok(TreeNode::Dict(empty.unbind(), keys.into_iter().map(entry).collect::<Result<_>>()?))
    }
}

impl TreeNode {
    fn children(&self) -> impl Iterator<Item = &TreeNode> {
        let (listed, keyed) = match self {
            Self::Tuple(nodes) | Self::List(nodes) | Self::NamedTuple(.., nodes) => {
                (&nodes[..], &[][..])
            }
            Self::Dict(_, entries) | Self::Dataclass(_, entries) => (&[][..], &entries[..]),
            Self::Item(_) | Self::Fixed(..) => (&[][..], &[][..]),
        };
        listed.iter().chain(keyed.iter().map(|(.., node)| node))
    }

    fn item_numbers(&self) -> Vec<usize> {
        if let Self::Item(at) = self {
            vec![*at]
        } else {
            self.children().flat_map(Self::item_numbers).collect()
        }
    }

    fn build<'py>(
        &self,
        py: Python<'py>,
        items: &mut dyn Iterator<Item = Result<Object<'py>>>,
    ) -> Result<Object<'py>> {
        let mut children =
            || self.children().map(|child| child.build(py, items)).collect::<Result<Vec<_>>>();
        Ok(match self {
            Self::Item(_) => items.next().expect("there is an object for each item")?,
            Self::Fixed(object, _) => object.bind(py).clone(),
            Self::Tuple(_) => PyTuple::new(py, children()?)?.into_any(),
            Self::List(_) => PyList::new(py, children()?)?.into_any(),
            Self::NamedTuple(class, ..) => {
                class.bind(py).call_method1(intern!(py, "_make"), (children()?,))?
            }
            Self::Dict(empty, entries) => {
                let dict = empty.bind(py).call_method0(intern!(py, "copy"))?;
                entries
                    .iter()
                    .zip(children()?)
                    .try_for_each(|((key, ..), value)| dict.set_item(key, value))?;
                dict
            }
            Self::Dataclass(class, fields) => {
                let names = Vec::from_iter(fields.iter().map(|(name, ..)| name));
                python!(py, "_dataclasses", "assembled").call1((class, names, children()?))?
            }
        })
    }

    fn visit(&self, items: &mut [Item], visitor: &mut Visitor) {
        let mut each = |[open, close]: [&str; 2], visitor: &mut Visitor| {
            visitor.note(open);
            self.children().for_each(|child| child.visit(items, visitor));
            visitor.note(close);
        };
        match self {
            Self::Item(at) => match &mut items[*at] {
                Item::Array { array, is_weak, .. } => {
                    polyad_trace::raw::visit_weak(visitor, array, is_weak)
                }
                Item::List(list) => list.visit(visitor),
                Item::Sparse(sparse) => sparse.visit(visitor),
            },
            Self::Fixed(_, text) => visitor.note(text),
            Self::Tuple(_) => each(["(", ")"], visitor),
            Self::List(_) => each(["[", "]"], visitor),
            Self::NamedTuple(_, name, _) => {
                visitor.note(name);
                each(["(", ")"], visitor);
            }
            Self::Dict(_, entries) | Self::Dataclass(_, entries) => {
                visitor.note('{');
                for (_, key, child) in entries {
                    visitor.note(format_args!("{key}:"));
                    child.visit(items, visitor);
                }
                visitor.note('}');
            }
        }
    }
}

impl Tree for PyTree {
    fn visit(&mut self, visitor: &mut Visitor) {
        self.root.visit(&mut self.items, visitor);
    }
}

impl Item {
    fn of(object: &Object) -> Result<Self> {
        if let Ok(list) = object.cast::<PyTensorArray>() {
            return Ok(Self::List(list.get().0.clone()));
        }
        Ok(match sparse::sparse_of(object)? {
            Some(sparse) => Self::Sparse(Box::new(sparse)),
            None => Self::Array {
                array: import(object, None)?.array,
                is_weak: number(object)?.is_some(),
                was_0d_array: false,
            },
        })
    }

    fn array_count(&self) -> usize {
        match self {
            Self::Sparse(sparse) => {
                1 + polyad_sparse::raw::parts_mut(&mut sparse.clone()).1.count()
            }
            Self::Array { .. } | Self::List(_) => 1,
        }
    }

    fn zeros(&self) -> Result<Self> {
        Ok(match self {
            &Self::Array { ref array, was_0d_array, .. } => {
                Self::Array { array: array.zeros_like()?, is_weak: false, was_0d_array }
            }
            Self::List(list) => Self::List(TensorArray::new(list.dtype())),
            Self::Sparse(sparse) => {
                Self::Sparse(Box::new(sparse.with_data(&sparse.data().zeros_like()?)?))
            }
        })
    }

    fn into_object(self, py: Python<'_>, purpose: Use) -> Result<Object<'_>> {
        let prepared = |array: Array| match (purpose, raw::as_dense(&array)) {
            (Use::Argument, Some(dense)) => Ok(raw::from_dense(dense.clone().read_only())),
            _ => unshared(array),
        };
        match self {
            Self::Array { array, is_weak, was_0d_array }
                if array.ndim() == 0 && (!was_0d_array || purpose == Use::State) =>
            {
                from_array(py, array, is_weak)
            }
            Self::Array { array, .. } => {
                let object = PyArray::new(prepared(array)?);
                let object = if purpose == Use::Argument { object.into_argument() } else { object };
                object.into_object(py)
            }
            Self::List(list) => Ok(Bound::new(py, PyTensorArray(list))?.into_any()),
            Self::Sparse(array) => {
                let object = sparse::wrap(py, polyad_sparse::raw::map_parts(*array, prepared)?)?;
                if purpose == Use::Argument {
                    object.cast::<sparse::PySparse>()?.get().make_argument();
                }
                Ok(object)
            }
        }
    }
}
