//! The stable name of each kind of error, warning and note.

use std::fmt;

use strum::{IntoStaticStr, VariantArray};

/// The kind of a [`Diagnostic`](super::Diagnostic). It prints in kebab case, as in `no-key`, and
/// `docs/diagnostics.md` links to the description of each code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum DiagnosticCode {
    // Warnings, some of which are errors in certain contexts. `is_warning` requires them to be
    // declared first.
    ComputedType,
    DynamicSql,
    GuessedCondition,
    HiddenColumns,
    KeptAsText,
    LargeValues,
    LongComment,
    LossyOffset,
    LossyPrecision,
    LossyRange,
    LossyType,
    MissingHistory,
    MissingInclude,
    MissingMetadata,
    NameCase,
    NarrowingOverride,
    NeedsKey,
    NoKey,
    NoTableFunctions,
    NoVisibleTables,
    NullableKey,
    RenamedColumn,
    RenamedSchema,
    RenamedTable,
    SkippedStatement,
    UnknownTable,
    UnknownType,
    UnmatchedRule,
    UnsafeOverride,
    // A note.
    LeftOut,
    // Errors.
    BadEncoding,
    CatalogQueryFailed,
    ChangedKey,
    ChangedType,
    Config,
    ConnectionFailed,
    DuplicateMigration,
    DuplicateTable,
    EditedMigration,
    ForeignFile,
    InvalidConnection,
    Io,
    LikelyRename,
    LockFile,
    LockMismatch,
    LoginFailed,
    MassDrop,
    Metadata,
    MissingMigration,
    NoDatabase,
    NoEncryption,
    NoMetadata,
    NoTables,
    NoVisibleColumns,
    SavedCatalog,
    ScriptCutShort,
    ScriptLimit,
    SharedHistory,
    SharedLocation,
    Strict,
    Target,
    Template,
    Timeout,
    TooManyColumns,
    UndefinedVariable,
    UnknownDatabase,
    UnknownDialect,
    UnknownKeyword,
    UnprotectedColumn,
    Unreachable,
    UnreadableStatement,
    UnsupportedConnection,
    UntrustedCertificate,
    Usage,
}

impl DiagnosticCode {
    /// Returns the name that messages show and `allow` accepts.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Returns whether this code can be a warning, which `allow` can suppress.
    pub fn is_warning(self) -> bool {
        self < Self::LeftOut
    }

    /// Returns every code.
    pub fn get_all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// Returns the codes of the warnings.
    pub fn get_warnings() -> impl Iterator<Item = Self> {
        Self::get_all().filter(|code| code.is_warning())
    }
}

impl fmt::Display for DiagnosticCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl PartialEq<&str> for DiagnosticCode {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}
