//! A target's capabilities for reading delimited files.

use serde::Deserialize;

/// The `feeds` section of a target's dialect file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeedCapabilities {
    /// The supported location forms. Empty if the target cannot read text files.
    pub locations: Vec<LocationForm>,
    /// Whether a location must be a directory instead of a file.
    #[serde(rename = "folders_only")]
    pub directories_only: bool,
    /// Whether locations are in a Hadoop file system instead of the server's local one.
    pub hadoop: bool,
    /// Whether a query can determine the order of a file's lines.
    pub line_order: bool,
    /// The maximum number of rows that the engine can skip at the top of a file.
    pub max_header_rows: Option<u32>,
}

/// The syntax of a feed location: an absolute path, a relative path or a URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LocationForm {
    Absolute,
    Relative,
    Url,
}
