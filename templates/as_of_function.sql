{% set body %}

{{ select_live_rows(until="$1" | safe) }}
{% endset %}
CREATE OR REPLACE FUNCTION {{ table.as_of }}(as_of {{ target.time_type }})
RETURNS SETOF {{ table.latest }}
{{ get_function_attributes() }} AS {{ body | dollar_quoted }};
