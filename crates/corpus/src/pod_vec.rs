//! A vector that is serialized as one block of bytes.

use std::{
    io::{self, Read, Write},
    ops::{Deref, DerefMut},
};

use borsh::{BorshDeserialize, BorshSerialize};
use bytemuck::Pod;

/// A `Vec` of plain old data that is deserialized with one copy, in native byte order.
#[derive(Clone, Debug, PartialEq)]
pub struct PodVec<T>(pub Vec<T>);

impl<T> Default for PodVec<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for PodVec<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for PodVec<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T: Pod> BorshSerialize for PodVec<T> {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        (self.len() as u64).serialize(writer)?;
        writer.write_all(bytemuck::cast_slice(self))
    }
}

impl<T: Pod> BorshDeserialize for PodVec<T> {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let length = u64::deserialize_reader(reader)? as usize;
        // Spare capacity uses no memory until it is written, and avoids a reallocation on the next
        // push.
        let mut items = bytemuck::try_zeroed_vec(length.saturating_add(length / 8))
            .map_err(|()| io::Error::from(io::ErrorKind::OutOfMemory))?;
        items.truncate(length);
        reader.read_exact(bytemuck::cast_slice_mut(&mut items))?;
        Ok(Self(items))
    }
}
