//! The comment that marks a file as generated. It contains the file's own path, so a copy at
//! another path counts as user-owned.

use super::GeneratedFile;

/// The number of bytes to search for a marker. It exceeds any marker plus the line before it.
pub(super) const MAX_HEADER_BYTES: u64 = 1024;

/// Returns the marker for `path`, in the comment syntax of its extension.
fn format_marker(path: &str) -> String {
    let text = format!("lastrow writes {path}. Edits to it will be lost.");
    match path.rsplit_once('.').map(|(_, extension)| extension) {
        Some("sql") => format!("-- {text}"),
        Some("xml") => format!("<!-- {text} -->"),
        _ => format!("# {text}"),
    }
}

/// Returns the content of `file` with the marker as its first line, or as its second line after a
/// shebang or an XML declaration.
pub(super) fn insert_marker(file: &GeneratedFile) -> String {
    let marker = format_marker(&file.path);
    match file.content.split_once('\n') {
        Some((first, rest)) if first.starts_with("#!") || first.starts_with("<?xml") => {
            format!("{first}\n{marker}\n{rest}")
        }
        _ => format!("{marker}\n\n{}", file.content),
    }
}

/// Returns whether one of the first two lines of `text` is the marker for `path`.
pub(super) fn has_marker(text: &str, path: &str) -> bool {
    let marker = format_marker(path);
    let mut lines = text.trim_start_matches('\u{feff}').lines().take(2);
    lines.any(|line| line == marker)
}
