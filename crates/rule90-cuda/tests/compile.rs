//! The kernels compile, in every form that the host asks for. This needs NVRTC, but no card.

use rule90_core::{Expansion, Steps};
use rule90_cuda::{Error, Program};

#[test]
fn every_kind_of_program_compiles() {
    let seeds =
        |seed_bits, steps| Program::search(Some(Expansion { seed_bits, dim: 10_000, steps }));
    let programs = [
        (Program::search(None), "compare", (8, 0)),
        (seeds(107, Steps::Consecutive), "expand", (9, 0)),
        (seeds(2000, Steps::PowersOfTwo), "scan", (8, 6)),
        (Program::resonator(1024, &[256; 3], false, 2), "resonate", (9, 0)),
        (Program::resonator(10_240, &[256; 3], true, 1), "resonate", (9, 0)),
        (Program::resonator(70_001, &[5, 1000], true, 0), "resonate", (8, 0)),
    ];
    for (program, kernel, capability) in programs {
        match program.compile(capability) {
            Err(Error::NoCompiler) if std::env::var_os("RULE90_NEED_NVRTC").is_none() => {
                return eprintln!("skipped: NVRTC is not on the library path");
            }
            Err(error) => panic!("{error}"),
            Ok(code) => {
                assert!(code.starts_with(b"\x7fELF"));
                assert!(code.windows(kernel.len()).any(|name| name == kernel.as_bytes()));
            }
        }
    }
}
