{% set body %}

{{ select_changes(since="$1" | safe, until="$2" | safe, all=false) }}
{% endset %}
CREATE OR REPLACE FUNCTION {{ table.changes }}(since {{ target.time_type }}, until {{ target.time_type }})
RETURNS TABLE (
{% for column in table.key %}
    {{ column.in_changes }} {{ column.type }},
{% endfor %}
    change {{ target.text_type }}
)
{{ get_function_attributes() }} AS {{ body | dollar_quoted }};
