source: mysql.sql
load: { mode: incremental, column: at, sweep: true }
