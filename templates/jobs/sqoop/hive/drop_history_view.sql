-- A table takes the place of this view, and the next load fills it from the same files.
DROP VIEW IF EXISTS {{ table.history }};
