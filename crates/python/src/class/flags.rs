//! An array's memory order and permissions.

use polyad::Order;
use polyad_array::raw;
use polyad_core::bail;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use super::PyArray;
use crate::Object;
use crate::error::Result;

#[pymethods]
impl PyArray {
    /// How the elements lie in memory, and whether they may be written.
    #[getter]
    fn flags(slf: &Bound<Self>) -> Result<Flags> {
        slf.get().peek()?;
        Ok(Flags(slf.clone().unbind()))
    }

    /// Forbids or allows writes through this array. Every array is aligned, and none is a copy that
    /// is written back (`uic`), so those two flags cannot change.
    #[pyo3(signature = (write=None, align=None, uic=None))]
    fn setflags(
        &self,
        write: Option<&Object>,
        align: Option<&Object>,
        uic: Option<&Object>,
    ) -> Result<()> {
        let truth = |flag: Option<&Object>| flag.map(Bound::is_truthy).transpose();
        if truth(align)? == Some(false) || truth(uic)? == Some(true) {
            bail!(Value, "setflags", "only `write` can be changed"; "leave `align` and `uic` out");
        }
        write.map_or(Ok(()), |write| self.set_writable(write.py(), write.is_truthy()?))
    }
}

/// An array's memory order and permissions. Only `writeable` can be set.
#[pyclass(module = "polyad", frozen)]
pub(crate) struct Flags(Py<PyArray>);

/// The flags that `repr` shows.
const MAIN: [&str; 6] =
    ["C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY"];

impl Flags {
    fn main(&self) -> Result<Vec<bool>> {
        MAIN.iter().map(|name| self.__getitem__(name)).collect()
    }
}

#[pymethods]
impl Flags {
    fn __getitem__(&self, name: &str) -> Result<bool> {
        let array = self.0.get().peek()?;
        let [c, f] = [Order::C, Order::F].map(|order| array.is_contiguous(order));
        let is_writable = raw::as_dense(&array).is_none_or(|dense| dense.takes_writes());
        Ok(match name {
            "C" | "C_CONTIGUOUS" | "CONTIGUOUS" => c,
            "F" | "F_CONTIGUOUS" | "FORTRAN" => f,
            "W" | "WRITEABLE" | "B" | "BEHAVED" => is_writable,
            "O" | "OWNDATA" => self.0.get().base.is_none(),
            "A" | "ALIGNED" => true,
            "X" | "WRITEBACKIFCOPY" => false,
            "FNC" => f && !c,
            "FORC" => f || c,
            "CA" | "CARRAY" => is_writable && c,
            "FA" | "FARRAY" => is_writable && f && !c,
            _ => return Err(PyKeyError::new_err(name.to_owned()).into()),
        })
    }

    fn __setitem__(&self, name: &str, value: &Object) -> Result<()> {
        match name {
            "W" | "WRITEABLE" => self.set_writeable(value),
            "A" | "ALIGNED" => self.0.get().setflags(None, Some(value), None),
            "X" | "WRITEBACKIFCOPY" => self.0.get().setflags(None, None, Some(value)),
            _ => Err(PyKeyError::new_err(name.to_owned()).into()),
        }
    }

    /// Whether the elements may be written through this array.
    #[getter]
    fn writeable(&self) -> Result<bool> {
        self.__getitem__("W")
    }

    #[setter]
    fn set_writeable(&self, value: &Object) -> Result<()> {
        self.0.get().setflags(Some(value), None, None)
    }

    fn __eq__(&self, other: &Self) -> Result<bool> {
        Ok(self.main()? == other.main()?)
    }

    fn __repr__(&self) -> Result<String> {
        let line =
            |(name, is_set)| format!("  {name} : {}\n", if is_set { "True" } else { "False" });
        Ok(MAIN.iter().zip(self.main()?).map(line).collect())
    }
}

macro_rules! read_only_flags {
    ($($name:ident $key:literal $meaning:literal;)*) => {
        #[pymethods]
        impl Flags {$(
            #[doc = concat!("Whether the array ", $meaning, ".")]
            #[getter]
            fn $name(&self) -> Result<bool> {
                self.__getitem__($key)
            }
        )*}
    };
}

read_only_flags! {
    c_contiguous "C" "is packed in C order";
    contiguous "C" "is packed in C order";
    f_contiguous "F" "is packed in Fortran order";
    fortran "F" "is packed in Fortran order";
    fnc "FNC" "is packed in Fortran order and not in C order";
    forc "FORC" "is packed in either order";
    owndata "O" "has no base";
    aligned "A" "is aligned, which it always is";
    writebackifcopy "X" "is a copy to be written back, which it never is";
    behaved "B" "is writable";
    carray "CA" "is writable and packed in C order";
    farray "FA" "is writable and packed only in Fortran order";
}
