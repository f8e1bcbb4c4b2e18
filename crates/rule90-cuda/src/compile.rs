//! The kernels' source, with the shapes that it is compiled for.

use rule90_core::{Expansion, Steps};

use crate::{Result, nvrtc};

/// One of the two programs, with the shapes that it is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    source: &'static str,
    macros: String,
    /// Threads in a block.
    pub(crate) threads: u32,
}

impl Program {
    /// The search of seeds that grow by `expansion`, or of stored vectors.
    pub fn search(expansion: Option<Expansion>) -> Self {
        let cells = expansion.map_or(0, |expansion| expansion.seed_bits);
        let powers = expansion.is_some_and(|expansion| expansion.steps == Steps::PowersOfTwo);
        let macros = format!("#define CELLS {cells}\n#define POWERS_OF_TWO {powers}\n");
        Self { source: include_str!("../kernels/search.cu"), macros, threads: 256 }
    }

    /// The resonator on codebooks of `sizes`. The working memory of `fitting` blocks fits a
    /// multiprocessor's shared memory. If that is none, it goes in global memory.
    pub fn resonator(dim: usize, sizes: &[usize], sparse: bool, fitting: usize) -> Self {
        // A block that has a multiprocessor to itself needs more threads to keep it busy.
        let crew = if fitting == 1 { 16 } else { 8 };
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
            ("IN_SHARED", (fitting > 0).to_string()),
            ("CREW", crew.to_string()),
            ("WORK_BYTES", work.to_string()),
            ("MEMORY_BYTES", memory.to_string()),
        ];
        let macros = macros.map(|(name, value)| format!("#define {name} {value}\n")).concat();
        let threads = (crew * crate::resonator::SLOTS) as u32;
        Self { source: include_str!("../kernels/resonator.cu"), macros, threads }
    }

    /// Machine code for cards of this compute capability. It needs NVRTC, but no card.
    ///
    /// Machine code loads on any driver of the same CUDA generation. PTX from a newer NVRTC would not.
    pub fn compile(&self, (major, minor): (i32, i32)) -> Result<Vec<u8>> {
        let source = [&self.macros, include_str!("../kernels/common.cu"), self.source].concat();
        let target = format!("--gpu-architecture=sm_{major}{minor}");
        nvrtc::compile(&source, [&target, "--std=c++17", "--device-as-default-execution-space"])
    }
}
