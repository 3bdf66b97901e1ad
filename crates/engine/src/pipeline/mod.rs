//! Streams rows through parallel work, and delivers the results in input order.

mod handle;
mod memory;
mod source;
mod stream;

pub use self::{handle::RowHandle, memory::map_rows, source::RowSource};
pub(crate) use self::{
    memory::collect_with_indices,
    stream::{compute_chunk_size, map_valid_items},
};
