//! sqlcmd's scripting variables, `:setvar Name value` and `$(Name)`, and Flyway's `${name}`.

use std::collections::HashMap;

use super::limits::{self, ExpansionBudget};
use crate::catalog::SourceKind;
use crate::diagnostic::Result;

/// Variable values by lower-case name.
pub struct Variables {
    overrides: HashMap<String, String>,
    script_values: HashMap<String, String>,
    budget: ExpansionBudget,
}

impl Variables {
    /// Returns a variable set in which `overrides` take precedence over `:setvar`.
    pub fn new(overrides: &[(String, String)]) -> Self {
        let overrides = overrides
            .iter()
            .map(|(name, value)| (name.to_lowercase(), value.clone()));
        Self {
            overrides: overrides.collect(),
            script_values: HashMap::new(),
            budget: ExpansionBudget::default(),
        }
    }

    /// Applies the `arguments` of `:setvar`. A name without a value unsets the variable.
    pub fn apply_setvar(&mut self, arguments: &str) {
        match arguments.split_once(char::is_whitespace) {
            Some((name, value)) => {
                (self.script_values).insert(name.to_lowercase(), parse_argument(value))
            }
            None => self.script_values.remove(&arguments.to_lowercase()),
        };
    }

    /// Replaces each reference in `text` that has a value, including inside quotes, as sqlcmd does.
    /// Returns an error if the result exceeds a size limit.
    pub fn substitute_references(&mut self, text: &mut String, kind: SourceKind) -> Result<()> {
        if find_reference(text, kind).is_none() {
            return Ok(());
        }
        self.budget.add_input(text.len());
        let (mut expanded, mut rest) = (String::new(), text.as_str());
        while let Some((before, reference, after)) = find_reference(rest, kind) {
            let key = get_variable_name(reference).to_lowercase();
            match (self.overrides.get(&key)).or_else(|| self.script_values.get(&key)) {
                Some(value) => {
                    self.budget.consume_bytes(value.len())?;
                    expanded.extend([before, value]);
                }
                None => expanded.extend([before, reference]),
            }
            if expanded.len() > limits::MAX_STATEMENT_BYTES {
                return Err(limits::build_statement_size_error());
            }
            rest = after;
        }
        *text = expanded + rest;
        Ok(())
    }
}

/// Returns the text before the first variable reference in `text`, the reference, and the text
/// after it.
pub fn find_reference(text: &str, kind: SourceKind) -> Option<(&str, &str, &str)> {
    memchr::memchr_iter(b'$', text.as_bytes()).find_map(|start| {
        let (closing, symbols) = match text.as_bytes().get(start + 1)? {
            b'(' if kind == SourceKind::SqlServer => (')', "_-"),
            b'{' => ('}', "_-.:"),
            _ => return None,
        };
        let inside = &text[start + 2..];
        let length = inside.find(|c: char| !c.is_alphanumeric() && !symbols.contains(c))?;
        let after = inside[length..].strip_prefix(closing)?;
        (length > 0).then(|| {
            (
                &text[..start],
                &text[start..text.len() - after.len()],
                after,
            )
        })
    })
}

/// Returns `name` for the reference `$(name)` or `${name}`.
pub fn get_variable_name(reference: &str) -> &str {
    &reference[2..reference.len() - 1]
}

/// Returns the command argument in `text` without its double quotes or a trailing comment.
pub fn parse_argument(text: &str) -> String {
    let mut value = String::new();
    let mut is_quoted = false;
    let mut characters = text.trim().chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => value.push('"'),
            '"' => is_quoted = !is_quoted,
            _ if character.is_whitespace() && !is_quoted => break,
            _ => value.push(character),
        }
    }
    value
}
