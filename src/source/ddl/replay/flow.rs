//! Tracks reachability through T-SQL's `IF`, `ELSE`, blocks, `RETURN`, `GOTO` and `SET NOEXEC`.

use crate::source::ddl::split::Flow;
use crate::source::ddl::statement::Halt;

/// Whether a statement is executed, ordered from least to most certain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reachability {
    Never,
    /// It depends on a condition that cannot be evaluated. The statement is replayed if it applies
    /// and skipped without an error otherwise, because such conditions usually test for that.
    Unknown,
    /// It is executed, but skipped without an error if it does not apply, as inside `TRY`.
    ErrorsIgnored,
    #[default]
    Always,
}

impl Reachability {
    /// Returns the reachability of the opposite branch.
    pub fn to_negated(self) -> Self {
        match self {
            Self::Never => Self::Always,
            Self::Unknown => Self::Unknown,
            Self::ErrorsIgnored | Self::Always => Self::Never,
        }
    }
}

impl From<bool> for Reachability {
    fn from(reachability: bool) -> Self {
        if reachability {
            Self::Always
        } else {
            Self::Never
        }
    }
}

/// The control-flow state of a script.
#[derive(Default)]
pub struct ControlFlow {
    /// The reachability of the batch as a whole.
    base: Reachability,
    frames: Vec<Frame>,
    /// The reachability of the `ELSE` branch of each `IF` that has just ended, outermost first.
    pending_else_branches: Vec<Reachability>,
    /// The reachability of the rest of the script under `SET NOEXEC`.
    noexec_reachability: Reachability,
    /// The reachability of the rest of the batch after `RETURN` or `GOTO`.
    batch_reachability: Reachability,
    /// A `GOTO` may have been executed. Labels are not resolved.
    has_jumped: bool,
    /// An enclosing condition tests for a table that no input creates. The server may have that
    /// table, so a halt in the branch is treated as uncertain.
    has_missing_table: bool,
}

struct Frame {
    reachability: Reachability,
    role: FrameRole,
    /// It is in a `CATCH` block whose `TRY` block runs.
    is_in_catch: bool,
    is_in_loop: bool,
}

enum FrameRole {
    Block,
    Then { else_reachability: Reachability },
    Else,
}

impl ControlFlow {
    /// Returns the state at the start of a batch whose reachability is `base`.
    pub fn with_reachability(base: Reachability) -> Self {
        Self {
            base,
            ..Self::default()
        }
    }

    /// Returns the reachability of the next statement.
    pub fn get_reachability(&self) -> Reachability {
        match self.noexec_reachability.min(self.batch_reachability) {
            Reachability::Never => Reachability::Never,
            // An uncertain halt does not suppress errors in subsequent statements.
            _ => self.get_branch_reachability(),
        }
    }

    fn get_branch_reachability(&self) -> Reachability {
        self.frames
            .last()
            .map_or(self.base, |frame| frame.reachability)
    }

    /// Returns whether the next statement depends on a condition that cannot be evaluated.
    pub fn is_uncertain(&self) -> bool {
        self.get_branch_reachability()
            .min(self.noexec_reachability)
            .min(self.batch_reachability)
            == Reachability::Unknown
    }

    /// Returns whether the next statement is definitely reached, disregarding `SET NOEXEC`.
    pub fn is_certain(&self) -> bool {
        self.get_branch_reachability().min(self.batch_reachability) > Reachability::Unknown
    }

    /// Updates the reachability of the statements after `halt`.
    pub fn apply_halt(&mut self, halt: Halt) {
        let reached = match self.get_branch_reachability() {
            Reachability::Never => return,
            _ if self.batch_reachability == Reachability::Never => return,
            _ if self.has_jumped || (self.has_missing_table && self.is_in_branch()) => {
                Reachability::Unknown
            }
            reachability => reachability,
        };
        match halt {
            Halt::NoExec(true) => {
                self.noexec_reachability = self.noexec_reachability.min(reached.to_negated())
            }
            Halt::NoExec(false) => self.noexec_reachability = self.noexec_reachability.max(reached),
            _ if self.noexec_reachability == Reachability::Never => {}
            Halt::Return => {
                self.batch_reachability = self.batch_reachability.min(reached.to_negated())
            }
            Halt::Goto => {
                (self.batch_reachability, self.has_jumped) = (Reachability::Unknown, true)
            }
        }
    }

