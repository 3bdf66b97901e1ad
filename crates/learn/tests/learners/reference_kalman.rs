//! Compares the default learner with the exact model that it approximates: one Kalman filter with a
//! full covariance over the fixed and random effects.

use editcast_learn::online::{MultitaskLearner, OnlineLearner};
use faer::{Mat, Scale};

use crate::generate_rows;

const TASK_COUNT: usize = 4;
const INPUT_COUNT: usize = 4;

#[test]
fn default_learner_error_is_within_3_percent_of_exact_kalman_filter() {
    let size = (1 + TASK_COUNT) * INPUT_COUNT;
    let get_prior_variance = |i: usize| match (i / INPUT_COUNT, i % INPUT_COUNT) {
        (0, _) => 10.0,
        (_, 0) => 0.12,
        _ => 0.1,
    };
    let mut covariance =
        Mat::from_fn(size, size, |i, j| if i == j { get_prior_variance(i) } else { 0.0 });
    let mut mean = Mat::<f64>::zeros(size, 1);
    let mut learner = MultitaskLearner::default();
    let mut exact_error = 0.0;
    let mut learner_error = 0.0;
    for (index, row) in generate_rows(TASK_COUNT).take(2000).enumerate() {
        let x = [&[1.0], &row.features[..]].concat();
        let phi = Mat::from_fn(size, 1, |i, _| {
            if [0, 1 + row.task].contains(&(i / INPUT_COUNT)) { x[i % INPUT_COUNT] } else { 0.0 }
        });
        let error = row.label - (mean.transpose() * &phi)[(0, 0)];
        if index >= 500 {
            exact_error += error.abs();
            learner_error += (row.label - learner.predict(row.as_example())).abs();
        }
        let gain = &covariance * &phi;
        let variance = 1.0 + (phi.transpose() * &gain)[(0, 0)];
        mean += &gain * Scale(error / variance);
        covariance -= &gain * gain.transpose() * Scale(1.0 / variance);
        learner.learn(row.as_example(), row.label);
    }
    assert!(learner_error < 1.03 * exact_error, "{learner_error} {exact_error}");
}
