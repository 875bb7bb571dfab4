//! Applying the same function to each array of a [`Tree`](crate::Tree), and saving all of them.

pub use polyad_trace::leafwise::{leaves, map, zip};
#[cfg(feature = "files")]
pub use stored::{load, save};

#[cfg(feature = "files")]
mod stored {
    use std::path::Path;

    use polyad_trace::raw::{named_arrays, with_named_arrays};

    use crate::{Result, Tree};

    /// Saves each array of `tree` under its path, such as `layers/0/bias`. The file's extension names a
    /// format that holds several arrays, such as `npz` or `safetensors`.
    ///
    /// ```
    /// # use polyad::{prelude::*, tree};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("layers.npz");
    /// let layers = vec![(array![[1.0, 2.0]], array![3.0])];
    /// tree::save(&path, &layers)?;
    /// assert_eq!(tree::load(&path, &tree::map(&layers, Array::zeros_like)?)?, layers);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn save(path: impl AsRef<Path>, tree: &impl Tree) -> Result<()> {
        crate::save(path, named_arrays("save", tree)?)
    }

    /// The tree that [`save`] wrote. `like` gives its nesting, its devices and whatever is not an array.
    ///
    /// # Errors
    /// Unless the file and `like` have the same paths, dtypes and shapes.
    pub fn load<T: Tree>(path: impl AsRef<Path>, like: &T) -> Result<T> {
        let file = crate::load_named(path)?;
        let names = file.iter().map(|(name, _)| name).chain(file.unread());
        let arrays = names.map(|name| Ok((name.to_owned(), file.dense(name)?.clone())));
        with_named_arrays("load", like, arrays.collect::<Result<_>>()?)
    }
}
