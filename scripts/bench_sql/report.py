"""Prints benchmark results as Markdown tables."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

# Seconds by query name. The first entry is the reference for the ratios.
Timings = dict[str, float]
# Timings by workload name.
WorkloadTimings = dict[str, Timings]


def format_number(value: float) -> str:
    """Return `value` with two significant digits; the third is below the noise."""
    return f"{float(f'{value:.2g}'):,g}"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n", flush=True)


def print_timings(title: str, cases: Sequence[WorkloadTimings]) -> None:
    """Print the reference in milliseconds and the others as ratios, one value per case."""
    workloads = list(cases[0])
    first, *others = cases[0][workloads[0]]

    def format_cell(name: str, workload: str) -> str:
        results = (case[workload] for case in cases)
        return " / ".join(
            format_number(
                timings[name] * 1000
                if name == first
                else timings[name] / timings[first]
            )
            for timings in results
        )

    labels = {first: f"{first}, ms"} | {name: name for name in others}
    rows = [
        [label, *(format_cell(name, w) for w in workloads)]
        for name, label in labels.items()
    ]
    print_table([[title, *workloads], *rows])


def print_means(cases: Iterable[WorkloadTimings], best_of: Sequence[str]) -> None:
    results = [timings for case in cases for timings in case.values()]
    first, *others = results[0]
    alternatives = {name: [name] for name in others}
    alternatives[f"The fastest of {', '.join(best_of)} in each case"] = list(best_of)
    rows = [[f"{len(results)} cases", "Geometric mean", "Lowest"]]
    for label, names in alternatives.items():
        ratios = [
            min(timings[name] for name in names) / timings[first] for timings in results
        ]
        rows.append(
            [label, format_number(geometric_mean(ratios)), format_number(min(ratios))]
        )
    print_table(rows)
