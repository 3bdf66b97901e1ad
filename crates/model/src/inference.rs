//! Batch prediction with a [`Model`].

use editcast_checks::check_segment;
use editcast_features::TokenizedPair;
use editcast_record::{Finding, Flag, Segment};

use crate::{
    Model, ModelError, ScoredSegment,
    branches::BranchedSegment,
    get_tokenizer,
    neural::{CachedEncoding, EncodingRequest, blend::BlendInputs},
    preprocessing::PreprocessedSegment,
};

/// Enough interface strings, of some ten tokens each, to amortize a pass over the weights.
const ENCODER_BATCH_SIZE: usize = 8;
const FEATURE_BATCH_SIZE: usize = 128;
/// A segment with a higher `p_critical` gets [`Flag::Critical`].
const CRITICAL_THRESHOLD: f64 = 0.5;

impl Model {
    /// The number of segments for which [`Model::predict_batch`] is most efficient on one thread.
    pub fn batch_size(&self) -> usize {
        if self.has_encoder() { ENCODER_BATCH_SIZE } else { FEATURE_BATCH_SIZE }
    }

    /// Predicts each of `segments`, with one encoder call for those that are not cached.
    ///
    /// No result depends on the other segments. It is `None` for a segment without an MT. An
    /// ICU message with plural or select arguments is predicted from its branches.
    pub fn predict_batch(
        &self,
        segments: &[&Segment],
    ) -> Vec<Result<Option<ScoredSegment>, ModelError>> {
        let messages = Vec::from_iter(segments.iter().copied().map(BranchedSegment::new));
        let mut results =
            self.predict_inputs(messages.iter().flat_map(BranchedSegment::iter_inputs)).into_iter();
        let predict_message = |message: &BranchedSegment| {
            let input_results =
                Vec::from_iter(results.by_ref().take(message.iter_inputs().count()));
            let input_results: Option<Vec<_>> =
                input_results.into_iter().collect::<Result<_, _>>()?;
            let (Some(mut input_results), Some(mt)) = (input_results, &message.segment.mt) else {
                return Ok(None);
            };
            let segment = message.segment;
            let mut scored_segment = if message.branches.is_empty() {
                input_results.remove(0)
            } else {
                let pair = TokenizedPair::new(&segment.source, mt, get_tokenizer(segment))?;
                message.combine_results(pair, &input_results)
            };
            scored_segment.findings.splice(..0, check_segment(segment));
            Ok(Some(scored_segment))
        };
        messages.iter().map(predict_message).collect()
    }

    /// Runs the model on each of `inputs` as a whole, without the exact checks.
    fn predict_inputs<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Segment>,
    ) -> Vec<Result<Option<ScoredSegment>, ModelError>> {
        let batch = Vec::from_iter(inputs.map(PreprocessedSegment::new));
        let encodings = self.get_encoder().map_or_else(Vec::new, |encoder| {
            let valid_segments = batch.iter().flatten().flatten();
            let requests = valid_segments.map(|segment| self.create_encoding_request(segment));
            encoder.encode_batch(&Vec::from_iter(requests))
        });
        // One for each valid segment, or none at all without an encoder.
        let mut encodings = encodings.into_iter();
        batch
            .into_iter()
            .map(|result| {
                let Some(segment) = result? else { return Ok(None) };
                let encoding = encodings.next().transpose()?;
                self.predict_preprocessed(segment, encoding.as_ref()).map(Some)
            })
            .collect()
    }

    /// [`Model::predict_batch`] for a single segment.
    pub fn score_segment(&self, segment: &Segment) -> Result<Option<ScoredSegment>, ModelError> {
        self.predict_batch(&[segment]).remove(0)
    }

    /// Fills each model's encoding cache with its segments, for the predictions that follow.
    ///
    /// Consecutive models with the same weights share one encoder call, even if they have separate
    /// caches. Errors are ignored here, since those predictions report them.
    pub fn encode_batch<'a>(segments: impl Iterator<Item = (&'a Model, &'a Segment)>) {
        let messages = segments.filter(|(model, _)| model.has_encoder());
        let messages =
            Vec::from_iter(messages.map(|(model, segment)| (model, BranchedSegment::new(segment))));
        let neural_segments = Vec::from_iter(messages.iter().flat_map(|(model, message)| {
            let inputs = message.iter_inputs();
            inputs.filter_map(|input| Some((*model, PreprocessedSegment::new(input).ok()??)))
        }));
        for batch in neural_segments.chunk_by(|(a, _), (b, _)| a.checksum() == b.checksum()) {
            let (first_model, _) = batch[0];
            let requests =
                batch.iter().map(|(model, segment)| model.create_encoding_request(segment));
            if let Some(encoder) = first_model.get_encoder() {
                encoder.encode_batch(&Vec::from_iter(requests));
            }
        }
    }

    fn create_encoding_request<'a>(
        &'a self,
        segment: &'a PreprocessedSegment,
    ) -> EncodingRequest<'a> {
        EncodingRequest { input: segment.as_input(), cache: &self.encoding_cache }
    }

    /// `encoding` is present if the model has an encoder.
    fn predict_preprocessed(
        &self,
        segment: PreprocessedSegment,
        encoding: Option<&CachedEncoding>,
    ) -> Result<ScoredSegment, ModelError> {
        let input = segment.as_input();
        let kind = self.feature_model.select_kind(input.segment);
        let mut prediction = self.feature_model.predict(input, kind)?;
        if let Some(neural) = &self.neural
            && let Some(encoding) = encoding
        {
            prediction = neural.blends[kind as usize].predict(&BlendInputs {
                encoder: &neural.encoder,
                encoding,
                feature_prediction: &prediction,
            });
        }
        if input.pair.mt_tokens.is_empty() {
            prediction.override_for_empty_mt(input.pair);
        }
        let mut findings = Vec::new();
        if let Some(p_critical) = prediction.p_critical
            && p_critical > CRITICAL_THRESHOLD
        {
            let message = format!(
                "the meaning probably differs from the source's (p_critical {p_critical:.2})"
            );
            findings.push(Finding::error(Flag::Critical, message));
        }
        let (pair, surface_features) = segment.into_features();
        Ok(ScoredSegment { pair, surface_features, prediction, findings })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_segment(mt: Option<&str>) -> Segment {
        Segment { source: "Open the lid.".into(), mt: mt.map(Into::into), ..Segment::default() }
    }

    fn predict_hters(segments: &[&Segment]) -> Vec<Option<f64>> {
        let results = Model::load_light().unwrap().predict_batch(segments);
        results.into_iter().map(|result| Some(result.unwrap()?.prediction.prior.hter)).collect()
    }

    #[test]
    fn batch_matches_single_predictions() {
        let segments = [Some("Deckel öffnen."), None, Some("")].map(create_segment);
        let expected = segments.each_ref().map(|segment| predict_hters(&[segment])[0]);
        assert_eq!(predict_hters(&segments.each_ref()), expected);
        assert_eq!(expected[1], None);
        assert_eq!(expected[2], Some(1.0));
    }

    #[test]
    fn decomposed_text_scores_like_composed_text() {
        let composed_segment = create_segment(Some("Deckel \u{f6}ffnen."));
        let decomposed_segment = create_segment(Some("Deckel o\u{308}ffnen."));
        assert_eq!(predict_hters(&[&decomposed_segment]), predict_hters(&[&composed_segment]));
    }
}
