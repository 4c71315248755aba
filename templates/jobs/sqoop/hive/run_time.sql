CAST(regexp_replace({{ run }}, 'T(..)[.](..)[.]', ' $1:$2:') AS {{ target.time_type }})
