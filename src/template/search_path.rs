//! Computes the directories in which a template name is looked up.

use crate::dialect::{SourceDialect, Target};

/// The directories whose templates Sqoop imports name by path, and not through the search path.
pub(super) const SQOOP_SUBDIRECTORIES: [&str; 2] = ["jobs/sqoop/hive", "jobs/sqoop/oozie"];

/// The kind of output that templates are looked up for. Jobs can depend on a source's dialect.
#[derive(Debug, Clone, Copy)]
pub(crate) enum OutputKind<'s> {
    /// Schema scripts, migrations and queries.
    Sql,
    ClientJobs(Option<&'s SourceDialect>),
    SqoopJobs(Option<&'s SourceDialect>),
}

/// Returns the directories to search for `output`, in order. The last is the root, which is `""`.
pub(super) fn build_search_path(target: &Target, output: OutputKind<'_>) -> Vec<String> {
    let mut directories = Vec::new();
    if let OutputKind::ClientJobs(source) | OutputKind::SqoopJobs(source) = output {
        let source_directory = source.map(|source| &source.loading.templates);
        if let OutputKind::SqoopJobs(_) = output {
            directories.extend(source_directory.map(|name| format!("jobs/sqoop/{name}")));
            directories.push("jobs/sqoop".to_owned());
        }
        let names = target.jobs.templates.iter().chain(source_directory);
        directories.extend(names.map(|name| format!("jobs/{name}")));
        directories.push("jobs".to_owned());
    }
    directories.extend(target.templates.iter().cloned());
    directories.push(String::new());
    directories
}
