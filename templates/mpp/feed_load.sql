{% extends "shared/feed_load.sql" %}
{% block before %}
BEGIN;
-- A concurrent load of this feed waits here, and then sees the rows of this one.
LOCK TABLE {{ feed.keys }} IN EXCLUSIVE MODE;
SET LOCAL datestyle = ISO;
{% endblock %}
{% block commit %}
COMMIT;
{% endblock %}
