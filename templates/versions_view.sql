{# A row that was superseded before its own time gets an empty period, at the start of the row that superseded it. #}
{% set query %}
SELECT
    {{ table.columns | listed(row, "in_versions", indent=4) }},
    CASE
        WHEN h.lastrow_next < {{ get_row_time() }} THEN h.lastrow_next
        ELSE {{ get_row_time() }}
    END AS valid_from,
    h.lastrow_next AS valid_to,
    h.lastrow_next IS NULL AS is_current
FROM {{ append_columns(rows=remove_replayed_rows() if table.order else prepare_history_rows(with_time=true), columns=get_end_time()) }} AS h
WHERE {{ is_live() }}{% endset %}
{{ create_view(name=table.versions, comment=none, query=query) }}
