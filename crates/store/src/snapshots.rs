//! Cached state, stored as content-addressed chunks.
//!
//! Chunks bound the memory of a read or write, and snapshots of one workspace share their equal chunks.
//! A snapshot's own row in `snapshot_chunks` is its manifest: the hashes of its chunks, in order.

use std::{
    collections::HashSet,
    io::{self, BufWriter, Read, Write},
};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::{
    Transaction,
    sql::{
        Result,
        SqlValue::{Bytes, Text},
    },
};

const CHUNK_BYTES: usize = 1 << 18;

type ChunkHash = [u8; 16];

/// Reads a stored snapshot. Reading fails if a chunk is missing or corrupt.
pub struct SnapshotReader<'a> {
    transaction: &'a Transaction<'a>,
    remaining_hashes: std::vec::IntoIter<ChunkHash>,
    chunk: io::Cursor<Vec<u8>>,
}

struct ChunkWriter<'a> {
    transaction: &'a Transaction<'a>,
    hashes: Vec<ChunkHash>,
    byte_count: u64,
}

fn format_chunk_key(hash: ChunkHash) -> String {
    format!("chunk:{:032x}", u128::from_le_bytes(hash))
}

impl Write for ChunkWriter<'_> {
    /// `BufWriter` passes a large array through unbuffered, so its chunks start at fixed offsets
    /// and stay equal while the array only grows.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        let hash = xxh3_128(chunk).to_le_bytes();
        self.transaction.insert_chunk(&format_chunk_key(hash), chunk).map_err(io::Error::other)?;
        self.hashes.push(hash);
        self.byte_count += chunk.len() as u64;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for SnapshotReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let Some(hash) = self.remaining_hashes.next() else { return Ok(0) };
            let key = format_chunk_key(hash);
            if !self.transaction.read_chunk(&key, self.chunk.get_mut()).map_err(io::Error::other)? {
                return Err(io::Error::other(format!("{key} is missing or has a wrong checksum")));
            }
            self.chunk.set_position(0);
        }
        self.chunk.read(buffer)
    }
}

impl Transaction<'_> {
    fn insert_chunk(&self, key: &str, data: &[u8]) -> Result<()> {
        let query = "SELECT position FROM snapshot_chunks WHERE key = $1";
        if self.query_rows(query, &[Text(key)], |_| Ok(()))?.is_empty() {
            let values = [Text(key), xxh3_64(data).into(), Bytes(data)];
            self.execute("INSERT INTO snapshot_chunks VALUES ($1, 0, $2, $3)", &values)?;
        }
        Ok(())
    }

    /// Reads a chunk into `data`, and returns whether it exists and is intact.
    fn read_chunk(&self, key: &str, data: &mut Vec<u8>) -> Result<bool> {
        let query = "SELECT checksum, data FROM snapshot_chunks WHERE key = $1 AND position = 0";
        let checksum_matches = self.query_rows(query, &[Text(key)], |row| {
            data.clear();
            data.extend_from_slice(row.get_bytes(1)?);
            Ok(row.get_number(0)? == xxh3_64(data))
        })?;
        Ok(checksum_matches == [true])
    }

    fn read_manifest(&self, key: &str) -> Result<Option<Vec<ChunkHash>>> {
        let mut manifest = Vec::new();
        if !self.read_chunk(key, &mut manifest)? {
            return Ok(None);
        }
        let (hashes, _) = manifest.as_chunks();
        Ok(Some(hashes.to_vec()))
    }

    /// Returns the keys of all snapshots.
    pub fn list_snapshots(&self) -> Result<Vec<String>> {
        self.query_rows("SELECT key FROM snapshots", &[], |row| Ok(row.get_text(0)?.into()))
    }

    /// Opens the snapshot stored under `key`; `None` if its manifest is missing or corrupt.
    pub fn open_snapshot(&self, key: &str) -> Result<Option<SnapshotReader<'_>>> {
        Ok(self.read_manifest(key)?.map(|hashes| SnapshotReader {
            transaction: self,
            remaining_hashes: hashes.into_iter(),
            chunk: io::Cursor::default(),
        }))
    }

    /// Stores the output of `write` under `key`, replacing any snapshot with that key.
    pub fn save_snapshot(
        &self,
        key: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let writer = ChunkWriter { transaction: self, hashes: Vec::new(), byte_count: 0 };
        let mut buffer = BufWriter::with_capacity(CHUNK_BYTES, writer);
        let result = write(&mut buffer).and_then(|()| buffer.flush());
        // After a failure SQLite may have rolled back the transaction, so the buffer must not be
        // flushed.
        let (writer, _unwritten_bytes) = buffer.into_parts();
        result?;
        self.insert_manifest(key, &writer.hashes, writer.byte_count)
    }

    fn insert_manifest(&self, key: &str, hashes: &[ChunkHash], byte_count: u64) -> Result<()> {
        self.delete_snapshot(key)?;
        self.insert_chunk(key, hashes.as_flattened())?;
        self.execute("INSERT INTO snapshots VALUES ($1, $2)", &[Text(key), byte_count.into()])
    }

    fn delete_snapshot(&self, key: &str) -> Result<()> {
        self.execute("DELETE FROM snapshots WHERE key = $1", &[Text(key)])?;
        self.execute("DELETE FROM snapshot_chunks WHERE key = $1", &[Text(key)])
    }

    /// Deletes the snapshots whose key fails `should_keep`, and all unreferenced chunks.
    pub fn retain_snapshots(&self, should_keep: impl Fn(&str) -> bool) -> Result<()> {
        let mut referenced_keys = HashSet::new();
        for key in self.list_snapshots()? {
            if should_keep(&key) {
                referenced_keys
                    .extend(self.read_manifest(&key)?.into_iter().flatten().map(format_chunk_key));
                referenced_keys.insert(key);
            } else {
                self.delete_snapshot(&key)?;
            }
        }
        let query = "SELECT DISTINCT key FROM snapshot_chunks";
        for key in self.query_rows(query, &[], |row| Ok(row.get_text(0)?.to_owned()))? {
            if !referenced_keys.contains(&key) {
                self.execute("DELETE FROM snapshot_chunks WHERE key = $1", &[Text(&key)])?;
            }
        }
        Ok(())
    }

    /// Copies the snapshot under `key` to `destination_key` in `destination`, unless it is damaged.
    pub fn copy_snapshot(
        &self,
        key: &str,
        destination: &Transaction,
        destination_key: &str,
    ) -> Result<()> {
        let Some(hashes) = self.read_manifest(key)? else { return Ok(()) };
        let mut chunk = Vec::new();
        let mut byte_count = 0;
        for chunk_key in hashes.iter().copied().map(format_chunk_key) {
            if !self.read_chunk(&chunk_key, &mut chunk)? {
                return Ok(());
            }
            destination.insert_chunk(&chunk_key, &chunk)?;
            byte_count += chunk.len() as u64;
        }
        destination.insert_manifest(destination_key, &hashes, byte_count)
    }
}
