//! The order in which a workspace learns its current post-edits.
//!
//! The online learners track drift, so they interpret any run of similar labels as a level shift.
//! Rows are therefore split into chronological periods, and each period is shuffled by a hash of
//! the rows. Neither file order nor the time within a job is used, since translators often confirm
//! unedited segments last.

use std::iter;

use editcast_record::Arrival;
use editcast_text::{Key, combine_keys};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::index::LogIndexEntry;

/// Consecutive undated rows form periods of this size, and the last period has up to twice as many.
/// The size bounds the replay after a new row, and exceeds the half-life of the shared regression.
const UNDATED_PERIOD_ROWS: usize = 10_000;
/// The rows of one job or document that are confirmed within this many days share a period.
const MAX_GROUP_SPAN_DAYS: i64 = 31;
/// Merging a group's deliveries replays all rows between them. They are therefore merged only
/// across this many rows, or across [`MAX_SPANNED_ROWS_RATIO`] times the size of the later
/// delivery.
const MAX_SPANNED_ROWS: usize = 50_000;
const MAX_SPANNED_ROWS_RATIO: usize = 10;
const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

pub(super) struct LearningOrder {
    pub event_numbers: Vec<u64>,
    /// The index in `event_numbers` where each period starts, ascending.
    pub period_starts: Vec<usize>,
}

#[derive(Clone, Copy)]
struct OrderedRow {
    event_number: u64,
    shuffle_key: Key,
    content_key: Key,
    stratum_key: u32,
    group_key: Key,
    has_job: bool,
    /// The confirmation day, and after [`assign_group_times`] the day of the row's period.
    day: Option<i32>,
    arrival: Arrival,
}

fn rehash_key(key: Key, seed: u64) -> Key {
    xxh3_64_with_seed(&key.to_le_bytes(), seed)
}

impl OrderedRow {
    /// Returns the row's group: its job or document or, without either, the file that it arrived
    /// in.
    fn get_group(&self) -> (Key, Arrival) {
        (self.group_key, if self.group_key == 0 { self.arrival } else { Arrival::default() })
    }

    /// Returns the start of a dated row's day, or else the row's arrival, in Unix microseconds.
    fn get_time(&self) -> i64 {
        self.day.map_or(self.arrival.microsecond, |day| i64::from(day) * MICROSECONDS_PER_DAY)
    }
}

/// Splits `rows`, which are sorted by time, into the spans whose deliveries are merged.
/// `all_times` has the time of every row of the workspace, ascending.
fn split_spans<'a>(
    mut rows: &'a mut [OrderedRow],
    all_times: &[i64],
    max_duration: i64,
) -> Vec<&'a mut [OrderedRow]> {
    let mut spans = Vec::new();
    while let Some(start_time) = rows.first().map(OrderedRow::get_time) {
        let start_index = all_times.partition_point(|&time| time < start_time);
        let is_merged = |delivery: &&[OrderedRow]| {
            let end_time = delivery[0].get_time();
            let spanned_count = all_times.partition_point(|&time| time <= end_time) - start_index;
            end_time == start_time
                || end_time - start_time < max_duration
                    && spanned_count
                        <= MAX_SPANNED_ROWS.max(MAX_SPANNED_ROWS_RATIO * delivery.len())
        };
        let span_length = rows
            .chunk_by(|a, b| a.get_time() == b.get_time())
            .take_while(is_merged)
            .map(<[_]>::len)
            .sum();
        let (span, remaining_rows) = rows.split_at_mut(span_length);
        spans.push(span);
        rows = remaining_rows;
    }
    spans
}

/// Assigns the rows of one group the day of their period or, if none is dated, the first arrival of
/// their job. `rows` is sorted by time, with the undated rows first.
fn assign_group_times(rows: &mut [OrderedRow], all_times: &[i64]) {
    let has_group_name = rows[0].group_key != 0;
    let has_job = rows[0].has_job;
    let (undated_rows, dated_rows) =
        rows.split_at_mut(rows.partition_point(|row| row.day.is_none()));
    if dated_rows.is_empty() {
        if has_job {
            for span in split_spans(undated_rows, all_times, i64::MAX) {
                let first_arrival = span[0].arrival;
                for row in span {
                    row.arrival = first_arrival;
                }
            }
        }
        return;
    }
    if has_group_name {
        for span in split_spans(dated_rows, all_times, MAX_GROUP_SPAN_DAYS * MICROSECONDS_PER_DAY) {
            let last_day = span[span.len() - 1].day;
            for row in span {
                row.day = last_day;
            }
        }
    }
    // Hot-deck imputation: often only the edited rows are dated, so the others must be spread among them.
    if !undated_rows.is_empty() {
        dated_rows.sort_unstable_by_key(|row| row.shuffle_key);
        for row in undated_rows {
            let donor_index =
                dated_rows.partition_point(|donor| donor.shuffle_key < row.shuffle_key);
            row.day = dated_rows[donor_index % dated_rows.len()].day;
        }
    }
}

