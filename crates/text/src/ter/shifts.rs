//! TER's greedy search for phrase shifts.
//!
//! Each round applies the shift that saves the most edits. Ties go to the longest phrase, then to
//! the first candidate, as in tercom; any other order does not reproduce the published labels.

use std::{cmp::Reverse, ops::Range};

use super::{
    EditOperation,
    reference::{EncodedReference, TerWordId},
    scorer::ShiftScorer,
};

pub(super) const MAX_SHIFT_LENGTH: usize = 10;
pub(super) const MAX_SHIFT_DISTANCE: i32 = 50;
/// The work limit of one search, in evaluated cells and blocks: a few seconds. A post-edit of
/// the maximum length needs less than a tenth of it; only unrelated long texts reach it.
const MAX_OPERATION_COUNT: usize = 1_000_000_000;
/// The work limit for a repetitive text, whose search would often exhaust `MAX_OPERATION_COUNT`.
const MAX_REPETITIVE_OPERATION_COUNT: usize = 100_000_000;
/// A text is repetitive if it has more candidate shifts per MT word than this.
const MAX_CANDIDATES_PER_WORD: usize = 5;
/// The cost of collecting, sorting and looking up one candidate.
const OPERATIONS_PER_CANDIDATE: usize = 30;

/// A shift swaps two adjacent ranges of the MT: `start..middle` and `middle..end`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shift {
    phrase_length: u8,
    start: u16,
    middle: u16,
    end: u16,
}

impl Shift {
    /// Moves `phrase` behind the word at `destination` (-1 for the front) in a text of `length`
    /// words.
    fn new(phrase: Range<usize>, destination: i32, length: usize) -> Self {
        let target = (destination + 1) as usize;
        let (start, middle, end) = if target <= phrase.start {
            (target, phrase.start, phrase.end)
        } else if target > phrase.end {
            (phrase.start, phrase.end, target)
        } else {
            // A target inside the phrase moves the phrase right by the target's offset in it.
            (phrase.start, phrase.end, (phrase.end + target - 1 - phrase.start).min(length))
        };
        Self {
            phrase_length: phrase.len() as u8,
            start: start as u16,
            middle: middle as u16,
            end: end as u16,
        }
    }

    /// Whether both shifts swap the same ranges, regardless of which range is the phrase.
    pub fn has_same_bounds(self, other: Self) -> bool {
        self.get_bounds() == other.get_bounds()
    }

    pub fn get_bounds(self) -> (usize, usize, usize) {
        (self.start.into(), self.middle.into(), self.end.into())
    }

    /// An upper bound of the edits saved: undoing the shift costs a deletion and an insertion per
    /// word of the shorter range.
    pub fn compute_max_gain(self) -> i32 {
        2 * i32::from((self.middle - self.start).min(self.end - self.middle))
    }

    pub fn apply_to(self, words: &mut [TerWordId]) {
        let (start, middle, end) = self.get_bounds();
        words[start..end].rotate_left(middle - start);
    }
}

/// The current alignment of one post-edit word.
#[derive(Clone, Copy)]
struct AlignedPosition {
    /// The position of the MT word that it is aligned with or inserted after.
    mt_position: i32,
    is_error: bool,
}

pub(super) struct ShiftSearch<'a, S> {
    reference: &'a EncodedReference,
    scorer: S,
    steps: Vec<EditOperation>,
    cost: i32,
    anchors: Vec<AlignedPosition>,
    mt_errors: Vec<bool>,
    candidates: Vec<Shift>,
    /// The number of candidates in all rounds so far.
    total_candidate_count: usize,
    max_operation_count: usize,
}

impl<'a, S: ShiftScorer> ShiftSearch<'a, S> {
    pub fn new(reference: &'a EncodedReference, mut scorer: S) -> Self {
        let mut steps = Vec::new();
        let cost = scorer.trace_alignment(&mut steps);
        Self {
            reference,
            scorer,
            steps,
            cost,
            anchors: Vec::new(),
            mt_errors: Vec::new(),
            candidates: Vec::new(),
            total_candidate_count: 0,
            max_operation_count: MAX_OPERATION_COUNT,
        }
    }

    /// The alignment of the MT after the shifts so far.
    pub fn steps(&self) -> &[EditOperation] {
        &self.steps
    }

    #[cfg(test)]
    pub fn get_scorer(&self) -> &S {
        &self.scorer
    }

