//! Splits a part file into its parts.
//!
//! A part file contains only `{% macro %}` definitions and comments. Each body is registered as a
//! template of its own, because importing a file of macros costs as much as 13 part calls.

use minijinja::Value;

/// One top-level macro of a part file.
#[derive(Debug)]
pub(super) struct Part<'s> {
    pub signature: Signature,
    /// The comment directly above the macro, on one line.
    pub description: Option<String>,
    /// The line of the file on which `body` starts, counted from 1.
    pub first_line: usize,
    pub body: &'s str,
}

/// The name and the parameters of a part.
#[derive(Debug, Clone)]
pub(super) struct Signature {
    /// The signature as the file declares it.
    pub text: String,
    pub name: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Debug, Clone)]
pub(super) struct Parameter {
    pub name: String,
    pub default: ParameterDefault,
}

/// The value of a parameter that a call omits.
#[derive(Debug, Clone)]
pub(super) enum ParameterDefault {
    Required,
    /// Declared as `name=name`: the inherited variable or the global of that name.
    Inherited,
    Constant(Value),
}

/// The variables that a part inherits from its caller. Any call can also pass them as arguments.
pub(super) const INHERITED_VARIABLES: [&str; 3] = ["table", "job", "created"];

/// A syntax error in a part file.
#[derive(Debug)]
pub(super) struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl Signature {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, parameters) = (text.strip_suffix(')').and_then(|text| text.split_once('(')))
            .filter(|(name, _)| is_identifier(name))
            .ok_or_else(|| format!("found the signature `{text}`, expected `name(parameters)`"))?;
        let parameters = parameters.split(',').map(str::trim);
        Ok(Self {
            text: text.to_owned(),
            name: name.to_owned(),
            parameters: (parameters.filter(|parameter| !parameter.is_empty()))
                .map(Parameter::parse)
                .collect::<Result<_, _>>()?,
        })
    }

    /// Returns the parameter called `name`, if there is one.
    pub fn find_parameter(&self, name: &str) -> Option<&Parameter> {
        (self.parameters.iter()).find(|parameter| parameter.name == name)
    }

    /// Returns an error message if `argument_names` has an unknown name or lacks a required one.
    pub fn check_arguments<'a, I: Iterator<Item = &'a str>>(
        &self,
        argument_names: impl Fn() -> I,
    ) -> Result<(), String> {
        let Self { text, name, .. } = self;
        let is_unknown = |argument: &&str| {
            self.find_parameter(argument).is_none() && !INHERITED_VARIABLES.contains(argument)
        };
        if let Some(argument) = argument_names().find(is_unknown) {
            return Err(format!(
                "part `{name}` has no parameter `{argument}`; its signature is `{text}`"
            ));
        }
        let is_missing = |parameter: &&Parameter| {
            matches!(parameter.default, ParameterDefault::Required)
                && argument_names().all(|argument| argument != parameter.name)
        };
        match self.parameters.iter().find(is_missing) {
            Some(parameter) => Err(format!(
                "part `{name}` requires the argument `{}`; its signature is `{text}`",
                parameter.name
            )),
            None => Ok(()),
        }
    }
}

impl Parameter {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, default) = match text.split_once('=') {
            Some((name, default)) => (name.trim(), Some(default.trim())),
            None => (text, None),
        };
        if !is_identifier(name) {
            return Err(format!(
                "found the parameter `{text}`, expected `name` or `name=default`"
            ));
        }
        let default = match default {
            None => ParameterDefault::Required,
            Some(default) if default == name => ParameterDefault::Inherited,
            Some(default) => {
                ParameterDefault::Constant(parse_constant(default).ok_or_else(|| {
                    format!(
                        "parameter `{name}` has the default `{default}`, \
                     expected none, true, false, an integer or a word in double quotes"
                    )
                })?)
            }
        };
        let name = name.to_owned();
        Ok(Self { name, default })
    }
}

