"""The six read workloads. Each query returns one row that aggregates what it read."""

from .engines import SCHEMA, Session
from .history import TENANTS, VALUES, History

LOOKUP_TABLE = f"{SCHEMA}.lookup_keys"
WORKLOADS = ("scan", "point", "range", "filter", "join", "limit")
BROAD_WORKLOADS = ("scan", "point", "filter", "join")


def create_lookup_keys(session: Session, history: History) -> None:
    """Create a table of 100 evenly spaced keys, including `history.middle_key`."""
    dialect = session.dialect
    number = f"(({history.middle_key} + n * {history.key_count // 100 - 1}) % {history.key_count})"
    values = zip(history.build_key_values(number, dialect), history.key, strict=True)
    session.run(
        f"CREATE TABLE {LOOKUP_TABLE} AS"
        f" SELECT {', '.join(f'{value} AS {name}' for value, name in values)}"
        f" FROM {dialect.numbers.format(last=99)}"
    )
    if dialect.after_load:
        session.run(dialect.after_load.format(table=LOOKUP_TABLE))


def build_key_predicate(history: History, count: int) -> str:
    first, tenant = history.middle_key, ""
    if history.composite:
        first, tenant = first // TENANTS, f"t.tenant = 'tenant-{first % TENANTS}' AND "
    if count == 1:
        return f"{tenant}t.id = {first}"
    return f"{tenant}t.id BETWEEN {first} AND {first + count - 1}"


def build_workload_query(
    session: Session,
    history: History,
    workload: str,
    relation: str,
    *extra_columns: str,
) -> str:
    """Return a query that reads all source columns and `extra_columns` of `relation`.
    The sum of `stamp` identifies the versions that it read.
    """
    columns = [*history.key, *VALUES, *extra_columns]
    reads = ", ".join(
        f"{session.dialect.column_aggregate}(t.{name})" for name in columns
    )
    if workload == "limit":
        # Any 100 rows are a correct result, so only the row count is compared.
        first_rows = f"(SELECT * FROM {relation} AS t LIMIT 100)"
        return f"SELECT count(*), {reads} FROM {first_rows} AS t"
    same_key = " AND ".join(f"t.{name} = w.{name}" for name in history.key)
    clause = {
        "scan": "",
        "point": f"WHERE {build_key_predicate(history, 1)}",
        "range": f"WHERE {build_key_predicate(history, 200)}",
        "filter": "WHERE t.category = 7",
        "join": f"JOIN {LOOKUP_TABLE} AS w ON {same_key}",
    }[workload]
    return f"SELECT count(*), sum(t.stamp % 1000003), {reads} FROM {relation} AS t {clause}"
