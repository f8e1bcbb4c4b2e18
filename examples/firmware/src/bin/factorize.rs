//! Reads products of three items, and prints for each whether it was found, the three indices, the
//! distance and the iterations.

#![no_std]
#![no_main]

use rule90_core::bits;
use rule90_core::resonator::{Factorization, Resonator};
use rule90_firmware::exports::factor0::{COUNT, DIM, GROWTH};
use rule90_firmware::exports::{factor0, factor1, factor2};
use rule90_firmware::{Input, finish};
use semihosting::println;

const MAX_ITERATIONS: u64 = 200;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut input, mut query) = (Input::open(), [0; bits::padded_words(DIM)]);
    let mut scratch = [0; Resonator::<3, COUNT>::scratch_words(GROWTH)];
    let books = [factor0::book(), factor1::book(), factor2::book()];
    let mut resonator = Resonator::<3, COUNT>::new(books, &mut scratch);
    let activation = resonator.sparse(0);
    while input.vector(DIM, &mut query) {
        let Factorization { found, indices: [a, b, c], distance, iterations, .. } =
            resonator.factorize(&query, &activation, MAX_ITERATIONS);
        println!("{found} {a} {b} {c} {distance} {iterations}");
    }
    finish()
}
