//! An open-addressing hash table in one allocation, so that millions of entries load without
//! rehashing.

use borsh::{BorshDeserialize, BorshSerialize};
use bytemuck::{Pod, Zeroable};
use editcast_text::Key;

use crate::PodVec;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct FlatMapSlot {
    /// 0 marks an empty slot.
    fingerprint: u32,
    value: u32,
}

/// Maps keys to 32-bit values, with eight bytes per slot.
///
/// Only a 32-bit fingerprint of each key is stored: with ten million entries, about one absent key
/// in 400 collides with a present one. Use it for counts and candidates, not where lookups must be
/// exact.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct FlatMap {
    slots: PodVec<FlatMapSlot>,
    len: usize,
}

impl Default for FlatMap {
    fn default() -> Self {
        Self { slots: PodVec(vec![FlatMapSlot::zeroed(); 64]), len: 0 }
    }
}

fn compute_fingerprint(key: Key) -> u32 {
    ((key >> 32) as u32).max(1)
}

impl FlatMap {
    /// The number of entries.
    pub fn get_entry_count(&self) -> usize {
        self.len
    }

    /// Returns the value of `key`, or 0 if it is absent.
    #[inline]
    pub fn get(&self, key: Key) -> u32 {
        self.slots[self.find_slot(compute_fingerprint(key))].value
    }

    /// Yields the value of each of `keys`, after prefetching them.
    pub fn get_all(&self, keys: &[Key]) -> impl Iterator<Item = u32> {
        self.prefetch(keys);
        keys.iter().map(|&key| self.get(key))
    }

    /// Loads the slots of `keys` without branching, so that their cache misses overlap.
    pub fn prefetch(&self, keys: &[Key]) {
        let load_slot = |checksum, &key: &Key| {
            checksum | self.slots[self.get_home_index(compute_fingerprint(key))].fingerprint
        };
        std::hint::black_box(keys.iter().fold(0, load_slot));
    }

    /// Returns the value of `key`, inserting 0 if it is absent.
    pub fn entry(&mut self, key: Key) -> &mut u32 {
        if self.len * 10 >= self.slots.len() * 7 {
            self.rebuild_table(self.slots.len() * 2, |_| true);
        }
        let index = self.find_slot(compute_fingerprint(key));
        let slot = &mut self.slots[index];
        self.len += usize::from(slot.fingerprint == 0);
        slot.fingerprint = compute_fingerprint(key);
        &mut slot.value
    }

    /// Yields all values in arbitrary order.
    pub fn values(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().filter(|slot| slot.fingerprint != 0).map(|slot| slot.value)
    }

    /// Keeps only the entries whose value satisfies `predicate`.
    pub fn retain(&mut self, predicate: impl Fn(u32) -> bool) {
        self.rebuild_table(self.slots.len(), predicate);
    }

    /// The index increases with the fingerprint, so a rebuild writes sequentially.
    fn get_home_index(&self, fingerprint: u32) -> usize {
        ((u64::from(fingerprint) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn find_slot(&self, fingerprint: u32) -> usize {
        let mut index = self.get_home_index(fingerprint);
        while ![0, fingerprint].contains(&self.slots[index].fingerprint) {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    fn rebuild_table(&mut self, slot_count: usize, predicate: impl Fn(u32) -> bool) {
        let previous_map = std::mem::replace(
            self,
            Self { slots: PodVec(vec![FlatMapSlot::zeroed(); slot_count]), len: 0 },
        );
        for &slot in
            previous_map.slots.iter().filter(|slot| slot.fingerprint != 0 && predicate(slot.value))
        {
            let index = self.find_slot(slot.fingerprint);
            self.slots[index] = slot;
            self.len += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use editcast_text::combine_keys;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 50, ..<_>::default() })]

        #[test]
        fn flat_map_matches_hash_map(additions in vec(0..300u64, 0..1000)) {
            let mut flat_map = FlatMap::default();
            let mut hash_map = HashMap::new();
            for key in additions.into_iter().map(|number| combine_keys(1, number)) {
                *flat_map.entry(key) += 1;
                *hash_map.entry(key).or_insert(0) += 1;
            }
            flat_map.retain(|count| count != 2);
            hash_map.retain(|_, count| *count != 2);
            let flat_map: FlatMap = borsh::from_slice(&borsh::to_vec(&flat_map).unwrap()).unwrap();
            prop_assert_eq!(flat_map.get_entry_count(), hash_map.len());
            let keys = Vec::from_iter((0..400).map(|number| combine_keys(1, number)));
            prop_assert!(flat_map.get_all(&keys).eq(keys.iter().map(|key| *hash_map.get(key).unwrap_or(&0))));
        }
    }
}
