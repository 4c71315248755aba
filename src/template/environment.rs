//! Builds a MiniJinja environment, in which each part is a function.

use std::cell::Cell;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Object, Rest, Value};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior};

use super::part_file::{ParameterDefault, Signature};
use super::registry::{BUILT_IN_PREFIX, Registry};
use super::{attributes, files, filters, values};
use crate::dialect::Target;

/// The instruction limit of one render. It is enough for a table of 30,000 columns.
const FUEL: u64 = 20_000_000;
const MAX_CALL_DEPTH: u32 = 24;

/// Returns an environment that compiles each template of `registry` on its first use.
pub(super) fn build_environment(
    registry: &Arc<Registry>,
    target: &Arc<Target>,
) -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Custom("sql".into()));
    // In debug mode, an error names the undefined value.
    environment.set_debug(true);
    // Counting instructions takes time, and only an override can contain a runaway loop.
    environment.set_fuel((!registry.overrides.is_empty()).then_some(FUEL));
    let loader_registry = Arc::clone(registry);
    environment.set_loader(move |name| {
        let resolved = loader_registry.resolve_name(name);
        Ok(resolved.map(|(_, template)| template.text.to_string()))
    });
    filters::register_filters(&mut environment, target);
    let build_global = |attributes| attributes::build_map(attributes, &**target);
    environment.add_global("target", build_global(attributes::TARGET_ATTRIBUTES));
    environment.add_global("metadata", build_global(attributes::METADATA_ATTRIBUTES));
    environment.add_global("row", values::mark_as_sql("h"));
    for name in registry.list_names() {
        if let Some(function_name) = files::parse_part_name(name) {
            let part = Arc::new(PartFunction::new(registry, name));
            environment.add_function(
                function_name.to_owned(),
                move |state: &State, positional: Rest<Value>, arguments: Kwargs| {
                    part.check_call(&positional, &arguments)?;
                    part.render_body(state, arguments.into())
                },
            );
        }
    }
    environment
}

/// A part that templates can call.
#[derive(Debug)]
struct PartFunction {
    template_name: String,
    /// For an override that is a plain file, this is the signature of the part that it replaces.
    signature: Option<Signature>,
    /// False for an override that is a plain file, which can read any argument.
    checks_arguments: bool,
    /// The output, if the body contains no Jinja.
    constant_output: Option<Value>,
}

impl PartFunction {
    fn new(registry: &Registry, template_name: &str) -> Self {
        let resolve = |name: &str| registry.resolve_name(name).map(|(_, template)| template);
        let template = resolve(template_name).expect("listed names resolve");
        let get_replaced_signature =
            || (resolve(&format!("{BUILT_IN_PREFIX}{template_name}"))?.signature).clone();
        Self {
            template_name: template_name.to_owned(),
            signature: template.signature.clone().or_else(get_replaced_signature),
            checks_arguments: template.signature.is_some(),
            constant_output: (!template.text.contains('{'))
                .then(|| values::mark_as_sql(template.text.trim())),
        }
    }

    fn check_call(&self, positional: &[Value], arguments: &Kwargs) -> Result<(), Error> {
        let result = match &self.signature {
            _ if !positional.is_empty() => Err(format!(
                "part `{}` got a positional argument, expected `name=value`",
                files::parse_part_name(&self.template_name).unwrap_or_default()
            )),
            Some(signature) if self.checks_arguments => {
                signature.check_arguments(|| arguments.args())
            }
            _ => Ok(()),
        };
        result.map_err(|message| Error::new(ErrorKind::InvalidOperation, message))
    }

    /// Returns the trimmed output of the part, for `arguments` and the variables of the caller's `state`.
    fn render_body(self: &Arc<Self>, state: &State, arguments: Value) -> Result<Value, Error> {
        thread_local!(static CALL_DEPTH: Cell<u32> = const { Cell::new(0) });
        if let Some(output) = &self.constant_output {
            return Ok(output.clone());
        }
        let depth = CALL_DEPTH.get();
        if depth == MAX_CALL_DEPTH {
            let message = format!(
                "{} calls itself: part calls are nested more than {MAX_CALL_DEPTH} deep",
                self.template_name
            );
            return Err(Error::new(ErrorKind::InvalidOperation, message));
        }
        let get_argument = |name| arguments.as_object()?.get_value_by_str(name);
        let table = get_argument("table").or_else(|| state.lookup("table"));
        let created = get_argument("created");
        // A location that an override builds from `table.history` is then that of the created table.
        let created_table = created.as_ref().and_then(|created| {
            values::replace_history(table.as_ref()?, created.get_attr("name").ok()?)
        });
        let scope = PartScope {
            table: created_table.or(table),
            job: get_argument("job").or_else(|| state.lookup("job")),
            created: created.or_else(|| state.lookup("created")),
            part: Arc::clone(self),
            arguments,
        };
        CALL_DEPTH.set(depth + 1);
        let output = (state.get_template(&self.template_name))
            .and_then(|template| template.render(Value::from_object(scope)));
        CALL_DEPTH.set(depth);
        Ok(values::mark_as_sql(super::trim_in_place(output?)))
    }
}

/// The variables of a part: its arguments, their defaults, and the inherited variables.
#[derive(Debug)]
struct PartScope {
    table: Option<Value>,
    job: Option<Value>,
    created: Option<Value>,
    part: Arc<PartFunction>,
    arguments: Value,
}

impl Object for PartScope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        let get_default = || match &self.part.signature.as_ref()?.find_parameter(key)?.default {
            ParameterDefault::Constant(value) => Some(value.clone()),
            ParameterDefault::Required | ParameterDefault::Inherited => None,
        };
        match key {
            "table" => self.table.clone(),
            "job" => self.job.clone(),
            "created" => self.created.clone(),
            _ => (self.arguments.as_object()?.get_value_by_str(key)).or_else(get_default),
        }
    }
}
