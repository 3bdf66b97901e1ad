//! The post-edit, encoded for bit-parallel comparison.

use std::ops::Range;

use crate::Key;

/// The 1-based position of a word's first occurrence in the post-edit, or 0 if it does not occur.
pub(super) type TerWordId = u16;

pub(super) struct EncodedReference {
    pub words: Vec<TerWordId>,
    /// The number of 64-bit blocks in a mask with one bit per position.
    pub block_count: usize,
    /// For each word id, the bit mask of its positions.
    masks: Vec<u64>,
}

impl EncodedReference {
    /// Assigns ids to the words of `post_edit`, and encodes `mt` with the same ids.
    pub fn encode<K: Copy + Eq + Into<Key>>(post_edit: &[K], mt: &[K]) -> (Self, Vec<TerWordId>) {
        // Keys are hashes or sequential ids, so their low bits can index an open-addressing table.
        let mut table: Vec<TerWordId> = vec![0; (post_edit.len() * 4).next_power_of_two()];
        let find_slot = |table: &[TerWordId], key: K| {
            let mut slot = key.into() as usize & (table.len() - 1);
            while table[slot] != 0 && post_edit[table[slot] as usize - 1] != key {
                slot = (slot + 1) & (table.len() - 1);
            }
            slot
        };
        let mut words = Vec::with_capacity(post_edit.len());
        for (position, &key) in post_edit.iter().enumerate() {
            let slot = find_slot(&table, key);
            if table[slot] == 0 {
                table[slot] = position as TerWordId + 1;
            }
            words.push(table[slot]);
        }
        (Self::new(words), mt.iter().map(|&key| table[find_slot(&table, key)]).collect())
    }

    fn new(words: Vec<TerWordId>) -> Self {
        let block_count = words.len().div_ceil(64).max(1);
        let mut masks = vec![0; (words.len() + 1) * block_count];
        for (position, &word) in words.iter().enumerate() {
            masks[word as usize * block_count + position / 64] |= 1 << (position % 64);
        }
        Self { words, block_count, masks }
    }

    pub fn to_reversed(&self) -> Self {
        Self::new(self.words.iter().rev().copied().collect())
    }

    #[inline]
    pub fn get_mask(&self, word: TerWordId) -> &[u64] {
        &self.masks[word as usize * self.block_count..][..self.block_count]
    }

    /// Yields the positions of `word` within `range`, in ascending order.
    #[inline]
    pub fn iter_positions(
        &self,
        word: TerWordId,
        range: Range<usize>,
    ) -> impl Iterator<Item = usize> {
        let mask = &self.get_mask(word)[..range.end.div_ceil(64)];
        let mut block_index = range.start / 64;
        let mut bits =
            mask.get(block_index).map_or(0, |bits| bits & u64::MAX << (range.start % 64));
        std::iter::from_fn(move || {
            while bits == 0 {
                block_index += 1;
                bits = *mask.get(block_index)?;
            }
            let position = block_index * 64 + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            (position < range.end).then_some(position)
        })
    }
}
