SELECT 'lastrow', count(*) FROM {{ table.history }};

{% with reports_skipped_rows = true %}{% include "feed_load.sql" %}{% endwith %}


SELECT 'lastrow', count(*) FROM {{ table.history }};
SELECT 'lastrow', count(*) FROM {{ feed.rejects }};
