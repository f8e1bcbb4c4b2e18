//! Reads vectors, and prints the index and the distance of the three nearest items to each.

#![no_std]
#![no_main]

use rule90_core::{Match, bits};
use rule90_firmware::exports::items;
use rule90_firmware::{Input, finish};
use semihosting::{print, println};

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut input, book) = (Input::open(), items::book());
    let mut query = [0; bits::padded_words(items::DIM)];
    let mut scratch = [0; bits::padded_words(items::DIM)];
    while input.vector(items::DIM, &mut query) {
        for each in book.nearest(&query, &mut scratch, &mut [Match::default(); 3]) {
            print!("{} {} ", each.index, each.distance);
        }
        println!();
    }
    finish()
}
