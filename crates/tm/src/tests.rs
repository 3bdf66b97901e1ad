use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::{MemoryBuilder, ScopeSet, distance::compute_bounded_distance, normalization::WordHash};

fn find_percent(unit: &str, query: &str) -> Option<u8> {
    let mut builder = MemoryBuilder::default();
    builder.add_unit(unit, &[], ScopeSet::MAX);
    builder.build().unwrap().find_best_match(query, None, ScopeSet::MAX, 50)
}

/// The textbook Levenshtein distance, with a full table.
fn compute_reference_distance(left: &[WordHash], right: &[WordHash]) -> usize {
    let mut table = vec![vec![0; right.len() + 1]; left.len() + 1];
    for i in 0..=left.len() {
        for j in 0..=right.len() {
            table[i][j] = if i == 0 || j == 0 {
                i + j
            } else {
                let substitution_cost = usize::from(left[i - 1] != right[j - 1]);
                (table[i - 1][j - 1] + substitution_cost)
                    .min(table[i - 1][j] + 1)
                    .min(table[i][j - 1] + 1)
            };
        }
    }
    table[left.len()][right.len()]
}

fn compute_reference_percent(unit: &[WordHash], query: &[WordHash]) -> u8 {
    let max_length = unit.len().max(query.len());
    (100 * (max_length - compute_reference_distance(unit, query)) / max_length) as u8
}

fn format_sentence(words: &[WordHash]) -> String {
    Vec::from_iter(words.iter().map(|word| format!("w{word}"))).join(" ")
}

/// A query, and units with a scope each. Units are edits of the query, so that all rates occur.
fn generate_search() -> impl Strategy<Value = (Vec<WordHash>, Vec<(Vec<WordHash>, ScopeSet)>)> {
    prop_oneof![Just(2u32), Just(6), Just(300)].prop_flat_map(|vocabulary_size| {
        let edits = vec((0..3, any::<usize>(), 0..vocabulary_size), 1..14);
        let unit = (edits, 1..4u128);
        let units = prop_oneof![20 => vec(unit.clone(), 0..12), 1 => vec(unit, 150)];
        (vec(0..vocabulary_size, 1..24), units).prop_map(|(query, units)| {
            let apply_edits = |(edits, scopes): (Vec<(i32, usize, WordHash)>, ScopeSet)| {
                let mut words = query.clone();
                for (operation, position, word) in edits {
                    let index = position % (words.len() + 1);
                    match operation {
                        0 if index < words.len() => words[index] = word,
                        1 if index < words.len() => drop(words.remove(index)),
                        _ => words.insert(index, word),
                    }
                }
                (words, scopes)
            };
            let units = units.into_iter().map(apply_edits).collect();
            (query, units)
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..<_>::default() })]

    #[test]
    fn bounded_distance_matches_reference(
        left in vec(0..3u32, 0..12),
        right in vec(0..3u32, 0..12),
        max_distance in 0..10usize,
    ) {
        let expected = Some(compute_reference_distance(&left, &right)).filter(|&distance| distance <= max_distance);
        prop_assert_eq!(compute_bounded_distance(&left, &right, max_distance, &mut Vec::new()), expected);
    }

    #[test]
    fn search_matches_brute_force(
        (query, units) in generate_search(),
        min_percent in prop_oneof![Just(50u8), Just(75), 1..=100u8],
    ) {
        let mut builder = MemoryBuilder::default();
        for (words, scopes) in &units {
            builder.add_unit(&format_sentence(words), &[], *scopes);
        }
        let memory = builder.build().unwrap();
        for scope in [1, 2] {
            let units_in_scope = units.iter().filter(|(_, scopes)| scopes & scope != 0);
            let percents = units_in_scope.map(|(words, _)| compute_reference_percent(words, &query));
            let expected = percents.max().filter(|&percent| percent >= min_percent);
            prop_assert_eq!(memory.find_best_match(&format_sentence(&query), None, scope, min_percent), expected);
        }
    }
}

#[test]
fn exact_match_ignores_tag_names_and_normalization() {
    let unit = "Press <bpt id=\"1\"/>Café<ept id=\"1\"/>.<ph id=\"2\"/>";
    assert_eq!(find_percent(unit, " Press <g id=\"7\">Cafe\u{301}</g>.<x id=\"8\"/>"), Some(100));
    assert_eq!(find_percent(unit, "Press {1>Café<1}.{2}"), Some(100));
}

#[test]
fn same_words_in_another_form_match_at_99() {
    for query in [
        "tighten 4 screws for %s.",
        "Tighten 4 screws for %s!",
        "Tighten  4 screws for %s.",
        "Tighten 12.5 screws for %s.",
        "Tighten 4 screws for %d.",
        "Tighten <b>4</b> screws for %s.",
    ] {
        assert_eq!(find_percent("Tighten 4 screws for %s.", query), Some(99), "{query}");
    }
}

#[test]
fn chinese_and_japanese_are_compared_by_character() {
    assert_eq!(find_percent("请打开打印机的盖子。", "请打开扫描机的盖子。"), Some(77));
    assert_eq!(find_percent("USBケーブルを抜く", "LANケーブルを抜く"), Some(87));
}

#[test]
fn text_without_words_or_over_limit_matches_only_exactly() {
    assert_eq!(find_percent("***", "***"), Some(100));
    assert_eq!(find_percent("***", "---"), None);
    let long_text = "word ".repeat(editcast_text::MAX_WORDS + 1);
    assert_eq!(find_percent(&long_text, &long_text), Some(100));
    assert_eq!(find_percent(&long_text, &format!("{long_text} more")), None);
}

#[test]
fn context_match_needs_same_previous_source_in_same_scope() {
    let mut builder = MemoryBuilder::default();
    builder.add_unit("Close it.", &["<seg>Open lid 1.</seg>".into()], 1);
    builder.add_unit("Close it.", &[String::new()], 2);
    let memory = builder.build().unwrap();
    for (previous_source, scope, expected) in [
        (Some("Open lid 1."), 1, Some(101)),
        (Some("Open lid 2."), 1, Some(100)),
        (None, 1, Some(100)),
        (Some("Open lid 1."), 2, Some(100)),
        (None, 2, Some(101)),
        (None, 4, None),
    ] {
        let actual = memory.find_best_match("Close it.", previous_source, scope, 75);
        assert_eq!(actual, expected, "{previous_source:?} in scope {scope}");
    }
}
