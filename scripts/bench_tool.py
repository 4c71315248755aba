#!/usr/bin/env python3
"""Time lastrow's commands and library against similar tools. `scripts/bench tool` sets it up.

The tools in a row run in alternation, and each figure is the median wall time.
"""

import argparse
import importlib
import logging
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
LASTROW = str(RELEASE / "lastrow")
ENGINE = str(ROOT / "scripts/engines/engine")
CREATE_TABLE = re.compile(r"(?ms)^CREATE TABLE .*?^\)[^\n]*")
CATALOG_QUERIES = """
    SELECT TABLE_NAME, TABLE_COMMENT FROM information_schema.TABLES
    WHERE TABLE_SCHEMA = DATABASE();
    SELECT TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, EXTRA, COLUMN_COMMENT
    FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE()
    ORDER BY ORDINAL_POSITION;
    SELECT TABLE_NAME, INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS
    WHERE TABLE_SCHEMA = DATABASE() AND NON_UNIQUE = 0 ORDER BY SEQ_IN_INDEX;
"""

Timer = Callable[[], float]
Rows = Iterator[list[str]]


@cache
def generate_dump(dialect: str, tables: int, seed: int) -> str:
    path = f"{dialect}-{tables}-{seed}.sql"
    command = [sys.executable, str(ROOT / "scripts/make_schema.py")]
    command += ["--dialect", dialect, "--tables", str(tables), "--seed", str(seed)]
    Path(path).write_bytes(subprocess.check_output(command))
    return path


def create_command_timer(*arguments: str) -> Timer:
    def run() -> float:
        devnull, start = subprocess.DEVNULL, time.perf_counter()
        subprocess.run(arguments, stdout=devnull, stderr=devnull, check=True)
        return time.perf_counter() - start

    return run


def create_generate_timer(source: str, target: str = "postgres") -> Timer:
    return create_command_timer(LASTROW, "generate", source, "--target", target)


def create_library_timer(source: str, target: str = "postgres") -> Timer:
    arguments = [str(RELEASE / "examples/timed"), source, target]
    return lambda: float(subprocess.check_output(arguments).split()[0])


def create_peer_timer(name: str, source: str, target: str) -> Timer:
    """Return a timer of module `name` on the CREATE TABLEs that it can parse, extracted
    from `source` in advance.
    """
    module = importlib.import_module(name)
    transpile = partial(module.transpile, read="mysql", write=target)
    parse_error = getattr(module, "PolyglotError", None) or module.errors.SqlglotError
    accepted = []
    for statement in CREATE_TABLE.findall(Path(source).read_text()):
        try:
            transpile(statement)
        except parse_error:
            continue
        accepted.append(statement.rstrip(";"))

    def run() -> float:
        start = time.perf_counter()
        for statement in accepted:
            transpile(statement)
        return time.perf_counter() - start

    return run


def measure_medians(runs: int, *timers: Timer) -> list[float]:
    rounds = [[timer() for timer in timers] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def measure_peak_megabytes(source: str) -> float:
    arguments = [
        "time",
        "-f",
        "%M",
        LASTROW,
        "generate",
        source,
        "--target",
        "postgres",
    ]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    return int(result.stderr.splitlines()[-1]) / 1024


def format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.02 else 0}f} ms"


def compare_peers(runs: int) -> Rows:
    """Use only MySQL dumps, because polyglot-sql rejects most of a SQL Server dump."""
    yield ["Target", "Seed", "Command", "Library", "polyglot-sql", "sqlglot"]
    for seed, target in enumerate(["postgres"] * 3 + ["hive", "duckdb"], start=11):
        source = generate_dump("mysql", 2000, seed)
        peer_timers = [
            create_peer_timer(name, source, target)
            for name in ("polyglot_sql", "sqlglot")
        ]
        command_seconds, library_seconds, *others = measure_medians(
            runs,
            create_generate_timer(source, target),
            create_library_timer(source, target),
            *peer_timers,
        )
        ratios = [
            f"{format_milliseconds(other)}, {other / command_seconds:.1f}x"
            for other in others
        ]
        yield [
            target,
            str(seed),
            format_milliseconds(command_seconds),
            format_milliseconds(library_seconds),
            *ratios,
        ]


