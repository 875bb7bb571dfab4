//! Short numbers, read eight bytes at a time. Their signs and lengths vary at random, so a loop
//! over their bytes would spend most of its time on mispredicted branches.

/// Enough for a sign, a point and two runs of eight digits.
const WINDOW: usize = 18;
const POWERS_OF_TEN: [u32; 8] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];

/// A number with no exponent, and fewer than eight digits on each side of any point.
pub(super) struct ShortNumber {
    pub is_negative: bool,
    /// The value is `digits / divisor`.
    pub digits: u64,
    pub divisor: u32,
    /// Its length in bytes.
    pub len: usize,
}

impl ShortNumber {
    /// The integer that `bytes` starts with. `None` leaves the question to a general parser.
    #[inline(always)]
    pub fn integer(bytes: &[u8]) -> Option<Self> {
        let window = bytes.first_chunk()?;
        let is_negative = window[0] == b'-';
        let (digits, count) = digits_at(window, is_negative.into())?;
        Some(Self { is_negative, digits, divisor: 1, len: usize::from(is_negative) + count })
    }

    /// The same for a number that may have a fraction.
    #[inline(always)]
    pub fn decimal(bytes: &[u8]) -> Option<Self> {
        let (window, mut number) = (bytes.first_chunk()?, Self::integer(bytes)?);
        if window[number.len] == b'.' {
            let (fraction, count) = digits_at(window, number.len + 1)?;
            number.divisor = POWERS_OF_TEN[count];
            number.digits = number.digits * u64::from(number.divisor) + fraction;
            number.len += 1 + count;
        }
        (!window[number.len].eq_ignore_ascii_case(&b'e')).then_some(number)
    }
}

/// The value and the count of the digits from `start`, if there are from one to seven.
#[inline(always)]
fn digits_at(window: &[u8; WINDOW], start: usize) -> Option<(u64, usize)> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let values =
        u64::from_le_bytes(*window.get(start..)?.first_chunk()?) ^ (EACH * u64::from(b'0'));
    // Sets the top bit of each byte that is not a digit. Only such a byte can carry, and that
    // spoils only the bytes after it.
    let non_digits = (values | values.wrapping_add(EACH * (128 - 10))) & (EACH * 128);
    let count = non_digits.trailing_zeros() as usize / 8;
    if !(1..8).contains(&count) {
        return None;
    }
    // The shift drops the bytes after the digits, and adds leading zeros. Each step then joins
    // neighbouring groups of digits.
    let ones = values << (64 - 8 * count);
    let pairs = (ones * 10 + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(((fours & 0xFFFF) * 10_000 + (fours >> 32), count))
}
