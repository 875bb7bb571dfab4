//! MXNet's saved arrays: a signature, a count, that many records, and then their names if they have
//! any. Everything is little-endian.

mod read;
mod write;

use polyad_core::DType;

pub(crate) use read::read;
pub(crate) use write::write;

/// A magic number, and a reserved one.
pub(crate) const SIGNATURE: [u8; 16] = 0x112_u128.to_le_bytes();

// The first number of a record. The oldest records start with their rank instead.
const VERSION_1: u32 = 0xF993_FAC8;
/// Adds sparse arrays.
const VERSION_2: u32 = 0xF993_FAC9;
/// Allows shapes with no axes or no elements, as NumPy does, but only dense arrays.
const VERSION_3: u32 = 0xF993_FACA;

const DENSE: i32 = 0;
const ROW_SPARSE: i32 = 1;
const CSR: i32 = 2;

/// A dtype's code is its position.
const DTYPES: [DType; 13] = {
    use DType::*;
    [F32, F64, F16, U8, I32, I8, I64, Bool, I16, U16, U32, U64, BF16]
};
