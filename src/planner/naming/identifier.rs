//! Normalizes identifiers for a target: folds their case, replaces invalid characters, and makes
//! them unique.

use std::borrow::Cow;

use foldhash::{HashSet, HashSetExt};
use heck::ToSnakeCase;

use crate::config::NameCase;
use crate::dialect::{CharacterClass, LetterCase, NameLimits, Target};
use crate::text;

/// The prefix added to a name that the engine or lastrow reserves.
pub(crate) const RENAMED_PREFIX: &str = "source_";

/// Normalizes one kind of identifier: schema, table or column names.
#[derive(Debug, Clone, Copy)]
pub(crate) struct IdentifierNormalizer<'t> {
    /// The target's restrictions on this kind of identifier.
    pub limits: &'t NameLimits,
    case: NameCase,
    target_case: LetterCase,
}

/// A source name with only characters that the target allows. It can still be too long or in use.
#[derive(Debug, Clone)]
pub(crate) struct BaseName {
    /// The normalized name.
    pub text: String,
    /// How `text` differs from the source name.
    pub change: NameChange,
}

/// How normalization changed a name. If two names conflict, the one with the smaller change is
/// allocated first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NameChange {
    None,
    Case,
    Characters,
    Reserved,
}

impl<'t> IdentifierNormalizer<'t> {
    /// Returns a normalizer that applies `limits` and the case style `case`.
    pub(crate) fn new(limits: &'t NameLimits, case: NameCase, target: &Target) -> Self {
        Self {
            limits,
            case,
            target_case: target.names.case,
        }
    }

    /// Returns a normalizer for configured names, which does not apply the `names.case` style.
    pub(crate) fn with_preserved_case(self) -> Self {
        Self {
            case: NameCase::Preserve,
            ..self
        }
    }

    /// Returns the base name for the source name `source`.
    pub(crate) fn normalize_name(&self, source: &str) -> BaseName {
        let folded = self.fold_case(source);
        let (text, change) = match self.is_valid(&folded) {
            true if folded == source => (folded, NameChange::None),
            true => (folded, NameChange::Case),
            false => (
                self.replace_invalid_characters(&folded),
                NameChange::Characters,
            ),
        };
        match self.is_reserved(&text) {
            true => BaseName {
                text: format!("{RENAMED_PREFIX}{text}"),
                change: NameChange::Reserved,
            },
            false => BaseName { text, change },
        }
    }

    fn fold_case(&self, name: &str) -> String {
        match self.case {
            NameCase::SnakeCase if name.contains(char::is_alphanumeric) => name.to_snake_case(),
            NameCase::Preserve if self.target_case != LetterCase::Lowered => name.to_owned(),
            _ => name.to_lowercase(),
        }
    }

    fn is_allowed_character(&self, character: char) -> bool {
        if character.is_ascii_alphanumeric() || character == '_' {
            return true;
        }
        match self.limits.characters {
            CharacterClass::Any => {
                !character.is_control() && !matches!(character, '\u{2028}' | '\u{2029}')
            }
            CharacterClass::Letters if character.is_alphanumeric() => true,
            CharacterClass::Letters | CharacterClass::Ascii => {
                self.limits.extra_characters.contains(character)
            }
        }
    }

    /// Returns whether the target allows the characters of `name`. The length is not checked.
    pub(crate) fn is_valid(&self, name: &str) -> bool {
        let may_be_padded = self.limits.characters == CharacterClass::Any;
        !name.is_empty()
            && name
                .chars()
                .all(|character| self.is_allowed_character(character))
            && (may_be_padded || name.trim() == name)
            && !self
                .limits
                .forbidden_substrings
                .iter()
                .any(|sequence| name.contains(sequence))
    }

    /// Returns `name` with invalid characters transliterated or replaced: `Größe (kg)` becomes
    /// `grosse_kg`.
    fn replace_invalid_characters(&self, name: &str) -> String {
        let mut name = name.to_owned();
        for sequence in &self.limits.forbidden_substrings {
            name = name.replace(sequence, "\0");
        }
        let mut transliterated = String::new();
        for character in name.chars() {
            if self.is_allowed_character(character) {
                transliterated.push(character);
            } else if let Some(ascii) = deunicode::deunicode_char(character)
                && character.is_alphanumeric()
            {
                let mask_invalid = |character: char| {
                    if character.is_ascii_alphanumeric() {
                        character
                    } else {
                        '\0'
                    }
                };
                transliterated.extend(ascii.to_lowercase().chars().map(mask_invalid));
            } else {
                transliterated.push('\0');
            }
        }
        let words = transliterated.split('\0').filter(|word| !word.is_empty());
        match text::join_strings(words, "_").trim() {
            "" => "unnamed".to_owned(),
            valid => valid.to_owned(),
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        let name = self.get_comparison_key(name);
        (self.limits.reserved.iter()).any(|reserved| match reserved.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == *reserved,
        })
    }

    /// Returns a key that is equal for two names if the target treats them as the same identifier.
    pub(crate) fn get_comparison_key<'a>(&self, name: &'a str) -> Cow<'a, str> {
        match self.target_case {
            LetterCase::Ignored => Cow::Owned(name.to_lowercase()),
            LetterCase::Significant | LetterCase::Lowered => Cow::Borrowed(name),
        }
    }
}

