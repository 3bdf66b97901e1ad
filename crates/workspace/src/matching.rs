//! Matches a file's rows without an `id` with the stored post-edits of the same source and MT.
//!
//! Such a file either corrects the stored post-edits or is an independent delivery of the same job.
//! A corrected file still agrees with most stored post-edits, and a list of corrections overlaps
//! with few of them. A file that overlaps with most of a stored delivery and conflicts with it is
//! neither, so its rows are added as new occurrences.

use std::collections::{BTreeMap, HashMap};

use editcast_record::{Arrival, Feedback};
use editcast_text::{Key, combine_keys, compute_key};

/// A file with fewer conflicts is always treated as corrections.
const MIN_DELIVERY_CONFLICTS: usize = 10;

/// Hashes of the post-edit and labels of a row or stored version.
#[derive(Clone, Copy)]
pub(super) struct OutcomeDigest {
    /// Equal for rows that can conflict: those with a post-edit, or those with the same label
    /// names.
    kind_key: Key,
    /// The hash of the post-edit or, without one, of the labels.
    edit_key: Key,
    /// The hash of both the post-edit and the labels.
    full_key: Key,
    /// Independent translators agree on unedited segments, so those are not counted as agreements.
    is_unedited: bool,
}

/// A stored post-edit that a row may be matched with.
pub(super) struct StoredVersion {
    pub occurrence: u32,
    pub arrival: Arrival,
    /// `None` if the version is retracted or damaged.
    pub digest: Option<OutcomeDigest>,
}

/// The rows of a file, and the stored versions, that share a context, a source and an MT.
pub(super) struct SegmentGroup {
    pub rows: Vec<OutcomeDigest>,
    pub versions: Vec<StoredVersion>,
}

impl OutcomeDigest {
    pub fn new(feedback: &Feedback) -> Self {
        let post_edit_key = feedback.post_edit.as_deref().map(compute_key);
        let names_key = feedback.labels.keys().map(|name| compute_key(name)).fold(1, combine_keys);
        let labels_key =
            feedback.labels.values().map(|label| label.to_bits()).fold(names_key, combine_keys);
        Self {
            kind_key: if post_edit_key.is_some() { 0 } else { names_key },
            edit_key: post_edit_key.unwrap_or(labels_key),
            full_key: combine_keys(post_edit_key.unwrap_or(0), labels_key),
            is_unedited: post_edit_key.is_some() && feedback.post_edit == feedback.segment.mt,
        }
    }
}

impl SegmentGroup {
    /// Returns the index of an equal version for each row. No version is matched twice.
    fn match_equal_versions(&self) -> Vec<Option<usize>> {
        let mut matches = vec![None; self.rows.len()];
        let mut is_used = vec![false; self.versions.len()];
        for get_key in
            [|digest: &OutcomeDigest| digest.full_key, |digest: &OutcomeDigest| digest.edit_key]
        {
            let mut unused_indices = HashMap::<Key, Vec<usize>>::new();
            for (index, version) in self.versions.iter().enumerate().rev() {
                if !is_used[index]
                    && let Some(digest) = &version.digest
                {
                    unused_indices.entry(get_key(digest)).or_default().push(index);
                }
            }
            for (row, version_index) in self
                .rows
                .iter()
                .zip(&mut matches)
                .filter(|(_, version_index)| version_index.is_none())
            {
                *version_index = unused_indices.get_mut(&get_key(row)).and_then(Vec::pop);
                if let Some(index) = *version_index {
                    is_used[index] = true;
                }
            }
        }
        matches
    }

    /// Lists the versions whose index is not in `matches`.
    fn list_unused_versions(&self, matches: &[Option<usize>]) -> Vec<&StoredVersion> {
        let mut versions = Vec::from_iter(self.versions.iter().map(Some));
        for &index in matches.iter().flatten() {
            versions[index] = None;
        }
        versions.into_iter().flatten().collect()
    }
}

