//! Grouped cross-validation folds: rows with the same document or source stay in the same fold.

use std::{cmp::Reverse, collections::HashMap};

use editcast_text::{Key, combine_keys, compute_key};

use crate::TrainingRow;

/// A shorter source does not link documents: it may recur anywhere, and would merge all of them.
const MIN_LINKING_SOURCE_WORDS: usize = 5;
/// A group larger than this fraction of a fold is split by source.
const MAX_GROUP_FOLD_FRACTION: f64 = 0.75;

/// Finds the connected components of rows that have a key in common (union-find). Returns each
/// row's group: the index of the first row of its component.
fn find_connected_groups(keys: impl Iterator<Item = [Option<Key>; 2]>) -> Vec<usize> {
    let mut parents = Vec::new();
    let mut first_row_by_key = HashMap::new();
    let find_root = |parents: &mut Vec<usize>, mut row_index: usize| {
        while parents[row_index] != row_index {
            // Path splitting.
            let parent = parents[row_index];
            parents[row_index] = parents[parent];
            row_index = parent;
        }
        row_index
    };
    for (row_index, keys) in keys.enumerate() {
        parents.push(row_index);
        for key in keys.into_iter().flatten() {
            let linked_row_index = *first_row_by_key.entry(key).or_insert(row_index);
            let root = find_root(&mut parents, row_index);
            let linked_root = find_root(&mut parents, linked_row_index);
            parents[root.max(linked_root)] = root.min(linked_root);
        }
    }
    (0..parents.len()).map(|row_index| find_root(&mut parents, row_index)).collect()
}

fn count_group_sizes(groups: &[usize]) -> Vec<usize> {
    let mut group_sizes = vec![0; groups.len()];
    for &group in groups {
        group_sizes[group] += 1;
    }
    group_sizes
}

/// Assigns each group, largest first, to the smallest fold. Returns each row's fold.
fn distribute_groups(groups: &[usize], fold_count: u8) -> Vec<u8> {
    let group_sizes = count_group_sizes(groups);
    let mut fold_sizes = vec![0; fold_count.into()];
    let mut fold_by_group = vec![0; groups.len()];
    let mut group_order = Vec::from_iter(0..groups.len());
    group_order.sort_by_key(|&group| Reverse(group_sizes[group]));
    for group in group_order {
        fold_by_group[group] =
            (0..fold_count).min_by_key(|&fold| fold_sizes[usize::from(fold)]).unwrap_or(0);
        fold_sizes[usize::from(fold_by_group[group])] += group_sizes[group];
    }
    groups.iter().map(|&group| fold_by_group[group]).collect()
}

/// Sets each row's `fold`. Returns whether a document was too large and had to be split.
pub(crate) fn assign_folds(rows: &mut [TrainingRow], fold_count: u8) -> bool {
    let get_source_key = |row: &TrainingRow| Some(row.get_source_hash()).filter(|&hash| hash != 0);
    let get_group_keys = |row: &TrainingRow| {
        let document = row.feedback.segment.context.document.as_ref();
        let document_key = document.map(|name| combine_keys(1, compute_key(name)));
        let is_linking_source =
            document.is_none() || row.pair.source_tokens.len() >= MIN_LINKING_SOURCE_WORDS;
        [document_key, if is_linking_source { get_source_key(row) } else { None }]
    };
    let document_groups = find_connected_groups(rows.iter().map(get_group_keys));
    // A group that fills most of a fold is effectively a domain. Unsplit, it would be absent from
    // the training data whenever it is evaluated.
    let group_sizes = count_group_sizes(&document_groups);
    let max_group_size = MAX_GROUP_FOLD_FRACTION * rows.len() as f64 / f64::from(fold_count);
    let is_split =
        |row_index: usize| group_sizes[document_groups[row_index]] as f64 > max_group_size;
    let keys = rows.iter().enumerate().map(|(row_index, row)| {
        if is_split(row_index) { [None, get_source_key(row)] } else { get_group_keys(row) }
    });
    let row_folds = distribute_groups(&find_connected_groups(keys), fold_count);
    let has_split_documents = (0..rows.len()).any(|row_index| {
        is_split(row_index) && rows[row_index].feedback.segment.context.document.is_some()
    });
    for (row, fold) in rows.iter_mut().zip(row_folds) {
        row.fold = fold;
    }
    has_split_documents
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_source_links_documents_and_folds_are_balanced() {
        let keys = [[1, 10], [2, 11], [1, 12], [3, 13], [2, 12], [4, 14], [4, 15]];
        let groups = find_connected_groups(keys.into_iter().map(|keys| keys.map(Some)));
        assert_eq!(groups, [0, 0, 0, 3, 0, 5, 5]);
        assert_eq!(distribute_groups(&groups, 2), [0, 0, 0, 1, 0, 1, 1]);
    }
}
