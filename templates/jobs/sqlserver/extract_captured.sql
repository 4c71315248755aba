{% set key_text %}
CAST(CAST(N'' AS nvarchar(max))
{% for field in job.key %}
    + {{ format_field(field=field) | indent_source(4) }} + NCHAR(9)
{% endfor %}
AS varbinary(max)){% endset %}
-- lib/source.sh defines lastrow_captured as the change table.
-- A row's position is its LSN, then its place in the transaction as twelve digits.
SELECT CAST(CASE c.[__$operation] WHEN 2 THEN N'I' WHEN 4 THEN N'R' ELSE N'D' END AS nvarchar(max)) + NCHAR(9)
    {{ format_fields(only_key=false) | indent_source(4) }}
    + {{ format_lsn(lsn="c.[__$start_lsn]" | safe) | indent_source(4) }}
    + RIGHT(N'00000000000' + CAST(c.[__$place] AS nvarchar(12)), 12) + NCHAR(9)
    + COALESCE((
        SELECT CONVERT(nvarchar(23), DATEADD(minute, -DATEPART(tzoffset, SYSDATETIMEOFFSET()), m.tran_end_time), 121)
        FROM cdc.lsn_time_mapping AS m
        WHERE m.start_lsn = c.[__$start_lsn]
    ), N'\N') + NCHAR(9)
    + N'$'
FROM (
    SELECT
        k.*,
        ROW_NUMBER() OVER (
            PARTITION BY k.[__$start_lsn] ORDER BY k.[__$command_id], k.[__$seqval], k.[__$operation]
        ) AS [__$place],
        LEAD(k.[__$key]) OVER (
            PARTITION BY k.[__$start_lsn] ORDER BY k.[__$command_id], k.[__$seqval], k.[__$operation]
        ) AS [__$next_key]
    FROM (
        SELECT *, {{ key_text | indent_source(8) }} AS [__$key]
        FROM lastrow_captured
        WHERE [__$start_lsn] > CONVERT(binary(10), @since, 2) AND [__$start_lsn] <= CONVERT(binary(10), @until, 2)
    ) AS k
) AS c
-- The row before an update matters only as the delete of a key that changes.
WHERE c.[__$operation] <> 3 OR c.[__$key] <> c.[__$next_key]
{{ check_source_types() }}
-- The extract has no end if a cleanup took changes away while they were read.
UNION ALL SELECT TOP 1 N'E'
FROM cdc.change_tables
WHERE source_object_id = OBJECT_ID({{ job.source_literal }}) AND start_lsn <= CONVERT(binary(10), @since, 2);
