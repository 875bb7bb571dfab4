//! Nested structures of arrays, and the flat form in which transforms handle them.

mod containers;
pub mod leafwise;
mod names;

use std::fmt::{self, Debug, Write};

use polyad_array::Array;
use polyad_core::{Result, bail};

use self::names::Names;
pub use self::names::{named_arrays, with_named_arrays};
use crate::TensorArray;
use crate::ir::Value;
use crate::outline::{Join, Outline};
use crate::tensor_array::Pending;

/// Something that holds arrays, and so can pass in and out of [`grad`](crate::grad),
/// [`jit`](crate::jit), [`vmap`](crate::vmap) and loops.
///
/// Arrays, sparse arrays and [`TensorArray`]s are trees, and so are tuples, fixed arrays, `Vec`s,
/// `Option`s and maps of trees. [`impl_tree!`](crate::impl_tree) makes a struct one.
#[doc(alias = "pytree")]
pub trait Tree: Clone {
    /// Visits each tree within, always in the same order, and [notes](Visitor::note) all else that
    /// a function of it could depend on.
    fn visit(&mut self, visitor: &mut Visitor);
}

/// Collects or replaces the arrays in a [`Tree`].
pub struct Visitor(Task);

enum Task {
    Collect(Flat),
    Replace(std::vec::IntoIter<Leaf>, Result<()>),
    Name(Names),
}

#[derive(Clone)]
pub(crate) struct Leaf {
    pub value: Value,
    pub role: Role,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Role {
    Array,
    /// A 0-d array that stands for a plain number, and so takes the dtype of what it meets.
    Weak,
    /// Indices of a sparse array. They have no derivative, and are not mapped.
    Pattern,
    /// A [`TensorArray`], or else the array that it will be joined into once its size is known.
    List(Outline, Option<Join>),
}

#[derive(Clone, Default)]
pub(crate) struct Flat {
    pub leaves: Vec<Leaf>,
    /// What the tree noted, with `*` for each leaf.
    pub structure: String,
}

impl Visitor {
    /// Adds to the description of the tree's structure. [`jit`](crate::jit) compiles once for each
    /// description, and a loop's state must keep its own.
    ///
    /// A field that holds no array, such as a flag or a length, must be noted if it may vary.
    pub fn note(&mut self, text: impl fmt::Display) {
        if let Task::Collect(flat) = &mut self.0 {
            // Writing to a string cannot fail, and a text that does is only cut short.
            let _ = write!(flat.structure, "{text}");
        }
    }

    /// Visits a `tree` within, under the name that its arrays have in a file.
    pub fn field(&mut self, name: impl fmt::Display, tree: &mut impl Tree) {
        let Task::Name(names) = &mut self.0 else { return tree.visit(self) };
        names.path.push(name.to_string());
        tree.visit(self);
        if let Task::Name(names) = &mut self.0 {
            names.path.pop();
        }
    }

    /// Collects the leaf that `give` makes, or hands the next one to `take`.
    fn exchange(&mut self, give: impl FnOnce() -> Leaf, take: impl FnOnce(Leaf) -> Result<()>) {
        match &mut self.0 {
            Task::Collect(flat) => {
                flat.leaves.push(give());
                flat.structure.push('*');
            }
            Task::Replace(leaves, outcome) => {
                let leaf = leaves.next().expect("`Tree::visit` visits the same leaves every time");
                if let Err(error) = take(leaf) {
                    *outcome = Err(error);
                }
            }
            Task::Name(names) => names.add(),
        }
    }

    fn array(&mut self, array: &mut Array, role: &mut Role) {
        let leaf = matches!(self.0, Task::Collect(_)).then(|| match Pending::of(array) {
            Some(pending) => pending.leaf(),
            None => Leaf { value: array.clone().into(), role: role.clone() },
        });
        self.exchange(
            || leaf.expect("it is collecting"),
            |leaf| {
                (*array, *role) = match leaf.role {
                    Role::List(outline, Some(join)) => {
                        (TensorArray::from_parts(leaf.value, outline).join(join)?, Role::Array)
                    }
                    role => (leaf.value.into_array(), role),
                };
                Ok(())
            },
        );
    }

    fn each<'a, T: Tree + 'a>(&mut self, trees: impl IntoIterator<Item = &'a mut T>) {
        self.note('[');
        trees.into_iter().enumerate().for_each(|(position, tree)| self.field(position, tree));
        self.note(']');
    }

