"""The benchmark suites for PostgreSQL."""

import tempfile
from dataclasses import replace
from pathlib import Path

from . import baselines
from .bench import Bench
from .history import History
from .report import WorkloadTimings, print_means, print_timings
from .workloads import BROAD_WORKLOADS, WORKLOADS

WINDOWS = (0.001, 0.01, 0.1, 0.5)
# Both are coprime with the delete interval, so the hot key also receives deletes.
HOT_STEPS = (13, 3)
PERIOD = ("valid_from", "valid_to")
COPIED_FRACTION = 0.05


def format_title(history: History) -> str:
    return "With `order_by`" if history.ordered else "By arrival"


def build_as_of_call(history: History, fraction: float) -> str:
    return f"{history.view}_as_of('{history.get_time_at(fraction)}')"


def build_changes_call(history: History, start: float, end: float) -> str:
    return f"{history.view}_changes('{history.get_time_at(start)}', '{history.get_time_at(end)}')"


def build_change_count_query(relation: str) -> str:
    return f"""SELECT change, count(*), sum(id) FROM {relation} AS t
        WHERE change <> 'NoChange' GROUP BY change ORDER BY change"""


def measure_latest(bench: Bench) -> None:
    """The latest-row view against the common hand-written queries, in 36 cases."""
    alternatives = baselines.COMMON_BASELINES | {
        "keys + LATERAL": baselines.build_lateral
    }
    all_cases: list[WorkloadTimings] = []
    for composite in (False, True):
        cases = []
        for versions in bench.versions:
            history = bench.load(History(bench.rows, versions, composite))
            relations = {
                name: build_query(history, "true")
                for name, build_query in alternatives.items()
            }
            cases.append(
                bench.time_workloads(
                    history, {"lastrow": history.view} | relations, WORKLOADS
                )
            )
        print_timings("Composite key" if composite else "Single key", cases)
        all_cases += cases
    print_means(all_cases, best_of=list(baselines.COMMON_BASELINES))


def measure_time_travel(bench: Bench) -> None:
    """The table as of the middle of its history, and the versions view."""
    for ordered in (False, True):
        as_of_cases, periods = [], []
        for versions in (10,) if ordered else bench.versions:
            history = bench.load(History(bench.rows, versions, ordered=ordered))
            time = "h.modified_at" if ordered else "h.changed_at"
            in_time = f"{time} <= '{history.get_time_at(0.5)}'"
            relations = {"as-of": build_as_of_call(history, 0.5)}
            relations |= {
                name: build_query(history, in_time)
                for name, build_query in baselines.COMMON_BASELINES.items()
            }
            as_of_cases.append(
                bench.time_workloads(history, relations, BROAD_WORKLOADS)
            )
            relations = {
                "versions": f"{history.view}_versions",
                "lead()": baselines.build_lead(history),
            }
            periods.append(
                bench.time_workloads(history, relations, BROAD_WORKLOADS, *PERIOD)
            )
        print_timings(format_title(history), as_of_cases)
        print_timings(format_title(history), periods)


def measure_changes(bench: Bench) -> None:
    """The change report against FULL JOIN, for windows at the end and in the middle."""
    for ordered in (False, True):
        history = bench.load(History(bench.rows, 10, ordered=ordered))
        at_end: WorkloadTimings = {}
        in_middle: WorkloadTimings = {}
        for width in WINDOWS:
            for results, end in ((at_end, 1.0), (in_middle, 0.5 + width / 2)):
                since, until = (
                    history.get_time_at(end - width),
                    history.get_time_at(end),
                )
                results[f"{width * 100:g}%"] = bench.time_queries(
                    {
                        "changes": build_change_count_query(
                            build_changes_call(history, end - width, end)
                        ),
                        "FULL JOIN": build_change_count_query(
                            baselines.build_full_join(history, since, until)
                        ),
                    }
                )
        print_timings(format_title(history), [at_end, in_middle])


def measure_hot_key(bench: Bench) -> None:
    """A key with 4x the versions: query time should grow 4x at most, not 16x."""
    for ordered in (False, True):
        cases = []
        for step in HOT_STEPS:
            history = History(bench.rows // 4, 10, ordered=ordered, hot_step=step)
            bench.load(history)
            relations = {
                "latest": history.view,
                "as-of": build_as_of_call(history, 0.5),
                "versions": f"{history.view}_versions",
            }
            results: WorkloadTimings = {}
            for name, relation in relations.items():
                extra_columns = PERIOD if name == "versions" else ()
                read = bench.time_workloads(
                    history, {"lastrow": relation}, ("scan", "point"), *extra_columns
                )
                results |= {
                    f"{name} {workload}": timings for workload, timings in read.items()
                }
            report = build_change_count_query(build_changes_call(history, 0.45, 0.55))
            cases.append(results | {"changes": bench.time_queries({"lastrow": report})})
        print_timings(format_title(history), cases)


def measure_current_table(bench: Bench) -> None:
    """`latest: table`: its overhead on COPY, and its reads against a plain table."""
    run, copies, reads = bench.session.run, [], []
    for versions in bench.versions:
        history = bench.load(History(bench.rows, versions, keeps_current=True))
        by_view = replace(history, keeps_current=False, name="unkept")
        by_view.create(bench.session, bench.lastrow)
        bare, plain = f"{history.view}_bare", f"{history.view}_plain"
        run(f"CREATE TABLE {bare} (LIKE {history.table} INCLUDING DEFAULTS)")
        tables = {
            "no index": bare,
            "`latest: view`": by_view.table,
            "`latest: table`": history.table,
        }
        copies.append({"COPY": time_copies(bench, history, tables)})

        run(f"CREATE TABLE {plain} AS SELECT * FROM {history.view} ORDER BY id")
        run(f"ALTER TABLE {plain} ADD PRIMARY KEY (id)")
        run(f"VACUUM ANALYZE {plain}, {history.view}_current")
        relations = {"plain table": plain, "`latest: table`": history.view}
        reads.append(bench.time_workloads(history, relations, WORKLOADS))
    print_timings("Load", copies)
    print_timings("Reads", reads)


def time_copies(
    bench: Bench, history: History, tables: dict[str, str]
) -> dict[str, float]:
    """Append further changes to each table, with versions from its sequence."""
    run = bench.session.run
    for table in (tables["`latest: view`"], history.table):
        run(f"SELECT setval('{table}_update_version_seq', {history.rows})")
    names = ", ".join(["delete_flag", "changed_at", *history.columns])
    rows = history.build_rows_query(
        bench.session.dialect, history.rows, int(history.rows * COPIED_FRACTION)
    )
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "changes")
        run(
            f"COPY (SELECT {names} FROM ({rows}) AS r (version, {names})) TO STDOUT \\g {file}\n"
        )
        return bench.time_queries(
            {
                name: f"\\copy {table} ({names}) FROM '{file}'"
                for name, table in tables.items()
            }
        )
