//! Vector models.

pub(crate) mod binary;
