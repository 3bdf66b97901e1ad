//! Dense per-word features of the MT: the inputs of the word network, which refines the hashed
//! tagger's output.

use crate::{
    TokenizedPair, lexical_table::PairLexicalScores, pair::WordShape, statistics::compute_mean,
};

/// The number of dense features per word.
pub const WORD_FEATURE_COUNT: usize = 18;

/// The dense features of each MT word. `log_odds` is the hashed tagger's output for each word.
pub fn compute_word_features(
    pair: &TokenizedPair,
    log_odds: &[f64],
    lexical_scores: &PairLexicalScores,
) -> Vec<[f32; WORD_FEATURE_COUNT]> {
    let get_scores = |index: usize| lexical_scores.mt.get(index).copied().unwrap_or_default();
    let mean_log_odds = compute_mean(log_odds.iter().copied());
    let compute_features = |index: usize| {
        let word = &pair.mt[index];
        let shift_index = |offset| index.wrapping_add_signed(offset);
        let get_log_odds =
            |offset| log_odds.get(shift_index(offset)).copied().unwrap_or(mean_log_odds);
        [
            get_log_odds(0),
            get_log_odds(-1),
            get_log_odds(1),
            get_log_odds(-2) + get_log_odds(2),
            mean_log_odds,
            get_scores(index).support,
            get_scores(index).familiarity,
            get_scores(index).compute_mismatch(),
            get_scores(shift_index(-1)).support + get_scores(shift_index(1)).support,
            get_scores(shift_index(-1)).compute_mismatch()
                + get_scores(shift_index(1)).compute_mismatch(),
            f64::from(word.is_shared),
            f64::from(word.repeat_count.min(3)),
            f64::from(word.is_repeated_bigram),
            f64::from(word.width.min(16)),
            f64::from(word.shape == WordShape::Capitalized && index > 0),
            f64::from(word.shape == WordShape::Punctuation),
            f64::from(word.shape == WordShape::Number),
            (index as f64 + 0.5) / pair.mt.len() as f64,
        ]
        .map(|value| value as f32)
    };
    (0..pair.mt.len()).map(compute_features).collect()
}
