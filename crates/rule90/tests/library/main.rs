//! Tests of the public interface. They are one program, which builds faster than several.

#[path = "../../../rule90-core/tests/plain/mod.rs"]
mod plain;

mod arrays;
mod binary;
mod device;
mod reals;
mod scene;
mod sequence;
mod sketches;
mod waves;
