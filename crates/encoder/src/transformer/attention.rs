//! Multi-head self-attention over the tokens of each chunk.

use std::ops::Range;

use editcast_tensor::{Matrix, dispatch_simd, simd::compute_exp_neg};
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};

use super::batch::iter_row_ranges;

const LANE_COUNT: usize = 16;

/// Returns one head's queries, keys or values (`projection_index` 0, 1 or 2) from the concatenated
/// `projections`.
fn get_head_projection(
    projections: MatRef<'_, f32>,
    head_count: usize,
    projection_index: usize,
    head_index: usize,
) -> MatRef<'_, f32> {
    let head_size = projections.ncols() / (3 * head_count);
    projections.subcols((projection_index * head_count + head_index) * head_size, head_size)
}

fn multiply_matrices(product: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>, factor: f32) {
    matmul(product, Accum::Replace, left, right, factor, Par::Seq);
}

/// Creates a matrix with a row per key and a column per query, so that sums over keys are vertical
/// SIMD operations. The columns are padded to a multiple of [`LANE_COUNT`].
fn create_score_matrix(token_count: usize) -> Matrix {
    Matrix::zeros(token_count, token_count.next_multiple_of(LANE_COUNT))
}

/// Yields, for each group of [`LANE_COUNT`] columns, the index of that group's vector in each row.
#[inline(always)]
fn iter_column_groups(
    scores: &Matrix,
) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone + use<>> + use<> {
    let row_count = scores.row_count();
    let group_count = scores.column_count() / LANE_COUNT;
    (0..group_count).map(move |group| (0..row_count).map(move |row| row * group_count + group))
}

fn apply_softmax(scores: &mut Matrix) {
    let columns = iter_column_groups(scores);
    let scores = scores.values_mut().as_chunks_mut::<LANE_COUNT>().0;
    dispatch_simd(
        #[inline(always)]
        || {
            for indices in columns {
                let mut max_scores = [f32::MIN; LANE_COUNT];
                let mut totals = [0.0; LANE_COUNT];
                for index in indices.clone() {
                    let row = scores[index];
                    for lane in 0..LANE_COUNT {
                        max_scores[lane] =
                            if row[lane] > max_scores[lane] { row[lane] } else { max_scores[lane] };
                    }
                }
                for index in indices.clone() {
                    let row = &mut scores[index];
                    for lane in 0..LANE_COUNT {
                        row[lane] = compute_exp_neg(max_scores[lane] - row[lane]);
                        totals[lane] += row[lane];
                    }
                }
                for index in indices {
                    for lane in 0..LANE_COUNT {
                        scores[index][lane] /= totals[lane];
                    }
                    std::hint::black_box(());
                }
            }
        },
    );
}

/// Converts `gradient` in place from the gradient of `attention_weights` to that of the scores
/// before softmax.
fn backpropagate_softmax(gradient: &mut Matrix, attention_weights: &Matrix) {
    let mut weighted_sums = vec![0.0; attention_weights.column_count()];
    dispatch_simd(
        #[inline(always)]
        || {
            for (gradient, attention_weights) in gradient.iter().zip(attention_weights.iter()) {
                for ((weighted_sum, gradient), weight) in
                    weighted_sums.iter_mut().zip(gradient).zip(attention_weights)
                {
                    *weighted_sum += gradient * weight;
                }
            }
            for (key_index, attention_weights) in attention_weights.iter().enumerate() {
                for ((gradient, weight), weighted_sum) in gradient
                    .row_mut(key_index)
                    .iter_mut()
                    .zip(attention_weights)
                    .zip(&weighted_sums)
                {
                    *gradient = weight * (*gradient - weighted_sum);
                }
            }
        },
    );
}

