//! Per-word corpus features of the MT, for the word network.

use super::{CorpusLookup, SentenceLookup};

/// The number of corpus features per word.
pub const CORPUS_WORD_FEATURE_COUNT: usize = 16;

impl CorpusLookup<'_> {
    /// The language model, n-gram count and alignment features of each MT word.
    pub fn compute_word_features(&self) -> Vec<[f32; CORPUS_WORD_FEATURE_COUNT]> {
        let source = &self.source.sentence;
        let SentenceLookup { sentence: mt, forward_scores, backward_scores, .. } = &self.mt;
        let ibm1_alignments = &self.forward.ibm1.word_alignments;
        let ibm2_alignments = &self.forward.ibm2.word_alignments;
        let reverse_alignments = &self.reverse.ibm2.word_alignments;
        let get_log_count = |order: usize, start: usize| {
            mt.ngram_counts[order - 1].get(start).map_or(0.0, |&count| f64::from(count).ln_1p())
        };
        let compute_features = |index: usize| {
            let link = ibm2_alignments[index].source_position.map(usize::from);
            let reverse_index = mt.ids.len() - 1 - index;
            let compute_relative_position =
                |index: usize, length: usize| (index as f64 + 0.5) / length as f64;
            let previous_link = index
                .checked_sub(1)
                .and_then(|previous_index| ibm2_alignments[previous_index].source_position);
            [
                forward_scores[index],
                forward_scores[index + 1],
                backward_scores[reverse_index],
                backward_scores[reverse_index + 1],
                get_log_count(1, index),
                get_log_count(2, index.wrapping_sub(1)),
                get_log_count(2, index),
                get_log_count(3, index.wrapping_sub(1)),
                ibm1_alignments[index].max_translation_probability.sqrt(),
                ibm2_alignments[index].max_translation_probability.sqrt(),
                ibm2_alignments[index].probability.max(1e-7).ln(),
                ibm2_alignments[index].entropy,
                link.map_or(0.3, |link| {
                    (compute_relative_position(link, source.ids.len())
                        - compute_relative_position(index, mt.ids.len()))
                    .abs()
                }),
                link.map_or(0.0, |link| f64::from(source.ngram_counts[0][link]).ln_1p()),
                link.map_or(0.0, |link| {
                    f64::from(reverse_alignments[link].source_position == Some(index as u16))
                }),
                link.zip(previous_link)
                    .map_or(3.0, |(link, previous_link)| link.abs_diff(previous_link.into()) as f64)
                    .ln_1p(),
            ]
            .map(|value| value as f32)
        };
        (0..mt.ids.len()).map(compute_features).collect()
    }
}
