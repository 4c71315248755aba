#!/usr/bin/env python3
"""Time a snapshot load from MySQL into PostgreSQL against dlt's scd2 and pgloader.

`scripts/bench load` sets it up. pgloader comes from your distribution. It cannot log in
to MySQL 8.4, so that pair reads MariaDB:

    scripts/engines/engine start mariadb
    LASTROW_BENCH_SOURCE_PORT=25007 scripts/bench load --only lastrow pgloader

Each tool loads the table into an empty database, and again after 1% of the rows
have changed. CPU time is that of the client and of both servers together. Memory is the
peak of the client's largest process.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ENGINE_PORT = os.environ.get("ENGINES_MYSQL_PORT", "25006")
MYSQL_PORT = os.environ.get("LASTROW_BENCH_SOURCE_PORT", ENGINE_PORT)
POSTGRES_PORT = os.environ.get("ENGINES_POSTGRES_PORT", "25032")
SOURCE = f"root@127.0.0.1:{MYSQL_PORT}/bench"
WAREHOUSE = f"postgresql://postgres:unused@127.0.0.1:{POSTGRES_PORT}"
DLT_FORMATS = {"dlt-csv": "csv", "dlt-adbc": "parquet"}

CREATE_SOURCE_SQL = """
DROP DATABASE IF EXISTS bench; CREATE DATABASE bench; USE bench;
CREATE TABLE orders (
  id bigint PRIMARY KEY, customer_id int NOT NULL, status varchar(12) NOT NULL,
  email varchar(80), note varchar(200), amount decimal(12,2), quantity smallint,
  weight double, ordered_on date, modified_at datetime(6)
);
INSERT INTO orders
WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 999),
  n (i) AS (SELECT 1 + a.i * 1000 + b.i FROM d a, d b WHERE a.i * 1000 < {rows})
SELECT i, crc32(i) % 100000, elt(1 + i % 3, 'open', 'shipped', 'closed'),
  concat(left(md5(i), 12), '@example.com'), if(i % 4 = 0, NULL, sha1(i)),
  crc32(i) % 1000000 / 100, i % 50, i / 7e0, DATE '2020-01-01' + INTERVAL i % 1500 DAY,
  TIMESTAMP '2024-01-01 00:00:00' + INTERVAL i * 1000003 MICROSECOND
