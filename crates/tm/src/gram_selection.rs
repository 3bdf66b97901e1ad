//! Selects the unigrams and bigrams of a query whose posting lists are read.
//!
//! One edit changes at most one of a set of non-overlapping n-grams. So a unit within distance `k`
//! has at least `h` of any `k + h` of them (the pigeonhole principle), and the rarest will do.

/// A unigram or bigram of the query.
#[derive(Clone, Copy)]
pub(crate) struct Gram<'a> {
    /// The units that may have it, in ascending order.
    pub unit_indices: &'a [u32],
    /// An insertion can remove a bigram, but not a unigram.
    pub is_unigram: bool,
}

/// Returns `gram_count` non-overlapping grams with the fewest postings in total, shortest list
/// first. If `gram_count` exceeds the number of words, returns all `unigrams`.
///
/// Unigram `i` covers position `i + 1` of the padded query, and bigram `i` positions `i` and `i + 1`.
pub(crate) fn select_grams<'a>(
    unigrams: &[Gram<'a>],
    bigrams: &[Gram<'a>],
    gram_count: usize,
) -> Vec<Gram<'a>> {
    let mut grams = if gram_count > unigrams.len() {
        unigrams.to_vec()
    } else {
        find_cheapest_grams(unigrams, bigrams, gram_count)
    };
    grams.sort_by_key(|gram| gram.unit_indices.len());
    grams
}

/// Solves the selection by dynamic programming over the positions.
fn find_cheapest_grams<'a>(
    unigrams: &[Gram<'a>],
    bigrams: &[Gram<'a>],
    gram_count: usize,
) -> Vec<Gram<'a>> {
    let position_count = unigrams.len() + 2;
    // Yields each gram that ends before position `end`, with its first position.
    let iter_grams_before = |end: usize| {
        let unigram = unigrams.get(end - 2).map(|&gram| (gram, end - 1));
        unigram.into_iter().chain([(bigrams[end - 2], end - 2)])
    };
    // A cell holds the fewest postings of `count` grams within the first `end` positions.
    let get_cell_index = |end: usize, count: usize| end * (gram_count + 1) + count;
    let mut costs = vec![usize::MAX; get_cell_index(position_count + 1, 0)];
    let compute_cost = |costs: &[usize], gram: Gram, start: usize, count: usize| {
        costs[get_cell_index(start, count - 1)].saturating_add(gram.unit_indices.len())
    };
    for end in 0..=position_count {
        costs[get_cell_index(end, 0)] = 0;
    }
    for end in 2..=position_count {
        for count in 1..=gram_count {
            let mut cost = costs[get_cell_index(end - 1, count)];
            for (gram, start) in iter_grams_before(end) {
                cost = cost.min(compute_cost(&costs, gram, start, count));
            }
            costs[get_cell_index(end, count)] = cost;
        }
    }

    let mut grams = Vec::with_capacity(gram_count);
    let mut end = position_count;
    while grams.len() < gram_count {
        let count = gram_count - grams.len();
        let cost = costs[get_cell_index(end, count)];
        let last_gram = iter_grams_before(end)
            .find(|&(gram, start)| compute_cost(&costs, gram, start, count) == cost);
        match last_gram {
            Some((gram, start)) => {
                grams.push(gram);
                end = start;
            }
            None => end -= 1,
        }
    }
    grams
}
