{{ append_changes(complete=true) }}
