//! The commands and flags. The doc comments of commands and fields are their help texts.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use lastrow::catalog::SourceKind;
use lastrow::config::{Latest, Load, NameCase, Rules, Via};
use lastrow::inspect::Format;
use lastrow::render::PointInTime;

use super::values::{
    build_keyword_parser, parse_assignment, parse_renamed_column, parse_renamed_table,
    parse_scoped_load,
};

const AFTER_HELP: &str = "\
Settings come from flags and from lastrow.yaml; flags take precedence. A server's password comes from its URL \
or from LASTROW_PASSWORD.

Exit status: 0 on success; 1 when `check` finds a difference; 2 on an error, with nothing on \
stdout and no file changed.";

/// Writes the SQL that keeps every version of every row of a SQL Server or MySQL database in a
/// warehouse
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global_flags: GlobalFlags,
}

/// The subcommands of `lastrow`.
#[derive(Subcommand)]
pub enum Command {
    /// Print history tables, their metadata rows and their views
    #[command(
        after_help = "Examples:\n  lastrow generate shop.sql --target postgres | psql -v ON_ERROR_STOP=1\n  \
        lastrow generate mysql://etl@db/shop --target hive --views all --out warehouse"
    )]
    Generate {
        #[command(flatten)]
        project: ProjectFlags,
        /// Write one file for each table under DIR/schema; `-` prints to stdout
        #[arg(short, long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Show a source's tables, columns and keys; with a target, also their mapping and lossy conversions
    #[command(after_help = "Examples:\n  lastrow inspect shop.sql --target hive\n  \
        lastrow inspect sqlserver://etl@db/Sales --format json > sales.json")]
    Inspect {
        #[command(flatten)]
        project: ProjectFlags,
        #[arg(long, value_parser = build_keyword_parser::<Format>(), ignore_case = true, default_value = "text")]
        format: Format,
    },
    /// Create a project: write a lastrow.yaml from these flags
    #[command(after_help = "Example:\n  lastrow init mysql://etl@db/shop --target postgres")]
    Init {
        #[command(flatten)]
        project: ProjectFlags,
        /// The output directory of `migrate` [default: warehouse]
        #[arg(short, long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Write the next migration if the source or the settings have changed, and refresh schema/
    #[command(after_help = "Examples:\n  lastrow migrate\n  \
        lastrow migrate shop.sql --target postgres --out warehouse")]
    Migrate {
        #[command(flatten)]
        migration_flags: MigrationFlags,
        /// The description in the migration's file name
        #[arg(long, help_heading = "Changes")]
        name: Option<String>,
    },
    /// Report what `migrate` would change, without writing; exit 1 if there are pending changes
    #[command(after_help = "Example:\n  lastrow check --format markdown")]
    Check {
        #[command(flatten)]
        migration_flags: MigrationFlags,
        #[arg(
            long,
            value_parser = build_keyword_parser::<Format>(), ignore_case = true,
            default_value = "text",
            help_heading = "Changes"
        )]
        format: Format,
    },
    /// Print latest-row views for the existing history tables of a warehouse
    #[command(
        after_help = "Example:\n  lastrow views postgres://etl@warehouse/dw | psql -v ON_ERROR_STOP=1 dw"
    )]
    Views {
        /// postgres://user@host/database, for PostgreSQL, Greenplum or HAWQ
        url: Option<String>,
        #[command(flatten)]
        flags: ViewsFlags,
    },
    /// Write the scripts that load the history tables and verify them
    #[command(
        after_help = "Example:\n  lastrow jobs mysql://etl@db/shop --target postgres --out warehouse"
    )]
    Jobs {
        #[command(flatten)]
        project: ProjectFlags,
        /// Write the scripts under DIR/jobs
        #[arg(short, long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Print a point-in-time query, a change query or a feed's load statement
    #[command(after_help = "Example:\n  lastrow query as-of shop.deal --at 2024-05-04")]
    #[command(subcommand)]
    Query(QueryCommand),
    /// Print predefined SQL that needs no source database; without a subcommand, list the recipes
    #[command(
        after_help = "Examples:\n  lastrow recipe access-log --target hive --location /logs/www\n  \
        lastrow recipe run-log --target postgres --out warehouse\n  \
        lastrow recipe local-metastore --location /srv/hive > hive-site.xml"
    )]
    Recipe {
        #[command(subcommand)]
        recipe: Option<super::recipe::Recipe>,
    },
    /// List the templates of a target, or print one in order to override it
    #[command(after_help = "Example:\n  lastrow template show latest_view.sql --target postgres")]
    #[command(subcommand)]
    Template(super::template::TemplateCommand),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  lastrow completions bash > ~/.local/share/bash-completion/completions/lastrow"
    )]
    Completions {
        #[arg(value_enum)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  lastrow man > ~/.local/share/man/man1/lastrow.1")]
    Man,
    /// Print the JSON Schema of lastrow.yaml, for editors
    #[command(after_help = "Example:\n  lastrow schema > lastrow.schema.json")]
    Schema,
}

