//! Everything that a file can hold.

mod object;
pub(crate) mod shaped;

pub use object::Object;
pub use shaped::Shaped;