fn parse_constant(text: &str) -> Option<Value> {
    let word = || {
        let word = text.strip_prefix('"')?.strip_suffix('"')?;
        (!word.contains(['"', '\\'])).then(|| word.into())
    };
    (text == "none")
        .then(|| Value::from(()))
        .or_else(|| text.parse::<bool>().ok().map(Value::from))
        .or_else(|| text.parse::<i64>().ok().map(Value::from))
        .or_else(word)
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|character: char| !character.is_ascii_digit())
        && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A Jinja statement or comment.
pub(super) struct Tag<'s> {
    /// The byte offsets of the tag, including its delimiters.
    start: usize,
    end: usize,
    /// The first word of a statement, or `None` for a comment.
    pub keyword: Option<&'s str>,
    /// The text after `keyword`.
    pub content: &'s str,
}

/// Returns the statements and comments of `source`, up to the first that is not closed.
pub(super) fn scan_tags(source: &str) -> impl Iterator<Item = Tag<'_>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let start = offset + source[offset..].find('{')?;
            offset = start + 1;
            let (is_comment, closing_delimiter) = match source.as_bytes().get(offset)? {
                b'#' => (true, "#}"),
                b'%' => (false, "%}"),
                _ => continue,
            };
            let (inner, _) = source[start + 2..].split_once(closing_delimiter)?;
            offset = start + inner.len() + 4;
            let inner = inner.trim_matches(['-', '+']).trim();
            let (keyword, content) = inner.split_once(char::is_whitespace).unwrap_or((inner, ""));
            return Some(Tag {
                start,
                end: offset,
                keyword: (!is_comment).then_some(keyword),
                content: if is_comment { inner } else { content.trim() },
            });
        }
    })
}

/// Returns the parts of the part file `source`, in order.
pub(super) fn split_part_file(source: &str) -> Result<Vec<Part<'_>>, SyntaxError> {
    let get_line = |offset| memchr::memchr_iter(b'\n', &source.as_bytes()[..offset]).count() + 1;
    let build_error = |offset, message| SyntaxError {
        line: get_line(offset),
        message,
    };
    let check_is_blank = |start: usize, end: usize| match source[start..end].trim_start() {
        "" => Ok(()),
        text => Err(build_error(
            end - text.len(),
            format!(
                "found `{}` outside a part, expected `{{% macro name(parameters) %}}` or a comment",
                text.lines().next().unwrap_or(text)
            ),
        )),
    };
    let mut parts: Vec<Part<'_>> = Vec::new();
    let (mut tags, mut offset, mut comment) = (scan_tags(source), 0, None::<Tag<'_>>);
    while let Some(tag) = tags.next() {
        check_is_blank(offset, tag.start)?;
        match tag.keyword {
            None => {
                offset = tag.end;
                comment = Some(tag);
                continue;
            }
            Some("macro") => {}
            Some(_) => check_is_blank(tag.start, tag.end)?,
        }
        let signature =
            Signature::parse(tag.content).map_err(|message| build_error(tag.start, message))?;
        let name = &signature.name;
        if parts.iter().any(|part| part.signature.name == *name) {
            let message = format!("part `{name}` is defined twice in this file");
            return Err(build_error(tag.start, message));
        }
        let end_tag = find_endmacro(&mut tags).ok_or_else(|| {
            build_error(
                tag.start,
                format!("part `{name}` has no `{{% endmacro %}}`"),
            )
        })?;
        let body = source[tag.end..end_tag.start].trim_prefix('\n');
        let doc_comment = (comment.take()).filter(|comment| comment.end + 1 >= tag.start);
        parts.push(Part {
            signature,
            description: doc_comment
                .map(|comment| Vec::from_iter(comment.content.split_whitespace()).join(" ")),
            first_line: get_line(end_tag.start - body.len()),
            body,
        });
        offset = end_tag.end;
    }
    check_is_blank(offset, source.len())?;
    Ok(parts)
}

/// Consumes `tags` up to the `endmacro` of the current macro, and returns that tag.
fn find_endmacro<'s>(tags: &mut impl Iterator<Item = Tag<'s>>) -> Option<Tag<'s>> {
    let mut depth = 1;
    tags.find(|tag| {
        match tag.keyword {
            Some("macro") => depth += 1,
            Some("endmacro") => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
