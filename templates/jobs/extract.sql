SELECT {{ format_line(only_key=false) }}
FROM {{ job.source_table }}
{{ end_extract() }}
