//! Pairs subtitles by time. Cues that were split or merged form one row.

use std::collections::{HashMap, VecDeque};

use editcast_record::{Flag, MessageSyntax};

use super::{ResourcePairing, ResourceRow};
use crate::{FileFinding, file::Cue};

/// The largest constant delay between two files that is detected, in milliseconds.
const MAX_DELAY: i64 = 10_000;
/// The difference in milliseconds within which two delays count as equal.
const DELAY_TOLERANCE: i64 = 100;
/// The number of source cues on each side of a target cue that may give its delay.
const NEIGHBOR_COUNT: usize = 8;
/// The percentage of the shorter cue that two cues must share to be in one row.
const MIN_OVERLAP_PERCENT: i64 = 40;

/// The cues of one row.
#[derive(Default)]
struct CueGroup<'a> {
    sources: Vec<&'a Cue>,
    targets: Vec<&'a Cue>,
}

pub(super) fn pair_cues(sources: &[Cue], targets: &[Cue], pairing: &mut ResourcePairing) {
    let delay = estimate_delay(sources, targets);
    // Equal times come first, so that simultaneous cues stay separate rows.
    let mut targets_by_time = HashMap::<_, VecDeque<&Cue>>::new();
    for cue in targets {
        targets_by_time.entry((cue.start - delay, cue.end - delay)).or_default().push_back(cue);
    }
    let mut groups = Vec::new();
    let mut other_sources = Vec::new();
    for source in sources {
        match targets_by_time.get_mut(&(source.start, source.end)).and_then(VecDeque::pop_front) {
            Some(target) => groups.push(CueGroup { sources: vec![source], targets: vec![target] }),
            None => other_sources.push(source),
        }
    }
    let mut other_targets = Vec::from_iter(targets_by_time.into_values().flatten());
    other_targets.sort_by_key(|cue| (cue.start, cue.line));
    groups.extend(group_overlapping_cues(&other_sources, &other_targets, delay));
    groups.sort_by_key(|group| group.targets.first().map(|cue| cue.line));
    let source_repeat_count =
        groups.iter().filter(|group| group.strip_repeated_source().is_some()).count();
    let is_bilingual = 2 * source_repeat_count > groups.len();
    for group in groups {
        group.push_result(is_bilingual, pairing);
    }
}

/// Returns the delay that many target cues have relative to a nearby source cue of their duration,
/// or else 0.
fn estimate_delay(sources: &[Cue], targets: &[Cue]) -> i64 {
    let mut delays = Vec::new();
    for target in targets {
        let index = sources.partition_point(|source| source.start < target.start);
        let neighbors =
            sources[index.saturating_sub(NEIGHBOR_COUNT)..].iter().take(2 * NEIGHBOR_COUNT);
        for source in neighbors {
            let delay = target.start - source.start;
            let end_delay = target.end - source.end;
            if delay.abs() <= MAX_DELAY && (delay - end_delay).abs() <= 2 * DELAY_TOLERANCE {
                delays.push(delay);
            }
        }
    }
    delays.sort_unstable();
    let count_votes = |delay: i64| {
        delays.partition_point(|&other| other <= delay + DELAY_TOLERANCE)
            - delays.partition_point(|&other| other < delay - DELAY_TOLERANCE)
    };
    let best_delay = delays.iter().copied().max_by_key(|&delay| (count_votes(delay), -delay.abs()));
    // With evenly spaced cues, a shift by one cue has about as many votes as none.
    let min_vote_count = (2 * count_votes(0)).max(sources.len().min(targets.len()) / 3).max(2);
    best_delay.filter(|&delay| count_votes(delay) > min_vote_count).unwrap_or(0)
}

