//! Tracks the variables with known values, for evaluating conditions.

use super::Replay;
use crate::source::ddl::condition::Value;
use crate::source::ddl::statement::Statement;

impl Replay {
    /// Stores `value` for `variable`, or removes the variable if its value or the statement's
    /// reachability is unknown.
    pub(super) fn assign_constant(&mut self, variable: String, value: &Value) {
        match self
            .evaluate_value(value)
            .filter(|_| !self.control.is_uncertain())
        {
            Some(constant) => self.constants.insert(variable, constant),
            None => self.constants.remove(&variable),
        };
    }

    /// Returns the variables to invalidate after `statements` run. Any statement other than a
    /// simple assignment may set the variables in its `text`, for example with `INTO` or `OUTPUT`.
    pub(super) fn list_invalidated_variables(
        &self,
        text: &str,
        statements: &[Statement],
    ) -> Vec<String> {
        let is_assignment = |statement| matches!(statement, &Statement::AssignConstant { .. });
        if self.constants.is_empty() || statements.iter().any(is_assignment) {
            return Vec::new();
        }
        let words = text.split(|c: char| !c.is_alphanumeric() && !"@_$#".contains(c));
        let variables = words.filter_map(|word| Some(&word[word.find('@')?..]));
        variables.map(str::to_lowercase).collect()
    }
}
