{% set views | trim %}
{{ create_view(name=feed.parsed, comment=none, query=parse_feed(feed=feed)) }}

{% set query | trim %}
SELECT
    {{ table.columns | listed(row, "shown", indent=4) }}
FROM {{ feed.parsed }} AS h
WHERE h.lastrow_reason IS NULL
{% endset %}
{{ create_view(name=feed.typed, comment=none, query=query) }}

{% set query | trim %}
SELECT h.lastrow_file AS file_name, h.lastrow_line AS line, h.lastrow_reason AS reason
FROM {{ feed.parsed }} AS h
{# Hive 4's optimizer fails on IS NOT NULL here. #}
WHERE h.lastrow_reason <> ''
{% endset %}
{{ create_view(name=feed.rejects, comment=none, query=query) }}
{% if report %}

{% set query | trim %}
{% with source = feed.typed %}{% include report.template %}{% endwith %}
{% endset %}
{{ create_view(name=report.name, comment=none, query=query) }}
{% endif %}
{% endset %}
{% set view_names = ([report.name] if report else []) + [feed.rejects, feed.typed, feed.parsed] %}
{# Where a migration is one transaction, this script must not start another in it. #}
{% set is_atomic = target.transactions and not target.one_transaction %}
{{ (table.source ~ ", read from " ~ feed.location.folder ~ (feed.location.files or "")) | comment }}
{% if is_atomic %}
BEGIN;

{% endif %}
{% if table.key %}
{% set definition %} (
    row_key {{ target.text_type }},
    file_order {{ target.text_type }}
){{ storage_clause(created={"name": feed.keys, "role": "metadata"}, storage=metadata.storage, key=none) | on_next_line }}{% endset %}
-- The last file from which each key was loaded, so that an earlier file cannot replace its row.
{{ create_if_missing(kind="TABLE" | safe, name=feed.keys, definition=definition) }}

{% endif %}
{% include "feed_objects.sql" %}

{% if is_atomic %}

COMMIT;
{% endif %}