/// Groups two lists that are sorted by start time, in one pass.
fn group_overlapping_cues<'a>(
    sources: &[&'a Cue],
    targets: &[&'a Cue],
    delay: i64,
) -> Vec<CueGroup<'a>> {
    let mut groups = Vec::<CueGroup>::new();
    let mut sources = sources.iter().copied().peekable();
    let mut targets = targets.iter().copied().peekable();
    // The groups of the current source cue and target cue.
    let mut source_group = None;
    let mut target_group = None;
    loop {
        let is_source_next = match (sources.peek(), targets.peek()) {
            (Some(source), Some(target)) => {
                if is_overlapping(source, target, delay) {
                    let index = source_group.or(target_group).unwrap_or(groups.len());
                    groups.resize_with(groups.len().max(index + 1), CueGroup::default);
                    source_group = Some(index);
                    target_group = Some(index);
                }
                source.end <= target.end - delay
            }
            (None, None) => return groups,
            (source, _) => source.is_some(),
        };
        let group = if is_source_next { source_group.take() } else { target_group.take() };
        let index = group.unwrap_or(groups.len());
        groups.resize_with(groups.len().max(index + 1), CueGroup::default);
        if is_source_next {
            groups[index].sources.extend(sources.next());
        } else {
            groups[index].targets.extend(targets.next());
        }
    }
}

fn is_overlapping(source: &Cue, target: &Cue, delay: i64) -> bool {
    let overlap = source.end.min(target.end - delay) - source.start.max(target.start - delay);
    let shorter_duration = (source.end - source.start).min(target.end - target.start);
    overlap > 0 && 100 * overlap >= MIN_OVERLAP_PERCENT * shorter_duration
}

fn list_text_lines<'a>(cues: &[&'a Cue]) -> Vec<&'a str> {
    cues.iter().flat_map(|cue| &cue.text_lines).map(String::as_str).collect()
}

impl CueGroup<'_> {
    /// Returns the translation without the source, if it shows that above or below itself.
    fn strip_repeated_source(&self) -> Option<String> {
        let source = list_text_lines(&self.sources).join(" ");
        let target_lines = list_text_lines(&self.targets);
        let target = target_lines.join(" ");
        let translation = target.strip_suffix(&source).and_then(|text| text.strip_suffix(' '));
        let translation = translation.or_else(|| target.strip_prefix(&source)?.strip_prefix(' '));
        translation.filter(|_| target_lines.len() > 1).map(Into::into)
    }

    fn push_result(&self, is_bilingual: bool, pairing: &mut ResourcePairing) {
        // Line breaks depend on the length of the translation, so they are not compared.
        let source = list_text_lines(&self.sources).join(" ");
        let translation = if is_bilingual { self.strip_repeated_source() } else { None };
        let target = translation.unwrap_or_else(|| list_text_lines(&self.targets).join(" "));
        let id = match &self.sources[..] {
            [first, .., last] => format!("{}-{}", first.id, last.id),
            _ => self.sources.iter().chain(&self.targets).take(1).map(|cue| &*cue.id).collect(),
        };
        let source_line = self.sources.first().map(|cue| cue.line);
        let target_line = self.targets.first().map(|cue| cue.line);
        if let (Some(source_line), Some(target_line)) = (source_line, target_line)
            && !source.is_empty()
            && !target.is_empty()
        {
            pairing.rows.push(ResourceRow {
                key: id.clone(),
                id,
                source,
                target,
                source_line,
                target_line,
                comment: None,
                target_comment: None,
                syntax: Some(MessageSyntax::Plain),
                plural_form: None,
                state: None,
            });
            return;
        }
        let finding = if !target.is_empty() {
            FileFinding::warning(
                Flag::ObsoleteKey,
                &id,
                0,
                format!("cue {id} has no source cue at the same time"),
            )
        } else if source.contains(char::is_alphabetic) {
            // Translations customarily omit descriptions of sounds, and lyrics.
            let is_speech =
                !(source.starts_with(['(', '[', '♪']) && source.ends_with([')', ']', '♪']));
            FileFinding::error(Flag::MissingKey, &id, 0, format!("cue {id} is not translated"))
                .with_error_if(is_speech)
        } else {
            return;
        };
        pairing.findings.push(FileFinding { line: target_line, source_line, ..finding });
    }
}
