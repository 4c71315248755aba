//! Finds the columns that the expression of a computed column references.
//!
//! Servers quote and escape stored expressions in several ways, so a name is matched as a
//! sequence of words, ignoring case and punctuation. This can report a column that is not
//! referenced, such as `id` for `[order id]`.

use std::collections::{BTreeSet, HashMap};

/// Maps column names to keys of the caller's choice, such as column indexes.
pub struct ColumnMatcher<Key> {
    names_by_first_word: HashMap<String, Vec<(Vec<String>, Key)>>,
    /// Columns whose names consist of punctuation. They match every expression.
    wordless_keys: Vec<Key>,
}

impl<Key: Copy + Ord> ColumnMatcher<Key> {
    /// Returns a matcher for `columns`, which are `(name, key)` pairs.
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Key)>) -> Self {
        let mut names_by_first_word: HashMap<_, Vec<_>> = HashMap::new();
        let mut wordless_keys = Vec::new();
        for (name, key) in columns {
            let words = split_words(name);
            match words.first().cloned() {
                Some(first) => names_by_first_word
                    .entry(first)
                    .or_default()
                    .push((words, key)),
                None => wordless_keys.push(key),
            }
        }
        Self {
            names_by_first_word,
            wordless_keys,
        }
    }

    /// Returns the keys of the columns that `expression` references, except `own_key`.
    pub fn find_inputs(&self, expression: &str, own_key: Key) -> BTreeSet<Key> {
        let words = split_words(expression);
        let mut keys = BTreeSet::from_iter(self.wordless_keys.iter().copied());
        for (index, word) in words.iter().enumerate() {
            let candidates = self.names_by_first_word.get(word).into_iter().flatten();
            let matches = candidates.filter(|(name, _)| words[index..].starts_with(name));
            keys.extend(matches.map(|(_, key)| key));
        }
        keys.remove(&own_key);
        keys
    }
}

fn split_words(text: &str) -> Vec<String> {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