    /// Returns whether the next statement is in a branch or has a reachability other than `Always`.
    pub fn is_conditional(&self) -> bool {
        self.get_reachability() != Reachability::Always || self.is_in_branch()
    }

    fn is_in_branch(&self) -> bool {
        self.frames
            .iter()
            .any(|frame| !matches!(frame.role, FrameRole::Block))
    }

    /// Returns the number of open blocks and branches.
    pub fn get_depth(&self) -> usize {
        self.frames.len()
    }

    /// Enters the branch of an `IF` whose condition evaluates to `condition_result`.
    pub fn enter_if(&mut self, condition_result: Reachability, has_missing_table: bool) {
        self.has_missing_table =
            has_missing_table || (self.has_missing_table && self.is_in_branch());
        let outer = self.get_branch_reachability();
        // `ELSE IF` replaces its `ELSE` frame, so that a chain does not increase the depth.
        self.frames
            .pop_if(|frame| matches!(frame.role, FrameRole::Else));
        let else_reachability = outer.min(condition_result.to_negated());
        self.push_frame(
            outer.min(condition_result),
            FrameRole::Then { else_reachability },
        );
    }

    fn push_frame(&mut self, reachability: Reachability, role: FrameRole) {
        let is_in_catch = self.is_in_catch();
        self.frames.push(Frame {
            reachability,
            role,
            is_in_catch,
            is_in_loop: self.is_in_loop(),
        });
    }

    /// Marks the branch that was just entered as the body of a `WHILE` loop.
    pub fn mark_loop(&mut self) {
        if let Some(frame) = self.frames.last_mut() {
            frame.is_in_loop = true;
        }
    }

    /// Returns whether the next statement is inside a `WHILE` loop.
    pub fn is_in_loop(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.is_in_loop)
    }

    /// Returns whether the next statement is in a `CATCH` block whose `TRY` block is reachable.
    pub fn is_in_catch(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.is_in_catch)
    }

    /// Updates the state for the control-flow marker `flow`.
    pub fn apply_flow(&mut self, flow: Flow) {
        match flow {
            Flow::Begin => self.push_frame(self.get_branch_reachability(), FrameRole::Block),
            Flow::BeginTry => self.push_frame(
                self.get_branch_reachability()
                    .min(Reachability::ErrorsIgnored),
                FrameRole::Block,
            ),
            Flow::BeginCatch => self.frames.push(Frame {
                reachability: Reachability::Never,
                role: FrameRole::Block,
                is_in_catch: self.is_in_catch() || self.get_reachability() != Reachability::Never,
                is_in_loop: self.is_in_loop(),
            }),
            Flow::End => {
                while (self.frames.pop())
                    .is_some_and(|frame| !matches!(frame.role, FrameRole::Block))
                {}
                self.end_statement();
            }
            Flow::Else => {
                let reachability = self
                    .pending_else_branches
                    .pop()
                    .unwrap_or(Reachability::Unknown);
                // The enclosing `IF` statements remain open, and each may still have an `ELSE`.
                for else_reachability in std::mem::take(&mut self.pending_else_branches) {
                    self.push_frame(reachability, FrameRole::Then { else_reachability });
                }
                self.push_frame(reachability, FrameRole::Else);
            }
            Flow::Skipped => self.end_statement(),
            Flow::EndOfBatch => {
                *self = Self {
                    noexec_reachability: self.noexec_reachability,
                    ..Self::with_reachability(self.base)
                }
            }
            Flow::EndOfScript => *self = Self::default(),
        }
    }

    /// Closes the branches whose body was the statement just replayed.
    pub fn end_statement(&mut self) {
        let block = (self.frames.iter()).rposition(|frame| matches!(frame.role, FrameRole::Block));
        let branches = self.frames.drain(block.map_or(0, |index| index + 1)..);
        if branches.len() > 0 {
            self.pending_else_branches.clear();
        }
        self.pending_else_branches
            .extend(branches.filter_map(|frame| match frame.role {
                FrameRole::Then { else_reachability } => Some(else_reachability),
                _ => None,
            }));
    }
}
