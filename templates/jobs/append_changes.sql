{{ append_changes(complete=false) }}
