CREATE OR REPLACE MACRO {{ table.as_of }}(lastrow_as_of) AS TABLE
{{ select_live_rows(until="CAST(lastrow_as_of AS timestamptz)" | safe) }};
