"""Convert the JSON output of Trino's or Presto's CLI to TSV. Their TSV prints NULL as ''."""

import json
import sys


def format_cell(value: object) -> str:
    if value is None:
        return "NULL"
    return value if isinstance(value, str) else json.dumps(value)


for line in sys.stdin.buffer:
    if line.strip():
        # Pairs, because two columns may have the same name.
        columns = json.loads(line, object_pairs_hook=list, parse_float=str)
        row = "\t".join(format_cell(value) for _, value in columns)
        sys.stdout.buffer.write(f"{row}\n".encode())
