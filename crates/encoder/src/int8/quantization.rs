//! Rotates rows and quantizes them to bytes, with one scale per row.
//!
//! An encoder's activations have a few outlier dimensions, and a per-token scale would leave the
//! other dimensions few quantization levels. Activations and weights are therefore both rotated by
//! a Hadamard matrix, which spreads the outliers and preserves the product (Ashkboos et al., 2024).

use editcast_tensor::{Matrix, dispatch_simd};

use super::BLOCK_SIZE;

/// The Hadamard transform combines values at this stride, so that it needs no SIMD lane shuffles.
const LANE_COUNT: usize = 16;
const MAX_HADAMARD_SIZE: usize = 64;
/// Rounding adds at most this to the norm of a sum group: 0.5 × √32.
const MAX_ROUNDING_NORM: f32 = 2.83;

type Lanes = [f32; LANE_COUNT];

/// The integers that a kernel multiplies exactly.
#[derive(Clone, Copy)]
pub(super) struct QuantizationRange {
    pub max_activation: f32,
    pub max_weight: f32,
    /// The unsigned byte that represents an activation of 0.
    pub zero_point: u8,
    /// The limit on the Euclidean norm of each sum group: the 32 values of a block whose products
    /// share a 16-bit sum, which are those at indices 0 and 1, or 2 and 3, modulo 4.
    pub max_group_norm: Option<f32>,
}

impl QuantizationRange {
    /// For kernels with 32-bit sums.
    pub const FULL: Self =
        Self { max_activation: 127.0, max_weight: 127.0, zero_point: 128, max_group_norm: None };

    /// For kernels with 16-bit sums. A pair of products is at most 2 × 180 × 90, so it does not
    /// saturate. By the Cauchy-Schwarz inequality, a group's sum is at most 181², so it fits too.
    #[cfg(any(test, target_arch = "x86_64"))]
    pub const NARROW_SUMS: Self = Self {
        max_activation: 90.0,
        max_weight: 90.0,
        zero_point: 90,
        max_group_norm: Some(181.0),
    };
}

/// Quantized rows, with one scale per row.
#[derive(Default)]
pub(super) struct QuantizedRows {
    pub bytes: Vec<u8>,
    pub scales: Vec<f32>,
    pub width: usize,
}

/// Returns the size of the Hadamard transform for rows of `width` values.
pub(super) fn compute_hadamard_size(width: usize) -> usize {
    (1 << (width / LANE_COUNT).trailing_zeros()).min(MAX_HADAMARD_SIZE)
}

/// Applies the unnormalized Hadamard transform of size 4 to `vectors`.
#[inline(always)]
fn apply_radix_4(vectors: [&mut Lanes; 4]) {
    let [first, second, third, fourth] = vectors;
    let inputs = [*first, *second, *third, *fourth];
    let combine = |a: &Lanes, b: &Lanes, sign: f32| -> Lanes {
        std::array::from_fn(|lane| a[lane] + sign * b[lane])
    };
    let low_sum = combine(&inputs[0], &inputs[1], 1.0);
    let low_difference = combine(&inputs[0], &inputs[1], -1.0);
    let high_sum = combine(&inputs[2], &inputs[3], 1.0);
    let high_difference = combine(&inputs[2], &inputs[3], -1.0);
    *first = combine(&low_sum, &high_sum, 1.0);
    *second = combine(&low_difference, &high_difference, 1.0);
    *third = combine(&low_sum, &high_sum, -1.0);
    *fourth = combine(&low_difference, &high_difference, -1.0);
    // Stops the compiler from vectorizing across calls, with gathers that are several times slower.
    std::hint::black_box(());
}

#[inline(always)]
fn apply_butterfly(a: &mut Lanes, b: &mut Lanes) {
    let original_a = *a;
    let original_b = *b;
    for lane in 0..LANE_COUNT {
        a[lane] = original_a[lane] + original_b[lane];
    }
    for lane in 0..LANE_COUNT {
        b[lane] = original_a[lane] - original_b[lane];
    }
    std::hint::black_box(());
}

