//! Compiles a SQL Server or MySQL schema into warehouse SQL that keeps every version of every row.
//!
//! [`Project`] does what the `lastrow` command does, lock file and migrations included:
//!
//! ```
//! use lastrow::{Config, Project};
//!
//! let config = Config::parse("source: examples/customer.sql\ntarget: postgres", "lastrow.yaml")?;
//! let project = Project::new(config)?;
//! let plan = project.create_plan(project.read_source()?)?;
//! assert!(plan.render_schema()?.contains("CREATE TABLE IF NOT EXISTS public.customer_hist"));
//! # Ok::<(), lastrow::Diagnostic>(())
//! ```
//!
//! Its stages can also be called one at a time. They then use no lock file:
//!
//! ```
//! use lastrow::source::ddl::{self, Script, ScriptOptions};
//! use lastrow::{Config, Renderer, Target};
//!
//! let sql = "CREATE TABLE `deal` (`id` int unsigned PRIMARY KEY, `name` varchar(40));";
//! let script = Script::Text { name: "deal.sql".into(), sql: sql.into() };
//! let reading = ddl::read(&[script], &ScriptOptions::default())?;
//! assert!(reading.unreadable.is_empty());
//!
//! let target = Target::load("postgres", None)?;
//! let plan = lastrow::plan::plan(&reading.catalog, &target, &Config::default())?;
//! let output = Renderer::new(&target, None)?.script(&plan)?;
//! assert!(output.contains("CREATE TABLE IF NOT EXISTS public.deal_hist"));
//! # Ok::<(), lastrow::Diagnostic>(())
//! ```

// `docs/architecture.md` lists the modules by layer, and a test checks their imports against it.
pub mod catalog;
pub mod config;
pub mod connection;
pub mod diagnostic;
pub mod dialect;
mod diff;
mod feed;
mod history;
pub mod inspect;
pub mod keyword;
mod load;
mod lockfile;
pub mod migration;
mod model;
pub mod output;
pub mod plan;
mod planner;
mod progress;
pub mod project;
pub mod recipe;
pub mod render;
mod rules;
pub mod source;
mod template;
mod text;
mod types;
mod yaml;

pub use catalog::Catalog;
pub use config::Config;
pub use diagnostic::{Diagnostic, DiagnosticCode, Result};
pub use dialect::Target;
pub use plan::Plan;
pub use project::Project;
pub use render::Renderer;
