//! Symmetrizes word alignments with grow-diag-final-and (Koehn et al., 2005).

use std::collections::BTreeSet;

use super::AlignmentLink;

/// Starts from the intersection, adds neighboring links of the union, and finally adds links whose
/// two words are both unaligned. The links of `reverse` are (source, target) too.
pub fn symmetrize_links(
    forward: &[AlignmentLink],
    reverse: &[AlignmentLink],
) -> Vec<AlignmentLink> {
    let forward_links = BTreeSet::from_iter(forward.iter().copied());
    let reverse_links = BTreeSet::from_iter(reverse.iter().copied());
    let mut links = &forward_links & &reverse_links;
    let (mut sources, mut targets): (BTreeSet<u16>, BTreeSet<u16>) = links.iter().copied().unzip();
    let mut candidates = Vec::from_iter(&forward_links ^ &reverse_links);
    loop {
        let previous_count = candidates.len();
        candidates.retain(|&(source, target)| {
            let mut neighbors = links.range((source.saturating_sub(1), 0)..=(source + 1, u16::MAX));
            let should_add = !(sources.contains(&source) && targets.contains(&target))
                && neighbors.any(|(_, neighbor_target)| neighbor_target.abs_diff(target) <= 1);
            if should_add {
                links.insert((source, target));
                sources.insert(source);
                targets.insert(target);
            }
            !should_add
        });
        if candidates.len() == previous_count {
            break;
        }
    }
    for &(source, target) in forward_links.iter().chain(&reverse_links) {
        if !sources.contains(&source) && targets.insert(target) {
            sources.insert(source);
            links.insert((source, target));
        }
    }
    links.into_iter().collect()
}
