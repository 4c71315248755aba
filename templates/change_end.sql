{# Statements that must follow the new views. Most targets need none. #}
