//! Checks that apply to every learning method.
use editcast_learn::online::{
    AnyLearner, LearnerParams, LearningMethod, OnlineLearner, PamtlForm, PassiveAggressive,
};

use crate::{SyntheticRow, generate_rows};

fn list_all_params() -> impl Iterator<Item = LearnerParams> {
    LearningMethod::NAMES.iter().flat_map(|name| {
        let method: LearningMethod = name.parse().unwrap();
        let forms = if method.is_pamtl() { PamtlForm::NAMES } else { &PamtlForm::NAMES[..1] };
        forms.iter().map(move |form| LearnerParams {
            form: form.parse().unwrap(),
            rounds: 40,
            ..LearnerParams::from_method(method)
        })
    })
}

/// Returns the prediction for each row, made before that row is learned.
fn run_prequential(learner: &mut AnyLearner, rows: impl Iterator<Item = SyntheticRow>) -> Vec<f64> {
    let predict_then_learn = |row: SyntheticRow| {
        let prediction = learner.predict(row.as_example());
        learner.learn(row.as_example(), row.label);
        prediction
    };
    rows.map(predict_then_learn).collect()
}

#[test]
fn save_and_load_mid_stream_preserves_predictions() {
    for (params, task_count) in list_all_params().flat_map(|params| [(params, 3), (params, 12)]) {
        let expected =
            run_prequential(&mut AnyLearner::new(params), generate_rows(task_count).take(200));
        for save_index in [0, 7, 101] {
            let mut learner = AnyLearner::new(params);
            run_prequential(&mut learner, generate_rows(task_count).take(save_index));
            let mut loaded_learner = borsh::from_slice(&borsh::to_vec(&learner).unwrap()).unwrap();
            assert_eq!(
                run_prequential(
                    &mut loaded_learner,
                    generate_rows(task_count).take(200).skip(save_index)
                ),
                expected[save_index..],
                "{params:?}"
            );
        }
    }
}

#[test]
fn identical_rows_serialize_to_identical_bytes() {
    for params in list_all_params() {
        let [first_bytes, second_bytes] = [(); 2].map(|()| {
            let mut learner = AnyLearner::new(params);
            run_prequential(&mut learner, generate_rows(9).take(300));
            borsh::to_vec(&learner).unwrap()
        });
        assert!(first_bytes == second_bytes, "{params:?}");
    }
}

#[test]
fn learns_intercept_from_constant_features() {
    for params in list_all_params().filter(|params| params.form == PamtlForm::Stable) {
        let rows =
            generate_rows(2).take(1500).map(|row| SyntheticRow { features: vec![1.0, 0.0], ..row });
        let last_prediction = run_prequential(&mut AnyLearner::new(params), rows).pop().unwrap();
        assert!((last_prediction - 0.4).abs() < 0.06, "{params:?}: {last_prediction}");
    }
}

#[test]
fn extreme_and_missing_values_keep_weights_finite() {
    let extreme_values = [1e100, -1e100, 1e-300, 0.0, f64::NAN, 1e50];
    for (params, period) in list_all_params().flat_map(|params| [(params, 1), (params, 13)]) {
        let rows = generate_rows(3).take(400).enumerate().map(|(index, mut row)| {
            if index % period == 0 {
                row.features[index % 3] = extreme_values[index % 6];
                row.features.resize(index % 5, extreme_values[index / 6 % 6]);
                row.label = extreme_values[index / 7 % 4];
            }
            row
        });
        let mut learner = AnyLearner::new(params);
        assert!(
            run_prequential(&mut learner, rows).iter().all(|prediction| prediction.is_finite()),
            "{params:?}"
        );
        // Borsh fails to serialize NaN.
        assert!(borsh::to_vec(&learner).is_ok(), "{params:?}");
    }
}

#[test]
fn learns_tasks_added_mid_stream() {
    for params in list_all_params().filter(|params| {
        params.form == PamtlForm::Stable
            && (params.method.has_tasks() || params.method == LearningMethod::Default)
    }) {
        let generate_stream = || generate_rows(2).take(600).chain(generate_rows(10).take(4000));
        let predictions = run_prequential(&mut AnyLearner::new(params), generate_stream());
        let error: f64 = generate_stream()
            .zip(predictions)
            .skip(4100)
            .map(|(row, prediction)| (row.label - prediction).abs() / 500.0)
            .sum();
        assert!(error < 0.065, "{params:?}: {error}");
    }
}

#[test]
fn omega_stays_positive_definite_over_ten_million_updates() {
    let rows = Vec::from_iter(generate_rows(4).take(10_000));
    std::thread::scope(|scope| {
        for method in [LearningMethod::PamtlLd, LearningMethod::PamtlVn] {
            let rows = &rows;
            scope.spawn(move || {
                let mut learner = PassiveAggressive::new(LearnerParams {
                    rounds: 0,
                    ..LearnerParams::from_method(method)
                });
                for row in rows.iter().cycle().take(10_000_000) {
                    learner.learn(row.as_example(), row.label);
                }
                let inverse = learner.compute_inverse_omega().unwrap();
                let eigenvalues = faer::Mat::from_fn(4, 4, |i, j| inverse[i][j])
                    .self_adjoint_eigenvalues(faer::Side::Lower)
                    .unwrap();
                assert!(
                    eigenvalues.iter().all(|value| (0.2499..4.001).contains(value)),
                    "{eigenvalues:?}"
                );
                assert!((learner.predict(rows[0].as_example()) - rows[0].label).abs() < 0.15);
            });
        }
    });
}
