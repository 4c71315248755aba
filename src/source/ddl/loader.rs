//! Sends each script's statements to the pipeline, and executes client commands (`:setvar`, `:r`
//! and `source`).

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::grammar::SessionVariables;
use super::input::Input;
use super::pipeline::Pipeline;
use super::split::{self, Flow, RawStatement, RawStatementKind, Splitter};
use super::{ScriptOptions, limits, sqlcmd};
use crate::catalog::SourceKind;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::source::{Progress, ReadResult};

/// Reads scripts in order and resolves their includes.
pub struct ScriptLoader {
    kind: SourceKind,
    encoding: Option<&'static Encoding>,
    variables: sqlcmd::Variables,
    /// The scripts that were read as inputs. A file that is both an input and included is read only
    /// in the role that comes first.
    listed_paths: HashSet<PathBuf>,
    include_counts: HashMap<PathBuf, usize>,
    include_depth: usize,
    /// Stores the MySQL session variables while they are transferred to or from an included script.
    session_variables: SessionVariables,
    pipeline: Pipeline,
    progress: Progress,
}

impl ScriptLoader {
    /// Returns a loader for scripts of dialect `kind`. `encoding` applies to included files.
    pub fn new(
        kind: SourceKind,
        encoding: Option<&'static Encoding>,
        options: &ScriptOptions,
    ) -> Self {
        Self {
            kind,
            encoding,
            variables: sqlcmd::Variables::new(&options.variables),
            listed_paths: HashSet::new(),
            include_counts: HashMap::new(),
            include_depth: 0,
            session_variables: SessionVariables::default(),
            pipeline: Pipeline::new(kind),
            progress: options.progress.clone(),
        }
    }

    /// Reads a top-level script, and skips it if it was already read or included. Returns the first
    /// fatal error.
    pub fn read_input(&mut self, input: Input) -> Result<()> {
        if let Some(file) = input.path.as_deref().map(canonicalize_path)
            && (self.include_counts.contains_key(&file) || !self.listed_paths.insert(file))
        {
            return Ok(());
        }
        let location = SourceLocation {
            file: input.name.clone(),
            line: 1,
        };
        self.session_variables = SessionVariables::default();
        self.read_script(input)?;
        self.pipeline.push_statement(RawStatement::new(
            RawStatementKind::Flow(Flow::EndOfScript),
            Vec::new(),
            location,
        ))
    }

    /// Replays the remaining statements and returns the resulting tables and diagnostics.
    pub fn finish(self) -> Result<ReadResult> {
        self.pipeline.finish()
    }

    fn read_script(&mut self, mut input: Input) -> Result<()> {
        let text = Box::new(self.progress.wrap_reader(input.open()?));
        let mut splitter = split::create_splitter(self.kind, input.name.clone(), text);
        self.swap_session_variables(&mut *splitter);
        while let Some(mut raw_statement) = splitter.next_statement()? {
            let substituted = self
                .variables
                .substitute_references(&mut raw_statement.text, self.kind);
            substituted.map_err(|error| error.with_location(raw_statement.location.clone()))?;
            // With an explicit encoding, the decoder has already replaced invalid bytes with
            // U+FFFD.
            raw_statement.has_invalid_bytes |= self.encoding.is_some();
            match raw_statement.content {
                RawStatementKind::SetVariable => self.variables.apply_setvar(&raw_statement.text),
                RawStatementKind::Include => {
                    self.swap_session_variables(&mut *splitter);
                    self.include_script(&raw_statement.text, &input, raw_statement.location)?;
                    self.swap_session_variables(&mut *splitter);
                }
                _ => self.pipeline.push_statement(raw_statement)?,
            }
        }
        self.swap_session_variables(&mut *splitter);
        Ok(())
    }

    fn swap_session_variables(&mut self, splitter: &mut dyn Splitter) {
        if let Some(variables) = splitter.get_session_variables() {
            std::mem::swap(variables, &mut self.session_variables);
        }
    }

    /// Reads the script named by `argument`, resolved against the directory of `parent_script` and
    /// then against the working directory.
    fn include_script(
        &mut self,
        argument: &str,
        parent_script: &Input,
        location: SourceLocation,
    ) -> Result<()> {
        let path_text = match self.kind {
            SourceKind::SqlServer => sqlcmd::parse_argument(argument),
            SourceKind::MySql => argument.to_owned(),
        };
        let relative_path = PathBuf::from(path_text.replace('\\', "/"));
        let directory = parent_script.path.as_deref().and_then(Path::parent);
        let sibling_path = directory.map(|directory| directory.join(&relative_path));
        let Some(path) =
            (sibling_path.into_iter().chain([relative_path])).find(|path| path.is_file())
        else {
            let message = format!("included script {path_text} was not found and is skipped");
            let warning = Diagnostic::new(DiagnosticCode::MissingInclude, message).with_hint(
                "if it defines tables, put it in the directory of the script that includes it",
            );
            return self.pipeline.add_warning(warning.with_location(location));
        };
        let file = canonicalize_path(&path);
        if self.listed_paths.contains(&file) {
            return Ok(());
        }
        let include_count = self.include_counts.entry(file).or_default();
        *include_count += 1;
        if *include_count > limits::MAX_INCLUDE_COUNT {
            let message = format!(
                "script {path_text} is included more than {} times",
                limits::MAX_INCLUDE_COUNT
            );
            return Err(
                Diagnostic::new(DiagnosticCode::ScriptLimit, message).with_location(location)
            );
        }
        if self.include_depth == limits::MAX_SCRIPT_DEPTH {
            return Err(
                limits::build_depth_error("included scripts", self.include_depth)
                    .with_location(location),
            );
        }
        self.include_depth += 1;
        self.read_script(Input::from_file(path, self.encoding))?;
        self.include_depth -= 1;
        Ok(())
    }
}

fn canonicalize_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
