//! Vectorizable `f32` kernels. The lane count is fixed, so results are bit-identical on every
//! processor.

use std::f32::consts::{LN_2, LOG2_E};
const LANE_COUNT: usize = 16;

/// Computes the dot product of two slices of equal length.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (a, a_remainder) = a.as_chunks::<LANE_COUNT>();
    let (b, b_remainder) = b.as_chunks::<LANE_COUNT>();
    let mut lanes = [0.0; LANE_COUNT];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANE_COUNT {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    // If it sees the final reduction, the compiler keeps the lanes in pairs instead of in one
    // vector.
    let lanes = std::hint::black_box(lanes);
    let quarters: [f32; 4] = std::array::from_fn(|index| {
        (lanes[index] + lanes[index + 8]) + (lanes[index + 4] + lanes[index + 12])
    });
    let remainder_sum: f32 = a_remainder.iter().zip(b_remainder).map(|(a, b)| a * b).sum();
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]) + remainder_sum
}

/// Returns the index of the first maximum of `values`, which must not contain NaN.
#[inline(always)]
pub fn argmax(values: &[f32]) -> usize {
    // These integers have the same order as the floats, and their maximum vectorizes.
    let to_ordered_bits = |value: &f32| {
        let bits = value.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    };
    let mut max_key = i32::MIN;
    let mut block_start = 0;
    for (index, block) in values.chunks(256).enumerate() {
        let block_max = block.iter().map(to_ordered_bits).fold(i32::MIN, i32::max);
        if block_max > max_key {
            max_key = block_max;
            block_start = 256 * index;
        }
    }
    block_start
        + values[block_start..]
            .iter()
            .position(|value| to_ordered_bits(value) == max_key)
            .unwrap_or(0)
}

/// Approximates `exp(-x)`, with `x` clamped to [0, 30]. Unlike [`f32::exp`], it vectorizes.
#[inline(always)]
pub fn compute_exp_neg(x: f32) -> f32 {
    // Adding this constant leaves the nearest integer in the low mantissa bits.
    const ROUNDING_CONSTANT: f32 = 1.5 * (1 << 23) as f32;
    // The upper bound keeps products of results from becoming subnormal, which is slow.
    let exponent = -LOG2_E * x.clamp(0.0, 30.0);
    let rounded_exponent = exponent + ROUNDING_CONSTANT;
    let remainder = (exponent - (rounded_exponent - ROUNDING_CONSTANT)) * LN_2;
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]
        .iter()
        .fold(1.0 / 720.0, |sum: f32, term| sum * remainder + term);
    f32::from_bits(series.to_bits().wrapping_add(rounded_exponent.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_match_reference_implementations() {
        for length in [1, 15, 16, 700] {
            let values = Vec::from_iter((0..length).map(|index| (index as f32 * 1.7).sin() - 0.5));
            let squared_norm: f32 = values.iter().map(|value| value * value).sum();
            assert!((dot(&values, &values) / squared_norm - 1.0).abs() < 1e-5);
            assert_eq!(values[argmax(&values)], values.iter().copied().fold(f32::MIN, f32::max));
        }
        for x in (0..3000).map(|step| step as f32 / 100.0) {
            assert!((compute_exp_neg(x) / (-x).exp() - 1.0).abs() < 5e-6, "{x}");
        }
    }
}
