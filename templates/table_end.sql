{% if target.transactions and not (target.one_transaction and migrating is defined) %}
COMMIT;
{% endif %}
