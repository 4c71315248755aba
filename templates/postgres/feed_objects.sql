{% set program %}

{% include "feed_program.sql" %}

{% endset %}
CREATE EXTENSION IF NOT EXISTS file_fdw;
CREATE SERVER IF NOT EXISTS lastrow_files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE IF NOT EXISTS {{ feed.lines }} (file_name text, line_number bigint, line text)
    SERVER lastrow_files OPTIONS (program 'true', format 'csv', encoding 'UTF8');
ALTER FOREIGN TABLE {{ feed.lines }} ADD COLUMN IF NOT EXISTS fault text;

-- The program prints each record with its file, its line number and any reason to reject it unparsed.
-- Line breaks inside a record become CR, byte-order marks are removed, and invalid bytes become U+FFFD.
ALTER FOREIGN TABLE {{ feed.lines }} OPTIONS (SET program {{ program | dollar_quoted }});

{% set quoted_views %}

{{ views }}
{% endset %}
{% set body %}

DECLARE
    views text := {{ quoted_views | dollar_quoted }};
BEGIN
    EXECUTE views;
EXCEPTION WHEN invalid_table_definition THEN
    DROP VIEW IF EXISTS {{ view_names | commas }};
    EXECUTE views;
END
{% endset %}
-- The views are dropped only if their columns have changed, since others may depend on them.
DO {{ body | dollar_quoted }};
