{% set columns %}
update_version,
delete_flag,
changed_at,
{{ table.stored | listed }}{% endset %}
{% set insert_latest_rows %}
INSERT INTO {{ table.current }} AS c (
    {{ columns | indent(4) }}
)
SELECT
    h.update_version,
    h.delete_flag,
    h.changed_at,
    {{ table.stored | listed(row, indent=4) }}{% endset %}
{% set hashed = table.hashed_key %}
{% set hashed_key %}
{% for column in table.key if column not in hashed %}{{ column.name }}, {% endfor %}
{% for column in hashed %}{% if not loop.first %}, {% endif %}
sha256({% if column.type == "bytea" %}{{ column.name }}{% else %}decode(replace({{ column.name }}, E'\\', E'\\\\'), 'escape'){% endif %})
{%- endfor %}
{% endset %}
-- The newest row of each key, deletes included.
{% if hashed %}
CREATE TABLE IF NOT EXISTS {{ table.current }} (
    LIKE {{ table.history }}
{%- if table.key | length == 1 %},
    EXCLUDE USING hash ({{ table.key | commas }} WITH =)
{%- endif %}

);
-- The key can exceed the size of a primary key's entry, so its long columns are indexed by a hash.
ALTER TABLE {{ table.current }} DROP CONSTRAINT IF EXISTS {{ table.current_key }};
CREATE UNIQUE INDEX IF NOT EXISTS {{ table.current_key }}
    ON {{ table.current }} ({{ hashed_key }});
{% else %}
CREATE TABLE IF NOT EXISTS {{ table.current }} (
    LIKE {{ table.history }},
    CONSTRAINT {{ table.current_key }} PRIMARY KEY ({{ table.key | commas }})
);
{% endif %}

{% set body %}

BEGIN
    IF TG_WHEN = 'BEFORE' THEN
        -- Loaders take turns, so that each sees the rows of the last and none deadlocks.
        PERFORM pg_advisory_xact_lock(hashtext('lastrow'), TG_RELID::integer);
        RETURN NULL;
    END IF;
    {{ insert_latest_rows | indent(4) }}
    FROM (SELECT DISTINCT {{ table.key | commas(row) }} FROM lastrow_added AS h) AS k
    CROSS JOIN LATERAL {{ select_latest_row(until=none) | indent(4) }} AS h
    ON CONFLICT {% if hashed %}({{ hashed_key }}){% else %}ON CONSTRAINT {{ table.current_key }}{% endif %} DO UPDATE SET
        update_version = excluded.update_version,
        delete_flag = excluded.delete_flag,
        changed_at = excluded.changed_at
{%- for column in table.stored if not column.is_key %},
        {{ column.name }} = excluded.{{ column.name }}
{%- endfor %}

    WHERE c.update_version <> excluded.update_version;
    RETURN NULL;
END
{% endset %}
-- It runs as its owner, so a loader needs no rights on the current table. Its plan is kept for
-- the session, and must use the index however small the history is at first.
CREATE OR REPLACE FUNCTION {{ table.keep_current }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS {{ body | dollar_quoted }};
CREATE OR REPLACE TRIGGER lastrow_take_turn BEFORE INSERT ON {{ table.history }}
FOR EACH STATEMENT EXECUTE FUNCTION {{ table.keep_current }}();
CREATE OR REPLACE TRIGGER lastrow_keep_current AFTER INSERT ON {{ table.history }}
REFERENCING NEW TABLE AS lastrow_added
FOR EACH STATEMENT EXECUTE FUNCTION {{ table.keep_current }}();

{% set body %}

BEGIN
    LOCK TABLE {{ table.history }} IN SHARE ROW EXCLUSIVE MODE;
    DELETE FROM {{ table.current }} AS k
    WHERE CAST(ROW(k.*) AS text) IS DISTINCT FROM (
        SELECT CAST(ROW(h.*) AS text)
        FROM {{ select_latest_row(until=none) | indent(8) }} AS h
    );
    {{ insert_latest_rows | indent(4) }}
    FROM (SELECT DISTINCT {{ table.key | commas(row) }} FROM {{ table.history }} AS h) AS k
    CROSS JOIN LATERAL {{ select_latest_row(until=none) | indent(4) }} AS h
    ON CONFLICT DO NOTHING;
END
{% endset %}
-- Call it after a load that skipped triggers. It writes only the rows that differ.
CREATE OR REPLACE PROCEDURE {{ table.rebuild }}()
LANGUAGE plpgsql AS {{ body | dollar_quoted }};
CALL {{ table.rebuild }}();
