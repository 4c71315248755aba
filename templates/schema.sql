{{ create_if_missing(kind="SCHEMA" | safe, name=schema, definition="" | safe) }}
