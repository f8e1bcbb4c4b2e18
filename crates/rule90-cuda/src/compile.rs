//! Kernel source, and its compilation by NVRTC.

use std::ffi::{CStr, CString};

use cudarc::nvrtc::{result, sys};
use rule90_core::{Expansion, Steps};

use crate::{Error, Result};

/// One of the two programs, with the shapes that it is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    source: &'static str,
    macros: String,
}

impl Program {
    /// The search of seeds that grow by `expansion`, or of stored vectors.
    pub fn search(expansion: Option<Expansion>) -> Self {
        let cells = expansion.map_or(0, |expansion| expansion.seed_bits);
        let powers = expansion.is_some_and(|expansion| expansion.steps == Steps::PowersOfTwo);
        let macros = format!("#define CELLS {cells}\n#define POWERS_OF_TWO {powers}\n");
        Self { source: include_str!("../kernels/search.cu"), macros }
    }

    /// The resonator on codebooks of `sizes`. Its working memory is `in_shared` memory, or global.
    pub fn resonator(dim: usize, sizes: &[usize], sparse: bool, in_shared: bool) -> Self {
        let list: Vec<_> = sizes.iter().map(usize::to_string).collect();
        let largest = sizes.iter().max().unwrap_or(&0).next_multiple_of(32);
        let [work, memory] = crate::Network::block_bytes(dim, sizes);
        let macros = [
            ("DIM", dim.to_string()),
            ("FACTORS", sizes.len().to_string()),
            ("SIZES", list.join(", ")),
            ("LARGEST", largest.to_string()),
            ("SPARSE", sparse.to_string()),
            ("DIGITS", crate::resonator::digits(dim).to_string()),
            ("IN_SHARED", in_shared.to_string()),
            ("WORK_BYTES", work.to_string()),
            ("MEMORY_BYTES", memory.to_string()),
        ];
        let macros = macros.map(|(name, value)| format!("#define {name} {value}\n")).concat();
        Self { source: include_str!("../kernels/resonator.cu"), macros }
    }

    /// Machine code for cards of this compute capability. It needs NVRTC, but no card.
    ///
    /// Machine code loads on any driver of the same CUDA generation. PTX from a newer NVRTC would not.
    pub fn compile(&self, (major, minor): (i32, i32)) -> Result<Vec<u8>> {
        // SAFETY: this only tries to open NVIDIA's library.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoCompiler);
        }
        let failed = |cause| Error::Compile(format!("{cause:?}"));
        let source = [&self.macros, include_str!("../kernels/common.cu"), self.source].concat();
        let source = CString::new(source).expect("the source has no zero bytes");
        let program = result::create_program(&source, None).map_err(failed)?;
        let options = [
            format!("--gpu-architecture=sm_{major}{minor}"),
            "--std=c++17".into(),
            "--device-as-default-execution-space".into(),
        ];
        // SAFETY: the program lives until the last call, and the buffer has the size that NVRTC gives.
        unsafe {
            let code = match result::compile_program(program, &options) {
                Ok(()) => (|| {
                    let mut size = 0;
                    sys::nvrtcGetCUBINSize(program, &mut size).result()?;
                    let mut code = vec![0_u8; size];
                    sys::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()).result().map(|()| code)
                })()
                .map_err(failed),
                Err(_) => result::get_program_log(program).map_err(failed).and_then(|log| {
                    Err(Error::Compile(CStr::from_ptr(log.as_ptr()).to_string_lossy().into()))
                }),
            };
            result::destroy_program(program).map_err(failed).and(code)
        }
    }
}
