{{ ("Loads the staged files of " ~ table.source ~ ". It can be stopped anywhere and run again: the history only grows, and the dimension is made from it.") | comment }}
INSERT INTO {{ table.history }}
SELECT * FROM {{ import.recon }};

{% include "jobs/sqoop/hive/fill_dimension.sql" %}


ANALYZE TABLE {{ import.dimension }} COMPUTE STATISTICS;
ANALYZE TABLE {{ import.dimension }} COMPUTE STATISTICS FOR COLUMNS;
