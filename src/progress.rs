//! A byte counter that another thread reads to report progress.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The number of script bytes read so far. Clones share one counter.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<AtomicU64>);

impl Progress {
    /// Returns the number of bytes read so far.
    pub fn get_byte_count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    /// Returns a reader that adds the bytes read from `reader` to this counter.
    pub(crate) fn wrap_reader<R: Read>(&self, reader: R) -> impl Read + use<R> {
        CountingReader(reader, self.clone())
    }
}

struct CountingReader<R>(R, Progress);

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.0.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}
