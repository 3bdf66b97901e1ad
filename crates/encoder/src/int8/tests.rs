//! Compares each int8 kernel with reference implementations.

use super::*;
use crate::random::create_random_matrix;

/// Token count, input size and output size.
const SHAPES: [[usize; 3]; 5] =
    [[1, 64, 64], [7, 768, 128], [23, 1024, 192], [5, 384, 64], [2, 3072, 64]];

fn create_linear(weights: &Matrix, bias: f32, kernel: Int8Kernel) -> QuantizedLinear {
    let mut builder = QuantizedLinearBuilder::new(kernel, weights.values().len());
    builder.append_rows(weights);
    builder.build(vec![bias; weights.row_count()])
}

/// Multiplies the quantized operands in scalar 32-bit arithmetic.
fn multiply_reference(states: &Matrix, weights: &Matrix, range: QuantizationRange) -> Matrix {
    let states = QuantizedRows::from_activations(states, range);
    let weights = QuantizedRows::from_weights(weights, range);
    let hadamard_size = compute_hadamard_size(weights.width) as f32;
    let multiply_bytes = |(&activation, &weight): (&u8, &u8)| {
        (i32::from(activation) - i32::from(range.zero_point)) * i32::from(weight.cast_signed())
    };
    let mut outputs = Matrix::default();
    for (state, scale) in states.bytes.chunks(states.width).zip(&states.scales) {
        outputs.push(weights.bytes.chunks(weights.width).zip(&weights.scales).map(
            |(row, weight_scale)| {
                let sum: i32 = state.iter().zip(row).map(multiply_bytes).sum();
                sum as f32 * (scale * (weight_scale / hadamard_size))
            },
        ));
    }
    outputs
}

/// Each state equals a row of `weights` or its negation, which maximizes the partial sums. The
/// one-hot rows become constant when they are rotated, which maximizes the single products.
fn create_extreme_operands(input_size: usize) -> (Matrix, Matrix) {
    let mut weights = create_random_matrix(BLOCK_SIZE, input_size, 1.0, 3);
    for nonzero_count in [1, 2, 4, 16] {
        let row = weights.row_mut(nonzero_count);
        row.fill(0.0);
        row[..nonzero_count].fill(1.0);
    }
    let negated_rows = weights.iter().map(|row| Vec::from_iter(row.iter().map(|value| -value)));
    let states = weights.iter().map(Vec::from).chain(negated_rows).collect();
    (states, weights)
}

fn assert_matches_reference(kernel: Int8Kernel) {
    let random_operands = SHAPES.map(|[token_count, input_size, output_size]| {
        let states = create_random_matrix(token_count, input_size, 1.0, 1);
        (states, create_random_matrix(output_size, input_size, 1.0, 2))
    });
    for (states, weights) in
        random_operands.into_iter().chain([64, 768].map(create_extreme_operands))
    {
        let linear = create_linear(&weights, 0.0, kernel);
        let expected = multiply_reference(&states, &weights, kernel.range);
        for thread_count in [1, 2, 5] {
            let actual = linear.forward(&states, thread_count);
            assert!(
                actual == expected,
                "{kernel:?}, width {}, {thread_count} threads",
                states.column_count()
            );
        }
    }
}

#[test]
fn each_kernel_matches_integer_reference() {
    for kernel in Int8Kernel::list_supported() {
        assert_matches_reference(kernel);
    }
}

#[test]
fn each_kernel_approximates_f32_product_despite_outlier_dimension() {
    for [token_count, input_size, output_size] in SHAPES {
        let mut states = create_random_matrix(token_count, input_size, 1.0, 1);
        let weights = create_random_matrix(output_size, input_size, 1.0, 2);
        for token_index in 0..token_count {
            states.row_mut(token_index)[5] = 40.0;
        }
        let mut expected = Matrix::from_iter(states.iter().map(|_| vec![0.5; output_size]));
        expected.add_product(states.view(), weights.view().transpose());
        for kernel in Int8Kernel::list_supported() {
            let actual = create_linear(&weights, 0.5, kernel).forward(&states, 1);
            let relative_error =
                (actual.view() - expected.view()).norm_l2() / expected.view().norm_l2();
            assert!(relative_error < 0.03, "{kernel:?}, width {input_size}: {relative_error}");
        }
    }
}

/// The layout for 32-bit sums is also tested on processors without VNNI.
#[cfg(target_arch = "x86_64")]
mod emulated_vnni {
    use super::{assert_matches_reference, panels::InstructionSet};
    use crate::Int8Kernel;

    #[derive(Clone, Copy)]
    struct EmulatedVnni;

    impl InstructionSet for EmulatedVnni {
        type Vector = [i32; 8];
        type Block = [[i32; 8]; 2];
        const HAS_NARROW_SUMS: bool = false;

        fn detect() -> Option<Self> {
            Some(Self)
        }

        fn dispatch<T>(self, kernel: impl FnOnce() -> T) -> T {
            kernel()
        }

        fn accumulate(self, sums: [i32; 8], activations: i32, weights: [i32; 8]) -> [i32; 8] {
            std::array::from_fn(|lane| {
                let pairs = activations.to_le_bytes().into_iter().zip(weights[lane].to_le_bytes());
                let products = pairs.map(|(activation, weight)| {
                    i32::from(activation) * i32::from(weight.cast_signed())
                });
                sums[lane] + products.sum::<i32>()
            })
        }

        fn add_to_totals(self, totals: [i32; 8], sums: [i32; 8]) -> [i32; 8] {
            std::array::from_fn(|lane| totals[lane] + sums[lane])
        }
    }

    #[test]
    fn emulated_vnni_matches_integer_reference() {
        assert_matches_reference(Int8Kernel::detect::<EmulatedVnni>("emulated").unwrap());
    }
}
