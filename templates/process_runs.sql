{# One row for each process id. Its last end event gives its status, and in a tie an error takes precedence. #}
{% set until = "coalesce(r.end_time, r.query_time)" | safe %}
SELECT
    r.process_id,
    r.process_name,
    CASE WHEN r.end_time IS NULL THEN 'running' WHEN r.error_time = r.end_time THEN 'error' ELSE 'success' END AS status,
    r.start_time,
    r.end_time,
    CAST(({{ get_epoch_seconds(time=until) }}
        - {{ get_epoch_seconds(time="r.start_time" | safe) }}) / 60 AS {{ get_duration_type() }}) AS duration_minutes
FROM (
    SELECT
        l.process_id,
        {{ get_current_time() | indent(8) }} AS query_time,
        min(l.process_name) AS process_name,
        min(l.logged_at) AS start_time,
        max(CASE WHEN lower(trim(l.status)) IN ('success', 'error') THEN l.logged_at END) AS end_time,
        max(CASE WHEN lower(trim(l.status)) = 'error' THEN l.logged_at END) AS error_time
    FROM {{ source }} AS l
    GROUP BY l.process_id
) AS r
