# Apache HAWQ 2, which has the grammar of PostgreSQL 8.2 and only append-only tables.
extends: postgres
engine: hawq
templates: [hawq, mpp, plpgsql]
jobs: { templates: [hawq, mpp, psql] }
server_markers: [HAWQ]
null_order: expression
shape: row_number
triggers: false
max_index_columns: null
feeds: { locations: [url], line_order: false, max_header_rows: 1 }

alter: # a Parquet table supports only renaming
  adds_columns: false
  renames_columns: false
  retypes_columns: false
  drops_not_null: false
  changes_checks: false
  changes_storage: false
  moves: false
  distributes: true

types:
  uuid: null
  json: null
  xml: null # falls back to text, which supports comparison

storage:
  metadata_format: row
  formats:
    # A value must fit one Parquet page of 1 MiB.
    - { name: parquet, compression: [snappy, gzip, none], max_value_bytes: 1000000 }
    - { name: row, compression: [snappy, zlib, none] }
  levels: { gzip: 9, zlib: 9 }

names:
  schema: { max_bytes: 63, reserved: [pg_*, gp_*, information_schema, hawq_toolkit, hcatalog] }
  system_columns: [ctid, xmin, xmax, cmin, cmax, tableoid, oid, gp_segment_id]
  keywords: >
    all analyse analyze and any array as asc asymmetric authorization between bigint binary bit
    boolean both case cast char character check coalesce collate collation column concurrently
    constraint convert create cross current_catalog current_date current_role current_schema
    current_time current_timestamp current_user dec decimal decode default deferrable desc
    discriminator distinct distributed do edge else end except exclude exists extract false fetch
    filter float following for foreign freeze from full grant graph greatest group grouping
    having ilike in initially inner inout int integer intersect interval into is isnull join json
    json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar
    json_serialize json_table json_value lateral leading least left like limit localtime
    localtimestamp log median merge_action national natural nchar new none normalize not notnull
    null nullif numeric off offset old on only or order out outer overlaps overlay partition
    placing position preceding precision primary range real references returning reversed right
    row rows scatter select session_user setof similar smallint some substring symmetric
    system_user table tablesample then time timestamp to trailing treat trim true unbounded union
    unique user using values varchar variadic verbose vertex when where window with xmlattributes
    xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize
    xmltable
