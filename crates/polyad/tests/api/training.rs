//! What Rust alone has of training. The optimisers' numbers are compared with PyTorch's from Python.

use std::collections::BTreeMap;

use polyad::random::{SharedGenerator, default_rng};
use polyad::sparse::{Format, SparseArray};
use polyad::{ErrorKind, Result, impl_tree, jit, prelude::*, scan, tree, vmap};

#[test]
fn a_loop_draws_in_each_iteration_of_each_call() -> Result<()> {
    let (rng, mut twin) = (SharedGenerator::new(3), default_rng(3));
    let step = |(), scale: &Array| {
        let draws = rng
            .draw_with(scale, |rng, scale| Ok((rng.normal(0, scale, &[])?, rng.permutation(4)?)))?;
        Ok(((), draws))
    };
    let (compiled, scales) =
        (jit(|scales: &Array| Ok(scan(step, (), scales)?.1)), [1.0, 10.0, 100.0]);
    for _ in 0..2 {
        let (normals, orders) = compiled(&scales.to_vec().into())?;
        for (at, scale) in scales.into_iter().enumerate() {
            assert_eq!(normals.slice(s![at])?, twin.normal(0, scale, &[])?);
            assert_eq!(orders.slice(s![at])?, twin.permutation(4)?);
        }
    }
    assert_eq!(rng.with(|rng| Ok(rng.to_bytes()))?, twin.to_bytes());
    Ok(())
}

#[test]
fn draws_that_would_repeat_are_refused() {
    let (rng, x) = (SharedGenerator::new(3), array![1.0, 2.0]);
    let errors = [
        vmap(|_: &Array| rng.draw(|rng| rng.permutation(2)))(&x),
        jit(|_: &Array| rng.with(|rng| rng.permutation(2)))(&x),
        jit(|_: &Array| default_rng(0).permutation(2))(&x),
    ];
    assert!(
        errors
            .iter()
            .all(|result| result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Trace))
    );
}

#[derive(Clone)]
struct Saved {
    layers: Vec<(Array, Option<Array>)>,
    tables: BTreeMap<&'static str, SparseArray>,
}
impl_tree!(Saved { layers, tables });

#[test]
fn a_tree_is_saved_under_its_paths() -> Result<()> {
    let saved = |value: f64, table: Array| -> Result<_> {
        let layers = vec![(array![value], None), (array![2.0 * value], Some(array![7]))];
        Ok(Saved {
            layers,
            tables: [("links", SparseArray::from_dense(&table, Format::Coo)?)].into(),
        })
    };
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let (path, first) = (folder.path().join("tree.safetensors"), saved(1.0, array![0.0, 5.0])?);
    tree::save(&path, &first)?;
    let file = polyad::load_named(&path)?;
    let mut names = Vec::from_iter(file.iter().map(|(name, _)| name));
    names.sort_unstable();
    assert_eq!(names, ["layers/0/0", "layers/1/0", "layers/1/1", "tables/links", "tables/links#1"]);
    assert_eq!(
        tree::leaves(&tree::load(&path, &saved(9.0, array![0.0, 9.0])?)?)?,
        tree::leaves(&first)?
    );

    let refusal = |like: &Saved| tree::load(&path, like).err().expect("it is unlike").to_string();
    assert!(refusal(&saved(1.0, array![5.0, 0.0])?).contains("other positions"));
    assert!(refusal(&Saved { layers: Vec::new(), ..first.clone() }).contains("no place for"));
    assert!(refusal(&tree::map(&first, |x| x.astype(DType::F32))?).contains("float64 of shape"));
    Ok(())
}
