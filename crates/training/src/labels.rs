//! Selects, validates and winsorizes the labels before training.

use editcast_model::{Progress, get_label_scale};
use editcast_record::{DA, HTER};

use crate::{MIN_ENCODER_ROWS, TrainingError, TrainingRow, rows::count_labeled_rows};

/// The winsorization margin, as a multiple of the range between the 1st and 99th percentiles.
const MAX_RANGE_MULTIPLE: f64 = 3.0;

/// Returns the labels to train when the settings name none: HTER, or with an encoder each of HTER
/// and DA that enough rows have.
pub(crate) fn select_default_labels(rows: &[TrainingRow], has_encoder: bool) -> Vec<String> {
    let is_common = |label: &&str| {
        has_encoder && count_labeled_rows(&Vec::from_iter(rows), label) >= MIN_ENCODER_ROWS
    };
    let common_labels = Vec::from_iter([HTER, DA].into_iter().filter(is_common).map(Into::into));
    if common_labels.is_empty() { vec![HTER.into()] } else { common_labels }
}

/// Winsorizes each label to [p1 − 3r, p99 + 3r], where r = p99 − p1, since one extreme outlier
/// would dominate every least-squares fit. Returns an error if a label is constant or has fewer
/// than `min_row_count` values.
pub(crate) fn winsorize_labels(
    rows: &mut [TrainingRow],
    labels: &[String],
    min_row_count: usize,
    progress: &dyn Progress,
) -> Result<(), TrainingError> {
    for label in labels {
        let mut values = Vec::from_iter(rows.iter().filter_map(|row| row.get_label(label)));
        if values.is_empty() && label == HTER {
            return Err(TrainingError::MissingHter { min_row_count });
        }
        if values.len() < min_row_count {
            return Err(TrainingError::TooFewLabels {
                label: label.clone(),
                row_count: values.len(),
                min_row_count,
            });
        }
        values.sort_by(f64::total_cmp);
        let tail_count = values.len().div_ceil(100);
        let last_index = values.len() - 1;
        if values[0] == values[last_index] {
            return Err(TrainingError::ConstantLabel { label: label.clone() });
        }
        let low_percentile = values[tail_count];
        let high_percentile = values[last_index - tail_count];
        let margin = MAX_RANGE_MULTIPLE * (high_percentile - low_percentile);
        if margin <= 0.0 {
            continue;
        }
        let scale = get_label_scale(label);
        let min_value = scale.decode(low_percentile - margin);
        let max_value = scale.decode(high_percentile + margin);
        let mut outlier_count = 0;
        for value in rows.iter_mut().filter_map(|row| row.feedback.labels.get_mut(label)) {
            if !(min_value..=max_value).contains(value) {
                *value = value.clamp(min_value, max_value);
                outlier_count += 1;
            }
        }
        if outlier_count > 0 {
            progress.report_message(&format!(
                "`{label}` is far outside the range of the other values in {outlier_count} of the rows, and is winsorized to [{min_value:.3}, {max_value:.3}]"
            ));
        }
    }
    Ok(())
}
