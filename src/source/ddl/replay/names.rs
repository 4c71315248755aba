//! Case-insensitive name comparison that preserves names differing only in case.

use std::borrow::Cow;

/// Returns `name` in lower case, without allocating if it is already lower-case ASCII.
pub fn fold_case(name: &str) -> Cow<'_, str> {
    match name
        .bytes()
        .all(|b| b.is_ascii() && !b.is_ascii_uppercase())
    {
        true => name.into(),
        false => name.to_lowercase().into(),
    }
}

/// Returns whether `a` and `b` are equal, ignoring case.
pub fn is_same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (!a.is_ascii() && a.to_lowercase() == b.to_lowercase())
}

/// Returns a case-insensitive hash of `name`, which is faster to compare than the name.
pub fn hash_name(name: &str) -> u64 {
    let mix = |hash: u64, byte: u8| hash.rotate_left(7) ^ u64::from(byte.to_ascii_lowercase());
    match name.is_ascii() {
        true => name.bytes().fold(0, mix),
        false => name.to_lowercase().bytes().fold(0, mix),
    }
}
