//! Data augmentation: fluent but inadequate perturbations of post-edits, so that the encoder learns
//! adequacy and not only fluency.

use std::collections::BTreeMap;

use editcast_learn::metrics::compute_pearson;
use editcast_model::neural::CRITICAL_LABEL;
use editcast_record::{Feedback, HTER, Segment};

use crate::{TrainingError, TrainingRow};

/// Negation words in English, German, Dutch, Romance and Slavic languages, Estonian and Chinese.
const NEGATIONS: [&str; 22] = [
    "not", "n't", "never", "no", "cannot", "nicht", "nie", "niemals", "kein", "keine", "niet",
    "pas", "non", "não", "nu", "не", "ei", "不", "没有", "没", "未", "并不",
];
const COMMAS: [char; 4] = [',', ';', '，', '；'];
/// The minimum length of a text from which a clause is dropped.
const MIN_CLAUSE_DROP_WORDS: usize = 8;

/// Perturbs a row's post-edit. The arguments are the row, its post-edit, and the post-edit of
/// another source in the same language pair. Returns `None` if it does not apply.
type PerturbFn = fn(&TrainingRow, &str, &str) -> Option<String>;

struct Perturbation {
    perturb_text: PerturbFn,
    /// Whether none of the meaning remains, so that the row gets the worst value of each label.
    is_total_mistranslation: bool,
}

/// Swapping in another post-edit is listed twice, to double its quota.
const PERTURBATIONS: [Perturbation; 6] = [
    Perturbation { perturb_text: swap_post_edit, is_total_mistranslation: true },
    Perturbation { perturb_text: swap_post_edit, is_total_mistranslation: true },
    Perturbation { perturb_text: copy_source, is_total_mistranslation: true },
    Perturbation { perturb_text: drop_clause, is_total_mistranslation: false },
    Perturbation { perturb_text: change_number, is_total_mistranslation: false },
    Perturbation { perturb_text: drop_negation, is_total_mistranslation: false },
];

fn swap_post_edit(_: &TrainingRow, _: &str, other_post_edit: &str) -> Option<String> {
    Some(other_post_edit.into())
}

fn copy_source(row: &TrainingRow, _: &str, _: &str) -> Option<String> {
    Some(row.feedback.segment.source.clone())
}

/// Truncates `text` at the comma nearest its middle, or else at the middle, and keeps the final
/// punctuation.
fn drop_clause(row: &TrainingRow, text: &str, _: &str) -> Option<String> {
    let spans = row.edit.as_ref()?.post_edit.spans();
    if spans.len() < MIN_CLAUSE_DROP_WORDS {
        return None;
    }
    let comma_indices = (spans.len() / 4..3 * spans.len() / 4)
        .filter(|&index| spans[index].slice_text(text).starts_with(COMMAS));
    let cut_index = comma_indices
        .min_by_key(|index| index.abs_diff(spans.len() / 2))
        .unwrap_or(spans.len() / 2);
    let last_word =
        spans.iter().rfind(|span| span.slice_text(text).contains(char::is_alphanumeric))?;
    Some([&text[..spans[cut_index - 1].end as usize], &text[last_word.end as usize..]].concat())
}

fn change_number(row: &TrainingRow, text: &str, _: &str) -> Option<String> {
    let digits = Vec::from_iter(text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_digit()));
    let (offset, digit) = *digits.get(row.get_source_hash() as usize % digits.len().max(1))?;
    let new_digit = 1 + (digit - b'0' + (row.text_hashes[TrainingRow::MT_INDEX] % 8) as u8) % 9;
    Some(format!("{}{new_digit}{}", &text[..offset], &text[offset + 1..]))
}

fn drop_negation(row: &TrainingRow, text: &str, _: &str) -> Option<String> {
    let negation = row
        .edit
        .as_ref()?
        .post_edit
        .spans()
        .iter()
        .find(|span| NEGATIONS.contains(&span.slice_text(text)))?;
    Some(
        [text[..negation.start as usize].trim_end_matches(' '), &text[negation.end as usize..]]
            .concat(),
    )
}