def measure_sizes(runs: int) -> Rows:
    yield ["Input", "Command", "Library", "Memory"]
    sources = {
        f"{tables:,} tables, {dialect}": generate_dump(dialect, tables, 11)
        for dialect in ("mysql", "sqlserver")
        for tables in (20, 2000, 20000)
    }
    columns = ", ".join(f"`column_{number}` varchar(20)" for number in range(999))
    wide = f"CREATE TABLE `wide_%d` (`id` int PRIMARY KEY, {columns});\n"
    Path("wide.sql").write_text("".join(wide % number for number in range(5)))
    sources["5 tables of 1,000 columns"] = "wide.sql"
    for path in os.environ.get("LASTROW_BENCH_SOURCES", "").split():
        sources[Path(path).name] = path
    for name, source in sources.items():
        times = measure_medians(
            runs, create_generate_timer(source), create_library_timer(source)
        )
        yield [
            name,
            *map(format_milliseconds, times),
            f"{measure_peak_megabytes(source):.0f} MB",
        ]


def measure_commands(runs: int) -> Rows:
    """Time each command on an up-to-date output directory, so no file is written."""
    names = ["check", "migrate", "inspect", "jobs"]
    yield ["Tables", "Target", "`generate`", *(f"`{name}`" for name in names)]
    for tables, target in [(20, "postgres"), (2000, "postgres"), (2000, "hive")] + [
        (20000, "postgres")
    ]:
        source = generate_dump("mysql", tables, 11)
        source_arguments = [source, "--target", target]
        project = [*source_arguments, "--out", f"project-{tables}-{target}"]
        others = [
            create_command_timer(LASTROW, "check", *project),
            create_command_timer(LASTROW, "migrate", *project),
            create_command_timer(LASTROW, "inspect", *source_arguments),
            create_command_timer(
                LASTROW, "jobs", *source_arguments, "--out", f"jobs-{tables}-{target}"
            ),
        ]
        others[1](), others[3]()
        command_seconds, *times = measure_medians(
            runs, create_generate_timer(source, target), *others
        )
        yield [
            f"{tables:,}",
            target,
            format_milliseconds(command_seconds),
            *(f"{t / command_seconds:.1f}x" for t in times),
        ]


def measure_live_source(runs: int) -> Rows:
    yield ["lastrow", "Three bare queries", "`mysqldump --no-data`"]
    port, database = os.environ.get("ENGINES_MYSQL_PORT", "25006"), "lastrow_bench_tool"
    script = Path(generate_dump("mysql", 2000, 11)).read_text()
    script = re.sub(r"(?m)^(CREATE DATABASE|USE) .*$", "", script)
    reset = f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database};"
    script = f"{reset} USE {database};\n{script}"
    subprocess.run([ENGINE, "sql", "mysql"], input=script, text=True, check=True)
    login = ["--no-defaults", "-h", "127.0.0.1", "-P", port, "-u", "root", database]
    command_seconds, query_seconds = measure_medians(
        runs,
        create_generate_timer(f"mysql://root@127.0.0.1:{port}/{database}"),
        create_command_timer("mysql", *login, "--batch", "-e", CATALOG_QUERIES),
    )
    dump_seconds = create_command_timer(
        "mysqldump", *login, "--no-data", "--skip-lock-tables"
    )()
    yield [
        format_milliseconds(command_seconds),
        f"{format_milliseconds(query_seconds)}, {query_seconds / command_seconds:.2f}x",
        f"{format_milliseconds(dump_seconds)}, {dump_seconds / command_seconds:.0f}x",
    ]


def main() -> None:
    suites = {
        "peers": compare_peers,
        "sizes": measure_sizes,
        "commands": measure_commands,
        "live": measure_live_source,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in options.suites or suites:
            for number, row in enumerate(suites[name](options.runs)):
                print(f"| {' | '.join(row)} |", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")
            print()


if __name__ == "__main__":
    main()
