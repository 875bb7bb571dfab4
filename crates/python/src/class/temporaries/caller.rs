//! Whether the interpreter itself is applying an operator to a value on its stack.
//!
//! Python 3.14 can tell. Before that, the native stack must be read, an idea that is NumPy's. The
//! test here is stricter: the operator must come from the very place in the interpreter's loop that
//! applied `+` to a probe, through Python's own dispatch and nothing else.

use crate::Object;

/// Whether the only reference to `operand` is one that the interpreter drops after this operator.
#[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
pub(super) fn drops_after_operator(operand: &Object) -> bool {
    native::Test::get(operand.py()).is_some_and(|test| test.passes(operand))
}

/// Other systems cannot read the native stack.
#[cfg(not(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos")))]
pub(super) fn drops_after_operator(_operand: &Object) -> bool {
    false
}

#[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
mod native {
    use std::cell::RefCell;
    use std::collections::HashMap;
    use std::ffi::{CStr, c_int, c_void};

    use pyo3::prelude::*;
    use pyo3::sync::PyOnceLock;
    use pyo3::types::IntoPyDict;

    use crate::Object;
    use crate::slots::Pointer;

    type Query = unsafe extern "C" fn(Pointer) -> c_int;

    pub(super) enum Test {
        Ask(Query),
        /// The address to which the interpreter's operators return.
        Compare(usize),
    }

    #[pyclass(frozen)]
    struct SiteProbe;

    #[pymethods]
    impl SiteProbe {
        fn __add__(&self, _other: &Object) -> Option<usize> {
            operator_site()
        }
    }

    impl Test {
        pub(super) fn get(py: Python<'_>) -> Option<&Self> {
            static TEST: PyOnceLock<Option<Test>> = PyOnceLock::new();
            TEST.get_or_init(py, || Self::find(py)).as_ref()
        }

        fn find(py: Python) -> Option<Self> {
            if py.version_info() >= (3, 14) {
                let name = c"PyUnstable_Object_IsUniqueReferencedTemporary";
                // SAFETY: Python's function of this name has this type, and null becomes `None`.
                let query: Option<Query> =
                    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) };
                return query.map(Self::Ask);
            }
            let names = [("probe", SiteProbe)].into_py_dict(py).ok()?;
            py.eval(c"probe + 0", Some(&names), None).ok()?.extract().ok().map(Self::Compare)
        }

        pub(super) fn passes(&self, operand: &Object) -> bool {
            match *self {
                // SAFETY: it takes any live object.
                Self::Ask(query) => unsafe { query(operand.as_ptr()) == 1 },
                Self::Compare(site) => operator_site() == Some(site),
            }
        }
    }

    /// The code that an address lies in.
    #[derive(Clone, Copy)]
    struct Code {
        library: usize,
        /// Whether it is `PyNumber_Add` or the like.
        is_operator: bool,
    }

    fn code_at(address: *mut c_void) -> Code {
        // A lookup searches all the library's symbols, and few addresses ever occur.
        thread_local!(static KNOWN: RefCell<HashMap<usize, Code>> = RefCell::default());
        // SAFETY: zeros are a valid `Dl_info`, and any name in it belongs to a running library.
        let look_up = || unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &mut info);
            let name = (!info.dli_sname.is_null()).then(|| CStr::from_ptr(info.dli_sname));
            let is_operator = name.is_some_and(|name| name.to_bytes().starts_with(b"PyNumber_"));
            Code { library: info.dli_fbase.addr(), is_operator }
        };
        let known = KNOWN
            .try_with(|known| *known.borrow_mut().entry(address.addr()).or_insert_with(look_up));
        known.unwrap_or_else(|_| look_up())
    }

    /// Where the `PyNumber_` function that called this module returns to. One helper of Python's may
    /// lie between the two.
    fn operator_site() -> Option<usize> {
        let mut frames = [std::ptr::null_mut(); 24];
        // SAFETY: there is room for that many.
        let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
        let (frames, own) = (frames.get(..count as usize)?, code_at(operator_site as _).library);
        let outside = &frames[frames.iter().position(|&frame| code_at(frame).library != own)?..];
        let at = outside.iter().take(2).position(|&frame| code_at(frame).is_operator)?;
        let is_direct = code_at(outside[0]).library == code_at(outside[at]).library;
        outside.get(at + 1).filter(|_| is_direct).map(|site| site.addr())
    }
}
