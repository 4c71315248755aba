//! File names that are safe and distinct on every common file system.

use std::collections::HashSet;

use super::TableScript;
use crate::text;

const MAX_FILE_STEM_BYTES: usize = 100;

/// Returns the relative path `schema/table.sql` of each script.
pub(super) fn build_script_paths(scripts: &[TableScript]) -> Vec<String> {
    let paths = build_table_paths(
        scripts
            .iter()
            .map(|script| (&*script.schema, &*script.name)),
    );
    paths.into_iter().map(|path| path + ".sql").collect()
}

/// Returns a unique relative path `schema/table` for each `(schema, table)` in `tables`.
pub(crate) fn build_table_paths<'a>(
    tables: impl Iterator<Item = (&'a str, &'a str)>,
) -> Vec<String> {
    let mut used_paths = HashSet::new();
    let paths = tables.map(|(schema, table)| {
        let mut name = format!("{}/{}", build_file_stem(schema), build_file_stem(table));
        // Fingerprints are short enough to collide.
        while !used_paths.insert(name.clone()) {
            name.push('~');
        }
        name
    });
    paths.collect()
}

/// Returns `name` if it is a portable lower-case file name, or else an ASCII form with `~` and a
/// fingerprint appended. File systems may ignore case or normalize Unicode, and the `~` prevents a
/// collision with any unchanged name.
fn build_file_stem(name: &str) -> String {
    let is_portable = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if name.chars().all(is_portable)
        && name.len() <= MAX_FILE_STEM_BYTES
        && !is_windows_device(name)
    {
        return name.to_owned();
    }
    let readable = deunicode::deunicode(name)
        .to_lowercase()
        .replace(|c| !is_portable(c), "_");
    format!(
        "{}~{}",
        text::truncate_bytes(&readable, MAX_FILE_STEM_BYTES),
        text::compute_fingerprint(name)
    )
}

fn is_windows_device(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
