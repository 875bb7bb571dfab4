//! Replays the calls of `scripts/random_answers.py`, which explains the rows.
//!
//! The answers were made with glibc. Another maths library may change the last bits of a few.

use std::fmt::Debug;
use std::str::FromStr;

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use polyad_random::{Bound, Error, Generator, Integers, Probabilities, State};

use crate::{in_every_setting, seeded};

const LENGTHS: [usize; 14] = [3, 0, 1, 2, 47, 48, 97, 131, 2049, 9001, 8192, 70_001, 5, 300_000];

fn rows() -> impl Iterator<Item = [&'static str; 3]> {
    let lines = include_str!("numpy_answers.txt").lines().skip(1);
    lines.map(|line| line.split(" | ").collect::<Vec<_>>().try_into().unwrap())
}

#[test]
fn the_first_values_are_numpys() {
    for [call, values, _] in rows() {
        let drawn = draw(&mut seeded(0), call, 3).unwrap();
        assert_eq!((drawn.show)(&drawn.bytes), (drawn.restate)(values), "{call}");
    }
}

#[test]
fn long_runs_and_their_states_are_numpys() {
    let mut failures = Vec::new();
    in_every_setting(|level, threads| {
        let wrong = rows().filter(|[call, _, expected]| checksum(call) != *expected);
        failures.extend(wrong.map(|[call, ..]| format!("{call} ({level}, {threads} threads)")));
    });
    assert!(failures.is_empty(), "{failures:#?}");
}

fn checksum(call: &str) -> String {
    let (mut generator, mut hasher) = (seeded(0), crc32fast::Hasher::new());
    for flips in [false, true] {
        for len in LENGTHS {
            if flips {
                generator.random_f32(&mut [0.0]).unwrap();
            }
            hasher.update(&draw(&mut generator, call, len).unwrap().bytes);
            let State::Pcg64 { state, increment, has_spare, spare } = generator.state() else {
                panic!("the default bit generator is PCG64");
            };
            let fields = [state, increment, has_spare.into(), spare.into()];
            hasher.update(cast_slice(&fields));
        }
    }
    format!("{:08x}", hasher.finalize())
}

/// Drawn values of any type, with a way to print the first three and NumPy's in the same form.
struct Drawn {
    bytes: Vec<u8>,
    show: fn(&[u8]) -> String,
    restate: fn(&str) -> String,
}

fn filled<T: Pod + Debug + FromStr<Err: Debug>>(
    len: usize,
    fill: impl FnOnce(&mut [T]) -> Result<(), Error>,
) -> Result<Drawn, Error> {
    let mut values = vec![T::zeroed(); len];
    fill(&mut values)?;
    Ok(Drawn {
        bytes: cast_slice(&values).to_vec(),
        show: |bytes| {
            let first = bytes.chunks(size_of::<T>()).take(3).map(pod_read_unaligned::<T>);
            format!("{:?}", first.collect::<Vec<_>>())
        },
        restate: |text| format!("{:?}", text.split(' ').map(parse::<T>).collect::<Vec<_>>()),
    })
}

fn parse<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

fn repeated<T: Copy>(pattern: &[T], len: usize) -> Vec<T> {
    let mut values = pattern.repeat(len.div_ceil(pattern.len()));
    values.truncate(len);
    values
}

fn argument<T: Copy + FromStr<Err: Debug>>(text: &str, len: usize) -> Vec<T> {
    let values: Vec<T> = text.split(',').map(parse).collect();
    if values.len() == 1 { values } else { repeated(&values, len) }
}

fn probabilities(count: usize) -> Result<Probabilities, Error> {
    let weights = repeated(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0], count);
    let total: f64 = weights.iter().sum();
    let p: Vec<_> = weights.iter().map(|weight| weight / total).collect();
    Probabilities::new(&p, f64::EPSILON)
}

