{% set day = get_utc_date(time="h.requested_at" | safe) %}
SELECT
    {{ day }} AS {{ "day" | identifier }},
    h.response_code,
    h.ip_address,
    count(*) AS requests,
    CAST(coalesce(sum(h.response_bytes), 0) AS bigint) AS total_bytes
FROM {{ source }} AS h
GROUP BY {{ day }}, h.response_code, h.ip_address
