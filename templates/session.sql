{# The session settings of a script. Most targets need none. #}
