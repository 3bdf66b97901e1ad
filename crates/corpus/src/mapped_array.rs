//! An array that is either owned or a range of a memory-mapped file.

use std::{
    ops::{Deref, Range},
    sync::Arc,
};

use bytemuck::Pod;
use memmap2::Mmap;

#[derive(Debug)]
pub(crate) enum MappedArray<T> {
    Owned(Vec<T>),
    /// The bytes must be aligned for `T`.
    Mapped(Arc<Mmap>, Range<usize>),
}

impl<T: Pod> Deref for MappedArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            MappedArray::Owned(items) => items,
            MappedArray::Mapped(file, byte_range) => {
                bytemuck::cast_slice(&file[byte_range.clone()])
            }
        }
    }
}
