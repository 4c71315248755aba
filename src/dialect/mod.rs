//! The capabilities of sources and targets, loaded from YAML dialect files.

mod feeds;
mod jobs;
mod load;
mod logical_type;
mod quote;
mod source;
mod target;

pub use feeds::{FeedCapabilities, LocationForm};
pub use jobs::JobCapabilities;
pub use logical_type::{LogicalType, LogicalTypeKind};
pub use source::SourceDialect;
pub use target::{
    AlterCapabilities, CharacterClass, CommentSettings, CommentStyle, EscapeSyntax,
    IdentifierRules, LatestRowStrategy, LetterCase, NameLimits, NullOrder, StorageCapabilities,
    StorageFormat, Target, TargetType, VersionGenerator,
};