    fn entries<'a, T: Tree + 'a>(
        &mut self,
        entries: impl IntoIterator<Item = (impl Debug, &'a mut T)>,
    ) {
        self.note('{');
        for (key, tree) in entries {
            self.note(format_args!("{key:?}:"));
            self.field(Unquoted(key), tree);
        }
        self.note('}');
    }
}

/// Visits an array that may be weak, and so promote as a plain number does.
pub fn visit_weak(visitor: &mut Visitor, array: &mut Array, is_weak: &mut bool) {
    let mut role = if *is_weak { Role::Weak } else { Role::Array };
    visitor.array(array, &mut role);
    *is_weak = role == Role::Weak;
}

impl Flat {
    pub(crate) fn of(tree: &impl Tree) -> Self {
        let mut visitor = Visitor(Task::Collect(Self::default()));
        tree.clone().visit(&mut visitor);
        let Task::Collect(flat) = visitor.0 else { unreachable!("the task does not change") };
        flat
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        self.leaves.iter().map(|leaf| leaf.value.clone()).collect()
    }

    /// The same, with zeros that take no memory in place of the values.
    pub(crate) fn types(&self) -> Result<Self> {
        let zeros: Result<Vec<_>> = self.leaves.iter().map(|leaf| leaf.value.ty().zero()).collect();
        Ok(Self { leaves: self.with_values(zeros?), structure: self.structure.clone() })
    }

    /// Leaves in the same roles, with other values.
    pub(crate) fn with_values(&self, values: impl IntoIterator<Item = Value>) -> Vec<Leaf> {
        let leaf = |(leaf, value): (&Leaf, _)| Leaf { value, role: leaf.role.clone() };
        self.leaves.iter().zip(values).map(leaf).collect()
    }

    /// Refuses `other` unless it is nested in the same way, with lists in the same places.
    pub(crate) fn check_like(
        &self,
        operation: &'static str,
        other: &Self,
        names: [&str; 2],
    ) -> Result<()> {
        let [own, others] = names;
        if self.structure != other.structure {
            bail!(
                DType, operation, "{own} is nested as {} but {others} as {}", self.structure,
                other.structure; "give both the same structure"
            );
        }
        let mut pairs = self.leaves.iter().zip(&other.leaves);
        if let Some(odd) = pairs.position(|(a, b)| a.join() != b.join()) {
            bail!(
                DType, operation, "item {odd} of {own} is {} but that of {others} is {}",
                self.leaves[odd], other.leaves[odd]; "give both the same kind of value"
            );
        }
        Ok(())
    }
}

/// Every array in a tree that holds no list, with the positions of its sparse arrays.
pub fn arrays_within(tree: &impl Tree) -> Vec<Array> {
    Flat::of(tree).leaves.into_iter().map(|leaf| leaf.value.into_array()).collect()
}

/// A tree like `template`, with other [`arrays_within`].
pub fn with_arrays_within<T: Tree>(template: &T, arrays: &[Array]) -> Result<T> {
    rebuild(template, Flat::of(template).with_values(arrays.iter().cloned().map(Value::Array)))
}

/// A tree like `template`, with these leaves.
pub(crate) fn rebuild<T: Tree>(template: &T, leaves: Vec<Leaf>) -> Result<T> {
    let (mut tree, mut visitor) =
        (template.clone(), Visitor(Task::Replace(leaves.into_iter(), Ok(()))));
    tree.visit(&mut visitor);
    let Task::Replace(_, outcome) = visitor.0 else { unreachable!("the task does not change") };
    outcome.map(|()| tree)
}

impl Leaf {
    pub(crate) fn array(array: Array) -> Self {
        Self { value: array.into(), role: Role::Array }
    }

    /// `None` for an array. For a list, how it is to be joined, if at all.
    fn join(&self) -> Option<Option<Join>> {
        if let Role::List(_, join) = self.role { Some(join) } else { None }
    }
}

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.role {
            Role::List(outline, _) => fmt::Display::fmt(outline, f),
            _ => fmt::Display::fmt(&self.value.ty(), f),
        }
    }
}

/// A key as it stands in a path. It is formatted only if the path is asked for.
struct Unquoted<K>(K);

impl<K: fmt::Debug> fmt::Display for Unquoted<K> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{:?}", self.0).trim_matches('"'))
    }
}
