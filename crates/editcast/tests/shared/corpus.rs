//! Corpus selection and corpus features on public data.

use std::collections::{HashMap, HashSet};

use editcast_lab::{mlqe, read_pairs};
use editcast_text::{Key, Tokenizer, combine_keys};

use crate::{
    get_shared_path,
    support::{TestDirectory, get_number},
};

fn compute_word_keys(text: &str) -> Vec<Key> {
    Tokenizer::default().tokenize(text).unwrap().keys().into()
}

fn collect_bigrams<'a>(texts: impl Iterator<Item = &'a str>) -> HashSet<Key> {
    texts
        .flat_map(|text| {
            Vec::from_iter(
                compute_word_keys(text).windows(2).map(|pair| combine_keys(pair[0], pair[1])),
            )
        })
        .collect()
}

/// Returns the indices of `pool`, by descending tf-idf cosine similarity of the source to `task`.
fn rank_by_tf_idf(pool: &[[String; 2]], task: &str) -> Vec<usize> {
    let count_words = |text: &str| {
        let mut counts: HashMap<Key, f64> = HashMap::new();
        for word in text.lines().flat_map(compute_word_keys) {
            *counts.entry(word).or_default() += 1.0;
        }
        counts
    };
    let sentence_word_counts = Vec::from_iter(pool.iter().map(|[source, _]| count_words(source)));
    let task_word_counts = count_words(task);
    let mut document_frequencies: HashMap<Key, f64> = HashMap::new();
    for &word in sentence_word_counts.iter().flat_map(HashMap::keys) {
        *document_frequencies.entry(word).or_default() += 1.0;
    }
    let compute_cosine = |counts: &HashMap<Key, f64>| {
        let mut dot_product = 0.0;
        let mut squared_norm = 1e-9;
        for (word, sentence_count) in counts {
            let task_count = task_word_counts.get(word).unwrap_or(&0.0);
            let squared_idf = (pool.len() as f64 / document_frequencies[word]).ln().powi(2);
            dot_product += sentence_count * task_count * squared_idf;
            squared_norm += sentence_count * sentence_count * squared_idf;
        }
        (dot_product / f64::sqrt(squared_norm) * 1e6) as i64
    };
    let mut order = Vec::from_iter(0..pool.len());
    order.sort_by_cached_key(|&index| -compute_cosine(&sentence_word_counts[index]));
    order
}

#[test]
fn feature_decay_covers_more_than_random_or_tf_idf_selection() {
    let directory = TestDirectory::with_shared_files(&["data/corpora/en-de.tsv.gz"]);
    let pool = read_pairs(&get_shared_path("data/corpora/en-de.tsv.gz")).unwrap();
    let entries = mlqe::read_split(&get_shared_path("data/mlqe-pe"), "en-de", "dev").unwrap();
    let task = String::from_iter(entries.iter().map(|entry| format!("{}\n", entry.raw_source)));
    directory.write_file("task", &task);
    let reference_bigrams = collect_bigrams(
        entries.iter().map(|entry| entry.tokenized_feedback.post_edit.as_deref().unwrap()),
    );
    let compute_coverage = |targets: Vec<&str>| {
        collect_bigrams(targets.into_iter()).intersection(&reference_bigrams).count() as f64
            / reference_bigrams.len() as f64
    };

    let mut random_order = Vec::from_iter(0..pool.len());
    random_order.sort_by_key(|&index| combine_keys(1, index as Key));
    let baseline_coverages = [random_order, rank_by_tf_idf(&pool, &task)].map(|order| {
        let mut word_count = 0;
        let selected_indices = order.into_iter().take_while(|&index| {
            word_count += compute_word_keys(&pool[index][0]).len();
            word_count <= 100_000
        });
        compute_coverage(selected_indices.map(|index| pool[index][1].as_str()).collect())
    });
    for shard_count in [1, 4] {
        let selected_pairs = directory.run_command(&format!(
            "corpus select en-de.tsv.gz --task task --words 100000 --parts {shard_count}"
        ));
        let actual_coverage = compute_coverage(
            selected_pairs.lines().map(|line| line.split_once('\t').unwrap().1).collect(),
        );
        println!(
            "{shard_count} parts: {actual_coverage:.3}; random and tf-idf: {baseline_coverages:.3?}"
        );
        assert!(
            baseline_coverages.iter().all(|&baseline_coverage| actual_coverage > baseline_coverage)
        );
    }
}

#[test]
fn pamtl_learns_from_raw_text_with_quest17_features() {
    let directory = TestDirectory::with_shared_files(&[
        "data/corpora/en-de.tsv.gz",
        "data/streams/wmt-ape-it-en-de.jsonl.gz",
    ]);
    let metrics = directory.run_jsonl(
        "replay wmt-ape-it-en-de.jsonl.gz --learner pamtl-vn --set quest17 --corpus en-de.tsv.gz",
    );
    assert!(get_number(&metrics[0], "pearson") > 0.1, "{}", metrics[0]);
}