#[inline(always)]
fn rotate_row(row: &mut [Lanes]) {
    let size = compute_hadamard_size(row.len() * LANE_COUNT);
    let mut stride = 1;
    while 4 * stride <= size {
        for group in row.chunks_exact_mut(4 * stride) {
            let (low_half, high_half) = group.split_at_mut(2 * stride);
            let (first, second) = low_half.split_at_mut(stride);
            let (third, fourth) = high_half.split_at_mut(stride);
            for index in 0..stride {
                apply_radix_4([
                    &mut first[index],
                    &mut second[index],
                    &mut third[index],
                    &mut fourth[index],
                ]);
            }
        }
        stride *= 4;
    }
    if stride < size {
        for group in row.chunks_exact_mut(size) {
            let (low_half, high_half) = group.split_at_mut(stride);
            for (low_vector, high_vector) in low_half.iter_mut().zip(high_half) {
                apply_butterfly(low_vector, high_vector);
            }
        }
    }
}

/// The largest Euclidean norm among the sum groups of `row`.
#[inline(always)]
fn compute_max_group_norm(row: &[Lanes]) -> f32 {
    let mut max_square = 0.0;
    for block in row.as_chunks::<{ BLOCK_SIZE / LANE_COUNT }>().0 {
        let mut squares = [0.0; LANE_COUNT];
        for vector in block {
            for lane in 0..LANE_COUNT {
                squares[lane] += vector[lane] * vector[lane];
            }
        }
        // If it sees the reduction, the compiler does not keep the lanes in one vector.
        let squares = std::hint::black_box(squares);
        let quarters: [f32; 4] = std::array::from_fn(|lane| {
            (squares[lane] + squares[lane + 8]) + (squares[lane + 4] + squares[lane + 12])
        });
        let quarters = std::hint::black_box(quarters);
        for square in [quarters[0] + quarters[1], quarters[2] + quarters[3]] {
            max_square = if square > max_square { square } else { max_square };
        }
    }
    f32::sqrt(max_square)
}

impl QuantizedRows {
    /// Quantizes weights to signed bytes.
    pub fn from_weights(weights: &Matrix, range: QuantizationRange) -> Self {
        Self::new(weights, range.max_weight, 0, range.max_group_norm)
    }

    /// Quantizes activations to unsigned bytes around the zero point.
    pub fn from_activations(states: &Matrix, range: QuantizationRange) -> Self {
        Self::new(states, range.max_activation, range.zero_point, range.max_group_norm)
    }

    /// Appends the rows of `other`.
    pub fn append(&mut self, other: &Self) {
        self.bytes.extend_from_slice(&other.bytes);
        self.scales.extend_from_slice(&other.scales);
        self.width = other.width;
    }

    fn new(
        matrix: &Matrix,
        max_magnitude: f32,
        zero_point: u8,
        max_group_norm: Option<f32>,
    ) -> Self {
        // Adding this puts the nearest integer into the low bits of the mantissa.
        let rounding_bias = 1.5 * (1 << 23) as f32 + f32::from(zero_point);
        let width = matrix.column_count();
        let mut scales = Vec::with_capacity(matrix.row_count());
        let mut bytes = vec![0; matrix.row_count() * width];
        let mut rotated_row = vec![[0.0; LANE_COUNT]; width / LANE_COUNT];
        dispatch_simd(
            #[inline(always)]
            || {
                for (row, bytes) in matrix.iter().zip(bytes.chunks_exact_mut(width)) {
                    rotated_row.as_flattened_mut().copy_from_slice(row);
                    rotate_row(&mut rotated_row);
                    let max_magnitude_bits = rotated_row
                        .as_flattened()
                        .iter()
                        .map(|value| value.abs().to_bits())
                        .fold(0, u32::max);
                    let mut scale = f32::from_bits(max_magnitude_bits).max(1e-30) / max_magnitude;
                    if let Some(max_norm) = max_group_norm {
                        let norm = compute_max_group_norm(&rotated_row);
                        scale = scale.max(norm / (max_norm - MAX_ROUNDING_NORM));
                    }
                    let inverse_scale = scale.recip();
                    for (byte, value) in bytes.iter_mut().zip(rotated_row.as_flattened()) {
                        *byte = (value * inverse_scale + rounding_bias).to_bits() as u8;
                    }
                    scales.push(scale);
                }
            },
        );
        Self { bytes, scales, width }
    }
}
