//! The host's standard input, through semihosting. It stands in for a sensor or a serial line.

use core::ops::Range;

use rule90_core::bits;
use semihosting::io::{self, Read, Stdin};

/// A stream of characters.
pub struct Input {
    stdin: Stdin,
    buffer: [u8; 32],
    unread: Range<usize>,
}

impl Input {
    pub fn open() -> Self {
        let Ok(stdin) = io::stdin() else { panic!("the host has no input") };
        Self { stdin, buffer: [0; 32], unread: 0..0 }
    }

    /// The characters of the next line, unless the input is at its end.
    pub fn line(&mut self) -> Option<impl Iterator<Item = char>> {
        let first = self.character()?;
        let rest = core::iter::from_fn(|| self.character());
        Some([first].into_iter().chain(rest).take_while(|&each| each != '\n'))
    }

    /// Reads the next row of `rule90 export --format memb`, and says whether there was one.
    pub fn vector(&mut self, dim: usize, vector: &mut [u64]) -> bool {
        vector.fill(0);
        let mut left = dim;
        while left == dim {
            let Some(line) = self.line() else { return false };
            let mut in_comment = false;
            for each in line {
                in_comment |= each == '/';
                if !in_comment && matches!(each, '0' | '1') {
                    left = left.checked_sub(1).expect("a row is too long");
                    if each == '1' {
                        bits::toggle(vector, left);
                    }
                }
            }
        }
        assert!(left == 0, "a row is too short");
        true
    }

    fn character(&mut self) -> Option<char> {
        let mut bytes = [self.byte()?, 0, 0, 0];
        let len = (bytes[0].leading_ones() as usize).clamp(1, 4);
        for byte in &mut bytes[1..len] {
            *byte = self.byte()?;
        }
        let text = core::str::from_utf8(&bytes[..len]);
        text.map_or(Some(char::REPLACEMENT_CHARACTER), |text| text.chars().next())
    }

    fn byte(&mut self) -> Option<u8> {
        if self.unread.is_empty() {
            self.unread = 0..self.stdin.read(&mut self.buffer).ok()?;
        }
        self.unread.next().map(|at| self.buffer[at])
    }
}
