{{ append_metadata(tables=tables) }}
