//! Finds the best match rate of a segment in a translation memory, as CAT tools count it.
//!
//! | Rate | Condition |
//! |---|---|
//! | 101 | An exact match whose preceding segment is also the same |
//! | 100 | The same text, with tags at the same positions |
//! | up to 99 | `100 × (1 − word edit distance / word count of the longer text)`, rounded down |
//!
//! The search is exact: it returns the rate that a comparison with every unit would.
//!
//! ```
//! use editcast_tm::{MemoryBuilder, ScopeSet};
//!
//! let mut builder = MemoryBuilder::default();
//! builder.add_unit("Open the lid of the printer.", &[], ScopeSet::MAX);
//! let memory = builder.build()?;
//! let percent = memory.find_best_match("Close the lid of the printer.", None, ScopeSet::MAX, 75);
//! assert_eq!(percent, Some(83));
//! # Ok::<(), editcast_tm::MemoryTooLarge>(())
//! ```

mod distance;
mod fuzzy_index;
mod gram_selection;
mod memory;
mod normalization;
mod postings;
#[cfg(test)]
mod tests;

pub use memory::{MemoryBuilder, MemoryTooLarge, TranslationMemory};

/// The rate of a context match.
pub const CONTEXT_MATCH_PERCENT: u8 = 101;
/// The rate of an exact match.
pub const EXACT_MATCH_PERCENT: u8 = 100;
/// The rate of a text that differs only in letter case, punctuation, spaces, numbers or codes.
pub const MAX_FUZZY_PERCENT: u8 = 99;

/// A bit set of scopes, such as language pairs. A unit matches only queries that share a scope.
pub type ScopeSet = u128;
