CREATE SEQUENCE IF NOT EXISTS {{ table.sequence }};
