//! Recognizes the directive comments of Liquibase's formatted SQL.

/// The number of bytes needed to recognize a directive.
pub const LOOKAHEAD_BYTES: usize = 96;

/// Returns whether `text` starts with a directive. Unlike a MySQL comment, a directive needs no
/// space after `--`.
pub fn is_directive(text: &[u8]) -> bool {
    let keywords = [
        "changeset ",
        "rollback ",
        "precondition",
        "comment:",
        "validchecksum",
    ];
    keywords
        .iter()
        .any(|keyword| strip_directive(text, keyword).is_some())
}

/// Returns whether `text` starts with `--changeset author:id`, which ends the preceding statement.
pub fn is_changeset_start(text: &[u8]) -> bool {
    strip_directive(text, "changeset ").is_some_and(|rest| {
        let rest = rest.trim_ascii_start();
        // An author in quotes may have spaces.
        let terminators: &[u8] = if rest.starts_with(b"\"") {
            b"\n"
        } else {
            b" \n"
        };
        let mut id = rest
            .iter()
            .take(64)
            .take_while(|byte| !terminators.contains(byte));
        id.any(|&byte| byte == b':') && id.next().is_some_and(|byte| !byte.is_ascii_whitespace())
    })
}

fn strip_directive<'a>(text: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let comment = text.strip_prefix(b"--")?;
    let comment = comment.strip_prefix(b" ").unwrap_or(comment);
    let (start, rest) = comment.split_at_checked(keyword.len())?;
    start
        .eq_ignore_ascii_case(keyword.as_bytes())
        .then_some(rest)
}