    /// Applies the best shift if one saves an edit, and returns whether it did.
    ///
    /// The round that reaches the work limit applies its best shift so far, and is the last.
    pub fn apply_best_shift(&mut self) -> bool {
        if self.cost == 0 || self.has_reached_work_limit() {
            return false;
        }
        self.collect_candidates();
        let is_first_round = self.total_candidate_count == 0;
        let word_count = self.scorer.get_words().len();
        if is_first_round && self.candidates.len() > MAX_CANDIDATES_PER_WORD * word_count {
            self.max_operation_count = MAX_REPETITIVE_OPERATION_COUNT;
        }
        let best_shift = self.find_best_shift();
        self.total_candidate_count += self.candidates.len();
        let Some(shift) = best_shift else { return false };
        self.scorer.apply_shift(shift);
        self.cost = self.scorer.trace_alignment(&mut self.steps);
        true
    }

    /// The limit counts operations instead of time, so that results are deterministic.
    fn has_reached_work_limit(&self) -> bool {
        self.scorer.get_operation_count() + OPERATIONS_PER_CANDIDATE * self.total_candidate_count
            > self.max_operation_count
    }

    /// Collects the shifts of an MT phrase with an error to a post-edit position that has the same
    /// phrase and an error.
    fn collect_candidates(&mut self) {
        let Self { reference, scorer, steps, anchors, mt_errors, candidates, .. } = self;
        let words = scorer.get_words();
        candidates.clear();
        anchors.clear();
        anchors.reserve(reference.words.len());
        mt_errors.clear();
        mt_errors.reserve(words.len());
        for &step in steps.iter() {
            let is_error = step != EditOperation::Keep;
            if step != EditOperation::Insert {
                mt_errors.push(is_error);
            }
            if step != EditOperation::Delete {
                anchors.push(AlignedPosition { mt_position: mt_errors.len() as i32 - 1, is_error });
            }
        }
        // The post-edit positions whose anchor is within `MAX_SHIFT_DISTANCE` of `start`. Anchors
        // are in ascending order, so this is a sliding window.
        let mut window = 0..0;
        for (start, &word) in words.iter().enumerate() {
            let get_distance = |index: usize| anchors[index].mt_position - start as i32;
            while window.end < anchors.len() && get_distance(window.end) <= MAX_SHIFT_DISTANCE {
                window.end += 1;
            }
            while window.start < window.end && get_distance(window.start) < -MAX_SHIFT_DISTANCE {
                window.start += 1;
            }
            for reference_start in reference.iter_positions(word, window.clone()) {
                let anchor = anchors[reference_start].mt_position;
                if anchor == start as i32 {
                    continue;
                }
                let mut has_mt_error = false;
                let mut has_reference_error = false;
                let pairs = words[start..]
                    .iter()
                    .zip(&reference.words[reference_start..])
                    .take(MAX_SHIFT_LENGTH);
                for (last_offset, _) in pairs
                    .take_while(|(mt_word, reference_word)| mt_word == reference_word)
                    .enumerate()
                {
                    if anchor == (start + last_offset) as i32 {
                        break;
                    }
                    has_mt_error |= mt_errors[start + last_offset];
                    has_reference_error |= anchors[reference_start + last_offset].is_error;
                    if !(has_mt_error && has_reference_error) {
                        continue;
                    }
                    let mut push_candidate = |destination: i32| {
                        let shift =
                            Shift::new(start..start + last_offset + 1, destination, words.len());
                        if destination != start as i32 && candidates.last() != Some(&shift) {
                            candidates.push(shift);
                        }
                    };
                    match reference_start
                        .checked_sub(1)
                        .map(|previous_index| anchors[previous_index].mt_position)
                    {
                        None => push_candidate(-1),
                        Some(destination) if destination != anchor => push_candidate(destination),
                        Some(_) => {}
                    }
                    for aligned_position in
                        anchors[reference_start..=reference_start + last_offset].iter()
                    {
                        push_candidate(aligned_position.mt_position);
                    }
                }
            }
        }
        candidates.sort_by_key(|shift| Reverse(shift.phrase_length));
    }

    fn find_best_shift(&mut self) -> Option<Shift> {
        let mut best_shift = None;
        let mut best_cost = self.cost;
        for &shift in &self.candidates {
            if self.cost - best_cost > 2 * i32::from(shift.phrase_length)
                || self.has_reached_work_limit()
            {
                break;
            }
            if let Some(cost) = self.scorer.score_shift(shift, best_cost) {
                best_shift = Some(shift);
                best_cost = cost;
            }
        }
        best_shift
    }
}
