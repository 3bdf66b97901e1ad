//! The first stage of a prediction: Unicode normalization, tokenization and surface features.

use std::borrow::Cow;

use editcast_features::{TokenizedPair, surface};
use editcast_record::Segment;
use editcast_text::{TextError, Tokenizer, normalize_nfc};

use crate::extractors::SegmentInput;

/// The case-insensitive tokenizer for the texts of `segment`.
pub fn get_tokenizer(segment: &Segment) -> Tokenizer {
    Tokenizer { tokenized: segment.tokenized, case_sensitive: false }
}

/// Tokenizes the source of `segment` and `mt`, and computes their surface features.
pub fn extract_surface_features(
    segment: &Segment,
    mt: &str,
) -> Result<(TokenizedPair, Vec<f64>), TextError> {
    let pair = TokenizedPair::new(&segment.source, mt, get_tokenizer(segment))?;
    let mut surface_features = Vec::with_capacity(32);
    surface::add_features(&pair, &mut surface_features);
    Ok((pair, surface_features))
}

/// A segment that is ready for the feature model and the encoder.
pub(crate) struct PreprocessedSegment<'a> {
    /// The segment in NFC, unless normalizing would change its number of words.
    segment: Cow<'a, Segment>,
    pair: TokenizedPair,
    surface_features: Vec<f64>,
    /// The tokens of the caller's texts, if `segment` differs from them.
    original_pair: Option<TokenizedPair>,
}

impl<'a> PreprocessedSegment<'a> {
    /// `None` if `segment` has no MT.
    pub fn new(segment: &'a Segment) -> Result<Option<Self>, TextError> {
        let Some(mt) = &segment.mt else { return Ok(None) };
        let (pair, surface_features) = extract_surface_features(segment, mt)?;
        // Some MT systems emit combining accents, which do not occur in the training data.
        let nfc_source = normalize_nfc(&segment.source);
        let nfc_mt = normalize_nfc(mt);
        if *nfc_source != *segment.source || *nfc_mt != **mt {
            let nfc_segment = Segment {
                source: nfc_source.into(),
                mt: Some(nfc_mt.to_string()),
                ..segment.clone()
            };
            let (nfc_pair, nfc_features) = extract_surface_features(&nfc_segment, &nfc_mt)?;
            if nfc_pair.source_tokens.len() == pair.source_tokens.len()
                && nfc_pair.mt_tokens.len() == pair.mt_tokens.len()
            {
                return Ok(Some(Self {
                    segment: Cow::Owned(nfc_segment),
                    pair: nfc_pair,
                    surface_features: nfc_features,
                    original_pair: Some(pair),
                }));
            }
        }
        let segment = Cow::Borrowed(segment);
        Ok(Some(Self { segment, pair, surface_features, original_pair: None }))
    }

    pub fn as_input(&self) -> SegmentInput<'_> {
        SegmentInput {
            segment: &self.segment,
            pair: &self.pair,
            surface_features: &self.surface_features,
        }
    }

    /// The tokenized pair, with token offsets into the caller's texts, and the surface features.
    pub fn into_features(self) -> (TokenizedPair, Vec<f64>) {
        let mut pair = self.pair;
        if let Some(original_pair) = self.original_pair {
            pair.source_tokens = original_pair.source_tokens;
            pair.mt_tokens = original_pair.mt_tokens;
        }
        (pair, self.surface_features)
    }
}
