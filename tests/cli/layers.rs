//! The modules import each other in the order that `docs/architecture.md` lists them.

use std::collections::BTreeSet;
use std::fs;

use crate::support::get_repository_path;

/// Returns the modules in the page's table of layers, lowest first.
fn read_documented_modules() -> Vec<String> {
    let page = fs::read_to_string(get_repository_path("docs/architecture.md")).unwrap();
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("Layers"))
        .unwrap();
    let names = section
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    names.map(str::to_owned).collect()
}

/// Returns the first segment after each `prefix` in `code`, including those in a `{a, b}` group.
fn find_imported_names(code: &str, prefix: &str) -> BTreeSet<String> {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = String::from_iter(lines.flat_map(|line| [line, " "]));
    let paths = code
        .split(prefix)
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(group) => Vec::from_iter(group.split('}').next().unwrap().split(',')),
            None => vec![rest],
        });
    let names = paths.filter_map(|path| {
        path.trim()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    });
    names
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Returns each source file as its top-level module, its path under `src` and its text.
fn read_source_files() -> Vec<(String, String, String)> {
    let root = get_repository_path("src");
    let entries = walkdir::WalkDir::new(&root).into_iter().flatten();
    let files = entries.filter_map(|entry| {
        let path = entry.path().strip_prefix(&root).unwrap().to_str()?;
        let module = path.strip_suffix(".rs")?.split('/').next()?;
        let code = fs::read_to_string(entry.path()).unwrap();
        (!["lib", "main"].contains(&module)).then(|| (module.to_owned(), path.to_owned(), code))
    });
    files.collect()
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let (modules, files) = (read_documented_modules(), read_source_files());
    assert_eq!(
        BTreeSet::from_iter(&modules),
        BTreeSet::from_iter(files.iter().map(|file| &file.0))
    );
    for (module, path, code) in &files {
        let allowed = &modules[..=modules.iter().position(|name| name == module).unwrap()];
        for name in find_imported_names(code, "crate::") {
            assert!(
                allowed.contains(&name),
                "src/{path} imports `crate::{name}`, which is not in a lower layer"
            );
        }
        assert!(
            module == "cli" || !code.contains("clap::"),
            "src/{path} uses clap"
        );
    }
}

#[test]
fn the_command_line_calls_no_stage_directly() {
    let stages = ["plan", "Plan", "Renderer", "Target", "Catalog"];
    for (_, path, code) in read_source_files().iter().filter(|file| file.0 == "cli") {
        let names = find_imported_names(code, "lastrow::");
        assert!(
            !stages.iter().any(|stage| names.contains(*stage)),
            "src/{path} imports {names:?}"
        );
        assert!(!code.contains("source::read"), "src/{path}");
    }
}
