//! The options that resolve the library's errors.

use rule90::Setting;

/// What to type, if an option may resolve `error`.
pub fn hint(error: &anyhow::Error) -> Option<&'static str> {
    Some(match error.downcast_ref::<rule90::Error>()?.setting()? {
        Setting::Coding => "give --coding bits or --coding signs",
        Setting::Packed => "give --packed",
        Setting::BigOrder => "give --bit-order big",
        Setting::LittleOrder => "give --bit-order little",
        Setting::PackedOrder => "give both, as in --bit-order little,first or little,last",
        Setting::BinaryOrder => {
            "give --bit-order first, as RDKit and NumPy print them, or --bit-order last, as Verilog \
             does"
        }
        Setting::HexOrder => {
            "give --bit-order big for bytes as np.packbits makes them, --bit-order little for those \
             of FAISS and FPS files, or --bit-order last for numbers, as in Verilog. If they are \
             names, give --lines names"
        }
        Setting::Lines => "if the lines are something else, give --lines names, binary or hex",
        Setting::HeaderOrData => {
            "give --header if it is the header; if the file has none, give --no-header, and columns \
             by number from 1"
        }
        Setting::Header => "if so, leave out --no-header",
        Setting::NoHeader => {
            "if the file has no header, give --no-header, and columns by number from 1"
        }
        Setting::ExactLabels => "give --exact-labels",
        Setting::Categorical => "name it in --categorical",
        Setting::Decimal => "set --decimal to point or comma",
        _ => return None,
    })
}
