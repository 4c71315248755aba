//! File reading, hashing and string helpers that several modules share.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use md5::{Digest, Md5};

use crate::diagnostic::{Diagnostic, Result};

/// Returns the contents of `reader`, decoded as UTF-8 or as its byte-order mark specifies.
pub(crate) fn read_to_string(reader: impl Read) -> io::Result<String> {
    let mut builder = DecodeReaderBytesBuilder::new();
    io::read_to_string(builder.utf8_passthru(true).strip_bom(true).build(reader))
}

/// Returns the contents of the file at `path`, decoded as by `read_to_string`.
pub(crate) fn read_file(path: &Path) -> Result<String> {
    File::open(path)
        .and_then(read_to_string)
        .map_err(|cause| Diagnostic::from_io("read", path, cause))
}

/// Returns `path` relative to `directory`, with `/` as the separator on every platform.
pub(crate) fn format_relative_path(directory: &Path, path: &Path) -> String {
    let components = path.strip_prefix(directory).unwrap_or(path).iter();
    join_strings(components.map(|component| component.to_string_lossy()), "/")
}

/// Returns six hex digits of the FNV-1a hash of `text`. Generated table names contain this value,
/// so the algorithm must never change.
pub(crate) fn compute_fingerprint(text: &str) -> String {
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    });
    format!("{:06x}", (hash >> 24) ^ (hash & 0xff_ffff))
}

/// Returns the first 12 hex digits of the MD5 hash of `text`. Every engine can compute MD5 too. The
/// value detects accidental changes, not tampering.
pub(crate) fn compute_digest(text: impl AsRef<[u8]>) -> String {
    let mut hex = format!("{:x}", Md5::digest(text));
    hex.truncate(12);
    hex
}

/// Returns the longest prefix of `text` that has at most `max_bytes` bytes.
pub(crate) fn truncate_bytes(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// Returns `count` followed by `noun` in the singular or plural: "1 table", "2 tables".
pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Returns `items` concatenated, with `separator` between them.
pub(crate) fn join_strings<T: AsRef<str>>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
) -> String {
    let mut joined = String::new();
    for (index, item) in items.into_iter().enumerate() {
        joined.push_str(if index == 0 { "" } else { separator });
        joined.push_str(item.as_ref());
    }
    joined
}
