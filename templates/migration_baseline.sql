-- A warehouse that this script has built needs no migration up to this one.
{{ record_migration(step=step, unless="true" | safe) }}
