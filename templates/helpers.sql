{# The helper functions that the script calls. Most targets need none. #}
