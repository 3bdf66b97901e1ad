//! Tree statistics of an unsupervised bracketing of a sentence.
//!
//! Each span is split between the adjacent words with the lowest pointwise mutual information (PMI)
//! in the corpus. Ties all split at once, so out-of-vocabulary text gives a flat tree.

use std::{iter, ops::Range};

use crate::{FeatureSink, resources::AnnotatedSentence, statistics::compute_mean};

#[derive(Debug, Default, PartialEq)]
struct Bracketing {
    /// The number of words in each bracket of two or more.
    bracket_sizes: Vec<usize>,
    /// For each word, the number of brackets that contain it.
    depths: Vec<usize>,
    /// The number of brackets whose first child is longer than their last.
    left_branching_count: usize,
    /// The number of brackets whose last child is longer than their first.
    right_branching_count: usize,
}

/// `pmi_scores[i]` is the PMI of words `i` and `i + 1`.
fn compute_bracketing(pmi_scores: &[f64], word_count: usize) -> Bracketing {
    let mut bracketing = Bracketing { depths: vec![0; word_count], ..Bracketing::default() };
    let mut pending_spans: Vec<Range<usize>> = iter::once(0..word_count).collect();
    while let Some(span) = pending_spans.pop() {
        if span.len() < 2 {
            continue;
        }
        bracketing.bracket_sizes.push(span.len());
        for depth in &mut bracketing.depths[span.clone()] {
            *depth += 1;
        }
        let min_pmi =
            pmi_scores[span.start..span.end - 1].iter().copied().fold(f64::INFINITY, f64::min);
        let split_indices =
            (span.start + 1..span.end).filter(|&index| pmi_scores[index - 1] <= min_pmi);
        let boundaries =
            Vec::from_iter([span.start].into_iter().chain(split_indices).chain([span.end]));
        let first_length = boundaries[1] - span.start;
        let last_length = span.end - boundaries[boundaries.len() - 2];
        bracketing.left_branching_count += usize::from(first_length > last_length);
        bracketing.right_branching_count += usize::from(first_length < last_length);
        pending_spans.extend(boundaries.windows(2).map(|window| window[0]..window[1]));
    }
    bracketing
}

pub(super) fn add_features(sentence: &AnnotatedSentence, sink: &mut impl FeatureSink) {
    let corpus_word_count = sentence.resources.text.sentences.get_word_count() as f64;
    let compute_pmi = |(unigram_counts, &bigram_count): (&[u32], &u32)| {
        let expected_count = f64::from(unigram_counts[0]) * f64::from(unigram_counts[1])
            / corpus_word_count.max(1.0);
        ((f64::from(bigram_count) + 0.5) / (expected_count + 0.5)).ln()
    };
    let pmi_scores = Vec::from_iter(
        sentence.ngram_counts[0].windows(2).zip(&sentence.ngram_counts[1]).map(compute_pmi),
    );
    let Bracketing { bracket_sizes, depths, left_branching_count, right_branching_count } =
        compute_bracketing(&pmi_scores, sentence.ids.len());
    let divide_by_bracket_count = |count: usize| count as f64 / bracket_sizes.len().max(1) as f64;
    sink.add_feature(
        "brackets",
        "Number of brackets in the unsupervised bracketing.",
        bracket_sizes.len() as f64,
    );
    sink.add_feature(
        "bracket_words",
        "Mean number of words in a bracket.",
        divide_by_bracket_count(bracket_sizes.iter().sum()),
    );
    sink.add_feature(
        "bracket_depth",
        "Maximum depth of a word.",
        depths.iter().copied().max().unwrap_or(0) as f64,
    );
    sink.add_feature(
        "mean_bracket_depth",
        "Mean depth of a word.",
        compute_mean(depths.iter().map(|&depth| depth as f64)),
    );
    sink.add_feature(
        "left_branching",
        "Fraction of brackets whose first child is longer than their last.",
        divide_by_bracket_count(left_branching_count),
    );
    sink.add_feature(
        "right_branching",
        "Fraction of brackets whose last child is longer than their first.",
        divide_by_bracket_count(right_branching_count),
    );
    sink.add_feature(
        "cohesion",
        "Mean pointwise mutual information of adjacent words.",
        compute_mean(pmi_scores),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_at_lowest_pmi_first() {
        // (a ((b c) d))
        let expected = Bracketing {
            bracket_sizes: vec![4, 3, 2],
            depths: vec![1, 3, 3, 2],
            left_branching_count: 1,
            right_branching_count: 1,
        };
        assert_eq!(compute_bracketing(&[0.0, 5.0, 1.0], 4), expected);
        assert_eq!(compute_bracketing(&[0.0; 3], 4).bracket_sizes, [4]);
    }
}
