//! Dense matrices, SIMD kernels and the Adam optimizer. Results are bit-identical on every processor.

mod adam;
mod matrix;
pub mod simd;
pub mod vector;

pub use adam::Adam;
pub use matrix::Matrix;
pub use vector::{add_scaled, dispatch_simd};
