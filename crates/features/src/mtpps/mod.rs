//! The features of MTPPS, the machine translation performance prediction system of referential
//! translation machines (RTM; Biçici and Way, 2015).
//!
//! The literature names these families but gives no formulas, so the formulas are editcast's.

mod alignment;
mod bracketing;
mod coverage;
mod fluency;
mod form;
mod overlap;
mod references;
mod retrieval;
mod translation;
mod words;

use editcast_corpus::{SearchHit, align::WordAlignment};
use editcast_text::TextError;

pub use self::words::CORPUS_WORD_FEATURE_COUNT;
use crate::{
    CorpusResources, FeatureFamily, FeatureSink,
    resources::{AnnotatedSentence, Lexicon, ReadingDirection},
    sink::PrefixedSink,
};

/// The number of corpus sentences that are retrieved for each text.
const RETRIEVED_SENTENCE_COUNT: usize = 5;

/// The corpus lookups for a source and its MT, which all MTPPS families share.
pub struct CorpusLookup<'a> {
    source: SentenceLookup<'a>,
    mt: SentenceLookup<'a>,
    /// The MT words given the source.
    forward: DirectedAlignments<'a>,
    /// The source words given the MT.
    reverse: DirectedAlignments<'a>,
}

/// The monolingual lookups for one text.
struct SentenceLookup<'a> {
    sentence: AnnotatedSentence<'a>,
    /// The most similar corpus sentences, nearest first.
    hits: Vec<SearchHit>,
    /// Log-probabilities under the left-to-right language model.
    forward_scores: Vec<f64>,
    /// Log-probabilities under the right-to-left language model, last word first.
    backward_scores: Vec<f64>,
}

/// The word alignments in one translation direction.
struct DirectedAlignments<'a> {
    ibm1: LexiconAlignment<'a>,
    ibm2: LexiconAlignment<'a>,
}

/// The alignment of each target word under one lexicon.
struct LexiconAlignment<'a> {
    lexicon: &'a Lexicon,
    word_alignments: Vec<WordAlignment>,
}

impl<'a> SentenceLookup<'a> {
    fn new(sentence: AnnotatedSentence<'a>) -> Self {
        Self {
            hits: sentence.resources.index.find_closest(&sentence.ids, RETRIEVED_SENTENCE_COUNT),
            forward_scores: sentence.compute_log_probabilities(ReadingDirection::Forward),
            backward_scores: sentence.compute_log_probabilities(ReadingDirection::Backward),
            sentence,
        }
    }
}

impl<'a> LexiconAlignment<'a> {
    fn new(lexicon: &'a Lexicon, source: &AnnotatedSentence, target: &AnnotatedSentence) -> Self {
        let word_alignments = lexicon.aligner.score_target_words(&source.ids, &target.ids);
        Self { lexicon, word_alignments }
    }
}

impl<'a> CorpusLookup<'a> {
    /// Looks up `source` and `mt` in `resources`.
    ///
    /// # Panics
    ///
    /// If `resources` were not built for [`crate::ResourceSet::Mtpps`].
    pub fn new(
        resources: &'a CorpusResources,
        source: &'a str,
        mt: &'a str,
        is_tokenized: bool,
    ) -> Result<Self, TextError> {
        let [source, mt] = resources.look_up_pair(source, mt, is_tokenized)?;
        let [forward_ibm1, reverse_ibm1, forward_ibm2, reverse_ibm2] = &resources.lexicons[..]
        else {
            panic!("MTPPS needs 4 lexicons, found {}", resources.lexicons.len());
        };
        Ok(Self {
            forward: DirectedAlignments {
                ibm1: LexiconAlignment::new(forward_ibm1, &source, &mt),
                ibm2: LexiconAlignment::new(forward_ibm2, &source, &mt),
            },
            reverse: DirectedAlignments {
                ibm1: LexiconAlignment::new(reverse_ibm1, &mt, &source),
                ibm2: LexiconAlignment::new(reverse_ibm2, &mt, &source),
            },
            source: SentenceLookup::new(source),
            mt: SentenceLookup::new(mt),
        })
    }

    /// Whether the corpus has an exact match of the source.
    pub fn has_same_source(&self) -> bool {
        self.source.hits.first().is_some_and(|hit| hit.similarity == 1.0)
    }

    /// Adds the features of `family` to `sink`, or nothing if it is not an MTPPS family.
    pub fn add_features(&self, family: FeatureFamily, sink: &mut impl FeatureSink) {
        let source = &self.source.sentence;
        let mt = &self.mt.sentence;
        for (prefix, lookup) in [("source_", &self.source), ("mt_", &self.mt)] {
            let sink = &mut PrefixedSink { prefix, inner: sink };
            let SentenceLookup { sentence, hits, .. } = lookup;
            match family {
                FeatureFamily::Coverage => coverage::add_features(sentence, sink),
                FeatureFamily::Fluency => fluency::add_features(lookup, sink),
                FeatureFamily::Closeness => retrieval::add_features(sentence, hits, sink),
                FeatureFamily::Form => form::add_features(sentence, sink),
                FeatureFamily::Bracketing => bracketing::add_features(sentence, sink),
                _ => {}
            }
        }
        for (prefix, DirectedAlignments { ibm1, ibm2 }, source, target) in
            [("forward_", &self.forward, source, mt), ("reverse_", &self.reverse, mt, source)]
        {
            let sink = &mut PrefixedSink { prefix, inner: sink };
            match family {
                FeatureFamily::Translation => translation::add_features(ibm1, source, target, sink),
                FeatureFamily::Alignment => alignment::add_features(ibm2, source, target, sink),
                _ => {}
            }
        }
        match family {
            FeatureFamily::Form => form::add_comparison_features(source, mt, sink),
            FeatureFamily::References => {
                let translation_count = mt.resources.text.sentences.get_sentence_count();
                let is_translated =
                    |hit: &&SearchHit| (hit.sentence_index as usize) < translation_count;
                let hits = Vec::from_iter(self.source.hits.iter().filter(is_translated).copied());
                references::add_features(mt, &hits, sink);
            }
            _ => {}
        }
    }
}
