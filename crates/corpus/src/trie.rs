//! A reverse trie in sorted arrays: the parent of an n-gram is its suffix without the first word.

use std::ops::Range;

use crate::{WordId, mapped_array::MappedArray};

/// The index of an n-gram within its order. For a unigram it is the word id.
pub(crate) type TrieNode = u32;
pub(crate) const ABSENT_NODE: TrieNode = TrieNode::MAX;

/// The n-grams of one order above 1.
#[derive(Debug)]
pub(crate) struct TrieLevel {
    /// The offset of the first extension of each n-gram of the next lower order, then the end
    /// offset.
    pub starts: MappedArray<u32>,
    /// Each n-gram's first word; ascending among the extensions of one n-gram.
    pub words: MappedArray<WordId>,
}

#[derive(Debug)]
pub(crate) struct Trie {
    pub levels: Vec<TrieLevel>,
}

impl TrieLevel {
    /// Yields each node of the next lower order with the range of its extensions.
    pub fn iter_extension_ranges(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize).enumerate()
    }
}

impl Trie {
    pub fn get_max_order(&self) -> usize {
        self.levels.len() + 1
    }

    /// Returns, order by order, the node of the n-gram that ends at each position of `words`.
    ///
    /// The binary searches of one order are independent, so their cache misses overlap.
    pub fn find_nodes(&self, words: &[WordId]) -> Vec<TrieNode> {
        let mut nodes = vec![ABSENT_NODE; self.get_max_order() * words.len()];
        nodes[..words.len()].copy_from_slice(words);
        let mut ranges = Vec::with_capacity(words.len());
        for (index, level) in self.levels.iter().enumerate() {
            let starts = &*level.starts;
            let first_words = &*level.words;
            let (lower_nodes, level_nodes) = nodes[index * words.len()..].split_at_mut(words.len());
            let present_nodes = lower_nodes
                .iter()
                .enumerate()
                .skip(index + 1)
                .filter(|(_, node)| **node != ABSENT_NODE);
            ranges.clear();
            ranges.extend(present_nodes.map(|(position, &node)| {
                (position, starts[node as usize], starts[node as usize + 1])
            }));
            for &(position, start, end) in &ranges {
                let search_result = first_words[start as usize..end as usize]
                    .binary_search(&words[position - index - 1]);
                level_nodes[position] =
                    search_result.map_or(ABSENT_NODE, |offset| start + offset as u32);
            }
        }
        nodes
    }
}