/// Returns, for each label that correlates with HTER, its 1st percentile from the worst end.
fn find_worst_label_values(rows: &[&TrainingRow], labels: &[String]) -> BTreeMap<String, f64> {
    let find_worst_value = |label: &String| {
        let value_pairs = rows
            .iter()
            .filter_map(|row| Some((*row.feedback.labels.get(label)?, row.get_label(HTER)?)));
        let (mut values, hter_values): (Vec<f64>, Vec<f64>) = value_pairs.unzip();
        let correlation = Some(compute_pearson(&values, &hter_values))
            .filter(|correlation| correlation.abs() > 0.1)?;
        values.sort_by(|a, b| (b * correlation).total_cmp(&(a * correlation)));
        Some((label.clone(), values[values.len() / 100]))
    };
    labels.iter().filter(|&label| label != HTER).filter_map(find_worst_value).collect()
}

/// Creates about `fraction` times as many rows as have a post-edit. A third of them are not
/// perturbed, so that the encoder cannot use a post-editor's style to detect perturbations.
pub(super) fn create_augmented_rows(
    rows: &[&TrainingRow],
    labels: &[String],
    fraction: f64,
) -> Result<Vec<TrainingRow>, TrainingError> {
    let rows = Vec::from_iter(rows.iter().copied().filter(|row| row.edit.is_some()));
    let worst_labels = find_worst_label_values(&rows, labels);
    let max_count_per_kind =
        (fraction * rows.len() as f64 / (1.5 * PERTURBATIONS.len() as f64)) as usize;
    let mut counts_by_kind = [0; PERTURBATIONS.len()];
    let mut last_row_by_pair = BTreeMap::new();
    let mut augmented_rows = Vec::new();
    for row in rows {
        let Feedback { segment, post_edit, .. } = &row.feedback;
        let previous_row = last_row_by_pair.insert(row.get_language_pair(), row);
        let other_post_edit = previous_row
            .filter(|previous_row| previous_row.get_source_hash() != row.get_source_hash())
            .and_then(|previous_row| previous_row.feedback.post_edit.as_ref());
        let Some((text, other_post_edit)) = post_edit.as_ref().zip(other_post_edit) else {
            continue;
        };
        // The perturbations that apply to few rows are last in the list, and are tried first.
        let apply_perturbation = |kind_index: usize| {
            let perturbed_text =
                (PERTURBATIONS[kind_index].perturb_text)(row, text, other_post_edit)?;
            (perturbed_text != *text).then_some((kind_index, perturbed_text))
        };
        let Some((kind_index, perturbed_text)) = (0..PERTURBATIONS.len())
            .rev()
            .filter(|&kind_index| counts_by_kind[kind_index] < max_count_per_kind)
            .find_map(apply_perturbation)
        else {
            continue;
        };
        counts_by_kind[kind_index] += 1;
        for (mt, is_perturbed) in [(perturbed_text, true), (text.clone(), false)]
            .into_iter()
            .take(1 + counts_by_kind[kind_index] % 2)
        {
            let mut labels = if is_perturbed && PERTURBATIONS[kind_index].is_total_mistranslation {
                worst_labels.clone()
            } else {
                BTreeMap::new()
            };
            labels.insert(CRITICAL_LABEL.into(), is_perturbed.into());
            let segment = Segment { mt: Some(mt), ..segment.clone() };
            let augmented_row = TrainingRow::new(Feedback {
                segment,
                post_edit: post_edit.clone(),
                labels,
                ..Feedback::default()
            })?;
            // No post-editor has seen this MT, so an unperturbed copy is no evidence that it would
            // be left unedited.
            if let Ok(mut augmented_row) = augmented_row {
                augmented_row.is_unedited = is_perturbed.then_some(false);
                augmented_rows.push(augmented_row);
            }
        }
    }
    Ok(augmented_rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn perturbations_change_only_their_target_span() {
        let text = "Do not open the 2 lids, or the hot water spills.";
        let segment = Segment { source: "x".into(), mt: Some("y".into()), ..Segment::default() };
        let row = TrainingRow::new(Feedback {
            segment,
            post_edit: Some(text.into()),
            ..Feedback::default()
        })
        .unwrap()
        .unwrap();
        assert_eq!(drop_clause(&row, text, "").unwrap(), "Do not open the 2 lids.");
        assert_eq!(
            drop_negation(&row, text, "").unwrap(),
            "Do open the 2 lids, or the hot water spills."
        );
        let actual = change_number(&row, text, "").unwrap();
        assert_ne!(actual, text);
        assert_eq!(actual.replace(char::is_numeric, "2"), text);
    }
}
