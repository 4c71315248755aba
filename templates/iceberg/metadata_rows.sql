MERGE INTO {{ metadata.table }} AS m
USING {{ list_metadata_rows(tables=tables) }} ON m.schemaname = n.schemaname AND m.tablename = n.tablename
WHEN MATCHED AND m."key" IS DISTINCT FROM n."key" THEN UPDATE SET "key" = n."key"
WHEN NOT MATCHED THEN INSERT (schemaname, tablename, "key") VALUES (n.schemaname, n.tablename, n."key");
