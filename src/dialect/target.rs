//! The capabilities of a target. `docs/dialects.md` describes each setting.

use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

use super::{JobCapabilities, LogicalTypeKind};

/// The settings of one file in `dialects/targets`, merged with those of the target that it extends.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    /// The name or path that selected this target. It is used only in messages.
    #[serde(skip)]
    pub name: String,
    /// The engine name in the lock file. It is used only to check that a lock file is compatible.
    pub engine: String,
    pub(super) extends: Option<String>,
    /// Named sets of overrides that `--variant` selects.
    pub(super) variants: IndexMap<String, Target>,
    /// The template directories to search before the shared one.
    pub templates: Vec<String>,
    /// Substrings of `version()` that identify the server. Set if `lastrow views` supports it.
    pub server_markers: Vec<String>,
    /// The schema of the `metadata` table, and of tables that have no source schema.
    pub default_schema: String,
    /// Whether a script must create `default_schema`.
    pub creates_default_schema: bool,
    /// The rules for identifiers.
    pub names: IdentifierRules,
    /// The escape syntax of string literals.
    pub escapes: EscapeSyntax,
    /// The syntax and length limits of comments.
    pub comments: CommentSettings,
    /// What assigns a new row's version.
    #[serde(rename = "numbering")]
    pub version_generator: VersionGenerator,
    /// How NULL is sorted below every other value.
    pub null_order: NullOrder,
    /// The preferred query for the latest row of each key.
    #[serde(rename = "shape")]
    pub latest_row_strategy: LatestRowStrategy,
    /// Whether DDL can run in a transaction.
    pub transactions: bool,
    /// Whether `NOT NULL` and `CHECK` are enforced.
    pub constraints: bool,
    /// Whether table functions are supported. The `_as_of` and `_changes` functions require them.
    pub table_functions: bool,
    /// Whether triggers are supported. `latest: table` requires them.
    pub triggers: bool,
    /// Whether text with a UTC offset can be cast to a point in time.
    pub reads_offsets: bool,
    /// Whether the engine reads the `hive-site.xml` of the `local-metastore` recipe.
    #[serde(default)]
    pub local_metastore: bool,
    /// The maximum number of columns in a table.
    pub max_columns: Option<usize>,
    /// The maximum number of columns in an index. `None` if history tables have no indexes.
    pub max_index_columns: Option<usize>,
    /// The maximum size in bytes of the key and `order_by` values in one index entry.
    pub max_index_bytes: Option<u64>,
    /// The number of metadata rows per `INSERT`. Set for engines that run each insert as a job.
    pub metadata_batch: Option<usize>,
    /// The SQL type of each logical type. A missing or `None` entry uses the fallback type.
    pub types: BTreeMap<LogicalTypeKind, Option<TargetType>>,
    /// The storage formats and their options.
    pub storage: StorageCapabilities,
    /// The capabilities for reading delimited files.
    pub feeds: super::FeedCapabilities,
    /// The capabilities that load jobs depend on.
    pub jobs: JobCapabilities,
    /// The supported `ALTER TABLE` operations.
    pub alter: AlterCapabilities,
    /// The types that the schema fingerprint includes, with `N` for each number. The target's
    /// catalog reports these types exactly as lastrow renders them.
    pub checked_types: Vec<String>,
}

/// The changes that a migration can make in place. Any other change copies the table.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlterCapabilities {
    /// Whether a column can be added.
    pub adds_columns: bool,
    /// Whether a column can be renamed.
    pub renames_columns: bool,
    /// Whether a column's type can be changed.
    pub retypes_columns: bool,
    /// Whether `REPLACE COLUMNS` can redefine a table, whose rows can then be overwritten.
    pub replaces_columns: bool,
    /// Whether a `NOT NULL` constraint can be dropped.
    pub drops_not_null: bool,
    /// Whether a `CHECK` constraint can be replaced.
    pub changes_checks: bool,
    /// Whether storage options can be changed.
    pub changes_storage: bool,
    /// Whether a table can be renamed or moved to another schema.
    pub moves: bool,
    /// Whether rows are distributed by key, so that a key change requires a new table.
    pub distributes: bool,
    /// Whether a migration runs as one transaction, because statements cannot be conditional.
    pub one_transaction: bool,
}

impl Target {
    /// Returns the target's own type for `kind`, without applying fallbacks.
    pub fn find_type(&self, kind: LogicalTypeKind) -> Option<&TargetType> {
        self.types.get(&kind)?.as_ref()
    }
}

/// The `names` section of a dialect file: quoting, letter case and limits of identifiers.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IdentifierRules {
    /// The identifier quote character. The default is `"`.
    pub quote: Option<char>,
    /// How letter case is treated in quoted identifiers.
    pub case: LetterCase,
    /// The keywords that must be quoted. If it is empty, every identifier is quoted.
    #[serde(deserialize_with = "deserialize_word_set")]
    pub keywords: HashSet<String>,
    /// The limits on schema names.
    pub schema: NameLimits,
    /// The limits on table and view names.
    pub table: NameLimits,
    /// The limits on column names.
    pub column: NameLimits,
    /// Column names that are valid in a view, but not in a table.
    pub system_columns: Vec<String>,
}

fn deserialize_word_set<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<HashSet<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(text.split_whitespace().map(str::to_owned).collect())
}

