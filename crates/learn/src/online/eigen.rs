//! Warm-started eigendecomposition of a symmetric matrix that is expressed in the basis of the
//! previous eigenvectors.

use faer::{MatRef, Side};

/// Up to this size, the Jacobi method is faster than a general solver on a nearly diagonal matrix.
const MAX_JACOBI_SIZE: usize = 8;
const MAX_SWEEPS: usize = 30;
/// An off-diagonal entry is treated as 0 below this fraction of its two diagonal entries'
/// magnitude.
const OFF_DIAGONAL_TOLERANCE: f64 = 1e-11;

/// Writes the eigenvalues of `matrix` to `eigenvalues`, and rotates the column-major `basis` into
/// its eigenvectors. `matrix` is overwritten.
pub(crate) fn diagonalize(matrix: &mut [f64], basis: &mut [f64], eigenvalues: &mut [f64]) {
    match eigenvalues.len() {
        4 => diagonalize_with_jacobi(4, matrix, basis, eigenvalues),
        size @ ..=MAX_JACOBI_SIZE => diagonalize_with_jacobi(size, matrix, basis, eigenvalues),
        _ => diagonalize_with_faer(matrix, basis, eigenvalues),
    }
}

fn diagonalize_with_faer(matrix: &[f64], basis: &mut [f64], eigenvalues: &mut [f64]) {
    let size = eigenvalues.len();
    // This fails only on non-finite entries, in which case the previous decomposition is kept.
    let Ok(eigen) =
        MatRef::from_column_major_slice(matrix, size, size).self_adjoint_eigen(Side::Lower)
    else {
        return;
    };
    let rotated_basis = MatRef::from_column_major_slice(basis, size, size) * eigen.U();
    for (index, (vector, value)) in basis.chunks_exact_mut(size).zip(eigenvalues).enumerate() {
        vector.copy_from_slice(rotated_basis.col_as_slice(index));
        *value = eigen.S()[index];
    }
}

#[inline(always)]
fn diagonalize_with_jacobi(
    size: usize,
    matrix: &mut [f64],
    basis: &mut [f64],
    eigenvalues: &mut [f64],
) {
    let matrix = &mut matrix[..size * size];
    let basis = &mut basis[..size * size];
    for _ in 0..MAX_SWEEPS {
        let mut has_rotated = false;
        for p in 0..size {
            for q in p + 1..size {
                let a_pq = matrix[p * size + q];
                let a_pp = matrix[p * size + p];
                let a_qq = matrix[q * size + q];
                if a_pq.abs() <= OFF_DIAGONAL_TOLERANCE * (a_pp.abs() + a_qq.abs()) + 1e-150 {
                    continue;
                }
                has_rotated = true;
                let gap = a_qq - a_pp;
                let tangent =
                    2.0 * a_pq / (gap + (gap * gap + 4.0 * a_pq * a_pq).sqrt().copysign(gap));
                let cosine = (1.0 + tangent * tangent).sqrt().recip();
                let rotate =
                    |a: f64, b: f64| (cosine * (a - tangent * b), cosine * (b + tangent * a));
                for k in 0..size {
                    let (a, b) = rotate(matrix[p * size + k], matrix[q * size + k]);
                    matrix[p * size + k] = a;
                    matrix[q * size + k] = b;
                    matrix[k * size + p] = a;
                    matrix[k * size + q] = b;
                    (basis[p * size + k], basis[q * size + k]) =
                        rotate(basis[p * size + k], basis[q * size + k]);
                }
                matrix[p * size + p] = a_pp - tangent * a_pq;
                matrix[q * size + q] = a_qq + tangent * a_pq;
                matrix[p * size + q] = 0.0;
                matrix[q * size + p] = 0.0;
            }
        }
        if !has_rotated {
            break;
        }
    }
    for (index, value) in eigenvalues.iter_mut().enumerate() {
        *value = matrix[index * size + index];
    }
}
