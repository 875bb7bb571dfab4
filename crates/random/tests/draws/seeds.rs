//! Seeding, spawning, and saving a state.

use polyad_random::{Generator, SeedSequence};

use crate::seeded;

fn first_draw(mut generator: Generator) -> f64 {
    let mut value = [0.0];
    generator.random(&mut value).unwrap();
    value[0]
}

fn child(mut parent: SeedSequence, index: usize) -> SeedSequence {
    std::iter::repeat_with(|| parent.spawn()).nth(index).unwrap()
}

/// Each answer is `default_rng(seed).random()` for the same `numpy.random.SeedSequence`.
#[test]
fn seeds_give_numpys_streams() {
    let root = SeedSequence::from_integers;
    let table = [
        (root(&[0]), 0.6369616873214543),
        (root(&[42]), 0.7739560485559633),
        (root(&[1 << 32]), 0.8897387912781343),
        (root(&[u128::MAX]), 0.24291404157889662),
        (root(&[1, 0, 1 << 40, 3, 4]), 0.6330206681012791),
        (root(&[]), 0.6369616873214543),
        (child(root(&[7]), 1), 0.4805820057358118),
        (child(child(root(&[7]), 2), 0), 0.11155207687949731),
        (child(root(&[u128::MAX]), 0), 0.9230343767164164),
        (SeedSequence { spawn_key: vec![1 << 40], ..root(&[7]) }, 0.21235308701407918),
    ];
    for (seed, expected) in table {
        assert_eq!(first_draw(Generator::new(&seed)), expected, "{seed:?}");
    }
}

#[test]
fn the_system_gives_a_new_seed_each_time() {
    assert_ne!(SeedSequence::from_system(4).unwrap(), SeedSequence::from_system(4).unwrap());
}

#[test]
fn a_restored_state_keeps_its_spare_half() {
    let mut original = seeded(3);
    original.random_f32(&mut [0.0; 5]).unwrap();
    let restored = Generator::from_state(original.state()).unwrap();
    let [expected, actual] = [original, restored].map(|mut generator| {
        let mut values = [0.0; 4];
        generator.random_f32(&mut values).unwrap();
        values
    });
    assert_eq!(actual, expected);
}