/// Returns the attention output for the stacked `projections` of chunks with these `lengths`, and,
/// if `needs_backward`, the attention weights of each chunk and head.
pub(super) fn forward(
    projections: &Matrix,
    lengths: &[usize],
    head_count: usize,
    needs_backward: bool,
) -> (Matrix, Vec<Vec<Matrix>>) {
    let mut output = Matrix::zeros(projections.row_count(), projections.column_count() / 3);
    let compute_chunk = |rows: Range<usize>| {
        let chunk_projections = projections.view().get(rows.clone(), ..);
        forward_chunk(
            chunk_projections,
            head_count,
            needs_backward,
            output.view_mut().get_mut(rows, ..),
        )
    };
    let attention_weights = iter_row_ranges(lengths.iter().copied()).map(compute_chunk).collect();
    (output, attention_weights)
}

fn forward_chunk(
    projections: MatRef<f32>,
    head_count: usize,
    needs_backward: bool,
    mut output: MatMut<f32>,
) -> Vec<Matrix> {
    let token_count = projections.nrows();
    let head_size = output.ncols() / head_count;
    let compute_head = |head_index: usize| {
        let [queries, keys, values] = [0, 1, 2].map(|projection_index| {
            get_head_projection(projections, head_count, projection_index, head_index)
        });
        let mut attention_weights = create_score_matrix(token_count);
        multiply_matrices(
            attention_weights.view_mut().subcols_mut(0, token_count),
            keys,
            queries.transpose(),
            (head_size as f32).sqrt().recip(),
        );
        apply_softmax(&mut attention_weights);
        multiply_matrices(
            output.as_mut().subcols_mut(head_index * head_size, head_size),
            attention_weights.view().subcols(0, token_count).transpose(),
            values,
            1.0,
        );
        needs_backward.then_some(attention_weights)
    };
    (0..head_count).filter_map(compute_head).collect()
}

/// Returns the gradient of `projections`, given that of the attention output.
pub(super) fn backward(
    projections: &Matrix,
    attention_weights: &[Vec<Matrix>],
    grad_output: &Matrix,
) -> Matrix {
    let mut gradient = Matrix::zeros(projections.row_count(), projections.column_count());
    let lengths = attention_weights.iter().map(|chunk_weights| chunk_weights[0].row_count());
    for (rows, chunk_weights) in iter_row_ranges(lengths).zip(attention_weights) {
        backward_chunk(
            projections.view().get(rows.clone(), ..),
            chunk_weights,
            grad_output.view().get(rows.clone(), ..),
            gradient.view_mut().get_mut(rows, ..),
        );
    }
    gradient
}

fn backward_chunk(
    projections: MatRef<f32>,
    attention_weights: &[Matrix],
    grad_output: MatRef<f32>,
    mut gradient: MatMut<f32>,
) {
    let token_count = projections.nrows();
    let head_count = attention_weights.len();
    let head_size = grad_output.ncols() / head_count;
    let mut grad_scores = create_score_matrix(token_count);
    for (head_index, attention_weights) in attention_weights.iter().enumerate() {
        let [queries, keys, values] = [0, 1, 2].map(|projection_index| {
            get_head_projection(projections, head_count, projection_index, head_index)
        });
        let grad_output = grad_output.subcols(head_index * head_size, head_size);
        multiply_matrices(
            grad_scores.view_mut().subcols_mut(0, token_count),
            values,
            grad_output.transpose(),
            1.0,
        );
        backpropagate_softmax(&mut grad_scores, attention_weights);
        let grad_scores = grad_scores.view().subcols(0, token_count);
        let scale = (head_size as f32).sqrt().recip();
        let terms = [
            (grad_scores.transpose(), keys, scale),
            (grad_scores, queries, scale),
            (attention_weights.view().subcols(0, token_count), grad_output, 1.0),
        ];
        for (projection_index, (left, right, factor)) in terms.into_iter().enumerate() {
            multiply_matrices(
                gradient.as_mut().subcols_mut(
                    (projection_index * head_count + head_index) * head_size,
                    head_size,
                ),
                left,
                right,
                factor,
            );
        }
    }
}
