# Spark SQL 3.4 and later.
extends: hive
engine: spark
templates: [spark, hive]
local_metastore: false
jobs: { templates: [spark, hive, staged], sqoop: false }
null_order: lowest
reads_offsets: true
feeds: { folders_only: false }

alter: { replaces_columns: false }

types:
  timestamp: { sql: timestamp_ntz, precision: 6 } # `timestamp` would depend on the session time zone
  instant: { sql: timestamp, precision: 6 }

storage:
  location_keywords: [location, path]
  formats:
    - { name: parquet, compression: [snappy, zstd, gzip, none] }
    - { name: orc, compression: [snappy, zstd, zlib, none] }

names:
  schema: { characters: ascii, reserved: [global_temp, session, system] }
