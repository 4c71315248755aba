source: sqlserver.sql
run_log: true
load: cdc
tables:
  Orders: { load: incremental }
