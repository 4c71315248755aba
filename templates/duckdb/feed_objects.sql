{% set directory = feed.location.folder | replace("[", "[[]") %}
{% set files = (feed.location.files or "") | replace("[", "[[]") %}
{% set is_read %}NOT regexp_matches(filename, {{ feed.location.skipped_pattern | literal }}){% endset %}
{% set is_compressed = "regexp_matches(filename, '[.](gz|zst)$')" | safe %}
CREATE OR REPLACE VIEW {{ feed.lines }} AS
WITH plain_files AS (
    SELECT
        filename AS file_name,
        coalesce(try(decode(content)), error('cannot read ' || filename || ': the file is not UTF-8')) AS text
    FROM read_blob({{ (directory ~ (files or "[!._]*")) | literal }})
    WHERE NOT {{ is_compressed }} AND {{ is_read }}
), plain_lines AS (
    SELECT file_name, string_split(replace(replace(text, chr(13) || chr(10), chr(10)), chr(13), chr(10)), chr(10)) AS lines
    FROM plain_files
), compressed_lines AS MATERIALIZED (
    -- Only read_csv() decompresses. The delimiter is a Unicode noncharacter, so each line is one field.
    -- Every CR and LF ends a line: with new_line = CRLF, the line after a single CR would be lost.
    SELECT filename AS file_name, row_number() OVER () AS line_number, coalesce(line, '') AS line
    FROM read_csv(
        {{ (directory ~ (files or "[!._]*")) | literal }},
        columns = {'line': 'varchar'}, delim = chr(1114111), quote = '', escape = '', new_line = '\n',
        header = false, auto_detect = false, strict_mode = false, hive_partitioning = false, filename = true
    )
    WHERE {{ is_compressed }} AND {{ is_read }}
), text_sizes AS (
    SELECT
        file_name,
        sum(strlen(line)) AS byte_count,
        count(*) AS line_count,
        min(line_number) AS first_line,
        -- In a file with CRLF, every second line is the empty text between CR and LF.
        count(DISTINCT line_number % 2) FILTER (line <> '') = 1 AND count(*) > 1 AS has_crlf
    FROM compressed_lines
    GROUP BY file_name
), gzip_files AS (
    -- DuckDB reads a truncated gzip file without an error. A complete one ends with the size of its text.
    SELECT
        filename AS file_name,
        content,
        hex(content[-1:] || content[-2:-2] || content[-3:-3] || content[-4:-4]) AS size_hex
    FROM read_blob({{ (directory ~ (files or "[!._]*.gz")) | literal }})
    WHERE filename LIKE '%.gz' AND {{ is_read }}
)
SELECT file_name, generate_subscripts(lines, 1) AS line_number, unnest(lines) AS line, false AS may_be_line_end
FROM plain_lines
UNION ALL
SELECT l.file_name, l.line_number, l.line, l.line = '' AND NOT t.has_crlf
FROM compressed_lines AS l
JOIN text_sizes AS t ON t.file_name = l.file_name
WHERE NOT (t.has_crlf AND l.line = '' AND (l.line_number - t.first_line) % 2 = 1)
{% if not files %}
UNION ALL
SELECT file, 0, file, false FROM glob({{ (directory ~ "[!._]*/**") | literal }})
{% endif %}
UNION ALL
SELECT g.file_name, 1, CAST(error('cannot read ' || g.file_name || ': the gzip file is truncated') AS varchar), false
FROM gzip_files AS g
LEFT JOIN text_sizes AS t ON t.file_name = g.file_name
WHERE CASE
    WHEN octet_length(g.content) < 20 THEN true
    -- The size is modulo 2^32, and includes up to 2 bytes for each line end and 3 for a byte-order mark.
    WHEN (CAST('0x' || g.size_hex AS bigint) - coalesce(t.byte_count, 0)) & 4294967295
        <= 2 * coalesce(t.line_count, 0) + 3 THEN false
    -- Concatenated gzip files end with the size of the last one.
    WHEN CAST('0x' || g.size_hex AS bigint) < t.byte_count
    THEN NOT regexp_matches(hex(g.content), '^(?:..)+1F8B080[048].{8}0[024]')
    ELSE true
END;

{{ views }}
