# The features common to Greenplum 6, Greenplum 7 and Apache Cloudberry.
extends: postgres
engine: greenplum
templates: [greenplum, mpp, plpgsql]
jobs: { templates: [mpp, psql] }
server_markers: [Greenplum, Cloudberry]
numbering: sequence # a serial column may cache 20 values, which assigns versions out of order
shape: row_number
triggers: false
max_index_columns: null
feeds: { locations: [url], line_order: false, max_header_rows: 1 }

alter:
  retypes_columns: false # the type of a distribution key column cannot change
  changes_checks: false
  changes_storage: false
  moves: false
  distributes: true

storage:
  metadata_format: row
  formats: # zstd support depends on the server's build options
    - { name: column, compression: [zlib, zstd, rle_type, none] }
    - { name: row, compression: [zlib, zstd, none] }
  levels: { zlib: 9, zstd: 19, rle_type: 4 }

names:
  schema: { max_bytes: 63, reserved: [pg_*, gp_*, information_schema] }
  system_columns: [ctid, xmin, xmax, cmin, cmax, tableoid, oid, gp_segment_id, gp_foreign_server]
  keywords: >
    all analyse analyze and any ao_aux_only array as asc asymmetric authorization between bigint
    binary bit boolean both case cast char character check coalesce collate collation column
    concurrently constraint create cross current_catalog current_date current_role current_schema
    current_time current_timestamp current_user dec decimal decode default deferrable desc
    directory distinct distributed do else end except exclude exists extract false fetch float
    following for foreign freeze from full grant greatest group grouping having ilike in
    initially inner inout int integer intersect interval into is isnull join json json_array
    json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize
    json_table json_value lateral leading least left like limit localtime localtimestamp log
    median merge_action national natural nchar none normalize not notnull null nullif numeric
    offset on only or order out outer overlaps overlay partition placing position preceding
    precision primary real references returning right row scatter select session_user setof
    similar smallint some substring symmetric system_user table tablesample then time timestamp
    to trailing treat trim true unbounded union unique user using values varchar variadic verbose
    when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces
    xmlparse xmlpi xmlroot xmlserialize xmltable
