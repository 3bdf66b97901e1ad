//! Runs each test on a model in memory, memory-mapped from its binary file, and parsed from ARPA.

use editcast_text::{Key, combine_keys, compute_key};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;
use crate::{NgramCounts, create_test_corpus};

fn compute_keys(sentence: &str) -> Vec<Key> {
    sentence.split_whitespace().map(compute_key).collect()
}

fn parse_arpa(text: &str) -> Result<LanguageModel, LanguageModelError> {
    let mut reader = ArpaReader::default();
    text.lines().try_for_each(|line| reader.push(line))?;
    reader.finish()
}

fn create_all_storage_forms(model: LanguageModel) -> [LanguageModel; 3] {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut arpa = Vec::new();
    model.write(&mut file).unwrap();
    model.write_arpa(&mut arpa).unwrap();
    [
        LanguageModel::open(file.path()).unwrap(),
        parse_arpa(str::from_utf8(&arpa).unwrap()).unwrap(),
        model,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 80, ..<_>::default() })]

    #[test]
    fn next_word_probabilities_sum_to_one(lines in vec("(([a-d]|<s>) ){0,6}", 0..40), history in "([a-e] ){0,4}", order in 1..6usize) {
        let text = create_test_corpus(&lines);
        for model in create_all_storage_forms(LanguageModel::estimate(&NgramCounts::from_corpus(&text, order, false))) {
            let history = compute_keys(&history);
            let compute_next_probability = |next_words: &[Key]| 10f32.powf(model.score_words(&[&history, next_words].concat()).0[history.len()]);
            let known_probability: f32 = text.vocabulary.keys()[3..].iter().map(|&word| compute_next_probability(&[word])).sum();
            prop_assert!((known_probability + compute_next_probability(&[compute_key("new")]) + compute_next_probability(&[]) - 1.0).abs() < 1e-4);
        }
    }
}

#[test]
fn perplexity_matches_kenlm() {
    let generate_word =
        |seed: u64| format!("w{}", combine_keys(combine_keys(seed, 1), 2) % (2 << (seed % 11)));
    let lines = Vec::from_iter((0..3000).map(|line| {
        Vec::from_iter((0..line % 13).map(|index| generate_word(17 * line + index))).join(" ")
    }));
    for model in create_all_storage_forms(LanguageModel::estimate(&NgramCounts::from_corpus(
        &create_test_corpus(&lines[..2500]),
        3,
        false,
    ))) {
        let mut total = LanguageModelScore::default();
        for line in lines[2500..].iter() {
            total += model.score_sentence(&compute_keys(line));
        }
        // From KenLM's `lmplz -o 3` and `query` on the same lines.
        assert!(
            (total.compute_perplexity() / 124.020_062 - 1.0).abs() < 1e-6,
            "{}",
            total.compute_perplexity()
        );
    }
}

#[test]
fn backward_model_scores_reversed_sentence() {
    let estimate_model = |lines: &[&str], is_backward| {
        LanguageModel::estimate(&NgramCounts::from_corpus(
            &create_test_corpus(lines),
            3,
            is_backward,
        ))
    };
    let expected =
        estimate_model(&["c b a", "d b a"], false).score_sentence(&compute_keys("d c b a"));
    for backward_model in create_all_storage_forms(estimate_model(&["a b c", "a b d"], true)) {
        assert_eq!(backward_model.score_sentence(&compute_keys("a b c d")), expected);
    }
}

const PRUNED_ARPA: &str = "\\data\\\nngram 1=4\nngram 2=1\nngram 3=1\n\n\\1-grams:\n-99 <s> -0.5\n-1 </s>\n-2 a -0.25\n-3 b\n\n\
                      \\2-grams:\n-0.5 <s> a -0.125\n\n\\3-grams:\n-0.75 <s> a b\n\n\\end\\\n";

#[test]
fn pruned_model_backs_off_past_missing_ngrams() {
    for model in create_all_storage_forms(parse_arpa(PRUNED_ARPA).unwrap()) {
        assert_eq!(
            model.score_words(&compute_keys("a b a b x")),
            (vec![-0.5, -0.75, -2.0, -3.25, -100.0, -1.0], 1)
        );
    }
}

#[test]
fn rejects_malformed_and_damaged_files() {
    for (replacement, original) in [
        ("", "\\end\\"),
        ("-0.75 <s> a c", "-0.75 <s> a b"),
        ("NaN b", "-3 b"),
        ("ngram 2=2", "ngram 2=1"),
        ("", "\\data\\"),
    ] {
        assert!(parse_arpa(&PRUNED_ARPA.replace(original, replacement)).is_err(), "{replacement}");
    }
    let mut bytes = Vec::new();
    parse_arpa(PRUNED_ARPA).unwrap().write(&mut bytes).unwrap();
    for index in 16..bytes.len() {
        let mut flipped_bytes = bytes.clone();
        flipped_bytes[index] ^= 4;
        for damaged_bytes in [&flipped_bytes[..], &bytes[..index]] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, damaged_bytes).unwrap();
            assert!(LanguageModel::open(file.path()).is_err(), "byte {index}");
        }
    }
}