impl LearningOrder {
    pub fn new(entries: &[LogIndexEntry]) -> Self {
        let mut rows =
            Vec::from_iter(entries.iter().filter(|entry| entry.is_current()).map(|entry| {
                OrderedRow {
                    event_number: entry.event_number,
                    shuffle_key: entry.text_key,
                    content_key: entry.content_key,
                    stratum_key: entry.stratum_key,
                    group_key: entry.group_key,
                    has_job: entry.has_job(),
                    day: entry.confirmed_day(),
                    arrival: entry.get_arrival(),
                }
            }));
        // Rows with the same text get different keys, or they would be learned in one run.
        rows.par_sort_unstable_by_key(|row| {
            (row.shuffle_key, row.content_key, row.day, row.event_number)
        });
        for equal_rows in rows.chunk_by_mut(|a, b| a.shuffle_key == b.shuffle_key) {
            for (repeat_index, row) in (0..).zip(equal_rows) {
                row.shuffle_key = rehash_key(row.shuffle_key, repeat_index);
            }
        }
        let mut all_times = Vec::from_iter(rows.iter().map(OrderedRow::get_time));
        all_times.par_sort_unstable();
        rows.par_sort_unstable_by_key(|row| (row.get_group(), row.day, row.arrival));
        for group in rows.chunk_by_mut(|a, b| a.get_group() == b.get_group()) {
            assign_group_times(group, &all_times);
        }
        rows.par_sort_unstable_by_key(|row| (row.get_time(), row.shuffle_key));

        let mut order =
            Self { event_numbers: Vec::with_capacity(rows.len()), period_starts: Vec::new() };
        for mut run in rows.chunk_by_mut(|a, b| a.day == b.day) {
            while run[0].day.is_none() && run.len() >= 2 * UNDATED_PERIOD_ROWS {
                let (period, remaining_rows) = run.split_at_mut(UNDATED_PERIOD_ROWS);
                order.push_period(period);
                run = remaining_rows;
            }
            order.push_period(run);
        }
        order
    }

    /// Shuffles `rows` and appends them as one period. The shuffle is stratified: each stratum is
    /// spread evenly over the period. After a uniform shuffle, the learners' final intercept would
    /// depend on which labels happen to come last.
    fn push_period(&mut self, rows: &mut [OrderedRow]) {
        // Hash again, since the first hash determined which rows of a large file are in this
        // period.
        rows.sort_by_cached_key(|row| (row.stratum_key, rehash_key(row.shuffle_key, 0)));
        for stratum in rows.chunk_by_mut(|a, b| a.stratum_key == b.stratum_key) {
            let spacing = u64::MAX / stratum.len() as u64;
            for (rank, row) in (0..).zip(stratum) {
                row.shuffle_key = rank * spacing
                    + ((u128::from(rehash_key(row.shuffle_key, 1)) * u128::from(spacing))
                        >> u64::BITS) as u64;
            }
        }
        rows.sort_by_key(|row| row.shuffle_key);
        self.period_starts.push(self.event_numbers.len());
        self.event_numbers.extend(rows.iter().map(|row| row.event_number));
    }

    /// Computes a hash of each prefix of `event_numbers`, from the empty one to the full one.
    pub fn compute_prefix_hashes(&self) -> Vec<u64> {
        let hashes = self.event_numbers.iter().scan(0, |hash, &number| {
            *hash = combine_keys(*hash, number);
            Some(*hash)
        });
        iter::once(0).chain(hashes).collect()
    }
}

#[cfg(test)]
mod tests {
    use editcast_record::Feedback;

    use super::*;

    /// A row with a distinct `id`, which arrived `arrival_day` days after the start of 2027.
    fn create_row(
        id: usize,
        job: Option<&str>,
        confirmed_at: Option<&str>,
        arrival_day: i64,
    ) -> Feedback {
        let mut feedback = Feedback::default();
        feedback.segment.id = Some(id.to_string());
        feedback.segment.mt = Some(id.to_string());
        feedback.segment.context.job = job.map(Into::into);
        feedback.labels.insert("hter".into(), 0.5);
        feedback.confirmed_at = confirmed_at.map(|day| format!("{day}T12:00Z").parse().unwrap());
        let microsecond = (20_819 + arrival_day) * MICROSECONDS_PER_DAY;
        feedback.arrival = Some(Arrival { microsecond, file_index: 0 });
        feedback
    }

