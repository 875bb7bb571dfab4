//! What is particular to the generator's Rust interface. NumPy's numbers are tested beside the
//! kernels, and from Python.

use polyad::random::{BitGenerator, Generator, Sampling, SeedSequence, default_rng, random_state};
use polyad::{ErrorKind, Result, prelude::*};

use crate::machine::at_every_level;

#[test]
fn draws_do_not_depend_on_the_machine_nor_does_what_follows_them() {
    type Draw = fn(&mut Generator, &[usize]) -> Result<Array>;
    let draws: [(&str, Draw); 5] = [
        ("random", |rng, shape| rng.random(shape, DType::F32)),
        ("normal", |rng, shape| rng.normal(array![0, 5, 9], 2, shape)),
        ("exponential", |rng, shape| rng.exponential(3, shape)),
        ("integers", |rng, shape| rng.integers(0, 3_000_000_000_i64, shape, DType::I64)),
        ("choice", |rng, shape| rng.choice(&array![4, 5, 6], shape, Sampling::new())),
    ];
    for (name, draw) in draws {
        let twice = || {
            let rng = &mut default_rng(9);
            Array::concat(&[draw(rng, &[70_001, 3])?, draw(rng, &[5, 3])?], 0)
        };
        assert_eq!(at_every_level(name, twice).len(), 1, "{name}");
    }
}

#[test]
fn a_saved_generator_goes_on_and_a_damaged_one_is_refused() -> Result<()> {
    let mut rng = default_rng(1).spawn();
    rng.random(&[3], DType::F32)?;
    let bytes = rng.to_bytes();
    let mut restored = Generator::from_bytes(&bytes)?;
    assert_eq!(restored.random(&[3], DType::F32)?, rng.random(&[3], DType::F32)?);
    assert_eq!(restored.spawn().permutation(20)?, rng.spawn().permutation(20)?);
    for damaged in [&[][..], &bytes[..40], &bytes[8..], &bytes[..bytes.len() - 1]] {
        assert_eq!(Generator::from_bytes(damaged).unwrap_err().kind(), ErrorKind::Format);
    }
    Ok(())
}

#[test]
fn a_saved_legacy_generator_keeps_its_spare_normal_draw() -> Result<()> {
    let mut on_pcg =
        Generator::new(BitGenerator::Pcg64, SeedSequence::new(&[3]).with_pool_size(8)?);
    on_pcg.set_legacy(true);
    for mut rng in [random_state(1), on_pcg] {
        rng.standard_normal(&[3], DType::F64)?;
        let bytes = rng.to_bytes();
        let mut restored = Generator::from_bytes(&bytes)?;
        assert_eq!(restored.normal(0, 1, &[4])?, rng.normal(0, 1, &[4])?);
        assert_eq!(restored.spawn().zipf(2, &[20])?, rng.spawn().zipf(2, &[20])?);
        assert_eq!(Generator::from_bytes(&bytes[..64]).unwrap_err().kind(), ErrorKind::Format);
    }
    Ok(())
}

#[test]
fn a_default_generator_is_saved_in_the_first_layout() {
    let bytes = default_rng(7).to_bytes();
    assert_eq!((bytes.len(), bytes[0], bytes[72]), (80, 1, 7));
}

#[test]
fn a_shuffle_leaves_clones_alone() -> Result<()> {
    let rising = Array::arange(0, 50, 1, DType::I64)?;
    let mut shuffled = rising.clone();
    default_rng(2).shuffle(&mut shuffled, 0)?;
    assert_eq!(shuffled, default_rng(2).permutation(50)?);
    assert_eq!(shuffled.sort(0)?, rising);
    Ok(())
}

#[test]
fn a_chosen_dtype_rounds_the_same_draws() -> polyad::Result<()> {
    let [mut ours, mut plain] = [5; 2].map(polyad::random::default_rng);
    assert!(ours.with_dtype(DType::I32).normal(0, 1, &[3]).is_err());
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let draws = [
            ours.with_dtype(dtype).gamma(2, 3, &[5])?,
            ours.with_dtype(dtype).bernoulli(0.5, &[9])?,
        ];
        for (draws, want) in
            draws.into_iter().zip([plain.gamma(2, 3, &[5])?, plain.bernoulli(0.5, &[9])?])
        {
            assert_eq!((draws.dtype(), draws), (dtype, want.astype(dtype)?));
        }
    }
    assert_eq!(polyad::random::randn_as(&[2], DType::F32)?.dtype(), DType::F32);
    Ok(())
}
