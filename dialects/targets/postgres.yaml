# PostgreSQL 14 and later. docs/dialects.md explains the keys.
engine: postgres
templates: [postgres, plpgsql]
jobs: { templates: [psql] }
server_markers: [PostgreSQL]
default_schema: public
escapes: e_string
numbering: serial
shape: version_join
transactions: true
constraints: true
table_functions: true
triggers: true
reads_offsets: true
max_columns: 1600
max_index_columns: 32
max_index_bytes: 2660 # the B-tree limit of 2,704 bytes, minus the header and the audit columns
feeds: { locations: [absolute], line_order: true }

alter:
  adds_columns: true
  renames_columns: true
  retypes_columns: true
  drops_not_null: true
  changes_checks: true
  changes_storage: true
  moves: true

checked_types: [boolean, smallint, integer, bigint, "numeric(N,N)", real, double precision, text,
  "varchar(N)", bytea, date, time, interval, timestamp, timestamptz, uuid, json, xml]

types:
  boolean: { sql: boolean, also: [bool] }
  int16: { sql: smallint, also: [int2] }
  int32: { sql: integer, also: [int, int4] }
  int64: { sql: bigint, also: [int8] }
  decimal: { sql: "numeric({precision},{scale})", precision: 1000, default_digits: [147455, 16383], also: [decimal] }
  float32: { sql: real, also: [float4] }
  float64: { sql: double precision, also: [float8, float] }
  text: { sql: text, sized: "varchar({length})", max_length: 10485760, also: [character varying, char] }
  binary: { sql: bytea }
  date: { sql: date }
  time: { sql: time, precision: 6 }
  duration: { sql: interval, precision: 6 }
  timestamp: { sql: timestamp, precision: 6, also: [timestamp without time zone] }
  instant: { sql: timestamptz, precision: 6, also: [timestamp with time zone] }
  uuid: { sql: uuid }
  json: { sql: json, compare_as: text } # jsonb rejects \u0000
  xml: { sql: xml, compare_as: text }

storage:
  formats: [{ name: heap }]

names:
  # The server truncates longer names without an error.
  schema: { max_bytes: 63, reserved: [pg_*, information_schema] }
  table: { max_bytes: 63 }
  column: { max_bytes: 63 }
  system_columns: [ctid, xmin, xmax, cmin, cmax, tableoid]
  # Every keyword except the unreserved ones. Unquoted, these are invalid as a function's result columns.
  keywords: >
    all analyse analyze and any array as asc asymmetric authorization between bigint binary bit
    boolean both case cast char character check coalesce collate collation column concurrently
    constraint create cross current_catalog current_date current_role current_schema current_time
    current_timestamp current_user dec decimal default deferrable desc distinct do else end
    except exists extract false fetch float for foreign freeze from full grant greatest group
    grouping having ilike in initially inner inout int integer intersect interval into is isnull
    join json json_array json_arrayagg json_exists json_object json_objectagg json_query
    json_scalar json_serialize json_table json_value lateral leading least left like limit
    localtime localtimestamp merge_action national natural nchar none normalize not notnull null
    nullif numeric offset on only or order out outer overlaps overlay placing position precision
    primary real references returning right row select session_user setof similar smallint some
    substring symmetric system_user table tablesample then time timestamp to trailing treat trim
    true union unique user using values varchar variadic verbose when where window with
    xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot
    xmlserialize xmltable
