# Trino with a Hive catalog on default settings, or with Iceberg as a variant.
# Tables are created in the session's catalog, whose configuration sets the codec.
engine: trino
templates: [trino]
jobs: { templates: [trino, staged], holds_nul: true }
default_schema: default
creates_default_schema: true
metadata_batch: 500
reads_offsets: true
comments: { style: inline, max_table_length: 4000, max_column_length: 256 }
feeds: { locations: [absolute, url], folders_only: true, hadoop: true }

alter: { adds_columns: true }

types:
  boolean: { sql: boolean }
  int8: { sql: tinyint }
  int16: { sql: smallint }
  int32: { sql: integer, also: [int] }
  int64: { sql: bigint }
  decimal: { sql: "decimal({precision},{scale})", precision: 38, default_digits: [38, 0] }
  float32: { sql: real }
  float64: { sql: double }
  text: { sql: varchar, sized: "varchar({length})", max_length: 65535, also: [char] }
  binary: { sql: varbinary }
  date: { sql: date }
  timestamp: { sql: timestamp, precision: 3 }

storage:
  location_keywords: [external_location]
  formats: [{ name: orc }, { name: parquet }]

names:
  case: lowered
  schema: { characters: ascii, reserved: [sys, system, information_schema] }
  table: { characters: ascii, reserved: [_*] } # Hadoop treats a directory named _* as hidden
  column: { max_bytes: 767, characters: letters, also: " -$#/()", reserved: [$*] }

variants:
  iceberg:
    engine: iceberg
    templates: [iceberg, trino]
    alter: { renames_columns: true }
    feeds: { locations: [] }
    comments: { max_column_length: null }
    types:
      int8: null
      int16: null
      text: { sql: varchar }
      time: { sql: time(6), precision: 6 }
      timestamp: { sql: timestamp(6), precision: 6 }
      instant: { sql: timestamp(6) with time zone, precision: 6 }
      uuid: { sql: uuid }
    storage:
      location_keywords: [location, data_location]
      clears_locations: true
      formats: [{ name: parquet, widens_integers: true }, { name: orc, widens_integers: true }]
