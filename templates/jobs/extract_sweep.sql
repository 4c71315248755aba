-- Recent rows in full and the keys of all others, in one pass so that none falls between.
SELECT CASE
    WHEN {{ is_recent() | indent_source(4) }}
    THEN {{ format_line(only_key=false) | indent_source(4) }}
    ELSE {{ format_line(only_key=true) | indent_source(4) }}
END
FROM {{ job.source_table }}
{{ end_extract() }}
