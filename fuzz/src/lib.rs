//! What the fuzz targets share.

use polyad::Graph;
use polyad::files::{AnyArray, Contents, Format, LoadOptions, NamedArrays, SaveOptions};

/// Far below the fuzzer's cap on memory, so that passing that is a fault.
pub const MAX_DECOMPRESSED: u64 = 1 << 20;

/// Loading must not panic or ask for memory out of proportion, and what loads must survive a save.
pub fn check(format: Format, file: &[u8]) {
    let options = LoadOptions::new().format(format).max_decompressed(MAX_DECOMPRESSED);
    let contents = match options.load_from(file) {
        Ok(contents) => contents,
        Err(error) => return assert_ne!(error.kind(), polyad::ErrorKind::Memory, "{error}"),
    };
    let mut saved = Vec::new();
    if SaveOptions::new().format(format).save_to(&mut saved, contents.clone()).is_ok() {
        let back = LoadOptions::new().format(format).load_from(&saved[..]);
        assert_same(&contents.into_named(), &back.map(Contents::into_named).unwrap());
    }
}

/// Loading and describing a model must not panic. It is not run, since it may rightly loop for ever.
pub fn check_model(first_byte: u8, rest: &[u8]) {
    // A short file may stand for a large tensor, of which the limit makes an error.
    polyad::memory::set_limit(Some(1 << 26));
    if let Ok(graph) = Graph::load_from(&[&[first_byte], rest].concat()[..]) {
        assert!(graph.summary().contains("operations") && graph.to_dot().starts_with("digraph"));
    }
}

fn assert_same(first: &NamedArrays, second: &NamedArrays) {
    let values = |array: &AnyArray| match array {
        AnyArray::Sparse(sparse) => sparse.data().clone(),
        dense => dense.to_dense().unwrap(),
    };
    assert_eq!(first.len(), second.len());
    for (name, a) in first.iter() {
        let b = second.get(name).unwrap();
        assert_eq!((a.dtype(), a.shape()), (b.dtype(), b.shape()));
        assert!(values(a).array_equal_nan(&values(b)).unwrap());
    }
}
