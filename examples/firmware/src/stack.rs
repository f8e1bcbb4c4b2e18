//! How much memory a program took.

use cortex_m_rt::STACK_PAINT_VALUE;

unsafe extern "C" {
    // The linker's marks: statics lie from the first to the second, and the stack up to the third.
    static _ram_start: u32;
    static _stack_end: u32;
    static _stack_start: u32;
}

/// Prints the bytes of RAM that were ever used, on standard error, and stops.
pub fn finish() -> ! {
    let (bottom, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the addresses are aligned words of RAM, which the runtime painted at reset.
    let painted = |&at: &usize| unsafe { (at as *const u32).read_volatile() } == STACK_PAINT_VALUE;
    let spare = 4 * (bottom.addr()..top.addr()).step_by(4).take_while(painted).count();
    assert!(spare > 0, "the stack overflowed");
    semihosting::eprintln!("{} bytes of RAM", top.addr() - (&raw const _ram_start).addr() - spare);
    semihosting::process::exit(0)
}
