//! Tests specific to the default learner.

use editcast_learn::{
    CalibratedRegressor, LabelScale,
    online::{ContextMembership, MultitaskLearner, OnlineExample, OnlineLearner},
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Generates three features, and noise with a standard deviation of about 0.06.
fn generate_inputs() -> impl Iterator<Item = ([f64; 3], f64)> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    std::iter::repeat_with(move || {
        ([(); 3].map(|()| rng.random_range(-1.0..1.0)), rng.random_range(-0.1..0.1))
    })
}

fn create_membership(context: u64) -> [ContextMembership; 1] {
    [ContextMembership { context, has_random_slopes: true, strength: 1.0 }]
}

fn create_example<'a>(features: &'a [f64], contexts: &'a [ContextMembership]) -> OnlineExample<'a> {
    OnlineExample { features, contexts, ..OnlineExample::default() }
}

/// Trains a learner on `0.3 + 0.2 x₀` in contexts 1 to 4.
fn train_learner(
    row_count: usize,
    transform_label: impl Fn(usize, f64) -> f64,
) -> MultitaskLearner {
    let mut learner = MultitaskLearner::default();
    for (index, (x, noise)) in generate_inputs().take(row_count).enumerate() {
        learner.learn(
            create_example(&x, &create_membership(1 + index as u64 % 4)),
            transform_label(index, 0.3 + 0.2 * x[0] + noise),
        );
    }
    learner
}

fn predict_in_context(learner: &MultitaskLearner, context: u64) -> f64 {
    learner.predict(create_example(&[0.5, 0.0, 0.0], &create_membership(context)))
}

#[test]
fn untrained_learner_predicts_base() {
    assert_eq!(
        MultitaskLearner::default().predict(OnlineExample {
            base: Some(0.37),
            ..create_example(&[5.0], &create_membership(1))
        }),
        0.37
    );
}

#[test]
fn new_context_starts_from_fixed_effects_and_learns_its_intercept() {
    let mut learner = train_learner(400, |_, label| label);
    assert!((predict_in_context(&learner, 9) - 0.4).abs() < 0.02);
    for (x, noise) in generate_inputs().take(40) {
        learner.learn(create_example(&x, &create_membership(9)), 0.55 + 0.2 * x[0] + noise);
    }
    assert!((predict_in_context(&learner, 9) - 0.65).abs() < 0.04);
    assert!((predict_in_context(&learner, 1) - 0.4).abs() < 0.07);
}

#[test]
fn adapts_to_sudden_drift() {
    let learner = train_learner(5100, |index, label| label + if index >= 5000 { 0.3 } else { 0.0 });
    assert!((predict_in_context(&learner, 1) - 0.7).abs() < 0.04);
}

#[test]
fn ignores_outlier_in_any_row() {
    for outlier_index in [0, 5, 150, 299] {
        let learner =
            train_learner(300, |index, label| if index == outlier_index { 1e9 } else { label });
        assert!(
            (predict_in_context(&learner, 1 + outlier_index as u64 % 4) - 0.4).abs() < 0.03,
            "row {outlier_index}"
        );
    }
}

#[test]
fn predictions_are_invariant_to_label_and_feature_scale() {
    let mut unscaled_learner = MultitaskLearner::default();
    let mut scaled_learner = MultitaskLearner::default();
    for (x, noise) in generate_inputs().take(200) {
        let scaled_features = [1e6 * x[0] + 1e8, 1e-6 * x[1], -x[2]];
        unscaled_learner.learn(create_example(&x, &create_membership(1)), x[0] + noise);
        scaled_learner.learn(
            create_example(&scaled_features, &create_membership(1)),
            1e4 * (x[0] + noise) + 5e5,
        );
        let rescaled_prediction =
            (scaled_learner.predict(create_example(&scaled_features, &create_membership(1))) - 5e5)
                / 1e4;
        assert!(
            (rescaled_prediction
                - unscaled_learner.predict(create_example(&x, &create_membership(1))))
            .abs()
                < 1e-5
        );
    }
}

#[test]
fn inactive_context_keeps_its_intercept() {
    let mut learner = train_learner(400, |_, label| label);
    for (x, noise) in generate_inputs().take(20_000) {
        learner.learn(
            create_example(&[x[0], 5.0 + x[1], x[2]], &create_membership(9)),
            0.2 * x[0] + 0.1 * x[1] + noise,
        );
    }
    assert!(
        (predict_in_context(&learner, 1) - 0.4).abs() < 0.06,
        "{}",
        predict_in_context(&learner, 1)
    );
}

#[test]
fn intervals_reach_target_coverage_and_widen_with_noise() {
    let mut regressor =
        CalibratedRegressor::new(MultitaskLearner::default(), LabelScale::Unbounded);
    let mut covered_count = 0;
    for (x, noise) in generate_inputs().take(3000) {
        let label = x[0] + noise * (3.0 + 2.0 * x[1]);
        covered_count += regressor.predict(create_example(&x, &[]), None).map_or(0, |prediction| {
            usize::from(prediction.low <= label && label <= prediction.high)
        });
        regressor.learn(create_example(&x, &[]), None, label);
    }
    assert!((2340..2460).contains(&covered_count), "{covered_count}");
    let predict_width = |noise_feature| {
        regressor
            .predict(create_example(&[0.0, noise_feature, 0.0], &[]), None)
            .map(|prediction| prediction.high - prediction.low)
            .unwrap()
    };
    assert!(predict_width(0.9) > 2.5 * predict_width(-0.9));
}

#[test]
fn large_context_offset_is_not_treated_as_outliers() {
    let mut learner = train_learner(1000, |_, label| label);
    for (index, (x, noise)) in generate_inputs().take(40).enumerate() {
        let (context, intercept) = if index % 5 == 0 { (9, 3.0) } else { (1, 0.3) };
        learner
            .learn(create_example(&x, &create_membership(context)), intercept + 0.2 * x[0] + noise);
    }
    assert!((predict_in_context(&learner, 9) - 3.1).abs() < 0.2);
    assert!((predict_in_context(&learner, 1) - 0.4).abs() < 0.05);
}

#[test]
fn outlier_in_first_label_does_not_widen_intervals() {
    let mut regressor =
        CalibratedRegressor::new(MultitaskLearner::default(), LabelScale::Unbounded);
    for (index, (x, noise)) in generate_inputs().take(300).enumerate() {
        regressor.learn(create_example(&x, &[]), None, if index == 0 { 1e9 } else { 50.0 + noise });
    }
    assert!(
        regressor
            .predict(create_example(&[0.0; 3], &[]), None)
            .is_some_and(|prediction| prediction.high - prediction.low < 0.25)
    );
}
