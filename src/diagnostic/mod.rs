//! Errors and warnings. Each has a stable code and a message, and may have a location and a hint.

mod code;

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Arc;

pub use code::DiagnosticCode;

/// The result of any lastrow stage.
pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The number of diagnostics that `format_summary` prints for each code, unless `verbose` is set.
const MAX_EXAMPLES_PER_CODE: usize = 3;

/// A line number in a script, a config file, a dialect file or a template.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLocation {
    /// The file name as it appears in messages.
    pub file: Arc<str>,
    /// The 1-based line number.
    pub line: u64,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// An error or a warning. Errors are returned in `Err`, and warnings in a list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    code: DiagnosticCode,
    message: String,
    location: Option<SourceLocation>,
    excerpt: Option<String>,
    hint: Option<String>,
    related: Vec<Diagnostic>,
}

impl Diagnostic {
    /// Returns a diagnostic with no location, excerpt or hint.
    pub fn new(code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            location: None,
            excerpt: None,
            hint: None,
            related: Vec::new(),
        }))
    }

    /// Returns an `io` error for a file operation on `path`. `action` is a verb, such as "read".
    pub fn from_io(action: &str, path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::new(
            DiagnosticCode::Io,
            format!("cannot {action} {}: {cause}", path.display()),
        )
    }

    /// Returns this diagnostic with its source location set.
    #[must_use]
    pub fn with_location(mut self, location: impl Into<Option<SourceLocation>>) -> Self {
        self.0.location = location.into();
        self
    }

    /// Returns this diagnostic with the invalid input, which is printed below the message.
    #[must_use]
    pub fn with_excerpt(mut self, excerpt: impl Into<String>) -> Self {
        self.0.excerpt = Some(excerpt.into());
        self
    }

    /// Returns this diagnostic with a hint that tells the user what to do.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Returns this error with the other errors that the same operation found.
    #[must_use]
    pub(crate) fn with_related(mut self, related: Vec<Self>) -> Self {
        self.0.related = related;
        self
    }

    /// Returns `Ok` if `errors` is empty, or else the last error with the others as its related
    /// errors.
    pub(crate) fn fail_if_any(mut errors: Vec<Self>) -> Result<()> {
        errors
            .pop()
            .map_or(Ok(()), |last| Err(last.with_related(errors)))
    }

    /// Returns the other errors that the same operation found. For `strict`, they are the warnings.
    pub fn get_related(&self) -> &[Self] {
        &self.0.related
    }

    /// Returns the stable code.
    pub fn code(&self) -> DiagnosticCode {
        self.0.code
    }

    /// Returns the message, without the code, location or hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Returns the file and line that the diagnostic refers to, if known.
    pub fn location(&self) -> Option<&SourceLocation> {
        self.0.location.as_ref()
    }

    /// Returns the invalid input, if any was attached.
    pub fn excerpt(&self) -> Option<&str> {
        self.0.excerpt.as_deref()
    }

    /// Returns the suggested fix, if there is one.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Returns `location: message`, with control characters escaped.
    fn format_headline(&self) -> String {
        escape_control_characters(&match self.location() {
            Some(location) => format!("{location}: {}", self.message()),
            None => self.message().to_owned(),
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.format_headline())?;
        for line in self.0.excerpt.iter().flat_map(|text| text.lines()) {
            write!(f, "\n  | {}", escape_control_characters(line))?;
        }
        match self.hint() {
            Some(hint) => write!(f, "\n  hint: {}", escape_control_characters(hint)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// Returns `diagnostics` as text, grouped by code. Each group starts with `severity` and lists at
/// most `MAX_EXAMPLES_PER_CODE` diagnostics, or all of them if `verbose` is true.
pub fn format_summary(severity: &str, diagnostics: &[Diagnostic], verbose: bool) -> String {
    let mut groups: BTreeMap<&str, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics {
        groups
            .entry(diagnostic.code().as_str())
            .or_default()
            .push(diagnostic);
    }
    let mut text = String::new();
    for (code, group) in groups {
        if let [diagnostic] = group[..] {
            let _ = writeln!(text, "{severity}: {diagnostic}");
            continue;
        }
        let examples = match verbose {
            true => &group[..],
            false => &group[..group.len().min(MAX_EXAMPLES_PER_CODE)],
        };
        let _ = write!(text, "{severity}: {code} ({} times", group.len());
        text.push_str(match examples.len() < group.len() {
            true => "; --verbose lists all)\n",
            false => ")\n",
        });
        let mut hints = Vec::new();
        for diagnostic in examples {
            let _ = writeln!(text, "  {}", diagnostic.format_headline());
            hints.extend(diagnostic.hint().filter(|hint| !hints.contains(hint)));
        }
        for hint in hints {
            let _ = writeln!(text, "  hint: {}", escape_control_characters(hint));
        }
    }
    text
}

/// Returns `text` with control characters escaped, so that an identifier cannot inject a line break
/// or a terminal escape sequence into a message.
pub(crate) fn escape_control_characters(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => escaped.push(' '),
            '\u{2028}' | '\u{2029}' => escaped.extend(character.escape_default()),
            _ if character.is_control() => escaped.extend(character.escape_default()),
            _ => escaped.push(character),
        }
    }
    escaped
}