fn draw(rng: &mut Generator, call: &str, len: usize) -> Result<Drawn, Error> {
    let reals = |text| argument::<f64>(text, len);
    match *call.split(' ').collect::<Vec<_>>() {
        ["random"] => filled(len, |out| rng.random(out)),
        ["random_f32"] => filled(len, |out| rng.random_f32(out)),
        ["standard_normal"] => filled(len, |out| rng.standard_normal(out)),
        ["standard_normal_f32"] => filled(len, |out| rng.standard_normal_f32(out)),
        ["standard_exponential"] => filled(len, |out| rng.standard_exponential(out)),
        ["standard_exponential_f32"] => filled(len, |out| rng.standard_exponential_f32(out)),
        ["uniform", a, b] => filled(len, |out| rng.uniform(&reals(a), &reals(b), out)),
        ["normal", a, b] => filled(len, |out| rng.normal(&reals(a), &reals(b), out)),
        ["lognormal", a, b] => filled(len, |out| rng.lognormal(&reals(a), &reals(b), out)),
        ["exponential", a] => filled(len, |out| rng.exponential(&reals(a), out)),
        ["standard_gamma", a] => filled(len, |out| rng.gamma(&reals(a), &[1.0], out)),
        ["gamma", a, b] => filled(len, |out| rng.gamma(&reals(a), &reals(b), out)),
        ["beta", a, b] => filled(len, |out| rng.beta(&reals(a), &reals(b), out)),
        ["poisson", a] => filled(len, |out| rng.poisson(&reals(a), out)),
        ["binomial", n, p] => filled(len, |out| rng.binomial(&argument(n, len), &reals(p), out)),
        [method @ ("integers" | "closed"), dtype, low, high] => {
            integers(rng, dtype, [low, high], method == "closed", len)
        }
        ["permutation"] => filled(len, |out| rng.permutation(out)),
        ["shuffle", size] => filled(len * parse::<usize>(size), |out| {
            out.copy_from_slice(&repeated(&Vec::from_iter(0..251), out.len()));
            rng.shuffle(out, parse(size))
        }),
        ["choice", population] => filled(len, |out| rng.choice(parse(population), out)),
        ["distinct", ratio, order] => filled(len, |out| {
            rng.choice_distinct(parse::<u64>(ratio) * len as u64, order == "shuffled", out)
        }),
        ["weighted", population] => {
            let p = probabilities(parse(population))?;
            filled(len, |out| rng.choice_weighted(p, out))
        }
        ["weighted_distinct", ratio] => {
            let p = probabilities(parse::<usize>(ratio) * len + 1)?;
            filled(len, |out| rng.choice_weighted_distinct(p, out))
        }
        _ => panic!("unknown call: {call}"),
    }
}

fn integers(
    rng: &mut Generator,
    dtype: &str,
    texts: [&str; 2],
    endpoint: bool,
    len: usize,
) -> Result<Drawn, Error> {
    let patterns = texts.map(|text| text.split(',').map(|part| parse::<i128>(part) as u64));
    let bits = patterns.map(|pattern| repeated(&pattern.collect::<Vec<_>>(), len));
    let [low, high] = [0, 1].map(|end| match texts[end].parse() {
        Ok(scalar) => Bound::Scalar(scalar),
        Err(_) if texts[end].contains('-') => Bound::Signed(cast_slice(&bits[end])),
        Err(_) => Bound::Unsigned(&bits[end]),
    });
    let mut fill = |out: Integers<'_>| rng.integers(low, high, endpoint, out);
    match dtype {
        "bool" => filled(len, |out| fill(Integers::Bool(out))),
        "int8" => filled(len, |out| fill(Integers::I8(out))),
        "int16" => filled(len, |out| fill(Integers::I16(out))),
        "int32" => filled(len, |out| fill(Integers::I32(out))),
        "int64" => filled(len, |out| fill(Integers::I64(out))),
        "uint8" => filled(len, |out| fill(Integers::U8(out))),
        "uint16" => filled(len, |out| fill(Integers::U16(out))),
        "uint32" => filled(len, |out| fill(Integers::U32(out))),
        "uint64" => filled(len, |out| fill(Integers::U64(out))),
        _ => panic!("unknown dtype: {dtype}"),
    }
}
