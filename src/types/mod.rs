//! Maps logical types to target types, parses target types, and finds the common type of two types.

pub(crate) mod mapping;
pub(crate) mod parsing;
pub(crate) mod widening;
