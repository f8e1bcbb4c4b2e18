//! Putting off the signals that would end the process, until it has cleaned up.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The signal that came, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);
/// How many delays there are.
static DELAYS: Mutex<usize> = Mutex::new(0);

/// While there is one, Ctrl-C, `kill` and a hang-up are only noted. They take effect when the last
/// is dropped. A signal that the program handles or ignores is left alone.
pub struct Delay(());

pub fn are_pending() -> bool {
    PENDING.load(Relaxed) != 0
}

impl Delay {
    pub fn new() -> Self {
        let mut delays = DELAYS.lock().unwrap_or_else(PoisonError::into_inner);
        *delays += 1;
        set_noting(true);
        Self(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        let mut delays = DELAYS.lock().unwrap_or_else(PoisonError::into_inner);
        *delays -= 1;
        if *delays == 0 {
            set_noting(false);
        }
    }
}

/// Swaps the default handlers for one that takes a note, or swaps them back and acts on the note.
#[cfg(unix)]
#[allow(unsafe_code)]
fn set_noting(noting: bool) {
    extern "C" fn note(signal: libc::c_int) {
        PENDING.store(signal, Relaxed);
    }
    let note = note as extern "C" fn(libc::c_int) as libc::sighandler_t;
    let (from, to) = if noting { (libc::SIG_DFL, note) } else { (note, libc::SIG_DFL) };
    // SAFETY: zeros are a valid `sigaction`, and a store to an atomic is sound in a handler.
    unsafe {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            if action.sa_sigaction == from {
                libc::signal(signal, to);
            }
        }
        if !noting && are_pending() {
            libc::raise(PENDING.swap(0, Relaxed));
        }
    }
}

#[cfg(not(unix))]
fn set_noting(_: bool) {}
