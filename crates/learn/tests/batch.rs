//! Compares the regressors with scikit-learn 1.9.1, and tests model selection.

use editcast_learn::{
    batch::{
        EnsembleChoice, MAX_KERNEL_ROWS, RegressorConfig, SearchConfig, SearchData, SearchResult,
        TransformKind, compute_group_ablation, search_cancellable, search_models,
    },
    metrics::PredictionSample,
};
use editcast_tensor::Matrix;
use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Instant,
};

/// Rows of twelve correlated features with labels, from the Park-Miller generator.
struct SyntheticDataset {
    features: Matrix,
    labels: Vec<f64>,
    folds: Vec<u8>,
    queries: Matrix,
    query_labels: Vec<f64>,
}

impl SyntheticDataset {
    fn new(row_count: usize, query_count: usize) -> Self {
        let mut state = 1u64;
        let mut next_uniform = || {
            state = state * 48271 % 2147483647;
            state as f64 / 2147483647.0 * 2.0 - 1.0
        };
        let mut generate_rows = |count: usize| {
            let generate_row = |_| {
                let shared_factor = next_uniform();
                let x = [(); 12].map(|()| next_uniform() + 0.5 * shared_factor);
                let label = 10.0 + 2.0 * x[0] - x[1]
                    + 2.0 * x[2].abs()
                    + x[3] * x[4]
                    + 0.5 * x[5]
                    + next_uniform();
                (x.map(|value| value as f32), label)
            };
            let (features, labels): (Vec<_>, Vec<_>) = (0..count).map(generate_row).unzip();
            (Matrix::from_iter(features), labels)
        };
        let (features, labels) = generate_rows(row_count);
        let (queries, query_labels) = generate_rows(query_count);
        Self {
            features,
            labels,
            folds: (0..row_count).map(|row| (row % 3) as u8).collect(),
            queries,
            query_labels,
        }
    }

    fn as_search_data(&self) -> SearchData<'_> {
        SearchData {
            features: &self.features,
            labels: &self.labels,
            folds: &self.folds,
            queries: &self.queries,
        }
    }

    fn run_search(&self, config: &SearchConfig) -> SearchResult {
        search_models(&self.as_search_data(), config, 0, None).unwrap()
    }

    fn predict_queries(&self, transform: TransformKind, regressor: RegressorConfig) -> Vec<f64> {
        let transforms = vec![transform];
        let regressors = vec![regressor];
        let config = SearchConfig {
            transforms,
            regressors,
            choice: EnsembleChoice::Single,
            selected_fraction: 0.5,
            pls_component_count: 3,
            ..SearchConfig::default()
        };
        let result = self.run_search(&config);
        self.queries.iter().map(|query| result.ensemble.predict(query)).collect()
    }
}

fn compute_rmse(predictions: &[f64], labels: &[f64]) -> f64 {
    PredictionSample::new(predictions, labels).compute_metrics().rmse
}

/// The expected values are from `Ridge(30)`, `KernelRidge(alpha=1)` and `SVR(C=3)` with our γ and ε
/// on standardized data, after `RFE(Ridge(100))` down to 6 features, `PLSRegression(3,
/// scale=False)`, or both.
#[test]
fn deterministic_regressors_match_scikit_learn() {
    let expected = [
        (
            TransformKind::Plain,
            [[9.4461, 11.6167, 11.2279], [10.8275, 11.1641, 10.7551], [11.0674, 11.2554, 10.5789]],
        ),
        (
            TransformKind::Selection,
            [[9.5104, 11.6247, 11.224], [11.1176, 11.0933, 10.6094], [11.2756, 10.9165, 10.5218]],
        ),
        (
            TransformKind::Pls,
            [[9.4177, 11.6402, 11.2412], [9.4356, 11.3759, 10.8998], [9.4445, 11.3484, 10.9122]],
        ),
        (
            TransformKind::SelectionPls,
            [[9.4843, 11.6261, 11.2302], [9.7103, 11.2975, 10.9777], [9.6476, 11.2116, 10.9462]],
        ),
    ];
    let regressors = [
        (RegressorConfig::Ridge { penalty: 30.0 }, 1e-4),
        (RegressorConfig::KernelRidge { gamma: 0.4, penalty: 1.0 }, 1e-3),
        (RegressorConfig::Svr { gamma: 0.4, cost: 1.0 }, 3e-3),
    ];
    let data = SyntheticDataset::new(900, 3);
    for (transform, expected_by_regressor) in expected {
        for ((regressor, tolerance), expected_predictions) in
            regressors.into_iter().zip(expected_by_regressor)
        {
            let actual = data.predict_queries(transform, regressor);
            assert!(
                actual.iter().zip(expected_predictions).all(|(a, b)| (a - b).abs() < tolerance),
                "{regressor} ({transform}): {actual:?}"
            );
        }
    }
}

/// Each reference is the mean RMSE over three seeds of LightGBM 4.7's `LGBMRegressor`,
/// `ExtraTreesRegressor` or `MLPRegressor` with the same hyperparameters. The labels' standard
/// deviation is 1.78.
#[test]
fn randomized_regressors_match_reference_rmse() {
    let data = SyntheticDataset::new(900, 1000);
    for (regressor, reference_rmse) in [
        (
            RegressorConfig::BoostedTrees { tree_count: 300, max_depth: 3, learning_rate: 0.02 },
            0.779,
        ),
        (RegressorConfig::ExtraTrees { tree_count: 100, min_leaf_rows: 5 }, 1.002),
        (RegressorConfig::Mlp { hidden_size: 64, penalty: 0.02 }, 0.743),
    ] {
        let actual_rmse = compute_rmse(
            &data.predict_queries(TransformKind::Plain, regressor),
            &data.query_labels,
        );
        assert!(actual_rmse < 1.03 * reference_rmse, "{regressor}: {actual_rmse}");
    }
}

