//! Generates unlimited distinct segments with realistic lengths, words and edits.

use editcast_record::{Context, Feedback, Segment};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Joins the first half of `first_text`'s words, `term`, and the second half of `second_text`'s
/// words.
fn splice_texts(first_text: &str, term: &str, second_text: &str) -> String {
    let [first_words, second_words] =
        [first_text, second_text].map(|text| Vec::from_iter(text.split(' ')));
    [&first_words[..first_words.len() / 2], &[term], &second_words[second_words.len() / 2..]]
        .concat()
        .join(" ")
}

/// Generates rows that join halves of two `real_rows` around a synthetic term, so that the
/// vocabulary and the n-grams keep growing as in a real archive. About `context_count` context
/// values occur, summed over all fields.
pub fn generate_rows(
    real_rows: &[Feedback],
    context_count: u32,
    seed: u64,
) -> impl Iterator<Item = Feedback> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::repeat_with(move || {
        let [first_row, second_row] =
            [(); 2].map(|()| &real_rows[rng.random_range(0..real_rows.len())]);
        let term = format!("t{}", rng.random_range(0..500_000));
        let splice_field = |get_text: fn(&Feedback) -> Option<&String>| {
            Some(splice_texts(get_text(first_row)?, &term, get_text(second_row)?))
        };
        let mut sample_name = |field: &str, percent: u32| {
            Some(format!("{field}{}", rng.random_range(0..(context_count * percent).div_ceil(100))))
        };
        let context = Context {
            job: sample_name("job", 40),
            domain: sample_name("domain", 1),
            engine: sample_name("engine", 1),
            translator: sample_name("translator", 18),
            document: sample_name("document", 40),
            ..first_row.segment.context.clone()
        };
        let source = splice_field(|row| Some(&row.segment.source)).unwrap_or_default();
        let segment = Segment {
            source,
            mt: splice_field(|row| row.segment.mt.as_ref()),
            context,
            ..Segment::default()
        };
        Feedback {
            segment,
            post_edit: splice_field(|row| row.post_edit.as_ref()),
            ..Feedback::default()
        }
    })
}

/// Generates pairs that concatenate two `real_pairs` and replace one word in seven by a random
/// word, so that most longer n-grams are new, as in a large real corpus.
pub fn generate_pairs(real_pairs: &[[String; 2]], seed: u64) -> impl Iterator<Item = [String; 2]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let words =
        [0, 1].map(|side| Vec::from_iter(real_pairs.iter().flat_map(|pair| pair[side].split(' '))));
    std::iter::repeat_with(move || {
        let sampled_pairs = [(); 2].map(|()| &real_pairs[rng.random_range(0..real_pairs.len())]);
        [0, 1].map(|side| {
            let perturb_word = |word| {
                if rng.random_ratio(1, 7) {
                    words[side][rng.random_range(0..words[side].len())]
                } else {
                    word
                }
            };
            Vec::from_iter(
                sampled_pairs.iter().flat_map(|pair| pair[side].split(' ')).map(perturb_word),
            )
            .join(" ")
        })
    })
}
