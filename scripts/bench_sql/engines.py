"""Sessions on the test engines, with a clock of each engine's CPU time."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

ENGINE = Path(__file__).resolve().parents[1] / "engines" / "engine"
SCHEMA = "bench_sql"
DROP_SCHEMA = f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE"
END_OF_ROWS = "end-of-rows"

TUNED_POSTGRES = {
    "shared_buffers": "2GB",
    "work_mem": "64MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
}


@dataclass(frozen=True)
class Dialect:
    """The engine-specific SQL fragments that the benchmark uses."""

    numbers: str  # a relation with a bigint `n` from 0 to {last}
    time: str  # the timestamp {seconds} after the Unix epoch
    text_type: str
    column_aggregate: str  # the cheapest aggregate that the engine cannot optimise away
    after_load: str = ""
    session_settings: str = ""


DIALECTS = {
    "postgres": Dialect(
        "generate_series(CAST(0 AS bigint), {last}) AS numbers (n)",
        "to_timestamp({seconds})",
        "text",
        "count",
        "VACUUM (FREEZE, ANALYZE) {table}",
    ),
    "duckdb": Dialect(
        "generate_series(0, {last}) AS numbers (n)",
        "to_timestamp({seconds})",
        "varchar",
        "max",
        "CHECKPOINT",
    ),
    "spark": Dialect(
        "(SELECT id AS n FROM range({last} + 1)) AS numbers",
        "timestamp_seconds({seconds})",
        "string",
        "max",
    ),
    "trino": Dialect(
        "(SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, {last} / 1000)) AS x (a),"
        " UNNEST(sequence(0, 999)) AS y (b) WHERE a * 1000 + b <= {last}) AS numbers",
        "date_add('second', {seconds}, TIMESTAMP '1970-01-01 00:00:00')",
        "varchar",
        "max",
    ),
    "hive": Dialect(
        "(SELECT CAST(i AS bigint) AS n FROM"
        " (SELECT posexplode(split(space({last}), ' ')) AS (i, blank)) AS x) AS numbers",
        "(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL (CAST({seconds} AS int)) SECOND)",
        "string",
        "max",
        session_settings="SET hive.query.results.cache.enabled=false;\n",
    ),
}


def read_process_cpu_seconds(pid: int) -> float:
    """Read the clock that clock_getcpuclockid(3) names, which Python does not wrap."""
    return time.clock_gettime((~pid << 3) | 2)


def read_process_status(pid: int) -> list[str]:
    """Return the fields of /proc/`pid`/stat that follow the program name."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


class Session:
    """Runs each script in a new client, and reads the clock of the whole server."""

    def __init__(self, engine: str) -> None:
        self.engine = engine
        self.dialect = DIALECTS[engine]
        self.command = [str(ENGINE), "sql", engine]

    def run(self, script: str) -> list[str]:
        result = subprocess.run(
            self.command,
            input=f"{self.dialect.session_settings}{script};",
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode:
            raise SystemExit(f"{script}\n{result.stderr}")
        return result.stdout.splitlines()

    def read_cpu_seconds(self) -> float:
        pid = subprocess.check_output([ENGINE, "pid", self.engine])
        return read_process_cpu_seconds(int(pid))

    def describe(self) -> str:
        return f"{self.engine} {self.run('SELECT version()')[0].split()[0]}"

    def close(self) -> None:
        self.run(DROP_SCHEMA)


class PersistentSession(Session):
    """Keeps one client process open, so that its caches stay warm."""

    def __init__(
        self, engine: str, echo: str, command: list[str] | None = None
    ) -> None:
        super().__init__(engine)
        self.echo = echo
        self.client = subprocess.Popen(
            command or self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, script: str) -> list[str]:
        assert self.client.stdin and self.client.stdout
        print(
            f"{script};\n{self.echo} {END_OF_ROWS}", file=self.client.stdin, flush=True
        )
        rows: list[str] = []
        for line in self.client.stdout:
            if line.strip() == END_OF_ROWS:
                return rows
            rows.append(line.rstrip("\n"))
        self.client.wait()
        raise SystemExit(f"{self.engine} failed in:\n{script}")

    def close(self) -> None:
        if self.client.poll() is None:
            self.client.communicate(f"{DROP_SCHEMA};")


class Postgres(PersistentSession):
    def __init__(self, psql: list[str] | None = None) -> None:
        super().__init__(
            "postgres", r"\echo", psql and [*psql, "-XqAt", "-vON_ERROR_STOP=1"]
        )
        self.run("SET client_min_messages = warning; SET timezone = 'UTC'")
        self.backend = int(self.run("SELECT pg_backend_pid()")[0])
        self.postmaster = int(read_process_status(self.backend)[1])
        self.is_parallel = self.get_setting("max_parallel_workers_per_gather") != "0"

    def get_setting(self, name: str) -> str:
        return self.run(f"SHOW {name}")[0]

    def read_cpu_seconds(self) -> float:
        backend_seconds = read_process_cpu_seconds(self.backend)
        if not self.is_parallel:
            return backend_seconds
        # A parallel worker's CPU time is added to the postmaster's when it exits.
        ticks = sum(map(int, read_process_status(self.postmaster)[13:15]))
        return backend_seconds + ticks / os.sysconf("SC_CLK_TCK")

    def describe(self) -> str:
        settings = ", ".join(
            f"{name} = {self.get_setting(name)}" for name in TUNED_POSTGRES
        )
        has_jit = self.run("SELECT pg_jit_available()") == ["t"]
        jit = "with" if has_jit else "without"
        return f"postgres {self.get_setting('server_version')} {jit} JIT; {settings}"


class DuckDb(PersistentSession):
    def __init__(self) -> None:
        super().__init__("duckdb", ".print")
        self.run("SET threads = 1")
        script = self.client.pid
        self.pid = int(Path(f"/proc/{script}/task/{script}/children").read_text())

    def read_cpu_seconds(self) -> float:
        return read_process_cpu_seconds(self.pid)


def restart_postgres(settings: dict[str, str]) -> None:
    changes = (f"ALTER SYSTEM SET {name} = '{to}'" for name, to in settings.items())
    Session("postgres").run(";".join(["ALTER SYSTEM RESET ALL", *changes]))
    for command in ("stop", "start"):
        subprocess.run([ENGINE, command, "postgres"], check=True)


@contextmanager
def connect(engine: str, psql: list[str] | None) -> Iterator[Session]:
    """Yield a session on the test engine, or on the server that `psql` connects to. The
    benchmark's schema and settings are removed on exit.
    """
    with ExitStack() as cleanup:
        if not psql:
            subprocess.run([ENGINE, "start", engine], check=True)
        if engine == "postgres" and not psql:
            cleanup.callback(restart_postgres, {})
            restart_postgres(TUNED_POSTGRES)
        if engine == "postgres":
            session: Session = Postgres(psql)
        else:
            session = DuckDb() if engine == "duckdb" else Session(engine)
        cleanup.callback(session.close)
        yield session
