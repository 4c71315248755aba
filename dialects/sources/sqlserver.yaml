# SQL Server's types, each with a logical type that stores all of its values.
# docs/dialects.md explains the keys.
syntax:
  identifier_quotes: ["[", "]"]
  literal_prefix: N
loading:
  templates: sqlserver
  jdbc_prefix: "jdbc:sqlserver:"
  has_change_tables: true

synonyms:
  binary varying: varbinary
  char varying: varchar
  character: char
  character varying: varchar
  dec: decimal
  double precision: float
  integer: int
  national char: nchar
  national char varying: nvarchar
  national character: nchar
  national character varying: nvarchar
  national text: ntext
  nchar varying: nvarchar
  ncharacter: nchar
  ncharacter varying: nvarchar
  sysname: nvarchar(128)
  timestamp: rowversion

types:
  bit: { holds: boolean }
  tinyint: { holds: int16 } # 0 to 255
  smallint: { holds: int16 }
  int: { holds: int32 }
  bigint: { holds: int64 }
  decimal: { holds: decimal, parameters: { precision: 18, scale: 0 } }
  numeric: { holds: decimal, parameters: { precision: 18, scale: 0 } }
  money: { holds: decimal, precision: 19, scale: 4 }
  smallmoney: { holds: decimal, precision: 10, scale: 4 }
  real: { holds: float32 }
  float: { holds: float64, resolves_to: { 24: real, 53: float } }

  char: { holds: text, parameters: { length: 1 } }
  varchar: { holds: text, parameters: { length: 1 } }
  nchar: { holds: text, parameters: { length: 1 } }
  nvarchar: { holds: text, parameters: { length: 1 } }
  text: { holds: text }
  ntext: { holds: text }

  binary: { holds: binary, parameters: { length: 1 } }
  varbinary: { holds: binary, parameters: { length: 1 } }
  image: { holds: binary }
  rowversion: { holds: binary, length: 8 }

  date: { holds: date, first_year: 1 }
  time: { holds: time, parameters: { precision: 7 } }
  smalldatetime: { holds: timestamp, precision: 0, first_year: 1900 }
  datetime: { holds: timestamp, precision: 3, first_year: 1753 }
  datetime2: { holds: timestamp, parameters: { precision: 7 }, first_year: 1 }
  datetimeoffset: { holds: timestamp_offset, parameters: { precision: 7 }, first_year: 1 }

  uniqueidentifier: { holds: uuid }
  xml: { holds: xml }
  json: { holds: json }
  sql_variant: { holds: variant, length: 16002 } # 8,000 bytes as 0x...
  hierarchyid: { holds: text, length: 4000 } # the path, as in /1/3/
  geometry: { holds: binary }
  geography: { holds: binary }
  vector: { holds: text, length: 65535, keeps_parameters: true } # a JSON array of up to 3,996 numbers

# A load job reads the types of one family in the same way.
read_alike:
  - [tinyint, smallint, int, bigint, decimal, numeric]
  - [char, varchar, nchar, nvarchar, text, ntext, sysname]
  - [binary, varbinary, image]
  - [smallmoney, money]
  - [smalldatetime, datetime, datetime2]
  - [real]
  - [float]
  - [bit]
  - [uniqueidentifier]
  - [date]
  - [time]
  - [datetimeoffset]
