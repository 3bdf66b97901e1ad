//! Scores an ICU message with plural or select arguments by its branches, which are whole sentences
//! like the training data, and combines their predictions into one.

use editcast_checks::{BranchPair, split_branches};
use editcast_features::{HterPrior, TokenizedPair};
use editcast_record::Segment;
use editcast_text::{MAX_BYTES, Tokens};

use crate::{BasePrediction, LabelPrediction, ScoredSegment, get_tokenizer};

/// The log-odds of an edit of a token that is syntax: about 0.001.
const SYNTAX_LOG_ODDS: f64 = -7.0;

/// A segment, with the branches that the model reads in its place.
pub(crate) struct BranchedSegment<'a> {
    pub segment: &'a Segment,
    /// Empty if the segment is read as a whole.
    pub branches: Vec<BranchPair>,
}

/// Whether `branches` cost at most as much as one segment at the size limit. Text outside the
/// arguments is repeated in each branch, so they can be far longer than their message.
fn is_within_size_limit(branches: &[BranchPair]) -> bool {
    let iter_texts = || {
        let segments = branches.iter().map(|branch| &branch.segment);
        segments.flat_map(|segment| {
            segment.mt.iter().chain([&segment.source]).map(move |text| (segment, text))
        })
    };
    iter_texts().map(|(_, text)| text.len()).sum::<usize>() <= MAX_BYTES
        && iter_texts().all(|(segment, text)| get_tokenizer(segment).tokenize(text).is_ok())
}

/// The weight of a branch in a mean: its number of tokens.
pub(crate) fn compute_branch_weight(pair: &TokenizedPair) -> f64 {
    pair.mt_tokens.len().max(pair.source_tokens.len()).max(1) as f64
}

impl<'a> BranchedSegment<'a> {
    pub fn new(segment: &'a Segment) -> Self {
        let branches = split_branches(segment).filter(|branches| is_within_size_limit(branches));
        Self { segment, branches: branches.unwrap_or_default() }
    }

    /// Yields the segments that the model reads: the branches, or else the segment.
    pub fn iter_inputs(&self) -> impl Iterator<Item = &Segment> {
        let whole_segment = self.branches.is_empty().then_some(self.segment);
        self.branches.iter().map(|branch| &branch.segment).chain(whole_segment)
    }

    /// Combines `results`, which has the model's output for each branch, into that of the message.
    pub fn combine_results(&self, pair: TokenizedPair, results: &[ScoredSegment]) -> ScoredSegment {
        let first_result = &results[0];
        let first_prediction = &first_result.prediction;
        let total_weight: f64 =
            results.iter().map(|result| compute_branch_weight(&result.pair)).sum();
        let compute_mean = |get_value: &dyn Fn(&ScoredSegment) -> f64| {
            let weighted_values = results
                .iter()
                .map(|result| compute_branch_weight(&result.pair) * get_value(result));
            weighted_values.sum::<f64>() / total_weight
        };
        let combine_label = |(index, label): (usize, &LabelPrediction)| LabelPrediction {
            value: compute_mean(&|result| result.prediction.labels[index].value),
            expected_error: compute_mean(&|result| result.prediction.labels[index].expected_error),
            ..label.clone()
        };
        let predictions = results.iter().map(|result| &result.prediction);
        let prediction = BasePrediction {
            prior: HterPrior {
                hter: compute_mean(&|result| result.prediction.prior.hter),
                word_log_odds: self.map_word_log_odds(&pair.mt_tokens, results),
            },
            labels: first_prediction.labels.iter().enumerate().map(combine_label).collect(),
            // The branches share most of their words, so their errors are far from independent.
            clean_log_odds: predictions
                .clone()
                .filter_map(|prediction| prediction.clean_log_odds)
                .reduce(f64::min),
            p_critical: predictions.filter_map(|prediction| prediction.p_critical).reduce(f64::max),
            embedding: (0..first_prediction.embedding.len())
                .map(|index| {
                    compute_mean(&|result| result.prediction.embedding[index].into()) as f32
                })
                .collect(),
            ..*first_prediction
        };
        let surface_features = (0..first_result.surface_features.len())
            .map(|index| compute_mean(&|result| result.surface_features[index]))
            .collect();
        let mut findings = Vec::new();
        for (branch, result) in self.branches.iter().zip(results) {
            let mt_length = branch.segment.mt.as_ref().map_or(0, String::len);
            for finding in &result.findings {
                let mut finding = branch.map_finding(finding.clone().with_mt_span(0..mt_length));
                finding.message = format!("{}, in the branch {}", finding.message, branch.label);
                findings.push(finding);
            }
        }
        ScoredSegment { pair, surface_features, prediction, findings }
    }

