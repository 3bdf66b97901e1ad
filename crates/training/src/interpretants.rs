//! Selects the interpretants (Biçici's term): the sentences from which a language pair's corpus
//! resources are built. The rows' post-edits come first, then the external corpus.

use std::{borrow::Cow, collections::HashMap};

use editcast_corpus::{
    Corpus, TokenizedSentence,
    select::{FeatureDecayParams, SelectionBudget, SelectionPool, SelectionTask},
};
use editcast_features::ParallelCorpus;
use editcast_record::Feedback;
use editcast_text::{Key, combine_keys};
use rayon::prelude::*;

use crate::{
    CorpusSettings, TrainingError, TrainingRow,
    extraction::held_out::{compute_sentence_masks, register_row},
    rows::has_post_edits,
};

/// Feature decay selection covers the rows' n-grams up to this order.
const MAX_NGRAM_ORDER: usize = 2;
/// The number of sentences that are processed in parallel at a time.
const BATCH_SIZE: usize = 20_000;

/// Candidate sentences, each with a bit mask of the folds whose rows contain it.
struct SentencePool<'a> {
    corpus: Cow<'a, ParallelCorpus>,
    fold_masks: Vec<u8>,
}

/// The candidate sentences of one language pair, and the rows that they should cover.
pub(crate) struct Interpretants<'a> {
    pools: Vec<SentencePool<'a>>,
    task_rows: Vec<TaskRow>,
}

/// A training row whose n-grams the selection should cover.
struct TaskRow {
    fold: u8,
    /// The word keys of the source and of the MT.
    side_keys: [Vec<Key>; 2],
}

/// Tokenizes the row's source, MT and post-edit (if any), in that order.
pub(crate) fn tokenize_row(row: &TrainingRow) -> Result<Vec<TokenizedSentence>, TrainingError> {
    let Feedback { segment, post_edit, .. } = &row.feedback;
    let texts = [&segment.source].into_iter().chain(&segment.mt).chain(post_edit);
    Ok(texts
        .map(|text| TokenizedSentence::new(text.clone(), segment.tokenized))
        .collect::<Result<_, _>>()?)
}

impl SentencePool<'_> {
    /// Iterates over the non-empty sides with their index: 0 for the source, 1 for the target.
    fn iter_sides(&self) -> impl Iterator<Item = (usize, &Corpus)> {
        [&self.corpus.source, &self.corpus.target]
            .into_iter()
            .enumerate()
            .filter(|(_, text)| text.sentences.get_sentence_count() > 0)
    }

    fn count_words(&self, sentence_index: u32) -> u64 {
        self.iter_sides().map(|(_, text)| text.sentences.get(sentence_index).len() as u64).sum()
    }
}

impl<'a> Interpretants<'a> {
    pub fn new(
        rows: &[&TrainingRow],
        corpus: Option<&'a ParallelCorpus>,
        settings: &CorpusSettings,
    ) -> Result<Self, TrainingError> {
        // Without post-edits or a corpus, the MT is used as the translation: it is mostly correct.
        let translation_index = if has_post_edits(rows) || corpus.is_some() {
            TrainingRow::POST_EDIT_INDEX
        } else {
            TrainingRow::MT_INDEX
        };
        let mut fold_masks_by_hash = Default::default();
        let mut task_rows = Vec::new();
        let mut post_edits = ParallelCorpus::default();
        let mut post_edit_fold_masks = Vec::new();
        let mut index_by_hash = HashMap::new();
        for batch in rows.chunks(BATCH_SIZE) {
            let batch_sentences: Vec<Vec<TokenizedSentence>> =
                batch.par_iter().map(|row| tokenize_row(row)).collect::<Result<_, _>>()?;
            for (row, sentences) in batch.iter().zip(batch_sentences) {
                register_row(&mut fold_masks_by_hash, &row.text_hashes, row.fold);
                let side_keys = [TrainingRow::SOURCE_INDEX, TrainingRow::MT_INDEX]
                    .map(|index| sentences[index].get_keys().to_vec());
                task_rows.push(TaskRow { fold: row.fold, side_keys });
                if !settings.should_include_post_edits {
                    continue;
                }
                let Some(translation) = sentences.get(translation_index) else { continue };
                // Duplicate pairs are stored once, since they would inflate the n-gram counts.
                let sentence_index = *index_by_hash
                    .entry(combine_keys(row.get_source_hash(), row.text_hashes[translation_index]))
                    .or_insert_with(|| {
                        sentences[TrainingRow::SOURCE_INDEX].push_to(&mut post_edits.source);
                        translation.push_to(&mut post_edits.target);
                        post_edit_fold_masks.push(0);
                        post_edit_fold_masks.len() - 1
                    });
                post_edit_fold_masks[sentence_index] |= 1 << row.fold;
            }
        }
        let post_edit_pool =
            SentencePool { corpus: Cow::Owned(post_edits), fold_masks: post_edit_fold_masks };
        let corpus_pool = corpus.map(|corpus| SentencePool {
            fold_masks: compute_sentence_masks(corpus, &fold_masks_by_hash),
            corpus: Cow::Borrowed(corpus),
        });
        Ok(Self { pools: [post_edit_pool].into_iter().chain(corpus_pool).collect(), task_rows })
    }

