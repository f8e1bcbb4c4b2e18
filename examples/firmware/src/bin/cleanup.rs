//! Reads vectors, and prints for each whether it is a noisy copy of an item, its index and distance.
//! The codebook is large enough that the decoder comes before the scan.

#![no_std]
#![no_main]

use rule90_core::{bits, cleanup};
use rule90_firmware::exports::catalog;
use rule90_firmware::{Input, finish};
use semihosting::println;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut input, book) = (Input::open(), catalog::book());
    let mut query = [0; bits::padded_words(catalog::DIM)];
    let mut scratch = [0; cleanup::scratch_words(catalog::GROWTH)];
    let standard = book.standard(&mut scratch);
    while input.vector(catalog::DIM, &mut query) {
        let answer = book.cleanup(&standard, &query, &mut scratch);
        println!("{} {} {}", answer.found, answer.index, answer.distance);
    }
    finish()
}
