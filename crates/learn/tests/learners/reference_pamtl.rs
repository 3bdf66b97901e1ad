//! A reference implementation of Algorithm 1 of de Souza et al. (2015), with dense matrices and a
//! fixed task count.

use editcast_learn::online::{AnyLearner, LearnerParams, LearningMethod, OnlineLearner, PamtlForm};
use faer::{Mat, Scale, Side, linalg::solvers::DenseSolveCore};

use crate::{SyntheticRow, generate_rows};

const INPUT_COUNT: usize = 4;

fn invert_matrix(matrix: &Mat<f64>) -> Mat<f64> {
    matrix.partial_piv_lu().inverse()
}

fn map_eigenvalues(matrix: &Mat<f64>, map: impl Fn(f64) -> f64) -> Mat<f64> {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).unwrap();
    let diagonal =
        Mat::from_fn(
            matrix.nrows(),
            matrix.nrows(),
            |i, j| if i == j { map(eigen.S()[i]) } else { 0.0 },
        );
    eigen.U() * diagonal * eigen.U().transpose()
}

/// Returns the prequential prediction for each row. Single-task PA is the special case Ω = I.
fn compute_reference_predictions(
    params: LearnerParams,
    task_count: usize,
    rows: &[SyntheticRow],
) -> Vec<f64> {
    let LearnerParams { method, c, epsilon, eta, rounds, form } = params;
    let create_identity = |size| Mat::<f64>::identity(size, size);
    let mut omega = create_identity(task_count)
        * Scale(if form == PamtlForm::Stable { 1.0 } else { 1.0 / task_count as f64 });
    let mut weights = Mat::<f64>::zeros(task_count * INPUT_COUNT, 1);
    let mut predictions = Vec::new();
    for (round, row) in (1..).zip(rows) {
        let x = [&[1.0], &row.features[..]].concat();
        let task = if method == LearningMethod::PaPooled { 0 } else { row.task };
        let phi = Mat::from_fn(task_count * INPUT_COUNT, 1, |i, _| {
            if i / INPUT_COUNT == task { x[i % INPUT_COUNT] } else { 0.0 }
        });
        let prediction = (weights.transpose() * &phi)[(0, 0)];
        let loss = ((row.label - prediction).abs() - epsilon).max(0.0);
        let tau = c.min(loss / phi.squared_norm_l2());
        let weight_matrix =
            Mat::from_fn(INPUT_COUNT, task_count, |i, k| weights[(k * INPUT_COUNT + i, 0)]);
        let step_matrix =
            if form == PamtlForm::Authors { omega.clone() } else { invert_matrix(&omega) };
        weights += step_matrix.kron(create_identity(INPUT_COUNT))
            * phi
            * Scale((row.label - prediction).signum() * tau);
        if method.is_pamtl() && round > rounds {
            let gram = weight_matrix.transpose() * &weight_matrix * Scale(eta);
            omega = match (method, form) {
                (LearningMethod::PamtlVn, _) => {
                    map_eigenvalues(&(map_eigenvalues(&omega, f64::ln) - gram), f64::exp)
                }
                (_, PamtlForm::Printed) => invert_matrix(&(omega + gram)),
                _ => invert_matrix(&(invert_matrix(&omega) + gram)),
            };
            if form == PamtlForm::Stable {
                let trace = invert_matrix(&omega).diagonal().column_vector().sum();
                omega = invert_matrix(&map_eigenvalues(&invert_matrix(&omega), |value| {
                    (value * task_count as f64 / trace).max(0.25)
                }));
            }
        }
        predictions.push(prediction);
    }
    predictions
}

#[test]
fn passive_aggressive_learners_match_reference_implementation() {
    let single_task_params =
        [LearningMethod::PaPooled, LearningMethod::PaPerTask].map(LearnerParams::from_method);
    let forms = [PamtlForm::Stable, PamtlForm::Printed, PamtlForm::Authors];
    let multitask_params = [LearningMethod::PamtlLd, LearningMethod::PamtlVn].map(|method| {
        forms.map(|form| LearnerParams { form, ..LearnerParams::from_method(method) })
    });
    for (params, task_count) in single_task_params
        .iter()
        .chain(multitask_params.as_flattened())
        .flat_map(|&params| [(params, 4), (params, 7)])
    {
        // With the larger η, the printed von Neumann form overflows within these rows.
        let eta = if params.form == PamtlForm::Printed { 0.002 } else { 0.1 };
        let params = LearnerParams { c: 0.01, epsilon: 0.02, eta, rounds: 30, ..params };
        // Ω = I / K is defined only once all K tasks are known, so their first rows must cause no
        // update.
        let zero_initial_labels = |(index, row)| {
            if index < task_count { SyntheticRow { label: 0.0, ..row } } else { row }
        };
        let rows = Vec::from_iter(
            generate_rows(task_count).take(180).enumerate().map(zero_initial_labels),
        );
        let mut learner = AnyLearner::new(params);
        for (row, expected) in
            rows.iter().zip(compute_reference_predictions(params, task_count, &rows))
        {
            let prediction = learner.predict(row.as_example());
            assert!(
                (prediction - expected).abs() < 1e-7 * expected.abs().max(1.0),
                "{params:?}: {prediction} {expected}"
            );
            learner.learn(row.as_example(), row.label);
        }
    }
}

#[test]
fn mean_learner_predicts_running_mean() {
    let mut learner = AnyLearner::new(LearnerParams::from_method(LearningMethod::Mean));
    let mut sum = 0.0;
    for (count, row) in (1..100).zip(generate_rows(3)) {
        learner.learn(row.as_example(), row.label);
        sum += row.label;
        assert!((learner.predict(row.as_example()) - sum / f64::from(count)).abs() < 1e-12);
    }
}
