# The types of MySQL and MariaDB, each with a logical type that stores all of its values.
# docs/dialects.md explains the keys.
syntax:
  identifier_quotes: ["`", "`"]
  backslash_escapes: true
schema_is_database: true
loading:
  templates: mysql
  jdbc_prefix: "jdbc:mysql:"
  # The catalog's collation may treat `é` and `e` as equal, so a type check compares lower-case names as bytes.
  compares_lower_case_names: true

synonyms:
  bool: tinyint(1)
  boolean: tinyint(1)
  char byte: binary
  char varying: varchar
  character: char
  character varying: varchar
  dec: decimal
  double precision: double
  fixed: decimal
  float4: float
  float8: double
  geomcollection: geometrycollection
  int1: tinyint
  int2: smallint
  int3: mediumint
  int4: int
  int8: bigint
  integer: int
  long: mediumtext
  long char varying: mediumtext
  long character varying: mediumtext
  long varbinary: mediumblob
  long varchar: mediumtext
  middleint: mediumint
  national char: char
  national char varying: varchar
  national character: char
  national character varying: varchar
  national varchar: varchar
  nchar: char
  nchar varchar: varchar
  nchar varying: varchar
  numeric: decimal
  nvarchar: varchar
  real: double
  serial: bigint unsigned
  sql_tsi_year: year
  varcharacter: varchar

# Display widths, as in int(11), do not constrain values and are dropped. MySQL 8 keeps tinyint(1), a boolean.
types:
  tinyint: { holds: int8, keeps_width: 1, unsigned: { holds: int16 } }
  smallint: { holds: int16, unsigned: { holds: int32 } }
  mediumint: { holds: int32, unsigned: { holds: int32 } }
  int: { holds: int32, unsigned: { holds: int64 } }
  bigint: { holds: int64, unsigned: { holds: decimal, precision: 20, scale: 0 } }
  decimal: { holds: decimal, parameters: { precision: 10, scale: 0 } }
  float: { holds: float32, resolves_to: { 24: float, 53: double } }
  double: { holds: float64 }
  bit:
    holds: decimal
    precision: 20
    scale: 0
    parameters: { length: 1 }
    narrower: { 1: boolean, 15: int16, 31: int32, 63: int64 }

  char: { holds: text, parameters: { length: 1 } }
  varchar: { holds: text, parameters: { length: 1 } }
  tinytext: { holds: text, length: 255 }
  text: { holds: text, length: 65535 }
  mediumtext: { holds: text }
  longtext: { holds: text }
  enum: { holds: text, length: 255, keeps_parameters: true }
  set: { holds: text, length: 16383, keeps_parameters: true } # 64 members of 255 characters, plus commas

  binary: { holds: binary, parameters: { length: 1 } }
  varbinary: { holds: binary, parameters: { length: 1 } }
  tinyblob: { holds: binary, length: 255 }
  blob:
    holds: binary
    length: 65535
    resolves_to: { 0: blob, 255: tinyblob, 65535: blob, 16777215: mediumblob, 4294967295: longblob }
  mediumblob: { holds: binary }
  longblob: { holds: binary }

  date: { holds: date, first_year: 1 }
  year: { holds: int16 }
  time: { holds: duration, parameters: { precision: 0 } } # -838:59:59 to 838:59:59
  datetime: { holds: timestamp, parameters: { precision: 0 }, first_year: 1 }
  timestamp: { holds: instant, parameters: { precision: 0 }, first_year: 1970 }

  json: { holds: json }
  vector: { holds: binary, length: 65532, keeps_parameters: true }
  geometry: { holds: binary }
  point: { holds: binary, length: 25 }
  linestring: { holds: binary }
  polygon: { holds: binary }
  multipoint: { holds: binary }
  multilinestring: { holds: binary }
  multipolygon: { holds: binary }
  geometrycollection: { holds: binary }

  # MariaDB only.
  uuid: { holds: uuid }
  inet4: { holds: text, length: 15 }
  inet6: { holds: text, length: 45 }

# A load job reads the types of one family in the same way. MariaDB's json is a longtext.
read_alike:
  - [tinyint, smallint, mediumint, int, bigint, decimal]
  - [char, varchar, tinytext, text, mediumtext, longtext, enum, set, json, inet4, inet6]
  - [binary, varbinary, tinyblob, blob, mediumblob, longblob]
  - [uuid]
  - [float]
  - [double]
  - [bit]
  - [year]
  - [date]
  - [time]
  - [datetime]
  - [timestamp]
