//! A generator as bytes: little-endian numbers of 64 bits.
//!
//! The first number names the layout. In layout 1, PCG64's state and the seed follow. Layout 2 puts
//! five options before the state: whether the generator is legacy, whether it has a spare normal
//! draw, that draw's bits, the seed's pool size, and the kind of bit generator.
//!
//! Layout 1 is written whenever it can hold the generator, so that older versions can read it.

use polyad_core::{Result, error};
use polyad_random::{Generator as Stream, State};

use super::seed::POOL_SIZE;
use super::{Generator, SeedSequence};

const PCG64: u64 = 0;
const MT19937: u64 = 1;

/// The options that layout 1 implies.
const FIRST_OPTIONS: [u64; 5] = [0, 0, 0, POOL_SIZE as u64, PCG64];

impl Generator {
    /// The generator's whole state, which [`from_bytes`](Self::from_bytes) restores on any machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (kind, state) = state_numbers(self.state());
        let (seed, spare) = (&self.seed, self.spare_normal());
        let options = [
            self.is_legacy().into(),
            spare.is_some().into(),
            spare.map_or(0, f64::to_bits),
            seed.pool_size() as u64,
            kind,
        ];
        let mut numbers = match options {
            FIRST_OPTIONS => vec![1],
            _ => [&[2], &options[..]].concat(),
        };
        numbers.extend(state);
        numbers.extend([seed.children(), seed.spawn_key().len() as u64]);
        numbers.extend(seed.spawn_key());
        numbers.extend(seed.entropy().iter().map(|&word| u64::from(word)));
        numbers.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    /// The generator that [`to_bytes`](Self::to_bytes) saved.
    ///
    /// # Errors
    /// If the bytes are not a saved generator.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        parse(bytes).ok_or_else(|| {
            error!(
                Format, "Generator::from_bytes", "these {} bytes are not a saved generator", bytes.len();
                "pass all that `to_bytes` gave"
            )
        })
    }
}

fn state_numbers(state: State) -> (u64, Vec<u64>) {
    match state {
        State::Pcg64 { state, increment, has_spare, spare } => {
            let [state, increment] = [state, increment].map(|x| [x as u64, (x >> 64) as u64]);
            (PCG64, [state, increment, [has_spare.into(), spare.into()]].concat())
        }
        State::Mt19937 { key, position } => {
            (MT19937, key.iter().map(|&word| word.into()).chain([position as u64]).collect())
        }
    }
}

fn parse(bytes: &[u8]) -> Option<Generator> {
    let (numbers, []) = bytes.as_chunks() else { return None };
    let numbers = Vec::from_iter(numbers.iter().copied().map(u64::from_le_bytes));
    let (&[is_legacy, has_spare, spare, pool_size, kind], rest) = match numbers.split_first()? {
        (1, rest) => (&FIRST_OPTIONS, rest),
        (2, rest) => rest.split_first_chunk()?,
        _ => return None,
    };
    let (state, rest) = parse_state(kind, rest)?;
    let mut stream = Stream::from_state(state).ok()?;
    stream.is_legacy = is_legacy != 0;
    stream.spare_normal = (has_spare != 0).then_some(f64::from_bits(spare));

    let (&[children, depth], rest) = rest.split_first_chunk()?;
    let (spawn_key, entropy) = rest.split_at_checked(depth.try_into().ok()?)?;
    let seed = SeedSequence::new(&words(entropy)?).with_lineage(spawn_key, children);
    Some(Generator { stream, seed: seed.with_pool_size(pool_size.try_into().ok()?).ok()? })
}

/// The state at the start of `numbers`, and the numbers after it.
fn parse_state(kind: u64, numbers: &[u64]) -> Option<(State, &[u64])> {
    match kind {
        PCG64 => {
            let (&[a, b, c, d, has_spare, spare], rest) = numbers.split_first_chunk()?;
            let [state, increment] =
                [(a, b), (c, d)].map(|(low, high)| u128::from(high) << 64 | u128::from(low));
            let (has_spare, spare) = (has_spare != 0, spare as u32);
            Some((State::Pcg64 { state, increment, has_spare, spare }, rest))
        }
        MT19937 => {
            let ([key @ .., position], rest) = numbers.split_first_chunk::<625>()?;
            let (key, position) = (words(key)?.try_into().ok()?, (*position).try_into().ok()?);
            Some((State::Mt19937 { key, position }, rest))
        }
        _ => None,
    }
}

fn words(numbers: &[u64]) -> Option<Vec<u32>> {
    numbers.iter().map(|&number| number.try_into().ok()).collect()
}
