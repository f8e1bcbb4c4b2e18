//! Bits as ASCII digits, eight at a time and the highest first.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

pub(super) fn binary(byte: u8) -> [u8; 8] {
    // The product holds eight copies, each shifted so that another bit tops its byte.
    (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7 & ONES | ZEROS).to_le_bytes()
}

pub(super) fn hexadecimal(number: u32) -> [u8; 8] {
    let mut spread = u64::from(number);
    for (shift, mask) in [(16, 0x0000_ffff_0000_ffff), (8, 0x00ff_00ff_00ff_00ff), (4, 15 * ONES)] {
        spread = (spread | spread << shift) & mask;
    }
    let letters = (spread + 6 * ONES) >> 4 & ONES;
    (spread + ZEROS + letters * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}
