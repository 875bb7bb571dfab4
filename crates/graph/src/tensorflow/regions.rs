//! The nesting of loops, or of branches, and which of them each value lies within.

use std::collections::HashMap;
use std::hash::Hash;

use polyad_core::{Result, bail};

use crate::nodes::{MOST_NESTED, ModelNode, too_deep};

/// A region's number, which is greater than those of the regions around it.
pub(super) type Region = usize;
pub(super) const OUTERMOST: Region = 0;

/// A tree of regions. A key tells apart the regions that have the same parent.
pub(super) struct Regions<K> {
    /// For each region, the regions from the outermost down to itself.
    paths: Vec<Vec<Region>>,
    children: HashMap<(Region, K), Region>,
    of_value: HashMap<String, Region>,
}

impl<K: Eq + Hash> Regions<K> {
    pub(super) fn new() -> Self {
        Self { paths: vec![vec![OUTERMOST]], children: HashMap::new(), of_value: HashMap::new() }
    }

    pub(super) fn child(&mut self, parent: Region, key: K) -> Result<Region> {
        if self.depth(parent) == MOST_NESTED {
            return Err(too_deep());
        }
        Ok(*self.children.entry((parent, key)).or_insert_with(|| {
            self.paths.push([&self.paths[parent][..], &[self.paths.len()]].concat());
            self.paths.len() - 1
        }))
    }

    pub(super) fn depth(&self, region: Region) -> usize {
        self.paths[region].len() - 1
    }

    pub(super) fn parent(&self, region: Region) -> Option<Region> {
        self.paths[region].iter().rev().nth(1).copied()
    }

    pub(super) fn of_value(&self, name: &str) -> Region {
        self.of_value.get(name).copied().unwrap_or(OUTERMOST)
    }

    /// Puts the results of `node` in `region`.
    pub(super) fn place(&mut self, node: &ModelNode, region: Region) {
        self.of_value.extend(node.results().map(|name| (name.into(), region)));
    }

    /// The innermost region of those that `node` reads from. The others must lie around it.
    pub(super) fn of_needs(&self, node: &ModelNode) -> Result<Region> {
        let regions = || node.needs().map(|name| self.of_value(name));
        let innermost = regions().max().unwrap_or(OUTERMOST);
        if !regions().all(|region| self.paths[innermost].contains(&region)) {
            bail!(Format, "load", "{node} takes values from two separate loops or branches");
        }
        Ok(innermost)
    }
}
