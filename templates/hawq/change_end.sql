SELECT {{ get_helper_schema() }}.lastrow_restore_privileges();
{% include "shared/duckdb/change_end.sql" %}
