//! Holds each row's own sentences out of the corpus that its features are computed from.
//!
//! A sentence that a language model was trained on scores far better than any unseen one. The rows
//! are therefore assigned to folds by their source, and each fold's resources exclude that fold's
//! sentences.

use std::collections::HashMap;

use editcast_corpus::{Corpus, WordId};
use editcast_features::ParallelCorpus;
use editcast_model::hashing::{PolynomialHash, compute_fingerprint};
use editcast_text::{Key, combine_keys};

const FOLD_COUNT: u64 = 5;
/// If at most this fraction of the corpus overlaps with the rows, it is dropped for all of them,
/// and the resources are built only once.
const MAX_DROPPED_FRACTION: f64 = 0.05;

/// Maps the fingerprint of each sentence of the rows to a bitmask of the folds that contain it.
pub(crate) type FoldMasks = HashMap<Key, u8>;

pub(super) fn assign_fold(source_fingerprint: Key) -> u64 {
    combine_keys(2, source_fingerprint) % FOLD_COUNT
}

/// For each corpus sentence, a bitmask of the folds that contain it.
///
/// `folds` is for the sources and MTs, and `post_edit_folds` for the post-edits.
pub(crate) fn compute_sentence_masks(
    corpus: &ParallelCorpus,
    [folds, post_edit_folds]: &[FoldMasks; 2],
) -> Vec<u8> {
    let mut sentence_masks = vec![0; corpus.count_sentences()];
    // Post-edits are matched only if the corpus has no sources. Otherwise the held-out sentences
    // would depend on a row's label, and leak it.
    let is_target_only = corpus.source.sentences.get_sentence_count() == 0;
    for text in [&corpus.source, &corpus.target] {
        let word_hashes = Vec::from_iter(
            (0..text.vocabulary.get_size())
                .map(|id| PolynomialHash::from_text(text.vocabulary.get_spelling(id as WordId))),
        );
        for (sentence, mask) in text.sentences.iter().zip(&mut sentence_masks) {
            let hash =
                sentence.iter().fold(0, |hash, &id| word_hashes[id as usize].append_to(hash));
            *mask |= folds.get(&hash).unwrap_or(&0);
            if is_target_only {
                *mask |= post_edit_folds.get(&hash).unwrap_or(&0);
            }
        }
    }
    sentence_masks
}

/// Records that `fold` contains the `fingerprints` of a row's source, MT and post-edit.
pub(crate) fn register_row(folds: &mut [FoldMasks; 2], fingerprints: &[Key], fold: u8) {
    // A text without letters or digits has the fingerprint 0, and is never held out.
    for (index, &hash) in fingerprints.iter().enumerate().filter(|(_, hash)| **hash != 0) {
        *folds[index / 2].entry(hash).or_default() |= 1 << fold;
    }
}

/// Resources that were built from the corpus, either once or once per fold.
pub(super) struct HeldOutResources<T>(Vec<T>);

impl<T> HeldOutResources<T> {
    /// Builds the resources. Also returns the number of corpus sentences that occur in the rows.
    pub fn new(
        corpus: &ParallelCorpus,
        folds: &[FoldMasks; 2],
        mut build_resources: impl FnMut(&ParallelCorpus) -> T,
    ) -> (Self, usize) {
        let sentence_masks = compute_sentence_masks(corpus, folds);
        let overlap_count = sentence_masks.iter().filter(|&&mask| mask != 0).count();
        let build_without_folds = |excluded_mask: u8| {
            let filter_text = |text: &Corpus| {
                text.with_sentences(
                    text.sentences
                        .iter()
                        .zip(&sentence_masks)
                        .filter(|(_, mask)| *mask & excluded_mask == 0)
                        .map(|(sentence, _)| sentence),
                )
            };
            build_resources(&ParallelCorpus {
                source: filter_text(&corpus.source),
                target: filter_text(&corpus.target),
            })
        };
        let is_small_overlap =
            overlap_count as f64 <= MAX_DROPPED_FRACTION * sentence_masks.len() as f64;
        let excluded_masks = if is_small_overlap {
            vec![u8::MAX]
        } else {
            (0..FOLD_COUNT).map(|fold| 1 << fold).collect()
        };
        (Self(excluded_masks.into_iter().map(build_without_folds).collect()), overlap_count)
    }

    pub fn select_for_source(&self, source: &str) -> &T {
        match &self.0[..] {
            [resources] => resources,
            folds => &folds[assign_fold(compute_fingerprint(source)) as usize],
        }
    }
}
