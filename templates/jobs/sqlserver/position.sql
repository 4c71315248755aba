{% if job.mode == "cdc" %}
-- Of two capture instances, the newer is used once it reaches back to the last load.
-- A snapshot's rows rank after every change up to the LSN that was read before it.
SELECT TOP 1
    CASE
        WHEN c.capture_instance IS NULL THEN N'untracked'
        WHEN p.since > p.highest THEN N'rewound'
        WHEN c.start_lsn > p.since THEN N'gap'
        WHEN p.highest IS NULL OR c.start_lsn IS NULL OR c.start_lsn > p.highest THEN N'unready'
        WHEN p.since IS NULL THEN N'full'
        ELSE N'changes'
    END
    + COALESCE(
        N' ' + CONVERT(nvarchar(20), p.highest, 2)
        + N' ' + {{ format_lsn(lsn="p.highest" | safe) | indent_source(8) }} + N'999999999999'
        + N' ' + QUOTENAME(c.capture_instance + N'_CT'),
        N''
    )
FROM (
    SELECT
        (SELECT TOP 1 start_lsn FROM cdc.lsn_time_mapping ORDER BY start_lsn DESC) AS highest,
        CONVERT(binary(10), @since, 2) AS since
) AS p
LEFT JOIN cdc.change_tables AS c ON c.source_object_id = OBJECT_ID({{ job.source_literal }})
ORDER BY CASE WHEN c.start_lsn <= COALESCE(p.since, p.highest) THEN 0 ELSE 1 END, c.create_date DESC;
{% else %}
{% set column = job.by.column %}
{% set counter = job.by.counter %}
-- A source that is behind the last load was emptied or restored, so it is read in full.
SELECT
    CASE WHEN p.highest >= {{ get_lower_bound() }} THEN N'changes ' ELSE N'full ' END
{% if counter == "rowversion" %}
    + CAST(CAST(p.highest AS bigint) AS nvarchar(40)) + N' 0'
-- Every row below it is committed.
FROM (SELECT MIN_ACTIVE_ROWVERSION() AS highest) AS p;
{% elif counter == "id" %}
    + COALESCE(CAST(p.highest AS nvarchar(40)), N'-') + N' 0'
FROM (SELECT MAX({{ column }}) AS highest FROM {{ job.source_table }}) AS p;
{% else %}
    + COALESCE(REPLACE(CONVERT(nvarchar(40), p.highest, 121), N' ', N'T'), N'-') + N' 0'
FROM (
    SELECT CAST({% if counter == "instant" %}SWITCHOFFSET(MAX({{ column }}), '+00:00'){% else %}MAX({{ column }}){% endif %} AS datetime2) AS highest
    FROM {{ job.source_table }}
    -- One row from the future would hide all changes until then.
    WHERE {{ column }} <= {% if counter == "instant" %}SYSDATETIMEOFFSET(){% else %}SYSUTCDATETIME() AND {{ column }} <= SYSDATETIME(){% endif %}

) AS p;
{% endif %}
{% endif %}
