//! Pushes each line's letters into a sequence memory, and prints the last 20 that it recalls.

#![no_std]
#![no_main]

use rule90_core::sequence::{Shape, State};
use rule90_firmware::exports::symbols::{self, COUNT, DIM};
use rule90_firmware::{Input, finish};
use semihosting::{print, println};

const ALPHABET: &[u8; COUNT] = b" abcdefghijklmnopqrstuvwxyz";
const SHAPE: Shape = Shape { dim: DIM, clip: 7 };

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut input, book) = (Input::open(), symbols::book());
    let mut planes = [0; SHAPE.state_words()];
    let mut state = State::new(SHAPE, &mut planes);
    let mut scratch = [0; SHAPE.words() + SHAPE.looped_words()];
    while let Some(line) = input.line() {
        for letter in line {
            let symbol = ALPHABET.iter().position(|&each| char::from(each) == letter);
            book.push(&mut state, symbol.unwrap_or(0), &mut scratch);
        }
        for delay in (0..state.steps().min(20)).rev() {
            let symbol = book.recall(&state, delay, &mut scratch, &mut [0; COUNT], &mut [0; COUNT]);
            print!("{}", char::from(ALPHABET[symbol]));
        }
        println!();
    }
    finish()
}
