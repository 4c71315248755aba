# The types of a feed's columns. docs/feeds.md lists the text formats that each accepts.
synonyms:
  bool: boolean
  datetime: timestamp
  double precision: double
  float: double
  int: integer
  numeric: decimal
  string: text
  varchar: text

types:
  text: { holds: text }
  boolean: { holds: boolean }
  smallint: { holds: int16 }
  integer: { holds: int32 }
  bigint: { holds: int64 }
  decimal: { holds: decimal, parameters: { precision: 38, scale: 10 } }
  double: { holds: float64 }
  date: { holds: date }
  timestamp: { holds: timestamp, parameters: { precision: 6 } }
  timestamptz: { holds: instant, parameters: { precision: 6 } }
