//! A run of numbers with a separator between them, and no rows.

use polyad_array::Array;
use polyad_core::memory::try_push;
use polyad_core::{DType, Result, bail, with_number};

use super::cell::shown;
use super::value::Value;

/// The first `count` numbers in `text`, or all of them, and how many bytes they took.
///
/// White space may stand around each number. A `separator` of nothing else matches any run of it.
///
/// # Errors
/// If something is neither a value of `dtype` nor the separator.
///
/// ```
/// # use polyad::{files, prelude::*};
/// assert_eq!(files::fromstring("1, 2, 3", DType::I32, ",", Some(2))?, (array![1, 2], 6));
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "fromfile")]
pub fn fromstring(
    text: &str,
    dtype: DType,
    separator: &str,
    count: Option<usize>,
) -> Result<(Array, usize)> {
    with_number!(dtype, T => read::<T>(text, separator.trim(), count))
}

fn read<T: Value>(text: &str, separator: &str, count: Option<usize>) -> Result<(Array, usize)> {
    let (mut values, mut rest) = (Vec::<T>::new(), text.trim_start());
    while !rest.is_empty() && Some(values.len()) != count {
        let Some((value, after)) = first_value(rest, separator) else {
            bail!(
                Format, "fromstring", "{} does not start with a value of {} and a separator",
                shown(rest), T::DTYPE; "mend the text, or give another dtype or separator"
            );
        };
        try_push("fromstring", &mut values, value)?;
        rest = after.trim_start();
    }
    let array = Array::from_bytes(bytemuck::cast_slice(&values), T::DTYPE, &[values.len()])?;
    Ok((array, text.len() - rest.len()))
}

/// The value that `text` starts with, and what follows its separator.
fn first_value<'a, T: Value>(text: &'a str, separator: &str) -> Option<(T, &'a str)> {
    let ends = |&(at, symbol): &(usize, char)| {
        symbol.is_whitespace() || !separator.is_empty() && text[at..].starts_with(separator)
    };
    let (word, after) =
        text.split_at(text.char_indices().find(ends).map_or(text.len(), |end| end.0));
    let after = after.trim_start();
    Some((T::parse(word)?, if after.is_empty() { after } else { after.strip_prefix(separator)? }))
}
