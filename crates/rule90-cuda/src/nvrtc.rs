//! NVIDIA's compiler, which is opened at run time.
//!
//! cudarc can open it too, but it prefers a toolkit's to any other, and knows only one generation's
//! name on Windows.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use crate::{Error, Result};

/// Names the library to use. The Python package sets it to the one that pip installed.
const VARIABLE: &str = "RULE90_NVRTC";

/// The library's names in CUDA 13 and 12.
const NAMES: [&str; 2] = cfg_select! {
    windows => ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"],
    _ => ["libnvrtc.so.13", "libnvrtc.so.12"],
};

type Program = *mut c_void;
type Text = *const c_char;
type Status = c_int;

fn library() -> Result<&'static Library> {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    if let Some(library) = LIBRARY.get() {
        return Ok(library);
    }
    // SAFETY: this opens NVIDIA's library, or the one that the user named in its place.
    let open = |name: &OsString| unsafe { Library::new(name) };
    let library = match std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
        Some(name) => open(&name).map_err(|_| {
            Error::Compile(format!("cannot open {}, which {VARIABLE} names", name.display()))
        })?,
        None => NAMES.iter().find_map(|name| open(&name.into()).ok()).ok_or(Error::NoCompiler)?,
    };
    Ok(LIBRARY.get_or_init(|| library))
}

/// Calls NVRTC's function `name`, with arguments of the types given.
macro_rules! call {
    ($name:expr $(, $argument:expr => $type:ty)*) => {
        match library()?.get::<unsafe extern "C" fn($($type),*) -> Status>($name) {
            Ok(function) => match function($($argument),*) {
                0 => Ok(()),
                status => Err(Error::Compile(format!("{} gave status {status}", $name))),
            },
            Err(_) => Err(Error::Compile(format!("NVRTC has no {}", $name))),
        }
    };
}

/// The machine code for `source`.
pub fn compile<const N: usize>(source: &str, options: [&str; N]) -> Result<Vec<u8>> {
    let text = |text| CString::new(text).expect("our source and options have no zero bytes");
    let (source, options, mut program) = (text(source), options.map(text), null_mut());
    let options = options.each_ref().map(|option| option.as_ptr());
    // SAFETY: the types are those of nvrtc.h, the texts outlive the calls, and the program is
    // destroyed last.
    unsafe {
        call!("nvrtcCreateProgram", &mut program => *mut Program, source.as_ptr() => Text,
            null() => Text, 0 => c_int, null() => *const Text, null() => *const Text)?;
        let compiled = call!("nvrtcCompileProgram", program => Program, N as c_int => c_int,
            options.as_ptr() => *const Text);
        let code = match compiled {
            Ok(()) => fetch(program, "nvrtcGetCUBIN"),
            Err(_) => fetch(program, "nvrtcGetProgramLog").and_then(|log| {
                Err(Error::Compile(String::from_utf8_lossy(&log).trim_end_matches('\0').into()))
            }),
        };
        call!("nvrtcDestroyProgram", &mut program => *mut Program).and(code)
    }
}

/// The bytes that the function `name` writes.
///
/// # Safety
///
/// `program` must be alive, and `name` one of NVRTC's getters, which have a twin for the size.
unsafe fn fetch(program: Program, name: &str) -> Result<Vec<u8>> {
    let (size_name, mut size) = (format!("{name}Size"), 0);
    // SAFETY: the caller vouches for both, and the buffer has the size that NVRTC gives.
    unsafe {
        call!(&*size_name, program => Program, &mut size => *mut usize)?;
        let mut bytes = vec![0; size];
        call!(name, program => Program, bytes.as_mut_ptr() => *mut u8).map(|()| bytes)
    }
}
