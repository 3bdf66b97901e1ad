//! Compares engines on the sources that more than one of them has translated.

mod page;
mod verdict;

use std::collections::{BTreeMap, HashMap};

use editcast_learn::{MeanDifference, Moments};
use editcast_record::{Context, SegmentStatus};
use editcast_text::{Key, compute_key};
use serde::Serialize;

pub use self::verdict::{
    EngineEvidence, EngineObservation, EngineSamples, EngineVerdict, VerdictBasis,
};
use super::{AnalyzedSegment, DeliveryOutcome, category::format_langs};

/// One engine's results on the shared sources of one language pair.
#[derive(Clone, Debug, Serialize)]
pub struct EngineComparison {
    /// The language pair.
    pub langs: String,
    /// The engine.
    pub engine: String,
    /// The number of shared sources that the engine translated.
    #[serde(rename = "sources")]
    pub source_count: u64,
    /// The number of those sources for which it is predicted to be the best.
    #[serde(rename = "wins")]
    pub win_count: u64,
    /// The engine's mean predicted HTER on those sources.
    pub predicted_hter: f64,
    /// The mean difference between the engine's prediction and the mean of all engines, per source.
    pub excess: f64,
    /// Twice the standard error of `excess`; `None` for a single source.
    pub margin: Option<f64>,
    /// The number of those sources whose post-edit is in the input.
    #[serde(rename = "post_edits")]
    pub post_edit_count: u64,
    /// The mean HTER of those post-edits.
    pub hter: Option<f64>,
}

/// The engine that is predicted to be the best for one source.
#[derive(Clone, Debug, Default, Serialize)]
pub struct EngineRecommendation {
    /// The segment's id.
    pub id: String,
    /// The source, unless text is hidden.
    pub source: Option<String>,
    /// The engine with the lowest predicted HTER, preferring translations without flags.
    pub engine: String,
    /// That engine's predicted HTER.
    pub predicted_hter: f64,
    /// The second-best engine's predicted HTER.
    #[serde(rename = "runner_up")]
    pub runner_up_hter: f64,
}

/// The report's section on the choice of an engine. It is empty without shared sources.
#[derive(Clone, Debug, Default, Serialize)]
pub struct EngineSection {
    /// Which engine to use, for each language pair.
    pub verdicts: Vec<EngineVerdict>,
    /// The engines of each language pair: the winner, and then by ascending `excess`.
    #[serde(rename = "rivals")]
    pub comparisons: Vec<EngineComparison>,
    /// A choice for each shared source of a quote, by descending lead over the second best.
    #[serde(rename = "choices")]
    pub recommendations: Vec<EngineRecommendation>,
}

struct Translation {
    engine: String,
    is_flagged: bool,
    predicted_hter: f64,
    hter: Option<f64>,
}

#[derive(Default)]
struct EngineTotals {
    win_count: u64,
    predicted_hter: Moments,
    excesses: Vec<f64>,
    hter: Moments,
}

/// The translations of one language pair.
#[derive(Default)]
struct LanguageTranslations {
    /// That of its first segment.
    context: Context,
    samples: EngineSamples,
    translations: HashMap<Key, Vec<Translation>>,
    /// The sources with at least two engines. Text is stored only for these, to save memory.
    shared_sources: Vec<(Key, EngineRecommendation)>,
}

impl EngineTotals {
    fn into_comparison(self, langs: &str, engine: String) -> EngineComparison {
        let excess = MeanDifference::from_pairs(self.excesses);
        EngineComparison {
            langs: langs.into(),
            engine,
            source_count: excess.count,
            win_count: self.win_count,
            predicted_hter: self.predicted_hter.mean,
            excess: excess.value,
            margin: (excess.count > 1).then_some(excess.margin),
            post_edit_count: self.hter.count as u64,
            hter: (self.hter.count > 0.0).then_some(self.hter.mean),
        }
    }
}

