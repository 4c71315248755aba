{% set column = job.by.column %}
-- A source that is behind the last load was emptied or restored, so it is read in full.
SELECT CONCAT(
    IF(@since IS NOT NULL AND p.highest >= {{ get_lower_bound() }}, 'changes ', 'full '),
    COALESCE({% if job.by.counter == "id" %}CAST(p.highest AS DECIMAL(65, 0)){% else %}DATE_FORMAT(p.highest, '%Y-%m-%dT%H:%i:%s.%f'){% endif %}, '-'),
    ' 0'
)
FROM (
    SELECT MAX({{ column }}) AS highest
    FROM {{ job.source_table }}
{% if job.by.counter != "id" %}
    -- One row from the future would hide all changes until then.
    WHERE {{ column }} BETWEEN '0001-01-01' AND {% if job.by.counter == "instant" %}NOW(6){% else %}LEAST(NOW(6), CAST(@local_now AS DATETIME(6))){% endif %}

{% endif %}
) AS p;
