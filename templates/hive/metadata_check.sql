{# Like assert_condition(), but without an aggregate, so that Hive launches no job. #}
-- Stop if a history table was loaded under another key. Its deleted rows would reappear in the new views.
-- Each such row makes an invalid pattern, whose error quotes the message.
SELECT 'ok' RLIKE concat('* ', schemaname, '.', tablename, {{ get_key_mismatch_message() }})
FROM {{ metadata.table }}
WHERE {{ has_different_key(tables=tables) }};