impl Command {
    /// Returns whether the command reads the config file.
    pub fn reads_config(&self) -> bool {
        !matches!(
            self,
            Self::Init { .. } | Self::Completions { .. } | Self::Man | Self::Schema
        )
    }
}

/// The subcommands of `lastrow query`.
#[derive(Subcommand)]
pub enum QueryCommand {
    /// Query a table's rows as of a timestamp, inclusive
    #[command(after_help = "Example:\n  lastrow query as-of shop.deal --at 2024-05-04T10:30:00Z")]
    AsOf {
        /// The source table, as `table` or `schema.table`
        table: String,
        /// The timestamp, in UTC unless it has an offset. If omitted, the query uses the variable as_of
        #[arg(long, value_name = "TIME")]
        at: Option<PointInTime>,
        #[command(flatten)]
        project: ProjectFlags,
    },
    /// Query the keys with a version in (since, until], each labelled New, Update, Deleted or NoChange
    #[command(
        after_help = "Example:\n  lastrow query changes shop.deal --since 2024-05-04 --until 2024-05-05"
    )]
    Changes {
        /// The source table, as `table` or `schema.table`
        table: String,
        /// The exclusive start, in UTC unless it has an offset. If omitted, the query uses the variable since
        #[arg(long, value_name = "TIME")]
        since: Option<PointInTime>,
        /// The inclusive end, in UTC unless it has an offset. If omitted, the query uses the variable until
        #[arg(long, value_name = "TIME")]
        until: Option<PointInTime>,
        /// Also list the keys with no version in the interval, as NoChange
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        project: ProjectFlags,
    },
    /// Append a feed's new and changed rows to its history
    #[command(after_help = "Example:\n  lastrow query load keywords | psql -v ON_ERROR_STOP=1")]
    Load {
        /// A feed that has a key, as `name` or `schema.name`
        feed: String,
        #[command(flatten)]
        project: ProjectFlags,
    },
}

/// The flags that every command accepts.
#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct GlobalFlags {
    /// The config file [default: lastrow.yaml, if it exists]
    #[arg(short, long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Turn warnings into errors
    #[arg(long, global = true)]
    pub strict: bool,
    /// Suppress the warnings with these codes
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// List every warning, instead of the first few of each code
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

/// The flags of every command that plans a source.
#[derive(Args)]
pub struct ProjectFlags {
    /// A .sql file, a directory of .sql files, `-` for stdin, a saved `inspect` JSON file, a mysql:// or
    /// sqlserver:// URL, or a JDBC or ADO connection string
    #[arg(value_name = "SOURCE")]
    pub sources: Vec<String>,
    /// The same as SOURCE
    #[arg(long = "source", value_name = "SOURCE", hide = true)]
    pub flag_sources: Vec<String>,
    #[command(flatten)]
    pub target: TargetFlags,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub tables: TableFlags,
    #[command(flatten)]
    pub loading: LoadFlags,
    #[command(flatten)]
    pub script: ScriptFlags,
    /// A database to read; may be repeated
    #[arg(long = "database", value_name = "NAME", help_heading = "Servers")]
    pub databases: Vec<String>,
    #[command(flatten)]
    pub connection: ConnectionFlags,
}

/// The flags that select the target and its templates.
#[derive(Args)]
pub struct TargetFlags {
    /// postgres, hawq, greenplum, duckdb, hive, spark, trino, presto, impala, or a dialect file
    #[arg(short, long, help_heading = "Target")]
    pub target: Option<String>,
    /// A variant of the target, such as iceberg for trino
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    pub variant: Option<String>,
    /// A directory of templates that override the built-in templates
    #[arg(long, value_name = "DIR", help_heading = "Target")]
    pub templates: Option<PathBuf>,
}

/// The flags that select tables.
#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct SelectionFlags {
    /// Select only these tables: `table` or `schema.table`, with * as a wildcard
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    pub include: Vec<String>,
    /// Skip the tables that match these patterns
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    pub exclude: Vec<String>,
}

