{# This engine has no temporary tables. #}
{% include "shared/feed_load.sql" %}
