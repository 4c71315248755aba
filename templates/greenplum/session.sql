{% include "shared/postgres/session.sql" %}
