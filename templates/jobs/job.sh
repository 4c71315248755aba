# shellcheck shell=bash disable=SC2034 # the scripts in lib/ read these
name={{ table.source | shell }}
other_names=({{ job.short_name | shell }} {{ job.view | shell }})
{% if job.database %}
database={{ job.database | shell }}
{% endif %}
mode={{ job.mode | shell }}
method={{ job.fingerprint | shell }}
{% if job.by and job.by.sweeps %}
sweeps=true
{% endif %}
field_count={{ job.fields | length + (2 if job.mode == "cdc" else 0) }}
{% set columns = define_staged_columns() %}
{% if columns %}
line_columns={{ columns | shell }}
{% endif %}
statistics_sql={{ refresh_statistics() | shell }}
{% if not target.transactions %}
work_name={{ job.work_name | shell }}
work_schema={{ table.history.schema | shell }}
{% endif %}
