"""Time the SQL that lastrow writes, on real engines. See docs/sql-speed.md."""
