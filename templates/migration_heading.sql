{% set heading %}Migration {{ step.number }}, written by lastrow. Do not edit it. If it stops, run it again.{% endset %}
{{ heading | comment }}
{% if findings %}
--
{% for finding in findings %}
{{ finding | comment }}
{% endfor %}
{% if count > findings | length %}
-- And {{ count - findings | length }} more.
{% endif %}
{% endif %}
