//! Distinguishes Simplified Chinese, Traditional Chinese and Japanese by their characters.

use std::sync::LazyLock;

use editcast_record::{Finding, Flag};
use encoding_rs::Encoding;
use icu_properties::props::Script;

use crate::prose::{ProsePair, Word, compute_words_span, quote_excerpt};

const FIRST_IDEOGRAPH: usize = 0x4e00;
const IDEOGRAPH_COUNT: usize = 0x5200;
const SIMPLIFIED: u8 = 1;
const TRADITIONAL: u8 = 2;
const JAPANESE: u8 = 4;
/// Variants that Big5 lacks, and that are nevertheless common in Traditional Chinese.
const TRADITIONAL_VARIANTS: &str = "着群裏啓綫峰床麽粮恒";
/// Chinese function words that JIS X 0208 encodes, and that Japanese does not use as such.
const CHINESE_FUNCTION_WORDS: &str = "這們嗎沒將與於從會對麼點擊";
/// Japanese of this many ideographs without any kana is very rare.
const MIN_IDEOGRAPHS_WITHOUT_KANA: usize = 20;
const MIN_KANA_COUNT: usize = 3;
const MAX_QUOTED_CHARS: usize = 8;

/// For each ideograph, the national character sets that contain it.
static CHARACTER_SETS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut character_sets = vec![0; IDEOGRAPH_COUNT];
    let mut add_characters = |text: &str, set_bit: u8| {
        for index in
            text.chars().filter_map(|ideograph| (ideograph as usize).checked_sub(FIRST_IDEOGRAPH))
        {
            if let Some(sets) = character_sets.get_mut(index) {
                *sets |= set_bit;
            }
        }
    };
    // The ideograph rows of GB 2312, Big5 and JIS X 0208, without later extensions.
    add_characters(&decode_rows(encoding_rs::GBK, 0xb0..=0xf7, 0xa1), SIMPLIFIED);
    add_characters(&decode_rows(encoding_rs::BIG5, 0xa4..=0xc5, 0x40), TRADITIONAL);
    add_characters(&decode_rows(encoding_rs::BIG5, 0xc9..=0xf9, 0x40), TRADITIONAL);
    add_characters(TRADITIONAL_VARIANTS, TRADITIONAL);
    add_characters(&decode_rows(encoding_rs::EUC_JP, 0xb0..=0xf4, 0xa1), JAPANESE);
    character_sets
});

/// Decodes every two-byte sequence that starts with one of `lead_bytes`.
fn decode_rows(
    encoding: &'static Encoding,
    lead_bytes: impl Iterator<Item = u8>,
    min_trail_byte: u8,
) -> String {
    let sequences =
        lead_bytes.flat_map(|lead| (min_trail_byte..=0xfe).map(move |trail| [lead, trail]));
    encoding.decode_without_bom_handling(&Vec::from_iter(sequences.flatten())).0.into_owned()
}

fn get_character_sets(word: &Word) -> u8 {
    let index =
        word.text.chars().next().and_then(|first| (first as usize).checked_sub(FIRST_IDEOGRAPH));
    index.and_then(|index| CHARACTER_SETS.get(index).copied()).unwrap_or(0)
}

fn is_kana(word: &Word) -> bool {
    matches!(word.script, Script::Hiragana | Script::Katakana)
}

fn create_finding<'a>(
    pair: &ProsePair,
    language_name: &str,
    evidence: impl Iterator<Item = &'a Word<'a>>,
) -> Option<Finding> {
    let characters = String::from_iter(evidence.take(MAX_QUOTED_CHARS).map(|word| word.text));
    let target = pair.mt.language?;
    let message = format!(
        "the translation is in {language_name}, not {target}: {}",
        quote_excerpt(&characters)
    );
    Some(
        Finding::error(Flag::WrongLanguage, message)
            .with_mt_span(compute_words_span(&pair.mt.words)),
    )
}

/// `target_script` is `SimplifiedHan` or `TraditionalHan`.
pub(super) fn check_chinese(pair: &ProsePair, target_script: Script) -> Option<Finding> {
    let words = &pair.mt.words;
    let kana = words.iter().filter(|word| is_kana(word) && !word.is_copied);
    if kana.clone().count() >= MIN_KANA_COUNT.max(words.len() / 4) {
        return create_finding(pair, "Japanese", kana);
    }
    let (expected_set, other_set, other_name) = match target_script {
        Script::SimplifiedHan => (SIMPLIFIED, TRADITIONAL, "Traditional Chinese"),
        _ => (TRADITIONAL, SIMPLIFIED, "Simplified Chinese"),
    };
    let iter_exclusive_to = |set_bit: u8| {
        words.iter().filter(move |word| get_character_sets(word) & !JAPANESE == set_bit)
    };
    // In Japanese or Chinese sources, names keep their characters.
    let is_same_language = pair.source.get_language_subtag() == pair.mt.get_language_subtag();
    let evidence = iter_exclusive_to(other_set).filter(|word| is_same_language || !word.is_copied);
    let min_count = iter_exclusive_to(expected_set).count().max(words.len() / 12) + 1;
    if evidence.clone().count() < min_count {
        return None;
    }
    create_finding(pair, other_name, evidence)
}

pub(super) fn check_japanese(pair: &ProsePair) -> Option<Finding> {
    if pair.mt.words.iter().any(is_kana) {
        return None;
    }
    let ideographs = pair.mt.words.iter().filter(|word| word.script == Script::Han);
    let chinese_ideographs = ideographs.clone().filter(|word| {
        let sets = get_character_sets(word);
        sets != 0 && sets & JAPANESE == 0
            || sets & SIMPLIFIED == 0 && CHINESE_FUNCTION_WORDS.contains(word.text)
    });
    if chinese_ideographs.clone().next().is_some() {
        return create_finding(pair, "Chinese", chinese_ideographs);
    }
    if ideographs.clone().count() < MIN_IDEOGRAPHS_WITHOUT_KANA {
        return None;
    }
    create_finding(pair, "Chinese", ideographs)
}
