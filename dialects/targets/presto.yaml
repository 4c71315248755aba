# PrestoDB with a Hive catalog.
extends: trino
engine: presto
templates: [presto, trino]
jobs: { templates: [presto, trino, staged] }
# Presto's text tables cannot skip header rows.
feeds: { locations: [url], max_header_rows: 0 }
