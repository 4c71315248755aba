"""The benchmark suite for the engines that have no indexes."""

from . import baselines
from .bench import Bench
from .history import History
from .report import print_means, print_timings

WORKLOADS = ("scan", "point", "filter")

# Loader-assigned versions can tie, and a plain MAX-join then returns duplicate keys.
TIE_SAFE: dict[str, baselines.QueryBuilder] = {
    "MAX-join, then rank": baselines.build_max_join_then_rank
}
BASELINES: dict[str, dict[str, baselines.QueryBuilder]] = {
    "duckdb": {
        "DISTINCT ON": baselines.build_distinct_on,
        "row_number()": baselines.build_row_number,
        "max(struct)": baselines.build_max_struct(
            "row({})", "struct_extract(h.best, {})"
        ),
    },
    "spark": TIE_SAFE
    | {"max(struct)": baselines.build_max_struct("struct({})", "h.best.{1}")},
    "trino": TIE_SAFE
    | {"max(struct)": baselines.build_max_struct("row({})", "h.best[{}]")},
    # Hive 4's optimizer fails on max(struct), which filters on a field of a struct.
    "hive": TIE_SAFE,
}


def measure_latest(bench: Bench) -> None:
    """The latest-row view against the other strategies that are correct on this engine."""
    alternatives = BASELINES[bench.session.engine]
    cases = []
    for versions in bench.versions:
        history = bench.load(History(bench.rows, versions))
        relations = {
            name: build_query(history, "true")
            for name, build_query in alternatives.items()
        }
        cases.append(
            bench.time_workloads(
                history, {"lastrow": history.view} | relations, WORKLOADS
            )
        )
    print_timings("Single key", cases)
    print_means(cases, best_of=list(alternatives))