    /// Selects the interpretants using only the rows whose fold is not in `excluded_fold_mask`. A
    /// selection that had used a row would cover it better than it can cover any new row.
    pub fn select_corpus(
        &self,
        excluded_fold_mask: u8,
        settings: &CorpusSettings,
        seed: u64,
    ) -> ParallelCorpus {
        let mut selected_corpus = ParallelCorpus::default();
        let mut remaining_word_count = settings.max_word_count;
        for sentence_pool in &self.pools {
            let mut sentence_indices =
                Vec::from_iter((0..sentence_pool.fold_masks.len() as u32).filter(|&index| {
                    sentence_pool.fold_masks[index as usize] & excluded_fold_mask == 0
                }));
            let word_count: u64 =
                sentence_indices.iter().map(|&index| sentence_pool.count_words(index)).sum();
            if word_count > remaining_word_count {
                if settings.should_use_feature_decay {
                    sentence_indices = self.select_by_feature_decay(
                        sentence_pool,
                        &sentence_indices,
                        excluded_fold_mask,
                        remaining_word_count,
                    );
                } else {
                    sentence_indices.sort_by_cached_key(|&sentence_index| {
                        combine_keys(seed + 1, sentence_index.into())
                    });
                }
            }
            sentence_indices.retain(|&sentence_index| {
                let is_within_budget = remaining_word_count > 0;
                remaining_word_count =
                    remaining_word_count.saturating_sub(sentence_pool.count_words(sentence_index));
                is_within_budget
            });
            for (side, text) in sentence_pool.iter_sides() {
                let sentences = sentence_indices
                    .iter()
                    .map(|&sentence_index| text.sentences.get(sentence_index));
                [&mut selected_corpus.source, &mut selected_corpus.target][side]
                    .append(&text.vocabulary, sentences);
            }
        }
        selected_corpus
    }

    fn select_by_feature_decay(
        &self,
        sentence_pool: &SentencePool,
        sentence_indices: &[u32],
        excluded_fold_mask: u8,
        max_word_count: u64,
    ) -> Vec<u32> {
        let mut task = SelectionTask::new(MAX_NGRAM_ORDER);
        for row in self.task_rows.iter().filter(|row| excluded_fold_mask & 1 << row.fold == 0) {
            task.push(&Vec::from_iter(
                sentence_pool.iter_sides().map(|(side, _)| &row.side_keys[side][..]),
            ));
        }
        let create_candidate = |&sentence_index: &u32| {
            let get_word_keys = |text: &Corpus| {
                Vec::from_iter(
                    text.sentences
                        .get(sentence_index)
                        .iter()
                        .map(|&word_id| text.vocabulary.keys()[word_id as usize]),
                )
            };
            let side_keys =
                Vec::from_iter(sentence_pool.iter_sides().map(|(_, text)| get_word_keys(text)));
            task.extract_candidate(&Vec::from_iter(side_keys.iter().map(Vec::as_slice)))
        };
        let mut pool = SelectionPool::new(&task);
        for batch in sentence_indices.chunks(BATCH_SIZE) {
            let candidates: Vec<_> = batch.par_iter().map(create_candidate).collect();
            for candidate in &candidates {
                pool.push(candidate);
            }
        }
        pool.select_sentences(
            FeatureDecayParams::default(),
            SelectionBudget::Words(max_word_count),
            1,
            0,
        )
        .into_iter()
        .map(|index| sentence_indices[index as usize])
        .collect()
    }
}
