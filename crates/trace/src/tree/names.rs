//! The names that a tree's arrays have in a file.

use std::collections::HashMap;

use polyad_array::Array;
use polyad_core::{Result, Tuple, bail};

use super::{Flat, Leaf, Role, Task, Tree, Visitor, rebuild};

#[derive(Default)]
pub(super) struct Names {
    /// The fields, keys and positions that lead to the tree being visited.
    pub path: Vec<String>,
    all: Vec<String>,
    counts: HashMap<String, usize>,
}

impl Names {
    /// Names the next leaf. Those at one path, such as a sparse array's parts, are numbered.
    pub(super) fn add(&mut self) {
        let name = if self.path.is_empty() { "array".into() } else { self.path.join("/") };
        let count = self.counts.entry(name.clone()).or_default();
        self.all.push(if *count == 0 { name } else { format!("{name}#{count}") });
        *count += 1;
    }
}

fn named_leaves(operation: &'static str, tree: &impl Tree) -> Result<Vec<(String, Leaf)>> {
    let mut visitor = Visitor(Task::Name(Names::default()));
    tree.clone().visit(&mut visitor);
    let Task::Name(names) = visitor.0 else { unreachable!("the task does not change") };
    let named = Vec::from_iter(names.all.into_iter().zip(Flat::of(tree).leaves));
    if let Some((name, leaf)) = named.iter().find(|(_, leaf)| leaf.value.is_list()) {
        bail!(DType, operation, "{name:?} is a {leaf}"; "`stack` it first");
    }
    Ok(named)
}

/// Each array of `tree`, by its path.
pub fn named_arrays(operation: &'static str, tree: &impl Tree) -> Result<Vec<(String, Array)>> {
    let array = |(name, leaf): (_, Leaf)| (name, leaf.value.into_array());
    Ok(named_leaves(operation, tree)?.into_iter().map(array).collect())
}

/// A tree like `like`, with the `arrays` of the same paths. They must have the same dtypes and shapes.
pub fn with_named_arrays<T: Tree>(
    operation: &'static str,
    like: &T,
    mut arrays: HashMap<String, Array>,
) -> Result<T> {
    const FIX: &str = "give a tree like the one that was saved";
    let mut leaves = Vec::new();
    for (name, Leaf { value, role }) in named_leaves(operation, like)? {
        let (old, Some(new)) = (value.array(), arrays.remove(&name)) else {
            bail!(Value, operation, "the file has no array {name:?}"; "{FIX}");
        };
        if (new.dtype(), new.shape()) != (old.dtype(), old.shape()) {
            bail!(
                Shape, operation, "{name:?} is {} of shape {} in the file, but {} of shape {} in the tree",
                new.dtype(), Tuple(new.shape()), old.dtype(), Tuple(old.shape()); "{FIX}"
            );
        }
        let new = new.to_device(old.device())?;
        if role == Role::Pattern && !new.array_equal(old)? {
            bail!(Value, operation, "the sparse array at {name:?} stores other positions in the file"; "{FIX}");
        }
        leaves.push(Leaf { value: new.into(), role });
    }
    if let Some(extra) = arrays.keys().min() {
        bail!(Value, operation, "the tree has no place for the file's {extra:?}"; "{FIX}");
    }
    rebuild(like, leaves)
}
