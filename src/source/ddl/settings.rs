//! The MySQL session variables that change how a statement is read.

/// The values of those variables at one statement.
#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    /// The session's `sql_mode`.
    pub sql_mode: SqlMode,
    /// `sql_generate_invisible_primary_key`.
    pub generates_primary_keys: bool,
    /// `default_storage_engine` is not InnoDB.
    pub has_other_default_engine: bool,
}

/// The relevant flags of `sql_mode`.
#[derive(Debug, Clone, Copy, Default)]
pub struct SqlMode {
    /// `ANSI_QUOTES`: double quotes enclose identifiers.
    pub ansi_quotes: bool,
    /// `NO_BACKSLASH_ESCAPES`: a backslash in a string is literal.
    pub no_backslash_escapes: bool,
    /// `REAL_AS_FLOAT`: `real` means `float` instead of `double`.
    pub real_as_float: bool,
    /// MariaDB's `ORACLE`, which maps some type names to other types.
    pub oracle: bool,
}

impl SqlMode {
    /// Returns the flags set by `modes`, a comma-separated list in upper case.
    pub fn parse(modes: &str) -> Self {
        let has_any = |names: &[&str]| modes.split(',').any(|mode| names.contains(&mode.trim()));
        let vendor_modes = ["DB2", "MAXDB", "MSSQL", "ORACLE", "POSTGRESQL"];
        Self {
            ansi_quotes: has_any(&["ANSI_QUOTES", "ANSI"]) || has_any(&vendor_modes),
            no_backslash_escapes: has_any(&["NO_BACKSLASH_ESCAPES"]),
            real_as_float: has_any(&["REAL_AS_FLOAT", "ANSI"]),
            oracle: has_any(&["ORACLE"]),
        }
    }

    /// Returns whether a backslash escapes the next character in text that `quote` encloses.
    #[inline]
    pub fn has_backslash_escapes(self, quote: u8) -> bool {
        !self.no_backslash_escapes && (quote == b'\'' || (quote == b'"' && !self.ansi_quotes))
    }
}
