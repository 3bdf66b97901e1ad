//! Translation edit rate (TER; Snover et al., 2006), with the same results as tercom's greedy
//! search.
//!
//! Edit operations transform the MT into the post-edit: an insertion adds a word to the MT. tercom
//! swaps the names of insertions and deletions.

mod beam;
mod beam_table;
mod distance_table;
mod incremental_scorer;
mod lower_bound;
#[cfg(test)]
mod naive;
mod reference;
mod scorer;
mod shifts;

use std::ops::AddAssign;

use self::{
    distance_table::DistanceTable,
    incremental_scorer::IncrementalScorer,
    reference::EncodedReference,
    scorer::{ShiftScorer, ShortTextScorer},
};
use crate::{Key, is_unedited};

/// One step of an alignment of the MT with its post-edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditOperation {
    /// An MT word is unchanged.
    Keep,
    /// An MT word is replaced by another word.
    Substitute,
    /// An MT word is removed.
    Delete,
    /// A word is added.
    Insert,
}

/// The edit counts between an MT and its post-edit. Their sum over segments gives corpus-level TER.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EditCounts {
    /// The number of inserted words.
    pub insertions: u64,
    /// The number of deleted words.
    pub deletions: u64,
    /// The number of substituted words.
    pub substitutions: u64,
    /// The number of shifted phrases.
    pub shifts: u64,
    /// The number of words in the post-edit.
    pub post_edit_word_count: u64,
}

impl EditCounts {
    /// Returns the number of edits of all four types.
    pub fn count_total(&self) -> u64 {
        self.insertions + self.deletions + self.substitutions + self.shifts
    }

    /// Returns the edits per post-edit word, capped at 1. Two empty texts give 0.
    pub fn compute_hter(&self) -> f64 {
        (self.count_total() as f64 / self.post_edit_word_count.max(1) as f64).min(1.0)
    }
}

impl AddAssign for EditCounts {
    fn add_assign(&mut self, other: Self) {
        self.insertions += other.insertions;
        self.deletions += other.deletions;
        self.substitutions += other.substitutions;
        self.shifts += other.shifts;
        self.post_edit_word_count += other.post_edit_word_count;
    }
}

/// An alignment without shifts, from which WMT derives its word tags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Alignment(pub Vec<EditOperation>);

impl Alignment {
    /// Marks each kept word whose letter case changed as substituted, as WMT's word tags do.
    pub fn with_case_changes<'a>(
        mut self,
        mut mt: impl Iterator<Item = &'a str>,
        mut post_edit: impl Iterator<Item = &'a str>,
    ) -> Self {
        for step in &mut self.0 {
            let mt_word = (*step != EditOperation::Insert).then(|| mt.next()).flatten();
            let post_edit_word =
                (*step != EditOperation::Delete).then(|| post_edit.next()).flatten();
            if *step == EditOperation::Keep
                && mt_word
                    .zip(post_edit_word)
                    .is_some_and(|(mt_word, post_edit_word)| !is_unedited(mt_word, post_edit_word))
            {
                *step = EditOperation::Substitute;
            }
        }
        self
    }

    /// Yields for each MT word whether it was substituted or deleted.
    pub fn iter_word_tags(&self) -> impl Iterator<Item = bool> {
        self.0
            .iter()
            .filter(|&&step| step != EditOperation::Insert)
            .map(|&step| step != EditOperation::Keep)
    }

    /// Yields for the gap before each MT word, and after the last, whether words were inserted
    /// there.
    pub fn iter_gap_tags(&self) -> impl Iterator<Item = bool> {
        self.0.split(|&step| step != EditOperation::Insert).map(|insertions| !insertions.is_empty())
    }

    /// Returns the number of insertions, deletions and substitutions.
    pub fn compute_distance(&self) -> usize {
        self.0.iter().filter(|&&step| step != EditOperation::Keep).count()
    }
}

/// Aligns `mt` with `post_edit`, without shifts.
pub fn align_words<K: Copy + Eq + Into<Key>>(mt: &[K], post_edit: &[K]) -> Alignment {
    let (reference, words) = EncodedReference::encode(post_edit, mt);
    let mut steps = Vec::new();
    beam::align_within_beam(&reference, &words, &mut DistanceTable::default(), &mut steps);
    Alignment(steps)
}

