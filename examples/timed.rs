//! Runs the library's stages on a source, and prints the elapsed time.
//!
//! `cargo run --release --example timed -- examples/sales.sql hive`

use std::time::Instant;

use lastrow::DiagnosticCode;
use lastrow::{Config, Renderer, Result, Target, plan, source};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, target] = &arguments[..] else {
        return Err(lastrow::Diagnostic::new(
            DiagnosticCode::Usage,
            format!(
                "expected 2 arguments, SOURCE and TARGET, found {}",
                arguments.len()
            ),
        ));
    };
    let config = Config {
        sources: vec![source.clone()],
        ..Config::default()
    };

    let start_time = Instant::now();
    let target = Target::load(target, None)?;
    let (catalog, _warnings) = source::read(&config)?;
    let plan = plan::plan(&catalog, &target, &config)?;
    let sql = Renderer::new(&target, None)?.script(&plan)?;
    println!(
        "{:.4} seconds for {} tables and {} bytes",
        start_time.elapsed().as_secs_f64(),
        plan.tables.len(),
        sql.len()
    );
    Ok(())
}
