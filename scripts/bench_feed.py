#!/usr/bin/env python3
"""Time the keyword example's load into PostgreSQL against a bare COPY of the same file.

`scripts/bench feed` sets it up.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 5
FIELDS = "day, keyword_id, campaign, keyword, impressions, clicks, cost, landing_url"


def run_sql(text: str, database: str = "lastrow_bench") -> str:
    command = [str(ROOT / "scripts/engines/engine"), "sql", "postgres", "-d", database]
    return subprocess.check_output(command, input=text, text=True)


def generate_tsv(line_count: int) -> str:
    generator = random.Random(1)
    words = ["gravel", "folding", "cargo", "bike", "tube", "lights", "lock", "cheap"]
    rows = [FIELDS.replace(", ", "\t").replace("landing_url", "Landing page")]
    for number in range(line_count):
        keyword = generator.sample(words, 3)
        row = [
            f"2025-03-{number * 28 // line_count + 1:02}",
            generator.randrange(1000) * 10**7 + number,
            f"Campaign {generator.randrange(50)}",
            " ".join(keyword),
            generator.randrange(20000),
            generator.randrange(300),
            f"{generator.uniform(0, 500):.2f}",
            f"https://www.example.com/{keyword[0]}/{'-'.join(keyword)}.html?src=ads",
        ]
        rows.append("\t".join(map(str, row)))
    return "\n".join(rows) + "\n"


def time_statement(statement: str, line_count: int) -> float:
    run_sql("TRUNCATE ads.keywords_hist, ads.keywords_feed_keys; CHECKPOINT;")
    start = time.perf_counter()
    run_sql(statement)
    elapsed = time.perf_counter() - start
    if (
        row_count := int(run_sql("SELECT count(*) FROM ads.keywords_hist;"))
    ) != line_count:
        sys.exit(f"ads.keywords_hist has {row_count} rows, expected {line_count}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lastrow", required=True, help="the binary")
    parser.add_argument("--lines", type=int, default=200_000)
    options = parser.parse_args()
    line_count = options.lines
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        data, config = directory / "keywords.tsv", directory / "lastrow.yaml"
        data.write_text(generate_tsv(line_count))
        example = (ROOT / "examples/keywords/lastrow.yaml").read_text()
        config.write_text(example.replace("exports/", str(data)))

        def run_lastrow(*arguments: str) -> str:
            flags = ["--config", str(config), "--target", "postgres"]
            return subprocess.check_output(
                [options.lastrow, *arguments, *flags], text=True
            )

        run_sql("CREATE DATABASE lastrow_bench;", "postgres")
        try:
            run_sql(run_lastrow("generate"))
            copy = f"COPY ads.keywords_hist ({FIELDS}) FROM '{data}' (FORMAT csv, DELIMITER E'\\t', HEADER);"
            load = run_lastrow("query", "load", "keywords")
            timings = [
                (time_statement(copy, line_count), time_statement(load, line_count))
                for _ in range(ROUNDS)
            ]
        finally:
            run_sql("DROP DATABASE lastrow_bench;", "postgres")
    copy_seconds, feed_seconds = (statistics.median(times) for times in zip(*timings))
    print(
        f"COPY {copy_seconds:.2f} s, feed {feed_seconds:.2f} s, ratio {feed_seconds / copy_seconds:.2f}"
    )


if __name__ == "__main__":
    main()
