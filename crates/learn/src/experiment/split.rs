//! One random train/test split.

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

use super::{ExperimentProtocol, ExperimentRow};
use crate::{
    LabelScale, Moments, OnlineStandardizer,
    online::{AnyLearner, LearnerParams, LearningMethod, OnlineExample, OnlineLearner},
    scaling::LabelNormalization,
};

pub(super) struct TrainTestSplit {
    /// In random order.
    pub train: Vec<ExperimentRow>,
    pub test: Vec<ExperimentRow>,
    task_count: usize,
    scale: LabelScale,
    /// Applied to encoded labels, since the hyperparameter grid assumes the spread of HTER.
    normalization: LabelNormalization,
}

impl ExperimentRow {
    fn as_example(&self) -> OnlineExample<'_> {
        OnlineExample {
            features: &self.features,
            contexts: &self.contexts,
            task: self.task as u64,
            ..OnlineExample::default()
        }
    }
}

impl TrainTestSplit {
    pub fn sample_randomly(
        rows: &[ExperimentRow],
        task_count: usize,
        protocol: &ExperimentProtocol,
        split_index: u64,
    ) -> Self {
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(protocol.seed.rotate_left(32) ^ split_index);
        let mut shuffled_rows: Vec<&ExperimentRow> = rows.iter().collect();
        shuffled_rows.shuffle(&mut rng);
        shuffled_rows.sort_by_key(|row| row.task);
        let mut train = Vec::new();
        let mut test = Vec::new();
        for task_rows in shuffled_rows.chunk_by(|a, b| a.task == b.task) {
            let train_count = ((protocol.train_fraction * task_rows.len() as f64).round() as usize)
                .min(task_rows.len() - 1)
                .max(1);
            train.extend_from_slice(&task_rows[..train_count]);
            test.extend_from_slice(&task_rows[train_count..]);
        }
        train.shuffle(&mut rng);

        let mut standardizer = OnlineStandardizer::default();
        for row in &train {
            standardizer.observe_row(&row.features);
        }
        let standardize_row = |row: &ExperimentRow| ExperimentRow {
            features: row
                .features
                .iter()
                .enumerate()
                .map(|(index, &x)| standardizer.standardize_value(index, x))
                .collect(),
            ..row.clone()
        };
        let [train, test]: [Vec<ExperimentRow>; 2] =
            [train, test].map(|rows| rows.into_iter().map(standardize_row).collect());
        let scale = protocol.scale;
        let label_moments: Moments = train.iter().map(|row| scale.encode(row.label)).collect();
        let normalization = if scale == LabelScale::Fraction {
            LabelNormalization::IDENTITY
        } else {
            LabelNormalization::with_hter_spread(&label_moments)
        };
        Self { train, test, task_count, scale, normalization }
    }

    pub fn train_learner<'a>(
        &self,
        rows: impl IntoIterator<Item = &'a ExperimentRow>,
        params: LearnerParams,
    ) -> AnyLearner {
        let mut learner = AnyLearner::new(params);
        for row in rows {
            let label = self.normalization.normalize_label(self.scale.encode(row.label));
            learner.learn(row.as_example(), label);
        }
        learner
    }

    /// Computes the MAE of each task; NaN for a task without `rows`.
    pub fn compute_task_errors(&self, learner: &AnyLearner, rows: &[ExperimentRow]) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.task_count];
        for row in rows {
            let (error, count) = &mut sums[row.task];
            let prediction =
                self.normalization.denormalize_prediction(learner.predict(row.as_example()));
            *error += (self.scale.decode(prediction) - row.label).abs();
            *count += 1.0;
        }
        sums.into_iter().map(|(error, count)| error / count).collect()
    }

    pub fn get_task_weights(
        &self,
        learner: &AnyLearner,
        method: LearningMethod,
    ) -> Option<Vec<Vec<f64>>> {
        if !method.has_tasks() {
            return None;
        }
        (0..self.task_count as u64).map(|task| learner.get_weights(task)).collect()
    }
}
