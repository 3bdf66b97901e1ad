//! Seeded random initialization of weights.

use editcast_tensor::Matrix;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Creates a matrix with values drawn uniformly from ±`max_magnitude`.
pub(crate) fn create_random_matrix(
    row_count: usize,
    column_count: usize,
    max_magnitude: f32,
    seed: u64,
) -> Matrix {
    let mut matrix = Matrix::zeros(row_count, column_count);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    matrix.values_mut().fill_with(|| rng.random_range(-max_magnitude..max_magnitude));
    matrix
}