/// Returns the occurrence that each row of each group duplicates or replaces, or `None` for a new
/// occurrence. `count_stored_rows` returns the row count of each stored delivery.
pub(super) fn assign_occurrences(
    groups: &[SegmentGroup],
    count_stored_rows: impl FnOnce() -> HashMap<Arrival, usize>,
) -> Vec<Vec<Option<u32>>> {
    let all_matches = Vec::from_iter(groups.iter().map(SegmentGroup::match_equal_versions));
    let mut agreement_counts = BTreeMap::<Arrival, usize>::new();
    let mut overlap_counts = HashMap::<Arrival, usize>::new();
    let mut conflict_count = 0;
    for (group, matches) in groups.iter().zip(&all_matches) {
        let unused_digests = Vec::from_iter(
            group.list_unused_versions(matches).iter().filter_map(|version| version.digest),
        );
        let mut conflicting_row_count = 0;
        for (row, version_index) in group.rows.iter().zip(matches) {
            match version_index {
                Some(index) => {
                    *agreement_counts.entry(group.versions[*index].arrival).or_default() +=
                        usize::from(!row.is_unedited)
                }
                None => {
                    conflicting_row_count += usize::from(
                        unused_digests.iter().any(|digest| digest.kind_key == row.kind_key),
                    )
                }
            }
        }
        conflict_count += conflicting_row_count.min(unused_digests.len());
        for version in group.versions.iter().filter(|version| version.digest.is_some()) {
            *overlap_counts.entry(version.arrival).or_default() += 1;
        }
    }
    if conflict_count >= MIN_DELIVERY_CONFLICTS
        && 2 * conflict_count > agreement_counts.values().sum()
    {
        let stored_counts = count_stored_rows();
        let is_covered = |(arrival, overlap_count): (&Arrival, &usize)| {
            *overlap_count >= MIN_DELIVERY_CONFLICTS
                && 2 * overlap_count >= stored_counts.get(arrival).copied().unwrap_or(0)
        };
        if overlap_counts.iter().any(is_covered) {
            return groups.iter().map(|group| vec![None; group.rows.len()]).collect();
        }
    }

    let corrected_delivery =
        agreement_counts.into_iter().max_by_key(|&(_, count)| count).map(|(arrival, _)| arrival);
    let assign_group = |(group, matches): (&SegmentGroup, &Vec<Option<usize>>)| {
        let mut unused_versions = group.list_unused_versions(matches);
        unused_versions.sort_by_key(|version| {
            (Some(version.arrival) != corrected_delivery, version.digest.is_none())
        });
        let mut unused_versions = unused_versions.into_iter();
        let find_version = |version_index: &Option<usize>| {
            version_index.map(|index| &group.versions[index]).or_else(|| unused_versions.next())
        };
        matches.iter().map(find_version).map(|version| Some(version?.occurrence)).collect()
    };
    groups.iter().zip(&all_matches).map(assign_group).collect()
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    fn create_digest(post_edit: &str) -> OutcomeDigest {
        OutcomeDigest::new(&Feedback { post_edit: Some(post_edit.into()), ..Feedback::default() })
    }

    /// One row with `post_edit`, and a version from a separate delivery for each of `stored_post_edits`.
    fn create_group(post_edit: &str, stored_post_edits: &[&str]) -> SegmentGroup {
        let create_version = |(occurrence, text): (u32, &&str)| StoredVersion {
            occurrence,
            arrival: Arrival { microsecond: 0, file_index: occurrence },
            digest: Some(create_digest(text)),
        };
        SegmentGroup {
            rows: vec![create_digest(post_edit)],
            versions: (1..).zip(stored_post_edits).map(create_version).collect(),
        }
    }

    /// The occurrences for a file of `conflict_count` new post-edits and `agreement_count` repeats
    /// of the second of two stored deliveries, which have 100 rows each.
    fn assign_file(conflict_count: usize, agreement_count: usize) -> Vec<Option<u32>> {
        let post_edits = repeat_n("new", conflict_count).chain(repeat_n("second", agreement_count));
        let groups =
            Vec::from_iter(post_edits.map(|text| create_group(text, &["first", "second"])));
        let count_rows =
            || (1..3).map(|file_index| (Arrival { microsecond: 0, file_index }, 100)).collect();
        assign_occurrences(&groups, count_rows).concat()
    }

    #[test]
    fn corrected_file_replaces_delivery_that_it_agrees_with() {
        assert_eq!(assign_file(20, 80), [Some(2); 100]);
    }

    #[test]
    fn list_of_corrections_replaces_stored_rows() {
        assert_eq!(assign_file(20, 0), [Some(1); 20]);
    }

    #[test]
    fn conflicting_delivery_is_added_as_new_occurrences() {
        assert_eq!(assign_file(80, 20), [None; 100]);
    }

    #[test]
    fn repeats_match_by_post_edit_in_any_order() {
        let mut group = create_group("b", &["a", "b"]);
        group.rows.extend(["c", "a"].map(create_digest));
        assert_eq!(assign_occurrences(&[group], HashMap::new), [[Some(2), None, Some(1)]]);
    }
}
