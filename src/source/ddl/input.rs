//! Opens scripts as UTF-8 byte streams.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Script, files};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

const ENCODING_HINT: &str =
    "set the script's encoding with --encoding, such as windows-1252 or utf-16le";

/// The decoded bytes of a script.
pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// One script. A file is opened on first use, because a directory may contain thousands.
pub struct Input<'a> {
    /// The file name shown in diagnostics.
    pub name: Arc<str>,
    /// `None` for standard input and in-memory text.
    pub path: Option<PathBuf>,
    encoding: Option<&'static Encoding>,
    /// The bytes that `read_head` has consumed from `rest`.
    head: Vec<u8>,
    rest: Option<Stream<'a>>,
}

/// Returns the error for a name or comment that contains undecodable bytes.
pub fn build_encoding_error() -> Diagnostic {
    let message = "a name or comment has bytes that are not valid in the script's encoding";
    Diagnostic::new(DiagnosticCode::BadEncoding, message).with_hint(ENCODING_HINT)
}

/// Returns the encoding named by `label`, or `None` if `label` is absent or names UTF-8.
pub fn parse_encoding(label: Option<&str>) -> Result<Option<&'static Encoding>> {
    let Some(label) = label else { return Ok(None) };
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        // UTF-8 is passed through, so that invalid bytes remain distinguishable from a literal
        // U+FFFD.
        Some(encoding) => Ok((encoding != encoding_rs::UTF_8).then_some(encoding)),
        None => {
            let message = format!("unknown encoding `{label}`");
            Err(Diagnostic::new(DiagnosticCode::BadEncoding, message).with_hint(ENCODING_HINT))
        }
    }
}

/// Returns one input per script, with each directory expanded to its `.sql` files.
pub fn list_inputs<'a>(
    scripts: &'a [Script],
    encoding: Option<&'static Encoding>,
) -> Result<Vec<Input<'a>>> {
    let mut inputs = Vec::new();
    for script in scripts {
        match script {
            Script::Path(directory) if directory.is_dir() => {
                let paths = files::list_scripts(directory)?;
                if paths.is_empty() {
                    return Err(Diagnostic::from_io(
                        "read",
                        directory,
                        "the directory contains no .sql files",
                    ));
                }
                inputs.extend(
                    paths
                        .into_iter()
                        .map(|path| Input::from_file(path, encoding)),
                );
            }
            Script::Path(path) => inputs.push(Input::from_file(path.clone(), encoding)),
            Script::Stdin => inputs.push(Input::from_stream(
                "<stdin>",
                decode_stream(io::stdin(), encoding),
            )),
            Script::Text { name, sql } => {
                inputs.push(Input::from_stream(
                    name,
                    decode_stream(sql.as_bytes(), None),
                ));
            }
        }
    }
    Ok(inputs)
}

fn decode_stream<'a>(
    bytes: impl Read + Send + 'a,
    encoding: Option<&'static Encoding>,
) -> Stream<'a> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true);
    Box::new(decoder.utf8_passthru(true).strip_bom(true).build(bytes))
}

impl<'a> Input<'a> {
    /// Returns an input for `path` without opening the file.
    pub fn from_file(path: PathBuf, encoding: Option<&'static Encoding>) -> Self {
        Self {
            name: path.to_string_lossy().into(),
            path: Some(path),
            encoding,
            head: Vec::new(),
            rest: None,
        }
    }

    fn from_stream(name: &str, stream: Stream<'a>) -> Self {
        Self {
            name: name.into(),
            path: None,
            encoding: None,
            head: Vec::new(),
            rest: Some(stream),
        }
    }

    /// Returns up to `length` bytes from the start of the script. `open` returns these bytes again.
    pub fn read_head(&mut self, length: usize) -> Result<&[u8]> {
        let mut rest = self.take_rest()?;
        let missing_byte_count = length.saturating_sub(self.head.len()) as u64;
        let read = rest
            .by_ref()
            .take(missing_byte_count)
            .read_to_end(&mut self.head);
        read.map_err(|cause| self.build_read_error(cause))?;
        self.rest = Some(rest);
        // UTF-8 text has no NUL bytes; archives and UTF-16 without a byte-order mark have them near
        // the start.
        if self.head.iter().take(16).any(|&byte| byte == 0) {
            let message = format!("{} contains NUL bytes; expected UTF-8 text", self.name);
            return Err(
                Diagnostic::new(DiagnosticCode::BadEncoding, message).with_hint(ENCODING_HINT)
            );
        }
        Ok(&self.head)
    }

    /// Releases the file handle and `head` if the script is a regular file. A pipe cannot be
    /// reopened.
    pub fn close(&mut self) {
        if self.path.as_deref().is_some_and(Path::is_file) {
            (self.head, self.rest) = (Vec::new(), None);
        }
    }

    /// Returns the stream of the whole script.
    pub fn open(&mut self) -> Result<Stream<'a>> {
        self.read_head(16)?;
        let head = Cursor::new(std::mem::take(&mut self.head));
        Ok(Box::new(head.chain(self.take_rest()?)))
    }

    fn take_rest(&mut self) -> Result<Stream<'a>> {
        match (self.rest.take(), &self.path) {
            (Some(rest), _) => Ok(rest),
            (None, Some(path)) => match File::open(path) {
                Ok(file) => Ok(decode_stream(file, self.encoding)),
                Err(cause) => Err(self.build_read_error(cause)),
            },
            (None, None) => Ok(Box::new(io::empty())),
        }
    }

    fn build_read_error(&self, cause: io::Error) -> Diagnostic {
        Diagnostic::from_io("read", Path::new(&*self.name), cause)
    }
}