/// The prefix and suffix added to a base name, such as `_hist`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Affixes<'a> {
    /// The text before the base name.
    pub prefix: &'a str,
    /// The text after the base name.
    pub suffix: &'a str,
}

impl<'a> Affixes<'a> {
    /// Returns affixes with `suffix` and no prefix.
    pub(crate) fn from_suffix(suffix: &'a str) -> Self {
        Self { prefix: "", suffix }
    }

    /// Returns `base_name` with the prefix and the suffix added.
    pub(crate) fn apply_to_name(self, base_name: &str) -> String {
        [self.prefix, base_name, self.suffix].concat()
    }
}

/// The names in use in one schema or one table.
#[derive(Debug)]
pub(crate) struct Namespace<'t> {
    normalizer: IdentifierNormalizer<'t>,
    used_names: HashSet<String>,
}

impl<'t> Namespace<'t> {
    /// Returns an empty namespace with memory reserved for `capacity` names.
    pub(crate) fn new(normalizer: IdentifierNormalizer<'t>, capacity: usize) -> Self {
        Self {
            normalizer,
            used_names: HashSet::with_capacity(capacity),
        }
    }

    /// Reserves `name`. Returns false if it exceeds `max_bytes` or is already in use.
    pub(crate) fn reserve_name(&mut self, name: &str) -> bool {
        name.len() <= self.normalizer.limits.max_bytes
            && self
                .used_names
                .insert(self.normalizer.get_comparison_key(name).into_owned())
    }

    /// Reserves and returns `base_name` with `affixes`. If that name is too long or in use, a
    /// fingerprint of `source` is appended to `base_name`. The fingerprint does not depend on the
    /// other names in the namespace.
    pub(crate) fn allocate_name(
        &mut self,
        base_name: &str,
        affixes: Affixes<'_>,
        source: &str,
    ) -> String {
        let mut name = affixes.apply_to_name(base_name);
        let mut seed = Cow::Borrowed(source);
        while !self.reserve_name(&name) {
            let fingerprint = text::compute_fingerprint(&seed);
            let reserved_bytes =
                affixes.prefix.len() + affixes.suffix.len() + fingerprint.len() + 1;
            let truncated =
                text::truncate_bytes(base_name, self.normalizer.limits.max_bytes - reserved_bytes);
            name = affixes.apply_to_name(&format!(
                "{}_{fingerprint}",
                truncated.trim_end_matches('_')
            ));
            seed.to_mut().push('\0');
        }
        name
    }

    /// Returns whether `allocate_name` can return `name` for `base_name` and `affixes`.
    pub(crate) fn can_allocate(&self, name: &str, base_name: &str, affixes: Affixes<'_>) -> bool {
        const FINGERPRINT_LENGTH: usize = "_123abc".len();
        let is_same_name = |other: String| {
            self.normalizer.get_comparison_key(&other) == self.normalizer.get_comparison_key(name)
        };
        let reserved_bytes = affixes.prefix.len() + affixes.suffix.len() + FINGERPRINT_LENGTH;
        let build_fingerprinted_name = || {
            let end = name.len().checked_sub(affixes.suffix.len())?;
            let fingerprint = name.get(end.checked_sub(FINGERPRINT_LENGTH)?..end)?;
            let digits = fingerprint.strip_prefix('_')?;
            let truncated =
                text::truncate_bytes(base_name, self.normalizer.limits.max_bytes - reserved_bytes);
            (digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| {
                affixes.apply_to_name(&[truncated.trim_end_matches('_'), fingerprint].concat())
            })
        };
        is_same_name(affixes.apply_to_name(base_name))
            || build_fingerprinted_name().is_some_and(is_same_name)
    }

    /// Returns `previous` if it is still valid for `base_name`, so that a new conflicting name does
    /// not rename an existing object. Otherwise it allocates a name. The caller must reserve
    /// `previous` before any allocation.
    pub(crate) fn reuse_or_allocate_name(
        &mut self,
        previous: Option<&str>,
        base_name: &str,
        affixes: Affixes<'_>,
        source: &str,
    ) -> String {
        match previous.filter(|name| self.can_allocate(name, base_name, affixes)) {
            Some(name) => name.to_owned(),
            None => self.allocate_name(base_name, affixes, source),
        }
    }
}

/// Returns the name of an auxiliary table of `table`: its name with `suffix`, within the length
/// limit of `target`.
pub(crate) fn derive_table_name(table: &str, suffix: &str, target: &Target) -> String {
    let normalizer = IdentifierNormalizer::new(&target.names.table, NameCase::Preserve, target);
    Namespace::new(normalizer, 1).allocate_name(table, Affixes::from_suffix(suffix), table)
}

/// Returns why the object is renamed, or `None` if `allocated` is `expected` and normalization
/// changed at most the case.
pub(crate) fn describe_rename(
    base_name: &BaseName,
    expected: &str,
    allocated: &str,
    limits: &NameLimits,
) -> Option<String> {
    if expected.len() > limits.max_bytes {
        return Some(format!(
            "the target limits identifiers to {} bytes",
            limits.max_bytes
        ));
    }
    let reason = match base_name.change {
        _ if expected != allocated => "its default name is already in use",
        NameChange::Characters => "its name contains characters that the target does not allow",
        NameChange::Reserved => "its name is reserved",
        NameChange::None | NameChange::Case => return None,
    };
    Some(reason.to_owned())
}
