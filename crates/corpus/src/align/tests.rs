use std::collections::HashMap;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;
use crate::{Corpus, create_test_corpus};

/// Model 1 as in Brown et al. (1993). `None` is the null word.
fn train_reference_model1(
    source: &Corpus,
    target: &Corpus,
    iteration_count: usize,
) -> HashMap<(Option<WordId>, WordId), f64> {
    let mut table = HashMap::new();
    for _ in 0..iteration_count {
        let mut counts = HashMap::new();
        let mut totals = HashMap::new();
        for (sources, targets) in source.sentences.iter().zip(target.sentences.iter()) {
            let iter_sources = || sources.iter().copied().map(Some).chain([None]);
            for &target in targets {
                let get_probability = |source| *table.get(&(source, target)).unwrap_or(&1.0);
                let sum: f64 = iter_sources().map(get_probability).sum();
                for source in iter_sources() {
                    *counts.entry((source, target)).or_insert(0.0) += get_probability(source) / sum;
                    *totals.entry(source).or_insert(0.0) += get_probability(source) / sum;
                }
            }
        }
        table = counts
            .into_iter()
            .map(|((source, target), count)| ((source, target), count / totals[&source]))
            .collect();
    }
    table
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 60, ..<_>::default() })]

    #[test]
    fn alignment_matches_reference_implementation(pairs in vec(("([a-f] ){0,6}", "([u-z] ){0,6}"), 0..25)) {
        let (sources, targets): (Vec<String>, Vec<String>) = pairs.into_iter().unzip();
        let source = create_test_corpus(&sources);
        let target = create_test_corpus(&targets);
        let model1 = Aligner::train(&source, &target, IbmModel::Model1, 3);
        let model2 = Aligner::train(&source, &target, IbmModel::Model2, 3);
        for ((source_id, target_id), expected) in train_reference_model1(&source, &target, 3) {
            let row = &model1.rows[target_id as usize];
            let actual = source_id.map_or(row.null_probability, |source_id| row.get_probability(source_id));
            prop_assert!((f64::from(actual) - expected).abs() < 1e-4);
        }
        for aligner in [model1, model2] {
            let expected_links = source.sentences.iter().zip(target.sentences.iter()).map(|(source_ids, target_ids)| aligner.align_pair(source_ids, target_ids));
            prop_assert_eq!(aligner.align_corpus(&source, &target), Vec::from_iter(expected_links));
        }
    }
}

#[test]
fn aligns_by_translation_probability_then_by_position() {
    let source = create_test_corpus(&["a", "b", "c", "a b", "b c", "a c", "a b c"].repeat(5));
    let target = create_test_corpus(&["A", "B", "C", "A B", "B C", "A C", "A B C"].repeat(5));
    let aligner = Aligner::train(&source, &target, IbmModel::Model2, 4);
    assert_eq!(aligner.align_pair(&[3, 4, 5], &[5, 4, 3]), [(2, 0), (1, 1), (0, 2)]);
    assert_eq!(aligner.align_pair(&[3, 4, 3, 0], &[3, 4, 3, 0]), [(0, 0), (1, 1), (2, 2), (3, 3)]);
}

#[test]
fn symmetrization_grows_from_intersection() {
    let forward = [(0, 0), (1, 1), (1, 2), (0, 4), (5, 6)];
    let reverse = [(0, 0), (1, 1), (2, 3), (7, 1)];
    assert_eq!(symmetrize_links(&forward, &reverse), [(0, 0), (1, 1), (1, 2), (2, 3), (5, 6)]);
}
