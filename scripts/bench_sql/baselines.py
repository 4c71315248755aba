"""Hand-written queries to compare with. They read lastrow's table and indexes."""

from collections.abc import Callable

from .history import VALUES, History

# Builds a subquery of the latest non-deleted rows that satisfy a condition.
QueryBuilder = Callable[[History, str], str]

LIVE = "NOT coalesce(h.delete_flag, false)"


def qualify_columns(names: list[str], row: str = "h") -> str:
    return ", ".join(f"{row}.{name}" for name in names)


def build_key_match(history: History, one: str, other: str) -> str:
    return " AND ".join(f"{one}.{name} = {other}.{name}" for name in history.key)


def build_newest_first_order(history: History) -> str:
    order = "h.modified_at DESC NULLS LAST, " if history.ordered else ""
    return f"{order}h.update_version DESC"


def select_first_per_key(history: History, rows: str, order: str) -> str:
    return f"""(
        SELECT {qualify_columns(history.columns)} FROM (
            SELECT h.*, row_number() OVER (PARTITION BY {qualify_columns(history.key)} ORDER BY {order}) AS row_rank
            FROM {rows}
        ) AS h WHERE h.row_rank = 1 AND {LIVE})"""


def build_distinct_on(history: History, condition: str) -> str:
    key = qualify_columns(history.key)
    return f"""(
        SELECT {qualify_columns(history.columns)} FROM (
            SELECT DISTINCT ON ({key}) * FROM {history.table} AS h WHERE {condition}
            ORDER BY {key}, {build_newest_first_order(history)}
        ) AS h WHERE NOT h.delete_flag)"""


def build_row_number(history: History, condition: str) -> str:
    rows = f"{history.table} AS h WHERE {condition}"
    return select_first_per_key(history, rows, build_newest_first_order(history))


def build_max_join(history: History, condition: str) -> str:
    """Return a MAX-join. It ignores order_by, since the synthetic rows arrive in order."""
    key = qualify_columns(history.key)
    return f"""(
        SELECT {qualify_columns(history.columns)} FROM {history.table} AS h JOIN (
            SELECT {key}, max(h.update_version) AS newest FROM {history.table} AS h
            WHERE {condition} GROUP BY {key}
        ) AS k ON {build_key_match(history, "h", "k")} AND h.update_version = k.newest
        WHERE NOT h.delete_flag)"""


def build_max_join_then_rank(history: History, condition: str) -> str:
    """Return a MAX-join followed by a ranking that breaks ties as lastrow's view does."""
    key = qualify_columns(history.key)
    rows = f"""{history.table} AS h JOIN (
            SELECT {key}, max(h.update_version) AS newest FROM {history.table} AS h
            WHERE {condition} GROUP BY {key}
        ) AS k ON {build_key_match(history, "h", "k")} AND h.update_version = k.newest"""
    return select_first_per_key(
        history, rows, qualify_columns(["changed_at", "delete_flag", *VALUES])
    )


def build_max_struct(pack: str, unpack: str) -> QueryBuilder:
    """Return a builder of one aggregate over whole rows. `unpack` is formatted with a
    field's number and name.
    """
    fields = ["update_version", "changed_at", "delete_flag", *VALUES]
    field = {name: unpack.format(number, name) for number, name in enumerate(fields, 1)}

    def build_query(history: History, condition: str) -> str:
        key = qualify_columns(history.key)
        return f"""(
            SELECT {key}, {", ".join(f"{field[name]} AS {name}" for name in VALUES)} FROM (
                SELECT {key}, max({pack.format(qualify_columns(fields))}) AS best
                FROM {history.table} AS h WHERE {condition} GROUP BY {key}
            ) AS h WHERE NOT coalesce({field["delete_flag"]}, false))"""

    return build_query


def build_lateral(history: History, condition: str) -> str:
    return f"""(
        SELECT {qualify_columns(history.key, "k")}, {qualify_columns(list(VALUES))}
        FROM (SELECT DISTINCT {qualify_columns(history.key)} FROM {history.table} AS h) AS k
        CROSS JOIN LATERAL (
            SELECT * FROM {history.table} AS h WHERE {build_key_match(history, "h", "k")} AND {condition}
            ORDER BY {build_newest_first_order(history)} LIMIT 1
        ) AS h WHERE NOT h.delete_flag)"""


def build_lead(history: History) -> str:
    """Return each live version with its period, assuming monotonic timestamps."""
    return f"""(
        SELECT {qualify_columns(history.columns)}, h.changed_at AS valid_from, h.valid_to FROM (
            SELECT h.*, lag(h.changed_at) OVER (
                PARTITION BY {qualify_columns(history.key)} ORDER BY {build_newest_first_order(history)}
            ) AS valid_to
            FROM {history.table} AS h
        ) AS h WHERE NOT h.delete_flag)"""


def build_full_join(history: History, since: str, until: str) -> str:
    """Return each key's change between the snapshots at `since` and `until`."""
    time = "h.modified_at" if history.ordered else "h.changed_at"
    key = ", ".join(f"coalesce(o.{name}, n.{name}) AS {name}" for name in history.key)
    differs = " OR ".join(f"o.{name} IS DISTINCT FROM n.{name}" for name in VALUES)
    return f"""(
        SELECT {key}, CASE WHEN o.id IS NULL THEN 'New' WHEN n.id IS NULL THEN 'Deleted'
            WHEN {differs} THEN 'Update' ELSE 'NoChange' END AS change
        FROM {build_max_join(history, f"{time} <= '{since}'")} AS o
        FULL JOIN {build_max_join(history, f"{time} <= '{until}'")} AS n
        ON {build_key_match(history, "o", "n")})"""


COMMON_BASELINES: dict[str, QueryBuilder] = {
    "DISTINCT ON": build_distinct_on,
    "row_number()": build_row_number,
    "MAX-join": build_max_join,
}
