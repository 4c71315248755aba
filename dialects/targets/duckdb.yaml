# DuckDB 1.1 and later. No indexes: they block ALTER TABLE and speed up no generated view.
engine: duckdb
templates: [duckdb]
jobs: { templates: [duckdb], holds_nul: true }
default_schema: main
escapes: e_string
numbering: sequence
shape: max_join
transactions: true
constraints: true
table_functions: true
reads_offsets: true
feeds: { locations: [absolute, relative, url], line_order: true }

alter:
  adds_columns: true
  renames_columns: true
  retypes_columns: true
  drops_not_null: true
  one_transaction: true

types:
  boolean: { sql: boolean, also: [bool] }
  int8: { sql: tinyint }
  int16: { sql: smallint }
  int32: { sql: integer, also: [int] }
  int64: { sql: bigint }
  decimal: { sql: "decimal({precision},{scale})", precision: 38, default_digits: [18, 3], also: [numeric] }
  float32: { sql: real, also: [float] }
  float64: { sql: double }
  text: { sql: varchar, also: [text, string] }
  binary: { sql: blob }
  date: { sql: date }
  time: { sql: time, precision: 6 }
  duration: { sql: interval, precision: 6 }
  timestamp: { sql: timestamp, precision: 6 }
  instant: { sql: timestamptz, precision: 6 }
  uuid: { sql: uuid }

names:
  case: ignored
  # nextval() cannot parse a sequence name that contains a quote.
  schema: { max_bytes: 255, never: ['"'], reserved: [temp, system, memory, pg_catalog, information_schema] }
  table: { max_bytes: 255, never: ['"'] }
  column: { max_bytes: 512 }
  keywords: >
    all analyse analyze and anti any array as asc asof asymmetric at authorization between bigint
    binary bit boolean both by case cast char character check coalesce collate collation column
    columns concurrently constraint create cross dec decimal default deferrable desc describe
    distinct do else end except exists extract false fetch float for foreign freeze from full
    generated glob group grouping grouping_id having ilike in initially inner inout int integer
    intersect interval into is isnull join lambda lateral leading left like limit map national
    natural nchar none not notnull null nullif numeric offset on only or order out outer overlaps
    overlay pivot pivot_longer pivot_wider placing position positional precision primary qualify
    real references returning right row select semi setof show similar smallint some struct
    substring summarize symmetric table tablesample then time timestamp to trailing treat trim
    true try_cast union unique unpack unpivot using values varchar variadic verbose when where
    window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse
    xmlpi xmlroot xmlserialize xmltable
