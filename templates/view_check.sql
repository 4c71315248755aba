{# Fails if one of `objects` exists and is the user's own. It needs a catalog that SQL can query. #}
