//! The target capabilities that load scripts depend on.

use serde::Deserialize;

/// The `jobs` section of a target's dialect file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JobCapabilities {
    /// The directories under `templates/jobs` for the target's client. Empty if the target does not
    /// support load jobs.
    pub templates: Vec<String>,
    /// Whether a text value can contain the NUL character.
    #[serde(rename = "holds_nul")]
    pub supports_nul: bool,
    /// Whether a failed cast can return NULL instead of an error.
    pub lenient_casts: bool,
    /// Whether the target supports `--via sqoop`.
    pub sqoop: bool,
}
