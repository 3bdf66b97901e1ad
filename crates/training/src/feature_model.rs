//! Fits the feature model: all parts of a model except the encoder.

use std::{collections::BTreeMap, time::Instant};

use editcast_model::{FeatureModel, ModelLabel, Progress};

use crate::{
    MIN_TRAINING_ROWS, NamedCorpus, TrainingError, TrainingReport, TrainingRow, TrainingSettings,
    context::{TrainingContext, check_cancelled},
    corpora::assign_corpora,
    folds::assign_folds,
    pair_model::{fit_fallback_model, fit_pair_model, has_logprob_head},
    row_digests::compute_row_digests,
    rows::count_labeled_rows,
};

/// Groups the rows, and shuffles them independently of the input order, because SGD gives more
/// weight to the last rows.
fn group_by_language_pair(
    mut rows: Vec<TrainingRow>,
    seed: u64,
) -> BTreeMap<String, Vec<TrainingRow>> {
    rows.sort_by_cached_key(|row| row.compute_shuffle_key(seed));
    let mut rows_by_pair = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        rows_by_pair.entry(row.get_language_pair()).or_default().push(row);
    }
    rows_by_pair
}

/// Counts the model searches for one language pair's `rows`: one per head and trainable label.
fn count_searches(rows: &[&TrainingRow], settings: &TrainingSettings) -> usize {
    let head_count =
        1 + usize::from(has_logprob_head(rows, settings)) + usize::from(settings.teacher.is_some());
    let is_trainable = |label: &&String| count_labeled_rows(rows, label) >= MIN_TRAINING_ROWS;
    head_count * settings.labels.iter().filter(is_trainable).count()
}

/// Fits the fallback model and the language-pair models. `training_config` is left empty.
pub(crate) fn fit_feature_model(
    rows: Vec<TrainingRow>,
    test_rows: &[&TrainingRow],
    corpora: Vec<NamedCorpus>,
    settings: &TrainingSettings,
    start_time: Instant,
    progress: &dyn Progress,
) -> Result<(FeatureModel, Vec<TrainingReport>), TrainingError> {
    let mut rows_by_pair = group_by_language_pair(rows, settings.seed);
    let mut has_split_documents = false;
    for rows in rows_by_pair.values_mut() {
        has_split_documents |= assign_folds(rows, settings.fold_count);
    }
    let mut all_rows = Vec::from_iter(rows_by_pair.values().flatten());
    all_rows.sort_by_cached_key(|row| row.compute_shuffle_key(settings.seed));
    let corpora = assign_corpora(corpora, &rows_by_pair, progress)?;

    let mut modeled_pairs = Vec::new();
    if settings.should_fit_pair_models {
        for (language_pair, rows) in &rows_by_pair {
            modeled_pairs.push((language_pair, Vec::from_iter(rows)));
        }
    }
    let search_count = modeled_pairs.iter().map(|(_, rows)| count_searches(rows, settings)).sum();
    let mut context =
        TrainingContext::new(progress, start_time, settings.time_limit_seconds, search_count);
    if settings.teacher.is_some() {
        context.report_note_once(
            "the teacher's predictions leak labels across folds, so the out-of-fold scores are too high; evaluate on a test set",
        );
    }
    if has_split_documents {
        context.report_note_once(
            "a document is too large for one fold and was split, so the out-of-fold scores may be too high for a new document",
        );
    }

    let fallback_model = fit_fallback_model(&all_rows, settings, &mut context)?;
    if let Some(label) = settings.labels.iter().find(|label| !fallback_model.has_label(label)) {
        return Err(TrainingError::SingleFold { label: label.clone() });
    }
    let mut pair_models = BTreeMap::new();
    for (language_pair, rows) in modeled_pairs {
        if count_searches(&rows, settings) == 0 {
            let pair_name =
                if language_pair.is_empty() { "the unnamed language pair" } else { language_pair };
            context.report_note_once(&format!(
                "{pair_name} has under {MIN_TRAINING_ROWS} labelled rows, so it uses the fallback model"
            ));
            continue;
        }
        context.language_pair.clone_from(language_pair);
        let test_rows = Vec::from_iter(
            test_rows.iter().copied().filter(|row| row.get_language_pair() == *language_pair),
        );
        let corpus = corpora.get(language_pair);
        let pair_model = fit_pair_model(&rows, &test_rows, corpus, settings, &mut context)?;
        pair_models.insert(language_pair.clone(), pair_model);
    }

    let create_label = |name: &String| ModelLabel {
        name: name.clone(),
        has_negatives: all_rows
            .iter()
            .any(|row| row.get_label(name).is_some_and(|label| label < 0.0)),
        is_relative: settings.relative_labels.contains(name),
    };
    let labels = settings.labels.iter().map(create_label).collect();
    let mut feature_model = FeatureModel {
        training_config: String::new(),
        labels,
        pair_models,
        fallback_model,
        training_rows: Vec::new(),
    };
    if settings.should_store_row_hashes {
        let mut digests = Vec::new();
        for rows in rows_by_pair.values() {
            check_cancelled(progress)?;
            digests.extend(compute_row_digests(&feature_model, rows)?);
        }
        digests.sort_by_key(|digest| digest.source_key);
        feature_model.training_rows = digests;
    }
    Ok((feature_model, context.reports))
}
