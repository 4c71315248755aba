"""The benchmark context that every suite receives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import workloads
from .engines import DROP_SCHEMA, Session
from .history import History, Lastrow
from .report import Timings, WorkloadTimings

# Fast queries get more rounds, because scheduling noise affects them more.
MAX_ROUNDS = 15
MIN_TOTAL_SECONDS = 0.2


@dataclass(frozen=True)
class Bench:
    session: Session
    lastrow: Lastrow
    rows: int
    rounds: int
    versions: Sequence[float]  # average versions per key, one value per case

    def load(self, history: History) -> History:
        """Recreate the benchmark schema with `history` as its only history table."""
        self.session.run(DROP_SCHEMA)
        history.create(self.session, self.lastrow)
        workloads.create_lookup_keys(self.session, history)
        return history

    def time_queries(self, queries: Mapping[str, str]) -> Timings:
        """Return each query's minimum CPU time. Queries alternate to spread the noise."""
        times: dict[str, list[float]] = {name: [] for name in queries}
        results: dict[str, tuple[str, ...]] = {}
        for round_index in range(max(self.rounds, MAX_ROUNDS)):
            for name, sql in queries.items():
                if round_index < self.rounds or sum(times[name]) < MIN_TOTAL_SECONDS:
                    before = self.session.read_cpu_seconds()
                    results[name] = tuple(self.session.run(sql))
                    times[name].append(self.session.read_cpu_seconds() - before)
            if len(set(results.values())) > 1:
                raise SystemExit(
                    f"the queries returned different rows: {results}\n{queries}"
                )
        return {name: min(samples) for name, samples in times.items()}

    def time_workloads(
        self,
        history: History,
        relations: Mapping[str, str],
        workload_names: Sequence[str],
        *extra_columns: str,
    ) -> WorkloadTimings:
        """Time each relation under each workload, reading all source columns and
        `extra_columns`.
        """
        return {
            workload: self.time_queries(
                {
                    name: workloads.build_workload_query(
                        self.session, history, workload, relation, *extra_columns
                    )
                    for name, relation in relations.items()
                }
            )
            for workload in workload_names
        }
