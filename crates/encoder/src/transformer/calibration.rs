//! Lets an encoder with outlier dimensions run in int8.
//!
//! A few of XLM-R's dimensions are a hundred times as large as the others, which is too much for
//! the Hadamard rotation to spread. Three steps remove them from the quantized product, none of
//! which changes it in exact arithmetic: the mean input moves into the bias, the largest dimensions
//! stay in f32 (Dettmers et al., 2022), and the others share their spread with the weights
//! (SmoothQuant; Xiao et al., 2023). Without the second step, rounding can turn a separator token
//! into an attention sink.

use editcast_tensor::{Matrix, dispatch_simd, simd::dot};

use crate::int8::BLOCK_SIZE;

/// The input dimensions of each linear map that stay in f32.
const OUTLIER_COUNT: usize = 16;

/// Model-written pairs of source and MT in several scripts, with and without errors. The outlier
/// dimensions are the same for all text, so a small sample finds them.
pub(super) const CALIBRATION_PAIRS: [(&str, &str); 5] = [
    ("Save changes?", "Änderungen speichern?"),
    ("The river floods the old town every spring.", "Каждую весну река затапливает старый город."),
    ("Do not open the valve above 2.5 bar.", "压力超过2.5巴时请勿打开阀门。"),
    (
        "Ea a câștigat alegerile din 1998, dar a demisionat.",
        "She won the 1998 choices, but resigned.",
    ),
    ("Your order has been shipped", "تم شحن طلبك"),
];

/// Splits a linear map into an int8 product of scaled inputs and an f32 product of the outliers.
#[derive(Clone)]
pub(super) struct OutlierSplit {
    means: Vec<f32>,
    /// 0 for an outlier dimension, like `weight_factors`.
    input_factors: Vec<f32>,
    weight_factors: Vec<f32>,
    outlier_indices: [usize; OUTLIER_COUNT],
    /// For each block of outputs, the weights of each outlier dimension.
    outlier_weights: Vec<[[f32; BLOCK_SIZE]; OUTLIER_COUNT]>,
}

/// The mean of `transform(value, column_index)` in each column of `matrix`.
fn average_columns(matrix: &Matrix, transform: impl Fn(f32, usize) -> f32) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.column_count()];
    for row in matrix.iter() {
        for (index, (sum, &value)) in sums.iter_mut().zip(row).enumerate() {
            *sum += transform(value, index);
        }
    }
    sums.iter().map(|sum| sum / matrix.row_count() as f32).collect()
}

/// Adds the median to each of `variances`, so that no dimension is amplified for seeming constant.
fn regularize_variances(variances: &[f32]) -> impl Iterator<Item = f32> {
    let mut sorted_variances = variances.to_vec();
    let (_, &mut median, _) =
        sorted_variances.select_nth_unstable_by(variances.len() / 2, f32::total_cmp);
    variances.iter().map(move |variance| variance + median.max(1e-12))
}

impl OutlierSplit {
    /// Chooses the split from sample `inputs` of the map with these `weights`.
    pub fn new(inputs: &Matrix, weights: &Matrix) -> Self {
        let means = average_columns(inputs, |value, _| value);
        let variances = average_columns(inputs, |value, index| (value - means[index]).powi(2));
        let weight_variances = average_columns(weights, |value, _| value * value);
        // Each dimension then has the same spread in the inputs as in the weights.
        let mut weight_factors = Vec::from_iter(
            regularize_variances(&variances)
                .zip(regularize_variances(&weight_variances))
                .map(|(variance, weight_variance)| (variance / weight_variance).sqrt().sqrt()),
        );
        let mut input_factors = Vec::from_iter(weight_factors.iter().map(|factor| factor.recip()));
        let compute_contribution = |index: usize| variances[index] * weight_variances[index];
        let mut indices = Vec::from_iter(0..means.len());
        indices.sort_by(|&a, &b| compute_contribution(b).total_cmp(&compute_contribution(a)));
        let outlier_indices = std::array::from_fn(|rank| indices[rank]);
        for index in outlier_indices {
            input_factors[index] = 0.0;
            weight_factors[index] = 0.0;
        }
        Self { means, input_factors, weight_factors, outlier_indices, outlier_weights: Vec::new() }
    }

    /// Takes the outliers out of the next `block` of [`BLOCK_SIZE`] weight rows, scales the other
    /// weights, and adds the product with the mean input to the block's `bias`.
    pub fn split_weights(&mut self, block: &mut Matrix, bias: &mut [f32]) {
        let get_column = |index: usize| std::array::from_fn(|row| block.row(row)[index]);
        self.outlier_weights.push(self.outlier_indices.map(get_column));
        for (row, bias) in block.values_mut().chunks_exact_mut(self.means.len()).zip(bias) {
            *bias += dot(row, &self.means);
            for (weight, factor) in row.iter_mut().zip(&self.weight_factors) {
                *weight *= factor;
            }
        }
    }

    /// Returns the inputs of the int8 product.
    pub fn scale_inputs(&self, inputs: &Matrix) -> Matrix {
        let mut scaled_inputs = inputs.clone();
        dispatch_simd(
            #[inline(always)]
            || {
                for row in scaled_inputs.values_mut().chunks_exact_mut(self.means.len()) {
                    for ((value, mean), factor) in
                        row.iter_mut().zip(&self.means).zip(&self.input_factors)
                    {
                        *value = (*value - mean) * factor;
                    }
                }
            },
        );
        scaled_inputs
    }

    /// Adds the f32 product to `outputs`. Unlike that of a general GEMM, the order of its sums does
    /// not depend on the number of rows.
    pub fn add_outlier_product(&self, inputs: &Matrix, outputs: &mut Matrix) {
        let gather_outliers =
            |row: &[f32]| self.outlier_indices.map(|index| row[index] - self.means[index]);
        let outliers = Vec::from_iter(inputs.iter().map(gather_outliers));
        dispatch_simd(
            #[inline(always)]
            || {
                for (block_index, block_weights) in self.outlier_weights.iter().enumerate() {
                    for (token_index, values) in outliers.iter().enumerate() {
                        let (blocks, _) = outputs.row_mut(token_index).as_chunks_mut();
                        let mut sums: [f32; BLOCK_SIZE] = blocks[block_index];
                        for (value, weights) in values.iter().zip(block_weights) {
                            for lane in 0..BLOCK_SIZE {
                                sums[lane] += value * weights[lane];
                            }
                        }
                        blocks[block_index] = sums;
                    }
                }
            },
        );
    }
}
