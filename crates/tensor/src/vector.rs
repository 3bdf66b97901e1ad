//! Vector kernels whose results are bit-identical on every processor, and SIMD dispatch.

use std::ops::{AddAssign, Mul};

/// Computes the `f64` dot product over the shorter length, in four vectorizable lanes.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let (a, a_remainder) = a[..length].as_chunks::<4>();
    let (b, b_remainder) = b[..length].as_chunks::<4>();
    let mut lanes = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..4 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let remainder_sum: f64 = a_remainder.iter().zip(b_remainder).map(|(a, b)| a * b).sum();
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + remainder_sum
}

/// Adds `factor` times `addend` to `sum`, over the shorter length (AXPY).
#[inline(always)]
pub fn add_scaled<T: Copy + AddAssign + Mul<Output = T>>(sum: &mut [T], factor: T, addend: &[T]) {
    for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum += factor * *addend;
    }
}

/// Runs `kernel` with the widest SIMD instruction set of this processor. Only code inlined into
/// `kernel` is compiled for that set.
#[inline(always)]
pub fn dispatch_simd<T>(kernel: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(kernel)
}
