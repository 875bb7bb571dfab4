//! Compiling source with NVRTC.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};
use polyad_core::{Result, bail, error};

use super::libraries::library;

type Strings = *const *const c_char;

library! {
    Nvrtc, "NVRTC", |major| unix: "libnvrtc.so.{}", windows: "nvrtc64_{}0_0.dll";
    fn nvrtcCreateProgram(*mut nvrtcProgram, *const c_char, *const c_char, c_int, Strings, Strings) -> nvrtcResult;
    fn nvrtcCompileProgram(nvrtcProgram, c_int, Strings) -> nvrtcResult;
    fn nvrtcGetProgramLogSize(nvrtcProgram, *mut usize) -> nvrtcResult;
    fn nvrtcGetProgramLog(nvrtcProgram, *mut c_char) -> nvrtcResult;
    fn nvrtcGetCUBINSize(nvrtcProgram, *mut usize) -> nvrtcResult;
    fn nvrtcGetCUBIN(nvrtcProgram, *mut c_char) -> nvrtcResult;
    fn nvrtcDestroyProgram(*mut nvrtcProgram) -> nvrtcResult;
}

fn check(result: nvrtcResult) -> Result<()> {
    if result != nvrtcResult::NVRTC_SUCCESS {
        bail!(Device, "cuda", "NVRTC failed with {result:?}");
    }
    Ok(())
}

struct Program(&'static Nvrtc, nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        unsafe { (self.0.nvrtcDestroyProgram)(&mut self.1) };
    }
}

impl Program {
    /// Bytes that NVRTC gives through a pair of functions. Words keep them aligned.
    fn output(
        &self,
        size: unsafe extern "C" fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        contents: unsafe extern "C" fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u64>> {
        let mut len = 0;
        // SAFETY: the program is live, and the buffer has the size that NVRTC asks for.
        unsafe {
            check(size(self.1, &mut len))?;
            let mut words = vec![0_u64; len.div_ceil(8)];
            check(contents(self.1, words.as_mut_ptr().cast())).map(|()| words)
        }
    }
}

/// Compiles to machine code rather than PTX. A driver loads machine code from any NVRTC of its
/// major version, but PTX only from one that is no newer than itself.
pub(super) fn compile(text: &str, architecture: i32) -> Result<Vec<u64>> {
    let (nvrtc, mut handle) = (Nvrtc::get()?, ptr::null_mut());
    let [text, target] = [text, &format!("--gpu-architecture=sm_{architecture}")]
        .map(|text| CString::new(text).expect("it has no zero byte"));
    let (name, headers) = (ptr::null(), ptr::null());
    // SAFETY: the source is a C string, and there is no name and no header.
    check(unsafe {
        (nvrtc.nvrtcCreateProgram)(&mut handle, text.as_ptr(), name, 0, headers, headers)
    })?;
    let program = Program(nvrtc, handle);
    // Fusing a product into a sum would change bits that the CPU and NumPy agree on.
    let options = [&*target, c"--std=c++17", c"--fmad=false", c"-default-device"].map(CStr::as_ptr);
    // SAFETY: the program is live, and there are that many C strings.
    let result =
        unsafe { (nvrtc.nvrtcCompileProgram)(handle, options.len() as c_int, options.as_ptr()) };
    if result == nvrtcResult::NVRTC_SUCCESS {
        return program.output(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
    }
    let log = program.output(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)?;
    let log = CStr::from_bytes_until_nul(bytemuck::cast_slice(&log))
        .unwrap_or_default()
        .to_string_lossy();
    let error =
        error!(Device, "cuda", "NVRTC cannot compile for sm_{architecture}: {}", log.trim());
    Err(match result {
        nvrtcResult::NVRTC_ERROR_INVALID_OPTION => {
            error.with_fix("install an NVRTC that knows this GPU")
        }
        _ => error,
    })
}