/// How a target treats upper-case letters in a quoted identifier.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LetterCase {
    #[default]
    Significant,
    Ignored,
    Lowered,
}

/// The restrictions on one kind of identifier.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NameLimits {
    /// The maximum length in UTF-8 bytes.
    pub max_bytes: usize,
    /// The class of allowed characters.
    pub characters: CharacterClass,
    /// Punctuation that is allowed in addition to `characters` and `_`.
    #[serde(rename = "also")]
    pub extra_characters: String,
    /// Substrings that a name must not contain.
    #[serde(rename = "never")]
    pub forbidden_substrings: Vec<String>,
    /// Names that the engine reserves. A trailing `*` matches any suffix.
    pub reserved: Vec<String>,
}

impl Default for NameLimits {
    fn default() -> Self {
        Self {
            max_bytes: 128,
            characters: CharacterClass::default(),
            extra_characters: String::new(),
            forbidden_substrings: Vec::new(),
            reserved: Vec::new(),
        }
    }
}

/// The characters that an identifier can contain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CharacterClass {
    /// All characters except control characters.
    #[default]
    Any,
    /// Unicode letters and digits.
    Letters,
    /// ASCII letters and digits.
    Ascii,
}

/// How a string literal escapes quotes, backslashes and control characters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EscapeSyntax {
    /// `U&'\000A'`, as in the SQL standard.
    #[default]
    Unicode,
    /// `E'\n'`.
    EString,
    /// `'\n'` and `'\''`.
    Backslash,
}

/// The syntax and length limits of table and column comments.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommentSettings {
    /// The SQL syntax that sets a comment.
    pub style: CommentStyle,
    /// The maximum length of a table comment, in UTF-16 code units.
    pub max_table_length: Option<usize>,
    /// The maximum length of a column comment, in UTF-16 code units.
    pub max_column_length: Option<usize>,
}

/// The SQL syntax that sets a comment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentStyle {
    /// `COMMENT ON`.
    #[default]
    Statement,
    /// A `COMMENT` clause in the definition.
    Inline,
}

/// What assigns a new row's version, delete flag and load time: column defaults with a serial
/// column or a sequence, or the loader.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VersionGenerator {
    Serial,
    Sequence,
    #[default]
    Loader,
}

/// How to make NULL sort below every value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NullOrder {
    /// `NULLS FIRST` and `NULLS LAST`.
    #[default]
    Clause,
    /// NULL sorts lowest by default.
    Lowest,
    /// An `IS NOT NULL` sort key.
    Expression,
}

/// The query that finds the latest row of each key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LatestRowStrategy {
    /// `row_number()`. It is valid for every table, and is the fallback for the other strategies.
    #[default]
    RowNumber,
    /// Reads each key's latest version from the key index, and joins it to its row. It requires a
    /// unique index on the version.
    VersionJoin,
    /// One index probe for each key.
    Lateral,
    /// A join on each key's highest version.
    MaxJoin,
}

impl LatestRowStrategy {
    /// Returns whether this strategy looks up each key's rows in an index.
    pub fn uses_key_index(self) -> bool {
        matches!(self, Self::VersionJoin | Self::Lateral)
    }
}

/// The SQL type that a target uses for one logical type.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetType {
    /// The SQL type. It may contain the placeholders `{precision}` and `{scale}`.
    pub sql: String,
    /// The maximum total digits of a decimal, or fractional-second digits of a time.
    pub precision: Option<u32>,
    /// The earliest year that the type can store.
    pub first_year: Option<u32>,
    /// The precision and scale of a decimal that declares neither.
    pub default_digits: Option<(u32, u32)>,
    /// The SQL type with a `{length}` placeholder, used for `keep_lengths`.
    pub sized: Option<String>,
    /// The maximum `{length}` in `sized`.
    pub max_length: Option<u32>,
    /// The type to cast to in comparisons, if this type has no equality or ordering operators.
    pub compare_as: Option<String>,
    /// Other names of the type, used to recognize it in a type override.
    #[serde(default)]
    #[serde(rename = "also")]
    pub aliases: Vec<String>,
}

/// The `storage` section of a target's dialect file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StorageCapabilities {
    /// The supported formats. The first is the default.
    pub formats: Vec<StorageFormat>,
    /// The maximum compression level of each codec that has levels.
    pub levels: BTreeMap<String, u32>,
    /// The format of the metadata table, which grows by many small inserts.
    pub metadata_format: Option<String>,
    /// The clauses and properties that specify a table's directory.
    pub location_keywords: Vec<String>,
    /// Whether SQL can delete the files of a table that has an explicit location.
    pub clears_locations: bool,
    /// The properties that can be changed only by recreating the table.
    pub immutable_properties: Vec<String>,
}

/// A table storage format, such as ORC or Parquet.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageFormat {
    /// The name that the `format` setting uses.
    pub name: String,
    /// The supported codecs. The first is the default.
    #[serde(default)]
    pub compression: Vec<String>,
    /// The maximum size of one value. A table with a column that can exceed it uses the next
    /// format.
    pub max_value_bytes: Option<u64>,
    /// Whether existing files remain readable after an integer column is widened.
    #[serde(default)]
    pub widens_integers: bool,
    /// Additional limits on column names in this format.
    pub column: Option<NameLimits>,
}
