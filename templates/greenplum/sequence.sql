{# Greenplum 6 has no CREATE SEQUENCE IF NOT EXISTS. #}
{% set body %}

BEGIN
    CREATE SEQUENCE {{ table.sequence }} CACHE 1;
EXCEPTION WHEN duplicate_table THEN
    NULL;
END
{% endset %}
DO {{ body | dollar_quoted }};
