CREATE OR REPLACE MACRO {{ table.changes }}(lastrow_since, lastrow_until) AS TABLE
{{ select_changes(since="CAST(lastrow_since AS timestamptz)" | safe, until="CAST(lastrow_until AS timestamptz)" | safe, all=false) }};