/// Counts the TER edits from `mt` to `post_edit`, including shifts.
///
/// If the shift search reaches its work limit, as it does on long repetitive texts, the result
/// keeps the shifts found so far. Its total is then a deterministic upper bound of tercom's.
pub fn count_edits<K: Copy + Eq + Into<Key>>(mt: &[K], post_edit: &[K]) -> EditCounts {
    count_edits_and_align(mt, post_edit).0
}

/// Returns the results of [`count_edits`] and [`align_words`], at the cost of the first.
pub fn count_edits_and_align<K: Copy + Eq + Into<Key>>(
    mt: &[K],
    post_edit: &[K],
) -> (EditCounts, Alignment) {
    let (reference, words) = EncodedReference::encode(post_edit, mt);
    match reference.block_count {
        1 => search_shifts(&reference, ShortTextScorer::<1>::new(&reference, words)),
        2 => search_shifts(&reference, ShortTextScorer::<2>::new(&reference, words)),
        _ => search_shifts(&reference, IncrementalScorer::new(&reference, words)),
    }
}

fn search_shifts(
    reference: &EncodedReference,
    scorer: impl ShiftScorer,
) -> (EditCounts, Alignment) {
    let mut search = shifts::ShiftSearch::new(reference, scorer);
    let unshifted_alignment = Alignment(search.steps().to_vec());
    let mut edits =
        EditCounts { post_edit_word_count: reference.words.len() as u64, ..EditCounts::default() };
    while search.apply_best_shift() {
        edits.shifts += 1;
    }
    for step in search.steps() {
        edits.insertions += u64::from(*step == EditOperation::Insert);
        edits.deletions += u64::from(*step == EditOperation::Delete);
        edits.substitutions += u64::from(*step == EditOperation::Substitute);
    }
    (edits, unshifted_alignment)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::combine_keys;

    #[test]
    fn tags_edited_words_and_gaps() {
        let alignment = align_words(&[1u32, 2, 3], &[1, 9, 3, 4]);
        assert_eq!(Vec::from_iter(alignment.iter_word_tags()), [false, true, false]);
        assert_eq!(Vec::from_iter(alignment.iter_gap_tags()), [false, false, false, true]);
    }

    #[test]
    fn tags_case_change_as_substitution() {
        let mt = ["Zu", "Hause"];
        let post_edit = ["nun", "zu", "Hause"];
        let alignment = align_words(&[1u32, 2], &[3, 1, 2])
            .with_case_changes(mt.into_iter(), post_edit.into_iter());
        assert_eq!(
            alignment.0,
            [EditOperation::Insert, EditOperation::Substitute, EditOperation::Keep]
        );
    }

    #[test]
    fn returns_upper_bound_for_long_repetitive_texts() {
        for (vocabulary_size, length) in [(2, 3000), (10, 1500)] {
            let [mt, post_edit] = [1, 2].map(|seed| {
                Vec::from_iter((0..length).map(|i| combine_keys(seed, i * i) % vocabulary_size))
            });
            let (edits, alignment) = count_edits_and_align(&mt, &post_edit);
            assert!(edits.shifts > 0);
            assert!(edits.count_total() <= alignment.compute_distance() as u64);
            assert_eq!(edits.insertions, edits.deletions);
            assert_eq!(count_edits(&mt, &post_edit), edits);
        }
    }

    #[test]
    fn operation_count_grows_linearly_with_paragraph_length() {
        let count_operations = |sentence_count: u64| {
            let post_edit = Vec::from_iter(0..20 * sentence_count);
            let mut mt = post_edit.clone();
            for sentence in mt.chunks_mut(20) {
                sentence[2..9].rotate_left(2);
                sentence[15] = Key::MAX;
            }
            let (reference, words) = EncodedReference::encode(&post_edit, &mt);
            let scorer = IncrementalScorer::new(&reference, words);
            let mut search = shifts::ShiftSearch::new(&reference, scorer);
            let mut shift_count = 0;
            while search.apply_best_shift() {
                shift_count += 1;
            }
            assert_eq!(shift_count, sentence_count);
            search.get_scorer().get_operation_count()
        };
        // A factor of 2 allows for the lower bounds, which prune more in the shorter paragraph.
        assert!(count_operations(150) < 2 * 3 * count_operations(50));
    }

    /// Generates a paragraph, and a copy with a rotation and a replacement in each sentence.
    fn generate_edited_paragraph(
        vocabulary_size: u64,
    ) -> impl Strategy<Value = (Vec<Key>, Vec<Key>)> {
        vec(generate_edited_pair(vocabulary_size, 30), 10..20).prop_map(|sentences| {
            let (mts, post_edits): (Vec<_>, Vec<_>) = sentences.into_iter().unzip();
            (mts.concat(), post_edits.concat())
        })
    }

    /// Generates a text, and a copy in which one range is rotated and another is replaced.
    fn generate_edited_pair(
        vocabulary_size: u64,
        length: usize,
    ) -> impl Strategy<Value = (Vec<Key>, Vec<Key>)> {
        (
            vec(0..vocabulary_size, 1..length),
            vec(0..vocabulary_size, 0..length / 3),
            any::<[u16; 5]>(),
        )
            .prop_map(|(text, inserted_words, positions)| {
                let mut edited_text = text.clone();
                let [first_bound, second_bound, rotation, splice_start, splice_length] =
                    positions.map(|position| position as usize % text.len());
                let rotated_range = first_bound.min(second_bound)..first_bound.max(second_bound);
                let rotation = rotation.min(rotated_range.len());
                edited_text[rotated_range].rotate_left(rotation);
                let splice_end = (splice_start + splice_length / 2).min(text.len());
                edited_text.splice(splice_start..splice_end, inserted_words);
                (text, edited_text)
            })
    }

    fn assert_matches_reference_implementation(mt: &[Key], post_edit: &[Key]) {
        let (edits, alignment) = count_edits_and_align(mt, post_edit);
        assert_eq!(
            (edits.count_total(), edits.shifts),
            naive::count_edits_and_shifts(mt, post_edit)
        );
        assert_eq!(alignment.0, naive::align_by_table(mt, post_edit));
        assert_eq!(alignment, align_words(mt, post_edit));
        let (reference, words) = EncodedReference::encode(post_edit, mt);
        assert_eq!(
            search_shifts(&reference, IncrementalScorer::new(&reference, words)),
            (edits, alignment)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 150, ..<_>::default() })]

        #[test]
        fn short_unrelated_texts_match_reference_implementation(mt in vec(0..5u64, 0..14), post_edit in vec(0..5u64, 0..14)) {
            assert_matches_reference_implementation(&mt, &post_edit);
        }

        #[test]
        fn texts_exceeding_beam_match_reference_implementation((mt, post_edit) in generate_edited_pair(25, 64)) {
            assert_matches_reference_implementation(&mt, &post_edit);
        }

        #[test]
        fn multi_block_texts_match_reference_implementation((mt, post_edit) in generate_edited_pair(150, 150)) {
            assert_matches_reference_implementation(&mt, &post_edit);
        }

        #[test]
        fn changed_beam_table_matches_reference_implementation(
            (mt, post_edit) in generate_edited_pair(20, 300),
            changes in vec((any::<usize>(), 1..60usize), 5),
        ) {
            let (reference, mut words) = EncodedReference::encode(&post_edit, &mt);
            let mut table = beam_table::BeamTable::new(&words, &reference.words);
            let mut steps = Vec::new();
            let mut cost = table.trace_alignment(&words, &mut steps);
            for (position, length) in changes {
                let start = position % words.len();
                let range = start..(start + length).min(words.len());
                words[range.clone()].reverse();
                cost += table.evaluate_change(&words, range.clone()).cost_delta;
                table.apply_change(&words, range);
                prop_assert_eq!(table.trace_alignment(&words, &mut steps), cost);
                prop_assert_eq!(&steps, &naive::align_by_table(&words, &reference.words));
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 6, ..<_>::default() })]

        #[test]
        fn paragraphs_match_reference_implementation((mt, post_edit) in generate_edited_paragraph(200)) {
            assert_matches_reference_implementation(&mt, &post_edit);
        }

        #[test]
        fn digit_tables_match_reference_implementation(mt in vec(0..10u64, 65..90), post_edit in vec(0..10u64, 65..90)) {
            assert_matches_reference_implementation(&mt, &post_edit);
        }
    }
}
