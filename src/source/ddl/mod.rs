//! Reads SQL Server and MySQL scripts.
//!
//! ```text
//! files ─▶ input ─▶ split ─▶ grammar ─▶ replay ─▶ ReadResult
//! order    decode   raw SQL  statements  tables
//! ```
//!
//! The splitter streams, and emits only the statements that can affect a table. They are
//! parsed in parallel, a batch at a time, and replayed in order.

mod condition;
mod detect;
mod files;
mod grammar;
mod input;
mod limits;
mod loader;
mod pipeline;
mod replay;
mod settings;
mod split;
mod sqlcmd;
mod statement;

use std::path::PathBuf;

use super::{Progress, ReadResult};
use crate::catalog::SourceKind;

/// A source of SQL text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Script {
    /// A file, or a directory of `.sql` files.
    Path(PathBuf),
    Stdin,
    /// In-memory text. `name` is used as the file name in diagnostics.
    Text {
        name: String,
        sql: String,
    },
}

/// Options for [`read`].
#[derive(Debug, Clone, Default)]
pub struct ScriptOptions {
    /// The dialect. If `None`, it is detected from the scripts.
    pub from: Option<SourceKind>,
    /// The encoding of files that have no byte-order mark and are not UTF-8.
    pub encoding: Option<String>,
    /// sqlcmd variables and Flyway placeholders as name-value pairs. They override `:setvar`.
    pub variables: Vec<(String, String)>,
    /// Receives the number of bytes read.
    pub progress: Progress,
}

/// Replays `scripts` in order, and returns the resulting tables and diagnostics.
pub fn read(scripts: &[Script], options: &ScriptOptions) -> crate::diagnostic::Result<ReadResult> {
    let encoding = input::parse_encoding(options.encoding.as_deref())?;
    let mut inputs = input::list_inputs(scripts, encoding)?;
    let kind = match options.from {
        Some(kind) => kind,
        None => detect::detect_dialect(&mut inputs)?,
    };
    let mut loader = loader::ScriptLoader::new(kind, encoding, options);
    for input in inputs {
        loader.read_input(input)?;
    }
    loader.finish()
}
