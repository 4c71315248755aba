"""Time the SQL that lastrow writes, and print Markdown tables. See docs/sql-speed.md."""

import argparse
import shlex
from pathlib import Path

from . import analytic_suites, postgres_suites
from .bench import Bench
from .engines import DIALECTS, connect
from .history import Lastrow

POSTGRES_SUITES = {
    "latest": postgres_suites.measure_latest,
    "time-travel": postgres_suites.measure_time_travel,
    "changes": postgres_suites.measure_changes,
    "hot-key": postgres_suites.measure_hot_key,
    "current-table": postgres_suites.measure_current_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench_sql", description=__doc__)
    add = parser.add_argument
    add("engine", choices=DIALECTS)
    add("suites", nargs="*", help=f"on postgres, any of {', '.join(POSTGRES_SUITES)}")
    add("--rows", type=int, default=2_000_000, help="history rows in a table")
    add("--rounds", type=int, default=3, help="runs of each query; the fastest counts")
    add(
        "--versions",
        type=float,
        nargs="+",
        default=[1.2, 10, 100],
        help="versions per key",
    )
    add("--lastrow", type=Path, required=True, help="the binary")
    add("--templates", type=Path, help="passed on to lastrow")
    add(
        "--psql",
        type=shlex.split,
        help="a psql command for a scratch database on this machine, measured with its current settings",
    )
    options = parser.parse_args()
    suites = (
        POSTGRES_SUITES
        if options.engine == "postgres"
        else {"latest": analytic_suites.measure_latest}
    )
    if unknown := set(options.suites) - set(suites):
        parser.error(
            f"{options.engine} has no suite {unknown.pop()}; choose from {', '.join(suites)}"
        )

    with connect(options.engine, options.psql) as session:
        lastrow = Lastrow(options.lastrow, options.templates)
        bench = Bench(session, lastrow, options.rows, options.rounds, options.versions)
        print(f"{session.describe()}; {bench.rows:,} rows; best of {bench.rounds}\n")
        for name in options.suites or suites:
            print(f"## {name}\n\n{suites[name].__doc__}\n", flush=True)
            suites[name](bench)


if __name__ == "__main__":
    main()
