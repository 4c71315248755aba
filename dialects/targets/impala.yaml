# Apache Impala 4.2 and later. It cannot write ORC, and its codec is a session option.
extends: hive
engine: impala
templates: [impala, hive]
local_metastore: false
jobs: { templates: [impala, hive, staged], sqoop: false }
feeds: { line_order: false }

types:
  timestamp: { sql: timestamp, precision: 9, first_year: 1400 }

storage:
  formats: [{ name: parquet }]

names:
  schema: { characters: ascii, reserved: [sys, _impala_builtins] }
  column: { max_bytes: 767, characters: letters, reserved: [input__file__name, file__position] }
