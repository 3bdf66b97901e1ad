//! Ridge regression on sparse, hashed TF-IDF features.

use editcast_tensor::add_scaled;

use super::conjugate_gradient::solve_conjugate_gradient;
use crate::{QuantizedWeights, hashed::get_slot_index};

const TOLERANCE: f64 = 0.01;
const MAX_ITERATIONS: usize = 25;

/// Fits the mean-centered `targets` on `2^bits` TF-IDF features by conjugate gradient.
///
/// The prediction for a bag of keys is [`QuantizedWeights::sum_weights`] divided by the square root
/// of its length.
pub fn fit_sparse_ridge(
    bags: &[&[u64]],
    targets: &[f64],
    bits: u32,
    penalty: f64,
) -> QuantizedWeights {
    let slot_count = 1 << bits;
    let rows: Vec<Vec<u32>> = bags
        .iter()
        .map(|bag| bag.iter().map(|&key| get_slot_index(key, slot_count) as u32).collect())
        .collect();
    let mut document_frequencies = vec![0.0; slot_count];
    for &slot in rows.iter().flatten() {
        document_frequencies[slot as usize] += 1.0;
    }
    let idf: Vec<f64> = document_frequencies
        .iter()
        .map(|count| (1.0 + rows.len() as f64 / (1.0 + count)).ln())
        .collect();
    let compute_inverse_norm = |row: &[u32]| (row.len().max(1) as f64).sqrt().recip();
    let multiply_transposed = |row_values: &mut dyn Iterator<Item = f64>| {
        let mut sums = vec![0.0; slot_count];
        for (row, value) in rows.iter().zip(row_values) {
            let value = value * compute_inverse_norm(row);
            for &slot in row {
                sums[slot as usize] += value;
            }
        }
        for (sum, idf) in sums.iter_mut().zip(&idf) {
            *sum *= idf;
        }
        sums
    };
    let apply_idf = |weights: &[f64]| {
        Vec::from_iter(weights.iter().zip(&idf).map(|(weight, idf)| weight * idf))
    };

    let mean = targets.iter().sum::<f64>() / targets.len().max(1) as f64;
    let multiply = |weights: &[f64]| {
        let scaled_weights = apply_idf(weights);
        let predict_row = |row: &Vec<u32>| {
            compute_inverse_norm(row)
                * row.iter().map(|&slot| scaled_weights[slot as usize]).sum::<f64>()
        };
        let mut product = multiply_transposed(&mut rows.iter().map(predict_row));
        add_scaled(&mut product, penalty, weights);
        product
    };
    let rhs = multiply_transposed(&mut targets.iter().map(|target| target - mean));
    let weights = solve_conjugate_gradient(multiply, rhs, TOLERANCE, MAX_ITERATIONS);
    QuantizedWeights::new(&apply_idf(&weights))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_only_informative_features() {
        let [high_key, low_key, irrelevant_key] =
            [1 << 40, 2 << 40, 3 << 40].map(|key: u64| key + (key >> 40));
        let bags: [&[u64]; 2] = [&[high_key, irrelevant_key], &[low_key, irrelevant_key]];
        let weights = fit_sparse_ridge(&bags, &[0.9, 0.1], 4, 1e-6);
        assert!((weights.sum_weights(bags[0]) / 2f64.sqrt() - 0.4).abs() < 0.01);
        assert!(weights.sum_weights(&[irrelevant_key]).abs() < 0.01);
    }
}
