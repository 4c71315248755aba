# Apache Hive 2.3 and later, through beeline. docs/dialects.md explains the keys.
engine: hive
templates: [hive]
jobs: { templates: [hive, staged], holds_nul: true, lenient_casts: true, sqoop: true }
default_schema: default
escapes: backslash
null_order: clause # in Hive 4, DESC without NULLS LAST sorts NULL first
metadata_batch: 500
local_metastore: true
comments: { style: inline, max_table_length: 4000, max_column_length: 256 }
feeds: { locations: [absolute, url], folders_only: true, hadoop: true, line_order: true }

alter: { adds_columns: true, replaces_columns: true }

types:
  boolean: { sql: boolean }
  int8: { sql: tinyint }
  int16: { sql: smallint }
  int32: { sql: int, also: [integer] }
  int64: { sql: bigint }
  decimal: { sql: "decimal({precision},{scale})", precision: 38 }
  float32: { sql: float }
  float64: { sql: double }
  text: { sql: string, sized: "varchar({length})", max_length: 65535, also: [char] }
  binary: { sql: binary }
  date: { sql: date }
  timestamp: { sql: timestamp, precision: 9 }

storage:
  location_keywords: [location]
  clears_locations: true
  immutable_properties: [transactional, transactional_properties, external]
  formats:
    - { name: orc, compression: [snappy, zlib, none], widens_integers: true }
    - { name: parquet, compression: [snappy, gzip, uncompressed], column: { characters: ascii } }

names:
  quote: "`"
  case: lowered
  schema: { characters: ascii, reserved: [sys, information_schema] }
  table: { characters: ascii, reserved: [_*] } # Hadoop treats a directory named _* as hidden
  # A comma in a column name makes every column of an ORC table read as NULL. Beeline truncates a line at "--".
  column:
    max_bytes: 767
    characters: letters
    also: " -$#/()"
    never: ["--"]
    reserved: [input__file__name, block__offset__inside__file, row__offset__inside__block, raw__data__size, row__id, grouping__id]