impl LanguageTranslations {
    /// Returns the totals of each engine, and appends a recommendation for each shared source.
    fn compare_shared_sources(
        &mut self,
        recommendations: &mut Vec<EngineRecommendation>,
    ) -> BTreeMap<String, EngineTotals> {
        let mut totals_by_engine = BTreeMap::<String, EngineTotals>::new();
        for (key, recommendation) in self.shared_sources.drain(..) {
            let translations = self.translations.entry(key).or_default();
            translations.sort_by(|a, b| {
                a.is_flagged.cmp(&b.is_flagged).then(a.predicted_hter.total_cmp(&b.predicted_hter))
            });
            let predictions = translations.iter().map(|translation| translation.predicted_hter);
            let mean_prediction = Moments::from_iter(predictions).mean;
            for (rank, translation) in translations.iter().enumerate() {
                let totals = totals_by_engine.entry(translation.engine.clone()).or_default();
                totals.win_count += u64::from(rank == 0);
                totals.predicted_hter.add(translation.predicted_hter, 1.0);
                totals.excesses.push(translation.predicted_hter - mean_prediction);
                if let Some(hter) = translation.hter {
                    totals.hter.add(hter, 1.0);
                }
            }
            recommendations.push(EngineRecommendation {
                engine: translations[0].engine.clone(),
                predicted_hter: translations[0].predicted_hter,
                runner_up_hter: translations[1].predicted_hter,
                ..recommendation
            });
        }
        totals_by_engine
    }
}

#[derive(Default)]
pub(super) struct EngineComparator(BTreeMap<String, LanguageTranslations>);

impl EngineComparator {
    /// Ignores a segment that is not open MT of a named engine.
    pub fn add_segment(
        &mut self,
        analyzed: &AnalyzedSegment,
        is_flagged: bool,
        should_hide_text: bool,
    ) {
        let AnalyzedSegment { segment, state, prediction, delivery, .. } = analyzed;
        let (Some(engine), Some(prediction), SegmentStatus::Open | SegmentStatus::Held) =
            (&segment.context.engine, prediction, state.status)
        else {
            return;
        };
        let hter = match delivery {
            Some(DeliveryOutcome::Completed(edits)) => Some(edits.word_edits.compute_hter()),
            _ => analyzed.post_edit_hter,
        };
        let language = self.0.entry(format_langs(&segment.context)).or_insert_with(|| {
            LanguageTranslations { context: segment.context.clone(), ..Default::default() }
        });
        let source_key = compute_key(segment.source.trim());
        let observation = EngineObservation { predicted_hter: prediction.frozen_hter, hter };
        language.samples.add_observation(engine, source_key, observation);

        let translations =
            language.translations.entry(source_key).or_insert_with(|| Vec::with_capacity(1));
        if translations.iter().any(|translation| translation.engine == *engine) {
            return;
        }
        let predicted_hter = prediction.hter;
        translations.push(Translation { engine: engine.clone(), is_flagged, predicted_hter, hter });
        if translations.len() == 2 {
            let recommendation = EngineRecommendation {
                id: segment.id.clone().unwrap_or_default(),
                source: (!should_hide_text).then(|| segment.source.clone()),
                ..EngineRecommendation::default()
            };
            language.shared_sources.push((source_key, recommendation));
        }
    }

    /// The arguments are those of [`EngineEvidence`], for the language pair of a context.
    pub fn finish(
        self,
        min_predicted_lead: Option<f64>,
        compare_learned: impl Fn(&Context, [&str; 2]) -> Option<MeanDifference>,
    ) -> EngineSection {
        let mut section = EngineSection::default();
        for (langs, mut language) in self.0 {
            let totals_by_engine = language.compare_shared_sources(&mut section.recommendations);
            let engines = Vec::from_iter(totals_by_engine.keys().map(String::as_str));
            let evidence = EngineEvidence {
                min_predicted_lead,
                compare_learned: &|engines| compare_learned(&language.context, engines),
            };
            let Some(verdict) = language.samples.choose_engine(&langs, &engines, evidence) else {
                continue;
            };
            let mut comparisons = Vec::from_iter(
                totals_by_engine
                    .into_iter()
                    .map(|(engine, totals)| totals.into_comparison(&langs, engine)),
            );
            comparisons.sort_by(|a, b| a.excess.total_cmp(&b.excess));
            comparisons.sort_by_key(|comparison| !verdict.candidates.contains(&comparison.engine));
            section.comparisons.extend(comparisons);
            section.verdicts.push(verdict);
        }
        section.recommendations.sort_by(|a, b| {
            (b.runner_up_hter - b.predicted_hter).total_cmp(&(a.runner_up_hter - a.predicted_hter))
        });
        section
    }
}
