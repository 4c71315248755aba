{{ table.source | comment }}
{% if not table.key %}
-- It has no key, so equal rows are counted: a delete takes one of them away.
{% endif %}
{% if target.transactions and not (target.one_transaction and migrating is defined) %}
BEGIN;
{% endif %}
