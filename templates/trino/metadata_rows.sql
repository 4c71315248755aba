{{ append_metadata_rows(tables=tables) }}
