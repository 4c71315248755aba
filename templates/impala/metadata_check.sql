{% include "shared/metadata_check.sql" %}
