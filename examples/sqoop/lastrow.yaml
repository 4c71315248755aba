source: shop.sql
target: hive
out: warehouse
order_by: modified_at
sqoop:
  folder: /data/landing
  metastore: jdbc:hsqldb:hsql://metastore.example.com:16000/sqoop
  password_file: /user/etl/shop.password
  mappers: 4
tables:
  offer: { deleted_when: withdrawn }
  payment: { order_by: id }
  customer:
    sqoop: { pattern: type2, hard_deletes: true }
  supplier:
    sqoop:
      existing: { folder: /user/etl/supplier, delimiter: "|" }
