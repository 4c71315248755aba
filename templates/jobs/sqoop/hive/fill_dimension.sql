INSERT OVERWRITE TABLE {{ import.dimension }}
SELECT * FROM {{ table.versions if import.pattern == "type2" else table.latest }};