    /// Gives each of the message's `mt_tokens` the highest log-odds of the words that it contains.
    fn map_word_log_odds(&self, mt_tokens: &Tokens, results: &[ScoredSegment]) -> Vec<f64> {
        let mt = self.segment.mt.as_deref().unwrap_or_default();
        let spans = mt_tokens.spans();
        let mut token_log_odds = vec![SYNTAX_LOG_ODDS; spans.len()];
        for (branch, result) in self.branches.iter().zip(results) {
            let words =
                result.pair.mt_tokens.spans().iter().zip(&result.prediction.prior.word_log_odds);
            for (word, &log_odds) in words {
                let word_range = word.start as usize..word.end as usize;
                let range = branch.map_mt_span(word_range.clone());
                // A word that continues inside an argument must not mark the syntax in between.
                let end = if range.len() == word_range.len() { range.end } else { range.start + 1 };
                let first_index = spans.partition_point(|span| span.end as usize <= range.start);
                for index in (first_index..spans.len())
                    .take_while(|&index| (spans[index].start as usize) < end)
                {
                    if !matches!(spans[index].slice_text(mt), "#" | "{#}") {
                        token_log_odds[index] = token_log_odds[index].max(log_odds);
                    }
                }
            }
        }
        token_log_odds
    }
}

#[cfg(test)]
mod tests {
    use editcast_record::{Finding, Flag};

    use super::*;
    use crate::Model;

    const SOURCE: &str = "{n, plural, one {One song was added.} other {# songs were added.}}";
    const MT: &str = "{n, plural, one {Ein Lied wurde ergänzt.} other {# Lieder wurden added.}}";

    fn create_segment(source: &str, mt: &str) -> Segment {
        Segment { source: source.into(), mt: Some(mt.into()), ..Segment::default() }
    }

    fn score_inputs(model: &Model, message: &BranchedSegment) -> Vec<ScoredSegment> {
        message.iter_inputs().map(|input| model.score_segment(input).unwrap().unwrap()).collect()
    }

    #[test]
    fn message_is_scored_by_its_branches_and_syntax_is_unmarked() {
        let model = Model::load_light().unwrap();
        let segment = create_segment(SOURCE, MT);
        let branch_results = score_inputs(&model, &BranchedSegment::new(&segment));
        let [first_hter, second_hter] =
            [0, 1].map(|index| branch_results[index].prediction.prior.hter);
        let ScoredSegment { pair, prediction, .. } =
            model.score_segment(&segment).unwrap().unwrap();
        assert!(
            (first_hter.min(second_hter)..=first_hter.max(second_hter))
                .contains(&prediction.prior.hter)
        );
        let words = pair.mt_tokens.iter_words(MT).zip(prediction.prior.word_log_odds);
        let text_words =
            words.filter(|&(_, log_odds)| log_odds > SYNTAX_LOG_ODDS).map(|(word, _)| word);
        assert_eq!(
            Vec::from_iter(text_words).join(" "),
            "Ein Lied wurde ergänzt . Lieder wurden added ."
        );
    }

    #[test]
    fn critical_error_is_that_of_the_worst_branch() {
        let model = Model::load_light().unwrap();
        let segment = create_segment(SOURCE, MT);
        let message = BranchedSegment::new(&segment);
        let mut results = score_inputs(&model, &message);
        results[0].prediction.p_critical = Some(0.1);
        results[0].findings.clear();
        results[1].prediction.p_critical = Some(0.9);
        results[1].findings = vec![Finding::error(Flag::Critical, "wrong")];
        let pair = TokenizedPair::new(SOURCE, MT, get_tokenizer(&segment)).unwrap();
        let result = message.combine_results(pair, &results);
        assert_eq!(result.prediction.p_critical, Some(0.9));
        assert_eq!(result.findings[0].message, "wrong, in the branch other");
        assert_eq!(&MT[result.findings[0].mt_span.clone().unwrap()], "# Lieder wurden added.");
    }

    #[test]
    fn message_with_oversized_branches_is_read_whole() {
        let text =
            format!("{} {{g, select, a {{x}} b {{y}} other {{z}}}}", "a".repeat(MAX_BYTES / 4));
        assert_eq!(BranchedSegment::new(&create_segment(&text, &text)).iter_inputs().count(), 1);
    }
}