FROM n ORDER BY i;
"""
UPDATE_SOURCE_SQL = "UPDATE bench.orders SET quantity = quantity + 1 WHERE id % 100 = 0"


@dataclass
class ResourceUsage:
    wall: float
    cpu: float
    megabytes: float


def run_command(command: list[str], stdin: str = "") -> str:
    result = subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    )
    return result.stdout.strip()


def run_mysql(sql: str) -> str:
    return run_command(["mysql", "-h127.0.0.1", f"-P{MYSQL_PORT}", "-uroot", "-N"], sql)


def run_psql(database: str, sql: str) -> str:
    return run_command(
        ["psql", "-XqAt", "-vON_ERROR_STOP=1", f"{WAREHOUSE}/{database}"], sql
    )


def read_server_cpu_seconds() -> float:
    """Return the CPU seconds of both servers, including exited PostgreSQL backends."""
    files = run_mysql("SELECT @@pid_file"), run_psql("postgres", "SHOW data_directory")
    time.sleep(0.5)
    ticks = 0
    for file in (Path(files[0]), Path(files[1]) / "postmaster.pid"):
        status = Path("/proc", file.read_text().split()[0], "stat").read_text()
        ticks += sum(map(int, status.rsplit(")", 1)[1].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def measure_command(command: list[str], directory: Path) -> ResourceUsage:
    run_psql("postgres", "CHECKPOINT")
    before, report = read_server_cpu_seconds(), directory / "time"
    run_command(["time", "-f", "%e %U %S %M", "-o", str(report), *command])
    wall, user, system, kilobytes = map(float, report.read_text().split())
    return ResourceUsage(
        wall, user + system + read_server_cpu_seconds() - before, kilobytes / 1024
    )


def run_dlt(name: str, directory: str) -> None:
    """Load with ConnectorX into Arrow, using the row hash that dlt documents for scd2."""
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    os.environ["RUNTIME__LOG_LEVEL"] = "ERROR"
    dlt = importlib.import_module("dlt")
    sources = importlib.import_module("dlt.sources.sql_database")
    transform = importlib.import_module("dlt.sources.helpers.transform")
    orders = sources.sql_table(
        f"mysql+pymysql://{SOURCE}",
        table="orders",
        backend="connectorx",
        # ConnectorX reads a decimal as a double, which ADBC cannot write to numeric.
        reflection_level="minimal" if name == "dlt-adbc" else "full",
        backend_kwargs={"conn": f"mysql://{SOURCE}"},
    ).add_map(transform.add_row_hash_to_table("row_hash"))
    pipeline = dlt.pipeline(
        "bench",
        pipelines_dir=directory,
        destination=dlt.destinations.postgres(f"{WAREHOUSE}/{get_database_name(name)}"),
        dataset_name="bench",
    )
    scd2 = {
        "disposition": "merge",
        "strategy": "scd2",
        "row_version_column_name": "row_hash",
    }
    pipeline.run(orders, write_disposition=scd2, loader_file_format=DLT_FORMATS[name])


def get_database_name(name: str) -> str:
    return "bench_" + name.replace("-", "_")


def prepare_tool(name: str, lastrow: str, directory: Path) -> tuple[list[str], str]:
    """Create an empty database. Return tool `name`'s load command and target table."""
    database = get_database_name(name)
    run_psql(
        "postgres", f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database};"
    )
    # With the default, dlt's NOT IN is not hashed and takes quadratic time.
    run_psql("postgres", f"ALTER DATABASE {database} SET work_mem = '256MB'")
    if name == "pgloader":
        source = f"mysql://{SOURCE}"
        options = ["--quiet", "--root-dir", str(directory)]
        return ["pgloader", *options, source, f"{WAREHOUSE}/{database}"], "orders"
    if name in DLT_FORMATS:
        return [
            sys.executable,
            __file__,
            "--dlt",
            name,
            str(directory / name),
        ], "orders"
    project = [f"mysql://{SOURCE}", "--target", "postgres"]
    run_psql(database, run_command([lastrow, "generate", *project]))
    run_command([lastrow, "jobs", *project, "--out", str(directory)])
    variables = ["PGHOST=127.0.0.1", f"PGPORT={POSTGRES_PORT}", "PGUSER=postgres"]
    script = str(directory / "jobs" / "load.sh")
    return ["env", *variables, f"PGDATABASE={database}", script], "orders_hist"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--rows",
        type=int,
        default=1_000_000,
        help="in whole thousands, up to a million",
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--lastrow", help="the binary")
    parser.add_argument("--only", nargs="+", default=["lastrow", *DLT_FORMATS])
    parser.add_argument("--dlt", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.dlt:
        run_dlt(*arguments.dlt)
        return

    run_mysql(CREATE_SOURCE_SQL.format(rows=arguments.rows))
    measurements: dict[tuple[str, str], list[ResourceUsage]] = defaultdict(list)
    loads = {"first": arguments.rows, "1% changed": arguments.rows * 101 // 100}
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            tool_commands = {
                n: prepare_tool(n, arguments.lastrow, directory) for n in arguments.only
            }
            for load, expected in loads.items():
                for name, (command, table) in tool_commands.items():
                    measurements[load, name].append(measure_command(command, directory))
                    print(load, name, measurements[load, name][-1], file=sys.stderr)
                    database = get_database_name(name)
                    count = run_psql(database, f"SELECT count(*) FROM bench.{table}")
                    if int(count) != expected:
                        sys.exit(f"{name} has {count} rows, expected {expected}")
                    # Vacuum now, so that autovacuum does not run during another measurement.
                    run_psql(database, "VACUUM ANALYZE")
                tool_commands.pop("pgloader", None)
                run_mysql(UPDATE_SOURCE_SQL)

    print("| Load | Tool | Wall, s | CPU, s | Client, MB |\n|---|---|---|---|---|")
    for (load, name), runs in measurements.items():
        wall = statistics.median(run.wall for run in runs)
        cpu = statistics.median(run.cpu for run in runs)
        memory = max(run.megabytes for run in runs)
        print(f"| {load} | {name} | {wall:.1f} | {cpu:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