    #[derive(Debug, PartialEq)]
    struct IdOrder {
        ids: Vec<usize>,
        period_starts: Vec<usize>,
    }

    /// The ids of `rows` in learning order, and the period starts.
    fn compute_id_order(rows: &[Feedback]) -> IdOrder {
        let entries = Vec::from_iter(
            (0..).zip(rows).map(|(number, row)| LogIndexEntry::new(number, Some(row))),
        );
        let order = LearningOrder::new(&entries);
        let get_id = |&number: &u64| {
            rows[number as usize].segment.id.as_ref().unwrap().parse::<usize>().unwrap()
        };
        IdOrder {
            ids: order.event_numbers.iter().map(get_id).collect(),
            period_starts: order.period_starts,
        }
    }

    #[test]
    fn undated_rows_have_same_order_in_any_deliveries() {
        let one_delivery = Vec::from_iter((0..500).map(|id| create_row(id, None, None, 0)));
        let many_deliveries =
            Vec::from_iter((0..500).rev().map(|id| create_row(id, None, None, id as i64 % 7)));
        assert_eq!(compute_id_order(&one_delivery), compute_id_order(&many_deliveries));
    }

    #[test]
    fn dated_archive_precedes_recent_rows_that_arrived_first() {
        let recent_rows = (100..200).map(|id| create_row(id, None, None, 0));
        let archived_rows = (0..100).map(|id| create_row(id, None, Some("2019-05-01"), 1));
        let IdOrder { ids, period_starts } =
            compute_id_order(&Vec::from_iter(recent_rows.chain(archived_rows)));
        assert_eq!(period_starts, [0, 100]);
        assert!(ids[..100].iter().all(|&id| id < 100));
    }

    #[test]
    fn job_is_one_period_across_days_and_undated_rows() {
        let days = [Some("2026-03-02"), Some("2026-03-20"), None];
        let rows =
            Vec::from_iter((0..90).map(|id| create_row(id, Some("a"), days[id % 3], id as i64)));
        assert_eq!(compute_id_order(&rows).period_starts, [0]);
    }

    #[test]
    fn long_running_job_is_split_by_month() {
        let days = [Some("2026-03-02"), Some("2026-03-20"), Some("2026-06-01")];
        let rows = Vec::from_iter((0..90).map(|id| create_row(id, Some("a"), days[id % 3], 0)));
        assert_eq!(compute_id_order(&rows).period_starts, [0, 60]);
    }

    #[test]
    fn new_undated_rows_change_only_last_period_and_mix_with_older_rows() {
        let mut rows = Vec::from_iter((0..35_000).map(|id| create_row(id, None, None, 0)));
        let ids_before = compute_id_order(&rows).ids;
        rows.extend((35_000..36_000).map(|id| create_row(id, None, None, 1)));
        let IdOrder { ids: ids_after, period_starts } = compute_id_order(&rows);
        assert_eq!(period_starts, [0, 10_000, 20_000]);
        assert_eq!(ids_before[..20_000], ids_after[..20_000]);
        let new_row_count = ids_after[34_400..].iter().filter(|&&id| id >= 35_000).count();
        assert!((60..140).contains(&new_row_count), "{new_row_count}");
    }

    #[test]
    fn large_job_is_mixed_across_deliveries_but_small_addition_stays_last() {
        let mut rows = Vec::from_iter(
            (0..60_000).map(|id| create_row(id, Some("a"), None, i64::from(id >= 50_000))),
        );
        let ids_before = compute_id_order(&rows).ids;
        let late_row_count = ids_before[54_000..].iter().filter(|&&id| id >= 50_000).count();
        assert!((850..1_150).contains(&late_row_count), "{late_row_count}");
        rows.push(create_row(60_000, Some("a"), None, 2));
        assert_eq!(compute_id_order(&rows).ids[..50_000], ids_before[..50_000]);
    }

    #[test]
    fn unedited_rows_are_spread_evenly() {
        let mut rows = Vec::from_iter((0..1_000).map(|id| create_row(id, None, None, 0)));
        for row in &mut rows[..200] {
            row.labels.insert("hter".into(), 0.0);
        }
        for window in compute_id_order(&rows).ids.chunks(50) {
            assert!((9..=11).contains(&window.iter().filter(|&&id| id < 200).count()));
        }
    }

    #[test]
    fn equal_rows_are_not_adjacent() {
        let rows = Vec::from_iter((0..400).map(|id| create_row(id.max(200), None, None, 0)));
        let ids = compute_id_order(&rows).ids;
        let longest_run = ids.chunk_by(|a, b| a == b).map(<[usize]>::len).max().unwrap();
        assert!(longest_run < 20, "{longest_run}");
    }
}
