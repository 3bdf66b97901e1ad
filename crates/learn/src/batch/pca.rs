//! Principal component analysis (PCA).

use editcast_tensor::Matrix;
use faer::Side;

use crate::ridge::covariance::Covariance;

/// Returns the first `component_count` principal components of the rows of `matrix`, in descending
/// order of variance.
pub fn compute_principal_components(matrix: &Matrix, component_count: usize) -> Matrix {
    let covariance = Covariance::new(matrix, &vec![0.0; matrix.row_count()]);
    // This fails only on non-finite entries.
    let Ok(eigen) = covariance.features.self_adjoint_eigen(Side::Lower) else {
        return Matrix::default();
    };
    let get_component = |column| eigen.U().col(column).iter().map(|&weight| weight as f32);
    (0..matrix.column_count()).rev().take(component_count).map(get_component).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_component_is_direction_of_max_variance() {
        let matrix = (0..20)
            .map(|index| [3.0 * index as f32, 100.0 + (index % 2) as f32, -4.0 * index as f32])
            .collect();
        let components = compute_principal_components(&matrix, 1);
        assert!((0.6 * components.row(0)[0] - 0.8 * components.row(0)[2]).abs() > 0.9999);
    }
}
