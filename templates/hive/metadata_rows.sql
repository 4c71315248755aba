-- Every other row is written back as it is.
INSERT OVERWRITE TABLE {{ metadata.table }}
SELECT coalesce(n.schemaname, m.schemaname), coalesce(n.tablename, m.tablename), coalesce(n.`key`, m.`key`)
FROM {{ metadata.table }} AS m
FULL JOIN {{ list_metadata_rows(tables=tables) }} ON m.schemaname = n.schemaname AND m.tablename = n.tablename;
