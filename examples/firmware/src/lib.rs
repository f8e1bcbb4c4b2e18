//! What the programs share: the exported data, input from the host, and the measure of their memory.

#![no_std]

mod input;
mod stack;

pub use input::Input;
pub use stack::finish;

/// What `prepare` wrote with `rule90 export`. It stays in flash.
pub mod exports {
    macro_rules! books {
        ($($name:ident),+) => {$(
            pub mod $name {
                use rule90_core::{Book, Expansion, Level, Steps};

                include!(concat!("../exports/", stringify!($name), ".rs"));

                pub const GROWTH: Expansion = Expansion {
                    seed_bits: SEED_BITS,
                    dim: DIM,
                    steps: if POWERS_OF_TWO { Steps::PowersOfTwo } else { Steps::Consecutive },
                };

                pub fn book() -> Book<'static> {
                    Book::new(Level::best(), GROWTH, SEEDS.as_flattened())
                }
            }
        )+};
    }
    books!(items, catalog, symbols, factor0, factor1, factor2);

    pub mod languages {
        include!("../exports/languages.rs");
    }
}
