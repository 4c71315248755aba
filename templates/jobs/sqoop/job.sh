# shellcheck shell=bash disable=SC2034 # the scripts in lib/ read these
name={{ table.source | shell }}
other_names=({{ job.short_name | shell }} {{ job.view | shell }})
{% if job.database %}
database={{ job.database | shell }}
{% endif %}
pattern={{ import.pattern | shell }}
definition={{ definition | shell }}
own_folder={{ import.folders.own | shell }}
files_folder={{ import.folders.files | shell }}
{% if import.pattern != "history" %}
archive_folder={{ import.folders.archive | shell }}
{% endif %}
{% if not reading %}
mode=existing
rejects={{ import.rejects | shell }}
{% else %}
mode={% if not job.by %}full{% elif job.by.counter in ["id", "rowversion"] %}append{% else %}lastmodified{% endif %}

{% if job.by %}
overlap={{ job.by.overlap }}
{% endif %}
takes_full_imports={% if import.has_full_imports %}true{% else %}false{% endif %}

can_split={% if reading.split is none %}false{% else %}true{% endif %}

mappers={{ reading.mappers }}
connect={{ reading.connect | shell }}
metastore={{ reading.metastore | shell }}
password_file={{ reading.password_file | shell }}
field_count={{ reading.fields | length }}
# The source's name for each field of a line, and the name that it had before.
fields=({% for at in reading.fields %}{{ (import.slots[loop.index0].source_name if at is none else reading.names[at]) | lower | shell }}{% if not loop.last %} {% endif %}{% endfor %})
former_fields=({% for slot in import.slots if import.slots | selectattr("renamed_from") | list %}{{ (slot.renamed_from or "") | lower | shell }}{% if not loop.last %} {% endif %}{% endfor %})
{% endif %}
