//! The types that are trees.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};

use polyad_array::{Array, linalg};
use polyad_core::Tuple;
use polyad_sparse::SparseArray;

use super::{Role, Tree, Visitor};
use crate::TensorArray;

/// Implements [`Tree`] for a struct. Leaving a field out does not compile.
///
/// Fields that hold no arrays follow a `;`. They must be `Debug`, and [`jit`](crate::jit) compiles
/// once for each way that they print.
///
/// ```
/// # use polyad::{grad, impl_tree, prelude::*};
/// #[derive(Clone)]
/// struct Curve { scale: Array, offset: Array, degree: u32 }
/// impl_tree!(Curve { scale, offset; degree });
///
/// let at_three = |curve: &Curve| Ok(&curve.scale * 3_i32.pow(curve.degree) + &curve.offset);
/// let curve = Curve { scale: Array::scalar(0.5), offset: Array::scalar(1.0), degree: 2 };
/// assert_eq!(grad(at_three)(&curve)?.scale.item::<f64>()?, 9.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[macro_export]
macro_rules! impl_tree {
    ($Struct:ty { $($tree:ident),* $(,)? $(; $($plain:ident),* $(,)?)? }) => {
        impl $crate::Tree for $Struct {
            fn visit(&mut self, visitor: &mut $crate::Visitor) {
                let Self { $($tree,)* $($($plain,)*)? } = self;
                $(visitor.field(stringify!($tree), $tree);)*
                $($(visitor.note(format_args!("{:?};", $plain));)*)?
            }
        }
    };
}

/// These may gain fields, so no pattern can list them all.
macro_rules! factorisations {
    ($($Struct:ident: $($field:ident)*;)*) => {$(
        impl Tree for linalg::$Struct {
            fn visit(&mut self, visitor: &mut Visitor) {
                visitor.each([$(&mut self.$field),*]);
            }
        }
    )*};
}
factorisations! {
    Eigen: eigenvalues eigenvectors;
    LeastSquares: solution residuals rank singular_values;
    LogDeterminant: sign logabsdet;
    Lu: p l u;
    Qr: q r;
    Svd: u s vh;
}

impl Tree for Array {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.array(self, &mut Role::Array);
    }
}

impl Tree for TensorArray {
    fn visit(&mut self, visitor: &mut Visitor) {
        let leaf = self.leaf(None);
        visitor.exchange(
            || leaf,
            |leaf| {
                let Role::List(outline, _) = leaf.role else {
                    panic!("a list is replaced by a list")
                };
                *self = Self::from_parts(leaf.value, outline);
                Ok(())
            },
        );
    }
}

/// Only the stored values have derivatives.
impl Tree for SparseArray {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.note(format_args!("{:?}{}", self.format(), Tuple(self.shape())));
        let (values, pattern) = polyad_sparse::raw::parts_mut(self);
        values.visit(visitor);
        pattern.for_each(|indices| visitor.array(indices, &mut Role::Pattern));
    }
}

impl<T: Tree> Tree for Vec<T> {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.each(self);
    }
}

impl<T: Tree, const N: usize> Tree for [T; N] {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.each(self);
    }
}

impl<T: Tree> Tree for Option<T> {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.note('[');
        self.iter_mut().for_each(|tree| tree.visit(visitor));
        visitor.note(']');
    }
}

impl<T: Tree> Tree for Box<T> {
    fn visit(&mut self, visitor: &mut Visitor) {
        T::visit(self, visitor);
    }
}

impl<K: Clone + Debug, T: Tree> Tree for BTreeMap<K, T> {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.entries(self.iter_mut());
    }
}

/// The entries are visited in the order of their keys.
impl<K: Clone + Debug + Ord + Hash, T: Tree, S: BuildHasher + Clone> Tree for HashMap<K, T, S> {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.entries(BTreeMap::from_iter(self.iter_mut()));
    }
}

macro_rules! tuples {
    ($(($($T:ident $position:tt),*))*) => {$(
        impl<$($T: Tree),*> Tree for ($($T,)*) {
            fn visit(&mut self, visitor: &mut Visitor) {
                visitor.note('(');
                $(visitor.field($position, &mut self.$position);)*
                visitor.note(')');
            }
        }
    )*};
}
tuples! {
    () (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5) (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