#[test]
fn each_ensemble_kind_matches_its_entry_and_generalizes() {
    let data = SyntheticDataset::new(600, 600);
    for choice in [EnsembleChoice::Single, EnsembleChoice::Mix, EnsembleChoice::Stack] {
        let result = data.run_search(&SearchConfig { choice, ..SearchConfig::default() });
        let entry = &result.entries[result.selected_index];
        assert_eq!(entry.kind, choice);
        for (query, expected) in data.queries.iter().zip(&entry.query_predictions) {
            assert!((result.ensemble.predict(query) - expected).abs() < 1e-3, "{}", entry.name);
        }
        let out_of_fold_rmse = compute_rmse(&entry.out_of_fold, &data.labels);
        let test_rmse = compute_rmse(&entry.query_predictions, &data.query_labels);
        assert!(
            test_rmse < 1.1 * out_of_fold_rmse,
            "{}: {out_of_fold_rmse} {test_rmse}",
            entry.name
        );
        assert!(test_rmse < 0.8, "{}: {out_of_fold_rmse} {test_rmse}", entry.name);
    }
}

#[test]
fn exhaustive_search_finds_no_correlation_in_noise() {
    let mut data = SyntheticDataset::new(450, 0);
    data.labels.rotate_left(1);
    let result = data.run_search(&SearchConfig { is_exhaustive: true, ..SearchConfig::default() });
    let single_entries = result.entries.iter().filter(|entry| entry.kind == EnsembleChoice::Single);
    assert_eq!(single_entries.count(), SearchConfig::default().list_candidates().len());
    assert!(
        PredictionSample::new(&result.entries[0].out_of_fold, &data.labels)
            .compute_metrics()
            .pearson
            < 0.14
    );
}

#[test]
fn constant_missing_and_extreme_features_give_finite_predictions() {
    let mut data = SyntheticDataset::new(90, 0);
    for features in [[1.0, 1.0], [f32::NAN, 1.0], [f32::INFINITY, 1e30]] {
        data.features = (0..90).map(|row| if row < 2 { features } else { [1.0; 2] }).collect();
        for is_constant in [false, true] {
            let labels = Vec::from_iter(
                data.labels.iter().map(|&label| if is_constant { 4.0 } else { label }),
            );
            let result = search_models(
                &SearchData { labels: &labels, ..data.as_search_data() },
                &SearchConfig::default(),
                0,
                None,
            )
            .unwrap();
            let prediction = result.ensemble.predict(&[1.0, f32::NAN]);
            assert!(
                (prediction - if is_constant { 4.0 } else { 11.0 }).abs() < 1.0,
                "{features:?}: {prediction}"
            );
        }
    }
}

#[test]
fn expired_deadline_returns_ridge_model() {
    let result = search_models(
        &SyntheticDataset::new(300, 0).as_search_data(),
        &SearchConfig::default(),
        0,
        Some(Instant::now()),
    )
    .unwrap();
    assert!(result.is_timed_out);
    assert!(result.members.iter().all(|(member, _)| member.regressor.method_name() == "ridge"));
}

#[test]
fn cancellation_at_any_poll_returns_none() {
    let data = SyntheticDataset::new(90, 0);
    let config = SearchConfig {
        regressors: [30.0, 300.0].map(|penalty| RegressorConfig::Ridge { penalty }).into(),
        transforms: vec![TransformKind::Plain],
        ..SearchConfig::default()
    };
    let count_polls = |max_poll_count: usize| {
        let poll_count = AtomicUsize::new(0);
        let is_cancelled = || poll_count.fetch_add(1, Ordering::Relaxed) >= max_poll_count;
        search_cancellable(&data.as_search_data(), &config, 0, None, &is_cancelled)?;
        Some(poll_count.into_inner())
    };
    let total_poll_count = count_polls(usize::MAX).unwrap();
    assert!(total_poll_count > 2, "{total_poll_count}");
    for max_poll_count in 0..total_poll_count {
        assert_eq!(count_polls(max_poll_count), None, "{max_poll_count}");
    }
}

#[test]
fn kernel_only_search_above_row_limit_returns_none() {
    let config = SearchConfig {
        regressors: vec![RegressorConfig::Svr { gamma: 1.0, cost: 1.0 }],
        ..SearchConfig::default()
    };
    assert!(
        search_models(
            &SyntheticDataset::new(MAX_KERNEL_ROWS + 1, 0).as_search_data(),
            &config,
            0,
            None
        )
        .is_none()
    );
}

#[test]
fn informative_features_rank_highest() {
    let data = SyntheticDataset::new(900, 0);
    let importance =
        compute_group_ablation(&data.as_search_data(), &[0, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1], 3);
    let top_columns = Vec::from_iter(importance.top_features.iter().map(|&(column, ..)| column));
    assert_eq!(top_columns, [0, 1, 5]);
    let [group_only_rmse, ablated_rmse] =
        [1, 2].map(|set_index| compute_rmse(&importance.predictions[set_index][0], &data.labels));
    assert!(group_only_rmse < 0.8 * ablated_rmse);
}