/// The flags that set table rules and naming.
#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableFlags {
    /// Additional views for each table: versions, as_of, changes, or all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub views: Vec<String>,
    /// The kind of object that provides the latest rows
    #[arg(long, value_parser = build_keyword_parser::<Latest>(), ignore_case = true)]
    pub latest: Option<Latest>,
    /// The columns that identify a row
    #[arg(long, value_name = "[TABLE=]COLUMNS")]
    pub key: Vec<String>,
    /// The columns, or source_position, that order the versions of a key
    #[arg(long, value_name = "[TABLE=]COLUMNS")]
    pub order_by: Vec<String>,
    /// The soft-delete column of the source table
    #[arg(long, value_name = "[TABLE=]COLUMN")]
    pub deleted_when: Vec<String>,
    /// Columns to exclude from the warehouse
    #[arg(long, value_name = "[TABLE=]COLUMNS")]
    pub exclude_columns: Vec<String>,
    /// Confirm that these columns may be stored in clear text, although their values may come from a hashed or excluded column
    #[arg(long, value_name = "[TABLE=]COLUMNS")]
    pub unprotected: Vec<String>,
    /// The time zone of source timestamps without an offset, such as Europe/Oslo
    #[arg(long, value_name = "[TABLE=]ZONE")]
    pub source_time_zone: Vec<String>,
    /// Map the source schema FROM to the target schema TO
    #[arg(long, value_name = "[FROM=]TO")]
    pub schema: Vec<String>,
    /// The letter case of generated identifiers
    #[arg(long, value_parser = build_keyword_parser::<NameCase>(), ignore_case = true, value_name = "CASE")]
    pub name_case: Option<NameCase>,
    /// Keep the declared maximum lengths of string columns
    #[arg(long)]
    pub keep_lengths: bool,
}

/// The flags for reading SQL scripts.
#[derive(Args)]
#[command(next_help_heading = "Scripts")]
pub struct ScriptFlags {
    /// The SQL dialect of the scripts, if it cannot be detected
    #[arg(long, value_parser = build_keyword_parser::<SourceKind>(), ignore_case = true, value_name = "DIALECT")]
    pub from: Option<SourceKind>,
    /// The encoding of a script that is not UTF-8 and has no byte-order mark
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// A value for a sqlcmd variable or a Flyway placeholder
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    pub variables: Vec<(String, String)>,
}

/// The flags for connecting to a server.
#[derive(Args)]
#[command(next_help_heading = "Servers")]
pub struct ConnectionFlags {
    /// Trust the certificate authority in this PEM file
    #[arg(long, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// The timeout for the server
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
}

/// The flags that `migrate` and `check` share.
#[derive(Args)]
pub struct MigrationFlags {
    #[command(flatten)]
    pub project: ProjectFlags,
    /// The output directory, which contains schema/, migrations/ and lastrow.lock
    #[arg(short, long, value_name = "DIR", help_heading = "Changes")]
    pub out: Option<PathBuf>,
    /// Declare that a source table was renamed
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_renamed_table, help_heading = "Changes")]
    pub renamed_table: Vec<(String, Rules)>,
    /// Declare that a source column was renamed
    #[arg(long, value_name = "TABLE.OLD=NEW", value_parser = parse_renamed_column, help_heading = "Changes")]
    pub renamed_column: Vec<(String, Rules)>,
    /// Treat every added table and column as new, even if it resembles a removed one
    #[arg(long, help_heading = "Changes")]
    pub not_renamed: bool,
    /// Continue even if a large share of the source's tables or columns was removed
    #[arg(long, help_heading = "Changes")]
    pub accept_drops: bool,
}

/// The flags that configure load jobs.
#[derive(Args)]
#[command(next_help_heading = "Loading")]
pub struct LoadFlags {
    /// The tool that transfers the rows [default: client]
    #[arg(long, value_parser = build_keyword_parser::<Via>(), ignore_case = true)]
    pub via: Option<Via>,
    /// The load mode: snapshot, incremental[:COLUMN] or cdc
    #[arg(long, value_name = "[TABLE=]MODE", value_parser = parse_scoped_load)]
    pub load: Vec<(String, Load)>,
    /// Columns to extract only as a SHA-256 digest
    #[arg(long, value_name = "[TABLE=]COLUMNS")]
    pub hash: Vec<String>,
}

/// The flags of `views`.
#[derive(Args)]
pub struct ViewsFlags {
    #[command(flatten)]
    pub target: TargetFlags,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub connection: ConnectionFlags,
}
