//! Measures how often the engine that the report names is the one that people preferred.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result};
use editcast_learn::{MeanDifference, Moments};
use editcast_report::job::{EngineEvidence, EngineObservation, EngineSamples};
use editcast_text::{Key, Tokenizer, compute_key, ter};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};
use serde_json::Value;

use crate::scored_rows::read_scored_rows;

/// The first names the engine with the lower mean prediction, whatever the sampling error.
const MIN_LEADS: [f64; 8] = [f64::NEG_INFINITY, 0.0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05];
const MIN_SHARED_SOURCES: usize = 30;
const POST_EDIT_COUNTS: [usize; 3] = [30, 190, 500];
const SIMULATION_COUNT: usize = 100;
const ENGINES: [&str; 2] = ["first", "second"];

#[derive(Clone, Copy)]
struct LabelledTranslation {
    observation: EngineObservation,
    /// HTER, MQM or negated DA: lower is better.
    human_penalty: f64,
}

/// The translations of the same sources by two engines.
struct EnginePair(Vec<[LabelledTranslation; 2]>);

fn parse_translation(row: &Value) -> Result<LabelledTranslation> {
    let mut hter = None;
    if let (Some(mt), Some(post_edit)) = (row["mt"].as_str(), row["post_edit"].as_str()) {
        let mt = Tokenizer::default().tokenize(mt)?;
        let post_edit = Tokenizer::default().tokenize(post_edit)?;
        hter = Some(ter::count_edits(mt.keys(), post_edit.keys()).compute_hter());
    }
    let human_penalty = hter.or(row["mqm"].as_f64()).or(row["da"].as_f64().map(|da| -da));
    Ok(LabelledTranslation {
        observation: EngineObservation { predicted_hter: row["predicted_hter"].as_f64(), hter },
        human_penalty: human_penalty.context("a row has none of `post_edit`, `mqm` and `da`")?,
    })
}

/// Lists the pairs of engines within each language pair. Rows without a `split` are in every split.
fn list_engine_pairs(rows: &[Value], split: &str) -> Result<Vec<EnginePair>> {
    let mut language_pairs = BTreeMap::<_, BTreeMap<_, BTreeMap<Key, _>>>::new();
    for row in rows.iter().filter(|row| row["split"].as_str().is_none_or(|name| name == split)) {
        let languages = [row["source_lang"].as_str(), row["target_lang"].as_str()];
        let engines = language_pairs.entry(languages).or_default();
        let source_key = compute_key(row["source"].as_str().unwrap_or_default());
        let translations = engines.entry(row["engine"].as_str()).or_default();
        translations.entry(source_key).or_insert(parse_translation(row)?);
    }
    let mut pairs = Vec::new();
    for engines in language_pairs.values() {
        for (index, first) in engines.values().enumerate() {
            for second in engines.values().skip(index + 1) {
                let shared = first.iter().filter_map(|(key, &own)| Some([own, *second.get(key)?]));
                pairs.push(EnginePair(shared.collect()));
            }
        }
    }
    pairs.retain(|pair| pair.0.len() >= MIN_SHARED_SOURCES);
    Ok(pairs)
}

impl EnginePair {
    fn compute_human_difference(&self) -> MeanDifference {
        MeanDifference::from_pairs(self.0.iter().map(|[a, b]| a.human_penalty - b.human_penalty))
    }

    /// Returns whether people preferred the winner of `observations`, or `None` if there is none.
    fn verify_winner(
        &self,
        observations: impl Iterator<Item = [EngineObservation; 2]>,
        min_predicted_lead: Option<f64>,
    ) -> Option<bool> {
        let mut samples = EngineSamples::default();
        for (source_key, pair) in (0..).zip(observations) {
            for (engine, observation) in ENGINES.into_iter().zip(pair) {
                samples.add_observation(engine, source_key, observation);
            }
        }
        let evidence = EngineEvidence { min_predicted_lead, compare_learned: &|_| None };
        let winner = samples.choose_engine("", &ENGINES, evidence)?.winner?;
        Some((winner == ENGINES[0]) == (self.compute_human_difference().value < 0.0))
    }
}

fn print_outcomes(rule: &str, outcomes: impl Iterator<Item = Option<bool>>) {
    let outcomes = Vec::from_iter(outcomes);
    let named = Moments::from_iter(outcomes.iter().flatten().map(|&is_right| f64::from(is_right)));
    println!("| {rule} | {} | {} | {:.1}% |", outcomes.len(), named.count, 100.0 * named.mean);
}

/// Prints the accuracy of each rule on the rows of `split` in the scored files `paths`.
pub fn run(paths: &[PathBuf], split: &str) -> Result<()> {
    let mut pairs = Vec::new();
    for path in paths {
        pairs.extend(list_engine_pairs(&read_scored_rows(path)?, split)?);
    }
    println!("| Rule | Comparisons | Winners named | Right |\n|---|--:|--:|--:|");
    for min_lead in MIN_LEADS {
        let remove_post_edit = |translation: LabelledTranslation| EngineObservation {
            hter: None,
            ..translation.observation
        };
        let outcomes = pairs.iter().map(|pair| {
            pair.verify_winner(pair.0.iter().map(|both| both.map(remove_post_edit)), Some(min_lead))
        });
        print_outcomes(&format!("Predicted lead above {min_lead}"), outcomes);
    }

    pairs.retain(|pair| {
        pair.0.iter().flatten().all(|translation| translation.observation.hter.is_some())
    });
    if pairs.is_empty() {
        return Ok(());
    }
    // Drawing with replacement makes the whole set the population, whose best engine is known.
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for post_edit_count in POST_EDIT_COUNTS {
        let repeated_pairs = pairs.iter().flat_map(|pair| [pair; SIMULATION_COUNT]);
        let outcomes = repeated_pairs.map(|pair| {
            let sample = (0..post_edit_count).filter_map(|_| pair.0.choose(&mut rng));
            pair.verify_winner(
                sample.map(|both| both.map(|translation| translation.observation)),
                None,
            )
        });
        print_outcomes(&format!("{post_edit_count} post-edits each"), outcomes);
    }
    let std_devs = pairs.iter().map(|pair| {
        Moments::from_iter(pair.0.iter().map(|[a, b]| a.human_penalty - b.human_penalty)).std_dev()
    });
    println!(
        "\nMean standard deviation of the HTER difference: {:.3}",
        Moments::from_iter(std_devs).mean
    );
    Ok(())
}
