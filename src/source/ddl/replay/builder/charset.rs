//! Adjusts a MySQL column's type for its character set.

use crate::catalog::SourceType;
use crate::source::ddl::statement::Charset;

/// Each text type, its binary counterpart, and its capacity in bytes.
const TEXT_TYPES: [(&str, &str, u64); 4] = [
    ("tinytext", "tinyblob", 255),
    ("text", "blob", 65_535),
    ("mediumtext", "mediumblob", 16_777_215),
    ("longtext", "longblob", u64::MAX),
];

/// Changes the canonical `source_type` to the type that the server stores for `charset`. `length`
/// is the `n` of `TEXT(n)`.
pub fn apply_charset(source_type: &mut SourceType, length: Option<u32>, charset: Charset) {
    if source_type.name == "text"
        && let Some(characters @ 1..) = length
    {
        source_type.name =
            select_text_type(u64::from(characters) * get_max_character_bytes(charset));
    }
    if charset == Charset::Binary {
        let strings = [("char", "binary"), ("varchar", "varbinary")];
        let mut pairs = TEXT_TYPES
            .iter()
            .map(|&(text, blob, _)| (text, blob))
            .chain(strings);
        if let Some((_, binary)) = pairs.find(|(text, _)| *text == source_type.name) {
            binary.clone_into(&mut source_type.name);
        }
    } else {
        // The members of an `enum` or `set` lose their trailing spaces.
        for member in (source_type.parameters.iter_mut()).filter(|member| member.ends_with(" '")) {
            *member = format!("{}'", member[..member.len() - 1].trim_end_matches(' '));
        }
    }
}

/// Applies `CONVERT TO CHARACTER SET`, which widens a text type so that it stores as many
/// characters in `to` as it did in `from`.
pub fn convert_charset(source_type: &mut SourceType, from: Charset, to: Charset) {
    if let Some((.., bytes)) = TEXT_TYPES
        .iter()
        .find(|(text, ..)| *text == source_type.name)
    {
        source_type.name = select_text_type(
            (bytes / get_max_character_bytes(from)).saturating_mul(get_max_character_bytes(to)),
        );
    }
    apply_charset(source_type, None, to);
}

fn get_max_character_bytes(charset: Charset) -> u64 {
    match charset {
        Charset::Binary => 1,
        Charset::Text {
            max_character_bytes,
        } => max_character_bytes.into(),
    }
}

fn select_text_type(bytes: u64) -> String {
    let smallest_type = TEXT_TYPES.iter().find(|&&(.., capacity)| bytes <= capacity);
    smallest_type
        .map_or("longtext", |(text, ..)| text)
        .to_owned()
}
