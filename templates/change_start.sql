{# These views are bound by name, and can be replaced with different columns. #}
{% for view in change.views if view.is_removed or view.is_moved %}
{{ drop_view(view=view) }}
{% endfor %}
