"""A synthetic source table, its generated objects and its history rows."""

import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from .engines import SCHEMA, Dialect, Session

FIRST_SECOND = 1_700_000_000
TENANTS = 50
PRIME = 2_147_483_647

# Each value column's type in the source, and its value in row `n`.
VALUES = {
    "stamp": ("bigint", "noise"),
    "category": ("int", "CAST(noise % 1000 AS int)"),
    "quantity": ("int", "CAST(n % 97 AS int)"),
    "owner_id": ("bigint", "noise % 50021"),
    "amount": ("decimal(12,2)", "CAST(noise % 99991 AS decimal(12,2))"),
    "is_open": ("bit", "n % 3 = 0"),
    "status": ("varchar(20)", "concat('status-', CAST(n % 7 AS {text}))"),
    "title": ("varchar(80)", "concat('Deal number ', CAST(noise AS {text}))"),
    "email": ("varchar(80)", "concat(CAST(k AS {text}), '@example.com')"),
    "modified_at": ("datetime2(3)", "{time}"),
}


@dataclass(frozen=True)
class Lastrow:
    binary: Path
    templates: Path | None

    def __call__(self, source: str, *arguments: str) -> str:
        templates = ["--templates", str(self.templates)] if self.templates else []
        return subprocess.run(
            [self.binary, *arguments, "-", "--from", "sqlserver", *templates],
            input=source,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout


@dataclass(frozen=True)
class History:
    """Every key is inserted once. Random changes follow, one a second, 2% of them deletes."""

    rows: int
    versions: float
    composite: bool = False
    ordered: bool = False  # by modified_at
    hot_step: int = 0  # every Nth change updates the hot key; 0 for none
    keeps_current: bool = False
    name: str = "deal"

    @property
    def key_count(self) -> int:
        return int(self.rows / self.versions)

    @property
    def key(self) -> list[str]:
        return ["tenant", "id"] if self.composite else ["id"]

    @property
    def columns(self) -> list[str]:
        return [*self.key, *VALUES]

    @property
    def view(self) -> str:
        return f"{SCHEMA}.{self.name}"

    @property
    def table(self) -> str:
        return f"{self.view}_hist"

    @property
    def middle_key(self) -> int:
        """The key that point lookups use. It is the hot key if `hot_step` is set."""
        return self.key_count // 4

    def build_key_values(self, number: str, dialect: Dialect) -> list[str]:
        if not self.composite:
            return [number]
        tenant = f"{number} % {TENANTS}"
        return [
            f"concat('tenant-', CAST({tenant} AS {dialect.text_type}))",
            f"CAST(({number} - {tenant}) / {TENANTS} AS int)",
        ]

    def get_time_at(self, fraction: float) -> str:
        """Return the timestamp by which `fraction` of the rows had been loaded."""
        second = FIRST_SECOND + int(self.rows * fraction)
        return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%d %H:%M:%S}"

    def generate_sql(self, lastrow: Lastrow, target: str, *command: str) -> str:
        key = "tenant varchar(20), id int" if self.composite else "id bigint"
        values = ", ".join(f"{name} {kind}" for name, (kind, _) in VALUES.items())
        primary_key = f"PRIMARY KEY ({', '.join(self.key)})"
        return lastrow(
            f"CREATE TABLE {self.view} ({key}, {values}, {primary_key});",
            *command,
            *["--target", target],
            *(["--order-by", "modified_at"] if self.ordered else []),
            *(["--latest", "table"] if self.keeps_current else []),
        )

    def build_rows_query(self, dialect: Dialect, first: int, count: int) -> str:
        """Return a query of `count` rows from row `first`. Its pseudo-random values are
        computed arithmetically, so they are the same on every engine.
        """
        time = dialect.time.format(seconds=f"{FIRST_SECOND} + n")
        values = [
            value.format(text=dialect.text_type, time=time)
            for _, value in VALUES.values()
        ]
        hot = (
            f"WHEN n % {self.hot_step} = 0 THEN {self.middle_key}"
            if self.hot_step
            else ""
        )
        return f"""
            SELECT n + 1, n >= {self.key_count} AND n % 50 = 49, {time},
                {", ".join([*self.build_key_values("k", dialect), *values])}
            FROM (
                SELECT n, noise,
                    CASE WHEN n < {self.key_count} THEN n {hot}
                    ELSE noise * 48271 % {PRIME} % {self.key_count} END AS k
                FROM (
                    SELECT n, (n * n % {PRIME} * 950706376 + n * 742938285) % {PRIME} AS noise
                    FROM {dialect.numbers.format(last=first + count - 1)}
                    WHERE n >= {first}
                ) AS noisy
            ) AS keyed"""

    def create(self, session: Session, lastrow: Lastrow) -> None:
        dialect = session.dialect
        script = self.generate_sql(
            lastrow, session.engine, "generate", "--views", "all"
        )
        session.run(script.rstrip().removesuffix(";"))
        session.run(
            f"INSERT INTO {self.table} {self.build_rows_query(dialect, 0, self.rows)}"
        )
        if dialect.after_load:
            session.run(dialect.after_load.format(table=self.table))
