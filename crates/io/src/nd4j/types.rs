//! The four ways in which ND4J names a dtype.

use polyad_core::{DType, Result};

use crate::Format;

pub(super) struct Type {
    pub dtype: DType,
    /// In a buffer's header.
    pub name: &'static str,
    /// In a shape record.
    pub flag: i64,
    /// In a FlatArray.
    pub code: u8,
    /// In a compressed buffer: the position in Java's enum.
    pub ordinal: i32,
}

const UNSIGNED: i64 = 1 << 23;

const fn row(dtype: DType, name: &'static str, flag: i64, code: u8, ordinal: i32) -> Type {
    Type { dtype, name, flag, code, ordinal }
}

static TYPES: [Type; 13] = [
    row(DType::Bool, "BOOL", 1 << 19, 1, 8),
    row(DType::F16, "HALF", 1 << 12, 3, 2),
    row(DType::F32, "FLOAT", 1 << 13, 5, 1),
    row(DType::F64, "DOUBLE", 1 << 14, 6, 0),
    row(DType::I8, "BYTE", 1 << 15, 7, 7),
    row(DType::I16, "SHORT", 1 << 16, 8, 5),
    row(DType::I32, "INT", 1 << 17, 9, 4),
    row(DType::I64, "LONG", 1 << 18, 10, 3),
    row(DType::U8, "UBYTE", 1 << 15 | UNSIGNED, 11, 6),
    row(DType::U16, "UINT16", 1 << 16 | UNSIGNED, 12, 12),
    row(DType::U32, "UINT32", 1 << 17 | UNSIGNED, 13, 13),
    row(DType::U64, "UINT64", 1 << 18 | UNSIGNED, 14, 14),
    row(DType::BF16, "BFLOAT16", 1 << 11, 17, 11),
];

impl Type {
    /// The type to save `dtype` as.
    pub fn of(dtype: DType, format: Format) -> Result<&'static Self> {
        TYPES.iter().find(|known| known.dtype == dtype).ok_or_else(|| format.lacks(dtype))
    }

    /// The dtype of the type that `is_it` picks. If there is none, the error calls the type
    /// `shown`.
    pub fn dtype_where(
        is_it: impl Fn(&Self) -> bool,
        shown: impl std::fmt::Debug,
    ) -> Result<DType> {
        TYPES.iter().find(|known| is_it(known)).map(|known| known.dtype).ok_or_else(|| {
            polyad_core::error!(
                DType, "load", "polyad has no dtype for ND4J's type {shown:?}";
                "cast the array to a numeric type, and save it again"
            )
        })
    }

    /// The dtype among a shape record's flags.
    pub fn dtype_in(flags: i64) -> Result<DType> {
        let all = TYPES.iter().fold(0, |all, known| all | known.flag);
        Self::dtype_where(|known| known.flag == flags & all, flags)
    }
}
